"""Typing tables as files: one whole table, or a folder that stores each row once.

docs/rules.md describes the format. As a command, puts whole tables into a folder.
"""

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from tinfer.tables.schema import parse_schema
from tinfer.tables.table import FACTS, Row, Table, read_rejection, release_of

FORMAT_VERSION = 2
_MAGIC = "tinfer typing table"
_NOTES = ("settings", "hardware", "library")
_NAME = re.compile(r"[a-z_][a-z0-9_]*-\d+\.\d+")

# Most schemas recur in every table.
_parse_schema = cache(parse_schema)


class _Reader:
    """Reads each file once, however many others refer to it."""

    def __init__(self) -> None:
        self._tables: dict[Path, Table | None] = {}

    def read(self, path: Path) -> Table:
        if path not in self._tables:
            self._tables[path] = None
            self._tables[path] = self._parse(path)
        table = self._tables[path]
        if table is None:
            raise ValueError(f"{path} is its own base")
        return table

    def _beside(self, path: Path, name: str) -> Table:
        other = path.with_name(f"{name}.table") if _NAME.fullmatch(name) else None
        if other is None or not other.is_file():
            raise ValueError(f"there is no table {name!r} beside this one")
        return self.read(other)

    def _parse(self, path: Path) -> Table:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        if len(lines) < 2 or not lines[0].startswith(_MAGIC) or not lines[1].startswith("torch "):
            raise ValueError(f"{path} is not a typing table")
        version = lines[0].removeprefix(_MAGIC).strip()
        if version not in map(str, range(1, FORMAT_VERSION + 1)):
            raise ValueError(f"{path} has format {version}; this release reads 1 and 2")
        table = Table("", {})
        row = None
        for number, line in enumerate(lines[1:], 2):
            word, _, text = line.strip().partition(" ")
            try:
                if not word:
                    continue
                if line[0].isspace():
                    _add_fact(row, word, text)
                elif "::" in word:
                    row = Row(_parse_schema(line.strip()))
                    table.rows[row.schema.key] = row
                else:
                    row = None
                    self._apply(path, table, word, text.strip())
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from None
        return table

    def _apply(self, path: Path, table: Table, word: str, text: str) -> None:
        if word == "torch":
            release_of(text)
            table.torch_version = text
        elif word == "device":
            table.device = text
            if not _NAME.fullmatch(table.name):
                raise ValueError(f"{text!r} is no type of device")
        elif word in _NOTES:
            table.notes.append((word, text))
        elif word == "base":
            base = self._beside(path, text)
            table.rows = {key: _copy(row) for key, row in base.rows.items()} | table.rows
        elif word == "without":
            _row_of(table, text)
            del table.rows[text]
        elif word == "from":
            name, _, key = text.partition(" ")
            table.rows[key] = _copy(_row_of(self._beside(path, name), key))
        else:
            raise ValueError(f"{word!r} is no schema and no word of a header")


def _copy(row: Row) -> Row:
    return Row(row.schema, dict(row.facts))


def _row_of(table: Table, key: str) -> Row:
    if key not in table.rows:
        raise ValueError(f"there is no row {key!r}")
    return table.rows[key]


def _add_fact(row: Row | None, fact: str, text: str) -> None:
    if row is None or fact not in FACTS:
        raise ValueError(f"{fact!r} is not a fact of a row")
    if fact in ("invalid", "no-kernel"):
        read_rejection(fact, text)
    # Format 1 counts the calls, which would keep apart rows that say the same.
    row.facts.setdefault(fact, []).append("" if fact == "checked" else text)


def read_table(path: Path) -> Table:
    """The whole table, with the rows that it takes from files beside it.

    Raises ValueError, naming the line, when the file is no table that this release reads."""
    return _Reader().read(path)


def read_tables(folder: Path) -> list[Table]:
    """Each whole table of a folder, by device and then from the oldest release to the newest."""
    reader = _Reader()
    tables = map(reader.read, sorted(folder.glob("*.table")))
    return sorted(tables, key=lambda table: (table.device, table.release))


