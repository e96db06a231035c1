"""The build step: writes C from the shape families, the typing table and the bindings."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from tinfer.tables.bindings import read_bindings
from tinfer.tables.families import Family, families_source, read_families
from tinfer.tables.onnx_source import onnx_source, read_onnx_families
from tinfer.tables.onnx_table import read_onnx_tables
from tinfer.tables.rows_source import rows_source
from tinfer.tables.table_files import read_table
from tinfer.tables.tables_source import tables_source
from tinfer.tables.typing_source import typing_source


def _families(sources: list[Path]) -> dict[str, str]:
    families = read_families(sources)
    listing = json.dumps([asdict(family) for family in families])
    return {"families.c": families_source(families), "families.json": listing}


def _typing(inputs: list[Path]) -> dict[str, str]:
    table = read_table(inputs[0])
    source, header = typing_source(table)
    return {"aten_typing.c": source, "aten_typing.h": header} | tables_source(table)


def _rows(inputs: list[Path]) -> dict[str, str]:
    table_path, listing, *others = inputs
    binding_paths = [path for path in others if path.suffix == ".bind"]
    inlined = ["/".join(path.parts[-4:]) for path in others if path.suffix == ".c"]
    table = read_table(table_path)
    families = [Family(**fields) for fields in json.loads(listing.read_text(encoding="utf-8"))]
    bindings, misfits = read_bindings(binding_paths, table, families)
    for misfit in misfits:
        print(f"{misfit}; the binding is left out", file=sys.stderr)
    rows, entries = rows_source(table, families, bindings, inlined)
    return {"aten_rows.c": rows, "aten_entries.c": entries}


def _onnx(inputs: list[Path]) -> dict[str, str]:
    table, families = read_onnx_tables(inputs[:4]), read_onnx_families(inputs[4:])
    return {"onnx_rows.c": onnx_source(table, families)}


_STEPS = {"onnx": _onnx, "families": _families, "typing": _typing, "rows": _rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=_STEPS)
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("inputs", type=Path, nargs="+")
    options = parser.parse_args()
    try:
        files = _STEPS[options.step](options.inputs)
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    for name, text in files.items():
        path = options.folder / name
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
