"""Importing this gives PyTorch the device "delayed", whose kernels wait until they are needed."""

import os
import sys
from typing import TypeVar

# First, since it tells what is wrong with a missing or another PyTorch.
from tinfer.extension import extension

# isort: split
import torch
from torch.utils import backend_registration

from tinfer.backend import device_module, optimizer_steps, patches
from tinfer.op_names import locate

__all__ = ["allow_deferral", "flush", "pending", "set_limit", "stats", "trace"]

_Operator = TypeVar("_Operator")


def stats() -> dict[str, int]:
    """How many calls a rule answered, the meta fallback answered, or had to run at once, and how
    many pending calls have run. The counts only grow."""
    names = ("rule", "fallback", "eager", "executed")
    return {name: extension.count(counter) for counter, name in enumerate(names)}


def pending() -> int:
    """The number of calls that wait to run."""
    return extension.pending()


def flush() -> None:
    """Runs all pending calls, and raises the first failure that has not been raised yet."""
    extension.flush()


def set_limit(calls: int | None, *, nbytes: int = extension.BYTE_LIMIT) -> None:
    """Flushes whenever more than `calls` are pending, and runs those that keep more than `nbytes`
    of tensors alive. With None, never."""
    for limit in calls or 0, nbytes:
        if limit < 0:
            raise ValueError(f"the limit cannot be {limit}")
    if calls is None:
        calls = nbytes = sys.maxsize
    extension.set_limits(min(calls, sys.maxsize), min(nbytes, sys.maxsize))


def allow_deferral(op: _Operator) -> _Operator:
    """Lets an operator of another library wait, as ATen's do: it only reads its arguments, and
    writes its results and the arguments that its schema marks. Takes a name, what `torch.ops`
    holds, or what `torch.library.custom_op` gives, and returns that."""
    if isinstance(op, str):
        extension.allow_deferral(op)
    elif found := locate(op):
        name, overload = found
        extension.allow_deferral(name if overload is None else f"{name}.{overload or 'default'}")
    else:
        raise TypeError(f"{op!r} has no kernel that could wait")
    return op


def trace(*, graphviz: bool = False) -> str:
    """The pending calls, a line for each in the call notation, or as a Graphviz graph."""
    return extension.format_trace(graphviz)


extension.register_delayed()
backend_registration.rename_privateuse1_backend("delayed")
torch._register_device_module("delayed", device_module)
backend_registration.generate_methods_for_privateuse1_backend()
device_module.default_generators += (extension.default_generator(),)
os.register_at_fork(before=extension.hold_for_fork, after_in_parent=extension.release_after_fork)
optimizer_steps.install()
patches.install()
