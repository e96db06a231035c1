"""Calls on which a kernel goes out of bounds. Whether it then crashes is up to the heap, so a row
that was learned from one would differ from run to run."""

from tinfer.prober.calls import Call, Tensor


def _lacks_channels(call: Call) -> bool:
    source = call["input"]
    statistics = (call[name] for name in ("weight", "bias", "running_mean", "running_var"))
    channels = source.sizes[1] if isinstance(source, Tensor) and source.rank > 1 else 0
    return any(isinstance(each, Tensor) and each.numel < channels for each in statistics)


def _misreads_pivots(call: Call) -> bool:
    factors, pivots = call["LU_data"], call["LU_pivots"]
    if not (call["unpack_pivots"] and isinstance(factors, Tensor) and isinstance(pivots, Tensor)):
        return False
    return factors.rank > 1 and pivots.sizes != (*factors.sizes[:-2], min(factors.sizes[-2:]))


def _misreads_rows(call: Call) -> bool:
    """The kernel reads them as if they were contiguous, and writes where they point."""
    rows = call["self"]
    return isinstance(rows, Tensor) and (not rows.is_plain or call["size"] < 0)


def overruns(call: Call) -> bool:
    name = call.schema.name
    if name == "lu_unpack":
        return _misreads_pivots(call)
    if name == "_convert_indices_from_coo_to_csr":
        return _misreads_rows(call)
    if name == "_nnpack_spatial_convolution":
        return any(len(call[each]) == 1 for each in ("padding", "stride"))  # it reads two of each
    return name.startswith("_batch_norm_with_update") and _lacks_channels(call)
