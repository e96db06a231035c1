"""`torch.delayed`: what PyTorch's Python code expects of a device's module."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

import torch

from tinfer.extension import extension

Stream = torch.Stream
Event = torch.Event
default_generators: tuple[torch.Generator, ...] = ()

current_stream = torch.accelerator.current_stream
set_stream = torch.accelerator.set_stream
empty_cache = torch.accelerator.empty_cache
memory_stats = torch.accelerator.memory_stats
memory_allocated = torch.accelerator.memory_allocated
max_memory_allocated = torch.accelerator.max_memory_allocated
memory_reserved = torch.accelerator.memory_reserved
max_memory_reserved = torch.accelerator.max_memory_reserved
reset_peak_memory_stats = torch.accelerator.reset_peak_memory_stats
reset_accumulated_memory_stats = torch.accelerator.reset_accumulated_memory_stats
mem_get_info = torch.accelerator.get_memory_info


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: torch.device | str | int | None) -> None:
    if device is not None and (isinstance(device, int) or torch.device(device).index is not None):
        torch.accelerator.set_device_index(device)


def device(device: torch.device | str | int | None) -> AbstractContextManager[None]:
    set_device(device)
    return nullcontext()


def default_stream(device: object = None) -> torch.Stream:
    kind = current_stream().device_type
    return torch.Stream(stream_id=0, device_index=0, device_type=kind)


def stream(stream: torch.Stream | None) -> AbstractContextManager[object]:
    return nullcontext() if stream is None else stream


StreamContext = stream


def is_current_stream_capturing() -> bool:
    return False


def synchronize(device: object = None) -> None:
    extension.flush()


def is_bf16_supported() -> bool:
    return True


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.bfloat16, torch.float16]


# The device shares the default generator of the CPU.


def manual_seed_all(seed: int) -> None:
    torch.default_generator.manual_seed(seed)


manual_seed = manual_seed_all


def seed_all() -> None:
    torch.default_generator.seed()


seed = seed_all


def initial_seed() -> int:
    return torch.default_generator.initial_seed()


def get_rng_state(device: object = None) -> torch.Tensor:
    return torch.get_rng_state()


def set_rng_state(state: torch.Tensor, device: object = None) -> None:
    torch.set_rng_state(state)


def get_rng_state_all() -> list[torch.Tensor]:
    return [get_rng_state()]


def set_rng_state_all(states: Iterable[torch.Tensor]) -> None:
    for state in states:
        set_rng_state(state)


def _lazy_init() -> None:
    """PyTorch 2.10 synchronizes only a device for which it has called this."""


def _is_in_bad_fork() -> bool:
    return False
