"""Times tinfer.infer beside FakeTensorMode with a warm cache, and prints one JSON object.

Each side gets its inputs made beforehand: real tensors for tinfer, and their fakes for the mode."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map_only

import tinfer

aten = torch.ops.aten


def calls() -> list[tuple[Any, tuple[Any, ...]]]:
    tokens, rows = torch.empty(8, 128, 64), torch.empty(1024, 64)
    weight, bias = torch.empty(64, 64), torch.empty(64)
    images, filters = torch.empty(8, 16, 32, 32), torch.empty(32, 16, 3, 3)
    return [
        (aten.add.Tensor, (tokens, bias)),
        (aten.mul.Tensor, (tokens, 0.5)),
        (aten.relu.default, (images,)),
        (aten.mm.default, (rows, weight)),
        (aten.addmm.default, (bias, rows, weight)),
        (aten.sum.dim_IntList, (tokens, [1])),
        (aten._softmax.default, (tokens, -1, False)),
        (aten.view.default, (tokens, [-1, 64])),
        (aten.transpose.int, (tokens, 1, 2)),
        (aten.cat.default, ([tokens, tokens], 1)),
        (aten.native_layer_norm.default, (tokens, [64], bias, bias, 1e-5)),
        (
            aten.convolution.default,
            (images, filters, None, [1, 1], [1, 1], [1, 1], False, [0, 0], 1),
        ),
    ]


def nanoseconds(call: Callable[[], object], count: int) -> float:
    began = time.perf_counter_ns()
    for _ in range(count):
        call()
    return (time.perf_counter_ns() - began) / count


def summary(times: list[float]) -> dict[str, float]:
    """The spread is the distance between the quartiles, as a share of the median."""
    low, median, high = statistics.quantiles(times, n=4)
    return {"median_ns": median, "spread": (high - low) / median}


def compare(mode: FakeTensorMode, op: Any, args: tuple[Any, ...], rounds: int) -> dict[str, Any]:
    ours = partial(tinfer.infer, op, *args)
    peer = partial(op, *tree_map_only(torch.Tensor, mode.from_tensor, args))
    with mode:
        expected = [(fake.dtype, fake.shape, fake.stride()) for fake in tree_leaves(peer())]
    found = [(spec.dtype, spec.size, spec.strides) for spec in tree_leaves(ours())]
    if found != expected:
        raise SystemExit(f"{op}: tinfer gives {found}, and FakeTensorMode {expected}")

    our_times, peer_times = [], []
    for _ in range(rounds):
        our_times.append(nanoseconds(ours, 2000))
        with mode:
            peer_times.append(nanoseconds(peer, 30))
    timed = {"tinfer": summary(our_times), "fake": summary(peer_times)}
    return {**timed, "ratio": timed["fake"]["median_ns"] / timed["tinfer"]["median_ns"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15, help="timings of each side for each op")
    rounds = max(2, parser.parse_args().rounds)

    mode = FakeTensorMode()
    with torch.no_grad():
        ops = {str(op): compare(mode, op, args, rounds) for op, args in calls()}
    report = {
        "python_vs_fake": statistics.geometric_mean(timed["ratio"] for timed in ops.values()),
        "fake_cache_hits": mode.cache_info().hits,
        "ops": ops,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()
