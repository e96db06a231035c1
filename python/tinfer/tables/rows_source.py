"""The constant C rows (src/rules/kit/row.h) of the typing tables and their bindings."""

from tinfer.tables.bindings import Binding, Constant
from tinfer.tables.devices import DeviceFacts
from tinfer.tables.dtype_syntax import BY_SHAPE, ITEMWISE
from tinfer.tables.entries_source import Entries, ends_functional, ends_in_destination
from tinfer.tables.families import Family, rule_name
from tinfer.tables.pools import Pools, c_flags, c_struct
from tinfer.tables.releases import behaviour_of
from tinfer.tables.rows_order import StoredRow
from tinfer.tables.schema import Schema
from tinfer.tables.table import WRITE_TRAITS, Row, Table
from tinfer.tables.typing_source import typed_rows, typing_macros


def _position_of_base(schema: Schema, base: str) -> int | str:
    found = (i for i, argument in enumerate(schema.arguments) if argument.base == base)
    return next(found, "NO_ARGUMENT")


def _form(row: Row) -> str:
    if row.schema.outs:
        return "FORM_OUT"
    if not row.schema.destinations:
        return "FORM_FUNCTIONAL"
    return "FORM_IN_PLACE_VIEW" if "inplace_view" in row.words("tags") else "FORM_IN_PLACE"


class _RowWriter:
    def __init__(
        self,
        rows: list[StoredRow],
        tables: list[Table],
        families: list[Family],
        devices: DeviceFacts,
    ) -> None:
        self.pools = Pools()
        # An offset of 0 stands for no run.
        self.pools.indices.add([0])
        self.entries = Entries(families)
        self.devices = devices
        self.handles = {each.row.schema.key: each.handle for each in reversed(rows)}
        self.typed = {text: number for number, text in enumerate(typed_rows(tables))}
        self.all_tables = (1 << len(tables)) - 1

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

    def _destination_fields(self, row: Row) -> dict[str, object]:
        destinations = row.schema.destinations
        names = {
            f"TRAIT_{fact.upper().replace('-', '_')}": row.words(fact) for fact in WRITE_TRAITS
        }
        traits = [c_flags({c: each.name in names[c] for c in names}) for each in destinations]
        return {
            "form": _form(row),
            "first_destination": row.schema.positions[destinations[0].name] if destinations else 0,
            "destination_count": len(destinations),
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
            return [self.handles[binding.item_op], len(operands), *operands]
        return operands

    def _flags(self, row: Row, binding: Binding | None) -> str:
        return c_flags(
            {
                "OP_RANDOM": "nondeterministic_seeded" in row.words("tags"),
                "OP_COPIES": binding is not None and binding.copies,
                "OP_ENDS_FUNCTIONAL": binding is not None and ends_functional(row, binding),
                "OP_ENDS_IN_DESTINATION": ends_in_destination(row),
                "OP_PORTABLE": self.devices.is_portable(row.schema),
                "OP_TYPED_BY_SHAPE": row.lines("dtype") in ([ITEMWISE], [BY_SHAPE]),
                "OP_ITEMWISE": binding is not None and bool(binding.item_op),
            }
        )

    def _needs_general_path(self, schema: Schema) -> bool:
        """It alone checks the tensor that describes a storage, and leaves a return on the CPU."""
        takes_storage = any(argument.base == "Storage" for argument in schema.arguments)
        return (
            takes_storage or "PLACE_ON_CPU" in self.devices.places(schema)[len(schema.arguments) :]
        )

    def _rule_fields(self, row: Row, binding: Binding | None) -> dict[str, object]:
        texts = [
            "; ".join(row.lines("dtype")),
            str(binding or ""),
            "; ".join(row.lines("missing") + [f"unfit for {call}" for call in row.lines("unfit")]),
        ]
        fields: dict[str, object] = {"rule_text": c_struct([*map(self.pools.string, texts)])}
        if row.lines("dtype"):
            fields["typing"], fields["conditions"] = typing_macros(self.typed[behaviour_of(row)])
        if binding:
            fields["bound"] = self.pools.indices.add(self._bound(row.schema, binding))
        if binding and not binding.item_op:
            fields["shape"] = rule_name(binding.family)
            if not self._needs_general_path(row.schema):
                fields |= self.entries.fields_for(row, binding)
        return fields

    def row(self, stored: StoredRow) -> str:
        row, binding = stored.row, stored.binding
        places = self.devices.places(row.schema)
        fields = self._schema_fields(row) | self._destination_fields(row)
        fields |= self._rule_fields(row, binding) | {
            "table": "&aten_table",
            "flags": self._flags(row, binding),
            "places": self.pools.indices.add(places) if places else 0,
            "absent_from": self.all_tables & ~stored.tables,
            "to_handle": stored.handle - stored.number,
            "to_next": stored.next - stored.number,
        }
        return c_struct([f".{name} = {value}" for name, value in fields.items() if value != 0])


def rows_source(
    rows: list[StoredRow],
    tables: list[Table],
    families: list[Family],
    devices: DeviceFacts,
    inlined: list[str],
) -> tuple[str, str]:
    """The rows, and the entries that they point to."""
    writer = _RowWriter(rows, tables, families, devices)
    texts = [writer.row(each) for each in rows]
    bound = {each.binding.family for each in rows if each.binding and not each.binding.item_op}
    handle_count = sum(each.number == each.handle for each in rows)
    source = "\n".join(
        [
            '#include "infer/lookup.h"\n\n#include "aten_typing.h"\n',
            *(f"shape_rule {rule_name(family)};" for family in sorted(bound)),
            *writer.entries.declarations(),
            writer.pools.source(),
            "static const tinfer_op ops[] = {",
            ",\n".join(texts),
            "};",
            "const op_table aten_table = "
            f"{{strings, constants, parameters, indices, ops, {handle_count}}};\n",
        ]
    )
    return source, writer.entries.source(inlined)
