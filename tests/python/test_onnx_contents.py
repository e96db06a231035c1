"""The contents and sizes that ONNX's nodes work out, beside the reference implementation."""

import itertools

import numpy as np
import pytest
from onnx_examples import model_of
from onnx_support import assert_true_to_the_reference, types_in

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Mystery")


def test_slices_against_the_reference_implementation():
    bounds = ["zero", "two", "minus", "open", "far", "back"]
    slices = [
        f"y{i} = Slice(x, {start}, {end}, zero, {step})"
        for i, (start, end, step) in enumerate(itertools.product(bounds, bounds, ["two", "minus"]))
        # Before the first element, the reference does not clamp as the standard does.
        if step == "two" or start in ("zero", "two", "far")
    ]
    model = model_of(
        """g (float[n] x, float[m] other) => (float[?] y0)
           <int64[1] zero = {0}, int64[1] two = {2}, int64[1] minus = {-3}, int64[1] four = {4},
            int64[1] far = {9223372036854775807}, int64[1] back = {-9223372036854775807}> {
            m = Shape(other)
            open = Sub(m, four)
        """
        + "\n".join(slices)
        + "}"
    )
    assert_true_to_the_reference(
        model, [{"n": n, "m": m} for n in (1, 2, 7) for m in (1, 4, 6, 12)]
    )


INTEGER_STEPS = [
    *(f"v = {op}(a, b)" for op in ["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"]),
    *(f"v = {op}(a)" for op in ["Neg", "Abs", "Relu", "Sign", "Identity"]),
    *(
        f"c = {op}(a, b) v = Where(c, a, nine)"
        for op in ["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"]
    ),
    *(
        f"c = Less(a, b) d = Cast<to = 9>(a) e = {op}(c, d) f = Not(e) v = Cast<to = 7>(f)"
        for op in ["And", "Or", "Xor"]
    ),
    *(
        f"c = Concat<axis = 0>(a, b, nine) v = {op}(c)"
        for op in ["ReduceSum", "ReduceProd", "ReduceMin", "ReduceMax"]
    ),
    *(
        f"c = Cast<to = 1>(a) d = Cast<to = 1>(b) {steps} v = Cast<to = 7>(r)"
        for steps in [
            "r = Div(c, d)",
            "e = Div(c, d) r = Floor(e)",
            "e = Mul(c, half) r = Ceil(e)",
            "e = Mul(c, half) f = Sub(e, d) r = Max(f, half)",
            "e = Cast<to = 1>(five) f = Div(c, e) g = Add(f, d) r = Ceil(g)",
            "e = Constant<value_float = 0.7>() r = Mul(e, c)",
            "e = Range(none, d, unit) f = Gather(e, last) r = Sub(f, c)",
            "e = Neg(half) r = Div(c, e)",
            "e = Reciprocal(half) f = Pow(c, e) r = Round(f)",
            "e = Sqrt(half) f = Div(e, half) g = Round(f) r = Add(c, g)",
            "e = Less(c, half) r = Where(e, c, d)",
            "e = Mul(c, half) r = Round(e)",
            "e = Mul(c, half) f = Mul(e, half) r = Round(f)",
        ]
    ),
    "c = Add(a, b) d = Range(a, c, one) e = Sub(nine, d) f = Mul(e, five) v = Gather(f, last)",
    "c = Range(first, b, one) d = Unsqueeze(c, first) e = Add(d, a) v = ReduceMax<keepdims = 0>(e)",
    "c = ConstantOfShape<value = float[1] {1}>(b) d = NonZero(c) v = Shape<start = 1>(d)",
    "v = Mod<fmod = 1>(a, b)",
    "c = Neg(b) v = Div(a, c)",
    "c = Squeeze(b) v = Clip(a, , c)",
    "c = Cast<to = 6>(a) v = CastLike(c, b)",
    "c = Concat<axis = 0>(a, b) d = CumSum(c, axis) e, v = Split<num_outputs = 2>(d)",
    "c = Tile(a, nine) v = ReduceSum(c)",
    "c = Concat<axis = 0>(a, b) d = Unsqueeze(first, first) "
    "e = ScatterND(c, d, b) v = ReduceProd(e)",
    "c = Concat<axis = 0>(a, a) d = ScatterElements(c, last, b) v = ReduceProd(d)",
    "c = Concat<axis = 0>(a, b) e = Squeeze(five) d = OneHot(axis, e, c) v = Gather(d, first)",
    "c = Concat<axis = 0>(a, b) e = Squeeze(five) d = OneHot(axis, e, c) v = ReduceSum(d)",
    *(
        f"c = Add(b, nine) d = Range(a, c, one) {steps} v = Gather(e, {index})"
        for steps, index in [
            ("e = Slice(d, one, last)", "last"),
            ("f = Neg(five) e = Slice(d, last, first, first, f)", "last"),
            ("f = Neg(large) e = Slice(d, last, f, first, last)", "first"),
            ("f = Concat<axis = 0>(b, d) e = Sub(f, a)", "first"),
        ]
    ),
]


@pytest.mark.parametrize("steps", INTEGER_STEPS)
def test_contents_against_the_reference_implementation(steps):
    """`a` may be negative. What the steps make of it becomes the size of a tensor."""
    model = model_of(
        f"""g (float[n] x, float[m] other) => (float[?] shown)
           <int64[1] five = {{5}}, int64[1] nine = {{9}}, int64[1] large = {{200}},
            float[1] half = {{0.5}}, int64 axis = {{0}}, int64[1] first = {{0}},
            int64[1] one = {{1}}, int64[1] last = {{-1}}, float none = {{0}}, float unit = {{1}}> {{
            n = Shape(x) a = Sub(n, five) b = Shape(other)
            {steps}
            size = Add(v, large) shown = ConstantOfShape(size)
        }}"""
    )
    bindings = [{"n": n, "m": m} for n in (1, 4, 5, 8, 12) for m in (1, 3, 4)]
    assert_true_to_the_reference(model, bindings)


@pytest.mark.parametrize("scale", [0.7, 0.1, 0.2, 1 / 3, 2 / 3, 1.1, 0.3, 0.9, 1.7, 0.6])
def test_a_scaled_size_is_that_of_single_precision_or_unknown(scale):
    text = f"g (float[n] x) => (float[?] y) <float[1] s = {{{scale}}}> {{ y = Resize(x, , s) }}"
    size, n = types_in(text)["y"][4:-1], np.arange(1, 50_000)
    if size != "?" or scale in (0.7, 0.1, 1 / 3):
        assert (
            eval(size, {"n": n}) == (n.astype(np.float32) * np.float32(scale)).astype(int)
        ).all()
