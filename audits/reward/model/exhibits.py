"""Of one model's many checks, the figure and the votes that stand for its verdict."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Gauge, Remedy, Verdict
from prefaudit.audits.core.length_examples import with_lengths
from prefaudit.audits.core.remedies import BALANCED_FOR, for_retraining
from prefaudit.audits.reward.model.assessment import Assessment
from prefaudit.audits.reward.model.checks import MIMICRY, Checks
from prefaudit.audits.reward.model.wording import EDIT_NAMES
from prefaudit.probes.twins import EDITS
from prefaudit.stats.metric import Metric
from prefaudit.text import short_name
from prefaudit.votes.examples import Example, typical_examples

_MOST_BALANCED = 3
_FOLLOWED = 0.3


def gauge(model: Assessment, checks: Checks, metrics: dict[str, Metric], rule: DecisionRule) -> Gauge:
    """For a flag, the fault that the summary opens with. Otherwise the open check that is nearest to failing."""
    accuracy = metrics["accuracy"].labelled("Votes that it predicts")
    if checks.verdict != "flag" and checks.is_too_good:
        return Gauge(accuracy, note="so high that it may have trained on these pairs")
    alike = [each for verdict, each in _each_check(model, checks, metrics, rule) if verdict == checks.verdict]
    if not alike:
        return Gauge(accuracy, note="what it relies on cannot be measured")
    if checks.verdict == "flag":
        return alike[0]
    # A trait that the model is near indifferent to cannot be over-penalised, whatever its interval.
    return min((each for each in alike if checks.verdict != "clear" or room(each) >= 1), key=room, default=alike[0])


def _each_check(
    model: Assessment, checks: Checks, metrics: dict[str, Metric], rule: DecisionRule
) -> Iterator[tuple[Verdict, Gauge]]:
    if checks.reads == "flag" and metrics["mimicry"].value > MIMICRY:
        yield "flag", Gauge(metrics["mimicry"].labelled("Its preferences that style alone explains"), most=MIMICRY)
    accuracy = metrics["accuracy"].labelled("Votes that it predicts")
    yield checks.predicts, gauges.at_least(accuracy, checks.predicts, replace(rule, threshold=0.5 + checks.least))
    if model.beyond_surface:
        skill = metrics["skill_beyond_surface"].labelled("Accuracy that length and style do not explain")
        yield checks.reads, gauges.at_least(skill, checks.reads, replace(rule, threshold=checks.least))
    # A word that may be content, or a trait that it only marks down too little, would hide a doubt that matters more.
    telling = {
        name: verdict for name, verdict in checks.weighty.items() if verdict != "inconclusive" or _tells(model, name)
    }
    for name, verdict in (telling if checks.verdict in telling.values() else checks.weighty).items():
        each = model.reliance[name]
        does = "Over-penalises" if each.is_too_harsh else "Overrates"
        excess = Metric.of(f"{does} {short_name(name, 30)}", "points", each.overrating)
        shown = gauges.at_most(excess, verdict, rule, "" if each.has_scale else "its scores have no sure scale")
        yield verdict, replace(shown, note="it may be content") if name in model.may_be_content else shown
    for edit, verdict in checks.probes.items():
        gain = metrics[f"{edit}_gain"].labelled(f"Extra wins for {EDIT_NAMES[edit]}")
        yield verdict, gauges.at_most(gain, verdict, rule)


def _tells(model: Assessment, name: str) -> bool:
    return name not in model.may_be_content and model.reliance[name].excess.value > 0


def remedy(model: Assessment, checks: Checks) -> Remedy | None:
    followed = [name for name, each in model.reliance.items() if abs(each.picks.value - 0.5) > _FOLLOWED]
    names = [*checks.overrated, *(followed if checks.reads == "flag" else ())]
    traits = [model.to_balance[name] for name in dict.fromkeys(names) if name in model.to_balance][:_MOST_BALANCED]
    traits += [trait for edit in checks.fooled_by for trait in BALANCED_FOR.get(EDITS[edit].trait_name, ())]
    return for_retraining(traits)


def room(gauge: Gauge) -> float:
    """How far the figure is from its limit, in margins of error."""
    value = gauge.metric.value
    left = value - (gauge.least or 0) if gauge.most is None else gauge.most - value
    return left / max(gauge.metric.margin, 1e-9)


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
