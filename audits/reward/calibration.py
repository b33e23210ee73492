"""When a reward model says 80%, does the favourite win 80% of the time?"""

import math
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.special import expit

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import CurveChart, Finding, Gauge, Row, Verdict
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, how_to_add_scores, more_data, your_model
from prefaudit.audits.reward.lacks import no_model
from prefaudit.audits.reward.reliability import error_beyond_noise, examples, favourite_wins
from prefaudit.numerals import decimal
from prefaudit.ranking.regression import weights
from prefaudit.reward.models import LEAST_VOTES, RewardModels
from prefaudit.reward.proxies import FITTED, YOURS
from prefaudit.stats.accuracy import accuracy
from prefaudit.stats.brier import Corp, Murphy, brier, corp, murphy
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.stats.reliability import Bin, Reliability, reliability
from prefaudit.votes.arrays import Floats
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog

_BETTER_THAN_GUESSING, _BRIER_OF_GUESSING = 0.51, 0.249
_METHOD = (
    "Predictions on decisive votes are folded to the favourite's side and put in bins of equal size. The noise floor "
    "is the calibration error (ECE) that a perfect model would show here. Brier decompositions count each vote both "
    "ways round. Murphy's sums as reliability - resolution + uncertainty + variance - covariance, "
    "and CORP as miscalibration - discrimination + uncertainty."
)


@dataclass(frozen=True)
class _Model:
    reliability: Reliability
    p_value: float
    accuracy: Estimate
    log: VoteLog
    log_odds: Floats
    slope: Estimate | None
    """What the log-odds should be multiplied by."""
    brier: float
    murphy: Murphy
    corp: Corp

    @property
    def predicts(self) -> bool:
        """A model that always says 50% is perfectly calibrated."""
        least = self.accuracy.value - self.accuracy.margin()
        return least > _BETTER_THAN_GUESSING and self.brier < _BRIER_OF_GUESSING


@dataclass(frozen=True)
class _Calibration:
    log: VoteLog
    by_name: dict[str, _Model]
    fitted: RewardModels | None
    scores_never_differ: bool
    yours: str
    """What to call the user's model."""

    @property
    def estimator(self) -> str:
        """The name of the user's own, if that is what is judged."""
        return self.fitted.estimator if self.fitted and YOURS not in self.by_name else ""

    @property
    def judged(self) -> tuple[str, _Model]:
        """The user's own scores, if there are any."""
        return next(iter(self.by_name.items()))


def measure(context: Context) -> _Calibration:
    by_name = {}
    if scores := context.users_scores:
        by_name[YOURS] = _assess(scores.gaps, scores.log)
    fitted = context.reward_models and context.reward_models.decisive
    if fitted and fitted.log.votes >= LEAST_VOTES:
        by_name[FITTED] = replace(_assess(fitted.full.cross_fitted, fitted.log), p_value=_p_on_holdout(fitted))
    too_few_scored = context.log.score_names and YOURS not in by_name
    if not by_name or too_few_scored:
        lack = "with both scores" if too_few_scored else "with scores, texts or recurring items to predict them from"
        raise no_model(context, f"It takes {LEAST_VOTES} decisive votes {lack}.")
    never_differ = bool(scores and not scores.gaps.any())
    return _Calibration(context.log, by_name, fitted, never_differ, your_model(context.users_models))


def _reliability(log_odds: Floats, log: VoteLog) -> Reliability:
    return reliability(log_odds, log.left_credit, log.weight, by_annotator_and_content(log))


def _p_on_holdout(models: RewardModels) -> float:
    if not models.in_holdout.any():
        return 1.0
    # The training half adds as much sampling error as the test half, and neither is a fault in the labels.
    return _reliability(models.holdout.full.log_odds, models.holdout.log).p_value(widen=math.sqrt(2))


def _assess(log_odds: Floats, log: VoteLog) -> _Model:
    found, slope = _reliability(log_odds, log), None
    if scale := np.abs(log_odds).mean():
        slope = weights(log, log_odds[:, None] / scale, by_annotator_and_content(log))[0].scaled(1 / scale)
    both_ways = (
        expit(np.append(log_odds, -log_odds)),
        np.append(log.left_credit, 1 - log.left_credit),
        np.tile(log.weight, 2),
    )
    bins = (np.tile(found.bin_of_vote + 1, 2) * np.sign(both_ways[0] - 0.5)).astype(np.int64)
    decomposed = brier(*both_ways), murphy(*both_ways, bins), corp(*both_ways)
    return _Model(found, found.p_value(), accuracy(log_odds, log), log, log_odds, slope, *decomposed)


def decide(found: _Calibration, rule: DecisionRule) -> Verdict:
    name, model = found.judged
    if found.scores_never_differ:
        return "not_measurable"
    # Where our model learnt nothing, its errors say nothing about a model that does.
    counts = model.predicts or name == YOURS or found.estimator
    if counts and model.reliability.size >= rule.threshold and model.p_value < rule.alpha:
        return "flag"
    ece = model.reliability.ece
    return "clear" if model.predicts and ece.value + rule.margin(ece) < rule.threshold else "inconclusive"


