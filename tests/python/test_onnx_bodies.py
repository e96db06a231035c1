"""Function operators through their bodies, and single nodes."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_examples import model_of

from tinfer.onnx import (
    InferenceError,
    infer_function_output_types,
    infer_node_outputs,
    infer_shapes,
    installed_body,
    value_types,
)

pytestmark = pytest.mark.filterwarnings("error")

NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"
TWICE = onnx.parser.parse_function("""<domain: "local", opset_import: ["" : 18]>
    Twice <along: int = 0> (x) => (y) { y = Concat<axis: int = @along>(x, x) }""")


def tensor_type(*sizes, dtype=TensorProto.FLOAT):
    return helper.make_tensor_type_proto(dtype, sizes)


def test_installed_bodies_give_the_types_of_the_node_tests():
    """Each function operator's rule is set aside. The tests' declared outputs are the truth."""
    found = Counter()
    for path in sorted(NODE_TESTS.glob("*/model.onnx")):
        model = onnx.load(path)
        if len(model.graph.node) > 1:
            continue
        node, bodies = model.graph.node[0], []

        def outermost(*request, bodies=bodies):
            bodies.append(None if bodies else installed_body(*request))
            return bodies[-1]

        with warnings.catch_warnings(action="ignore"):
            written = infer_shapes(model, strict_mode=True, bodies=outermost, ignore_declared=True)
        if bodies and bodies[0]:
            for ours, real in zip(written.graph.output, model.graph.output, strict=True):
                sizes = ours.type.tensor_type.shape.dim
                if ours.type.tensor_type.HasField("shape") and all(d.dim_value for d in sizes):
                    assert ours.type == real.type, path
                    found[node.op_type] += 1
    assert {"Attention", "LayerNormalization", "Softmax", "HardSwish", "Celu"} < set(found)
    assert found.total() > 400


def test_the_body_is_that_of_the_opset():
    node, types = helper.make_node("Softmax", ["x"], ["y"]), [tensor_type(2, 3)]
    imported = [installed_body(node, types, n).opset_import[0].version for n in (13, 17, 18, 0)]
    assert imported == [13, 13, 18, 18]
    assert installed_body(node, types, 12) is None


class NewerSchema:
    """What a later onnx would have for an operator."""

    has_function, has_context_dependent_function = True, False
    function_opset_versions, since_version = (90,), 90

    def __init__(self):
        self.attributes = {}

    def get_function_with_opset_version(self, _):
        return TWICE.SerializeToString()


@pytest.mark.parametrize("name", ["Novel", "Relu"])
def test_an_operator_that_is_newer_than_the_table_goes_through_its_body(monkeypatch, name):
    real = onnx.defs.get_schema
    monkeypatch.setattr(
        onnx.defs, "get_schema", lambda op, *rest: NewerSchema() if op == name else real(op, *rest)
    )
    model = model_of(f"g (float[n,3] x) => () {{ y = {name}(x) z = Gelu(y) }}", opset=90)
    with pytest.warns(UserWarning, match="opset 90"):
        assert value_types(model)["z"] == "f32[2*n,3]"


def test_the_caller_may_supply_bodies():
    model = model_of("""g (float[n,3] x) => () { y = local.Outer<dim = 1>(x) z = local.Twice(y) }
        <domain: "local"> Outer <dim> (a) => (b) { b = local.Twice<along: int = @dim>(a) }""")
    asked = []

    def bodies(node, input_types, opset):
        asked.append((node.op_type, [each.i for each in node.attribute], input_types, opset))
        return TWICE if node.op_type == "Twice" else None

    assert value_types(model, bodies=bodies)["z"] == "f32[2*n,6]"
    assert asked[0] == ("Twice", [1], [tensor_type("n", 3)], 1)
    with pytest.raises(ZeroDivisionError):
        value_types(model, bodies=lambda *_: 1 // 0)
    with pytest.raises(InferenceError, match="calls itself"):
        value_types(model, bodies=lambda *_: TWICE)


def test_one_node_is_inferred_as_onnx_infers_it():
    schema, node = onnx.defs.get_schema("Reshape"), helper.make_node("Reshape", ["x", "to"], ["y"])
    types = {"x": tensor_type(4, 6), "to": tensor_type(2, dtype=TensorProto.INT64)}
    data = {"to": numpy_helper.from_array(np.array([-1, 3]))}
    theirs = onnx.shape_inference.infer_node_outputs(schema, node, types, data)
    assert infer_node_outputs(schema, node, types, data) == theirs == {"y": tensor_type(8, 3)}
    types["x"] = tensor_type("n", 6)
    assert infer_node_outputs(None, node, types, data) == {"y": tensor_type("2*n", 3)}
    with pytest.raises(onnx.shape_inference.InferenceError, match="35 elements"):
        infer_node_outputs(schema, node, types | {"x": tensor_type(5, 7)}, data)
    with pytest.raises(KeyError, match="to"):
        infer_node_outputs(schema, node, {"x": tensor_type(4)})


def test_one_node_has_the_version_of_its_schema_and_sees_outer_values():
    node = helper.make_node("Unsqueeze", ["x"], ["y"], axes=[0])
    found = infer_node_outputs(onnx.defs.get_schema("Unsqueeze", 11), node, {"x": tensor_type(2)})
    assert found == {"y": tensor_type(1, 2)}
    branch = onnx.parser.parse_graph("b () => (a) { a = Neg(outer) }")
    node = helper.make_node("If", ["c"], ["y"], then_branch=branch, else_branch=branch)
    types = {"c": tensor_type(dtype=TensorProto.BOOL), "outer": tensor_type("n")}
    assert infer_node_outputs(None, node, types) == {"y": tensor_type("n")}


def test_one_function():
    along = helper.make_attribute("along", 1)
    assert infer_function_output_types(TWICE, [tensor_type("n", 3)], [along]) == [
        tensor_type("n", 6)
    ]
