"""Where the CPU's verdict on dtypes depends on which kernel runs, and so on the target's settings.

A row holds under all settings, so it learns nothing there. The rules of src/rules/targets decide.
"""

import re

from tinfer.prober.calls import Call, Tensor, tensors_in
from tinfer.prober.target import pinned
from tinfer.tables.schema import Schema

_CONVOLUTION = re.compile(r"_?convolution(_mode)?|conv(_transpose)?\dd")
_RECURRENT = re.compile(r"lstm|gru|rnn_(tanh|relu)")
_CHOOSERS = re.compile(f"{_CONVOLUTION.pattern}|{_RECURRENT.pattern}|(convolution|gelu)_backward")
_FLOATS = ("f16", "bf16", "f32", "f64", "c64", "c128")
_NEEDS_AN_ISA = re.compile(r"mkldnn_(convolution|rnn_layer(_backward)?)")
# oneDNN has bf16 from this one on, and f16 only on still newer processors.
ISA_OF_BF16 = "avx512_bf16"


def chooses_a_kernel(schema: Schema) -> bool:
    return pinned().device_type == "cpu" and bool(_CHOOSERS.fullmatch(schema.name))


def _is_mixed(call: Call, *names: str) -> bool:
    return len({tensor.dtype for name in names for tensor in tensors_in(call[name])}) > 1


def depends_on_the_kernel(call: Call, is_accepted: bool) -> bool:
    """For a call of an operator that `chooses_a_kernel`."""
    name, first = call.schema.name, call.schema.arguments[0].name
    if _RECURRENT.fullmatch(name):
        # oneDNN, which runs only f32 here, lets through sizes that the other kernel refuses.
        is_refused_float = not is_accepted and call.tensors()[0].dtype in _FLOATS
        return is_refused_float or _is_mixed(call, first, "hx", "params")
    if is_accepted:
        return False
    source = call["self" if name == "gelu_backward" else "input"]
    if not isinstance(source, Tensor):
        return False
    if name == "gelu_backward":
        is_alike = isinstance(call[first], Tensor) and call[first].dtype == source.dtype
        return source.dtype in ("f32", "bf16", "f16") and not is_alike
    if name == "convolution_backward":
        return bool(source.numel) and _is_mixed(call, first, "input", "weight")
    return bool(source.numel) and source.dtype[0] != "c" and _is_mixed(call, "input", "bias")


def needs_an_isa(schema: Schema) -> bool:
    """Whether it takes 16-bit floats only with instructions that other rows are probed without."""
    return pinned().device_type == "cpu" and bool(_NEEDS_AN_ISA.fullmatch(schema.name))


def unprobed_dtypes(schema: Schema) -> list[str]:
    """The `unknown` lines for what a processor with more instructions would accept."""
    halves = "f16" if pinned().isa == ISA_OF_BF16 else "f16|bf16"
    return [f"{schema.arguments[0].name} is {halves}"] if needs_an_isa(schema) else []
