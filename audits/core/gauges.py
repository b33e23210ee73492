"""The gauge for each kind of test that `DecisionRule` makes, with a note where the picture alone would mislead."""

import math
from dataclasses import replace

from prefaudit.audits.core.decision import SMALL_PANEL, DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.stats.metric import Metric


def two_sided(metric: Metric, null: float, verdict: Verdict, rule: DecisionRule, doubt: str = "") -> Gauge:
    doubt = doubt or (f"ruling it out takes over {SMALL_PANEL} annotators" if rule.is_small_panel else "")
    return _explained(Gauge(metric, null - rule.threshold, null + rule.threshold), verdict, doubt)


def at_most(metric: Metric, verdict: Verdict, rule: DecisionRule, doubt: str = "") -> Gauge:
    return _explained(Gauge(metric, most=rule.threshold), verdict, doubt)


def at_least(metric: Metric, verdict: Verdict, rule: DecisionRule, doubt: str = "") -> Gauge:
    return _explained(Gauge(metric, least=rule.threshold), verdict, doubt)


def _explained(gauge: Gauge, verdict: Verdict, doubt: str) -> Gauge:
    """`doubt` says what stands in the way of a clear, and is shown if the whole interval is within the limits."""
    metric = gauge.metric
    if metric.low is None or metric.high is None:
        low = high = metric.value
        gauge = replace(gauge, note="counted, so there is no interval")
    else:
        low, high = metric.low, metric.high
    if verdict != "inconclusive":
        return gauge
    least, most = -math.inf if gauge.least is None else gauge.least, math.inf if gauge.most is None else gauge.most
    if least <= low and high <= most:
        return replace(gauge, note=doubt or "within the limit, but not yet surely enough to pass")
    return (
        replace(gauge, note="past the limit, but not yet surely enough to flag")
        if high < least or low > most
        else gauge
    )
