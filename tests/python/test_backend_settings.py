"""A pending call runs under the settings of its moment, and counts versions as on the CPU."""

import threading
from contextlib import contextmanager
from functools import partial

import pytest
import torch
from backend_support import assert_same_on_both, counting, delayed, on_a_clean_device
from torch import nn

pytestmark = on_a_clean_device


def test_the_state_at_flush_changes_no_result():
    x = delayed([[1, 2]])
    half, product = x / 2, x.float() @ x.float().t()
    torch.set_default_dtype(torch.float64)
    try:
        wide = x / 3
        with torch.autocast("cpu"), torch.inference_mode(), torch.device("delayed"):
            assert [half.cpu().dtype, product.cpu().dtype] == [torch.float32] * 2
    finally:
        torch.set_default_dtype(torch.float32)
    assert wide.tolist() == [[1 / 3, 2 / 3]]


@contextmanager
def changed(get, set_to, value):
    before = get()
    set_to(value)
    try:
        yield
    finally:
        set_to(before)


def attribute(owner, name, value):
    return partial(changed, partial(getattr, owner, name), partial(setattr, owner, name), value)


SETTINGS = {
    "dtype": partial(changed, torch.get_default_dtype, torch.set_default_dtype, torch.float64),
    "denormals": partial(changed, bool, torch.set_flush_denormal, True),
    "threads": partial(changed, torch.get_num_threads, torch.set_num_threads, 3),
    "deterministic": partial(
        changed,
        torch.are_deterministic_algorithms_enabled,
        torch.use_deterministic_algorithms,
        True,
    ),
    "precision": attribute(torch.backends.mkldnn.matmul, "fp32_precision", "bf16"),
    "onednn": attribute(torch.backends.mkldnn, "enabled", False),
    "attention": partial(nn.attention.sdpa_kernel, nn.attention.SDPBackend.MATH),
}


def sensitive_results(device):
    x = torch.randn(64, 64, device=device)
    images, whole = x.view(4, 4, 16, 16), torch.arange(2**24 - 2, 2**24 + 2, device=device)
    filled = torch.empty(2, device=device)
    return [
        x @ x,
        torch.conv2d(images, images[:, :, :5, :5]),
        nn.functional.gelu(x),
        nn.functional.scaled_dot_product_attention(images, images, images),
        torch.randn(200_000, device=device).sum(),
        torch.full((1,), 1e-30, device=device) * 1e-10,
        whole / 3,
        whole > 2**24 + 0.5,
        filled if torch.are_deterministic_algorithms_enabled() else filled.zero_(),
    ]


@pytest.mark.parametrize("is_recorded_under_it", [False, True])
@pytest.mark.parametrize("name", SETTINGS)
def test_a_call_has_the_settings_of_its_moment(name, is_recorded_under_it):
    results = []
    for device in "cpu", "delayed":
        torch.manual_seed(0)
        made = [] if is_recorded_under_it else sensitive_results(device)
        with SETTINGS[name]():
            made = sensitive_results(device) if is_recorded_under_it else [x.cpu() for x in made]
        results.append([x.cpu() for x in made])
    torch.testing.assert_close(results[1], results[0], rtol=0, atol=0, equal_nan=True)


def settings_now():
    return (
        torch.get_default_dtype(),
        torch.are_deterministic_algorithms_enabled(),
        torch.backends.mkldnn.matmul.fp32_precision,
        torch.backends.mkldnn.enabled,
        torch.backends.cuda.flash_sdp_enabled(),
        torch.get_num_threads(),
    )


@pytest.mark.parametrize("name", SETTINGS)
def test_a_flush_changes_no_setting_for_another_thread(name):
    with SETTINGS[name]():
        x = torch.ones(200, 200, device="delayed") / torch.tensor(200, device="delayed")
        for _ in range(30):
            x = (x @ x).tanh()
    flusher, seen = threading.Thread(target=x.cpu), {settings_now()}
    flusher.start()
    while flusher.is_alive():
        seen.add(settings_now())
    assert len(seen) == 1


def test_a_new_setting_leaves_a_models_initialisation_pending():
    with counting(executed=0), SETTINGS["dtype"]():
        layer = nn.Linear(3, 3, device="delayed")
    assert layer.weight.cpu().dtype == torch.float64


def fused_step(weights):
    for weight in weights:
        weight.grad = torch.ones_like(weight)
    torch.optim.Adam(weights, fused=True).step()


@pytest.mark.parametrize(
    "write",
    [
        lambda xs: torch._foreach_add_(xs, 1),
        lambda xs: torch._foreach_copy_(xs, [torch.ones(3)] * 2),
        lambda xs: torch._foreach_addcmul_(xs, xs, xs, torch.ones(2)),
        lambda xs: torch.ops.aten._foreach_neg.out([x + 1 for x in xs], out=xs),
        lambda xs: torch.split_copy(torch.cat(xs), 3, out=xs),
        lambda xs: torch.unbind_copy(torch.stack(xs), out=xs),
        lambda xs: nn.functional.batch_norm(torch.stack(xs), *xs, training=True),
        lambda xs: torch.masked_select(xs[0], xs[0] > 0, out=xs[1]),
        lambda xs: xs[0].normal_(generator=torch.Generator().manual_seed(0)),
        fused_step,
    ],
)
def test_a_write_counts_a_version_as_on_the_cpu(write):
    def program(device):
        tensors = [torch.ones(3, device=device) for _ in range(2)]
        write(tensors)
        return tensors, [x._version for x in tensors]

    assert_same_on_both(program)


def test_a_backward_pass_after_a_step_is_refused():
    weight = nn.Parameter(torch.ones(3, device="delayed"))
    loss = weight.square().sum()
    loss.backward(retain_graph=True)
    torch.optim.SGD([weight], lr=1.0).step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("call", [torch.ldexp, lambda x, y: x.addcmul(y, y, value=2.5)])
def test_a_tangent_has_the_cpus_dtype(call):
    def program(device):
        x, y, tangent = torch.rand(3, device=device)
        return torch.func.jvp(lambda x: call(x, y), (x,), (tangent,))

    assert_same_on_both(program)


@pytest.mark.parametrize(
    "make",
    [
        partial(nn.LSTM, 8, 8, 2, bidirectional=True, batch_first=True),
        partial(nn.TransformerEncoderLayer, 8, 2, 16, batch_first=True),
    ],
)
@pytest.mark.parametrize("training", [False, True])
def test_autocast_reaches_inside_a_fused_layer(make, training):
    with torch.autocast("delayed"):
        if torch.is_autocast_enabled() and not training and make.func is not nn.LSTM:
            pytest.skip("since 2.14, an accelerator's autocast turns the fast path off")

    def program(device):
        layer = make().to(device).train(training)
        with torch.set_grad_enabled(training), torch.autocast(device, torch.bfloat16):
            return layer(torch.randn(2, 3, 8, device=device))

    assert_same_on_both(program)
