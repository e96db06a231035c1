"""Finds the simplest theory that fits a body of observations."""

import functools
import math
from collections.abc import Iterator
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Dtypes, Flags
from tinfer.prober.learning.candidates import Candidates, Costed
from tinfer.prober.learning.composites import Composite
from tinfer.prober.learning.diligence import Diligence
from tinfer.prober.learning.domain import COMMON, FLOAT8
from tinfer.prober.learning.doubts import Doubter, shares_of
from tinfer.prober.learning.kernel import UNDEFINED, Observation, Verdict
from tinfer.prober.learning.search import Finding, Goal, Search, bits_of, union, without_redundant
from tinfer.prober.learning.space import Row
from tinfer.prober.learning.theory import ResultRule, Theory, tabulate
from tinfer.tables.dtype_sets import DTYPE_NAMES
from tinfer.tables.dtype_syntax import Condition, Measure, Term

_RIVALS = 6
_RIVAL_MARGIN = 1.6
_MOST_EXCEPTIONS, _MOST_DTYPES_OF_AN_EXCEPTION = 5, 2
_TRIES = 3  # searches that find nothing credible, before a cluster is given up
_WORTH_A_LINE = 10
_CLAUSES_OF_AN_ODDITY = 2
_MOST_TRACED_RESULTS = 3
_MOST_CIRCUMSTANCES = 2  # that a composite may add to a condition of an operator that it calls
# How many calls a condition must explain, or it is taken for a coincidence: by its length, and by
# the number of its clauses on dtypes.
_SUPPORT, _SUPPORT_OF_DTYPES = (math.inf, 1, 2, 8, 15, 30), (0, 0, 6, 25)
_LEAST_SHARE = 0.2  # of the unexplained calls that fail in the same words


class Liberty(Enum):
    """What a theorist may do with the earlier theory. Refuted conditions always go."""

    RETHINK = auto()  # a condition stays only if it explains a whole cluster
    ADD = auto()  # conditions and doubts stay, and only what they leave is explained
    REPAIR = auto()  # the same, but only what refuted conditions leave
    DOUBT = auto()  # nothing more is explained


class TooIntricateError(Exception):
    """A theory takes more searches than were allowed."""


def _on_dtypes(condition: Condition) -> int:
    return sum(not isinstance(literal, Measure) for literal in condition)


def _is_credible(finding: Finding, goal: Goal) -> bool:
    condition = finding.condition
    needed = max(_SUPPORT[len(condition)], _SUPPORT_OF_DTYPES[_on_dtypes(condition)])
    share = (finding.bits & goal.cluster).bit_count() / goal.cluster.bit_count()
    is_supported = (finding.bits & goal.wanted).bit_count() >= needed
    is_fragment = _on_dtypes(condition) > 1 and share < _LEAST_SHARE
    return is_supported and not is_fragment and not finding.bits & goal.barred


def _agreement(dtypes: Dtypes, seen: Dtypes) -> int:
    """Any dtype will do for an undefined tensor, but a rule that gives none declines."""
    return bits_of((dtypes == seen) | ((seen == UNDEFINED) & (dtypes != 0)))


