"""Loads the C++ extension, after the PyTorch whose libraries it needs."""

import os

import torch  # noqa: F401

import tinfer

if build := os.environ.get("TINFER_BUILD_DIR"):
    tinfer.__path__.append(os.path.join(build, "src", "torch", "python"))

try:
    import tinfer._torch as extension
except ModuleNotFoundError as missing:
    raise ImportError(
        "tinfer was built without its PyTorch part: use scripts/python, or build the wheel with "
        "this PyTorch installed"
    ) from missing

__all__ = ["extension"]
