"""Real arguments and results, as the plain data of calls and outcomes."""

from functools import cache
from typing import Any

import torch

from tinfer.prober.calls import DTYPE_NAMES, Call, Name, Tensor, Value
from tinfer.prober.outcomes import Outcome, Output
from tinfer.prober.schemas import schema_of
from tinfer.tables.schema import Parameter, Schema


class _NotDenseError(ValueError):
    pass


def _require_dense(tensor: torch.Tensor) -> None:
    if tensor.is_nested or tensor.layout != torch.strided:
        raise _NotDenseError("nested" if tensor.is_nested else str(tensor.layout))


def _argument(value: Any, parameter: Parameter, device: str, most_contents: int) -> Value:
    if isinstance(value, torch.Tensor):
        _require_dense(value)
        whole = not (value.is_floating_point() or value.is_complex() or value.is_quantized)
        small = whole and 0 < value.numel() <= most_contents
        return Tensor(
            DTYPE_NAMES[value.dtype],
            tuple(value.shape),
            value.stride(),
            int(value.storage_offset()),
            tuple(value.flatten().tolist()) if small else None,
            device != "cpu" and value.device.type == "cpu",
        )
    if isinstance(value, list | tuple):
        return tuple(_argument(item, parameter, device, most_contents) for item in value)
    if isinstance(value, torch.dtype):
        return Name(DTYPE_NAMES[value])
    if isinstance(value, torch.memory_format | torch.layout | torch.device):
        return Name(str(value).removeprefix("torch.").partition(":")[0])
    if value is None or isinstance(value, int | float | complex | str):
        return value
    if parameter.base == "Generator":
        return None
    raise ValueError(f"the notation has no {parameter.type}")


def call_of(key: str, given: dict[str, Any], device: str, most_contents: int = 0) -> Call:
    """Tensors of at most `most_contents` whole numbers keep them. Raises ValueError for an argument
    that has no notation."""
    parameters = (p for p in schema_of(key).arguments if p.name in given)
    named = {p.name: _argument(given[p.name], p, device, most_contents) for p in parameters}
    return Call.of(key, named)


@cache
def _scalar_types() -> dict[int, Name]:
    """Operators return a dtype as its number."""
    promote = torch.ops.aten.promote_types
    return {promote(dtype, dtype): Name(name) for dtype, name in DTYPE_NAMES.items()}


def _result(result: Any, arguments: list[tuple[str, torch.Tensor]], device: str) -> Value:
    if isinstance(result, list | tuple):
        return tuple(_result(item, arguments, device) for item in result)
    if not isinstance(result, torch.Tensor):
        return result
    _require_dense(result)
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
        device != "cpu" and result.device.type == "cpu",
    )


def outcome_of(schema: Schema, given: dict[str, Any], result: Any, device: str) -> Outcome:
    """What a call returned, and its written arguments as they are now."""
    tensors = [
        (p.name, item)
        for p in schema.arguments
        for item in (given.get(p.name) or () if p.is_list else [given.get(p.name)])
        if isinstance(item, torch.Tensor)
    ]
    results = result if len(schema.returns) > 1 else [result][: len(schema.returns)]
    written = (p.name for p in schema.arguments if p.is_written and p.name in given)
    try:
        returns = tuple(
            _scalar_types()[item] if p.base == "ScalarType" else _result(item, tensors, device)
            for p, item in zip(schema.returns, results, strict=True)
        )
        after = {name: _result(given[name], tensors, device) for name in written}
    except _NotDenseError as error:
        return Outcome("not-dense", str(error))
    return Outcome("ok", None, returns, after)
