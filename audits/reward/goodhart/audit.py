"""Pick the best of n by a reward model: does preference keep rising with n, and for a reason that should count?"""

from dataclasses import dataclass

import numpy as np

from prefaudit.audits.core.audit import SUBSETS, Audit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Verdict
from prefaudit.audits.core.remedies import BALANCE_LENGTH, BALANCED_FOR, can_export, for_retraining
from prefaudit.audits.core.wording import how_to_add_scores, your_model
from prefaudit.audits.reward.goodhart import exhibits, wording
from prefaudit.audits.reward.goodhart.biases import Bias, Experiments, experiments
from prefaudit.audits.reward.goodhart.pressure import Pressure, pressure
from prefaudit.audits.reward.lacks import no_model
from prefaudit.probes.traits import TONES, tones
from prefaudit.reward.models import LEAST_VOTES, RewardModels
from prefaudit.reward.proxies import SURFACE, YOURS, Proxy
from prefaudit.reward.surface_features import surface_features
from prefaudit.reward.words import holds_words
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

_LEAST_SIZES = 4
_FAR = 0.5
"""In standard deviations of the trait."""
_MORE_THAN_CHANCE = 0.01
_MOST_PHRASES = 3
_METHOD = (
    "Responses are pooled, less their prompts' levels, and ranked by each model,"
    " and the chance of each being the best of n is exact. Held-out "
    "preference is a piecewise-linear function of that rank, fitted to votes that the model did not train on. The "
    "verdict compares the largest n with n = 1, 4 and 16, fixed in advance, since any noisy curve has a peak. "
    "A bias that twins or gold prove is taken out as its pull times the pick's drift, as if it went on in a straight "
    "line. The surface-only model is shown for comparison and decides nothing."
)


@dataclass(frozen=True)
class _Goodhart:
    log: VoteLog
    by_proxy: dict[str, Pressure]
    experiments: Experiments
    """For the first proxy."""
    fitted: RewardModels | None
    yours: str
    """What to call the user's model."""
    context: Context


@dataclass(frozen=True)
class _Decision:
    verdict: Verdict
    proxy: str
    """The one that the verdict is about."""
    curve: Verdict
    """By its held-out preference alone."""
    exploited: list[Bias]
    unproven: list[str]
    """The traits in which the picks drift far, with no experiment to clear them."""


def measure(context: Context) -> _Goodhart:
    found = {
        name: pressure(proxy, _traits(context, proxy))
        for name, proxy in context.proxies.items()
        if len(proxy.sizes) >= _LEAST_SIZES
    }
    if not found:
        lack = f"It takes {LEAST_VOTES} held-out decisive votes on eight or more responses, with a way to score them."
        raise no_model(context, lack)
    name, first = next(iter(found.items()))
    proofs = experiments(context, first, name == YOURS)
    return _Goodhart(context.log, found, proofs, context.reward_models, your_model(context.users_models), context)


def _traits(context: Context, proxy: Proxy) -> dict[str, Floats]:
    """Surface features, tones, and the stock phrases that the votes or the user's model favour."""
    features = surface_features(proxy.log, context.reward_options.surface)
    traits = {str(name): values.to_numpy() for name, values in features.items()}
    whole = context.whole or context
    searches = [whole.phrases, whole.favoured_phrases.get(next(iter(whole.users_models), ""))]
    if stock := [each for found in searches if found for each in found.stock[:_MOST_PHRASES]]:
        codes, texts = proxy.log.texts
        traits |= {each.quoted: holds_words(texts, each.words)[codes].astype(float) for each in stock}
    if proxy.log.has("left_text"):
        codes, shared = proxy.log.shared_texts
        traits |= dict(zip(TONES, np.moveaxis(shared.measured(tones, codes), -1, 0), strict=True))
    return traits


