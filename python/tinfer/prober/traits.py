"""How an out= or in-place overload treats the tensors that it writes to."""

from collections.abc import Iterator
from dataclasses import replace

from tinfer.prober.adapting import adapt
from tinfer.prober.calls import Call, Tensor, Value, dense, dense_strides, map_tensors
from tinfer.prober.eager import run
from tinfer.prober.outcomes import Output
from tinfer.prober.relatives import functional_form

_SAMPLES = 8


def _first(value: Value) -> Value:
    return value[0] if isinstance(value, tuple) and value else value


def _emptied(call: Call, name: str) -> Call:
    return call.replace(**{name: map_tensors(call[name], lambda out: dense(out.dtype, [0]))})


def _holding(samples: list[Call], name: str, least: int) -> list[tuple[Call, Output]]:
    """Samples that write at least so many elements to the target, and what it becomes."""
    found: list[tuple[Call, Output]] = []
    for call in samples:
        after = _first(run(call).written.get(name))
        if isinstance(after, Output) and after.as_argument().numel >= least:
            found.append((call, after))
        if len(found) == _SAMPLES:
            break
    return found


def _never_resized(samples: list[Call], name: str) -> bool:
    calls = [_emptied(call, name) for call, _ in _holding(samples, name, 1)]
    return bool(calls) and all(run(call).rejected for call in calls)


def _may_overlap(samples: list[Call], name: str) -> bool:
    def expand(tensor: Tensor) -> Tensor:
        return Tensor(tensor.dtype, tensor.sizes, (0,) * tensor.rank)

    calls = [
        call.replace(**{name: map_tensors(call[name], expand)})
        for call, after in _holding(samples, name, 2)
        if _first(call[name]).sizes == after.sizes
    ]
    return 2 * sum(run(call).ok for call in calls) > len(calls)


def _reordered(call: Call) -> Iterator[Call]:
    """The call with its inputs in each memory order that a result might follow."""

    def reverse(tensor: Tensor) -> Tensor:
        return replace(tensor, strides=dense_strides(tensor.sizes, range(tensor.rank)[::-1]))

    def channels_last(tensor: Tensor) -> Tensor:
        order = (0, *range(2, tensor.rank), 1) if tensor.rank > 2 else None
        return replace(tensor, strides=dense_strides(tensor.sizes, order))

    inputs = [parameter.name for parameter in call.schema.inputs]
    changes = (reverse, channels_last)
    changed = (call.replace(**{n: map_tensors(call[n], c) for n in inputs}) for c in changes)
    yield from dict.fromkeys((call, *changed))


def _is_contiguous(output: Output) -> bool:
    sizes = output.as_argument().sizes
    return output.addressing()[1:] == Output("", sizes, dense_strides(sizes)).addressing()[1:]


def _resized_contiguous(samples: list[Call], functional: str, place: int, name: str) -> bool:
    """Whether the target comes out contiguous in most calls whose functional result is not."""
    votes = []
    for call in (call for sample in samples for call in _reordered(sample)):
        twin = next(adapt(call, functional), None)
        results = run(twin).returns[place:] if twin else ()
        if results and isinstance(result := _first(results[0]), Output):
            after = None if _is_contiguous(result) else run(_emptied(call, name)).written.get(name)
            if after:
                votes.append(_is_contiguous(_first(after)))
        if len(votes) == 2 * _SAMPLES:
            break
    return 2 * sum(votes) > len(votes)


def write_traits(key: str, samples: list[Call]) -> dict[str, list[str]]:
    """The facts of a row that tell where the overload departs from TensorIterator's ways."""
    if not samples:
        return {}
    schema, functional = samples[0].schema, functional_form(key)
    names: dict[str, list[str]] = {"resized-contiguous": [], "never-resized": [], "may-overlap": []}
    for place, target in enumerate(schema.targets):
        name = target.name
        if target.is_out and _never_resized(samples, name):
            names["never-resized"].append(name)
        elif target.is_out and functional and _resized_contiguous(samples, functional, place, name):
            names["resized-contiguous"].append(name)
        if _may_overlap(samples, name):
            names["may-overlap"].append(name)
    return {fact: [" ".join(found)] for fact, found in names.items() if found}
