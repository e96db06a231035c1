"""tinfer.meta: the switch, and what meta and fake tensors do while it is on."""

import subprocess
import sys
import threading
import warnings
from contextlib import nullcontext

import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

import tinfer
from tinfer import meta

aten = torch.ops.aten
WITHOUT_CONTENTS = {"meta": lambda: torch.device("meta"), "fake": FakeTensorMode}


@pytest.fixture(autouse=True)
def off_afterwards():
    yield
    meta.disable()


@pytest.fixture(params=WITHOUT_CONTENTS)
def without_contents(request):
    return WITHOUT_CONTENTS[request.param]


def empty(*sizes, dtype=torch.float32, device="meta"):
    return torch.empty(sizes, dtype=dtype, device=device)


def rejects_mixed_product():
    """PyTorch's meta kernel does not."""
    try:
        empty(2, 2) @ empty(2, 2, dtype=torch.float64)
    except RuntimeError:
        return True
    return False


def channels_last_convolution():
    images = torch.zeros(2, 3, 8, 8).contiguous(memory_format=torch.channels_last)
    return functional.conv2d(images, torch.zeros(4, 3, 3, 3))


def views():
    x = torch.zeros(4, 6, dtype=torch.complex64)
    return x, x.t()[1:], x.conj(), x.conj().imag, x.view(2, 12), x.unfold(1, 2, 3), *x.split(3)


def views_in_place():
    x = torch.zeros(4, 6)
    return x.t_().unsqueeze_(0).transpose_(0, 2), torch.zeros(2).resize_(3, 5), x.detach()


def writes():
    x, out = torch.zeros(4, 6), torch.zeros(0, dtype=torch.float64)
    x[1].add_(1).relu_()
    return x, torch.add(x.t(), 1, out=out), out


def gradients():
    layers = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.MaxPool2d(2), nn.PReLU())
    images = torch.zeros(2, 3, 8, 8).contiguous(memory_format=torch.channels_last)
    result = layers(images.requires_grad_())
    return result, torch.autograd.grad(result.sum(), [images, *layers.parameters()])


def attention():
    query = torch.zeros(2, 5, 4, 8, requires_grad=True).transpose(1, 2)
    mask = torch.ones(5, 5, dtype=torch.bool)
    return functional.scaled_dot_product_attention(query, query, query, mask).transpose(1, 2)


def inference():
    with torch.inference_mode():
        x = torch.zeros(2, 3, 4)
        return functional.linear(x, torch.zeros(5, 4)), x.mT.reshape(2, 12), x.flatten(1)


def facts(tree):
    tensors = tree_leaves(tree)
    return [
        (
            (x.dtype, x.shape, x.stride(), x.storage_offset(), x.untyped_storage().nbytes()),
            (x.is_conj(), x.is_neg(), x.requires_grad, x.is_inference() or x._version),
            [(x is y, torch._C._is_alias_of(x, y)) for y in tensors],
        )
        for x in tensors
    ]


@pytest.mark.parametrize("target", [None, "cpu"])
@pytest.mark.parametrize(
    "program",
    [channels_last_convolution, views, views_in_place, writes, gradients, inference],
)
def test_results_are_eagers(program, target, without_contents):
    expected, before = facts(program()), meta.stats()
    with meta.enabled(target), without_contents():
        assert facts(program()) == expected
    assert meta.stats()["rule"] > before["rule"]
    assert meta.stats()["fallback"] == before["fallback"]


@pytest.mark.parametrize("target", [None, "cpu"])
def test_attention_has_the_strides_of_a_fused_kernel(target, without_contents):
    with meta.enabled(target), without_contents():
        found = attention()
    assert found.stride() == attention().stride() and found.requires_grad


def test_attention_by_a_gpus_kernel_builds_unless_the_cpu_is_the_target():
    with torch.device("meta"), sdpa_kernel(SDPBackend.EFFICIENT_ATTENTION):
        assert meta.enabled()(attention)().shape == (2, 5, 4, 8)
        with meta.enabled("cpu"), pytest.raises(RuntimeError, match="attention kernels"):
            attention()


