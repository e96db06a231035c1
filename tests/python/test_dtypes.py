"""The dtype table and promotion, against PyTorch and onnx_ir themselves."""

import itertools
from ctypes import CDLL, byref, c_bool, c_char_p, c_double, c_int64, c_uint8, c_uint64, pointer

import onnx
import onnx_ir
import pytest
import torch
from torch.utils._dtype_abbrs import dtype_abbrs

from tinfer import native

NOTATION, TORCH, JIT_SCALAR, JIT_TORCH, ONNX, ONNX_SHORT, NUMPY = range(7)
FLOATING, INTEGER, COMPLEX, SIGNED, STRING, QUANTIZED, ONNX_COMPATIBLE = range(7)
STORED_BYTES = 2
ONNX_PROPERTIES = {
    "bitwidth": 0,
    "itemsize": 1,
    "exponent_bitwidth": 3,
    "mantissa_bitwidth": 4,
    "eps": 5,
    "tiny": 6,
    "min": 7,
    "max": 8,
    "precision": 9,
    "resolution": 10,
}

TORCH_DTYPES = sorted({v for v in vars(torch).values() if isinstance(v, torch.dtype)}, key=str)
ONNX_DTYPES = [dtype for dtype in onnx_ir.DataType if dtype != onnx_ir.DataType.UNDEFINED]
JitScalarType = torch.onnx.JitScalarType
JIT_TYPES = [jit for jit in JitScalarType if jit != JitScalarType.UNDEFINED]

lib = CDLL(str(native.library_folder() / "libtinfer.so"))
lib.tinfer_dtype_name.restype = c_char_p
lib.tinfer_dtype_is.restype = lib.tinfer_can_cast.restype = c_bool
for function in ("from_name", "from_torch", "from_onnx", "parse"):
    getattr(lib, f"tinfer_dtype_{function}").restype = c_uint8
lib.tinfer_promote_types.restype = lib.tinfer_result_type.restype = c_uint8


def named(name, naming):
    return lib.tinfer_dtype_from_name(name.encode(), naming)


def name_of(dtype, naming):
    name = lib.tinfer_dtype_name(dtype, naming)
    return name and name.decode()


def ours(dtype):
    return named(str(dtype).removeprefix("torch."), TORCH)


def property_of(dtype, number):
    found = c_double()
    return found.value if lib.tinfer_dtype_get(dtype, number, byref(found)) == 0 else None


def promoted(function, *operands):
    try:
        return ours(function(*operands))
    except RuntimeError:
        return 0


def test_the_table_holds_just_the_dtypes_of_both():
    in_torch = set(map(ours, TORCH_DTYPES))
    in_onnx = {lib.tinfer_dtype_from_onnx(number) for number in onnx.helper.get_all_tensor_dtypes()}
    assert len(in_torch) == 46
    assert in_torch | in_onnx == set(range(1, lib.tinfer_dtype_count()))
    assert in_onnx >= {lib.tinfer_dtype_from_onnx(dtype.value) for dtype in ONNX_DTYPES}


@pytest.mark.parametrize("theirs", TORCH_DTYPES, ids=str)
def test_torch_dtype(theirs):
    dtype = ours(theirs)
    number = lib.tinfer_dtype_to_torch(dtype)
    assert name_of(dtype, NOTATION) == dtype_abbrs.get(theirs, name_of(dtype, NOTATION))
    assert torch.ops.aten.empty([], dtype=number, device="meta").dtype == theirs
    assert lib.tinfer_dtype_from_torch(number) == dtype
    assert property_of(dtype, STORED_BYTES) == theirs.itemsize
    assert lib.tinfer_dtype_is(dtype, FLOATING) == theirs.is_floating_point
    assert lib.tinfer_dtype_is(dtype, COMPLEX) == theirs.is_complex
    assert lib.tinfer_dtype_is(dtype, QUANTIZED) == str(theirs).startswith("torch.q")


def test_each_name_in_torch_is_read():
    for name, theirs in vars(torch).items():
        if isinstance(theirs, torch.dtype):
            assert lib.tinfer_dtype_parse(f"torch.{name}".encode()) == ours(theirs), name


