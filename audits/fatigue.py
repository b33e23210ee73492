"""Do votes get worse towards the end of a sitting?"""

import numpy as np

from prefaudit.audits.context import Context, Standard
from prefaudit.audits.effort import Check, decline, difference, in_points
from prefaudit.audits.finding import Metric
from prefaudit.votes.arrays import Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

_BREAK = np.timedelta64(20, "m")
_LEAST_SITTING = 6


def check(context: Context, standard: Standard) -> Check | None:
    log = context.log
    late, long_enough = _sittings(log)
    change = difference(log, joint_codes(log.annotator, log.gold), late, context.goes_along, long_enough)
    if change is None:
        return None
    return Check(
        decline(change, standard),
        {"fatigue": Metric.of("Agreement late in a sitting", "points", change)},
        f"Votes late in a sitting agree with other evidence {in_points(change)} less often than early ones.",
        "Shorten sittings or enforce breaks.",
    )


def _sittings(log: VoteLog) -> tuple[Mask, Mask]:
    """Whether each vote is in the second half of its sitting, and whether that sitting is long enough to tell."""
    rows = np.flatnonzero(log.filled("time"))
    moment = joint_codes(log.annotator[rows], log.codes("time")[rows])
    firsts = rows[first_rows(moment)]
    who, when = log.annotator[firsts], log.column("time").to_numpy("datetime64[us]")[firsts]
    sitting = np.append(0, np.cumsum((np.diff(who) != 0) | (np.diff(when) > _BREAK)))
    votes = np.bincount(moment)
    totals = np.bincount(sitting, votes)
    # Votes with the same time share their mean rank.
    rank = np.cumsum(votes) - (votes - 1) / 2 - (np.cumsum(totals) - totals)[sitting]
    late, long_enough = np.zeros((2, len(log)), dtype=bool)
    late[rows] = (rank > totals[sitting] / 2)[moment]
    long_enough[rows] = (np.bincount(sitting) >= _LEAST_SITTING)[sitting][moment]
    return late, long_enough
