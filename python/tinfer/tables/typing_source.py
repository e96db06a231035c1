"""The C typing rule of each row: a test of the arguments' tags, then its dtype rule."""

from tinfer.tables.pools import kind_of
from tinfer.tables.schema import Parameter
from tinfer.tables.table import Row, Table
from tinfer.tables.typing_code import typing_body

_PARAMETERS = "const tinfer_value *args, tinfer_dtype default_dtype, tinfer_dtype *dtypes"


def typing_macro(index: int) -> str:
    return f"TYPING_OF_ROW_{index}"


def _tag_test(index: int, argument: Parameter) -> str:
    value, kind = f"&args[{index}]", kind_of(argument).replace("SYMINT", "INT")
    if argument.is_list:
        test = f"holds_list({value}, {kind}, {int(argument.has_optional_items)})"
    else:
        test = f"holds_kind({value}, {kind})"
    return f"(args[{index}].tag == TINFER_NONE || {test})" if argument.is_optional else test


def _body(row: Row) -> str:
    tests = [_tag_test(i, argument) for i, argument in enumerate(row.schema.arguments)]
    statements = [
        "(void)args, (void)default_dtype, (void)dtypes;",
        f"if (__builtin_expect(!({' && '.join(tests) or 'true'}), 0))",
        "    return TYPING_LOOSE;",
        *typing_body(row),
    ]
    return "".join(f"    {statement}\n" for statement in statements)


def typing_source(table: Table) -> tuple[str, str]:
    """The source and its header. Rows whose rules come to the same code share a function."""
    names: dict[str, str] = {}
    macros = []
    for index, row in enumerate(table.ordered_rows()):
        name = "NULL"
        if row.lines("dtype"):
            name = names.setdefault(_body(row), f"aten_typing_{len(names)}")
        macros.append(f"#define {typing_macro(index)} {name}\n")
    functions = [f"\nint {name}({_PARAMETERS})\n{{\n{body}}}\n" for body, name in names.items()]
    includes = '#include "rules/argument_tags.h"\n#include "rules/dtype_vocabulary.h"\n'
    declarations = [f"typing_rule {name};\n" for name in names.values()]
    return includes + "".join(functions), "".join(declarations + macros)