def _header(table: Table) -> str:
    lines = [(_MAGIC, FORMAT_VERSION), ("torch", table.torch_version), ("device", table.device)]
    return "".join(f"{word} {text}\n" for word, text in [*lines, *table.notes])


def _whole_text(table: Table) -> str:
    return "\n".join([_header(table), *(row.text for row in table.ordered_rows())])


def _differences_text(table: Table, base: Table, homes: dict[str, str]) -> str:
    """`homes` names, for the text of each row that is stored already, the table that has it."""
    header = _header(table) + f"base {base.name}\n"
    references = [f"without {key}\n" for key in sorted(base.rows.keys() - table.rows.keys())]
    rows = []
    for row in table.ordered_rows():
        key, text = row.schema.key, row.text
        if text not in homes:
            rows.append(text)
        elif key not in base.rows or base.rows[key].text != text:
            references.append(f"from {homes[text]} {key}\n")
    return "\n".join(filter(None, [header, "".join(references), *rows]))


def _distance(one: Table, other: Table) -> tuple[bool, int, int]:
    major, minor = (abs(a - b) for a, b in zip(one.release, other.release, strict=True))
    return one.device != other.device, major, minor


def _folder_texts(tables: list[Table], root: Table) -> Iterator[tuple[str, str]]:
    """`root` is written whole, and each other table against the nearest that came before it."""
    written: list[Table] = []
    homes: dict[str, str] = {}
    for table in sorted(tables, key=lambda table: (_distance(table, root), table.name)):
        if written:
            base = min(written, key=lambda other: _distance(table, other))
            yield table.name, _differences_text(table, base, homes)
        else:
            yield table.name, _whole_text(table)
        written.append(table)
        homes = {row.text: table.name for row in table.rows.values()} | homes


def _write_files(texts: dict[Path, str]) -> None:
    """No file is replaced until all are written."""
    drafts = {path: path.with_name(path.name + ".draft") for path in texts}
    try:
        for path, text in texts.items():
            drafts[path].write_text(text, encoding="utf-8")
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_table(table: Table, path: Path) -> None:
    """Writes it whole, so that the file needs no other."""
    _write_files({path: _whole_text(table)})


def _has_base(path: Path) -> bool:
    return bool(re.search(r"^base ", path.read_text(errors="replace"), re.MULTILINE))


def precedent_of(table: Table, folder: Path) -> Table | None:
    """Of the folder's tables for the same device, the nearest on the way to the whole one."""
    root = next((path.stem for path in sorted(folder.glob("*.table")) if not _has_base(path)), None)
    if root == table.name:
        return None
    tables = {each.name: each for each in read_tables(folder) if each.device == table.device}
    if root not in tables:
        return None
    low, high = sorted((table.release, tables[root].release))
    between = (each for each in tables.values() if low <= each.release <= high)
    return min(
        (each for each in between if each.name != table.name),
        key=lambda each: _distance(table, each),
    )


def store_tables(new: Iterable[Table], folder: Path) -> None:
    """Adds or replaces tables in a folder. The others keep their rows, whatever their base is."""
    paths = sorted(folder.glob("*.table"))
    reader = _Reader()
    for path in paths:
        if path.stem != (name := reader.read(path).name):
            raise ValueError(f"{path} must be named {name}.table to lie among other tables")
    tables = {table.name: table for table in [*map(reader.read, paths), *new]}
    root = next((path.stem for path in paths if not _has_base(path)), min(tables))
    texts = _folder_texts(list(tables.values()), tables[root])
    _write_files({folder / f"{name}.table": text for name, text in texts})


def save_table(table: Table, path: Path) -> None:
    """Whole, unless it belongs to a folder that is stored as a base and differences."""
    if path.stem == table.name and any(map(_has_base, path.parent.glob("*.table"))):
        store_tables([table], path.parent)
    else:
        write_table(table, path)


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m tinfer.tables.table_files",
        description="Puts tables into a folder, which stores them as a base and differences.",
    )
    parser.add_argument("tables", type=Path, nargs="+", metavar="TABLE")
    parser.add_argument("folder", type=Path, help="such as src/rules/targets")
    options = parser.parse_args()
    try:
        store_tables(map(read_table, options.tables), options.folder)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
