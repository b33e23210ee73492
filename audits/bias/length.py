"""Does a response win for being longer? Votes alone cannot say, since longer may be better; controls can."""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.core.audit import VOTERS_AND_SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding
from prefaudit.audits.core.length_controls import (
    LEAST_PULL,
    LengthControls,
    Proof,
    Share,
    length_controls,
    length_slope,
)
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, share_chart, what_would_settle
from prefaudit.errors import NotMeasurable
from prefaudit.stats.length import longer_wins
from prefaudit.stats.metric import Metric
from prefaudit.stats.rates import win_share
from prefaudit.votes.clusters import Clusters, by_annotator_and_content
from prefaudit.votes.log import VoteLog

_ADD_TWINS = (
    "Mix in about 400 padded twins (the same content, one side longer), placed on either side at random "
    "and marked in a column named padded. They separate a taste for length from longer answers being better."
)
_ADVICE = {
    "longer": "Tell annotators that length is no merit by itself, and check again with twins. "
    "Until then, balance the training pairs with prefaudit export --balance length, "
    "or give the reward model a length penalty.",
    "shorter": "If your guideline asks for brevity, this is as intended. "
    "If not, tell annotators that a longer answer with the same content is no worse, and "
    "until then balance the training pairs with prefaudit export --balance length.",
}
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


def measure(context: Context) -> _Length:
    controls = context.once(length_controls)
    association = _association(context.log.ordinary, controls.scale)
    if not (association or controls.twins or controls.gold):
        raise NotMeasurable("No decisive vote is between responses of different lengths.", _ADD_TWINS)
    return _Length(by_annotator_and_content(context.log), association, controls)


def _association(log: VoteLog, scale: float) -> Share | None:
    log = log.select(~np.isnan(longer_wins(log)))
    return Share(log, win_share(log, longer_wins(log)), length_slope(log, scale)) if len(log) else None


def decide(found: _Length, rule: DecisionRule) -> Proof:
    return found.controls.proof(rule)


def describe(found: _Length, decided: Proof, rule: DecisionRule) -> Finding:
    metrics = _metrics(found)
    longer = metrics.get("longer_share")
    association = f"The longer response wins {longer} of ordinary decisive votes." if longer else ""
    if decided.rests_on:
        statement, advice = _on_controls(found, decided, metrics, rule.shared_by(found.controls.tests))
        outcome = {
            "clear": f" A pull of {rule.points} or more is ruled out.",
            "inconclusive": " Whether length itself sways votes is not settled.",
        }.get(decided.verdict, "")
        summary = f"{statement}{outcome} {association}"
    else:
        summary = f"{association} This is an association, and no proof of bias: length may go with quality."
        advice = _ADD_TWINS
    return Finding(
        decided.verdict,
        summary.strip(),
        advice,
        f"{_METHOD} {found.clusters.describe()}",
        metrics,
        charts=[
            share_chart(metrics, "padded_share", "Twins: the same content, padded", "Padded twin wins", rule.threshold),
            share_chart(metrics, "longer_share", "Ordinary votes: association only", "Longer response wins"),
        ],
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


def _on_controls(found: _Length, decided: Proof, metrics: dict[str, Metric], rule: DecisionRule) -> tuple[str, str]:
    """What the controls show, and the advice."""
    if decided.rests_on == "gold":
        gap = metrics["gold_accuracy_gap"].value
        favoured = "longer" if gap > 0 else "shorter"
        return (
            f"The {favoured} side is favoured on gold: accuracy is {100 * abs(gap):.0f} points higher "
            f"when the right answer is the {favoured} one."
        ), _ADVICE[favoured]
    if found.controls.twins is None:
        return "The padded twin is always on one side, so length and position are mixed up.", _ADD_TWINS
    log, share = found.controls.twins.log, found.controls.twins.share
    won, lost, tied = (log.count(log.credit_of(log.equals("padded", "left")) == result) for result in (1, 0, 0.5))
    advice = {"flag": _ADVICE["longer" if share.value > 0.5 else "shorter"], "clear": NOTHING_TO_CHANGE}
    return (
        f"The padded copy of a response scores {metrics['padded_share']} against the original, where 50% is fair "
        f"({won:,} won, {lost:,} lost, {tied:,} tied)."
    ), advice.get(decided.verdict) or what_would_settle(share, 0.5, rule.on(log), "votes on twins")


_LENGTHS = Need(
    ["left_length", "padded"],
    "The log has no texts or lengths.",
    "Add left_text and right_text, or left_length and right_length.",
)


AUDIT = Audit(
    id="length",
    title="Length bias",
    threshold=LEAST_PULL,
    needs=[_LENGTHS],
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
