"""Records the calls that the benchmark times, into a folder that keeps them for the next run.

usage: record_calls.py FOLDER
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import torch
import torchvision
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

from tinfer.prober.calls import Call, Name, Tensor, Value
from tinfer.prober.describing import call_of
from tinfer.prober.record import Choice, opinfo_lines
from tinfer.prober.schemas import schema_of
from tinfer.prober.target import Target, pin

SMALL = {
    "vocab_size": 128,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
# No other size has these factors.
SYMBOLS = {"batch": 7, "seq": 13}


class Recorder(TorchDispatchMode):
    """Keeps every call, in order."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.calls: list[Call] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.namespace == "aten":
            key = func.name().removeprefix("aten::")
            given = dict(zip(schema_of(key).positions, args, strict=False)) | (kwargs or {})
            self.calls.append(call_of(key, given, "cpu"))
        return func(*args, **(kwargs or {}))


def training_steps() -> Iterator[Call]:
    images, labels = torch.randn(2, 3, 32, 32), torch.tensor([1, 2])
    tokens = torch.randint(100, (2, 16))

    def classify(model: torch.nn.Module) -> Any:
        return torch.nn.functional.cross_entropy(model(images), labels)

    def predict(model: torch.nn.Module) -> Any:
        return model(tokens, labels=tokens).loss

    for model, loss in (
        (torchvision.models.resnet18(num_classes=10), classify),
        (torchvision.models.VisionTransformer(32, 8, 2, 2, 32, 64, num_classes=10), classify),
        (transformers.BertForMaskedLM(transformers.BertConfig(**SMALL)), predict),
        (transformers.LlamaForCausalLM(transformers.LlamaConfig(**SMALL)), predict),
    ):
        optimizer = torch.optim.AdamW(model.parameters())
        with Recorder() as recorder:
            loss(model).backward()
            optimizer.step()
        yield from recorder.calls


def varied_calls() -> list[Call]:
    calls = sorted({call for call, _ in opinfo_lines(Choice(count=24, dtypes=2), 2)}, key=str)
    return Random(0).sample(calls, len(calls))


def with_symbols(value: Value) -> Value:
    if isinstance(value, Tensor):
        sizes, strides = with_symbols(value.sizes), with_symbols(value.strides)
        return Name(f"{value.dtype}[{spelled(sizes)}][{spelled(strides)}]+{value.offset}")
    if isinstance(value, tuple):
        return tuple(map(with_symbols, value))
    for name, size in SYMBOLS.items():
        if type(value) is int and value > 0 and value % size == 0:
            return Name(f"{name}*{with_symbols(value // size)}")
    return value


def spelled(dims: tuple[Value, ...]) -> str:
    return ",".join(map(str, dims))


def symbolic_twins() -> Iterator[Call]:
    """Each call of a transformer's step that has the batch or the sequence in it, and its twin."""
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SMALL))
    tokens = torch.randint(100, tuple(SYMBOLS.values()))
    with Recorder() as recorder:
        logits = model(tokens, use_cache=False).logits
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()
    for call in recorder.calls:
        twin = replace(call, args=with_symbols(call.args))
        if any(f"{name}*" in twin.text for name in SYMBOLS):
            yield from (call, twin)


def main(folder: Path) -> None:
    pin(Target())
    torch.manual_seed(0)
    # Workers cannot be forked once autograd has run, so OpInfo comes first.
    sources: dict[str, Callable[[], Any]] = {
        "varied": varied_calls,
        "trace": training_steps,
        "symbolic": symbolic_twins,
    }
    for name, source in sources.items():
        path, heading = folder / f"{name}.calls", f"# PyTorch {torch.__version__}\n"
        if not path.exists() or not path.read_text().startswith(heading):
            draft = path.with_suffix(".draft")
            draft.write_text(heading + "".join(f"{call}\n" for call in source()))
            draft.replace(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
