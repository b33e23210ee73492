"""What an audit returns."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from prefaudit.models.estimate import Estimate
from prefaudit.votes.arrays import Ints

Verdict = Literal["flag", "clear", "inconclusive", "not_measurable"]
VERDICTS: tuple[Verdict, ...] = ("flag", "inconclusive", "not_measurable", "clear")
"""The worst first."""
Unit = Literal["share", "points", "log_odds", "number", "amount", "count"]

MOST_VOTES_LISTED = 10_000
_FORMATS = {
    "share": "{:.1%}",
    "points": "{:+.1%}",
    "log_odds": "{:+.2f}",
    "number": "{:.4g}",
    "amount": "{:,.2f}",
    "count": "{:,.0f}",
}


def json_number(value: float | None) -> float | None:
    """Strict JSON has no NaN or infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Metric:
    label: str
    unit: Unit
    value: float
    low: float | None = None
    high: float | None = None
    se: float | None = None

    @classmethod
    def of(cls, label: str, unit: Unit, estimate: Estimate, alpha: float = 0.05) -> "Metric":
        """With its 95% interval, unless `alpha` says otherwise."""
        least, most = {"share": (0, 1), "points": (-1, 1)}.get(unit, (-math.inf, math.inf))
        low, high = estimate.value - estimate.margin(alpha), estimate.value + estimate.margin(alpha)
        return cls(label, unit, estimate.value, max(least, low), min(most, high), estimate.se)

    @property
    def shown(self) -> str:
        return self._format(self.value)

    def _format(self, number: float) -> str:
        text = _FORMATS[self.unit].format(round(number, 4) if self.unit == "number" else number)
        return text if text.strip("+-0.%") else text.lstrip("+-")

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        if math.isinf(self.high - self.low):
            return "no finite interval"
        return " to ".join(map(self._format, (self.low, self.high)))

    @property
    def margin(self) -> float:
        """Half the interval."""
        return math.inf if self.low is None or self.high is None else (self.high - self.low) / 2

    def labelled(self, label: str) -> "Metric":
        return replace(self, label=label)

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high

    @property
    def in_words(self) -> str:
        """A difference of shares is in points, which a percent sign would leave in doubt."""
        return str(self).replace("%", " points", 1).replace("%", "") if self.unit == "points" else str(self)

    def __str__(self) -> str:
        return f"{self.shown} ({self.interval})" if self.interval else self.shown

    def to_dict(self) -> dict[str, Any]:
        numbers = {"value": self.value, "low": self.low, "high": self.high, "se": self.se}
        return {name: json_number(number) for name, number in numbers.items()} | {
            "unit": self.unit,
            "label": self.label,
        }


@dataclass(frozen=True)
class Row:
    """One judge, subset, feature or bin."""

    name: str
    metrics: dict[str, Metric]
    verdict: Verdict | None = None
    note: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "verdict": self.verdict, "note": self.note, "metrics": _plain(self.metrics)}


@dataclass(frozen=True)
class IntervalChart:
    title: str
    axis: str
    rows: list[tuple[str, Metric]]
    reference: float | None = None
    tolerance: float = 0.0
    """Half the width of the band round `reference` that is too small to matter."""


@dataclass(frozen=True)
class CurveChart:
    title: str
    x_axis: str
    y_axis: str
    curves: dict[str, list[tuple[float, Metric]]]
    diagonal: str | None = None
    """What the line y = x stands for, if it is to be drawn."""
    doubling: bool = False
    """Whether x grows by multiples, and needs a log scale."""
    at_set_values: bool = False
    """Whether x was chosen, so that its values make the best ticks."""
    reference: float | None = None


Chart = IntervalChart | CurveChart


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    summary: str
    advice: str
    method: str = ""
    metrics: dict[str, Metric] = field(default_factory=dict)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    votes: dict[str, Ints] = field(default_factory=dict)
    """The rows concerned, by reason, as places in the log from 0."""
    criteria: dict[str, "Finding"] = field(default_factory=dict)
    """Where the log asks several questions, the finding for each."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "summary": self.summary,
            "advice": self.advice,
            "method": self.method,
            "metrics": _plain(self.metrics),
            "tables": {name: [row.to_dict() for row in rows] for name, rows in self.tables.items() if rows},
            "votes": {
                reason: (rows[:MOST_VOTES_LISTED] + 1).tolist() for reason, rows in self.votes.items() if len(rows)
            },
        } | ({"criteria": {name: each.to_dict() for name, each in self.criteria.items()}} if self.criteria else {})


def _plain(metrics: dict[str, Metric]) -> dict[str, Any]:
    return {name: metric.to_dict() for name, metric in metrics.items()}
