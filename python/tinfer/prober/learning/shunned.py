"""The calls that a row declines without trying to explain them."""

import re
from collections.abc import Iterator

from tinfer.prober.learning.kernel_choices import NORMALIZES_BATCHES
from tinfer.tables.dtype_syntax import OPERANDS, Condition, parse_condition
from tinfer.tables.schema import Schema

# These promote in a dozen steps. A tensor with no dims counts in some of them, and not in others.
_PROMOTES_STEPWISE = {
    "glu_backward_jvp": "x",
    "_thnn_differentiable_gru_cell_backward": "input_gates",
    "_thnn_differentiable_lstm_cell_backward": "input_gates",
}
# Here a kernel reads what a tensor lacks, and what it then checks is an accident. A name that
# differs between releases is given by its place.
_SENSELESS = {
    "_cdist_backward": (
        "numel({first}) == 0 and numel(x1) != 0 and numel(x2) != 0",
        "numel(cdist) == 0 and numel(x1) != 0 and numel(x2) != 0",
        "size(x2, -1) == 0 and numel(x1) != 0",
    ),
    "mse_loss_backward": (
        "self differs from grad_output and rank(self) == 0 and rank(grad_output) != 0",
        "self differs from target and rank(self) == 0 and rank(target) != 0",
    ),
    "cumprod_backward": (
        "rank(grad) == 0 and rank(input) != 0",
        "rank(output) == 0 and rank(input) != 0",
        "numel(input) == 0 and numel(grad) != 0",
    ),
}
# These return early, and a condition that said so would be fitted to a call or two.
_SKIPS_CHECKS = {
    "_amp_foreach_non_finite_check_and_unscale": (
        "inv_scale is not f32 and length(self) == 0",
        "found_inf is not f32 and length(self) == 0",
    ),
    "native_layer_norm_backward": (
        "input is not float and product(normalized_shape) == 0",
        "operands differs from input and product(normalized_shape) == 0",
    ),
    "instance_norm": (
        "running_mean is integral|b8 and numel(input) == 0",
        "running_var is integral|b8 and numel(input) == 0",
    ),
}
# These multiply along the way, and mul has no float8 kernel for an operand with one element.
_MULTIPLIES = re.compile(r"rrelu_with_noise_backward|\w+_cachemask_backward|linalg_vecdot")


def _shunned_lines(schema: Schema) -> Iterator[str]:
    first = schema.arguments[0].name if schema.arguments else ""
    yield from (line.format(first=first) for line in _SENSELESS.get(schema.name, ()))
    yield from _SKIPS_CHECKS.get(schema.name.removesuffix("_"), ())
    if lead := _PROMOTES_STEPWISE.get(schema.name):
        others = (each.name for each in schema.inputs if each.is_tensor and each.name != lead)
        yield from (f"{name} differs from {lead} and rank({name}) == 0" for name in others)
    # A bias with no dims is added to a product, and may have a dtype that no weight could.
    if schema.name in ("rnn_tanh", "rnn_relu"):
        yield f"params differs from {first} and params is wide_unsigned|c32|b8|f8e8m0fnu"
    if _MULTIPLIES.fullmatch(schema.name):
        tensors = (each.name for each in schema.inputs if each.plain_type == "Tensor")
        yield from (f"{OPERANDS} is float8 and numel({name}) == 1" for name in tensors)
    # Its path for an empty input checks and promotes as no other does, and doubts about mixed
    # dtypes there would take in real layers.
    if NORMALIZES_BATCHES.fullmatch(schema.name):
        skips_statistics = schema.name in ("batch_norm", "_batch_norm_impl_index")
        for side in ("weight", "bias") if skips_statistics else (OPERANDS,):
            yield f"{side} differs from input and numel(input) == 0"


def shunned_conditions(schema: Schema) -> list[Condition]:
    return list(map(parse_condition, _shunned_lines(schema)))
