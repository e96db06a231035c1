"""Finds the usual calls of a row, in which its conditions need not be weighed.

In a usual call one argument, the leader, has a usual dtype: a standard float, integer or bool,
or c64 or c128.
Each other argument has that dtype too, or one of a fixed few, or is a number that fits it.
Evaluating a row over sets of dtypes then shows that most of its conditions cannot hold. Where this
cannot tell, it says "anything", which is safe. tests/engine/usual_calls.c holds it to the C rules.
"""

from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from tinfer.tables.dtype_sets import DTYPE_NUMBERS, EVERYTHING, members, parse_set
from tinfer.tables.dtype_syntax import OPERANDS, Condition, Literal, Measure, Member, Relation, Term
from tinfer.tables.schema import Parameter, Schema

NONE, BOOL, I64, F32, F64 = map(parse_set, ("none", "b8", "i64", "f32", "f64"))
FLOAT, COMPLEX = parse_set("float"), parse_set("complex")
C64, C128 = parse_set("c64"), parse_set("c128")
REAL, WIDE = parse_set("float|int|b8"), parse_set("float|i32|i64")
USUAL = REAL | C64 | C128


def _typed(schema: Schema) -> list[Parameter]:
    return [a for a in schema.arguments if a.base in ("Tensor", "ScalarType")]


def _is_single(dtypes: int) -> bool:
    return (dtypes & ~NONE).bit_count() <= 1


def _unary(rule: str, dtypes: int) -> int:
    """Holds at least what src/rules/kit/dtype_vocabulary.h gives."""
    floats, wholes, absent = dtypes & FLOAT, dtypes & REAL & ~FLOAT, dtypes & NONE
    pairs = dtypes & COMPLEX
    results = {
        "real": floats | wholes | (F32 if pairs & C64 else 0) | (F64 if pairs & C128 else 0),
        "float": floats | pairs | (FLOAT if wholes else 0),
        "long": floats | pairs | (I64 if wholes else 0),
        "opmath": wholes | pairs | (floats & F64) | (F32 if floats & ~F64 else 0),
        "complex": pairs | (COMPLEX if floats else 0) | (NONE if wholes else 0),
        "double": (F64 if floats | wholes else 0) | (C128 if pairs else 0),
    }
    return EVERYTHING if dtypes & ~(USUAL | NONE) else results.get(rule, EVERYTHING) | absent


