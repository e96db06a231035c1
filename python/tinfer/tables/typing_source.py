"""The C typing rule of each row: a test of the arguments' tags, then its dtype rule."""

from tinfer.tables.pools import Pool, kind_of
from tinfer.tables.schema import Parameter
from tinfer.tables.table import Row, Table
from tinfer.tables.typing_code import condition_body, typing_body, verdicts

_INPUTS = "const tinfer_value *args, tinfer_dtype default_dtype"
_PARAMETERS = f"{_INPUTS}, tinfer_dtype *restrict dtypes"
_COLD = "__attribute__((cold)) "
_HEADERS = ("argument_tags", "dtype_vocabulary", "shared_conditions")


def typing_macro(index: int) -> str:
    return f"TYPING_OF_ROW_{index}"


def _tag_test(index: int, argument: Parameter) -> str:
    value, kind = f"&args[{index}]", kind_of(argument).replace("SYMINT", "INT")
    if argument.is_list:
        test = f"holds_list({value}, {kind}, {int(argument.has_optional_items)})"
    else:
        test = f"holds_kind({value}, {kind})"
    return f"(args[{index}].tag == TINFER_NONE || {test})" if argument.is_optional else test


def _block(statements: list[str]) -> str:
    return "{\n" + "".join(f"    {statement}\n" for statement in statements) + "}\n"


def _body(row: Row, with_conditions: bool) -> list[str]:
    tests = [_tag_test(i, argument) for i, argument in enumerate(row.schema.arguments)]
    return [
        "(void)args, (void)default_dtype, (void)dtypes;",
        f"if (RARELY(!({' && '.join(tests) or 'true'})))",
        "    return TYPING_LOOSE;",
        *typing_body(row, with_conditions),
    ]


def _is_much_used(row: Row, table: Table) -> bool:
    """Such a row has its conditions inline: several times as fast, and as large."""
    functional = table.rows.get(row.schema.key.replace("_.", ".").removesuffix("_"), row)
    return bool({"core", "maybe_aliasing_or_mutating"} & set(functional.words("tags")))


class _Functions:
    """Rows whose rules come to the same code share a function."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.hot: set[str] = set()
        self.condition_numbers: dict[str, int] = {}
        self.lists = Pool("uint16_t")

    def name(self, body: list[str]) -> str:
        return self.names.setdefault(_block(body), f"aten_typing_{len(self.names)}")

    def _listed(self, row: Row) -> int:
        entries = []
        for text, rejection in verdicts(row):
            code = _block(condition_body(row.schema, text))
            number = self.condition_numbers.setdefault(code, len(self.condition_numbers) + 1)
            entries.append(str(number) if rejection else f"CONDITION_DECLINES + {number}")
        return self.lists.add([*entries, 0])

    def add(self, row: Row, is_much_used: bool) -> str:
        if is_much_used or not verdicts(row):
            name = self.name(_body(row, with_conditions=True))
            self.hot |= {name} if is_much_used else set()
            return name
        unconditional = self.name(_body(row, with_conditions=False))
        operands = f"args, default_dtype, dtypes, {unconditional}, lists + {self._listed(row)}"
        return self.name([f"return type_with_conditions({operands});"])

    def source(self) -> str:
        cases = [f"case {number}: {code}" for code, number in self.condition_numbers.items()]
        functions = [
            f"{'' if name in self.hot else _COLD}int {name}({_PARAMETERS})\n{body}"
            for body, name in self.names.items()
        ]
        return "\n".join(
            [
                *(f'#include "rules/{header}.h"' for header in _HEADERS),
                f"__attribute__((unused)) {self.lists.source('lists')}",
                f"{_COLD}static bool condition_holds(unsigned number, {_INPUTS})",
                "{\n(void)args, (void)default_dtype;\nswitch (number) {",
                *cases,
                "}\nreturn false;\n}\n",
                *functions,
            ]
        )


def typing_source(table: Table) -> tuple[str, str]:
    """The source and its header. Raises ValueError, naming the operator, for unreadable facts."""
    functions = _Functions()
    macros = []
    for index, row in enumerate(table.ordered_rows()):
        try:
            name = functions.add(row, _is_much_used(row, table)) if row.lines("dtype") else "NULL"
        except ValueError as error:
            raise ValueError(f"{row.schema.key}: {error}") from None
        macros.append(f"#define {typing_macro(index)} {name}\n")
    declarations = [f"typing_rule {name};\n" for name in functions.names.values()]
    return functions.source(), "".join(declarations + macros)
