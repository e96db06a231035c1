"""Single nodes, against ONNX Runtime's kernels or, where the CPU has none, its own inference."""

import dataclasses
import re
import warnings
from pathlib import Path

import pytest
from node_cases import read_cases
from onnxruntime.capi._pybind_state import get_all_opkernel_def
from real_runs import check_type, has_run, load, real_outputs

from tinfer.onnx import InferenceError, infer_shapes, value_types
from tinfer.prober.onnx_runtime_schemas import table_text

ROOT = Path(__file__).parents[2]
CASES = read_cases(ROOT / "tests" / "onnx" / "runtime.nodes")
STANDARD = read_cases(ROOT / "tests" / "onnx" / "standard.nodes")
KERNELS = {(kernel.domain, kernel.op_name) for kernel in get_all_opkernel_def()}
# It runs only with its caches bound to its outputs.
KERNELS.remove(("com.microsoft", "SparseAttention"))
RUNNING = [case for case in CASES if (case.domain, case.name) in KERNELS]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.name for case in cases])


def predicted(model):
    with warnings.catch_warnings(action="error"):
        return value_types(model, strict_mode=True)


@each(RUNNING + STANDARD)
def test_a_rule_agrees_with_the_kernel(case):
    model = case.model()
    types = predicted(model)
    bindings = case.bindings()
    outcomes = real_outputs([(model, case.feeds(binding)) for binding in bindings])
    accepted = [(b, real) for b, real in zip(bindings, outcomes, strict=True) if has_run(real)]
    assert accepted, outcomes[0]
    for binding, real in accepted:
        for answers in (types, predicted(case.model(binding))):
            for name, mark in case.outputs.items():
                check_type(answers[name], binding, real[name], must_be_known=mark != "?")


def with_one_size_changed(case):
    for i, given in enumerate(case.inputs):
        for dim, size in enumerate(given.sizes if given and given.contents is None else ()):
            for other in (1, 10):
                sizes = (*given.sizes[:dim], other, *given.sizes[dim + 1 :])
                changed = dataclasses.replace(given, sizes=sizes)
                if other != size:
                    inputs = (*case.inputs[:i], changed, *case.inputs[i + 1 :])
                    yield dataclasses.replace(case, inputs=inputs)


@each(RUNNING)
def test_what_a_rule_refuses_the_kernel_refuses(case):
    """For a standard operator, the standard may refuse what a kernel leaves unchecked."""
    binding = case.bindings()[0]
    runs, conflicts = [], []
    for changed in with_one_size_changed(case):
        model = changed.model(binding)
        try:
            predicted(model)
        except InferenceError as conflict:
            runs.append((model, changed.feeds(binding)))
            conflicts.append(conflict)
    for conflict, outcome in zip(conflicts, real_outputs(runs), strict=True):
        assert not has_run(outcome), conflict


@each([case for case in CASES if case not in RUNNING])
def test_a_rule_agrees_with_the_schema_where_the_cpu_has_no_kernel(case):
    """A strict load checks the types before it looks for kernels. runtime.c has the sizes."""
    binding = case.bindings()[0]
    typed = infer_shapes(case.model(binding), strict_mode=True)
    try:
        load(typed, strict=True)
    except Exception as refusal:
        if not re.search("NOT_IMPLEMENTED|InsertedPrecisionFreeCast", str(refusal)):
            raise
    types = predicted(case.model())
    for name, mark in case.outputs.items():
        assert mark == "?" or not re.search(r"\?|\[\*|unk", types[name])


def test_the_table_is_that_of_the_installed_package():
    committed = ROOT / "src" / "rules" / "onnx" / "runtime" / "onnxruntime-1.26.table"
    assert committed.read_text().splitlines()[1:] == table_text().splitlines()[1:]
