"""Scores tinfer, the meta device and FakeTensor against the real kernels, on the same calls.

Prints a table, and before it each call that tinfer answered wrongly. Exits with 1 if there is one.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from random import Random

from tqdm import tqdm

from tinfer.prober import layers, opinfo
from tinfer.prober.calls import Call
from tinfer.prober.differences import Answerer, compare
from tinfer.prober.eager import run
from tinfer.prober.fake import fake_answer, meta_answer
from tinfer.prober.library import library
from tinfer.prober.mutations import Mutator
from tinfer.prober.options import add_target_options, built_library, pin_target, positive
from tinfer.prober.record import Choice, opinfo_lines
from tinfer.prober.target import pinned
from tinfer.prober.workers import run_tasks

_CALLS_PER_WORKER, _SECONDS_PER_CALL = 400, 10
_ANSWERERS: dict[str, Callable[[], Answerer]] = {
    "tinfer": lambda: library().ask,
    "meta": lambda: meta_answer,
    "FakeTensor": lambda: fake_answer,
}
_AS_RECORDED, _OTHER_DTYPES, _OTHER_SHAPES = "", ", other dtypes", ", other sizes and orders"


@dataclass
class Score:
    """How many calls got each verdict, by kind of call and answerer."""

    verdicts: dict[tuple[str, str], Counter[str]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    wrong_lines: list[str] = field(default_factory=list)

    def add(self, other: "Score") -> None:
        for key, counts in other.verdicts.items():
            self.verdicts[key] += counts
        self.wrong_lines += other.wrong_lines


def _score_of(source: str, seed: int, call: Call) -> Score:
    """Of a recorded call and two near it. One that fails without its contents is passed over."""
    score, truth = Score(), cache(run)
    if not truth(call).ok:
        return score
    random = Random(f"{seed} {call}")
    kinds = {
        Mutator([call], random, shapes=False, dtypes=True).draw(): _OTHER_DTYPES,
        Mutator([call], random, shapes=True, dtypes=False).draw(): _OTHER_SHAPES,
        call: _AS_RECORDED,
    }
    for changed, kind in kinds.items():
        found = {name: compare(changed, truth, ask()) for name, ask in _ANSWERERS.items()}
        if None in found.values():
            continue
        for name, difference in found.items():
            assert difference
            score.verdicts[source + kind, name][difference.verdict] += 1
            if name == "tinfer" and difference.verdict not in ("right", "declined", "stricter"):
                score.wrong_lines.append(difference.line(name))
    return score


def _score_all(source: str, calls: Iterable[Call], seed: int, jobs: int) -> Score:
    total, ordered = Score(), sorted(set(calls), key=str)
    scores = run_tasks(
        partial(_score_of, source, seed), ordered, jobs, None, _CALLS_PER_WORKER, _SECONDS_PER_CALL
    )
    for _, score in tqdm(scores, source, len(ordered), leave=False, disable=None):
        total.add(score)
    return total


def _shares(verdicts: Counter[str]) -> str:
    wrong = verdicts.total() - verdicts["right"] - verdicts["declined"] - verdicts["stricter"]
    return f"{verdicts['right'] / verdicts.total():.2%} | {wrong:,}"


def table(score: Score) -> Iterator[str]:
    yield "| calls | count |" + "".join(f" {name} right | wrong |" for name in _ANSWERERS)
    yield "|" + " --- |" * (2 + 2 * len(_ANSWERERS))
    for kind in sorted({kind for kind, _ in score.verdicts}):
        shares = " | ".join(_shares(score.verdicts[kind, name]) for name in _ANSWERERS)
        yield f"| {kind} | {score.verdicts[kind, 'tinfer'].total():,} | {shares} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tinfer.prober.exactness", description=__doc__)
    add_target_options(parser)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="it chooses the samples, sizes and changes")
    add("--count", type=positive, default=4, help="samples for each entry of OpInfo and dtype")
    add("--opinfo", metavar="PATTERN", default="*", help="its entries; default: all")
    add("--models", nargs="*", choices=layers.MODELS, default=list(layers.MODELS))
    add("--jobs", type=positive, default=1, help="workers at a time")
    options = parser.parse_args()
    if options.device != "cpu":
        parser.error("the models and the peers are set up for the CPU alone")
    pin_target(parser, options)
    built_library(parser)
    opinfo.load_before_forking()
    choice = Choice(options.opinfo, options.count, options.seed, dtypes=2)
    models = run_tasks(partial(layers.calls_of, options.seed), options.models, options.jobs)
    sources = {
        "OpInfo": [call for call, _ in opinfo_lines(choice, options.jobs)],
        "models": [call for _, calls in models for call in calls],
    }
    score = Score()
    for source, calls in sources.items():
        score.add(_score_all(source, calls, options.seed, options.jobs))
    print(*sorted(score.wrong_lines), f"{pinned()}, seed {options.seed}\n", *table(score), sep="\n")
    return int(bool(score.wrong_lines))


if __name__ == "__main__":
    sys.exit(main())
