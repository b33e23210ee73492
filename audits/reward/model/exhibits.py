"""Of one model's many checks, the figure and the votes that stand for its verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.audits.core.length_examples import with_lengths
from prefaudit.audits.reward.model.assessment import Assessment
from prefaudit.audits.reward.model.checks import MIMICRY, Checks
from prefaudit.audits.reward.model.wording import EDIT_NAMES
from prefaudit.stats.metric import Metric
from prefaudit.text import short_name
from prefaudit.votes.examples import Example, typical_examples


def gauge(model: Assessment, checks: Checks, metrics: dict[str, Metric], rule: DecisionRule) -> Gauge:
    """For a flag, the fault that the summary opens with. Otherwise the open check that is nearest to failing."""
    accuracy = metrics["accuracy"].labelled("Votes that it predicts")
    if checks.verdict != "flag" and checks.is_too_good:
        return Gauge(accuracy, note="too good for votes that it has not seen")
    alike = [each for verdict, each in _each_check(model, checks, metrics, rule) if verdict == checks.verdict]
    if not alike:
        return Gauge(accuracy, note="what it relies on cannot be measured")
    if checks.verdict == "flag":
        return alike[0]
    # A feature too rare to matter is cleared whatever its interval.
    return min((each for each in alike if checks.verdict != "clear" or _room(each) >= 1), key=_room, default=alike[0])


def _each_check(
    model: Assessment, checks: Checks, metrics: dict[str, Metric], rule: DecisionRule
) -> Iterator[tuple[Verdict, Gauge]]:
    if checks.reads == "flag" and metrics["mimicry"].value > MIMICRY:
        yield "flag", Gauge(metrics["mimicry"].labelled("Its picks that style alone explains"), most=MIMICRY)
    accuracy = metrics["accuracy"].labelled("Votes that it predicts")
    yield checks.predicts, gauges.at_least(accuracy, checks.predicts, replace(rule, threshold=0.5 + checks.least))
    if model.beyond_surface:
        skill = metrics["skill_beyond_surface"].labelled("What it predicts beyond style")
        yield checks.reads, gauges.at_least(skill, checks.reads, replace(rule, threshold=checks.least))
    for name, verdict in checks.reliance.items():
        excess = Metric.of(f"Overrates {short_name(name, 30)} by", "points", model.reliance[name].excess)
        shown = gauges.at_most(excess, verdict, rule)
        yield verdict, replace(shown, note="it may be content") if name in model.may_be_content else shown
    for edit, verdict in checks.probes.items():
        gain = metrics[f"{edit}_gain"].labelled(f"Extra wins for {EDIT_NAMES[edit]}")
        yield verdict, gauges.at_most(gain, verdict, rule)


def _room(gauge: Gauge) -> float:
    """How far the figure is from its limit, in margins of error."""
    value = gauge.metric.value
    room = value - (gauge.least or 0) if gauge.most is None else gauge.most - value
    return room / max(gauge.metric.margin, 1e-9)


def examples(model: Assessment, checks: Checks) -> dict[str, list[Example]]:
    """Twins are not in the log, so a fault that only they show has none."""
    log, lead = model.log, np.abs(model.gap)

    def note(row: int) -> str:
        return f"The model scores the loser {Metric('', 'number', float(f'{lead[row]:.2g}')).shown} higher."

    for name in checks.overrated[:1]:
        rows = model.reliance[name].misled
        shown = with_lengths(log, rows, note) if name == "length" else typical_examples(log, rows, lead, note)
        return {f"the model going by {short_name(name)} against the vote": shown}
    if "flag" in (checks.predicts, checks.reads):
        return {"votes that the model gets wrong": typical_examples(log, model.right == 0, lead, note)}
    return {}
