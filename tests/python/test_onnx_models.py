"""Whole ONNX models, through the Python package."""

import subprocess
import sys

import onnx
import pytest
from onnx_examples import EXAMPLES, SEEDS, model_of
from onnx_support import assert_true_to_the_reference, sizes_of, types_in

from tinfer.onnx import (
    InferenceError,
    SymbolicShapeInference,
    assumptions,
    infer_shapes,
    value_types,
)

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Mystery")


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


@pytest.mark.parametrize("name", ["windows", "scales"])
def test_an_example_against_the_reference_implementation(name):
    bindings = [{"batch": 2, "height": h, "width": w} for h, w in [(7, 3), (8, 13), (1, 14)]]
    assert_true_to_the_reference(model_of(EXAMPLES[name]), bindings)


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


@pytest.mark.parametrize("name", ["windows", "branches", "loops"])
def test_nodes_need_not_be_sorted(name):
    model = model_of(EXAMPLES[name])
    expected = value_types(model)
    model.graph.node.reverse()
    assert value_types(model) == expected


def test_pytorch_is_not_imported():
    program = "import sys, tinfer.onnx; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_size_that_binding_makes_too_long_is_not_cut_short() -> None:
    model = model_of("g (float[n] x) => (float[?] z) { z = Relu(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "+".join("n" * 120)
    assert value_types(model, dims={"n": 10})["z"] == "f32[1200]"
    assert value_types(model, dims={"n": 10**8})["z"] == "f32[unk0]"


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
