"""The examples of tests/rules, replayed on the real kernels.

Run as a script with a target, this replays that target's examples and prints those that differ.
"""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tinfer.prober import accidents
from tinfer.prober.eager import run
from tinfer.prober.library import library
from tinfer.prober.outcomes import judge
from tinfer.prober.target import Target, host_isas, pin
from tinfer.prober.workers import run_tasks

USUAL_TARGET = "cpu,threads=1,isa=avx2"
STRING = r'"(?:\\.|[^"\\])*"'
STATEMENT = re.compile(rf"\bexpect(_error|_raises|_on|)\((?:TINFER_(\w+),)?((?:\s|,|{STRING})+)\);")


def read_examples():
    """For each target, its calls, each with its result or "error", and any exception's name."""
    examples = defaultdict(list)
    for source in sorted((Path(__file__).parents[1] / "rules").glob("*.c")):
        for kind, exception, arguments in STATEMENT.findall(source.read_text(encoding="utf-8")):
            strings = ast.literal_eval(f"[{arguments}]")
            target = strings.pop(0) if kind == "_on" else USUAL_TARGET
            result = strings[1] if kind in ("", "_on") else "error"
            if result != "no rule":
                examples[target].append((strings[0], result, exception.title().replace("_", "")))
    return examples


def pinnable(spelling):
    """None for a target that this host and its PyTorch cannot be."""
    name, *settings = spelling.split(",")
    given = dict(setting.split("=") for setting in settings)
    target = Target(
        threads=int(given.get("threads", 1)), isa=given["isa"], onednn=given.get("onednn") != "off"
    )
    return target if target.isa in host_isas() and name in ("cpu", target.name) else None


def agrees(call, truth, expected, exception):
    if expected == "error":
        if not truth.rejected:
            return truth.kind == "too-large" or accidents.is_unchecked(call)
        return exception in ("", truth.exception)
    answer = library().ask(call)
    # The C test holds the answer to the example, whose "?" no kernel prints.
    return judge(truth, answer) == "right" if answer.data_dependent else str(truth) == expected


def difference(example):
    text, expected, exception = example
    try:
        call = library().read_call(text)
    except ValueError as error:
        # A symbolic size has no real tensor, and a kernel gets no call that its schema refuses.
        excused = expected == "error" or "known sizes" in str(error)
        return "" if excused else f"{text}: {error}"
    truth = run(call)
    if agrees(call, truth, expected, exception):
        return ""
    return f"{text} -> {truth}  # expected {exception or expected}"


def test_the_examples_are_found():
    assert len(read_examples()[USUAL_TARGET]) > 1500


@pytest.mark.parametrize("spelling", read_examples())
def test_the_kernels_give_what_the_examples_expect(spelling):
    if not pinnable(spelling):
        pytest.skip("it needs another processor or release")
    done = subprocess.run([sys.executable, __file__, spelling], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, ""), done.stdout + done.stderr


if __name__ == "__main__":
    pin(pinnable(sys.argv[1]))
    for _, line in run_tasks(difference, read_examples()[sys.argv[1]], batch=256, seconds=10):
        if line:
            print(line)
