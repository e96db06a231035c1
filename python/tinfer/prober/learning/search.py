"""Finds short conditions that hold in some observed calls and in none of certain others.

Sets of observations are the bits of Python integers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Flags
from tinfer.prober.learning.candidates import Candidates, Costed
from tinfer.prober.learning.domain import KINDS, mask_of
from tinfer.tables.dtype_sets import describe_set
from tinfer.tables.dtype_syntax import Condition, Literal, Measure, Member, Term

_MOST_LITERALS = 5
_BEAM_WIDTH = 5
_MANY_ATOMS = 250
_MEMBER_COST = 1.8
_LINE_COST = 5.0

_set_text = cache(describe_set)


def bits_of(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class _Atom(NamedTuple):
    """A literal. For a term, its set of dtypes is still open."""

    bits: int
    cost: float
    subject: Literal | Term
    dtypes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Goal:
    cluster: int  # calls that seem to have one cause, which one condition should cover
    wanted: int  # these and others that it is good to cover
    barred: int
    shunned: int = 0  # better left out


@dataclass(frozen=True)
class Finding:
    condition: Condition
    bits: int  # where it holds, which is in barred calls too when nothing tells them apart
    cost: float = 0


def _common(atoms: tuple[_Atom, ...], bits: int) -> int:
    for atom in atoms:
        bits &= atom.bits
    return bits


class Search:
    def __init__(self, batch: Batch, candidates: Candidates):
        self._batch = batch
        self.effort = 0  # literals tried: a measure of time that is the same on every machine
        self._everything = (1 << len(batch)) - 1
        self._terms = self._distinct_terms(candidates.condition_terms)
        self._where = {term: self._bits_by_dtype(term) for term in self._terms}
        literals: list[tuple[Literal, float]] = [*candidates.relations(self._terms)]
        literals += candidates.measures
        found: dict[int, _Atom] = {}
        for literal, cost in sorted(literals, key=lambda item: item[1]):
            bits = bits_of(batch.holds(literal))
            if bits not in found and 0 < bits < self._everything:
                found[bits] = _Atom(bits, cost, literal)
        self._literals = list(found.values())

    def _distinct_terms(self, terms: Costed) -> Costed:
        found: dict[object, Term] = {}
        for term in terms:
            is_list = self._batch.is_list(term)
            found.setdefault(term if is_list else self._batch.dtypes(term).tobytes(), term)
        return {term: terms[term] for term in found.values()}

    def _bits_by_dtype(self, term: Term) -> dict[int, int]:
        where: dict[int, int] = {}
        for dtypes in self._batch.item_dtypes(term):
            present = np.flatnonzero(np.bincount(dtypes)).astype(np.uint8)
            rows = np.packbits(present[:, None] == dtypes, axis=1, bitorder="little")
            for dtype, row in zip(present.tolist(), rows, strict=True):
                where[dtype] = where.get(dtype, 0) | int.from_bytes(row.tobytes(), "little")
        if self._batch.is_list(term):
            where.pop(0, None)
        return where

    def _member(self, term: Term, dtypes: tuple[int, ...]) -> _Atom:
        bits, where = 0, self._where[term]
        for dtype in dtypes:
            bits |= where[dtype]
        return _Atom(bits, _MEMBER_COST + self._terms[term], term, dtypes)

    def _atoms_at(self, seed: int, goal: Goal) -> list[_Atom]:
        """The literals that hold in the seed and rule out something."""
        atoms = [atom for atom in self._literals if atom.bits & seed]
        for term, where in self._where.items():
            hull = tuple(dtype for dtype, bits in where.items() if bits & goal.cluster)
            own = [dtype for dtype in hull if where[dtype] & seed]
            sets = [hull, *((dtype,) for dtype in own)]
            sets += (tuple(d for d in hull if d in kind) for kind in KINDS if set(own) & set(kind))
            atoms += (self._member(term, dtypes) for dtypes in dict.fromkeys(sets) if own)
        useful = (atom for atom in atoms if goal.barred & atom.bits != goal.barred)
        return sorted(useful, key=lambda atom: atom.cost)

    def _widened(self, atoms: tuple[_Atom, ...], goal: Goal) -> tuple[_Atom, ...]:
        """With each set of dtypes as large as the evidence makes it, the last first."""
        for i in reversed(range(len(atoms))):
            term = atoms[i].subject
            if isinstance(term, Term):
                rest = _common(atoms[:i] + atoms[i + 1 :], self._everything)
                barred, wanted = goal.barred & rest, goal.wanted & rest
                where = self._where[term].items()
                dtypes = tuple([d for d, bits in where if bits & wanted and not bits & barred])
                atoms = (*atoms[:i], self._member(term, dtypes), *atoms[i + 1 :])
        return atoms

    def _score(self, bits: int, cost: float, goal: Goal) -> float:
        share = (bits & goal.cluster).bit_count() / goal.cluster.bit_count()
        share += 0.05 * (share == 1)
        share += 0.05 * (bits & goal.wanted).bit_count() / goal.wanted.bit_count()
        return share**4 / (_LINE_COST + cost) * (0.9 if bits & goal.shunned else 1)

    def _best_atoms(self, atoms: list[_Atom], goal: Goal) -> tuple[_Atom, ...]:
        """A beam search, which ranks unfinished conditions by their information gain."""
        best: tuple[_Atom, ...] = ()
        best_score = 0.0
        beam: list[tuple[_Atom, ...]] = [()]
        odds = goal.cluster.bit_count() / (goal.cluster | goal.barred).bit_count()
        for _ in range(_MOST_LITERALS):
            unfinished: dict[int, tuple[float, tuple[_Atom, ...]]] = {}
            for start in beam:
                bits, cost = _common(start, self._everything), sum(atom.cost for atom in start)
                barred, cluster = goal.barred & bits, goal.cluster & bits
                ceiling = self._score(bits & ~goal.shunned, 0, goal) * _LINE_COST
                closed = None
                self.effort += len(atoms)
                for atom in atoms:
                    if ceiling <= best_score * (_LINE_COST + cost + atom.cost):
                        break
                    left = barred & atom.bits
                    if left == barred or (not left and atom.subject is closed):
                        continue
                    if not left:
                        closed = atom.subject
                        whole = self._widened((*start, atom), goal)
                        score = self._score(
                            _common(whole, self._everything), cost + atom.cost, goal
                        )
                        if score > best_score:
                            best, best_score = whole, score
                    elif ceiling > best_score * (_LINE_COST + cost + atom.cost + _MEMBER_COST):
                        kept = (cluster & atom.bits).bit_count()
                        gain = kept * math.log(kept / (kept + left.bit_count()) / odds)
                        rank = round(gain / (_LINE_COST + cost + atom.cost), 6)
                        if rank > unfinished.get(bits & atom.bits, (-math.inf,))[0]:
                            unfinished[bits & atom.bits] = rank, (*start, atom)
            ranked = sorted(unfinished.values(), key=lambda item: -item[0])
            if not ranked:
                break
            beam = [start for _, start in ranked[: _BEAM_WIDTH if len(atoms) < _MANY_ATOMS else 2]]
        return best or beam[0]

    def _without_needless(self, atoms: tuple[_Atom, ...], goal: Goal) -> tuple[_Atom, ...]:
        for atom in sorted(atoms, key=lambda atom: -atom.cost):
            others = tuple(other for other in atoms if other is not atom)
            if others and not _common(others, goal.barred):
                atoms = others
        return atoms

    def _written(self, atoms: tuple[_Atom, ...], goal: Goal) -> Iterator[Literal]:
        """Sets take in the dtypes of which nothing is known, where that gives them a name."""
        remaining = list(atoms)
        for i, atom in enumerate(atoms):
            if not isinstance(atom.subject, Term):
                yield atom.subject
                continue
            rest = _common((*remaining[:i], *remaining[i + 1 :]), goal.barred | goal.shunned)
            outside = [d for d, bits in self._where[atom.subject].items() if bits & rest]
            inside = mask_of(list(atom.dtypes))
            if 0 in self._where[atom.subject]:
                outside.append(0)
            member = Member(atom.subject, _set_text(inside, mask_of(outside) & ~inside))
            remaining[i] = atom._replace(bits=bits_of(self._batch.holds(member)))
            yield member

    def find(self, goal: Goal) -> Finding:
        """A condition that holds in the first call of the cluster, and in as many as it can."""
        seed = goal.cluster & -goal.cluster
        atoms = self._best_atoms(self._atoms_at(seed, goal), goal)
        if not atoms:
            return Finding((), self._everything)
        goal = Goal(
            goal.cluster, goal.wanted, goal.barred & ~_common(atoms, goal.barred), goal.shunned
        )
        atoms = self._widened(self._without_needless(atoms, goal), goal)
        literals = self._written(atoms, goal)
        condition = tuple(sorted(literals, key=lambda literal: isinstance(literal, Measure)))
        return Finding(
            condition, bits_of(self._batch.satisfies(condition)), sum(a.cost for a in atoms)
        )
