"""Finds short conditions that hold in some observed calls and in none of certain others.

Sets of observations are the bits of Python integers.
"""

import math
import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinfer.prober.learning.batch import Batch
from tinfer.prober.learning.bridge import Flags
from tinfer.prober.learning.candidates import Candidates, Costed
from tinfer.prober.learning.diligence import Diligence
from tinfer.prober.learning.domain import KINDS, kin_of, mask_of
from tinfer.tables.dtype_sets import describe_set
from tinfer.tables.dtype_syntax import Condition, Literal, Measure, Member, Term

_MOST_LITERALS, _MOST_DTYPE_CLAUSES, _MOST_COST = 5, 3, 16
_BEAM_WIDTH = 5
_MANY_ATOMS = 250
_MEMBER_COST = 1.8
_LINE_COST = 5.0
_PARTS = 1 << 24

_set_text = cache(describe_set)


def bits_of(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def flags_of(bits: int, count: int) -> Flags:
    data = np.frombuffer(bits.to_bytes(-(-count // 8), "little"), np.uint8)
    return np.unpackbits(data, count=count, bitorder="little").view(np.bool_)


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


def union(sets: Iterable[int]) -> int:
    return reduce(operator.or_, sets, 0)


def without_redundant(findings: list[Finding], needed: int) -> list[Finding]:
    for finding in sorted(findings, key=lambda each: (each.bits & needed).bit_count()):
        others = [other for other in findings if other is not finding]
        if not finding.bits & needed & ~union(other.bits for other in others):
            findings = others
    return findings


def _common(atoms: tuple[_Atom, ...], bits: int) -> int:
    for atom in atoms:
        bits &= atom.bits
    return bits


class Search:
    def __init__(self, batch: Batch, candidates: Candidates, results: list[Term]):
        """Of terms that agree so far, that of a result is the likeliest."""
        self._batch = batch
        self.effort = 0  # literals tried: a measure of time that is the same on every machine
        self._everything = (1 << len(batch)) - 1
        self._terms = self._distinct_terms(candidates.condition_terms, results)
        self._where = {term: self._bits_by_dtype(term) for term in self._terms}
        literals: list[tuple[Literal, float]] = [*candidates.relations(self._terms)]
        literals += candidates.circumstances.telling()
        found: dict[int, _Atom] = {}
        for literal, cost in sorted(literals, key=lambda item: item[1]):
            bits = bits_of(batch.holds(literal))
            if bits not in found and 0 < bits < self._everything:
                found[bits] = _Atom(bits, cost, literal)
        self._literals = list(found.values())
        self.effort += 4 * len(literals)
        self._catch_alls = [
            _Atom(bits_of(batch.holds(each)), 2.0, each) for each in candidates.catch_alls
        ]

    def _distinct_terms(self, costs: Costed, results: list[Term]) -> Costed:
        found: dict[object, Term] = {}
        terms = costs | {
            term: costs[term] - 0.1 for term in results if term.operands and term in costs
        }
        for term in sorted(terms, key=terms.__getitem__):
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

    def _without_bystanders(
        self, term: Term, dtypes: tuple[int, ...], wanted: int
    ) -> tuple[int, ...]:
        """Items of a list that were only ever seen beside others of the set."""
        where = self._where[term]
        for dtype in sorted(dtypes, key=lambda dtype: (where[dtype] & wanted).bit_count()):
            others = tuple(each for each in dtypes if each != dtype)
            if not where[dtype] & wanted & ~union(where[each] for each in others):
                dtypes = others
        return dtypes

    def _widened(self, atoms: tuple[_Atom, ...], goal: Goal) -> tuple[_Atom, ...]:
        """With each set of dtypes as large as the evidence makes it, the last first."""
        for i in reversed(range(len(atoms))):
            term = atoms[i].subject
            if isinstance(term, Term):
                rest = _common(atoms[:i] + atoms[i + 1 :], self._everything)
                barred, wanted = goal.barred & rest, goal.wanted & rest
                where = self._where[term].items()
                dtypes = tuple([d for d, bits in where if bits & wanted and not bits & barred])
                if self._batch.is_list(term):
                    dtypes = self._without_bystanders(term, dtypes, wanted)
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
        measures = [atom for atom in atoms if isinstance(atom.subject, Measure)]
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
                used = [atom.subject for atom in start if not isinstance(atom.subject, Measure)]
                for atom in measures if len(used) == _MOST_DTYPE_CLAUSES else atoms:
                    total = cost + atom.cost
                    if total > _MOST_COST or ceiling <= best_score * (_LINE_COST + total):
                        break
                    left = barred & atom.bits
                    if left == barred or (not left and atom.subject is closed):
                        continue
                    if atom.dtypes and any(atom.subject is subject for subject in used):
                        continue
                    if not left:
                        closed = atom.subject
                        whole = self._widened((*start, atom), goal)
                        score = self._score(_common(whole, self._everything), total, goal)
                        if score > best_score:
                            best, best_score = whole, score
                    elif ceiling > best_score * (_LINE_COST + total + _MEMBER_COST):
                        kept = (cluster & atom.bits).bit_count()
                        gain = kept * math.log(kept / (kept + left.bit_count()) / odds)
                        rank = round(gain / (_LINE_COST + total), 6)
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
        """Sets take in dtypes of which nothing is known, if they are kin or give it a name."""
        remaining = list(atoms)
        for i, atom in enumerate(atoms):
            if not isinstance(atom.subject, Term):
                yield atom.subject
                continue
            rest = _common((*remaining[:i], *remaining[i + 1 :]), goal.barred | goal.shunned)
            outside = [d for d, bits in self._where[atom.subject].items() if bits & rest]
            kin = [kin_of(dtype) for dtype in atom.dtypes]
            alike = (dtype for group in kin if not set(group) & set(outside) for dtype in group)
            inside = mask_of([*atom.dtypes, *alike])
            if 0 in self._where[atom.subject]:
                outside.append(0)
            member = Member(atom.subject, _set_text(inside, mask_of(outside) & ~inside))
            remaining[i] = atom._replace(bits=bits_of(self._batch.holds(member)))
            yield member

    def _with_kin(self, atom: _Atom) -> _Atom:
        if not isinstance(atom.subject, Term):
            return atom
        dtypes = {each for dtype in atom.dtypes for each in kin_of(dtype)}
        return self._member(atom.subject, tuple(sorted(dtypes & self._where[atom.subject].keys())))

    def enclose(
        self, cluster: int, losses: NDArray[np.float32], line_loss: float, diligence: Diligence
    ) -> Finding:
        """A short condition that holds in the first call of the cluster and in most others, and in
        few that have `losses`. A clause must gain much, since a coincidence would let errors by."""
        seed, count = cluster & -cluster, len(self._batch)
        atoms = [
            *map(self._with_kin, self._atoms_at(seed, Goal(cluster, cluster, self._everything)))
        ]
        atoms += (atom for atom in self._catch_alls if atom.bits & seed)
        if not atoms:
            return Finding((), self._everything)
        self.effort += 4 * len(atoms)
        holds = np.array([flags_of(atom.bits, count) for atom in atoms])
        costs = 1 + np.array([atom.cost for atom in atoms]) / _LINE_COST
        inside, lost = np.flatnonzero(flags_of(cluster, count)), np.flatnonzero(losses)
        # In whole numbers, so that sums are the same on every machine.
        weights = (losses * _PARTS).astype(np.int32)
        chosen: list[_Atom] = []
        merit = 0.0
        while len(chosen) < diligence.clauses_of_a_doubt:
            shares = holds[:, inside].sum(axis=1) / cluster.bit_count()
            given_up = holds[:, lost] @ weights[lost] / _PARTS
            merits = shares**diligence.cohesion / (line_loss + given_up)
            best = int(np.argmax(merits / costs))
            if merits[best] / costs[best] <= merit:
                break
            chosen.append(atoms[best])
            merit, inside, lost = merits[best], inside[holds[best, inside]], lost[holds[best, lost]]
        spared = self._everything & ~_common(tuple(chosen), self._everything)
        return self._finding(tuple(chosen), Goal(cluster, cluster, spared))

    def find(self, goal: Goal, only_measures: bool = False) -> Finding:
        """A condition that holds in the first call of the cluster, and in as many as it can."""
        choice = self._atoms_at(goal.cluster & -goal.cluster, goal)
        choice = [each for each in choice if isinstance(each.subject, Measure) or not only_measures]
        atoms = self._best_atoms(choice, goal)
        if not atoms:
            return Finding((), self._everything)
        goal = Goal(
            goal.cluster, goal.wanted, goal.barred & ~_common(atoms, goal.barred), goal.shunned
        )
        return self._finding(self._widened(self._without_needless(atoms, goal), goal), goal)

    def _finding(self, atoms: tuple[_Atom, ...], goal: Goal) -> Finding:
        literals = self._written(atoms, goal)
        condition = tuple(sorted(literals, key=lambda literal: isinstance(literal, Measure)))
        return Finding(condition, bits_of(self._batch.satisfies(condition)))
