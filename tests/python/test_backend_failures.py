"""A call that fails on the delayed device loses nothing, and raises as on the CPU."""

from contextlib import suppress

import pytest
import torch
from backend_support import assert_same_on_both, counting, delayed, on_a_clean_device
from torch import nn

from tinfer import backend

pytestmark = on_a_clean_device


def lost(*sizes):
    """A tensor whose call will fail."""
    return torch.ones(2, *sizes[1:], device="delayed")[delayed([9] * sizes[0])]


def test_a_kernels_failure_names_its_operator_and_spares_the_rest():
    table = delayed([[1.0], [2.0]])
    found = nn.functional.embedding(delayed([5]), table) + 1
    table.mul_(2)
    assert table.tolist() == [[2], [4]]
    for _ in range(2):
        with pytest.raises(IndexError, match="aten::embedding: index out of range"):
            found.cpu()


def test_a_lost_write_keeps_the_old_values_and_is_raised_once():
    kept = delayed([1.0, 2.0]).add_(lost(2)).mul_(2)
    derived = kept + 1
    with pytest.raises(IndexError):
        derived.cpu()
    assert (derived.tolist(), kept.tolist()) == ([3, 5], [2, 4])
    backend.flush()


def test_failures_that_stop_one_call_are_raised_as_one():
    total = lost(2) + lost(2)
    with pytest.raises(IndexError):
        total.cpu()
    backend.flush()


def test_a_failure_in_a_flush_at_the_limit_waits_for_the_next_flush():
    backend.set_limit(0)
    try:
        lost(2)
    finally:
        backend.set_limit(100_000)
    with pytest.raises(IndexError):
        backend.flush()
    backend.flush()


def test_going_on_with_a_lost_tensor_is_not_silent():
    missing, total = lost(2), delayed([1.0, 2.0])
    with pytest.raises(IndexError):
        missing.cpu()
    total += missing
    with pytest.raises(IndexError):
        total.cpu()
    assert total.tolist() == [1, 2]


@pytest.mark.parametrize(
    "overwrite",
    [
        lambda x: x.zero_(),
        lambda x: x.t().fill_(3),
        lambda x: x.copy_(torch.arange(3)),
        lambda x: x.__setitem__(..., 4),
        lambda x: x.normal_(),
        lambda x: torch._foreach_zero_([x]),
        lambda x: torch.ones(2, 3, out=x),
        lambda x: torch.arange(9.0, device=x.device, out=x.resize_(0)),
    ],
)
def test_overwriting_a_lost_tensor_heals_it(overwrite):
    def program(device):
        x = torch.empty(2, 3) if device == "cpu" else lost(2, 3)
        with suppress(IndexError):
            x.cpu()
        overwrite(x)
        return x

    assert_same_on_both(program)


@pytest.mark.parametrize(
    "write", [lambda x: x[0].zero_(), lambda x: x.mul_(0), lambda x: torch.neg(x, out=x)]
)
def test_a_write_that_leaves_or_reads_lost_elements_heals_nothing(write):
    x = lost(2, 3)
    write(x)
    with pytest.raises(IndexError):
        x.cpu()


@pytest.mark.parametrize("has_closure", [False, True])
@pytest.mark.parametrize("bad_batch", [0, 2])
@pytest.mark.parametrize(
    "make",
    [
        lambda weights: torch.optim.SGD(weights, 0.1, momentum=0.9, weight_decay=0.1),
        lambda weights: torch.optim.AdamW(weights, 0.1, weight_decay=0.5),
        lambda weights: torch.optim.Adam(weights, 0.1, fused=True),
        lambda weights: torch.optim.NAdam(weights, 0.1, foreach=False),
    ],
)
def test_training_goes_on_after_a_bad_batch_as_on_the_cpu(make, bad_batch, has_closure):
    def program(device):
        model = nn.Sequential(nn.Embedding(5, 4), nn.Dropout(0.2), nn.Linear(4, 3)).to(device)
        optimizer, losses = make(model.parameters()), []

        def backward(token, label):
            optimizer.zero_grad(set_to_none=has_closure)
            scores = model(torch.tensor([token]).to(device))
            loss = nn.functional.cross_entropy(scores, torch.tensor([label]).to(device))
            loss.backward()
            return loss

        for i, batch in enumerate([(0, 1), (1, 2), (2, 0), (3, 1), (9, 1), (4, 2)]):
            batch = (0, 7) if i == bad_batch else batch
            try:
                if has_closure:
                    loss = optimizer.step(lambda batch=batch: backward(*batch))
                else:
                    loss = backward(*batch)
                    optimizer.step()
                losses.append(loss.item())
            except IndexError:
                losses.append(-1.0)
        backend.flush()
        return losses, model.state_dict(), optimizer.state_dict()["state"]

    assert_same_on_both(program)


@pytest.mark.parametrize("labels", [(7, 1, 2, 0), (1, 7, 2, 0), (1, 2, 7, 0)])
@pytest.mark.parametrize("batches_per_step", [1, 2])
def test_accumulated_and_scaled_gradients_survive_a_bad_batch(labels, batches_per_step):
    def program(device):
        model, scaler, errors = nn.Linear(4, 3).to(device), torch.GradScaler(device, 4.0), 0
        optimizer = torch.optim.AdamW(model.parameters(), 0.1)
        for count, label in enumerate(labels, 1):
            try:
                scores = model(torch.ones(1, 4, device=device))
                loss = nn.functional.cross_entropy(scores, torch.tensor([label], device=device))
                scaler.scale(loss).backward()
                if count % batches_per_step == 0:
                    scaler.step(optimizer)
                    scaler.update()
                    optimizer.zero_grad()
                loss.item()
            except IndexError:
                errors += 1
        backend.flush()
        return errors, model.state_dict()

    assert_same_on_both(program)


def test_a_training_step_with_labels_still_waits():
    model = nn.Linear(4, 3).to("delayed")
    optimizer = torch.optim.AdamW(model.parameters())
    with counting(executed=0, eager=0):
        for _ in range(2):
            scores = model(torch.ones(1, 4, device="delayed"))
            nn.functional.cross_entropy(scores, delayed([1])).backward()
            optimizer.step()


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda x: x.sum(3), IndexError),
        (lambda x: x[5], IndexError),
        (lambda x: x[x.new_tensor([5]).long()], IndexError),
        (lambda x: torch.linalg.cholesky(x), torch.linalg.LinAlgError),
        (lambda x: torch.cholesky_inverse(x), torch.linalg.LinAlgError),
        (lambda x: x.bitwise_not(), NotImplementedError),
        (lambda x: x.long() // x.long(), RuntimeError),
    ],
)
def test_an_exception_has_the_cpus_class(call, kind):
    for device in "cpu", "delayed":
        with pytest.raises(kind) as raised:
            call(torch.zeros(2, 2, device=device)).cpu()
        assert raised.type is kind
