"""Learns the dtype facts of one overload from its samples."""

import re
from collections.abc import Iterable, Iterator

from tinfer.prober.calls import Call
from tinfer.prober.eager import run
from tinfer.prober.learning import bases, degenerate_bases
from tinfer.prober.learning.composites import Callees
from tinfer.prober.learning.domain import EXOTIC_FAMILIES
from tinfer.prober.learning.fresh_bases import FreshBases, verdicts_on
from tinfer.prober.learning.inquiry import Inquiry
from tinfer.prober.learning.kernel import Verdict, types_each_item
from tinfer.prober.learning.kernel_choices import unprobed_dtypes
from tinfer.prober.learning.precedents import holds_here, unknown_dtypes
from tinfer.prober.learning.space import Space, listed
from tinfer.prober.learning.theory import Theory
from tinfer.prober.learning.tracing import is_composite
from tinfer.prober.relatives import FOREACH
from tinfer.prober.reshaping import with_dtype
from tinfer.prober.target import accelerators
from tinfer.tables.dtype_sets import EVERYTHING, describe_set, parse_set
from tinfer.tables.dtype_syntax import (
    BY_SHAPE,
    ITEMWISE,
    OPERANDS,
    format_condition,
)
from tinfer.tables.table import DTYPE_FACTS, Rejection, Row, format_rejection

_MOST_SWEPT, _TRIED_FOR_A_PRECEDENT = 110, 32
# An exotic family is tried on an overload with at most so many dtypes, and may add so many lines.
_EXOTIC_SLOTS = 3
_EXOTIC_LINES = 3
_DTYPE_OF_EACH_KIND = ("f32", "i64", "b8", "c64")
_EMPTY_LIST = re.compile(r"length\(\w+\) == 0")


def _accepted(calls: list[Call]) -> list[Call]:
    return [call for call, verdict in verdicts_on(calls) if verdict is Verdict.ACCEPTED]


def _valid(candidates: Iterable[Call]) -> list[Call]:
    """Some modes of an operator take only complex or only integer tensors."""
    calls = list(dict.fromkeys(candidates))
    valid = dict.fromkeys(_accepted(calls))
    for dtype in ("c64", "i64"):
        retyped = {with_dtype(call, "f32", dtype): call for call in calls if call not in valid}
        found = _accepted([call for call, old in retyped.items() if call != old])
        mended = {retyped[call] for call in found}
        calls = [call for call in calls if call not in mended]
        valid |= dict.fromkeys(found)
    return list(valid)


def _own_families(inquiry: Inquiry) -> list[str]:
    own = set(inquiry.space.own[:, inquiry.probes.columns].flat)
    return [family for family, dtypes in EXOTIC_FAMILIES.items() if own & set(dtypes)]


def _inquiry(calls: list[Call], samples: list[Call], callees: Callees | None = None) -> Inquiry:
    inquiry = Inquiry(calls, callees if is_composite(samples[0].op) else None)
    inquiry.space.samples = [i for i, call in enumerate(calls) if call in samples]
    for family in _own_families(inquiry):
        inquiry.probes.dtypes += EXOTIC_FAMILIES[family]
    return inquiry


def investigate(
    samples: list[Call],
    corners: Iterable[Call] = (),
    callees: Callees | None = None,
    precedent: Theory | None = None,
) -> tuple[Inquiry, Theory]:
    chosen, others = bases.chosen_samples(samples)
    valid = _valid(bases.first_bases(chosen))
    odd = _accepted(list(dict.fromkeys(degenerate_bases.candidates(chosen))))
    swept = list(
        dict.fromkeys([*valid[:_MOST_SWEPT], *corners, *degenerate_bases.of_each_kind(odd)])
    )
    inquiry = _inquiry(list(dict.fromkeys(swept + valid + others)), samples, callees)
    inquiry.sweep(range(len(swept)))
    return inquiry, inquiry.settled(FreshBases(chosen + others), precedent)


