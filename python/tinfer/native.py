"""libtinfer through ctypes: the public structs, and the functions that the package calls."""

import os
from collections.abc import Callable
from ctypes import (
    CDLL,
    POINTER,
    Array,
    Structure,
    Union,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_void_p,
    create_string_buffer,
    string_at,
)
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

DIM_MIN = -(1 << 62)
DEVICE_CPU = 0
RANK_UNKNOWN = -1
NOT_RETURNED = 255
RESULT_BYTES = 8192
TENSOR_WRAPPED_NUMBER = 1
TENSOR_STRIDES_UNKNOWN = 8


class Status(IntEnum):
    OK = 0
    INVALID = 1
    NO_KERNEL = 2
    DATA_DEPENDENT = 3
    NO_RULE = 4
    BUFFER_TOO_SMALL = 5
    OVER_LIMIT = 6
    NO_MEMORY = 7
    FAILED = 8


class Tag(IntEnum):
    NONE = 0
    TENSOR = 1
    INT = 2
    DOUBLE = 3
    COMPLEX = 4
    BOOL = 5
    SYMINT = 6
    STRING = 7
    DTYPE = 8
    DEVICE = 9
    LAYOUT = 10
    MEMORY_FORMAT = 11
    GENERATOR = 12
    INT_LIST = 13
    SYMINT_LIST = 14
    LIST = 15
    TUPLE = 16


class OutputKind(IntEnum):
    FRESH = 0
    VIEW = 1
    ARGUMENT = 2
    UNDEFINED = 3
    VALUE = 4


class RuleKind(IntEnum):
    DTYPE = 0
    SHAPE = 1
    MISSING = 2


class Device(Structure):
    _fields_ = (("type", c_uint8), ("index_plus_one", c_uint8))


class Complex(Structure):
    _fields_ = (("real", c_double), ("imag", c_double))


class Value(Structure):
    """Its fields follow, since it refers to itself. The members of `as` are its own."""


class Tensor(Structure):
    _fields_ = (
        ("dtype", c_uint8),
        ("flags", c_uint8),
        ("device", Device),
        ("rank", c_int32),
        ("sizes", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("offset", c_int64),
        ("storage_bytes", c_int64),
        ("storage", c_void_p),
        ("contents", POINTER(Value)),
    )


class _Payload(Union):
    _fields_ = (
        ("integer", c_int64),
        ("real", c_double),
        ("device", Device),
        ("tensor", POINTER(Tensor)),
        ("complex_number", POINTER(Complex)),
        ("string", POINTER(c_char)),
        ("generator", c_void_p),
        ("integers", POINTER(c_int64)),
        ("items", POINTER(Value)),
    )


Value._anonymous_ = ("payload",)
Value._fields_ = (("tag", c_uint32), ("length", c_uint32), ("payload", _Payload))


class Error(Structure):
    _fields_ = (
        ("status", c_int),
        ("exception", c_int),
        ("op", c_void_p),
        ("pattern", c_char_p),
        ("numbers", c_int64 * 8),
        ("text", c_char * 320),
    )


class Output(Structure):
    _fields_ = (
        ("tensor", Tensor),
        ("kind", c_uint8),
        ("return_index", c_uint8),
        ("argument", c_uint16),
        ("item", c_uint32),
        ("value", POINTER(Value)),
    )


class Result(Structure):
    _fields_ = (
        ("outputs", POINTER(Output)),
        ("count", c_size_t),
        ("source", c_int),
        ("needed", c_size_t),
        ("end", c_void_p),
        ("unused", c_void_p),
        ("error", Error),
    )


_CONTEXT = _OP = c_void_p
_BUFFER = (c_char_p, c_size_t)
_TEXT = (c_char_p, c_size_t)
_ARGUMENTS = (POINTER(Value), c_size_t)
# For each function, without its prefix: what it returns, then what it takes.
Signatures = dict[str, tuple[Any, ...]]
_SIGNATURES: Signatures = {
    "known_target": (c_char_p, c_size_t),
    "error_format": (c_size_t, _CONTEXT, POINTER(Error), *_BUFFER),
    "dtype_name": (c_char_p, c_uint8, c_int),
    "dtype_parse": (c_uint8, c_char_p),
    "context_create": (c_int, c_char_p, POINTER(_CONTEXT), POINTER(Error)),
    "context_free": (None, _CONTEXT),
    "context_set_default_dtype": (c_int, _CONTEXT, c_uint8),
    "op_find": (_OP, _CONTEXT, c_char_p, c_char_p, c_char_p, c_int),
    "op_in": (_OP, _CONTEXT, _OP),
    "op_rule": (c_char_p, _OP, c_int),
    "op_format": (c_size_t, _OP, *_BUFFER),
    "value_free": (None, POINTER(Value)),
    "value_format": (c_size_t, _CONTEXT, Value, *_BUFFER),
    "call_parse": (c_int, _CONTEXT, *_TEXT, POINTER(_OP), POINTER(POINTER(Value)), POINTER(Error)),
    "result_init": (None, POINTER(Result), c_void_p, c_size_t),
    "infer": (c_int, _CONTEXT, _OP, *_ARGUMENTS, POINTER(Result)),
}


def library_folder() -> Path:
    return Path(os.environ.get("TINFER_BUILD_DIR") or Path(__file__).parent)


def open_library(path: Path, signatures: Signatures) -> CDLL:
    if not path.exists():
        raise FileNotFoundError(f"there is no {path}: build it, or set TINFER_BUILD_DIR")
    loaded = CDLL(str(path.resolve()))
    for name, (returns, *arguments) in signatures.items():
        function = getattr(loaded, f"tinfer_{name}")
        function.restype, function.argtypes = returns, arguments
    return loaded


def load(folder: Path) -> CDLL:
    return open_library(folder / "libtinfer.so", _SIGNATURES)


@cache
def library() -> CDLL:
    return load(library_folder())


def text_of(string: Value) -> str:
    return string_at(string.string, string.length).decode(errors="replace")


def formatted(function: Callable[..., int], *arguments: object) -> str:
    """The whole text of one of the `_format` functions."""
    buffer: Array[c_char] = create_string_buffer(512)
    length = function(*arguments, buffer, len(buffer))
    if length >= len(buffer):
        buffer = create_string_buffer(length + 1)
        function(*arguments, buffer, len(buffer))
    return buffer.value.decode(errors="replace")
