"""Whole ONNX models, through the Python package."""

import itertools
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_examples import EXAMPLES, SEEDS, model_of

from tinfer.onnx import (
    InferenceError,
    SymbolicShapeInference,
    assumptions,
    infer_bytes,
    infer_shapes,
    infer_shapes_path,
    value_types,
)

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Mystery")


def types_in(text, **options):
    return value_types(model_of(text), strict_mode=True, **options)


def sizes_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


EXPECTED = {
    "windows": {
        "padded": "f32[batch,7*((height+6)//7),7*((width+6)//7),4]",
        "windows": "f32[batch*((height+6)//7)*((width+6)//7),49,4]",
        "again": "f32[batch,height,width,4]",
    },
    "scales": {
        "resized": "f32[batch,4,(3*((height+1)//2))//2,(width+1)//4]",
        "evens": "i64[(width+5)//6]",
        "found": "i64[4,unk0]",
    },
    "branches": {"either": "f32[n,?]", "known": "f32[4*min(n,1),n-4*min(n,1)+4]"},
    "loops": {
        "grown": "f32[n*n+n,4]",
        "rows": "f32[n,4]",
        "total": "f32[4]",
        "sums": "f32[4,n]",
        "negated": '("seq", f32[4], n)',
    },
    "functions": {"wide": "f32[a,2*b]", "tall": "f32[2*a,2*b]", "unknown": "?[*]"},
    "cases": {
        "sum": "f32[max(a,c)*min(c,1),b,2]",
        "low": 'f32[max(a//2,"a + 1")*min(a//2,"a + 1",1)]',
        "window": "i64[1]",
    },
    "containers": {
        "pieces": "[f32[n,1], f32[n,2]]",
        "piece": "f32[n,2]",
        "pairs": '("seq", i64[2], ?)',
        "boxed": '("optional", f32[n,2])',
        "zipped": '("seq", ("map", i64, f32[]), n)',
        "vector": "f32[1,2]",
    },
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    types = types_in(EXAMPLES[name])
    assert {value: types[value] for value in EXPECTED[name]} == EXPECTED[name]
    assert (SEEDS / f"{name}.onnx").read_bytes() == model_of(EXAMPLES[name]).SerializeToString()


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_written_example_is_valid_and_settled(name):
    written = infer_shapes(model_of(EXAMPLES[name]))
    onnx.checker.check_model(written, full_check=True)
    assert infer_shapes(written, strict_mode=True) == written


def assert_true_to_the_reference(model, bindings):
    types = value_types(model, strict_mode=True)
    names = [output for node in model.graph.node for output in node.output]
    evaluator = ReferenceEvaluator(model)
    for binding in bindings:
        inputs = {
            value.name: np.ones([binding.get(size, size) for size in sizes_of(value)], np.float32)
            for value in model.graph.input
        }
        for name, real in zip(names, evaluator.run(names, inputs), strict=True):
            sizes = types[name][types[name].index("[") :]
            if "unk" not in sizes:
                assert eval(sizes, dict(binding)) == list(real.shape), (name, sizes, binding)


@pytest.mark.parametrize("name", ["windows", "scales"])
def test_an_example_against_the_reference_implementation(name):
    bindings = [{"batch": 2, "height": h, "width": w} for h, w in [(7, 3), (8, 13), (1, 14)]]
    assert_true_to_the_reference(model_of(EXAMPLES[name]), bindings)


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


def node(op, inputs, outputs, **attributes):
    return helper.make_node(op, inputs.split(","), outputs.split(","), **attributes)


def graph(nodes, inputs, outputs):
    inputs, outputs = (
        [helper.make_empty_tensor_value_info(name) for name in names.split()]
        for names in (inputs, outputs)
    )
    return helper.make_graph(nodes, "inner", inputs, outputs)


def with_control(*nodes):
    model = model_of("""g (float[n] x, float[m] other) => ()
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] far = {99},
         bool yes = {1}> { n = Shape(x) m = Shape(other) trips = Squeeze(m) }""")
    model.graph.node.extend(nodes)
    return model


CONTROL_BINDINGS = [{"n": n, "m": m} for n in (1, 2, 5) for m in (1, 2, 3, 6)]


def test_a_condition_on_sizes_chooses_sizes_and_elements():
    longer = graph([node("Concat", "x,x", "a", axis=0), node("Add", "n,m", "b")], "", "a b")
    other = graph([node("Identity", "other", "c"), node("Identity", "two", "d")], "", "c d")
    model = with_control(
        node("Less", "n,m", "is_short"),
        node("If", "is_short", "y,size", then_branch=longer, else_branch=other),
        node("ConstantOfShape", "size", "z"),
    )
    assert "unk" not in "".join(value_types(model).values())
    assert_true_to_the_reference(model, CONTROL_BINDINGS)


def test_a_branch_whose_assumption_the_condition_rules_out_chooses_no_size():
    squeezed = graph([node("Squeeze", "x", "a"), node("Shape", "a", "b")], "", "b")
    pair = graph([node("Concat", "n,m", "c", axis=0)], "", "c")
    model = with_control(
        node("Equal", "n,one", "is_lone"),
        node("If", "is_lone", "y", then_branch=squeezed, else_branch=pair),
    )
    assert value_types(model)["y"] == "i64[?]"


def loop(steps, first, limit="trips"):
    """The steps make `after` of `before` and the iteration's number `i`."""
    body = graph([node("Identity", "go", "on"), *steps], "i go before", "on after")
    return node("Loop", f"{limit},yes,{first}", "y", body=body)


ROW = [node("Reshape", "i,one", "a"), node("Add", "a,one", "b"), node("Slice", "other,a,b", "c")]
STEADY_LOOPS = {
    "a row each time": [loop([*ROW, node("Concat", "before,c", "after", axis=0)], "x")],
    "a counter": [
        loop([node("Add", "before,n", "after")], "two"),
        node("ConstantOfShape", "y", "z"),
    ],
    "perhaps never": [
        node("Sub", "m,two", "fewer"),
        loop([node("Concat", "before,x", "after", axis=0)], "other", "fewer"),
    ],
}


@pytest.mark.parametrize("name", STEADY_LOOPS)
def test_a_loop_that_adds_the_same_each_time(name):
    model = with_control(*STEADY_LOOPS[name])
    assert "unk" not in "".join(value_types(model).values())
    assert_true_to_the_reference(model, CONTROL_BINDINGS)


def test_a_sequence_gets_an_item_for_each_iteration():
    model = with_control(
        helper.make_node("SequenceEmpty", [], ["empty"]),
        loop([node("SequenceInsert", "before,x", "after")], "empty"),
        node("ConcatFromSequence", "y", "z", axis=1, new_axis=1),
    )
    assert value_types(model)["z"] == "f32[n,m]"


@pytest.mark.parametrize(
    "steps",
    [
        [node("Concat", "before,before", "after", axis=0)],
        [node("Slice", "before,one,far", "after")],
        [*ROW, node("Slice", "other,zero,b", "d"), node("Concat", "before,d", "after", axis=0)],
    ],
)
def test_a_loop_that_adds_more_or_less_each_time_leaves_the_size_unknown(steps):
    assert value_types(with_control(loop(steps, "x")))["y"] == "f32[?]"


def test_a_body_may_take_the_iteration_as_a_vector():
    model = model_of("""g (float[n] x, int64 trips) => (float[?,?] rows) { rows = Loop(trips, ) <
        body = b (int64[1] i, bool go) => (bool on, float[?] row) {
            on = Identity(go) row = Gather(x, i) }> }""")
    assert value_types(model, strict_mode=True)["rows"] == "f32[unk1,1]"


@pytest.mark.parametrize("scale", [0.7, 0.1, 0.2, 1 / 3, 2 / 3, 1.1, 0.3, 0.9, 1.7, 0.6])
def test_a_scaled_size_is_that_of_single_precision_or_unknown(scale):
    text = f"g (float[n] x) => (float[?] y) <float[1] s = {{{scale}}}> {{ y = Resize(x, , s) }}"
    size, n = types_in(text)["y"][4:-1], np.arange(1, 50_000)
    if size != "?" or scale in (0.7, 0.1, 1 / 3):
        assert (
            eval(size, {"n": n}) == (n.astype(np.float32) * np.float32(scale)).astype(int)
        ).all()


def test_a_nameless_size_may_be_one_in_broadcasting():
    types = types_in("""g (float[?,?] mask, float[b,s] x, float[5] y, float[7] z) => (float[?,?] m)
        { m = Add(mask, x)  my = Mul(mask, y)  mz = Mul(mask, z) }""")
    assert [types[name] for name in ("m", "my", "mz")] == [
        "f32[max(b,unk0)*min(b,unk0,1),s]",
        "f32[unk0,5]",
        "f32[unk0,7]",
    ]


def test_named_sizes_can_be_bound():
    text = """g (float[batch,"past + seq"] x, float["batch size","n-gram",?] y)
        => (float[batch,?] z) { z = Relu(x) }"""
    assert types_in(text)["x"] == "f32[batch,past+seq]"
    assert types_in(text)["y"] == 'f32["batch size","n-gram",unk0]'
    bound = types_in(text, dims={"batch": 2, "past": 0, "batch size": 5})
    assert (bound["z"], bound["y"]) == ("f32[2,seq]", 'f32[5,"n-gram",unk0]')
    written = infer_shapes(model_of(text), dims={"batch": 2}).graph
    assert sizes_of(written.input[0]) == [2, "past + seq"]
    assert sizes_of(written.output[0]) == [2, "past+seq"]
    for dims, words in [
        ({"bach": 2}, '"bach"'),
        ({"seq": -1}, "negative"),
        ({"seq": 2**63}, "seq"),
    ]:
        with pytest.raises(InferenceError, match=words):
            types_in(text, dims=dims)


def test_an_unknown_operator_is_named_once_and_stops_nothing():
    text = """g (float[n] x) => (float[?] z) <float[n,2] declared> {
        a = local.Odd(x) b = local.Odd(a) c = Add(b, x) declared = local.Odd(x)
        d = Transpose(declared) z = Relu(x) }"""
    with pytest.warns(UserWarning, match='"Odd"') as caught:
        types = types_in(text)
    assert len(caught) == 1
    assert [types[name] for name in "bcdz"] == ["?[*]", "f32[*]", "f32[2,n]", "f32[n]"]


def test_opsets_that_are_too_old_or_too_new():
    text = "g (float[n] x) => (float[?] y) { y = Gelu(x) }"
    with pytest.warns(UserWarning, match="opset has no such operator"):
        assert value_types(model_of(text, 19))["y"] == "f32[?]"
    with pytest.warns(UserWarning, match="opset 99"):
        assert value_types(model_of(text, 99))["y"] == "f32[n]"


def test_a_custom_operator():
    text = "g (int32[n,1] x, float[4] s) => (float[?,?] y) { y = local.Scale<factor = 2.0>(x, s) }"
    schema = "local::Scale(Tensor x, Tensor scale, float factor=1.0) -> Tensor"
    rules = ("promote(x, scale)", "binary(x, scale)")
    assert types_in(text, custom_ops={schema: rules})["y"] == "f32[n,4]"


def test_what_a_custom_operator_chooses_is_listed_and_binds_no_other_node():
    model = model_of("g (float[n] a, float[m] b) => () { y = local.Sum(a, b) z = Add(a, b) }")
    ours = {"local::Sum(Tensor a, Tensor b) -> Tensor": ("promote(a, b)", "binary(a, b)")}
    assert value_types(model, custom_ops=ours)["z"] == "f32[max(m,n)*min(m,n,1)]"
    assert assumptions(model, custom_ops=ours) == ['n == m, for the "Sum" node that gives "y"']


CONFLICTS = {
    "g (float[2,3] x, float[4] y) => (float[?,?] z) { [sum] z = Add(x, y) }": (
        r'"sum".*f32\[2,3\], f32\[4\]'
    ),
    "g (float[2,3] x) => (float[2,4] z) { z = Relu(x) }": r"f32\[2,3\], but declared as f32\[2,4\]",
    "g (float[2] x) => (seq(float[2]) z) { z = Relu(x) }": "declared as",
    "g (float[2] x, double[2] y) => (float[2] z) { z = Mul(x, y) }": r"f32\[2\], f64\[2\]",
    "g (float[2] x) => (float[2] z) { z = Relu(x, x) }": "more inputs",
    "g (float[2] x) => (float[2] z) { z = Concat(x, x) }": "axis is missing",
    """g (float[2] x, bool c) => (float[2] z) { z = If(c) <
        then_branch = t () => (float[2] a) { a = Relu(x) },
        else_branch = e () => (int64[1] b) { b = Shape(x) }> }""": "its branches give",
    """g (float[2] x, bool c) => (float[2] z) { z, more = If(c) <
        then_branch = t () => (float[2] a) { a = Relu(x) },
        else_branch = e () => (float[2] b) { b = Relu(x) }> }""": "has 2 outputs",
}


@pytest.mark.parametrize("text", CONFLICTS, ids=range(len(CONFLICTS)))
def test_a_conflict_names_the_node_and_the_types(text):
    with pytest.raises(onnx.shape_inference.InferenceError, match=CONFLICTS[text]):
        types_in(text)
    with pytest.warns(UserWarning, match=CONFLICTS[text]):
        assert infer_shapes(model_of(text)).graph.node


def test_a_branch_that_cannot_run_is_left_out():
    text = """g (float[n,3] x, bool c) => (float[?,?] z) <int64[1] last = {1}> { z = If(c) <
        then_branch = t () => (float[?] a) { a = Squeeze(x, last) },
        else_branch = e () => (float[?,?] b) { b = Identity(x) }> }"""
    with pytest.warns(UserWarning, match="Squeeze"):
        assert types_in(text)["z"] == "f32[n,3]"


def test_what_one_branch_assumes_does_not_bind_the_other():
    text = """g (float[n] x, float[2] two, float[3] three, bool c) => (float[?] z) { z = If(c) <
        then_branch = t () => (float[?] a) { a = Add(x, two) },
        else_branch = e () => (float[?] b) { b = Add(x, three) }> }"""
    assert types_in(text)["z"] == "f32[?]"


@pytest.mark.parametrize("name", ["windows", "branches", "loops"])
def test_nodes_need_not_be_sorted(name):
    model = model_of(EXAMPLES[name])
    expected = value_types(model)
    model.graph.node.reverse()
    assert value_types(model) == expected


def test_nothing_but_types_changes():
    model = model_of(EXAMPLES["windows"])
    model.doc_string = model.graph.doc_string = model.graph.node[0].doc_string = "kept"
    helper.set_model_props(model, {"key": "value"})
    model.graph.value_info.append(
        helper.make_tensor_value_info("padded", 1, ["rows", None, None, None], "kept")
    )
    model.graph.value_info[0].type.tensor_type.shape.dim[1].denotation = "DATA_FEATURE"
    from_the_future = b"\xf8\x3e\x07"
    written = onnx.load_model_from_string(infer_bytes(model.SerializeToString() + from_the_future))
    assert written.SerializeToString().endswith(from_the_future)
    declared = written.graph.value_info[0]
    assert sizes_of(declared) == ["rows", "7*((height+6)//7)", "7*((width+6)//7)", 4]
    assert (declared.doc_string, declared.type.tensor_type.shape.dim[1].denotation) == (
        "kept",
        "DATA_FEATURE",
    )
    assert len(written.graph.value_info) == len(model.graph.node) - 1
    for stripped in (model, written):
        stripped.DiscardUnknownFields()
        stripped.graph.ClearField("value_info")
        stripped.graph.output[0].ClearField("type")
    assert written == model


def test_subgraphs_get_their_types_too():
    loop = infer_shapes(model_of(EXAMPLES["loops"])).graph.node[3].attribute[0].g
    assert [sizes_of(value) for value in loop.output[1::2]] == [["n*min(n,unk0+1)+n", 4], [4]]


def test_external_and_sparse_weights_are_not_read():
    model = model_of(
        "g (float[n,1000000] x) => (float[?,?] z) { y = MatMul(x, w) z = MatMul(y, s) }"
    )
    weight = model.graph.initializer.add(name="w", data_type=TensorProto.FLOAT, dims=[10**6, 10**6])
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="missing.bin")
    values, indices = np.ones(1, np.float32), np.zeros(1, np.int64)
    model.graph.sparse_initializer.append(
        helper.make_sparse_tensor(
            numpy_helper.from_array(values, "s"), numpy_helper.from_array(indices), [10**6, 7]
        )
    )
    assert value_types(model)["z"] == "f32[n,7]"


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("data_type", [1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 16])
def test_stored_numbers_of_each_dtype(data_type, raw):
    model = model_of(
        "g () => (float[?,?] z) { sizes = Cast<to = 7>(c) z = ConstantOfShape(sizes) }"
    )
    numbers = np.array([0, 100], helper.tensor_dtype_to_np_dtype(data_type))
    model.graph.initializer.append(
        numpy_helper.from_array(numbers, "c")
        if raw
        else helper.make_tensor("c", data_type, [2], numbers)
    )
    assert value_types(model)["z"] == "f32[0,100]"


