"""A typing table: what one device of one PyTorch release does with each overload."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from tinfer.tables.schema import Schema

# Facts that name the out= or in-place arguments that have them; src/rules/kit/row.h explains each.
WRITE_TRAITS = (
    "resized-contiguous",
    "reused-contiguous",
    "never-resized",
    "always-restrided",
    "contiguous-only",
    "may-overlap",
    "overlap-first",
    "apart-from-inputs",
)
# In the order in which a row lists them; docs/rules.md says what each means.
DTYPE_FACTS = ("dtype", "invalid", "no-kernel", "unknown", "erratic")
FACTS = ("tags", "missing", *DTYPE_FACTS, *WRITE_TRAITS, "checked", "unfit")
# The classes that a kernel rejects a call with, in the order of tinfer_exception.
EXCEPTIONS = (
    "RuntimeError",
    "IndexError",
    "ValueError",
    "TypeError",
    "NotImplementedError",
    "LinAlgError",
)
_RAISES = " raises "
_LATE = " after no-kernel"


class Rejection(NamedTuple):
    condition: str
    exception: str  # one of EXCEPTIONS
    is_late: bool = False  # a kernel that also lacks the dtypes says that first


def _usual_exception(fact: str) -> str:
    return "NotImplementedError" if fact == "no-kernel" else "RuntimeError"


def read_rejection(fact: str, line: str) -> Rejection:
    condition, _, exception = line.removesuffix(_LATE).partition(_RAISES)
    if exception and exception not in EXCEPTIONS:
        raise ValueError(f"{exception!r} is none of {', '.join(EXCEPTIONS)}")
    return Rejection(condition, exception or _usual_exception(fact), line.endswith(_LATE))


def format_rejection(fact: str, rejection: Rejection) -> str:
    condition, exception, is_late = rejection
    return (
        condition + (_RAISES + exception) * (exception != _usual_exception(fact)) + _LATE * is_late
    )


@dataclass
class Row:
    schema: Schema
    facts: dict[str, list[str]] = field(default_factory=dict)

    def lines(self, fact: str) -> list[str]:
        return self.facts.get(fact, [])

    def words(self, fact: str) -> list[str]:
        return " ".join(self.lines(fact)).split()

    def rejections(self, fact: str) -> list[Rejection]:
        """The conditions of a fact, in order: the first that holds gives the exception."""
        return [read_rejection(fact, line) for line in self.lines(fact)]

    @property
    def text(self) -> str:
        """Two rows are the same when this is."""
        facts = [f"  {fact} {text}".rstrip() for fact in FACTS for text in self.lines(fact)]
        return "\n".join([self.schema.text, *facts]) + "\n"


def release_of(torch_version: str) -> tuple[int, int]:
    found = re.match(r"(\d+)\.(\d+)", torch_version)
    if not found:
        raise ValueError(f"{torch_version!r} is no version of PyTorch")
    return int(found[1]), int(found[2])


@dataclass
class Table:
    torch_version: str
    rows: dict[str, Row]
    device: str = "cpu"
    # What it was probed under, as the header's words and their texts. They change no answer.
    notes: list[tuple[str, str]] = field(default_factory=list)

    @property
    def release(self) -> tuple[int, int]:
        return release_of(self.torch_version)

    @property
    def name(self) -> str:
        """Its target, which is also the stem of its file: `cpu-2.13`."""
        return "{}-{}.{}".format(self.device, *self.release)

    def ordered_rows(self) -> list[Row]:
        """In the order in which the library searches them."""
        return sorted(self.rows.values(), key=lambda row: (row.schema.name, row.schema.overload))
