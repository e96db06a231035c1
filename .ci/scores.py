"""Holds the scores on recorded calls and models, which lie outside the project.

usage: scores.py FOLDER, where FOLDER has conformance/ and onnx/, each with its `score` program.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TINFER = Path(__file__).parents[1] / "scripts" / "tinfer"
LEAST_PERCENT_RIGHT = {
    "models": 100.0,
    "reports": 100.0,
    "opinfo": 99.9,
    "dtypes": 99.5,
    "shapes": 99.5,
    "default-f64": 99.5,
}


def scores(files: list[Path], *arguments: str) -> list[dict[str, Any]]:
    scorer = files[0].with_name("score")
    command = [sys.executable, scorer, "--json", *files, "--", TINFER, *arguments]
    lines = subprocess.check_output(list(map(str, command)), text=True).splitlines()
    print(*lines, sep="\n", flush=True)
    return list(map(json.loads, lines))


def shortfalls(folder: Path) -> Iterator[str]:
    for name, least in LEAST_PERCENT_RIGHT.items():
        options = ["--default-dtype", "f64"] if name == "default-f64" else []
        calls = folder / "conformance" / f"{name}.calls.gz"
        [counts] = scores([calls], "infer", "--rules-only", *options)
        if 100 * counts["right"] < least * counts["calls"]:
            yield f"{name}: fewer than {least}% of the calls are right"
        if counts["wrong type"] or counts["wrong layout"]:
            yield f"{name}: some answers have a wrong type or layout"
    for counts in scores(sorted((folder / "onnx").glob("*.onnx")), "onnx"):
        if counts["unknown"] or counts["wrong"]:
            yield f"{counts['file']}: not every value is right"


if __name__ == "__main__":
    sys.exit("\n".join(shortfalls(Path(sys.argv[1]))) or None)
