"""The dtype facts of a row as data, and what they predict."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Dtypes, Flags
from tinfer.prober.learning.kernel import UNDEFINED, Observation, Verdict
from tinfer.prober.learning.tidying import merged, shortened
from tinfer.tables.dtype_syntax import (
    BY_SHAPE,
    ITEMWISE,
    NOTHING,
    UNDECIDED,
    Condition,
    Measure,
    Term,
    format_condition,
    parse_condition,
    parse_dtype_line,
)
from tinfer.tables.table import Row

# In the order in which the library weighs them.
REJECTION_FACTS = {Verdict.INVALID: "invalid", Verdict.NO_KERNEL: "no-kernel"}


@dataclass(eq=False)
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

    @staticmethod
    def of(row: Row) -> "Theory | None":
        """None for a row whose dtypes have no rule of their own."""
        if row.lines("dtype") in ([], [BY_SHAPE], [ITEMWISE]):
            return None
        *exceptions, (usual, _) = map(parse_dtype_line, row.lines("dtype"))
        results = [
            ResultRule(
                term, [(terms[i], when) for terms, when in exceptions if terms[i].name != UNDECIDED]
            )
            for i, term in enumerate(usual[: len(row.schema.returns)])
        ]
        rejections = [
            (verdict, parse_condition(each.condition))
            for verdict, fact in REJECTION_FACTS.items()
            for each in row.rejections(fact)
        ]
        return Theory(results, rejections, [*map(parse_condition, row.lines("erratic"))])

    def conditions(self) -> list[Condition]:
        exceptions = [condition for rule in self.results for _, condition in rule.exceptions]
        return [*exceptions, *(condition for _, condition in self.rejections), *self.erratic]

    def measures(self) -> list[Measure]:
        return [each for line in self.conditions() for each in line if isinstance(each, Measure)]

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
        """All but the rejections, whose classes of exception only the evidence tells."""
        erratic = shortened(merged(self.erratic), [condition for _, condition in self.rejections])
        return {"dtype": self._dtype_lines(), "erratic": [*map(format_condition, erratic)]}

    def is_erratic(self, batch: Batch) -> Flags:
        return batch.satisfies_any(self.erratic)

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
