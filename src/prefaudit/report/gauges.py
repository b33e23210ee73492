"""A verdict's figure against its threshold, in words and as places on a strip."""

import math
from dataclasses import dataclass

from prefaudit.audits.core.finding import Gauge
from prefaudit.numerals import decimal

_LINE = 60.0
"""Where every strip has its threshold, in percent of its width, so that together they make one picture."""
_REACH = 36.0
_WIDEST_SHARE = 0.2


def acceptable(gauge: Gauge) -> str:
    """The range within the limits. "Above 1%" beside a figure would be read as a statement about it."""
    least, most = (None if limit is None else _limit(gauge, limit) for limit in (gauge.least, gauge.most))
    if least and most:
        return f"{least.removesuffix(' points')} to {most}"
    return f"at least {least}" if least else f"up to {most}" if most else ""


def _limit(gauge: Gauge, limit: float) -> str:
    units = {"share": "%", "points": " points"}
    return decimal(100 * limit) + units[gauge.metric.unit] if gauge.metric.unit in units else decimal(limit)


def in_one_line(gauge: Gauge) -> str:
    limits, part = acceptable(gauge), f" ({gauge.part})" if gauge.part else ""
    told = [f"{gauge.metric.label}{part}: {gauge.metric.in_words}", limits and f"acceptable: {limits}", gauge.note]
    return "; ".join(filter(None, told))


@dataclass(frozen=True)
class Strip:
    """Places from 0 to 100. Each strip has its own scale, on which worse is to the right."""

    value: float
    low: float
    high: float
    other_limit: float
    """Where a figure can also err the other way. It is 0 if that is out of sight."""
    line: float = _LINE

    @classmethod
    def of(cls, gauge: Gauge) -> "Strip | None":
        metric = gauge.metric
        limits = [(limit, way) for limit, way in ((gauge.most, 1), (gauge.least, -1)) if limit is not None]
        if not limits or not math.isfinite(metric.value):
            return None
        limit, way = max(limits, key=lambda each: (metric.value - each[0]) * each[1])
        ends = [metric.value if end is None or math.isnan(end) else end for end in (metric.low, metric.high)]
        value, *past = (way * (number - limit) for number in (metric.value, *ends))
        # A figure just past its threshold must not look far from it.
        if len(limits) > 1:
            usual = abs(limits[0][0] - limits[1][0])
        else:
            usual = min(abs(limit), _WIDEST_SHARE) if metric.unit in ("share", "points") else abs(limit)
        finite = [each for each in (value, *past) if math.isfinite(each)]
        reach = max(*finite, max(usual, -min(finite)) * _REACH / (_LINE - 4)) or 1.0

        def place(distance: float) -> float:
            return round(min(100.0, max(0.0, _LINE + _REACH * distance / reach)), 1)

        return cls(place(value), place(min(past)), place(max(past)), place(-usual) if len(limits) > 1 else 0.0)
