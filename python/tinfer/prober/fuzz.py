"""Compares tinfer with the real kernels on random calls, and shrinks each difference.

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
from tinfer.prober.differences import Answerer, Findings, find, report
from tinfer.prober.eager import run
from tinfer.prober.guard import Incident
from tinfer.prober.library import library
from tinfer.prober.mutations import Mutator
from tinfer.prober.options import (
    add_op_options,
    add_target_options,
    bound_keys,
    pin_target,
    positive,
)
from tinfer.prober.samples import Samples
from tinfer.prober.workers import run_tasks

_CALLS_PER_WORKER, _MOST_OPS_PER_WORKER = 600, 16


@dataclass(frozen=True)
class Plan:
    seed: int = 0
    count: int = 100  # random calls for each overload in a round
    vary: str = "all"
    show: int = 3
    seconds: float | None = None  # rounds go on for this long; None is one round
    samples: bool = False  # the unchanged samples are tried too


def fuzz(
    keys: list[str],
    samples: Samples,
    truth: Answerer,
    answerer: Answerer,
    plan: Plan,
    jobs: int,
    incidents: list[Incident],
) -> dict[str, Findings]:
    """An overload's calls depend on the plan alone, not on the other keys or on `jobs`."""
    deadline = time.monotonic() + (plan.seconds or float("inf"))

    def fuzz_one(turn: int, key: str) -> Findings:
        random = Random(f"{plan.seed} {turn} {key}")
        mutator = Mutator(samples[key], random, plan.vary != "dtypes", plan.vary != "shapes")
        drawn = [mutator.draw() for _ in range(plan.count if samples[key] else 0)]
        return find(dict.fromkeys(samples[key] * plan.samples + drawn), truth, answerer, plan.show)

    findings: dict[str, Findings] = defaultdict(Findings)
    batch = min(_MOST_OPS_PER_WORKER, 1 + _CALLS_PER_WORKER // max(plan.count, 1))
    order = Random(plan.seed).sample(keys, len(keys))
    for turn in itertools.count() if plan.seconds else [0]:
        results = run_tasks(partial(fuzz_one, turn), order, jobs, incidents, batch)
        for key, found in tqdm(results, "Comparing", len(keys), leave=False, disable=None):
            if found.verdicts:
                findings[key].update(found)
            if time.monotonic() > deadline:
                return findings
    return findings


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.fuzz", description=__doc__)
    add_op_options(parser)
    add_target_options(parser)
    add = parser.add_argument
    add("--seed", type=int, default=Plan.seed)
    add("--count", type=positive, default=Plan.count, help="calls for each overload")
    add("--seconds", type=positive, help="go on with new calls for this long")
    add("--vary", choices=("all", "shapes", "dtypes"), default=Plan.vary)
    add("--default-dtype", choices=DEFAULT_DTYPES, default="f32")
    add("--show", type=positive, default=Plan.show, help="lines for each overload and verdict")
    options = parser.parse_args()
    pin_target(parser, options)
    keys = bound_keys(parser, options.ops)
    samples = Samples(keys=keys, jobs=options.jobs)
    truth = partial(run, default_dtype=options.default_dtype)
    answerer = partial(library().ask, default_dtype=options.default_dtype)
    plan = Plan(options.seed, options.count, options.vary, options.show, options.seconds)
    incidents: list[Incident] = []
    findings = fuzz(keys, samples, truth, answerer, plan, options.jobs, incidents)
    for incident in sorted(set(incidents)):
        print(incident, file=sys.stderr)
    print(*report(findings, "tinfer"), sep="\n")
    return int(any(found.has_wrong_answer for found in findings.values()))


if __name__ == "__main__":
    sys.exit(main())
