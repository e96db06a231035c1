"""Prints each ATen call that a script or OpInfo's samples make, once, as `CALL -> RESULT`."""

import argparse
import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from tinfer.prober import opinfo
from tinfer.prober.describing import call_of, outcome_of
from tinfer.prober.guard import guarded
from tinfer.prober.options import add_target_options, pin_target, positive
from tinfer.prober.schemas import op_keys, schema_of
from tinfer.prober.target import accelerators, pinned
from tinfer.prober.workers import run_tasks

_DATA_DEPENDENT = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}


class Recorder(TorchDispatchMode):
    """Keeps the lines of the calls that succeed, and that involve the pinned device."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.lines: dict[str, None] = {}
        self._keys = frozenset(op_keys())

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        key, device, call = func.name().removeprefix("aten::"), pinned().device, None
        if key in self._keys:
            given = dict(zip(schema_of(key).positions, args, strict=False)) | (kwargs or {})
            with suppress(ValueError):
                call = call_of(key, given, device)
        result = func(*args, **(kwargs or {}))
        if call is None:
            return result
        outcome = outcome_of(call.schema, given, result, device)
        tensors = [*call.tensors(), *outcome.outputs()]
        if outcome.ok and not all(tensor.on_host for tensor in tensors):
            remark = "  # data-dependent" * bool(_DATA_DEPENDENT & set(func.tags))
            self.lines[f"{call} -> {outcome}{remark}"] = None
        return result


def _script_lines(script: Path, arguments: list[str]) -> list[str]:
    accelerators().open()
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    recorder = Recorder()
    with redirect_stdout(sys.stderr), recorder:
        try:
            runpy.run_path(str(script), run_name="__main__")
        except SystemExit as leaving:
            if leaving.code:
                raise
    return list(recorder.lines)


def _recorded(action: Callable[[Recorder], object]) -> list[str]:
    recorder = Recorder()
    action(recorder)
    return list(recorder.lines)


def _entry_lines(count: int, seed: int, index: int) -> list[str]:
    entry, lines = opinfo.entries()[index], []
    for dtype in sorted(entry.supported_dtypes(pinned().device_type), key=str):
        torch.manual_seed(seed)
        samples = opinfo.samples_of(entry, dtype)
        chosen = Random(f"{seed} {dtype}").sample(samples, min(count, len(samples)))
        for number, sample in enumerate(chosen):
            for step in (opinfo.backward, opinfo.forward):
                name = partial(
                    "OpInfo {} {} {} {}".format, entry.name, dtype, number, step.__name__
                )
                found = guarded(name, partial(_recorded, partial(step, entry.op, sample)))
                lines += found if isinstance(found, list) else []
    return lines


def _opinfo_lines(options: argparse.Namespace) -> list[str]:
    def matching(pattern: str) -> list[int]:
        return [i for i, entry in enumerate(opinfo.entries()) if fnmatchcase(entry.name, pattern)]

    opinfo.load_before_forking()
    [(_, indices)] = run_tasks(matching, [options.opinfo])
    record = partial(_entry_lines, options.count, options.seed)
    results = run_tasks(record, indices, options.jobs, seconds=20)
    return sorted({line for _, lines in results for line in lines})


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.record", description=__doc__)
    add_target_options(parser)
    add = parser.add_argument
    add("--opinfo", metavar="PATTERN", help="in place of a script: the entries, such as '*'")
    add("--count", type=positive, default=4, help="samples for each entry and dtype")
    add("--seed", type=int, default=0, help="it chooses the samples")
    add("--jobs", type=positive, default=1, help="workers at a time")
    add("script", type=Path, nargs="?", help="its output goes to standard error")
    add("arguments", nargs=argparse.REMAINDER, help="the script's")
    options = parser.parse_args()
    if bool(options.opinfo) == bool(options.script):
        parser.error("name either a script or --opinfo")
    if options.script and not options.script.is_file():
        parser.error(f"there is no script {options.script}")
    pin_target(parser, options)
    if options.script:
        lines = _script_lines(options.script, options.arguments)
    else:
        lines = _opinfo_lines(options)
    sys.stdout.writelines(f"{line}\n" for line in lines)
    print(f"Recorded {len(lines)} calls under the target {pinned()}.", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
