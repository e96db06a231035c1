"""Where the CPU's verdict on dtypes depends on which kernel runs.

The target's settings choose that, or sizes and strides in a way that no measure tells. A row learns
nothing there, and the shape rule decides, which names the choice as PyTorch's source does.
"""

import re
from collections.abc import Callable

import torch

from tinfer.prober.calls import DTYPE_NAMES, DTYPES, Call, Tensor, tensors_in
from tinfer.prober.target import pinned
from tinfer.tables.schema import Schema

# It is told whether the kernel accepted the call.
Region = Callable[[Call, bool], bool]

_FLOATS = ("f16", "bf16", "f32", "f64")
NORMALIZES_BATCHES = re.compile(
    r"(native_)?batch_norm|instance_norm|_native_batch_norm_legit\w*|"
    r"_batch_norm_(impl_index|with_update(_functional)?|no_update)"
)
_NEEDS_AN_ISA = re.compile(r"mkldnn_(convolution|rnn_layer(_backward)?)")
# oneDNN has bf16 from this one on, and f16 only on still newer processors.
ISA_OF_BF16 = "avx512_bf16"


def _dtypes(call: Call, *names: str) -> set[str]:
    return {tensor.dtype for name in names for tensor in tensors_in(call.named().get(name))}


def _is_mixed(call: Call, *names: str) -> bool:
    return len(_dtypes(call, *names)) > 1


def _has_few_kernels(dtype: str) -> bool:
    return dtype in ("u16", "u32", "u64", "c32") or dtype.startswith("f8")


def _is_full(call: Call, name: str) -> bool:
    return isinstance(call[name], Tensor) and bool(call[name].numel)


def _recurrence(call: Call, is_accepted: bool) -> bool:
    """oneDNN, which runs only f32 here, lets through sizes that the other kernel refuses."""
    taken = _FLOATS if call.schema.name == "rnn_relu" else (*_FLOATS, "c64", "c128")
    is_refused_float = not is_accepted and call.tensors()[0].dtype in taken
    return is_refused_float or _is_mixed(call, call.schema.arguments[0].name, "hx", "params")


def _gelu_backward(call: Call) -> bool:
    source, gradient = call["self"], call["grad_output"]
    if not isinstance(source, Tensor) or source.dtype not in ("f32", "bf16", "f16"):
        return False
    return not isinstance(gradient, Tensor) or gradient.dtype != source.dtype


def _convolution(call: Call) -> bool:
    return (
        _is_full(call, "input")
        and call["input"].dtype[0] != "c"
        and _is_mixed(call, "input", "bias")
    )


def _convolution_backward(call: Call) -> bool:
    """Each gradient has its own kernel, and so have dilated and transposed convolutions."""
    return _is_full(call, "input")


def _convolution_in_time(call: Call) -> bool:
    """Sizes decide whether it multiplies at all."""
    return not _is_mixed(call, "self", "out")


def _flip(call: Call) -> bool:
    """Runs of elements that stay together are copied as bytes."""
    return any(map(_has_few_kernels, _dtypes(call, "self")))


def _unfold_backward(call: Call) -> bool:
    """Windows that overlap are summed, and others are copied."""
    is_rare = any(map(_has_few_kernels, _dtypes(call, "grad_in")))
    return is_rare and not _is_mixed(call, "grad_in", "out")


def _chain_of_products(call: Call) -> bool:
    """Sizes choose between mm, dot, and a product that is summed."""
    dtype, *others = {tensor.dtype for tensor in call.tensors()} or {""}
    has_dims = all(tensor.rank for tensor in tensors_in((call.args[0], call.args[1:2])))
    is_scaling = call.schema.name == "inner" and not has_dims
    return not others and not is_scaling and (dtype == "b8" or _has_few_kernels(dtype))


def _batched_product(call: Call) -> bool:
    """Small matrices have a kernel of their own, and the others go to mm."""
    dtype, *others = {tensor.dtype for tensor in call.tensors()} or {""}
    return not others and dtype.startswith("f8")


def _linear(call: Call) -> bool:
    """addmm wants a bias of the same dtype, and an addition after matmul casts it."""
    match [*_dtypes(call, "input", "weight")], [*_dtypes(call, "bias")]:
        case [dtype], [bias] if dtype != bias and not any(map(_has_few_kernels, (dtype, bias))):
            return torch.can_cast(DTYPES[bias], DTYPES[dtype])
    return False


def _isin(call: Call) -> bool:
    """A few test elements are compared, and many are sorted."""
    if call.op not in ("isin.Tensor_Tensor", "isin.Tensor_Tensor_out"):
        return False
    both = call["elements"], call["test_elements"]
    if not all(isinstance(each, Tensor) for each in both):
        return False
    try:
        common = torch.result_type(
            *(torch.empty([0] * t.rank, dtype=DTYPES[t.dtype]) for t in both)
        )
    except RuntimeError:
        return False
    has_flags = _dtypes(call, "out") <= {"b8"}
    return has_flags and not common.is_complex and _has_few_kernels(DTYPE_NAMES[common])


def _batch_norm(call: Call) -> bool:
    is_float = _is_full(call, "input") and call["input"].dtype in _FLOATS
    return is_float and _is_mixed(call, "weight", "bias", "running_mean", "running_var")


def _instance_norm(call: Call) -> bool:
    """Without a weight, the statistics are cast to the input's dtype, which a bias may not have."""
    casts = call["weight"] is None and call["running_mean"] is not None
    is_float = _is_full(call, "input") and call["input"].dtype in _FLOATS
    return _batch_norm(call) or (casts and is_float and _is_mixed(call, "input", "bias"))


