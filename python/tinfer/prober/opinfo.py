"""Calls captured from the samples of PyTorch's own OpInfo tests, forward and backward."""

import itertools
import random
import sys
import types
import unittest
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy
import torch
from torch._C import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tinfer.prober.calls import DTYPE_NAMES, Call, Name, Tensor, Value, tensors_in
from tinfer.prober.schemas import op_keys, schema_of
from tinfer.prober.variety import diverse
from tinfer.prober.workers import guarded
from tinfer.tables.schema import Parameter

CALLS_PER_OP = 32
_SAMPLES_MADE, _SAMPLES_RUN, _SAMPLES_PER_ALIAS = 300, 48, 12
_LARGEST_NUMEL, _LARGEST_CONTENTS, _LONGEST_LIST = 5000, 32, 12
_COMPOSITE_KEYS = (
    DispatchKey.CompositeExplicitAutograd,
    DispatchKey.CompositeExplicitAutogradNonFunctional,
    DispatchKey.CompositeImplicitAutograd,
)


@cache
def entries() -> list[Any]:
    """The OpInfo records. Importing them takes seconds."""
    # They import this for a base class of test cases, and use nothing else of it.
    stand_in = types.ModuleType("expecttest")
    vars(stand_in)["TestCase"] = unittest.TestCase
    sys.modules.setdefault("expecttest", stand_in)
    import torch._dynamo  # noqa: F401 (or every worker would, at its first dispatch mode)
    from torch.testing._internal.common_methods_invocations import op_db

    return [e for e in op_db if not e.name.startswith(("masked.", "jiterator", "sparse."))]


def topics(entry: Any) -> set[str]:
    """Names of operators that the entry is about."""
    names = [entry.name, entry.aten_name or entry.name, *(alias.name for alias in entry.aliases)]
    names = [n for name in names for n in (name.replace(".", "_"), name.rpartition(".")[2])]
    return {n.strip("_") for name in names for n in (name, name.removesuffix("_copy"))}


def _describe(value: Any, parameter: Parameter) -> Value:
    """Raises ValueError for what is large, or has no notation."""
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.numel() > _LARGEST_NUMEL:
            raise ValueError
        whole = not (value.is_floating_point() or value.is_complex() or value.is_quantized)
        small = whole and 0 < value.numel() <= _LARGEST_CONTENTS
        return Tensor(
            DTYPE_NAMES[value.dtype],
            tuple(value.shape),
            value.stride(),
            int(value.storage_offset()),
            tuple(value.flatten().tolist()) if small else None,
        )
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_LIST:
        return tuple(_describe(item, parameter) for item in value)
    if isinstance(value, torch.dtype):
        return Name(DTYPE_NAMES[value])
    placement = (
        parameter.base in ("Device", "Layout", "Generator") or parameter.name == "pin_memory"
    )
    if placement and parameter.is_optional:
        return None
    if isinstance(value, torch.memory_format | torch.layout | torch.device):
        return Name(str(value).removeprefix("torch."))
    if value is None or isinstance(value, int | float | complex | str):
        return value
    raise ValueError


@cache
def _composite_key(op: Any) -> DispatchKey | None:
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    return None if has_kernel(DispatchKey.CPU) else next(filter(has_kernel, _COMPOSITE_KEYS), None)


class _Recorder(TorchDispatchMode):
    """Records each call, and the calls that a composite operator makes in turn."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.calls: list[Call] = []
        self.keys = frozenset(op_keys())

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        key = func.name().removeprefix("aten::")
        if key not in self.keys:
            return func(*args, **kwargs)
        schema = schema_of(key)
        given = dict(zip(schema.positions, args, strict=False)) | kwargs
        with suppress(ValueError):
            named = {
                p.name: _describe(given[p.name], p) for p in schema.arguments if p.name in given
            }
            if len(list(tensors_in(tuple(named.values())))) <= _LONGEST_LIST:
                self.calls.append(Call.of(key, named))
        if composite := _composite_key(func):
            # This fails for wrapped numbers, which reach Python as plain ones.
            with suppress(Exception), self:
                return func._op_dk(composite, *args, **kwargs)
        return func(*args, **kwargs)


def _forward(function: Callable[..., Any], sample: Any) -> list[Call]:
    recorder = _Recorder()
    # Without autograd in the way, a composite operator arrives whole.
    with suppress(Exception), torch.inference_mode(), recorder:
        function(sample.input, *sample.args, **sample.kwargs)
    return recorder.calls


def _backward(function: Callable[..., Any], sample: Any) -> list[Call]:
    def tracked(tree: Any) -> list[torch.Tensor]:
        return [t for t in tree_leaves(tree) if isinstance(t, torch.Tensor) and t.requires_grad]

    recorder = _Recorder()
    with suppress(Exception):
        outputs = tracked(function(sample.input, *sample.args, **sample.kwargs))
        gradients = [torch.ones(output.shape, dtype=output.dtype) for output in outputs]
        inputs = tracked((sample.input, sample.args, sample.kwargs))
        with torch.inference_mode(), recorder:
            torch.autograd.grad(outputs, inputs, gradients, allow_unused=True)
    return recorder.calls


def _spread(items: list[Any], count: int) -> list[Any]:
    return items if len(items) <= count else random.Random(0).sample(items, count)


def _samples(entry: Any) -> Iterator[Any]:
    supported = entry.supported_dtypes("cpu")
    preferred = (torch.float32, torch.int64, torch.complex64, *sorted(supported, key=str))
    for dtype in itertools.islice((dtype for dtype in preferred if dtype in supported), 1):
        tracked = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
        with suppress(Exception):
            made = entry.sample_inputs("cpu", dtype, requires_grad=tracked, set_seed=False)
            yield from itertools.islice(made, _SAMPLES_MADE)


def _is_small(sample: Any) -> bool:
    leaves = tree_leaves((sample.input, sample.args, sample.kwargs))
    return all(t.numel() <= _LARGEST_NUMEL for t in leaves if isinstance(t, torch.Tensor))


def capture(index: int) -> dict[str, list[Call]]:
    """The calls of one entry, by operator. Not all are valid without their contents."""
    entry = entries()[index]
    torch.manual_seed(0)
    random.seed(0)
    numpy.random.seed(0)
    samples = list(filter(_is_small, _samples(entry)))
    chosen = _spread(samples, _SAMPLES_RUN)
    runs = [partial(_backward, entry.op, sample) for sample in chosen if entry.supports_autograd]
    runs += [partial(_forward, entry.op, sample) for sample in chosen]
    for alias in entry.aliases:
        runs += [partial(_forward, alias.op, s) for s in _spread(samples, _SAMPLES_PER_ALIAS)]
    found = defaultdict(list)
    for number, run in enumerate(runs):
        calls = guarded(partial("OpInfo {} run {}".format, entry.name, number), run)
        for call in calls if isinstance(calls, list) else ():
            found[call.op].append(call)
    return {key: diverse(calls, CALLS_PER_OP) for key, calls in found.items()}
