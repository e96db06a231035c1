"""One inference of a model, and what can be read from it."""

import warnings
from collections.abc import Mapping, Sequence
from ctypes import (
    PYFUNCTYPE,
    byref,
    c_char,
    c_char_p,
    c_size_t,
    c_ssize_t,
    c_void_p,
    py_object,
    pythonapi,
)
from typing import Any, BinaryIO, TypedDict

import onnx

from tinfer import native
from tinfer.native import Error, Status
from tinfer.onnx.bodies import Bodies, BodyFinder
from tinfer.onnx.library import Binding, Flag, InputType, NativeOptions, Rules, Sink, library

# Bytes that C may fill before anything reads them, which saves a copy of all the weights.
_unfilled_bytes = PYFUNCTYPE(py_object, c_char_p, c_ssize_t)(
    ("PyBytes_FromStringAndSize", pythonapi)
)


class InferenceError(onnx.shape_inference.InferenceError, ValueError):
    """The model is malformed or over a limit; in strict mode, also that it has a conflict."""


class Options(TypedDict, total=False):
    """The keywords that every function on models takes."""

    dims: Mapping[str, int] | None
    """Fixes named sizes of the inputs."""
    assume: str | Sequence[str] | None
    """What is known of those sizes: "past >= 1"."""
    inputs: Mapping[str, str] | None
    """Gives inputs other types: {"x": "f32[batch,3]"}."""
    ignore_declared: bool
    """Drops the declared types first, but for those of the inputs."""
    custom_ops: Mapping[str, tuple[str, str]] | None
    """Maps a schema to its dtype and shape rules."""
    bodies: Bodies | None
    """Gives the function that a node is inferred through, or None."""


def _c_text(text: str) -> bytes:
    if "\0" in text:
        raise InferenceError(f"{text!r} holds a zero byte")
    return text.encode()


def _native_options(strict: bool, options: Options, finder: BodyFinder) -> NativeOptions:
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    dims, inputs = options.get("dims") or {}, options.get("inputs") or {}
    facts = options.get("assume") or []
    facts = [facts] if isinstance(facts, str) else facts
    for name, size in dims.items():
        if not -(2**63) <= size < 2**63:
            raise InferenceError(f"cannot bind {name!r} to {size}")
    return NativeOptions(
        (Binding * len(dims))(*(Binding(_c_text(name), size) for name, size in dims.items())),
        len(dims),
        (c_char_p * len(facts))(*map(_c_text, facts)),
        len(facts),
        (InputType * len(inputs))(*(InputType(*map(_c_text, item)) for item in inputs.items())),
        len(inputs),
        finder.callback(),
        flags=Flag.STRICT * bool(strict)
        | Flag.IGNORE_DECLARED * bool(options.get("ignore_declared"))
        | Flag.PREFER_BODIES * bool(finder.bodies),
    )


_DEFAULT_FINDER = BodyFinder()
_DEFAULT_OPTIONS = [byref(_native_options(each, {}, _DEFAULT_FINDER)) for each in (False, True)]


def serialized(model: onnx.ModelProto | bytes) -> bytes:
    if isinstance(model, bytes):
        return model
    if isinstance(model, onnx.ModelProto):
        data: bytes = model.SerializeToString()
        return data
    raise TypeError(
        f"expected a ModelProto or bytes, not {type(model).__name__}; see infer_shapes_path"
    )


_SMALL_MODEL_BYTES = 1 << 14
_BUFFER_BYTES = c_size_t(4 * _SMALL_MODEL_BYTES)
_spare_buffers: list[Any] = []


def annotated_at_once(model: bytes) -> bytes:
    """Empty unless the model is small, where each call of C counts, and gives no note."""
    if len(model) > _SMALL_MODEL_BYTES:
        return b""
    try:
        buffer = _spare_buffers.pop()
    except IndexError:
        buffer = (c_char * _BUFFER_BYTES.value)()
    size = library().tinfer_onnx_annotate(model, c_size_t(len(model)), buffer, _BUFFER_BYTES)
    data: bytes = buffer[:size]
    _spare_buffers.append(buffer)
    return data


