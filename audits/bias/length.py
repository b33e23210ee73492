"""Does a response win for being longer? Votes alone cannot say, since longer may be better; controls can."""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import VOTERS_AND_SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart
from prefaudit.audits.core.length_controls import (
    LEAST_PULL,
    LengthControls,
    Proof,
    Share,
    length_controls,
    length_slope,
)
from prefaudit.audits.core.length_examples import swayed_twins, wrong_on_gold
from prefaudit.audits.core.remedies import ADD_TEXTS, BALANCE_LENGTH, can_export, if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, share_chart, what_would_settle
from prefaudit.errors import NotMeasurable
from prefaudit.stats.length import longer_wins
from prefaudit.stats.metric import Metric
from prefaudit.stats.rates import win_share
from prefaudit.votes.clusters import Clusters, by_annotator_and_content
from prefaudit.votes.log import VoteLog

_TWINS = (
    "about 400 padded twins (the same content, one side longer), placed at random and marked in a column named padded"
)
_METHOD = (
    "The association is measured on ordinary decisive votes. Twins are compared across the two placements, with ties "
    "as halves. Gold is evidence only when accuracy depends on whether the right answer is the longer one, and "
    "mistakes also lean the same way; it never clears, because easy pairs hide a bias that decides close ones."
)


@dataclass(frozen=True)
class _Length:
    clusters: Clusters
    association: Share | None
    controls: LengthControls
    context: Context


def measure(context: Context) -> _Length:
    controls = context.once(length_controls)
    association = _association(context.log.ordinary, controls.scale)
    if not (association or controls.twins or controls.gold):
        raise NotMeasurable(
            "No decisive vote is between responses of different lengths.", f"Mix in {_TWINS}.", takes_labelling=True
        )
    return _Length(by_annotator_and_content(context.log), association, controls, context)


def _association(log: VoteLog, scale: float) -> Share | None:
    log = log.select(~np.isnan(longer_wins(log)))
    return Share(log, win_share(log, longer_wins(log)), length_slope(log, scale)) if len(log) else None


def decide(found: _Length, rule: DecisionRule) -> Proof:
    return found.controls.proof(rule)


def describe(found: _Length, decided: Proof, rule: DecisionRule) -> Finding:
    metrics, rule = _metrics(found), rule.shared_by(found.controls.tests)
    longer, twins = metrics.get("longer_share"), found.controls.twins
    association = f"The longer response wins {longer} of ordinary decisive votes." if longer else ""
    if decided.rests_on:
        outcome = {
            "clear": f" A pull of {rule.points} or more is ruled out.",
            "inconclusive": " Whether length itself sways votes is not settled.",
        }.get(decided.verdict, "")
        summary = f"{_on_controls(found, decided, metrics)}{outcome} {association}"
    else:
        summary = f"{association} This is an association, and no proof of bias: length may go with quality."
    on_gold = [("all gold", metrics["gold_accuracy_gap"])] if decided.rests_on == "gold" else []
    finding = Finding(
        decided.verdict,
        summary.strip(),
        NOTHING_TO_CHANGE,
        f"{_METHOD} {found.clusters.describe()}",
        metrics,
        charts=[
            IntervalChart(
                "Gold: when the right answer is the longer", "Extra accuracy", on_gold, 0.0, 2 * rule.threshold
            ),
            share_chart(metrics, "padded_share", "Twins: the same content, padded", "Padded twin wins", rule.threshold),
            share_chart(metrics, "longer_share", "Ordinary votes: association only", "Longer response wins"),
        ],
        gauge=_gauge(found, decided, metrics, rule),
    )
    if decided.verdict == "flag":
        return _flagged(finding, found, decided, rule)
    if decided.verdict == "clear":
        return finding
    advice = what_would_settle(twins.share, 0.5, rule.on(twins.log), "votes on twins") if twins else ""
    return replace(finding, advice=advice or _without_twins(longer, rule))


def _without_twins(longer: Metric | None, rule: DecisionRule) -> str:
    now = "These votes give no ground to correct for length."
    if longer and longer.excludes(0.5):
        favoured = "longer" if longer.value > 0.5 else "shorter"
        now = f"Watch the length of a policy's replies, since a reward model will learn that {favoured} ones win."
    return now + if_collecting(rule, f"mix in {_TWINS}. They tell a taste for length from a merit of length.")


