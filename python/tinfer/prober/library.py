"""The prober's contact with a built libtinfer: reading calls, and asking for its answers."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL, POINTER, byref, c_void_p, create_string_buffer
from functools import cache, partial
from pathlib import Path
from typing import Any

from tinfer import native
from tinfer.native import OutputKind, Status, Tag
from tinfer.prober.calls import Call, Name, Tensor, Value, dense_strides
from tinfer.prober.guard import Incident, guarded
from tinfer.prober.outcomes import Dims, Kind, Outcome, Output, UnknownValue
from tinfer.prober.target import pinned
from tinfer.tables.schema import Schema, parse_schema
from tinfer.tables.table import EXCEPTIONS

_FAILURES: dict[int, Kind] = {
    Status.INVALID: "invalid",
    Status.NO_KERNEL: "no-kernel",
    Status.NO_RULE: "no-rule",
}


def _dims(dims: Any, rank: int) -> Dims:
    return tuple(dim if dim >= native.DIM_MIN else None for dim in dims[:rank])


class Library:
    """Unless it is given a target, it answers for the pinned one, which kernels run under."""

    def __init__(self, functions: CDLL, target: str | None = None):
        self._target = target or str(pinned())
        self._c = functions
        self._contexts: dict[str, c_void_p] = {}
        self._schemas: dict[int, Schema] = {}
        self._memory = create_string_buffer(native.RESULT_BYTES)

    @staticmethod
    def built_in(folder: Path) -> "Library":
        return Library(native.load(folder))

    @property
    def has_table(self) -> bool:
        """Whether the pinned device and release have a table of their own."""
        names = itertools.takewhile(bool, map(self._c.tinfer_known_target, itertools.count()))
        return pinned().name.encode() in names

    def _context(self, default_dtype: str = "f32") -> c_void_p:
        """Raises ValueError when the library does not know the target."""
        if default_dtype not in self._contexts:
            context, error = c_void_p(), native.Error()
            if self._c.tinfer_context_create(self._target.encode(), byref(context), error):
                raise ValueError(native.formatted(self._c.tinfer_error_format, None, byref(error)))
            dtype = self._c.tinfer_dtype_parse(default_dtype.encode())
            self._c.tinfer_context_set_default_dtype(context, dtype)
            self._contexts[default_dtype] = context
        return self._contexts[default_dtype]

    def _is_on_host(self, tensor: native.Tensor) -> bool:
        is_elsewhere = not self._target.startswith(("cpu", "auto"))
        return is_elsewhere and tensor.device.type == native.DEVICE_CPU

    def _message(self, error: native.Error) -> str:
        return native.formatted(self._c.tinfer_error_format, self._context(), byref(error))

    def _dtype(self, number: int) -> str:
        return bytes(self._c.tinfer_dtype_name(number, 0) or b"?").decode()

    @contextmanager
    def _parsed(self, text: str) -> Iterator[tuple[int, native.Value]]:
        op, args, error = c_void_p(), POINTER(native.Value)(), native.Error()
        data = text.encode(errors="replace")
        if self._c.tinfer_call_parse(self._context(), data, len(data), op, args, error):
            raise ValueError(self._message(error))
        try:
            yield op.value or 0, args[0]
        finally:
            self._c.tinfer_value_free(args)

    def _tensor(self, tensor: native.Tensor) -> Value:
        contents = self._value(tensor.contents[0]) if tensor.contents else None
        if tensor.flags & native.TENSOR_WRAPPED_NUMBER and contents is not None:
            return contents
        sizes = tuple(tensor.sizes[: max(tensor.rank, 0)])
        strides = tuple(tensor.strides[: len(sizes)]) if tensor.strides else dense_strides(sizes)
        if min(tensor.rank, tensor.offset, *sizes, *strides) < 0:
            raise ValueError("a real tensor needs known sizes and strides")
        if contents is not None and not isinstance(contents, tuple):
            contents = (contents,)
        return Tensor(
            self._dtype(tensor.dtype),
            sizes,
            strides,
            tensor.offset,
            contents,
            self._is_on_host(tensor),
        )

    def _value(self, value: native.Value) -> Value:
        match value.tag:
            case Tag.NONE:
                return None
            case Tag.TENSOR:
                return self._tensor(value.tensor[0])
            case Tag.INT | Tag.SYMINT:
                return value.integer
            case Tag.DOUBLE:
                return value.real
            case Tag.COMPLEX:
                return complex(value.complex_number[0].real, value.complex_number[0].imag)
            case Tag.BOOL:
                return bool(value.integer)
            case Tag.STRING:
                return native.text_of(value)
            case Tag.INT_LIST | Tag.SYMINT_LIST:
                return tuple(value.integers[: value.length])
            case Tag.LIST | Tag.TUPLE:
                return tuple(self._value(value.items[i]) for i in range(value.length))
        return Name(native.formatted(self._c.tinfer_value_format, self._context(), value))

    def _schema(self, op: int) -> Schema:
        if op not in self._schemas:
            self._schemas[op] = parse_schema(native.formatted(self._c.tinfer_op_format, op))
        return self._schemas[op]

    def read_call(self, text: str) -> Call:
        """Raises ValueError when the text is no call that the installed PyTorch could take."""
        with self._parsed(text) as (op, args):
            schema = self._schema(op)
            named = dict(zip(schema.positions, self._value(args), strict=True))
        try:
            return Call.of(schema.key, named)
        except (AttributeError, KeyError):
            raise ValueError(f"this PyTorch has no {schema.text}") from None

    def shape_rule(self, key: str) -> str:
        """The text of the operator's binding; empty when it has none."""
        name, _, overload = key.partition(".")
        op = self._c.tinfer_op_find(self._context(), b"aten", name.encode(), overload.encode(), 0)
        op = op and self._c.tinfer_op_in(self._context(), op)
        return self._c.tinfer_op_rule(op, native.RuleKind.SHAPE).decode() if op else ""

    def _output(self, output: native.Output, schema: Schema) -> Value:
        tensor = output.tensor
        if output.kind == OutputKind.UNDEFINED:
            return None
        if output.kind == OutputKind.VALUE:
            kind = self._dtype(tensor.dtype) if tensor.dtype else None
            return self._value(output.value[0]) if output.value else UnknownValue(kind)
        ranked = tensor.rank != native.RANK_UNKNOWN
        strided = ranked and not tensor.flags & native.TENSOR_STRIDES_UNKNOWN
        return Output(
            self._dtype(tensor.dtype),
            _dims(tensor.sizes, tensor.rank) if ranked else None,
            _dims(tensor.strides, tensor.rank) if strided else None,
            _dims([tensor.offset], 1)[0],
            None if output.kind == OutputKind.FRESH else schema.arguments[output.argument].name,
            output.kind == OutputKind.ARGUMENT,
            self._is_on_host(tensor),
        )

    def _outcome(self, result: native.Result, schema: Schema, data_dependent: bool) -> Outcome:
        groups: list[list[Value]] = [[] for _ in schema.returns]
        resized: dict[str, Value] = {}
        for output in result.outputs[: result.count]:
            described = self._output(output, schema)
            if output.return_index != native.NOT_RETURNED:
                groups[output.return_index].append(described)
            elif not schema.arguments[output.argument].is_list:
                resized[described.alias] = described
        returns = (
            group[0] if len(group) == 1 and not (p.is_list and p.is_tensor) else tuple(group)
            for p, group in zip(schema.returns, groups, strict=True)
        )
        return Outcome("ok", None, tuple(returns), resized, data_dependent)

    def _infer(self, context: c_void_p, op: int, args: native.Value) -> Outcome:
        result = native.Result()
        self._c.tinfer_result_init(result, self._memory, len(self._memory))
        status = self._c.tinfer_infer(context, op, args.items, args.length, result)
        if status == Status.BUFFER_TOO_SMALL and result.needed > len(self._memory):
            self._memory = create_string_buffer(result.needed)
            return self._infer(context, op, args)
        if status in (Status.OK, Status.DATA_DEPENDENT):
            return self._outcome(result, self._schema(op), status == Status.DATA_DEPENDENT)
        kind, number = _FAILURES.get(status, "too-large"), result.error.exception
        exception = EXCEPTIONS[number] if number < len(EXCEPTIONS) else "RuntimeError"
        return Outcome(kind, self._message(result.error), exception=exception)

    def ask_text(self, text: str, default_dtype: str = "f32") -> Outcome:
        context = self._context(default_dtype)
        # The bare name would let the reader choose among the overloads.
        exact = text if "." in text.partition("(")[0] else text.replace("(", ".default(", 1)
        try:
            with self._parsed(exact) as (op, args):
                return self._infer(context, op, args)
        except ValueError as error:
            return Outcome("invalid", str(error))

    def ask(self, call: Call, default_dtype: str = "f32") -> Outcome:
        """What the rules answer. In a worker, a rule that crashes is an outcome too."""
        answer = partial(self.ask_text, call.text, default_dtype)
        outcome = guarded(lambda: f"{call}  # in tinfer, default dtype {default_dtype}", answer)
        return Outcome(outcome.kind, outcome.cause) if isinstance(outcome, Incident) else outcome


@cache
def library() -> Library:
    """The package's own."""
    return Library(native.library())


_reader: Library | None = None


def read_calls_with(reader: Library) -> None:
    """The package's own library knows only the schemas of the targets that it has tables for."""
    global _reader
    _reader = reader


def read_call(text: str) -> Call:
    return (_reader or library()).read_call(text)
