"""How a pilot's annotators used its scale.

The voting model sees only sides. From its draws, grades are simulated on the pilot's own votes, with cuts that give the
pilot's share of each grade. The simulations kept are those in which people differ as much, and grades say as much about
the evidence for a side, as in the pilot. This is approximate Bayesian computation with a regression adjustment, after
Beaumont, Zhang and Balding (2002).
"""

import numpy as np
from scipy.special import expit, logit

from prefaudit.simulator.schema import FormAssumptions, FormHabits
from prefaudit.simulator.schema.section import limits
from prefaudit.studies.fit.pilot import LEAST_OVERLAP, PilotLog
from prefaudit.studies.fit.posterior import Posterior
from prefaudit.votes.arrays import Floats, Ints, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.strength import strength_of

MOST_GRADES = 3
_ROUNDS, _SIMULATIONS, _KEPT = 2, 600, 150
_MOST_SD = 2.0
_LEAST_ROOM = 0.1
"""Round the first estimates, so that the second round has a range to search even where they are all at a limit."""


def strength_ranks(log: VoteLog) -> Ints:
    """Each vote's place among the strengths that sides were given, from 1; 0 for a tie or a vote without one."""
    strength, ranks = strength_of(log), np.zeros(len(log), dtype=np.int64)
    graded = log.decisive & np.isfinite(strength)
    ranks[graded] = 1 + np.unique(strength[graded], return_inverse=True)[1]
    return ranks


def grades_of(log: VoteLog) -> Ints:
    """The ranks, with a finer scale merged into three grades that are as even as they can be."""
    ranks = strength_ranks(log)
    if ranks.max(initial=0) <= MOST_GRADES:
        return ranks
    below = np.cumsum(np.bincount(ranks)[1:]) / np.count_nonzero(ranks)
    first = int(np.abs(below[:-2] - 1 / 3).argmin())
    second = first + 1 + int(np.abs(below[first + 1 : -1] - (1 + below[first]) / 2).argmin())
    return np.digitize(ranks, [1, first + 2, second + 2])


def fit_grades(pilot: PilotLog, posterior: Posterior, rng: np.random.Generator) -> dict[str, Floats]:
    """Draws by the scenario's names, from honest annotators' ordinary votes; none if too few have a grade."""
    log, used = pilot.log, pilot.used
    grades, who = grades_of(log)[used], log.annotator[used]
    rows = (grades > 0) & pilot.is_work[used] & (posterior.honest[who] > 0.5)
    if rows.sum() < LEAST_OVERLAP or np.ptp(grades[rows]) == 0:
        return {}
    for_side = (2 * log.left_credit[used] - 1)[rows]
    model = _Grading(
        grades[rows], int(grades.max()), joint_codes(who[rows]), posterior.log_odds[:, rows] * for_side, rng
    )
    free = np.array([pilot.has_panel, pilot.has_overlap or pilot.is_arena])
    usual = np.array([FormHabits().grade_sd * pilot.has_panel, FormAssumptions().grade_noise])
    widest = box = np.where(free, np.array([(0, _MOST_SD), limits(FormAssumptions, "grade_noise")]).T, usual)
    for _ in range(_ROUNDS):
        spreads = rng.uniform(box[0], box[1], (_SIMULATIONS, 2))
        cuts, distances = map(np.array, zip(*(model.simulate(*each) for each in spreads), strict=True))
        distances = distances[:, free] / (distances[:, free].std(axis=0) + 1e-9)
        nearest = np.argsort(np.square(distances).sum(axis=1), kind="stable")[:_KEPT]
        # Variances, and not SDs, move the statistics in a straight line near zero.
        kept, design = np.column_stack([spreads**2, cuts])[nearest], distances[nearest]
        slopes = np.linalg.lstsq(design - design.mean(axis=0), kept - kept.mean(axis=0), rcond=None)[0]
        draws = kept - design @ slopes
        found = np.clip(np.sqrt(np.maximum(draws[:, :2], 0)), *widest)
        box = np.clip(np.quantile(found, [0, 1], axis=0) + np.outer([-1, 1], found.std(axis=0) + _LEAST_ROOM), *widest)
    values = {"grade_margin": np.exp(draws[:, 2:].mean(axis=1))}
    values |= {"middle_grade": np.exp(draws[:, 3] - draws[:, 2])} if draws.shape[1] > 3 else {}
    values |= {name: found[:, place] for place, name in enumerate(("grade_sd", "grade_noise")) if free[place]}
    return {name: each[:, None] for name, each in values.items()}


class _Grading:
    def __init__(self, grades: Ints, top: int, who: Ints, log_odds: Floats, rng: np.random.Generator) -> None:
        """`log_odds` has a row for each draw, and is for the side that was picked."""
        self._who, self._votes, self._log_odds, self._rng = who, np.bincount(who), log_odds, rng
        self._chance, self._evidence = expit(log_odds), np.tanh(log_odds.mean(axis=0, dtype=float) / 4)
        self._shares = np.array([np.mean(grades <= grade) for grade in range(1, top)])
        self._real = self._statistics(grades)

    def simulate(self, sd: float, noise: float) -> tuple[Floats, Floats]:
        """The logs of the cuts, and how far the statistics are from the pilot's."""
        rng, size = self._rng, len(self._who)
        draw = rng.integers(len(self._log_odds))
        # The logistic noise, given that it left the picked side ahead.
        margin = self._log_odds[draw] - logit(rng.random(size) * self._chance[draw])
        felt = np.log(np.maximum(margin, 1e-12)) + noise * rng.normal(size=size)
        felt += sd * rng.normal(size=len(self._votes))[self._who]
        cuts = np.quantile(felt, self._shares)
        return cuts, self._statistics(np.searchsorted(cuts, felt)) - self._real

    def _statistics(self, grades: Ints) -> Floats:
        """The spread of people's mean grades, and how one person's grades go with the evidence for their side."""
        means = np.bincount(self._who, grades) / self._votes
        own = grades - means[self._who]
        # The busiest would otherwise decide alone how people differ.
        spread = np.cov(means, aweights=self._votes / (self._votes + 20), ddof=0)
        return np.array([spread, own @ self._evidence / np.sqrt(len(own) * (own @ own) + 1e-9)])
