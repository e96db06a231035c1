"""FakeTensor's answer to a real call, to set beside tinfer's."""

from typing import Any

import torch
from torch._subclasses import fake_tensor
from torch.utils._pytree import tree_map_only

from tinfer.prober.describing import outcome_of
from tinfer.prober.eager import failure
from tinfer.prober.outcomes import Outcome
from tinfer.prober.schemas import overload
from tinfer.tables.schema import Schema

_DECLINING = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    fake_tensor.UnsupportedOperatorException,
)


def fake_outcome(schema: Schema, given: dict[str, Any], device: str) -> Outcome:
    """It has no fallback to real kernels, and no shape environment."""
    mode = fake_tensor.FakeTensorMode(allow_fallback_kernels=False)

    def faked(real: torch.Tensor) -> torch.Tensor:
        length = real.untyped_storage().nbytes() // real.itemsize
        flat = torch.empty(length, dtype=real.dtype, device="meta")
        meta = flat.as_strided_(real.shape, real.stride(), real.storage_offset())
        return fake_tensor.FakeTensor(mode, meta, real.device)

    try:
        fakes = tree_map_only(torch.Tensor, faked, given)
        keywords = {p.name for p in schema.arguments if p.keyword_only}
        positional = (value for name, value in fakes.items() if name not in keywords)
        with mode:
            result = overload(schema.key)(*positional, **{k: fakes[k] for k in keywords & {*fakes}})
        return outcome_of(schema, fakes, result, device)
    except _DECLINING as error:
        return Outcome("no-rule", type(error).__name__)
    except Exception as error:
        return failure(error)
