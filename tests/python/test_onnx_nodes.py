"""The node tests and small models inside the onnx package, and its schemas."""

import re
import warnings
from collections import Counter
from functools import cache
from pathlib import Path

import onnx
import pytest
from onnx import numpy_helper

from tinfer.onnx import infer_shapes, value_types
from tinfer.prober.onnx_schemas import table_text

ROOT = Path(__file__).parents[2]
DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
LARGEST_CONSTANT = 64


def stored_tensor(folder, role, index):
    return onnx.load_tensor(folder / "test_data_set_0" / f"{role}_{index}.pb")


def make_initializers_constant(model):
    """From version 4 of the format on, one that is also an input is only its default."""
    model.ir_version = 3


@cache
def prepared(folder, constants):
    """The model without its outputs' types, and what each tensor output really is."""
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    given = {initializer.name for initializer in graph.initializer}
    for index, value in enumerate(value for value in graph.input if value.name not in given):
        if constants and value.type.HasField("tensor_type"):
            tensor = stored_tensor(folder, "input", index)
            if numpy_helper.to_array(tensor).size <= LARGEST_CONSTANT:
                tensor.name = value.name
                graph.initializer.append(tensor)
    make_initializers_constant(model)
    truths = {}
    for index, value in enumerate(graph.output):
        if value.type.HasField("tensor_type"):
            tensor = stored_tensor(folder, "output", index)
            truths[value.name] = (tensor.data_type, list(tensor.dims))
        value.ClearField("type")
    del graph.value_info[:]
    return model, truths


def verdict(inferred, data_type, sizes):
    if inferred.elem_type not in (0, data_type):
        return "wrong"
    if not inferred.HasField("shape"):
        return "partial"
    got = [dim.dim_value if dim.HasField("dim_value") else None for dim in inferred.shape.dim]
    if len(got) != len(sizes) or any(
        ours not in (None, size) for ours, size in zip(got, sizes, strict=True)
    ):
        return "wrong"
    return "exact" if got == sizes and inferred.elem_type else "partial"


def verdicts(suite, constants):
    found = {}
    for folder in sorted((DATA / suite).iterdir()):
        model, truths = prepared(folder, constants)
        with warnings.catch_warnings(action="ignore"):
            outputs = infer_shapes(model, strict_mode=True).graph.output
        for value in outputs:
            if value.name in truths:
                found[folder.name, value.name] = verdict(
                    value.type.tensor_type, *truths[value.name]
                )
    return found


def test_node_tests_are_exact_and_none_is_wrong():
    found = verdicts("node", constants=True)
    counts = Counter(found.values())
    print(counts)
    assert [name for name in found if found[name] == "wrong"] == []
    assert len(found) > 1765
    assert counts["exact"] >= 0.98 * len(found)


# Half of the simple models take a shape or strings as input, or give a gradient.
@pytest.mark.parametrize(
    ("suite", "exact_share"),
    [("node", 0.75), ("simple", 0.5), ("pytorch-converted", 1), ("pytorch-operator", 1)],
)
def test_nothing_is_wrong_without_constant_inputs(suite, exact_share):
    found = verdicts(suite, constants=False)
    assert [name for name in found if found[name] == "wrong"] == []
    assert Counter(found.values())["exact"] >= exact_share * len(found)


def test_symbolic_answers_hold_for_the_real_sizes():
    """Each size of an input becomes a symbol, which is then bound to what it was."""
    checked, wrong = 0, []
    for folder in sorted((DATA / "node").iterdir()):
        original, truths = prepared(folder, constants=False)
        model = onnx.ModelProto()
        model.CopyFrom(original)
        sizes = {}
        for index, value in enumerate(model.graph.input):
            if not value.type.HasField("tensor_type"):
                continue
            tensor = stored_tensor(folder, "input", index)
            if tensor.data_type == onnx.TensorProto.INT64 and len(tensor.dims) < 2:
                tensor.name = value.name
                model.graph.initializer.append(tensor)
                continue
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_value > 1:
                    sizes[f"n{dim.dim_value}"] = dim.dim_value
                    dim.dim_param = f"n{dim.dim_value}"
        with warnings.catch_warnings(action="ignore"):
            types = value_types(model, strict_mode=True)
        for name, (_, real) in truths.items():
            written = re.fullmatch(r"\w+(\[[^?]*\])", types[name])
            if written and not re.search(r"unk|\[\*", written[1]):
                checked += 1
                if eval(written[1], dict(sizes)) != real:
                    wrong.append((folder.name, types[name], real))
    assert wrong == []
    assert checked > 1900


def passes_full_check(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def test_written_models_pass_the_full_check():
    """With the outputs' types left in, this also compares them with ours, sequences included."""
    failing = []
    for path in sorted(DATA.glob("*/*/model.onnx")) + sorted(DATA.glob("light/*.onnx")):
        model = onnx.load(path)
        with warnings.catch_warnings(action="ignore"):
            written = infer_shapes(model, strict_mode=True)
        if not passes_full_check(written) and passes_full_check(model):
            failing.append(str(path.relative_to(DATA)))
    assert failing == []


def test_the_table_is_that_of_the_installed_package():
    committed = ROOT / "src" / "rules" / "onnx" / "onnx-1.22.table"
    assert committed.read_text().splitlines()[1:] == table_text().splitlines()[1:]
