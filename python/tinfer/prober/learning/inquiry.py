"""Sweeps the dtypes of some bases, then tests and mends a theory until the kernel bears it out."""

import math
from collections import defaultdict
from contextlib import suppress

import numpy as np

from tinfer.prober.calls import Call
from tinfer.prober.learning.batch import Batch, Measures
from tinfer.prober.learning.candidates import Candidates
from tinfer.prober.learning.domain import COMMON
from tinfer.prober.learning.evidence import Evidence
from tinfer.prober.learning.exceptions import rejection_facts
from tinfer.prober.learning.kernel import Verdict
from tinfer.prober.learning.outs import with_fitting_outs
from tinfer.prober.learning.probes import Probes
from tinfer.prober.learning.space import FIRST_SLOT, Rows, Space
from tinfer.prober.learning.theorist import Theorist, TooIntricateError
from tinfer.prober.learning.theory import Theory

_THOROUGH_BASES = 8
_PAIRED_BASES = 2
_MOST_ROUNDS = 8
_MOST_EFFORT = 250_000
_POOL = 2500
_ACCEPTANCES_TESTED = 300
_TESTS_PER_CONDITION = 30


class Inquiry:
    def __init__(self, bases: list[Call], earlier: "Inquiry | None" = None):
        """The bases of an earlier inquiry must come first; its evidence then carries over."""
        self.space = Space(bases)
        self.measures = Measures(self.space)
        self.probes = Probes(self.space)
        self.evidence: Evidence = Evidence(self.space, earlier.evidence if earlier else None)
        self._candidates = Candidates(self.space, self.measures)
        self._paths: list[list[int]] = []
        self._most_searches = math.inf

    def _batch(self, rows: Rows) -> Batch:
        return Batch(self.space, self.measures, rows)

    def sweep(self, bases: list[int]) -> None:
        """Bases that treat a few dtypes alike probably take one path, so one of them will do. The
        bases that are not named here are left to the random tests."""
        alike = defaultdict(list)
        self.evidence.gather(self.space.own)
        for base in bases:
            observations = self.evidence.gather(self.probes.telling(base))
            own = frozenset(self.space.own[base, self.probes.columns].tolist())
            alike[own, *((each.verdict, each.dtypes) for each in observations)].append(base)
        self._paths = list(alike.values())
        leaders = [path[0] for path in self._paths]
        fullest = max(bases, key=lambda base: np.count_nonzero(self.space.own[base, FIRST_SLOT:]))
        chosen = dict.fromkeys([leaders[0], fullest, *leaders[1:_THOROUGH_BASES]])
        for place, base in enumerate(chosen):
            self.evidence.gather(self.probes.thorough(base, place < _PAIRED_BASES))
            uniform = self.probes.uniform(base, self.probes.dtypes)
            self.evidence.gather(with_fitting_outs(self.space, uniform))
        mixed = self.probes.everywhere(fullest, COMMON)
        self.evidence.gather(with_fitting_outs(self.space, mixed))

    def _weighted_bases(self) -> list[int]:
        """Each path gets about the same share, and all the bases together as much as they."""
        every = list(range(len(self.space.bases)))
        share = max(len(every) // len(self._paths), 1)
        return every + [base for path in self._paths for base in (path * share)[:share]]

    def _tests(self, theory: Theory, focus: list[int]) -> Rows:
        """Untried rows in which a single claim of the theory decides. If there is a `focus`, each
        has one of those dtypes."""
        accepted = [each.verdict is Verdict.ACCEPTED for each in self.evidence.observations]
        rows = self.probes.neighbours(self.evidence.rows[accepted], self._weighted_bases(), _POOL)
        if focus:
            rows = rows[self._batch(rows).has_any(focus)]
        batch = self._batch(self.evidence.untried(rows))
        rejecting = theory.rejecting(batch)
        objections = rejecting.sum(axis=0)
        passing = (objections == 0) & ~theory.is_erratic(batch)
        chosen = np.zeros(len(batch), np.bool_)
        chosen[np.flatnonzero(passing)[:_ACCEPTANCES_TESTED]] = True
        claims = [holds & (objections == 1) for holds in rejecting]
        for rule in theory.results:
            claims.append(passing & rule.is_disputed(batch))
            claims += (passing & batch.satisfies(condition) for _, condition in rule.exceptions)
        for claim in claims:
            chosen[np.flatnonzero(claim)[:_TESTS_PER_CONDITION]] = True
        return batch.rows[chosen]

    def theory(self, earlier: Theory | None = None) -> Theory:
        batch, observations = self._batch(self.evidence.rows), self.evidence.observations
        theorist = Theorist(batch, observations, self._candidates, earlier or Theory())
        theorist.searches_left = self._most_searches
        return theorist.theory()

    def facts(self, theory: Theory) -> dict[str, list[str]]:
        batch = self._batch(self.evidence.rows)
        return theory.facts() | rejection_facts(theory, batch, self.evidence.observations)

    def refutes(self, theory: Theory, rows: Rows) -> bool:
        known = len(self.evidence.observations)
        self.evidence.gather(rows)
        batch = self._batch(self.evidence.rows[known:])
        return bool(theory.mistakes(batch, self.evidence.observations[known:]).any())

    def settled(self, theory: Theory) -> Theory:
        effort = theory.effort
        for _ in range(_MOST_ROUNDS):
            if effort > _MOST_EFFORT or self.evidence.is_perilous:
                break
            if not self.refutes(theory, self._tests(theory, [])):
                break
            theory = self.theory(theory)
            effort += theory.effort
        return theory

    def extended(self, theory: Theory, dtypes: list[int], most_lines: int) -> Theory | None:
        """A theory that covers these dtypes too, if it needs few more lines and no more doubts."""

        def is_modest(wider: Theory) -> bool:
            is_short = len(wider.conditions()) <= len(theory.conditions()) + most_lines
            return is_short and len(wider.erratic) <= len(theory.erratic)

        known, earlier_dtypes = len(self.evidence.observations), self.probes.dtypes
        self.probes.dtypes = earlier_dtypes + dtypes
        sweeps = [self.probes.everywhere(path[0], dtypes) for path in self._paths[:_THOROUGH_BASES]]
        sweeps += [self.probes.uniform(base, dtypes[:1]) for base in range(len(self.space.bases))]
        self._most_searches = len(theory.conditions()) + 2 * most_lines
        with suppress(TooIntricateError):
            wider = self.theory(theory) if self.refutes(theory, np.concatenate(sweeps)) else theory
            for _ in range(_MOST_ROUNDS // 2):
                if not is_modest(wider) or self.evidence.is_perilous:
                    break
                if not self.refutes(wider, self._tests(wider, dtypes)):
                    return wider
                wider = self.theory(wider)
        self.evidence.forget_from(known)
        self.probes.dtypes = earlier_dtypes
        return None
