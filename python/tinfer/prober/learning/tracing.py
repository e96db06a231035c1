"""The steps that a composite operator takes in one call, and where their arguments come from."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
from torch._C import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode

from tinfer.prober.calls import DTYPE_NAMES
from tinfer.prober.learning.substitution import FRACTION, NONE, WHOLE_NUMBER
from tinfer.prober.schemas import overload, schema_of
from tinfer.tables.dtype_sets import DTYPE_NUMBERS
from tinfer.tables.dtype_syntax import Term
from tinfer.tables.schema import Parameter, Schema

_MOST_STEPS = 100


def is_generated_form(key: str) -> bool:
    """Such an out= or in-place form only calls the form that it is made from."""
    return torch.Tag.generated in overload(key).tags and overload(key)._schema.is_mutable


@cache
def _composite_key(key: str) -> DispatchKey | None:
    op = overload(key)
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    wanted = DispatchKey.CompositeImplicitAutograd
    if is_generated_form(key):
        wanted = DispatchKey.CompositeExplicitAutograd
    return wanted if has_kernel(wanted) and not has_kernel(DispatchKey.CPU) else None


def is_composite(key: str) -> bool:
    return _composite_key(key) is not None


@dataclass
class _Step:
    key: str
    given: dict[str, Any]
    results: tuple[Any, ...] | None = None  # it stays None if the step fails


class _Tracer(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.steps: list[_Step] = []

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Or each worker would spend seconds on importing it."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        key, kwargs = func.name().removeprefix("aten::"), kwargs or {}
        if composite := _composite_key(key):
            with self:
                return func._op_dk(composite, *args, **kwargs)
        if len(self.steps) >= _MOST_STEPS:
            raise OverflowError
        step = _Step(key, dict(zip(schema_of(key).positions, args, strict=False)) | kwargs)
        self.steps.append(step)
        result = func(*args, **kwargs)
        step.results = result if isinstance(result, tuple) else (result,)
        return result


@dataclass(frozen=True)
class Made:
    """A tensor that is a result of a step."""

    step: int
    index: int


# An argument of the composite or a constant, a result of a step, or a list of these.
Origin = Term | Made | list[Term | Made]


@dataclass
class Trace:
    """With no real tensors in it, so that a worker's journal can hold it."""

    steps: list[tuple[str, dict[str, Origin]]]
    results: list[Term | Made | None]
    failed_in_a_step: bool


class _Origins:
    """Tells where each value that a step was given came from."""

    def __init__(self, schema: Schema, given: dict[str, Any], steps: list[_Step]):
        self._arguments = [(parameter, given[parameter.name]) for parameter in schema.arguments]
        self.tensors: dict[int, Term | Made] = {}
        for parameter, value in self._arguments:
            self._note(value, Term(parameter.name))
        for number, step in enumerate(steps):
            for index, result in enumerate(step.results or ()):
                self._note(result, Made(number, index))

    def _note(self, value: Any, origin: Term | Made) -> None:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, torch.Tensor):
                self.tensors.setdefault(id(item), origin)

    def _first(
        self, is_it: Callable[[Parameter, Any], bool], otherwise: Term | None
    ) -> Term | None:
        return next((Term(p.name) for p, value in self._arguments if is_it(p, value)), otherwise)

    def of(self, value: Any, parameter: Parameter) -> Term | Made | None:
        if value is None:
            return NONE
        if isinstance(value, torch.Tensor):
            return self.tensors.get(id(value))
        if isinstance(value, torch.dtype):
            like = self._first(lambda _, given: getattr(given, "dtype", None) == value, None)
            named = Term(DTYPE_NAMES[value]) if DTYPE_NAMES[value] in DTYPE_NUMBERS else None
            return self._first(lambda _, given: given is value, like or named)
        if parameter.base in ("Scalar", "Tensor") and not parameter.is_list:
            constant = FRACTION if isinstance(value, float) else WHOLE_NUMBER
            return self._first(lambda p, x: p.base == "Scalar" and repr(x) == repr(value), constant)
        alike = parameter.name, parameter.plain_type
        return self._first(lambda p, x: (p.name, p.plain_type) == alike and x == value, None)

    def of_all(self, step: _Step) -> Iterator[tuple[str, Origin]]:
        for parameter in schema_of(step.key).arguments:
            value = step.given.get(parameter.name)
            if parameter.is_tensor and parameter.is_list:
                origins = (self.of(item, parameter) for item in value or ())
                yield parameter.name, [each for each in origins if each]
            elif (value is not None or parameter.is_optional) and (
                origin := self.of(value, parameter)
            ):
                yield parameter.name, origin


def trace_of(schema: Schema, arguments: list[Any]) -> Trace:
    given, tracer, results = dict(zip(schema.positions, arguments, strict=True)), _Tracer(), []
    with suppress(Exception), tracer:
        result = overload(schema.key)(**given)
        results = list(result) if len(schema.returns) > 1 else [result]
    origins = _Origins(schema, given, tracer.steps)
    return Trace(
        [(step.key, dict(origins.of_all(step))) for step in tracer.steps],
        [origins.tensors.get(id(each)) for each in results],
        any(step.results is None for step in tracer.steps[-1:]),
    )
