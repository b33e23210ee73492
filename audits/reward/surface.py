"""Could a reward model win by length and formatting alone?"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import SUBSETS, Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Row, Verdict
from prefaudit.audits.core.length_examples import with_lengths
from prefaudit.audits.core.remedies import ADD_TEXTS, ADD_VOTES, balancing, can_export, if_collecting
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
from prefaudit.votes.examples import Example, typical_examples

_WATCH = (
    "Watch them, too, as you optimise against a model that was trained on such labels. It gains from them without "
    "reading, whether the cause is annotators' bias or a real link with quality."
)
_MOST_NAMED = 4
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
    context: Context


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
            ADD_VOTES,
            takes_labelling=True,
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
        context,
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
    finding = Finding(
        verdict,
        _result(found, metrics, rule),
        NOTHING_TO_CHANGE,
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
        gauge=_gauge(found, metrics["surface_accuracy"], verdict, rule),
    )
    return _flagged(finding, found) if verdict == "flag" else _not_flagged(finding, found, rule)


def _gauge(found: _Shortcuts, accuracy: Metric, verdict: Verdict, rule: DecisionRule) -> Gauge:
    limit = replace(rule, threshold=0.5 + rule.threshold)
    gauge = gauges.at_most(accuracy.labelled("Votes predicted without reading"), verdict, limit)
    is_unsure = verdict == "inconclusive" and _has_too_few(found.models, rule)
    return replace(gauge, note="so few items that features identify them") if is_unsure else gauge


def _has_too_few(models: RewardModels, rule: DecisionRule) -> bool:
    return _can_memorise(models, rule) or models.traits.may_hide_a_bend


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
    ours = "our full model, which cannot bend," if is_straight else "our full model"
    full = f"your {found.estimator}" if found.estimator else ours
    return (
        f"A model that we fitted to {'surface features' if models.log.has('left_text') else names} alone predicts "
        f"{metrics['surface_accuracy']} of held-out votes, against {metrics['full_accuracy'].shown} for {full} "
        "and 50% for guessing."
    )


def _not_flagged(finding: Finding, found: _Shortcuts, rule: DecisionRule) -> Finding:
    opening = f"{finding.summary} A shortcut to {0.5 + rule.threshold:.0%}"
    if finding.verdict == "clear":
        return replace(finding, summary=f"{opening} through these features is ruled out.")
    advice = more_data(found.accuracy, 0.5, rule)
    if _has_too_few(found.models, rule):
        are_new = found.models.responses_are_new
        advice = "Read little into this figure" if are_new else "Add a prompt column, if there are several prompts"
        advice += f": with so few {'items' if are_new else 'responses'}, their features identify them."
        advice += if_collecting(rule, f"add more {'items' if are_new else 'responses'}.")
    return replace(finding, summary=f"{opening} is neither shown nor ruled out.", advice=advice)


def _flagged(finding: Finding, found: _Shortcuts) -> Finding:
    weight, bent = {row.name: row.metrics["weight"] for row in finding.tables["features"]}, found.bends
    how = {name: "rewarded" if each.value > 0 else "penalised" for name, each in weight.items()} | bent
    certain = list(dict.fromkeys([*bent, *(name for name, each in weight.items() if each.excludes(0))]))[:_MOST_NAMED]
    named = listed([f"{short_name(name)} ({how[name]})" for name in certain])
    named = named or "a mix of features, none of which does much alone"
    # Balancing evens out more against less, which does nothing about a taste for the middle.
    straight = [] if bent else certain
    does = (
        f"It drops training pairs until the side with more {listed(list(map(short_name, straight)), joiner='or')} "
        "wins half of the time. Any real merit of these features goes too."
    )
    first = (
        "Balance the training pairs on these features, or control for them"
        if straight
        else "Control for these features"
    )
    examples = _examples(found.models, {name: weight[name].value for name in straight})
    return replace(
        finding,
        summary=f"A reward model trained on these labels could take a shortcut through {named}. {finding.summary}",
        advice=f"{first} in training. {_WATCH}",
        charts=finding.charts[::-1],
        examples={"votes that the shortcut predicts": examples},
        remedy=balancing(does, straight) if straight and can_export(found.context) else None,
    )


def _examples(models: RewardModels, weights: dict[str, float]) -> list[Example]:
    """Votes that the surface-only model predicts, and that the first of these features would by itself."""
    assert models.surface
    log, for_winner = models.log, 2 * models.log.left_credit - 1
    sureness = expit(for_winner * models.surface.cross_fitted)
    if not weights:
        told = "Without reading, our surface-only model gives the winner a chance of {:.0%}."
        return typical_examples(log, sureness > 0.5, sureness, lambda row: told.format(sureness[row]))
    name, weight = next(iter(weights.items()))
    lead = for_winner * difference(models.surface_features[name].to_numpy())
    rows = (lead * weight > 0) & (sureness > 0.5)
    if name == "length":
        return with_lengths(log, rows)
    return typical_examples(
        log, rows, lead, lambda _: f"The {'winner' if weight > 0 else 'loser'} has more {short_name(name)}."
    )


_FEATURES = Need(
    ["left_length"], "The log has no texts, lengths or features named with --feature.", ADD_TEXTS, _has_features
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
