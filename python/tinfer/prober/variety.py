"""Choosing a few calls that differ as much as possible."""

from collections import Counter
from collections.abc import Iterable, Iterator

from tinfer.prober.calls import Call, Tensor, Value, format_value


def _traits(value: Value) -> Iterator[object]:
    if isinstance(value, Tensor):
        yield from (value.rank, value.dtype, ("plain", value.is_plain), ("empty", not value.numel))
    elif isinstance(value, tuple):
        yield "length", min(len(value), 5)
        for item in value:
            yield from _traits(item)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield type(value).__name__, max(-2, min(3, value)) // 1 if value == value else None
    else:
        yield format_value(value)


def _features(call: Call) -> frozenset[object]:
    features: set[object] = {(i, t) for i, value in enumerate(call.args) for t in _traits(value)}
    features.add(tuple(tensor.rank for tensor in call.tensors()))
    features.add(tuple(v if isinstance(v, bool | str) else v is None for v in call.args))
    return frozenset(features)


def simplicity(call: Call) -> tuple[object, ...]:
    """Sorts ordinary small calls first, and those that kernels may treat specially last."""
    tensors = call.tensors()
    return (
        any(not tensor.numel for tensor in tensors),
        any(not tensor.rank for tensor in tensors),
        any(tensor.numel == 1 for tensor in tensors),
        any(tensor.contents is not None or not tensor.is_plain for tensor in tensors),
        sum(tensor.numel for tensor in tensors),
        len(call.text),
        call.text,
    )


def diverse(calls: Iterable[Call], count: int) -> list[Call]:
    """At most `count` of the calls, simplest first, whatever order they came in."""
    ordered = sorted(set(calls), key=simplicity)
    if len(ordered) <= count:
        return ordered
    # Of calls that look alike, two are enough to choose from.
    alike: Counter[frozenset[object]] = Counter()
    left: dict[Call, frozenset[object]] = {}
    for call in ordered:
        features = _features(call)
        alike[features] += 1
        if alike[features] <= 2 or len(left) < count:
            left[call] = features
    seen: Counter[object] = Counter()
    chosen: list[Call] = []
    best = ordered[0]
    while len(chosen) < count:
        chosen.append(best)
        seen.update(left.pop(best))
        best = max(left, key=lambda c: sum(1 << (40 >> seen[f]) for f in left[c]), default=best)
    return sorted(chosen, key=simplicity)
