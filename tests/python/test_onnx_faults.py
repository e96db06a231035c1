"""Kinds of model that have led inference astray. ONNX Runtime says what each really gives."""

import itertools
import re
import warnings

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from onnx import helper
from onnxruntime.capi import onnxruntime_pybind11_state as state

from tinfer.onnx import InferenceError, assumptions, infer_shapes, value_types

pytestmark = pytest.mark.filterwarnings("error")

LAST = 2**63 - 1
CONSTANTS = f"""int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}},
    int64[1] back = {{-1}}, int64[1] last = {{{LAST}}}, int64 unit = {{1}}"""


def model_of(inputs, steps, declared="", opsets='"" : 18', output="y", ir_version=10):
    return onnx.parser.parse_model(
        f"<ir_version: {ir_version}, opset_import: [{opsets}]> g ({inputs}) => ({output})"
        f"<{CONSTANTS}{', ' if declared else ''}{declared}> {{ {steps} }}"
    )


def sizes_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def feeds_at(model, binding):
    return {
        value.name: np.ones(
            [binding.get(size, size) for size in sizes_of(value)],
            helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in model.graph.input
    }


def evaluated(text, binding):
    spelled = re.sub(r'"([^"]*)"', lambda name: str(binding[name[1]]), text[text.index("[") :])
    return eval(spelled, dict(binding))


def assert_true_wherever_it_runs(model, sizes=(0, 1, 2, 3, 6), **options):
    """Of `y`, in the model and in its written copy. Gives the types."""
    types = value_types(model, **options)
    original, copy = session_of(model), session_of(infer_shapes(model, **options))
    names = sorted({size for value in model.graph.input for size in sizes_of(value)}, key=str)
    names = [name for name in names if isinstance(name, str)]
    runs = 0
    for numbers in itertools.product(sizes, repeat=len(names)):
        binding = dict(zip(names, numbers, strict=True))
        try:
            real = original.run(["y"], feeds_at(model, binding))[0]
        except (state.Fail, state.RuntimeException, state.InvalidArgument):
            continue
        runs += 1
        assert evaluated(types["y"], binding) == list(real.shape), (types["y"], binding)
        np.testing.assert_array_equal(copy.run(["y"], feeds_at(model, binding))[0], real)
    assert runs
    return types


TWO = "float[a,4] p, float[b,4] q"
SIZES_OF_TWO = "a = Shape<end = 1>(p) b = Shape<end = 1>(q)"
EACH_CASE = {
    "broadcast": (TWO, "c = Neg(p) d = Abs(c) e = Mul(d, q) f = Sin(e) y = Cos(f)"),
    "broadcast of three": (TWO + ", float[c,1] r", "d = Add(p, q) e = Add(r, d) y = Add(e, p)"),
    "broadcast of sums": (TWO, "c = Concat<axis = 0>(p, q) y = Sub(q, c)"),
    "batches of matrices": ("float[a,2,3] p, float[b,3,2] q", "y = MatMul(p, q)"),
    "einsum": (TWO, 'y = Einsum<equation = "ij,ij->i">(p, q)'),
    "expand": (TWO, "c = Shape(q) y = Expand(p, c)"),
    "bias": (TWO, "c = Transpose(p) d = Gemm(p, c) e = Gemm(d, p, q) y = Relu(q)"),
    "last row": ("float[a,4] p", "y = Slice(p, back, last, zero)"),
    "last rows": (TWO, SIZES_OF_TWO + " c = Neg(b) y = Slice(p, c, last, zero)"),
    "a symbolic step": (
        "float[a,4] p",
        "a = Shape<end = 1>(p) c = Add(a, one) y = Slice(p, zero, last, zero, c)",
    ),
    "first or later run": (
        TWO,
        SIZES_OF_TWO
        + """ c = Equal(a, zero) y = If(c) <
            then_branch = t () => (d) { d = Concat<axis = 1>(q, q) },
            else_branch = e () => (f) { f = Concat<axis = 0>(p, q) }>""",
    ),
    "a zero that Reshape copies": (
        "float[a,b,2] p",
        "c = Shape<end = 2>(p) d = ReduceProd(c) e = Concat<axis = 0>(d, back) y = Reshape(p, e)",
    ),
    "sizes that change places": (
        "float[a,b,2] p",
        "c = Shape(p) d = Slice(c, back, least, zero, back) y = Reshape(p, d)",
    ),
    "a size that comes to -1": (
        "float[a,b,2] p",
        """c = Slice(p, one, last, one) a = Shape<end = 1>(p) b = Shape<start = 1, end = 2>(p)
           d = Sub(b, one) e = Concat<axis = 0>(a, d, two) y = Reshape(c, e)""",
    ),
    "the greatest of some": (
        TWO,
        SIZES_OF_TWO
        + """ c = Range(zero, a, one) d = ReduceMax(c) e = Add(d, one) y = Slice(q, zero, e, zero)
            f = Gather(p, back)""",
    ),
    "a pool wider than its input": (
        "float[1,1,a] p",
        "y = MaxPool<kernel_shape = [3], strides = [2]>(p)",
    ),
    "pools in a row": (
        "float[1,1,a] p",
        """c = AveragePool<kernel_shape = [2], strides = [2]>(p)
           y = MaxPool<kernel_shape = [4], strides = [3], pads = [1, 0]>(c)""",
    ),
    "no iteration": (
        TWO,
        SIZES_OF_TWO
        + """ y = Loop(a, "") <body = l (int64 i, bool go) => (bool on, float[?,?] row) {
            on = Identity(go) row = Neg(q) }>""",
    ),
    "features of a vector": (
        "int64[a,1] p",
        "c = Constant<value_floats = [1.0, 2.0]>() y = ai.onnx.ml.ArrayFeatureExtractor(c, p)",
    ),
}


@pytest.mark.parametrize("kind", EACH_CASE)
def test_a_size_covers_each_case(kind):
    assert_true_wherever_it_runs(model_of(*EACH_CASE[kind], f"int64[1] least = {{{-LAST}}}"))


@pytest.mark.parametrize(
    ("steps", "options", "expected"),
    [
        ("y = Relu(c)", {}, "f32[max(a,b)*min(a,b,1),4]"),
        ("y = Relu(c)", {"assume": ["a >= 1", "0 < b"]}, "f32[max(a,b),4]"),
        ("y = Relu(c)", {"assume": "a == b"}, "f32[a,4]"),
        ("y = Relu(c)", {"assume": "2 <= b <= 9"}, "f32[b,4]"),
        ("y = Relu(c)", {"assume": "a != 1"}, "f32[a,4]"),
        ("y = Relu(c)", {"dims": {"a": 1}}, "f32[b,4]"),
        ("y = Squeeze(p, zero)", {}, "f32[b,4]"),
        ("y = Concat<axis = 1>(c, q)", {}, "f32[b,4]"),
        ("y = Gather(c, zero)", {}, "f32[max(a,b),4]"),
    ],
)
def test_a_broadcast_simplifies_once_the_matter_is_settled(steps, options, expected):
    assert value_types(model_of(TWO, f"c = Add(p, q) {steps}"), **options)["c"] == expected


def test_data_dependent_sizes_broadcast_too():
    types = value_types(
        model_of("float[a] p, float[a] q", "c = NonZero(p) d = NonZero(q) y = Add(c, d)")
    )
    assert types["y"] == "i64[1,max(unk0,unk1)*min(unk0,unk1,1)]"


@pytest.mark.parametrize(
    ("inputs", "steps", "expected"),
    [
        ("float[a,1,5] p", "y = Squeeze(p)", "f32[*]"),
        ("float[9] p", "y = Slice(p, back, last, zero, back)", "f32[unk0]"),
        (
            "float[1,1,9] p",
            'y = MaxPool<kernel_shape = [2], dilations = [3], auto_pad = "SAME_LOWER">(p)',
            "f32[1,1,unk0]",
        ),
    ],
)
def test_where_there_is_no_one_answer_there_is_none(inputs, steps, expected):
    assert value_types(model_of(inputs, steps))["y"] == expected


def test_a_length_that_is_divided_before_its_convolution_comes_out_plain():
    lengths = "".join(
        f" d{i} = Sub(n{i}, k) e{i} = Div(d{i}, two) n{i + 1} = Add(e{i}, one)" for i in range(7)
    )
    layers = "".join(f" p{i + 1} = Conv<strides = [2]>(p{i}, w)" for i in range(7))
    model = model_of(
        "float[1,1,n] p0, float[1,1,3] w",
        f"n0 = Shape<start = 2>(p0) {lengths} r = ConstantOfShape(n7) {layers} y = Add(r, p7)",
        "int64[1] k = {3}",
    )
    types = assert_true_wherever_it_runs(model, sizes=(254, 255, 382, 383))
    assert (types["r"], assumptions(model)) == ("f32[(n+1)//128-1]", ["255 <= n"])


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("c = Add(p, a) y = Range(p, c, unit)", "i64[a]"),
        ("c = Sub(p, two) d = Squeeze(c) y = Range(d, p, unit)", "i64[2]"),
        ("c = Add(two, p) d = Mul(p, unit) y = Range(d, c, unit)", "i64[unk0]"),
    ],
)
def test_a_range_from_anywhere_has_the_length_of_its_offset(steps, expected):
    model = model_of(
        "int64 p, float[a] q", f"a = Shape(q) {steps} z = Gather(y, zero) w = ConstantOfShape(z)"
    )
    types = value_types(model)
    assert (types["y"], types["w"]) == (expected, "f32[?]")


