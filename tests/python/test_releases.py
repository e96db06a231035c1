"""How the build makes one array of rows from several tables."""

import pytest

from tinfer.tables.releases import chosen_tables, spans_of
from tinfer.tables.rows_order import order_rows

SIN = "aten::sin(Tensor self) -> Tensor\n  dtype float(self)\n"
COS = "aten::cos(Tensor self) -> Tensor\n  dtype float(self)\n"
TAN = "aten::tan(Tensor self) -> Tensor\n  dtype float(self)\n"


def write(path, version, *rows):
    path.write_text(f"tinfer typing table 1\ntorch {version}\n\n" + "\n".join(rows))
    return path


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "cpu-2.3.table", "2.3.0", SIN, COS, TAN)
    write(
        tmp_path / "cpu-2.6.table", "2.6.1", SIN + "  tags core\n", COS + "  invalid self is b8\n"
    )
    return tmp_path


def test_a_release_between_two_tables_gets_the_rows_that_they_share(folder):
    older, between, newer = spans_of(chosen_tables(folder, "2.6", None)[0])
    assert [(span.first, span.last) for span in (older, between, newer)] == [
        ((2, 0), (2, 3)),
        ((2, 4), (2, 5)),
        ((2, 6), (2, 999)),
    ]
    assert not between.is_probed
    rules = {key: row.lines("dtype") for key, row in between.table.rows.items()}
    assert rules == {"sin": ["float(self)"], "cos": [], "tan": []}


def test_a_row_is_stored_once_and_the_default_tables_is_the_handle(folder):
    tables, default = chosen_tables(folder, "2.6", None)
    rows = order_rows(tables, [{}, {}], tables.index(default))
    assert [(each.row.schema.key, each.tables, each.handle, each.next) for each in rows] == [
        ("cos", 0b10, 0, 3),
        ("sin", 0b11, 1, 1),
        ("tan", 0b01, 2, 2),
        ("cos", 0b01, 0, 0),
    ]


def test_a_table_of_ones_own_replaces_its_release_and_is_the_default(folder, tmp_path_factory):
    own = write(tmp_path_factory.mktemp("own") / "torch-2.3.table", "2.3.1", TAN)
    tables, default = chosen_tables(folder, "2.6", own)
    assert [list(table.rows) for table in tables] == [["tan"], ["sin", "cos"]]
    assert default is tables[0]


def test_a_default_release_needs_a_table(folder):
    with pytest.raises(ValueError, match=r"there are cpu-2\.3, cpu-2\.6"):
        chosen_tables(folder, "2.4", None)