def test_every_truncation_is_refused():
    model = model_of(EXAMPLES["branches"])
    del model.opset_import[1:]
    data = model.SerializeToString()
    for length in range(len(data)):
        with pytest.raises(InferenceError, match="truncated"):
            infer_bytes(data[:length])


def field(number, payload):
    """Written out, since protobuf itself refuses to nest this deep."""
    length, prefix = len(payload), bytearray([number << 3 | 2])
    while length > 127:
        prefix.append(length & 127 | 128)
        length >>= 7
    return bytes(prefix) + bytes([length]) + payload


def nested_ifs(depth):
    graph = field(12, field(1, b"flag"))
    for _ in range(depth):
        branches = [(b"then_branch", graph), (b"else_branch", field(12, field(1, b"flag")))]
        node = field(1, b"flag") + field(2, b"y") + field(4, b"If")
        node += b"".join(field(5, field(1, name) + field(6, branch)) for name, branch in branches)
        graph = field(1, node) + field(12, field(1, b"y"))
    return model_of("g (bool flag) => () {}").SerializeToString() + field(7, graph)


def nested_sequences(depth):
    declared = b""
    for _ in range(depth):
        declared = field(4, field(1, declared))
    return model_of("g () => () {}").SerializeToString() + field(
        7, field(11, field(1, b"x") + field(2, declared))
    )


