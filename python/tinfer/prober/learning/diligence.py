"""How hard the learner tries. Patience is slow, so it is spent only where doubts give up much."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Diligence:
    is_patient: bool  # it tries more terms, and explains rare dtypes and empty tensors apart
    most_effort: int  # in literals tried; then refuted conditions are only repaired
    most_searches: int  # for the `invalid` lines of one theory, and again for `no-kernel`
    clauses_of_a_doubt: int
    cohesion: int  # the power of the share of a group of mistakes that a doubt takes in
    # A doubt is as bad as declining such a share of calls. With each, doubts get fewer and wider.
    line_losses: tuple[float, ...]
    base_loss: float  # for a doubt that takes in a base with its own dtypes


QUICK = Diligence(False, 200_000, 14, 3, 3, (0.004, 0.03, 0.2), 0.0)
PATIENT = Diligence(True, 500_000, 24, 4, 2, (0.001, 0.008, 0.06), 0.005)
