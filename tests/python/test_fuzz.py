"""tinfer against the real kernels, on random calls. Counts bound the runs, so each repeats."""

import re
import subprocess
import sys

import torch

from tinfer.prober.schemas import op_keys, overload


def prober(command, *arguments):
    line = [sys.executable, "-m", f"tinfer.prober.{command}", "--jobs=2", *arguments]
    return subprocess.run(line, capture_output=True, text=True)


def totals(done):
    """The number of calls, and how many got each verdict."""
    summary = done.stdout.splitlines()[-1].partition(": ")[2]
    right, calls = map(int, re.match(r"(\d+) of (\d+) right", summary).groups())
    return calls, {"right": right} | {
        v: int(n) for n, v in re.findall(r", (\d+) ([a-z ]+)", summary)
    }


def test_every_binding_fits_its_kernel():
    done = prober("checks")
    assert done.returncode == 0, done.stdout + done.stderr
    assert totals(done)[1]["right"] > 35_000


def test_no_answer_for_a_core_operator_is_wrong():
    core = [
        key if "." in key else f"{key}."
        for key in op_keys()
        if torch.Tag.core in overload(key).tags
    ]
    done = prober("fuzz", "--count=100", *core)
    assert done.returncode == 0, done.stdout + done.stderr
    calls, verdicts = totals(done)
    assert verdicts["right"] > 0.98 * calls > 10_000


def test_hardly_any_answer_for_any_operator_is_wrong():
    done = prober("fuzz", "--count=8")
    calls, verdicts = totals(done)
    wrong = calls - sum(verdicts.get(verdict, 0) for verdict in ("right", "declined", "stricter"))
    assert not verdicts.keys() & {"crash", "hang"}, done.stdout
    assert wrong < 0.005 * calls, done.stdout
    assert verdicts["right"] > 0.97 * calls > 15_000


def test_a_pattern_that_matches_nothing_is_refused():
    done = prober("fuzz", "no_such_operator")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no operator matches" in done.stderr
