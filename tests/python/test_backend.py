"""The delayed device: when kernels run, and that PyTorch's everyday tools work on it."""

import copy
import io
import pickle

import pytest
import torch
from backend_support import assert_same_on_both, counting, delayed, on_a_clean_device
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from tinfer import backend

pytestmark = on_a_clean_device


def test_no_kernel_runs_until_a_value_is_asked_for():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as recording:
        with counting(rule=4, fallback=0, eager=0, executed=0):
            x = torch.full((2, 3), 2.0, device="delayed")
            product = (x @ x.t()).exp()
        assert (product.shape, product.dtype, product.device.type) == ((2, 2), x.dtype, "delayed")
    assert [event.name for event in recording.events()].count("aten::exp") == 1

    with counting(executed=3):
        assert product.log().sum().numel() == 1
        torch.testing.assert_close(product.cpu(), torch.full((2, 2), 12.0).exp())


def test_unused_results_never_run():
    x = delayed([1.0, 2.0])
    with counting(executed=1):
        x.exp().sin_().cos()
        kept, wanted = x.neg(), x + 1
        assert wanted.tolist() == [2, 3]
    assert backend.pending() == 1
    del kept
    with counting(executed=0):
        backend.flush()


def test_an_invalid_call_fails_at_once_and_records_nothing():
    x = delayed([[1.0, 2.0]])
    with pytest.raises(RuntimeError, match="aten::mm"):
        x @ x
    with pytest.raises(NotImplementedError, match="no kernel"):
        x & x
    with pytest.raises(RuntimeError, match="expected other on the device"):
        x + torch.ones(2)
    with pytest.raises(RuntimeError, match="no device delayed:1"):
        torch.ones(1, device="delayed:1")
    with pytest.raises(NotImplementedError, match="sparse"):
        x.to_sparse()
    assert backend.pending() == 0


def test_what_depends_on_contents_runs_at_once():
    x = delayed([0.0, 3.0, 0.0, 5.0]) * 2
    unrelated = x.exp()
    with counting(eager=1, executed=1):
        places = x.nonzero()
    assert (places.device.type, places.tolist()) == ("delayed", [[1], [3]])
    assert x[x > 0].tolist() == [6, 10]
    assert x.max().item() == 10
    assert torch.equal(x, x.clone())
    assert unrelated.shape == (4,)

    out = torch.zeros(1, 1, dtype=torch.long, device="delayed")
    before = out + 7
    assert torch.nonzero(x, out=out.resize_(0)) is out
    assert (out.tolist(), before.tolist()) == ([[1], [3]], [[7]])
    with pytest.raises(RuntimeError, match="single nonzero value"):
        torch._assert_async(x[0])


def test_cpu_arguments_are_taken_as_they_were():
    x, scale, index, source = (
        delayed([1.0, 2.0]),
        torch.tensor(3.0),
        torch.tensor([1]),
        torch.ones(2),
    )
    results = [x * scale, x[index], torch.empty_like(x).copy_(source), source.to("delayed")]
    for changed in scale, index, source:
        changed.zero_()
    assert [result.tolist() for result in results] == [[3, 6], [2], [1, 1], [1, 1]]


def test_a_limit_flushes_and_the_trace_prints():
    x = delayed([1.0]).neg()
    assert backend.trace().startswith("aten::neg(f32[1])  # f32[1]; writes s")
    assert backend.trace(graphviz=True).startswith("digraph")
    backend.set_limit(2)
    try:
        with counting(executed=3):
            x = x.neg().neg()
    finally:
        backend.set_limit(100_000)
    with pytest.raises(ValueError, match="-1"):
        backend.set_limit(-1)


def test_models_copy_save_and_print():
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Linear(2, 2))
    model[2].weight = model[0].weight
    expected = copy.deepcopy(model.state_dict())
    model.to("delayed")
    assert model[2].weight is model[0].weight

    twin, saved = copy.deepcopy(model), io.BytesIO()
    torch.save(model.state_dict(), saved)
    pickled = pickle.dumps(model.state_dict())
    model(torch.randn(4, 2, device="delayed"))
    nn.init.zeros_(model[0].weight)
    saved.seek(0)
    model.load_state_dict(loaded := torch.load(saved))
    assert loaded["0.bias"].device.type == "delayed"
    for state in twin.state_dict(), model.state_dict(), pickle.loads(pickled):
        torch.testing.assert_close(state, expected, check_device=False)
    assert repr(delayed([1.5, 2.0]) * 2) == "tensor([3., 4.], device='delayed:0')"