class Theorist:
    def __init__(
        self,
        batch: Batch,
        observations: list[Observation],
        candidates: Candidates,
        earlier: Theory,
        liberty: Liberty,
        diligence: Diligence,
        composite: Composite | None,
    ):
        self._composite = composite
        self._batch, self._candidates, self._observations = batch, candidates, observations
        self.searches_left = math.inf
        self._liberty, self._diligence = liberty, diligence
        self._doubts = [] if liberty is Liberty.RETHINK else [*map(self._finding, earlier.erratic)]
        self._doubted = union(finding.bits for finding in self._doubts)
        self._results = earlier.results
        self._earlier = [
            (verdict, self._finding(condition)) for verdict, condition in earlier.rejections
        ]
        self._schema = batch.space.schema
        self._verdicts, self._dtypes = tabulate(observations, len(self._schema.returns))
        self._accepted = self._having(Verdict.ACCEPTED)

    @functools.cached_property
    def _search(self) -> Search:
        return Search(self._batch, self._candidates, [rule.usual for rule in self._results])

    def _find(self, goal: Goal) -> Finding:
        self.searches_left -= 1
        if self.searches_left < 0:
            raise TooIntricateError
        return self._search.find(goal)

    def _having(self, verdict: Verdict) -> int:
        return bits_of(self._verdicts == verdict)

    def _first_row(self, calls: int) -> Row:
        place = (calls & -calls).bit_length() - 1
        return tuple(self._batch.rows[place].tolist())

    def _finding(self, condition: Condition) -> Finding:
        return Finding(condition, bits_of(self._batch.satisfies(condition)))

    @functools.cached_property
    def _oddities(self) -> list[Flags]:
        """Where kernels follow the least plan, and the fewest programs go."""
        return [self._batch.has_any(FLOAT8), self._batch.has_an_empty_input()]

    def _is_worth_its_length(self, finding: Finding, goal: Goal) -> bool:
        if not self._diligence.is_patient or len(finding.condition) <= _CLAUSES_OF_AN_ODDITY:
            return True
        return bool(finding.bits & goal.wanted & ~union(map(bits_of, self._oddities)))

    @functools.cached_property
    def _clusters(self) -> list[int]:
        """The calls that failed in the same words."""
        causes: dict[str, int] = {}
        numbers = np.array([causes.setdefault(o.cause, len(causes)) for o in self._observations])
        if self._diligence.is_patient:
            for flags in (self._batch.has_only(COMMON), *self._oddities):
                numbers = 2 * numbers + flags
        return [bits_of(numbers == number) for number in np.flatnonzero(np.bincount(numbers))]

    def _inherited(self, goal: Goal) -> Iterator[Finding]:
        """Conditions of the operator that raised the cluster's error, with the circumstances under
        which the composite calls it."""
        seed = goal.cluster & -goal.cluster
        for condition in (
            self._composite.conditions(self._first_row(seed)) if self._composite else ()
        ):
            finding = self._finding(condition)
            if finding.bits & seed and (barred := finding.bits & goal.barred):
                within = Goal(goal.cluster & finding.bits, goal.wanted & finding.bits, barred)
                added = self._search.find(within, only_measures=True).condition
                if len(added) <= min(_MOST_CIRCUMSTANCES, len(_SUPPORT) - 1 - len(condition)):
                    finding = self._finding(condition + added)
            if finding.bits & seed and not finding.bits & goal.barred:
                yield finding

    def _is_patchwork(self, finding: Finding, goal: Goal) -> bool:
        """Whether it takes a small part of the calls that fail alike for its dtypes, by a measure
        on whose other side they mostly fail too."""
        alike = next(each for each in self._clusters if each & goal.cluster)
        condition = finding.condition
        region = self._finding(tuple(each for each in condition if not isinstance(each, Measure)))
        if 2 * (finding.bits & alike).bit_count() >= (region.bits & alike).bit_count():
            return False
        others = (
            tuple(c for c in condition if c != each)
            for each in condition
            if isinstance(each, Measure)
        )
        sides = (self._finding(each).bits & ~finding.bits for each in others)
        return any(
            (side & alike).bit_count() > (side & self._accepted).bit_count() for side in sides
        )

    def _explanation(self, goal: Goal) -> tuple[Finding, bool]:
        """Also whether to believe it. A composite's own fit may be no longer than it inherits, and
        a mere wrapper's counts only where it inherits nothing."""
        own = self._find(goal)
        is_credible = _is_credible(own, goal) and not self._is_patchwork(own, goal)
        if is_credible and len(own.condition) == 1 and not goal.cluster & ~own.bits:
            return own, True
        findings = [*self._inherited(goal)]
        is_credible &= not (findings and self._composite and self._composite.only_wraps)
        if is_credible and all(len(own.condition) <= len(each.condition) for each in findings):
            findings.append(own)
        best = max(findings, key=lambda each: (each.bits & goal.wanted).bit_count(), default=own)
        return best, bool(findings)

    def _rejections(self, verdict: Verdict, wanted: int, shunned: int) -> list[Finding]:
        earlier = [
            f for kind, f in self._earlier if kind is verdict and not f.bits & self._accepted
        ]
        findings = [] if self._liberty is Liberty.RETHINK else earlier.copy()
        left = wanted & ~self._doubted & ~union(finding.bits for finding in findings)
        if self._liberty in (Liberty.REPAIR, Liberty.DOUBT):
            left &= union(f.bits for _, f in self._earlier if self._liberty is Liberty.REPAIR)
        failures = 0
        for _ in range(self._diligence.most_searches):
            if not left:
                break
            cluster = max((each & left for each in self._clusters), key=int.bit_count)
            standing = ((finding, True) for finding in earlier if not cluster & ~finding.bits)
            goal = Goal(cluster, left, self._accepted, shunned)
            finding, is_credible = next(standing, None) or self._explanation(goal)
            is_credible &= self._is_worth_its_length(finding, goal)
            findings += [finding] * is_credible
            failures += not is_credible
            left &= ~(finding.bits if is_credible or failures % _TRIES else cluster)
        return without_redundant(findings, wanted)

    def hidden_gaps(self, theory: Theory) -> list[tuple[Verdict, Condition]]:
        """Missing kernels that `invalid` lines cover already, and would lend their class."""
        gaps = (
            self._finding(each) for kind, each in theory.rejections if kind is Verdict.NO_KERNEL
        )
        hidden = self._having(Verdict.NO_KERNEL) & ~union(finding.bits for finding in gaps)
        cluster = max((each & hidden for each in self._clusters), key=int.bit_count)
        if cluster.bit_count() < _WORTH_A_LINE:
            return []
        finding = self._search.find(Goal(cluster, hidden, self._accepted))
        is_plain = len(finding.condition) == 1 and not finding.bits & self._accepted
        said_so = (finding.bits & self._having(Verdict.NO_KERNEL)).bit_count()
        is_typical = not cluster & ~finding.bits and 2 * said_so > finding.bits.bit_count()
        return [(Verdict.NO_KERNEL, finding.condition)] * (is_plain and is_typical)

    def _obvious_terms(self, index: int) -> list[Term]:
        """The argument that the schema says is returned."""
        mark = self._schema.returns[index].mark
        return [Term(p.name) for p in self._schema.arguments if p.is_written and p.mark == mark]

    @functools.cached_property
    def _successes(self) -> tuple[NDArray[np.intp], Batch]:
        places = np.flatnonzero(self._verdicts == Verdict.ACCEPTED)
        return places, Batch(self._batch.space, self._batch.measures, self._batch.rows[places])

    def _fit(self, term: Term, seen: Dtypes) -> int:
        places, successes = self._successes
        dtypes = np.zeros_like(seen)
        dtypes[places] = successes.dtypes(term)
        return _agreement(dtypes, seen)

    def _result_rule(self, index: int) -> ResultRule:
        seen = self._dtypes[:, index]
        needed = bits_of(seen != UNDEFINED)
        if not needed:
            return ResultRule(Term("none"))
        if not self._schema.returns[index].is_list:
            needed = self._accepted
        needed = needed & ~self._doubted or needed
        for rule in [
            *map(ResultRule, self._obvious_terms(index)),
            *self._results[index:][:1],
        ]:
            if not needed & ~_agreement(rule.dtypes(self._batch), seen):
                rivals = [term for term in rule.rivals if not needed & ~self._fit(term, seen)]
                return ResultRule(rule.usual, rule.exceptions, rivals)
        if self._liberty in (Liberty.REPAIR, Liberty.DOUBT):
            return self._results[index]
        fits: dict[Term, int] = {}
        fitting: list[Term] = []
        constants = [DTYPE_NAMES[d] for d in np.flatnonzero(np.bincount(seen)) if d != UNDEFINED]
        terms = self._candidates.result_terms(tuple(constants))
        for term, cost in terms.items():
            if fitting and (cost > terms[fitting[0]] + _RIVAL_MARGIN or len(fitting) > _RIVALS):
                break
            fits[term] = self._fit(term, seen)
            if not needed & ~fits[term]:
                fitting.append(term)
        if fitting:
            return ResultRule(fitting[0], rivals=fitting[1:])
        misfits = needed & ~max(fits.values(), key=int.bit_count)
        for _ in range(_MOST_TRACED_RESULTS):
            traced = self._composite and self._composite.result(self._first_row(misfits), index)
            if not traced or traced in fits:
                break
            terms, fits[traced] = terms | {traced: 2.0}, self._fit(traced, seen)
            if not (misfits := needed & ~fits[traced]):
                return ResultRule(traced)
        rule = self._with_exceptions(terms, fits, needed)
        if len(rule.exceptions) > 1:
            # Better to decline some unusual calls than to explain them at length.
            usual = needed & bits_of(self._batch.is_common())
            plain = self._with_exceptions(terms, fits, usual) if usual else rule
            return min(rule, plain, key=lambda each: len(each.exceptions))
        return rule

    def _with_exceptions(self, terms: Costed, fits: dict[Term, int], needed: int) -> ResultRule:
        def best_for(calls: int) -> Term:
            """A term that also fits many other calls needs a simpler condition."""

            def merit(term: Term) -> float:
                share = (fits[term] & calls).bit_count() / calls.bit_count()
                overall = (fits[term] & needed).bit_count() / needed.bit_count()
                return share * (1 + 0.15 * overall) / (30 + terms[term])

            return max(fits, key=merit)

        rule = ResultRule(best_for(needed))
        wrong = needed & ~fits[rule.usual]
        for _ in range(_MOST_EXCEPTIONS):
            term = best_for(wrong) if wrong else rule.usual
            wanted, barred = wrong & fits[term], needed & ~fits[term]
            if not wanted:
                break
            finding = self._find(goal := Goal(wanted, wanted, barred))
            is_simple = _on_dtypes(finding.condition) <= _MOST_DTYPES_OF_AN_EXCEPTION
            if is_simple and _is_credible(finding, goal):
                rule.exceptions.append((term, finding.condition))
                needed &= ~finding.bits
            wrong &= ~(finding.bits if is_simple else wanted)
        return rule

    def _doubts_around(self, mistakes: int) -> list[Finding]:
        if not mistakes & ~self._doubted:
            return without_redundant(self._doubts, mistakes)
        shares = shares_of(self._batch, self._accepted & ~mistakes, self._diligence.base_loss)
        causes = [each & mistakes for each in self._clusters if each & mistakes]
        return Doubter(self._search, self._batch, shares, self._diligence).doubts(
            causes, self._doubts
        )

    def theory(self) -> Theory:
        theory = Theory([self._result_rule(index) for index in range(len(self._schema.returns))])
        self._results = theory.results
        invalid, no_kernel = self._having(Verdict.INVALID), self._having(Verdict.NO_KERNEL)
        refusals = self._rejections(Verdict.INVALID, invalid, no_kernel)
        open_gaps = no_kernel & ~union(finding.bits for finding in refusals)
        gaps = self._rejections(Verdict.NO_KERNEL, open_gaps, 0)
        theory.rejections += [(Verdict.INVALID, finding.condition) for finding in refusals]
        theory.rejections += [(Verdict.NO_KERNEL, finding.condition) for finding in gaps]
        mistakes = bits_of(theory.mistakes(self._batch, self._observations))
        theory.erratic = [each.condition for each in self._doubts_around(mistakes)]
        theory.effort = self._search.effort if "_search" in vars(self) else 0
        return theory
