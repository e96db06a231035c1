"""What the tests of whole ONNX models share."""

import numpy as np
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_examples import model_of

from tinfer.onnx import (
    value_types,
)


def types_in(text, **options):
    return value_types(model_of(text), strict_mode=True, **options)


def sizes_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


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


def node(op, inputs, outputs, **attributes):
    return helper.make_node(op, inputs.split(","), outputs.split(","), **attributes)


def graph(nodes, inputs, outputs):
    inputs, outputs = (
        [helper.make_empty_tensor_value_info(name) for name in names.split()]
        for names in (inputs, outputs)
    )
    return helper.make_graph(nodes, "inner", inputs, outputs)


def loop(steps, first, limit="trips"):
    """The steps make `after` of `before` and the iteration's number `i`."""
    body = graph([node("Identity", "go", "on"), *steps], "i go before", "on after")
    return node("Loop", f"{limit},yes,{first}", "y", body=body)