def _weight_norm(call: Call) -> bool:
    """Only the first and the last dim have a fused kernel."""
    return _is_mixed(call, "v", "g") or any(dtype[0] == "c" for dtype in _dtypes(call, "v"))


def _trilinear(call: Call) -> bool:
    return all(_is_full(call, name) for name in ("i1", "i2", "i3"))


def _distance_gradient(call: Call) -> bool:
    """Nothing is read where there are no points, and then any dtypes may be mixed."""
    has_points = _is_full(call, "x1") and _is_full(call, "x2")
    return has_points and _is_mixed(call, *(each.name for each in call.schema.inputs))


def _logspace(call: Call) -> bool:
    """A single step is a fill, which checks that the power fits."""
    return call["steps"] == 1 and not isinstance(call["start"], Tensor)


def _affine_grid(call: Call) -> bool:
    """A side of one point is made by a kernel that has no 16-bit floats."""
    return call.tensors()[0].dtype in ("f16", "bf16") and min(call["size"][2:], default=2) < 2


def _observer(call: Call) -> bool:
    """The contents of two flags decide whether any kernel runs."""
    floats = _dtypes(call, "self", "running_min", "running_max", "scale")
    return floats != {"f32"} or _dtypes(call, "zero_point") != {"i32"}


def _fused_step(call: Call) -> bool:
    """Each parameter's companions must have its dtype, which no rule of whole lists can say."""
    lists = (each.name for each in call.schema.inputs if each.is_tensor and each.is_list)
    return _is_mixed(call, *set(lists) - {"state_steps"})


def _scaling(call: Call) -> bool:
    """One number that is expanded goes to the kernel for one number."""
    other = call.named().get("other")
    return (
        isinstance(other, Tensor)
        and other.dtype.startswith("f8")
        and other.storage_numel < other.numel
    )


def _can_hold(call: Call, name: str, dtype: torch.dtype) -> bool:
    return all(torch.can_cast(dtype, DTYPES[each]) for each in _dtypes(call, name))


def _matrix_power(call: Call) -> bool:
    """The last step is a copy, which casts, or a product, which does not."""
    dtype = call.tensors()[0].dtype
    return _is_mixed(call, "self", "out") and _can_hold(call, "out", DTYPES[dtype])


def _least_squares(call: Call) -> bool:
    """Where LAPACK cannot work in the destinations it works in copies, which are cast."""
    if _dtypes(call, "self", "b") not in ({"f32"}, {"f64"}, {"c64"}, {"c128"}):
        return False
    dtype = DTYPES[call["self"].dtype]
    real = dtype.to_real()
    wanted = {"solution": dtype, "residuals": real, "rank": torch.long, "singular_values": real}
    return bool(call.schema.outs) and all(_can_hold(call, *each) for each in wanted.items())


def _refused(region: Callable[[Call], bool]) -> Region:
    """What is accepted there still tells the dtypes of the results."""
    return lambda call, is_accepted: not is_accepted and region(call)


_REGIONS: dict[str, Region] = {
    r"lstm|gru|rnn_(tanh|relu)": _recurrence,
    r"gelu_backward": _refused(_gelu_backward),
    r"_?convolution(_mode)?|conv(_transpose)?\dd": _refused(_convolution),
    r"convolution_backward": _refused(_convolution_backward),
    r"flip(lr|ud)?|rot90": _refused(_flip),
    r"unfold_backward": _refused(_unfold_backward),
    r"tensordot|inner|linalg_multi_dot|chain_matmul": _refused(_chain_of_products),
    r"bmm|baddbmm_?|(linalg_)?matmul": _refused(_batched_product),
    r"linear": _refused(_linear),
    r"isin": _refused(_isin),
    r"instance_norm": _refused(_instance_norm),
    NORMALIZES_BATCHES.pattern: _refused(_batch_norm),
    r"_weight_norm": _refused(_weight_norm),
    r"_trilinear": _refused(_trilinear),
    r"_cdist_backward": _refused(_distance_gradient),
    r"logspace": _refused(_logspace),
    r"_fused_(adamw?|adagrad|sgd)_?": _refused(_fused_step),
    r"(linalg_)?matrix_power": _refused(_matrix_power),
    r"mul(tiply)?_?": _refused(_scaling),
    r"conv_tbc(_backward)?": _refused(_convolution_in_time),
    r"linalg_lstsq": _refused(_least_squares),
    r"affine_grid_generator(_backward)?": _refused(_affine_grid),
    r"_?fused_moving_avg_obs_\w+": _refused(_observer),
}


def left_to_the_rules(schema: Schema) -> Region | None:
    regions = (each for names, each in _REGIONS.items() if re.fullmatch(names, schema.name))
    return next(regions, None) if pinned().device_type == "cpu" else None


def needs_an_isa(schema: Schema) -> bool:
    """Whether it takes 16-bit floats only with instructions that other rows are probed without."""
    return pinned().device_type == "cpu" and bool(_NEEDS_AN_ISA.fullmatch(schema.name))


def unprobed_dtypes(schema: Schema) -> list[str]:
    """The `unknown` lines for what a processor with more instructions would accept."""
    halves = "f16" if pinned().isa == ISA_OF_BF16 else "f16|bf16"
    return [f"{schema.arguments[0].name} is {halves}"] if needs_an_isa(schema) else []
