"""How far a model's scores overrate a trait, such as length or a phrase.

A good model picks its favourite more often than the labellers do, so counting picks would accuse it. Its scores are
instead turned into chances. Their scale is learnt from the part of each score that the traits do not explain: a scale
fitted to whole scores shrinks to fit a bonus for a trait, and hides it the better the larger it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit, logit

from prefaudit.reward.logistic import fit_logistic
from prefaudit.reward.models import sample
from prefaudit.reward.phrases import FEWEST_PAIRS
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.rates import mean, win_share
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

_PRIOR_SD = 3.0
_MOST_ROWS = 30_000
_OUTLYING = 4.0
"""As a multiple of the 90th percentile."""
_SHOWN = 0.01
_BETTER_FIT = 3.0
"""The gain in log-likelihood from which scores are not taken as they are."""
_EDGE = 1e-7
"""About the precision of a probability in 32 bits."""


@dataclass(frozen=True)
class Reliance:
    """Where one side has more of a trait: how often the model expects that side to win, and how often it does."""

    expected: float
    actual: float
    picks: Estimate
    error: Estimate
    """Expected less actual."""
    error_of_picks: Estimate
    """The same if the model were sure of every pick, which no scale can exceed."""
    has_scale: bool
    """Whether the rest of the score is shown to predict the votes. If not, `expected` may be far too near a half."""
    share: float
    """Of the votes, those where the trait differs."""
    misled: Mask
    """The votes where the model went with its taste for the trait, and the voter did not."""

    @property
    def lean(self) -> float:
        return self.expected - 0.5

    @property
    def overshoot(self) -> Estimate:
        """The error, in the direction in which the model leans."""
        return self.error.scaled(math.copysign(1, self.lean))

    @property
    def excess(self) -> Estimate:
        """The part of that which is the model's own taste: to miss what the votes reward is not to punish it."""
        return self.overshoot.shifted(min(0, abs(self.lean) - self.overshoot.value))

    @property
    def overrating(self) -> Estimate:
        """How far it rates the trait above the votes, or else marks it down beyond both them and indifference."""
        return self.excess if self.is_too_harsh else self.error

    @property
    def is_too_harsh(self) -> bool:
        return self.lean < 0 and self.error.value < 0


def reliance(log: VoteLog, rewards: Floats, marks: dict[str, Floats], amounts: Sequence[Floats]) -> dict[str, Reliance]:
    """`marks` say which side has more of each trait, and `amounts` by how much, for those that have a size."""
    marks = {name: mark for name, mark in marks.items() if log.count(mark != 0) >= FEWEST_PAIRS}
    if not marks:
        return {}
    rows = log.places_of(some := sample(log, _MOST_ROWS))
    traits = np.column_stack([each[rows] for each in (*marks.values(), *amounts)])
    traits = traits / np.maximum(np.sqrt(np.average(traits**2, axis=0, weights=some.weight)), 1e-12)
    gap, *others = _readings(rewards)
    if others:
        gaps = [gap, *others]
        fits = [_log_likelihood(some, each[rows], traits) for each in gaps]
        gap = gaps[np.argmax(fits)] if max(fits) > fits[0] + _BETTER_FIT else gap
    scale = _scale(some, gap[rows], traits)
    has_scale = scale.value > 0 and scale.p_value() < _SHOWN
    scale = scale if has_scale else _scale(some, gap[rows], np.zeros((len(rows), 1)))
    step = 2 * scale.se if math.isfinite(scale.se) else 0.0
    chance, *bounds = (expit(max(0, scale.value + by) * gap) for by in (0, -step, step))
    picked, found = (np.sign(gap) + 1) / 2, {}
    for name, mark in marks.items():
        differs = mark != 0
        expected, actual, *ends = (
            0.5 + float(np.average((mark * (each - 0.5))[differs], weights=log.weight[differs]))
            for each in (chance, log.left_credit, *bounds)
        )
        error, of_picks = (
            mean(log, np.where(differs, mark * (each - log.left_credit), np.nan)) for each in (chance, picked)
        )
        # Chances level off, so the scale's own error is carried through as a secant and not as a derivative.
        extra = max(abs(end - expected) for end in ends) / 2
        error = replace(
            error,
            independent_se=math.hypot(error.independent_se, extra),
            clustered_se=math.hypot(error.clustered_se, extra),
        )
        picks = win_share(log, np.where(differs, 0.5 + mark * (picked - 0.5), np.nan))
        misled = (gap * (log.left_credit - 0.5) < 0) & (mark * gap * (expected - 0.5) > 0)
        share = log.count(differs) / log.votes
        found[name] = Reliance(expected, actual, picks, error, of_picks, has_scale, share, misled)
    return found


def _readings(rewards: Floats) -> list[Floats]:
    """The gaps as given and, where the scores may be probabilities or odds, with that undone: it would hide a bonus."""
    readings = [rewards]
    if (rewards >= 0).all():
        readings += [logit(rewards.clip(_EDGE, 1 - _EDGE))] if (rewards <= 1).all() else []
        readings += [np.log(rewards)] if rewards.all() else []
    return [left - right for left, right in readings]


def _log_likelihood(log: VoteLog, gap: Floats, traits: Floats) -> float:
    design = np.column_stack([gap / max(np.abs(gap).mean(), 1e-12), traits])
    log_odds = design @ fit_logistic(design, log.left_credit, log.weight.astype(float), _PRIOR_SD)
    return float(log.weight @ (log.left_credit * log_expit(log_odds) + (1 - log.left_credit) * log_expit(-log_odds)))


def _scale(log: VoteLog, gap: Floats, traits: Floats) -> Estimate:
    """The log-odds that one unit of score is worth in the votes, where the traits are held equal."""
    weight = log.weight.astype(float)
    # A few wild scores, or a bonus on replies that no trait marks, would set the scale for all the rest.
    for _ in range(2):
        rest = _unexplained(gap, traits, weight)
        weight = log.weight * (np.abs(rest) <= _OUTLYING * np.quantile(np.abs(rest), 0.9))
    rest = _unexplained(gap, traits, weight)
    size = math.sqrt(np.average(rest**2, weights=weight))
    if size <= 1e-6 * np.abs(gap[weight > 0]).mean():
        return Estimate(0.0, math.inf)
    design = np.column_stack([rest / size, traits])
    fitted = fit_logistic(design, log.left_credit, weight, _PRIOR_SD)
    chance = expit(design @ fitted)
    information = design.T @ (design * (weight * chance * (1 - chance))[:, None]) + np.eye(len(fitted)) / _PRIOR_SD**2
    influence = design @ np.linalg.inv(information)[0] * (log.left_credit - chance) * (weight > 0) * log.votes
    return replace(mean(log, influence), value=float(fitted[0])).scaled(1 / size)


def _unexplained(gap: Floats, traits: Floats, weight: Floats) -> Floats:
    weighted = traits * weight[:, None]
    return gap - traits @ (np.linalg.pinv(weighted.T @ traits, rcond=1e-10, hermitian=True) @ (gap @ weighted))
