"""Sweeps the dtypes of some bases, then tests and mends a theory until the kernel bears it out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tinfer.prober.calls import Call
from tinfer.prober.learning import trials
from tinfer.prober.learning.batch import Batch, Measures
from tinfer.prober.learning.bridge import Flags
from tinfer.prober.learning.candidates import Candidates
from tinfer.prober.learning.composites import Callees, Composite
from tinfer.prober.learning.diligence import PATIENT, QUICK
from tinfer.prober.learning.domain import COMMON
from tinfer.prober.learning.doubts import shares_of
from tinfer.prober.learning.evidence import Evidence
from tinfer.prober.learning.exceptions import rejection_facts
from tinfer.prober.learning.foreign import foreign_conditions
from tinfer.prober.learning.fresh_bases import FreshBases
from tinfer.prober.learning.kernel import Verdict
from tinfer.prober.learning.outs import with_fitting_outs
from tinfer.prober.learning.probes import Probes
from tinfer.prober.learning.search import bits_of
from tinfer.prober.learning.shunned import shunned_conditions
from tinfer.prober.learning.space import BASE, FIRST_SLOT, Rows, Space, listed
from tinfer.prober.learning.theorist import Liberty, Theorist, TooIntricateError
from tinfer.prober.learning.theory import Theory
from tinfer.prober.learning.tidying import merged
from tinfer.prober.relatives import is_pointwise
from tinfer.tables.dtype_syntax import Condition

_THOROUGH_BASES = 8
_PAIRED_BASES = 2
_MOST_EXTENSIONS = 4
# What each mending of a theory may do.
_LATE_MENDINGS = [Liberty.ADD] * 2 + [Liberty.REPAIR] * 2 + [Liberty.DOUBT] * 2
_MENDINGS = [Liberty.RETHINK] * 4 + _LATE_MENDINGS
_TOLERABLE_LOSS = 0.003  # the share of calls that doubts may give up without a second attempt
_POOL = 2000
_WITNESSES = 2
_BASES_OF_A_WITNESS = 40
# Calls drawn for fresh bases, where sizes seem to matter and where they do not.
_FRESH_IF_MEASURED, _FRESH, _FRESH_IF_POINTWISE = 72, 48, 12


class Inquiry:
    def __init__(self, bases: list[Call], callees: Callees | None = None):
        """`callees` is for a composite operator."""
        self.space = Space(bases)
        self.measures = Measures(self.space)
        self.probes = Probes(self.space)
        self.evidence = Evidence(self.space)
        self.unknown = shunned_conditions(self.space.schema)
        self._candidates = Candidates(self.space, self.measures, QUICK)
        self._diligence = QUICK
        self._composite = callees and Composite(self.space.schema, self.evidence.kernel, callees)
        self._paths: list[list[int]] = []
        self._most_searches = math.inf
        self._evidence_before: dict[Condition, int] = {}
        self._surprising_bases: list[int] = []

    def _batch(self, rows: Rows) -> Batch:
        return Batch(self.space, self.measures, rows)

    def tried(self) -> Batch:
        return self._batch(self.evidence.rows)

    def _is_unknown(self, rows: Rows) -> Flags:
        return self._batch(rows).satisfies_any(self.unknown)

    def sweep(self, bases: Sequence[int], most_paths: int = _THOROUGH_BASES) -> None:
        """Bases that treat a few dtypes alike probably take one path, so one of them will do. The
        bases that are not named here only get a visit."""
        alike = defaultdict(list)
        self.evidence.gather(self.space.own)
        for base in bases:
            observations = self.evidence.gather(self.probes.telling(base))
            own = frozenset(self.space.own[base, self.probes.columns].tolist())
            alike[own, *((each.verdict, each.dtypes) for each in observations)].append(base)
        self._paths = list(alike.values())
        leaders = [path[0] for path in self._paths]
        fullest = max(bases, key=lambda base: np.count_nonzero(self.space.own[base, FIRST_SLOT:]))
        chosen = dict.fromkeys([leaders[0], fullest, *leaders[1:most_paths]])
        for place, base in enumerate(chosen):
            self.evidence.gather(self.probes.thorough(base, place < _PAIRED_BASES))
            uniform = self.probes.uniform(base, self.probes.dtypes)
            self.evidence.gather(fitting := with_fitting_outs(self.space, uniform))
            self.space.fitting.update(listed(fitting[:, FIRST_SLOT:]))
        for base in self._degenerate(bases)[: 3 * most_paths]:
            self.evidence.gather(self.probes.rarities(base))
        for rows in self.probes.everywhere(fullest, COMMON), self.probes.defaults(leaders[0]):
            self.evidence.gather(with_fitting_outs(self.space, rows))
        self.evidence.gather(self.probes.visits(range(len(bases), len(self.space.bases)), []))
        if any(each.is_foreign for each in self.evidence.observations):
            self.unknown += foreign_conditions(self.space)
        if self.unknown:
            self.evidence.keep(~self._is_unknown(self.evidence.rows))

    def _degenerate(self, bases: Sequence[int]) -> list[int]:
        """One base for each way in which tensors are empty or have no dims. Common dtypes seldom
        tell these paths apart, though they promote and dispatch in ways of their own."""
        firsts: dict[tuple[tuple[bool, bool], ...], int] = {}
        for base in bases:
            tensors = self.space.bases[base].tensors()
            firsts.setdefault(tuple((not each.rank, not each.numel) for each in tensors), base)
        return [base for oddities, base in firsts.items() if any(map(any, oddities))]

    def _weighted_bases(self) -> list[int]:
        """Each path gets about the same share, and all the bases together as much as they."""
        every = list(range(len(self.space.bases)))
        paths = [*self._paths, *filter(None, [self._surprising_bases])]
        share = max(len(every) // len(paths), 1)
        return every + [base for path in paths for base in (path * share)[:share]]

    def _accepted(self) -> Rows:
        accepted = [each.verdict is Verdict.ACCEPTED for each in self.evidence.observations]
        return self.evidence.rows[accepted]

    def _witnesses(self, theory: Theory) -> dict[Condition, Rows]:
        """For each condition, the calls that it alone rejects, or that it doubts with reason."""
        batch = self.tried()
        objections = theory.rejecting(batch).sum(axis=0)
        is_valid = np.array(
            [each.verdict is Verdict.ACCEPTED for each in self.evidence.observations]
        )
        rejections = {
            each: batch.satisfies(each) & (objections == 1) for _, each in theory.rejections
        }
        doubts = {
            each: batch.satisfies(each) & (objections == 0) & ~is_valid for each in theory.erratic
        }
        return {each: batch.rows[holds] for each, holds in (rejections | doubts).items()}

    def _tests(self, theory: Theory, focus: list[int]) -> Rows:
        """Untried rows of the known bases. If there is a `focus`, each has one of those dtypes."""
        bases = self._weighted_bases()
        pool = [self.probes.neighbours(self._accepted(), bases, _POOL)]
        for condition, witnesses in self._witnesses(theory).items():
            if len(condition) > 1 or condition in theory.erratic:
                some = self.probes.some(witnesses, _WITNESSES)
                pool.append(self.probes.around(some, bases, _BASES_OF_A_WITNESS))
        rows = self.probes.some(np.concatenate(pool), None)
        if focus:
            rows = rows[self._batch(rows).has_any(focus)]
        batch = self._batch(rows[self.evidence.untried(rows)])
        return batch.rows[trials.decisive(theory, batch)]

    def _borders(self, theory: Theory) -> list[int]:
        """A base on the rarer side of each measure, which may only happen to go with the cause."""
        tables = (
            holds for column, holds in map(self.measures.table, theory.measures()) if column == BASE
        )
        return [
            int(np.argmax(holds if 2 * holds.sum() < len(holds) else ~holds)) for holds in tables
        ]

    def _fresh_tests(self, theory: Theory, fresh: FreshBases) -> Rows:
        suspects = dict.fromkeys(self._borders(theory) + self._surprising_bases)
        count = _FRESH_IF_MEASURED if suspects else _FRESH
        count = _FRESH_IF_POINTWISE if is_pointwise(self.space.schema) else count
        calls = fresh.draw(count, self.space.bases, [self.space.bases[base] for base in suspects])
        models = [self._accepted(), self._accepted(), *self._witnesses(theory).values()]
        return self.probes.visits(self.space.extend(calls), models)

    def _theorist(self, earlier: Theory, liberty: Liberty) -> Theorist:
        batch, observations = self.tried(), self.evidence.observations
        theorist = Theorist(
            batch,
            observations,
            self._candidates,
            earlier,
            liberty,
            self._diligence,
            self._composite,
        )
        theorist.searches_left = self._most_searches
        return theorist

    def theory(self, earlier: Theory, liberty: Liberty) -> Theory:
        theory = self._theorist(earlier, liberty).theory()
        new = (each for kind, each in theory.rejections if (kind, each) not in earlier.rejections)
        self._evidence_before |= dict.fromkeys(new, len(self.evidence.rows))
        return theory

    def _borne_out(self, theory: Theory) -> Theory:
        """Without the conditions that later calls do not bear out."""

        def stands(condition: Condition) -> bool:
            start = self._evidence_before.get(condition)
            if start is None:  # another release bore it out, so calls here can only refute it
                return True
            later = self._batch(self.evidence.rows[start:]), self.evidence.observations[start:]
            return trials.is_borne_out(condition, theory, *later)

        return replace(theory, rejections=[each for each in theory.rejections if stands(each[1])])

    def facts(self, theory: Theory) -> dict[str, list[str]]:
        theory = replace(
            theory,
            rejections=theory.rejections + self._theorist(theory, Liberty.ADD).hidden_gaps(theory),
        )
        batch = self.tried()
        return theory.facts() | rejection_facts(theory, batch, self.evidence.observations)

    def surprises(self, theory: Theory, rows: Rows) -> list[int]:
        """Tries the rows, and gives the bases of those that the theory gets wrong."""
        known = len(self.evidence.observations)
        self.evidence.gather(rows[~self._is_unknown(rows)])
        batch = self._batch(self.evidence.rows[known:])
        mistaken = batch.rows[theory.mistakes(batch, self.evidence.observations[known:])]
        return list(dict.fromkeys(mistaken[:, BASE].tolist()))

    def survives(self, theory: Theory, fresh: FreshBases) -> bool:
        """The known bases come first, since fresh ones cost more."""
        if self.evidence.is_perilous:
            return True
        if self.surprises(theory, self._tests(theory, [])):
            return False
        surprises = self.surprises(theory, self._fresh_tests(theory, fresh))
        self._surprising_bases += surprises
        return not surprises

    def refutes(self, theory: Theory) -> bool:
        """Whether a call that has been tried does."""
        return bool(theory.mistakes(self.tried(), self.evidence.observations).any())

    def _mended(self, theory: Theory, fresh: FreshBases, plan: list[Liberty]) -> Theory:
        """Until fresh calls bear it out. One that was hard to find must pass twice."""
        effort, has_rethought = theory.effort, Liberty.RETHINK not in plan
        for planned in plan:
            passes = 2 if self._surprising_bases else 1
            has_survived = all(self.survives(theory, fresh) for _ in range(passes))
            standing = self._borne_out(theory)
            # The tests of a doubt may have brought the support that a condition lacked.
            is_hasty = bool(theory.erratic) and not has_rethought
            has_rethought |= is_hasty
            is_done = has_survived and not is_hasty
            if is_done and standing.rejections == theory.rejections:
                break
            is_tired = is_done or effort > self._diligence.most_effort
            may_repair = is_tired and planned is not Liberty.DOUBT
            theory = self.theory(standing, Liberty.REPAIR if may_repair else planned)
            effort += theory.effort
        return theory

    def _loss(self, theory: Theory) -> float:
        """The share of calls that its doubts give up, invalid ones too."""
        batch = self.tried()
        doubted = theory.is_erratic(batch) & ~theory.rejecting(batch).any(axis=0)
        everything = np.ones(len(batch), np.bool_)
        return math.fsum(shares_of(batch, bits_of(everything), PATIENT.base_loss)[doubted])

    def settled(self, fresh: FreshBases, precedent: Theory | None) -> Theory:
        """A `precedent`, which is another release's theory, is changed only where it is refuted."""
        if precedent:
            self._be_patient()
            start = self.theory(precedent, Liberty.ADD) if self.refutes(precedent) else precedent
            return self._mended(start, fresh, _LATE_MENDINGS)
        first = self._mended(self.theory(Theory(), Liberty.RETHINK), fresh, _MENDINGS)
        if not first.erratic or self._loss(first) < _TOLERABLE_LOSS:
            return first
        self._be_patient()
        second = self._mended(self.theory(first, Liberty.RETHINK), fresh, _LATE_MENDINGS)
        return min(second, self.theory(first, Liberty.DOUBT), key=self._loss)

    def _be_patient(self) -> None:
        self._diligence = PATIENT
        self._candidates = Candidates(self.space, self.measures, PATIENT)

    def extended(self, theory: Theory, dtypes: list[int], most_lines: int) -> Theory | None:
        """A theory that covers these dtypes too, if it needs few more lines, no new doubt, and no
        new measure but that of emptiness."""

        def is_modest(wider: Theory) -> bool:
            is_short = len(merged(wider.conditions())) <= len(theory.conditions()) + most_lines
            measures = set(wider.measures()) - set(theory.measures())
            is_plain = all(each.term.name == "numel" and each.value == 0 for each in measures)
            return is_short and is_plain and set(wider.erratic) <= set(theory.erratic)

        known, earlier_dtypes = len(self.evidence.observations), self.probes.dtypes
        self.probes.dtypes = earlier_dtypes + dtypes
        sweeps = [self.probes.everywhere(path[0], dtypes) for path in self._paths[:_THOROUGH_BASES]]
        sweeps += [self.probes.uniform(base, dtypes[:1]) for base in range(len(self.space.bases))]
        self._most_searches = len(theory.conditions()) + 2 * most_lines
        with suppress(TooIntricateError):
            is_refuted = self.surprises(theory, np.concatenate(sweeps))
            wider = self.theory(theory, Liberty.ADD) if is_refuted else theory
            for _ in range(_MOST_EXTENSIONS):
                if not is_modest(wider) or self.evidence.is_perilous:
                    break
                # A line that has changed may now be wrong about the other dtypes.
                focuses = [dtypes] + [[]] * (wider.conditions() != theory.conditions())
                if not any(self.surprises(wider, self._tests(wider, each)) for each in focuses):
                    return wider
                wider = self.theory(wider, Liberty.ADD)
        self.evidence.keep(np.arange(len(self.evidence.rows)) < known)
        self.probes.dtypes = earlier_dtypes
        return None
