"""PyTorch 2.14's bcomplex32, which the library lacks. It comes of bf16 beside a complex number."""

from tinfer.prober.learning.space import Space
from tinfer.tables.dtype_syntax import OPERANDS, Condition, Member, Term


def foreign_conditions(space: Space) -> list[Condition]:
    """Where a row declines, once its kernel is seen to compute in that dtype."""
    has_bf16 = Member(Term(OPERANDS), "bf16")
    others = [Member(Term(slot.parameter.name), "c128") for slot in space.scalar_slots]
    others += [Member(Term(OPERANDS), "complex")] * (len(space.dtype_slots) > 1)
    return [(has_bf16, other) for other in others if space.dtype_slots]
