"""The measures that might tell a kernel's paths apart, each with a cost."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

from tinfer.prober.learning.batch import Measures
from tinfer.prober.learning.space import Space
from tinfer.tables.dtype_syntax import Measure, Term
from tinfer.tables.schema import Parameter

# Numbers that choose a kernel.
_CHOICES = ("reduction", "mode", "p", "ord", "n", "exponent", "k", "edge_order", "padding_mode")
# Limits that are cut to whole numbers before their sign is checked.
_TRUNCATED = ("min_val", "max_val")
_SIZES = ("size", "shape", "output_size", "input_sizes", "normalized_shape", "repeats")
_SHAPES = ("size", "shape", "input_size")


def _apply(name: str, *operands: Term) -> Term:
    return Term(name, operands)


class Circumstances:
    def __init__(self, space: Space, measures: Measures):
        self._space, self._measures = space, measures
        self._leading = [p.name for p in space.schema.inputs if p.is_tensor][:2]
        self._has_output_sizes = any(
            p.name == "output_size" and p.is_list for p in space.schema.inputs
        )

    def _tests_along_dim(self, tensor: Term) -> Iterator[tuple[Measure, float]]:
        dim = next((p for p in self._space.schema.arguments if p.name == "dim"), None)
        if dim is None or not dim.plain_type.startswith("int") or tensor.name not in self._leading:
            return
        for name in ("reduced", "kept"):
            count = _apply(name, tensor, Term("dim"))
            yield from ((Measure(count, "==", 1), 4.2), (Measure(count, "<", 2), 4.3))
        if not dim.is_list:
            yield from (
                (Measure(_apply("axis", tensor, Term("dim")), "==", n), 4.6) for n in (0, 1)
            )

    def _tests(self, parameter: Parameter) -> Iterator[tuple[Measure, float]]:
        """Those with `==` and `<`; the others are their opposites."""
        name = Term(parameter.name)
        values = [named[parameter.name] for named in self._measures.named]

        def equal(term: Term, numbers: Iterable[float], cost: float) -> list[tuple[Measure, float]]:
            return [(Measure(term, "==", number), cost) for number in numbers]

        if parameter.is_optional:
            yield Measure(name, "==", None), 2.0
        if parameter.is_tensor:
            yield from equal(_apply("numel", name), [0], 2.5 + parameter.is_out)
        if parameter.is_list:
            yield from equal(_apply("length", name), [0, 1], 4.0)
            yield Measure(_apply("length", name), "<", 3), 5.0
        match parameter.plain_type.removesuffix("?"):
            case "Tensor":
                rank, numel = _apply("rank", name), _apply("numel", name)
                yield Measure(_apply("wrapped", name), "==", True), 3.0
                yield from equal(rank, [0], 3.0) + equal(numel, [1], 3.5)
                yield Measure(numel, "<", 2), 3.6
                yield Measure(_apply("contiguous", name), "==", True), 4.5
                for other in self._space.schema.arguments[
                    self._space.schema.positions[name.name] + 1 :
                ][:2]:
                    is_shape = other.plain_type == "int[]" and other.name in _SHAPES
                    if is_shape or (other.plain_type == "Tensor" and not other.is_out):
                        yield Measure(_apply("same_sizes", name, Term(other.name)), "==", True), 4.8
                yield from equal(rank, [1, 2], 5.0)
                yield from ((Measure(rank, "<", most), 5.0) for most in (2, 3, 4, 5))
                dims = [(Term("dim"), 4.0)] * ("dim" in self._space.schema.positions)
                for dim, cost in [*dims, (Term("-1"), 5.0), (Term("0"), 5.5), (Term("-2"), 6.0)]:
                    size = _apply("size", name, dim)
                    yield from equal(size, [0], cost) + equal(size, [1], cost + 1)
                    yield Measure(size, "<", 2), cost + 1
                yield from self._tests_along_dim(name)
                # Along a dim that is expanded, there is nothing to sort.
                if parameter.name in self._leading[:1] and "sort" in self._space.schema.name:
                    yield from equal(
                        _apply("stride", name, dims[0][0] if dims else Term("0")), [0], 3.0
                    )
                if parameter.name in self._leading and self._has_output_sizes:
                    yield Measure(_apply("ends_in", name, Term("output_size")), "==", True), 4.0
            case "bool":
                yield Measure(name, "==", True), 2.0
            case "bool[]":
                for index in range(parameter.fixed_length):
                    yield Measure(_apply("item", name, Term(str(index))), "==", True), 2.5
                yield Measure(name, "==", False), 2.6
            case "str":
                modes = sorted({value for value in values if value and value.isidentifier()})
                yield from ((Measure(name, "==", mode), 2.2) for mode in modes)
            case "int" | "float" | "Scalar" | "int[]":
                is_choice = parameter.name in _CHOICES
                cost = 3.0 if is_choice else 6.0 if "dim" in parameter.name else 4.5
                yield from [*equal(name, [0, 1], cost), (Measure(name, "<", 0), cost)]
                if parameter.is_list and parameter.name in _SIZES:
                    yield from equal(_apply("product", name), [0, 1], 3.0)
                if parameter.base == "int" and not parameter.is_list:
                    yield Measure(name, "<", 2), cost + 1
                if parameter.name in _TRUNCATED:
                    yield from ((Measure(name, operator, -1), 3.0) for operator in ("==", "<"))
                if is_choice:
                    yield from equal(
                        name, [2, -1, 3, math.inf, -math.inf, 0.5, -0.5, -2], cost + 0.5
                    )
                    yield from ((Measure(name, "<", most), cost + 1) for most in (1, 2, 3))

    @cached_property
    def _all_tests(self) -> list[tuple[Measure, float]]:
        tests = (test for p in self._space.schema.arguments for test in self._tests(p))
        return sorted(tests, key=lambda test: test[1])

    def telling(self) -> list[tuple[Measure, float]]:
        """The cheapest of each set of measures that hold in the same calls."""
        found: dict[tuple[int, bytes], tuple[Measure, float]] = {}
        for measure, cost in self._all_tests:
            column, holds = self._measures.table(measure)
            if holds.any() and not holds.all() and (column, holds.tobytes()) not in found:
                found[column, holds.tobytes()] = measure, cost
                found.setdefault((column, (~holds).tobytes()), (_opposite(measure), cost))
        return list(found.values())


def _opposite(measure: Measure) -> Measure:
    return Measure(measure.term, "!=" if measure.operator == "==" else ">=", measure.value)
