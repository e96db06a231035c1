"""The tests of conditions that may read a symbolic size, as the C of size_questions.h."""

import math

from tinfer.tables.dtype_syntax import Literal, Measure, Relation, Term
from tinfer.tables.pools import c_block
from tinfer.tables.schema import Schema
from tinfer.tables.typing_code import Body

_BLIND_TO_SIZES = ("rank", "length", "axis", "stride", "wrapped")


def _may_hold_symbols(body: Body, term: Term) -> bool:
    parameter = body.parameter(term)
    return bool(parameter and parameter.base in ("Tensor", "SymInt", "Scalar"))


def _asking(body: Body, measure: Measure) -> str | None:
    term, value = measure.term, measure.value
    if value is None or isinstance(value, str) or term.name in _BLIND_TO_SIZES:
        return None
    first, *others = term.operands or [term]
    if not _may_hold_symbols(body, first):
        return None
    operands = [body.argument(first)]
    for other in others:
        if not body.parameter(other):
            operands.append(other.name)
        else:
            is_index = term.name in ("size", "item")
            operands.append(body.quantity(other) if is_index else body.argument(other))
    number = str(float(value)).replace("inf", "INFINITY") if math.isinf(value) else +value
    question = f"(size_question){{call, asks, {+(measure.operator in ('<', '>='))}, {number}}}"
    return f"ask_{term.name if term.operands else 'value'}({question}, {', '.join(operands)})"


def question_of(schema: Schema, literal: Literal) -> str | None:
    """The code that answers the literal's subject, or None if no symbol can reach it."""
    body, asking = Body(schema), None
    if isinstance(literal, Measure):
        asking = _asking(body, literal)
    elif isinstance(literal, Relation) and literal.verb == "overflows":
        operands = f"{body.argument(literal.left)}, {body.dtype(literal.right)}"
        asking = f"ask_overflows((size_question){{call, asks, false, 0}}, {operands})"
    return asking and c_block([*body.statements, f"return {asking};"])


def questions_source(questions: dict[int, str]) -> str:
    return "\n".join(
        [
            '#include "rules/targets/size_questions.h"',
            "COLD unsigned aten_size_question(unsigned subject, rule_call *call, bool asks)",
            "{\nconst tinfer_value *args = call->args;",
            "const tinfer_dtype default_dtype = call->default_dtype;",
            "(void)args, (void)default_dtype, (void)asks;\nswitch (subject) {",
            *(f"case {subject}: {code}" for subject, code in questions.items()),
            "}\nreturn READS_NO_SYMBOL;\n}\n",
        ]
    )
