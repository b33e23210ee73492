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
class Advice:
    now: str = ""
    """What can be done with the votes at hand."""
    with_more_votes: str = ""
    """Completes "If you collect more votes,"."""


MORE_VOTES = Advice(with_more_votes="audit again, since more of them may settle it")


@dataclass(frozen=True)
class Remarks:
    metrics: dict[str, Metric]
    fault: str
    """Told only if the check is flagged."""
    advice: Advice
    """For a flag, or else for settling the check."""
    gauge: Gauge
    votes: dict[str, Ints] = field(default_factory=dict)
    doubt: str = ""
    """A change that the pairs themselves may explain."""
    examples: Callable[[], dict[str, list[Example]]] = dict
    """Asked for only if the check is flagged."""


class Check(Protocol):
    def decide(self, rule: DecisionRule) -> Verdict: ...

    def describe(self, rule: DecisionRule) -> Remarks: ...
