"""The terms and literals that might describe an operator, each with a cost: the simplest wins."""

import itertools
import math
from collections.abc import Iterable, Iterator
from functools import cached_property

from tinfer.prober.learning.batch import Measures, quantity
from tinfer.prober.learning.space import Role, Space
from tinfer.tables.dtype_syntax import Measure, Relation, Term
from tinfer.tables.schema import Parameter

Costed = dict[Term, float]
DEFAULT = Term("default")

_UNARY_COSTS = {
    "float": 1.0,
    "long": 1.1,
    "real": 1.1,
    "complex": 1.2,
    "opmath": 1.5,
    "double": 1.5,
}
_RESULT_UNARY_COSTS = {
    "accumulation": 1.8,
    "bool_unless_byte": 1,
    "number": 1,
    "quantized": 1.5,
    "underlying": 1.5,
}
_PAIRED_OPERANDS = 4
_FEW_SLOTS = 6
# Numbers that choose a kernel.
_CHOICES = ("reduction", "mode", "p", "ord", "n", "exponent", "k", "edge_order", "padding_mode")


def _apply(name: str, *operands: Term) -> Term:
    return Term(name, operands)


def _cheapest_first(*groups: Iterable[tuple[Term, float]]) -> Costed:
    terms: Costed = {}
    for term, cost in sorted(itertools.chain(*groups), key=lambda item: item[1]):
        terms.setdefault(term, cost)
    return terms


def _wrapped_in(costs: dict[str, float], terms: Costed) -> Costed:
    return {_apply(name, term): terms[term] + costs[name] for name in costs for term in terms}


