"""Prints the ATen calls of one training step each of a few small models, in the notation."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
import torchvision
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

from tinfer.prober.calls import DTYPE_NAMES, Call, Name, Tensor, Value
from tinfer.prober.schemas import schema_of

Loss = Callable[[torch.nn.Module], torch.Tensor]


def described(value: Any) -> Value:
    if isinstance(value, torch.Tensor):
        offset = int(value.storage_offset())
        return Tensor(DTYPE_NAMES[value.dtype], tuple(value.shape), value.stride(), offset)
    if isinstance(value, list | tuple):
        return tuple(map(described, value))
    if value is None or isinstance(value, int | float | str):
        return value
    return Name(DTYPE_NAMES.get(value) or str(value).removeprefix("torch."))


class Recorder(TorchDispatchMode):
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.namespace == "aten":
            key = func.name().removeprefix("aten::")
            given = dict(zip(schema_of(key).positions, args, strict=False)) | (kwargs or {})
            print(Call.of(key, {name: described(value) for name, value in given.items()}))
        return func(*args, **(kwargs or {}))


def models() -> Iterator[tuple[torch.nn.Module, Loss]]:
    images, labels = torch.randn(2, 3, 32, 32), torch.tensor([1, 2])
    tokens = torch.randint(100, (2, 16))
    small = {
        "vocab_size": 128,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }

    def classify(model: torch.nn.Module) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(model(images), labels)

    def predict(model: torch.nn.Module) -> torch.Tensor:
        loss: torch.Tensor = model(tokens, labels=tokens).loss
        return loss

    yield torchvision.models.resnet18(num_classes=10), classify
    yield torchvision.models.VisionTransformer(32, 8, 2, 2, 32, 64, num_classes=10), classify
    yield transformers.BertForMaskedLM(transformers.BertConfig(**small)), predict
    yield transformers.LlamaForCausalLM(transformers.LlamaConfig(**small)), predict


def main() -> None:
    torch.manual_seed(0)
    for model, loss in models():
        optimizer = torch.optim.AdamW(model.parameters())
        with Recorder():  # type: ignore[no-untyped-call]
            loss(model).backward()
            optimizer.step()


if __name__ == "__main__":
    main()
