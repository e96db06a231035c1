"""Gives each rejecting condition the class of exception that the kernel raises under it.

A call may fail several checks, and the kernel reports the one that it makes first. So the
conditions are put in an order in which the first that holds has the kernel's class. Where no order
suits all calls, those with a single fault decide, or else those a single change from a valid call.
"""

from collections import defaultdict

import numpy as np

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Flags
from tinfer.prober.learning.kernel import Observation, Verdict
from tinfer.prober.learning.space import BASE
from tinfer.prober.learning.theory import REJECTION_FACTS, Theory
from tinfer.prober.learning.tidying import merged, shortened
from tinfer.tables.dtype_syntax import Condition, format_condition
from tinfer.tables.table import EXCEPTIONS, Rejection, format_rejection

# How much more a call counts for common dtypes, and again for not mixing them.
_USUAL_WEIGHT = 4


class _Votes:
    def __init__(self, batch: Batch, observations: list[Observation]):
        self.raised = np.array([EXCEPTIONS.index(each.exception) for each in observations])
        self.rejected: Flags = np.array([each.verdict in REJECTION_FACTS for each in observations])
        self.invalid: Flags = np.array([each.verdict is Verdict.INVALID for each in observations])
        usualness = batch.is_common().astype(np.int64) + batch.is_like_base()
        self._weights = _USUAL_WEIGHT**usualness

    def winner(self, *electorates: Flags) -> tuple[str, float]:
        """The class that most calls of the first group with any raised, and its share."""
        calls = next((each for each in electorates if each.any()), electorates[-1])
        votes = np.bincount(self.raised[calls], self._weights[calls], len(EXCEPTIONS))
        return EXCEPTIONS[votes.argmax()], float(votes.max() / votes.sum()) if calls.any() else 0.0

    def finds_gaps_first(self, calls: Flags, exception: str) -> bool:
        """Of calls that are invalid, with this class, and lack a kernel too."""
        return bool(calls.any()) and exception != self.winner(calls)[0] == "NotImplementedError"


def _tidied(
    theory: Theory, verdict: Verdict, batch: Batch, votes: _Votes, covers: list[Condition]
) -> list[Condition]:
    """Conditions of different classes stay apart. They may grow into the calls of `covers`."""
    rejecting = theory.rejecting(batch) & votes.rejected
    alone = rejecting.sum(axis=0) == 1
    by_class = defaultdict(list)
    for (kind, condition), holds in zip(theory.rejections, rejecting, strict=True):
        if kind is verdict:
            by_class[votes.winner(holds & alone, holds)[0]].append(condition)
    conditions = [condition for alike in by_class.values() for condition in merged(alike)]
    return shortened(conditions, covers)


def rejection_facts(
    theory: Theory, batch: Batch, observations: list[Observation]
) -> dict[str, list[str]]:
    votes = _Votes(batch, observations)
    left = votes.rejected
    rejecting = theory.rejecting(batch)
    has_one_fault = rejecting.sum(axis=0) == 1
    gaps = [condition for kind, condition in theory.rejections if kind is Verdict.NO_KERNEL]
    has_gap = batch.satisfies_any(gaps)
    has_one_change = (batch.rows != batch.space.own[batch.rows[:, BASE]]).sum(axis=1) == 1
    facts: dict[str, list[str]] = {}
    # A gap that grew into a late line would lend its class to all of that line's calls.
    early: list[Condition] = []
    every = [condition for _, condition in theory.rejections]
    for verdict, fact in REJECTION_FACTS.items():
        covers = every if verdict is Verdict.INVALID else early + gaps
        conditions = _tidied(theory, verdict, batch, votes, covers)
        waiting = {each: batch.satisfies(each) & votes.rejected for each in conditions}
        while waiting:
            purest = max(waiting, key=lambda each: votes.winner(waiting[each] & left)[1])
            holds = waiting[purest]
            own = holds & left
            alike = votes.invalid == (verdict is Verdict.INVALID)
            single = own & alike & has_one_fault, own & alike & has_one_change
            exception, _ = votes.winner(*single, own & alike, holds & alike, holds)
            # Where one change from a valid call meets both, the kernel has shown which is first.
            is_early = (
                verdict is not Verdict.INVALID or (own & alike & has_one_change & has_gap).any()
            )
            is_late = not is_early and votes.finds_gaps_first(own & has_gap, exception)
            early += [purest] * (not is_late)
            rejection = Rejection(format_condition(purest), exception, is_late)
            facts.setdefault(fact, []).append(format_rejection(fact, rejection))
            left = left & ~waiting.pop(purest)
    return facts
