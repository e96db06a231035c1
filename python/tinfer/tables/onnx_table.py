"""Reading the table of ONNX's schemas, and the bindings of their shape families."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FORMAT = "format 1"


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


def read_onnx_table(path: Path) -> OnnxTable:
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


@dataclass(frozen=True)
class OnnxBinding:
    since: int
    family: str
    operands: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.family}({', '.join(self.operands)})"


def read_onnx_bindings(path: Path) -> dict[str, list[OnnxBinding]]:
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
