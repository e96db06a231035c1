"""The simplest dtype facts that fit what was observed."""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Dtypes, Flags
from tinfer.prober.learning.candidates import Candidates, Costed
from tinfer.prober.learning.kernel import UNDEFINED, Observation, Verdict
from tinfer.prober.learning.search import Finding, Goal, Search, bits_of
from tinfer.tables.dtype_sets import DTYPE_NAMES
from tinfer.tables.dtype_syntax import NOTHING, UNDECIDED, Condition, Term, format_condition

_RIVALS = 6
_RIVAL_MARGIN = 1.6
_MOST_EXCEPTIONS = 5
_MOST_CONDITIONS = 14
_MOST_DOUBTS = 8
_FACTS = {Verdict.INVALID: "invalid", Verdict.NO_KERNEL: "no-kernel"}


@dataclass
class ResultRule:
    """The first exception whose condition holds gives the dtype, and failing that `usual`."""

    usual: Term
    exceptions: list[tuple[Term, Condition]] = field(default_factory=list)
    rivals: list[Term] = field(default_factory=list)  # these fit as well, so far

    def dtypes(self, batch: Batch) -> Dtypes:
        dtypes = batch.dtypes(self.usual)
        for term, condition in reversed(self.exceptions):
            dtypes = np.where(batch.satisfies(condition), batch.dtypes(term), dtypes)
        return dtypes

    def is_disputed(self, batch: Batch) -> Flags:
        disputed = np.zeros(len(batch), np.bool_)
        for rival in self.rivals:
            disputed |= batch.dtypes(rival) != batch.dtypes(self.usual)
        return disputed


@dataclass
class Theory:
    results: list[ResultRule] = field(default_factory=list)
    rejections: list[tuple[Verdict, Condition]] = field(default_factory=list)
    erratic: list[Condition] = field(default_factory=list)
    effort: int = 0

    def _dtype_lines(self) -> list[str]:
        # Returns with the same exceptions share their lines.
        sharing = defaultdict(list)
        for rule in self.results:
            sharing[tuple(condition for _, condition in rule.exceptions)].append(rule)
        lines = []
        for conditions, rules in sharing.items():
            for i, condition in enumerate(conditions):
                terms = (r.exceptions[i][0] if r in rules else UNDECIDED for r in self.results)
                lines.append(f"{', '.join(map(str, terms))} when {format_condition(condition)}")
        return [*lines, ", ".join(str(rule.usual) for rule in self.results) or NOTHING]

    def facts(self) -> dict[str, list[str]]:
        facts = {"dtype": self._dtype_lines(), "erratic": [*map(format_condition, self.erratic)]}
        for verdict, condition in self.rejections:
            facts.setdefault(_FACTS[verdict], []).append(format_condition(condition))
        return facts

    def is_erratic(self, batch: Batch) -> Flags:
        holds = map(batch.satisfies, self.erratic)
        return functools.reduce(operator.or_, holds, np.zeros(len(batch), np.bool_))

    def rejecting(self, batch: Batch) -> Flags:
        """A row for each rejection."""
        holds = [batch.satisfies(condition) for _, condition in self.rejections]
        return np.array(holds, np.bool_).reshape(len(holds), len(batch))

    def mistakes(self, batch: Batch, observations: list[Observation]) -> Flags:
        verdicts, dtypes = tabulate(observations, len(self.results))
        is_rejected = self.rejecting(batch).any(axis=0)
        wrong = is_rejected == (verdicts == Verdict.ACCEPTED)
        for rule, seen in zip(self.results, dtypes.T, strict=True):
            wrong |= (seen != UNDEFINED) & (seen != rule.dtypes(batch))
        mistakes: Flags = wrong & (is_rejected | ~self.is_erratic(batch))
        return mistakes


def tabulate(observations: list[Observation], returns: int) -> tuple[NDArray[np.uint8], Dtypes]:
    nothing = (UNDEFINED,) * returns
    verdicts = np.array([each.verdict for each in observations], np.uint8)
    dtypes = np.array([each.dtypes or nothing for each in observations], np.uint8)
    return verdicts, dtypes.reshape(len(observations), returns)


def _union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


def _without_redundant(findings: list[Finding], needed: int) -> list[Finding]:
    for finding in sorted(findings, key=lambda each: (each.bits & needed).bit_count()):
        others = [other for other in findings if other is not finding]
        if not finding.bits & needed & ~_union(other.bits for other in others):
            findings = others
    return findings


class Theorist:
    """Makes one theory from one body of observations."""

    def __init__(
        self, batch: Batch, observations: list[Observation], candidates: Candidates, earlier: Theory
    ):
        self._batch, self._candidates, self._observations = batch, candidates, observations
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

    def _having(self, verdict: Verdict) -> int:
        return bits_of(self._verdicts == verdict)

    def _give_up(self, unexplained: int) -> list[Condition]:
        """Covers these calls with few conditions, at the price of unusual calls that were valid."""
        conditions: list[Condition] = []
        if not unexplained:
            return conditions
        usual = bits_of(self._batch.is_everyday())
        while unexplained:
            barred = self._accepted & ~unexplained
            if len(conditions) > _MOST_DOUBTS // 2:
                usual &= bits_of(self._batch.is_like_base())
            finding = self._search.find(Goal(unexplained, unexplained, barred & usual, barred))
            conditions.append(finding.condition if len(conditions) < 2 * _MOST_DOUBTS else ())
            unexplained &= ~finding.bits if conditions[-1] else 0
        return conditions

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
            finding = next(standing, None) or self._search.find(goal)
            if finding.condition and not finding.bits & self._accepted:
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
        return bits_of(dtypes == seen)

    def _result_rule(self, index: int) -> ResultRule:
        seen = self._dtypes[:, index]
        needed = bits_of(seen != UNDEFINED)
        if not needed:
            return ResultRule(Term("none"))
        for rule in [
            *map(ResultRule, self._obvious_terms(index)),
            *self._earlier_results[index:][:1],
        ]:
            if not needed & bits_of(rule.dtypes(self._batch) != seen):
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
        return self._with_exceptions(terms, fits, needed)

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
            finding = self._search.find(Goal(wanted, wanted, barred))
            if finding.condition and not finding.bits & barred:
                rule.exceptions.append((term, finding.condition))
                needed &= ~finding.bits
            wrong &= ~finding.bits
        return rule

    def theory(self) -> Theory:
        theory = Theory([self._result_rule(index) for index in range(len(self._schema.returns))])
        invalid, no_kernel = self._having(Verdict.INVALID), self._having(Verdict.NO_KERNEL)
        refusals = self._rejections(Verdict.INVALID, invalid, no_kernel)
        no_kernel &= ~_union(finding.bits for finding in refusals)
        gaps = self._rejections(Verdict.NO_KERNEL, no_kernel, 0)
        theory.rejections += [(Verdict.INVALID, finding.condition) for finding in refusals]
        theory.rejections += [(Verdict.NO_KERNEL, finding.condition) for finding in gaps]
        theory.erratic = self._give_up(bits_of(theory.mistakes(self._batch, self._observations)))
        theory.effort = self._search.effort if "_search" in vars(self) else 0
        return theory
