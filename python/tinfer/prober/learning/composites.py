"""The conditions and dtype rules that a composite operator has from the operators that it calls.

A call is run again under a dispatch mode. Each tensor on the way gets a term in the composite's own
arguments, from the row of the operator that made it. The row of the one that fails then reads in
those terms. All this is a proposal, which the evidence must bear out like any other.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

from tinfer.prober.guard import Incident, guarded
from tinfer.prober.learning.kernel import Kernel
from tinfer.prober.learning.space import Row
from tinfer.prober.learning.substitution import Binding, InexpressibleError, condition_in, term_in
from tinfer.prober.learning.tracing import Made, Origin, Trace, is_generated_form, trace_of
from tinfer.tables import table
from tinfer.tables.dtype_syntax import Condition, Measure, Term, parse_condition, parse_dtype_line
from tinfer.tables.schema import Schema

# Gives the row of an overload that is no composite.
Callees = Callable[[str], table.Row]


class _Reading:
    """The terms of the tensors in one trace. It asks only for the rows that these need."""

    def __init__(self, trace: Trace, callees: Callees):
        self.trace, self._callees = trace, callees
        self._made: dict[Made, Term | None] = {}

    def _result(self, made: Made) -> Term | None:
        for line in self._callees(self.trace.steps[made.step][0]).lines("dtype")[-1:]:
            with suppress(InexpressibleError):
                rule = parse_dtype_line(line)[0][made.index]
                return term_in(rule, self.binding(made.step, rule.leaves()))
        return None

    def term(self, origin: Origin) -> Term | None:
        if isinstance(origin, Made):
            if origin not in self._made:
                self._made[origin] = self._result(origin)
            return self._made[origin]
        if not isinstance(origin, list):
            return origin
        items = {str(i): term for i, item in enumerate(origin) if (term := self.term(item))}
        with suppress(InexpressibleError):
            return term_in(Term("promote", tuple(Term(str(i)) for i in range(len(origin)))), items)
        return None

    def binding(self, step: int, names: list[str] | None = None) -> Binding:
        origins = self.trace.steps[step][1]
        terms = ((name, self.term(origins[name])) for name in names or origins if name in origins)
        return {name: term for name, term in terms if term}


class Composite:
    def __init__(self, schema: Schema, kernel: Kernel, callees: Callees):
        self._schema, self._kernel, self._callees = schema, kernel, callees
        self.only_wraps = is_generated_form(schema.key)

    def _reading(self, row: Row) -> _Reading:
        trace = guarded(
            lambda: f"{self._kernel.line(row)}  # traced",
            lambda: trace_of(self._schema, self._kernel.arguments(row)),
        )
        return _Reading(
            Trace([], [], False) if isinstance(trace, Incident) else trace, self._callees
        )

    def conditions(self, row: Row) -> Iterator[Condition]:
        """Those of the step at which a call fails, each also without its measures."""
        reading = self._reading(row)
        if not reading.trace.failed_in_a_step:
            return
        callee, binding = self._callees(reading.trace.steps[-1][0]), reading.binding(-1)
        arguments = {Term(name) for name in self._schema.positions}
        for rejection in [*callee.rejections("invalid"), *callee.rejections("no-kernel")]:
            with suppress(InexpressibleError):
                whole = condition_in(parse_condition(rejection.condition), binding, arguments)
                if plain := tuple(each for each in whole if not isinstance(each, Measure)):
                    yield from dict.fromkeys([plain, whole])

    def result(self, row: Row, index: int) -> Term | None:
        """The rule of one return, by the steps of a valid call."""
        reading = self._reading(row)
        origin = reading.trace.results[index] if reading.trace.results else None
        return reading.term(origin) if origin else None
