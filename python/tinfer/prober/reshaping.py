"""Changes to the sizes, strides and dtypes of the tensors in a call."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tinfer.prober.calls import Call, Name, Tensor, Value, dense, dense_strides, map_tensors


def resized(tensor: Tensor, sizes: Iterable[int]) -> Tensor:
    """Contiguous; it keeps its contents only if they still fit."""
    sizes = tuple(sizes)
    contents = tensor.contents if math.prod(sizes) == tensor.numel else None
    return Tensor(tensor.dtype, sizes, dense_strides(sizes), 0, contents, tensor.on_host)


def emptied(tensor: Tensor) -> Tensor:
    return dense(tensor.dtype, [0])


def in_order(tensor: Tensor, order: Iterable[int] | None) -> Tensor:
    return replace(tensor, strides=dense_strides(tensor.sizes, order))


def transposed(tensor: Tensor) -> Tensor:
    """The same sizes, with the first dim innermost."""
    return in_order(tensor, range(tensor.rank)[::-1])


def channels_last(tensor: Tensor) -> Tensor:
    return in_order(tensor, (0, *range(2, tensor.rank), 1) if tensor.rank > 2 else None)


def with_gaps(tensor: Tensor) -> Tensor:
    return replace(tensor, strides=tuple(2 * step for step in tensor.strides), offset=1)


def expanded(tensor: Tensor, dims: Iterable[int]) -> Tensor:
    dims = set(dims)
    base = dense_strides(tuple(1 if i in dims else size for i, size in enumerate(tensor.sizes)))
    strides = tuple(step * (i not in dims) for i, step in enumerate(base))
    return Tensor(tensor.dtype, tensor.sizes, strides, on_host=tensor.on_host)


def in_other_orders(call: Call) -> list[Call]:
    """The call with all of its inputs transposed, and with all of them channels-last."""
    inputs = [parameter.name for parameter in call.schema.inputs]
    changed = (
        call.replace(**{name: map_tensors(call[name], change) for name in inputs})
        for change in (transposed, channels_last)
    )
    return [other for other in dict.fromkeys(changed) if other != call]


def with_tensor(call: Call, place: int, value: Value) -> Call:
    """`place` counts as in `call.tensors()`."""
    places = iter(range(len(call.tensors())))
    return call.map_tensors(lambda tensor: value if next(places) == place else tensor)


def with_size(call: Call, old: int, new: int, in_numbers: bool) -> Call:
    """Every size `old` becomes `new`; with `in_numbers`, so do the integer arguments."""

    def change(value: Value) -> Value:
        if isinstance(value, Tensor):
            sizes = (new if size == old else size for size in value.sizes)
            return resized(value, sizes) if old in value.sizes else value
        if isinstance(value, tuple):
            return tuple(map(change, value))
        return new if in_numbers and type(value) is int and value == old else value

    return Call(call.op, change(call.args))


def with_sizes(call: Call, old: tuple[int, ...], new: Sequence[int]) -> Call:
    return call.map_tensors(lambda tensor: resized(tensor, new) if tensor.sizes == old else tensor)


def with_dtype(call: Call, old: str, new: str) -> Call:
    """Every tensor of dtype `old`, and every argument that names it, gets `new`."""
    args = map_tensors(call.args, lambda t: t.with_dtype(new) if t.dtype == old else t)
    return Call(call.op, tuple(Name(new) if value == Name(old) else value for value in args))
