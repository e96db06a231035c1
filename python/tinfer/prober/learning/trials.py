"""The claims that a theory makes, and the calls that put each to the test."""

from collections.abc import Iterator

import numpy as np

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Flags
from tinfer.prober.learning.kernel import Observation, Verdict
from tinfer.prober.learning.theory import Theory
from tinfer.tables.dtype_syntax import Condition, Member

_ACCEPTANCES = 200
_TESTS_OF_A_CLAIM = 20
_TESTS_OF_A_DTYPE = 2
# How many fresh calls a condition of each length must have foretold.
_CONFIRMATIONS = (0, 0, 0, 3, 6, 10)


def _near_misses(condition: Condition, batch: Batch) -> Iterator[Flags]:
    """For each clause, where it is the only one that fails."""
    holds = np.array([batch.holds(literal) for literal in condition])
    fails_once = (~holds).sum(axis=0) == 1
    return (fails_once & ~clause for clause in holds)


def _first(flags: Flags, count: int) -> Flags:
    return np.asarray(flags & (np.cumsum(flags) <= count))


def _of_each_dtype(flags: Flags, member: Member, batch: Batch) -> Flags:
    chosen = np.zeros_like(flags)
    for _ in range(_TESTS_OF_A_DTYPE):
        places = np.flatnonzero(flags & ~chosen)
        dtypes = batch.item_dtypes(member.term)[0][places]
        chosen[places[np.unique(dtypes, return_index=True)[1]]] = True
    return chosen


def _around(condition: Condition, inside: Flags, passing: Flags, batch: Batch) -> Iterator[Flags]:
    """Both sides of each clause, and for a set each dtype on either side."""
    yield _first(inside, _TESTS_OF_A_CLAIM)
    sides = _near_misses(condition, batch) if len(condition) > 1 else []
    for literal, outside in zip(condition, sides, strict=False):
        yield _first(outside & passing, _TESTS_OF_A_CLAIM)
        if isinstance(literal, Member):
            yield _of_each_dtype(inside | (outside & passing), literal, batch)


def decisive(theory: Theory, batch: Batch) -> Flags:
    """Some of the calls in which each single claim of the theory decides."""
    rejecting = theory.rejecting(batch)
    objections = rejecting.sum(axis=0)
    passing = (objections == 0) & ~theory.is_erratic(batch)
    tests = [_first(passing, _ACCEPTANCES)]
    for (_, condition), holds in zip(theory.rejections, rejecting, strict=True):
        tests += _around(condition, holds & (objections == 1), passing, batch)
    for condition in theory.erratic:
        tests += _around(condition, batch.satisfies(condition) & (objections == 0), passing, batch)
    for rule in theory.results:
        tests.append(_first(passing & rule.is_disputed(batch), _TESTS_OF_A_CLAIM))
        for _, condition in rule.exceptions:
            tests += _around(condition, passing & batch.satisfies(condition), passing, batch)
    return np.asarray(np.any(tests, axis=0))


def is_borne_out(
    condition: Condition, theory: Theory, batch: Batch, seen: list[Observation]
) -> bool:
    """By these calls, which it was not learned from: it holds in enough, and each clause, where it
    alone fails, lets a call be valid. A side of a clause may have few calls left to try."""
    accepted = np.array([each.verdict is Verdict.ACCEPTED for each in seen], np.bool_)
    unrejected = ~theory.rejecting(batch).any(axis=0)
    sides = (side & unrejected for side in _near_misses(condition, batch) if len(condition) > 1)
    has_idle_clause = any(
        side.sum() >= _TESTS_OF_A_CLAIM and not accepted[side].any() for side in sides
    )
    return not has_idle_clause and bool(
        batch.satisfies(condition).sum() >= _CONFIRMATIONS[len(condition)]
    )
