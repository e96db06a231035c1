"""The typing table as a file: a header, then for each overload its schema and indented facts."""

from dataclasses import dataclass, field
from pathlib import Path

from tinfer.tables.schema import Schema, parse_schema

FORMAT_VERSION = 1
_MAGIC = "tinfer typing table"

# Facts that name the out= or in-place arguments that have them; src/rules/kit/row.h explains each.
WRITE_TRAITS = (
    "resized-contiguous",
    "reused-contiguous",
    "never-resized",
    "always-restrided",
    "contiguous-only",
    "may-overlap",
    "overlap-first",
    "apart-from-inputs",
)
# In the order in which a row lists them; docs/rules.md says what each means.
FACTS = (
    "tags",
    "missing",
    "dtype",
    "invalid",
    "no-kernel",
    "unknown",
    "erratic",
    *WRITE_TRAITS,
    "checked",
    "unfit",
)


@dataclass
class Row:
    schema: Schema
    facts: dict[str, list[str]] = field(default_factory=dict)

    def lines(self, fact: str) -> list[str]:
        return self.facts.get(fact, [])

    def words(self, fact: str) -> list[str]:
        return " ".join(self.lines(fact)).split()


@dataclass
class Table:
    torch_version: str
    rows: dict[str, Row]

    def ordered_rows(self) -> list[Row]:
        """In the order in which the library searches them."""
        return sorted(self.rows.values(), key=lambda row: (row.schema.name, row.schema.overload))


def read_table(path: Path) -> Table:
    """Raises ValueError, naming the line, when the file is no table that this release reads."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    if len(lines) < 2 or not lines[0].startswith(_MAGIC) or not lines[1].startswith("torch "):
        raise ValueError(f"{path} is not a typing table")
    version = lines[0].removeprefix(_MAGIC).strip()
    if version != str(FORMAT_VERSION):
        raise ValueError(f"{path} has format {version}; this release reads {FORMAT_VERSION}")
    table = Table(lines[1].removeprefix("torch ").strip(), {})
    row = None
    for number, line in enumerate(lines[2:], 3):
        fact, _, text = line.strip().partition(" ")
        if not fact:
            continue
        try:
            if not line[0].isspace():
                row = Row(parse_schema(line.strip()))
                table.rows[row.schema.key] = row
            elif row is None or fact not in FACTS:
                raise ValueError(f"{fact!r} is not a fact of a row")
            else:
                row.facts.setdefault(fact, []).append(text)
        except ValueError as error:
            raise ValueError(f"{path}:{number}: {error}") from None
    return table


def format_row(row: Row) -> str:
    facts = [f"  {fact} {text}".rstrip() for fact in FACTS for text in row.lines(fact)]
    return "\n".join([row.schema.text, *facts]) + "\n"


def write_table(table: Table, path: Path) -> None:
    header = f"{_MAGIC} {FORMAT_VERSION}\ntorch {table.torch_version}\n"
    rows = [format_row(row) for row in table.ordered_rows()]
    draft = path.with_name(path.name + ".draft")
    draft.write_text("\n".join([header, *rows]), encoding="utf-8")
    draft.replace(path)
