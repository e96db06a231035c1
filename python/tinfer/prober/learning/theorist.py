"""Finds the simplest theory that fits a body of observations."""

import functools
import math
import operator
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Dtypes
from tinfer.prober.learning.candidates import Candidates, Costed
from tinfer.prober.learning.kernel import UNDEFINED, Observation, Verdict
from tinfer.prober.learning.search import Finding, Goal, Search, bits_of
from tinfer.prober.learning.space import FIRST_SLOT
from tinfer.prober.learning.theory import ResultRule, Theory, tabulate
from tinfer.tables.dtype_sets import DTYPE_NAMES
from tinfer.tables.dtype_syntax import Condition, Term

_RIVALS = 6
_RIVAL_MARGIN = 1.6
_MOST_EXCEPTIONS = 5
_MOST_CONDITIONS = 14
_MOST_COST = 14
_MOST_DOUBTS = 3  # before more valid calls are given up to keep the list short
# How many calls a condition of each length must explain, or it is taken for a coincidence.
_SUPPORT = (None, 1, 1, 3, 10, 30)


class TooIntricateError(Exception):
    """A theory takes more searches than were allowed."""


def _is_credible(finding: Finding, explained: int, barred: int) -> bool:
    needed = _SUPPORT[len(finding.condition)]
    support = (finding.bits & explained).bit_count()
    is_plausible = needed is not None and support >= needed and finding.cost <= _MOST_COST
    return is_plausible and not finding.bits & barred


def _agreement(dtypes: Dtypes, seen: Dtypes) -> int:
    """Any dtype will do for an undefined tensor, but a rule that gives none declines."""
    return bits_of((dtypes == seen) | ((seen == UNDEFINED) & (dtypes != 0)))


def _union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


def _without_redundant(findings: list[Finding], needed: int) -> list[Finding]:
    for finding in sorted(findings, key=lambda each: (each.bits & needed).bit_count()):
        others = [other for other in findings if other is not finding]
        if not finding.bits & needed & ~_union(other.bits for other in others):
            findings = others
    return findings


class Theorist:
    def __init__(
        self, batch: Batch, observations: list[Observation], candidates: Candidates, earlier: Theory
    ):
        self._batch, self._candidates, self._observations = batch, candidates, observations
        self.searches_left = math.inf
        self._earlier_results = earlier.results
        self._earlier = [
            (verdict, Finding(condition, bits_of(batch.satisfies(condition))))
            for verdict, condition in earlier.rejections
        ]
        self._schema = batch.space.schema
        self._verdicts, self._dtypes = tabulate(observations, len(self._schema.returns))
        self._accepted = self._having(Verdict.ACCEPTED)

    @functools.cached_property
    def _search(self) -> Search:
        return Search(self._batch, self._candidates)

    def _find(self, goal: Goal) -> Finding:
        self.searches_left -= 1
        if self.searches_left < 0:
            raise TooIntricateError
        return self._search.find(goal)

    def _having(self, verdict: Verdict) -> int:
        return bits_of(self._verdicts == verdict)

    def _give_up(self, unexplained: int) -> list[Condition]:
        """Covers these calls with few conditions, at the price of some valid ones: first those
        with the same dtypes, then unusual ones, then all with mixed dtypes, and last everything."""
        if not unexplained:
            return []
        batch = self._batch
        choices = [row.tobytes() for row in batch.rows[:, FIRST_SLOT:]]
        doubted = {each for i, each in enumerate(choices) if unexplained >> i & 1}
        others = bits_of(np.array([each not in doubted for each in choices]))
        usual, unmixed = bits_of(batch.is_common()), bits_of(batch.is_like_base())
        samples = bits_of(batch.is_base())
        conditions: list[Condition] = []
        valid = self._accepted & ~unexplained
        for spared in (others & (usual | unmixed), others & usual, others & usual & unmixed, 0):
            for _ in range(_MOST_DOUBTS):
                if unexplained:
                    goal = Goal(unexplained, unexplained, valid & (spared | samples), valid)
                    finding = self._find(goal)
                    conditions.append(finding.condition)
                    unexplained &= ~finding.bits
        findings = [Finding(each, bits_of(batch.satisfies(each))) for each in conditions]
        needed = _without_redundant(findings, _union(each.bits for each in findings) & ~valid)
        return [()] if unexplained else [finding.condition for finding in needed]

    def _clusters(self, verdict: Verdict) -> list[int]:
        causes: dict[str, int] = {}
        numbers = np.array([causes.setdefault(o.cause, len(causes)) for o in self._observations])
        having = self._having(verdict)
        return [bits for i in range(len(causes)) if (bits := bits_of(numbers == i) & having)]

    def _rejections(self, verdict: Verdict, wanted: int, shunned: int) -> list[Finding]:
        findings: list[Finding] = []
        clusters, left = self._clusters(verdict), wanted
        earlier = [
            f for kind, f in self._earlier if kind is verdict and not f.bits & self._accepted
        ]
        for _ in range(_MOST_CONDITIONS):
            if not left:
                break
            cluster = max((each & left for each in clusters), key=int.bit_count)
            standing = (finding for finding in earlier if not cluster & ~finding.bits)
            goal = Goal(cluster, left, self._accepted, shunned)
            finding = next(standing, None) or self._find(goal)
            if _is_credible(finding, left, self._accepted):
                findings.append(finding)
            left &= ~finding.bits
        return _without_redundant(findings, wanted)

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
        for rule in [
            *map(ResultRule, self._obvious_terms(index)),
            *self._earlier_results[index:][:1],
        ]:
            if not needed & ~_agreement(rule.dtypes(self._batch), seen):
                rivals = [term for term in rule.rivals if not needed & ~self._fit(term, seen)]
                return ResultRule(rule.usual, rule.exceptions, rivals)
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
            finding = self._find(Goal(wanted, wanted, barred))
            if _is_credible(finding, wanted, barred):
                rule.exceptions.append((term, finding.condition))
                needed &= ~finding.bits
            wrong &= ~finding.bits
        return rule

    def _bugs(self) -> int:
        """Internal assertions that fail for some sizes, with dtypes that others are given."""
        choices = [row.tobytes() for row in self._batch.rows[:, FIRST_SLOT:]]
        pairs = list(zip(choices, self._observations, strict=True))
        accepted = {each for each, seen in pairs if seen.verdict is Verdict.ACCEPTED}
        return bits_of(np.array([seen.is_assertion and each in accepted for each, seen in pairs]))

    def theory(self) -> Theory:
        theory = Theory([self._result_rule(index) for index in range(len(self._schema.returns))])
        invalid, no_kernel = self._having(Verdict.INVALID), self._having(Verdict.NO_KERNEL)
        refusals = self._rejections(Verdict.INVALID, invalid, no_kernel)
        no_kernel &= ~_union(finding.bits for finding in refusals)
        gaps = self._rejections(Verdict.NO_KERNEL, no_kernel, 0)
        theory.rejections += [(Verdict.INVALID, finding.condition) for finding in refusals]
        theory.rejections += [(Verdict.NO_KERNEL, finding.condition) for finding in gaps]
        mistakes = bits_of(theory.mistakes(self._batch, self._observations))
        theory.erratic = self._give_up(mistakes & ~self._bugs())
        theory.effort = self._search.effort if "_search" in vars(self) else 0
        return theory
