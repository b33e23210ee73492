"""How much more of its pairs an item wins under a judge than under a panel that voted on the same pairs.

A judge that is sharper than the panel lifts every strong item, and one that likes length or a side lifts the items that
have it. What these habits add to the panel's votes is fitted on the pairs without the item, and taken from its gap.

The panel's votes are noisy, so a regression on them would understate sharpness and leave the best item looking
favoured. The items' scores on the other prompts are therefore an instrument for them. Sharpness is fitted in two shapes
that lie either side of real ones: a stretch of shares, and a stretch of log-odds.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from prefaudit.reward.logistic import fit_logistic
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import jackknife
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes, sum_by
from prefaudit.votes.clusters import ENOUGH_UNITS, by_annotator_and_content, by_content
from prefaudit.votes.log import VoteLog

_SCORE_SD = 3.0
_RIDGE = 0.5
"""Where the other pairs say nothing of a habit, its size is taken as 0, give or take 1, and the interval widens."""
_STRONG_INSTRUMENT = 4.0
"""In standard errors. A weaker one would understate sharpness as a plain regression does."""
_MOST_OTHER_ROWS = 20_000
_LARGEST_LOG_RATIO = 2.0


@dataclass(frozen=True)
class Gap:
    """An item's share of wins under the judge, less that under the panel."""

    pairs: int
    panel_share: float
    raw: Estimate
    beyond_sharpness: list[Estimate]
    beyond_habits: list[Estimate]
    """Beyond length and position too."""

    @property
    def estimates(self) -> list[Estimate]:
        return [self.raw, *self.beyond_sharpness, *self.beyond_habits]

    @property
    def unexplained(self) -> Estimate:
        """The reading that is kindest to the judge."""
        return min(self.estimates[1:], key=lambda each: abs(each.value))


