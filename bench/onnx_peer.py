"""tinfer against onnx.shape_inference with data propagation, from bytes to bytes.

Prints one JSON object. The models are stacks of attention blocks, written as exporters write them:
each block works out its own shapes from a symbolic batch and sequence length.
"""

import json
import time
from collections.abc import Callable

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tinfer.onnx import infer_bytes

WIDTH, HEADS = 32, 4
NODE_COUNTS = (1_000, 10_000, 100_000)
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
        last = builder.block(last)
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


def _peer(model: bytes) -> bytes:
    """What onnx.shape_inference.infer_shapes calls, without its parsing of the result."""
    inferred: bytes = onnx.shape_inference.C.infer_shapes(model, False, False, True)  # type: ignore[attr-defined]
    return inferred


def _seconds(infer: Callable[[bytes], bytes], model: bytes) -> float:
    start = time.process_time()
    infer(model)
    return time.process_time() - start


def _measure(least_nodes: int) -> dict[str, float]:
    model = _model(least_nodes)
    data, nodes = model.SerializeToString(), len(model.graph.node)
    shape = onnx.load_model_from_string(infer_bytes(data)).graph.output[0].type.tensor_type.shape
    if [dim.dim_param or dim.dim_value for dim in shape.dim] != ["batch", "seq", WIDTH]:
        raise RuntimeError(f"the output was inferred as {shape}")
    rounds = [
        (_seconds(infer_bytes, data), _seconds(_peer, data))
        for _ in range(max(LEAST_ROUNDS, NODES_TIMED // nodes))
    ]
    ours, theirs = (min(times) / nodes * 1e9 for times in zip(*rounds, strict=True))
    return {
        "nodes": nodes,
        "tinfer_ns_per_node": ours,
        "onnx_ns_per_node": theirs,
        "ratio": theirs / ours,
    }


def main() -> None:
    sizes = [_measure(count) for count in NODE_COUNTS]
    figures = {
        "peer": f"onnx.shape_inference {onnx.__version__}",
        "ratio": min(size["ratio"] for size in sizes),
        "growth": sizes[-1]["tinfer_ns_per_node"] / sizes[0]["tinfer_ns_per_node"],
        "sizes": sizes,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
