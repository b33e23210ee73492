"""Whether a lead that was found under an assumed value is still there under another.

Replicates are added in stages until that is clear, so that a lead is not given up merely because few were run.
"""

from collections.abc import Callable

import numpy as np

from prefaudit.studies.intervals import interval, student
from prefaudit.votes.arrays import Floats

SCREENING, CONFIRMING = 8, 20
_LAST_STAGE = 40
"""Replicates that are added to those of the confirming stage."""
_REMNANT = 0.1
"""A lead that is under this share of what it was, and small in itself, is as good as gone."""

Leads = Callable[[int], Floats]
"""The lead in each of so many paired replicates; NaN where a campaign could not be completed."""


def lead_holds(moved: Leads, stated: Leads, replicates: int, small: float, level: float) -> tuple[bool, int]:
    """The answer, and the replicates that it took. The stated lead was shown on `replicates` of them, at `level`."""
    enough, was = max(CONFIRMING, replicates), float(np.nanmean(stated(replicates)))
    floor = min(small, _REMNANT * was)
    for count in (SCREENING, enough, enough + _LAST_STAGE):
        if not is_complete(leads := moved(count)):
            return False, count
        lead, low, high = mean_lead(leads, level)
        if low > 0 and lead >= floor:
            return True, count
        if high < 0 or (count >= enough and high < floor):
            return False, count
        # Where the value hardly matters, the pairing shows that long before the lead itself is shown again.
        if is_complete(changes := leads - stated(count)) and mean_lead(changes, level)[1] > -was / 2:
            return True, count
        if count >= enough and lead >= was / 2 and not has_fallen(leads, stated(count)):
            return True, count
    return not has_fallen(leads, stated(count)), count


def is_complete(leads: Floats) -> bool:
    return bool(np.isfinite(leads).sum() > len(leads) / 2)


def mean_lead(leads: Floats, level: float) -> tuple[float, float, float]:
    return interval(student(leads[np.isfinite(leads)]), level)


def has_fallen(now: Floats, before: Floats) -> bool:
    return is_complete(now - before) and mean_lead(now - before, 0.99)[2] < 0
