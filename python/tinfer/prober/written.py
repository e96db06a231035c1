"""The calls that are written down in files, a line of the notation each."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import torch

from tinfer.prober.calls import Call
from tinfer.prober.library import read_call
from tinfer.prober.target import pinned

# Valid calls of the overloads that nothing else gives a sample of.
RECIPES = Path(__file__).parent / "recipes"
# Calls that take a path through a kernel which the learner would not come upon.
CORNERS = Path(__file__).parent / "corners"

_OP = re.compile(r"(?:aten::)?(\w+(?:\.\w+)?)\(")


def _suits_the_target(path: Path) -> bool:
    """`since-2.14` is for that release and later ones, and `on-cuda` for that device."""
    scope, _, which = path.stem.partition("-")
    if scope == "on":
        return which == pinned().device_type
    return scope != "since" or torch.__version__ >= which


@cache
def written_lines(folder: Path) -> dict[str, list[tuple[str, str]]]:
    """For each overload, its lines and where each stands."""
    lines = defaultdict(list)
    for path in filter(_suits_the_target, sorted(folder.glob("*.calls"))):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                named = _OP.match(line)
                if not named:
                    raise ValueError(f"{path}:{number}: this is no call")
                lines[named[1].removesuffix(".default")].append((f"{path.name}:{number}", line))
    return dict(lines)


def written_calls(folder: Path, key: str) -> Iterator[Call]:
    for place, line in written_lines(folder).get(key, []):
        try:
            yield read_call(line)
        except ValueError as error:
            # It may be meant for another release of PyTorch.
            print(f"{place}: passed over: {error}", file=sys.stderr)
