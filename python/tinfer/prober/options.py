"""What the prober's commands have in common."""

import argparse
from collections.abc import Iterable

from tinfer.prober.library import Library, library
from tinfer.prober.schemas import matching


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_op_options(parser: argparse.ArgumentParser) -> None:
    patterns = "such as add, add.Tensor or '*pool2d'; default: all"
    parser.add_argument("ops", nargs="*", default=["*"], metavar="PATTERN", help=patterns)
    parser.add_argument("--jobs", type=positive, default=1, help="workers at a time")


def chosen_keys(parser: argparse.ArgumentParser, patterns: Iterable[str]) -> list[str]:
    return matching(patterns) or parser.error("no operator matches")


def built_library(parser: argparse.ArgumentParser) -> Library:
    try:
        return library()
    except FileNotFoundError as error:
        parser.error(str(error))


def bound_keys(parser: argparse.ArgumentParser, patterns: Iterable[str]) -> list[str]:
    """Those of the chosen overloads that have a shape rule in the library that is built."""
    keys = list(filter(built_library(parser).shape_rule, chosen_keys(parser, patterns)))
    return keys or parser.error("no operator that matches has a shape rule")
