"""Builds libtinfer from a table that is still in the making."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tinfer.prober.library import Library
from tinfer.tables.table import Table
from tinfer.tables.table_files import write_table

_PACKAGE = Path(__file__).parents[1]
# An installed package carries the sources of the library.
_IS_INSTALLED = (_PACKAGE / "source").is_dir()
_SOURCE = _PACKAGE / "source" if _IS_INSTALLED else _PACKAGE.parents[1]
SHIPPED_TABLES = None if _IS_INSTALLED else _SOURCE / "src" / "rules" / "targets"
_LEFT_OUT = ("torch", "onnx", "command", "tests")


def _run(*command: object) -> None:
    # An environment's own meson and ninja serve even when it is not activated.
    search = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    if not shutil.which(str(command[0]), path=search):
        raise RuntimeError(f"building a table needs {command[0]}: pip install meson ninja")
    words, environment = list(map(str, command)), os.environ | {"PATH": search}
    done = subprocess.run(words, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"the table does not build:\n{done.stdout}{done.stderr}")


def build_library(table: Table, work: Path, jobs: int) -> Library:
    """Raises RuntimeError with the build's output when it fails."""
    folder = work.resolve() / f"library-{table.name}"
    path = folder / f"{table.name}.table"
    # A build folder belongs to one source tree, and several may share the caches.
    build = folder / str(_SOURCE.resolve()).replace(os.sep, "_")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write_table(table, path)
        if not (build / "build.ninja").exists():
            options = [f"-Dtable={path}", *(f"-D{part}=disabled" for part in _LEFT_OUT)]
            _run("meson", "setup", "-Doptimization=0", *options, build, _SOURCE)
        _run("ninja", "-C", build, f"-j{jobs}", "library")
        # A process loads each path only once, and the next build must not change what is loaded.
        with tempfile.TemporaryDirectory(dir=folder) as copy:
            shutil.copy(build / "libtinfer.so", copy)
            return Library.built_in(Path(copy))
