"""What the values that were assumed do to a plan: to a change that it would make, and to its forecast."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from prefaudit.numerals import plain
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric
from prefaudit.studies.leads import small_lead
from prefaudit.studies.plan.trials import FIRST_FRESH, Trials, replicates_for
from prefaudit.studies.plan.unknowns import Doubt, Unknown, Unknowns
from prefaudit.studies.replicates import gain_of
from prefaudit.studies.robustness import CONFIRMING, SCREENING, is_complete, lead_holds, mean_lead
from prefaudit.votes.arrays import Floats

_LEVEL = 0.95
_REPLICATES = 12


@dataclass(frozen=True)
class Otherwise:
    """The forecast at another value."""

    assumed: Unknown
    at: float
    change: Metric | None
    """In the mean quality. None if most campaigns could not be completed."""
    quality: Metric | None

    @property
    def matters(self) -> bool:
        return self.change is None or (self.change.excludes(0) and abs(self.change.value) >= small_lead("share", 1))


def doubt_about(
    rival: Scenario, incumbent: Scenario, unknowns: Unknowns, trials: Trials, replicates: int
) -> Doubt | None:
    """The rival was shown to gain on so many replicates, with the values that were assumed."""

    def gains(each: Unknown, at: float, count: int) -> Floats:
        pair = [each.at(at, scenario) for scenario in (rival, incumbent)]
        new, old = trials.score(pair, range(count), f"Trying the change with {each.key} at {plain(at)}")
        return new.surrogate - old.surrogate

    for each in unknowns.behind(rival, incumbent):
        for at in each.others:
            moved = partial(gains, each, at)
            if trials.goal.is_power:
                # Where there is nothing to detect, or detection is sure, no protocol gains. Only a loss counts.
                holds = not all(_loses(moved(count)) for count in (SCREENING, max(CONFIRMING, replicates)))
            else:
                holds = lead_holds(moved, partial(gains, each, each.value), replicates, small_lead("share", 1), _LEVEL)[
                    0
                ]
            if not holds:
                return Doubt(each, at)
    return None


def _loses(gains: Floats) -> bool:
    return not is_complete(gains) or mean_lead(gains, _LEVEL)[2] < 0


def forecasts_otherwise(chosen: Scenario, mean: Metric, assumed: Sequence[Unknown], trials: Trials) -> list[Otherwise]:
    """Each change is measured on a few paired replicates, and added to the mean of all of them."""
    places = [(each, at) for each in assumed for at in each.others]
    replicates = replicates_for(chosen, _REPLICATES, FIRST_FRESH)
    scenarios = [chosen, *(each.at(at, chosen) for each, at in places)]
    stated, *moved = trials.score(scenarios, replicates, "Varying what was assumed")
    found = []
    for (each, at), scores in zip(places, moved, strict=True):
        changes = np.asarray(scores.quality - stated.quality)
        change = gain_of(trials.goal.label, changes) if is_complete(changes) else None
        # A power is a share of campaigns, which cannot be shifted past 0 or 1.
        base = np.nanmean(stated.quality) if trials.goal.is_power else mean.value
        found.append(Otherwise(each, at, change, change and trials.goal.metric(base + change.value)))
    return found