def _upholds(row: Row, theory: Theory, samples: list[Call], corners: list[Call]) -> bool:
    chosen, others = bases.chosen_samples(samples)
    candidates = list(dict.fromkeys(bases.first_bases(chosen)))
    spread = candidates[:: 1 + len(candidates) // _TRIED_FOR_A_PRECEDENT]
    calls = list(dict.fromkeys(_accepted(spread) + corners))
    fresh = FreshBases(chosen + others)
    return bool(calls) and holds_here(row, theory, _inquiry(calls, samples), fresh)


def _may_take(inquiry: Inquiry, dtypes: list[int]) -> bool:
    if accelerators():  # their kernels convert operands as they go, and assert on these dtypes
        return False
    slots = len(inquiry.space.dtype_slots)
    rows = listed(inquiry.probes.uniform(0, dtypes[:3]))
    verdicts = (inquiry.evidence.kernel.observe(row).verdict for row in rows)
    return slots == 1 or (slots <= _EXOTIC_SLOTS and Verdict.ACCEPTED in verdicts)


def _with_exotic_dtypes(inquiry: Inquiry, theory: Theory, hopeless: int) -> tuple[Theory, int]:
    """Also gives the set of dtypes that stay unknown."""
    unknown = 0
    for family, dtypes in EXOTIC_FAMILIES.items():
        if inquiry.space.dtype_slots and family not in _own_families(inquiry):
            is_worth_trying = not hopeless & parse_set(family) and _may_take(inquiry, dtypes)
            wider = is_worth_trying and inquiry.extended(theory, dtypes, _EXOTIC_LINES)
            theory = wider or theory
            unknown |= 0 if wider else parse_set(family)
    return theory, unknown


def _sensitive_to_wrapping(space: Space, theory: Theory) -> Iterator[str]:
    """The arguments for which the theory fails if a number is given in place of a tensor."""
    calls: dict[str, Call] = {}
    for base in [] if bases.takes_numbers(space.schema) else space.bases:
        for name, call in bases.with_wrapped_numbers(base, only_zero_dimensional=True):
            calls.setdefault(name, call)
    for name, call in calls.items():
        inquiry = Inquiry([call])
        if inquiry.surprises(theory, inquiry.probes.telling(0)):
            yield name


def _unknown_lines(space: Space, theory: Theory, dtypes: int) -> Iterator[str]:
    if dtypes:
        yield f"{OPERANDS} is {describe_set(dtypes, EVERYTHING ^ dtypes)}"
    for slot in space.dtype_slots:
        if slot.parameter.plain_type == "Tensor?" and not space.own[:, slot.column].any():
            yield f"{slot.parameter.name} != None"
    yield from unprobed_dtypes(space.schema)
    yield from (f"wrapped({name}) == True" for name in _sensitive_to_wrapping(space, theory))


def _empty_list_lines(sample: Call) -> Iterator[str]:
    """A list with no items has no dtype either, and would get the class of a failed promotion."""
    match [parameter for parameter in sample.schema.inputs if parameter.is_tensor]:
        case [only] if only.is_list:
            outcome = run(sample.replace(**{only.name: ()}))
            if outcome.rejected and outcome.exception == "ValueError":
                yield format_rejection(
                    "invalid", Rejection(f"length({only.name}) == 0", "ValueError")
                )


def _refusals_of_flags(sample: Call) -> Iterator[str]:
    """A `_foreach_` form may refuse True for a Scalar, though the plain operator takes it."""
    for parameter in sample.schema.inputs:
        if parameter.plain_type == "Scalar":
            flagged = sample.replace(**{parameter.name: True})
            own = flagged.tensors()[0].dtype
            outcomes = [run(with_dtype(flagged, own, dtype)) for dtype in _DTYPE_OF_EACH_KIND]
            if all(outcome.rejected for outcome in outcomes):
                rejection = Rejection(f"{parameter.name} is b8", outcomes[0].exception)
                yield format_rejection("invalid", rejection)


def dtype_facts(
    samples: list[Call],
    corners: Iterable[Call] = (),
    callees: Callees | None = None,
    precedent: Row | None = None,
) -> dict[str, list[str]]:
    """Use this in a task of `run_tasks`. A corner may be invalid, but only for its dtypes. The
    `precedent` is the row that another release has for the same schema."""
    if samples[0].op.startswith(FOREACH):
        refusals = list(_refusals_of_flags(samples[0]))
        return {"dtype": [ITEMWISE]} | ({"invalid": refusals} if refusals else {})
    if "equation" in samples[0].schema.positions:  # it chooses the kernels, so no list could do
        return {"dtype": [BY_SHAPE]}
    precedent = precedent or Row(samples[0].schema)
    earlier, corners = Theory.of(precedent), list(corners)
    if earlier and _upholds(precedent, earlier, samples, corners):
        return {fact: lines for fact in DTYPE_FACTS if (lines := precedent.lines(fact))}
    inquiry, theory = investigate(samples, corners, callees, earlier)
    if () in theory.erratic:
        return {"missing": ["no rule fits"]}
    theory, unprobed = _with_exotic_dtypes(inquiry, theory, unknown_dtypes(precedent))
    unknown = [
        *_unknown_lines(inquiry.space, theory, unprobed),
        *map(format_condition, inquiry.unknown),
    ]
    facts = inquiry.facts(theory) | {"unknown": unknown}
    refusals = [line for line in facts.get("invalid", []) if not _EMPTY_LIST.fullmatch(line)]
    facts["invalid"] = [*_empty_list_lines(samples[0]), *refusals]
    if types_each_item(inquiry.space.schema):
        facts["dtype"] = [BY_SHAPE]
    # Rows are stored once, so the same lines keep their order.
    facts |= {
        fact: lines
        for fact, lines in precedent.facts.items()
        if fact != "dtype" and set(lines) == set(facts.get(fact, ()))
    }
    return {fact: lines for fact, lines in facts.items() if lines}
