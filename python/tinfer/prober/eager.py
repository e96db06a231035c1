"""Runs a call on a real device. As a command, prints `CALL -> RESULT` for each call given."""

import argparse
import os
import re
import sys
from functools import cache
from typing import Any

import torch

from tinfer.prober.calls import DEFAULT_DTYPES, DTYPE_NAMES, DTYPES, Call, Name, Tensor, Value
from tinfer.prober.fillers import ONES, ZEROS, fillers_for, make_tensor, wrapped_number
from tinfer.prober.options import built_library
from tinfer.prober.outcomes import Kind, Outcome, Output
from tinfer.prober.schemas import overload
from tinfer.prober.workers import Incident, guarded, run_tasks
from tinfer.tables.schema import Parameter

torch.set_num_threads(1)
torch._nnpack_available()  # it starts NNPACK, whose operator would else depend on earlier calls

# Which kernels take which dtypes depends on the instructions that these libraries find.
_INSTRUCTION_SETS = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_CBWR": "AVX2",
}
_NO_KERNEL = re.compile(r"not implemented for ['\w]|Could not run '")
_TOO_LARGE = re.compile(r"can't allocate memory|bad_alloc|MemoryError")
# Errors that no other contents would mend.
_ABOUT_METADATA = re.compile(
    r"dtype|[ _]type|Type|[Ff]loat|[Cc]omplex|[Bb]ool|[Ss]upport|Dimension out of range|"
    r"must match the size|broadcast|shape '|single memory location|Expected a value of"
)
# The group is a string, within which these marks mean nothing.
_RESULT_OR_REMARK = re.compile(r"""("(?:\\.|[^"\\])*"|'[^']*')|(?:->|#).*""")


class _NotDenseError(Exception):
    pass


def pin_instruction_set() -> None:
    """Makes newer x86 CPUs behave alike. It works only before the first kernel has run."""
    os.environ.update(_INSTRUCTION_SETS)


@cache
def _scalar_types() -> dict[int, Name]:
    """Operators return a dtype as its number."""
    promote = torch.ops.aten.promote_types
    return {promote(dtype, dtype): Name(name) for dtype, name in DTYPE_NAMES.items()}


def filler_of(parameter: Parameter, filler: int) -> int:
    """LAPACK counts pivots from 1, and writes out of bounds for a 0."""
    return ONES if filler == ZEROS and "pivots" in parameter.name else filler


def real_value(value: Value, parameter: Parameter, filler: int = ZEROS, device: str = "cpu") -> Any:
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


def _describe(result: Any, arguments: list[tuple[str, torch.Tensor]]) -> Value:
    if isinstance(result, list | tuple):
        return tuple(_describe(item, arguments) for item in result)
    if not isinstance(result, torch.Tensor):
        return result
    if result.is_nested or result.layout != torch.strided:
        raise _NotDenseError("nested" if result.is_nested else str(result.layout))
    itself = next((name for name, tensor in arguments if tensor is result), None)
    is_alias = torch._C._is_alias_of  # type: ignore[attr-defined]
    shared = (name for name, tensor in arguments if is_alias(tensor, result))
    return Output(
        DTYPE_NAMES[result.dtype],
        tuple(result.shape),
        result.stride(),
        int(result.storage_offset()),
        itself or next(shared, None),
        itself is not None,
    )


def _invoke(call: Call, filler: int, device: str) -> Outcome:
    schema = call.schema
    positional: list[Any] = []
    keywords: dict[str, Any] = {}
    tensors: list[tuple[str, torch.Tensor]] = []
    written = {}
    for parameter, value in zip(schema.arguments, call.args, strict=True):
        real = real_value(value, parameter, filler, device)
        if parameter.keyword_only:
            keywords[parameter.name] = real
        else:
            positional.append(real)
        if parameter.is_tensor:
            items = real if isinstance(real, list) else [real]
            tensors += ((parameter.name, item) for item in items if item is not None)
            if parameter.is_written:
                written[parameter.name] = real
    result = overload(call.op)(*positional, **keywords)
    results = result if len(schema.returns) > 1 else [result][: len(schema.returns)]
    returns = tuple(
        _scalar_types()[item] if parameter.base == "ScalarType" else _describe(item, tensors)
        for parameter, item in zip(schema.returns, results, strict=True)
    )
    return Outcome("ok", None, returns, {k: _describe(v, tensors) for k, v in written.items()})


def failure(error: Exception) -> Outcome:
    message = str(error).strip().partition("\n")[0][:300] or type(error).__name__
    kind: Kind = "no-kernel" if _NO_KERNEL.search(message) else "invalid"
    return Outcome("too-large" if _TOO_LARGE.search(message) else kind, message)


def may_blame_contents(outcome: Outcome) -> bool:
    return outcome.kind == "invalid" and not _ABOUT_METADATA.search(outcome.error or "")


def _attempt(call: Call, filler: int, device: str) -> Outcome:
    try:
        return _invoke(call, filler, device)
    except _NotDenseError as error:
        return Outcome("not-dense", str(error))
    except Exception as error:
        return failure(error)


def _run(call: Call, device: str, default_dtype: str) -> Outcome:
    if torch.get_default_dtype() != DTYPES[default_dtype]:
        torch.set_default_dtype(DTYPES[default_dtype])
    torch.default_generator.manual_seed(0)
    first = _attempt(call, ZEROS, device)
    if not may_blame_contents(first):
        return first
    for filler in fillers_for(call.tensors())[1:]:
        outcome = _attempt(call, filler, device)
        if outcome.kind != "invalid":
            return outcome
    return first


def call_line(call: Call, device: str, default_dtype: str) -> str:
    usual = (device, default_dtype) == ("cpu", "f32")
    return call.text if usual else f"{call}  # on {device}, default dtype {default_dtype}"


def run(call: Call, device: str = "cpu", default_dtype: str = "f32") -> Outcome:
    """A call is invalid only if it fails with every filler. Use this in a task of `run_tasks`:
    elsewhere nothing stops a kernel from ending the process."""
    where = call, device, default_dtype
    outcome = guarded(lambda: call_line(*where), lambda: _run(*where))
    return Outcome(outcome.kind, outcome.cause) if isinstance(outcome, Incident) else outcome


def main() -> int:
    pin_instruction_set()
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.eager", description=__doc__)
    parser.add_argument("calls", nargs="*", metavar="CALL", help="default: standard input")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--default-dtype", default="f32", choices=DEFAULT_DTYPES)
    options = parser.parse_args()
    built = built_library(parser)

    def answer(line: str) -> str:
        try:
            call = built.read_call(line)
        except ValueError as error:
            return f"{line} -> unreadable: {error}"
        return f"{line} -> {run(call, options.device, options.default_dtype)}"

    lines = (_RESULT_OR_REMARK.sub(r"\1", line).strip() for line in options.calls or sys.stdin)
    calls = list(filter(None, lines))
    for _, text in run_tasks(answer, calls, batch=256, seconds=10):
        print(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
