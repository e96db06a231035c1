"""Runs the rows of a space on the real kernel, in microseconds each, since tensors are reused."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any

import torch

from tinfer.prober import eager, poison
from tinfer.prober.calls import DTYPES, Tensor, format_value
from tinfer.prober.fillers import ZEROS, make_tensor, shaped
from tinfer.prober.guard import Incident, guarded
from tinfer.prober.learning.domain import NUMBER_DTYPES, ORDINARY, WRAPPED_NUMBERS
from tinfer.prober.learning.space import BASE, DEFAULT, FIRST_SLOT, Role, Row, Slot, Space
from tinfer.prober.outcomes import Outcome, Output
from tinfer.prober.schemas import overload
from tinfer.prober.target import pinned
from tinfer.tables.dtype_sets import DTYPE_NAMES, DTYPE_NUMBERS
from tinfer.tables.schema import Schema

UNDEFINED = 255  # for a return that is None or an empty list, and so fits any rule
_FOREIGN_DTYPE = 254  # the library lacks it, so it counts as none, for which a rule declines
_RETRIES = 4
_POISONINGS_OF_A_CHOICE = 2
# In bytes. A few kernels fill an out= as if it had the input's dtype, and would corrupt the heap.
_ROOM_OF_AN_OUT = 1 << 15

_TORCH_DTYPES = [DTYPES.get(name) for name in DTYPE_NAMES]
_NUMBERS = {dtype: number for number, dtype in enumerate(_TORCH_DTYPES)}
_PARTICULARS = re.compile(
    r"\b(torch\.|c10::|std::|CPU)?(B?[Ff]loat|[Cc]omplex|[Dd]ouble|[Hh]alf|[Bb]ool|Byte|Char|Short|"
    r"Long|Q?U?Int|q?u?int|Bits|bits|bfloat|long|short|(un)?signed|char)\w*|[^A-Za-z]"
)
# Another dtype can give an argument another meaning, such as a mask for an index, another item size
# or a step cut to 0. Whether the shapes then fit is for the shape rule to say.
_ABOUT_SHAPES = re.compile(
    r"shape of the mask|shape mismatch|too many indices|must be divisible by|"
    r"Dimension out of range|"
    r"stride\(-1\) must be 1|cannot be 0 to view|out of bounds for|cannot be broadcast|ntensor >=|"
    r"step must be nonzero|multiple of 16 bytes|single memory location|"
    r"allocated size does not match|input_width <= std::numeric_limits|unpacked_output"
)
# Rounding decides whether an expanded matrix is found singular, and differs between processors.
_ABOUT_ROUNDING = re.compile(r"matrix is singular|\] is zero")
_FOREIGN = re.compile(r"[Bb][Cc]omplex32|complex<c10::BFloat16>")


class Verdict(IntEnum):
    ACCEPTED = 0
    INVALID = 1
    NO_KERNEL = 2
    CRASHED = 3
    UNINFORMATIVE = 4


@dataclass(frozen=True)
class Observation:
    verdict: Verdict
    cause: str = ""  # the error without its dtypes and numbers: alike where one check failed
    dtypes: tuple[int, ...] = ()
    exception: str = "RuntimeError"
    is_foreign: bool = False  # it returns or names a dtype that the library lacks


def _rejection(outcome: Outcome) -> Observation:
    if outcome.kind in ("crash", "hang"):
        return Observation(Verdict.CRASHED)
    message = outcome.error or ""
    if not outcome.rejected or _ABOUT_SHAPES.search(message) or _ABOUT_ROUNDING.search(message):
        return Observation(Verdict.UNINFORMATIVE)
    verdict = Verdict.INVALID if outcome.kind == "invalid" else Verdict.NO_KERNEL
    cause = _PARTICULARS.sub("", message)
    is_foreign = bool(_FOREIGN.search(message))
    return Observation(verdict, cause, (), outcome.exception, is_foreign)


def types_each_item(schema: Schema) -> bool:
    """Each of these spacings promotes one item of the result, which no rule of a return can say."""
    return any(parameter.name == "spacing" and parameter.is_list for parameter in schema.arguments)


def _dtype_of(result: Any) -> int:
    if isinstance(result, torch.Tensor):
        return _NUMBERS.get(result.dtype, _FOREIGN_DTYPE)
    if isinstance(result, Output):
        return DTYPE_NUMBERS.get(result.dtype, _FOREIGN_DTYPE)
    if isinstance(result, list | tuple):
        shared = set(map(_dtype_of, result)) - {UNDEFINED} or {UNDEFINED}
        return shared.pop() if len(shared) == 1 else 0
    return UNDEFINED if result is None else NUMBER_DTYPES.get(type(result), 0)


@cache
def _acceptance(dtypes: tuple[int, ...]) -> Observation:
    known = tuple(dtype * (dtype != _FOREIGN_DTYPE) for dtype in dtypes)
    return Observation(Verdict.ACCEPTED, dtypes=known, is_foreign=known != dtypes)


@lru_cache(maxsize=1024)
def _elements(tensor: Tensor, is_fractional: bool, filler: int) -> torch.Tensor:
    wide = tensor.with_dtype("f64" if is_fractional else "i64")
    if tensor.contents and complex in map(type, tensor.contents):
        wide = tensor.with_dtype("c128")
    return make_tensor(wide, filler, "cpu").as_strided((tensor.storage_numel,), (1,), 0)


def _make_tensor(tensor: Tensor, choice: int, filler: int, device: str) -> torch.Tensor:
    dtype = _TORCH_DTYPES[choice]
    if dtype is None or choice not in ORDINARY or device != "cpu":
        return make_tensor(tensor.with_dtype(DTYPE_NAMES[choice]), filler, device)
    flat = _elements(tensor, dtype.is_floating_point or dtype.is_complex, filler)
    return shaped(flat.to(dtype, copy=True), tensor)


def _make_out(tensor: Tensor, choice: int, filler: int, device: str) -> torch.Tensor:
    room = max(_ROOM_OF_AN_OUT, 16 * max(tensor.storage_numel, tensor.numel))
    dtype = _TORCH_DTYPES[choice]
    if dtype and choice in ORDINARY and device == "cpu":
        return shaped(torch.zeros(room // dtype.itemsize, dtype=dtype), tensor)
    out = _make_tensor(tensor, choice, filler, device)
    out.untyped_storage().resize_(room)
    return out


class Kernel:
    def __init__(self, space: Space):
        self._space, self._device = space, pinned().device
        self._function = overload(space.schema.key)._op
        arguments = space.schema.arguments
        self._keywords = [parameter.name for parameter in arguments if parameter.keyword_only]
        self._fixed: dict[int, list[Any]] = {}
        # By slot and by what a base has there, so that bases share them; then by choice.
        self._shelves: dict[tuple[int, str], dict[int, Any]] = {}
        self._inputs: dict[int, list[dict[int, Any] | None]] = {}
        self._rejections: dict[str, tuple[Observation, bool]] = {}
        self._vain_retries: Counter[str] = Counter()
        self._poisonings: Counter[Row] = Counter()

    def _fixed_arguments(self, base: int) -> list[Any]:
        if base not in self._fixed:
            pairs = zip(self._space.bases[base].args, self._space.schema.arguments, strict=True)
            self._fixed[base] = [
                None
                if isinstance(value, Tensor) and p.is_tensor
                else eager.real_value(value, p, ZEROS, self._device)
                for value, p in pairs
            ]
        return self._fixed[base]

    def _shelves_of(self, base: int) -> list[dict[int, Any] | None]:
        """None for a slot that the kernel writes to."""
        if base not in self._inputs:
            args = self._space.bases[base].args
            self._inputs[base] = [
                None
                if slot.parameter.mark.endswith(("!", "*"))
                else self._shelves.setdefault((slot.column, format_value(args[slot.position])), {})
                for slot in self._space.slots
            ]
        return self._inputs[base]

    def _make(self, base: int, slot: Slot, choice: int) -> Any:
        if slot.role is Role.SCALAR:
            return self._space.numbers[choice]
        if slot.role is Role.DTYPE:
            return _TORCH_DTYPES[choice]
        part = slot.part_of(self._space.bases[base].args[slot.position])
        if not isinstance(part[0], Tensor):
            return eager.real_value(WRAPPED_NUMBERS[choice], slot.parameter, ZEROS, self._device)
        filler = eager.filler_of(slot.parameter, ZEROS)
        make = _make_out if slot.parameter.is_out else _make_tensor
        tensors = [make(tensor, choice, filler, self._device) for tensor in part]
        return tensors[0] if slot.role is Role.TENSOR else tensors

    def arguments(self, row: Row) -> list[Any]:
        """Also sets the default dtype."""
        default_dtype = DTYPES[DTYPE_NAMES[row[DEFAULT]]]
        if torch.get_default_dtype() is not default_dtype:
            torch.set_default_dtype(default_dtype)
        base = row[BASE]
        args = self._fixed_arguments(base).copy()
        for slot, shelf in zip(self._space.slots, self._shelves_of(base), strict=True):
            choice = row[slot.column]
            if not choice:
                if slot.role is Role.DTYPE:
                    args[slot.position] = None
                continue
            value = shelf.get(choice) if shelf else None
            if value is None:
                value = self._make(base, slot, choice)
                if shelf is not None:
                    shelf[choice] = value
            if type(value) is list:
                items = args[slot.position].copy()
                places = slot.item_places(self._space.bases[base].args[slot.position])
                for place, item in zip(places, value, strict=True):
                    items[place] = item
                value = items
            args[slot.position] = value
        return args

    def _returned(self, results: Any) -> Observation:
        if types_each_item(self._space.schema):
            return _acceptance((UNDEFINED,))
        pairs = zip(self._space.schema.returns, results, strict=False)
        return _acceptance(tuple(0 if p.base == "ScalarType" else _dtype_of(r) for p, r in pairs))

    def _attempt(self, row: Row) -> tuple[Observation, bool]:
        """What happened, and whether other contents might have changed it."""
        try:
            args = self.arguments(row)
            positional = len(args) - len(self._keywords)
            keywords = dict(zip(self._keywords, args[positional:], strict=True))
            result = self._function(*args[:positional], **keywords)
            results = result if len(self._space.schema.returns) > 1 else [result]
            return self._returned(results), False
        except Exception as error:
            message = str(error)
            if message not in self._rejections:
                outcome = eager.failure(error)
                self._rejections[message] = _rejection(outcome), eager.may_blame_contents(outcome)
            return self._rejections[message]

    def line(self, row: Row) -> str:
        return eager.call_line(self._space.call(row), self._device, DTYPE_NAMES[row[DEFAULT]])

    def _name(self, row: Row) -> str:
        """For the worker's journal: it takes far less time to make than the line."""
        numbers = [self._space.numbers[row[slot.column]] for slot in self._space.scalar_slots]
        return f"{self._space.bases[row[BASE]].text}{row[DEFAULT:]}{numbers}"

    def _observe_slowly(self, row: Row) -> Observation:
        """With other contents too, if need be."""
        outcome = eager.run(self._space.call(row), self._device, DTYPE_NAMES[row[DEFAULT]])
        return self._returned(outcome.returns) if outcome.ok else _rejection(outcome)

    def _observe_poisoning(self, row: Row) -> Observation:
        eager.blame(self._space.call(row), DTYPE_NAMES[row[DEFAULT]], ZEROS)
        if poison.is_suspect(self._space.schema.key):
            return self._observe_slowly(row)
        # The CPU does not explain it, so the dtypes may be the cause, unless they are the base's.
        if row[FIRST_SLOT:] != tuple(self._space.own[row[BASE], FIRST_SLOT:].tolist()):
            self._poisonings[row[FIRST_SLOT:]] += 1
        return Observation(Verdict.UNINFORMATIVE)

    def observe(self, row: Row) -> Observation:
        if self._poisonings and self._poisonings[row[FIRST_SLOT:]] >= _POISONINGS_OF_A_CHOICE:
            return Observation(Verdict.UNINFORMATIVE)
        if poison.is_suspect(self._space.schema.key):
            return self._observe_slowly(row)
        # The space keeps this attempt apart from that of `eager.run` in the worker's journal.
        attempt = guarded(
            lambda: self.line(row) + " ", lambda: self._attempt(row), lambda: self._name(row)
        )
        if isinstance(attempt, Incident):
            is_poison = attempt.kind == "poison"
            return self._observe_poisoning(row) if is_poison else Observation(Verdict.CRASHED)
        observation, may_blame_contents = attempt
        if not may_blame_contents or self._vain_retries[observation.cause] >= _RETRIES:
            return observation
        retried = self._observe_slowly(row)
        self._vain_retries[observation.cause] += 1 if retried == observation else -_RETRIES
        return retried
