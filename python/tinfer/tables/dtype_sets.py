"""Sets of dtypes as bit masks, and their text: `integral|f16`, `not none|f32`."""

# By the numbers of include/tinfer/dtype.h. `none` is an absent argument or a failed promotion.
_NAMES = """none u8 i8 i16 i32 i64 f16 f32 f64 c32 c64 c128 b8 qint8 quint8 qint32 bf16 quint4x2
    quint2x4 b1x8 b2x4 b4x2 b8x1 b16x1 f8e5m2 f8e4m3fn f8e5m2fnuz f8e4m3fnuz u16 u32 u64
    u1 u2 u3 u4 u5 u6 u7 i1 i2 i3 i4 i5 i6 i7 f8e8m0fnu f4e2m1fnx2 f4e2m1 str"""
DTYPE_NAMES = tuple(_NAMES.split())
DTYPE_NUMBERS = {name: number for number, name in enumerate(DTYPE_NAMES)}
EVERYTHING = (1 << len(DTYPE_NAMES)) - 1


def _mask(names: str) -> int:
    return sum(1 << DTYPE_NUMBERS[name] for name in names.split())


_INT = _mask("u8 i8 i16 i32 i64")
_WIDE_UNSIGNED = _mask("u16 u32 u64")
_FLOAT = _mask("f16 bf16 f32 f64")
_FLOAT8 = _mask("f8e5m2 f8e4m3fn f8e5m2fnuz f8e4m3fnuz f8e8m0fnu")
_COMPLEX = _mask("c32 c64 c128")
_QUANTIZED = _mask("qint8 quint8 qint32 quint4x2 quint2x4")
_BITS = _mask("b1x8 b2x4 b4x2 b8x1 b16x1")
_SUBBYTE_UNSIGNED = _mask("u1 u2 u3 u4 u5 u6 u7")
_SUBBYTE_SIGNED = _mask("i1 i2 i3 i4 i5 i6 i7")
_OPAQUE = _BITS | _SUBBYTE_UNSIGNED | _SUBBYTE_SIGNED | _mask("f4e2m1fnx2 f4e2m1 str")

NAMED_SETS = {
    "exotic": _OPAQUE | _QUANTIZED,
    "opaque": _OPAQUE,
    "subbyte": _SUBBYTE_UNSIGNED | _SUBBYTE_SIGNED,
    "subbyte_unsigned": _SUBBYTE_UNSIGNED,
    "subbyte_signed": _SUBBYTE_SIGNED,
    "floating": _FLOAT | _FLOAT8,
    "integral": _INT | _WIDE_UNSIGNED,
    "int": _INT,
    "float8": _FLOAT8,
    "quantized": _QUANTIZED,
    "bits": _BITS,
    "float": _FLOAT,
    "complex": _COMPLEX,
    "wide_unsigned": _WIDE_UNSIGNED,
} | {name: 1 << number for name, number in DTYPE_NUMBERS.items()}


def members(mask: int) -> list[int]:
    return [number for number in range(len(DTYPE_NAMES)) if mask >> number & 1]


def parse_set(text: str) -> int:
    mask = 0
    for name in text.removeprefix("not ").split("|"):
        if name not in NAMED_SETS:
            raise ValueError(f"{name!r} is no dtype and no set of dtypes")
        mask |= NAMED_SETS[name]
    return EVERYTHING & ~mask if text.startswith("not ") else mask


def _cover(wanted: int, barred: int) -> list[str]:
    """Few names that together hold all of `wanted` and nothing of `barred`."""
    allowed = [(name, mask) for name, mask in NAMED_SETS.items() if not mask & barred]
    names = []
    while wanted:
        name, mask = max(
            allowed, key=lambda item: ((item[1] & wanted).bit_count(), -item[1].bit_count())
        )
        names.append(name)
        wanted &= ~mask
    return names


def describe_set(inside: int, outside: int) -> str:
    """The short text of a set that holds all of `inside` and nothing of `outside`."""
    listed, excluded = _cover(inside, outside), _cover(outside, inside)
    if excluded and len(excluded) < len(listed):
        return "not " + "|".join(excluded)
    return "|".join(listed)
