"""One operator's terms and conditions, put in the arguments of another that calls it."""

from tinfer.tables.dtype_sets import DTYPE_NUMBERS
from tinfer.tables.dtype_syntax import Condition, Literal, Measure, Member, Relation, Term

NONE, WHOLE_NUMBER, FRACTION = Term("none"), Term("1"), Term("0.5")
# For each argument of the callee, what it is to the caller. Of those left out, nothing is known.
Binding = dict[str, Term]

_MOST_WORDS = 18


class InexpressibleError(Exception):
    """The caller's arguments do not say it."""


def _words(term: Term) -> int:
    return 1 + sum(map(_words, term.operands))


def _floated(term: Term) -> Term:
    """`float` changes nothing that has been through it."""

    def is_fractional(each: Term) -> bool:
        keeps_it = each.name in ("real", "promote", "promote_types")
        return each.name == "float" or (keeps_it and any(map(is_fractional, each.operands)))

    return term if is_fractional(term) else Term("float", (term,))


def _promotion(name: str, operands: list[Term]) -> Term:
    """Operands promote from the left, so one inner promotion can lose its parentheses."""
    terms = [each for each in operands if each not in (WHOLE_NUMBER, FRACTION)]
    if inner := next((each for each in terms if each.name == name), None):
        terms = [*inner.operands, *(each for each in terms if each != inner)]
    terms = list(dict.fromkeys(terms))
    if not terms:
        raise InexpressibleError
    promoted = Term(name, tuple(terms)) if len(terms) > 1 else terms[0]
    return _floated(promoted) if FRACTION in operands else promoted


def term_in(term: Term, binding: Binding) -> Term:
    if not term.operands:
        if term.name not in binding and term.name not in (*DTYPE_NUMBERS, "default"):
            raise InexpressibleError
        return binding.get(term.name, term)
    operands = [each for each in (term_in(each, binding) for each in term.operands) if each != NONE]
    if not operands:
        return NONE
    if term.name in ("promote", "promote_types"):
        result = _promotion(term.name, operands)
    elif term.name == "first" or WHOLE_NUMBER in operands or FRACTION in operands:
        raise InexpressibleError
    elif term.name == "float":
        result = _floated(operands[0])
    elif term.name in ("either", operands[0].name):
        result = operands[0]
    else:
        result = Term(term.name, tuple(operands))
    if _words(result) > _MOST_WORDS:
        raise InexpressibleError
    return result


def _measure_in(measure: Measure, binding: Binding, arguments: set[Term]) -> Measure | None:
    leaves = measure.term.operands or (measure.term,)
    numbers = [each for each in leaves if each.name.lstrip("-").isdecimal()]
    renamed = tuple(each if each in numbers else binding.get(each.name, NONE) for each in leaves)
    if not set(renamed) <= {*arguments, *numbers}:
        return None
    term = Term(measure.term.name, renamed) if measure.term.operands else renamed[0]
    return Measure(term, measure.operator, measure.value)


def condition_in(condition: Condition, binding: Binding, arguments: set[Term]) -> Condition:
    """Without the clauses that speak of none of the caller's `arguments`."""
    literals: list[Literal | None] = []
    for literal in condition:
        if isinstance(literal, Measure):
            literals.append(_measure_in(literal, binding, arguments))
            continue
        sides = [literal.term] if isinstance(literal, Member) else [literal.left, literal.right]
        terms = [term_in(each, binding) for each in sides]
        if not any(Term(leaf) in arguments for term in terms for leaf in term.leaves()):
            continue
        if {NONE, WHOLE_NUMBER, FRACTION} & set(terms):
            raise InexpressibleError
        if isinstance(literal, Member):
            literals.append(Member(terms[0], literal.dtypes))
        elif literal.verb != "overflows" or terms[0] in arguments:
            literals.append(Relation(terms[0], literal.verb, terms[1]))
    return tuple(filter(None, literals))
