"""How an out= or in-place overload treats the tensors that it writes to.

Each trait is a vote among a few calls, since some kernels take another path for some sizes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import torch

from tinfer.prober.adapting import adapt
from tinfer.prober.calls import Call, Tensor, Value, dense, map_tensors, tensors_in
from tinfer.prober.eager import real_value, run
from tinfer.prober.fillers import ZEROS
from tinfer.prober.guard import guarded
from tinfer.prober.outcomes import Outcome, Output
from tinfer.prober.relatives import functional_form
from tinfer.prober.reshaping import emptied, expanded, in_other_orders, with_gaps
from tinfer.prober.schemas import overload
from tinfer.prober.target import pinned
from tinfer.tables.schema import Schema
from tinfer.tables.table import WRITE_TRAITS

_CALLS_PER_VOTE = 5

Change = Callable[[Tensor], Tensor]


def _first(value: Value) -> Value:
    return value[0] if isinstance(value, tuple) and value else value


def _most(votes: Iterable[bool | None]) -> bool:
    """None abstains."""
    cast = [vote for vote in votes if vote is not None]
    return 2 * sum(cast) > len(cast)


def _is_contiguous(output: Output) -> bool:
    plain = dense(output.dtype, output.as_argument().sizes)
    return output.addressing()[1:] == Output("", plain.sizes, plain.strides).addressing()[1:]


def _enlarged(tensor: Tensor) -> Tensor:
    return dense(tensor.dtype, [tensor.numel + 1])


def _expanded(tensor: Tensor) -> Tensor:
    return expanded(tensor, [dim for dim, size in enumerate(tensor.sizes) if size > 1][:1])


@dataclass(frozen=True)
class _Trial:
    """A valid call that writes several elements to `name`, which has the right sizes."""

    call: Call
    name: str

    def outcome(self, change: Change) -> Outcome:
        return run(self.call.replace(**{self.name: map_tensors(self.call[self.name], change)}))

    def after(self, change: Change) -> Output | None:
        after: Output | None = _first(self.outcome(change).written.get(self.name))
        return after

    def ends_contiguous(self, change: Change) -> bool | None:
        """The other outs are resized too, since one that is kept may lend its order."""
        others = (out.name for out in self.call.schema.outs if out.name != self.name)
        call = self.call.replace(**{name: map_tensors(self.call[name], change) for name in others})
        after = _Trial(call, self.name).after(change)
        return _is_contiguous(after) if after else None

    def is_restrided(self) -> bool | None:
        after = self.after(with_gaps)
        return after.strides != with_gaps(_first(self.call[self.name])).strides if after else None


def _fitted(after: Value) -> Value:
    return (
        tuple(map(_fitted, after)) if isinstance(after, tuple) else dense(after.dtype, after.sizes)
    )


def _trials(samples: list[Call], name: str) -> list[_Trial]:
    """Those whose destination has the most dims to put in another order come first."""
    fitting = {}
    for call in samples:
        written = run(call).written
        after = _first(written.get(name))
        if isinstance(after, Output) and after.as_argument().numel > 1:
            outs = {out.name: _fitted(written[out.name]) for out in call.schema.outs}
            fitting[call.replace(**outs)] = min(3, sum(size != 1 for size in after.sizes or ()))
    return [_Trial(call, name) for call in sorted(fitting, key=lambda call: -fitting[call])]


def _with_strided_results(trials: list[_Trial], place: int) -> Iterator[_Trial]:
    """Trials, with their inputs in any order, whose functional result is not contiguous."""
    found = 0
    for trial in trials:
        functional = functional_form(trial.call.op)
        for call in (trial.call, *in_other_orders(trial.call)) if functional else ():
            twin = next(adapt(call, str(functional)), None)
            result = _first(_first(run(twin).returns[place:])) if twin else None
            if isinstance(result, Output) and not _is_contiguous(result):
                found += 1
                yield _Trial(call, trial.name)
        if found >= _CALLS_PER_VOTE:
            return


def _out_traits(trials: list[_Trial], place: int, is_generated: bool) -> Iterator[str]:
    few = trials[:_CALLS_PER_VOTE]
    # An out= of one element too, since a few kernels broadcast it with their inputs.
    resizings = (emptied, lambda out: dense(out.dtype, [1]))
    if _most(all(trial.outcome(change).rejected for change in resizings) for trial in few):
        yield "never-resized"
        return
    strided = [] if is_generated else list(_with_strided_results(trials, place))
    # PyTorch's generated out= forms all resize and copy, which some show only for odd arguments.
    if is_generated or _most(trial.ends_contiguous(emptied) for trial in strided):
        yield "resized-contiguous"
    elif _most(trial.ends_contiguous(_enlarged) for trial in strided):
        yield "reused-contiguous"
    if _most(trial.is_restrided() for trial in few):
        yield "always-restrided"
    if _most(trial.outcome(lambda out: _expanded(_enlarged(out))).rejected for trial in few):
        yield "overlap-first"


def _refuses_overlap(call: Call, destination: str, source: str) -> bool:
    """The two start at the same byte, unless they would then end at the same one too."""
    given = zip(call.schema.arguments, call.args, strict=True)
    reals = {p.name: real_value(value, p, ZEROS, pinned().device) for p, value in given}
    written, read = reals[destination], reals[source]
    if written.is_quantized or read.is_quantized:
        return False
    shared = written.new_zeros(written.nbytes + read.nbytes, dtype=torch.uint8).untyped_storage()
    offset = int(written.nbytes == read.nbytes)
    try:
        reals[destination] = written.new_empty(0).set_(shared, offset, written.shape)
        reals[source] = read.new_empty(0).set_(shared, 0, read.shape).copy_(read)
        overload(call.op)(**reals)
    except Exception as error:
        return "refer to a single memory location" in str(error)
    return False


def _overlap_votes(trials: list[_Trial], source: str) -> Iterator[bool]:
    for trial in trials:
        call, name = trial.call, trial.name
        if (
            isinstance(call[name], Tensor)
            and isinstance(call[source], Tensor)
            and call[source].numel
        ):
            line = partial("{}  # {} overlaps {}".format, call, name, source)
            yield guarded(line, partial(_refuses_overlap, call, name, source)) is True


def _stays_apart(trials: list[_Trial], schema: Schema) -> bool:
    """Each input must be seen to be refused, and always. Integers come last, since they may be
    indices, which lead out of bounds where a kernel lets them be overwritten."""

    def is_whole(name: str) -> bool:
        return any(t.dtype[0] in "iu" for trial in trials for t in tensors_in(trial.call[name]))

    def is_refused(name: str) -> bool:
        votes = islice(_overlap_votes(trials, name), 4 * _CALLS_PER_VOTE)
        return next(votes, False) and all(votes)

    inputs = [a.name for a in schema.arguments if a.is_tensor and a not in schema.destinations]
    return bool(inputs) and all(map(is_refused, sorted(inputs, key=is_whole)))


def write_traits(key: str, samples: list[Call]) -> dict[str, list[str]]:
    """The facts of a row, each with the destinations that it holds for. Use this in a task."""
    tags = overload(key).tags
    if not samples or torch.Tag.inplace_view in tags:
        return {}
    names: dict[str, list[str]] = {trait: [] for trait in WRITE_TRAITS}
    for place, destination in enumerate(samples[0].schema.destinations):
        trials = _trials(samples, destination.name)
        traits = (
            list(_out_traits(trials, place, torch.Tag.generated in tags))
            if destination.is_out
            else []
        )
        few = [] if "always-restrided" in traits else trials[:_CALLS_PER_VOTE]
        if _most(trial.outcome(with_gaps).rejected for trial in few):
            traits.append("contiguous-only")
        elif _most(not trial.outcome(_expanded).rejected for trial in few):
            traits.append("may-overlap")
        if _stays_apart(trials, samples[0].schema):
            traits.append("apart-from-inputs")
        for trait in traits:
            names[trait].append(destination.name)
    return {trait: [" ".join(found)] for trait, found in names.items() if found}
