"""The peak memory of a training step of a 7-billion-parameter Llama, by module, without running it.

The step runs on meta tensors, whose storages have eager's sizes while tinfer.meta is on, and a
dispatch mode keeps the books. It counts tensors, and not the scratch memory inside a kernel."""

import re
import weakref
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import tinfer

KINDS = ("weights", "gradients", "optimizer", "activations")
Account = tuple[str, str]  # a module, and one of KINDS


def rotated(x: Tensor) -> Tensor:
    length, half = x.size(-2), x.size(-1) // 2
    speeds = torch.logspace(0, -4, half, device=x.device)
    angles = torch.arange(length, device=x.device).outer(speeds)
    cos, sin, (left, right) = angles.cos().to(x.dtype), angles.sin().to(x.dtype), x.chunk(2, -1)
    return torch.cat([left * cos - right * sin, left * sin + right * cos], -1)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.norm = heads, nn.RMSNorm(width)
        self.inward = nn.Linear(width, 3 * width, bias=False)
        self.outward = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor) -> Any:
        by_head = self.inward(self.norm(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = by_head.permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(
            rotated(query), rotated(key), value, is_causal=True
        )
        return x + self.outward(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(width)
        self.inward = nn.Linear(width, 2 * hidden, bias=False)
        self.outward = nn.Linear(hidden, width, bias=False)

    def forward(self, x: Tensor) -> Any:
        gate, value = self.inward(self.norm(x)).chunk(2, -1)
        return x + self.outward(functional.silu(gate) * value)


class Llama(nn.Module):
    def __init__(self, words: int, width: int, hidden: int, heads: int, depth: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, width)
        self.attention = nn.ModuleList(Attention(width, heads) for _ in range(depth))
        self.feed_forward = nn.ModuleList(FeedForward(width, hidden) for _ in range(depth))
        self.head = nn.Sequential(nn.RMSNorm(width), nn.Linear(width, words, bias=False))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens[:, :-1])
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            x = feed_forward(attention(x))
        return functional.cross_entropy(self.head(x).flatten(0, 1).float(), tokens[:, 1:].flatten())


class Ledger(TorchDispatchMode):
    """Books each storage to the module that is running when it appears, until it is freed."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.running = ["(no module)"]
        self.accounts: dict[int, Account] = {}
        self.alive: Counter[Account] = Counter()
        self.at_peak: Counter[Account] = Counter()
        self.total = self.peak = 0

    def book(self, tensor: Tensor, account: Account) -> None:
        storage = tensor.untyped_storage()
        if id(storage) in self.accounts:
            self.release(id(storage), storage.nbytes())
        else:
            weakref.finalize(storage, self.release, id(storage), storage.nbytes())
        self.accounts[id(storage)] = account
        self.alive[account] += storage.nbytes()
        self.total += storage.nbytes()
        if self.total > self.peak:
            self.peak, self.at_peak = self.total, self.alive.copy()

    def release(self, storage: int, nbytes: int) -> None:
        self.alive[self.accounts.pop(storage)] -= nbytes
        self.total -= nbytes

    def follow(self, name: str, module: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        def leave(*_: object) -> None:
            self.running.pop()

        module.register_forward_pre_hook(lambda *_: self.running.append(name))
        module.register_forward_hook(leave)
        for weight in module.parameters(recurse=False):
            self.book(weight, (name, "weights"))
            for moment in optimizer.state[weight].values():
                self.book(moment, (name, "optimizer"))
            weight.register_post_accumulate_grad_hook(
                lambda updated: self.book(updated.grad, (name, "gradients"))
            )

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            if id(tensor.untyped_storage()) not in self.accounts:
                self.book(tensor, (self.running[-1], "activations"))
        return result


def trainer(model: nn.Module, optimizer: Any, tokens: Tensor) -> Callable[[], None]:
    def step() -> None:
        model(tokens).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def bytes_at_peak(model: nn.Module, tokens: Tensor) -> Counter[Account]:
    """Of the second step, which has the optimizer's state from its start. Layers are summed."""
    optimizer, ledger = torch.optim.AdamW(model.parameters()), Ledger()
    step = trainer(model, optimizer, tokens)
    step()
    for name, module in model.named_modules():
        ledger.follow(re.sub(r"\.\d+", "", name) or "(loss)", module, optimizer)
    with ledger:
        step()
    return +ledger.at_peak


def main() -> None:
    with tinfer.meta.enabled("cpu"), torch.device("meta"):
        model = Llama(words=32000, width=4096, hidden=11008, heads=32, depth=32).bfloat16()
        found = bytes_at_peak(model, torch.zeros(2, 4097, dtype=torch.long))

    count = sum(weight.numel() for weight in model.parameters())
    print(f"{count / 1e9:.1f} billion parameters in bf16, AdamW, 2 sequences of 4,096 tokens")
    print(f"{'GiB at the peak':22}" + "".join(f"{kind:>13}" for kind in KINDS))
    for name in sorted({name for name, _ in found}):
        print(f"{name:22}" + "".join(f"{found[name, kind] / 2**30:13.2f}" for kind in KINDS))
    print(f"peak: {found.total() / 2**30:.1f} GiB")


if __name__ == "__main__":
    main()
