"""What the kernel did with each row that has been tried."""

import math

import numpy as np

from tinfer.prober.calls import Call, Number
from tinfer.prober.eager import run
from tinfer.prober.learning.kernel import Kernel, Observation, Verdict
from tinfer.prober.learning.kernel_choices import chooses_a_kernel, depends_on_the_kernel
from tinfer.prober.learning.space import BASE, FIRST_SLOT, Rows, Space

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
    def __init__(self, space: Space, earlier: "Evidence | None" = None):
        self._space = space
        self._kernel = Kernel(space)
        self._known: dict[bytes, Observation] = {}
        self._sound_numbers: dict[bytes, bool] = {}
        self._crashing: set[bytes] = set()
        self._rows: list[bytes] = []
        self._scalar_columns = [slot.column for slot in space.scalar_slots]
        self._chooses_a_kernel = chooses_a_kernel(space.schema)
        self._own: list[list[int]] = space.own.tolist()
        self.observations: list[Observation] = []
        if earlier:
            self._known, self._crashing = earlier._known, earlier._crashing
            self._rows, self.observations = earlier._rows, earlier.observations

    def forget_from(self, count: int) -> None:
        del self._rows[count:], self.observations[count:]

    @property
    def rows(self) -> Rows:
        """Those of `observations`."""
        return np.frombuffer(b"".join(self._rows), np.uint8).reshape(-1, self._space.own.shape[1])

    @property
    def is_perilous(self) -> bool:
        return len(self._crashing) >= _MOST_CRASHES

    def untried(self, rows: Rows) -> Rows:
        data, width = rows.tobytes(), rows.shape[1]
        keys = dict.fromkeys(data[i : i + width] for i in range(0, len(data), width))
        fresh = b"".join(key for key in keys if key not in self._known)
        return np.frombuffer(fresh, np.uint8).reshape(-1, width)

    def _has_sound_numbers(self, row: list[int], is_accepted: bool) -> bool:
        """Whether the values of the Scalars suit the base. If not, as for a step of 0, the call
        tells nothing of dtypes."""
        own = self._own[row[BASE]]
        control = own.copy()
        for column in self._scalar_columns:
            control[column] = row[column]
        key = bytes(control)
        if is_accepted or control == own:
            self._sound_numbers[key] = True
        elif key not in self._sound_numbers:
            call = self._space.call(control)
            names = [slot.parameter.name for slot in self._space.scalar_slots]
            forms = zip(*(_real_forms(call[name]) for name in names), strict=True)
            calls = [call.replace(**dict(zip(names, form, strict=True))) for form in forms]
            tries = dict.fromkeys([*calls, _widened(calls[0])])
            self._sound_numbers[key] = any(run(each).ok for each in tries)
        return self._sound_numbers[key]

    def _observe(self, row: list[int]) -> Observation:
        choices = bytes(row[FIRST_SLOT:])
        if choices in self._crashing:
            return _UNINFORMATIVE
        observation = self._kernel.observe(row)
        is_accepted = observation.verdict is Verdict.ACCEPTED
        if self._chooses_a_kernel and depends_on_the_kernel(self._space.call(row), is_accepted):
            return _UNINFORMATIVE
        if observation.verdict is Verdict.CRASHED:
            self._crashing.add(choices)
        elif self._scalar_columns and observation.verdict is not Verdict.NO_KERNEL:
            return observation if self._has_sound_numbers(row, is_accepted) else _UNINFORMATIVE
        return observation

    def peek(self, row: list[int]) -> Observation:
        """Runs a row without counting it as evidence."""
        return self._kernel.observe(row)

    def gather(self, rows: Rows) -> list[Observation]:
        found = []
        for row in rows.tolist():
            key = bytes(row)
            if key not in self._known:
                self._known[key] = observation = self._observe(row)
                if observation.verdict is not Verdict.UNINFORMATIVE:
                    self._rows.append(key)
                    self.observations.append(observation)
            found.append(self._known[key])
        return found
