"""Reading the tables of ONNX's and ONNX Runtime's schemas, and their bindings."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FORMAT = "format 1"
CONSTANT = re.compile(r"\d+|FOLD_\w+|None")
RUNTIME_TAG = "onnxruntime"


@dataclass(frozen=True)
class Formal:
    """An input or an output."""

    name: str
    variable: str  # of a type constraint, or a dtype
    marks: tuple[str, ...]


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str
    default: str | None  # as JSON; None when the attribute is required


@dataclass(frozen=True)
class OnnxBinding:
    since: int
    family: str
    operands: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.family}({', '.join(self.operands)})"


@dataclass
class OnnxSchema:
    domain: str
    name: str
    version: int
    tags: list[str] = field(default_factory=list)
    inputs: list[Formal] = field(default_factory=list)
    attributes: list[Attribute] = field(default_factory=list)
    outputs: list[Formal] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    binding: OnnxBinding | None = None

    def add_fact(self, kind: str, name: str, *words: str) -> None:
        if kind == "tags":
            self.tags = [name, *words]
        elif kind in ("input", "output"):
            formals = self.inputs if kind == "input" else self.outputs
            formals.append(Formal(name, words[0], words[1:]))
        elif kind == "attribute":
            self.attributes.append(Attribute(name, words[0], " ".join(words[2:]) or None))
        elif kind == "type":
            self.types[name] = " ".join(words)
        else:
            raise ValueError(f"{self.name}-{self.version}: there is no fact '{kind}'")

    def position(self, operand: str) -> int | None:
        """Of the first of "k|K" that this version has. $0 is the first input."""
        names = [parameter.name for parameter in self.inputs] + [a.name for a in self.attributes]
        for name in operand.split("|"):
            if name == "$outputs":
                return len(names)
            if name in names or name[0] == "$":
                return names.index(name) if name in names else int(name[1:])
        return None


@dataclass(frozen=True)
class OnnxTable:
    opsets: dict[str, int]
    schemas: list[OnnxSchema]


def _read_table(path: Path) -> OnnxTable:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[:1] not in "#"]
    if lines[:1] != [FORMAT]:
        raise ValueError(f"{path}: expected '{FORMAT}' first")
    table = OnnxTable({}, [])
    for line in lines[1:]:
        if line.startswith("  "):
            table.schemas[-1].add_fact(*line.split())
        elif opset := re.fullmatch(r"opset (\S+) (\d+)", line):
            table.opsets[opset[1]] = int(opset[2])
        elif heading := re.fullmatch(r"(\S+)::(\w+)-(\d+)", line):
            table.schemas.append(OnnxSchema(heading[1], heading[2], int(heading[3])))
        else:
            raise ValueError(f"{path}: cannot read '{line}'")
    return table


def _read_bindings(path: Path) -> dict[str, list[OnnxBinding]]:
    """For each operator, its bindings from the oldest version on."""
    text = re.sub(r"#.*", "", path.read_text(encoding="utf-8"))
    bindings: dict[str, list[OnnxBinding]] = {}
    for entry in filter(str.strip, re.sub(r"\n +", " ", text).splitlines()):
        parts = re.fullmatch(r"([\w\s,-]+): (\w+)\((.*)\)", entry.strip())
        if not parts:
            raise ValueError(f"{path}: cannot read '{entry}'")
        operands = tuple(parts[3].replace(",", " ").split())
        for name, since in re.findall(r"(\w+)(?:-(\d+))?", parts[1]):
            bindings.setdefault(name, []).append(OnnxBinding(int(since or 1), parts[2], operands))
    return {name: sorted(found, key=lambda b: b.since) for name, found in bindings.items()}


def _check_names(table: OnnxTable, bindings: dict[str, list[OnnxBinding]]) -> None:
    """A version may lack an operand, but one that no version has is misspelled."""
    for name, found in bindings.items():
        if not any(schema.name == name for schema in table.schemas):
            raise ValueError(f"there is no operator {name} to bind")
        for binding in found:
            users = [s for s in table.schemas if str(binding) in map(str, bindings.get(s.name, []))]
            for operand in re.findall(r"[^|]+", "|".join(binding.operands)):
                if not CONSTANT.fullmatch(operand) and all(
                    s.position(operand) is None for s in users
                ):
                    raise ValueError(f"{name}: no operator bound to {binding} has {operand}")


def _read_bound_table(table_path: Path, bindings_path: Path) -> OnnxTable:
    table, bindings = _read_table(table_path), _read_bindings(bindings_path)
    _check_names(table, bindings)
    for schema in table.schemas:
        in_force = [b for b in bindings.get(schema.name, []) if b.since <= schema.version]
        schema.binding = in_force[-1] if in_force else None
    return table


def read_onnx_tables(paths: list[Path]) -> OnnxTable:
    """One table from ONNX's and its bindings, then ONNX Runtime's and its bindings."""
    standard, runtime = _read_bound_table(*paths[:2]), _read_bound_table(*paths[2:])
    for schema in runtime.schemas:
        schema.tags.append(RUNTIME_TAG)
    schemas = sorted(standard.schemas + runtime.schemas, key=lambda s: (s.name, s.version))
    return OnnxTable(standard.opsets | runtime.opsets, schemas)
