"""Loads the C++ extension, after the PyTorch whose libraries it needs."""

import tinfer
from tinfer import installation

# Under another PyTorch the dynamic linker would fail in its own words, or not until a call crashed.
if trouble := installation.torch_part_trouble():
    raise ImportError(trouble)

import torch  # noqa: F401

if (folder := str(installation.torch_part_folder())) not in tinfer.__path__:
    tinfer.__path__.append(folder)

try:
    import tinfer._torch as extension
except ImportError as error:
    raise ImportError(installation.mismatch(str(error))) from error

__all__ = ["extension"]