def test_an_initializer_that_is_an_input_can_be_overridden():
    arguments = (
        "float[2,6] p, int64[2] to",
        "c = Reshape(p, to) y = Shape(c)",
        "int64[2] to = {3, 4}",
    )
    model = model_of(*arguments)
    feeds = {"p": np.ones((2, 6), np.float32), "to": np.array([6, 2])}
    assert value_types(model)["c"] == "f32[?,?]"
    assert session_of(infer_shapes(model)).run(None, feeds)[0].tolist() == [6, 2]
    assert value_types(model, inputs={"to": "i64[2]{6,2}"})["c"] == "f32[6,2]"
    model.graph.value_info.append(helper.make_tensor_value_info("c", 1, [3, 4]))
    assert value_types(model)["c"] == "f32[?,?]"
    assert value_types(model_of(*arguments, ir_version=3))["c"] == "f32[3,4]"


@pytest.mark.parametrize("declared", ["double[2]", "float[3]", "float[2,1]"])
def test_an_input_must_suit_its_initializer(declared):
    with pytest.raises(InferenceError, match=r"its initializer is f32\[2\]"):
        value_types(
            model_of(f"{declared} p", "y = Neg(p)", "float[2] p = {1, 2}"), strict_mode=True
        )


@pytest.mark.parametrize("label", ["a + 1", "2*a", "b-1"])
def test_a_label_is_not_arithmetic(label):
    model = model_of(
        TWO + f', float["{label}",4] mask', "c = Concat<axis = 0>(p, q) y = Add(mask, c)"
    )
    assert_true_wherever_it_runs(model, sizes=(0, 1, 2, 4))
    written = infer_shapes(model, strict_mode=True, dims={"a": 0, "b": 5}).graph
    assert (sizes_of(written.input[2]), sizes_of(written.output[0])) == ([label, 4], [5, 4])


