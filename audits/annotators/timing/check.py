"""The timing audit has four checks, each with the three steps of an audit: its constructor measures."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.stats.metric import Metric
from prefaudit.votes.arrays import Ints
from prefaudit.votes.examples import Example


@dataclass(frozen=True)
class Remarks:
    metrics: dict[str, Metric]
    fault: str
    advice: str
    """These two are told only if the check is flagged."""
    with_more_votes: str
    """Completes "If you collect more votes,"."""
    gauge: Gauge
    votes: dict[str, Ints] = field(default_factory=dict)
    doubt: str = ""
    """A change that the pairs themselves may explain."""
    examples: Callable[[], dict[str, list[Example]]] = dict
    """Asked for only if the check is flagged."""


class Check(Protocol):
    def decide(self, rule: DecisionRule) -> Verdict: ...

    def describe(self, rule: DecisionRule) -> Remarks: ...
