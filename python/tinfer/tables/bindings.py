"""Which shape family answers each operator: written in .bind files, or derived for variants."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tinfer.tables.families import OPERAND_TYPES, Family
from tinfer.tables.schema import TENSOR_OPTIONS, Parameter, Schema
from tinfer.tables.table import Table

# each(add.Tensor, self, other) applies that operator to the items of lists.
ITEMWISE = "each"

MEMORY_FORMATS = ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d")


@dataclass(frozen=True)
class Constant:
    """A value as schemas and bindings write it, and the plain type of the parameter it is for."""

    text: str
    plain_type: str = ""


Operand = str | Constant
NONE = Constant("None")


@dataclass(frozen=True)
class Binding:
    family: str
    operands: tuple[Operand, ...]
    item_op: str = ""
    copies: bool = False

    def __str__(self) -> str:
        words = [self.item_op] * bool(self.item_op)
        words += [word if isinstance(word, str) else word.text for word in self.operands]
        while words[-1:] == ["None"]:
            words.pop()
        return f"{self.family}({', '.join(words)})"


class MisfitError(ValueError):
    """A binding that is well formed, but does not suit the schema of this PyTorch."""


def _constant(node: ast.expr, c_type: str) -> Constant:
    text = ast.unparse(node)
    if text in MEMORY_FORMATS:
        value, plain_type = MEMORY_FORMATS.index(text), "MemoryFormat"
        text = str(value)
    else:
        value = ast.literal_eval(node)
        plain_type = "int[]" if isinstance(value, list) else type(value).__name__
        if plain_type == "int" and c_type.endswith("double"):
            plain_type = "float"
    wanted = OPERAND_TYPES[c_type]
    if not (wanted.is_optional if value is None else wanted.takes(plain_type)):
        raise ValueError(f"{text} is no {c_type}")
    return NONE if value is None else Constant(text, plain_type)


def _argument(node: ast.expr, schema: Schema) -> Parameter | None:
    if not isinstance(node, ast.Name) or node.id in MEMORY_FORMATS:
        return None
    name = node.id if node.id in schema.positions else node.id.removesuffix("_")
    if name not in schema.positions:
        raise MisfitError(f"it has no argument {name}")
    return schema.arguments[schema.positions[name]]


def _bind_family(call: ast.Call, family: Family, schema: Schema) -> Binding:
    nodes = dict(zip(family.operands, call.args, strict=False))
    nodes |= {str(keyword.arg): keyword.value for keyword in call.keywords}
    if len(nodes) != len(call.args) + len(call.keywords) or nodes.keys() - family.operands.keys():
        raise ValueError(f"{family.name} takes {', '.join(family.operands)}")
    operands: list[Operand] = []
    for name, c_type in family.operands.items():
        node = nodes.get(name, ast.Constant(None))
        argument = _argument(node, schema)
        if argument and not family.takes(name, argument):
            raise MisfitError(f"its {argument.type} {argument.name} is no {c_type}")
        operands.append(argument.name if argument else _constant(node, c_type))
    return Binding(family.name, tuple(operands))


@cache
def _parse(text: str) -> ast.expr:
    # `from` and `lambda` name arguments in schemas, and Python reserves them.
    return ast.parse(re.sub(r"\b(from|lambda)\b", r"\1_", text), mode="eval").body


def _bind(text: str, schema: Schema, table: Table, families: dict[str, Family]) -> Binding:
    call = _parse(text)
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError("expected FAMILY(OPERANDS)")
    if call.func.id == ITEMWISE:
        item_op = ast.unparse(call.args[0])
        if item_op not in table.rows:
            raise MisfitError(f"there is no {item_op}")
        operands = [
            argument.name if (argument := _argument(node, schema)) else _constant(node, "any_value")
            for node in call.args[1:]
        ]
        return Binding(ITEMWISE, tuple(operands), item_op)
    if call.func.id not in families:
        raise ValueError(f"there is no family {call.func.id}")
    return _bind_family(call, families[call.func.id], schema)


def _entries(path: Path) -> Iterator[tuple[str, str, str]]:
    """Each (place, operator, binding). An indented line goes on with the one before."""
    text = re.sub(r"#.*", "", path.read_text(encoding="utf-8"))
    for entry in re.finditer(r"^\S.*(?:\n[ \t]+\S.*)*", text, re.M):
        line = text.count("\n", 0, entry.start()) + 1
        keys, _, binding = " ".join(entry[0].split()).partition(":")
        for key in keys.replace(",", " ").split():
            yield f"{path}:{line}", key, binding.strip()


def _functional_names(schema: Schema, tags: list[str]) -> list[str]:
    if schema.outs:
        return [schema.name, schema.name + "_functional"]
    if schema.destinations and schema.name.startswith("__i"):
        return ["__" + schema.name.removeprefix("__i")]
    if schema.destinations:
        return [schema.name.removesuffix("_"), schema.name + "functional"]
    return [schema.name.removesuffix("_copy")] if "view_copy" in tags else []


def _renaming(variant: Schema, functional: Schema) -> dict[str, Operand] | None:
    """The variant's argument for each of the functional operator's, if the two correspond."""
    own = {argument.name for argument in variant.inputs}
    absent = {name for name in TENSOR_OPTIONS if name not in own}
    shared = [argument for argument in functional.arguments if argument.name not in absent]
    if [a.plain_type for a in shared] != [a.plain_type for a in variant.inputs]:
        return None
    pairs = zip(shared, variant.inputs, strict=True)
    return dict.fromkeys(absent, NONE) | {theirs.name: ours.name for theirs, ours in pairs}


def _derive(table: Table, bindings: dict[str, Binding]) -> None:
    functional_by_name = defaultdict(list)
    for row in table.rows.values():
        if not row.schema.destinations:
            functional_by_name[row.schema.name].append(row.schema)
    # Copies come first, since their out= forms derive from them.
    for key, row in sorted(table.rows.items(), key=lambda item: bool(item[1].schema.destinations)):
        for name in _functional_names(row.schema, row.words("tags")):
            for functional in functional_by_name[name]:
                renaming = _renaming(row.schema, functional)
                source = bindings.get(functional.key)
                if key in bindings or source is None or renaming is None:
                    continue
                if source.item_op and not row.schema.outs:
                    continue
                operands = tuple(renaming[o] if isinstance(o, str) else o for o in source.operands)
                copies = source.copies or not row.schema.destinations
                bindings[key] = replace(source, operands=operands, copies=copies)


def read_bindings(
    paths: list[Path], tables: list[Table], families: list[Family]
) -> tuple[list[dict[str, Binding]], list[str]]:
    """For each table, the binding of each operator that has one; and a message for each misfit.

    An operator whose schema changed may have several lines. A table takes the first that fits."""
    by_name = {family.name: family for family in families}
    bindings: list[dict[str, Binding]] = [{} for _ in tables]
    misfits: dict[tuple[int, str], str] = {}
    for place, key, text in (entry for path in paths for entry in _entries(path)):
        holders = [i for i, table in enumerate(tables) if key in table.rows]
        unbound = [i for i in holders if key not in bindings[i]]
        if not holders:
            misfits[-1, key] = f"{place}: {key}: no table has such an operator"
        elif not unbound:
            raise ValueError(f"{place}: {key}: it is bound twice")
        for i in unbound:
            try:
                bindings[i][key] = _bind(text, tables[i].rows[key].schema, tables[i], by_name)
                misfits.pop((i, key), None)
            except MisfitError as error:
                misfits[i, key] = f"{place}: {key}: in {tables[i].name}, {error}"
            except (ValueError, SyntaxError) as error:
                raise ValueError(f"{place}: {key}: {error}") from None
    for table, bound in zip(tables, bindings, strict=True):
        _derive(table, bound)
    return bindings, list(dict.fromkeys(misfits.values()))
