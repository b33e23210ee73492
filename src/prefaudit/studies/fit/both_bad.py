"""The simulator's model of "both bad", as a term of the voting model's density.

log-odds of both bad = the annotator's habit - slope * quality of the better response
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from prefaudit.simulator.schema import FormHabits
from prefaudit.studies.fit.effects import FixedEffects, GroupEffects, ModelPart, RandomEffects
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.votes.arrays import Floats, Ints

_INFORMATION = 0.08
"""The Fisher information of a typical vote about these log-odds."""


class BothBadTerm(NamedTuple):
    """Each has an entry for every vote."""

    log_likelihood: Floats
    on_habit: Floats
    """The slope of that on the annotator's habit. The next two are on the log of the slope, and on the best quality."""
    on_slope: Floats
    on_best: Floats
    best: Ints
    """The better response."""


class BothBad:
    def __init__(self, pilot: PilotLog, sides: Ints) -> None:
        self._pilot, self._sides = pilot, sides
        self._who, self._said = pilot.log.annotator[pilot.used], pilot.log.both_bad[pilot.used]
        # A control's responses are not among those whose quality is modelled.
        self._work = pilot.is_work[pilot.used]

    def parts(self, log_workload: Floats) -> dict[str, ModelPart]:
        pilot, everyone = self._pilot, np.ones((len(log_workload), 1))
        mean, votes = FixedEffects.of(1, -2.0, 2.0), np.bincount(self._who[self._work], minlength=len(everyone))
        information = _INFORMATION * votes.astype(float)
        usual, can_tell = np.log(FormHabits().both_bad_slope), pilot.has_overlap or pilot.is_arena
        return {
            "both_bad_rate": RandomEffects(
                np.column_stack([everyone, log_workload]), information, mean.and_one_more(0.4), 1.5
            )
            if pilot.has_panel
            else GroupEffects(everyone, mean),
            "both_bad_slope": FixedEffects.of(1, usual, 1.0, free=can_tell),
        }

    def at(self, value: dict[str, Floats], quality: Floats) -> BothBadTerm:
        left, right = self._sides
        best, slope = np.where(quality[left] > quality[right], left, right), np.exp(value["both_bad_slope"][0])
        on_quality = -slope * quality[best]
        log_odds = value["both_bad_rate"][self._who] + on_quality
        residual = self._work * (self._said - expit(log_odds))
        log_likelihood = self._work * (self._said * log_odds - np.logaddexp(0, log_odds))
        return BothBadTerm(log_likelihood, residual, residual * on_quality, -slope * residual, best)
