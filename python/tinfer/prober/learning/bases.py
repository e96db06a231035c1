"""The calls whose dtypes are varied: some samples, and the same with one thing changed.

Kernels check dtypes on some paths only, so these aim at every path: flags, modes, absent
arguments, special numbers, empty and zero-dimensional tensors.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator

import torch

from tinfer.prober.calls import (
    Call,
    Name,
    Tensor,
    Value,
    dense,
    map_tensors,
    tensors_in,
)
from tinfer.prober.relatives import is_pointwise
from tinfer.prober.reshaping import in_other_orders, resized, with_gaps
from tinfer.prober.variety import diverse
from tinfer.tables.bindings import MEMORY_FORMATS
from tinfer.tables.schema import Parameter, Schema

_SAMPLES, _FEWEST_SAMPLES = 16, 4
_LARGEST_NUMEL = 2048
_LARGE, _LARGEST_ENLARGED = 17, 24_000
# With other sizes or numbers these go out of bounds, and whether they then crash is up to the heap.
_OVERRUNNING = re.compile(
    r"_ctc_loss_backward|_cumm(ax|in)_helper|_slow_conv2d_backward|_weight_norm|"
    r"mkldnn_rnn_layer(_backward)?|quantized_max_pool2d"
)
# Sizes that do not suit each other would send these out of bounds, so theirs change together.
_UNCHECKED = re.compile(
    r"backward|batch_norm|instance_norm|_fused_|_weight_norm|lstm|gru|rnn|_nnpack|_sobol|"
    r"fractional_max_pool|slow_conv|thnn_conv|_transform|_helper|ctc_loss|quant|embedding_bag"
)
_MODES = {
    "reduce": "sum mean prod amax amin add multiply max min",
    "rounding_mode": "floor trunc",
    "approximate": "none tanh",
    "mode": "constant reflect replicate circular reduced complete r",
    "interpolation": "linear lower higher nearest midpoint",
    "norm": "forward backward ortho",
    "driver": "gels gelsy gelsd gelss",
    "padding": "same valid",
    "ord": "fro nuc",
    "p": "fro nuc",
}


def _alternatives(parameter: Parameter, value: Value, call: Call) -> Iterator[Value]:
    if parameter.is_optional:
        yield None
    match parameter.plain_type.removesuffix("?"):
        case "bool":
            yield from (False, True)
        case "bool[]":
            yield (True,) * len(value)
            yield from (tuple(i == j for j in range(len(value))) for i in range(len(value)))
        case "int":
            yield from (0, 1, 2, 3, -1)
        case "int[]":
            yield from ((item,) * len(value or [0]) for item in (0, 1, 2))
            yield from ((), (value or ())[:1], (*(value or ())[:-1], 0))
            if value and "size" in parameter.name:  # a kernel may then only copy
                yield from (like.sizes[-len(value) :] for like in call.tensors()[:1])
        case "float":
            yield from (0.0, 0.25, 0.5, 1.0, 2.0, math.inf)
        case "Scalar" if value is None:
            yield 1
        case "str":
            yield from _MODES.get(parameter.name, "").split()
        case "MemoryFormat":
            yield from map(Name, MEMORY_FORMATS[:2])
        case "Tensor" if value is None:
            yield from call.tensors()[:3]
            for like in call.tensors()[:1]:
                yield from (dense(like.dtype, sizes) for sizes in (like.sizes[1:2], (1, 1)))
        case "Tensor?[]" if value and isinstance(value[0], Tensor) and call.tensors()[0].rank:
            size = call.tensors()[0].sizes[0]
            chosen = tuple(place < value[0].numel for place in range(size))
            yield (dense("b8", [size]).with_contents(chosen), *value[1:])
        case "Tensor[]" if value:
            yield from (value[:1], (*value, value[-1]))


def _reshaped(value: Value, change: Callable[[tuple[int, ...]], tuple[int, ...]]) -> Value:
    def reshape(tensor: Tensor) -> Tensor:
        sizes = change(tensor.sizes)
        return tensor if sizes == tensor.sizes else resized(tensor, sizes)

    return map_tensors(value, reshape)


def _all_reshaped(call: Call, change: Callable[[tuple[int, ...]], tuple[int, ...]]) -> Call:
    return Call(call.op, _reshaped(call.args, change))


def with_size_along(call: Call, old: int, new: int, dim: int | None = None) -> Call:
    """With one size replaced in all tensors: everywhere, or along one dim."""

    def change(sizes: tuple[int, ...]) -> tuple[int, ...]:
        places = range(len(sizes)) if dim is None else range(len(sizes))[dim:][:1]
        return tuple(new if size == old and i in places else size for i, size in enumerate(sizes))

    return _all_reshaped(call, change)


def may_overrun(schema: Schema) -> bool:
    return bool(_OVERRUNNING.fullmatch(schema.name))


def checks_sizes(schema: Schema) -> bool:
    return is_pointwise(schema) or not (_UNCHECKED.search(schema.name) or may_overrun(schema))


def _trusts_its_caller(schema: Schema) -> bool:
    """Such a kernel goes out of bounds where a public one would raise."""
    return bool(re.search(r"^_[^_]|backward", schema.name)) and not is_pointwise(schema)


def _other_shapes(call: Call) -> Iterator[Call]:
    tensors = call.tensors()
    if _trusts_its_caller(call.schema) and any(tensor.contents for tensor in tensors):
        return
    for new in (0, 1):
        for old in sorted({size for tensor in tensors for size in tensor.sizes})[:4]:
            yield with_size_along(call, old, new)
        for tensor, dim in itertools.product(tensors[:1], (0, -1)):
            if tensor.rank:
                yield with_size_along(call, tensor.sizes[dim], new, dim)
    yield _all_reshaped(call, lambda sizes: (1,) * len(sizes))
    yield _all_reshaped(call, lambda sizes: ())
    yield _all_reshaped(call, lambda sizes: sizes[1:])
    yield _all_reshaped(call, lambda sizes: (2, *sizes))
    outs = call.schema.outs
    yield call.replace(**{out.name: _reshaped(call[out.name], lambda _: (0,)) for out in outs})


def _enlarged(call: Call) -> Iterator[Call]:
    """Past the sizes at which kernels hand over to oneDNN, NNPACK, BLAS or a sort."""
    tensors = call.tensors()
    if is_pointwise(call.schema) or any(tensor.contents for tensor in tensors):
        return
    if tensors and tensors[0].rank and not _trusts_its_caller(call.schema):
        batched = with_size_along(call, tensors[0].sizes[0], _LARGE, 0)
        wide = with_size_along(call, tensors[0].sizes[-1], 4 * _LARGE)
        large = _all_reshaped(call, lambda sizes: tuple(_LARGE if n > 1 else n for n in sizes))
        for each in (batched, wide, large):
            if all(tensor.numel <= _LARGEST_ENLARGED for tensor in each.tensors()):
                yield from (each, *in_other_orders(each)[1:])


def _odd_geometries(call: Call) -> Iterator[Call]:
    if _trusts_its_caller(call.schema):
        return
    yield call.replace(**{p.name: map_tensors(call[p.name], with_gaps) for p in call.schema.inputs})
    yield from in_other_orders(call)
    inputs = [p.name for p in call.schema.inputs if any(tensors_in(call[p.name]))]
    for count in (1, 2) if len(inputs) <= 4 else (1,):
        for names in itertools.combinations(inputs, count):
            yield call.replace(**{name: _reshaped(call[name], lambda _: ()) for name in names})
    for name in inputs[:3]:
        yield call.replace(**{name: _reshaped(call[name], lambda sizes: (0, *sizes[1:]))})
        if isinstance(call[name], tuple):
            first, *rest = call[name]
            for item in (_reshaped(first, lambda _: ()), _reshaped(first, lambda _: (0,))):
                yield call.replace(**{name: (item, *rest)})


def _other_options(call: Call, parameters: Iterable[Parameter]) -> Iterator[Call]:
    for parameter in parameters:
        for other in _alternatives(parameter, call[parameter.name], call):
            yield call.replace(**{parameter.name: other})


def with_wrapped_numbers(
    call: Call, only_zero_dimensional: bool = False
) -> Iterator[tuple[str, Call]]:
    """Each argument that might be a number, and the call in which it is."""
    for parameter in call.schema.arguments:
        value = call[parameter.name]
        is_input = isinstance(value, Tensor) and parameter.is_tensor and not parameter.is_written
        if is_input and not (only_zero_dimensional and value.rank):
            number = {"b": True, "i": 2, "u": 2}.get(value.dtype.replace("bf", "f")[0], 2.5)
            yield parameter.name, call.replace(**{parameter.name: number})


def takes_numbers(schema: Schema) -> bool:
    """Whether PyTorch itself passes wrapped numbers to this operator."""
    is_binary = sum(parameter.is_tensor for parameter in schema.inputs) > 1
    from_python = torch._C._should_allow_numbers_as_tensors(schema.name)
    return (is_binary and is_pointwise(schema)) or from_python


def is_small(call: Call) -> bool:
    return all(tensor.storage_numel <= _LARGEST_NUMEL for tensor in call.tensors())


def chosen_samples(samples: list[Call]) -> tuple[list[Call], list[Call]]:
    """A few that differ much, and the others that are small enough."""
    small = list(filter(is_small, samples))
    small += [call for call in samples if call not in small][: max(_FEWEST_SAMPLES - len(small), 0)]
    chosen = diverse(small, _SAMPLES)
    return chosen, [call for call in small if call not in chosen]


def variants(call: Call) -> list[Call]:
    """Any of them may be invalid."""
    arguments = call.schema.arguments
    if may_overrun(call.schema):
        absent = (call.replace(**{each.name: None}) for each in arguments if each.is_optional)
        return [*absent, *_other_options(call, (each for each in arguments if each.base == "bool"))]
    return [*_other_options(call, arguments), *_other_shapes(call), *_odd_geometries(call)]


def first_bases(chosen: list[Call]) -> list[Call]:
    ordinary = [call for call in chosen if all(t.numel > 1 for t in call.tensors())] or chosen
    fullest = max(ordinary, key=lambda call: sum(value is not None for value in call.args))
    calls = list(chosen)
    if takes_numbers(fullest.schema):
        scalar = _all_reshaped(fullest, lambda _: ())
        calls += (call for each in (fullest, scalar) for _, call in with_wrapped_numbers(each))
    calls += [] if may_overrun(fullest.schema) else _enlarged(fullest)
    return calls + [
        other for call in dict.fromkeys((chosen[0], fullest)) for other in variants(call)
    ]
