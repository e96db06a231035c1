"""The rows of all tables in one array, in which a row that several tables share stands once.

The array starts with the handles, sorted by name: one row for each schema. The other rows of that
schema follow them all. The rows of one overload form a ring.
"""

from collections import defaultdict
from dataclasses import dataclass

from tinfer.tables.bindings import Binding
from tinfer.tables.releases import behaviour_of
from tinfer.tables.table import Row, Table


@dataclass
class StoredRow:
    row: Row
    binding: Binding | None
    tables: int = 0  # a bit for each that has it
    number: int = 0
    handle: int = 0  # the number of the row that stands for its schema
    next: int = 0  # the number of the next row of its ring


def _distinct_rows(
    tables: list[Table], bindings: list[dict[str, Binding]], default: int
) -> list[StoredRow]:
    """Those of the default table come first, and then those of the tables nearest to it."""
    stored: dict[tuple[str, Binding | None], StoredRow] = {}
    for i in sorted(range(len(tables)), key=lambda i: abs(i - default)):
        for key, row in tables[i].rows.items():
            binding = (
                bindings[i].get(key) if row.lines("dtype") and not row.lines("unfit") else None
            )
            each = stored.setdefault((behaviour_of(row), binding), StoredRow(row, binding))
            each.tables |= 1 << i
    return list(stored.values())


def order_rows(
    tables: list[Table], bindings: list[dict[str, Binding]], default: int
) -> list[StoredRow]:
    rows = _distinct_rows(tables, bindings, default)
    handles: dict[str, StoredRow] = {}
    rings = defaultdict(list)
    for each in rows:
        handles.setdefault(each.row.schema.text, each)
        rings[each.row.schema.key].append(each)

    def place(each: StoredRow) -> tuple[bool, str, str]:
        schema = each.row.schema
        return handles[schema.text] is not each, schema.name, schema.overload

    rows.sort(key=place)
    for number, each in enumerate(rows):
        each.number = number
    for ring in rings.values():
        for each, following in zip(ring, [*ring[1:], ring[0]], strict=True):
            each.handle, each.next = handles[each.row.schema.text].number, following.number
    return rows
