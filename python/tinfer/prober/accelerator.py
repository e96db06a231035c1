"""What a worker does with a device that has a context of its own. Its parent never touches one,
since no such context survives a fork."""

import importlib
from collections.abc import Iterable
from dataclasses import dataclass

import torch

_WITHOUT_CONTEXT = ("cpu", "meta")
# So that one call of absurd sizes does not starve the other workers.
_SHARE_OF_MEMORY = 1 / 24


def type_of(device: str) -> str:
    return device.partition(":")[0]


def is_accelerator(device: str) -> bool:
    return device not in _WITHOUT_CONTEXT


@dataclass(frozen=True)
class Accelerators:
    devices: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()  # importing these registers the devices

    @staticmethod
    def among(devices: Iterable[str], modules: Iterable[str] = ()) -> "Accelerators":
        return Accelerators(tuple(filter(is_accelerator, devices)), tuple(modules))

    def __bool__(self) -> bool:
        return bool(self.devices)

    def open(self) -> None:
        """Raises ValueError when a device cannot be used."""
        for device in self.devices:
            try:
                for module in self.modules:
                    importlib.import_module(module)
                torch.empty(1, device=device)
                runtime = torch.get_device_module(type_of(device))
                runtime.synchronize(device)
                if hasattr(runtime, "set_per_process_memory_fraction"):
                    runtime.set_per_process_memory_fraction(_SHARE_OF_MEMORY)
            except Exception as error:
                raise ValueError(f"cannot use the device {device!r}: {first_line(error)}") from None

    def failure(self) -> str | None:
        """Waits for all kernels, and gives the error of one that has failed."""
        try:
            for device in self.devices:
                torch.get_device_module(type_of(device)).synchronize(device)
        except Exception as error:
            return first_line(error)
        return None


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


def notes(device: str) -> list[tuple[str, str]]:
    """For a table's header: the hardware, and the libraries that choose kernels. Use in a task."""
    runtime = torch.get_device_module(type_of(device))
    hardware = runtime.get_device_name(device) if hasattr(runtime, "get_device_name") else device
    versions: dict[str, object] = {}
    if type_of(device) == "cuda":
        hardware += ", compute capability {}.{}".format(*torch.cuda.get_device_capability(device))
        versions = {
            "CUDA": torch.version.cuda,
            "HIP": torch.version.hip,
            "cuDNN": torch.backends.cudnn.version(),
        }
    libraries = [("library", f"{name} {version}") for name, version in versions.items() if version]
    return [("hardware", hardware), *libraries]
