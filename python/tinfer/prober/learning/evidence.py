"""What the kernel did with each row that has been tried."""

import math

import numpy as np

from tinfer.prober.calls import Call, Number
from tinfer.prober.eager import run
from tinfer.prober.learning.bridge import Flags
from tinfer.prober.learning.kernel import Kernel, Observation, Verdict
from tinfer.prober.learning.kernel_choices import left_to_the_rules
from tinfer.prober.learning.space import BASE, CHOICE, FIRST_SLOT, Row, Rows, Space, listed

_MOST_CRASHES = 6
_UNINFORMATIVE = Observation(Verdict.UNINFORMATIVE)


def _real_forms(number: Number | None) -> tuple[Number | None, Number | None]:
    """The same value as a float, and as an int if it is whole."""
    if number is None:
        return None, None
    real = float(number.real)
    return real, int(real) if math.isfinite(real) and real.is_integer() and real < 1e18 else real


def _widened(call: Call) -> Call:
    return call.map_tensors(lambda t: t.with_dtype("f64") if t.dtype == "f32" else t)


class Evidence:
    def __init__(self, space: Space):
        self._space = space
        self.kernel = Kernel(space)
        self._known: dict[Row, Observation] = {}
        self._sound_numbers: dict[Row, bool] = {}
        self._crashing: set[Row] = set()
        self._scalar_columns = [slot.column for slot in space.scalar_slots]
        self._is_left_to_the_rules = left_to_the_rules(space.schema)
        self.observations: list[Observation] = []
        self.rows: Rows = space.own[:0]  # those of `observations`

    def keep(self, wanted: Flags) -> None:
        self.rows = self.rows[wanted]
        self.observations = [self.observations[i] for i in np.flatnonzero(wanted)]

    @property
    def is_perilous(self) -> bool:
        return len(self._crashing) >= _MOST_CRASHES

    def untried(self, rows: Rows) -> Flags:
        """Of equal rows, only the first."""
        places = {row: i for i, row in reversed(list(enumerate(listed(rows))))}
        flags = np.zeros(len(rows), np.bool_)
        flags[[i for row, i in places.items() if row not in self._known]] = True
        return flags

    def _has_sound_numbers(self, row: Row, is_accepted: bool) -> bool:
        """Whether the values of the Scalars suit the base. If not, as for a step of 0, the call
        tells nothing of dtypes."""
        own = self._space.own[row[BASE]].tolist()
        control = tuple(row[i] if i in self._scalar_columns else own[i] for i in range(len(own)))
        if is_accepted or control == tuple(own):
            self._sound_numbers[control] = True
        elif control not in self._sound_numbers:
            call = self._space.call(control)
            names = [slot.parameter.name for slot in self._space.scalar_slots]
            forms = zip(*(_real_forms(call[name]) for name in names), strict=True)
            calls = [call.replace(**dict(zip(names, form, strict=True))) for form in forms]
            tries = dict.fromkeys([*calls, _widened(calls[0])])
            self._sound_numbers[control] = any(run(each).ok for each in tries)
        return self._sound_numbers[control]

    def _observe(self, row: Row) -> Observation:
        if row[FIRST_SLOT:] in self._crashing:
            return _UNINFORMATIVE
        observation = self.kernel.observe(row)
        if observation.verdict is Verdict.CRASHED:
            self._crashing.add(row[FIRST_SLOT:])
            return observation
        is_accepted = observation.verdict is Verdict.ACCEPTED
        is_left = self._is_left_to_the_rules
        if is_left and is_left(self._space.call(row), is_accepted):
            return _UNINFORMATIVE
        if self._scalar_columns and observation.verdict is not Verdict.NO_KERNEL:
            return observation if self._has_sound_numbers(row, is_accepted) else _UNINFORMATIVE
        return observation

    def gather(self, rows: Rows) -> list[Observation]:
        found, informative = [], []
        for row in listed(rows):
            if row not in self._known:
                self._known[row] = observation = self._observe(row)
                if observation.verdict is not Verdict.UNINFORMATIVE:
                    informative.append(row)
                    self.observations.append(observation)
            found.append(self._known[row])
        if informative:
            self.rows = np.concatenate([self.rows, np.array(informative, CHOICE)])
        return found
