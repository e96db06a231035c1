"""Seeded random programs give on the delayed device what they give on the CPU."""

import random

import pytest
import torch
from backend_support import assert_same_on_both, on_a_clean_device
from torch import nn

from tinfer import backend

pytestmark = on_a_clean_device


def unless_aliased(write):
    """Kernels do not define what a write gives when its source overlaps it in part."""
    return lambda x, y, n: write(x, y.clone() if torch._C._is_alias_of(x, y) else y)


STEPS = [
    lambda x, y, n: x + y,
    lambda x, y, n: (x @ y).tanh(),
    lambda x, y, n: x.t(),
    lambda x, y, n: x.t_(),
    lambda x, y, n: x.detach(),
    lambda x, y, n: x.reshape(16).view(4, 4),
    lambda x, y, n: x.contiguous(),
    lambda x, y, n: x.sort(n % 2)[0],
    lambda x, y, n: torch.cat([x, y], 1)[:, n : n + 4],
    lambda x, y, n: torch.rand_like(x),
    lambda x, y, n: x.uniform_(),
    lambda x, y, n: (x[n].zero_(), y)[1],
    lambda x, y, n: (x.diagonal(n - 1).add_(1), x)[1],
    lambda x, y, n: (x.chunk(2, 1)[n % 2].neg_(), x)[1],
    lambda x, y, n: (torch._foreach_mul_([x, y], 0.5), y)[1],
    lambda x, y, n: x.masked_scatter(y > 0, x[x == x]),
    lambda x, y, n: torch.mul(x, y, out=x.new_empty(0)).sin_(),
    lambda x, y, n: (torch._foreach_add_([x], [y.clone()]), x)[1],
    lambda x, y, n: (torch.unbind_copy(torch.stack([y, -y]), out=[x.new_empty(4, 4), x]), x)[1],
    lambda x, y, n: x * 1e-30 * 1e-10 * 1e30 * 1e10,
    lambda x, y, n: (x.argsort() / 7).float(),
    lambda x, y, n: torch.randn(80, 80, device=x.device)[n : n + 4, :4].float(),
    unless_aliased(lambda x, y: x.sub_(y)),
    unless_aliased(lambda x, y: torch.cos(y, out=x)),
    unless_aliased(lambda x, y: (x[1:3].copy_(y[:, :2].t()), x)[1]),
]


def rows(x, last):
    return x[torch.tensor([0, 1, 2, last], device=x.device)]


EXCEPTIONS = IndexError, torch.linalg.LinAlgError, RuntimeError
FAILING_STEPS = [
    lambda x, y: x.add_(rows(y, 9)),
    lambda x, y: (torch._foreach_mul_([x, y], [rows(x, 9), rows(y, 3)]), x)[1],
    lambda x, y: torch.tanh(rows(y, -7), out=x),
    lambda x, y: x.copy_(torch.cholesky_inverse(torch.zeros_like(y))),
    lambda x, y: nn.functional.dropout(rows(x, 4)),
    lambda x, y: x.add_(y[:3]),
    lambda x, y: x.sum(2),
]

SETTINGS = [
    lambda on: torch.set_default_dtype(torch.float64 if on else torch.float32),
    torch.set_flush_denormal,
    torch.use_deterministic_algorithms,
    lambda on: torch.set_float32_matmul_precision("medium" if on else "highest"),
    lambda on: setattr(torch.backends.mkldnn, "enabled", not on),
    lambda on: backend.set_limit(3 if on else 100_000),
    lambda on: backend.set_limit(100_000, **({"nbytes": 100} if on else {})),
]


def run_randomly(choose, device):
    slots, seen = [torch.randn(4, 4, device=device) for _ in range(5)], []
    for _ in range(150):
        x, y, chance = choose.choice(slots), choose.choice(slots), choose.random()
        if chance < 0.04:
            with pytest.raises(EXCEPTIONS) as raised:
                choose.choice(FAILING_STEPS)(x, y).cpu()
            seen.append(EXCEPTIONS.index(raised.type))
        elif chance < 0.08:
            choose.choice(SETTINGS)(choose.random() < 0.5)
        elif chance < 0.1:
            backend.flush()
        elif chance < 0.15:
            seen.append(x.to("cpu", copy=True))
        else:
            before = x._version
            result = choose.choice(STEPS)(x, y, choose.randrange(4))
            seen.append((result.stride(), result.storage_offset(), x._version - before))
            if choose.random() < 0.7:
                slots[choose.randrange(5)] = result
    return seen, slots


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program_matches_eager(seed):
    def program(device):
        try:
            return run_randomly(random.Random(seed), device)
        finally:
            for change in SETTINGS:
                change(False)

    assert_same_on_both(program)
