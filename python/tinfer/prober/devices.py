"""Compares two devices' results, on the samples of each operator and on random calls near them."""

import argparse
import sys
from functools import partial

from tinfer.prober.calls import Call
from tinfer.prober.differences import Findings, report
from tinfer.prober.eager import run
from tinfer.prober.fuzz import Plan, fuzz
from tinfer.prober.guard import Incident
from tinfer.prober.options import add_op_options, add_target_options, chosen_keys, pin_target
from tinfer.prober.outcomes import Outcome
from tinfer.prober.samples import Samples
from tinfer.prober.target import accelerators


def _answer(device: str, call: Call) -> Outcome:
    outcome = run(call, device)
    lacks_operator = outcome.kind == "no-kernel" and "Could not run" in str(outcome.error)
    return Outcome("no-rule", outcome.error) if lacks_operator else outcome


def compare_devices(
    devices: tuple[str, str],
    keys: list[str],
    samples: Samples,
    plan: Plan,
    jobs: int,
    incidents: list[Incident],
) -> dict[str, Findings]:
    """The first device is taken for the truth."""
    if not accelerators():  # which it would look for
        import torch._dynamo  # noqa: F401 (meta kernels import it, and would in every worker)

    truth, answerer = (partial(_answer, device) for device in devices)
    return fuzz(keys, samples, truth, answerer, plan, jobs, incidents)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.devices", description=__doc__)
    add_op_options(parser)
    add_target_options(parser, device="meta")
    parser.add_argument("--truth", default="cpu", metavar="DEVICE", help="default: cpu")
    parser.add_argument("--count", type=int, default=0, help="random calls for each overload")
    options = parser.parse_args()
    keys, devices = chosen_keys(parser, options.ops), (options.truth, options.device)
    judged, options.device = options.device, options.truth  # the samples are the true device's
    pin_target(parser, options, judged)
    samples, plan = Samples(keys=keys, jobs=options.jobs), Plan(count=options.count, samples=True)
    findings = compare_devices(devices, keys, samples, plan, options.jobs, [])
    print(*report(findings, judged), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
