"""The figure and the votes that stand for a verdict on best-of-n."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.audits.core.length_examples import in_length
from prefaudit.audits.reward.goodhart.biases import Bias
from prefaudit.audits.reward.goodhart.pressure import Pressure
from prefaudit.reward.proxies import Proxy
from prefaudit.stats.metric import Metric
from prefaudit.text import short_name
from prefaudit.votes.arrays import Mask
from prefaudit.votes.examples import Example, typical_examples

_TOP = 0.1


def gauge_of_bias(bias: Bias, rule: DecisionRule) -> Gauge:
    label, owed = f"Gain owed to {bias.trait} alone, log-odds", bias.slope.scaled(bias.drift.change[-1])
    if bias.of_the_votes:
        return Gauge(Metric.of(label, "log_odds", owed), most=rule.threshold)
    return Gauge(Metric(label, "log_odds", owed.value), most=rule.threshold, note=f"worked out from {bias.evidence}")


def gauge_of_curve(
    pressure: Pressure, verdict: Verdict, unproven: Sequence[str], whose: str, rule: DecisionRule
) -> Gauge:
    """The stretch of the curve that falls furthest, or else the one that could."""
    could_be = 0 if verdict == "flag" else 1
    since, change = min(pressure.late.items(), key=lambda each: each[1].value - could_be * each[1].margin())
    gain = Metric.of(f"Gain from best-of-{since} to best-of-{pressure.sizes[-1]}", "log_odds", change)
    gauge = gauges.at_least(gain, verdict, replace(rule, threshold=-rule.threshold), "no gain from picking is shown")
    return replace(gauge, note=f"{whose} top replies stand out in {short_name(unproven[0], 30)}") if unproven else gauge


def examples_of_bias(proxy: Proxy, bias: Bias) -> dict[str, list[Example]]:
    """A probe's twins are not in the log, so only length has any."""
    if bias.trait != "length":
        return {}
    is_left, is_top = _favourites(proxy)
    lengths = proxy.log.numbers("length")
    own, other = np.where(is_left, lengths, lengths[::-1])
    gap = np.log1p(own) - np.log1p(other)

    def note(row: int) -> str:
        side = "left" if is_left[row] else "right"
        return f"The {side} response is in the model's top tenth, and is {in_length(own[row], other[row])}."

    return {"what the model would pick": typical_examples(proxy.log, is_top & (gap * bias.drift.far > 0), gap, note)}


def examples_of_curve(proxy: Proxy) -> dict[str, list[Example]]:
    is_left, is_top = _favourites(proxy)
    rows, note = is_top & (proxy.log.credit_of(is_left) == 0), "The loser is in the model's top tenth."
    return {"the model's favourites losing": typical_examples(proxy.log, rows, np.abs(proxy.gaps), lambda _: note)}


def _favourites(proxy: Proxy) -> tuple[Mask, Mask]:
    """Whether the model prefers the left side, and whether it puts that response among the best of all."""
    left, right = (rankdata(proxy.scores, "max") / len(proxy.scores))[proxy.log.responses]
    return left > right, (np.maximum(left, right) > 1 - _TOP) & (left != right)