class Candidates:
    def __init__(self, space: Space, measures: Measures):
        self._space, self._measures = space, measures
        present = {s.parameter: s.role for s in space.slots if space.own[:, s.column].any()}
        self._tensors = [p for p in present if p.is_tensor]
        self._inputs = [Term(p.name) for p in self._tensors if not p.is_out]
        self._lists = [Term(p.name) for p in self._tensors if p.is_list]
        self._scalars = [Term(p.name) for p, role in present.items() if role is Role.SCALAR]
        self._options = [Term(s.parameter.name) for s in space.slots if s.role is Role.DTYPE]
        self._written = [Term(p.name) for p in self._tensors if p.is_written]
        self._result_terms: dict[tuple[str, ...], Costed] = {}

    @cached_property
    def _arguments(self) -> Costed:
        """A required tensor is a better witness than an optional one or a gradient."""
        tensors = {
            Term(p.name): 0.2 * p.is_optional + 0.1 * p.name.startswith("grad") + 0.05 * p.is_out
            for p in self._tensors
        }
        firsts = {_apply("first", items): 0.5 for items in self._lists}
        return _cheapest_first(tensors.items(), firsts.items(), ((o, 0.1) for o in self._options))

    @cached_property
    def _first_present(self) -> Costed:
        """Normalizations take the dtype of their statistics from the first parameter given."""
        optional = [Term(p.name) for p in self._tensors if p.is_optional and not p.is_list]
        required = [term for term in self._inputs if term not in optional]
        main = [term for term in required if not term.name.startswith("grad")][:1]
        groups = [(optional, 0.9), (optional + main, 0.9), *(([o, *main], 1.0) for o in optional)]
        return {_apply("either", *group): cost for group, cost in groups if 1 < len(group) < 8}

    @cached_property
    def _promotions(self) -> Costed:
        inputs, scalars = self._inputs, self._scalars
        outs = [term for term in self._written if term not in inputs]
        groups = [(inputs, 1.0), (inputs + scalars, 1.1), (inputs + scalars[:1], 1.2)]
        groups += [(inputs[1:], 1.5), (inputs[:-1], 1.5), (inputs[1:] + scalars, 1.6)]
        groups += [(scalars, 1.2), (inputs + outs, 2.0), (inputs + scalars + outs, 2.2)]
        pairs = itertools.combinations((inputs + scalars)[:_PAIRED_OPERANDS], 2)
        groups += [(list(pair), 1.4) for pair in pairs]
        groups += [([term], 1.3) for term in self._lists + scalars[:2]]
        groups += [([term, out], 2.0) for term in inputs[:1] for out in outs[:1] + self._options]
        terms = []
        for group, cost in groups:
            if len(group) > 1 or (group and group[0] in self._lists + scalars):
                terms.append((_apply("promote", *group), cost))
                if not set(group) & set(scalars):
                    terms.append((_apply("promote_types", *group), cost + 0.05))
        return _cheapest_first(terms)

    @cached_property
    def _cores(self) -> Costed:
        """What a kernel is likely to compute in."""
        leading = [
            t for t in self._arguments if t.operands or t in self._inputs[:3] + self._options
        ]
        terms = {term: self._arguments[term] for term in leading + self._written[:1]}
        return terms | dict(itertools.islice(self._promotions.items(), 6))

    def _or_option(self, terms: Costed) -> Costed:
        return {
            _apply("either", option, term): cost + 0.7
            for option in self._options
            if self._space.schema.arguments[self._space.schema.positions[option.name]].is_optional
            for term, cost in terms.items()
            if option.name not in term.leaves()
        }

    @cached_property
    def _compositions(self) -> Costed:
        """Rules of composite operators, which promote step by step."""
        operands = (self._inputs + self._scalars)[:3]
        terms: Costed = {}
        for first, second in itertools.permutations(operands, 2):
            if first in self._inputs:
                terms[_apply("promote", _apply("float", first), second)] = 2.6
        for first, second, third in itertools.permutations(operands, 3):
            if operands.index(first) < operands.index(second):
                inner = _apply("promote", first, second)
                terms[_apply("promote", inner, third)] = 3.0
                terms[_apply("promote", _apply("float", inner), third)] = 3.6
        return terms

    @cached_property
    def condition_terms(self) -> Costed:
        plain = self._arguments | self._first_present | self._promotions | {DEFAULT: 3.0}
        if len(self._space.dtype_slots) > _FEW_SLOTS:
            return _cheapest_first((term, cost) for term, cost in plain.items() if cost < 1.35)
        derived = _wrapped_in(_UNARY_COSTS, self._cores)
        accumulated = {t: c for t, c in derived.items() if t.name in ("float", "long", "real")}
        chosen = self._or_option(self._cores | accumulated | {DEFAULT: 0.5})
        return _cheapest_first(
            plain.items(),
            ((scalar, 0.2) for scalar in self._scalars),
            derived.items(),
            chosen.items(),
            _wrapped_in({"real": 1.1}, self._or_option(self._cores)).items(),
            self._compositions.items(),
        )

    def result_terms(self, constants: tuple[str, ...]) -> Costed:
        if constants not in self._result_terms:
            self._result_terms[constants] = self._terms_with(constants)
        return self._result_terms[constants]

    def _terms_with(self, constants: tuple[str, ...]) -> Costed:
        unary = _UNARY_COSTS | _RESULT_UNARY_COSTS
        cores = self._arguments | self._first_present | self._promotions | self._compositions
        cores[DEFAULT] = 0.6
        once = _wrapped_in(unary, cores)
        floats = _wrapped_in({"float": 1.0, "long": 1.1}, self._cores)
        twice = _wrapped_in({"real": 1.1, "complex": 1.2, "opmath": 1.5}, floats)
        fixed = {Term(name): 0.4 for name in constants}
        widened = {
            _apply("promote_types", term, floor): cost + 2
            for term, cost in self._cores.items()
            for floor in (DEFAULT, Term("f32"), Term("f64"), Term("i64"))
        }
        terms = cores | once | twice | fixed | widened
        chosen = self._or_option({t: c for t, c in terms.items() if t.name != "none"})
        after = _wrapped_in(_UNARY_COSTS, self._or_option(self._cores | {DEFAULT: 0.6}))
        return _cheapest_first(terms.items(), chosen.items(), after.items())

    def relations(self, terms: Costed) -> Iterator[tuple[Relation, float]]:
        """Between the arguments and these terms."""
        arguments = [term for term in self._arguments if term in terms]
        for argument, (term, cost) in itertools.product(arguments, terms.items()):
            cost += 2 + self._arguments[argument]
            is_target = argument in self._written or argument in self._options
            if term == argument or term in self._scalars or term in self._lists:
                continue
            if term not in arguments[arguments.index(argument) :] or argument in self._lists:
                if is_target or cost < 3.8 or argument.name in term.leaves():
                    yield Relation(argument, "differs from", term), cost
                if cost < 3.8 and argument not in self._lists:
                    yield Relation(argument, "matches", term), cost + 1
            if is_target or term in arguments:
                yield Relation(term, "cannot cast to", argument), cost + 0.1 + 0.5 * (not is_target)
        for name, number_cost in self._numbers():
            for term, cost in terms.items():
                if term not in self._scalars and term not in self._lists and cost < 2.7:
                    yield Relation(Term(name), "overflows", term), number_cost + cost

    def _numbers(self) -> Iterator[tuple[str, float]]:
        for parameter in self._space.schema.arguments:
            if parameter.plain_type in ("Scalar", "Scalar?"):
                yield parameter.name, 1.9
            elif parameter.plain_type in ("float", "float?"):
                yield parameter.name, 4.0

    def _tests(self, parameter: Parameter) -> Iterator[tuple[Measure, float]]:
        """Those with `==` and `<`; the others are their opposites."""
        name = Term(parameter.name)
        values = [named[parameter.name] for named in self._measures.named]

        def equal(term: Term, numbers: Iterable[float], cost: float) -> list[tuple[Measure, float]]:
            return [(Measure(term, "==", number), cost) for number in numbers]

        if parameter.is_optional:
            yield Measure(name, "==", None), 2.0
        if parameter.is_tensor:
            yield from equal(_apply("numel", name), [0], 2.5 + parameter.is_out)
        if parameter.is_list:
            yield from equal(_apply("length", name), [0, 1], 4.0)
            yield Measure(_apply("length", name), "<", 3), 5.0
        match parameter.plain_type.removesuffix("?"):
            case "Tensor":
                rank, numel = _apply("rank", name), _apply("numel", name)
                yield Measure(_apply("wrapped", name), "==", True), 3.0
                yield from equal(rank, [0], 3.0) + equal(numel, [1], 3.5)
                yield Measure(numel, "<", 2), 3.6
                yield Measure(_apply("contiguous", name), "==", True), 4.5
                for other in self._space.schema.arguments[
                    self._space.schema.positions[name.name] + 1 :
                ][:2]:
                    is_shape = other.plain_type == "int[]" and other.name in ("size", "shape")
                    if is_shape or (other.plain_type == "Tensor" and not other.is_out):
                        yield Measure(_apply("same_sizes", name, Term(other.name)), "==", True), 4.8
                yield from equal(rank, [1, 2], 5.0)
                yield from ((Measure(rank, "<", most), 5.0) for most in (2, 3, 4, 5))
                dims = [(Term("dim"), 4.0)] * ("dim" in self._space.schema.positions)
                for dim, cost in [*dims, (Term("-1"), 5.0), (Term("0"), 5.5), (Term("-2"), 6.0)]:
                    size = _apply("size", name, dim)
                    yield from equal(size, [0], cost) + equal(size, [1], cost + 1)
                    yield Measure(size, "<", 2), cost + 1
            case "bool":
                yield Measure(name, "==", True), 2.0
            case "bool[]":
                for index in range(parameter.fixed_length):
                    yield Measure(_apply("item", name, Term(str(index))), "==", True), 2.5
                yield Measure(name, "==", False), 2.6
            case "str":
                modes = sorted({value for value in values if value and value.isidentifier()})
                yield from ((Measure(name, "==", mode), 2.2) for mode in modes)
            case "int" | "float" | "Scalar" | "int[]":
                is_choice = parameter.name in _CHOICES
                cost = 3.0 if is_choice else 6.0 if "dim" in parameter.name else 4.5
                yield from [*equal(name, [0, 1], cost), (Measure(name, "<", 0), cost)]
                if parameter.base == "int" and not parameter.is_list:
                    yield Measure(name, "<", 2), cost + 1
                if is_choice:
                    yield from equal(
                        name, [2, -1, 3, math.inf, -math.inf, 0.5, -0.5, -2], cost + 0.5
                    )
                    yield from ((Measure(name, "<", most), cost + 1) for most in (1, 2, 3))

    @cached_property
    def measures(self) -> list[tuple[Measure, float]]:
        """The cheapest of each set of measures that hold in the same calls."""
        found: dict[tuple[int, bytes], tuple[Measure, float]] = {}
        tests = (test for p in self._space.schema.arguments for test in self._tests(p))
        quantities: dict[Term, set[float]] = {}
        for measure, cost in sorted(tests, key=lambda test: test[1]):
            if measure.term.operands:
                if measure.term not in quantities:
                    named = self._measures.named
                    quantities[measure.term] = {quantity(measure.term, each) for each in named}
                if len(quantities[measure.term]) == 1:
                    continue
            column, holds = self._measures.table(measure)
            if holds.any() and not holds.all() and (column, holds.tobytes()) not in found:
                found[column, holds.tobytes()] = measure, cost
                found.setdefault((column, (~holds).tobytes()), (_opposite(measure), cost))
        return list(found.values())


def _opposite(measure: Measure) -> Measure:
    return Measure(measure.term, "!=" if measure.operator == "==" else ">=", measure.value)
