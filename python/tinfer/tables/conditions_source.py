"""The conditions of a table's rows, as the C data of src/rules/targets/conditions.h."""

import re

from tinfer.tables.dtype_syntax import Literal, Member, Term, parse_condition
from tinfer.tables.messages import Hole, Messages
from tinfer.tables.pools import Pool, Strings, c_block, c_struct
from tinfer.tables.size_questions import question_of, questions_source
from tinfer.tables.table import Rejection, Row
from tinfer.tables.typing_code import Body, cheapest_first, dtype_lines

# In the order in which they are weighed.
STATUSES = {
    "unknown": "TINFER_NO_RULE",
    "invalid": "TINFER_INVALID",
    "no-kernel": "TINFER_NO_KERNEL",
    "erratic": "TINFER_NO_RULE",
}


def conditions_of(row: Row) -> list[tuple[Rejection, str]]:
    """Each with its status."""
    return [(each, status) for fact, status in STATUSES.items() for each in row.rejections(fact)]


def _c_exception(name: str) -> str:
    return "TINFER_" + "_".join(re.findall("LinAlg|[A-Z][a-z]+", name)).upper()


class Conditions:
    def __init__(self) -> None:
        self._subjects: dict[str, int] = {}
        self._questions: dict[int, str] = {}
        self._texts = Strings()
        self._sets = Pool("uint64_t")
        self._tests = Pool("condition_test")
        self._pieces = Strings()
        self._messages = Pool("uint16_t")
        self._conditions = Pool("condition")
        self._conditions.add(["{0}"])
        self._runs = Pool("uint16_t")
        self._runs.add([0, 0])

    def _subject(self, row: Row, literal: Literal) -> tuple[int, int]:
        body = Body(row.schema)
        value, passing = body.subject(literal)
        code = c_block([*body.statements, f"return {value};"])
        subject = self._subjects.setdefault(code, len(self._subjects) + 1)
        if question := question_of(row.schema, literal):
            self._questions[subject] = question
        return subject, passing

    def _set(self, mask: int) -> int:
        return self._sets.add([f"{mask:#x}U"])

    def _test(self, row: Row, literal: Literal) -> str:
        subject, passing = self._subject(row, literal)
        return c_struct([subject, self._set(passing)])

    def _hole(self, row: Row, hole: Hole) -> str:
        if isinstance(hole, Term):
            return str(self._subject(row, Member(hole, "none"))[0])
        return f"HOLE_SET + {self._set(hole)}" if isinstance(hole, int) else "HOLE_DEVICE"

    def _condition(self, row: Row, messages: Messages, rejection: Rejection, status: str) -> str:
        literals = parse_condition(rejection.condition)
        tests = [self._test(row, literal) for literal in cheapest_first(literals)]
        message = messages.message(status, literals)
        holes = [self._hole(row, hole) for hole in message.holes]
        return c_struct(
            [
                self._texts.add(rejection.condition),
                self._messages.add([*holes, 0, *map(self._pieces.add, message.pieces), 0]),
                self._tests.add([*tests, "{0}"]),
                +rejection.is_late,
                status,
                _c_exception(rejection.exception),
            ]
        )

    def add(self, row: Row) -> int:
        """Where the row's conditions start."""
        listed = conditions_of(row)
        messages = Messages(row.schema, [parse_condition(each.condition) for each, _ in listed])
        conditions = [self._condition(row, messages, *each) for each in listed]
        places = [self._conditions.add([each]) for each in conditions]
        choosing = [each for _, when in dtype_lines(row) for each in when]
        asked = [self._subject(row, each)[0] for each in choosing if question_of(row.schema, each)]
        return self._runs.add([*places, 0, *asked, 0])

    def source(self) -> str:
        pools = {
            "aten_condition_sets": self._sets,
            "aten_condition_tests": self._tests,
            "aten_condition_messages": self._messages,
            "aten_conditions": self._conditions,
            "aten_condition_runs": self._runs,
        }
        return "\n".join(
            [
                f"const char aten_condition_texts[] =\n{self._texts.source()};",
                f"const char aten_condition_pieces[] =\n{self._pieces.source()};",
                *(pool.source(name).removeprefix("static ") for name, pool in pools.items()),
                "COLD uint64_t aten_condition_subject(unsigned subject, const tinfer_value *args,",
                "tinfer_dtype default_dtype)",
                "{\n(void)args, (void)default_dtype;\nswitch (subject) {",
                *(f"case {number}: {code}" for code, number in self._subjects.items()),
                "}\nreturn 0;\n}\n",
                questions_source(self._questions),
            ]
        )
