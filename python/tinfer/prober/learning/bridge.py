"""The C definitions of the dtype vocabulary, applied to arrays of calls. See bridge.c."""

import os
from ctypes import (
    CDLL,
    addressof,
    byref,
    c_bool,
    c_char_p,
    c_size_t,
    c_uint64,
    c_void_p,
    pointer,
    sizeof,
)
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tinfer import native
from tinfer.native import Tag
from tinfer.prober.calls import Number
from tinfer.tables.dtype_syntax import VERBS

Dtypes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
# The last axis is one tinfer_value: its tag and length, then its payload.
Values = NDArray[np.uint64]

DTYPE_SLOTS = 64
DIMENSIONED, ZERO_DIMENSIONAL, WRAPPED = STANDINGS = range(3)
NUMBER_TAGS = {bool: Tag.BOOL, int: Tag.INT, float: Tag.DOUBLE, complex: Tag.COMPLEX}

_TENSORS = (native.Tensor * (len(STANDINGS) * DTYPE_SLOTS))(
    *(
        native.Tensor(
            dtype=dtype,
            flags=native.TENSOR_WRAPPED_NUMBER * (standing == WRAPPED),
            rank=standing == DIMENSIONED,
        )
        for standing in STANDINGS
        for dtype in range(DTYPE_SLOTS)
    )
)


@cache
def functions() -> CDLL:
    build = os.environ.get("TINFER_BUILD_DIR")
    folder = Path(build, "python/tinfer/prober/learning") if build else Path(__file__).parent
    path = folder / "libbridge.so"
    if not path.exists():
        raise FileNotFoundError(f"there is no {path}: build it, or set TINFER_BUILD_DIR")
    loaded = CDLL(str(path.resolve()))
    loaded.prober_evaluate.restype = c_bool
    loaded.prober_evaluate.argtypes = (
        *(c_char_p, c_char_p, c_uint64, c_size_t),
        *(c_void_p, c_void_p, c_size_t, c_void_p),
    )
    return loaded


def tagged(tags: NDArray[np.integer], payloads: NDArray[np.integer]) -> Values:
    return np.stack([tags.astype(np.uint64), payloads.astype(np.uint64)], axis=-1)


def tensor_values(dtypes: NDArray[np.integer], standings: NDArray[np.uint8]) -> Values:
    """None where the dtype is none."""
    places = standings.astype(np.int64) * DTYPE_SLOTS + dtypes
    addresses = addressof(_TENSORS) + places * sizeof(native.Tensor)
    return tagged((dtypes != 0) * int(Tag.TENSOR), addresses)


def list_values(items: Values) -> Values:
    """They point into `items`, which has a row for each list."""
    count, length, _ = items.shape
    addresses = items.ctypes.data + np.arange(count) * items.strides[0]
    return tagged(np.full(count, Tag.LIST | length << 32), addresses)


def evaluate(rule: str, names: list[str], lists: int, args: Values, defaults: Dtypes) -> Dtypes:
    results = np.empty(len(defaults), np.uint8)
    packed = "".join(f"{name}\0" for name in names).encode()
    arrays = args.ctypes.data, defaults.ctypes.data, len(defaults), results.ctypes.data
    if not functions().prober_evaluate(rule.encode(), packed, lists, len(names), *arrays):
        raise ValueError(f"the library cannot read the rule {rule}")
    return results


@cache
def relations() -> dict[str, Flags]:
    """For each verb between dtypes, whether it holds at `left * DTYPE_SLOTS + right`."""
    holds = np.zeros((4, DTYPE_SLOTS * DTYPE_SLOTS), np.bool_)
    functions().prober_relate(c_void_p(holds.ctypes.data))
    return dict(zip(VERBS, holds, strict=False))


@lru_cache(maxsize=None, typed=True)
def overflows(number: Number | None) -> Flags:
    """For each dtype, whether the checked conversion refuses this number."""
    value = native.Value(tag=NUMBER_TAGS.get(type(number), Tag.NONE))
    if isinstance(number, complex):
        value.complex_number = pointer(native.Complex(number.real, number.imag))
    elif isinstance(number, float):
        value.real = number
    else:
        value.integer = number or 0
    refused = np.zeros(DTYPE_SLOTS, np.bool_)
    functions().prober_overflows(byref(value), c_void_p(refused.ctypes.data))
    return refused