def chained_functions(depth, calls):
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    functions = [
        f"{header} F{i} (x0) => (x{calls}) {{ "
        + " ".join(f"x{j + 1} = local.F{i + 1}(x{j})" for j in range(calls))
        + "}"
        for i in range(depth)
    ]
    last = f"{header} F{depth} (x) => (y) {{ y = Sum({', '.join(['x'] * 50)}) }}"
    return model_of(
        "g (float[n] x) => (float[?] y) { y = local.F0(x) }" + "".join(functions) + last
    )


def test_nesting_up_to_the_limits():
    assert value_types(nested_ifs(32))["y"] == "b8[]"
    assert value_types(chained_functions(31, 1))["y"] == "f32[n]"
    assert value_types(nested_sequences(16))["x"].count("seq") == 16


MALFORMED = {
    "a cycle: .*depends on itself": lambda: model_of(
        "g (float[2] x) => (float[2] b) { a = Add(x, b) b = Relu(a) }"
    ),
    'a cycle: .*through "a"': lambda: model_of("g (float[2] x) => (float[2] a) { a = Relu(a) }"),
    '"F" calls itself': lambda: model_of(
        "g (float[2] x) => (float[2] y) { y = local.F(x) }"
        '<domain: "local"> F (x) => (y) { y = local.F(x) }'
    ),
    '"ghost", which nothing defines': lambda: model_of("g () => (float[2] a) { a = Relu(ghost) }"),
    'nothing defines the output "a"': lambda: model_of("g () => (float[2] a) {}"),
    '"x" is defined more than once': lambda: model_of(
        "g (float[2] x) => (float[2] x) { x = Relu(x) }"
    ),
    "subgraphs and functions is over the limit of 32": lambda: nested_ifs(5000),
    "functions is over the limit of 32": lambda: chained_functions(32, 1),
    "type's nesting is over the limit": lambda: nested_sequences(5000),
    "unfold past the limit": lambda: chained_functions(30, 2),
    "rank 65": lambda: model_of(f"g (float[{','.join('1' * 65)}] x) => () {{}}"),
    "no ONNX model": lambda: b"version https://git-lfs",
}


