"""The learner of dtype facts, and the command that makes a table."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tinfer.prober.building import default_work_folder
from tinfer.prober.differences import find
from tinfer.prober.eager import run
from tinfer.prober.learning.kernel import Verdict
from tinfer.prober.learning.learner import dtype_facts, investigate
from tinfer.prober.learning.overruns import overruns
from tinfer.prober.learning.space import DEFAULT
from tinfer.prober.learning.substitution import FRACTION, NONE, condition_in
from tinfer.prober.learning.theory import Theory
from tinfer.prober.learning.tidying import merged, shortened
from tinfer.prober.library import library, read_call
from tinfer.prober.samples import Samples
from tinfer.prober.target import Target
from tinfer.prober.workers import run_tasks
from tinfer.prober.written import CORNERS, written_lines
from tinfer.tables.dtype_sets import DTYPE_NAMES, parse_set
from tinfer.tables.dtype_syntax import Term, format_condition, parse_condition, parse_term
from tinfer.tables.survey import differences
from tinfer.tables.table import Row
from tinfer.tables.table_files import read_table, write_table

RELEASE = ".".join(torch.__version__.split(".")[:2])
TABLE = Path(__file__).parents[2] / f"src/rules/targets/cpu-{RELEASE}.table"
REGENERATED = (
    "abs.",
    "add.Tensor",
    "add.out",
    "argmax.",
    "bitwise_and_.Tensor",
    "cat.",
    "cumsum.",
    "linalg_inv.",
    "div.Tensor_mode",
    "einsum",
    "eq.Scalar",
    "flip.out",
    "full.",
    "gather.",
    "index.Tensor",
    "item",
    "linalg_eig.",
    "max.dim",
    "mm.",
    "native_layer_norm.",
    "_cummax_helper",
    "_foreach_add.List",
    "_logcumsumexp.out",
    "_weight_norm.",
    "_nested_tensor_size.",
    "t_copy.",
    "where.self",
)

needs_table = pytest.mark.skipif(not TABLE.exists(), reason="no table ships for this PyTorch")


def in_worker(function, *arguments):
    [(_, result)] = run_tasks(lambda _: function(*arguments), [0])
    return result


def learned(*calls):
    return in_worker(dtype_facts, [read_call(call) for call in calls])


def prober(*arguments):
    command = [sys.executable, "-m", "tinfer.prober", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("call", "rule"),
    [
        ("sin(f32[3])", "float(self)"),
        ("abs(f32[3])", "real(self)"),
        ("mul.Tensor(f32[3], f32[3])", "promote(self, other)"),
        ("atan2(f32[3], f32[3])", "float(promote(self, other))"),
        ("sum(f32[3])", "either(dtype, long(self))"),
        ("any(f32[3])", "bool_unless_byte(self)"),
        ("cummax(f32[3], 0)", "self, i64"),
        ("ones([2])", "either(dtype, default)"),
        ("cat([f32[2], f32[3]])", "promote(tensors)"),
        ("item(f32[1])", "number(self)"),
        ("int_repr(quint8[2])", "underlying(self)"),
    ],
)
def test_one_sample_is_enough_to_find_the_rule(call, rule):
    assert learned(call)["dtype"] == [rule]


@pytest.mark.parametrize(
    ("call", "fact", "condition"),
    [
        ("mm(f32[2,3], f32[3,4])", "invalid", "mat2 differs from self"),
        ("sin.out(f32[3], out=f32[3])", "invalid", "float(self) cannot cast to out"),
        ("add.Tensor(f32[3], f32[3])", "invalid", "alpha overflows promote(self, other)"),
        ("gather(f32[3], 0, i64[2])", "invalid", "index is not i32|i64 and numel(index) != 0"),
        ("gelu(f32[3])", "no-kernel", "self is not float|qint8|quint8|qint32"),
        ("sin(f32[3])", "unknown", "wrapped(self) == True"),
    ],
)
def test_what_a_kernel_rejects_becomes_a_condition(call, fact, condition):
    assert condition in learned(call)[fact]


def test_a_condition_names_the_class_of_the_kernels_exception():
    [line] = learned("index.Tensor(f32[3], [i64[2]])")["invalid"]
    assert line.removesuffix(" after no-kernel") == "indices is not u8|i32|i64|b8 raises IndexError"


def test_a_kernel_that_is_dispatched_before_it_checks_gives_the_class():
    call = "avg_pool3d_backward(f32[1,1,1,1], f32[1,2,2,2], [2], [2], [0], False, True, None)"
    assert learned(call)["invalid"] == ["grad_output differs from self after no-kernel"]


def test_an_empty_list_has_a_class_of_its_own():
    assert (
        learned("cat([f32[2], f32[3]])")["invalid"][0] == "length(tensors) == 0 raises ValueError"
    )


@pytest.mark.parametrize(
    ("call", "clause"),
    [
        ("_adaptive_avg_pool2d(f32[2,3,4], [2, 2])", "product(output_size) != 0"),
        (
            "_upsample_bilinear2d_aa(f32[1,2,3,3], [2, 2], False)",
            "ends_in(self, output_size) != True",
        ),
        ("sort(f32[3,4], 1)", "stride(self, dim) != 0"),
        ("feature_dropout(f32[2,3], 0.5, True)", "p != 1"),
    ],
)
def test_a_condition_names_the_cause_and_not_the_sizes_of_its_sample(call, clause):
    assert any(clause in line.split(" and ") for line in learned(call)["no-kernel"])


def test_each_dim_of_a_sample_is_tried_with_no_elements():
    facts = learned("grid_sampler_3d(f32[2,3,4,5,6], f32[2,7,8,9,3], 0, 1, False)")
    assert all("numel(grid) != 0" in line for line in facts["invalid"] if "differs" in line)
    assert any("differs" in line for line in facts["invalid"])


def test_what_no_measure_tells_is_doubted_and_not_fitted():
    """Whether float8 is summed in f32, which has a kernel, depends on the order of the dims."""
    facts = learned("sum.dim_IntList(f32[3,2,1,2], [0, -1], True)")
    assert any("float8" in line for line in facts["erratic"])
    assert not any("rank(" in line for line in facts["no-kernel"])


@needs_table
def test_a_composite_takes_its_conditions_from_what_it_calls():
    samples = [
        read_call("triplet_margin_loss(f32[2,3], f32[2,3], f32[2,3], 1.0, 2.0, 1e-06, True)")
    ]
    facts = in_worker(dtype_facts, samples, (), read_table(TABLE).rows.__getitem__)
    conditions = [line.removesuffix(" after no-kernel") for line in facts["invalid"]]
    assert "promote(positive, negative) is none|b8 and swap == True" in conditions
    assert "erratic" not in facts


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("promote(self, other) is none", "promote(a, b, c) is none"),
        ("float(promote(other, alpha)) is c32", "float(c) is c32"),
        ("other is b8 and numel(other) != 0 and rank(self) == 0", "c is b8 and numel(c) != 0"),
        ("alpha is f64 and either(dtype, other) is int", "c is int"),
    ],
)
def test_a_callees_condition_is_put_in_the_callers_arguments(condition, expected):
    binding = {
        "self": parse_term("promote(a, b)"),
        "other": Term("c"),
        "alpha": FRACTION,
        "dtype": NONE,
    }
    renamed = condition_in(parse_condition(condition), binding, set(map(Term, "abc")))
    assert format_condition(renamed) == expected


def with_precedent(call, **facts):
    sample = read_call(call)
    row = Row(sample.schema, {fact.replace("_", "-"): lines for fact, lines in facts.items()})
    return in_worker(dtype_facts, [sample], (), None, row)


def test_another_releases_row_stands_as_it_is_written_where_the_kernel_bears_it_out():
    facts = {
        "dtype": ["other"],
        "invalid": ["other differs from self"],
        "unknown": ["operands is exotic"],
    }
    gaps = ["self is wide_unsigned|c32|b8|float8"]
    found = with_precedent("vdot(f32[3], f32[3])", no_kernel=gaps, **facts)
    assert found == facts | {"no-kernel": gaps}


@pytest.mark.parametrize(
    "line", ["self is not f32", "self is i8", "self is not float raises TypeError"]
)
def test_another_releases_row_is_mended_where_the_kernel_refutes_it(line):
    facts = with_precedent(
        "hardswish(f32[3])", dtype=["self"], no_kernel=[line], unknown=["operands is exotic"]
    )
    refused = sum(parse_condition(each)[0].mask for each in facts["no-kernel"])
    assert refused & parse_set("not exotic|none") == parse_set("not exotic|none|float")
    assert not any("raises" in each for each in facts["no-kernel"])


def test_a_flag_can_choose_the_rule():
    assert learned("bucketize.Tensor(f32[3], f32[2])")["dtype"] == [
        "i32 when out_int32 == True",
        "i64",
    ]


def test_each_out_is_tried_with_the_dtype_that_the_functional_form_gives():
    facts = learned(
        "_linalg_slogdet.sign(f32[2,2], sign=f32[], logabsdet=f32[], LU=f32[2,2], pivots=i32[2])"
    )
    assert "A is not f32|f64|c64|c128" in facts["invalid"]


def test_the_table_is_right_on_every_corner():
    def is_wrong(line):
        return find([read_call(line)], run, library().ask, 1).has_wrong_answer

    lines = [line for lines in written_lines(CORNERS).values() for _, line in lines]
    assert [line for line, wrong in run_tasks(is_wrong, lines, batch=len(lines)) if wrong] == []


def test_conditions_are_tidied():
    lines = ["x is int and n < 0", "x is b8 and n < 0", "x is none|c32 and y is f32", "x is none"]
    conditions = merged([parse_condition(line) for line in lines])
    assert list(map(format_condition, shortened(conditions, conditions))) == [
        "x is int|b8 and n < 0",
        "x is c32 and y is f32",
        "x is none",
    ]


def disagreements(samples):
    """The built library against each call that the learner saw. It declines the doubted ones."""
    inquiry, _ = investigate(samples)
    rows, observations = inquiry.evidence.rows.tolist(), inquiry.evidence.observations
    theory, tried = Theory.of(read_table(TABLE).rows[samples[0].op]), inquiry.tried()
    doubts = theory.is_erratic(tried) & ~theory.rejecting(tried).any(axis=0)
    found = []
    for row, seen, is_doubted in list(zip(rows, observations, doubts, strict=True))[::3]:
        call = inquiry.space.call(row)
        answer = library().ask(call, DTYPE_NAMES[row[DEFAULT]])
        is_right = answer.ok and answer.dtypes == tuple(DTYPE_NAMES[each] for each in seen.dtypes)
        agrees = is_right if seen.verdict is Verdict.ACCEPTED else answer.rejected
        if not (answer.kind == "no-rule" if is_doubted else agrees):
            found.append(f"{call}: {answer}")
    return found


@needs_table
@pytest.mark.parametrize("key", ["add.out", "addcdiv", "argmin", "sum_to_size", "where.self"])
def test_the_generated_code_agrees_with_what_the_learner_saw(key):
    samples = Samples(keys=[key])
    assert in_worker(lambda: disagreements(samples[key])) == []


@needs_table
def test_rows_regenerate_as_they_are_in_the_table(tmp_path):
    table = read_table(TABLE)
    for key in (pattern.rstrip(".") for pattern in REGENERATED):
        table.rows[key].facts.clear()
    write_table(table, tmp_path / "table")

    options = ("--table", tmp_path / "table", "--reports", tmp_path, "--no-check", "--jobs", 2)
    done = prober(*REGENERATED, *options)
    assert done.returncode == 0, done.stderr
    assert list(differences(read_table(TABLE), read_table(tmp_path / "table"))) == []


@needs_table
def test_a_run_is_resumed_and_reports_crashes(tmp_path):
    work = tmp_path / "work"
    Samples(keys=["native_batch_norm"])
    for captures in default_work_folder().glob(f"opinfo-*{Target().label}"):
        shutil.copytree(captures, work / captures.name)
    options = ("native_batch_norm.", "--table", tmp_path / "table", "--work", work, "--no-check")
    assert prober(*options).returncode == 0
    [kept] = work.glob("rows-*/native_batch_norm.pickle")
    first = kept.stat().st_mtime_ns, (tmp_path / "table").read_bytes()

    assert prober(*options, "--resume").returncode == 0
    assert (kept.stat().st_mtime_ns, (tmp_path / "table").read_bytes()) == first
    crashes = (work / "reports/incidents.calls").read_text().splitlines()
    assert "# crash: SIGSEGV" in crashes[0]
    assert read_call(crashes[0].partition("#")[0]).op == "native_batch_norm"


def test_a_table_of_another_pytorch_is_not_mixed_with(tmp_path):
    path = tmp_path / "table"
    path.write_text("tinfer typing table 1\ntorch 1.0.0\n")
    done = prober("sin", "--table", path, "--no-check")
    assert done.returncode == 1
    assert "is for PyTorch 1.0.0" in done.stderr
    assert path.read_text() == "tinfer typing table 1\ntorch 1.0.0\n"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("lu_unpack(f32[3,3], i32[3])", False),
        ("lu_unpack(f32[3,3], i32[3,3])", True),
        ("lu_unpack(f32[3,3], i32[0], True, False)", False),
        ("_convert_indices_from_coo_to_csr(i64[3], 4)", False),
        ("_convert_indices_from_coo_to_csr(i64[3][0], 4)", True),
        ("_nnpack_spatial_convolution(f32[1,1,3,3], f32[1,1,1,1], None, [0, 0], [1, 1])", False),
        ("_nnpack_spatial_convolution(f32[1,1,3,3], f32[1,1,1,1], None, [0, 0], [1])", True),
        ("_batch_norm_with_update(f32[2,5], None, None, f32[5], f32[5], 0.1, 0.1)", False),
        ("_batch_norm_with_update(f32[2,5], None, None, f32[1], f32[5], 0.1, 0.1)", True),
    ],
)
def test_no_row_is_learned_from_a_call_that_goes_out_of_bounds(line, expected):
    assert overruns(read_call(line)) == expected
