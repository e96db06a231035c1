"""Valid calls that a theory was not learned from, with other sizes, layouts and options."""

from collections.abc import Iterator
from random import Random

from tinfer.prober.calls import Call
from tinfer.prober.learning import bases
from tinfer.prober.learning.kernel import Kernel, Verdict
from tinfer.prober.learning.overruns import overruns
from tinfer.prober.learning.space import Space, listed
from tinfer.prober.mutations import Mutator

_VARIANTS_OF_A_CALL = 12
_MOST_CRASHES = 2


def verdicts_on(calls: list[Call]) -> Iterator[tuple[Call, Verdict]]:
    if calls := [call for call in calls if not overruns(call)]:
        space = Space(calls)
        kernel = Kernel(space)
        for call, row in zip(calls, listed(space.own), strict=True):
            yield call, kernel.observe(row).verdict


class FreshBases:
    def __init__(self, samples: list[Call]):
        self._samples = samples
        self._random = Random(0)
        self._tried: set[Call] = set()
        self._crashes = 0
        self._may_mutate = bases.checks_sizes(samples[0].schema)

    def _candidates(self, count: int, near: list[Call]) -> Iterator[Call]:
        mutated = count * self._may_mutate
        for seeds, share in ((self._samples, 1), (near, 2)):
            mutator = Mutator(seeds, self._random, shapes=True, dtypes=False, must_not_run=overruns)
            yield from (mutator.draw() for _ in range(mutated // share if seeds else 0))
        others = self._random.choices(self._samples, k=(count - mutated) // _VARIANTS_OF_A_CALL)
        for call in near + others:
            variants = bases.variants(call)
            yield from self._random.sample(variants, min(_VARIANTS_OF_A_CALL, len(variants)))

    def draw(self, count: int, known: list[Call], suspects: list[Call]) -> list[Call]:
        """The valid ones among about `count` changed samples, and more around a few suspects."""
        near = self._random.sample(suspects, min(len(suspects), count // _VARIANTS_OF_A_CALL))
        self._tried.update(known)
        drawn = dict.fromkeys(
            self._candidates(count, near) if self._crashes < _MOST_CRASHES else ()
        )
        calls = [call for call in drawn if call not in self._tried and bases.is_small(call)]
        self._tried.update(calls)
        valid = []
        for call, verdict in verdicts_on(calls):
            valid += [call] * (verdict is Verdict.ACCEPTED)
            self._crashes += verdict is Verdict.CRASHED
            if self._crashes >= _MOST_CRASHES:
                break
        return valid
