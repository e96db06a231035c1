"""Rewrites conditions more briefly, without changing which calls they reject together."""

from collections import defaultdict

from tinfer.tables.dtype_sets import EVERYTHING, describe_set, parse_set
from tinfer.tables.dtype_syntax import Condition, Literal, Member, Term

_TORCH_DTYPES = EVERYTHING & ~parse_set("f4e2m1|str")


def _united(one: Condition, other: Condition) -> Condition | None:
    """The one condition for two that differ only in a set of dtypes."""
    match [each for each in one if each not in other], [each for each in other if each not in one]:
        case [Member(term) as first], [Member() as second] if second.term == term:
            mask = (first.mask | second.mask) & _TORCH_DTYPES
            both = Member(term, describe_set(mask, _TORCH_DTYPES & ~mask))
            return tuple(both if each == first else each for each in one)
    return None


def merged(conditions: list[Condition]) -> list[Condition]:
    kept: list[Condition] = []
    for condition in conditions:
        for i, earlier in enumerate(kept):
            if united := _united(earlier, condition):
                kept[i] = united
                break
        else:
            kept.append(condition)
    return kept


def shortened(conditions: list[Condition], rejections: list[Condition]) -> list[Condition]:
    """A set need not mind the dtypes that another of the rejections takes whatever else holds."""

    def shorten(literal: Literal, condition: Condition) -> Literal:
        if not isinstance(literal, Member) or len(condition) == 1:
            return literal
        minded = _TORCH_DTYPES & ~settled[literal.term]
        text = describe_set(literal.mask & minded, ~literal.mask & minded)
        is_shorter = text and text.count("|") < literal.dtypes.count("|")
        return Member(literal.term, text) if is_shorter else literal

    settled: dict[Term, int] = defaultdict(int)
    for first, *others in rejections:
        if isinstance(first, Member) and not others:
            settled[first.term] |= first.mask
    return [tuple(shorten(each, condition) for each in condition) for condition in conditions]
