"""Rules for the operators of other libraries."""

from collections.abc import Callable
from typing import TypeVar, overload

from tinfer.extension import extension
from tinfer.op_names import locate

Rule = TypeVar("Rule", bound=Callable[..., object])


def _name_or_schema(op: object) -> str:
    if isinstance(op, str) and "(" in op:
        return op
    located = locate(op)
    if not located:
        raise TypeError(f"{op} has no schema")
    name, overload_name = located
    return f"{name}.{overload_name}" if overload_name else name


@overload
def register(op: object, /) -> Callable[[Rule], Rule]: ...
@overload
def register(op: object, /, *, dtype: str, shape: str | None = None) -> None: ...
def register(
    op: object, /, *, dtype: str | None = None, shape: str | None = None
) -> Callable[[Rule], Rule] | None:
    """Gives an operator the named rules, or with none, the function that this decorates.

    `op` is an operator of torch.ops, its name, or a whole schema."""
    spelled = _name_or_schema(op)
    if dtype is not None or shape is not None:
        extension.register_named(spelled, dtype, shape)
        return None

    def decorate(rule: Rule) -> Rule:
        extension.register_function(spelled, rule)
        return rule

    return decorate
