"""Pictures for the pages other than an audit's report."""

from dataclasses import replace

from prefaudit.audits.core.finding import Chart, IntervalChart
from prefaudit.numerals import SECONDS_IN, unit_of_time
from prefaudit.report.figures import Picture, pictures
from prefaudit.stats.metric import Metric

_WIDTH_INCHES = 4.4
"""Narrow enough that the text can still be read on a phone."""


def study_pictures(charts: list[Chart]) -> list[Picture]:
    return pictures(list(map(_in_one_unit_of_time, charts)), _WIDTH_INCHES)


def _in_one_unit_of_time(chart: Chart) -> Chart:
    """Times are stored in days or seconds, and an axis should not run from 0.01 to 0.03 days."""
    if isinstance(chart, IntervalChart):
        metrics = [metric for _, metric in chart.rows]
    else:
        metrics = [metric for points in chart.curves.values() for _, metric in points]
    if not metrics or (stored := metrics[0].quantity) not in SECONDS_IN:
        return chart
    unit = unit_of_time([metric.value * SECONDS_IN[stored] for metric in metrics])

    def scaled(metric: Metric) -> Metric:
        factor = SECONDS_IN[stored] / SECONDS_IN[unit]
        low, high = (end and end * factor for end in (metric.low, metric.high))
        return Metric(metric.label, metric.unit, metric.value * factor, low, high)

    title = f"{chart.title}, in {unit}s"
    if isinstance(chart, IntervalChart):
        return replace(chart, title=title, rows=[(name, scaled(metric)) for name, metric in chart.rows])
    curves = {name: [(x, scaled(metric)) for x, metric in points] for name, points in chart.curves.items()}
    return replace(chart, title=title, curves=curves)
