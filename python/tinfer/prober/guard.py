"""Within a worker: the guard around each call of a kernel, and the journal that outlives it.

A task whose worker dies is run again in a new one, which keeps a journal of its guarded calls and
takes earlier results from it. A crash is blamed on a call only when it is the first that its worker
ran: often the one that dies has only met a heap that another corrupted.

An accelerator reports a kernel's failure late, and then fails every call. Waiting for it is slow,
so a first attempt does that only now and then, and before anything that it found is kept. With a
journal it waits after each call, which is then the one to blame.
"""

import os
import pickle
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, Literal, NoReturn, TypeVar

from tinfer.prober.accelerator import Accelerators

Result = TypeVar("Result")
Text = Callable[[], str]

# The limit of a call is in CPU time, so that a busy machine changes nothing. One that sleeps is
# given this many times as long.
_WALL_FACTOR = 30
HANG_SIGNALS = (signal.SIGPROF, signal.SIGALRM)
_CALLS_BETWEEN_WAITS = 512
_POISONED = 75  # a worker's exit status


@dataclass(frozen=True, order=True)
class Incident:
    line: str  # reproduces it
    kind: Literal["crash", "hang", "poison"]
    cause: str

    def __str__(self) -> str:
        return f"{self.line}  # {self.kind}: {self.cause}"


@dataclass
class Guard:
    """What a worker knows of the earlier attempts at its task."""

    seconds: float
    accelerators: Accelerators
    known: dict[str, Any] = field(default_factory=dict)
    journal: IO[bytes] | None = None
    calls: int = 0

    def incidents(self) -> list[Incident]:
        return [result for result in self.known.values() if isinstance(result, Incident)]

    def _limit(self, seconds: float) -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * _WALL_FACTOR)

    def _limited(self, action: Callable[[], Result]) -> Result:
        self._limit(self.seconds)
        try:
            return action()
        finally:
            self._limit(0)

    def _leave(self) -> NoReturn:
        os._exit(_POISONED)

    def confirm(self) -> None:
        if self.accelerators and self._limited(self.accelerators.failure):
            self._leave()

    def _run_journaled(self, journal: IO[bytes], line: str, action: Callable[[], Result]) -> Result:
        journal.write(pickle.dumps(line))
        result = self._limited(action)
        if self.accelerators and (failure := self._limited(self.accelerators.failure)):
            journal.write(pickle.dumps(Incident(line, "poison", failure)))
            self._leave()
        journal.write(pickle.dumps(result))
        return result

    def run(self, line: Text, action: Callable[[], Result], name: Text) -> Result | Incident:
        if self.journal:
            text = line() if self.accelerators else name()
            if text not in self.known:
                return self._run_journaled(self.journal, text, action)
            if isinstance(self.known[text], Incident):
                self.known[text] = replace(self.known[text], line=line())
            known: Result | Incident = self.known[text]
            return known
        result = self._limited(action)
        self.calls += 1
        if not self.calls % _CALLS_BETWEEN_WAITS:
            self.confirm()
        return result

    def _read_journal(self) -> tuple[int, str | None]:
        """Learns the results; gives their number, and the call that never ended."""
        count, pending = 0, None
        if self.journal:
            self.journal.seek(0)
            with self.journal, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    pending = pickle.load(self.journal)
                    self.known[pending] = pickle.load(self.journal)
                    count, pending = count + 1, None
        return count, pending

    def learn(self, exit_code: int) -> str | None:
        """In the parent, prepares the next attempt. If none would help, gives the cause."""
        cause = signal.Signals(-exit_code).name if exit_code < 0 else f"exit status {exit_code}"
        journaled = self.journal is not None
        count, pending = self._read_journal()
        if pending and -exit_code in HANG_SIGNALS:
            self.known[pending] = Incident(pending, "hang", f"over {self.seconds} s")
        elif pending and not count:
            self.known[pending] = Incident(pending, "crash", cause)
        elif journaled and not count:
            return "the device failed" if exit_code == _POISONED else cause
        self.journal = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        return None


_guard: Guard | None = None


def stand_guard(guard: Guard) -> None:
    global _guard
    _guard = guard


def guarded(
    line: Text, action: Callable[[], Result], name: Text | None = None
) -> Result | Incident:
    """Runs `action`, which `line` reproduces, unless it is known to end its worker. A `name` tells
    it from all other actions, and is quicker to make."""
    return _guard.run(line, action, name or line) if _guard else action()


def known_incidents() -> list[Incident]:
    """In a task, the calls that ended its earlier workers."""
    return _guard.incidents() if _guard else []


def store(path: Path, value: object) -> None:
    """Other processes see the whole file or none of it, and nothing that a failed device said."""
    if _guard:
        _guard.confirm()
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    draft.write_bytes(pickle.dumps(value))
    draft.replace(path)
