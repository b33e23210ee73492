"""What a comparison returns, whether its arms are simulated or real."""

from dataclasses import dataclass, field
from typing import Any

from prefaudit.audits.core.finding import Row
from prefaudit.stats.metric import Metric, json_number
from prefaudit.studies.deliveries import Deliveries
from prefaudit.studies.outcomes import Outcome
from prefaudit.text import listed


@dataclass(frozen=True)
class Difference:
    """One arm less another."""

    arm: str
    less: str
    metrics: dict[str, Metric]

    def lead(self, measure: str, of: str | None = None) -> int:
        """1 where `arm`, or the arm named, is shown to have more, -1 less, and 0 neither."""
        metric = self.metrics.get(measure)
        return 0 if metric is None or not metric.excludes(0) else 1 if (metric.value > 0) == (of != self.less) else -1

    def summary(self, *, besides: bool = False) -> str:
        shown = [f"{metric.label.lower()} {metric.in_words}" for metric in self.metrics.values() if metric.excludes(0)]
        otherwise = f"no {'other ' * besides}difference is shown"
        if not self.metrics:
            otherwise = f"nothing {'else ' * besides}could be measured in both"
        return f"{self.arm} against {self.less}: {listed(shown, len(shown)) or otherwise}."

    def to_dict(self) -> dict[str, Any]:
        metrics = {name: metric.to_dict() | {"differs": metric.excludes(0)} for name, metric in self.metrics.items()}
        return {"arm": self.arm, "less": self.less, "metrics": metrics}


@dataclass(frozen=True)
class BreakEven:
    value: float
    leader: str | None
    """Who leads beyond that value; None where it is only too close to call."""


@dataclass(frozen=True)
class Assumption:
    arm: str
    name: str
    meaning: str
    value: float
    least: float
    most: float
    finding: str = "Not tested."
    matters: bool = False
    break_evens: list[BreakEven] = field(default_factory=list)
    leads: list[tuple[float, Metric]] = field(default_factory=list)
    """The leading arm's lead over the next best, at each value tried."""

    def to_dict(self) -> dict[str, Any]:
        return {
            **{key: getattr(self, key) for key in ("arm", "name", "value", "least", "most", "finding", "matters")},
            "break_evens": [{"value": json_number(point.value), "leader": point.leader} for point in self.break_evens],
            "leads": [{"at": value, **lead.to_dict()} for value, lead in self.leads],
        }


@dataclass(frozen=True)
class Standing:
    """The arms at one value of something that `fit` assumed."""

    at: float
    leader: str | None
    lead: Metric | None
    """Of the arm that is first at the assumed value, over the best of the rest. None if the campaigns failed."""
    replicates: int
    settings: dict[str, float]
    """That value, and the estimates that moved with it to keep the pilot matched."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"lead": self.lead and self.lead.to_dict()}


@dataclass(frozen=True)
class FitAssumption:
    key: str
    value: float
    remedy: str
    """What would measure it."""
    how_to_give: str
    finding: str
    matters: bool
    standings: list[Standing]

    @property
    def is_of_the_form(self) -> bool:
        return self.key.startswith("form.")

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"standings": [each.to_dict() for each in self.standings]}


@dataclass(frozen=True)
class Comparison:
    simulated: bool
    winner: str | None
    by: str | None
    """The outcome that decides."""
    headline: str
    summary: str
    notes: list[str]
    method: str
    outcomes: dict[str, Outcome]
    arms: list[Row]
    differences: list[Difference]
    level: float
    """Of the differences' intervals."""
    advice: str = ""
    """For logs with no winner: how large the gap could be, and what would settle it."""
    settings: dict[str, list[str]] = field(default_factory=dict)
    assumptions: list[Assumption] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """For programs: the scenarios and every run, or how the logs were read."""
    deliveries: Deliveries | None = None
    """For logs."""
    split_pairs: bool = False
    """The arms are guidelines that mostly labelled different pairs."""
    assumed_by_fit: list[FitAssumption] = field(default_factory=list)
