"""A call of an operator as plain data, which prints in the call notation."""

import ast
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import torch

from tinfer.prober.schemas import schema_of
from tinfer.tables.bindings import MEMORY_FORMATS
from tinfer.tables.schema import Parameter, Schema


def _dtype_name(dtype: torch.dtype) -> str:
    """PyTorch's own abbreviations change from release to release."""
    name = str(dtype).removeprefix("torch.")
    if name.startswith("q"):
        return name
    if name.startswith("bits"):
        return "b" + name.removeprefix("bits") + "x1" * ("x" not in name)
    for word, letter in {
        "bool": "b8",
        "uint": "u",
        "int": "i",
        "float": "f",
        "complex": "c",
    }.items():
        name = name.replace(word, letter)
    return name.replace("_", "")


DTYPE_NAMES = {
    value: _dtype_name(value) for value in vars(torch).values() if isinstance(value, torch.dtype)
}
DTYPES = {name: dtype for dtype, name in DTYPE_NAMES.items()}
DEFAULT_DTYPES = ("f32", "f64", "f16", "bf16")

Number = bool | int | float | complex
# None, a Number, a str, a Name, a Tensor, or a tuple of these for a list. The schema says which.
Value = Any


@dataclass(frozen=True)
class Name:
    """A dtype, device, layout or memory format, by its word in the notation."""

    text: str

    def __str__(self) -> str:
        return self.text


def dense_strides(sizes: tuple[int, ...], order: Iterable[int] | None = None) -> tuple[int, ...]:
    """Strides without gaps; `order` lists the dims from the outermost to the innermost."""
    strides, step = [0] * len(sizes), 1
    for dim in reversed(list(range(len(sizes)) if order is None else order)):
        strides[dim] = step
        step *= max(sizes[dim], 1)
    return tuple(strides)


def format_dims(dims: Iterable[int | None]) -> str:
    return "[" + ",".join("?" if dim is None else str(dim) for dim in dims) + "]"


@dataclass(frozen=True)
class Tensor:
    dtype: str
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0
    contents: tuple[Number, ...] | None = None
    on_host: bool = False  # it stays on the CPU when the call is made on another device

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def numel(self) -> int:
        return math.prod(self.sizes)

    @property
    def is_plain(self) -> bool:
        return not self.offset and self.strides == dense_strides(self.sizes)

    @property
    def storage_numel(self) -> int:
        last = sum((size - 1) * step for size, step in zip(self.sizes, self.strides, strict=True))
        return self.offset + last + 1 if self.numel else 0

    def with_dtype(self, dtype: str) -> "Tensor":
        return Tensor(dtype, self.sizes, self.strides, self.offset, self.contents, self.on_host)

    def with_contents(self, contents: tuple[Number, ...] | None) -> "Tensor":
        return replace(self, contents=contents)

    @cached_property
    def text(self) -> str:
        text = self.dtype + format_dims(self.sizes)
        if self.strides != dense_strides(self.sizes):
            text += format_dims(self.strides)
        if self.offset:
            text += f"+{self.offset}"
        text += "cpu" * self.on_host
        if self.contents is not None:
            text += "{" + ",".join(map(format_value, self.contents)) + "}"
        return text

    def __str__(self) -> str:
        return self.text


def dense(dtype: str, sizes: Iterable[int]) -> Tensor:
    sizes = tuple(sizes)
    return Tensor(dtype, sizes, dense_strides(sizes))


def format_value(value: Value) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join(map(format_value, value)) + "]"
    if isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, complex):
        return f"{value.real}{value.imag:+}j"
    return str(value)


def tensors_in(value: Value) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from tensors_in(item)


def map_tensors(value: Value, change: Callable[[Tensor], Value]) -> Value:
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, tuple):
        return tuple(map_tensors(item, change) for item in value)
    return value


@cache
def default_of(parameter: Parameter) -> Value:
    """The value of a parameter that has a default. Schemas write enumerations as numbers."""
    value = ast.literal_eval(parameter.default or "None")
    if value is None:
        return None
    if parameter.base == "ScalarType":
        return Name({4: "i64"}[value])
    if parameter.base == "MemoryFormat":
        return Name(MEMORY_FORMATS[value])
    if parameter.is_list:
        return tuple(value) if isinstance(value, list) else (value,) * parameter.fixed_length
    return float(value) if parameter.base == "float" else value


@cache
def _default_texts(op: str) -> tuple[str | None, ...]:
    return tuple(
        None if parameter.default is None else format_value(default_of(parameter))
        for parameter in schema_of(op).arguments
    )


@dataclass(frozen=True, eq=False)
class Call:
    """Calls compare by their text, since Python takes 1, 1.0 and True for equal."""

    op: str
    args: tuple[Value, ...]

    @staticmethod
    def of(op: str, named: Mapping[str, Value]) -> "Call":
        """Arguments that are left out take their defaults; KeyError when one has none."""
        return Call(
            op,
            tuple(
                named[p.name] if p.name in named or p.default is None else default_of(p)
                for p in schema_of(op).arguments
            ),
        )

    @property
    def schema(self) -> Schema:
        return schema_of(self.op)

    def named(self) -> dict[str, Value]:
        return dict(zip(self.schema.positions, self.args, strict=True))

    def tensors(self) -> list[Tensor]:
        return list(tensors_in(self.args))

    def replace(self, /, **changes: Value) -> "Call":
        args, positions = list(self.args), self.schema.positions
        for name, value in changes.items():
            args[positions[name]] = value
        return Call(self.op, tuple(args))

    def map_tensors(self, change: Callable[[Tensor], Value]) -> "Call":
        return Call(self.op, map_tensors(self.args, change))

    def __getitem__(self, name: str) -> Value:
        return self.args[self.schema.positions[name]]

    @cached_property
    def text(self) -> str:
        words: list[str] = []
        needed = False
        items = zip(self.schema.arguments, self.args, _default_texts(self.op), strict=True)
        for parameter, value, default in reversed(list(items)):
            text = format_value(value)
            if parameter.keyword_only:
                words += [f"{parameter.name}={text}"] * (text != default)
            elif needed or text != default:
                words.append(text)
                needed = True
        return f"aten::{self.op}({', '.join(reversed(words))})"

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)