def _gauge(found: _Length, decided: Proof, metrics: dict[str, Metric], rule: DecisionRule) -> Gauge | None:
    gap = (
        metrics["gold_accuracy_gap"].labelled("Extra accuracy when gold is the longer") if found.controls.gold else None
    )
    if gap and decided.rests_on == "gold":
        # The threshold is for half of this gap.
        return gauges.two_sided(gap, 0, decided.verdict, replace(rule, threshold=2 * rule.threshold))
    if twins := found.controls.twins:
        share = metrics["padded_share"].labelled("Padded copy beats its original")
        return gauges.two_sided(share, 0.5, decided.verdict, rule.on(twins.log))
    if found.association:
        return Gauge(metrics["longer_share"], note="wins alone cannot tell a bias from better replies")
    return Gauge(gap, note="gold can show a bias, but only padded copies can rule one out") if gap else None


def _flagged(finding: Finding, found: _Length, decided: Proof, rule: DecisionRule) -> Finding:
    metrics, on_gold = finding.metrics, decided.rests_on == "gold"
    for_longer = metrics["gold_accuracy_gap"].value > 0 if on_gold else metrics["padded_share"].value > 0.5
    # Where the other length wins the ordinary votes, balancing would add to the bias.
    balancing_helps = bool(found.association and (found.association.share.value > 0.5) == for_longer)
    if for_longer:
        now = "Balance the training pairs on length, or give" if balancing_helps else "Give"
        now += " the reward model a length penalty."
        later = "tell annotators that length is no merit by itself, and check again with twins."
    else:
        now = "balance the training pairs on length." if balancing_helps else "give the reward model no length penalty."
        now = f"Unless your guideline asks for brevity, {now}"
        later = "say in the guideline whether a longer answer with the same content is any worse."
    return replace(
        finding,
        advice=now + if_collecting(rule, later),
        examples=(wrong_on_gold if on_gold else swayed_twins)(found.context.log, for_longer),
        remedy=BALANCE_LENGTH if balancing_helps and can_export(found.context) else None,
    )


def _metrics(found: _Length) -> dict[str, Metric]:
    metrics = {}
    if twins := found.controls.twins:
        if twins.slope:
            label = "Pull of length on twins, log-odds per SD of log length"
            metrics["effect"] = Metric.of(label, "log_odds", twins.slope)
        metrics["padded_share"] = Metric.of("Padded twin wins, ties as halves", "share", twins.share)
        metrics["twin_votes"] = Metric("Votes on twins", "count", twins.log.votes)
    if gold := found.controls.gold:
        label = "Gold accuracy, right answer longer minus shorter"
        metrics["gold_accuracy_gap"] = Metric.of(label, "points", gold.accuracy_lead.scaled(2))
        label = "Longer side picked beyond what gold says"
        metrics["gold_excess_longer"] = Metric.of(label, "points", gold.excess_longer)
    if ordinary := found.association:
        metrics["longer_share"] = Metric.of("Longer response wins", "share", ordinary.share)
        if ordinary.slope:
            label = "Association with length, log-odds per SD of log length"
            metrics["association"] = Metric.of(label, "log_odds", ordinary.slope)
    return metrics


def _on_controls(found: _Length, decided: Proof, metrics: dict[str, Metric]) -> str:
    if decided.rests_on == "gold":
        gap = metrics["gold_accuracy_gap"].value
        favoured = "longer" if gap > 0 else "shorter"
        return (
            f"The {favoured} side is favoured on gold: accuracy is {100 * abs(gap):.0f} points higher "
            f"when the right answer is the {favoured} one."
        )
    if found.controls.twins is None:
        return "The padded twin is always on one side, so length and position are mixed up."
    log, share = found.controls.twins.log, metrics["padded_share"]
    won, lost, tied = (log.count(log.credit_of(log.equals("padded", "left")) == result) for result in (1, 0, 0.5))
    favoured = f"The {'longer' if share.value > 0.5 else 'shorter'} side is favoured even when both say the same. "
    return (
        f"{favoured if decided.verdict == 'flag' else ''}The padded copy of a response scores {share} against the "
        f"original, where 50% is fair ({won:,} won, {lost:,} lost, {tied:,} tied)."
    )


AUDIT = Audit(
    id="length",
    title="Length bias",
    threshold=LEAST_PULL,
    needs=[Need(["left_length", "padded"], "The log has no texts or lengths.", ADD_TEXTS)],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=[*VOTERS_AND_SUBSETS, "weeks"],
    leeway=0.05,
    headline=["longer_share", "padded_share"],
    quotes_headline=False,
    makes_a_test=lambda context: context.log.twin.any() or (context.log.gold.any() and context.log.has("left_length")),
    is_a_lean=True,
)
