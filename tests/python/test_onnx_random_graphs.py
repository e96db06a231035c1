"""Random graphs against ONNX Runtime. TINFER_SEEDS=1000:5000 tries others."""

import os
import warnings

import numpy as np
import pytest
from onnx import printer
from onnx.numpy_helper import to_array
from random_graphs import RandomGraph
from real_runs import check_type, has_run, real_outputs

from tinfer.onnx import infer_shapes, value_types

SEEDS = range(*map(int, os.environ.get("TINFER_SEEDS", "0:60").split(":")))


def same_outputs(left, right):
    return has_run(right) and all(
        left[name].shape == right[name].shape
        and np.allclose(left[name], right[name], equal_nan=True)
        for name in left
    )


def leaves_the_standard(node, real):
    """With empty tensors, ONNX Runtime may take what the standard refuses, or give other sizes."""
    shapes = [real[name].shape for name in node.input if isinstance(real.get(name), np.ndarray)]
    attributes = {attribute.name: attribute.i for attribute in node.attribute}
    if node.op_type == "Concat":
        return len({tuple(np.delete(shape, attributes["axis"])) for shape in shapes}) > 1
    if node.op_type in ("MatMul", "FusedMatMul"):
        return any(0 in shape[-2:] for shape in shapes)
    if node.op_type == "ReduceSum":
        return 0 in shapes[0] and real[node.input[1]].min() < 0
    return node.op_type == "Loop" and len(real[node.output[1]]) == 0


def is_standard_run(graph, binding, outcome):
    if not has_run(outcome):
        return False
    real = outcome | graph.feeds(binding) | {c.name: to_array(c) for c in graph.constants}
    return not any(leaves_the_standard(node, real) for node in graph.nodes)


def check_predicted_types(graph, bindings, outcomes):
    types = value_types(graph.model([]), strict_mode=True)
    for binding, real in zip(bindings, outcomes, strict=True):
        for answers in (types, value_types(graph.model([], binding), strict_mode=True)):
            for name, array in real.items():
                if isinstance(array, np.ndarray):
                    check_type(answers[name], binding, array, name=name)


def check_written_copy(graph, bindings, outcomes):
    """The optimiser has faults of its own, so only runs in which it keeps the original count."""
    original = graph.model(graph.results)
    models = original, infer_shapes(original, strict_mode=True)
    runs = real_outputs([(m, graph.feeds(b)) for m in models for b in bindings], optimized=True)
    for i, binding in enumerate(bindings):
        before, after = runs[i], runs[len(bindings) + i]
        if has_run(before) and same_outputs(before, outcomes[i]):
            assert same_outputs(before, after), f"at {binding}: {after}"


@pytest.mark.parametrize("seed", SEEDS)
def test_types_hold_and_the_written_copy_computes_the_same(seed):
    graph = RandomGraph(seed)
    print(printer.to_text(graph.model(graph.results)))
    revealing, tried = graph.model(graph.values), graph.bindings()
    outcomes = real_outputs([(revealing, graph.feeds(binding)) for binding in tried])
    accepted = [run for run in zip(tried, outcomes, strict=True) if is_standard_run(graph, *run)]
    if not accepted:
        pytest.skip(f"ONNX Runtime has no standard run of it: {str(outcomes[0])[:200]}")
    with warnings.catch_warnings(action="ignore"):
        check_predicted_types(graph, *zip(*accepted, strict=True))
        check_written_copy(graph, *zip(*accepted, strict=True))
