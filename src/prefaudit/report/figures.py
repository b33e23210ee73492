"""Charts drawn with seaborn, as SVG for embedding."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from prefaudit.audits.core.finding import Chart, CurveChart, IntervalChart
from prefaudit.numerals import decimal, plain
from prefaudit.stats.metric import Metric
from prefaudit.text import short_names

_WIDTH_INCHES = 6.0
_COLOURS = sns.color_palette("colorblind")
_MARKERS = "osD^vPX*"
MOST_CURVES = len(_MARKERS)
_STYLE = {
    **sns.axes_style("whitegrid"),
    "font.sans-serif": ["DejaVu Sans", "Verdana", "sans-serif"],
    "font.size": 10.5,
    "grid.color": "#e8e8e8",
    "text.parse_math": False,  # an item may be named "$5 or $10"
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "prefaudit",
}


@dataclass(frozen=True)
class Picture:
    title: str
    source: str
    alt: str


def pictures(charts: list[Chart], width: float = _WIDTH_INCHES) -> list[Picture]:
    return [draw(chart, width) for chart in charts if has_points(chart)]


def has_points(chart: Chart) -> bool:
    return bool(chart.rows if isinstance(chart, IntervalChart) else chart.curves)


def draw(chart: Chart, width: float = _WIDTH_INCHES) -> Picture:
    if isinstance(chart, IntervalChart):
        return picture(
            chart.title, (width, 0.9 + 0.28 * len(chart.rows)), partial(_intervals, chart=chart, inches=width)
        )
    return picture(
        chart.title, (width, 1.6 + width / 4 + 0.22 * len(chart.curves)), partial(_curves, chart=chart, inches=width)
    )


def picture(title: str, inches: tuple[float, float], paint: Callable[[Axes], str]) -> Picture:
    """`paint` draws, and returns the picture in words."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(inches, layout="constrained")
        alt = paint(figure.subplots())
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), ScalarFormatter):  # it would set an exponent or an offset apart
                axis.set_major_formatter(lambda x, _: _tick(x, 6))
        sns.despine(figure, left=True, bottom=True)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return Picture(title, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", alt)


def _tick(number: float, digits: int) -> str:
    return decimal(number, digits) if abs(number) >= 1 else plain(round(number, 12), digits)


def _percent(share: float, _place: float) -> str:
    return f"{plain(round(100 * share, 6))}%"


def _numbers(metrics: list[Metric]) -> np.ndarray:
    """Rows: value, low, high. An end that is missing or infinite is not drawn."""
    numbers = np.array([(metric.value, metric.low, metric.high) for metric in metrics], dtype=float).T
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _intervals(axes: Axes, chart: IntervalChart, inches: float) -> str:
    names, metrics = short_names((name for name, _ in chart.rows), round(6 * inches)), [each for _, each in chart.rows]
    value, low, high = _numbers(metrics)
    rows = np.arange(len(names))
    if chart.reference is not None:
        axes.axvline(chart.reference, color="0.35", linewidth=1)
    if chart.reference is not None and chart.tolerance:
        axes.axvspan(chart.reference - chart.tolerance, chart.reference + chart.tolerance, color="0.9", linewidth=0)
    axes.hlines(rows, low, high, color=_COLOURS[0], linewidth=2)
    sns.scatterplot(x=value, y=rows, color=_COLOURS[0], s=60, zorder=3, ax=axes)
    axes.set_yticks(rows, names)
    axes.locator_params(axis="x", nbins=int(inches))
    axes.set(
        ylim=(len(names) - 0.4, -0.6), xlabel=chart.axis + (" (grey: too small to matter)" if chart.tolerance else "")
    )
    if metrics[0].unit in ("share", "points"):
        axes.xaxis.set_major_formatter(_percent)
    return f"{chart.title}. " + "; ".join(f"{name}: {metric}" for name, metric in zip(names, metrics, strict=True))


def _curves(axes: Axes, chart: CurveChart, inches: float) -> str:
    descriptions, labels = [], dict(zip(chart.curves, short_names(chart.curves, round(9 * inches)), strict=True))
    for (name, points), colour, marker in zip(chart.curves.items(), _COLOURS, _MARKERS, strict=False):
        x, metrics = [x for x, _ in points], [metric for _, metric in points]
        value, low, high = _numbers(metrics)
        sns.lineplot(
            x=x, y=value, color=colour, marker=marker, label=labels[name] or None, errorbar=None, legend=False, ax=axes
        )
        if chart.doubling:
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        else:
            axes.vlines(x, low, high, color=colour, alpha=0.6)
        descriptions.append(f"{name}: " + ", ".join(f"{metric.shown} at {_tick(x, 3)}" for x, metric in points))
    if chart.reference is not None:
        axes.axhline(chart.reference, color="0.35", linewidth=1)
    if chart.diagonal:
        axes.plot([0.5, 1], [0.5, 1], color="0.35", linewidth=1, linestyle="--", label=chart.diagonal)
        axes.xaxis.set_major_formatter(_percent)
    if chart.doubling:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(lambda x, _: _tick(x, 3))
    if chart.doubling or chart.at_set_values:
        ticks = sorted({x for points in chart.curves.values() for x, _ in points})
        axes.set_xticks(ticks[:: 1 + int(sum(len(_tick(x, 3)) + 1 for x in ticks) / (9 * inches))])
    if metrics[0].unit in ("share", "points"):
        axes.yaxis.set_major_formatter(_percent)
    axes.set(xlabel=chart.x_axis, ylabel=chart.y_axis)
    if axes.get_legend_handles_labels()[0]:
        axes.figure.legend(frameon=False, loc="outside upper left", borderpad=0)
    return f"{chart.title}. {'; '.join(descriptions)}"
