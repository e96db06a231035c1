"""Judging, shrinking and listing the calls on which two answerers disagree."""

from dataclasses import replace
from functools import partial

import pytest

from tinfer.prober import checks, devices
from tinfer.prober.calls import dense
from tinfer.prober.differences import find, report
from tinfer.prober.eager import run
from tinfer.prober.fuzz import Plan, fuzz
from tinfer.prober.library import library, read_call
from tinfer.prober.outcomes import Outcome, Output, judge
from tinfer.prober.samples import Samples
from tinfer.prober.schemas import schema_of
from tinfer.prober.shrinking import shrink
from tinfer.prober.workers import run_tasks
from tinfer.tables.table import Row

TRUTH = Output("f32", (2, 1, 3), (3, 3, 1))
ERROR = Outcome("invalid", "no")


def giving(**changes):
    return Outcome("ok", None, (replace(TRUTH, **changes),))


def always_contiguous(call):
    """An answerer with a planted fault: it takes every argument for contiguous."""
    return run(call.map_tensors(lambda tensor: dense(tensor.dtype, tensor.sizes)))


@pytest.mark.parametrize(
    ("truth", "answer", "verdict"),
    [
        (giving(), giving(), "right"),
        (giving(), giving(strides=(3, 7, 1)), "right"),
        (ERROR, Outcome("no-kernel", "other words"), "right"),
        (giving(), giving(dtype="f64"), "wrong type"),
        (giving(), giving(sizes=(2, 3), strides=(3, 1)), "wrong type"),
        (giving(), giving(strides=(1, 2, 2)), "wrong layout"),
        (giving(), giving(alias="self"), "wrong layout"),
        (giving(), giving(offset=1), "wrong layout"),
        (giving(), giving(sizes=(None, 1, 3)), "declined"),
        (giving(), replace(giving(sizes=(None, 1, 3)), data_dependent=True), "right"),
        (giving(), replace(giving(sizes=(None, 1, 4)), data_dependent=True), "wrong type"),
        (giving(), Outcome("no-rule", "none"), "declined"),
        (giving(), ERROR, "false error"),
        (ERROR, giving(), "missed error"),
        (giving(), Outcome("crash", "SIGSEGV"), "crash"),
        (Outcome("too-large", "memory"), giving(), None),
    ],
)
def test_verdicts(truth, answer, verdict):
    assert judge(truth, answer) == verdict


def test_shrinking_keeps_only_what_matters():
    call = read_call("add.Tensor(f64[7,5,9][1,7,35]+3, i8[7,5,9][90,18,2], alpha=4)")
    smallest = shrink(call, lambda call: call["other"].dtype == "i8" and call["self"].rank > 1)
    assert smallest.text == "aten::add.Tensor(f32[2,2], i8[2,2])"


def test_shrinking_shortens_lists_and_keeps_a_size_that_matters():
    call = read_call("cat([f32[4,6], f32[0,6], f32[5,6]], 0)")
    smallest = shrink(call, lambda call: any(not t.numel for t in call.tensors()))
    assert smallest.text == "aten::cat([f32[0]])"


def test_the_fuzzer_finds_a_planted_fault_and_gives_one_line_for_it():
    samples = Samples(keys=["neg"])
    findings = fuzz(["neg"], samples, run, always_contiguous, Plan(vary="shapes"), 1, [])
    heading, line, _ = report(findings, "planted")
    assert heading.startswith("# neg: ")
    assert line == "aten::neg(f32[2,2][1,2]) -> f32[2,2][1,2]  # wrong layout; planted: f32[2,2]"
    assert findings["neg"].has_wrong_answer


def test_a_seed_gives_the_same_calls_whatever_else_is_fuzzed():
    def verdicts(keys, seed, jobs):
        found = fuzz(keys, Samples(keys=keys), run, always_contiguous, Plan(seed), jobs, [])
        return found["neg"].verdicts

    assert verdicts(["neg"], 1, 1) == verdicts(["abs", "neg"], 1, 2) != verdicts(["neg"], 2, 1)


def test_an_error_that_other_contents_would_mend_is_not_held_against_an_answer():
    calls = [read_call("index_select(f32[2], 0, i64[1]{5})")]
    [(_, findings)] = run_tasks(partial(find, calls, run, lambda _: giving()), [1])
    assert not findings.verdicts


def test_a_binding_is_checked_or_unfit():
    class Faulty:
        ask = staticmethod(always_contiguous)

    def facts(built):
        row = Row(schema_of("neg"))
        checks.record(row, checks.check(built, ["neg"], Samples(keys=["neg"]), 1, [])["neg"])
        return row.facts

    assert list(facts(library())) == ["checked"]
    assert facts(Faulty) == {"unfit": ["aten::neg(f32[2,2][1,2])"]}


def test_the_meta_device_differs_from_the_cpu():
    keys, plan = ["native_batch_norm", "neg"], Plan(count=0, samples=True)
    findings = devices.compare_devices(("cpu", "meta"), keys, Samples(keys=keys), plan, 1, [])
    assert findings["native_batch_norm"].verdicts["wrong type"]  # eval mode's statistics
    assert list(findings["neg"].verdicts) == ["right"]
