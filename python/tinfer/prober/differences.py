"""Calls on which two answerers disagree: finding them, shrinking them and listing them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from tinfer.prober import accidents
from tinfer.prober.calls import Call
from tinfer.prober.outcomes import Outcome, judge
from tinfer.prober.shrinking import shrink

Answerer = Callable[[Call], Outcome]

# An error where a kernel that is known to check too little gave a result.
STRICTER = "stricter"

_PARTICULARS = re.compile(r"\[[^]]*\]|\([^)]*\)|-?\d[\d.]*|'\w+'|^aten::\S+")


@dataclass(frozen=True)
class Difference:
    call: Call
    verdict: str
    truth: Outcome
    answer: Outcome

    @property
    def symptom(self) -> tuple[object, ...]:
        """Differences that share this are taken for one fault."""
        error = self.answer.error if self.truth.ok else self.truth.error
        same_dtypes = error is None and self.truth.dtypes == self.answer.dtypes
        return self.verdict, _PARTICULARS.sub("", error or "")[:60], same_dtypes

    def line(self, answerer: str) -> str:
        """The call and the true result, which `tinfer infer` and the `eager` command can read."""
        truth, answer = str(self.truth), str(self.answer)
        if truth == answer:
            truth, answer = (
                ", ".join(map(str, outcome.written.values()))
                for outcome in (self.truth, self.answer)
            )
        return f"{self.call} -> {truth}  # {self.verdict}; {answerer}: {answer}"


def compare(call: Call, truth: Answerer, answerer: Answerer) -> Difference | None:
    """None when the true outcome tells nothing, or might be another with other contents."""
    if accidents.may_corrupt_the_heap(call):
        return None
    expected = truth(call)
    if expected.kind in ("crash", "hang", "poison") or accidents.has_negative_size(expected):
        return None
    answer = answerer(call)
    verdict = judge(expected, answer)
    if verdict == "missed error" and accidents.may_come_from_contents(call, expected.error or ""):
        return None
    if verdict == "false error" and accidents.is_unchecked(call):
        verdict = STRICTER
    return Difference(call, verdict, expected, answer) if verdict else None


@dataclass
class Findings:
    """Of one overload: how many calls got each verdict, and a small call for each symptom."""

    verdicts: Counter[str] = field(default_factory=Counter)
    examples: dict[tuple[object, ...], Difference] = field(default_factory=dict)

    @property
    def has_wrong_answer(self) -> bool:
        return not self.verdicts.keys() <= {"right", "declined", STRICTER}

    def update(self, other: "Findings") -> None:
        self.verdicts += other.verdicts
        self.examples = other.examples | self.examples


def find(calls: Iterable[Call], truth: Answerer, answerer: Answerer, most: int) -> Findings:
    """Shrinks at most `most` differences for each verdict. Use this in a task."""
    findings = Findings()
    for call in calls:
        found = compare(call, truth, answerer)
        if found is None:
            continue
        findings.verdicts[found.verdict] += 1
        shown = sum(other.verdict == found.verdict for other in findings.examples.values())
        if found.verdict != "right" and found.symptom not in findings.examples and shown < most:
            findings.examples[found.symptom] = _shrunk(found, truth, answerer)
    return findings


def _shrunk(smallest: Difference, truth: Answerer, answerer: Answerer) -> Difference:
    def differs_alike(call: Call) -> bool:
        nonlocal smallest
        found = compare(call, truth, answerer)
        if found is None or found.symptom != smallest.symptom:
            return False
        smallest = found
        return True

    shrink(smallest.call, differs_alike)
    return smallest


def format_counts(verdicts: Counter[str]) -> str:
    others = [
        f"{count} {verdict}" for verdict, count in verdicts.most_common() if verdict != "right"
    ]
    return ", ".join([f"{verdicts['right']} of {verdicts.total()} right", *others])


def report(findings: dict[str, Findings], answerer: str) -> Iterator[str]:
    """Lines of the notation, grouped by overload and verdict, and a last comment with totals."""
    total: Counter[str] = Counter()
    for key, found in sorted(findings.items()):
        total += found.verdicts
        if found.examples:
            yield f"# {key}: {format_counts(found.verdicts)}"
        for example in sorted(found.examples.values(), key=lambda d: (d.verdict, d.call.text)):
            yield example.line(answerer)
    yield f"# {len(findings)} overloads: {format_counts(total)}"
