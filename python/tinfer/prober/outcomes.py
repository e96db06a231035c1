"""What came of a call, on a real device or in tinfer, and how two such outcomes compare."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, cast

from tinfer.prober.calls import Tensor, Value, dense_strides, format_dims, format_value

# "not-dense": the call is valid, and gives a sparse, nested or oneDNN tensor.
# "poison": the device itself reported a failure, which says nothing of the call's metadata.
Kind = Literal[
    "ok", "invalid", "no-kernel", "not-dense", "too-large", "crash", "hang", "poison", "no-rule"
]
Dims = tuple[int | None, ...]


@dataclass(frozen=True)
class Output:
    """A tensor that a call gave. In tinfer's answers, None stands for what is not known."""

    dtype: str
    sizes: Dims | None
    strides: Dims | None
    offset: int | None = 0
    alias: str | None = None  # the argument whose storage it shares
    is_argument: bool = False  # it is that argument itself, not a view
    on_host: bool = False  # it is on the CPU, and the call was made on another device

    @property
    def is_known(self) -> bool:
        if self.sizes is None or self.strides is None:
            return False
        return None not in (*self.sizes, *self.strides, self.offset)

    def as_argument(self) -> Tensor:
        sizes, strides = cast(tuple[tuple[int, ...], ...], (self.sizes, self.strides))
        return Tensor(self.dtype, sizes, strides, self.offset or 0, on_host=self.on_host)

    def addressing(self) -> tuple[int | None, ...]:
        """The offset and the strides that take part in reaching an element."""
        if self.sizes is None or self.strides is None or 0 in self.sizes:
            return ()
        steps = (step for size, step in zip(self.sizes, self.strides, strict=True) if size != 1)
        return (self.offset, *steps)

    def __str__(self) -> str:
        text = self.dtype + ("[*]" if self.sizes is None else format_dims(self.sizes))
        if self.is_known and self.strides != dense_strides(self.as_argument().sizes):
            text += format_dims(self.strides or ())
        if self.offset != 0:
            text += "+?" if self.offset is None else f"+{self.offset}"
        text += "cpu" * self.on_host
        return f"{text}@{self.alias}" if self.alias else text


@dataclass(frozen=True)
class UnknownValue:
    """A result that is no tensor and depends on contents; `dtype` is its kind, if a number."""

    dtype: str | None

    def __str__(self) -> str:
        return "?"


_NUMBER_DTYPES = {bool: "b8", int: "i64", float: "f64", complex: "c128"}


def _dtype_of(value: Value) -> str | None:
    if isinstance(value, tuple):
        shared = {_dtype_of(item) for item in value}
        return shared.pop() if len(shared) == 1 else None
    if isinstance(value, Output | UnknownValue):
        return value.dtype
    return _NUMBER_DTYPES.get(type(value))


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    error: str | None = None
    # For each return of the schema: an Output, a tuple of them, None, or a plain value.
    returns: tuple[Value, ...] = ()
    # Each argument that the operator writes to, as it is afterwards.
    written: dict[str, Value] = field(default_factory=dict)
    data_dependent: bool = False
    exception: str = "RuntimeError"  # the class of a rejection

    @property
    def ok(self) -> bool:
        return self.kind == "ok"

    @property
    def rejected(self) -> bool:
        return self.kind in ("invalid", "no-kernel")

    @property
    def dtypes(self) -> tuple[str | None, ...]:
        """For each return its dtype, the one that a list's items share, or a number's kind."""
        return tuple(map(_dtype_of, self.returns))

    def outputs(self) -> list[Output]:
        items = (
            item for each in self.returns for item in (each if type(each) is tuple else [each])
        )
        return [item for item in items if isinstance(item, Output)]

    def __str__(self) -> str:
        if not self.ok:
            return f"{'error' if self.rejected else self.kind}: {self.error}"
        text = ", ".join(map(format_value, self.returns))
        return text if len(self.returns) == 1 else f"({text})"


def _tensor_verdict(truth: Output, answer: Output, data_dependent: bool) -> str:
    if (truth.dtype, truth.on_host) != (answer.dtype, answer.on_host):
        return "wrong type"
    if truth.sizes is not None and answer.sizes is not None:
        pairs = zip(truth.sizes, answer.sizes, strict=False)
        if len(truth.sizes) != len(answer.sizes) or any(b not in (a, None) for a, b in pairs):
            return "wrong type"
    if not answer.is_known:
        return "right" if data_dependent else "declined"
    same = truth.alias == answer.alias and truth.addressing() == answer.addressing()
    return "right" if same else "wrong layout"


def _verdicts(truth: Value, answer: Value, data_dependent: bool) -> Iterator[str]:
    if isinstance(answer, UnknownValue):
        if answer.dtype not in (None, _dtype_of(truth)):
            yield "wrong type"
        yield "right" if data_dependent else "declined"
    elif isinstance(truth, tuple) and isinstance(answer, tuple) and len(truth) == len(answer):
        for pair in zip(truth, answer, strict=True):
            yield from _verdicts(*pair, data_dependent)
    elif isinstance(truth, Output) and isinstance(answer, Output):
        yield _tensor_verdict(truth, answer, data_dependent)
    elif format_value(truth) != format_value(answer):
        yield "wrong type"


def judge(truth: Outcome, answer: Outcome) -> str | None:
    """One of the verdicts that docs/prober.md lists, or None when `truth` tells nothing.

    Strides that address no element do not count, nor whether an alias is the argument itself or a
    view of it."""
    if answer.kind in ("crash", "hang") and truth.kind not in ("crash", "hang"):
        return answer.kind
    if not truth.ok and not truth.rejected:
        return None
    if not answer.ok and not answer.rejected:
        return "declined"
    if truth.rejected:
        return "right" if answer.rejected else "missed error"
    if answer.rejected:
        return "false error"
    found = set(_verdicts(truth.returns, answer.returns, answer.data_dependent))
    for name in truth.written.keys() & answer.written.keys():
        after = truth.written[name], answer.written[name]
        found.update(_verdicts(*after, answer.data_dependent))
    return next((v for v in ("wrong type", "wrong layout", "declined") if v in found), "right")
