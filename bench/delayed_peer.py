"""Times a small training step on `delayed`, on the CPU and on Lazy Tensor Core, and prints JSON.

Each step ends with all of its calls run, so the kernels' time is in all three."""

import copy
import json
import statistics
import time
from collections.abc import Callable

import torch
import torch._lazy
import torch._lazy.ts_backend
from torch import nn

from tinfer import backend

TURNS, STEPS_IN_A_TURN = 11, 5
RUN_PENDING: dict[str, Callable[[], object]] = {
    "cpu": lambda: None,
    "delayed": backend.flush,
    "lazy": torch._lazy.mark_step,
}


def stepper(original: nn.Module, batch: torch.Tensor, device: str) -> Callable[[], float]:
    model, inputs = copy.deepcopy(original).to(device), batch.to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, foreach=False)

    def step() -> float:
        optimizer.zero_grad()
        loss = model(inputs).square().mean()
        loss.backward()
        optimizer.step()
        RUN_PENDING[device]()
        return float(loss.item())

    return step


def milliseconds(step: Callable[[], float]) -> float:
    began = time.process_time()
    for _ in range(STEPS_IN_A_TURN):
        step()
    return 1000 * (time.process_time() - began) / STEPS_IN_A_TURN


def main() -> None:
    torch._lazy.ts_backend.init()
    torch.manual_seed(0)
    blocks = (nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 64), nn.GELU()) for _ in range(8))
    model, batch = nn.Sequential(*blocks), torch.randn(32, 64)
    steps = {device: stepper(model, batch, device) for device in RUN_PENDING}
    # These also let TorchScript compile its graph.
    losses = {device: [step() for _ in range(5)] for device, step in steps.items()}
    for found in losses.values():
        torch.testing.assert_close(found, losses["cpu"], rtol=1e-4, atol=0)
    turns = [{device: milliseconds(step) for device, step in steps.items()} for _ in range(TURNS)]
    medians = {f"{device}_ms": statistics.median(t[device] for t in turns) for device in steps}
    print(json.dumps(medians))


if __name__ == "__main__":
    main()