def test_storages_are_shared_replaced_and_grown():
    def program(device):
        x = torch.arange(6.0, device=device)
        tail = torch.empty(0, device=device).set_(x.untyped_storage(), 2, (2, 2))
        same = torch.empty(0, device=device).set_(x)
        copied = copy.deepcopy([x, tail])
        x.resize_(8)[6:] = 9
        tail.neg_()
        copied[1].mul_(10)
        x.data.add_(1)
        return x, tail, same, copied, x.clone().set_(), same.is_set_to(x[:6])

    assert_same_on_both(program)


@pytest.mark.parametrize("optimizer", ["SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "LBFGS"])
def test_optimizers(optimizer):
    def program(device):
        model = nn.Linear(3, 2).to(device)
        steps = getattr(torch.optim, optimizer)(model.parameters(), lr=0.01)
        x = torch.randn(5, 3, device=device)

        def loss():
            steps.zero_grad()
            value = model(x).square().mean()
            value.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.5)
            return value

        return [steps.step(loss) for _ in range(3)], model.state_dict()

    assert_same_on_both(program)


def test_gradients_of_gradients_and_across_devices():
    def program(device):
        x = torch.randn(3, dtype=torch.complex64, requires_grad=True)
        y = x.to(device).conj().mul(2j).abs()
        (slope,) = torch.autograd.grad(y.sign().mul(y.pow(3)).sum(), x, create_graph=True)
        slope.abs().sum().backward()
        return slope, x.grad

    assert_same_on_both(program)


def test_a_complex_system_solved_from_the_right_is_a_lazy_conjugate():
    def program(device):
        a, b = torch.randn(2, 3, 3, dtype=torch.complex64, device=device)
        factors = torch.linalg.lu_factor(a)
        solved = [
            torch.linalg.solve(a, b, left=False),
            torch.linalg.solve(a.real, b.real, left=False),
            torch.linalg.lu_solve(*factors, b, left=False),
            torch.linalg.lu_solve(*factors, b),
        ]
        return solved, [x.is_conj() for x in solved]

    with counting(fallback=0):
        assert_same_on_both(program)


def test_layers_that_take_other_paths_on_a_device():
    def program(device):
        x = torch.randn(3, 4, 8).to(device)
        packed = nn.utils.rnn.pack_padded_sequence(x, [4, 2, 1], batch_first=True)
        unpacked = nn.utils.rnn.pad_packed_sequence(nn.GRU(8, 2, bias=False).to(device)(packed)[0])
        layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
        padding = torch.tensor([[False, False, True, True]] * 3, device=device)
        with torch.no_grad():
            encoder = nn.TransformerEncoder(layer, 1).eval().to(device)
            return unpacked, encoder(x, src_key_padding_mask=padding)

    with pytest.warns(UserWarning, match="nested"):
        assert_same_on_both(program)


def test_a_view_is_an_inference_tensor_only_if_its_base_is():
    def program(device):
        layer, x = nn.GRU(3, 2).to(device), torch.randn(4, 3, device=device)
        with torch.inference_mode():
            made = x * 2
            views = [x.t(), *x.unbind(), x.detach(), made.t(), layer(x)[0]]
            x[0].neg_()
        views += [made[0], made + 1]
        return views, [view.is_inference() for view in views], x._version

    assert_same_on_both(program)


@pytest.mark.parametrize("dropout", [0.0, 0.5])
def test_attention_has_the_strides_that_it_has_on_the_cpu(dropout):
    def program(device):
        x = torch.randn(2, 5, 3, 8, device=device, requires_grad=True)
        heads = x.transpose(1, 2)
        y = nn.functional.scaled_dot_product_attention(heads, heads, heads, dropout_p=dropout)
        return y, y.stride(), torch.autograd.grad(y.sin().sum(), x)

    with counting(fallback=0, eager=0):
        assert_same_on_both(program)


def test_fake_tensors_may_claim_the_device():
    with counting(rule=0, fallback=0, eager=0), FakeTensorMode():
        x = torch.empty(2, 2, 4, device="delayed")
        y = torch.conv1d(x, x.detach()).mT
    assert (y.shape, y.device) == ((2, 1, 2), x.device)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_jit_trace_holds_its_convolutions():
    def program(device):
        model = nn.Sequential(nn.Conv1d(2, 2, 2), nn.Tanh()).to(device).requires_grad_(False)
        example, x = torch.randn(2, 1, 2, 4, device=device)
        return torch.jit.trace(model, example, check_trace=False)(x)

    assert_same_on_both(program)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*reduce_range")
def test_observers_of_quantization_resize_their_state():
    def program(device):
        model = nn.Sequential(nn.Linear(3, 2))
        model.qconfig = torch.ao.quantization.get_default_qat_qconfig("x86")
        model = torch.ao.quantization.prepare_qat(model).to(device)
        return [model(x) for x in torch.randn(2, 4, 3, device=device)], model.state_dict()

    with counting(fallback=0, eager=1):
        assert_same_on_both(program)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_training_with_autocast(dtype):
    def program(device):
        model = nn.Sequential(nn.Conv1d(2, 4, 3), nn.Flatten(), nn.Linear(8, 3)).to(device)
        steps, scaler = torch.optim.SGD(model.parameters(), lr=0.1), torch.GradScaler(device, 4.0)
        x = torch.randn(5, 2, 4, device=device)
        with torch.autocast(device, dtype):
            y = checkpoint(model, x, use_reentrant=False)
            joined = [torch.cat([y, y]), torch.cat([y, x[:, 0, :3]]), x.double() @ x.double().mT]
            loss = nn.functional.mse_loss(y, x[:, 0, :3])
        scaler.scale(loss).backward()
        scaler.step(steps)
        scaler.update()
        return y, joined, loss, model.state_dict()

    with counting(fallback=0):
        assert_same_on_both(program)


class FirstCall(TorchDispatchMode):
    """Stops at the first call, and tells the dtype if that is a cast."""

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        raise StopIteration(kwargs.get("dtype") if op is torch.ops.aten._to_copy.default else None)


def test_autocast_casts_for_each_operator_as_on_the_cpu():
    def cast(op, device):
        x = torch.ones(2, 2, dtype=torch.float16, device=device)
        plain = {"Tensor": x, "List[Tensor]": [x], "List[int]": [1], "bool": False, "str": "fro"}
        wanted = [argument for argument in op._schema.arguments if not argument.has_default_value()]
        args = {
            argument.name: plain.get(str(argument.type), 1)
            if argument.type.kind() != "OptionalType"
            else None
            for argument in wanted
        }
        stops = pytest.raises((StopIteration, RuntimeError))
        with stops as stop, torch.autocast(device, torch.bfloat16), FirstCall():
            op(**args)
        return getattr(stop.value, "value", None)

    casts = set()
    for name in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCPU"):
        # torch.ops cannot pass the name of a dim, which older releases have.
        if name.startswith("aten::") and "name" not in name.lower():
            packet, _, overload = name.removeprefix("aten::").partition(".")
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            casts.add(expected := cast(op, "cpu"))
            assert cast(op, "delayed") == expected, name
    assert casts == {torch.bfloat16, torch.float32, None}


def test_a_seeded_run_draws_the_numbers_of_the_cpu():
    def program(device):
        drawn = [torch.randn(3, device=device), torch.rand(2), torch.randperm(5, device=device)]
        torch.rand(7, device=device)
        state = torch.get_rng_state()
        drawn += [nn.functional.dropout(torch.ones(6, 20, device=device).t())]
        torch.set_rng_state(state)
        drawn += [torch.randint(9, (4,), device=device)]
        drawn += [torch.rand(2, device=device, generator=torch.default_generator)]
        drawn += [torch.multinomial(torch.ones(9, device=device), 3)]
        drawn += [torch.rand(2, generator=torch.default_generator.clone_state())]
        drawn += [torch.empty(3, device=device).exponential_()]
        torch.manual_seed(5)
        own = torch.Generator().manual_seed(2)
        drawn += [torch.randn(2, device=device, generator=own), torch.randn(2, generator=own)]
        return [*drawn, torch.randn(2, device=device)][::-1]

    assert_same_on_both(program)


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoint_draws_its_dropout_again(use_reentrant):
    def program(device):
        x = torch.randn(30, device=device, requires_grad=True)
        y = checkpoint(lambda x: nn.functional.dropout(x).sin(), x, use_reentrant=use_reentrant)
        nn.functional.dropout(y).sum().backward()
        return x.grad, torch.rand(2, device=device)

    assert_same_on_both(program)
