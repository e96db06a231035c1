"""Runs the installed PyTorch's kernels on a device, and writes what it learns to a typing table.

Rows that the patterns leave out keep the facts that the table has.
"""

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from tinfer.prober import accelerator, checks, differences
from tinfer.prober.building import SHIPPED_TABLES, TABLES, default_work_folder
from tinfer.prober.guard import Incident
from tinfer.prober.learning.tracing import is_composite
from tinfer.prober.options import add_device_options, add_op_options, chosen_keys, pin_target
from tinfer.prober.probing import Rows
from tinfer.prober.samples import Samples
from tinfer.prober.schemas import TORCH_VERSION, blank_table
from tinfer.prober.target import accelerators, pinned
from tinfer.prober.workers import run_tasks
from tinfer.tables.survey import coverage, lone_rules
from tinfer.tables.table import Table
from tinfer.tables.table_files import precedent_of, read_table, save_table


def _shard(text: str) -> slice:
    found = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is no shard such as 1/4 or 4/4")
    return slice(int(found[1]) - 1, None, int(found[2]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober", description=__doc__)
    add_op_options(parser)
    add_device_options(parser)
    add = parser.add_argument
    add("--table", type=Path, help="default: DEVICE-RELEASE.table, here or among a checkout's")
    add("--work", type=Path, default=default_work_folder(), help="for caches; default: %(default)s")
    add("--reports", type=Path, help="a folder; default: `reports` under --work")
    add("--resume", action="store_true", help="keep the rows that earlier runs finished")
    add("--anew", action="store_true", help="do not start from the rows of another release")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--shard", type=_shard, metavar="I/N", help="only probe the I-th of N parts of the rows")
    add("--no-check", action="store_true", help="leave shape rules unchecked")
    add("--check-only", action="store_true", help="only check the shape rules")
    return parser


def _carry_over(path: Path, table: Table) -> None:
    old = read_table(path)
    if (old.device, old.torch_version) != (table.device, table.torch_version):
        raise ValueError(
            f"{path} is for PyTorch {old.torch_version} on {old.device}, and this is "
            f"{table.torch_version} on {table.device}: probe all operators, or name another --table"
        )
    for key in table.rows.keys() & old.rows.keys():
        row = table.rows[key]
        row.facts = old.rows[key].facts | {"tags": row.lines("tags")}


def _notes() -> list[tuple[str, str]]:
    if not accelerators():
        return [("settings", pinned().settings)]
    [(_, notes)] = run_tasks(accelerator.notes, [pinned().device])
    return notes


def _report(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _samples(options: argparse.Namespace, keys: list[str]) -> Samples:
    """A composite may need the row of any other overload."""
    needs_all = not accelerators() and not options.check_only and any(map(is_composite, keys))
    return Samples(options.work, None if needs_all else keys, options.jobs)


def _probe(options: argparse.Namespace, keys: list[str], samples: Samples) -> Rows:
    blank = Table(TORCH_VERSION, {}, pinned().device_type)
    rows = Rows(options.work, None if options.anew else precedent_of(blank, TABLES))
    if not options.resume:
        rows.forget(keys)
    rows.probe(keys, samples, options.jobs)
    return rows


def _probe_shard(options: argparse.Namespace, keys: list[str]) -> None:
    own = keys[options.shard]
    left = _probe(options, own, _samples(options, own)).unfinished(keys)
    print(f"{len(keys) - len(left)} of {len(keys)} rows are finished, under {options.work}.")
    print("With --resume in place of --shard, this command finishes the table.")


def _make_table(options: argparse.Namespace, keys: list[str]) -> None:
    table = blank_table(pinned().device_type)
    table.notes = _notes()
    path = options.table or (SHIPPED_TABLES or Path()) / f"{table.name}.table"
    if options.check_only or (len(keys) < len(table.rows) and path.exists()):
        _carry_over(path, table)
    reports = options.reports or options.work / "reports"
    for folder in (path.parent, reports):
        folder.mkdir(parents=True, exist_ok=True)

    samples = _samples(options, keys)
    incidents: list[Incident] = []
    if not options.check_only:
        rows = _probe(options, keys, samples)
        for key in keys:
            table.rows[key].facts = {"tags": table.rows[key].lines("tags")} | rows[key].facts
            incidents += rows[key].incidents
    if not options.no_check:
        findings = checks.check_table(table, keys, samples, options.work, options.jobs, incidents)
        _report(reports / "bindings.calls", differences.report(findings, "tinfer"))
    save_table(table, path)
    _report(reports / "incidents.calls", sorted(set(map(str, incidents))))
    _report(reports / "lone-rules.txt", lone_rules(table))
    print(*coverage(table), f"Wrote {path}, and reports in {reports}.", sep="\n")


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        pin_target(parser, options)
        (_probe_shard if options.shard else _make_table)(options, chosen_keys(parser, options.ops))
    except (OSError, ValueError, RuntimeError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"{parser.prog}: interrupted; --resume goes on from here", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
