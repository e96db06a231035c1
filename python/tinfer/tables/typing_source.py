"""The C typing rules of the tables' rows (src/rules/kit/row.h)."""

from tinfer.tables.conditions_source import Conditions
from tinfer.tables.dtype_syntax import Condition
from tinfer.tables.pools import c_block, kind_of
from tinfer.tables.quick_rule import parsed_conditions, quick_rule, tag_test
from tinfer.tables.releases import behaviour_of
from tinfer.tables.schema import Parameter
from tinfer.tables.table import Row, Table
from tinfer.tables.typing_code import Body, dtype_lines

_PARAMETERS = "const tinfer_value *args, tinfer_dtype default_dtype, tinfer_dtype *restrict dtypes"
_UNUSED = "(void)args, (void)default_dtype, (void)dtypes;"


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


def _is_in_place(row: Row) -> bool:
    return bool(row.schema.destinations) and not row.schema.outs


def _whole_rule(row: Row, conditions: list[Condition], is_much_used: bool) -> list[str]:
    tests = [tag_test(i, argument) for i, argument in enumerate(row.schema.arguments)]
    if len(tests) > 1 and conditions and not is_much_used:
        tests = [_signature_test(row.schema.arguments)]
    body = Body(row.schema)
    doubtful = body.assign_all(dtype_lines(row))
    unusual = str(int(bool(conditions)))
    # Where mixed dtypes are common, the conditions are worth their size as code.
    promoting = row.lines("invalid") if _is_in_place(row) else row.lines("dtype")[-1:]
    if conditions and is_much_used and any("promote" in line for line in promoting):
        unusual = " || ".join(f"({body.test(condition)})" for condition in conditions)
    return [
        _UNUSED,
        f"if (UNLIKELY(!({' && '.join(tests) or 'true'}))) return TYPING_LOOSE;",
        *body.statements,
        *(f"if (UNLIKELY(!dtypes[{i}])) return TYPING_UNKNOWN;" for i in doubtful),
        f"return {unusual} ? TYPING_UNUSUAL : TYPING_ACCEPTED;",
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
        conditions = parsed_conditions(row)
        name = whole = self._function(_whole_rule(row, conditions, is_much_used))
        wants_speed = (conditions or is_much_used) and "generated" not in row.words("tags")
        if wants_speed and (quick := quick_rule(row)):
            ending = f"unusual: return {whole}(args, default_dtype, dtypes);"
            statements = quick.statements(hex(quick.usual_dtypes))
            name = self._function([*statements, "return TYPING_ACCEPTED;", ending])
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
