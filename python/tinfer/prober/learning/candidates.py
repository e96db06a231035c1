"""The terms and relations that might describe an operator, each with a cost: the simplest wins."""

import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property

from tinfer.prober.learning.batch import Measures
from tinfer.prober.learning.circumstances import Circumstances
from tinfer.prober.learning.diligence import Diligence
from tinfer.prober.learning.space import Role, Space
from tinfer.tables.dtype_syntax import OPERANDS, Literal, Member, Relation, Term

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
_RARE_DTYPES = ("float8", "wide_unsigned", "float8|wide_unsigned|c32", "complex")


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
    def __init__(self, space: Space, measures: Measures, diligence: Diligence):
        self._space, self._diligence = space, diligence
        self.circumstances = Circumstances(space, measures)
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
        groups += [(self._options, 1.4)] * (not inputs and not scalars)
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

    @property
    def _afterthoughts(self) -> Costed:
        """What a transform gives, and what statistics are kept in."""
        main = [term for term in self._inputs if not term.name.startswith("grad")]
        first = dict.fromkeys(main[:1] if self._diligence.is_patient else [], 0.0)
        spectra = _wrapped_in({"complex": 0.4}, _wrapped_in({"float": 1.0}, first))
        return spectra | _wrapped_in({"opmath": 1.3, "real": 1.1}, first)

    @cached_property
    def condition_terms(self) -> Costed:
        plain = self._arguments | self._first_present | self._promotions | {DEFAULT: 3.0}
        if len(self._space.dtype_slots) > _FEW_SLOTS:
            cheap = ((term, cost) for term, cost in plain.items() if cost < 1.35)
            return _cheapest_first(cheap, self._afterthoughts.items())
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
            self._afterthoughts.items(),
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

    @property
    def catch_alls(self) -> list[Literal]:
        """Literals on all the dtypes of a call, which serve only to doubt it."""
        required = [p for p in self._tensors if not p.is_optional]
        if not required or len(self._space.dtype_slots) <= 2:
            return []
        lead, operands = Term(required[0].name), Term(OPERANDS)
        lead = _apply("first", lead) if required[0].is_list else lead
        rare = (Member(operands, dtypes) for dtypes in _RARE_DTYPES)
        return [Relation(operands, "differs from", lead), *rare]

    def _numbers(self) -> Iterator[tuple[str, float]]:
        for parameter in self._space.schema.arguments:
            if parameter.plain_type in ("Scalar", "Scalar?"):
                yield parameter.name, 1.9
            elif parameter.plain_type in ("float", "float?"):
                yield parameter.name, 4.0
