"""Times tinfer beside its peers, and prints medians, spreads and ratios."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from gather import Figures, gather

_TITLES = {
    "micro": "One call, again and again",
    "trace": "Recorded training steps",
    "cold": "Calls of many operators, shuffled",
    "symbolic": "With a symbolic batch and sequence",
    "lazy_shapes": "Beside Lazy Tensor Core's shape functions",
    "terse": "With strides and defaults left out",
    "errors": "Invalid calls",
    "growth": "Growth with rank and list length",
    "threads": "One thread and two",
}


def _print_timings(title: str, entries: list[Figures]) -> None:
    timed = (key for entry in entries for key, value in entry.items() if isinstance(value, dict))
    columns = list(dict.fromkeys(timed))
    print(f"\n{title}: median ns a call, and interquartile range")
    print(" " * 36 + "".join(f"{column:>16}" for column in columns))
    for entry in entries:
        cells = (
            f"{entry[key]['ns']:.1f} {entry[key]['spread']:4.0%}" if key in entry else "-"
            for key in columns
        )
        name = entry["name"].removeprefix("aten::").partition("(")[0]
        print(f"{name:36}" + "".join(f"{cell:>16}" for cell in cells))


def _print_values(values: Figures, indent: str = "") -> None:
    for key, value in values.items():
        if isinstance(value, dict):
            print(f"{indent}{key}")
            _print_values(value, indent + "  ")
        elif isinstance(value, list):
            _print_values({key: dict(enumerate(value))}, indent)
        else:
            print(f"{indent + str(key):36}{round(value, 2) if isinstance(value, float) else value}")


def print_report(figures: Figures) -> None:
    for key, title in _TITLES.items():
        if key in figures:
            _print_timings(title, figures[key])
    print()
    _print_values({key: value for key, value in reversed(figures.items()) if key not in _TITLES})


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the micro calls")
    parser.add_argument("--without-torch", action="store_true", help="skip the peers in Python")
    options = parser.parse_args()
    if options.chart and options.without_torch:
        parser.error("the chart needs libtorch")
    try:
        figures = gather(options.build, not options.without_torch)
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error}")
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        print_report(figures)
    if options.chart:
        from chart import draw

        draw(figures, options.chart)


if __name__ == "__main__":
    main()