class Inference:
    """The caller closes it. A note becomes a warning, or in strict mode a conflict an error."""

    __slots__ = ("context", "data", "error", "library", "model")

    def __init__(self, model: bytes, strict: bool, options: Options) -> None:
        self.data, self.library = model, library()
        self.context: c_void_p | None = None
        self.model, self.error = c_void_p(), Error()
        try:
            finder, given = _DEFAULT_FINDER, _DEFAULT_OPTIONS[bool(strict)]
            if options:
                finder = BodyFinder(options.get("bodies"))
                given = byref(_native_options(strict, options, finder))
                self._register(options.get("custom_ops") or {})
            status = self.library.tinfer_onnx_infer_with(
                self.context,
                model,
                c_size_t(len(model)),
                given,
                byref(self.model),
                byref(self.error),
            )
            if status:
                failure, finder.failure = finder.failure, None
                raise failure or self._failure(status)
            if count := self.library.tinfer_onnx_note_count(self.model):
                self._report(count, strict)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.library.tinfer_onnx_model_free(self.model)
        if self.context:
            native.library().tinfer_context_free(self.context)

    def _failure(self, status: int) -> Exception:
        message = native.formatted(native.library().tinfer_error_format, self.context, self.error)
        return MemoryError(message) if status == Status.NO_MEMORY else InferenceError(message)

    def _register(self, custom_ops: Mapping[str, tuple[str, str]]) -> None:
        self.context, error = c_void_p(), byref(self.error)
        status = native.library().tinfer_context_create(b"cpu", byref(self.context), error)
        for schema, rules in custom_ops.items():
            status = status or self.library.tinfer_context_register(
                self.context, _c_text(schema), Rules(*map(_c_text, rules)), None, error
            )
        if status:
            raise self._failure(status)

    def _report(self, count: int, strict: bool) -> None:
        for index in range(count):
            note = self.library.tinfer_onnx_note_get(self.model, index)
            if strict and note.status == Status.INVALID:
                raise InferenceError(note.text.decode(errors="replace"))
            warnings.warn(note.text.decode(errors="replace"), stacklevel=4)

    def written(self) -> bytes:
        write, size = self.library.tinfer_onnx_model_write, c_size_t()
        status = write(self.model, None, size, byref(size), byref(self.error))
        if status != Status.BUFFER_TOO_SMALL:
            raise self._failure(status)
        data: bytes = _unfilled_bytes(None, size.value)
        write(self.model, data, size, byref(size), None)
        return data

    def write_to(self, file: BinaryIO) -> None:
        failures: list[BaseException] = []

        def write_piece(_user: object, address: int, size: int) -> bool:
            try:
                file.write((c_char * size).from_address(address))
            except BaseException as failure:
                failures.append(failure)
            return not failures

        send = self.library.tinfer_onnx_model_send
        if status := send(self.model, Sink(write_piece), None, byref(self.error)):
            raise failures[0] if failures else self._failure(status)

    def value_types(self) -> dict[str, str]:
        context = self.library.tinfer_onnx_model_context(self.model)
        count = self.library.tinfer_onnx_value_count(self.model)
        values = (self.library.tinfer_onnx_value_get(self.model, i) for i in range(count))
        spell = self.library.tinfer_onnx_type_format
        return {
            native.text_of(value.name): native.formatted(spell, context, value.type)
            for value in values
        }

    def assumptions(self) -> list[str]:
        loaded = self.library
        context = loaded.tinfer_onnx_model_context(self.model)
        facts = (
            loaded.tinfer_assumption_get(context, i)
            for i in range(loaded.tinfer_assumption_count(context))
        )
        return [native.formatted(loaded.tinfer_assumption_format, context, f) for f in facts] + [
            loaded.tinfer_onnx_premise_get(self.model, i).decode(errors="replace")
            for i in range(loaded.tinfer_onnx_premise_count(self.model))
        ]
