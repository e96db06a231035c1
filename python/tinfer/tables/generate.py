"""The build step: writes C from the shape families, the typing tables and the bindings."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from tinfer.tables.bindings import read_bindings
from tinfer.tables.devices import read_device_facts
from tinfer.tables.families import Family, families_source, read_families
from tinfer.tables.onnx_source import onnx_source, read_onnx_families
from tinfer.tables.onnx_table import read_onnx_tables
from tinfer.tables.releases import Span, chosen_tables, spans_of
from tinfer.tables.rows_order import order_rows
from tinfer.tables.rows_source import rows_source
from tinfer.tables.table import Table
from tinfer.tables.tables_source import tables_source
from tinfer.tables.typing_source import typing_source


def _families(sources: list[Path]) -> dict[str, str]:
    families = read_families(sources)
    listing = json.dumps([asdict(family) for family in families])
    return {"families.c": families_source(families), "families.json": listing}


def _spans(inputs: list[Path]) -> tuple[list[Span], Table, list[Path]]:
    """The inputs start with the tables' folder, the default release, and perhaps a user's table."""
    folder, release, *others = inputs
    own = others.pop(0) if others and others[0].suffix == ".table" else None
    tables, default = chosen_tables(folder, release.name, own)
    return spans_of(tables), default, others


def _typing(inputs: list[Path]) -> dict[str, str]:
    spans, default, _ = _spans(inputs)
    names = ("aten_typing.c", "aten_typing.h", "aten_tables.c", "aten_tables.h")
    texts = typing_source([span.table for span in spans]) + tables_source(spans, default)
    return dict(zip(names, texts, strict=True))


def _rows(inputs: list[Path]) -> dict[str, str]:
    spans, default, (devices_path, listing, *others) = _spans(inputs)
    tables = [span.table for span in spans]
    binding_paths = [path for path in others if path.suffix == ".bind"]
    inlined = [path.as_posix().rpartition("src/")[2] for path in others if path.suffix == ".c"]
    families = [Family(**fields) for fields in json.loads(listing.read_text(encoding="utf-8"))]
    bindings, misfits = read_bindings(binding_paths, tables, families)
    for misfit in misfits:
        print(f"{misfit}; the binding is left out", file=sys.stderr)
    devices = read_device_facts(devices_path)
    stored = order_rows(tables, bindings, [table is default for table in tables].index(True))
    if unused := devices.unused(each.row.schema for each in stored):
        raise ValueError(f"{devices_path}: no table has {', '.join(unused)}")
    rows, entries = rows_source(stored, tables, families, devices, inlined)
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
