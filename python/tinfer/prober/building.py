"""Builds libtinfer from a table that is still in the making."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tinfer.prober.library import Library, library, read_calls_with
from tinfer.prober.schemas import TORCH_VERSION, blank_table
from tinfer.prober.target import pinned
from tinfer.tables.table import Table
from tinfer.tables.table_files import read_table, write_table

_PACKAGE = Path(__file__).parents[1]
# An installed package carries the sources of the library.
_IS_INSTALLED = (_PACKAGE / "source").is_dir()
_SOURCE = _PACKAGE / "source" if _IS_INSTALLED else _PACKAGE.parents[1]
TABLES = _SOURCE / "src" / "rules" / "targets"
SHIPPED_TABLES = None if _IS_INSTALLED else TABLES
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


def default_work_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("TINFER_PROBE_WORK") or caches / "tinfer" / "probe")


def _table_path(work: Path, name: str) -> Path:
    return work.resolve() / f"library-{name}" / f"{name}.table"


def build_library(table: Table, work: Path, jobs: int) -> Library:
    """Raises RuntimeError with the build's output when it fails."""
    path = _table_path(work, table.name)
    folder = path.parent
    # A build folder belongs to one source tree, and several may share the caches.
    build = folder / str(_SOURCE.resolve()).replace(os.sep, "_")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists() or read_table(path) != table:
            write_table(table, path)
        if not (build / "build.ninja").exists():
            options = [f"-Dtable={path}", *(f"-D{part}=disabled" for part in _LEFT_OUT)]
            _run("meson", "setup", "-Doptimization=0", *options, build, _SOURCE)
        _run("ninja", "-C", build, f"-j{jobs}", "library")
        # A process loads each path only once, and the next build must not change what is loaded.
        with tempfile.TemporaryDirectory(dir=folder) as copy:
            shutil.copy(build / "libtinfer.so", copy)
            return Library.built_in(Path(copy))


def prepare_to_read_calls(work: Path, jobs: int) -> None:
    """For a target that the package's library has no table of, builds one with its schemas."""
    if not library().has_table:
        path = _table_path(work, pinned().name)
        table = read_table(path) if path.exists() else None  # which need not be built again
        if table is None or table.torch_version != TORCH_VERSION:
            table = blank_table(pinned().device_type)
        read_calls_with(build_library(table, work, jobs))
