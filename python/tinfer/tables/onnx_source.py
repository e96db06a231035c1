"""The constant C rows (src/rules/kit/row.h, src/rules/onnx/registry.h) of ONNX's schemas."""

import json
import re
from pathlib import Path

from tinfer.tables.bindings import Constant
from tinfer.tables.onnx_table import CONSTANT, Attribute, Formal, OnnxBinding, OnnxSchema, OnnxTable
from tinfer.tables.pools import Pool, Pools, c_flags, c_string, c_struct, c_value

# The C types that a family may take: how each is made from a value, and what must hold of the value
# for the family to be asked at all.
_OPERAND_TYPES = {
    "tensor": ("{}->as.tensor", "has_rank({})"),
    "tensor_list": ("as_tensor_list({})", "have_ranks({})"),
    "loose_tensor": ("{}->as.tensor", ""),
    "optional_tensor": ("as_optional_tensor({})", ""),
    "int_list": ("as_onnx_ints(call, {})", ""),
    "tinfer_dim": ("as_onnx_int(call, {})", ""),
    "optional_int": ("as_optional_onnx_int(call, {})", ""),
    "int64_t": ("{}->as.integer", ""),
    "fold": ("(fold){}->as.integer", ""),
    "bool": ("as_bool({})", ""),
    "string_value": ("{}", ""),
    "any_value": ("{}", ""),
}
_DEFINITION = re.compile(r"^ONNX_RULE\s+(\w+)\(\s*rule_call \*call([^)]*)\)\s*\{", re.M)
_FORMS = {
    "": "TENSOR",
    "seq": "SEQUENCE",
    "optional": "OPTIONAL",
    "optional(seq": "OPTIONAL_SEQUENCE",
    "map": "MAP",
    "seq(map": "SEQUENCE_OF_MAPS",
}
_ATTRIBUTE_KINDS = {
    "int": "INT",
    "float": "FLOAT",
    "string": "STRING",
    "tensor": "TENSOR",
    "sparse_tensor": "TENSOR",
}


def read_onnx_families(sources: list[Path]) -> dict[str, list[str]]:
    """The C types of each family's operands."""
    return {
        name: [parameter.split()[0] for parameter in parameters.split(",")[1:]]
        for source in sources
        for name, parameters in _DEFINITION.findall(source.read_text(encoding="utf-8"))
    }


def _shape_rule(name: str, c_types: list[str]) -> str:
    """Cold, and so compiled for size: it is a small part of a node's time, and there are many."""
    values = [f"bound_operand(call, args, bound[{i}])" for i in range(len(c_types))]
    made = [
        [part.format(v) for part in _OPERAND_TYPES[t]] for t, v in zip(c_types, values, strict=True)
    ]
    unused = "" if c_types else "    (void)args, (void)bound;\n"
    ready = " && ".join(condition for _, condition in made if condition) or "true"
    return (
        f"tinfer_status {name}({', '.join(['rule_call *', *c_types])});\n"
        f"COLD static tinfer_status bound_{name}"
        "(rule_call *call, const tinfer_value *args, const uint16_t *bound)\n"
        f"{{\n{unused}    return {ready} ? {name}({', '.join(['call', *(m[0] for m in made)])})"
        " : TINFER_OK;\n}\n"
    )


def _c_value(value: object) -> str:
    if not isinstance(value, list):
        return c_value(Constant(repr(value)))
    if isinstance(value[0], int):
        return c_value(Constant(repr(value), "int[]"))
    items = f"(const tinfer_value[]){c_struct([_c_value(item) for item in value])}"
    return f"{{TINFER_LIST, {len(value)}, {{.items = {items}}}}}"


def _dtype_sets(types: str) -> str:
    sets: dict[str, list[str]] = {}
    for form in types.split():
        bits = [f"DTYPE_BIT({name.upper()})" for name in re.findall(r"[\w|]+", form)[-1].split("|")]
        sets.setdefault(_FORMS[form.rpartition("(")[0]], []).extend(bits)
    return c_struct([f"[TYPE_{form}] = {' | '.join(bits)}" for form, bits in sets.items()])


