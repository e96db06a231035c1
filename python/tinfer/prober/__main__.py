"""Runs the installed PyTorch's CPU kernels, and writes what it learns to a typing table.

Rows that the patterns leave out keep the facts that the table has.
"""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from tinfer.prober import checks, differences
from tinfer.prober.eager import pin_instruction_set
from tinfer.prober.options import add_op_options, chosen_keys
from tinfer.prober.probing import probe
from tinfer.prober.samples import Samples, default_work_folder
from tinfer.prober.schemas import blank_table
from tinfer.prober.workers import Incident
from tinfer.tables.survey import coverage, lone_rules
from tinfer.tables.table import Table
from tinfer.tables.table_files import read_table, write_table

_TABLES = Path(__file__).parents[3] / "src" / "rules" / "targets"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober", description=__doc__)
    add_op_options(parser)
    parser.add_argument(
        "--table", type=Path, help="default: src/rules/targets/torch-MAJOR.MINOR.table"
    )
    parser.add_argument(
        "--work", type=Path, default=default_work_folder(), help="for caches; default: %(default)s"
    )
    parser.add_argument("--reports", type=Path, help="a folder; default: `reports` under --work")
    parser.add_argument("--resume", action="store_true", help="keep the rows of an interrupted run")
    stages = parser.add_mutually_exclusive_group()
    stages.add_argument("--no-check", action="store_true", help="leave shape rules unchecked")
    stages.add_argument("--check-only", action="store_true", help="only check the shape rules")
    return parser


def _carry_over(path: Path, table: Table) -> None:
    old = read_table(path)
    if old.torch_version != table.torch_version:
        raise ValueError(
            f"{path} is for PyTorch {old.torch_version} and this is {table.torch_version}: "
            "probe every operator, or name another --table"
        )
    for key in table.rows.keys() & old.rows.keys():
        row = table.rows[key]
        row.facts = old.rows[key].facts | {"tags": row.lines("tags")}


def _report(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _run(options: argparse.Namespace, keys: list[str]) -> None:
    table = blank_table()
    release = re.sub(r"^(\d+\.\d+).*", r"\1", table.torch_version)
    path = options.table or _TABLES / f"cpu-{release}.table"
    if options.check_only or (len(keys) < len(table.rows) and path.exists()):
        _carry_over(path, table)
    reports = options.reports or options.work / "reports"
    for folder in (path.parent, reports):
        folder.mkdir(parents=True, exist_ok=True)

    samples = Samples(options.work, keys, options.jobs)
    incidents: list[Incident] = []
    if not options.check_only:
        for key, found in probe(keys, samples, options.work, options.jobs, options.resume).items():
            table.rows[key].facts = {"tags": table.rows[key].lines("tags")} | found.facts
            incidents += found.incidents
    if not options.no_check:
        findings = checks.check_table(table, keys, samples, options.work, options.jobs, incidents)
        _report(reports / "bindings.calls", differences.report(findings, "tinfer"))
    write_table(table, path)
    _report(reports / "incidents.calls", sorted(set(map(str, incidents))))
    _report(reports / "lone-rules.txt", lone_rules(table))
    print(*coverage(table), f"Wrote {path}, and reports in {reports}.", sep="\n")


def main() -> int:
    pin_instruction_set()
    parser = _parser()
    options = parser.parse_args()
    try:
        _run(options, chosen_keys(parser, options.ops))
    except (OSError, ValueError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted; --resume goes on from here", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
