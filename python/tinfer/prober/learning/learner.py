"""Learns the dtype facts of one overload from its samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from tinfer.prober.calls import Call
from tinfer.prober.learning import bases
from tinfer.prober.learning.domain import EXOTIC_FAMILIES
from tinfer.prober.learning.inquiry import Inquiry
from tinfer.prober.learning.kernel import Kernel, Verdict, types_each_item
from tinfer.prober.learning.kernel_choices import unprobed_dtypes
from tinfer.prober.learning.space import BASE, MOST_BASES, Space
from tinfer.prober.learning.theory import Theory
from tinfer.prober.relatives import FOREACH
from tinfer.prober.reshaping import with_dtype
from tinfer.prober.target import accelerators
from tinfer.tables.dtype_sets import EVERYTHING, describe_set, parse_set
from tinfer.tables.dtype_syntax import BY_SHAPE, ITEMWISE, OPERANDS, Measure

_BORDER_SLOTS = 7
_BORDERS_EXPLORED = 3
_BASES_AT_BORDERS = 48
# An exotic family is tried on an overload with at most so many dtypes, and may add so many lines.
_EXOTIC_SLOTS = 3
_EXOTIC_LINES = 3


def _accepted(calls: list[Call]) -> Iterator[Call]:
    for start in range(0, len(calls), MOST_BASES):
        space = Space(calls[start : start + MOST_BASES])
        kernel = Kernel(space)
        for call, row in zip(space.bases, space.own.tolist(), strict=True):
            if kernel.observe(row).verdict is Verdict.ACCEPTED:
                yield call


def _valid(candidates: Iterable[Call]) -> list[Call]:
    """Some modes of an operator take only complex or only integer tensors."""
    calls = list(dict.fromkeys(candidates))
    valid = dict.fromkeys(_accepted(calls))
    for dtype in ("c64", "i64"):
        retyped = {with_dtype(call, "f32", dtype): call for call in calls if call not in valid}
        found = list(_accepted([call for call, old in retyped.items() if call != old]))
        mended = {retyped[call] for call in found}
        calls = [call for call in calls if call not in mended]
        valid |= dict.fromkeys(found)
    return list(valid)


def _border_bases(inquiry: Inquiry, theory: Theory) -> list[Call]:
    """Variants of calls on the rarer side of each measure that the theory speaks of: that measure
    may only happen to go with the true cause."""
    measures = [each for line in theory.conditions() for each in line if isinstance(each, Measure)]
    near = []
    for column, holds in map(inquiry.measures.table, measures):
        if column == BASE:
            near.append(int(np.argmax(holds if 2 * holds.sum() < len(holds) else ~holds)))
    known = inquiry.space.bases
    calls = (known[base] for base in list(dict.fromkeys(near))[:_BORDERS_EXPLORED])
    found = _valid(other for call in calls for other in bases.variants(call) if other not in known)
    room = min(_BASES_AT_BORDERS, MOST_BASES - len(known), len(found))
    return [found[i * len(found) // room] for i in range(room)]


def _own_families(inquiry: Inquiry) -> list[str]:
    own = set(inquiry.space.own[:, inquiry.probes.columns].flat)
    return [family for family, dtypes in EXOTIC_FAMILIES.items() if own & set(dtypes)]


def _swept(calls: list[Call], swept: list[int], earlier: Inquiry | None = None) -> Inquiry:
    inquiry = Inquiry(calls, earlier)
    for family in _own_families(inquiry):
        inquiry.probes.dtypes += EXOTIC_FAMILIES[family]
    inquiry.sweep(swept)
    return inquiry


def investigate(samples: list[Call], corners: Iterable[Call] = ()) -> tuple[Inquiry, Theory]:
    chosen, others = bases.chosen_samples(samples)
    calls = _valid(bases.first_bases(chosen))[: MOST_BASES - _BASES_AT_BORDERS]
    calls += [call for call in corners if call not in calls][:_BASES_AT_BORDERS]
    swept = list(range(len(calls)))
    calls += [call for call in others if call not in calls][: (MOST_BASES - len(calls)) // 3]
    inquiry = _swept(calls, swept)
    theory = inquiry.theory()
    if len(inquiry.space.slots) <= _BORDER_SLOTS and (more := _border_bases(inquiry, theory)):
        swept += range(len(calls), len(calls) + len(more))
        inquiry = _swept(calls + more, swept, inquiry)
        theory = inquiry.theory(theory)
    return inquiry, inquiry.settled(theory)


def _may_take(inquiry: Inquiry, dtypes: list[int]) -> bool:
    if accelerators():  # their kernels convert operands as they go, and assert on these dtypes
        return False
    slots = len(inquiry.space.dtype_slots)
    rows = inquiry.probes.uniform(0, dtypes[:3]).tolist()
    verdicts = (inquiry.evidence.peek(row).verdict for row in rows)
    return slots == 1 or (slots <= _EXOTIC_SLOTS and Verdict.ACCEPTED in verdicts)


def _with_exotic_dtypes(inquiry: Inquiry, theory: Theory) -> tuple[Theory, int]:
    """Also gives the set of dtypes that stay unknown."""
    unknown = 0
    for family, dtypes in EXOTIC_FAMILIES.items():
        if inquiry.space.dtype_slots and family not in _own_families(inquiry):
            wider = _may_take(inquiry, dtypes) and inquiry.extended(theory, dtypes, _EXOTIC_LINES)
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
        if inquiry.refutes(theory, inquiry.probes.telling(0)):
            yield name


def _unknown_lines(space: Space, theory: Theory, dtypes: int) -> Iterator[str]:
    if dtypes:
        yield f"{OPERANDS} is {describe_set(dtypes, EVERYTHING ^ dtypes)}"
    for slot in space.dtype_slots:
        if slot.parameter.plain_type == "Tensor?" and not space.own[:, slot.column].any():
            yield f"{slot.parameter.name} != None"
    yield from unprobed_dtypes(space.schema)
    yield from (f"wrapped({name}) == True" for name in _sensitive_to_wrapping(space, theory))


def dtype_facts(samples: list[Call], corners: Iterable[Call] = ()) -> dict[str, list[str]]:
    """Use this in a task of `run_tasks`. A corner may be invalid, but only for its dtypes."""
    if samples[0].op.startswith(FOREACH):
        return {"dtype": [ITEMWISE]}
    if "equation" in samples[0].schema.positions:  # it chooses the kernels, so no list could do
        return {"dtype": [BY_SHAPE]}
    inquiry, theory = investigate(samples, corners)
    if () in theory.erratic:
        return {"missing": ["no rule fits"]}
    theory, unknown_dtypes = _with_exotic_dtypes(inquiry, theory)
    unknown = list(_unknown_lines(inquiry.space, theory, unknown_dtypes))
    facts = inquiry.facts(theory) | {"unknown": unknown}
    if types_each_item(inquiry.space.schema):
        facts["dtype"] = [BY_SHAPE]
    return {fact: lines for fact, lines in facts.items() if lines}
