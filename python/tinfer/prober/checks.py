"""Compares each shape binding with the real kernel, on the valid calls that the prober knows.

As a command, checks the library that is built, and exits with 1 when a binding is unfit.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from tinfer.prober.building import build_library
from tinfer.prober.calls import Call, map_tensors
from tinfer.prober.differences import Findings, find, report
from tinfer.prober.eager import run
from tinfer.prober.guard import Incident
from tinfer.prober.library import Library, library
from tinfer.prober.options import add_op_options, add_target_options, bound_keys, pin_target
from tinfer.prober.reshaping import emptied, in_other_orders
from tinfer.prober.samples import Samples
from tinfer.prober.variety import diverse
from tinfer.prober.workers import run_tasks
from tinfer.tables.table import Row, Table

_SAMPLES_REORDERED = 6


def _calls(samples: list[Call]) -> Iterator[Call]:
    yield from samples
    for sample in diverse(samples, _SAMPLES_REORDERED):
        outs = (parameter.name for parameter in sample.schema.outs)
        empty_outs = {name: map_tensors(sample[name], emptied) for name in outs}
        yield from in_other_orders(sample.replace(**empty_outs))


def check(
    built: Library, keys: list[str], samples: Samples, jobs: int, incidents: list[Incident]
) -> dict[str, Findings]:
    def check_one(key: str) -> Findings:
        valid = (call for call in dict.fromkeys(_calls(samples[key])) if run(call).ok)
        return find(valid, run, built.ask, 1)

    results = run_tasks(check_one, keys, jobs, incidents, batch=16)
    return dict(tqdm(results, "Checking", len(keys), leave=False, disable=None))


def _wrong_calls(findings: Findings) -> list[str]:
    """The samples make sense, so here it is wrong to be stricter than the kernel."""
    return [found.call.text for found in findings.examples.values() if found.verdict != "declined"]


def record(row: Row, findings: Findings) -> None:
    """One wrong answer makes the row unfit, so that it declines."""
    if wrong := _wrong_calls(findings):
        row.facts["unfit"] = [min(wrong, key=len)]
    elif findings.verdicts["right"]:
        row.facts["checked"] = [""]


def check_table(
    table: Table,
    keys: list[str],
    samples: Samples,
    work: Path,
    jobs: int,
    incidents: list[Incident],
) -> dict[str, Findings]:
    """Renews the `checked` and `unfit` facts of these rows, with a library built under `work`."""
    for key in keys:
        for fact in ("checked", "unfit"):
            table.rows[key].facts.pop(fact, None)
    built = build_library(table, work, jobs)
    findings = check(built, list(filter(built.shape_rule, keys)), samples, jobs, incidents)
    for key, found in findings.items():
        record(table.rows[key], found)
    return findings


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.checks", description=__doc__)
    add_op_options(parser)
    add_target_options(parser)
    options = parser.parse_args()
    pin_target(parser, options)
    keys = bound_keys(parser, options.ops)
    findings = check(library(), keys, Samples(keys=keys, jobs=options.jobs), options.jobs, [])
    print(*report(findings, "tinfer"), sep="\n")
    return int(any(map(_wrong_calls, findings.values())))


if __name__ == "__main__":
    sys.exit(main())
