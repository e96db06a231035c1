"""Draws the time of each micro call, for tinfer and for the meta device."""

from pathlib import Path

import matplotlib
from gather import Figures, op_name
from matplotlib.figure import Figure

_SERIES = {
    "meta": ("boxed meta call", "#b4542c"),
    "direct_meta": ("direct at::meta call", "#e0a458"),
    "tinfer": ("tinfer", "#1f5f99"),
    "dtype": ("tinfer, dtype alone", "#7fb2dd"),
}


def draw(figures: Figures, path: Path) -> None:
    micro = figures["micro"]
    figure = Figure(figsize=(7.5, 7), layout="constrained")
    axes = figure.subplots()
    for key, (label, colour) in _SERIES.items():
        rows = [row for row, entry in enumerate(micro) if key in entry]
        times = [micro[row][key]["ns"] for row in rows]
        axes.scatter(times, rows, label=label, color=colour, zorder=2)
    axes.set_xscale("log")
    axes.set_xticks([5, 10, 20, 50, 100, 200, 500, 1000])
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("nanoseconds a call")
    axes.set_yticks(range(len(micro)), [op_name(entry) for entry in micro])
    axes.invert_yaxis()
    axes.grid(color="#e4e4e4")
    figure.legend(loc="outside upper center", ncols=len(_SERIES), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tinfer"}):
        figure.savefig(path, metadata={"Date": None})
