"""Differences that say nothing of an answer, since the kernel's outcome was an accident."""

import re

from tinfer.prober.calls import Call, Tensor
from tinfer.prober.outcomes import Outcome, Output

# Errors that come from what the prober put into the tensors.
_ABOUT_CONTENTS = re.compile(
    r"positive.definite|singular|ill-conditioned|failed to converge|ZeroDivision|is zero|"
    r"invalid multinomial|probability tensor|not finite|non-finite|negative integer powers|"
    r"elements of (input|target) should be|without overflow|allocated size|Invalid output_size|"
    r"Target -?\d+ is out of bounds|(index|idx) >= 0 &&|offsets\[|"
    r"not have full rank|not in the valid range|"
    r"must be between `quant_min`|final offset should match"
)
_HOLDING_SIZES = ("batch_sizes", "lengths", "input_lengths", "target_lengths")
_ABOUT_MASKS = re.compile(r"shape mismatch|Number of elements of source")

# Kernels that take their arguments' sizes on trust, and read or write out of bounds.
_UNCHECKED = re.compile(
    r"(pool|pad|sampler|batch_norm|ctc_loss|flash_attention|softmax|glu|nll_loss2d)\w*_backward|"
    r"batch_norm|_weight_norm|_fused_(ada|sgd)|^lstm$|_nnpack|_transform_bias_rescale_qkv|"
    r"fractional_max_pool|mkldnn_rnn_layer|_sobol_engine|_slow_conv2d_backward|^slow_conv3d|"
    r"^_foreach_copy$"
)
_AMPLE_WORKSPACE = 65536
_LSTM_GATES = 4
_SOBOL_BITS = 30


def may_come_from_contents(call: Call, error: str) -> bool:
    tensors = call.tensors()
    if any(isinstance(call.named().get(name), Tensor) for name in _HOLDING_SIZES):
        return True
    if any(tensor.dtype in ("b8", "u8") for tensor in tensors) and _ABOUT_MASKS.search(error):
        return True
    return any(t.contents is not None for t in tensors) or bool(_ABOUT_CONTENTS.search(error))


def has_negative_size(outcome: Outcome) -> bool:
    """A few kernels make such a tensor when another of its sizes is 0."""
    outputs = (result for result in outcome.returns if isinstance(result, Output))
    return any(size < 0 for output in outputs for size in output.as_argument().sizes)


def is_unchecked(call: Call) -> bool:
    """Whether the kernel may finish a call that makes no sense."""
    return bool(_UNCHECKED.search(call.schema.name))


def _overruns_sobol_state(call: Call) -> bool:
    """The kernels write a row of bits for each dimension, whatever room there is."""
    rows = [tensor.sizes[0] for tensor in call.tensors() if tensor.rank]
    widths = [size for tensor in call.tensors() for size in tensor.sizes[1:]]
    return call["dimension"] > min(rows, default=0) or min(widths, default=0) < _SOBOL_BITS


def _overruns_lstm(call: Call) -> bool:
    """oneDNN overruns a workspace that is smaller than it chooses, and the gradient of a weight or
    state that is smaller than the layer."""
    source, workspace, width = call["input"], call["workspace"], call["hidden_size"]
    if not isinstance(workspace, Tensor) or workspace.storage_numel < _AMPLE_WORKSPACE:
        return True
    if not isinstance(source, Tensor) or source.rank < 3:
        return False
    _, batch, features, *_ = source.sizes
    needed = {
        "weight1": _LSTM_GATES * width * features,
        "weight2": _LSTM_GATES * width * width,
        "hx_": batch * width,
        "cx_tmp": batch * width,
    }
    return any(isinstance(call[n], Tensor) and call[n].numel < least for n, least in needed.items())


def may_corrupt_the_heap(call: Call) -> bool:
    """Later calls would then fail for no fault of theirs."""
    if call.schema.name.startswith("_sobol_engine"):
        return _overruns_sobol_state(call)
    return call.schema.name == "mkldnn_rnn_layer_backward" and _overruns_lstm(call)
