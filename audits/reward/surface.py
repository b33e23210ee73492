"""Could a reward model win by length and formatting alone?"""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.core.audit import SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Row, Verdict
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, more_data
from prefaudit.errors import NotMeasurable
from prefaudit.ranking.regression import weights
from prefaudit.reward.curves import bends
from prefaudit.reward.models import LEAST_VOTES, RESPONSES_PER_FEATURE, RewardModels, fit_reward_models
from prefaudit.reward.ridge import difference
from prefaudit.stats.accuracy import accuracy, credit
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.text import listed, short_name
from prefaudit.votes.arrays import distinct
from prefaudit.votes.clusters import by_annotator_and_content

_ADVICE = (
    "A reward model trained on these labels can gain from these features without reading, whether the cause is "
    "annotators' bias or a real link with quality. Balance the training pairs on them or control for them in "
    "training, and watch them when you optimise against the model."
)
_BALANCE_LENGTH = " For length, prefaudit export --balance length does so, though any real merit of length goes too."
_FEWEST_VOTES_DRAWN = 20
"""A feature that differs in fewer has an interval that would dwarf the others."""


@dataclass(frozen=True)
class _Shortcuts:
    models: RewardModels
    """On the decisive votes."""
    accuracy: Estimate
    """The surface-only model's, by five folds."""
    holdout_accuracy: Estimate | None
    full_accuracy: Estimate
    estimator: str
    weights: list[Estimate]
    """Of each feature, beside all the others."""
    bends: dict[str, str]


def _has_features(context: Context) -> bool:
    return context.log.has("left_length") or bool(context.reward_options.surface)


def measure(context: Context) -> _Shortcuts:
    whole = context.reward_models
    # A subset may have a shortcut of its own, which a model of the whole log averages away.
    fitted = fit_reward_models(context.log, context.reward_options) if context.whole else whole
    models = fitted and fitted.decisive
    if models is None or models.surface is None or models.log.votes < LEAST_VOTES:
        raise NotMeasurable(
            f"It takes {LEAST_VOTES} decisive votes, on responses that differ in some surface feature.",
            "Audit a larger log.",
        )
    log, surface, features = models.log, models.surface, models.surface_features
    pooled = accuracy(surface.cross_fitted, log)
    if pooled.value - 0.5 < 2 * pooled.margin():
        # Near chance each vote counts twice, in training and in test, which doubles the variance of pooled folds.
        pooled = pooled.widened(2**0.5)
    best = whole.decisive if whole and len(whole.decisive.log) else models
    return _Shortcuts(
        models,
        pooled,
        accuracy(surface.log_odds[models.in_holdout], models.holdout.log) if models.in_holdout.any() else None,
        accuracy(best.full.cross_fitted, best.log),
        best.estimator,
        weights(log, difference(features.to_numpy()), by_annotator_and_content(log)),
        bends(features, surface.rewards.ravel()),
    )


def decide(found: _Shortcuts, rule: DecisionRule) -> Verdict:
    gain, holdout = found.accuracy.value - 0.5, found.holdout_accuracy
    is_shown = holdout and holdout.value > 0.5 and holdout.p_value(0.5) / 2 < rule.alpha
    if gain >= rule.threshold and is_shown and not _can_memorise(found.models, rule):
        return "flag"
    # Folds that disagree on a weak feature's sign score below chance, which is no evidence of safety.
    is_ruled_out = max(gain, 0) + rule.margin(found.accuracy) < rule.threshold
    return "clear" if is_ruled_out and not found.models.traits.may_hide_a_bend else "inconclusive"


def _can_memorise(models: RewardModels, rule: DecisionRule) -> bool:
    needed = RESPONSES_PER_FEATURE * models.surface_features.shape[1]
    too_few = not models.responses_are_new and distinct(models.log.responses.ravel()) < needed
    return too_few or models.traits.p_mere_names >= rule.alpha


