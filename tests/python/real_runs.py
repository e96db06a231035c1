"""Running models in ONNX Runtime, and holding predicted types against what it gives."""

import ast
import faulthandler
import os
import pickle
import re
import resource
import signal

import onnxruntime
from onnx import TensorProto, helper

DTYPES = {
    "b8": TensorProto.BOOL,
    "str": TensorProto.STRING,
    "f16": TensorProto.FLOAT16,
    "f32": TensorProto.FLOAT,
    "f64": TensorProto.DOUBLE,
    **{f"i{bits}": getattr(TensorProto, f"INT{bits}") for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": getattr(TensorProto, f"UINT{bits}") for bits in (4, 8, 16, 32, 64)},
}

onnxruntime.set_default_logger_severity(4)


def load(model, optimized=False, strict=False):
    """If strict, it refuses a model whose declared types differ from those that it infers."""
    options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
    options.add_session_config_entry("session.strict_shape_type_inference", str(int(strict)))
    options.intra_op_num_threads = 1
    options.graph_optimization_level = (
        levels.ORT_ENABLE_ALL if optimized else levels.ORT_DISABLE_ALL
    )
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def _report_runs(runs, optimized, pipe):
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    loaded = None
    for model, feeds in runs:
        signal.alarm(10)
        try:
            if model is not loaded:
                session, loaded = load(model, optimized), model
            names = [output.name for output in model.graph.output]
            outcome = dict(zip(names, session.run(None, feeds), strict=True))
        except Exception as refusal:
            outcome = str(refusal)
        pickle.dump(outcome, pipe)
        pipe.flush()


def real_outputs(runs, optimized=False):
    """For each model and its feeds: the outputs by name, or a text that tells why there are none.

    Many kernels crash on an empty tensor, so they run in a child process."""
    outcomes = []
    while len(outcomes) < len(runs):
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            try:
                _report_runs(runs[len(outcomes) :], optimized, os.fdopen(writing, "wb"))
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            while pipe.peek(1):
                outcomes.append(pickle.load(pipe))
        os.waitpid(child, 0)
        if len(outcomes) < len(runs):
            outcomes.append("it crashed")
    return outcomes


def has_run(outcome):
    """A kernel that returns early may leave an output unmade."""
    return isinstance(outcome, dict) and all(array is not None for array in outcome.values())


def evaluated(written, binding):
    """A type's dtype and sizes at a binding, with None for each part that is not known."""
    dtype, listed = re.fullmatch(r"(.+?)\[(.*)\](?:\{.*)?", written).groups()
    if listed == "*":
        return DTYPES.get(dtype), None
    sizes = ast.parse(f"[{listed.replace('?', 'unknown')}]", mode="eval").body.elts
    return DTYPES.get(dtype), [_size_at(ast.unparse(size), binding) for size in sizes]


def _size_at(expression, binding):
    if set(re.findall(r"[A-Za-z_]\w*", expression)) - {"min", "max", *binding}:
        return None
    return eval(expression, dict(binding))


def check_type(written, binding, array, must_be_known=False, name="it"):
    dtype, sizes = evaluated(written, binding)
    real_dtype, real_sizes = helper.np_dtype_to_tensor_dtype(array.dtype), list(array.shape)
    context = f"{name} is {written}, and really {array.dtype}{real_sizes} at {binding}"
    if must_be_known:
        assert (dtype, sizes) == (real_dtype, real_sizes), context
    assert dtype in (None, real_dtype), context
    if sizes is not None:
        assert len(sizes) == len(real_sizes), context
        assert all(s in (None, r) for s, r in zip(sizes, real_sizes, strict=True)), context
