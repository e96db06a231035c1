"""A delayed tensor in Python, whose dtype, sizes and strides come from tinfer.infer."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch._C import DispatchKey, _SetExcludeDispatchKeyGuard
from torch.utils._pytree import tree_flatten, tree_map_only, tree_unflatten

import tinfer


class Delayed(torch.Tensor):
    """Computes its value when first asked. It allows no writes, so the order does not matter."""

    value: Callable[[], torch.Tensor]

    @staticmethod
    def __new__(cls, spec: tinfer.TensorSpec, value: Callable[[], torch.Tensor]) -> "Delayed":
        tensor = torch.Tensor._make_wrapper_subclass(cls, **spec)
        tensor.value = value
        return tensor

    @classmethod
    def __torch_dispatch__(  # type: ignore[override]
        cls, op: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if op._schema.is_mutable:
            raise NotImplementedError(f"{op} writes to its arguments")
        kwargs = kwargs or {}

        @cache
        def run() -> Any:
            print("running", op)
            real_args, real_kwargs = tree_map_only(cls, lambda x: x.value(), (args, kwargs))
            # __torch_dispatch__ turns these two off, but kernels make such views of their own.
            with (
                _SetExcludeDispatchKeyGuard(DispatchKey.Conjugate, False),
                _SetExcludeDispatchKeyGuard(DispatchKey.Negative, False),
            ):
                return op(*real_args, **real_kwargs)

        try:
            answers, structure = tree_flatten(tinfer.infer(op, *args, **kwargs))
        except tinfer.UnknownResultError:
            return run()
        for i, answer in enumerate(answers):
            if isinstance(answer, tinfer.TensorSpec):
                answers[i] = cls(answer, partial(lambda i: tree_flatten(run())[0][i], i))
        return tree_unflatten(answers, structure)


def delay(tensor: torch.Tensor) -> Delayed:
    return Delayed(tinfer.infer("alias", tensor), lambda: tensor)


x = delay(torch.arange(6).view(2, 3))
halves = x.t() / 2
largest, places = halves.max(dim=1)
unused = x.sum()
print(halves.dtype, tuple(halves.shape), halves.stride(), places.dtype)
try:
    x + halves
except tinfer.InvalidCallError as error:
    print(error)
print(largest[2].item())
