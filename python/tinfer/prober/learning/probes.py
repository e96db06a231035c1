"""Which rows to try: planned sweeps first, then random neighbours of accepted calls."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.random import RandomState

from tinfer.prober.learning.domain import (
    COMMON,
    DEFAULTS,
    ODD_NUMBERS,
    ORDINARY,
    PAIRED,
    TELLING,
    USUAL_NUMBERS,
    kin_of,
    numbers_of,
)
from tinfer.prober.learning.space import BASE, CHOICE, DEFAULT, Role, Rows, Space
from tinfer.tables.dtype_sets import DTYPE_NUMBERS

_USUAL_CHOICES = range(1, 1 + len(USUAL_NUMBERS))
_ALL_CHOICES = range(1, 1 + len(USUAL_NUMBERS) + len(ODD_NUMBERS))
_STRANGERS = numbers_of("f64 i32 c64")
_MIXED = numbers_of("f32 f64 f16 bf16 c32 c64 c128 i32 i64 u8 b8")
_NARROW = numbers_of("b8 i32 f32")
_PROMOTED = numbers_of("i64 f32 c64")
_RARE = numbers_of("f8e4m3fn u16 c32")
_MOST_MIXED = 7
_STRANGERS_ON_A_VISIT = 4
_PARTNERS = {DTYPE_NUMBERS["f32"]: numbers_of("bf16 f64"), DTYPE_NUMBERS["i64"]: numbers_of("i32")}


def _varied(rows: Rows, columns: Sequence[int], choices: Sequence[int]) -> Rows:
    """Each row with each choice in all of these columns."""
    varied = np.repeat(rows, len(choices), axis=0)
    varied[:, list(columns)] = np.tile(np.array(choices, CHOICE), len(rows))[:, None]
    return varied


class Probes:
    def __init__(self, space: Space):
        self._space = space
        self._random = RandomState(0)
        self.columns = [slot.column for slot in space.dtype_slots]
        self._scalar_columns = [slot.column for slot in space.scalar_slots]
        self._options = [slot.column for slot in space.slots if slot.role is Role.DTYPE]
        self.dtypes = list(ORDINARY)

    def _own(self, base: int) -> Rows:
        return self._space.own[base : base + 1]

    def groups(self, base: int) -> list[list[int]]:
        """The columns that have the same dtype in a base, the largest group first."""
        own = self._space.own[base].tolist()
        counts = Counter(own[column] for column in self.columns if own[column])
        groups = [[c for c in self.columns if own[c] == dtype] for dtype, _ in counts.most_common()]
        return groups or [self._options]

    def uniform(self, base: int, dtypes: Sequence[int]) -> Rows:
        return self._space.settle(_varied(self._own(base), self.groups(base)[0], dtypes))

    def _singles(self, rows: Rows, dtypes: Sequence[int]) -> list[Rows]:
        return [_varied(rows, [column], dtypes) for column in self.columns]

    def _joined(self, parts: list[Rows]) -> Rows:
        return self._space.settle(np.concatenate(parts))

    def telling(self, base: int) -> Rows:
        """A few rows, the same for each base, whose outcomes differ if its dtype checks do."""
        own = self._own(base)
        parts = [self.uniform(base, TELLING)]
        parts += self._singles(own, _STRANGERS) * (len(self.columns) > 1)
        return self._joined(parts)

    def defaults(self, base: int) -> Rows:
        return _varied(self.uniform(base, TELLING[::2]), [DEFAULT], DEFAULTS)

    def thorough(self, base: int, in_pairs: bool) -> Rows:
        uniform = self.uniform(base, self.dtypes)
        parts = [self.everywhere(base, self.dtypes)]
        parts += [_varied(uniform, [column], [0]) for column in self._options]
        parts.append(self.defaults(base))
        for column in self._scalar_columns:
            parts.append(_varied(self.uniform(base, TELLING), [column], _USUAL_CHOICES))
        if len(self._scalar_columns) > 1:
            parts.append(_varied(self.uniform(base, TELLING), self._scalar_columns, _USUAL_CHOICES))
        if in_pairs:
            parts += self._promoted_outs(base) + self._pairs(base, uniform)
        return self._joined(parts)

    def rarities(self, base: int) -> Rows:
        """Dtypes that few kernels have, and that do not promote with all others: in each slot, in
        all slots but one, and beside each kind of Scalar."""
        uniform = self.uniform(base, _RARE)
        parts = [self.everywhere(base, _RARE), *self._singles(uniform, _PROMOTED)]
        parts += [_varied(uniform, [column], _USUAL_CHOICES) for column in self._scalar_columns]
        return self._joined(parts)

    def _promoted_outs(self, base: int) -> list[Rows]:
        """Each kind of Scalar beside narrow inputs, with the out= that the result may then need."""
        outs = [slot.column for slot in self._space.dtype_slots if slot.parameter.is_out]
        narrow = self.uniform(base, _NARROW)
        return [
            _varied(_varied(narrow, [column], _USUAL_CHOICES), outs, _PROMOTED)
            for column in (self._scalar_columns if outs else [])
        ]

    def everywhere(self, base: int, dtypes: Sequence[int]) -> Rows:
        """These dtypes in each slot and in each group."""
        own = self._own(base)
        parts = [_varied(own, group, dtypes) for group in self.groups(base)]
        return self._joined(parts + self._singles(own, dtypes))

    def _mixtures(self, base: int) -> list[Rows]:
        """Valid calls may differ from the base in many slots, as those of mixed precision do."""
        own, groups = self._own(base), self.groups(base)
        parts = [
            _varied(_varied(own, first, _MIXED), second, _MIXED)
            for first, second in itertools.combinations(groups[:3], 2)
        ]
        for group in filter(None, groups):
            columns = group[:_MOST_MIXED]
            subsets = np.array(list(itertools.product((False, True), repeat=len(columns))))
            for dtype in _PARTNERS.get(int(own[0, group[0]]), []) if len(group) > 2 else []:
                rows = np.repeat(own, len(subsets), axis=0)
                rows[:, columns] = np.where(subsets, dtype, own[:, columns])
                parts.append(rows)
        return parts

    def _pairs(self, base: int, uniform: Rows) -> list[Rows]:
        own = self._own(base)
        used = [column for column in self.columns if own[0, column] or column in self._options]
        parts = [_varied(uniform[: len(COMMON)], [c], _ALL_CHOICES) for c in self._scalar_columns]
        if len(used) == 2:
            return [*parts, _varied(_varied(own, used[:1], PAIRED), used[1:], PAIRED)]
        few = COMMON if len(used) <= 4 else TELLING[:5]
        parts += self._singles(self.uniform(base, few), few) + self._mixtures(base)
        for first, second in itertools.combinations(used[:4], 2):
            parts.append(_varied(own, [first, second], PAIRED))
        return parts

    def _draw(self, choices: Sequence[int], count: int) -> Rows:
        return np.array(choices, CHOICE)[self._random.randint(len(choices), size=count)]

    def _moved(self, rows: Rows, bases: Rows) -> Rows:
        """Each to its base, keeping what had been changed."""
        own = self._space.own
        moved = own[bases]
        keep = (rows != own[rows[:, BASE]]) & (moved != 0)
        keep[:, self._options] = True
        if self.columns:
            # An argument that only the new base has follows the first that it is like.
            lead = self.columns[0]
            follows = (rows == 0) & (moved == moved[:, [lead]]) & (moved != 0) & ~keep
            follows[:, [BASE, DEFAULT, *self._scalar_columns]] = False
            moved = np.where(follows, rows[:, [lead]], moved)
        return np.where(keep, rows, moved)

    def _mutated(self, rows: Rows, share: float) -> Rows:
        count, random = len(rows), self._random
        rows, index = rows.copy(), np.arange(len(rows))
        manner = np.where(random.random_sample(count) < share, random.randint(10, size=count), -1)
        if self.columns:
            column = self._draw(self.columns, count)
            dtype = self._draw(COMMON * 2 + self.dtypes + [0] * len(self._options) * 4, count)
            dtype = np.where(manner == 0, rows[index, self._draw(self.columns, count)], dtype)
            alike = np.zeros_like(rows, np.bool_)
            alike[:, self.columns] = rows[:, self.columns] == rows[index, column][:, None]
            alike &= ((manner >= 1) & (manner <= 3))[:, None]
            alike[index, column] = (manner >= 0) & (manner <= (6 if self._scalar_columns else 8))
            rows = np.where(alike, dtype[:, None], rows)
        if self._scalar_columns:
            chosen = index[(manner == 7) | (manner == 8)]
            numbers = self._draw([*_USUAL_CHOICES, *_USUAL_CHOICES, *_ALL_CHOICES], len(chosen))
            rows[chosen, self._draw(self._scalar_columns, len(chosen))] = numbers
        rows[manner == 9, DEFAULT] = self._draw(DEFAULTS + DEFAULTS[1:2], int((manner == 9).sum()))
        return rows

    def some(self, rows: Rows, count: int | None) -> Rows:
        """In a random order; None is all."""
        return rows[self._random.permutation(len(rows))[:count]]

    def around(self, witnesses: Rows, bases: Sequence[int], count: int) -> Rows:
        """Each witness with each choice in each slot, with each dtype in all the slots that share
        one, and at `count` of the bases."""
        parts = self._singles(witnesses, self.dtypes + [0] * bool(self._options))
        parts += [_varied(witnesses, [column], _ALL_CHOICES) for column in self._scalar_columns]
        for i, row in enumerate(witnesses.tolist()):
            for dtype in dict.fromkeys(row[column] for column in self.columns if row[column]):
                alike = [column for column in self.columns if row[column] == dtype]
                parts.append(_varied(witnesses[i : i + 1], alike, self.dtypes))
        places = self._draw(bases, count * len(witnesses))
        return self._joined([*parts, self._moved(np.repeat(witnesses, count, axis=0), places)])

    def visits(self, bases: Sequence[int], models: Sequence[Rows]) -> Rows:
        """At each base: a dtype of each kind, a few mixtures, and one row of each of `models`."""
        places = np.array(bases, CHOICE)
        own = self._space.own[places]
        leading = np.zeros_like(own, np.bool_)
        for i, base in enumerate(bases):
            leading[i, self.groups(base)[0]] = True
        parts = [own]
        for dtype in TELLING:
            parts.append(np.where(leading, self._draw(kin_of(dtype), len(own))[:, None], own))
        for _ in range(min(len(self.columns), _STRANGERS_ON_A_VISIT) * (len(self.columns) > 1)):
            parts.append(own.copy())
            columns = self._draw(self.columns, len(own))
            parts[-1][np.arange(len(own)), columns] = self._draw(COMMON + ORDINARY, len(own))
        for rows in filter(len, models):
            parts.append(self._moved(rows[self._random.randint(len(rows), size=len(own))], places))
        return self._joined(parts)

    def neighbours(self, accepted: Rows, bases: Sequence[int], count: int) -> Rows:
        """Accepted calls with a few changes. A base is as likely as it is frequent in `bases`."""
        rows = accepted[self._random.randint(len(accepted), size=count)]
        stay = count // 4
        rows = np.concatenate(
            [rows[:stay], self._moved(rows[stay:], self._draw(bases, count - stay))]
        )
        for share in (0.9, 0.5, 0.2):
            rows = self._mutated(rows, share)
        return self._space.settle(rows)
