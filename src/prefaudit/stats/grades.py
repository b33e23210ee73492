"""What the grade of a win, such as "much better", says about the winner's lead.

    P(grade k | who won)  is proportional to  exp(habit[annotator, k] + k * slope * lead)

The lead is the winner's log-odds of winning. This is an adjacent-categories logit model of the grade alone. It
multiplies the usual likelihood of who won, so the lead keeps its unit, and at a slope of zero the grades have no say.
Each annotator has their own habits, so whoever always gives one grade has none either.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri

from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, joint_codes, quantile_bins
from prefaudit.votes.log import VoteLog
from prefaudit.votes.strength import strength_of

_MOST_LEVELS = 5
_VOTES_FOR_OWN_HABITS = 20
_STEEPEST = 5.0
"""Grades that were computed from the leads would have an infinite slope."""
_SIGNIFICANT = float(ndtri(0.99))


@dataclass(frozen=True)
class Slope:
    value: float
    z: float
    residual: Floats
    """For each vote, its level less the expected one."""
    variance: Floats
    """Of each vote's level."""
    lead: Floats
    """About the mean of the votes that share its habits, weighted by that variance."""

    @property
    def is_shown(self) -> bool:
        """Whether stronger grades go with larger leads, at the 1% level."""
        return self.z > _SIGNIFICANT


@dataclass(frozen=True, eq=False)
class Grades:
    """One entry for each vote."""

    level: Ints
    """From 0 for the weakest grade."""
    annotator: Ints
    weight: Floats
    """Zero for a tie, and for a vote without a grade."""

    @classmethod
    def of(cls, strength: Floats, annotator: Ints, weight: Floats) -> "Grades | None":
        """Only the order of `strength` is used. None unless it differs between votes that have weight."""
        graded = np.isfinite(strength) & (weight > 0)
        if not graded.any() or not np.ptp(strength[graded]):
            return None
        level = np.zeros(len(weight), dtype=np.int64)
        level[graded] = joint_codes(strength[graded])
        if distinct(level) > _MOST_LEVELS:
            level[graded] = quantile_bins(strength[graded], weight[graded], _MOST_LEVELS)
        return cls(level, annotator, weight * graded)

    @classmethod
    def of_log(cls, log: VoteLog, weight: Floats) -> "Grades | None":
        return cls.of(strength_of(log), log.annotator, weight * log.decisive) if log.has("strength") else None

    def take(self, rows: Mask | Ints) -> "Grades":
        return Grades(self.level[rows], self.annotator[rows], self.weight[rows])

    @cached_property
    def grader(self) -> Ints:
        """Whose habits a vote follows. Annotators with few grades share one set."""
        has_own = np.bincount(self.annotator, self.weight) >= _VOTES_FOR_OWN_HABITS
        return joint_codes(np.where(has_own[self.annotator], self.annotator, -1))

    @cached_property
    def _counts(self) -> Floats:
        """A row for each level, and a column for each grader."""
        counts = np.zeros((self.level.max() + 1, self.grader.max() + 1))
        np.add.at(counts, (self.level, self.grader), self.weight)
        return counts

    @property
    def habits(self) -> int:
        """How many parameters `loss` takes."""
        return self._counts.size

    def _chances(self, tilt: Floats, habits: Floats) -> Floats:
        """A row for each level. Habits are departures from a grader's own shares, in about standard errors."""
        counts = self._counts
        logits = np.log(counts + 1e-100) + habits.reshape(counts.shape) / np.sqrt(counts + 1)
        logits = logits.take(self.grader, axis=1) + np.arange(len(counts))[:, None] * tilt
        odds = np.exp(logits - logits.max(axis=0))
        return odds / odds.sum(axis=0)

    def loss(self, tilt: Floats, habits: Floats) -> tuple[float, Floats, Floats]:
        """The negative log-likelihood, and its gradients by each vote's `slope * lead` and by the habits."""
        chances, counts = self._chances(tilt, habits), self._counts
        own = np.take_along_axis(chances, self.level[None], axis=0)[0]
        expected = np.array([np.bincount(self.grader, self.weight * row) for row in chances])
        return (
            float(-self.weight @ np.log(np.maximum(own, 1e-300))),
            self.weight * (np.arange(len(counts)) @ chances - self.level),
            ((expected - counts) / np.sqrt(counts + 1)).ravel(),
        )

    def slope(self, lead: Floats) -> Slope:
        """By maximum likelihood, and never below zero. The leads must owe nothing to these grades."""
        lead = self._centred(lead, self.weight)
        unit = 1 / np.sqrt(self.weight @ lead**2 + 1)

        def objective(parameters: Floats) -> tuple[float, Floats]:
            loss, by_tilt, by_habit = self.loss(parameters[0] * unit * lead, parameters[1:])
            return loss, np.append(unit * by_tilt @ lead, by_habit)

        start, bounds = np.zeros(1 + self.habits), [(0, _STEEPEST / unit), *[(None, None)] * self.habits]
        best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-3})
        value = float(best.x[0] * unit)
        chances, levels = self._chances(value * lead, best.x[1:]), np.arange(len(self._counts))
        mean = levels @ chances
        variance = np.maximum(levels**2 @ chances - mean**2, 0)
        z = np.sqrt(2 * max(0.0, objective(start)[0] - best.fun))
        return Slope(value, float(z), self.level - mean, variance, self._centred(lead, self.weight * variance))

    def _centred(self, values: Floats, weight: Floats) -> Floats:
        means = np.bincount(self.grader, weight * values) / np.maximum(np.bincount(self.grader, weight), 1e-300)
        return values - means[self.grader]
