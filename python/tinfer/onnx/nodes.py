"""One node or one function, with the signatures of onnx.shape_inference."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import onnx
from onnx import helper

from tinfer.onnx.inference import Options
from tinfer.onnx.models import infer_shapes

# Up to this version, an initializer that is also an input is a constant.
_CONSTANT_IR_VERSION = 3


def _model_of(
    node: onnx.NodeProto, input_types: Mapping[str, onnx.TypeProto], opsets: Mapping[str, int]
) -> onnx.ModelProto:
    inputs = [
        helper.make_value_info(name, type_)
        for name, type_ in input_types.items()
        if name and name not in node.output
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    return helper.make_model(
        helper.make_graph([node], "node", inputs, outputs),
        ir_version=_CONSTANT_IR_VERSION,
        opset_imports=[helper.make_opsetid(*item) for item in opsets.items()],
    )


def infer_node_outputs(
    schema: onnx.defs.OpSchema | None,
    node: onnx.NodeProto,
    input_types: Mapping[str, onnx.TypeProto],
    input_data: Mapping[str, onnx.TensorProto] | None = None,
    input_sparse_data: Mapping[str, onnx.SparseTensorProto] | None = None,
    opset_imports: Sequence[onnx.OperatorSetIdProto] | None = None,
    ir_version: int = onnx.IR_VERSION,
    **options: Unpack[Options],
) -> dict[str, onnx.TypeProto]:
    """The type of each output. `input_types` also has the outer values that subgraphs read.

    The schema gives the opset where the imports do not. With neither, it is the newest. A conflict
    raises InferenceError.
    """
    for name in node.input:
        if name and name not in input_types:
            raise KeyError(name)
    opsets = {"": onnx.defs.onnx_opset_version()}
    opsets |= {schema.domain: schema.since_version} if schema else {}
    opsets |= {each.domain: each.version for each in opset_imports or []}
    model = _model_of(node, input_types, opsets)
    for name in set(node.input):
        if input_data and name in input_data:
            model.graph.initializer.append(input_data[name])
            model.graph.initializer[-1].name = name
        elif input_sparse_data and name in input_sparse_data:
            model.graph.sparse_initializer.append(input_sparse_data[name])
            model.graph.sparse_initializer[-1].values.name = name
    outputs = infer_shapes(model, strict_mode=True, **options).graph.output
    return {each.name: each.type for each in outputs}


def infer_function_output_types(
    function: onnx.FunctionProto,
    input_types: Sequence[onnx.TypeProto],
    attributes: Sequence[onnx.AttributeProto],
) -> list[onnx.TypeProto]:
    """The types of a function's outputs. An empty type stands for an input that is left out."""
    given = {f"in{i}": each for i, each in enumerate(input_types) if each.WhichOneof("value")}
    inputs = [f"in{i}" if f"in{i}" in given else "" for i in range(len(input_types))]
    outputs = [f"out{i}" for i in range(len(function.output))]
    # The function may bear the name of an operator, which would go first.
    call = helper.make_node(function.name, inputs, outputs, domain="tinfer.function")
    call.attribute.extend(attributes)
    model = _model_of(call, given, {call.domain: 1})
    model.functions.append(function)
    model.functions[0].domain, model.functions[0].overload = call.domain, ""
    return [each.type for each in infer_shapes(model, strict_mode=True).graph.output]
