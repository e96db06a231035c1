"""What the prober's commands have in common."""

import argparse
from collections.abc import Iterable

from tinfer.prober.library import Library, library
from tinfer.prober.schemas import matching
from tinfer.prober.target import Target, accelerators, host_isas, pin
from tinfer.prober.workers import run_tasks


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_op_options(parser: argparse.ArgumentParser) -> None:
    patterns = "such as add, add.Tensor or '*pool2d'; default: all"
    parser.add_argument("ops", nargs="*", default=["*"], metavar="PATTERN", help=patterns)
    parser.add_argument("--jobs", type=positive, default=1, help="workers at a time")


def add_device_options(parser: argparse.ArgumentParser, default: str = "cpu") -> None:
    parser.add_argument("--device", default=default, help="such as cuda; default: %(default)s")
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module that registers the device with PyTorch",
    )
    parser.set_defaults(threads=Target.threads, isa=Target.isa, onednn="on")


def add_target_options(parser: argparse.ArgumentParser, device: str = "cpu") -> None:
    add_device_options(parser, device)
    parser.add_argument("--threads", type=positive, help="default: %(default)s")
    parser.add_argument("--isa", choices=host_isas(), help="default: %(default)s")
    parser.add_argument("--onednn", choices=("on", "off"), help="default: %(default)s")


def pin_target(parser: argparse.ArgumentParser, options: argparse.Namespace, *others: str) -> None:
    """Pins the target that the options name, and sees that its device and `others` can be used."""
    settings = options.threads, options.isa, options.onednn == "on"
    pin(Target(options.device, *settings, tuple(options.modules)), *others)
    try:
        if accelerators():
            list(run_tasks(str, ["a worker opens the devices before its first task"]))
    except ValueError as error:
        parser.error(str(error))


def chosen_keys(parser: argparse.ArgumentParser, patterns: Iterable[str]) -> list[str]:
    return matching(patterns) or parser.error("no operator matches")


def built_library(parser: argparse.ArgumentParser) -> Library:
    try:
        return library()
    except FileNotFoundError as error:
        parser.error(str(error))


def bound_keys(parser: argparse.ArgumentParser, patterns: Iterable[str]) -> list[str]:
    """Those of the chosen overloads that have a shape rule in the library that is built."""
    built, chosen = built_library(parser), chosen_keys(parser, patterns)
    try:
        keys = list(filter(built.shape_rule, chosen))
    except ValueError as error:
        parser.error(str(error))
    return keys or parser.error("no operator that matches has a shape rule")
