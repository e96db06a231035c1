"""Random changes to a valid call. The changed call may be valid or not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from tinfer.prober import reshaping
from tinfer.prober.accidents import may_corrupt_the_heap
from tinfer.prober.adapting import adapt, with_outs
from tinfer.prober.calls import Call, Name, Tensor, Value, default_of, tensors_in
from tinfer.prober.eager import run
from tinfer.prober.relatives import functional_form
from tinfer.prober.reshaping import resized, with_tensor
from tinfer.tables.bindings import MEMORY_FORMATS
from tinfer.tables.schema import Parameter

_COMMON_DTYPES = ("f32", "f64", "bf16", "f16", "i64", "i32", "u8", "b8", "c64")
_DTYPES = (*_COMMON_DTYPES * 3, "i8", "i16", "c128", "c128", "c32", "u16", "u32", "u64", "f8e4m3fn")
_SIZES = (0, 1, 1, 2, 3, 4, 7, 11)
_SCALARS = (True, False, 0, 1, 2, -3, 0.5, 2.0, -1.5, 1 + 2j)
_FLOATS = (0.0, 0.5, 1.0, 2.0, -1.0)
_INTEGER_TYPES = ("int", "SymInt")


class Mutator:
    """Draws calls near the samples of one overload. Use it in a task, since it runs calls."""

    def __init__(
        self,
        samples: list[Call],
        random: Random,
        shapes: bool,
        dtypes: bool,
        must_not_run: Callable[[Call], bool] = may_corrupt_the_heap,
    ):
        self._samples, self._random, self._must_not_run = samples, random, must_not_run
        self._shapes, self._dtypes = shapes, dtypes

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _change_one(self, call: Call, change: Callable[[Tensor], Value]) -> Call:
        tensors = call.tensors()
        if not tensors:
            return call
        place = self._random.randrange(len(tensors))
        return with_tensor(call, place, change(tensors[place]))

    def _change_some(self, call: Call, change: Callable[[Tensor], Value]) -> Call:
        return call.map_tensors(change) if self._chance(0.4) else self._change_one(call, change)

    def _change_argument(
        self, call: Call, suits: Callable[[Parameter], bool], change: Callable[..., Value]
    ) -> Call:
        parameters = [parameter for parameter in call.schema.inputs if suits(parameter)]
        if not parameters:
            return call
        chosen = self._random.choice(parameters)
        return call.replace(**{chosen.name: change(chosen, call[chosen.name])})

    def _size_everywhere(self, call: Call) -> Call:
        sizes = [size for tensor in call.tensors() for size in tensor.sizes]
        if not sizes:
            return call
        old, new = self._random.choice(sizes), self._random.choice(_SIZES)
        return reshaping.with_size(call, old, new, in_numbers=old > 1 and self._chance(0.5))

    def _one_size(self, call: Call) -> Call:
        place, step = self._random.randrange(60), self._random.choice((-1, 1))
        new = self._random.choice((0, 1, 1, None, None))

        def change(tensor: Tensor) -> Tensor:
            sizes = list(tensor.sizes)
            if sizes:
                dim = place % len(sizes)
                sizes[dim] = max(sizes[dim] + step, 0) if new is None else new
            return resized(tensor, sizes)

        return self._change_some(call, change)

    def _rank(self, call: Call) -> Call:
        size = self._random.choice((1, 1, 2, 3))
        changes: tuple[Callable[[tuple[int, ...]], tuple[int, ...]], ...] = (
            lambda sizes: (size, *sizes),
            lambda sizes: (size, *sizes),
            lambda sizes: (*sizes, size),
            lambda sizes: sizes[1:],
            lambda sizes: sizes[:-1],
            lambda sizes: (),
        )
        change = self._random.choice(changes)
        return self._change_some(call, lambda tensor: resized(tensor, change(tensor.sizes)))

    def _new_shape(self, call: Call) -> Call:
        """Tensors that have the same sizes get the same new ones."""
        old = self._random.choice([tensor.sizes for tensor in call.tensors()] or [()])
        new = self._random.choices((1, 2, 2, 3, 4), k=self._random.randint(1, 5))
        return reshaping.with_sizes(call, old, new)

    def _integer(self, old: int) -> int:
        near = (old + 1, old + 1, old - 1, old - 1, -old, 2 * old, 0, 1, 2, 3, -1, -2, 5, -5)
        return max(-(2**63), min(self._random.choice(near), 2**63 - 1))

    def _integers(self, call: Call) -> Call:
        def change(parameter: Parameter, value: Value) -> Value:
            if not parameter.is_list:
                return self._integer(value or 0)
            items = list(value or ())
            if items and self._chance(0.7):
                place = self._random.randrange(len(items))
                items[place] = self._integer(items[place])
                return tuple(items)
            longer = (*items, self._integer(1))
            return self._random.choice((longer, longer, (*items[1:],), (*items[::-1],), ()))

        return self._change_argument(call, lambda p: p.base in _INTEGER_TYPES, change)

    def _option(self, call: Call) -> Call:
        def change(parameter: Parameter, value: Value) -> Value:
            if parameter.base == "bool" and parameter.is_list:
                return tuple(self._chance(0.5) for _ in value)
            if value is not None and parameter.is_optional and self._chance(0.4):
                return None
            if parameter.base == "bool":
                return not value
            if parameter.base == "MemoryFormat":
                return Name(self._random.choice(MEMORY_FORMATS))
            if parameter.base == "float" and not parameter.is_list:
                return self._random.choice(_FLOATS)
            if parameter.default is not None and self._chance(0.3):
                return default_of(parameter)
            return self._random.choice(self._samples)[parameter.name]

        fixed = ("Device", "Layout", "Generator", "ScalarType")
        return self._change_argument(
            call, lambda p: p.base not in fixed and p.name != "pin_memory", change
        )

    def _list_length(self, call: Call) -> Call:
        def change(_: Parameter, items: Value) -> Value:
            return items and self._random.choice((items[:-1], items[1:], items + items[-1:]))

        return self._change_argument(call, lambda p: p.is_list and p.is_tensor, change)

    def _layout(self, call: Call) -> Call:
        manner, seed = self._random.randrange(9), self._random.random()

        def change(tensor: Tensor) -> Tensor:
            order = Random(seed).sample(range(tensor.rank), tensor.rank)
            shuffled = reshaping.in_order(tensor, order)
            return (
                shuffled,
                shuffled,
                reshaping.transposed(tensor),
                reshaping.channels_last(tensor),
                reshaping.channels_last(tensor),
                reshaping.with_gaps(tensor),
                reshaping.with_gaps(shuffled),
                replace(tensor, offset=3),
                reshaping.expanded(tensor, order[:1]) if tensor.contents is None else tensor,
            )[manner]

        return self._change_some(call, change)

    def _dtype_everywhere(self, call: Call) -> Call:
        dtypes = [tensor.dtype for tensor in call.tensors()]
        new = self._random.choice(_DTYPES)
        return reshaping.with_dtype(call, dtypes[0], new) if dtypes else call

    def _one_dtype(self, call: Call) -> Call:
        def change(tensor: Tensor) -> Tensor:
            tensor = tensor.with_dtype(self._random.choice(_DTYPES))
            return resized(tensor, ()) if self._chance(0.15) else tensor

        return self._change_one(call, change)

    def _scalar_kind(self, call: Call) -> Call:
        def change(parameter: Parameter, value: Value) -> Value:
            if parameter.base == "ScalarType":
                return Name(self._random.choice(_DTYPES))
            if parameter.is_list:
                return value and tuple(self._random.choice(_SCALARS) for _ in value)
            return self._random.choice(_SCALARS)

        return self._change_argument(call, lambda p: p.base in ("Scalar", "ScalarType"), change)

    def _refit_outs(self, call: Call) -> Call:
        """Mostly gives the out= arguments what the changed inputs need, or empties them."""
        functional = functional_form(call.op) if call.schema.outs else None
        twin = next(adapt(call, functional), None) if functional and self._chance(0.85) else None
        results = run(twin).returns if twin and not self._must_not_run(twin) else ()
        if not results or not any(tensors_in(call.args)):
            return call
        contiguous, _, empty = with_outs(call, results)
        return empty if self._chance(0.3) else contiguous

    def _apply(self, call: Call, changes: Sequence[Callable[[Call], Call]]) -> Call:
        """One of the changes; most do not apply to every call."""
        for change in self._random.sample(changes, len(changes)):
            if (changed := change(call)) != call:
                return changed
        return call

    def draw(self) -> Call:
        call = self._random.choice(self._samples)
        geometry = [self._size_everywhere, self._one_size, self._rank, self._integers] * 2
        geometry += [self._new_shape, self._option, self._option, self._list_length]
        only_dtypes = self._dtypes and (not self._shapes or self._chance(0.35))
        if self._dtypes and self._chance(0.6 if only_dtypes else 0.3):
            call = self._dtype_everywhere(call)
        count = 0 if only_dtypes else self._random.choice((0, 1, 1, 1, 1, 2))
        for _ in range(count):
            call = self._apply(call, geometry)
        call = self._refit_outs(call)
        if only_dtypes:
            changes = [self._one_dtype, self._one_dtype, self._scalar_kind]
            return self._apply(call, changes) if self._chance(0.75) else call
        for _ in range(self._random.choice((0, 0, 1) if count else (1, 1, 2))):
            call = self._layout(call)
        return call
