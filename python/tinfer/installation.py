"""Whether the package's PyTorch part can be used here. Finding out loads no PyTorch."""

import os
import runpy
from importlib.util import find_spec
from pathlib import Path

_REBUILD = (
    "To build it for this PyTorch, run `pip install meson-python ninja`, and then `pip install "
    "--no-build-isolation --no-cache-dir --force-reinstall SOURCE`, where SOURCE is tinfer's "
    "folder or git URL"
)


def torch_part_folder() -> Path:
    """It holds the extension."""
    build = os.environ.get("TINFER_BUILD_DIR")
    return Path(build, "src", "torch", "python") if build else Path(__file__).parent


def torch_folder() -> Path | None:
    found = find_spec("torch")
    return Path(found.origin).parent if found and found.origin else None


def _version(path: Path) -> str:
    """A wheel for CUDA has the same C++ interface as the one for the CPU."""
    return str(runpy.run_path(str(path))["__version__"]).partition("+")[0]


def mismatch(cause: str) -> str:
    return f"tinfer's PyTorch part does not fit this PyTorch: {cause}. {_REBUILD}"


def torch_part_trouble() -> str | None:
    """Why the part cannot be loaded, and what to do about it."""
    torch, built_for = torch_folder(), torch_part_folder() / "torch_version.txt"
    if torch is None:
        return "this part of tinfer needs PyTorch, which is not installed"
    if not built_for.exists():
        return (
            "tinfer was built without its PyTorch part, as happens when pip builds in isolation or "
            f"there is no C++ compiler. {_REBUILD}. In a checkout, use scripts/python"
        )
    ours, theirs = _version(built_for), _version(torch / "version.py")
    return None if ours == theirs else mismatch(f"it was built for {ours}, and this is {theirs}")
