"""Summarizes a typing table, or compares two. It needs no PyTorch."""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from tinfer.tables.dtype_syntax import UNDECIDED, Term, parse_condition, parse_dtype_line
from tinfer.tables.table import Row, Table
from tinfer.tables.table_files import read_table


def coverage(table: Table) -> Iterator[str]:
    rows = list(table.rows.values())
    giving_tensors = [
        row
        for row in rows
        if row.schema.destinations or any(r.is_tensor for r in row.schema.returns)
    ]

    def having(fact: str) -> str:
        counts = (sum(bool(row.lines(fact)) for row in some) for some in (rows, giving_tensors))
        return "{:6} {:6}".format(*counts)

    yield f"   all tensor  ({table.device}, PyTorch {table.torch_version})"
    yield f"{len(rows):6} {len(giving_tensors):6}  overloads"
    yield f"{having('dtype')}  with a dtype rule"
    yield f"{having('checked')}  with a checked shape rule"
    yield f"{having('unfit')}  with a shape rule that does not fit"
    reasons = [
        Counter(r for row in some for r in row.lines("missing")) for some in (rows, giving_tensors)
    ]
    for reason, count in reasons[0].most_common():
        yield f"{count:6} {reasons[1][reason]:6}  with no rule: {reason}"


def condition_lengths(table: Table) -> Iterator[str]:
    """How many conditions have each number of clauses."""
    rows = table.rows.values()
    conditions = {
        fact: [parse_condition(each.condition) for row in rows for each in row.rejections(fact)]
        for fact in ("invalid", "no-kernel", "unknown", "erratic")
    }
    lines = (parse_dtype_line(line) for row in rows for line in row.lines("dtype"))
    conditions["dtype ... when"] = [condition for _, condition in lines if condition]
    conditions["all"] = [condition for each in conditions.values() for condition in each]
    lengths = range(1, max(map(len, conditions["all"]), default=1) + 1)
    yield "".join(f"{length:6}" for length in lengths) + "  clauses"
    for fact, each in conditions.items():
        counts = Counter(map(len, each))
        yield "".join(f"{counts[length]:6}" for length in lengths) + f"  {fact}"


def _pattern(term: Term, row: Row) -> str:
    """A rule without the names of its arguments."""
    if not term.operands:
        return "_" if term.name in row.schema.positions else term.name
    return f"{term.name}({', '.join(_pattern(operand, row) for operand in term.operands)})"


def lone_rules(table: Table) -> Iterator[str]:
    """The dtype rules that only one operator follows, in any of its overloads."""
    users = defaultdict(list)
    for row in table.ordered_rows():
        lines = map(parse_dtype_line, row.lines("dtype"))
        by_return = zip(*(rules for rules, _ in lines), strict=True)
        for terms in by_return:
            patterns = [_pattern(term, row) for term in terms if term.name != UNDECIDED]
            users[tuple(patterns)].append(row)
    lone: dict[str, Row] = {}
    for rows in users.values():
        if len({row.schema.name.removesuffix("_") for row in rows}) == 1:
            lone |= {row.schema.key: row for row in rows}
    for key, row in sorted(lone.items()):
        yield f"{key}: {'; '.join(row.lines('dtype'))}"


def _lines(row: Row | None) -> list[str]:
    """Whether a shape rule was checked says nothing of PyTorch."""
    lines = row.text.splitlines() if row else []
    return [line.strip() for line in lines if not line.startswith("  checked")]


def differences(old: Table, new: Table) -> Iterator[str]:
    for key in sorted(old.rows.keys() | new.rows.keys()):
        before, after = _lines(old.rows.get(key)), _lines(new.rows.get(key))
        if set(before) != set(after):
            yield f"{key}{'' if before and after else ' (removed)' if before else ' (added)'}"
            yield from (f"  - {line}" for line in before if line not in after)
            yield from (f"  + {line}" for line in after if line not in before)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.tables.survey", description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("newer", type=Path, nargs="?", help="list the rows that differ in this one")
    parser.add_argument("--lone", action="store_true", help="list rules that one operator has")
    options = parser.parse_args()
    if options.lone and options.newer:
        parser.error("--lone takes one table")
    try:
        table = read_table(options.table)
        if options.newer:
            lines = list(differences(table, read_table(options.newer)))
        elif options.lone:
            lines = list(lone_rules(table))
        else:
            lines = [*coverage(table), "", *condition_lengths(table)]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    sys.stdout.writelines(f"{line}\n" for line in lines)
    return int(bool(options.newer and lines))


if __name__ == "__main__":
    sys.exit(main())
