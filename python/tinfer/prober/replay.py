"""Scores the library on calls that tinfer.prober.record printed. It runs no kernel, so the device
and the release of the recording need not be here.

Exits with 1 when an answer was wrong. To decline is not wrong.
"""

import argparse
import ast
import gzip
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tinfer import native
from tinfer.prober.calls import Name, Value, dense_strides
from tinfer.prober.differences import format_counts
from tinfer.prober.library import Library
from tinfer.prober.outcomes import Outcome, Output, judge
from tinfer.tables.table_files import read_table, save_table

_TENSOR = re.compile(r"(\w+)\[([\d,]*)\](?:\[([\d,]*)\])?(?:\+(\d+))?(cpu)?(?:@(\w+))?")
_TOKEN = re.compile(rf"{_TENSOR.pattern}|[\[\]()]|[^\s,\[\]()]+")
_FAKE_VERDICT = re.compile(r"FakeTensor: ([\w ]+)")


@dataclass(frozen=True)
class Replayed:
    call: str
    truth: str
    answer: Outcome
    verdict: str
    fake_verdict: str | None

    @property
    def op(self) -> str:
        return self.call.partition("(")[0].removeprefix("aten::")

    @property
    def is_wrong(self) -> bool:
        return self.verdict not in ("right", "declined")

    def __str__(self) -> str:
        return f"{self.call} -> {self.truth}  # {self.verdict}; tinfer: {self.answer}"


def _dims(text: str) -> tuple[int, ...]:
    return tuple(map(int, filter(None, text.split(","))))


def _item(word: str) -> Value:
    if found := _TENSOR.fullmatch(word):
        dtype, sizes, strides, offset, on_host, alias = found.groups()
        steps = dense_strides(_dims(sizes)) if strides is None else _dims(strides)
        return Output(dtype, _dims(sizes), steps, int(offset or 0), alias, on_host=bool(on_host))
    try:
        return ast.literal_eval(word)
    except (ValueError, SyntaxError):
        return float(word) if word.lstrip("-") in ("inf", "nan") else Name(word)


def _items(words: Iterator[str]) -> tuple[Value, ...]:
    items = []
    for word in words:
        if word in ("]", ")"):
            break
        items.append(_items(words) if word in ("[", "(") else _item(word))
    return tuple(items)


def read_outcome(text: str) -> Outcome:
    if text.startswith("error"):
        return Outcome("invalid", "recorded")
    items = _items(token[0] for token in _TOKEN.finditer(text))
    return Outcome("ok", None, items[0] if text.startswith("(") else items)


def _lines(path: Path) -> list[str]:
    data = path.read_bytes()
    return (
        (gzip.decompress(data) if path.suffix == ".gz" else data).decode("utf-8-sig").splitlines()
    )


def replay(built: Library, path: Path) -> Iterator[Replayed]:
    for number, line in enumerate(_lines(path), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            call, arrow, rest = line.strip().rpartition(" -> ")
            if not arrow:
                raise ValueError(f"{path}:{number}: this is not CALL -> RESULT")
            truth, fake = rest.partition("#")[0].strip(), _FAKE_VERDICT.search(rest)
            answer = built.ask_text(call)
            verdict = str(judge(read_outcome(truth), answer))
            yield Replayed(call, truth, answer, verdict, fake[1] if fake else None)


def _mark_unfit(path: Path, replayed: Iterable[Replayed]) -> None:
    """A rule that accepts too much stays, since kernels differ in how much they check."""
    table = read_table(path)
    for each in sorted(replayed, key=lambda each: -len(each.call)):
        if each.verdict in ("wrong type", "wrong layout") and each.op in table.rows:
            table.rows[each.op].facts |= {"checked": [], "unfit": [each.call]}
    save_table(table, path)


def _report(path: Path, replayed: list[Replayed], show: int) -> Iterator[str]:
    examples = defaultdict(list)
    for each in replayed:
        if each.verdict != "right":
            examples[each.op, each.verdict].append(each)
    for _, alike in sorted(examples.items()):
        yield from map(str, sorted(alike, key=lambda each: len(each.call))[:show])
    yield f"# {path}: {format_counts(Counter(each.verdict for each in replayed))}"
    if fakes := Counter(each.fake_verdict for each in replayed if each.fake_verdict):
        yield f"# {path}, FakeTensor: {format_counts(fakes)}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.replay", description=__doc__)
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="it may be gzipped")
    add("--target", required=True, help="the one that the calls were recorded under")
    add("--show", type=int, default=1, help="lines for each overload and verdict")
    add("--mark", type=Path, metavar="TABLE", help="there, make rows with a wrong result `unfit`")
    options = parser.parse_args()
    wrong: list[Replayed] = []
    try:
        built = Library(native.library(), options.target)
        for path in options.files:
            replayed = list(replay(built, path))
            wrong += (each for each in replayed if each.is_wrong)
            print(*_report(path, replayed, options.show), sep="\n")
        if options.mark:
            _mark_unfit(options.mark, wrong)
    except (OSError, EOFError, ValueError) as error:
        parser.error(str(error))
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
