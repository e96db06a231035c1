"""Builds libtinfer from a table that is still in the making."""

import subprocess
from pathlib import Path

from tinfer.prober.library import Library
from tinfer.tables.table import Table
from tinfer.tables.table_files import write_table

_SOURCE = Path(__file__).parents[3]
_QUICK_BUILD = ("-Doptimization=0", "-Dtorch=disabled", "-Donnx=disabled", "-Dtests=disabled")


def build_library(table: Table, folder: Path, jobs: int) -> Library:
    """Raises RuntimeError with the build's output when it fails."""
    path = folder.resolve().with_suffix(".table")
    write_table(table, path)
    again = ["--reconfigure"] if (folder / "build.ninja").exists() else []
    setup = ["meson", "setup", *again, *_QUICK_BUILD, f"-Dtable={path}", folder, _SOURCE]
    for command in (setup, ["meson", "compile", "-C", folder, f"-j{jobs}", "product"]):
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"the table does not build:\n{done.stdout}{done.stderr}")
    return Library.built_in(folder)