class _RowWriter:
    def __init__(self, families: dict[str, list[str]]) -> None:
        self.families = families
        self.pools = Pools()
        self.type_sets = Pool("onnx_type_set")
        self.formals = Pool("onnx_formal")

    def _parameter(
        self, name: str, type_: str, kind: str, flags: dict[str, bool], default: str | None
    ) -> int:
        value = None if default is None else json.loads(default)
        texts = (name, type_, "None" if value is None else str(default))
        constant = "NO_DEFAULT" if default is None else self.pools.constants.add([_c_value(value)])
        named = {f"TINFER_PARAMETER_{flag}": is_set for flag, is_set in flags.items()}
        fields = [*map(self.pools.string, texts), constant, f"KIND_{kind}", c_flags(named), 0]
        return self.pools.parameters.add([c_struct(fields)])

    def _formal_parameter(self, formal: Formal, is_input: bool) -> int:
        optional, variadic = "optional" in formal.marks, "variadic" in formal.marks
        flags = {"TENSOR": True, "OPTIONAL": optional, "LIST": variadic}
        type_ = formal.variable + "[]" * variadic + "?" * optional
        return self._parameter(
            formal.name, type_, "TENSOR", flags, "null" if optional and is_input else None
        )

    def _attribute_parameter(self, attribute: Attribute) -> int:
        optional, item = attribute.default == "null", attribute.type.removesuffix("s")
        flags = {"KEYWORD_ONLY": True, "OPTIONAL": optional, "LIST": item != attribute.type}
        kind = _ATTRIBUTE_KINDS.get(item, "OPAQUE")
        return self._parameter(
            attribute.name, attribute.type + "?" * optional, kind, flags, attribute.default
        )

    def _formals(self, schema: OnnxSchema) -> int:
        formals = schema.inputs + schema.outputs
        variables = list(dict.fromkeys(formal.variable for formal in formals))
        entries = []
        for formal in formals:
            types = schema.types.get(formal.variable, formal.variable)
            type_set = self.type_sets.add([c_struct([_dtype_sets(types), c_string(types)])])
            marks = c_flags(
                {
                    f"FORMAL_{mark.upper()}": True
                    for mark in formal.marks
                    if mark not in ("optional", "variadic")
                }
            )
            entries.append(
                c_struct(
                    [
                        self.pools.string(formal.variable),
                        type_set,
                        variables.index(formal.variable),
                        marks,
                    ]
                )
            )
        return self.formals.add(entries)

    def _bound(self, schema: OnnxSchema, binding: OnnxBinding) -> int:
        c_types = self.families.get(binding.family)
        if c_types is None or len(c_types) != len(binding.operands):
            raise ValueError(f"{schema.name}: there is no family that fits {binding}")
        operands: list[object] = []
        for operand, c_type in zip(binding.operands, c_types, strict=True):
            is_constant = CONSTANT.fullmatch(operand) and operand != "None"
            position = None if is_constant else schema.position(operand)
            if c_type in ("tensor", "loose_tensor") and (
                position is None or "optional" in schema.inputs[position].marks
            ):
                raise ValueError(f"{schema.name}-{schema.version} may lack the tensor {operand}")
            value = (
                f"{{TINFER_INT, 0, {{.integer = {operand}}}}}" if is_constant else _c_value(None)
            )
            operands.append(
                f"BOUND_CONSTANT + {self.pools.constants.add([value])}"
                if position is None
                else position
            )
        return self.pools.indices.add(operands)

    def row(self, schema: OnnxSchema, table_number: int) -> str:
        pools, binding = self.pools, schema.binding
        parameters = [
            *(self._formal_parameter(formal, True) for formal in schema.inputs),
            *map(self._attribute_parameter, schema.attributes),
            *(self._formal_parameter(formal, False) for formal in schema.outputs),
        ]
        returns = ", ".join(
            f"{f.variable}{'[]' * ('variadic' in f.marks)}{'?' * ('optional' in f.marks)} {f.name}"
            for f in schema.outputs
        )
        texts = ["", str(binding or ""), "" if binding else "it takes a whole model"]
        fields = {
            "shape": f"bound_{binding.family}" if binding else 0,
            "table": f"&onnx_tables[{table_number}]",
            "bound": self._bound(schema, binding) if binding else 0,
            "argument_count": len(schema.inputs) + len(schema.attributes),
            "return_count": len(schema.outputs),
            "flags": c_flags({"OP_RANDOM": "random" in schema.tags}),
            "device_argument": "NO_ARGUMENT",
            "layout_argument": "NO_ARGUMENT",
            "version": schema.version,
            "parameters": pools.indices.add(parameters),
            "formals": self._formals(schema),
            "domain": pools.string(schema.domain),
            "name": pools.string(schema.name),
            "returns_text": pools.string(returns if len(schema.outputs) == 1 else f"({returns})"),
            "tags": pools.string(" ".join(tag for tag in schema.tags if tag != "random")),
            "rule_text": c_struct([pools.string(text) for text in texts]),
        }
        return c_struct([f".{name} = {value}" for name, value in fields.items() if value != 0])


def onnx_source(table: OnnxTable, families: dict[str, list[str]]) -> str:
    writer = _RowWriter(families)
    rows: list[str] = []
    tables = []
    for number, domain in enumerate(table.opsets):
        schemas = [schema for schema in table.schemas if schema.domain == domain]
        tables.append(
            f"{{strings, constants, parameters, indices, ops + {len(rows)}, {len(schemas)}}}"
        )
        rows += [writer.row(schema, number) for schema in schemas]
    return "\n".join(
        [
            '#include "rules/onnx/folding.h"\n#include "rules/onnx/registry.h"\n',
            *(_shape_rule(name, c_types) for name, c_types in families.items()),
            writer.pools.source(),
            writer.type_sets.source("type_sets"),
            writer.formals.source("formals"),
            "static const tinfer_op ops[] = {",
            ",\n".join(rows),
            "};",
            f"const op_table onnx_tables[] = {c_struct(tables)};",
            f'_Static_assert(ONNX_DOMAIN_COUNT == {len(tables)}, "a table for each domain");',
            "const onnx_registry_pools onnx_registry = "
            f"{{type_sets, formals, {c_struct(list(table.opsets.values()))}}};\n",
        ]
    )
