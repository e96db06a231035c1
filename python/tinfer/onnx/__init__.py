"""Shape inference for ONNX models: a replacement for onnx.shape_inference that needs no PyTorch."""

from tinfer.onnx.bodies import installed_body
from tinfer.onnx.inference import InferenceError
from tinfer.onnx.models import (
    SymbolicShapeInference,
    assumptions,
    infer_bytes,
    infer_shapes,
    infer_shapes_path,
    value_types,
)
from tinfer.onnx.nodes import infer_function_output_types, infer_node_outputs

__all__ = [
    "InferenceError",
    "SymbolicShapeInference",
    "assumptions",
    "infer_bytes",
    "infer_function_output_types",
    "infer_node_outputs",
    "infer_shapes",
    "infer_shapes_path",
    "installed_body",
    "value_types",
]
