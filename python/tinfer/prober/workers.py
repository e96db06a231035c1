"""Forked workers, in which a kernel that crashes, hangs or poisons its device costs only its call.

guard.py tells how the call is found. A worker for the CPU does one task. One for an accelerator
takes seconds to start, so it goes on to further tasks until it dies.
"""

import gc
import multiprocessing
import os
import resource
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from tinfer.prober.guard import HANG_SIGNALS, Guard, Incident, stand_guard
from tinfer.prober.target import accelerators, apply_settings

Key = TypeVar("Key")
Result = TypeVar("Result")

_MEMORY_ALLOWANCE = 2 << 30
# An accelerator's libraries are loaded, and some kernels compiled, within the first call of each.
_ACCELERATOR_MEMORY_FACTOR, _ACCELERATOR_TIME_FACTOR = 4, 10
_MOST_POISONINGS = 24
_FORK = multiprocessing.get_context("fork")


class TaskError(RuntimeError):
    """A task raised an exception, or died outside any guarded call."""


def _limit_memory(allowance: int) -> None:
    # Data rather than address space, of which accelerators' drivers reserve terabytes.
    pages = int(Path("/proc/self/statm").read_text().split()[5])
    most = pages * resource.getpagesize() + allowance
    with suppress(ValueError):  # a lower limit is already in force
        resource.setrlimit(
            resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )


def _quieten() -> None:
    """Silences what kernels print while keeping Python's own streams, and lets signals kill."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (*HANG_SIGNALS, signal.SIGINT, signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE):
        signal.signal(number, signal.SIG_DFL)
    warnings.simplefilter("ignore")
    sys.stdout, sys.stderr = (os.fdopen(os.dup(stream), "w", buffering=1) for stream in (1, 2))
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)


@dataclass
class _Task(Generic[Key]):
    keys: list[Key]
    guard: Guard

    @property
    def is_hopeless(self) -> bool:
        return sum(each.kind == "poison" for each in self.guard.incidents()) >= _MOST_POISONINGS

    def perform(self, function: Callable[[Key], Result]) -> list[Result] | TaskError:
        stand_guard(self.guard)
        try:
            return [function(key) for key in self.keys]
        except MemoryError:  # an earlier kernel has leaked or overwritten it, as in a crash
            os.abort()
        except Exception:
            return TaskError(f"the task for {self.keys} failed:\n{traceback.format_exc()}")
        finally:
            self.guard.confirm()


class _Worker(Generic[Key, Result]):
    """It inherits the tasks, and is told the place of each that it is to do after its first."""

    def __init__(self, function: Callable[[Key], Result], tasks: list[_Task[Key]], place: int):
        self._function, self._tasks, self.place = function, tasks, place
        self.pipe, theirs = _FORK.Pipe()
        self._process = _FORK.Process(target=self._serve, args=(theirs,))
        gc.freeze()  # or the worker's collections would copy every page
        self._process.start()
        gc.unfreeze()
        theirs.close()

    def _serve(self, pipe: Connection) -> None:
        self.pipe.close()
        _quieten()
        apply_settings()
        try:
            accelerators().open()
        except ValueError as error:
            return pipe.send(error)
        _limit_memory(_MEMORY_ALLOWANCE * (_ACCELERATOR_MEMORY_FACTOR if accelerators() else 1))
        with suppress(EOFError, OSError):  # the parent is gone
            pipe.send(self._tasks[self.place].perform(self._function))
            while accelerators():
                pipe.send(self._tasks[pipe.recv()].perform(self._function))

    def give(self, place: int) -> None:
        self.place = place
        with suppress(OSError):  # it has died, which `results` will find
            self.pipe.send(place)

    def results(self) -> list[Result] | None:
        """None when the worker has died, and its task is ready to start again."""
        with suppress(EOFError, OSError):
            results: list[Result] | Exception = self.pipe.recv()
            if isinstance(results, Exception):
                raise results
            return results
        self._process.join()
        task = self._tasks[self.place]
        if cause := task.guard.learn(self._process.exitcode or 0):
            raise TaskError(f"the task for {task.keys} died outside any call: {cause}")
        return None

    def dismiss(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def run_tasks(
    function: Callable[[Key], Result],
    keys: Iterable[Key],
    jobs: int = 1,
    incidents: list[Incident] | None = None,
    batch: int = 1,
    seconds: float = 2.0,
) -> Iterator[tuple[Key, Result]]:
    """Yields each key with `function(key)`, as they finish, and adds to `incidents`.

    On the CPU every `batch` keys get a fresh worker, so that results do not depend on `jobs`.
    `seconds` of CPU time is the limit of one guarded call. A key whose calls keep poisoning the
    device is left out."""
    keys, devices = list(keys), accelerators()
    if devices:
        batch, seconds = 1, seconds * _ACCELERATOR_TIME_FACTOR
    tasks = [
        _Task(keys[i : i + batch], Guard(seconds, devices)) for i in range(0, len(keys), batch)
    ]
    waiting = list(range(len(tasks)))[::-1]
    workers: list[_Worker[Key, Result]] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < max(jobs, 1):
                workers.append(_Worker(function, tasks, waiting.pop()))
            ready: Any = wait([worker.pipe for worker in workers])[0]
            worker = next(worker for worker in workers if worker.pipe is ready)
            place, results = worker.place, worker.results()
            task = tasks[place]
            if results is not None and devices and waiting:
                worker.give(waiting.pop())
            else:
                workers.remove(worker)
                worker.dismiss()
            if results is None and not task.is_hopeless:
                workers.append(_Worker(function, tasks, place))
                continue
            if incidents is not None:
                incidents += task.guard.incidents()
            if task.guard.journal:
                task.guard.journal.close()
            task.guard.known.clear()
            yield from zip(task.keys, results or [], strict=results is not None)
    finally:
        for worker in workers:
            worker.dismiss()


def run_apart(action: Callable[[], None]) -> None:
    """In a process of its own, so that nothing that it imports or sets stays in this one."""

    def report(pipe: Connection) -> None:
        with suppress(KeyboardInterrupt):
            try:
                action()
                pipe.send(None)
            except (OSError, ValueError, TaskError) as error:
                pipe.send(error)

    ours, theirs = _FORK.Pipe()
    process = _FORK.Process(target=report, args=(theirs,))
    process.start()
    theirs.close()
    try:
        error = ours.recv()
    except EOFError:
        error = TaskError("a process of the prober ended early")
    finally:
        ours.close()
        process.join()
    if error:
        raise error
