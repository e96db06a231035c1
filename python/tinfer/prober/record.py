"""Prints each ATen call of a script, of OpInfo or of the fuzzer, once, as `CALL -> RESULT`."""

import argparse
import runpy
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tinfer.prober import accidents, opinfo
from tinfer.prober.calls import Call, Tensor
from tinfer.prober.describing import call_of, outcome_of
from tinfer.prober.eager import run
from tinfer.prober.fake import fake_outcome
from tinfer.prober.guard import guarded
from tinfer.prober.mutations import Mutator
from tinfer.prober.options import add_target_options, pin_target, positive
from tinfer.prober.outcomes import Outcome, Output, judge
from tinfer.prober.samples import Samples
from tinfer.prober.schemas import matching, op_keys, overload, schema_of
from tinfer.prober.target import accelerators, pinned
from tinfer.prober.workers import run_tasks

_DATA_DEPENDENT = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}
_ENTRIES_PER_WORKER = 16


def _line(call: Call, outcome: Outcome, fake: Outcome | None = None) -> str:
    remarks = ["data-dependent"] * bool(_DATA_DEPENDENT & set(overload(call.op).tags))
    remarks += [f"FakeTensor: {judge(outcome, fake)}"] if fake else []
    line = f"{call} -> {outcome if outcome.ok else 'error'}"
    return f"{line}  # {'; '.join(remarks)}" if remarks else line


class Recorder(TorchDispatchMode):
    """Keeps the lines of the calls that succeed, and that involve the pinned device."""

    def __init__(self, with_fake: bool) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.lines: dict[Call, str] = {}
        self._keys, self._with_fake = frozenset(op_keys()), with_fake

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        key, device, call = func.name().removeprefix("aten::"), pinned().device, None
        if key in self._keys:
            given = dict(zip(schema_of(key).positions, args, strict=False)) | (kwargs or {})
            with suppress(ValueError):
                call = call_of(key, given, device)
        if call is None or call in self.lines:
            return func(*args, **(kwargs or {}))
        fake = fake_outcome(call.schema, given, device) if self._with_fake else None
        result = func(*args, **(kwargs or {}))
        outcome = outcome_of(call.schema, given, result, device)
        tensors: list[Tensor | Output] = [*call.tensors(), *outcome.outputs()]
        if outcome.ok and not all(tensor.on_host for tensor in tensors):
            self.lines[call] = _line(call, outcome, fake)
        return result


def _script_lines(options: argparse.Namespace) -> list[str]:
    accelerators().open()
    sys.argv = [str(options.script), *options.arguments]
    sys.path.insert(0, str(options.script.resolve().parent))
    recorder = Recorder(options.fake)
    with redirect_stdout(sys.stderr), recorder:
        try:
            runpy.run_path(str(options.script), run_name="__main__")
        except SystemExit as leaving:
            if leaving.code:
                raise
    return list(recorder.lines.values())


@dataclass(frozen=True)
class Choice:
    """Which of OpInfo's samples to record."""

    pattern: str = "*"
    count: int = 4  # for each entry and dtype
    seed: int = 0
    dtypes: int | None = None  # for each entry, with f32 the first; None is all


def _dtypes_of(entry: Any, choice: Choice) -> list[torch.dtype]:
    dtypes = sorted(entry.supported_dtypes(pinned().device_type), key=str)
    Random(f"{choice.seed} {entry.name}").shuffle(dtypes)
    return sorted(dtypes, key=lambda dtype: dtype != torch.float32)[: choice.dtypes]


def _entry_lines(choice: Choice, with_fake: bool, index: int) -> dict[Call, str]:
    def recorded(step: Callable[..., None], sample: Any) -> dict[Call, str]:
        recorder = Recorder(with_fake)
        step(entry.op, sample, recorder)
        return recorder.lines

    entry = opinfo.entries()[index]
    lines: dict[Call, str] = {}
    for dtype in _dtypes_of(entry, choice):
        torch.manual_seed(choice.seed)
        samples = opinfo.samples_of(entry, dtype)
        chosen = Random(f"{choice.seed} {dtype}").sample(samples, min(choice.count, len(samples)))
        for (number, sample), step in product(enumerate(chosen), (opinfo.backward, opinfo.forward)):
            name = partial("OpInfo {} {} {} {}".format, entry.name, dtype, number, step.__name__)
            found = guarded(name, partial(recorded, step, sample))
            lines |= found if isinstance(found, dict) else {}
    return lines


def opinfo_lines(choice: Choice, jobs: int, with_fake: bool = False) -> Iterator[tuple[Call, str]]:
    def indices_of(pattern: str) -> list[int]:
        return [i for i, entry in enumerate(opinfo.entries()) if fnmatchcase(entry.name, pattern)]

    opinfo.load_before_forking()
    [(_, indices)] = run_tasks(indices_of, [choice.pattern])
    record = partial(_entry_lines, choice, with_fake)
    for _, lines in run_tasks(record, indices, jobs, batch=_ENTRIES_PER_WORKER, seconds=20):
        yield from lines.items()


def _opinfo_lines(options: argparse.Namespace) -> Iterator[str]:
    choice = Choice(options.opinfo, options.count, options.seed)
    return (line for _, line in opinfo_lines(choice, options.jobs, options.fake))


def _fuzzed_lines(options: argparse.Namespace) -> Iterator[str]:
    """Rejections too, unless other contents might mend them."""

    def lines_of(key: str) -> list[str]:
        mutator = Mutator(samples[key], Random(f"{options.seed} record {key}"), True, True)
        calls = dict.fromkeys(mutator.draw() for _ in range(options.count if samples[key] else 0))
        outcomes = ((call, run(call)) for call in calls if not accidents.may_corrupt_the_heap(call))
        return [_line(call, outcome) for call, outcome in outcomes if _tells(call, outcome)]

    keys = matching([options.fuzz])
    samples = Samples(keys=keys, jobs=options.jobs)
    for _, lines in run_tasks(lines_of, keys, options.jobs, batch=8):
        yield from lines


def _tells(call: Call, outcome: Outcome) -> bool:
    if outcome.rejected:
        return not accidents.may_come_from_contents(call, outcome.error or "")
    return outcome.ok and not accidents.has_negative_size(outcome)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.record", description=__doc__)
    add_target_options(parser)
    add = parser.add_argument
    add("--opinfo", metavar="PATTERN", help="in place of a script: OpInfo's entries, such as '*'")
    add("--fuzz", metavar="PATTERN", help="in place of a script: random calls of these operators")
    add("--count", type=positive, default=4, help="calls for each entry and dtype, or overload")
    add("--seed", type=int, default=0, help="it chooses them")
    add("--jobs", type=positive, default=1, help="workers at a time")
    add("--fake", action="store_true", help="add FakeTensor's verdict, except with --fuzz")
    add("script", type=Path, nargs="?", help="its output goes to standard error")
    add("arguments", nargs=argparse.REMAINDER, help="the script's")
    options = parser.parse_args()
    if sum(map(bool, (options.script, options.opinfo, options.fuzz))) != 1:
        parser.error("name one of a script, --opinfo and --fuzz")
    if options.script and not options.script.is_file():
        parser.error(f"there is no script {options.script}")
    pin_target(parser, options)
    source = _script_lines if options.script else _opinfo_lines if options.opinfo else _fuzzed_lines
    printed = set()
    for line in source(options):
        if line not in printed:
            printed.add(line)
            print(line, flush=True)
    print(f"Recorded {len(printed)} calls under the target {pinned()}.", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
