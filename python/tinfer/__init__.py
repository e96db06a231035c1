"""tinfer tells what a tensor operator would return, without running it.

Importing the package needs no PyTorch. `infer`, `meta` and `tinfer.backend` do."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tinfer import meta as meta
    from tinfer._torch import (
        Context,
        InvalidCallError,
        Target,
        TensorSpec,
        UnknownResultError,
        infer,
    )
    from tinfer.rules import register

__all__ = [
    "Context",
    "InvalidCallError",
    "Target",
    "TensorSpec",
    "UnknownResultError",
    "infer",
    "register",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "meta":
            return import_module("tinfer.meta")
        if name not in __all__:
            raise AttributeError(f"module 'tinfer' has no attribute {name!r}")
        import tinfer.rules as rules
        from tinfer.extension import extension

        globals()[name] = getattr(rules if name == "register" else extension, name)
        return globals()[name]
