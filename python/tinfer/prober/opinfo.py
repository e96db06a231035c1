"""Calls captured from the samples of PyTorch's own OpInfo tests, forward and backward."""

import itertools
import os
import random
import sys
import types
import unittest
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy
import torch
from torch._C import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tinfer.prober.calls import Call, Name, Value
from tinfer.prober.describing import call_of
from tinfer.prober.guard import guarded
from tinfer.prober.schemas import dispatch_key, op_keys, schema_of
from tinfer.prober.target import accelerators, pinned
from tinfer.prober.variety import diverse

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


def load_before_forking() -> None:
    """Saves each short-lived worker the import. An accelerator's workers do it themselves."""
    if not accelerators():
        os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or the import would start it
        entries()


def _is_modest(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) <= _LONGEST_LIST and all(map(_is_modest, value))
    return not isinstance(value, torch.Tensor) or value.numel() <= _LARGEST_NUMEL


def _unplaced(call: Call) -> Call:
    """The call that `eager.run` makes on whichever device it is given."""
    changes: dict[str, Value] = {}
    for p in call.schema.arguments:
        if p.is_optional and (p.base in ("Device", "Layout") or p.name == "pin_memory"):
            changes[p.name] = None
        elif p.base == "Device":
            changes[p.name] = Name("cpu")
    return call.replace(**changes)


@cache
def _composite_key(op: Any) -> DispatchKey | None:
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    own_key = getattr(DispatchKey, dispatch_key(pinned().device_type))
    return None if has_kernel(own_key) else next(filter(has_kernel, _COMPOSITE_KEYS), None)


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
            if all(map(_is_modest, given.values())):
                call = call_of(key, given, pinned().device, _LARGEST_CONTENTS)
                self.calls += [_unplaced(call)] * (len(call.tensors()) <= _LONGEST_LIST)
        if composite := _composite_key(func):
            # This fails for wrapped numbers, which reach Python as plain ones.
            with suppress(Exception), self:
                return func._op_dk(composite, *args, **kwargs)
        return func(*args, **kwargs)


def forward(function: Callable[..., Any], sample: Any, recorder: TorchDispatchMode) -> None:
    # Without autograd in the way, a composite operator arrives whole.
    with suppress(Exception), torch.inference_mode(), recorder:
        function(sample.input, *sample.args, **sample.kwargs)


def backward(function: Callable[..., Any], sample: Any, recorder: TorchDispatchMode) -> None:
    def tracked(tree: Any) -> list[torch.Tensor]:
        return [t for t in tree_leaves(tree) if isinstance(t, torch.Tensor) and t.requires_grad]

    with suppress(Exception):
        outputs = tracked(function(sample.input, *sample.args, **sample.kwargs))
        gradients = [
            torch.ones(output.shape, dtype=output.dtype, device=output.device) for output in outputs
        ]
        inputs = tracked((sample.input, sample.args, sample.kwargs))
        with torch.inference_mode(), recorder:
            torch.autograd.grad(outputs, inputs, gradients, allow_unused=True)


def _spread(items: list[Any], count: int) -> list[Any]:
    return items if len(items) <= count else random.Random(0).sample(items, count)


def samples_of(entry: Any, dtype: torch.dtype) -> list[Any]:
    """Those that are small, on the pinned device."""
    target = pinned()
    made: list[Any] = []
    has_gradients = dtype in entry.supported_backward_dtypes(target.device_type)
    with suppress(Exception):
        options = {"requires_grad": entry.supports_autograd and has_gradients, "set_seed": False}
        made += itertools.islice(
            entry.sample_inputs(target.device, dtype, **options), _SAMPLES_MADE
        )
    return list(filter(_is_small, made))


def _dtypes(entry: Any) -> list[torch.dtype]:
    supported = entry.supported_dtypes(pinned().device_type)
    preferred = (torch.float32, torch.int64, torch.complex64, *sorted(supported, key=str))
    # Most of an accelerator's attention kernels take only 16 bits.
    halves = [torch.float16] * (bool(accelerators()) and "attention" in entry.name)
    return halves + [dtype for dtype in preferred if dtype in supported][:1]


def _captured(step: Callable[..., None], function: Callable[..., Any], sample: Any) -> list[Call]:
    recorder = _Recorder()
    step(function, sample, recorder)
    return recorder.calls


def _is_small(sample: Any) -> bool:
    leaves = tree_leaves((sample.input, sample.args, sample.kwargs))
    return all(t.numel() <= _LARGEST_NUMEL for t in leaves if isinstance(t, torch.Tensor))


def capture(index: int) -> dict[str, list[Call]]:
    """The calls of one entry, by operator. Not all are valid without their contents."""
    entry = entries()[index]
    torch.manual_seed(0)
    random.seed(0)
    numpy.random.seed(0)
    samples = [sample for dtype in _dtypes(entry) for sample in samples_of(entry, dtype)]
    chosen = _spread(samples, _SAMPLES_RUN)
    runs = [
        partial(_captured, backward, entry.op, sample)
        for sample in chosen
        if entry.supports_autograd
    ]
    runs += [partial(_captured, forward, entry.op, sample) for sample in chosen]
    for alias in entry.aliases:
        runs += [
            partial(_captured, forward, alias.op, s) for s in _spread(samples, _SAMPLES_PER_ALIAS)
        ]
    found = defaultdict(list)
    for number, run in enumerate(runs):
        calls = guarded(partial("OpInfo {} run {}".format, entry.name, number), run)
        for call in calls if isinstance(calls, list) else ():
            found[call.op].append(call)
    return {key: diverse(calls, CALLS_PER_OP) for key, calls in found.items()}
