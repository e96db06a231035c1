"""Compares tinfer with the real CPU kernels on random calls, and shrinks each difference.

Exits with 1 when an answer was wrong. To decline is not wrong.
"""

import argparse
import itertools
import sys
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from random import Random

from tqdm import tqdm

from tinfer.prober.calls import DEFAULT_DTYPES
from tinfer.prober.differences import Findings, find, report
from tinfer.prober.eager import run
from tinfer.prober.library import library
from tinfer.prober.mutations import Mutator
from tinfer.prober.samples import Samples, matching
from tinfer.prober.workers import Incident, run_tasks

_CALLS_PER_WORKER = 400


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    count: int = 100  # calls for each overload in a round
    vary: str = "all"
    default_dtype: str = "f32"
    show: int = 3
    seconds: float | None = None  # rounds go on for this long; None is one round


def fuzz(
    keys: list[str], samples: Samples, plan: Plan, jobs: int, incidents: list[Incident]
) -> dict[str, Findings]:
    """An overload's calls depend on the plan alone, not on the other keys or on `jobs`."""
    truth = partial(run, default_dtype=plan.default_dtype)
    answerer = partial(library().ask, default_dtype=plan.default_dtype)
    deadline = time.monotonic() + (plan.seconds or float("inf"))

    def fuzz_one(turn: int, key: str) -> Findings:
        if not samples[key]:
            return Findings()
        random = Random(f"{plan.seed} {turn} {key}")
        mutator = Mutator(samples[key], random, plan.vary != "dtypes", plan.vary != "shapes")
        calls = dict.fromkeys(mutator.draw() for _ in range(plan.count))
        return find(calls, truth, answerer, plan.show)

    findings: dict[str, Findings] = defaultdict(Findings)
    batch = max(1, _CALLS_PER_WORKER // plan.count)
    for turn in itertools.count() if plan.seconds else [0]:
        order = Random(plan.seed).sample(keys, len(keys))
        results = run_tasks(partial(fuzz_one, turn), order, jobs, incidents, batch)
        for key, found in tqdm(results, "Fuzzing", len(keys), leave=False, disable=None):
            findings[key].update(found)
            if time.monotonic() > deadline:
                return findings
    return findings


def _positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.fuzz", description=__doc__)
    add = parser.add_argument
    add("ops", nargs="*", default=["*"], metavar="PATTERN", help="such as 'add.*' or '*pool2d'")
    add("--seed", type=int, default=Plan.seed)
    add("--count", type=_positive, default=Plan.count, help="calls for each overload")
    add("--seconds", type=_positive, help="go on with new calls for this long")
    add("--vary", choices=("all", "shapes", "dtypes"), default=Plan.vary)
    add("--default-dtype", choices=DEFAULT_DTYPES, default=Plan.default_dtype)
    add("--show", type=_positive, default=Plan.show, help="lines for each overload and verdict")
    add("--jobs", type=_positive, default=1)
    options = vars(parser.parse_args())
    patterns, jobs = options.pop("ops"), options.pop("jobs")
    try:
        keys = [key for key in matching(patterns) if library().shape_rule(key)]
    except FileNotFoundError as error:
        parser.error(str(error))
    if not keys:
        parser.error("no operator with a shape rule matches")
    incidents: list[Incident] = []
    findings = fuzz(keys, Samples(keys=keys, jobs=jobs), Plan(**options), jobs, incidents)
    for incident in sorted(set(incidents)):
        print(incident, file=sys.stderr)
    print(*report(findings, "tinfer"), sep="\n")
    verdicts = {verdict for found in findings.values() for verdict in found.verdicts}
    return int(not verdicts <= {"right", "declined"})


if __name__ == "__main__":
    sys.exit(main())
