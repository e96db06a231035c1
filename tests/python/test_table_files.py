"""Typing tables as files: both formats, and a folder of a base and differences."""

import random
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tinfer.tables.schema import parse_schema
from tinfer.tables.table import Rejection, Row, Table
from tinfer.tables.table_files import (
    precedent_of,
    read_table,
    read_tables,
    store_tables,
    write_table,
)

FOLDER = Path(__file__).parents[2] / "src/rules/targets"
# As the first release wrote it.
FORMAT_1 = """tinfer typing table 1
torch 2.13.0

aten::__iand__.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
  tags inplace
  dtype self
  invalid other cannot cast to self
  no-kernel self is floating|complex
  unknown operands is exotic
  checked on 14 calls

aten::_coalesce(Tensor self) -> Tensor
  missing sparse
"""
HEADER = "tinfer typing table 2\ntorch 2.12.1\ndevice cpu\n"


def stored_rows(folder):
    """How often the text of each row stands in the files."""
    texts = (path.read_text() for path in folder.glob("*.table"))
    return Counter(row for text in texts for row in re.findall(r"(?m)^aten::.*\n(?:  .*\n)*", text))


def test_a_table_of_format_1_is_read_whole(tmp_path):
    (tmp_path / "torch-2.13.table").write_text(FORMAT_1)
    table = read_table(tmp_path / "torch-2.13.table")
    assert (table.name, table.torch_version) == ("cpu-2.13", "2.13.0")
    assert table.rows["_coalesce"].facts == {"missing": ["sparse"]}
    row = table.rows["__iand__.Tensor"]
    assert list(row.facts) == ["tags", "dtype", "invalid", "no-kernel", "unknown", "checked"]
    assert row.rejections("invalid") == [Rejection("other cannot cast to self", "RuntimeError")]
    assert row.rejections("no-kernel") == [
        Rejection("self is floating|complex", "NotImplementedError")
    ]
    write_table(table, tmp_path / "copy")
    assert read_table(tmp_path / "copy") == table


def test_a_table_that_windows_saved_is_the_same(tmp_path):
    (tmp_path / "plain").write_text(FORMAT_1)
    (tmp_path / "saved").write_text(FORMAT_1, encoding="utf-8-sig", newline="\r\n")
    assert read_table(tmp_path / "saved") == read_table(tmp_path / "plain")


def test_the_header_names_a_device_and_what_it_was_probed_on(tmp_path):
    text = HEADER.replace("cpu", "cuda") + "hardware A GPU\nlibrary cuDNN 9\nlibrary CUDA 13.0\n"
    text += "\naten::f(Tensor x) -> Tensor\n  invalid x is b8 raises TypeError\n"
    (tmp_path / "t").write_text(text)
    table = read_table(tmp_path / "t")
    assert (table.name, table.notes[0]) == ("cuda-2.12", ("hardware", "A GPU"))
    assert table.rows["f"].rejections("invalid") == [Rejection("x is b8", "TypeError")]
    write_table(table, tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a typing table"),
        (HEADER.replace("table 2", "table 3"), "has format 3"),
        (HEADER.replace("2.12.1", "new"), ":2: 'new' is no version"),
        (HEADER.replace("cpu", "cuda:0"), ":3: 'cuda:0' is no type of device"),
        (HEADER + "base cpu-2.13\n", ":4: there is no table 'cpu-2.13' beside"),
        (HEADER + "base ../cpu-2.12\n", "there is no table"),
        (HEADER + "base cpu-2.12\n", "is its own base"),
        (HEADER + "without add\n", "there is no row 'add'"),
        (HEADER + "  dtype self\n", "not a fact of a row"),
        (HEADER + "aten::f() -> ()\n  invalid x is b8 raises Oops\n", ":5: 'Oops' is none of"),
    ],
)
def test_a_malformed_table_is_refused(text, message, tmp_path):
    (tmp_path / "cpu-2.12.table").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "cpu-2.12.table")


def random_table(chance):
    schemas = (parse_schema(f"aten::f{i}(Tensor x) -> Tensor") for i in chance.sample(range(9), 7))
    rows = {s.key: Row(s, {"dtype": [chance.choice(["x", "x", "f32", "i64"])]}) for s in schemas}
    return Table(f"2.{chance.randint(8, 12)}.0", rows, chance.choice(["cpu", "cpu", "cuda"]))


def test_a_folder_keeps_every_table_whole_and_each_row_once(tmp_path):
    chance, expected = random.Random(0), {}
    for _ in range(30):
        table = random_table(chance)
        expected[table.name] = table
        store_tables([table], tmp_path)
        assert {each.name: each for each in read_tables(tmp_path)} == expected
        assert max(stored_rows(tmp_path).values()) == 1


@pytest.mark.parametrize(
    ("device", "version", "name"),
    [
        ("cpu", "2.13.1", None),
        ("cpu", "2.10.0", "cpu-2.12"),
        ("cpu", "2.11.0", "cpu-2.12"),
        ("cpu", "2.14.1", "cpu-2.13"),
        ("cpu", "2.16.0", "cpu-2.14"),
        ("cuda", "2.14.1", None),
    ],
)
def test_a_precedent_lies_on_the_way_to_the_whole_table(device, version, name):
    precedent = precedent_of(Table(version, {}, device), FOLDER)
    assert (precedent and precedent.name) == name


def test_the_shipped_folder_is_as_the_prober_writes_it(tmp_path):
    paths = list(FOLDER.glob("*.table"))
    for path in paths:
        shutil.copy(path, tmp_path)
    store_tables([], tmp_path)
    assert all((tmp_path / path.name).read_bytes() == path.read_bytes() for path in paths)
    assert max(stored_rows(FOLDER).values()) == 1
