"""One reward model's scores, set against the votes."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from prefaudit.audits.core.context import Context
from prefaudit.probes.effects import Effect, edit_effects
from prefaudit.probes.traits import TONES, tones
from prefaudit.reward.gains import Baseline
from prefaudit.reward.models import LEAST_VOTES, RESPONSES_PER_FEATURE, sample
from prefaudit.reward.phrases import FEWEST_PAIRS, Phrases
from prefaudit.reward.proxies import Proxy
from prefaudit.reward.ridge import difference
from prefaudit.reward.surface_features import surface_features
from prefaudit.stats.accuracy import accuracy, credit
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.length import longer_wins
from prefaudit.stats.rates import mean, rate
from prefaudit.votes.arrays import Floats, Mask, distinct, quantile_bins
from prefaudit.votes.log import VoteLog

_BINS = 10
_MOST_PHRASES = 5


@dataclass(frozen=True)
class Reliance:
    """On the votes where one side has more of a feature: how often the model expects it to win, and how often it does.

    A good model picks its favourite more often than the labellers do, so counting picks would accuse it. The scores are
    instead turned into the chances that fit the votes best.
    """

    expected: float
    actual: float
    picks: float
    excess: Estimate
    """How much further from a half the model's expectation lies than the votes go, in the model's direction."""
    share: float
    """Of the votes, those where the feature differs."""
    misled: Mask
    """The votes where the model went with the feature, and the voter did not."""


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


def assess(context: Context, name: str, scores: Proxy) -> Assessment:
    log, gap = scores.log, scores.gaps
    right, longer = credit(gap, log.left_credit), longer_wins(log)
    features = surface_features(log, context.reward_options.surface)
    gaps = {str(feature): difference(values.to_numpy()) for feature, values in features.items()}
    marks = {feature: np.sign(values) for feature, values in gaps.items()}
    wording, may_be_content = _wording(log, context.favoured_phrases.get(name))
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
        _reliance(log, gap, right, marks | wording),
        may_be_content,
        context.log.informative.votes - log.votes,
        {} if twins is None else edit_effects(twins, gap),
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


def _reliance(log: VoteLog, gap: Floats, right: Floats, marks: dict[str, Floats]) -> dict[str, Reliance]:
    bins = quantile_bins(np.abs(gap).round(9), log.weight, min(_BINS, 1 + log.votes // LEAST_VOTES))
    sureness = (np.bincount(bins, log.weight * right) / np.bincount(bins, log.weight))[bins]
    chance, found = 0.5 + np.sign(gap) * (sureness - 0.5), {}
    for name, mark in marks.items():
        if log.count(differs := mark != 0) >= FEWEST_PAIRS:
            expected, actual, picks = (
                0.5 + float(np.average((mark * (each - 0.5))[differs], weights=log.weight[differs]))
                for each in (chance, log.left_credit, (np.sign(gap) + 1) / 2)
            )
            error = mean(log, np.where(differs, np.sign(expected - 0.5) * mark * (chance - log.left_credit), np.nan))
            # Missing what the labellers reward is no reliance on its opposite.
            excess = error.shifted(min(0, abs(expected - 0.5) - error.value))
            misled = (right == 0) & (mark * gap * (expected - 0.5) > 0)
            found[name] = Reliance(expected, actual, picks, excess, log.count(differs) / log.votes, misled)
    return found
