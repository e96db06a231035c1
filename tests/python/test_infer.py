"""tinfer.infer, against the real kernels."""

import copy
import itertools
import pickle
import subprocess
import sys

import numpy
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

import tinfer
from tinfer import InvalidCallError, TensorSpec, UnknownResultError

aten = torch.ops.aten
matrix = torch.ones(4, 6)
images = torch.ones(2, 3, 8, 8).to(memory_format=torch.channels_last)

CALLS = [
    (aten.add.Tensor, (matrix.int().t(), 2.5), {"alpha": 2}),
    (aten.mul.Scalar, (matrix, 1j), {}),
    (aten.conv2d.default, (images, torch.nn.Parameter(torch.ones(4, 3, 3, 3))), {"stride": [2]}),
    (aten.max.dim, (matrix,), {"dim": 1, "keepdim": True}),
    (aten.split.Tensor, (matrix, 4, 1), {}),
    (aten.unbind.int, (torch.ones(300),), {}),
    (aten.cat.default, ((matrix, matrix.double()),), {}),
    (aten.index.Tensor, (matrix, [None, torch.tensor([1, 2])]), {}),
    (aten.view.default, (matrix[1:], torch.Size([2, -1])), {}),
    (aten.sum.dim_IntList, (matrix, []), {"dtype": torch.float64}),
    (aten.div.Tensor_mode, (matrix, matrix), {"rounding_mode": "floor"}),
    (aten.gelu.default, (matrix,), {"approximate": "none"}),
    (aten.clone.default, (images,), {"memory_format": torch.contiguous_format}),
    (aten.zeros.default, ([2],), {"layout": torch.strided, "device": torch.device("cpu")}),
    (aten.randn.generator, ([2],), {"generator": torch.Generator()}),
    (aten.neg.out, (matrix,), {"out": torch.ones(4, 6)}),
    (aten._foreach_neg_.default, ([torch.ones(2)],), {}),
    (aten.is_same_size.default, (matrix, matrix), {}),
]


def spec_of(tensor):
    bytes_held = tensor.untyped_storage().nbytes()
    layout = tensor.stride(), tensor.storage_offset()
    return TensorSpec(tensor.shape, tensor.dtype, *layout, storage_size=bytes_held)


@pytest.mark.parametrize(("op", "args", "kwargs"), CALLS, ids=[str(call[0]) for call in CALLS])
def test_answers_as_the_kernel_does(op, args, kwargs):
    expected = tree_map_only(torch.Tensor, spec_of, op(*args, **kwargs))
    described_args, described_kwargs = tree_map_only(torch.Tensor, spec_of, (args, kwargs))

    assert tinfer.infer(op, *args, **kwargs) == expected
    assert tinfer.infer(op, *described_args, **described_kwargs) == expected
    assert tinfer.infer(op.overloadpacket, *args, **kwargs) == expected


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "add.Tensor",
        "aten::add",
        "aten.add",
        "aten::add.Tensor",
        " torch.ops.aten.add.Tensor",
    ],
)
def test_takes_names_and_tensors_in_the_notation(name):
    assert tinfer.infer(name, "i32[2,3]", "float32[3]") == TensorSpec((2, 3))


def test_takes_numpys_numbers():
    assert tinfer.infer("add", "i8[2]", numpy.int64(2)).dtype == torch.int8
    assert tinfer.infer("add", "i8[2]", numpy.float32(2)).dtype == torch.float32


def test_a_spec_tells_of_aliases_devices_and_flags():
    meta = torch.ones(2, 3, dtype=torch.complex64, device="meta")
    view, same = tinfer.infer("t.default", meta.conj()), tinfer.infer("neg_", meta)

    assert (repr(view), view.alias, view.is_argument) == ("c64[3,2][1,3]@self", "self", False)
    assert (view.device, view.is_conj, view.is_neg) == (meta.device, True, False)
    assert (same.alias, same.is_argument) == ("self", True)
    assert tinfer.infer("neg", meta).alias is None
    assert tinfer.infer("ones", [2], device="cuda:1").device == torch.device("cuda:1")