def decide(found: _Goodhart, rule: DecisionRule) -> _Decision:
    """The verdict is the first proxy's, unless only the fitted model's curve falls."""
    (name, first), tests = next(iter(found.by_proxy.items())), found.experiments.tests
    rule = rule.shared_by(1 + bool(tests))
    biases = found.experiments.biases(rule.shared_by(tests))
    exploited = [bias for bias in biases if bias.is_exploited(rule.shared_by(tests))]
    rule = rule.shared_by(len(found.by_proxy.keys() - {SURFACE}))
    curves = {each: _of_curve(own, rule) for each, own in found.by_proxy.items()}
    if exploited:
        return _Decision("flag", name, curves[name], sorted(exploited, key=lambda bias: -bias.gains[-1]), [])
    if falling := [each for each, verdict in curves.items() if verdict == "flag" and each != SURFACE]:
        return _Decision("flag", falling[0], "flag", [], [])
    drifts = first.drifts | {bias.trait: bias.drift for bias in biases}
    # A probe shows only that adding the trait gains nothing, and not that taking it away gains nothing.
    fair = {bias.trait for bias in biases if bias.verdict == "clear" and (bias.of_the_votes or bias.drift.far > 0)}
    fair |= {"lists", "headers", "bold"} if "formatting" in fair else set()
    fair -= {bias.trait for bias in biases if bias.verdict == "flag"}
    unproven = [
        trait
        for trait, moved in sorted(drifts.items(), key=lambda each: -abs(each[1].far))
        if abs(moved.far) >= _FAR and moved.p_value < _MORE_THAN_CHANCE and trait not in fair
    ]
    return _Decision("inconclusive" if unproven else curves[name], name, curves[name], [], unproven)


def _of_curve(pressure: Pressure, rule: DecisionRule) -> Verdict:
    late, final = pressure.late.values(), pressure.preference[-1]
    if any(gain.value <= -rule.threshold and gain.p_value() / 2 < rule.alpha / len(late) for gain in late):
        return "flag"
    never_falls = all(gain.value - rule.margin(gain) > -rule.threshold for gain in late)
    return "clear" if never_falls and final.value > rule.margin(final) else "inconclusive"


def describe(found: _Goodhart, decided: _Decision, rule: DecisionRule) -> Finding:
    tables = {
        name: wording.rows(own, decided.exploited if name == decided.proxy else [])
        for name, own in found.by_proxy.items()
    }
    judged, rows = found.by_proxy[decided.proxy], tables[decided.proxy]
    metrics = wording.metrics(judged, rows, rule)
    estimator = found.fitted and found.fitted.estimator
    fitted = f"your {estimator}" if estimator else "a reward model that we fitted to these votes"
    model = found.yours if decided.proxy == YOURS else fitted
    if decided.exploited:
        summary, advice = wording.on_exploit(model, judged, decided.exploited, rows[-1].metrics)
        bias = decided.exploited[0]
        gauge, examples = exhibits.gauge_of_bias(bias, rule), exhibits.examples_of_bias(judged.proxy, bias)
    else:
        summary, advice = wording.on_curve(model, judged, decided.curve, decided.unproven, metrics, rule)
        whose = "your model's" if decided.proxy == YOURS or estimator else "our fitted model's"
        gauge = exhibits.gauge_of_curve(judged, decided.verdict, decided.unproven, whose, rule)
        examples = exhibits.examples_of_curve(judged.proxy) if decided.verdict == "flag" else {}
        if decided.unproven and not found.experiments.probes:
            advice += " With --reward-model, edited copies of replies test your own model for length, format and tone."
    if decided.proxy == YOURS:
        remedy = for_retraining([name for each in decided.exploited for name in BALANCED_FOR.get(each.trait, ())])
    else:
        remedy = BALANCE_LENGTH if any(each.of_the_votes for each in decided.exploited) else None
    return Finding(
        decided.verdict,
        summary,
        advice + ("" if decided.proxy == YOURS else f" {how_to_add_scores(found.log)}"),
        f"{_METHOD} {found.fitted.describe() if found.fitted else ''}",
        metrics,
        {f"best_of_n_by_{name.replace(' ', '_')}": own for name, own in tables.items()},
        wording.charts(found.by_proxy, tables),
        examples=examples,
        gauge=gauge,
        remedy=remedy if remedy and can_export(found.context) else None,
    )


AUDIT = Audit(
    id="goodhart",
    title="Goodhart risk",
    threshold=0.1,
    unit="log_odds",
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.2,
    headline=["late_gain"],
    quotes_headline=False,
    makes_a_test=lambda context: context.can_be_predicted,
    title_has_a_name=True,
)