def describe(found: _Calibration, verdict: Verdict, rule: DecisionRule) -> Finding:
    name, model = found.judged
    metrics = _metrics(model)
    if found.scores_never_differ:
        summary = "left_score equals right_score on every vote, so the scores predict nothing."
        return Finding(verdict, summary, "Check how the scores were exported.", metrics=metrics)
    method = "left_score minus right_score is read as log-odds; score only votes that your model did not train on. "
    models = [Row(each, _metrics(other)) for each, other in found.by_name.items()]
    curves = {
        each: [(part.confidence, favourite_wins(part)) for part in other.reliability.bins]
        for each, other in found.by_name.items()
    }
    return Finding(
        verdict,
        _summary(found, metrics, verdict, rule),
        _advice(found, metrics, verdict, rule) + ("" if name == YOURS else f" {how_to_add_scores(found.log)}"),
        (method if name == YOURS else "") + (f"{found.fitted.describe()} " if found.fitted else "") + _METHOD,
        metrics,
        {"models": models if models[1:] else [], "bins": list(map(_bin_row, model.reliability.bins))},
        [
            CurveChart(
                "Reliability diagram", "Confidence in the favourite", "Favourite wins", curves, "perfect calibration"
            )
        ],
        examples=examples(model.reliability, model.log, model.log_odds) if verdict == "flag" else {},
        gauge=_gauge(model, verdict, rule),
    )


def _gauge(model: _Model, verdict: Verdict, rule: DecisionRule) -> Gauge:
    error = error_beyond_noise(model.reliability)
    if verdict == "inconclusive" and not model.predicts:
        return Gauge(error, note="the model predicts too little for this to count")
    return gauges.at_most(error, verdict, rule)


def _metrics(model: _Model) -> dict[str, Metric]:
    found = model.reliability
    metrics = {
        "ece": Metric("Calibration error (ECE)", "share", found.ece.value, *found.ece_limits),
        "ece_noise_floor": Metric("Its noise floor", "share", found.noise_floor),
        "overconfidence": Metric.of("Confidence minus accuracy", "points", found.overconfidence),
        "accuracy": Metric.of("Accuracy", "share", model.accuracy),
        "votes": Metric("Decisive votes used", "count", model.log.votes),
    }
    if model.slope:
        metrics["slope"] = Metric.of("Calibration slope (1 is right)", "number", model.slope)
    metrics["brier"] = Metric("Brier score (0.25 is guessing)", "number", model.brier)
    for family, terms in (("Murphy", model.murphy), ("CORP", model.corp)):
        for term, value in asdict(terms).items():
            metrics[f"{family.lower()}_{term}"] = Metric(f"{family}: {term.replace('_', ' ')}", "number", value)
    return metrics


def _bin_row(part: Bin) -> Row:
    confidence, votes = Metric("Confidence", "share", part.confidence), Metric("Votes", "count", part.votes)
    return Row(f"{part.confidence:.1%}", {"confidence": confidence, "wins": favourite_wins(part), "votes": votes})


def _summary(measured: _Calibration, metrics: dict[str, Metric], verdict: Verdict, rule: DecisionRule) -> str:
    name, judged = measured.judged
    fitted = f"Your {measured.estimator}" if measured.estimator else "A reward model that we fitted to these votes"
    model = "Y" + measured.yours[1:] if name == YOURS else fitted
    found, right = judged.reliability, metrics["accuracy"]
    facts = (
        f"On average it is {right.value + found.overconfidence.value:.1%} sure of the reply that it prefers, and it is "
        f"right {right.shown} of the time. Its calibration error is {100 * found.ece.value:.1f} points, "
        f"where noise alone would give {100 * found.noise_floor:.1f}."
    )
    if verdict == "flag":
        one_way = abs(found.overconfidence.value) > found.ece.value / 2
        fault = (
            ("overconfident" if found.overconfidence.value > 0 else "underconfident") if one_way else "miscalibrated"
        )
        return f"{model} is {fault}. {facts}"
    if verdict == "clear":
        return f"{model} is calibrated to within {100 * rule.threshold:g} points. {facts}"
    if not judged.predicts:
        return f"{model} is not shown to predict the votes at all, so its calibration means little. {facts}"
    return f"{model} is neither shown to be miscalibrated nor cleared. {facts}"


def _advice(measured: _Calibration, metrics: dict[str, Metric], verdict: Verdict, rule: DecisionRule) -> str:
    name, judged = measured.judged
    if verdict == "flag" and measured.estimator:
        return "Regularise or recalibrate the estimator, since the fault may be its own and not the labels'."
    if verdict == "flag" and name == FITTED:
        return "Recalibrate any model that you train on these votes, using held-out prompts."
    if verdict == "flag":
        slope = metrics.get("slope")
        if slope and slope.value < 0 and slope.excludes(0):
            return "Check that the scores are not swapped or negated, since the lower one usually wins."
        rewards = measured.log.numbers(measured.log.score_names[0])
        if not ((rewards < 0) | (rewards > 1)).any():
            return "If the scores are probabilities, as their range of 0 to 1 suggests, audit their logits instead."
        mend = "Recalibrate on held-out prompts, by isotonic regression for instance: rescaling will not repair this."
        if slope and slope.excludes(0) and slope.excludes(1):
            mend = f"Multiply the scores by {decimal(slope.value, 2)} before reading their differences as log-odds."
        if judged.reliability.overconfidence.value < -judged.reliability.ece.value / 2:
            return (
                "Check whether the model trained on these pairs, which is the likely cause, and if so score pairs that "
                f"it has not seen. If these are held out, the scores are only on another scale. {mend}"
            )
        return mend
    if not judged.predicts and metrics["accuracy"].margin < rule.threshold:
        return "Do not rely on it." + (" Check that the scores belong to these responses." if name == YOURS else "")
    advice = NOTHING_TO_CHANGE
    if verdict == "inconclusive":
        found = judged.reliability
        # The noise floor shrinks with more votes just as the margin does.
        spread = found.ece.widened(1 + found.noise_floor / max(found.ece.margin(), 1e-12))
        advice = more_data(replace(spread, value=found.size), 0, rule)
    return advice


AUDIT = Audit(
    id="calibration",
    title="Calibration",
    threshold=0.03,
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.07,
    headline=["overconfidence", "ece", "accuracy"],
    makes_a_test=lambda context: context.can_be_predicted,
)
