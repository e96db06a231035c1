"""Recorded calls: writing them, reading their results back, and scoring the library on them."""

import gzip
import subprocess
import sys
from functools import partial

import pytest

from tinfer.prober import layers
from tinfer.prober.library import library
from tinfer.prober.replay import read_outcome, replay
from tinfer.prober.target import Target
from tinfer.prober.workers import run_tasks
from tinfer.tables.table_files import read_table

WRONG = "aten::neg(f32[2,3]) -> f32[2,3][1,2]  # FakeTensor: right\n"


def prober(command, *arguments):
    line = [sys.executable, "-m", f"tinfer.prober.{command}", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True)


@pytest.mark.parametrize(
    "text",
    [
        "f32[]",
        "f32[3,2][1,3]+4@self",
        "(f16[2], i64[]cpu, None, 7)",
        "[f32[2]@self, f32[2]+2@self]",
        "([], [True, -0.5])",
        "()",
    ],
)
def test_a_result_reads_back_as_it_was_written(text):
    assert str(read_outcome(text)) == text


def test_what_the_fuzzer_recorded_is_answered_right(tmp_path):
    done = prober("record", "--fuzz", "mm.,split.Tensor,max.dim", "--count", 30)
    assert done.stderr.endswith(f"under the target {Target()}.\n")
    (tmp_path / "calls.gz").write_bytes(gzip.compress(done.stdout.encode()))
    replayed = list(replay(library(), tmp_path / "calls.gz"))
    assert {each.verdict for each in replayed} == {"right"}
    assert 10 < sum(each.truth == "error" for each in replayed) < len(replayed) - 10


def test_a_wrong_answer_is_shown_and_its_row_marked(tmp_path):
    calls, table = tmp_path / "calls", tmp_path / "table"
    calls.write_text(WRONG)
    table.write_text("tinfer typing table 1\ntorch 2.13.0\naten::neg(Tensor self) -> Tensor\n")
    done = prober("replay", "--target", "cpu", "--mark", table, calls)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "aten::neg(f32[2,3]) -> f32[2,3][1,2]  # wrong layout; tinfer: f32[2,3]",
        f"# {calls}: 0 of 1 right, 1 wrong layout",
        f"# {calls}, FakeTensor: 1 of 1 right",
    ]
    assert read_table(table).rows["neg"].lines("unfit") == ["aten::neg(f32[2,3])"]


def test_a_line_without_a_result_is_named(tmp_path):
    (tmp_path / "calls").write_text(f"{WRONG}\nneg(f32[1])\n")
    with pytest.raises(ValueError, match="calls:3: this is not CALL -> RESULT"):
        list(replay(library(), tmp_path / "calls"))


def test_the_peers_are_scored_beside_the_rules():
    done = prober("exactness", "--opinfo", "mm", "--count", 8, "--models", "--seed", 3)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.split(" | ") for line in done.stdout.splitlines() if line.startswith("| OpInfo")]
    assert [row[0] for row in rows] == [
        "| OpInfo",
        "| OpInfo, other dtypes",
        "| OpInfo, other sizes and orders",
    ]
    assert all(row[2:4] == ["100.00%", "0"] for row in rows)
    # The meta device multiplies matrices of dtypes that the kernel refuses.
    assert rows[0][4:6] == ["100.00%", "0"]
    assert int(rows[1][5]) > 0


def test_a_seed_chooses_the_sizes_of_a_models_layers():
    def convolutions(seed):
        [(_, calls)] = run_tasks(partial(layers.calls_of, seed), ["video"])
        return {call for call in calls if call.op == "convolution"}

    assert convolutions(1) == convolutions(1) != convolutions(4)
    assert {call["input"].dtype for call in convolutions(1)} == {"f32", "bf16"}
