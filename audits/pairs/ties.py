"""How common are ties, do they mark close pairs, and how much does dropping them flatter a model?"""

import math
from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import CurveChart, Finding, Gauge, IntervalChart, Remedy, Row, Verdict
from prefaudit.audits.core.remedies import can_export, if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, more_data_about_level
from prefaudit.ranking import bradley_terry
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.uncertainty import parameter, uncertainty
from prefaudit.reward.models import LEAST_VOTES, RewardModels
from prefaudit.stats.accuracy import credit
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_mean
from prefaudit.stats.metric import Metric
from prefaudit.stats.rates import rate
from prefaudit.text import counted, listed, short_names
from prefaudit.votes import parts
from prefaudit.votes.arrays import Floats, Mask, quantile_bins
from prefaudit.votes.clusters import by_annotator, by_annotator_and_content
from prefaudit.votes.examples import typical_examples

_GAP_BINS = 5
_TIES_EXPECTED = 5
_METHOD = (
    "Gaps and accuracy come from the full reward model's held-out predictions. Inflation is its accuracy on decisive "
    "votes less its accuracy on all votes with ties as half right. "
    "Davidson's nu sets the odds of a tie between equals. "
    "Votes of 'both bad' are left out."
)
_KEEP_TIES = Remedy(
    "It writes tied pairs both ways round with a soft label of a half, so that training and testing both see them.",
    "export",
    ("--keep-ties",),
)


@dataclass(frozen=True)
class _Dropping:
    """What dropping the ties would do to a reward model's accuracy."""

    models: RewardModels
    inflation: Estimate
    accuracy: float
    """Without the ties."""
    log_nu: Estimate | None
    by_gap: list[tuple[float, Estimate]]
    """The share of ties, from the closest pairs to the clearest."""


@dataclass(frozen=True)
class _Ties:
    context: Context
    both_bad: int
    share: Estimate | None = None
    """None where there is no tie."""
    dropping: _Dropping | None = None
    forced: tuple[str, ...] = ()
    """The guidelines that have no ties, in a log whose others do."""


def _forced_choice(context: Context) -> dict[str, Mask]:
    """The rows of each guideline that has too many votes to be without a tie by chance."""
    log = context.log
    tied = ~log.decisive & ~log.both_bad
    return {
        name: rows
        for name, rows in parts.by_value(log, "guideline").items()
        if not tied[rows].any() and log.count(rows) * log.count(tied) / log.votes >= _TIES_EXPECTED
    }


def _is_all_forced(context: Context) -> bool:
    """Whether a part of the log lies within such guidelines."""
    whole = context.whole
    forced = list(whole.once(_forced_choice).values()) if whole else []
    return bool(whole and forced and np.logical_or.reduce(forced)[whole.log.places_of(context.log)].all())


def measure(context: Context) -> _Ties:
    log = context.log.ordinary
    both_bad, log = log.count(log.both_bad), log.select(~log.both_bad)
    if log.decisive.all():
        return _Ties(context, both_bad)
    share, forced = rate(log, ~log.decisive), tuple(context.once(_forced_choice))
    models = context.reward_models and context.reward_models.take(~context.reward_models.log.both_bad)
    if models is None or models.decisive.log.votes < LEAST_VOTES:
        return _Ties(context, both_bad, share, forced=forced)
    dropping = _Dropping(models, *_inflation(models), _log_nu(context, models), _by_gap(models))
    return _Ties(context, both_bad, share, dropping, forced)


def _inflation(models: RewardModels) -> tuple[Estimate, float]:
    """The tie share times the accuracy above a half, with the influence of both."""
    log = models.log
    right, tied = credit(models.full.cross_fitted, log.left_credit), ~log.decisive
    share = np.average(tied, weights=log.weight)
    accuracy = float(np.average(right, weights=log.weight * log.decisive))
    influence: Floats = (accuracy - 0.5) * tied + share / (1 - share) * log.decisive * (right - accuracy)
    independent_se = math.sqrt(log.weight @ (influence - share * (accuracy - 0.5)) ** 2 + 0.5) / log.votes
    return clustered_mean(influence, log.weight, by_annotator_and_content(log), independent_se), accuracy


def _log_nu(context: Context, models: RewardModels) -> Estimate | None:
    if context.whole is None and context.leaderboard and context.leaderboard.log_nu:
        return context.leaderboard.log_nu
    log = models.log
    votes = Comparisons.of(log.left_credit, log.weight, covariates=models.full.cross_fitted[:, None])
    fit = bradley_terry.fit(votes)
    return parameter(fit, uncertainty(fit, votes, by_annotator(log)), -1) if fit.converged and fit.has_ties else None


def _by_gap(models: RewardModels) -> list[tuple[float, Estimate]]:
    log, gap = models.log, np.abs(models.full.cross_fitted)
    bins = quantile_bins(gap, log.weight, _GAP_BINS)
    return [
        (float(np.average(gap[rows], weights=log.weight[rows])), rate(log, np.where(rows, ~log.decisive, np.nan)))
        for rows in (bins == index for index in range(bins.max() + 1))
    ]


