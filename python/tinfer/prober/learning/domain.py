"""The dtypes and numbers that are tried."""

import math

from tinfer.tables.dtype_sets import DTYPE_NUMBERS, members, parse_set


def numbers_of(names: str) -> list[int]:
    return [DTYPE_NUMBERS[name] for name in names.split()]


COMMON = numbers_of("f32 f64 f16 bf16 i64 i32 i16 i8 u8 b8 c64 c128")
PAIRED = COMMON + numbers_of("c32 u16 u32 u64 f8e4m3fn f8e5m2")
ORDINARY = PAIRED + numbers_of("f8e4m3fnuz f8e5m2fnuz f8e8m0fnu")
# One of each kind, to tell quickly whether two calls treat dtypes alike.
TELLING = numbers_of("f32 f16 i64 i32 u8 b8 c64 c32 u32 f8e5m2")
FLOAT8 = members(parse_set("float8"))
DEFAULTS = numbers_of("f32 f64 f16 bf16")

# An operator with several dtypes is tried on a family of these only if it takes one of them.
EXOTIC_FAMILIES = {
    "quantized": numbers_of("quint8 qint8 qint32 quint4x2 quint2x4"),
    "opaque": numbers_of("b8x1 u4 f4e2m1fnx2 i4 b16x1"),
}
# No kernel tells these apart, so one is tried for all.
_STANDS_FOR = {
    DTYPE_NUMBERS["b8x1"]: parse_set("b1x8|b2x4|b4x2|b8x1"),
    DTYPE_NUMBERS["u4"]: parse_set("subbyte_unsigned"),
    DTYPE_NUMBERS["i4"]: parse_set("subbyte_signed"),
}

WRAPPED_NUMBERS = dict(zip(numbers_of("b8 i64 f64 c128"), (True, 2, 2.5, 1 + 2j), strict=True))
NUMBER_DTYPES = {type(number): dtype for dtype, number in WRAPPED_NUMBERS.items()}
# Each kind of number, the values that kernels treat specially, and one that overflows each dtype.
USUAL_NUMBERS = (True, 2, 2.5, 1 + 2j, 1, 1.0)
ODD_NUMBERS = (False, 0, 0.0, 2.0, 2 + 0j, -1, -2, -0.5, 0.5, 3, 200, 1000, 1e5, 1e39, math.inf)


def mask_of(dtypes: list[int]) -> int:
    """With those that they stand for."""
    mask = 0
    for dtype in dtypes:
        mask |= _STANDS_FOR.get(dtype, 1 << dtype)
    return mask


# Kernels seldom tell the dtypes of such a group apart.
_KIN = [
    members(parse_set(text))
    for text in ("float8", "wide_unsigned", "f16|bf16", "c64|c128", "i8|i16")
]


def kin_of(dtype: int) -> list[int]:
    return next((group for group in _KIN if dtype in group), [dtype])


KINDS = [
    members(parse_set(text))
    for text in ("none", "integral|b8", "floating", "complex", "quantized", "f16|bf16")
]
