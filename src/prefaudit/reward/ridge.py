"""The reward model: a ridge logistic regression on blocks of features, each with its own cross-validated penalty.

The audits train it on a log's texts, and `compare` and `plan` on simulated responses. A block is a matrix with a row
for each vote's left side and then a row for each right side.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from prefaudit.reward.logistic import fit_graded, fit_logistic
from prefaudit.stats.grades import Grades
from prefaudit.votes.arrays import Floats, Ints, Mask

_TUNING_FOLDS = 3
_WELL_FILLED = 0.2
_PRIOR_SDS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)

Predictor = Callable[[Any], Floats]
"""From differences between two responses' features to the log-odds that the first wins."""
Learner = Callable[[Any, Floats, Floats], Predictor]
"""From such differences, their outcomes and their weights."""


def difference(sides: Any) -> Any:
    """Left minus right."""
    votes = sides.shape[0] // 2
    return sides[:votes] - sides[votes:]


def compact(design: Any) -> Any:
    """A well-filled matrix is quicker to fit as an array."""
    return design.toarray() if design.nnz > _WELL_FILLED * design.shape[0] * design.shape[1] else design


def _linear(coefficients: Floats, design: Any) -> Floats:
    return design @ coefficients


@dataclass(frozen=True)
class Outcomes:
    """One entry for each vote."""

    left_credit: Floats
    weight: Floats
    bucket: Ints
    """Votes in one bucket are held out together."""
    grades: Grades | None = None
    slope: float = 0.0
    """Of the grades on the winner's lead. At zero they have no say."""

    def take(self, rows: Mask | Ints) -> "Outcomes":
        grades = self.grades and self.grades.take(rows)
        return Outcomes(self.left_credit[rows], self.weight[rows], self.bucket[rows], grades, self.slope)

    def train(self, design: Any, among: Mask, learner: Learner | None = None) -> Predictor:
        """By logistic regression, unless another `learner` is given. That one sees no grades."""
        used = np.flatnonzero(among & (self.left_credit != 0.5))
        votes = design[used], self.left_credit[used], self.weight[used]
        if learner:
            return learner(*votes)
        if self.grades and self.slope:
            return partial(_linear, fit_graded(*votes, self.grades.take(used), self.slope))
        return partial(_linear, fit_logistic(*votes))

    def cross_fit(self, design: Any, folds: int, learner: Learner | None = None) -> Floats:
        """Each vote's log-odds, from a model that was trained without its fold."""
        log_odds = np.zeros(len(self.weight))
        for fold in np.unique(self.bucket % folds):
            tested = self.bucket % folds == fold
            log_odds[tested] = self.train(design, ~tested, learner)(design[np.flatnonzero(tested)])
        return log_odds

    def log_loss(self, log_odds: Floats) -> float:
        return float(self.weight @ np.logaddexp(0, (1 - 2 * self.left_credit) * log_odds))


def typical_gap(block: Any) -> float:
    """How far apart a pair's two rows are. Divided by this, every block suits one range of priors."""
    return float(np.sqrt(2 * difference(block).power(2).sum() / max(1, block.shape[0])))


@dataclass(frozen=True, eq=False)
class RewardModel:
    """Which blocks are used, and at what scale. Scaling a block up is the same as penalising it less."""

    outcomes: Outcomes
    tuning: Mask
    """The votes that have a say in the penalties."""
    is_smooth: bool = False
    """Whether a penalty may lie between those that were tried. Two arms of a study must not differ by a jump."""
    scales: dict[str, float] = field(default_factory=dict)
    features: Any = None
    """The scaled blocks, side by side."""
    loss: float = np.inf

    def with_block(self, name: str, block: Any, least_gain: float = 0.0) -> "RewardModel":
        """At the scale that cross-validates best, or not at all if the log-likelihood gains less than `least_gain`."""
        block = sparse.csr_array(block)
        if not (gap := typical_gap(block)):
            return self
        rows = np.flatnonzero(self.tuning & (self.outcomes.left_credit != 0.5))
        outcomes, unit = self.outcomes.take(rows), self.with_fixed_block(name, block, 1 / gap).features
        design = unit[rows] - unit[rows + len(self.tuning)]
        is_new = design.indices >= unit.shape[1] - block.shape[1]
        del unit
        # For a later block, leaving it out stands in for the tightest prior.
        losses = [self.loss] if self.scales else []
        for prior_sd in _PRIOR_SDS[len(losses) :]:
            entries = design.data * np.where(is_new, prior_sd, 1)
            scaled = sparse.csr_array((entries, design.indices, design.indptr), design.shape)
            losses.append(outcomes.log_loss(outcomes.cross_fit(compact(scaled), _TUNING_FOLDS)))
            if losses[1:] and losses[-1] >= losses[-2]:
                break
        best = int(np.argmin(losses))
        if self.scales and (not best or losses[best] > self.loss - least_gain):
            return self
        prior_sd = _between_steps(losses, best) if self.is_smooth else _PRIOR_SDS[best]
        return replace(self.with_fixed_block(name, block, prior_sd / gap), loss=losses[best])

    def with_fixed_block(self, name: str, block: Any, prior_sd: float) -> "RewardModel":
        scaled = sparse.csr_array(block) * prior_sd
        features = sparse.hstack([self.features, scaled], format="csr") if self.scales else scaled
        return replace(self, scales=self.scales | {name: prior_sd}, features=features)

    def with_grades(self) -> "RewardModel":
        """Trained on the grades too, if it then predicts better who wins held-out votes. This is the last step."""
        rows = np.flatnonzero(self.tuning & (self.outcomes.left_credit != 0.5))
        plain = self.outcomes.take(rows)
        if not (self.scales and plain.grades and plain.grades.weight.any()):
            return self
        design = compact(self.features[rows] - self.features[rows + len(self.tuning)])
        log_odds = plain.cross_fit(design, _TUNING_FOLDS)
        slope = plain.grades.slope((2 * plain.left_credit - 1) * log_odds)
        if not slope.is_shown:
            return self
        loss = plain.log_loss(replace(plain, slope=slope.value).cross_fit(design, _TUNING_FOLDS))
        if loss >= plain.log_loss(log_odds):
            return self
        return replace(self, outcomes=replace(self.outcomes, slope=slope.value), loss=loss)

    def rewards(self, blocks: Mapping[str, Any]) -> Floats:
        """For other responses, after training on every vote. `blocks` has their features under the same names."""
        if not self.scales:
            return np.zeros(next(iter(blocks.values())).shape[0])
        predict = self.outcomes.train(difference(self.features), np.ones(len(self.tuning), dtype=bool))
        return predict(sparse.hstack([blocks[name] * scale for name, scale in self.scales.items()], format="csr"))


def _between_steps(losses: list[float], best: int) -> float:
    """The lowest point of the parabola through the best prior and its two neighbours, on a log scale."""
    if not 0 < best < len(losses) - 1:
        return _PRIOR_SDS[best]
    near = np.log(_PRIOR_SDS[best - 1 : best + 2])
    curvature, slope, _ = np.polyfit(near, np.array(losses[best - 1 : best + 2]) - losses[best], 2)
    return float(np.exp(-slope / (2 * curvature)))
