"""The C typing rules of the tables' rows (src/rules/kit/row.h)."""

import re
from collections.abc import Sequence

from tinfer.tables.conditions_source import STATUSES, Conditions, conditions_of
from tinfer.tables.dtype_sets import members
from tinfer.tables.dtype_syntax import Condition, Term, parse_condition
from tinfer.tables.pools import c_block, kind_of
from tinfer.tables.releases import behaviour_of
from tinfer.tables.schema import Parameter
from tinfer.tables.table import Row, Table
from tinfer.tables.typing_code import Body, dtype_lines
from tinfer.tables.usual_calls import FLOAT, NONE, Usual, usual_calls

_PARAMETERS = "const tinfer_value *args, tinfer_dtype default_dtype, tinfer_dtype *restrict dtypes"
_UNUSED = "(void)args, (void)default_dtype, (void)dtypes;"

# A quick rule that has to test more conditions than this is not worth its size.
_MOST_LEFT_OPEN = 4


def typed_rows(tables: list[Table]) -> dict[str, tuple[Row, Table]]:
    """Each row that has a dtype rule by its behaviour, with the last table that has it."""
    return {
        behaviour_of(row): (row, table)
        for table in tables
        for row in table.ordered_rows()
        if row.lines("dtype")
    }


def typing_macros(number: int) -> tuple[str, str]:
    """For the rule and the conditions of one of the typed rows."""
    return f"TYPING_OF_ROW_{number}", f"CONDITIONS_OF_ROW_{number}"


def _or_none(index: int, argument: Parameter, test: str) -> str:
    return f"(is_none(&args[{index}]) || {test})" if argument.is_optional else test


def _tag_test(index: int, argument: Parameter) -> str:
    value, kind = f"&args[{index}]", kind_of(argument).replace("SYMINT", "INT")
    if argument.is_list:
        return _or_none(
            index, argument, f"holds_list({value}, {kind}, {+argument.has_optional_items})"
        )
    return _or_none(index, argument, f"holds_kind({value}, {kind})")


def _signature_test(arguments: tuple[Parameter, ...]) -> str:
    """Smaller than the tests of each argument, and slower."""
    codes = [
        kind_of(argument).replace("SYMINT", "INT")
        + " | SIGNATURE_LIST" * argument.is_list
        + " | SIGNATURE_OPTIONAL" * argument.is_optional
        + " | SIGNATURE_OPTIONAL_ITEMS" * argument.has_optional_items
        for argument in arguments
    ]
    return f"HOLDS_SIGNATURE(args, {', '.join(codes)})"


def _whole_rule(row: Row, conditions: list[Condition], is_much_used: bool) -> list[str]:
    tests = [_tag_test(i, argument) for i, argument in enumerate(row.schema.arguments)]
    if len(tests) > 1 and conditions and not is_much_used:
        tests = [_signature_test(row.schema.arguments)]
    body = Body(row.schema)
    doubtful = body.assign_all(dtype_lines(row))
    unusual = str(int(bool(conditions)))
    # Where mixed dtypes are common, the conditions are worth their size as code.
    if conditions and is_much_used and "promote" in row.lines("dtype")[-1]:
        unusual = " || ".join(f"({body.test(condition)})" for condition in conditions)
    return [
        _UNUSED,
        f"if (UNLIKELY(!({' && '.join(tests) or 'true'}))) return TYPING_LOOSE;",
        *body.statements,
        *(f"if (UNLIKELY(!dtypes[{i}])) return TYPING_UNKNOWN;" for i in doubtful),
        f"return {unusual} ? TYPING_UNUSUAL : TYPING_ACCEPTED;",
    ]


def _usual_test(usual: Usual, index: int, argument: Parameter, mentioned: set[str]) -> str:
    value = f"&args[{index}]"
    if argument.plain_type in ("Scalar", "Scalar?") and argument.name in mentioned:
        return _or_none(index, argument, f"is_usual_number({value}, leader)")
    if argument not in usual.typed:
        return _tag_test(index, argument)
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


def _quick_rule(row: Row, conditions: list[Condition], otherwise: str) -> list[str] | None:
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
        f"is_usual_among(leader, {sum(case.dtype for case in cases):#x})",
        *(
            _usual_test(usual, i, argument, mentioned)
            for i, argument in enumerate(schema.arguments)
            if i != place or argument.is_list
        ),
    ]
    if usual.leader.plain_type == "Tensor" and mentioned & {"promote", "wrapped"}:
        tests.append(f"!is_wrapped(&args[{place}])")
    return [
        f"const uint64_t leader = {reader}raw_dtype(&args[{place}], {kind_of(usual.leader)});",
        f"if (UNLIKELY(!({' && '.join(tests)}))) goto unusual;",
        *body.statements,
        "return TYPING_ACCEPTED;",
        f"unusual: return {otherwise}(args, default_dtype, dtypes);",
    ]


def _is_much_used(row: Row, table: Table) -> bool:
    """Such a row's rule is compiled for speed, and any other's for size."""
    key = row.schema.key.replace("_.", ".").removesuffix("_").removesuffix("_backward")
    functional = table.rows.get(key, row)
    return bool({"core", "maybe_aliasing_or_mutating"} & set(functional.words("tags")))


class _Writer:
    """Rules that come to the same code are compiled once."""

    def __init__(self) -> None:
        self.functions: dict[str, str] = {}
        self.hot: set[str] = set()
        self.whole_rules: dict[str, str] = {}  # of each quick rule
        self.conditions = Conditions()

    def _function(self, statements: list[str]) -> str:
        return self.functions.setdefault(c_block(statements), f"aten_typing_{len(self.functions)}")

    def add(self, row: Row, is_much_used: bool) -> tuple[str, int]:
        """The row's typing rule, and where its conditions start."""
        conditions = [parse_condition(each.condition) for each, _ in conditions_of(row)]
        name = whole = self._function(_whole_rule(row, conditions, is_much_used))
        wants_speed = (conditions or is_much_used) and "generated" not in row.words("tags")
        if wants_speed and (quick := _quick_rule(row, conditions, whole)):
            name = self._function(quick)
            self.whole_rules[name] = whole
        self.hot |= {name} if is_much_used else set()
        return name, self.conditions.add(row)

    def source(self) -> str:
        return "\n".join(
            [
                '#include "rules/kit/argument_tags.h"\n#include "rules/kit/usual_calls.h"',
                '#include "rules/targets/conditions.h"\n',
                self.conditions.source(),
                *(
                    f"{'' if name in self.hot else 'COLD '}int {name}({_PARAMETERS})\n{body}"
                    for body, name in self.functions.items()
                ),
            ]
        )


def typing_source(tables: list[Table]) -> tuple[str, str]:
    """The source and its header. Raises ValueError, naming the operator, for unreadable facts."""
    writer = _Writer()
    macros = []
    for number, (row, table) in enumerate(typed_rows(tables).values()):
        try:
            values = writer.add(row, _is_much_used(row, table))
        except ValueError as error:
            raise ValueError(f"{table.name}: {row.schema.key}: {error}") from None
        macros += [f"#define {m} {v}\n" for m, v in zip(typing_macros(number), values, strict=True)]
    declarations = [f"typing_rule {name};\n" for name in writer.functions.values()]
    pairs = " ".join(f"X({quick}, {whole})" for quick, whole in writer.whole_rules.items())
    return writer.source(), "".join(
        [*declarations, *macros, f"#define EACH_QUICK_RULE(X) {pairs}\n"]
    )