def describe(found: _Shortcuts, verdict: Verdict, rule: DecisionRule) -> Finding:
    models, full = found.models, found.full_accuracy
    metrics = {
        "surface_accuracy": Metric.of("Held-out accuracy, surface features only", "share", found.accuracy),
        "full_accuracy": Metric.of("Held-out accuracy, full model", "share", full),
        "votes": Metric("Decisive votes used", "count", models.log.votes),
    }
    if full.value - full.margin() > 0.5:
        gain = min(1.0, max(0.0, (found.accuracy.value - 0.5) / (full.value - 0.5)))
        metrics["shortcut_share"] = Metric("Share of the full model's gain over chance", "share", gain)
    features = _feature_rows(found)
    drawn = [row for row in features if row.metrics["votes"].value >= _FEWEST_VOTES_DRAWN]
    ending, advice = _conclusion(found, features, verdict, rule)
    return Finding(
        verdict,
        f"{_result(found, metrics, rule)} {ending}",
        advice,
        f"{models.describe()} The full model may use {listed(models.full_inputs)}. Equal scores get half credit. "
        f"The flag is tested on one half that the model never saw. {by_annotator_and_content(models.log).describe()}",
        metrics,
        {"features": features},
        [
            IntervalChart(
                "Held-out accuracy of reward models",
                "Votes predicted correctly",
                [("surface only", metrics["surface_accuracy"]), ("full model", metrics["full_accuracy"])],
                0.5,
                rule.threshold,
            ),
            IntervalChart(
                "What the surface-only model rewards" + (", without the rarest features" if drawn != features else ""),
                "Log-odds per SD of the feature",
                [(row.name, row.metrics["weight"]) for row in drawn],
                0.0,
            ),
        ],
    )


def _feature_rows(found: _Shortcuts) -> list[Row]:
    """The most certain first."""
    log, rows = found.models.log, []
    for (name, values), weight in zip(found.models.surface_features.items(), found.weights, strict=True):
        gap = difference(values.to_numpy())
        differs = gap != 0
        wins = np.average(credit(gap, log.left_credit)[differs], weights=log.weight[differs]) if differs.any() else 0.5
        metrics = {
            "weight": Metric.of("Weight, log-odds per SD", "log_odds", weight),
            "win_share": Metric("Side with more wins", "share", wins),
            "votes": Metric("Votes where it differs", "count", log.count(differs)),
        }
        rows.append((weight.p_value(), Row(name, metrics)))
    return [row for _, row in sorted(rows, key=lambda entry: (entry[0], -abs(entry[1].metrics["weight"].value)))]


def _result(found: _Shortcuts, metrics: dict[str, Metric], rule: DecisionRule) -> str:
    models = found.models
    names = listed([short_name(name) for name in models.surface_features])
    is_straight = metrics["full_accuracy"].value < metrics["surface_accuracy"].value - rule.threshold
    ours = "a full model that cannot bend" if is_straight else "a full model"
    full = f"your {found.estimator}" if found.estimator else ours
    return (
        f"A reward model that sees only {'surface features' if models.log.has('left_text') else names} predicts "
        f"{metrics['surface_accuracy']} of held-out votes, against {metrics['full_accuracy'].shown} for {full} "
        "and 50% for guessing."
    )


def _conclusion(found: _Shortcuts, features: list[Row], verdict: Verdict, rule: DecisionRule) -> tuple[str, str]:
    """The summary's last sentence, and the advice."""
    models, limit = found.models, f"{0.5 + rule.threshold:.0%}"
    if verdict == "clear":
        return f"A shortcut to {limit} through these features is ruled out.", NOTHING_TO_CHANGE
    if verdict == "inconclusive":
        ending = f"A shortcut to {limit} is neither shown nor ruled out."
        if _can_memorise(models, rule) or models.traits.may_hide_a_bend:
            remedy = "more items" if models.responses_are_new else "a prompt column or more responses"
            return ending, f"Add {remedy}: with so few, their features identify them."
        return ending, more_data(found.accuracy, 0.5, rule)
    by_name, bent = {row.name: row.metrics["weight"] for row in features}, found.bends
    straight = {name: "rewarded" if weight.value > 0 else "penalised" for name, weight in by_name.items()}
    certain = list(dict.fromkeys([*bent, *(name for name, weight in by_name.items() if weight.excludes(0))]))
    named = [f"{short_name(name)} ({bent.get(name, straight[name])})" for name in certain[:4]]
    named = named or ["a mix of features, none of which does much alone"]
    can_balance = "length" in certain and "length" not in bent
    return f"It relies on {listed(named)}.", _ADVICE + (_BALANCE_LENGTH if can_balance else "")


_FEATURES = Need(
    ["left_length"],
    "The log has no texts, lengths or named features.",
    "Add left_text and right_text, or name numeric left_X and right_X columns with --feature X.",
    is_met=_has_features,
)


AUDIT = Audit(
    id="surface",
    title="Surface shortcuts",
    threshold=0.05,
    needs=[_FEATURES],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=[*SUBSETS, "judges"],
    leeway=0.05,
    headline=["surface_accuracy", "full_accuracy"],
)
