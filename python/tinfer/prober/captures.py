"""The cache of captured OpInfo calls: a file for each stem of an operator's name."""

import fcntl
import pickle
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tqdm import tqdm

from tinfer.prober import opinfo
from tinfer.prober.calls import Call
from tinfer.prober.guard import store
from tinfer.prober.relatives import stem
from tinfer.prober.schemas import op_keys
from tinfer.prober.target import Target, pin
from tinfer.prober.variety import diverse
from tinfer.prober.workers import run_apart, run_tasks

# Raise it when capturing changes, so that old caches are passed over.
_FORMAT = 1
_ENTRIES_PER_OP = 8

Captured = dict[str, list[Call]]


def _topics(_: object) -> list[set[str]]:
    return [opinfo.topics(entry) for entry in opinfo.entries()]


def _merge(name: str, captures: Iterable[Captured]) -> Captured:
    found = defaultdict(list)
    for captured in captures:
        for key, calls in captured.items():
            if stem(key) == name:
                found[key].append(calls)
    richest = {key: sorted(lists, key=len)[-_ENTRIES_PER_OP:] for key, lists in found.items()}
    return {
        key: diverse((call for calls in lists for call in calls), opinfo.CALLS_PER_OP)
        for key, lists in richest.items()
    }


class Captures:
    def __init__(self, work: Path, target: Target):
        self._target = target
        self._folder = work / f"opinfo-{_FORMAT}-{target.label}"

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.pickle"

    def __getitem__(self, key: str) -> list[Call]:
        captured: Captured = pickle.loads(self._path(stem(key)).read_bytes())
        return captured.get(key, [])

    def _lacking(self, keys: Iterable[str]) -> list[str]:
        return sorted(name for name in set(map(stem, keys)) if not self._path(name).exists())

    def prepare(self, keys: list[str], jobs: int) -> None:
        if self._lacking(keys):
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if names := self._lacking(keys):
                    # Importing OpInfo runs kernels and looks for accelerators.
                    run_apart(partial(self._collect, names, jobs))

    def _capture(self, index: int) -> Captured:
        """An entry is kept, so that a run which is interrupted need not begin again."""
        path = self._path(f"entry-{index}")
        if not path.exists():
            store(path, opinfo.capture(index))
        captured: Captured = pickle.loads(path.read_bytes())
        return captured

    def _collect(self, names: list[str], jobs: int) -> None:
        """An operator takes its calls from the entries named after it, and only failing that from
        all. So collecting for a few gives them the same calls as collecting for all."""
        pin(self._target)
        opinfo.load_before_forking()
        [(_, topics)] = run_tasks(_topics, [None])
        done: dict[int, Captured] = {}

        def run(indices: Iterable[int]) -> None:
            wanted = sorted(set(indices) - done.keys())
            results = run_tasks(self._capture, wanted, jobs, seconds=20)
            done.update({index: {} for index in wanted})
            done.update(tqdm(results, "OpInfo", len(wanted), leave=False, disable=None))

        def own(name: str) -> list[int]:
            topic = name.strip("_").partition("_backward")[0]
            return [index for index, about in enumerate(topics) if topic in about]

        run(index for name in names for index in own(name))
        merged = {name: _merge(name, (done[index] for index in own(name))) for name in names}
        if not all(merged.values()):
            run(range(len(topics)))
            by_stem = defaultdict(list)
            for index in sorted(done):
                for name in set(map(stem, done[index])):
                    by_stem[name].append(done[index])
            for name in self._lacking(op_keys()):
                named = merged.get(name) or _merge(name, (done[index] for index in own(name)))
                merged[name] = named or _merge(name, by_stem[name])
        for name, captured in merged.items():
            store(self._path(name), captured)
