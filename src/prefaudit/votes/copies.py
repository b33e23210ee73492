"""Rows that record one vote again, as opposed to a pair that was really judged again."""

import numpy as np

from prefaudit.votes.arrays import Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

LEAST_ROWS_OF_A_COPY = 20
"""Fewer rows can match others by chance."""
_COPIES_AGREE = 0.99
"""People who see a pair twice are never this consistent, so such repeats are copied rows."""
_STAMPS_ARE_UNIQUE = 0.9
_CLICK = np.timedelta64(5, "s")
_CLICKS_AGREE = 0.9
_LONG_RUN, _FAR_MORE_OFTEN = 10, 20
_LEAST_COPIES = 3
"""In a large log, one or two honest repeats may well agree."""


def without_copies(log: VoteLog) -> VoteLog:
    """The votes that scores and audits rest on."""
    return log.apart(~copied(log))


def copied(log: VoteLog, rows: dict[str, Mask] | None = None) -> Mask:
    """Give the `repeated_rows` if they are at hand."""
    rows = repeated_rows(log) if rows is None else rows
    if "duplicated" not in rows:
        return np.zeros(len(log), dtype=bool)
    if "contradictory" in rows and _holds_training_pairs(log):
        # Where a pair is labelled both ways, rows that match are votes for one side.
        return rows["duplicated"] & ~rows["contradictory"] | _copied_whole(log)
    return rows["duplicated"]


def repeated_rows(log: VoteLog) -> dict[str, Mask]:
    """`duplicated` and `contradictory` rows; only the kinds that this log can show."""
    whole = _copied_whole(log)
    found = _copied_rows(log.select(~whole)) if len(log) else {}
    kinds = {kind: np.zeros(len(log), dtype=bool) for kind in found}
    for kind, rows in found.items():
        kinds[kind][~whole] = rows
    duplicated = whole | kinds.get("duplicated", False)
    duplicated[~duplicated] = _repeated_clicks(log.select(~duplicated))
    return kinds | ({"duplicated": duplicated} if kinds or duplicated.any() else {})


def _copied_whole(log: VoteLog) -> Mask:
    """A file that was given twice, or a table in which every row stands twice."""
    marked = log.filled("copy_of")
    if marked.any() or not (log.knows_responses or log.has("annotator")):
        return marked
    keys = (log.codes(name) for name in ("winner", "time", "seconds", "count") if log.has(name))
    row = joint_codes(log.sitting, log.first_is_left, *keys)
    sizes = np.bincount(row)
    times = np.gcd.reduce(sizes)
    if times < 2 or len(sizes) < LEAST_ROWS_OF_A_COPY:
        return marked
    order = np.argsort(row, kind="stable")
    return (np.argsort(order) - (np.cumsum(sizes) - sizes)[row]) >= (sizes // times)[row]


def _holds_training_pairs(log: VoteLog) -> bool:
    # Tallies and rankings of one pair come from different people, who may disagree.
    one_label = (log.left_credit == 1).all() or not (log.has("count") or log.has("ballot"))
    return bool(one_label and log.equals("display_order", "unknown").all() and not log.has("annotator"))


def _copied_rows(log: VoteLog) -> dict[str, Mask]:
    if not (log.knows_responses or (log.has("annotator") and log.has("time"))):
        return {}
    stamp, training_pairs = _stamp(log), _holds_training_pairs(log)
    if stamp is None and not (log.knows_responses and (log.has("annotator") or training_pairs)):
        return {}
    showing = log.sitting if stamp is None else joint_codes(stamp, log.sitting)
    if not training_pairs:
        showing = joint_codes(showing, log.first_is_left)
    answer = joint_codes(showing, log.first_credit)
    copies = np.arange(len(log)) != first_rows(answer)[answer]
    if not (log.knows_responses and (stamp is not None or training_pairs)):
        least = max(_COPIES_AGREE * (len(log) - distinct(showing)), min(_LEAST_COPIES, len(log) / 100))
        return {"duplicated": copies & (copies.sum() >= least)}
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


def _repeated_clicks(log: VoteLog) -> Mask:
    """All but the first of a person's votes on one pair, if they came seconds apart or far more often than is usual."""
    clicks = np.zeros(len(log), dtype=bool)
    knows_both = log.knows_responses and log.has("annotator")
    if not (knows_both or (log.has("time") and (log.has("annotator") or log.knows_responses))):
        return clicks
    sizes = np.bincount(log.sitting)
    # A judge is asked again on purpose, and at once.
    rows = np.flatnonzero((sizes[log.sitting] > 1) & ~log.by_judge & (log.weight == 1) & ~log.gold)
    if not len(rows):
        return clicks
    rows = rows[np.lexsort((log.first_credit[rows], log.codes("time")[rows], log.sitting[rows]))]
    again, same = np.diff(log.sitting[rows]) == 0, np.diff(log.first_credit[rows]) == 0
    follows = np.zeros(len(again), dtype=bool)
    if knows_both:
        usual = np.median(sizes)
        follows = (
            again & same & (sizes[log.sitting[rows[1:]]] >= _FAR_MORE_OFTEN * usual) & log.filled("annotator")[rows[1:]]
        )
        follows = _in_runs(follows, _LONG_RUN)
    if log.has("time"):
        wait = np.diff(log.column("time").to_numpy("datetime64[us]")[rows])
        quick = again & (wait > np.timedelta64(0)) & (wait <= _CLICK)
        # Someone whose quick repeats often differ is answering afresh.
        who = log.annotator[rows[1:]]
        stuck = np.bincount(who, quick & same) >= _CLICKS_AGREE * np.bincount(who, quick)
        follows |= _in_runs(quick & same & stuck[who], 2 if knows_both else _LONG_RUN)
    clicks[rows[1:]] = follows
    return clicks


def _in_runs(follows: Mask, least_votes: int) -> Mask:
    run = np.cumsum(~follows)
    return follows & (np.bincount(run, follows)[run] + 1 >= least_votes)
