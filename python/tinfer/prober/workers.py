"""Forked workers, in which a kernel that crashes or hangs costs only its own call.

A task whose worker dies is run again in a new one, which keeps a journal of its guarded calls and
takes earlier results from it. A call is blamed only when it is the first that its worker ran:
often the one that dies has only met a heap that another corrupted.
"""

import gc
import multiprocessing
import os
import pickle
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import IO, Any, Generic, Literal, TypeVar

Key = TypeVar("Key")
Result = TypeVar("Result")

_MEMORY_ALLOWANCE = 2 << 30
# The limit of a call is in CPU time, so that a busy machine changes nothing. One that sleeps is
# given this many times as long.
_WALL_FACTOR = 30
_HANG_SIGNALS = (signal.SIGPROF, signal.SIGALRM)


@dataclass(frozen=True, order=True)
class Incident:
    line: str  # reproduces it
    kind: Literal["crash", "hang"]
    cause: str

    def __str__(self) -> str:
        return f"{self.line}  # {self.kind}: {self.cause}"


class TaskError(RuntimeError):
    """A task raised an exception, or died outside any guarded call."""


@dataclass
class _Guard:
    """What a worker knows of the earlier attempts at its task."""

    seconds: float
    known: dict[str, Any] = field(default_factory=dict)
    journal: IO[bytes] | None = None

    def incidents(self) -> list[Incident]:
        return [result for result in self.known.values() if isinstance(result, Incident)]

    def limit(self, seconds: float) -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, seconds * _WALL_FACTOR)

    def note(self, entry: object) -> None:
        if self.journal:
            self.journal.write(pickle.dumps(entry))

    def read_journal(self) -> tuple[int, str | None]:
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


_guard: _Guard | None = None


def guarded(line: Callable[[], str], action: Callable[[], Result]) -> Result | Incident:
    """Runs `action`, which `line` names, unless it is known to end its worker."""
    if _guard is None:
        return action()
    if _guard.journal:
        text = line()
        if text in _guard.known:
            known: Result | Incident = _guard.known[text]
            return known
        _guard.note(text)
    _guard.limit(_guard.seconds)
    try:
        result = action()
    finally:
        _guard.limit(0)
    _guard.note(result)
    return result


def known_incidents() -> list[Incident]:
    """In a task, the calls that ended its earlier workers."""
    return _guard.incidents() if _guard else []


def _confine() -> None:
    """Bounds memory, and silences what kernels print while keeping Python's own streams."""
    # Data rather than address space, of which accelerators' drivers reserve terabytes.
    pages = int(Path("/proc/self/statm").read_text().split()[5])
    most = pages * resource.getpagesize() + _MEMORY_ALLOWANCE
    with suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(
            resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (*_HANG_SIGNALS, signal.SIGINT, signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE):
        signal.signal(number, signal.SIG_DFL)
    warnings.simplefilter("ignore")
    sys.stdout, sys.stderr = (os.fdopen(os.dup(stream), "w", buffering=1) for stream in (1, 2))
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


class _Task(Generic[Key, Result]):
    def __init__(self, function: Callable[[Key], Result], keys: list[Key], seconds: float):
        self.function, self.keys, self.guard = function, keys, _Guard(seconds)

    def _work(self, sender: Connection) -> None:
        global _guard
        _guard = self.guard
        _confine()
        try:
            sender.send([self.function(key) for key in self.keys])
        except Exception:
            sender.send(TaskError(f"the task for {self.keys} failed:\n{traceback.format_exc()}"))

    def start(self) -> Connection:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        self.process = multiprocessing.get_context("fork").Process(
            target=self._work, args=(sender,)
        )
        gc.freeze()  # or the worker's collections would copy every page
        self.process.start()
        gc.unfreeze()
        sender.close()
        return receiver

    def finish(self, receiver: Connection) -> list[Result] | None:
        """The results, or None when the worker died and the task is ready to start again."""
        results: list[Result] | TaskError | None = None
        with receiver, suppress(EOFError, OSError):
            results = receiver.recv()
        self.process.join()
        if isinstance(results, TaskError):
            raise results
        if results is None:
            self._learn(self.process.exitcode or 0)
        return results

    def _learn(self, code: int) -> None:
        cause = signal.Signals(-code).name if code < 0 else f"exit status {code}"
        journaled = self.guard.journal is not None
        count, pending = self.guard.read_journal()
        if pending and -code in _HANG_SIGNALS:
            self.guard.known[pending] = Incident(pending, "hang", f"over {self.guard.seconds} s")
        elif pending and not count:
            self.guard.known[pending] = Incident(pending, "crash", cause)
        elif journaled and not count:
            raise TaskError(f"the task for {self.keys} died outside any call: {cause}")
        self.guard.journal = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115


def run_tasks(
    function: Callable[[Key], Result],
    keys: Iterable[Key],
    jobs: int = 1,
    incidents: list[Incident] | None = None,
    batch: int = 1,
    seconds: float = 2.0,
) -> Iterator[tuple[Key, Result]]:
    """Yields each key with `function(key)`, as they finish, and adds to `incidents`.

    Every `batch` keys get a fresh worker, so that results do not depend on `jobs`. `seconds` of
    CPU time is the limit of one guarded call."""
    keys = list(keys)
    waiting = [keys[i : i + batch] for i in range(0, len(keys), batch)][::-1]
    running: dict[Any, _Task[Key, Result]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < max(jobs, 1):
                task = _Task(function, waiting.pop(), seconds)
                running[task.start()] = task
            receiver: Any = wait(list(running))[0]
            task = running.pop(receiver)
            results = task.finish(receiver)
            if results is None:
                running[task.start()] = task
                continue
            if task.guard.journal:
                task.guard.journal.close()
            if incidents is not None:
                incidents += task.guard.incidents()
            yield from zip(task.keys, results, strict=True)
    finally:
        for task in running.values():
            task.process.kill()
            task.process.join()
