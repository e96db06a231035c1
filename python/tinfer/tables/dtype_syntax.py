"""The dtype rules and conditions of a typing table, read from their text. See docs/rules.md."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from tinfer.tables.dtype_sets import parse_set

# The rules of src/rules/kit/dtype_vocabulary.h that turn one dtype into another.
UNARY_RULES = (
    "float",
    "long",
    "real",
    "complex",
    "bool_unless_byte",
    "opmath",
    "accumulation",
    "double",
    "number",
    "quantized",
    "underlying",
)
OPERANDS = "operands"  # in a condition: all the tensor and dtype arguments
UNDECIDED = "_"  # in a `dtype` line: a later line gives this return's rule
ITEMWISE = "itemwise"  # each item of a list has the dtype that another operator gives it
BY_SHAPE = "by_shape"  # the shape rule gives the dtype
NOTHING = "nothing"  # the `dtype` line of an operator with no returns


class Term(NamedTuple):
    """A name, or a function of terms. It stands for a dtype or, in a `Measure`, for a number."""

    name: str
    operands: tuple["Term", ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.operands))})" if self.operands else self.name

    def leaves(self) -> list[str]:
        return [leaf for term in self.operands for leaf in term.leaves()] or [self.name]


@dataclass(frozen=True)
class Member:
    """`self is integral|b8`; for a list, any of its items is."""

    term: Term
    dtypes: str

    def __str__(self) -> str:
        return f"{self.term} is {self.dtypes}"

    @property
    def mask(self) -> int:
        return parse_set(self.dtypes)


@dataclass(frozen=True)
class Relation:
    """`self differs from mat2`. No relation holds where either side is none."""

    left: Term
    verb: str
    right: Term

    def __str__(self) -> str:
        return f"{self.left} {self.verb} {self.right}"


VERBS = ("differs from", "matches", "cannot cast to", "can cast to", "overflows")


@dataclass(frozen=True)
class Measure:
    """`numel(self) != 0`, `p < 0`, `mode == "floor"`: what is no dtype, against a constant."""

    term: Term
    operator: str
    value: bool | int | float | str | None

    def __str__(self) -> str:
        value = json.dumps(self.value) if isinstance(self.value, str) else self.value
        return f"{self.term} {self.operator} {value}"


Literal = Member | Relation | Measure
Condition = tuple[Literal, ...]

_TOKEN = re.compile(r"-?\w+|\S")
_MEASURE = re.compile(r"(.+?) (==|!=|<|>=) (.+)")
_RELATION = re.compile(f"(.+) ({'|'.join(VERBS)}) (.+)")
_WORDS = {"None": None, "True": True, "False": False, "inf": float("inf"), "-inf": float("-inf")}


def _terms(tokens: list[str]) -> tuple[Term, ...]:
    terms = []
    while True:
        name = tokens.pop()
        operands: tuple[Term, ...] = ()
        if not re.fullmatch(r"-?\w+", name):
            raise IndexError
        if tokens[-1] == "(":
            tokens.pop()
            operands = _terms(tokens)
        terms.append(Term(name, operands))
        separator = tokens.pop()
        if separator == ")":
            return tuple(terms)
        if separator != ",":
            raise IndexError


@lru_cache(maxsize=1 << 14)
def parse_terms(text: str) -> tuple[Term, ...]:
    tokens = [")", *reversed(_TOKEN.findall(text))]
    try:
        terms = _terms(tokens)
        if not tokens:
            return terms
    except IndexError:
        pass
    raise ValueError(f"cannot read the rule {text!r}")


def parse_term(text: str) -> Term:
    term, *others = parse_terms(text)
    if others:
        raise ValueError(f"{text!r} is more than one rule")
    return term


def _literal(text: str) -> Literal:
    if match := _MEASURE.fullmatch(text):
        value = _WORDS[match[3]] if match[3] in _WORDS else json.loads(match[3])
        return Measure(parse_term(match[1]), match[2], value)
    if match := _RELATION.fullmatch(text):
        return Relation(parse_term(match[1]), match[2], parse_term(match[3]))
    term, found, dtypes = text.partition(" is ")
    if not found:
        raise ValueError(f"cannot read the condition {text!r}")
    return Member(parse_term(term), dtypes)


def parse_condition(text: str) -> Condition:
    return tuple(map(_literal, text.split(" and "))) if text else ()


def format_condition(condition: Condition) -> str:
    return " and ".join(map(str, condition))


def parse_dtype_line(text: str) -> tuple[tuple[Term, ...], Condition]:
    """The rule of each return, and the condition under which the line holds."""
    rules, _, condition = text.partition(" when ")
    return parse_terms(rules), parse_condition(condition)
