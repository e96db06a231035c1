"""A row's conditions in words for people, as the patterns of src/rules/kit/call.h."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tinfer.tables.dtype_sets import EVERYTHING, NAMED_SETS
from tinfer.tables.dtype_syntax import OPERANDS, Condition, Literal, Measure, Member, Relation, Term
from tinfer.tables.schema import Schema

# An error has eight numbers, and one is for the condition's own text.
_MOST_HOLES = 7
_MOST_LISTED = 12
_NONE = NAMED_SETS["none"]
_ORDINARY = EVERYTHING & ~NAMED_SETS["exotic"] & ~_NONE


class Device:
    """A hole for the name of the target's device."""


# A term stands for its dtypes in the call, and an int for a fixed set of dtypes.
Hole = Term | int | type[Device]


@dataclass(frozen=True)
class Text:
    """Its pieces stay apart, since thousands of messages are made of a few hundred."""

    pieces: tuple[str, ...] = ()
    holes: tuple[Hole, ...] = ()

    def __add__(self, other: "Text | str") -> "Text":
        other = _words(other) if isinstance(other, str) else other
        return Text(self.pieces + other.pieces, self.holes + other.holes)

    def __radd__(self, words: str) -> "Text":
        return _words(words) + self


def _words(pattern: str, *holes: Hole) -> Text:
    return Text((pattern,), holes)


def _series(items: Iterable[Text]) -> Text:
    *others, last = items
    joined = Text()
    for i, item in enumerate(others):
        joined += item + (", " if i + 1 < len(others) else " and ")
    return joined + last


def _counted(measure: Measure, noun: str) -> str:
    bound = {"==": "", "!=": "other than ", "<": "fewer than ", ">=": "at least "}[measure.operator]
    if measure.value == 0 and measure.operator in ("==", "!="):
        return f"no {noun}s" if measure.operator == "==" else f"{noun}s"
    return f"{bound}{measure.value} {noun}{'' if measure.value == 1 else 's'}"


def _compared(measure: Measure) -> str:
    value, equal = measure.value, measure.operator == "=="
    if value is None:
        return "is None" if equal else "is given"
    if isinstance(value, bool):
        return f"is {value == equal}"
    bound = {"==": "", "!=": "other than ", "<": "below ", ">=": "at least "}[measure.operator]
    # A brace would open a hole.
    return f"is {bound}{json.dumps(value).replace('{', '(')}"


def _measured(measure: Measure) -> str:
    term, names = measure.term, [operand.name for operand in measure.term.operands]
    holds = bool(measure.value) == (measure.operator == "==")
    if not names:
        return f"{term.name} {_compared(measure)}"
    if noun := {"numel": "element", "rank": "dim", "length": "item"}.get(term.name):
        return f"{names[0]} has {_counted(measure, noun)}"
    return {
        "size": f"size {names[-1]} of {names[0]} {_compared(measure)}",
        "stride": f"stride {names[-1]} of {names[0]} {_compared(measure)}",
        "item": f"item {names[-1]} of {names[0]} {_compared(measure)}",
        "axis": f"{names[-1]}, counted from the front, {_compared(measure)}",
        "product": f"the product of {names[0]} {_compared(measure)}",
        "reduced": f"each result is made of {_counted(measure, 'element')} of {names[0]}",
        "kept": f"{names[0]} is reduced to {_counted(measure, 'element')}",
        "wrapped": f"{names[0]} is a {'number' if holds else 'tensor'}",
        "contiguous": f"{names[0]} is {'' if holds else 'non-'}contiguous",
        "ends_in": f"the sizes of {names[0]} {'end' if holds else 'do not end'} in {names[-1]}",
        "same_sizes": f"the sizes of {names[0]} {'equal' if holds else 'depart from'} {names[-1]}",
    }[term.name]


def _weight(literal: Literal) -> int:
    """The clause that weighs most is the fault, and the others are its circumstances."""
    if isinstance(literal, Relation):
        return {"cannot cast to": 4, "differs from": 4, "overflows": 3}.get(literal.verb, 1)
    return 2 if isinstance(literal, Member) else 0


def _goes_unsaid(literal: Literal, said: Text) -> bool:
    """That a tensor has elements is no news, nor is a dtype that the message has told."""
    if isinstance(literal, Member):
        return literal.term in said.holes
    return isinstance(literal, Measure) and _measured(literal).endswith(" has elements")


