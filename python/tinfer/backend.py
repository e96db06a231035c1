"""Importing this gives PyTorch the device "delayed", whose kernels wait until they are needed."""

import sys

import torch
from torch.utils import backend_registration

from tinfer import device_module
from tinfer.extension import extension

__all__ = ["flush", "pending", "set_limit", "stats", "trace"]


def stats() -> dict[str, int]:
    """How many calls a rule answered, the meta fallback answered, or had to run at once, and how
    many pending calls have run. The counts only grow."""
    names = ("rule", "fallback", "eager", "executed")
    return {name: extension.count(counter) for counter, name in enumerate(names)}


def pending() -> int:
    """The number of calls that wait to run."""
    return extension.pending()


def flush() -> None:
    """Runs all pending calls, and raises the first failure."""
    extension.flush()


def set_limit(calls: int | None) -> None:
    """Flushes whenever more than `calls` are pending; with None, never."""
    if calls is not None and calls < 0:
        raise ValueError(f"the limit cannot be {calls}")
    extension.set_limit(sys.maxsize if calls is None else calls)


def trace(*, graphviz: bool = False) -> str:
    """The pending calls, a line for each in the call notation, or as a Graphviz graph."""
    return extension.format_trace(graphviz)


extension.register_delayed()
backend_registration.rename_privateuse1_backend("delayed")
torch._register_device_module("delayed", device_module)
backend_registration.generate_methods_for_privateuse1_backend()
# Autograd's device thread frees Python objects after backward() has returned, which aborts the
# process if the interpreter is ending by then.
torch.autograd.set_multithreading_enabled(False)
