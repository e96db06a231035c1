"""The `erratic` lines: a few short conditions around the calls that a theory gets wrong."""

import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.diligence import Diligence
from tinfer.prober.learning.domain import COMMON
from tinfer.prober.learning.search import Finding, Search, flags_of, union, without_redundant
from tinfer.prober.learning.space import BASE, FIRST_SLOT, listed

Shares = NDArray[np.float32]

_MOST_DOUBTS = 10
# How much more often programs make calls with common dtypes, with unmixed ones, like a sample.
_ODDS = (8, 6, 5)
_SAMPLE_LOSS = 0.5  # for each sample as it was captured


def shares_of(batch: Batch, calls: int, base_loss: float) -> Shares:
    """The share of programs' calls that each of these stands for. Within a class of calls, each
    choice of dtypes counts alike, however often it was tried."""
    places = np.flatnonzero(flags_of(calls, len(batch)))
    is_sample = np.isin(batch.rows[:, BASE], batch.space.samples)
    traits = np.array([batch.has_only(COMMON), batch.is_like_base(), is_sample]).T[places]
    odds = np.array(_ODDS)
    of_class = (np.where(traits, odds, 1) / (odds + 1)).prod(axis=1).tolist()
    keys = list(zip(of_class, listed(batch.rows[places, FIRST_SLOT:]), strict=True))
    repeats = Counter(keys)
    choices = Counter(share for share, _ in repeats)
    shares = np.zeros(len(batch), np.float32)
    shares[places] = [key[0] / choices[key[0]] / repeats[key] for key in keys]
    is_own = (batch.rows == batch.space.own[batch.rows[:, BASE]]).all(axis=1)
    shares[places] += (is_own * np.where(is_sample, _SAMPLE_LOSS, base_loss))[places]
    return shares


class Doubter:
    def __init__(self, search: Search, batch: Batch, shares: Shares, diligence: Diligence):
        self._search, self._batch, self._shares, self._diligence = search, batch, shares, diligence

    def _cover(
        self, causes: list[int], line_loss: float, start: list[Finding]
    ) -> list[Finding] | None:
        findings = start.copy()
        for _ in range(_MOST_DOUBTS + 1):
            covered = union(each.bits for each in findings)
            if not (left := max((each & ~covered for each in causes), key=int.bit_count)):
                findings = without_redundant(findings, union(causes))
                return findings if len(findings) <= _MOST_DOUBTS else None
            findings.append(self._search.enclose(left, self._shares, line_loss, self._diligence))
        return None

    def _loss(self, findings: list[Finding]) -> float:
        lost = flags_of(union(each.bits for each in findings), len(self._batch))
        clauses = sum(len(each.condition) for each in findings)
        return math.fsum(self._shares[lost]) + self._diligence.line_losses[0] * clauses

    def doubts(self, causes: list[int], standing: list[Finding]) -> list[Finding]:
        """`causes` are the mistaken calls, in groups that came to the same end. The empty condition
        gives up all calls."""
        losses = self._diligence.line_losses
        covers = [[Finding((), (1 << len(self._batch)) - 1)]]
        for number, line_loss in enumerate(losses):
            for groups in (causes, [union(causes)])[: len(causes)]:
                covers += filter(None, [self._cover(groups, line_loss, [] if number else standing)])
            if len(covers) > 1 and (number or min(map(self._loss, covers)) < losses[1]):
                break
        return min(covers, key=self._loss)
