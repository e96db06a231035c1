"""Real tensors for the descriptions in a call, with contents that few kernels object to."""

import re
from functools import lru_cache

import torch

from tinfer.prober.calls import DTYPES, Number, Tensor

# What integers hold under each filler. Floats lie in (0, 1), but for the last, where they are 1.
ZEROS, ONES, COUNTING, ALL_ONES = range(4)
FILLER_NAMES = ("integers 0", "integers 1", "integers counting", "all elements 1")
_CACHED_NUMEL = 1 << 14
# No kernel converts to these dtypes.
_BITS_ONLY = re.compile(r"[ui][1-7]|b\d+x\d|f4\w+")


def _is_quantized(dtype: str) -> bool:
    return dtype.startswith("q")


def _is_fractional(dtype: str) -> bool:
    return DTYPES[dtype].is_floating_point or DTYPES[dtype].is_complex


def fillers_for(tensors: list[Tensor]) -> list[int]:
    """The fillers that give these tensors different contents."""
    kinds = {_is_fractional(t.dtype) for t in tensors if t.numel and t.contents is None}
    return [ZEROS] + [ONES, COUNTING] * (False in kinds) + [ALL_ONES] * (True in kinds)


def _fractions(count: int) -> torch.Tensor:
    return torch.arange(1, count + 1, dtype=torch.float64).mul_(0.6180339887).frac_() * 0.8 + 0.1


def _elements(tensor: Tensor, filler: int) -> torch.Tensor:
    if tensor.contents is not None:
        wide = torch.complex128 if complex in map(type, tensor.contents) else torch.float64
        whole = all(isinstance(number, int) for number in tensor.contents)
        return torch.tensor(tensor.contents, dtype=torch.int64 if whole else wide)
    if filler == ALL_ONES or not _is_fractional(tensor.dtype):
        if filler == COUNTING:
            return torch.arange(tensor.numel)
        return torch.full((tensor.numel,), int(filler != ZEROS))
    values = _fractions(tensor.numel).view(tensor.sizes)
    if tensor.rank >= 2:
        # A dominant diagonal gives full rank; with symmetry, a positive-definite matrix.
        if tensor.sizes[-1] == tensor.sizes[-2]:
            values = (values + values.mT) / 2
        values = values / (2 * max(tensor.sizes[-2:]))
        values.diagonal(0, -2, -1).add_(0.5)
    return values.flatten()


def _storage(tensor: Tensor, filler: int, device: str) -> torch.Tensor:
    """It is filled on the CPU, so that the device need have no kernel but the one under test."""
    dtype = DTYPES[tensor.dtype]
    if not tensor.numel:
        return torch.empty(0, dtype=dtype, device=device)
    values = _elements(tensor, filler)
    if not tensor.is_plain:
        places = torch.arange(tensor.storage_numel)
        places = places.as_strided(tensor.sizes, tensor.strides, tensor.offset).flatten()
        values = values[:1].repeat(tensor.storage_numel).index_put_((places,), values)
    return values.to(dtype, copy=True).to(device)


_cached_storage = lru_cache(maxsize=4096)(_storage)


def _quantized(tensor: Tensor) -> torch.Tensor:
    values = torch.zeros(tensor.storage_numel, dtype=torch.float32)
    flat = torch.quantize_per_tensor(values, 0.1, 0, DTYPES[tensor.dtype])
    return flat.as_strided(tensor.sizes, tensor.strides, tensor.offset)


def shaped(flat: torch.Tensor, tensor: Tensor) -> torch.Tensor:
    if not tensor.rank:
        # A few kernels read the first size of a tensor with no dims. A new one has 0 there.
        flat.as_strided_((0,), (1,))
    return flat.as_strided_(tensor.sizes, tensor.strides, tensor.offset)


def make_tensor(tensor: Tensor, filler: int, device: str) -> torch.Tensor:
    """A tensor that is no view, on a storage of its own that is just large enough."""
    device = "cpu" if tensor.on_host else device
    if _is_quantized(tensor.dtype):
        return _quantized(tensor).to(device)
    if _BITS_ONLY.fullmatch(tensor.dtype):
        flat = torch.empty(tensor.storage_numel, dtype=DTYPES[tensor.dtype], device=device)
        flat.view(torch.uint8).zero_()
    elif tensor.storage_numel > _CACHED_NUMEL:
        flat = _storage(tensor, filler, device)
    else:
        flat = _cached_storage(tensor, filler, device).clone()
    return shaped(flat, tensor)


def wrapped_number(number: Number) -> torch.Tensor:
    """Python lets only a few operators take a number for a tensor, where C++ lets all. Autograd
    is the one place that hands such a tensor out."""
    with torch.enable_grad():
        product = torch.ones(1, requires_grad=True) * number
    wrapped: torch.Tensor = product.grad_fn._saved_other  # type: ignore[union-attr]
    return wrapped
