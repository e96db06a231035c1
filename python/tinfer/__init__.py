"""tinfer tells what a tensor operator would return, without running it.

Importing the package needs no PyTorch. Using `infer`, or importing `tinfer.backend`, does."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tinfer._torch import InvalidCallError, TensorSpec, UnknownResultError, infer

__all__ = ["InvalidCallError", "TensorSpec", "UnknownResultError", "infer"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'tinfer' has no attribute {name!r}")
        from tinfer.extension import extension

        globals()[name] = getattr(extension, name)
        return globals()[name]
