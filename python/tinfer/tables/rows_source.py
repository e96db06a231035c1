"""The constant C rows (src/rules/kit/row.h) of a typing table and its bindings."""

from tinfer.tables.bindings import Binding, Constant
from tinfer.tables.dtype_syntax import BY_SHAPE, ITEMWISE
from tinfer.tables.entries_source import Entries, ends_functional, ends_in_target
from tinfer.tables.families import Family, rule_name
from tinfer.tables.pools import Pools, c_flags, c_struct
from tinfer.tables.schema import Schema
from tinfer.tables.table import WRITE_TRAITS, Row, Table
from tinfer.tables.typing_source import conditions_macro, typing_macro


def _position_of_base(schema: Schema, base: str) -> int | str:
    found = (i for i, argument in enumerate(schema.arguments) if argument.base == base)
    return next(found, "NO_ARGUMENT")


def _form(row: Row) -> str:
    if row.schema.outs:
        return "FORM_OUT"
    if not row.schema.targets:
        return "FORM_FUNCTIONAL"
    return "FORM_IN_PLACE_VIEW" if "inplace_view" in row.words("tags") else "FORM_IN_PLACE"


class _RowWriter:
    def __init__(self, table: Table, families: list[Family]) -> None:
        self.pools = Pools()
        self.entries = Entries(families)
        self.symbolic = {family.name for family in families if family.symbolic}
        self.row_numbers = {row.schema.key: i for i, row in enumerate(table.ordered_rows())}

    def _schema_fields(self, row: Row) -> dict[str, object]:
        schema, pools = row.schema, self.pools
        parameters = [pools.parameter(p) for p in schema.arguments + schema.returns]
        return {
            "tensor_arguments": sum(a.is_tensor << i for i, a in enumerate(schema.arguments)),
            "argument_count": len(schema.arguments),
            "return_count": len(schema.returns),
            "device_argument": _position_of_base(schema, "Device"),
            "layout_argument": _position_of_base(schema, "Layout"),
            "parameters": pools.indices.add(parameters),
            "domain": pools.string(schema.domain),
            "name": pools.string(schema.name),
            "overload": pools.string(schema.overload),
            "returns_text": pools.string(schema.returns_text),
            "tags": pools.string(" ".join(row.words("tags"))),
        }

    def _target_fields(self, row: Row) -> dict[str, object]:
        targets = row.schema.targets
        names = {
            f"TRAIT_{fact.upper().replace('-', '_')}": row.words(fact) for fact in WRITE_TRAITS
        }
        traits = [c_flags({c: target.name in names[c] for c in names}) for target in targets]
        return {
            "form": _form(row),
            "first_target": row.schema.positions[targets[0].name] if targets else 0,
            "target_count": len(targets),
            "traits": self.pools.indices.add(traits) if any(names.values()) else 0,
        }

    def _bound(self, schema: Schema, binding: Binding) -> list[object]:
        operands: list[object] = [
            f"BOUND_CONSTANT + {self.pools.constant(operand)}"
            if isinstance(operand, Constant)
            else schema.positions[operand]
            for operand in binding.operands
        ]
        if binding.item_op:
            return [self.row_numbers[binding.item_op], len(operands), *operands]
        return operands

    def _flags(self, row: Row, binding: Binding | None) -> str:
        return c_flags(
            {
                "OP_RANDOM": "nondeterministic_seeded" in row.words("tags"),
                "OP_SYMBOLIC": binding is not None and binding.family in self.symbolic,
                "OP_COPIES": binding is not None and binding.copies,
                "OP_ENDS_FUNCTIONAL": binding is not None and ends_functional(row, binding),
                "OP_ENDS_IN_TARGET": ends_in_target(row),
                "OP_TYPED_BY_SHAPE": row.lines("dtype") in ([ITEMWISE], [BY_SHAPE]),
                "OP_ITEMWISE": binding is not None and bool(binding.item_op),
            }
        )

    def row(self, row: Row, binding: Binding | None) -> str:
        pools = self.pools
        texts = [
            "; ".join(row.lines("dtype")),
            str(binding or ""),
            "; ".join(row.lines("missing") + [f"unfit for {call}" for call in row.lines("unfit")]),
        ]
        fields = self._schema_fields(row) | self._target_fields(row)
        fields |= {
            "typing": typing_macro(self.row_numbers[row.schema.key]),
            "table": "&aten_table",
            "flags": self._flags(row, binding),
            "conditions": conditions_macro(self.row_numbers[row.schema.key]),
            "rule_text": c_struct([pools.string(text) for text in texts]),
        }
        if binding:
            fields["shape"] = 0 if binding.item_op else rule_name(binding.family)
            # Only the general path checks the tensor that describes a storage.
            takes_storage = any(argument.base == "Storage" for argument in row.schema.arguments)
            if row.lines("dtype") and not binding.item_op and not takes_storage:
                fields["entry"] = self.entries.name_for(row, binding)
            fields["bound"] = pools.indices.add(self._bound(row.schema, binding))
        return c_struct([f".{name} = {value}" for name, value in fields.items() if value != 0])


def rows_source(
    table: Table, families: list[Family], bindings: dict[str, Binding], inlined: list[str]
) -> tuple[str, str]:
    """The rows, and the entries that they point to."""
    writer = _RowWriter(table, families)
    rows = [
        writer.row(row, None if row.lines("unfit") else bindings.get(row.schema.key))
        for row in table.ordered_rows()
    ]
    rules = sorted(
        {rule_name(binding.family) for binding in bindings.values() if not binding.item_op}
    )
    source = "\n".join(
        [
            '#include "rules/kit/row.h"\n\n#include "aten_typing.h"\n',
            *(f"shape_rule {rule};" for rule in rules),
            *writer.entries.declarations(),
            writer.pools.source(),
            "static const tinfer_op ops[] = {",
            ",\n".join(rows),
            "};",
            "const op_table aten_table = "
            f"{{strings, constants, parameters, indices, ops, {len(rows)}}};",
        ]
    )
    return source, writer.entries.source(inlined)
