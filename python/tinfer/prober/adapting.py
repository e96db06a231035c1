"""Candidate calls of one overload, made from the calls of a related one or from its schema."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from tinfer.prober.calls import Call, Name, Tensor, Value, default_of, dense, tensors_in
from tinfer.prober.outcomes import Output
from tinfer.prober.reshaping import resized
from tinfer.prober.schemas import schema_of
from tinfer.tables.schema import Parameter

_GUESSED_SIZES = ((2, 3), (3, 3), (3,), (2, 3, 4), (2, 2, 4, 4), (2, 2, 4, 4, 4), ())
_GUESSED_DTYPES = ("f32", "i64", "c64", "b8")
_GUESSES: dict[str, tuple[Value, ...]] = {
    "int": (1, 0, 2),
    "SymInt": (1, 0, 2),
    "float": (0.5, 1.0),
    "bool": (False, True),
    "Scalar": (2, 0.5),
    "ScalarType": (Name("f32"), Name("f64"), Name("i64")),
    "Device": (Name("cpu"),),
    "Layout": (Name("strided"),),
    "MemoryFormat": (Name("contiguous_format"),),
}


def _guesses(parameter: Parameter, like: Tensor) -> tuple[Value, ...]:
    """Values to try for a parameter, in a call whose tensors are like this one."""
    if parameter.default is not None:
        return (default_of(parameter),)
    items = (like,) if parameter.is_tensor else _GUESSES.get(parameter.base, ())
    if parameter.is_list:
        length = parameter.fixed_length or 1 + parameter.is_tensor
        sizes = [like.sizes] if "size" in parameter.name or "shape" in parameter.name else []
        items = (*sizes, *((item,) * length for item in items))
    return (None, *items) if parameter.is_optional else items


def _complete(key: str, named: dict[str, Value], like: Tensor, most: int) -> Iterator[Call]:
    choices = [
        (named[p.name],) if p.name in named else _guesses(p, like) for p in schema_of(key).arguments
    ]
    return (Call(key, args) for args in itertools.islice(itertools.product(*choices), most))


def guesses(key: str) -> Iterator[list[Call]]:
    """Groups of candidates; one valid call from each group is enough."""
    for sizes in _GUESSED_SIZES:
        likes = (dense(dtype, sizes) for dtype in _GUESSED_DTYPES)
        yield list(dict.fromkeys(call for like in likes for call in _complete(key, {}, like, 6)))


def _convert(value: Value, parameter: Parameter, is_item: bool = False) -> Value:
    """The value as one of the parameter's type. Raises TypeError when there is none like it."""
    if value is None and (parameter.has_optional_items if is_item else parameter.is_optional):
        return None
    if parameter.is_list and not is_item:
        items = value if isinstance(value, tuple) else (value,) * (parameter.fixed_length or 1)
        return tuple(_convert(item, parameter, is_item=True) for item in items)
    is_number = isinstance(value, int | float | complex)
    match parameter.base, value:
        case "Tensor" | "Storage", Tensor():
            return value
        case "Tensor", _ if is_number:
            return dense({bool: "b8", int: "i64"}.get(type(value), "f32"), ())
        case "Scalar" | "float", Tensor():
            return 0.5 if parameter.base == "float" or value.dtype == "f32" else 1
        case _, (item,):
            return _convert(item, parameter, is_item)
        case "float", int() | float():
            return float(value)
        case ("bool", bool()) | ("int" | "SymInt", int()) | ("str", str()):
            return value
        case "Scalar", _ if is_number:
            return value
        case "ScalarType" | "Device" | "Layout" | "MemoryFormat", Name():
            return value
    raise TypeError


def adapt(donor: Call, key: str) -> Iterator[Call]:
    """Calls of `key` with the donor's inputs, matched by name or else by place."""
    schema, given = schema_of(key), donor.schema.inputs
    named: dict[str, Value] = {}
    for place, parameter in enumerate(schema.inputs):
        name = parameter.name
        if name not in donor.schema.positions and place < len(given):
            name = name if given[place].name in schema.positions else given[place].name
        try:
            named[parameter.name] = _convert(donor[name], parameter)
        except (KeyError, TypeError):
            continue
    first = next(iter(donor.tensors()), dense("f32", (2, 3)))
    named |= {out.name: (dense(first.dtype, [0]),) for out in schema.outs if out.is_list}
    named |= {out.name: dense(first.dtype, [0]) for out in schema.outs if not out.is_list}
    return _complete(key, named, dense(first.dtype, first.sizes), 6)


def with_outs(call: Call, results: tuple[Value, ...]) -> Iterator[Call]:
    """The call with out= arguments for the results of its functional form: contiguous ones, else
    with the results' strides, else empty."""

    def out(result: Value, manner: int) -> Value:
        if isinstance(result, tuple):
            return tuple(out(item, manner) for item in result)
        if not isinstance(result, Output):
            return dense(next(tensors_in(call.args)).dtype, [0])
        tensor = result.as_argument()
        strided = replace(tensor, offset=0)
        return (resized(tensor, tensor.sizes), strided, resized(tensor, [0]))[manner]

    for manner in range(3):
        pairs = zip(call.schema.outs, results, strict=False)
        yield call.replace(**{parameter.name: out(result, manner) for parameter, result in pairs})


def joined(first: Call, second: Call) -> Call:
    """A _foreach_ call that does the work of both."""
    lists = {p.name: first[p.name] + second[p.name] for p in first.schema.arguments if p.is_list}
    return first.replace(**lists)
