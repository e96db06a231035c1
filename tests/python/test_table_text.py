"""The text of typing tables: rules, conditions, sets of dtypes, and the survey of a table."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from tinfer.tables.dtype_sets import EVERYTHING, describe_set, parse_set
from tinfer.tables.dtype_syntax import format_condition, parse_condition, parse_dtype_line
from tinfer.tables.survey import condition_lengths, coverage, differences, lone_rules
from tinfer.tables.table_files import read_table, read_tables

FOLDER = Path(__file__).parents[2] / "src/rules/targets"
OLD = """tinfer typing table 1
torch 2.13.0

aten::cos(Tensor self) -> Tensor
  dtype float(self)
  checked on 5 calls

aten::gone(Tensor self) -> Tensor
  missing sparse

aten::odd(Tensor x) -> Tensor
  dtype f64 when x is b8
  dtype x

aten::sin(Tensor input) -> Tensor
  dtype float(input)
  no-kernel input is float8
"""


def table_of(text, path):
    path.write_text(text)
    return read_table(path)


@pytest.fixture(scope="module")
def shipped():
    return read_tables(FOLDER)


def test_the_shipped_conditions_read_back_as_they_were_written(shipped):
    facts = ("invalid", "no-kernel", "unknown", "erratic")
    rows = (row for table in shipped for row in table.rows.values())
    for text in {each.condition for row in rows for f in facts for each in row.rejections(f)}:
        assert format_condition(parse_condition(text)) == text


def test_every_overload_has_a_dtype_rule_or_a_reason(shipped):
    rows = [row for table in shipped for row in table.rows.values()]
    assert all(bool(row.lines("dtype")) != bool(row.lines("missing")) for row in rows)
    assert all(sum("dtype" in row.facts for row in t.rows.values()) >= 2600 for t in shipped)
    reasons = {reason for row in rows for reason in row.lines("missing")}
    assert not [reason for reason in reasons if reason.startswith(("unexplained", "no rule"))]


def test_a_described_set_holds_what_it_must_and_nothing_it_must_not():
    chance = random.Random(0)
    for _ in range(300):
        inside = chance.getrandbits(49) & chance.getrandbits(49) | 2
        outside = chance.getrandbits(49) & EVERYTHING & ~inside
        mask = parse_set(describe_set(inside, outside))
        assert mask & inside == inside
        assert not mask & outside


@pytest.mark.parametrize(
    ("inside", "outside", "text"),
    [
        ("u8|i8|i64|b8", "f32|u16", "int|b8"),
        ("f16|bf16|f32|f64", "not float", "float"),
        ("not float", "float", "not float"),
    ],
)
def test_a_set_gets_a_short_name(inside, outside, text):
    assert describe_set(parse_set(inside), parse_set(outside)) == text


@pytest.mark.parametrize("text", ["float(", "float(self))", "a,,b", "self when self", "(x)"])
def test_a_malformed_line_is_refused(text):
    with pytest.raises(ValueError, match="cannot read"):
        parse_dtype_line(text)


def test_the_survey_counts_rows_and_finds_lone_rules(tmp_path):
    table = table_of(OLD, tmp_path / "old")
    lines = [" ".join(line.split()) for line in coverage(table)]
    assert "3 3 with a dtype rule" in lines
    assert "1 1 with no rule: sparse" in lines
    assert list(lone_rules(table)) == ["odd: f64 when x is b8; x"]


def test_the_survey_counts_conditions_by_their_length(tmp_path):
    longer = OLD + "  invalid input is b8 and numel(input) != 0 raises TypeError after no-kernel\n"
    lines = [" ".join(line.split()) for line in condition_lengths(table_of(longer, tmp_path / "t"))]
    assert lines[:3] == ["1 2 clauses", "0 1 invalid", "1 0 no-kernel"]
    assert lines[-1] == "2 1 all"


def test_two_tables_are_compared_row_by_row(tmp_path):
    new = OLD.replace("is float8", "is c32").replace("gone", "new").replace("on 5", "on 9")
    found = list(differences(table_of(OLD, tmp_path / "old"), table_of(new, tmp_path / "new")))
    assert [line for line in found if line[0] != " "] == ["gone (removed)", "new (added)", "sin"]
    assert found[-2:] == ["  - no-kernel input is float8", "  + no-kernel input is c32"]

    command = [sys.executable, "-m", "tinfer.tables.survey", tmp_path / "old"]
    for other, status in (("old", 0), ("new", 1), ("absent", 2)):
        assert (
            subprocess.run([*command, tmp_path / other], capture_output=True).returncode == status
        )
