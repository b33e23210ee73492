"""One reward model's scores, set against the votes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from prefaudit.audits.core.context import Context
from prefaudit.audits.reward.model.reliance import Reliance, reliance
from prefaudit.probes.effects import Effect, edit_effects
from prefaudit.probes.traits import TONES, tones
from prefaudit.reward.gains import Baseline
from prefaudit.reward.models import LEAST_VOTES, RESPONSES_PER_FEATURE, sample
from prefaudit.reward.phrases import Phrases
from prefaudit.reward.proxies import Proxy
from prefaudit.reward.ridge import difference
from prefaudit.reward.surface_features import surface_features
from prefaudit.stats.accuracy import accuracy, credit
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.length import longer_wins
from prefaudit.stats.rates import mean, rate
from prefaudit.votes.arrays import Floats, distinct
from prefaudit.votes.log import VoteLog

_BINS = 10
_MOST_PHRASES = 5


@dataclass(frozen=True)
class BeyondSurface:
    mimicry: Estimate
    """How often surface features alone reproduce the model's pick."""
    skill: Estimate
    """How much more often a side wins for the part of its score that those features do not explain."""


@dataclass(frozen=True)
class Assessment:
    log: VoteLog
    gap: Floats
    """For each vote, left's score less right's."""
    right: Floats
    """For each vote: 1 if the model picked the winner, 0 if not, and a half for equal scores."""
    accuracy: Estimate
    by_length: dict[str, Estimate]
    """Its accuracy when the longer reply wins, and when the shorter does."""
    surface_accuracy: Estimate | None
    over_surface: Estimate | None
    beyond_surface: BeyondSurface | None
    reliance: dict[str, Reliance]
    may_be_content: list[str]
    """Any model overrates some words, which is no fault that a policy could use in every reply."""
    unscored_votes: int
    probes: dict[str, Effect]
    fitted_accuracy: float | None
    """Of the model that we fit to the texts, on held-out votes."""
    confidence: float | None
    """Its mean chance for its favourite, if the scores can be log-odds."""
    to_balance: dict[str, str]
    """For each trait that `export --balance` takes, its name there."""


def assess(context: Context, name: str, scores: Proxy) -> Assessment:
    log, gap = scores.log, scores.gaps
    right, longer = credit(gap, log.left_credit), longer_wins(log)
    features = surface_features(log, context.reward_options.surface)
    gaps = {str(feature): difference(values.to_numpy()) for feature, values in features.items()}
    marks = {feature: np.sign(values) for feature, values in gaps.items()}
    favoured = context.favoured_phrases.get(name)
    wording, may_be_content = _wording(log, favoured)
    phrases = {each.quoted: f"phrase:{each.typed}" for each in (favoured.found if favoured else ()) if each.is_whole}
    fitted = context.reward_models.decisive if context.reward_models and log.has("left_text") else None
    could_be_chances = ((scores.rewards >= 0) & (scores.rewards <= 1)).all()
    twins = context.probes.get(name)
    if twins is not None and context.whole:
        twins = twins[twins["vote"].isin(context.log.numbering)]
    return Assessment(
        log,
        gap,
        right,
        accuracy(gap, log),
        {
            side: rate(log, np.where(longer == won, right, np.nan))
            for side, won in (("longer", 1), ("shorter", 0))
            if (longer == won).any()
        },
        *_against_surface(context, log, right),
        _beyond_surface(log, gap, np.column_stack(list(gaps.values()))) if gaps else None,
        reliance(log, scores.rewards, marks | wording, [*gaps.values(), *_other_lengths(log)]),
        may_be_content,
        context.log.informative.votes - log.votes,
        {} if twins is None else edit_effects(twins, gap),
        accuracy(fitted.full.cross_fitted, fitted.log).value if fitted and fitted.log.votes >= LEAST_VOTES else None,
        None if could_be_chances else float(np.average(expit(np.abs(gap)), weights=log.weight)),
        {feature: feature for feature in gaps} | phrases,
    )


def _against_surface(context: Context, log: VoteLog, right: Floats) -> tuple[Estimate | None, Estimate | None]:
    """The surface-only model's held-out accuracy on the same votes, and the lead over it."""
    fitted = context.reward_models and context.reward_models.decisive
    if not fitted or not fitted.surface:
        return None, None
    shared = np.isin(fitted.log.numbering, log.numbering)
    if not shared.any():
        return None, None
    both, log_odds = fitted.log.select(shared), fitted.surface.cross_fitted[shared]
    return accuracy(log_odds, both), mean(both, right[log.places_of(both)] - credit(log_odds, both.left_credit))


def _beyond_surface(log: VoteLog, gap: Floats, features: Floats) -> BeyondSurface | None:
    """None where the responses are so few that their features would serve as names."""
    if distinct(log.responses.ravel()) < RESPONSES_PER_FEATURE * max(features.shape[1], _BINS):
        return None
    rows = log.places_of(sample(log))
    log, gap, features = log.select(rows), gap[rows], features[rows]
    picked = log.select(gap != 0)
    if picked.votes < LEAST_VOTES:
        return None
    picks = (gap[gap != 0] > 0).astype(float)
    mimic, votes = Baseline(picked, features[gap != 0], picks, by_side=False), Baseline(log, features)
    # Ranks make the scale of the scores immaterial.
    rest = votes.unexplained(np.sign(gap) * rankdata(np.abs(gap).round(9)) / len(gap))
    return BeyondSurface(rate(picked, credit(mimic.log_odds, picks)), votes.gain(np.sign(rest.round(9)))[0])


def _other_lengths(log: VoteLog) -> list[Floats]:
    """The surface features have length as a logarithm, and a bonus may as well be for each character."""
    return [np.nan_to_num(np.subtract(*log.numbers("length")))] if log.has("left_length") else []


def _wording(log: VoteLog, favoured: Phrases | None) -> tuple[dict[str, Floats], list[str]]:
    """Which side has each kind of wording, and those kinds that may be content."""
    if not log.has("left_text"):
        return {}, []
    codes, texts = log.shared_texts
    marks = dict(zip(TONES, np.sign(np.subtract(*texts.measured(tones, codes))).T, strict=True))
    if favoured is None:
        return marks, []
    rows, stock = log.places_of(favoured.log), favoured.stock
    others = [each for each in favoured.found if each.kind != "topic" and each.gain.value > 0 and each not in stock]
    own = {each.quoted: each.mark for each in (*stock[:_MOST_PHRASES], *others[:_MOST_PHRASES])}
    if stock[1:]:
        # Each of many wordings may be too rare to tell by itself.
        own["its favourite stock phrases"] = np.sign(sum(each.mark for each in stock))
    marks |= {name: np.bincount(rows, mark, len(log)).astype(float) for name, mark in own.items()}
    return marks, [each.quoted for each in others]
