"""Which rows serve each device under each release, those that nobody has probed too."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tinfer.tables.table import Row, Table
from tinfer.tables.table_files import read_table, read_tables

Release = tuple[int, int]

_LAST_MINOR = 999
_TELLING_TAGS = ("inplace_view", "nondeterministic_seeded", "view_copy")


@dataclass(frozen=True)
class Span:
    """A table, and the releases that it serves."""

    table: Table
    first: Release
    last: Release
    is_probed: bool


def chosen_tables(folder: Path, release: str, own_path: Path | None) -> tuple[list[Table], Table]:
    """The tables to build in, and the default one.

    A user's own table replaces the folder's of its name, and one of the CPU is the default."""
    tables = {table.name: table for table in read_tables(folder)}
    default = f"cpu-{release}"
    if own_path:
        own = read_table(own_path)
        tables[own.name] = own
        default = own.name if own.device == "cpu" else default
    if default not in tables:
        raise ValueError(f"there is no table {default}; there are {', '.join(tables)}")
    return sorted(tables.values(), key=lambda t: (t.device, t.release)), tables[default]


def behaviour_of(row: Row) -> str:
    """Rows that share this answer alike. Releases add tags by the hundred, and few tags matter."""
    tags = [tag for tag in row.words("tags") if tag in _TELLING_TAGS]
    return Row(row.schema, row.facts | {"tags": tags}).text


def _between(older: Table, newer: Table) -> Table:
    """Has the rows on which the two agree, and only the schemas of the others."""
    reason = f"{older.name} and {newer.name} differ in it, and no release between them was probed"
    rows = {}
    for key, row in (older.rows | newer.rows).items():
        is_shared = key in older.rows and key in newer.rows
        if is_shared and behaviour_of(older.rows[key]) == behaviour_of(row):
            rows[key] = row
        else:
            rows[key] = Row(row.schema, {"tags": row.lines("tags"), "missing": [reason]})
    return Table(newer.torch_version, rows, newer.device)


def spans_of(tables: list[Table]) -> list[Span]:
    """The tables are in order. The first and last of a major release serve all beyond them."""
    spans = []
    for (_, major), group in groupby(tables, lambda table: (table.device, table.release[0])):
        probed = list(group)
        for table, newer in zip(probed, [*probed[1:], None], strict=True):
            minor = table.release[1]
            first = 0 if table is probed[0] else minor
            spans.append(
                Span(table, (major, first), (major, minor if newer else _LAST_MINOR), True)
            )
            if newer and newer.release[1] > minor + 1:
                gap = (major, minor + 1), (major, newer.release[1] - 1)
                spans.append(Span(_between(table, newer), *gap, False))
    return spans
