"""Rows that record one vote twice, as opposed to a pair that was really judged again."""

import numpy as np

from prefaudit.votes.arrays import Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

_COPIES_AGREE = 0.99
"""People who see a pair twice are never this consistent, so such repeats are copied rows."""
_STAMPS_ARE_UNIQUE = 0.9


def repeated_rows(log: VoteLog) -> dict[str, Mask]:
    """`duplicated` and `contradictory` rows; only the kinds that this log can show."""
    stamp = _stamp(log)
    training_pairs = log.equals("display_order", "unknown").all() and not log.has("annotator")
    # Tallies and rankings of one pair come from different people, who may disagree.
    training_pairs &= (log.left_credit == 1).all() or not (log.has("count") or log.has("ballot"))
    if not (log.knows_responses and (log.has("annotator") or stamp is not None or training_pairs)):
        return {}
    showing = joint_codes(log.annotator if stamp is None else stamp, log.response_pair)
    if not training_pairs:
        showing = joint_codes(showing, log.responses[0])
    answer = joint_codes(showing, log.first_credit)
    copies = np.arange(len(log)) != first_rows(answer)[answer]
    if stamp is None and not training_pairs:
        return {"duplicated": copies & (copies.sum() >= _COPIES_AGREE * (len(log) - distinct(showing)))}
    for_first, for_second = (np.bincount(showing, log.first_credit == side) > 0 for side in (1, 0))
    return {"duplicated": copies, "contradictory": (for_first & for_second)[showing] & ~log.identical}


def _stamp(log: VoteLog) -> Ints | None:
    """Annotator and times, if they single out a vote or a page. A date, or one time for a whole batch, does not."""
    times = [log.codes(name) for name in ("time", "seconds") if log.has(name)]
    if not times:
        return None
    stamp = joint_codes(log.annotator, *times)
    occasion = log.ballot if log.has("ballot") else log.response_pair
    return stamp if distinct(stamp) >= _STAMPS_ARE_UNIQUE * distinct(joint_codes(stamp, occasion)) else None
