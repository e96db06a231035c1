"""Times whole programs on meta and fake tensors with tinfer.meta off and on, and prints one JSON
object. The model is a small Mistral, and the times are the process's CPU time."""

import argparse
import gc
import json
import statistics
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import transformers
from torch._subclasses.fake_tensor import FakeTensorMode

import tinfer

Program = Callable[[], object]
BATCH, LENGTH = 2, 32


def mistral() -> Any:
    config = transformers.MistralConfig(
        vocab_size=256,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    return transformers.MistralForCausalLM(config)


def training_step(
    making: AbstractContextManager[Any], running: AbstractContextManager[Any]
) -> Program:
    with making:
        model, tokens = mistral(), torch.zeros(BATCH, LENGTH, dtype=torch.long)
        # To make a mask itself, the model would read a tensor's contents.
        mask = torch.ones(BATCH, 1, LENGTH, LENGTH, dtype=torch.bool).tril()
    optimizer = torch.optim.AdamW(model.parameters())

    def step() -> None:
        with running:
            model(input_ids=tokens, attention_mask=mask, labels=tokens).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    return step


def export(dynamic_shapes: Any) -> Program:
    model, tokens = mistral().eval(), torch.zeros(BATCH, LENGTH, dtype=torch.long)

    def from_an_empty_cache() -> object:
        FakeTensorMode.cache_clear()
        return torch.export.export(model, (tokens,), dynamic_shapes=dynamic_shapes)

    return from_an_empty_cache


def milliseconds(program: Program, count: int) -> float:
    gc.collect()
    began = time.process_time()
    for _ in range(count):
        program()
    return 1000 * (time.process_time() - began) / count


def compare(program: Program, count: int, rounds: int) -> dict[str, float]:
    """The sides take turns. The first round loads what PyTorch imports late, and is dropped."""
    theirs, ours = [], []
    before = tinfer.meta.stats()
    for _ in range(rounds + 1):
        theirs.append(milliseconds(program, count))
        with tinfer.meta.enabled():
            ours.append(milliseconds(program, count))
        gc.freeze()
    runs = count * (rounds + 1)
    calls = {key: (total - before[key]) / runs for key, total in tinfer.meta.stats().items()}
    without, with_tinfer = statistics.median(theirs[1:]), statistics.median(ours[1:])
    return {"pytorch_ms": without, "tinfer_ms": with_tinfer, "ratio": without / with_tinfer} | calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="timings of each side of a program")
    rounds = max(1, parser.parse_args().rounds)

    mode, dynamic = FakeTensorMode(), torch.export.Dim.DYNAMIC
    programs = {
        "meta_step": (training_step(torch.device("meta"), nullcontext()), 8),
        "fake_step": (training_step(mode, mode), 3),
        "export": (export(None), 1),
        "dynamic_export": (export([{0: dynamic, 1: dynamic}]), 1),
    }
    print(json.dumps({key: compare(*timed, rounds) for key, timed in programs.items()}))


if __name__ == "__main__":
    main()