class Matched:
    """The panel's votes on the pairs that the judge saw too. Votes run from -1 to 1, for the pair's first response."""

    def __init__(self, log: VoteLog, judge: Mask, panel: Mask) -> None:
        pair, vote = log.response_pair, 2 * log.first_credit - 1
        side = np.where(log.first_is_left, 1.0, -1.0) * log.shown
        seen = np.bincount(pair, log.weight * judge)
        rows = panel & (seen[pair] > 0) & (log.items[0] != log.items[1])
        judged, judged_side = (np.bincount(pair, log.weight * judge * each)[pair[rows]] for each in (vote, side))
        judged, judged_side = judged / seen[pair[rows]], judged_side / seen[pair[rows]]
        self.items, self._responses = (
            np.where(log.first_is_left, sides, sides[::-1])[:, rows] for sides in (log.items, log.responses)
        )
        if not rows.any():
            return
        log, self._vote = log.select(rows), vote[rows]
        self._pair, self._difference = log.response_pair, judged - self._vote
        self._clusters = by_content(log) if log.by_judge.all() else by_annotator_and_content(log)
        # Each pair counts once, and each voter once within it, however often they were asked.
        weight = log.weight / np.bincount(log.annotator_and_pair, log.weight)[log.annotator_and_pair]
        self._weight = weight / np.bincount(self._pair, weight)[self._pair]

        (unit,) = by_content(log).ways.values()
        expected, self._instrument = _expected_votes(self.items, self._vote, self._weight, unit)
        left, right = np.log1p(np.maximum(log.numbers("length"), 0))
        longer = np.nan_to_num(np.where(log.first_is_left, left - right, right - left))
        cues = np.array([judged_side, side[rows], longer.clip(-_LARGEST_LOG_RATIO, _LARGEST_LOG_RATIO)])
        damped = cues * (1 - self._instrument**2)
        curved = _stretch(expected) + _slope_of_stretch(expected) * (self._vote - expected)
        self._shapes = [
            (np.vstack([self._vote, cues]).T, np.vstack([self._instrument, cues]).T),
            (np.vstack([curved, damped]).T, np.vstack([_stretch(self._instrument), damped]).T),
        ]

    def gap(self, item: int, without: Collection[int] = ()) -> Gap | None:
        """On the pairs that have none of the items `without`. None if too few of the item's responses are left."""
        kept = ~np.isin(self.items, list(without)).any(axis=0)
        is_item = (self.items == item) & kept
        if distinct(self._responses[is_item]) < ENOUGH_UNITS:
            return None
        sign = 1.0 * is_item[0] - is_item[1]
        other = kept & (sign == 0)
        rows = np.flatnonzero((sign != 0) | (other & (self._pair % (1 + other.sum() // _MOST_OTHER_ROWS) == 0)))
        sign, weight, difference = sign[rows], self._weight[rows], self._difference[rows]
        own, other_weight = weight * np.abs(sign), weight * (sign == 0)
        # A vote runs over twice the range of a share.
        mean = sign * weight / (2 * own.sum())
        is_strong = self._is_strong(rows, other_weight)
        unfitted = 0.0 if is_strong else self._reach_of_sharpness(rows, mean)

        fits = []
        for habits in (0, 1, 4):
            for regressors, instruments in self._shapes if habits else self._shapes[:1]:
                x, z = regressors[rows, :habits], instruments[rows, :habits] * other_weight[:, None]
                z[:, :1] *= is_strong
                inverse = np.linalg.inv(z.T @ x + _RIDGE * np.eye(habits))
                residual = difference - x @ (inverse @ (z.T @ difference))
                value, leverage = mean @ residual, mean @ x @ inverse
                influence = mean * (residual - 2 * value * sign) - z @ leverage * residual
                doubt = max(_RIDGE * float(np.linalg.norm(leverage)), unfitted if habits else 0.0)
                fits.append((value, influence, doubt))
        influences = np.column_stack([influence for _, influence, _ in fits])

        def shifts(codes: Ints) -> Floats:
            return sum_by(codes, influences) / np.maximum(1 - np.bincount(codes, own) / own.sum(), 1e-9)[:, None]

        spread = jackknife(shifts, self._clusters.take(rows), own, len(fits))
        # One more pair at odds with the rest keeps a short run of equal answers from looking certain.
        independent = np.sqrt(np.square(sum_by(self._pair[rows], influences)).sum(axis=0) + own.sum() ** -2)
        raw, *adjusted = (
            _widened(spread.estimate(index, value, independent[index]), doubt)
            for index, (value, _, doubt) in enumerate(fits)
        )
        return Gap(round(own.sum()), 0.5 + mean @ self._vote[rows], raw, adjusted[:2], adjusted[2:])

    def _is_strong(self, rows: Ints, weight: Floats) -> bool:
        by_pair = np.bincount(self._pair[rows], weight * self._instrument[rows] * self._vote[rows])
        return bool(by_pair.sum() > _STRONG_INSTRUMENT * np.linalg.norm(by_pair))

    def _reach_of_sharpness(self, rows: Ints, mean: Floats) -> float:
        """A standard error for what sharpness adds where it cannot be fitted. It is vast if the panel guesses."""
        vote, weight = self._vote[rows], self._weight[rows]
        judged = vote + self._difference[rows]
        by_pair = np.bincount(self._pair[rows], weight * judged * vote)
        # The reverse regression, of the panel on the judge, bounds the stretch from above.
        most = weight @ judged**2 / max(by_pair.sum() - 2 * np.linalg.norm(by_pair), 1e-3)
        return float(most / 2 * math.hypot(mean @ vote, np.linalg.norm(mean * vote)))


def _expected_votes(items: Ints, vote: Floats, weight: Floats, unit: Ints) -> tuple[Floats, Floats]:
    """From Bradley-Terry scores, and from the same after one Newton step that deletes the vote's own `unit`."""
    pairing = joint_codes(*items)
    first, second = items[:, first_rows(pairing)]
    identity = sparse.eye_array(items.max() + 1, format="csr")
    design = identity[first] - identity[second]
    wins_and_losses = np.concatenate(
        [np.bincount(pairing, weight * (1 + way * vote) / 2) for way in (1, -1)], dtype=float
    )
    scores = fit_logistic(
        sparse.vstack([design, design]), np.repeat([1.0, 0.0], len(first)), wins_and_losses, _SCORE_SD
    )
    lead = scores[items[0]] - scores[items[1]]
    expected = np.tanh(lead / 2)

    item, cell = items.ravel(), joint_codes(items.ravel(), np.tile(unit, 2))
    surprise, curvature = weight * (vote - expected) / 2, np.tile(weight * (1 - expected**2) / 4, 2)
    information = np.bincount(item, curvature)[item] - np.bincount(cell, curvature)[cell] + _SCORE_SD**-2
    owed = (np.bincount(cell, np.concatenate([surprise, -surprise]))[cell] / information).reshape(2, -1)
    return expected, np.tanh((lead - owed[0] + owed[1]) / 2)


def _stretch(vote: Floats) -> Floats:
    """What doubling the log-odds adds to an expected vote."""
    return vote * (1 - vote**2) / (1 + vote**2)


def _slope_of_stretch(vote: Floats) -> Floats:
    return (1 - 4 * vote**2 - vote**4) / (1 + vote**2) ** 2


def _widened(estimate: Estimate, doubt: float) -> Estimate:
    return replace(
        estimate,
        independent_se=math.hypot(estimate.independent_se, doubt),
        clustered_se=math.hypot(estimate.clustered_se, doubt),
    )
