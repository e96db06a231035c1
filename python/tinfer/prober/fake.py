"""The answers of the meta device and of FakeTensor, to set beside tinfer's."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._subclasses import fake_tensor
from torch.utils._pytree import tree_map_only

from tinfer.prober.calls import DTYPES, Call, Tensor, Value
from tinfer.prober.describing import outcome_of
from tinfer.prober.eager import failure, real_value
from tinfer.prober.fillers import ZEROS
from tinfer.prober.guard import Incident, guarded
from tinfer.prober.outcomes import Outcome
from tinfer.prober.schemas import overload
from tinfer.tables.schema import Parameter, Schema

_DECLINING = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    fake_tensor.UnsupportedOperatorException,
)
_CANNOT_TELL = re.compile(
    r"Meta tensors|meta tensor|'Meta' backend|data-dependent|register_meta|no fake impl"
)


def _outcome(schema: Schema, given: dict[str, Any], device: str) -> Outcome:
    keywords = {p.name for p in schema.arguments if p.keyword_only}
    positional = (value for name, value in given.items() if name not in keywords)
    try:
        result = overload(schema.key)(*positional, **{k: given[k] for k in keywords & {*given}})
        return outcome_of(schema, given, result, device)
    except Exception as error:
        if isinstance(error, _DECLINING) or _CANNOT_TELL.search(str(error)):
            return Outcome("no-rule", type(error).__name__)
        return failure(error)


def _meta_tensor(dtype: torch.dtype, length: int, *geometry: Any) -> torch.Tensor:
    return torch.empty(length, dtype=dtype, device="meta").as_strided_(*geometry)


def _fake_mode() -> fake_tensor.FakeTensorMode:
    """It has no fallback to real kernels, and no shape environment."""
    return fake_tensor.FakeTensorMode(allow_fallback_kernels=False)


def fake_outcome(schema: Schema, given: dict[str, Any], device: str) -> Outcome:
    """For the arguments of a real call."""
    mode = _fake_mode()

    def faked(real: torch.Tensor) -> torch.Tensor:
        length = real.untyped_storage().nbytes() // real.itemsize
        meta = _meta_tensor(real.dtype, length, real.shape, real.stride(), real.storage_offset())
        return fake_tensor.FakeTensor(mode, meta, real.device)

    fakes = tree_map_only(torch.Tensor, faked, given)
    with mode:
        return _outcome(schema, fakes, device)


def _arguments(call: Call, device: str, wrap: Callable[[torch.Tensor], Any]) -> dict[str, Any]:
    def made(value: Value, parameter: Parameter) -> Any:
        if isinstance(value, Tensor):
            geometry = value.sizes, value.strides, value.offset
            tensor = wrap(_meta_tensor(DTYPES[value.dtype], value.storage_numel, *geometry))
            return tensor.untyped_storage() if parameter.base == "Storage" else tensor
        if isinstance(value, tuple):
            return [made(item, parameter) for item in value]
        return real_value(value, parameter, ZEROS, device)

    return {p.name: made(call[p.name], p) for p in call.schema.arguments}


def _on_meta(call: Call) -> Outcome:
    return _outcome(call.schema, _arguments(call, "meta", lambda meta: meta), "cpu")


def _on_fakes(call: Call) -> Outcome:
    mode, cpu = _fake_mode(), torch.device("cpu")
    fakes = _arguments(call, "cpu", lambda meta: fake_tensor.FakeTensor(mode, meta, cpu))
    with mode:
        return _outcome(call.schema, fakes, "cpu")


def _guarded_answer(answer: Callable[[Call], Outcome], call: Call) -> Outcome:
    outcome = guarded(lambda: f"{call}  # {answer.__name__}", partial(answer, call))
    return Outcome(outcome.kind, outcome.cause) if isinstance(outcome, Incident) else outcome


meta_answer = partial(_guarded_answer, _on_meta)
fake_answer = partial(_guarded_answer, _on_fakes)