def decide(ties: _Ties, rule: DecisionRule) -> Verdict:
    if ties.share is None:
        return "clear" if _is_all_forced(ties.context) else "not_measurable"
    return rule.at_most(ties.dropping.inflation) if ties.dropping else "inconclusive"


def describe(ties: _Ties, verdict: Verdict, rule: DecisionRule) -> Finding:
    both_bad = Metric("Both bad, which is no tie", "count", ties.both_bad)
    if ties.share is None and verdict == "clear":
        none = {"tie_share": Metric("Ties", "share", 0.0)}
        return Finding(verdict, "A choice was forced, so there are no ties to drop.", NOTHING_TO_CHANGE, metrics=none)
    if ties.share is None:
        apart = f" Both were called bad in {counted(ties.both_bad, 'vote')}." if ties.both_bad else ""
        return Finding(
            verdict,
            f"The log has no ties: either a choice was forced, or ties were removed.{apart}",
            "Put back any ties that were removed, since accuracy without them is too high.",
            metrics={"both_bad": both_bad} if ties.both_bad else {},
        )
    share = Metric.of("Ties", "share", ties.share)
    metrics = {"tie_share": share, "both_bad": both_bad}
    names = listed(short_names(ties.forced))
    forced = f" There are no ties under guideline {names}, which is taken to force a choice." if names else ""
    if ties.dropping:
        finding = _describe_dropping(ties.dropping, metrics, verdict, rule)
        finding = replace(finding, summary=finding.summary + forced)
        return _flagged(finding, ties.dropping.models, can_export(ties.context)) if verdict == "flag" else finding
    return Finding(
        verdict,
        f"{share.shown} of votes are ties{': the log has only ties' if share.value == 1 else ''}. "
        f"No reward model could be fitted to show what dropping them would do.{forced}",
        f"That takes {LEAST_VOTES} decisive votes, with texts or recurring items.",
        "Votes of 'both bad' are left out.",
        metrics,
        charts=[IntervalChart("Ties", "Share of votes", [("all votes", share)])],
        gauge=Gauge(share, note="too little to go on to show what dropping them does"),
    )


def _flagged(finding: Finding, models: RewardModels, is_exportable: bool) -> Finding:
    return replace(
        finding,
        summary=f"Ties are so common that leaving them out would flatter a reward model. {finding.summary}",
        examples={"ties": typical_examples(models.log, ~models.log.decisive, np.abs(models.full.cross_fitted))},
        remedy=_KEEP_TIES if is_exportable else None,
    )


def _describe_dropping(found: _Dropping, metrics: dict[str, Metric], verdict: Verdict, rule: DecisionRule) -> Finding:
    if log_nu := found.log_nu:
        low, high = (math.exp(min(50, log_nu.value + sign * log_nu.margin())) for sign in (-1, 1))
        metrics["nu"] = Metric("Davidson's nu", "number", math.exp(log_nu.value), low, high)
    metrics |= {
        "accuracy_without_ties": Metric("Accuracy with ties dropped", "share", found.accuracy),
        "accuracy_with_ties": Metric("Accuracy with ties as halves", "share", found.accuracy - found.inflation.value),
        "accuracy_inflation": Metric.of("Inflation from dropping ties", "points", found.inflation),
    }
    curve = [(gap, Metric.of("Ties", "share", share)) for gap, share in found.by_gap]
    advice = {
        "flag": "Keep the ties when you report accuracy, and train on them as soft labels."
        + if_collecting(rule, "pick pairs that differ more: much of the budget goes on pairs that look equal."),
        "clear": "State whether ties were dropped whenever you quote an accuracy.",
    }.get(verdict) or more_data_about_level(found.inflation, rule)
    return Finding(
        verdict,
        f"{metrics['tie_share'].shown} of votes are ties: {curve[0][1].shown} on the closest pairs and "
        f"{curve[-1][1].shown} on the clearest. Dropping them lifts a reward model's accuracy "
        f"from {metrics['accuracy_with_ties'].shown} to {found.accuracy:.1%}, "
        f"where {rule.points} or more would mislead.",
        advice,
        f"{_METHOD} {found.models.describe()}",
        metrics,
        {"by_score_gap": [Row(f"{gap:.2f}", {"tie_share": share}) for gap, share in curve]},
        [CurveChart("Ties against score gap", "Predicted gap, log-odds", "Ties", {"observed": curve})],
        gauge=gauges.at_most(metrics["accuracy_inflation"].labelled("Accuracy added by dropping ties"), verdict, rule),
    )


AUDIT = Audit(
    id="ties",
    title="Ties",
    threshold=0.1,
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.05,
    headline=["tie_share", "accuracy_inflation"],
    makes_a_test=lambda context: not context.log.decisive.all(),
)
