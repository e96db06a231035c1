"""Makes a call smaller and plainer, for as long as it keeps a property."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tinfer.prober.calls import Call, Tensor, Value, default_of, format_value
from tinfer.prober.reshaping import in_order, resized, with_dtype, with_size, with_tensor

_MOST_TRIALS = 200


def _weight(value: Value) -> int:
    if isinstance(value, Tensor):
        # Kernels treat sizes of 0 and 1 specially, so these are kept only where they matter.
        sizes = sum(size + 1 if size > 1 else 5 - size for size in value.sizes)
        return sizes + 8 * (not value.is_plain) + bool(value.offset) + 2 * (value.dtype != "f32")
    if isinstance(value, tuple):
        return sum(1 + _weight(item) for item in value)
    return len(format_value(value)) if value is not None else 0


def _call_weight(call: Call) -> int:
    pairs = zip(call.schema.arguments, call.args, strict=True)
    return sum(1 + _weight(v) for p, v in pairs if p.default is None or v != default_of(p))


def _without_dim(tensor: Tensor, dim: int) -> Tensor:
    if not -tensor.rank <= dim < tensor.rank:
        return tensor
    dim %= tensor.rank
    kept = [i for i in range(tensor.rank) if i != dim]
    order = sorted(range(len(kept)), key=lambda i: -tensor.strides[kept[i]])
    return in_order(resized(tensor, (tensor.sizes[i] for i in kept)), order)


def _in_orders_of(call: Call, model: Call) -> Call:
    """Gives tensors that were made contiguous the memory order that they had."""
    models = iter(model.tensors())

    def reorder(tensor: Tensor) -> Tensor:
        before = next(models)
        order = sorted(range(before.rank), key=lambda dim: -before.strides[dim])
        return tensor if tensor == before else in_order(tensor, order)

    return call.map_tensors(reorder)


def _candidates(call: Call) -> Iterator[Call]:
    tensors = call.tensors()
    yield call.map_tensors(lambda tensor: resized(tensor, tensor.sizes))
    for dtype in dict.fromkeys(tensor.dtype for tensor in tensors):
        yield with_dtype(call, dtype, "f32")
    for parameter, value in zip(call.schema.arguments, call.args, strict=True):
        if parameter.default is not None or parameter.is_optional:
            yield call.replace(**{parameter.name: default_of(parameter)})
        if parameter.is_tensor and isinstance(value, tuple) and len(value) > 1:
            yield from (call.replace(**{parameter.name: part}) for part in (value[1:], value[:-1]))
    for place, tensor in enumerate(tensors):
        yield with_tensor(call, place, resized(tensor, tensor.sizes))
        yield with_tensor(call, place, replace(tensor, offset=0))
    for dim in (0, -1, 1):
        yield call.map_tensors(lambda tensor, dim=dim: _without_dim(tensor, dim))  # type: ignore[misc]
    for size in sorted({size for tensor in tensors for size in tensor.sizes}, reverse=True):
        for new, in_numbers in ((2, False), (2, True), (3, False), (3, True)):
            yield _in_orders_of(with_size(call, size, new, in_numbers), call)


def shrink(call: Call, holds: Callable[[Call], bool]) -> Call:
    tried = {call}
    while len(tried) < _MOST_TRIALS:
        weight = _call_weight(call)
        for candidate in _candidates(call):
            if _call_weight(candidate) < weight and candidate not in tried:
                tried.add(candidate)
                if holds(candidate):
                    call = candidate
                    break
        else:
            break
    return call
