"""The rules under PyTorch's meta device and FakeTensorMode, and so under export and compile.

The switch is for the whole process. docs/meta.md tells what changes while it is on."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from tinfer.extension import extension
from tinfer.meta import fake

__all__ = ["disable", "enable", "enabled", "fallbacks", "is_enabled", "stats"]

_lock = threading.RLock()
# Who wants it on, and for which target, with the latest last. Threads may leave in any order.
_requests: dict[object, str | None] = {}


def _request(who: object, target: str | None) -> None:
    if not isinstance(target, str | None):
        raise TypeError(f"a target is a string such as 'cpu', not {target!r}")
    with _lock:
        extension.enable_meta(target)
        fake.install()
        _requests.pop(who, None)
        _requests[who] = target


def _withdraw(who: object) -> None:
    with _lock:
        _requests.pop(who, None)
        if _requests:
            extension.enable_meta(next(reversed(_requests.values())))
        else:
            disable()


def enable(target: str | None = None) -> None:
    """Lets the rules answer for meta and fake tensors, until `disable`.

    Meta tensors behave as `target` does, such as "cpu" or "cpu,threads=4". With none they get the
    CPU's results, and only the errors that any device would raise. A fake tensor's own device is
    its target."""
    _request(enable, target)


def disable() -> None:
    """Gives meta and fake tensors back to PyTorch, whoever turned the rules on."""
    with _lock:
        _requests.clear()
        fake.uninstall()
        extension.disable_meta()


@contextmanager
def enabled(target: str | None = None) -> Iterator[None]:
    """As `enable`, for the length of a `with` block or of a decorated function."""
    who = object()
    _request(who, target)
    try:
        yield
    finally:
        _withdraw(who)


def is_enabled() -> bool:
    return bool(_requests)


def stats() -> dict[str, int]:
    """How many calls a rule has answered or rejected, and how many went to PyTorch's own code."""
    by_rule, by_operator = extension.meta_counts()
    return {"rule": by_rule, "fallback": sum(by_operator.values())}


def fallbacks() -> Counter[str]:
    """The calls that went to PyTorch's own code, by overload: {"aten::nonzero": 2}."""
    return Counter(extension.meta_counts()[1])