@pytest.mark.parametrize("jit", JIT_TYPES, ids=lambda jit: jit.name)
def test_jit_scalar_type(jit):
    dtype = ours(jit.dtype())
    assert name_of(dtype, JIT_SCALAR) == jit.scalar_name()
    assert name_of(dtype, JIT_TORCH) == jit.torch_name()
    assert named(jit.scalar_name(), JIT_SCALAR) == named(jit.torch_name(), JIT_TORCH) == dtype
    assert lib.tinfer_dtype_to_onnx(dtype) == int(jit.onnx_type())
    assert lib.tinfer_dtype_is(dtype, ONNX_COMPATIBLE) == jit.onnx_compatible()


def test_no_other_dtype_has_a_jit_name():
    with_names = {d for d in range(64) if name_of(d, JIT_SCALAR) or name_of(d, JIT_TORCH)}
    assert with_names == {ours(jit.dtype()) for jit in JIT_TYPES}


def test_an_onnx_type_never_leads_to_a_quantized_one():
    plain = {torch.quint8: torch.uint8, torch.qint8: torch.int8, torch.qint32: torch.int32}
    for jit in filter(JitScalarType.onnx_compatible, JIT_TYPES):
        theirs = JitScalarType.from_onnx_type(jit.onnx_type()).dtype()
        assert lib.tinfer_dtype_from_onnx(int(jit.onnx_type())) == ours(plain.get(theirs, theirs))


@pytest.mark.parametrize("theirs", ONNX_DTYPES, ids=str)
def test_onnx_data_type(theirs):
    dtype = lib.tinfer_dtype_from_onnx(theirs.value)
    assert lib.tinfer_dtype_to_onnx(dtype) == theirs.value
    names = {ONNX: theirs.name, ONNX_SHORT: theirs.short_name(), NUMPY: theirs.numpy().name}
    for naming, name in names.items():
        assert (name_of(dtype, naming), named(name, naming)) == (name, dtype)
    assert [lib.tinfer_dtype_is(dtype, c) for c in (FLOATING, INTEGER, SIGNED, STRING)] == [
        theirs.is_floating_point(),
        theirs.is_integer(),
        theirs.is_signed(),
        theirs.is_string(),
    ]
    for name, number in ONNX_PROPERTIES.items():
        try:
            expected = float(getattr(theirs, name))
        except TypeError:
            expected = None
        assert property_of(dtype, number) == expected, name
    least, most = c_int64(), c_uint64()
    has_range = lib.tinfer_dtype_integer_range(dtype, byref(least), byref(most)) == 0
    assert has_range == theirs.is_integer()
    assert not has_range or (least.value, most.value) == (theirs.min, theirs.max)


def test_promote_types_and_can_cast():
    for left, right in itertools.product(TORCH_DTYPES, repeat=2):
        pair = ours(left), ours(right)
        expected = promoted(torch.promote_types, left, right), torch.can_cast(left, right)
        assert (lib.tinfer_promote_types(*pair), lib.tinfer_can_cast(*pair)) == expected, pair


def operand_value(operand):
    if isinstance(operand, torch.Tensor):
        text = f"{operand.dtype}{list(operand.shape)}".encode()
    else:
        text = repr(operand).encode()
    value = pointer(native.Value())
    assert lib.tinfer_value_parse(None, text, c_uint64(len(text)), byref(value), None) == 0
    return value[0]


@pytest.mark.parametrize("default", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_result_type(default):
    operands = [torch.empty(s, dtype=d, device="meta") for d in TORCH_DTYPES for s in ([], [1])]
    operands += [True, 2, 2.5, 2j]
    described = [(operand, operand_value(operand)) for operand in operands]
    before = torch.get_default_dtype()
    torch.set_default_dtype(default)
    try:
        for (left, first), (right, second) in itertools.product(described, repeat=2):
            pair = (native.Value * 2)(first, second)
            answer = lib.tinfer_result_type(pair, c_uint64(2), ours(default))
            assert answer == promoted(torch.result_type, left, right), (left, right)
    finally:
        torch.set_default_dtype(before)
