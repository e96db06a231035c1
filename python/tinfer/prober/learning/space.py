"""All the calls that differ from some base only in dtypes and Scalars, as rows of small numbers.

A row holds a base, the default dtype, and then a choice for each slot: a dtype, or for a Scalar
its place in `Space.numbers`. A choice of 0 is None.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.calls import Call, Name, Number, Tensor, Value, tensors_in
from tinfer.prober.learning import bridge
from tinfer.prober.learning.domain import (
    DEFAULTS,
    NUMBER_DTYPES,
    ODD_NUMBERS,
    USUAL_NUMBERS,
    WRAPPED_NUMBERS,
)
from tinfer.tables.dtype_sets import DTYPE_NAMES, DTYPE_NUMBERS
from tinfer.tables.schema import Parameter, Schema

CHOICE = np.uint16
Row = tuple[int, ...]
Rows = NDArray[CHOICE]
BASE, DEFAULT, FIRST_SLOT = range(3)


class Role(Enum):
    TENSOR = auto()
    FIRST_ITEM = auto()
    OTHER_ITEMS = auto()
    DTYPE = auto()
    SCALAR = auto()


@dataclass(frozen=True)
class Slot:
    column: int
    position: int
    parameter: Parameter
    role: Role

    def part_of(self, value: Value) -> list[Value]:
        """What the slot sets of its argument."""
        if self.role not in (Role.FIRST_ITEM, Role.OTHER_ITEMS):
            return [] if value is None else [value]
        items = list(tensors_in(value))
        return items[:1] if self.role is Role.FIRST_ITEM else items[1:]

    def item_places(self, items: tuple[Value, ...]) -> list[int]:
        places = [i for i, item in enumerate(items) if isinstance(item, Tensor)]
        return places[:1] if self.role is Role.FIRST_ITEM else places[1:]


def _slots(schema: Schema) -> list[Slot]:
    slots: list[Slot] = []
    for position, parameter in enumerate(schema.arguments):
        roles = {
            ("Tensor", False): [Role.TENSOR],
            ("Tensor", True): [Role.FIRST_ITEM, Role.OTHER_ITEMS],
            ("ScalarType", False): [Role.DTYPE],
            ("Scalar", False): [Role.SCALAR],
        }.get((parameter.base, parameter.is_list), [])
        for role in roles:
            slots.append(Slot(FIRST_SLOT + len(slots), position, parameter, role))
    return slots


def listed(rows: Rows) -> list[Row]:
    return list(map(tuple, rows.tolist()))


def _standing(part: list[Value]) -> int:
    if not all(isinstance(item, Tensor) for item in part):
        return bridge.WRAPPED
    return bridge.DIMENSIONED if any(item.rank for item in part) else bridge.ZERO_DIMENSIONAL


class Space:
    def __init__(self, bases: list[Call]):
        self.bases: list[Call] = []
        self.schema = bases[0].schema
        self.slots = _slots(self.schema)
        self.scalar_slots = [slot for slot in self.slots if slot.role is Role.SCALAR]
        self.dtype_slots = [slot for slot in self.slots if slot.role is not Role.SCALAR]
        self.numbers: list[Number | None] = [None, *USUAL_NUMBERS, *ODD_NUMBERS]
        self._may_be_none = np.array(
            [True, False, *(s.role is Role.DTYPE and s.parameter.is_optional for s in self.slots)]
        )
        self.own: Rows = np.empty((0, FIRST_SLOT + len(self.slots)), CHOICE)
        self.standings = np.empty_like(self.own, np.uint8)
        self.is_full: list[bool] = []  # for each base, whether its first tensor has elements
        self.samples: list[int] = []  # the bases that the learner did not make up
        # Choices whose out= dtypes are those that the functional form gives.
        self.fitting: set[Row] = set()
        self.extend(bases)

    def extend(self, bases: list[Call]) -> range:
        """Gives their numbers. The rows that there are keep their meaning."""
        numbers = range(len(self.bases), len(self.bases) + len(bases))
        parts = [[s.part_of(base.args[s.position]) for s in self.slots] for base in bases]
        own = [
            [number, DEFAULTS[0], *map(self._choice, self.slots, row)]
            for number, row in zip(numbers, parts, strict=True)
        ]
        self.bases += bases
        self.own = np.vstack([self.own, *own]).astype(CHOICE)
        standings = ([0, 0, *map(_standing, row)] for row in parts)
        self.standings = np.vstack([self.standings, *standings]).astype(np.uint8)
        self.is_full += (all(tensor.numel for tensor in base.tensors()[:1]) for base in bases)
        self._is_wrapped = np.zeros_like(self.own, np.bool_)
        self._is_free = self.own != 0
        self._is_free[:, BASE] = True
        for slot in self.slots:
            if slot.role is Role.DTYPE:
                self._is_free[:, slot.column] = True
            elif slot.role is Role.TENSOR:
                self._is_wrapped[:, slot.column] = self.standings[:, slot.column] == bridge.WRAPPED
        return numbers

    def _choice(self, slot: Slot, part: list[Value]) -> int:
        if not part:
            return 0
        value = part[0]
        if slot.role is Role.SCALAR:
            texts = list(map(repr, self.numbers))
            if repr(value) not in texts:
                self.numbers.append(value)
                return len(texts)
            return texts.index(repr(value))
        if isinstance(value, Tensor | Name):
            return DTYPE_NUMBERS[value.dtype if isinstance(value, Tensor) else value.text]
        return NUMBER_DTYPES[type(value)]

    def settle(self, rows: Rows) -> Rows:
        """Makes each row one that its base allows."""
        bases = rows[:, BASE]
        rows = np.where((rows == 0) & ~self._may_be_none, self.own[bases], rows)
        rows = np.where(self._is_wrapped[bases], _as_wrapped[rows % bridge.DTYPE_SLOTS], rows)
        return np.asarray(rows * self._is_free[bases])

    def call(self, row: Row) -> Call:
        base = self.bases[row[BASE]]
        args = list(base.args)
        for slot in self.slots:
            choice, value = row[slot.column], args[slot.position]
            if slot.role is Role.SCALAR:
                value = self.numbers[choice]
            elif slot.role is Role.DTYPE:
                value = Name(DTYPE_NAMES[choice]) if choice else None
            elif isinstance(value, tuple):
                places = slot.item_places(value)
                value = tuple(
                    item.with_dtype(DTYPE_NAMES[choice]) if i in places else item
                    for i, item in enumerate(value)
                )
            elif isinstance(value, Tensor):
                value = value.with_dtype(DTYPE_NAMES[choice])
            elif value is not None:
                value = WRAPPED_NUMBERS[choice]
            args[slot.position] = value
        return Call(base.op, tuple(args))


def _wrapped_like(name: str) -> int:
    kind = "b8" if name == "b8" else {"i": "i64", "u": "i64", "c": "c128"}.get(name[0], "f64")
    return DTYPE_NUMBERS[kind]


_as_wrapped = np.resize(np.array([*map(_wrapped_like, DTYPE_NAMES)], CHOICE), bridge.DTYPE_SLOTS)
