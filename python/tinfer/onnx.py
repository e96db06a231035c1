"""Shape inference for ONNX models: a replacement for onnx.shape_inference that needs no PyTorch."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import (
    CDLL,
    POINTER,
    PYFUNCTYPE,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_void_p,
    py_object,
    pythonapi,
)
from functools import cache
from pathlib import Path

import onnx

from tinfer import native
from tinfer.native import Error, Status, Tag, Value

__all__ = ["InferenceError", "infer_bytes", "infer_shapes", "infer_shapes_path", "value_types"]

Dims = Mapping[str, int] | None
CustomOps = Mapping[str, tuple[str, str]] | None

# Bytes that C may fill before anything reads them, which saves a copy of all the weights.
_unfilled_bytes = PYFUNCTYPE(py_object, c_char_p, c_ssize_t)(
    ("PyBytes_FromStringAndSize", pythonapi)
)


class InferenceError(onnx.shape_inference.InferenceError, ValueError):
    """The model is malformed or over a limit; in strict mode, also that it has a conflict."""


class _Binding(Structure):
    _fields_ = (("name", c_char_p), ("value", c_int64))


class _Rules(Structure):
    _fields_ = (
        ("dtype", c_char_p),
        ("shape", c_char_p),
        ("callback", c_void_p),
        ("user", c_void_p),
    )


class _NamedValue(Structure):
    _fields_ = (("name", Value), ("type", Value))


class _Note(Structure):
    _fields_ = (("status", c_int), ("text", c_char_p))


@cache
def _library() -> CDLL:
    native.library()
    folder = native.library_folder()
    in_build = folder / "src" / "onnx" / "libtinfer-onnx.so"
    pointer, size = c_void_p, c_size_t
    signatures: native.Signatures = {
        "context_register": (c_int, pointer, c_char_p, POINTER(_Rules), pointer, pointer),
        "onnx_infer": (c_int, pointer, c_char_p, size, pointer, size, pointer, pointer),
        "onnx_model_free": (None, pointer),
        "onnx_model_write": (c_int, pointer, c_char_p, size, pointer, pointer),
        "onnx_value_count": (size, pointer),
        "onnx_value_get": (_NamedValue, pointer, size),
        "onnx_note_count": (size, pointer),
        "onnx_note_get": (_Note, pointer, size),
    }
    path = in_build if in_build.exists() else folder / in_build.name
    return native.open_library(path, signatures)


class _Inference:
    def __init__(self) -> None:
        self.context, self.model, self.error = c_void_p(), c_void_p(), Error()

    def check(self, status: int) -> None:
        if status != Status.OK:
            message = native.formatted(
                native.library().tinfer_error_format, self.context, self.error
            )
            raise MemoryError(message) if status == Status.NO_MEMORY else InferenceError(message)

    def run(
        self, data: bytes, dims: Mapping[str, int], custom_ops: Mapping[str, tuple[str, str]]
    ) -> None:
        library, error = _library(), byref(self.error)
        self.check(native.library().tinfer_context_create(b"cpu", byref(self.context), error))
        for schema, (dtype_rule, shape_rule) in custom_ops.items():
            rules = _Rules(dtype_rule.encode(), shape_rule.encode())
            self.check(
                library.tinfer_context_register(self.context, schema.encode(), rules, None, error)
            )
        for name, size in dims.items():
            if "\0" in name or not -(2**63) <= size < 2**63:
                raise InferenceError(f"cannot bind {name!r} to {size}")
        bindings = (_Binding * len(dims))(
            *(_Binding(name.encode(), size) for name, size in dims.items())
        )
        self.check(
            library.tinfer_onnx_infer(
                self.context, data, len(data), bindings, len(dims), byref(self.model), error
            )
        )

    def report(self, strict_mode: bool) -> None:
        for index in range(_library().tinfer_onnx_note_count(self.model)):
            note = _library().tinfer_onnx_note_get(self.model, index)
            if strict_mode and note.status == Status.INVALID:
                raise InferenceError(note.text.decode(errors="replace"))
            warnings.warn(note.text.decode(errors="replace"), stacklevel=5)

    def written(self) -> bytes:
        write, size, error = _library().tinfer_onnx_model_write, c_size_t(), byref(self.error)
        status = write(self.model, None, 0, byref(size), error)
        self.check(Status.OK if status == Status.BUFFER_TOO_SMALL else status)
        data: bytes = _unfilled_bytes(None, size.value)
        self.check(write(self.model, data, size, byref(size), error))
        return data

    def type_text(self, type_: Value) -> str:
        if type_.tag in (Tag.LIST, Tag.TUPLE):
            items = ", ".join(self.type_text(item) for item in type_.items[: type_.length])
            return f"[{items}]" if type_.tag == Tag.LIST else f"({items})"
        if type_.tag == Tag.TENSOR:
            bare = native.Tensor.from_buffer_copy(type_.tensor.contents)
            bare.contents = None
            type_ = Value(Tag.TENSOR, tensor=POINTER(native.Tensor)(bare))
        return native.formatted(native.library().tinfer_value_format, self.context, type_)


@contextmanager
def _inferred(
    model: onnx.ModelProto | bytes, strict_mode: bool, dims: Dims, custom_ops: CustomOps
) -> Iterator[_Inference]:
    if not isinstance(model, onnx.ModelProto | bytes):
        raise TypeError(
            f"expected a ModelProto or bytes, not {type(model).__name__}; see infer_shapes_path"
        )
    library, inference = _library(), _Inference()
    try:
        data = model if isinstance(model, bytes) else model.SerializeToString()
        inference.run(data, dims or {}, custom_ops or {})
        inference.report(strict_mode)
        yield inference
    finally:
        library.tinfer_onnx_model_free(inference.model)
        native.library().tinfer_context_free(inference.context)


def infer_bytes(
    model: onnx.ModelProto | bytes,
    *,
    strict_mode: bool = False,
    dims: Dims = None,
    custom_ops: CustomOps = None,
) -> bytes:
    """The serialized model, with its value_info filled in.

    `dims` fixes named sizes of the inputs. `custom_ops` maps a schema to its dtype and shape rules.
    An unknown operator gives a warning; so does a conflict, which in strict mode is an error.
    """
    with _inferred(model, strict_mode, dims, custom_ops) as inference:
        return inference.written()


def infer_shapes(
    model: onnx.ModelProto | bytes,
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    *,
    dims: Dims = None,
    custom_ops: CustomOps = None,
) -> onnx.ModelProto:
    """As infer_bytes, but gives a new ModelProto. Types are always checked, and data propagated."""
    with _inferred(model, strict_mode, dims, custom_ops) as inference:
        return onnx.load_model_from_string(inference.written())


def infer_shapes_path(
    model_path: str | os.PathLike[str],
    output_path: str | os.PathLike[str] = "",
    check_type: bool = False,
    strict_mode: bool = False,
    data_prop: bool = False,
    *,
    dims: Dims = None,
    custom_ops: CustomOps = None,
) -> None:
    """Replaces the file at `output_path`, or else the model's own, whole or not at all."""
    target = Path(output_path or model_path).resolve()
    with _inferred(Path(model_path).read_bytes(), strict_mode, dims, custom_ops) as inference:
        data = inference.written()
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def value_types(
    model: onnx.ModelProto | bytes,
    *,
    strict_mode: bool = False,
    dims: Dims = None,
    custom_ops: CustomOps = None,
) -> dict[str, str]:
    """The type of each value of the main graph, in the notation: "f32[batch,past+seq]"."""
    with _inferred(model, strict_mode, dims, custom_ops) as inference:
        count = _library().tinfer_onnx_value_count(inference.model)
        values = (_library().tinfer_onnx_value_get(inference.model, i) for i in range(count))
        return {native.text_of(value.name): inference.type_text(value.type) for value in values}