@pytest.mark.parametrize("label", ["floor(s0/2)", "CeilDiv(s0 - 1, 2)", "(s0//2)", "Max(0, s0)//2"])
def test_what_an_exporter_worked_out_is_read_and_listed(label):
    model = model_of(f'float[s0] p, float["{label}"] q', "y = Concat<axis = 0>(p, q)")
    assert [evaluated(value_types(model)["y"], {"s0": n}) for n in (4, 7)] == [[6], [10]]
    assert assumptions(model) == [f'"{label}" == s0//2']


def test_a_label_that_leads_to_a_conflict_is_only_a_name():
    model = model_of(TWO + ', float["a + b",4] mask', "y = Add(mask, p)")
    assert value_types(model, strict_mode=True, dims={"a": 2, "b": 3})["y"] == "f32[2,4]"


@pytest.mark.parametrize("placeholder", [0, -1])
def test_a_declared_placeholder_gives_way(placeholder):
    model = model_of("float[a,4] p", "c = Relu(p) y = Neg(c)", f"float[{placeholder},4] c")
    for dims, expected in [({}, "a"), ({"a": 3}, 3)]:
        written = infer_shapes(model, strict_mode=True, dims=dims)
        assert sizes_of(written.graph.value_info[0]) == [expected, 4]
    assert value_types(model_of("float[0,4] p", "y = Relu(p)"))["y"] == "f32[0,4]"


@pytest.mark.parametrize(
    ("given", "stale"),
    [
        ("float[3,4]", "float[1,4]"),
        ("float[a,4]", "float[1,4]"),
        ("float[a,4]", "float[4]"),
        ("float[a,b]", "float[b,a]"),
        ("float[a,4]", "double[a,4]"),
        ("float[a,4]", "seq(float[a,4])"),
    ],
)
def test_a_stale_declaration_is_replaced(given, stale):
    model = model_of(f"{given} p", "c = Relu(p) y = Neg(c)", f"{stale} c", output=f"{stale} y")
    with pytest.warns(UserWarning, match="stale") as notes:
        written = infer_shapes(model).graph
    assert len(notes) == 2
    assert written.value_info[0].type == written.output[0].type == written.input[0].type
    assert infer_shapes(model, strict_mode=True, ignore_declared=True).graph == written
    with pytest.raises(InferenceError, match="declared as"):
        infer_shapes(model, strict_mode=True)


def test_a_stale_declaration_in_a_subgraph_is_replaced():
    model = model_of(
        "float[a,4] p, bool c",
        """y = If(c) <then_branch = t () => (float[1,4] d) { d = Neg(p) },
                      else_branch = e () => (float[1,4] f) { f = Abs(p) }>""",
    )
    with pytest.warns(UserWarning, match="stale"):
        branches = infer_shapes(model).graph.node[0].attribute
    assert [sizes_of(branch.g.output[0]) for branch in branches] == [["a", 4]] * 2


