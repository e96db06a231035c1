"""Holds the scores on recorded calls and models, which lie outside the project.

usage: scores.py FOLDER, where FOLDER has conformance/ and onnx/, each with its `score` program.
It scores the command that is built in $TINFER_BUILD_DIR.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TINFER = Path(os.environ["TINFER_BUILD_DIR"]) / "src" / "cli" / "tinfer"
LONGEST_ONNX_TYPE = 120
ONE_THREAD = ("--target", "cpu,threads=1,isa=avx512_bf16")
# The least percentage that must be right, and the options under which the calls were recorded.
CALL_SETS = {
    "models": (100.0, ONE_THREAD),
    "reports": (100.0, ONE_THREAD),
    "opinfo": (99.95, ONE_THREAD),
    "dtypes": (99.95, ONE_THREAD),
    "shapes": (99.95, ONE_THREAD),
    "default-f64": (99.95, (*ONE_THREAD, "--default-dtype", "f64")),
    "layers": (99.7, ("--target", "cpu,threads=4,isa=avx512_bf16")),
    "layers-avx2": (99.7, ("--target", "cpu,threads=4,isa=avx2")),
}


def scores(files: list[Path], *arguments: str) -> list[dict[str, Any]]:
    scorer = files[0].with_name("score")
    command = [sys.executable, scorer, "--json", *files, "--", TINFER, *arguments]
    lines = subprocess.check_output(list(map(str, command)), text=True).splitlines()
    print(*lines, sep="\n", flush=True)
    return list(map(json.loads, lines))


def shortfalls(folder: Path) -> Iterator[str]:
    for name, (least, options) in CALL_SETS.items():
        calls = folder / "conformance" / f"{name}.calls.gz"
        [counts] = scores([calls], "infer", "--rules-only", *options)
        if 100 * counts["right"] < least * counts["calls"]:
            yield f"{name}: fewer than {least}% of the calls are right"
        if counts["right"] + counts["declined"] < counts["calls"]:
            yield f"{name}: some answers are wrong"
    models = folder / "onnx"
    sets = [*sorted(models.glob("*.onnx")), models / "deployed", models / "public"]
    for counts in scores(sets, "onnx"):
        least = 98.0 if counts["file"].endswith("public") else 100.0
        if counts["wrong"] or 100 * counts["right"] < least * counts["values"]:
            yield f"{counts['file']}: a value is wrong, or fewer than {least}% are right"
        if counts["longest"] > LONGEST_ONNX_TYPE:
            yield f"{counts['file']}: a type has over {LONGEST_ONNX_TYPE} characters"


if __name__ == "__main__":
    sys.exit("\n".join(shortfalls(Path(sys.argv[1]))) or None)
