"""The C entries of much-used rows: the steps of src/infer/fast_path.h, strung together."""

from tinfer.tables.bindings import Binding, Constant
from tinfer.tables.families import OPERAND_TYPES, Family
from tinfer.tables.pools import c_value
from tinfer.tables.quick_rule import QuickRule, quick_rule
from tinfer.tables.schema import Schema
from tinfer.tables.table import Row

ANY_ROW = "enter_any_row"

_ATTRIBUTES = "__attribute__((flatten, nonnull(1)))"
_PARAMETERS = (
    "const tinfer_context *context, const tinfer_op *op, const tinfer_value *args, "
    "tinfer_result *result"
)


def _tests(schema: Schema) -> list[str]:
    tests = []
    for i, argument in enumerate(schema.arguments):
        if argument.is_tensor:
            kind = "list" if argument.is_list else "optional" if argument.is_optional else "tensor"
            tests.append(f"is_small_{kind}(&args[{i}], &devices)")
        elif argument.base == "Layout":
            tests.append(f"is_strided(&args[{i}])")
        elif argument.base == "Device":
            tests.append(f"note_device(&args[{i}], &devices)")
    return [*tests, "place_fast_call(&call, devices)"]


def _typing(quick: QuickRule | None) -> list[str]:
    if not quick:
        return ["if (UNLIKELY(!types_as_given(context, op, args, call.dtypes))) goto unusual;"]
    return [
        "const tinfer_dtype default_dtype = context->default_dtype;",
        "tinfer_dtype *dtypes = call.dtypes;",
        "(void)default_dtype;",
        *quick.statements("op->usual_dtypes"),
    ]


def ends_functional(row: Row, binding: Binding) -> bool:
    schema = row.schema
    return not (schema.destinations or binding.copies or any(r.is_list for r in schema.returns))


def ends_in_destination(row: Row) -> bool:
    """Whether the one result goes to one tensor, which keeps its strides if its sizes are right."""
    schema = row.schema
    is_single = (
        len(schema.destinations) == len(schema.returns) == 1 and not schema.destinations[0].is_list
    )
    is_particular = row.lines("contiguous-only") or row.lines("always-restrided")
    return is_single and not is_particular and "inplace_view" not in row.words("tags")


def _ending(row: Row, binding: Binding) -> str | None:
    if ends_functional(row, binding):
        return f"end_functional(&call, status, {len(row.schema.returns)})"
    is_in_place = ends_in_destination(row) and row.schema.destinations[0] == row.schema.arguments[0]
    return "end_in_destination(&call, status, 0)" if is_in_place and not row.schema.outs else None


class Entries:
    """Rows whose entries come to the same code share one."""

    def __init__(self, families: list[Family]) -> None:
        self._families = {family.name: family for family in families}
        self._names: dict[str, str] = {}
        self._constants: dict[str, str] = {}

    def _operand(self, operand: str | Constant, c_type: str, schema: Schema) -> str:
        if isinstance(operand, Constant):
            name = self._constants.setdefault(c_value(operand), f"constant_{len(self._constants)}")
        else:
            name = f"args[{schema.positions[operand]}]"
        return OPERAND_TYPES[c_type].conversion.format(f"(&{name})")

    def fields_for(self, row: Row, binding: Binding) -> dict[str, object]:
        family, schema, ending = self._families[binding.family], row.schema, _ending(row, binding)
        if not family.hot or ending is None:
            return {"entry": ANY_ROW}
        quick = quick_rule(row)
        # Conditions differ from row to row, and would give each an entry of its own.
        quick = None if quick and quick.weighs_conditions else quick
        pairs = zip(binding.operands, family.operands.values(), strict=True)
        operands = ["&call", *(self._operand(*pair, schema) for pair in pairs)]
        statements = [
            "rule_call call;",
            "device_bits devices = 0;",
            *_typing(quick),
            "begin_call(&call, context, op, args, result);",
            f"if (UNLIKELY(!({' && '.join(_tests(schema))})))",
            "    return leave_fast_path(&call);",
            f"tinfer_status status = {family.name}({', '.join(operands)});",
            f"return {ending};",
            f"unusual: return {ANY_ROW}(context, op, args, result);",
        ]
        body = "".join(f"    {statement}\n" for statement in statements)
        name = self._names.setdefault(body, f"enter_{family.name}_{len(self._names)}")
        return {"entry": name, "usual_dtypes": quick.usual_dtypes if quick else 0}

    def declarations(self) -> list[str]:
        return [f"op_entry {name};" for name in [ANY_ROW, *self._names.values()]]

    def source(self, inlined: list[str]) -> str:
        return "\n".join(
            [
                '#include "infer/fast_path.h"\n#include "rules/kit/usual_calls.h"\n',
                *(f'#include "{source}"' for source in inlined),
                *(f"static const tinfer_value {n} = {v};" for v, n in self._constants.items()),
                *(
                    f"\n{_ATTRIBUTES} tinfer_status {name}({_PARAMETERS})\n{{\n{body}}}"
                    for body, name in self._names.items()
                ),
                "",
            ]
        )
