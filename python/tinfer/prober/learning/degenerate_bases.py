"""Calls with a tensor that is empty or has no dims. Kernels return early on these, or promote in
another way, and which checks they then skip depends on the very dim that is 0."""

import itertools
from collections.abc import Iterator

from tinfer.prober.calls import Call, Tensor, map_tensors, tensors_in
from tinfer.prober.learning import bases
from tinfer.prober.learning.tracing import is_composite
from tinfer.prober.relatives import is_pointwise
from tinfer.prober.reshaping import emptied, resized, with_tensor
from tinfer.tables.schema import Schema

_SAMPLES, _TENSORS = 5, 6
_OF_A_KIND, _MOST = 2, 40


def _inputs(call: Call) -> list[Tensor]:
    return [tensor for each in call.schema.inputs for tensor in tensors_in(call[each.name])]


def _without_dims(call: Call) -> Iterator[Call]:
    for place, tensor in enumerate(_inputs(call)[:_TENSORS]):
        if tensor.rank and not tensor.contents:
            yield with_tensor(call, place, resized(tensor, ()))


def _without_elements(call: Call) -> Iterator[Call]:
    """With a size of 0 in one tensor, in all that have that size there, or wherever it occurs."""
    for place, tensor in enumerate(_inputs(call)[:_TENSORS]):
        for dim, size in enumerate(() if tensor.contents else tensor.sizes):
            sizes = (*tensor.sizes[:dim], 0, *tensor.sizes[dim + 1 :])
            yield with_tensor(call, place, resized(tensor, sizes))
            for along in (dim, dim - tensor.rank, None):
                yield bases.with_size_along(call, size, 0, along)


def _is_gradient_in_checked_steps(schema: Schema) -> bool:
    ends_unchecked = "batch_norm" in schema.name or "convolution" in schema.name
    is_gradient = "backward" in schema.name and not schema.outs
    return is_gradient and is_composite(schema.key) and not ends_unchecked


def candidates(samples: list[Call]) -> Iterator[Call]:
    """Any of them may be invalid."""
    schema = samples[0].schema
    is_checked = bases.checks_sizes(schema)
    if not is_checked and not _is_gradient_in_checked_steps(schema):
        return
    filled = [call for call in samples if all(tensor.numel for tensor in _inputs(call))]
    filled.sort(key=lambda call: -sum(tensor.rank for tensor in _inputs(call)))
    for call in filled[::2][:_SAMPLES]:
        others = _without_elements(call) if is_checked and not is_pointwise(schema) else []
        for odd in itertools.chain(_without_dims(call), others):
            yield odd.replace(
                **{out.name: map_tensors(odd[out.name], emptied) for out in schema.outs}
            )


def of_each_kind(calls: list[Call]) -> list[Call]:
    """One call for each choice of dims that are 0, and then another."""
    kinds: dict[tuple[tuple[bool, ...], ...], list[Call]] = {}
    for call in calls:
        kind = tuple(tuple(not size for size in tensor.sizes) for tensor in _inputs(call))
        kinds.setdefault(kind, []).append(call)
    turns = range(_OF_A_KIND)
    return [alike[turn] for turn in turns for alike in kinds.values() if turn < len(alike)][:_MOST]
