"""The prober's real calls: running them, finding valid ones, and what it learns from them."""

import subprocess
import sys

import pytest

from tinfer.prober import missing
from tinfer.prober.eager import run
from tinfer.prober.library import read_call
from tinfer.prober.relatives import functional_form
from tinfer.prober.samples import Samples
from tinfer.prober.schemas import matching, op_keys, schema_of
from tinfer.prober.traits import write_traits
from tinfer.prober.workers import run_tasks
from tinfer.prober.written import RECIPES, written_lines


@pytest.fixture(scope="module")
def samples():
    return Samples(jobs=2)


def in_worker(function, *arguments):
    [(_, result)] = run_tasks(lambda _: function(*arguments), [0])
    return result


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ("transpose.int(f32[2,3], 0, 1)", "f32[3,2][1,3]@self"),
        ("split.Tensor(f32[4], 2)", "[f32[2]@self, f32[2]+2@self]"),
        ("add.out(i32[2], 0.5, out=f64[0])", "f64[2]@out"),
        ("floor_divide(i64[2], i64[2])", "i64[2]"),  # only with contents other than zeros
        ("linalg_cholesky(f32[3,3])", "f32[3,3][1,3]"),
        ("repeat_interleave.Tensor(i64[2]{2,3})", "i64[5]"),
        ("result_type.Scalar(i8[2], 1.5)", "f32"),
    ],
)
def test_runs_calls_on_the_real_kernels(call, result):
    assert str(in_worker(run, read_call(call))) == result


def test_tells_a_missing_kernel_from_an_invalid_call():
    calls = [read_call("mm(f32[2,3], f32[2,3])"), read_call("bitwise_not(f32[2])")]
    assert [in_worker(run, call).kind for call in calls] == ["invalid", "no-kernel"]


def test_the_eager_command_answers_each_line_in_order():
    lines = "# a comment\r\nneg(i8[2]) -> anything\r\n\r\nneg(\r\nneg(b8[2])"
    command = [sys.executable, "-m", "tinfer.prober.eager"]
    printed = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    answers = [line.partition(":")[0] for line in printed.stdout.splitlines()]
    assert answers == ["neg(i8[2]) -> i8[2]", "neg( -> unreadable", "neg(b8[2]) -> error"]


def test_the_eager_command_says_when_no_library_is_built(tmp_path, monkeypatch):
    monkeypatch.setenv("TINFER_BUILD_DIR", str(tmp_path))
    command = [sys.executable, "-m", "tinfer.prober.eager", "neg(i8[2])"]
    printed = subprocess.run(command, capture_output=True, text=True, check=False)
    assert printed.returncode == 2
    assert printed.stderr.endswith("build it, or set TINFER_BUILD_DIR\n")


def test_an_arrow_within_a_string_is_not_the_start_of_a_result():
    call = 'einsum("ij -> j", [f32[2,3]])'
    command = [sys.executable, "-m", "tinfer.prober.eager", f"{call} -> old  # remark"]
    assert subprocess.check_output(command, text=True) == f"{call} -> f32[3]\n"


def test_patterns_name_overloads():
    assert matching(["mm"]) == ["mm", "mm.dtype", "mm.dtype_out", "mm.out"]
    assert matching(["aten::mm.,dot.out"]) == ["dot.out", "mm"]
    assert matching(["avg_pool?d."]) == ["avg_pool1d", "avg_pool2d", "avg_pool3d"]


@pytest.mark.parametrize(
    ("variant", "functional"),
    [
        ("add_.Scalar", "add.Scalar"),
        ("max.dim_max", "max.dim"),
        ("zeros.out", "zeros"),
        ("__iand__.Tensor", "__and__.Tensor"),
        ("_foreach_add_.List", "_foreach_add.List"),
        ("mm", None),
    ],
)
def test_finds_the_functional_form(variant, functional):
    assert functional_form(variant) == functional


def test_every_recipe_is_a_valid_call():
    lines = [line for lines in written_lines(RECIPES).values() for _, line in lines]
    outcomes = run_tasks(lambda line: run(read_call(line)), lines, batch=len(lines))
    assert [f"{line} -> {outcome}" for line, outcome in outcomes if not outcome.ok] == []


def test_every_overload_has_samples_or_a_reason(samples):
    def reason(key):
        return None if samples[key] else missing.reason(key)

    reasons = dict(run_tasks(reason, op_keys(), jobs=2, batch=64))
    assert [key for key, why in reasons.items() if why == missing.UNEXPLAINED] == []
    sampled = [schema_of(key) for key, why in reasons.items() if why is None]
    assert sum(any(result.is_tensor for result in schema.returns) for schema in sampled) > 2400
    assert reasons["to_sparse"] == "sparse"
    assert reasons["linear_backward"] == "nested"
    assert reasons["batch_norm_stats.out"] == "another device"


@pytest.mark.parametrize(
    ("key", "traits"),
    [
        ("add.Tensor", {}),
        ("add_.Tensor", {"apart-from-inputs": ["self"]}),
        ("add.out", {"overlap-first": ["out"], "apart-from-inputs": ["out"]}),
        ("eq.Tensor_out", {"overlap-first": ["out"], "apart-from-inputs": ["out"]}),
        ("where.self_out", {"overlap-first": ["out"], "apart-from-inputs": ["out"]}),
        ("sort.values", {"apart-from-inputs": ["values"]}),
        ("flip.out", {"resized-contiguous": ["out"]}),
        ("cholesky_inverse.out", {"reused-contiguous": ["out"]}),
        ("_int_mm.out", {"never-resized": ["out"], "contiguous-only": ["out"]}),
        ("replication_pad2d.out", {"always-restrided": ["out"]}),
        ("zero_", {"may-overlap": ["self"]}),
    ],
)
def test_learns_how_a_kernel_treats_what_it_writes_to(samples, key, traits):
    assert in_worker(lambda: write_traits(key, samples[key])) == traits
