"""What the delayed device keeps in memory, and what can be done to its storages."""

import gc
from functools import partial

import pytest
import torch
from backend_support import assert_same_on_both, counting, on_a_clean_device
from torch import nn
from torch.utils.dlpack import from_dlpack, to_dlpack

from tinfer import backend

pytestmark = on_a_clean_device


MEGABYTE = 1 << 20


@pytest.fixture
def peak():
    """Gives how far the device's memory has risen during the test, in megabytes."""
    gc.collect()
    torch.accelerator.empty_cache()
    torch.accelerator.reset_peak_memory_stats()
    before = torch.accelerator.memory_allocated()
    return lambda: (torch.accelerator.max_memory_allocated() - before) / MEGABYTE


def test_the_statistics_count_the_contents_that_exist(peak):
    before = torch.accelerator.memory_allocated()
    x = torch.ones(MEGABYTE, device="delayed")
    assert torch.accelerator.memory_allocated() == before
    (x + 1).cpu()
    assert (torch.delayed.memory_allocated() - before, peak()) == (4 * MEGABYTE, 8)
    del x
    assert torch.accelerator.memory_allocated() == before


def test_a_loop_keeps_few_batches_and_runs_nothing_else(peak):
    unrelated = torch.ones(100 * MEGABYTE, device="delayed")
    total, batch = torch.zeros((), device="delayed"), torch.ones(MEGABYTE)
    for _ in range(60):
        total += batch.to("delayed").repeat(2).mean()
    assert total.item() == 60
    assert peak() < 90
    assert backend.pending() == unrelated.dim()


def test_the_byte_limit_can_be_set(peak):
    backend.set_limit(100_000, nbytes=0)
    try:
        sums = [torch.ones(MEGABYTE).to("delayed").sum() for _ in range(5)]
    finally:
        backend.set_limit(100_000)
    assert (len(sums), peak() < 9) == (5, True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64, torch.complex64])
def test_one_weight_has_the_cpus_values_and_costs_only_itself(peak, dtype):
    def weights(device):
        torch.manual_seed(0)
        made = partial(torch.empty, dtype=dtype, device=device)
        return [
            nn.Embedding(1001, 199, dtype=dtype, device=device).weight,
            nn.Linear(700, 300, dtype=dtype, device=device).weight,
            torch.randn(2 * 65536 + 5, dtype=dtype, device=device),
            made(300, 300).t().normal_(1, 2),
            made(99_999, dtype=torch.float32).exponential_(),
            torch.rand_like(made(200, 500).t()),
            nn.Linear(100, 100, dtype=dtype, device=device).weight,
        ], torch.rand(3)

    wanted, found = weights("cpu"), weights("delayed")
    assert torch.equal(found[0][-1].cpu(), wanted[0][-1])
    assert peak() < 0.1
    torch.testing.assert_close(found, wanted, rtol=0, atol=0, check_device=False)


def test_an_emptied_storage_frees_its_memory_and_can_be_filled_again():
    weight = torch.ones(MEGABYTE, device="delayed")
    view, storage, total = weight[:2], weight.untyped_storage(), weight.sum()
    assert total.item() == MEGABYTE
    before, pending = torch.accelerator.memory_allocated(), view + 1
    storage.resize_(0)
    assert pending.tolist() == [2, 2]
    assert before - torch.accelerator.memory_allocated() == 4 * MEGABYTE - 8

    assert torch.zeros_like(view.view(2, 1)).tolist() == [[0], [0]]
    for use in weight.sum, weight.cpu, weight.zero_:
        with pytest.raises(RuntimeError, match="past its storage of 0 bytes"):
            use()
    storage.resize_(4 * MEGABYTE)
    with counting(eager=0):
        weight.fill_(3)
    assert view.tolist() == [3, 3]


@pytest.mark.parametrize(
    "use",
    [
        lambda x, storage: storage[4:12].tolist(),
        lambda x, storage: storage[4:20][2:6].fill_(1).nbytes(),
        lambda x, storage: x.new_empty(0).set_(storage[8:24]).add_(1),
        lambda x, storage: storage.byteswap(torch.float32),
        lambda x, storage: storage[8:16].byteswap(torch.float16),
        lambda x, storage: (storage.resize_(8).tolist(), storage.resize_(32).fill_(0).nbytes()),
        lambda x, storage: storage.copy_(torch.ones(8).untyped_storage()).clone().tolist(),
        lambda x, storage: from_dlpack(to_dlpack(x[2:])).neg_(),
    ],
)
def test_a_storage_behaves_as_on_the_cpu(use):
    def program(device):
        x = torch.arange(8.0, device=device) * 2
        earlier = x + 1
        return use(x, x.untyped_storage()), x, earlier

    assert_same_on_both(program)


def test_a_slice_of_a_storage_cannot_grow():
    piece = torch.ones(8, device="delayed").untyped_storage()[8:24]
    with pytest.raises(RuntimeError, match="not resizable"):
        torch.empty(0, device="delayed").set_(piece, 0, (5,))


def test_pinned_memory_is_known_as_such():
    assert torch.ones(4).pin_memory()[1:].is_pinned()
    assert not torch.ones(4).is_pinned()
    if hasattr(torch.accelerator, "empty_host_cache"):
        torch.accelerator.empty_host_cache()
