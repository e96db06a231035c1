"""Reading and writing an ONNX model's bytes and files, malformed ones too."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_examples import EXAMPLES, model_of
from onnx_support import sizes_of

from tinfer.onnx import (
    InferenceError,
    infer_bytes,
    infer_shapes,
    infer_shapes_path,
    value_types,
)

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*Mystery")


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


def test_of_two_attributes_with_one_name_the_last_counts() -> None:
    model = model_of("""g (float[n] x, bool c) => (float[?] z) { z = If(c) <
        then_branch = t () => (float[?] a) { a = Relu(x) },
        else_branch = e () => (float[?] b) { b = Neg(x) }> }""")
    dangling = onnx.AttributeProto(name="then_branch", ref_attr_name="nothing")
    model.graph.node[0].attribute.insert(0, dangling)
    assert value_types(model, strict_mode=True)["z"] == "f32[n]"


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
