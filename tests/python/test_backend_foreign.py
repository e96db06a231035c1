"""Operators of other libraries on the delayed device."""

import itertools

import pytest
import torch
from backend_support import assert_same_on_both, counting, delayed, on_a_clean_device
from torch.utils.checkpoint import checkpoint

import tinfer
from tinfer import backend

pytestmark = on_a_clean_device


NUMBERS = itertools.count()


def new_op(kernel, schema="(Tensor x) -> Tensor", written=()):
    op = torch.library.custom_op(
        f"other::op{next(NUMBERS)}", kernel, mutates_args=written, device_types="cpu", schema=schema
    )
    if not written:
        op.register_fake(torch.empty_like)
    return op


def test_an_undeclared_op_runs_at_once_and_sees_the_state_of_its_moment():
    scale = [2]
    scaled, x = new_op(lambda x: x * scale[0]), delayed([1.0, 2.0])
    with counting(fallback=0, eager=1):
        y = scaled(x)
    scale[0] = 3
    assert y.tolist() == [2, 4]


def test_an_op_that_draws_does_so_in_its_turn():
    noise = new_op(lambda x: x + torch.rand_like(x))

    def program(device):
        x = torch.rand(3, device=device, requires_grad=True)
        y = checkpoint(lambda x: x * noise(x.detach()), x, use_reentrant=False)
        y.sum().backward()
        return y, x.grad, torch.rand(2, device=device)

    assert_same_on_both(program)


def test_an_op_may_read_and_write_other_tensors_of_the_device():
    def program(device):
        kept = torch.ones(2, device=device) * 3

        def kernel(x):
            kept.add_(x)
            return torch.from_numpy((x * kept).numpy() + kept.cpu().numpy())

        op, before = new_op(kernel), kept + 1
        return op(torch.ones(2, device=device)), op(kept.neg()), kept, before

    assert_same_on_both(program)


@pytest.mark.parametrize(
    "write",
    [
        lambda out, x: out.set_(x.clone()),
        lambda out, x: out.set_(x),
        lambda out, x: out.resize_(2, 3).fill_(7),
        lambda out, x: out.untyped_storage().resize_(64),
        lambda out, x: out.set_(),
    ],
)
def test_an_op_may_resize_or_replace_its_arguments_storage(write):
    op = new_op(lambda *args: (write(*args), None)[1], "(Tensor(a!) out, Tensor x) -> ()", ["out"])

    def program(device):
        out, x = torch.zeros(2, device=device), torch.ones(3, device=device)
        view = out[:1]
        op(out, x)
        x.add_(1)
        return out, view, out.untyped_storage().nbytes(), out._version

    assert_same_on_both(program)


def test_an_op_keeps_the_layout_and_flags_of_what_it_returns():
    op = new_op(lambda x: x.clone()[1:].mH)

    def program(device):
        y = op(torch.randn(3, 2, dtype=torch.cfloat, device=device))
        return y, y.is_conj(), y.stride(), y.storage_offset()

    assert_same_on_both(program)


def test_autocast_reaches_an_ops_kernel():
    op = new_op(lambda x: x @ x)

    def program(device):
        with torch.autocast(device, torch.bfloat16):
            return op(torch.randn(2, 2, device=device))

    assert_same_on_both(program)


@pytest.mark.parametrize(
    "spelled", [lambda op: op, lambda op: op._opoverload, lambda op: op._qualname]
)
def test_one_line_lets_an_op_wait(spelled):
    op, x = new_op(lambda x: x * 2), delayed([1.0])
    backend.allow_deferral(spelled(op))
    with counting(fallback=1, eager=0, executed=0):
        y = op(x)
    assert y.item() == 2


def test_what_names_no_operator_is_refused():
    with pytest.raises(ValueError, match="'scale' is no operator's name"):
        backend.allow_deferral("scale")
    with pytest.raises(TypeError, match="overload or its name"):
        backend.allow_deferral(len)


@pytest.mark.parametrize("kind", [IndexError, TypeError, ValueError, torch.linalg.LinAlgError])
def test_a_deferred_kernel_in_python_keeps_its_exceptions_class(kind):
    def kernel(x):
        raise kind("not today")

    y = backend.allow_deferral(new_op(kernel))(delayed([1.0]))
    with pytest.raises(kind, match="not today"):
        y.cpu()


@pytest.fixture
def custom_op():
    """Defines an operator that may wait and doubles its argument, with a meta kernel or none."""
    with torch.library._scoped_library("demo", "DEF") as library:

        def define(meta, kernel=lambda x: x * 2):
            library.define("twice(Tensor x) -> Tensor")
            library.impl("twice", kernel, "CPU")
            if meta:
                library.impl("twice", meta, "Meta")
            return backend.allow_deferral(torch.ops.demo.twice)

        yield define


def test_a_declared_op_waits_when_it_has_a_meta_kernel(custom_op):
    twice, x = custom_op(torch.empty_like), delayed([1.0, 2.0])
    with counting(fallback=1, eager=0, executed=0):
        y = twice(x)
    assert y.tolist() == [2, 4]


def test_a_declared_op_runs_at_once_when_it_has_none(custom_op):
    twice, x = custom_op(None), delayed([1.0, 2.0])
    with counting(fallback=0, eager=1):
        assert twice(x).tolist() == [2, 4]


@pytest.mark.parametrize("count", [None, 0, 1, 2])
def test_a_custom_op_may_return_an_optional_list(count):
    def parts(x):
        return None if count is None else [x + i for i in range(count)]

    with torch.library._scoped_library("optional", "DEF") as library:
        library.define("parts(Tensor x) -> Tensor[]?")
        for key in "CPU", "Meta":
            library.impl("parts", parts, key)
        backend.allow_deferral("optional::parts")
        assert_same_on_both(lambda device: torch.ops.optional.parts(torch.ones(2, device=device)))


def test_a_broken_promise_of_sizes_fails(custom_op):
    y = custom_op(lambda x: x.new_empty(3))(delayed([1.0, 2.0]))
    with pytest.raises(RuntimeError, match=r"twice: the kernel gave f32\[2\] where f32\[3\] was"):
        y.cpu()


def test_a_broken_promise_of_strides_is_mended(custom_op):
    y = custom_op(lambda x: x.new_empty(x.shape))(delayed([[1.0, 2.0], [3.0, 4.0]]).t())
    with pytest.warns(UserWarning, match=r"f32\[2,2\]\[1,2\] where f32\[2,2\] was promised"):
        backend.flush()
    assert y.view(4).tolist() == [2, 6, 4, 8]


def test_a_broken_promise_of_a_new_tensor_is_mended(custom_op):
    x = delayed([1.0, 2.0])
    y = custom_op(torch.empty_like, kernel=lambda x: x)(x).neg_()
    with pytest.warns(UserWarning, match="an alias where a new tensor was promised"):
        backend.flush()
    assert (x.tolist(), y.tolist()) == ([1, 2], [-1, -2])


def test_a_declared_op_with_a_rule_needs_no_meta_kernel():
    op, x = new_op(lambda x: x / 2), delayed([1, 2])
    tinfer.register(op, dtype="float(x)", shape="unary(x)")
    with counting(rule=0, eager=1):
        op(x)
    with counting(rule=1, fallback=0, eager=0, executed=0):
        y = backend.allow_deferral(op)(x)
    assert y.tolist() == [0.5, 1]
