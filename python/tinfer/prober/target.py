"""The target that kernels run under. It is the whole process's, as PyTorch's own settings are."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from tinfer.prober.accelerator import Accelerators, type_of
from tinfer.prober.schemas import TORCH_VERSION
from tinfer.tables.table import release_of


class _Isa(NamedTuple):
    cpu_flag: str
    aten: str
    onednn: str
    mkl: str


# Which kernels take which dtypes depends on the instructions that these libraries find.
_ISAS = {
    "avx2": _Isa("avx2", "avx2", "AVX2", "AVX2"),
    "avx2_vnni": _Isa("avx_vnni", "avx2", "AVX2_VNNI", "AVX2"),
    "avx512": _Isa("avx512vl", "avx512", "AVX512_CORE", "AVX512"),
    "avx512_vnni": _Isa("avx512_vnni", "avx512", "AVX512_CORE_VNNI", "AVX512"),
    "avx512_bf16": _Isa("avx512_bf16", "avx512", "AVX512_CORE_BF16", "AVX512"),
    "avx512_fp16": _Isa("avx512_fp16", "avx512", "AVX512_CORE_FP16", "AVX512"),
    "amx": _Isa("amx_bf16", "avx512", "AVX512_CORE_AMX", "AVX512"),
}


def host_isas() -> list[str]:
    flags = set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())
    return [name for name, isa in _ISAS.items() if isa.cpu_flag in flags]


@dataclass(frozen=True)
class Target:
    """The default settings are those that tables are probed under."""

    device: str = "cpu"
    threads: int = 1
    isa: str | None = next(iter(host_isas()), None)  # None: a processor that has none of them
    onednn: bool = True
    modules: tuple[str, ...] = ()  # importing these registers the device

    @property
    def device_type(self) -> str:
        return type_of(self.device)

    @property
    def name(self) -> str:
        """That of its table."""
        return "{}-{}.{}".format(self.device_type, *release_of(TORCH_VERSION))

    @property
    def settings(self) -> str:
        isa = f",isa={self.isa}" if self.isa else ""
        return f"threads={self.threads}{isa},onednn={'on' if self.onednn else 'off'}"

    def __str__(self) -> str:
        """As tinfer spells it."""
        return f"{self.name},{self.settings}" if self.device_type == "cpu" else self.name

    @property
    def label(self) -> str:
        """For the name of a cache: it tells builds of PyTorch apart too."""
        return f"{torch.__version__}-{self.device_type},{self.settings}"


_pinned = Target()
_accelerators = Accelerators()


def pin(target: Target, *other_devices: str) -> None:
    """The libraries read the instruction set once, so this must come before the first kernel."""
    global _pinned, _accelerators
    _pinned = target
    _accelerators = Accelerators.among([target.device, *other_devices], target.modules)
    apply_settings()


def apply_settings() -> None:
    """Workers do this for themselves, in case their parent has pinned nothing."""
    target = _pinned
    if target.isa:
        isa = _ISAS[target.isa]
        os.environ.update(
            ATEN_CPU_CAPABILITY=isa.aten, ONEDNN_MAX_CPU_ISA=isa.onednn, MKL_CBWR=isa.mkl
        )
    torch.set_num_threads(target.threads)
    torch._C._set_mkldnn_enabled(target.onednn)
    torch._nnpack_available()  # it starts NNPACK, whose operator would else depend on earlier calls


def pinned() -> Target:
    return _pinned


def accelerators() -> Accelerators:
    """Those that workers open."""
    return _accelerators