@dataclass(frozen=True)
class Usual:
    """An argument that is in none of the collections has the leader's dtype, or is None."""

    schema: Schema
    leader: Parameter
    fixed: dict[str, int]
    may_be_wrapped: frozenset[str] = frozenset()
    dtype: int = F32  # the leader's, as a set of one

    @property
    def typed(self) -> list[Parameter]:
        return _typed(self.schema)

    def _argument(self, argument: Parameter) -> int:
        numbers = I64 | (F64 if self.dtype & FLOAT else 0)
        if argument == self.leader:
            return self.dtype
        if argument.base == "Scalar" and not argument.is_list:
            dtypes = numbers
        elif argument in self.typed:
            dtypes = self.fixed.get(argument.name, self.dtype)
            dtypes |= numbers if argument.name in self.may_be_wrapped else 0
        else:
            return EVERYTHING
        return dtypes | (NONE if argument.is_optional or argument.is_list else 0)

    def _is_number(self, term: Term) -> bool:
        position = None if term.operands else self.schema.positions.get(term.name)
        return position is not None and (
            term.name in self.may_be_wrapped
            or self.schema.arguments[position].plain_type in ("Scalar", "Scalar?")
        )

    def _promoted(self, term: Term) -> int:
        led = Term(self.leader.name) in term.operands and self.leader.plain_type == "Tensor"
        absorbs = led and term.name == "promote" and self.dtype != BOOL
        kept = [each for each in term.operands if not (absorbs and self._is_number(each))]
        sets = [self.possible(each) for each in kept]
        dtypes = reduce(or_, sets)
        # A wrapped f64 or c128 has the precision of the default dtype.
        if (
            not _is_single(dtypes)
            or dtypes & ~(USUAL | NONE)
            or (dtypes & (F64 | C128) and not led)
        ):
            return EVERYTHING
        return dtypes if all(each & NONE for each in sets) else dtypes & ~NONE

    def possible(self, term: Term) -> int:
        """The dtypes that a term may come to."""
        if not term.operands:
            if term.name in self.schema.positions:
                return self._argument(self.schema.arguments[self.schema.positions[term.name]])
            if term.name == OPERANDS:
                return reduce(or_, map(self._argument, self.typed))
            if term.name in DTYPE_NUMBERS:
                return 1 << DTYPE_NUMBERS[term.name]
            return FLOAT if term.name == "default" else EVERYTHING
        if term.name in ("promote", "promote_types"):
            return self._promoted(term)
        first = self.possible(term.operands[0])
        if term.name == "either" and first & NONE and term.operands[1:]:
            return (first & ~NONE) | self.possible(Term("either", term.operands[1:]))
        return first if term.name in ("either", "first") else _unary(term.name, first)

    def _may_relate(self, relation: Relation) -> bool:
        left, right = (self.possible(term) & ~NONE for term in (relation.left, relation.right))
        if not left or not right:
            return False
        if relation.verb == "overflows":
            fitting = FLOAT if left & F64 else WIDE if self.dtype & WIDE else USUAL
            return bool(left & ~(I64 | F64) or right & ~fitting) or (
                not self._is_number(relation.left) or relation.left.name in self.may_be_wrapped
            )
        if relation.verb == "cannot cast to" and not left & ~REAL and not right & ~FLOAT:
            return False
        return relation.verb in ("matches", "can cast to") or not _is_single(left | right)

    def _may_hold(self, literal: Literal) -> bool:
        if isinstance(literal, Member):
            return bool(self.possible(literal.term) & literal.mask)
        if isinstance(literal, Measure):
            leader = Term("wrapped", (Term(self.leader.name),))
            return literal != Measure(leader, "==", True) or self.leader.plain_type != "Tensor"
        return self._may_relate(literal)

    def left_open(self, conditions: list[Condition]) -> list[Condition]:
        return [each for each in conditions if all(map(self._may_hold, each))]

    def at_each_dtype(self) -> list["Usual"]:
        dtypes = USUAL | (NONE if self.leader.is_optional else 0)
        return [replace(self, dtype=1 << number) for number in members(dtypes)]


def _allowed(argument: Parameter, conditions: list[Condition]) -> int:
    """The real dtypes that no condition bars by themselves."""
    allowed = REAL
    for condition in conditions:
        literals = [literal for literal in condition if not isinstance(literal, Measure)]
        if len(literals) == 1 and isinstance(only := literals[0], Member):
            allowed &= ~only.mask if only.term == Term(argument.name) else REAL
    return allowed


def usual_calls(schema: Schema, conditions: list[Condition]) -> Usual | None:
    """The widest description that leaves no more conditions open than the narrowest."""
    typed = _typed(schema)
    allowed = {argument.name: _allowed(argument, conditions) for argument in typed}
    fixed = {name: dtypes for name, dtypes in allowed.items() if not dtypes & F32}
    free = [argument for argument in typed if argument.name not in fixed]
    leader = next((a for a in free if not a.is_optional), free[0] if free else None)
    if leader is None:
        return None
    usual = Usual(schema, leader, fixed)
    for argument in (each for each in free if each != leader):
        wider = []
        if argument.base == "ScalarType":
            wider = [replace(usual, fixed=usual.fixed | {argument.name: s}) for s in (REAL, FLOAT)]
        elif argument.plain_type == "Tensor" and argument.name == "other":
            wider = [replace(usual, may_be_wrapped=usual.may_be_wrapped | {argument.name})]
        count = len(usual.left_open(conditions))
        usual = next((each for each in wider if len(each.left_open(conditions)) <= count), usual)
    return usual
