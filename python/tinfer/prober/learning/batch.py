"""Evaluates terms and literals on many rows of a space at once."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinfer.native import Tag
from tinfer.prober.calls import Tensor, Value, dense_strides, tensors_in
from tinfer.prober.learning import bridge
from tinfer.prober.learning.bridge import DTYPE_SLOTS, Dtypes, Flags
from tinfer.prober.learning.domain import COMMON
from tinfer.prober.learning.space import BASE, DEFAULT, FIRST_SLOT, Role, Rows, Slot, Space, listed
from tinfer.tables.dtype_sets import DTYPE_NUMBERS
from tinfer.tables.dtype_syntax import OPERANDS, Condition, Literal, Measure, Member, Relation, Term

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">=": lambda left, right: ~(left < right),
}


def _number(value: Value) -> float:
    if isinstance(value, tuple):
        return _number(value[0]) if len(set(value)) == 1 else math.nan
    if isinstance(value, complex):
        return math.nan if value.imag else value.real
    return value if isinstance(value, int | float) else math.nan


def _sizes(value: Value) -> tuple[int, ...] | None:
    """Those of a tensor or a wrapped number, or a list itself."""
    if isinstance(value, Tensor):
        return value.sizes
    return value if value is None or isinstance(value, tuple) else ()


def _is_contiguous(tensor: Tensor) -> bool:
    steps = zip(tensor.sizes, tensor.strides, dense_strides(tensor.sizes), strict=True)
    return not tensor.numel or all(size == 1 or step == dense for size, step, dense in steps)


def quantity(term: Term, named: dict[str, Value]) -> float:
    """As the `measure_` functions of src/rules/kit/dtype_vocabulary.c."""
    if not term.operands:
        return _number(named[term.name]) if term.name in named else int(term.name)
    value = named[term.operands[0].name]
    sizes = None if isinstance(value, tuple) else _sizes(value)
    match term.name:
        case "wrapped":
            return isinstance(value, int | float | complex)
        case "contiguous":
            return not isinstance(value, Tensor) or _is_contiguous(value)
        case "same_sizes":
            return sizes is not None and sizes == _sizes(named[term.operands[1].name])
        case "ends_in":
            last = _sizes(named[term.operands[1].name])
            return sizes is not None and last is not None and sizes[::-1][: len(last)] == last[::-1]
        case "length" if isinstance(value, tuple):
            return len(value)
        case "product" if isinstance(value, tuple):
            return math.prod(size if size >= 0 else 2 for size in value)
        case "numel" if isinstance(value, tuple):
            return sum(tensor.numel for tensor in tensors_in(value))
        case "numel" if sizes is not None:
            return math.prod(sizes)
        case "rank" if sizes is not None:
            return len(sizes)
        case "size" if sizes is not None:
            dim = quantity(term.operands[1], named)
            return sizes[int(dim)] if -len(sizes) <= dim < len(sizes) else math.nan
        case "stride" if isinstance(value, Tensor):
            dim = quantity(term.operands[1], named)
            return value.strides[int(dim)] if -value.rank <= dim < value.rank else math.nan
        case "axis" if sizes is not None:
            dim = quantity(term.operands[1], named)
            return dim + max(len(sizes), 1) if dim < 0 else dim
        case "reduced" | "kept" if sizes is not None:
            given = named[term.operands[1].name]
            dims = (given,) if isinstance(given, int) else given or range(len(sizes))
            axes = {dim + len(sizes) * (dim < 0) for dim in dims}
            chosen = (s for i, s in enumerate(sizes) if (i in axes) == (term.name == "reduced"))
            return math.prod(chosen)
        case "item" if isinstance(value, tuple):
            index = int(term.operands[1].name)
            return _number(value[index]) if index < len(value) else math.nan
    return math.nan


def _any(flags: Iterable[Flags]) -> Flags:
    return reduce(operator.or_, flags)


class Measures:
    """Where each measure holds: by base, or for a Scalar by its number."""

    def __init__(self, space: Space):
        self._space = space
        self._named: list[dict[str, Value]] = []
        self.scalar_columns = {slot.parameter.name: slot.column for slot in space.scalar_slots}
        self._quantities: dict[Term, NDArray[np.float64]] = {}

    @property
    def named(self) -> list[dict[str, Value]]:
        self._named += (base.named() for base in self._space.bases[len(self._named) :])
        return self._named

    def _cases(self, term: Term) -> tuple[int, list[dict[str, Value]]]:
        if term.operands or term.name not in self.scalar_columns:
            return BASE, self.named
        return self.scalar_columns[term.name], [{term.name: n} for n in self._space.numbers]

    def table(self, measure: Measure) -> tuple[int, Flags]:
        """The column of a row that settles it, and the answer for each choice there."""
        term, compare = measure.term, _OPERATORS[measure.operator]
        column, cases = self._cases(term)
        if measure.value is None or isinstance(measure.value, str):
            return column, np.array([compare(named[term.name], measure.value) for named in cases])
        known = self._quantities.get(term, np.empty(0))
        if len(known) < len(cases):
            known = np.append(known, [quantity(term, named) for named in cases[len(known) :]])
            self._quantities[term] = known
        return column, compare(known, measure.value)

    def overflows(self, name: str) -> tuple[int, Flags]:
        """Likewise, at `choice * DTYPE_SLOTS + dtype`."""
        column = self.scalar_columns.get(name, BASE)
        numbers = [named[name] for named in self.named] if column == BASE else self._space.numbers
        return column, np.concatenate([bridge.overflows(number) for number in numbers])


class Batch:
    def __init__(self, space: Space, measures: Measures, rows: Rows):
        self.space, self.measures, self.rows = space, measures, rows
        self._slots: dict[str, list[Slot]] = {}
        for slot in space.slots:
            self._slots.setdefault(slot.parameter.name, []).append(slot)
        self._items: list[bridge.Values] = []
        self._dtypes: dict[Term, Dtypes] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def _values(self, slots: list[Slot]) -> bridge.Values:
        choices = self.rows[:, slots[0].column]
        if slots[0].role is Role.SCALAR:
            tags = np.array([bridge.NUMBER_TAGS.get(type(n), 0) for n in self.space.numbers])
            return bridge.tagged(tags[choices], choices)
        if slots[0].role is Role.DTYPE:
            return bridge.tagged((choices != 0) * int(Tag.DTYPE), choices)
        columns = [slot.column for slot in slots]
        standings = self.space.standings[:, columns][self.rows[:, BASE]]
        tensors = np.ascontiguousarray(bridge.tensor_values(self.rows[:, columns], standings))
        if slots[0].role is Role.TENSOR:
            return tensors[:, 0]
        self._items.append(tensors)
        return bridge.list_values(tensors)

    @cached_property
    def _arguments(self) -> tuple[list[str], int, bridge.Values, Dtypes]:
        lists = sum((len(slots) > 1) << i for i, slots in enumerate(self._slots.values()))
        args = np.empty((len(self), len(self._slots), 2), np.uint64)
        for i, slots in enumerate(self._slots.values()):
            args[:, i] = self._values(slots)
        return list(self._slots), lists, args, self.rows[:, DEFAULT].astype(np.uint8)

    def dtypes(self, term: Term) -> Dtypes:
        if term not in self._dtypes:
            if term.name in DTYPE_NUMBERS and term.name not in self._slots:
                self._dtypes[term] = np.full(len(self), DTYPE_NUMBERS[term.name], np.uint8)
            else:
                self._dtypes[term] = bridge.evaluate(str(term), *self._arguments)
        return self._dtypes[term]

    def is_list(self, term: Term) -> bool:
        return not term.operands and (
            len(self._slots.get(term.name, ())) > 1 or term.name == OPERANDS
        )

    def item_dtypes(self, term: Term) -> list[Dtypes]:
        """In a condition, a list stands for any of its items."""
        if not self.is_list(term):
            return [self.dtypes(term)]
        slots = self.space.dtype_slots if term.name == OPERANDS else self._slots[term.name]
        return [self.rows[:, slot.column].astype(np.uint8) for slot in slots]

    def _related(self, relation: Relation) -> Flags:
        right = self.dtypes(relation.right)
        if relation.verb == "overflows":
            column, table = self.measures.overflows(relation.left.name)
            lefts: list[NDArray[np.integer]] = [self.rows[:, column]]
        else:
            table = bridge.relations()[relation.verb]
            any_item = relation.verb == "differs from"
            lefts = [*self.item_dtypes(relation.left)] if any_item else [self.dtypes(relation.left)]
        return _any(table.take(left.astype(np.intp) * DTYPE_SLOTS + right) for left in lefts)

    def _member(self, member: Member) -> Flags:
        mask = member.mask & ~self.is_list(member.term)
        table = np.unpackbits(np.array([mask], "<u8").view(np.uint8), bitorder="little") != 0
        return _any(map(table.take, self.item_dtypes(member.term)))

    def holds(self, literal: Literal) -> Flags:
        if isinstance(literal, Relation):
            return self._related(literal)
        if isinstance(literal, Member):
            return self._member(literal)
        column, table = self.measures.table(literal)
        return table.take(self.rows[:, column])

    def _among(self, dtypes: list[int]) -> Flags:
        """For each dtype slot of each row."""
        table = np.zeros(DTYPE_SLOTS, np.bool_)
        table[dtypes] = True
        return table.take(self.rows[:, [slot.column for slot in self.space.dtype_slots]])

    def has_any(self, dtypes: list[int]) -> Flags:
        return np.asarray(self._among(dtypes).any(axis=1))

    def is_common(self) -> Flags:
        """Whether a call has only common dtypes, and elements in its first tensor."""
        return np.take(self.space.is_full, self.rows[:, BASE]) & self.has_only(COMMON)

    def has_an_empty_input(self) -> Flags:
        names = [parameter.name for parameter in self.space.schema.inputs]
        inputs = (tensors_in(tuple(base[name] for name in names)) for base in self.space.bases)
        return np.take([not all(t.numel for t in each) for each in inputs], self.rows[:, BASE])

    def has_only(self, dtypes: list[int]) -> Flags:
        return np.asarray(self._among([0, *dtypes]).all(axis=1))

    def is_like_base(self) -> Flags:
        """Whether the tensors that share a dtype in a call's base do so in the call, but for out=
        arguments that have the dtypes of the results."""
        own = self.space.own[self.rows[:, BASE]]
        holds = np.ones(len(self), np.bool_)
        for one, other in itertools.combinations((s.column for s in self.space.dtype_slots), 2):
            holds &= (own[:, one] != own[:, other]) | (self.rows[:, one] == self.rows[:, other])
        if fitting := self.space.fitting:
            holds |= np.array([each in fitting for each in listed(self.rows[:, FIRST_SLOT:])])
        return holds

    def satisfies(self, condition: Condition) -> Flags:
        holds = np.ones(len(self), np.bool_)
        for literal in condition:
            holds &= self.holds(literal)
        return holds

    def satisfies_any(self, conditions: list[Condition]) -> Flags:
        return _any([np.zeros(len(self), np.bool_), *map(self.satisfies, conditions)])
