"""Sweeps an operator's dtypes, then tests and mends a theory until the kernel bears it out."""

from collections import defaultdict

import numpy as np

from tinfer.prober.calls import Call
from tinfer.prober.learning.bases import candidate_bases, takes_numbers, with_wrapped_numbers
from tinfer.prober.learning.batch import Batch, Measures
from tinfer.prober.learning.candidates import Candidates
from tinfer.prober.learning.domain import EXOTIC_FAMILIES
from tinfer.prober.learning.evidence import Evidence
from tinfer.prober.learning.kernel import Kernel, Verdict
from tinfer.prober.learning.probes import Probes
from tinfer.prober.learning.space import Rows, Space
from tinfer.prober.learning.theory import Theorist, Theory
from tinfer.prober.relatives import FOREACH
from tinfer.tables.dtype_sets import EVERYTHING, describe_set, parse_set
from tinfer.tables.dtype_syntax import ITEMWISE, OPERANDS

_FEW_SLOTS = 3
_THOROUGH_BASES = 8
_PAIRED_BASES = 2
_MOST_ROUNDS = 8
_MOST_EFFORT = 250_000
_POOL = 2500
_ACCEPTANCES_TESTED = 300
_TESTS_PER_CONDITION = 30


def _valid(calls: list[Call]) -> list[Call]:
    space = Space(calls)
    kernel = Kernel(space)
    pairs = zip(space.bases, space.own.tolist(), strict=True)
    return [call for call, row in pairs if kernel.observe(row).verdict is Verdict.ACCEPTED]


def _fails_near(theory: Theory, base: Call) -> bool:
    space = Space([base])
    evidence = Evidence(space)
    evidence.gather(Probes(space).telling(0))
    batch = Batch(space, Measures(space), evidence.rows)
    return bool(theory.mistakes(batch, evidence.observations).any())


class Learner:
    def __init__(self, bases: list[Call]):
        self._space = space = Space(bases)
        self._measures = Measures(space)
        self._candidates = Candidates(space, self._measures)
        self._probes = Probes(space)
        self.evidence = Evidence(space)
        self._untried = 0
        self._weighted_bases: list[int] = []

    def _batch(self, rows: Rows) -> Batch:
        return Batch(self._space, self._measures, rows)

    def _choose_dtypes(self) -> None:
        for family, dtypes in EXOTIC_FAMILIES.items():
            rows = self._probes.uniform(0, dtypes[:3]).tolist()
            in_samples = set(dtypes) & set(self._space.own[:, self._probes.columns].flat)
            slots = len(self._space.dtype_slots)
            verdicts = (self.evidence.peek(row).verdict for row in rows)
            if in_samples or slots < 2 or (slots <= _FEW_SLOTS and Verdict.ACCEPTED in verdicts):
                self._probes.dtypes += dtypes
            else:
                self._untried |= parse_set(family)

    def _sweep(self) -> None:
        """Bases that treat a few dtypes alike probably take one path, so one of them will do."""
        alike = defaultdict(list)
        self.evidence.gather(self._space.own)
        for base in range(len(self._space.bases)):
            observations = self.evidence.gather(self._probes.telling(base))
            alike[tuple((each.verdict, each.dtypes) for each in observations)].append(base)
        for place, bases in enumerate(alike.values()):
            if place < _THOROUGH_BASES:
                self.evidence.gather(self._probes.thorough(bases[0], place < _PAIRED_BASES))
            self._weighted_bases += bases * max(1, len(self._space.bases) // len(bases) // 2)

    def _tests(self, theory: Theory) -> Rows:
        """Untried rows in which a single claim of the theory decides."""
        accepted = [each.verdict is Verdict.ACCEPTED for each in self.evidence.observations]
        rows = self._probes.neighbours(self.evidence.rows[accepted], self._weighted_bases, _POOL)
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

    def _theory(self, earlier: Theory) -> Theory:
        batch = self._batch(self.evidence.rows)
        return Theorist(batch, self.evidence.observations, self._candidates, earlier).theory()

    def _is_refuted(self, theory: Theory) -> bool:
        known = len(self.evidence.observations)
        self.evidence.gather(self._tests(theory))
        batch = self._batch(self.evidence.rows[known:])
        return bool(theory.mistakes(batch, self.evidence.observations[known:]).any())

    def _sensitive_to_wrapping(self, theory: Theory) -> list[str]:
        """The arguments for which the theory fails if a number is given in place of a tensor."""
        calls: dict[str, Call] = {}
        for base in self._space.bases:
            for name, call in with_wrapped_numbers(base):
                if not base[name].rank:
                    calls.setdefault(name, call)
        return [name for name, call in calls.items() if _fails_near(theory, call)]

    def _limits(self, theory: Theory) -> list[str]:
        """The calls of which nothing was learned."""
        lines = []
        if self._untried:
            lines.append(f"{OPERANDS} is {describe_set(self._untried, EVERYTHING ^ self._untried)}")
        for slot in self._space.dtype_slots:
            is_absent = not self._space.own[:, slot.column].any()
            if is_absent and slot.parameter.plain_type == "Tensor?":
                lines.append(f"{slot.parameter.name} != None")
        if not takes_numbers(self._space.schema):
            lines += (f"wrapped({name}) == True" for name in self._sensitive_to_wrapping(theory))
        return lines

    def learn(self) -> dict[str, list[str]]:
        self._choose_dtypes()
        self._sweep()
        theory = self._theory(Theory())
        effort = theory.effort
        for self.rounds in range(_MOST_ROUNDS):
            if effort > _MOST_EFFORT or self.evidence.is_perilous or not self._is_refuted(theory):
                break
            theory = self._theory(theory)
            effort += theory.effort
        facts = theory.facts()
        if "" in facts["erratic"]:
            return {"missing": ["no rule fits"]}
        facts["unknown"] = self._limits(theory)
        return {fact: lines for fact, lines in facts.items() if lines}


def dtype_facts(samples: list[Call]) -> dict[str, list[str]]:
    """Use this in a task of `run_tasks`."""
    if samples[0].op.startswith(FOREACH):
        return {"dtype": [ITEMWISE]}
    return Learner(_valid(candidate_bases(samples))).learn()
