"""The rules under FakeTensorMode.

PyTorch has no interface for this, so `FakeTensorMode.dispatch` is replaced. All that tinfer knows
of fake tensors' insides is here, and `scripts/test-release` tries it on each release."""

import traceback
from collections.abc import Sequence
from typing import Any

import torch
from torch._ops import OpOverload
from torch._subclasses.fake_tensor import (
    FakeTensor,
    FakeTensorConfig,
    FakeTensorMode,
    should_allow_numbers_as_tensors,
)
from torch.utils._pytree import tree_map_only

from tinfer.extension import extension

_DEVICE_QUERY = torch.ops.prim.device.default
# FakeTensorMode caches what these return, beyond the time that the rules are on.
_CACHED_NAMESPACES = ("aten", "prim", "prims")
# They rewrite a program that has been traced, into calls that no eager kernel need take.
_COMPILERS = ("torch._functorch.aot_autograd", "torch._inductor.")

_pytorchs_dispatch: Any = FakeTensorMode.dispatch
_is_installed = False
# For each device, the attributes that the constructor gives a new fake tensor, but for its mode.
_new_attributes: dict[torch.device, dict[str, object]] = {}


def _construct(mode: Any, tensor: torch.Tensor, device: torch.device) -> FakeTensor:
    fake = FakeTensor(mode, tensor, device)
    # "cuda" stands for whichever device is current, and the mode decides whether "meta" may be.
    if fake.fake_device == device and device.type != "meta" and not FakeTensorConfig.debug:
        _new_attributes[device] = vars(fake) | {"fake_mode": None}
    return fake


def _make_fake(mode: Any, tensor: torch.Tensor, device: torch.device) -> FakeTensor:
    """As FakeTensor's constructor, which alone would take longer than all the rest of a call."""
    attributes = _new_attributes.get(device)
    if attributes is None or FakeTensorConfig.debug:
        return _construct(mode, tensor, device)
    fake = torch.Tensor._make_subclass(
        FakeTensor, tensor, dispatch_device=True, device_for_backend_keys=device
    )
    if mode._allow_unsafe_data_ptr_access:
        torch._C._set_warn_deprecated_on_mutable_data_ptr(fake)
    else:
        torch._C._set_throw_on_mutable_data_ptr(fake)
    fake.__dict__ = {**attributes, "fake_mode": mode}
    FakeTensor.__init__(fake)
    return fake


def _tensors_in(args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    tensors = []
    for value in (*args, *kwargs.values()):
        if isinstance(value, torch.Tensor):
            tensors.append(value)
        elif isinstance(value, (list, tuple)):
            tensors += [item for item in value if isinstance(item, torch.Tensor)]
    return tensors


def _need_no_contents(mode: Any, op: OpOverload, tensors: list[Any]) -> bool:
    """Whether these are plain fake tensors of the mode, which would compute no constant of them."""
    constants = 0
    for tensor in tensors:
        if type(tensor) is not FakeTensor or tensor.fake_mode is not mode:
            return False
        if tensor.dispatch_keys is not None and tensor.is_mkldnn:
            return False
        constants += tensor.constant is not None
    if not tensors:
        return not should_allow_numbers_as_tensors(op)
    return not constants or (constants < len(tensors) and not op._schema.is_mutable)


def _is_real(tensor: torch.Tensor) -> bool:
    return type(tensor) in (torch.Tensor, torch.nn.Parameter)


def _would_fake_real_ones(mode: Any, op: OpOverload, tensors: list[Any]) -> bool:
    real = sum(map(_is_real, tensors))
    return bool(
        real
        and mode.allow_non_fake_inputs
        and torch.Tag.inplace_view not in op.tags
        and op not in mode.lift_fns
        and (real < len(tensors) or not should_allow_numbers_as_tensors(op))
    )


def _answer(mode: Any, op: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> object:
    tensors = _tensors_in(args, kwargs)
    if _need_no_contents(mode, op, tensors):
        return extension.answer_fake(op._name, args, kwargs, _make_fake, mode)
    if not _would_fake_real_ones(mode, op, tensors):
        return NotImplemented

    def faked(tensor: torch.Tensor) -> Any:
        convert = mode.fake_tensor_converter.from_real_tensor
        return convert(mode, tensor) if _is_real(tensor) else tensor

    return _answer(mode, op, *tree_map_only(torch.Tensor, faked, (args, kwargs)))


def _is_compiler_at_work() -> bool:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith(_COMPILERS) for module in modules)


def _answer_or_reject(
    mode: Any, op: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]
) -> object:
    try:
        return _answer(mode, op, args, kwargs)
    except Exception:
        if _is_compiler_at_work():
            return NotImplemented
        raise


def _dispatch(
    mode: Any,
    func: Any,
    types: Sequence[type],
    args: Sequence[Any] = (),
    kwargs: dict[str, Any] | None = None,
) -> object:
    if func is _DEVICE_QUERY and type(args[0]) is FakeTensor:
        return args[0].device
    kwargs = kwargs or {}
    if isinstance(func, OpOverload) and not mode.propagate_real_tensors:
        if (result := _answer_or_reject(mode, func, args, kwargs)) is not NotImplemented:
            return result
        if func.namespace in _CACHED_NAMESPACES:
            return extension.without_rules(_pytorchs_dispatch, mode, func, types, args, kwargs)
    return _pytorchs_dispatch(mode, func, types, args, kwargs)


def install() -> None:
    global _is_installed, _pytorchs_dispatch
    if not _is_installed:
        _is_installed, _pytorchs_dispatch = True, FakeTensorMode.dispatch
        FakeTensorMode.dispatch = _dispatch  # type: ignore[method-assign, assignment]


def uninstall() -> None:
    global _is_installed
    if _is_installed:
        _is_installed = False
        FakeTensorMode.dispatch = _pytorchs_dispatch  # type: ignore[method-assign]