def test_one_label_does_not_stand_for_two_sizes():
    model = model_of(
        "float[a] p", "c = Neg(p) d = Tile(c, two) y = Neg(d)", "float[n] c, float[n] d"
    )
    with pytest.warns(UserWarning, match="stale"):
        written = infer_shapes(model, strict_mode=True)
    assert [sizes_of(value) for value in written.graph.value_info] == [["n"], ["2*a"]]


@pytest.mark.parametrize(
    ("given", "more", "options", "expected"),
    [
        ("float[1,4]", "", {}, "f32[1,7]"),
        ("float[a,4]", "", {}, "f32[?,7]"),
        ("float[3,4]", ", float[1,4] later", {}, "f32[?,?]"),
        ("float[1,4]", "", {"inputs": {"p": "f32[3,4]"}}, "f32[?,?]"),
        ("float[1,4]", "", {"ignore_declared": True}, "?[*]"),
    ],
)
def test_a_doubtful_declaration_does_not_spread(given, more, options, expected):
    model = model_of(f"{given} p", "c = my.Odd(p) y = Neg(c) later = Neg(p)", "float[1,7] c" + more)
    with warnings.catch_warnings(action="ignore"):
        types, premises = value_types(model, **options), assumptions(model, **options)
    assert types["y"] == expected
    assert premises == [f'"c" is {expected}, as declared'] * (expected != "?[*]")


def test_an_input_takes_another_type():
    model = model_of("float[1,4] p", "y = Relu(p)", output="float[1,4] y")
    with pytest.warns(UserWarning, match="stale"):
        written = infer_shapes(model, inputs={"p": "f64[rows,4]"})
    assert written.graph.input[0].type == written.graph.output[0].type
    assert session_of(written).run(None, {"p": np.ones((0, 4))})[0].shape == (0, 4)


LOADED = {
    "a constant defined twice": (
        "c = Constant<value_floats = [3.0, 4.0]>() y = Mul(p, c) "
        "c = Constant<value_floats = [1.0, 2.0]>()",
        '"" : 18',
    ),
    "a constant over an initializer": (
        "one = Constant<value_ints = [2]>() y = Tile(q, one)",
        '"" : 18',
    ),
    "a newer form of constant": ("c = Constant<value_ints = [2]>() y = Tile(q, c)", '"" : 9'),
    "an opset imported twice": ("y = Unsqueeze(p, zero)", '"" : 11, "ai.onnx" : 13'),
    "an opset that is not imported": ("y = ai.onnx.ml.Binarizer(p)", '"" : 13'),
    "its own operators": (
        "c = LayerNormalization(q, q) y = SimplifiedLayerNormalization(c, q)",
        '"" : 14',
    ),
    "an empty input of Concat": (
        "c = Slice(p, zero, zero, zero) d = Transpose(p) y = Concat<axis = 0>(c, d)",
        '"" : 18',
    ),
}


@pytest.mark.parametrize("kind", LOADED)
def test_what_onnx_runtime_loads_is_read(kind):
    steps, opsets = LOADED[kind]
    model = model_of("float[a,1] p, float[4] q", steps, opsets=opsets)
    assert_true_wherever_it_runs(model, sizes=(1, 3), strict_mode=True)


def test_of_two_functions_with_one_name_the_later_counts():
    model = model_of("float[a] p", "y = my.F(p)", opsets='"" : 18, "my" : 1')
    for steps in ("Neg(x)", "Concat<axis = 0>(x, x)"):
        header = '<domain: "my", opset_import: ["" : 18]>'
        model.functions.append(
            onnx.parser.parse_function(f"{header} F (x) => (z) {{ z = {steps} }}")
        )
    model.graph.initializer.add(data_type=onnx.TensorProto.FLOAT, float_data=[1])
    assert_true_wherever_it_runs(model, strict_mode=True)


def test_the_items_of_a_mapped_sequence_share_no_size_that_depends_on_data():
    model = model_of(
        "seq(float[a]) p", "y = SequenceMap<body = m (x) => (z) { z = NonZero(x) }>(p)"
    )
    assert value_types(model)["y"] == '("seq", i64[1,?], ?)'


@pytest.mark.parametrize("call", ["Gelu(p, p)", "Gelu<halved = 1>(p)"])
def test_an_operator_of_a_later_onnx_runtime_is_unknown(call):
    with pytest.warns(UserWarning, match="later ONNX Runtime"):
        types = value_types(model_of("float[a] p", f"y = com.microsoft.{call}"), strict_mode=True)
    assert types["y"] == "?[*]"
