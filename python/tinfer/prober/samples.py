"""Valid calls for each overload: captured from OpInfo, written as recipes, or derived from these.

As a command, prints the samples of some operators, or lists those that have none.
"""

import argparse
import pickle
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from tinfer.prober.accelerator import is_accelerator
from tinfer.prober.adapting import adapt, guesses, joined, with_outs
from tinfer.prober.building import default_work_folder, prepare_to_read_calls
from tinfer.prober.calls import Call, Tensor
from tinfer.prober.captures import Captures
from tinfer.prober.eager import run
from tinfer.prober.guard import store
from tinfer.prober.options import add_op_options, add_target_options, chosen_keys, pin_target
from tinfer.prober.relatives import FOREACH, functional_form, siblings
from tinfer.prober.reshaping import with_sizes
from tinfer.prober.schemas import op_keys, schema_of
from tinfer.prober.target import Target, pinned
from tinfer.prober.variety import diverse, simplicity
from tinfer.prober.workers import run_tasks
from tinfer.prober.written import RECIPES, written_calls, written_lines

# Raise it when the search changes, so that old caches are passed over.
_FORMAT = 3
_ENOUGH = 12
_OTHER_RANKS = ((), (2, 3), (2, 3, 4, 2))


def _without_needless_contents(call: Call) -> Call | None:
    """None when the call is invalid even with its contents."""
    bare = call.map_tensors(lambda tensor: tensor.with_contents(None))
    if run(bare).ok:
        return bare
    if bare == call or not run(call).ok:
        return None
    for needless in call.tensors():

        def strip(tensor: Tensor, needless: Tensor = needless) -> Tensor:
            return tensor.with_contents(None) if tensor == needless else tensor

        if needless.contents is not None and run(call.map_tensors(strip)).ok:
            call = call.map_tensors(strip)
    return call


def _first_valid(candidates: Iterable[Call]) -> list[Call]:
    return next(([call] for call in candidates if run(call).ok), [])


def _in_other_ranks(call: Call) -> Iterator[Call]:
    """OpInfo has only a vector for many pointwise operators, which tells nothing of layouts."""
    for sizes in _OTHER_RANKS if call.tensors() else ():
        changed = with_sizes(call, call.tensors()[0].sizes, sizes)
        if all(tensor.sizes == sizes for tensor in changed.tensors()) and run(changed).ok:
            yield changed


class Samples:
    """Make this before forking, for the overloads in `keys`, and look them up in the tasks."""

    def __init__(self, work: Path | None = None, keys: Iterable[str] | None = None, jobs: int = 1):
        work = work or default_work_folder()
        target = pinned()
        self._folder = work / f"samples-{_FORMAT}-{target.label}"
        self._folder.mkdir(parents=True, exist_ok=True)
        prepare_to_read_calls(work, jobs)
        # An accelerator's own operators show only there, and the CPU's calls serve for the rest.
        sources = [Target(), Target(target.device, modules=target.modules)]
        self._captures = [
            Captures(work, each) for each in sources[: 1 + is_accelerator(target.device)]
        ]
        for captures in self._captures:
            captures.prepare(list(op_keys() if keys is None else keys), jobs)
        self._known_seeds: dict[str, list[Call]] = {}
        self._known: dict[str, list[Call]] = {}
        written_lines(RECIPES)

    def __getitem__(self, key: str) -> list[Call]:
        """Calls that the device accepts and answers with dense tensors, simplest first."""
        if key not in self._known:
            path = self._path(key)
            if not path.exists():
                store(path, self._find(key))
            self._known[key] = pickle.loads(path.read_bytes())
        return self._known[key]

    def _path(self, key: str) -> Path:
        """It changes with the recipes that the samples may come from."""
        lines = [
            line for op in (key, *siblings(key)) for _, line in written_lines(RECIPES).get(op, [])
        ]
        return self._folder / f"{key}-{zlib.crc32(''.join(lines).encode()):08x}.pickle"

    def _find(self, key: str) -> list[Call]:
        if "pin_memory" in key:  # it works only where the machine has an accelerator
            return []
        calls = list(self._seeds(key))
        # Recipes stand where derived calls would pass only because the kernel checks too little.
        if len(calls) < _ENOUGH and not (calls and key in written_lines(RECIPES)):
            calls += self._derived(key)
        if not calls:
            calls = [call for group in guesses(key) for call in _first_valid(group)]
        if 0 < len(calls) < _ENOUGH:
            calls += _in_other_ranks(min(calls, key=simplicity))
        return sorted(set(calls), key=simplicity)

    def _seeds(self, key: str) -> list[Call]:
        if key not in self._known_seeds:
            found = dict.fromkeys(call for captures in self._captures for call in captures[key])
            captured = filter(None, map(_without_needless_contents, found))
            written = (
                call for call in written_calls(RECIPES, key) if call.op == key and run(call).ok
            )
            self._known_seeds[key] = [*captured, *written]
        return self._known_seeds[key]

    def _derived(self, key: str) -> list[Call]:
        if functional := functional_form(key):
            calls = [call for donor in self[functional] for call in self._variant(donor, key)]
            if calls:
                return calls
        donors = (call for other in siblings(key) for call in self._seeds(other))
        adapted = [_first_valid(adapt(donor, key)) for donor in diverse(donors, 2 * _ENOUGH)]
        calls = diverse((call for found in adapted for call in found), 2 * _ENOUGH)
        if key.startswith(FOREACH):
            pairs = map(joined, calls[::2], calls[1::2])
            calls = calls[:2] + [call for call in pairs if run(call).ok]
        return calls

    @staticmethod
    def _variant(donor: Call, key: str) -> list[Call]:
        if not schema_of(key).outs:
            return _first_valid(adapt(donor, key))
        results = run(donor).returns
        return _first_valid(call for bare in adapt(donor, key) for call in with_outs(bare, results))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.samples", description=__doc__)
    add_op_options(parser)
    add_target_options(parser)
    parser.add_argument("--lacking", action="store_true", help="list those with no sample")
    options = parser.parse_args()
    pin_target(parser, options)
    keys = chosen_keys(parser, options.ops)
    samples = Samples(keys=keys, jobs=options.jobs)

    def describe(key: str) -> list[str]:
        if options.lacking:
            return [] if samples[key] else [schema_of(key).text]
        lines = [f"{call} -> {run(call)}" for call in samples[key]]
        for call in written_calls(RECIPES, key):
            if call not in samples[key]:
                lines.append(f"# unused recipe: {call} -> {run(call)}")
        return lines

    for _, lines in sorted(run_tasks(describe, keys, options.jobs, batch=8)):
        sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0


if __name__ == "__main__":
    sys.exit(main())