def test_counting_operations_on_meta_tensors_still_sees_attention():
    def operations():
        with torch.device("meta"), FlopCounterMode(display=False) as counter:
            attention().sum().backward()
        return counter.get_total_flops()

    assert meta.enabled()(operations)() == operations() > 0


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: torch.zeros(2, 3) @ torch.zeros(4, 5),
        lambda: torch.zeros(2, 2) @ torch.zeros(2, 2, dtype=torch.float16),
        lambda: torch.zeros(2, 3).sum(2),
        lambda: torch.zeros(2, dtype=torch.int32).add_(0.5),
        lambda: torch.zeros(1).expand(3).add_(1),
        lambda: torch.zeros(3)[torch.zeros(2)],
        lambda: torch.linalg.inv(torch.zeros(2, 3)),
        lambda: functional.conv1d(torch.zeros(1, 2, 5), torch.zeros(3, 2, 2).bfloat16()),
    ],
)
def test_errors_have_eagers_class(wrong, without_contents):
    with pytest.raises(Exception) as eagers:
        wrong()
    with meta.enabled(), without_contents(), pytest.raises(Exception) as ours:
        wrong()
    assert ours.type is eagers.type


def test_a_composite_that_only_checks_contents_runs_on_meta_tensors():
    def program():
        return torch.cov(torch.ones(2, 3)), torch.combinations(torch.ones(4))

    with meta.enabled(), torch.device("meta"):
        found = program()
    assert [x.shape for x in found] == [x.shape for x in program()]


def test_resizing_an_out_that_had_elements_warns(without_contents):
    with meta.enabled(), without_contents(), pytest.warns(UserWarning, match="was resized"):
        assert torch.neg(torch.zeros(4), out=torch.zeros(2)).shape == (4,)


def test_a_write_spoils_what_autograd_saved(without_contents):
    with meta.enabled(), without_contents():
        result = torch.zeros(3, requires_grad=True).exp()
        result.mul_(2)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            result.sum().backward()


def half(*sizes):
    return empty(*sizes, dtype=torch.float16)


@pytest.mark.parametrize(
    ("call", "dtype"),
    [
        (lambda: aten._softmax(half(2, 3), 1, True), torch.float32),
        (lambda: functional.avg_pool3d(half(1, 2, 4, 4, 4), 2), torch.float16),
        (lambda: torch.fft.rfft(half(8)), torch.complex32),
        (lambda: torch.histc(empty(8, dtype=torch.int32), 4, 0, 4), torch.int32),
        (lambda: empty(4, dtype=torch.float8_e4m3fn).relu(), torch.float8_e4m3fn),
    ],
)
def test_what_only_the_cpu_rejects_builds_unless_it_is_the_target(call, dtype):
    with meta.enabled():
        assert call().dtype == dtype
    with meta.enabled("cpu"), pytest.raises((RuntimeError, TypeError), match="aten::"):
        call()


def test_what_no_rule_covers_goes_to_pytorch_and_is_counted():
    query, before = half(2, 4, 16, 8), meta.fallbacks()
    with meta.enabled():
        result, *_ = aten._scaled_dot_product_efficient_attention(query, query, query, None, True)
    assert result.shape == query.shape
    assert meta.fallbacks() - before == {"aten::_scaled_dot_product_efficient_attention": 1}


def test_meta_tensors_meet_real_ones_as_another_device_would():
    with meta.enabled():
        assert (empty(3) * torch.tensor(2.0)).is_meta and empty(3).copy_(torch.ones(3)).is_meta
        with pytest.raises(RuntimeError, match="one device"):
            torch.ones(3, 3) @ empty(3, 3)
        with pytest.raises(NotImplementedError, match="meta"):
            torch.ones(3).copy_(empty(3))


def test_fake_cuda_tensors_get_rules_only_for_what_is_portable():
    with meta.enabled("cpu"), FakeTensorMode():
        before, rules = meta.fallbacks(), meta.stats()["rule"]
        x = empty(2, 8, dtype=torch.float16, device="cuda").t()
        assert (meta.stats()["rule"], x.device, x.stride()) == (
            rules + 2,
            torch.device("cuda:0"),
            (1, 8),
        )
        assert aten._softmax(x, 1, True).dtype == torch.float32
        assert x.cpu().device == torch.device("cpu")
    assert meta.fallbacks() - before == {"aten::_softmax": 1}


def test_a_fake_tensor_is_what_its_constructor_would_make():
    with FakeTensorMode():
        x = torch.zeros(3)
        expected = x.neg()
        with meta.enabled():
            first, second = x.neg(), x.neg()
    for made in first, second:
        assert type(made) is FakeTensor and vars(made) == vars(expected)
        assert torch._C._dispatch_keys(made) == torch._C._dispatch_keys(expected)


def test_constants_keep_their_values_until_they_are_overwritten():
    with meta.enabled(), FakeTensorMode():
        count = torch.tensor(2.0)
        count += 1
        assert (count * 2).item() == 6 and torch.add(1, 2).item() == 3
        assert (torch.zeros(3) * count).constant is None and count.item() == 3
        alias = count.view(1)
        count.add_(torch.zeros(()))
        assert count.constant is None and alias.constant is None


