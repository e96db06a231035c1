"""Whether another release's row holds here too. Most do, and testing costs less than learning."""

from collections import Counter

from tinfer.prober.learning.domain import EXOTIC_FAMILIES
from tinfer.prober.learning.fresh_bases import FreshBases
from tinfer.prober.learning.inquiry import Inquiry
from tinfer.prober.learning.theory import REJECTION_FACTS, Theory
from tinfer.prober.target import accelerators
from tinfer.tables.dtype_sets import parse_set
from tinfer.tables.dtype_syntax import OPERANDS, Member, format_condition, parse_condition
from tinfer.tables.table import Row

_PATHS_SWEPT = 2
_LEAST_AGREEMENT = 0.25


def unknown_dtypes(row: Row) -> int:
    conditions = map(parse_condition, row.lines("unknown"))
    alone = (first for first, *others in conditions if not others and isinstance(first, Member))
    return next((each.mask for each in alone if each.term.name == OPERANDS), 0)


def _has_its_classes(row: Row, theory: Theory, inquiry: Inquiry) -> bool:
    """Each line's class of exception must be frequent among the calls that it alone rejects."""
    rejecting = theory.rejecting(inquiry.tried())
    alone, observations = rejecting.sum(axis=0) == 1, inquiry.evidence.observations
    lines = (each for fact in REJECTION_FACTS.values() for each in row.rejections(fact))
    for line, holds in zip(lines, rejecting, strict=True):
        raised = Counter(observations[i].exception for i in (holds & alone).nonzero()[0])
        if raised[line.exception] < _LEAST_AGREEMENT * raised.total():
            return False
    return True


def holds_here(row: Row, theory: Theory, inquiry: Inquiry, fresh: FreshBases) -> bool:
    """`theory` is the row's. Nothing has been tried in `inquiry` yet."""
    inquiry.sweep(range(len(inquiry.space.bases)), _PATHS_SWEPT)
    for family, dtypes in EXOTIC_FAMILIES.items():
        if not parse_set(family) & unknown_dtypes(row) and not accelerators():
            inquiry.evidence.gather(inquiry.probes.everywhere(0, dtypes))
    knows_less = not set(map(format_condition, inquiry.unknown)) <= set(row.lines("unknown"))
    if knows_less or inquiry.refutes(theory) or not inquiry.survives(theory, fresh):
        return False
    return _has_its_classes(row, theory, inquiry)
