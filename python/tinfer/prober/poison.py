"""Foresees which calls would poison an accelerator, since each that does costs a new worker.

A device asserts where the CPU raises, as for an index out of range. So once a call of an overload
has poisoned the device, others that the CPU refuses in the same words are not run there.
"""

import re
from collections import defaultdict

from tinfer.prober.outcomes import Outcome

_PARTICULARS = re.compile(r"-?\d+")
_causes: dict[str, set[str]] = defaultdict(set)


def _cause(on_cpu: Outcome) -> str | None:
    return _PARTICULARS.sub("", on_cpu.error or "") if on_cpu.kind == "invalid" else None


def remember(op: str, on_cpu: Outcome) -> None:
    """`on_cpu` is what the CPU did with a call that poisoned the device."""
    if cause := _cause(on_cpu):
        _causes[op].add(cause)


def is_suspect(op: str) -> bool:
    return op in _causes


def is_foreseen(op: str, on_cpu: Outcome) -> bool:
    return _cause(on_cpu) in _causes[op]
