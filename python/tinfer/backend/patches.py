"""The places where PyTorch has no interface for what the device needs, and so is changed."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from tinfer.backend import optimizer_steps
from tinfer.extension import extension

# Those of torch._C that change, for all threads, what a CPU kernel does. The device chooses an
# attention kernel when the call is made, so their switches need no watching.
_SETTERS = (
    "_set_default_dtype",
    "_set_default_tensor_type",
    "_set_deterministic_algorithms",
    "_set_deterministic_fill_uninitialized_memory",
    "_set_float32_matmul_precision",
    "_set_fp32_precision_setter",
    "_set_cpu_allow_fp16_reduced_precision_reduction",
    "_set_mkldnn_enabled",
    "_set_mkldnn_deterministic",
    "_set_nnpack_enabled",
)


def _settling(setter: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(setter)
    def settle_and_set(*args: Any, **kwargs: Any) -> Any:
        extension.settle()
        return setter(*args, **kwargs)

    return settle_and_set


def _settle_before_settings_change() -> None:
    """A kernel cannot be given other settings than the process has, so it must run before."""
    for name in _SETTERS:
        setattr(torch._C, name, _settling(getattr(torch._C, name)))
    for name in "enabled", "deterministic":
        switch = vars(type(torch.backends.mkldnn))[name]
        switch.setter = _settling(switch.setter)


def _swap_bytes_by_operators() -> None:
    """PyTorch's own reads through the data pointer, whatever the device."""
    on_cpu: Callable[..., None] = torch.UntypedStorage._byteswap

    def _byteswap(self: torch.UntypedStorage, size: int) -> None:
        if self.device.type != "delayed":
            return on_cpu(self, size)
        copy = self.cpu()
        on_cpu(copy, size)
        self.copy_(copy)

    torch.UntypedStorage._byteswap = _byteswap  # type: ignore[method-assign,assignment]


def _raise_before_a_scaler_begins() -> None:
    """A scaler reads the gradients halfway through its step, where an error would jam it."""
    usual = torch.GradScaler.unscale_

    @functools.wraps(usual)
    def unscale_(self: torch.GradScaler, optimizer: torch.optim.Optimizer) -> None:
        if self.is_enabled():
            optimizer_steps.require_gradients(optimizer)
        usual(self, optimizer)

    torch.GradScaler.unscale_ = unscale_  # type: ignore[method-assign]


def _keep_process_groups_on_the_cpu() -> None:
    """With no backend named, a group serves the accelerator alone, and the device has none."""
    config = torch.distributed.BackendConfig
    usual = config.__init__

    def __init__(self: Any, backend: torch.distributed.Backend) -> None:
        is_open = str(backend) == torch.distributed.Backend.UNDEFINED
        if is_open and "delayed" not in torch.distributed.Backend.default_device_backend_map:
            backend = torch.distributed.Backend("cpu:gloo")
        usual(self, backend)

    config.__init__ = __init__  # type: ignore[method-assign]


def install() -> None:
    _settle_before_settings_change()
    _swap_bytes_by_operators()
    _raise_before_a_scaler_begins()
    if torch.distributed.is_available():
        _keep_process_groups_on_the_cpu()
