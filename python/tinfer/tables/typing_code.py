"""Turns the dtype facts of a row into the body of a C `typing_rule` (src/rules/kit/row.h).

Bodies name arguments by position alone, so that rows with the same facts share one function.
"""

import json
import math
from collections.abc import Iterable

from tinfer.tables.dtype_sets import DTYPE_NUMBERS
from tinfer.tables.dtype_syntax import (
    BY_SHAPE,
    ITEMWISE,
    NOTHING,
    OPERANDS,
    UNARY_RULES,
    UNDECIDED,
    Condition,
    Literal,
    Measure,
    Member,
    Relation,
    Term,
    parse_dtype_line,
)
from tinfer.tables.schema import Parameter, Schema
from tinfer.tables.table import Row

DtypeLine = tuple[tuple[Term, ...], Condition]

_RELATIONS = {
    "differs from": "dtypes_differ",
    "matches": "dtypes_match",
    "cannot cast to": "cast_is_unsafe",
    "can cast to": "cast_is_safe",
}


def cheapest_first(condition: Condition) -> list[Literal]:
    """Dtypes are at hand, and settle most calls before anything has to be measured."""
    return sorted(condition, key=lambda literal: isinstance(literal, Measure))


class Body:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.statements: list[str] = []
        self.variables: dict[str, str] = {}

    def keep(self, c_type: str, expression: str) -> str:
        """A variable that is set once, before the statement that first needs it."""
        if expression not in self.variables:
            self.variables[expression] = name = f"t{len(self.variables)}"
            self.statements.append(f"const {c_type} {name} = {expression};")
        return self.variables[expression]

    def parameter(self, term: Term) -> Parameter | None:
        position = None if term.operands else self.schema.positions.get(term.name)
        return None if position is None else self.schema.arguments[position]

    def argument(self, term: Term) -> str:
        if not self.parameter(term):
            raise ValueError(f"{term} is not an argument")
        return f"&args[{self.schema.positions[term.name]}]"

    def positions(self, names: Iterable[str]) -> str:
        known = {self.schema.positions[name] for name in names if name in self.schema.positions}
        return hex(sum(1 << position for position in known))

    def is_lone_tensor(self, term: Term) -> bool:
        parameter = self.parameter(term)
        return bool(parameter and parameter.plain_type == "Tensor")

    def is_lone_operand(self, term: Term) -> bool:
        parameter = self.parameter(term)
        return bool(parameter and parameter.base in ("Tensor", "Scalar") and not parameter.is_list)

    def dtype(self, term: Term) -> str:
        if parameter := self.parameter(term):
            reader = "tensor_dtype" if self.is_lone_tensor(term) else "value_dtype"
            reader = "shared_dtype" if parameter.is_list else reader
            return self.keep("tinfer_dtype", f"{reader}({self.argument(term)})")
        if term.operands:
            return self.keep("tinfer_dtype", self.function(term))
        if term.name == "default":
            return "default_dtype"
        if term.name not in DTYPE_NUMBERS:
            raise ValueError(f"{term} is no argument and no dtype")
        return str(DTYPE_NUMBERS[term.name])

    def function(self, term: Term) -> str:
        match term.name, term.operands:
            case "promote" | "promote_types", _:
                return self.promotion(term)
            case "first", (items,):
                return f"first_dtype({self.argument(items)})"
            case "either", (wanted, second, *others):
                otherwise = Term("either", (second, *others)) if others else second
                return f"rule_either({self.dtype(wanted)}, {self.dtype(otherwise)})"
            case name, (operand,) if name in UNARY_RULES:
                return f"rule_{name}({self.dtype(operand)}, default_dtype)"
        raise ValueError(f"{term} is no dtype rule")

    def promotion(self, term: Term) -> str:
        start = "NO_OPERANDS"
        for operand in term.operands:
            if not self.parameter(operand):
                sources = "0" if term.name == "promote_types" else self.positions(operand.leaves())
                start = f"with_derived({start}, {self.dtype(operand)}, args, {sources})"
        given = self.positions(operand.name for operand in term.operands if not operand.operands)
        if term.name == "promote_types":
            slow = f"rule_promote_types({start}, args, {given})"
        elif len(term.operands) <= 2 and all(map(self.is_lone_operand, term.operands)):
            left, right = (self.argument(term.operands[i]) for i in (0, -1))
            slow = f"rule_promote_pair({left}, {right}, default_dtype)"
        else:
            slow = f"rule_promote({start}, args, {given}, default_dtype)"
        first, *others = term.operands
        if not self.is_lone_tensor(first) or not all(map(self.parameter, others)):
            return slow
        tests = [self.keeps_dtype(term.name, first, other) for other in others]
        tests.append(f"!is_wrapped({self.argument(first)})")
        return f"{' && '.join(tests)} ? {self.dtype(first)} : {slow}"

    def keeps_dtype(self, function: str, tensor: Term, other: Term) -> str:
        """A cheap test, true in the usual calls where `other` promotes `tensor` no further."""
        parameter = self.parameter(other)
        if function == "promote" and parameter and parameter.plain_type == "Scalar":
            return f"absorbs({self.dtype(tensor)}, {self.argument(other)})"
        return f"{self.dtype(tensor)} == {self.dtype(other)}"

    def dtype_set(self, term: Term) -> str | None:
        """The dtypes of a term that stands for several, else None."""
        parameter = self.parameter(term)
        if parameter and parameter.is_list:
            return self.keep("tinfer_dtype_set", f"item_dtypes({self.argument(term)})")
        if term != Term(OPERANDS):
            return None
        typed = [Term(a.name) for a in self.schema.arguments if a.base in ("Tensor", "ScalarType")]
        sets = [self.dtype_set(each) or f"dtype_bit({self.dtype(each)})" for each in typed]
        return self.keep("tinfer_dtype_set", " | ".join(sets))

    def relation(self, relation: Relation) -> str:
        right = self.dtype(relation.right)
        if relation.verb == "overflows":
            return f"number_overflows({self.argument(relation.left)}, {right})"
        if relation.verb == "differs from" and (items := self.dtype_set(relation.left)):
            return f"items_differ({items}, {right})"
        return f"{_RELATIONS[relation.verb]}({self.dtype(relation.left)}, {right})"

    def quantity(self, term: Term) -> str:
        match term.name, term.operands:
            case _, ():
                return f"measure_value({self.argument(term)})"
            case "wrapped", (tensor,):
                return f"is_wrapped({self.argument(tensor)})"
            case "contiguous", (tensor,):
                return f"has_dense_strides({self.argument(tensor)})"
            case "same_sizes", (tensor, other):
                return f"has_sizes_of({self.argument(tensor)}, {self.argument(other)})"
            case "ends_in", (tensor, other):
                return f"ends_in_sizes({self.argument(tensor)}, {self.argument(other)})"
            case "rank" | "numel" | "length" | "product", (operand,):
                return f"measure_{term.name}({self.argument(operand)})"
            case "reduced" | "kept", (tensor, dims):
                return f"measure_{term.name}({self.argument(tensor)}, {self.argument(dims)})"
            case "size" | "stride" | "item" | "axis", (operand, index):
                place = self.quantity(index) if self.parameter(index) else int(index.name)
                return f"measure_{term.name}({self.argument(operand)}, {place})"
        raise ValueError(f"{term} is nothing that can be measured")

    def measure(self, measure: Measure) -> str:
        value = measure.value
        if value is None:
            test = f"is_none({self.argument(measure.term)})"
        elif isinstance(value, str):
            test = f"string_is({self.argument(measure.term)}, {json.dumps(value)})"
        else:
            number = str(float(value)).replace("inf", "INFINITY") if math.isinf(value) else +value
            comparison = "==" if measure.operator in ("==", "!=") else "<"
            test = f"{self.quantity(measure.term)} {comparison} {number}"
        return test if measure.operator in ("==", "<") else f"!({test})"

    def literal(self, literal: Literal) -> str:
        if isinstance(literal, Relation):
            return self.relation(literal)
        if isinstance(literal, Measure):
            return self.measure(literal)
        if items := self.dtype_set(literal.term):
            return f"({items} & {literal.mask & ~1:#x}U)"
        return f"dtype_in({self.dtype(literal.term)}, {literal.mask:#x}U)"

    def subject(self, literal: Literal) -> tuple[str, int]:
        """The literal as a `condition_test`: its subject's value, and the bits that pass."""
        if not isinstance(literal, Member):
            test = self.literal(literal)
            return f"1 + !!({test.removeprefix('!')})", 1 if test.startswith("!") else 2
        if items := self.dtype_set(literal.term):
            return items, literal.mask & ~1
        return f"dtype_bit({self.dtype(literal.term)})", literal.mask

    def test(self, condition: Condition) -> str:
        return " && ".join(map(self.literal, cheapest_first(condition)))

    def assign(self, index: int, lines: list[DtypeLine]) -> bool:
        """Sets one return's dtype, and tells whether it is a fault for that to be unknown."""
        choices = ""
        for rules, condition in lines:
            if len(rules) != len(self.schema.returns):
                raise ValueError(f"{len(rules)} dtype rules for {len(self.schema.returns)} returns")
            rule = rules[index]
            if rule == Term(UNDECIDED):
                continue
            dtype = "0" if rule in (Term(ITEMWISE), Term(BY_SHAPE)) else self.dtype(rule)
            if condition:
                choices += f"{self.test(condition)} ? {dtype} : "
                continue
            self.statements.append(f"dtypes[{index}] = {choices}{dtype};")
            certain = not choices and (self.is_lone_tensor(rule) or not dtype.startswith("t"))
            return not certain and not self.schema.returns[index].is_list
        raise ValueError(f"return {index} has no dtype rule that always holds")

    def assign_all(self, lines: list[DtypeLine]) -> list[int]:
        """Gives the returns whose dtypes have to be checked."""
        return [i for i in range(len(self.schema.returns)) if self.assign(i, lines)]


def dtype_lines(row: Row) -> list[DtypeLine]:
    return [parse_dtype_line(text) for text in row.lines("dtype") if text != NOTHING]