@pytest.mark.parametrize("words", MALFORMED)
def test_a_malformed_model_gets_a_clear_error(words):
    with pytest.raises(InferenceError, match=words):
        infer_bytes(MALFORMED[words]())


def test_paths(tmp_path):
    path, other = tmp_path / "model.onnx", tmp_path / "other.onnx"
    onnx.save(model_of(EXAMPLES["windows"]), path)
    infer_shapes_path(path, other)
    assert not onnx.load(path).graph.value_info
    infer_shapes_path(str(path))
    assert onnx.load(path).graph.value_info
    assert sorted(tmp_path.iterdir()) == [path, other]
    assert path.read_bytes() == other.read_bytes()
    with pytest.raises(TypeError, match=re.escape("infer_shapes_path")):
        infer_shapes(str(path))


def test_pytorch_is_not_imported():
    program = "import sys, tinfer.onnx; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_of_two_attributes_with_one_name_the_last_counts() -> None:
    model = model_of("""g (float[n] x, bool c) => (float[?] z) { z = If(c) <
        then_branch = t () => (float[?] a) { a = Relu(x) },
        else_branch = e () => (float[?] b) { b = Neg(x) }> }""")
    dangling = onnx.AttributeProto(name="then_branch", ref_attr_name="nothing")
    model.graph.node[0].attribute.insert(0, dangling)
    assert value_types(model, strict_mode=True)["z"] == "f32[n]"


