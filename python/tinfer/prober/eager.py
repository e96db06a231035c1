"""Runs a call on a real device. As a command, prints `CALL -> RESULT` for each call given."""

import argparse
import re
import sys
from functools import partial
from typing import Any

import torch

from tinfer.prober import poison
from tinfer.prober.accelerator import first_line, is_accelerator
from tinfer.prober.building import default_work_folder, prepare_to_read_calls
from tinfer.prober.calls import DEFAULT_DTYPES, DTYPES, Call, Name, Tensor, Value
from tinfer.prober.describing import outcome_of
from tinfer.prober.fillers import (
    FILLER_NAMES,
    ONES,
    ZEROS,
    fillers_for,
    make_tensor,
    wrapped_number,
)
from tinfer.prober.guard import Incident, guarded
from tinfer.prober.library import read_call
from tinfer.prober.options import add_target_options, built_library, pin_target
from tinfer.prober.outcomes import Kind, Outcome
from tinfer.prober.schemas import overload
from tinfer.prober.target import pinned
from tinfer.prober.workers import run_tasks
from tinfer.tables.schema import Parameter
from tinfer.tables.table import EXCEPTIONS

_NO_KERNEL = re.compile(r"not implemented for ['\w]|Could not run '")
_TOO_LARGE = re.compile(r"can't allocate memory|bad_alloc|MemoryError|out of memory|ALLOC_FAILED")
# Errors that no other contents would mend.
_ABOUT_METADATA = re.compile(
    r"dtype|[ _]type|Type|[Ff]loat|[Cc]omplex|[Bb]ool|[Ss]upport|Dimension out of range|"
    r"must match the size|broadcast|shape '|single memory location|Expected a value of"
)
# The group is a string, within which these marks mean nothing.
_RESULT_OR_REMARK = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*')|(?:->|#).*""")


def filler_of(parameter: Parameter, filler: int) -> int:
    """LAPACK counts pivots from 1, and writes out of bounds for a 0."""
    return ONES if filler == ZEROS and "pivots" in parameter.name else filler


def real_value(value: Value, parameter: Parameter, filler: int, device: str) -> Any:
    if isinstance(value, Tensor):
        tensor = make_tensor(value, filler_of(parameter, filler), device)
        if parameter.is_out and value.storage_numel < value.numel:
            # Some kernels fill an expanded out= as if it were contiguous, and corrupt the heap.
            tensor.untyped_storage().resize_((value.offset + value.numel) * tensor.itemsize)
        return tensor.untyped_storage() if parameter.base == "Storage" else tensor
    if isinstance(value, tuple):
        return [real_value(item, parameter, filler, device) for item in value]
    if parameter.base == "Device":
        chosen = device if value is None or value.text == "cpu" else value.text
        return None if value is None and device == "cpu" else torch.device(chosen)
    if isinstance(value, Name):
        return DTYPES.get(value.text) or getattr(torch, value.text)
    return wrapped_number(value) if parameter.is_tensor and value is not None else value


def failure(error: Exception) -> Outcome:
    message = first_line(error)
    if _TOO_LARGE.search(message):
        return Outcome("too-large", message)
    if isinstance(error, torch.AcceleratorError):  # it may be an earlier call's
        return Outcome("poison", message)
    classes = (each.__name__.lstrip("_") for each in type(error).__mro__)
    exception = next((name for name in classes if name in EXCEPTIONS), "RuntimeError")
    kind: Kind = "no-kernel" if _NO_KERNEL.search(message) else "invalid"
    return Outcome(kind, message, exception=exception)


def may_blame_contents(outcome: Outcome) -> bool:
    is_unexplained = outcome.kind == "invalid" and not _ABOUT_METADATA.search(outcome.error or "")
    return is_unexplained or outcome.kind == "poison"


def _invoke(call: Call, device: str, default_dtype: str, filler: int) -> Outcome:
    if torch.get_default_dtype() != DTYPES[default_dtype]:
        torch.set_default_dtype(DTYPES[default_dtype])
    torch.default_generator.manual_seed(0)
    schema = call.schema
    try:
        pairs = zip(schema.arguments, call.args, strict=True)
        given = {p.name: real_value(value, p, filler, device) for p, value in pairs}
        positional = (given[p.name] for p in schema.arguments if not p.keyword_only)
        keywords = {p.name: given[p.name] for p in schema.arguments if p.keyword_only}
        return outcome_of(schema, given, overload(call.op)(*positional, **keywords), device)
    except Exception as error:
        return failure(error)


def call_line(call: Call, device: str, default_dtype: str, filler: int = ZEROS) -> str:
    if (device, default_dtype, filler) == ("cpu", "f32", ZEROS):
        return call.text
    return f"{call}  # on {device}, default dtype {default_dtype}, {FILLER_NAMES[filler]}"


def _attempt(call: Call, device: str, default_dtype: str, filler: int) -> Outcome:
    is_suspect = is_accelerator(device) and poison.is_suspect(call.op)
    if is_suspect and poison.is_foreseen(call.op, _attempt(call, "cpu", default_dtype, filler)):
        return Outcome("poison", "like a call that poisoned the device")
    where = call, device, default_dtype, filler
    outcome = guarded(partial(call_line, *where), partial(_invoke, *where))
    if not isinstance(outcome, Incident):
        return outcome
    if outcome.kind == "poison" and is_accelerator(device):
        blame(call, default_dtype, filler)
    return Outcome(outcome.kind, outcome.cause)


def blame(call: Call, default_dtype: str, filler: int) -> None:
    """Notes a call that has poisoned the device, so that its like can be passed over."""
    poison.remember(call.op, _attempt(call, "cpu", default_dtype, filler))


def run(call: Call, device: str | None = None, default_dtype: str = "f32") -> Outcome:
    """By default on the pinned target's device. A call is invalid only if it fails with every
    filler. Use this in a task of `run_tasks`: elsewhere nothing stops a kernel from ending the
    process."""
    attempt = partial(_attempt, call, device or pinned().device, default_dtype)
    first = attempt(ZEROS)
    for filler in fillers_for(call.tensors())[1:] if may_blame_contents(first) else ():
        outcome = attempt(filler)
        if outcome.kind not in ("invalid", "poison"):
            return outcome
        if outcome.kind == "poison":  # it got as far as a kernel, so the call may well be valid
            first = outcome
    return first


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.eager", description=__doc__)
    parser.add_argument("calls", nargs="*", metavar="CALL", help="default: standard input")
    add_target_options(parser)
    parser.add_argument("--default-dtype", default="f32", choices=DEFAULT_DTYPES)
    options = parser.parse_args()
    pin_target(parser, options)
    built_library(parser)
    prepare_to_read_calls(default_work_folder(), 1)

    def answer(line: str) -> str:
        try:
            call = read_call(line)
        except ValueError as error:
            return f"{line} -> unreadable: {error}"
        return f"{line} -> {run(call, default_dtype=options.default_dtype)}"

    lines = (_RESULT_OR_REMARK.sub(r"\1", line).strip() for line in options.calls or sys.stdin)
    calls = list(filter(None, lines))
    for _, text in run_tasks(answer, calls, batch=256, seconds=10):
        print(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
