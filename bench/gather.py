"""Runs the benchmark's programs, and works the ratios out of their figures."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Figures = dict[str, Any]

HERE = Path(__file__).parent
CALL_FILES = [HERE / name for name in ("micro.calls", "errors.calls", "lazy_shapes.calls")]
RECORDED = ("trace", "varied", "symbolic")
BASIC_OPS = ("add", "mm", "sum", "view", "transpose", "cat")


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def op_name(entry: Figures) -> str:
    return str(entry["name"]).removeprefix("aten::").partition("(")[0].partition(".")[0]


def ratios_of(entries: list[Figures], peer: str, ours: str) -> list[float]:
    return [entry[peer]["ns"] / entry[ours]["ns"] for entry in entries if peer in entry]


def _ratios(figures: Figures) -> dict[str, float]:
    micro = figures["micro"]
    basic = [entry for entry in micro if op_name(entry) in BASIC_OPS]
    each = {
        "micro_vs_meta": ratios_of(micro, "meta", "tinfer"),
        "trace_vs_meta": ratios_of(figures.get("trace", []), "meta", "tinfer"),
        "cold_vs_meta": ratios_of(figures.get("cold", []), "meta", "tinfer"),
        "record_vs_meta": ratios_of(figures.get("trace", []), "meta", "lazy_record"),
        "symbolic_vs_meta": ratios_of(figures.get("symbolic", []), "meta", "symbolic"),
        "dtype_vs_meta": ratios_of(micro, "meta", "dtype"),
        "tensorimpl_vs_meta": ratios_of(micro, "meta_tensorimpl", "tensorimpl"),
        "python_vs_fake": [figures["python"]["python_vs_fake"]] if "python" in figures else [],
        **{key: [timed["ratio"]] for key, timed in figures.get("meta", {}).items()},
        "two_threads": ratios_of(figures["threads"], "tinfer", "two_threads"),
        "two_threads_control": ratios_of(figures["threads"], "control", "control_on_two"),
        "basic_ops_vs_meta": ratios_of(basic, "meta", "tinfer"),
        "micro_vs_direct_meta": ratios_of(micro, "direct_meta", "tinfer"),
        "vs_lazy_shapes": ratios_of(figures["lazy_shapes"], "lazy_shape", "tinfer"),
        "errors_vs_meta": ratios_of(figures["errors"], "meta", "tinfer"),
    }
    return {key: statistics.geometric_mean(ratios) for key, ratios in each.items() if ratios}


def _product_figures(build: Path, call_files: list[Path], scratch: Path) -> Figures:
    infer: list[str | Path] = [build / "src/cli/tinfer", "infer", "--rules-only"]
    calls = CALL_FILES[0].read_text().splitlines(keepends=True)[1:] * 20_000
    (scratch / "many.calls").write_text("".join(calls))
    streaming = [_seconds(*infer, "--file", scratch / "many.calls") for _ in range(5)]
    starting = [_seconds(*infer, calls[0]) for _ in range(101)]
    _output("strip", "-o", scratch / "stripped", build / "libtinfer.so")
    return {
        "command_calls_a_second": len(calls) / statistics.median(streaming),
        "command_start_ms": 1000 * statistics.median(starting),
        "stripped_library_bytes": (scratch / "stripped").stat().st_size,
        "allocations": int(_output(build / "bench/allocations", *call_files)),
    }


def gather(build: Path, with_torch: bool) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        recorded = []
        if with_torch:
            _output(sys.executable, HERE / "record_calls.py", build / "bench")
            recorded = [build / "bench" / f"{name}.calls" for name in RECORDED]
        figures: Figures = json.loads(_output(build / "bench/timings", *CALL_FILES, *recorded))
        figures |= _product_figures(build, CALL_FILES + recorded[:-1], Path(folder))
    if with_torch:
        figures["python"] = json.loads(_output(sys.executable, HERE / "python_peer.py"))
        figures["training_step"] = json.loads(_output(sys.executable, HERE / "delayed_peer.py"))
        figures["meta"] = json.loads(_output(sys.executable, HERE / "meta_peer.py"))
        figures["onnx"] = json.loads(_output(sys.executable, HERE / "onnx_peer.py"))
    return {"ratios": _ratios(figures)} | figures
