"""`torch.delayed`: what PyTorch's Python code expects of a device's module."""

from contextlib import AbstractContextManager, nullcontext

import torch

from tinfer.extension import extension


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def device(device: object) -> AbstractContextManager[None]:
    return nullcontext()


def synchronize(device: object = None) -> None:
    extension.flush()


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.bfloat16, torch.float16]


# The device shares the default generator of the CPU.


def manual_seed_all(seed: int) -> None:
    torch.default_generator.manual_seed(seed)


manual_seed = manual_seed_all


def get_rng_state(device: object = None) -> torch.Tensor:
    return torch.get_rng_state()


def set_rng_state(state: torch.Tensor, device: object = None) -> None:
    torch.set_rng_state(state)


def _is_in_bad_fork() -> bool:
    return False
