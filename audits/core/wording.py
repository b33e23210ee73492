"""Advice and charts that several audits give alike."""

import math
from collections.abc import Iterable

from prefaudit.audits.core.decision import SMALL_PANEL, DecisionRule
from prefaudit.audits.core.finding import IntervalChart
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import excerpt, map_option, short_name
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import hide_addresses

NOTHING_TO_CHANGE = "Nothing to change."


def what_would_settle(estimate: Estimate, null: float, rule: DecisionRule, votes: str = "votes") -> str:
    """Advice for a `two_sided` test of annotators' bias that was inconclusive."""
    if rule.is_small_panel:
        return f"Ruling a bias out takes over {SMALL_PANEL} annotators; here there are {rule.sampled_annotators}."
    return more_data(estimate, null, rule, votes)


def more_data(estimate: Estimate, null: float, rule: DecisionRule, votes: str = "votes") -> str:
    """How much would give a verdict, were the estimate to stay where it is."""
    distance = abs(estimate.value - null)
    if distance < rule.threshold:
        ratio = rule.margin(estimate) / (rule.threshold - distance)
    else:
        ratio = estimate.margin(rule.alpha) / distance
    source = ", from new prompts or annotators," if estimate.clustered_se > 1.2 * estimate.independent_se else ""
    if not ratio <= 10:
        return f"Only far more {votes}{source} would settle it."
    needed = f"About {max(2, math.ceil(ratio**2))} times as many {votes}{source} would settle it"
    return f"{needed}." if rule.can_collect else f"{needed}, so audit any other files of this data set with it."


def more_data_about_level(estimate: Estimate, rule: DecisionRule) -> str:
    """Advice for an `at_least` or `at_most` test that was inconclusive."""
    return more_data(estimate, rule.threshold, DecisionRule(1e-9, rule.alpha, can_collect=rule.can_collect))


def short_of_proof(metric: Metric, null: float, rule: DecisionRule) -> str:
    """Why there is no flag, for a reader who sees a large effect with an interval clear of `null`."""
    if metric.excludes(null) and abs(metric.value - null) >= rule.threshold:
        return " The evidence points to one, but a flag takes more than a 95% interval: a report makes many tests."
    return ""


def how_to_add_scores(log: VoteLog) -> str:
    columns = log.provenance.possible_scores
    if not columns:
        return "To audit your own reward model, add its scores as left_score and right_score."
    left, right = map(hide_addresses, columns)
    return (
        f"If {excerpt(left)} and {excerpt(right)} are your reward model's scores, and did not make the labels, "
        f"audit it with {map_option('left_score', left)} {map_option('right_score', right)}"
    )


def your_model(models: Iterable[str]) -> str:
    """The one that an audit of a single model judges, by name if there are several."""
    names = list(models)
    return f'your reward model "{short_name(names[0])}"' if names[1:] else "your reward model"


def share_chart(metrics: dict[str, Metric], key: str, title: str, axis: str, tolerance: float = 0.0) -> IntervalChart:
    """For a share that should be a half."""
    return IntervalChart(title, axis, [("all votes", metrics[key])] if key in metrics else [], 0.5, tolerance)
