"""Writes a bar chart of the load times, with one group of bars per workload."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmark.loads import BenchmarkResult

COLORS = ["#1f6feb", "#8b949e", "#c9d1d9"]


def write_chart(results: list[BenchmarkResult], package_names: list[str], title: str, output_file: Path) -> None:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    bar_height = 0.8 / len(package_names)
    for package_index, (name, color) in enumerate(zip(package_names, COLORS, strict=False)):
        totals = [result.timings[name].total_seconds if name in result.timings else 0 for result in results]
        positions = [index - 0.4 + (package_index + 0.5) * bar_height for index in range(len(results))]
        bars = axes.barh(positions, totals, bar_height, label=name, color=color)
        axes.bar_label(bars, [f"{total:.1f}" if total else "timed out" for total in totals], padding=3, fontsize=9)
    axes.set_yticks(range(len(results)), [result.workload.name for result in results])
    axes.invert_yaxis()
    axes.set(title=title, xlabel="Seconds in dbt's models (shorter is better)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(output_file)