def test_a_spec_makes_a_wrapper_subclass():
    class Wrapper(torch.Tensor):
        __torch_dispatch__ = classmethod(lambda *args: NotImplemented)

    spec = tinfer.infer(aten.select.int, images.half(), 1, 2)
    wrapper = torch.Tensor._make_wrapper_subclass(Wrapper, **spec)

    assert spec_of(wrapper) == spec_of(images.half()[:, 2]) == spec
    assert tinfer.infer(aten.alias.default, wrapper) == spec
    assert {spec, TensorSpec(**spec), pickle.loads(pickle.dumps(spec))} == {spec}
    assert spec.shape == wrapper.shape
    assert spec != TensorSpec(spec.size, spec.dtype)


def test_a_pickled_spec_keeps_its_flags():
    conjugate = matrix.cfloat().conj()
    for tensor in conjugate, conjugate.imag:
        spec = pickle.loads(pickle.dumps(tinfer.infer(aten.alias.default, tensor)))
        assert (spec.is_conj, spec.is_neg) == (tensor.is_conj(), tensor.is_neg())


@pytest.mark.parametrize("view", [torch.conj, lambda x: x.conj().imag, torch._neg_view])
def test_a_wrapper_subclass_gets_the_flags(view):
    class Wrapper(torch.Tensor):
        __torch_dispatch__ = classmethod(lambda *args: NotImplemented)

    real = view(matrix.cfloat())
    spec = tinfer.infer(aten.alias.default, real)
    wrapper = torch.Tensor._make_wrapper_subclass(Wrapper, **spec)

    assert (wrapper.is_conj(), wrapper.is_neg()) == (real.is_conj(), real.is_neg())
    assert TensorSpec(**spec) == spec


@pytest.mark.parametrize(
    ("op", "args"),
    [
        (aten.transpose.int, (matrix, 0, 5)),
        (aten.select.int, (matrix, 0, 9)),
        (aten.bitwise_not.default, (matrix,)),
        (aten.mm.default, (matrix, matrix)),
    ],
)
def test_an_invalid_call_is_also_of_eagers_class(op, args):
    with pytest.raises((IndexError, RuntimeError)) as eager:
        op(*args)
    with pytest.raises(InvalidCallError) as ours:
        tinfer.infer(op, *args)
    assert isinstance(ours.value, eager.type)
    assert type(pickle.loads(pickle.dumps(ours.value))) is ours.type


