"""Compares two devices' results, on the samples of each operator and on random calls near them."""

import argparse
import sys
from functools import partial

import torch

from tinfer.prober.calls import Call
from tinfer.prober.differences import Findings, report
from tinfer.prober.eager import pin_instruction_set, run
from tinfer.prober.fuzz import Plan, fuzz
from tinfer.prober.options import add_op_options, chosen_keys
from tinfer.prober.outcomes import Outcome
from tinfer.prober.samples import Samples
from tinfer.prober.workers import Incident, run_tasks


def _trouble(device: str) -> str | None:
    try:
        torch.empty(1, device=device)
    except Exception as error:
        return str(error).strip().partition("\n")[0]
    return None


def require_device(device: str) -> None:
    """Raises ValueError. It asks in a worker, since accelerators do not survive a fork."""
    for _, trouble in run_tasks(_trouble, [device]):
        if trouble:
            raise ValueError(f"cannot use the device {device!r}: {trouble}")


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
    import torch._dynamo  # noqa: F401 (meta kernels import it, and would in every worker)

    truth, answerer = (partial(_answer, device) for device in devices)
    return fuzz(keys, samples, truth, answerer, plan, jobs, incidents)


def main() -> int:
    pin_instruction_set()
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.devices", description=__doc__)
    add_op_options(parser)
    parser.add_argument("--truth", default="cpu", metavar="DEVICE", help="default: cpu")
    parser.add_argument("--device", default="meta", help="the one to judge; default: meta")
    parser.add_argument("--count", type=int, default=0, help="random calls for each overload")
    options = parser.parse_args()
    keys, devices = chosen_keys(parser, options.ops), (options.truth, options.device)
    try:
        for device in devices:
            require_device(device)
    except ValueError as error:
        parser.error(str(error))
    samples, plan = Samples(keys=keys, jobs=options.jobs), Plan(count=options.count, samples=True)
    findings = compare_devices(devices, keys, samples, plan, options.jobs, [])
    print(*report(findings, options.device), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