class Messages:
    """For one row. `conditions` are all of its own, of any kind."""

    def __init__(self, schema: Schema, conditions: list[Condition]) -> None:
        self._schema = schema
        self._conditions = conditions

    def _is_argument(self, term: Term) -> bool:
        return not term.operands and term.name in self._schema.positions

    def _arguments(self, *terms: Term) -> list[Term]:
        leaves = dict.fromkeys(Term(leaf) for term in terms for leaf in term.leaves())
        return [leaf for leaf in leaves if self._is_argument(leaf)]

    def _typed(self, *terms: Term) -> Text:
        """As in `self (i32) and other (f16)`, or for many only their names."""
        arguments = self._arguments(*terms)
        if not arguments:
            return _words("these arguments")
        if len(arguments) > 4:
            return _series(_words(each.name) for each in arguments)
        return _series(_words(each.name + " ({A})", each) for each in arguments)

    def _is_list(self, term: Term) -> bool:
        schema = self._schema
        return self._is_argument(term) and schema.arguments[schema.positions[term.name]].is_list

    def _give(self, term: Term) -> Text:
        return self._typed(term) + (" gives" if len(self._arguments(term)) == 1 else " give")

    def _is(self, term: Term) -> Text:
        if self._is_argument(term):
            return _words(term.name + (" holds {A}" if self._is_list(term) else " is {A}"), term)
        if term.name == OPERANDS:
            return _words("the arguments are {A}", term)
        return self._give(term) + _words(" {D}", term)

    def _fact(self, literal: Literal) -> Text:
        if isinstance(literal, Measure):
            return _words(_measured(literal))
        if isinstance(literal, Member):
            return self._is(literal.term)
        if literal.verb == "overflows":
            return _words(literal.left.name + " is out of the range of {A}", literal.right)
        if literal.verb == "matches":
            return "it gets " + self._typed(literal.left, literal.right)
        return self._is(literal.left) + " while " + self._is(literal.right)

    def _allowed(self, fault: Member, condition: Condition) -> int:
        """What no condition refuses in the same circumstances; 0 where that is no help."""
        allowed = _ORDINARY
        for other in self._conditions:
            for each in other:
                if not isinstance(each, Member) or each.term != fault.term:
                    continue
                if set(other) - {each} <= set(condition) - {fault}:
                    allowed &= ~each.mask
        # A rule such as float(x) never gives some dtypes, and so no condition refuses those.
        is_direct = self._is_argument(fault.term) or fault.term.name in ("either", "promote")
        is_known = is_direct or fault.dtypes.startswith("not ")
        return allowed if is_known and allowed.bit_count() <= _MOST_LISTED else 0

    def _refused(self, fault: Member, condition: Condition) -> Text:
        if fault.mask == _NONE and not self._is_argument(fault.term):
            return self._is(fault.term)
        if allowed := self._allowed(fault, condition):
            return self._is(fault.term) + _words(", but it takes only {T}", allowed)
        return self._is(fault.term) + ", which it does not take"

    def _unequal(self, left: Term, right: Term) -> Text:
        if not self._is_argument(left):
            left, right = right, left
        if self._is_argument(right):
            left, right = sorted((left, right), key=lambda x: -self._schema.positions[x.name])
            return self._is(left) + ", but " + self._is(right) + "; they must match"
        if self._is_list(left) and self._arguments(right) == [left]:
            return self._is(left) + "; they must match"
        wanted = self._is(left) + _words(", but must be {A}", right)
        return wanted + " for " + self._typed(right) if self._arguments(right) else wanted

    def _invalid(self, fault: Literal, condition: Condition) -> Text:
        if isinstance(fault, Member):
            return self._refused(fault, condition)
        if isinstance(fault, Relation) and fault.verb == "differs from":
            return self._unequal(fault.left, fault.right)
        if isinstance(fault, Relation) and fault.verb == "cannot cast to":
            right = self._typed(fault.right) if self._is_argument(fault.right) else None
            return (
                self._is(fault.left)
                + ", which cannot be cast to "
                + (right or _words("{A}", fault.right))
            )
        if isinstance(fault, Relation) and fault.verb == "overflows":
            return self._fact(fault)
        return "it takes no call in which " + self._fact(fault)

    def _no_kernel(self, fault: Literal, condition: Condition) -> Text:
        start = _words("{s} has no kernel for ", Device)
        if not isinstance(fault, Member):
            return start + "a call in which " + self._fact(fault)
        arguments = self._arguments(fault.term)
        said = start + _words("{A}", fault.term)
        if len(arguments) > 1 and fault.term.name != "either":
            said += ", which " + self._give(fault.term)
        elif self._is_argument(fault.term) and self._schema.positions[fault.term.name]:
            said += f" in {fault.term.name}"
        if allowed := self._allowed(fault, condition):
            said += _words("; it takes {A}", allowed)
        return said

    def _with_circumstances(self, said: Text, literals: list[Literal], lead: str) -> Text:
        """Those that an error has no room for are only alluded to."""
        facts: list[Text] = []
        for fact in dict.fromkeys(map(self._fact, literals)):
            if sum(len(each.holes) for each in (said, *facts, fact)) > _MOST_HOLES:
                facts.append(_words("the other arguments are as they are"))
                break
            facts.append(fact)
        return said + lead + _series(facts) if facts else said

    def message(self, status: str, condition: Condition) -> Text:
        if status == "TINFER_NO_RULE":
            unknown = _words("it is not known what the kernel does")
            return self._with_circumstances(unknown, list(condition), " when ")
        fault = max(condition, key=_weight)
        describe = self._invalid if status == "TINFER_INVALID" else self._no_kernel
        said = describe(fault, condition)
        if len(said.holes) > _MOST_HOLES:
            said = _words("it does not take these dtypes together")
        others = [each for each in condition if each != fault and not _goes_unsaid(each, said)]
        return self._with_circumstances(said, others, " (here ") + ")" if others else said