class InferEachCall(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.unknown = set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        try:
            tinfer.infer(op, *args, **(kwargs or {}))
        except UnknownResultError:
            self.unknown.add(str(op))
        return op(*args, **(kwargs or {}))


def test_no_call_of_the_dispatcher_raises_anything_else():
    weight = torch.ones(2, requires_grad=True)
    optimizer = torch.optim.Adam([weight])
    with InferEachCall() as mode:
        weight.sum().backward()
        optimizer.step()
        copy.deepcopy(weight.detach())
    assert "aten.set_.source_Storage_storage_offset" in mode.unknown
    assert "profiler._record_function_enter_new.default" in mode.unknown


@pytest.mark.parametrize(
    ("op", "args"),
    [
        (torch.ops.prim.device.default, (matrix,)),
        (aten.add.int, (1, 2)),
        (torch.ops.higher_order.cond, (True, abs, abs, (matrix,))),
        (aten.record_stream.default, (matrix, torch.Stream("cpu"))),
        (aten.cat.default, ([matrix, None],)),
        (aten.einsum.default, ("\ud800", [matrix])),
    ],
)
def test_what_has_no_rule_is_unknown(op, args):
    with pytest.raises(UnknownResultError):
        tinfer.infer(op, *args)


def test_a_symbolic_size_is_not_specialised():
    def program(x):
        return x.new_ones(tinfer.infer(aten.cat.default, [x, x]).size)

    graph = make_fx(program, tracing_mode="symbolic")(torch.ones(5))
    assert graph(torch.ones(7)).shape == (14,)


def test_follows_the_default_dtype():
    torch.set_default_dtype(torch.float64)
    try:
        assert tinfer.infer("sin", "i32[2]").dtype == TensorSpec([2]).dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_custom_op_is_answered_by_its_fake_kernel():
    with torch.library._scoped_library("demo", "DEF") as library:
        library.define("halves(Tensor x, int[] dims) -> (Tensor[], Tensor?)")
        with pytest.raises(UnknownResultError, match="meta device cannot answer"):
            tinfer.infer("demo::halves", matrix, [0])
        library.impl("halves", lambda x, dims: ([x.sum(dim) for dim in dims], None), "Meta")
        expected = [TensorSpec([6]), TensorSpec([4])], None
        assert tinfer.infer(torch.ops.demo.halves.default, matrix, [0, 1]) == expected


@pytest.mark.parametrize(
    ("error", "words", "args", "kwargs"),
    [
        (InvalidCallError, "aten::mm: .*mat2", (aten.mm.default, matrix, matrix), {}),
        (InvalidCallError, "no kernel", (aten.bitwise_not.default, matrix), {}),
        (InvalidCallError, "no value for mat2", (aten.mm.default, matrix), {}),
        (InvalidCallError, "no argument axis", (aten.neg.default, matrix), {"axis": 0}),
        (InvalidCallError, "two values for self", (aten.neg.default, matrix), {"self": matrix}),
        (InvalidCallError, "by position", (aten.add.Tensor, matrix, matrix, 2), {}),
        (InvalidCallError, "64 bits", (aten.add.Scalar, matrix, 2**70), {}),
        (InvalidCallError, "f33", (aten.neg.default, "f33[2]"), {}),
        (InvalidCallError, "no_such", ("no_such", matrix), {}),
        (InvalidCallError, "no operator aten::add.Nothing", ("add.Nothing", matrix), {}),
        (UnknownResultError, r"contents; it is i64\[\?,2\]", ("nonzero", matrix), {}),
        (UnknownResultError, "dense", (aten.neg.default, matrix.to_sparse()), {}),
        (TypeError, "cannot be a dict", (aten.neg.default, {}), {}),
        (TypeError, "overload or its name", (torch.neg, matrix), {}),
        (TypeError, "operator first", (), {}),
    ],
)
def test_says_what_is_wrong(error, words, args, kwargs):
    with pytest.raises(error, match=words):
        tinfer.infer(*args, **kwargs)


@pytest.mark.parametrize(
    ("op", "args"),
    [
        (aten.neg.default, (torch.ones([1] * 70),)),
        (aten.view.default, (matrix, [1] * 70 + [-1])),
        (aten.add.Scalar, (matrix, 2**63)),
    ],
)
def test_a_valid_call_past_a_limit_is_unknown(op, args):
    op(*args)
    for target in op, op.overloadpacket:
        with pytest.raises(UnknownResultError):
            tinfer.infer(target, *args)


@pytest.mark.parametrize(
    "fields",
    [
        {"size": [-1]},
        {"size": [2], "strides": [1, 1]},
        {"size": [2], "storage_offset": -1},
        {"size": [2**40, 2**40]},
        {"size": [1] * 100},
        {"size": [2], "dtype": "f32"},
        {"size": [2.5]},
    ],
)
def test_refuses_a_spec_that_no_tensor_has(fields):
    with pytest.raises((TypeError, ValueError)):
        TensorSpec(**fields)


def test_importing_the_package_needs_no_torch():
    code = "import sys, tinfer; sys.exit('torch' in sys.modules or hasattr(tinfer, 'nothing'))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("op", [aten.add_.Tensor, aten.copy_.default, aten.neg.out])
def test_a_write_that_overlaps_an_input_in_part_fails_as_in_eager(op):
    def fails(function, *leading):
        try:
            if op is aten.neg.out:
                function(*leading, source, out=target)
            else:
                function(*leading, target, source)
        except RuntimeError:
            return True
        return False

    storage = torch.ones(16)
    views = [
        storage.as_strided((2, 2), strides, offset)
        for strides in ((2, 1), (1, 2), (4, 1))
        for offset in (0, 1, 4)
    ]
    verdicts = set()
    for target, source in itertools.product(views, [*views, *(view.double() for view in views)]):
        if op is not aten.neg.out or source.dtype == target.dtype:
            verdicts.add(fails(op))
            assert fails(tinfer.infer, op) == fails(op)
    assert verdicts == {True, False}
