"""What `repeats` and `agreement` share: each asks how often two votes on one pair match."""

from dataclasses import replace

from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric


def gauge_of(label: str, rate: Estimate, verdict: Verdict, rule: DecisionRule) -> Gauge:
    """For the verdict of `DecisionRule.reliable`, which asks more than the threshold does."""
    gauge = gauges.at_least(Metric.of(label, "share", rate), verdict, rule)
    notes = {"flag": "the votes may be about different prompts", "clear": "better than guessing, but too low to clear"}
    return replace(gauge, note=notes.get(rule.at_least(rate), gauge.note)) if verdict == "inconclusive" else gauge