def test_real_tensors_under_the_fake_mode():
    weight = torch.zeros(4, 4, dtype=torch.float64)
    with meta.enabled():
        with FakeTensorMode(allow_non_fake_inputs=True):
            assert type(weight @ weight) is FakeTensor
            with pytest.raises(RuntimeError, match="aten::mm"):
                torch.zeros(4, 4) @ weight
        with FakeTensorMode(), pytest.raises(AssertionError, match="convert all Tensors"):
            weight @ weight


def test_autocast_reaches_fake_tensors():
    with meta.enabled(), FakeTensorMode(), torch.autocast("cpu"):
        assert nn.Linear(4, 2)(torch.zeros(3, 4).neg()).dtype == torch.bfloat16


@pytest.mark.parametrize("is_on_already", [False, True])
def test_custom_operators_get_their_rules(is_on_already, without_contents):
    with torch.library._scoped_library("shaped", "DEF") as library:
        library.define("mix(Tensor x, Tensor y) -> Tensor")
        with meta.enabled() if is_on_already else nullcontext():
            tinfer.register("shaped::mix", dtype="float(promote(x, y))", shape="binary(x, y)")
            with meta.enabled(), without_contents():
                result = torch.ops.shaped.mix(torch.zeros(2, 1).int(), torch.zeros(3).int())
    assert (result.dtype, result.shape) == (torch.float32, (2, 3))


def test_turning_it_off_restores_pytorch():
    def state():
        names = [name for name in torch._C._dispatch_get_all_op_names() if "aten::" in name]
        tables = [torch._C._dispatch_dump(x) + torch._C._dispatch_dump_table(x) for x in names]
        return tables, dict(vars(FakeTensorMode))["dispatch"], rejects_mixed_product()

    before = state()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        meta.enable()
        assert state() != before
        meta.disable()
    assert state() == before


def test_no_answer_of_a_rule_gets_into_the_fake_modes_cache():
    """PyTorch caches a composite's result, so its steps must be PyTorch's too."""
    FakeTensorMode.cache_clear()
    with meta.enabled(), FakeTensorMode(), torch.inference_mode():
        x = empty(4, 4, device="cuda")
        before = meta.stats()
        aten.linear(x, x)
    assert FakeTensorMode.cache_info().misses > 1
    assert meta.stats() == {"rule": before["rule"], "fallback": before["fallback"] + 1}


def test_blocks_nest_and_end_with_an_exception():
    flags = empty(2, 2, dtype=torch.bool)
    with pytest.raises(KeyError), meta.enabled():
        with meta.enabled("cpu"), pytest.raises(NotImplementedError):
            flags @ flags
        assert (flags @ flags).is_meta and rejects_mixed_product()
        raise KeyError
    assert not meta.is_enabled() and not rejects_mixed_product()

    meta.enable()
    meta.enable()
    with meta.enabled():
        pass
    assert rejects_mixed_product()
    meta.disable()
    assert not rejects_mixed_product()


def test_an_unknown_target_changes_nothing():
    with pytest.raises(ValueError, match="abacus"):
        meta.enable("abacus")
    with pytest.raises(TypeError, match="a target is a string"):
        meta.enable(torch.device("cpu"))
    assert not meta.is_enabled() and not rejects_mixed_product()


def test_threads_may_enter_and_leave_in_any_order():
    found = []

    def work():
        for _ in range(5):
            with meta.enabled():
                found.extend(rejects_mixed_product() for _ in range(20))
            assert empty(4, 4).add(1).sigmoid().shape == (4, 4)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [True] * 400 and not meta.is_enabled()


def test_infer_asks_pytorchs_meta_kernels_all_the_same():
    with meta.enabled("cpu"):
        assert tinfer.infer("_softmax", "f16[2,8]cuda", 1, True).dtype == torch.float32


def test_the_delayed_device_runs_beside_it():
    import tinfer.backend  # noqa: F401

    with meta.enabled("cpu"):
        x = torch.arange(6.0, device="delayed").view(2, 3)
        assert (x @ x.t()).nonzero().sum().item() == 4


def run_python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_a_plain_import_reaches_it_and_a_process_may_end_with_it_on():
    done = run_python("-c", "import tinfer; tinfer.meta.enable(); print(tinfer.meta.is_enabled())")
    assert (done.stdout, done.stderr) == ("True\n", "")
