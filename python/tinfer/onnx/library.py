"""libtinfer-onnx through ctypes."""

from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)
from enum import IntFlag
from functools import cache

from tinfer import native
from tinfer.native import Value


class Flag(IntFlag):
    STRICT = 1
    IGNORE_DECLARED = 2
    PREFER_BODIES = 4


class Binding(Structure):
    _fields_ = (("name", c_char_p), ("value", c_int64))


class InputType(Structure):
    _fields_ = (("name", c_char_p), ("type", c_char_p))


class Rules(Structure):
    _fields_ = (
        ("dtype", c_char_p),
        ("shape", c_char_p),
        ("callback", c_void_p),
        ("user", c_void_p),
    )


class BodyRequest(Structure):
    _fields_ = (
        ("domain", c_char_p),
        ("name", c_char_p),
        ("opset", c_int),
        ("known_version", c_int),
        ("graph", c_void_p),
        ("graph_size", c_size_t),
    )


FindBody = CFUNCTYPE(c_int, c_void_p, POINTER(BodyRequest), POINTER(c_char_p), POINTER(c_size_t))
Sink = CFUNCTYPE(c_bool, c_void_p, c_void_p, c_size_t)


class NativeOptions(Structure):
    _fields_ = (
        ("bindings", POINTER(Binding)),
        ("binding_count", c_size_t),
        ("assumptions", POINTER(c_char_p)),
        ("assumption_count", c_size_t),
        ("inputs", POINTER(InputType)),
        ("input_count", c_size_t),
        ("find_body", FindBody),
        ("user", c_void_p),
        ("flags", c_uint64),
        ("reserved", c_void_p * 4),
    )


class NamedValue(Structure):
    _fields_ = (("name", Value), ("type", Value))


class Note(Structure):
    _fields_ = (("status", c_int), ("text", c_char_p))


class Assumption(Structure):
    _fields_ = (("left", c_int64), ("right", c_int64), ("relation", c_int))


@cache
def library() -> CDLL:
    native.library()
    folder = native.library_folder()
    in_build = folder / "src" / "onnx" / "libtinfer-onnx.so"
    pointer, size = c_void_p, c_size_t
    signatures: native.Signatures = {
        "assumption_count": (size, pointer),
        "assumption_format": (size, pointer, Assumption, c_char_p, size),
        "assumption_get": (Assumption, pointer, size),
        "context_register": (c_int, pointer, c_char_p, POINTER(Rules), pointer, pointer),
        "onnx_model_context": (pointer, pointer),
        "onnx_model_send": (c_int, pointer, Sink, pointer, pointer),
        "onnx_note_get": (Note, pointer, size),
        "onnx_premise_count": (size, pointer),
        "onnx_premise_get": (c_char_p, pointer, size),
        "onnx_type_format": (size, pointer, Value, c_char_p, size),
        "onnx_value_count": (size, pointer),
        "onnx_value_get": (NamedValue, pointer, size),
    }
    loaded = native.open_library(
        in_build if in_build.exists() else folder / in_build.name, signatures
    )
    # Every inference calls these, and for a small model converting arguments would cost more than
    # all else. So they have no `argtypes`, and take ctypes' own objects and bytes.
    loaded.tinfer_onnx_annotate.restype = loaded.tinfer_onnx_note_count.restype = size
    loaded.tinfer_onnx_model_free.restype = None
    return loaded
