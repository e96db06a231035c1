"""tinfer against onnx.shape_inference with data propagation, and against ONNX Runtime's script.

Prints one JSON object. The models are stacks of attention blocks, written as exporters write them:
each block works out its own shapes from a symbolic batch and sequence length. The smallest are a
few plain layers, where a call's own cost shows.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.tools import symbolic_shape_infer  # type: ignore[import-untyped]

from tinfer import native
from tinfer.onnx import SymbolicShapeInference, infer_bytes, infer_shapes

WIDTH, HEADS = 32, 4
NODE_COUNTS = (1, 10, 100, 1_000, 10_000, 100_000)
NODES_FOR_SCRIPT = 1_000
CARRIED_COUNTS = (100, 1_000, 10_000)
WEIGHT_BYTES = 400_000_000
NODES_TIMED = 100_000
LEAST_ROUNDS = 5


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []

    def add(self, op_type: str, *inputs: str, **attributes: object) -> str:
        name = f"/encoder/attention/{op_type}_{len(self.nodes)}"
        node = helper.make_node(op_type, inputs, [f"{name}_output_0"], name)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self.nodes.append(node)
        return str(node.output[0])

    def constant(self, value: int | list[int]) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(value, np.int64)))

    def size(self, tensor: str, dim: int) -> str:
        size = self.add("Gather", self.add("Shape", tensor), self.constant(dim), axis=0)
        return self.add("Unsqueeze", size, self.constant([0]))

    def reshaped(self, tensor: str, like: str, *last_sizes: int) -> str:
        sizes = [self.size(like, 0), self.size(like, 1), self.constant(list(last_sizes))]
        return self.add("Reshape", tensor, self.add("Concat", *sizes, axis=0))

    def block(self, x: str) -> str:
        query, key, value = (
            self.add(
                "Transpose", self.reshaped(self.add("MatMul", x, "weight"), x, HEADS, -1), perm=perm
            )
            for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
        )
        attention = self.add("Softmax", self.add("MatMul", query, key), axis=-1)
        mixed = self.add("Transpose", self.add("MatMul", attention, value), perm=[0, 2, 1, 3])
        joined = self.add("Add", self.reshaped(mixed, x, WIDTH), x)
        return self.add("LayerNormalization", joined, "scale", axis=-1)


def _model(least_nodes: int) -> onnx.ModelProto:
    builder, last = _Builder(), "x"
    while len(builder.nodes) < least_nodes:
        last = builder.block(last) if least_nodes >= 100 else builder.add("MatMul", last, "weight")
    graph = helper.make_graph(
        builder.nodes,
        "attention",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", "seq", WIDTH])],
        [helper.make_tensor_value_info(last, TensorProto.FLOAT, None)],
        [
            numpy_helper.from_array(np.ones((WIDTH, WIDTH), np.float32), "weight"),
            numpy_helper.from_array(np.ones(WIDTH, np.float32), "scale"),
        ],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def _loop(carried: int) -> bytes:
    """Each carried value takes the size of the one before, and the first one doubles."""
    untyped = helper.make_empty_tensor_value_info
    nodes = [helper.make_node("Relu", [f"in{i}"], [f"out{i + 1}"]) for i in range(carried - 1)]
    nodes.append(helper.make_node("Concat", ["in0", "in0"], ["out0"], axis=0))
    inputs, outputs = ([f"{role}{i}" for i in range(carried)] for role in ("in", "out"))
    body = helper.make_graph(
        nodes,
        "body",
        list(map(untyped, ["i", "go", *inputs])),
        list(map(untyped, ["go", *outputs])),
    )
    lasts = [f"last{i}" for i in range(carried)]
    loop = helper.make_node("Loop", ["", "", *["x"] * carried], lasts, body=body)
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", WIDTH])
    model = helper.make_model(helper.make_graph([loop], "loop", [x], []))
    return bytes(model.SerializeToString())


def _peer(model: bytes) -> bytes:
    """What onnx.shape_inference.infer_shapes calls, without its parsing of the result."""
    inferred: bytes = onnx.shape_inference.C.infer_shapes(model, False, False, True)  # type: ignore[attr-defined]
    return inferred


def _seconds(run: Callable[[], object], calls: int) -> float:
    start = time.process_time()
    for _ in range(calls):
        run()
    return (time.process_time() - start) / calls


def _fastest(
    *runs: Callable[[], object], rounds: int = LEAST_ROUNDS, calls: int = 1
) -> list[float]:
    """The runs take turns, so that all meet the same noise."""
    times = [[_seconds(run, calls) for run in runs] for _ in range(rounds)]
    return [min(each) for each in zip(*times, strict=True)]


def _measure(least_nodes: int) -> dict[str, float]:
    model = _model(least_nodes)
    data, nodes = model.SerializeToString(), len(model.graph.node)
    shape = onnx.load_model_from_string(infer_bytes(data)).graph.output[0].type.tensor_type.shape
    if [dim.dim_param or dim.dim_value for dim in shape.dim] != ["batch", "seq", WIDTH]:
        raise RuntimeError(f"the output was inferred as {shape}")
    calls = max(1, 200 // nodes)
    rounds = max(LEAST_ROUNDS, NODES_TIMED // max(nodes, 1_000))
    ours, theirs = _fastest(
        partial(infer_bytes, data), partial(_peer, data), rounds=rounds, calls=calls
    )
    ours_whole, theirs_whole = _fastest(
        partial(infer_shapes, model),
        partial(onnx.shape_inference.infer_shapes, model, data_prop=True),
        rounds=rounds,
        calls=calls,
    )
    return {
        "nodes": nodes,
        "tinfer_ns_per_node": ours / nodes * 1e9,
        "onnx_ns_per_node": theirs / nodes * 1e9,
        "ratio": theirs / ours,
        "infer_shapes_ratio": theirs_whole / ours_whole,
    }


def _against_script() -> dict[str, object]:
    """Both go from a ModelProto to a ModelProto."""
    model = _model(NODES_FOR_SCRIPT)
    script = symbolic_shape_infer.SymbolicShapeInference
    ours, theirs = _fastest(
        partial(SymbolicShapeInference.infer_shapes, model), partial(script.infer_shapes, model)
    )
    return {
        "peer": f"symbolic_shape_infer of ONNX Runtime {onnxruntime.__version__}",
        "nodes": len(model.graph.node),
        "tinfer_ms": ours * 1e3,
        "peer_ms": theirs * 1e3,
        "ratio": theirs / ours,
    }


def _memory_over_file() -> float:
    """The peak of `tinfer onnx -o`. A small Python starts it, since a child inherits a peak."""
    model = _model(1)
    model.graph.initializer.append(
        numpy_helper.from_array(np.ones(WEIGHT_BYTES, np.uint8), "large")
    )
    command = native.library_folder() / "src" / "cli" / "tinfer"
    starter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True,"
        "check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.onnx")
        onnx.save(model, path)
        arguments = [
            sys.executable,
            "-c",
            starter,
            str(command),
            "onnx",
            str(path),
            "-o",
            os.devnull,
        ]
        return 1024 * int(subprocess.check_output(arguments)) / path.stat().st_size


def main() -> None:
    sizes = [_measure(count) for count in NODE_COUNTS]
    loops = _fastest(*(partial(infer_bytes, _loop(count)) for count in CARRIED_COUNTS))
    figures = {
        "peer": f"onnx.shape_inference {onnx.__version__}",
        "ratio": min(size["ratio"] for size in sizes),
        "growth": sizes[-1]["tinfer_ns_per_node"] / sizes[-3]["tinfer_ns_per_node"],
        "sizes": sizes,
        "script": _against_script(),
        "loop_ms": {
            count: seconds * 1e3 for count, seconds in zip(CARRIED_COUNTS, loops, strict=True)
        },
        "memory_over_file": _memory_over_file(),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
