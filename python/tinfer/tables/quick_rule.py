"""The C statements that type a row's usual calls (usual_calls.py), with few or no conditions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tinfer.tables.conditions_source import STATUSES, conditions_of
from tinfer.tables.dtype_sets import members
from tinfer.tables.dtype_syntax import Condition, Term, parse_condition
from tinfer.tables.pools import kind_of
from tinfer.tables.schema import Parameter
from tinfer.tables.table import Row
from tinfer.tables.typing_code import Body, dtype_lines
from tinfer.tables.usual_calls import FLOAT, NONE, Usual, usual_calls

# A quick rule that has to test more conditions than this is not worth its size.
_MOST_LEFT_OPEN = 4


@dataclass(frozen=True)
class QuickRule:
    leader: str  # gives the leader's dtype
    usual_dtypes: int  # those that it may have
    tests: list[str]  # of the other arguments
    typing: list[str]
    weighs_conditions: bool

    def statements(self, usual_dtypes: str) -> list[str]:
        """They fill `dtypes`, or go to the label `unusual`."""
        tests = [f"is_usual_among(leader, {usual_dtypes})", *self.tests]
        return [
            f"const uint64_t leader = {self.leader};",
            f"if (UNLIKELY(!({' && '.join(tests)}))) goto unusual;",
            *self.typing,
        ]


def parsed_conditions(row: Row) -> list[Condition]:
    return [parse_condition(each.condition) for each, _ in conditions_of(row)]


def _or_none(index: int, argument: Parameter, test: str) -> str:
    return f"(is_none(&args[{index}]) || {test})" if argument.is_optional else test


def tag_test(index: int, argument: Parameter) -> str:
    value, kind = f"&args[{index}]", kind_of(argument).replace("SYMINT", "INT")
    if argument.is_list:
        return _or_none(
            index, argument, f"holds_list({value}, {kind}, {+argument.has_optional_items})"
        )
    return _or_none(index, argument, f"holds_kind({value}, {kind})")


def _usual_test(usual: Usual, index: int, argument: Parameter, mentioned: set[str]) -> str:
    value = f"&args[{index}]"
    if argument.plain_type in ("Scalar", "Scalar?") and argument.name in mentioned:
        return _or_none(index, argument, f"is_usual_number({value}, leader)")
    if argument not in usual.typed:
        return tag_test(index, argument)
    dtypes = (
        hex(usual.fixed[argument.name]) if argument.name in usual.fixed else "dtype_bit(leader)"
    )
    if argument.is_list:
        test = f"holds_tensors_of({value}, {dtypes}, {+argument.has_optional_items})"
    elif argument.name in usual.may_be_wrapped:
        test = f"is_alike_or_wrapped({value}, leader)"
    elif argument.name in usual.fixed:
        test = f"is_usual_among(raw_dtype({value}, {kind_of(argument)}), {dtypes})"
    else:
        test = f"(leader && raw_dtype({value}, {kind_of(argument)}) == leader)"
    return _or_none(index, argument, test)


def _plain_dtypes(
    usual: Usual, rules: Sequence[Term], cases: list[Usual]
) -> tuple[list[str], list[Usual]]:
    """Statements that give each return the leader's dtype or a fixed one, if that is right for f32;
    and the cases in which they are right."""
    known = [usual.possible(rule) for rule in rules]
    if not all(dtypes.bit_count() == 1 and dtypes != NONE for dtypes in known):
        return [], []
    statements = []
    for i, (rule, dtypes) in enumerate(zip(rules, known, strict=True)):
        follows = all(c.possible(rule) == c.dtype for c in cases if c.dtype & FLOAT)
        cases = [c for c in cases if c.possible(rule) == (c.dtype if follows else dtypes)]
        statements.append(f"dtypes[{i}] = {'leader' if follows else members(dtypes)[0]};")
    return statements, cases


def quick_rule(row: Row) -> QuickRule | None:
    conditions = parsed_conditions(row)
    schema, lines = row.schema, dtype_lines(row)
    usual = usual_calls(schema, conditions)
    if usual is None or len(left_open := usual.left_open(conditions)) > _MOST_LEFT_OPEN:
        return None
    lines = [(rules, when) for rules, when in lines if usual.left_open([when])]
    rules = lines[0][0] if len(lines) == 1 and not lines[0][1] else None
    cases = [
        case
        for case in usual.at_each_dtype()
        if set(case.left_open(conditions)) <= set(left_open)
        and [line for line in dtype_lines(row) if case.left_open([line[1]])] == lines
    ]
    body = Body(schema)
    for condition in left_open:
        test = body.test(condition)
        body.statements.append(f"if (UNLIKELY({test})) goto unusual;")
    plain, plain_cases = _plain_dtypes(usual, rules or (), cases)
    # Promotion is slow, and any other rule costs less than leaving out a dtype would.
    if plain and (plain_cases == cases or "promote" in " ".join(row.lines("dtype"))):
        body.statements += plain
        cases = plain_cases
    else:
        doubtful = body.assign_all(lines)
        body.statements += [f"if (UNLIKELY(!dtypes[{i}])) goto unusual;" for i in doubtful]
    mentioned = {
        word
        for fact in ("dtype", *STATUSES)
        for word in re.findall(r"\w+", " ".join(row.lines(fact)))
    }
    place = schema.positions[usual.leader.name]
    reader = "first_" if usual.leader.is_list else "optional_" * usual.leader.is_optional
    tests = [
        _usual_test(usual, i, argument, mentioned)
        for i, argument in enumerate(schema.arguments)
        if i != place or argument.is_list
    ]
    if usual.leader.plain_type == "Tensor" and mentioned & {"promote", "wrapped"}:
        tests.append(f"!is_wrapped(&args[{place}])")
    leader = f"{reader}raw_dtype(&args[{place}], {kind_of(usual.leader)})"
    usual_dtypes = sum(case.dtype for case in cases)
    return QuickRule(leader, usual_dtypes, tests, body.statements, bool(left_open))