def test_a_size_that_binding_makes_too_long_is_not_cut_short() -> None:
    model = model_of("g (float[n] x) => (float[?] z) { z = Relu(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "+".join("n" * 120)
    assert value_types(model, dims={"n": 10})["z"] == "f32[1200]"
    assert value_types(model, dims={"n": 10**8})["z"] == "f32[unk0]"


@pytest.mark.parametrize("between", ["Relu", "Transpose", "Cast"])
def test_a_change_that_passes_along_all_that_a_loop_carries(between):
    """A run of the body for each of these would pass the limit on steps."""
    count, attributes = 3000, {"to": 1} if between == "Cast" else {}
    steps = [node(between, f"v{i}", f"w{i + 1}", **attributes) for i in range(count - 1)]
    steps += [node("Concat", "v0,v0", "w0", axis=0), node("Neg", "steady", "still")]
    before, after = (" ".join(f"{letter}{i}" for i in range(count)) for letter in "vw")
    body = graph(steps, f"i go steady {before}", f"go still {after}")
    outputs = after.replace("w", "y").replace(" ", ",")
    types = value_types(
        with_control(node("Loop", "trips,yes,x" + ",x" * count, f"kept,{outputs}", body=body))
    )
    assert (types["kept"], types[f"y{count - 1}"]) == ("f32[n]", "f32[?]")


def test_large_weights_pass_through_in_any_encoding():
    model = model_of("""g (float[n,200] x, bool c) => (float[?,?] z) {
        y = MatMul(x, raw) z = If(c) <
        then_branch = t () => (float[?,?] a) { a = MatMul(y, listed) },
        else_branch = e () => (float[?,?] b) { b = Identity(y) }> }""")
    weights = np.arange(40_000, dtype=np.float32).reshape(200, 200)
    model.graph.initializer.append(numpy_helper.from_array(weights, "raw"))
    inner = model.graph.node[1].attribute[0].g.initializer
    inner.append(helper.make_tensor("listed", TensorProto.FLOAT, weights.shape, weights))
    written = infer_shapes(model).graph
    assert sizes_of(written.output[0]) == ["n", 200]
    assert written.initializer == model.graph.initializer
    assert written.node[1].attribute[0].g.initializer == inner


def test_onnx_runtimes_quantizer_can_use_ours(tmp_path, monkeypatch):
    # Its tools would import PyTorch, which takes seconds.
    monkeypatch.setitem(sys.modules, "torch", None)
    from onnxruntime.quantization import shape_inference

    monkeypatch.setattr(shape_inference, "SymbolicShapeInference", SymbolicShapeInference)
    model = model_of("g (float[n,4] x) => (float[?,?] z) { y = Concat<axis = 0>(x, x) z = Neg(y) }")
    shape_inference.quant_pre_process(model, tmp_path / "ready.onnx", skip_optimization=True)
    assert sizes_of(onnx.load(tmp_path / "ready.onnx").graph.value_info[0]) == ["2*n", 4]


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="'dim'"):
        value_types(model_of(EXAMPLES["windows"]), dim={"batch": 2})
