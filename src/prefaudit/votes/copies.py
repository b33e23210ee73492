"""Rows that record one vote again, as opposed to a pair that was really judged again."""

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes, pair_codes
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog
from prefaudit.votes.texts import Texts, lower_case_hashes

LEAST_ROWS_OF_A_COPY = 20
"""Fewer rows can match others by chance."""
_COPIES_AGREE = 0.99
"""People who see a pair twice are never this consistent, so such repeats are copied rows."""
_STAMPS_ARE_UNIQUE = 0.9
_CLICK = np.timedelta64(5, "s")
_CLICKS_AGREE = 0.97
_FAR_MORE_OFTEN = 20
_CHANCE_OF_A_RUN = 1e-4
_LEAST_COPIES = 3
"""In a large log, one or two honest repeats may well agree."""


def without_copies(log: VoteLog) -> VoteLog:
    """The votes that scores and audits rest on."""
    return log.apart(~copied(log))


def copied(log: VoteLog, rows: dict[str, Mask] | None = None) -> Mask:
    """Give this log's `repeated_rows` if they are at hand."""
    rows = repeated_rows(log) if rows is None else rows
    if "duplicated" not in rows:
        return np.zeros(len(log), dtype=bool)
    if "contradictory" in rows and _holds_training_pairs(log):
        # Where a pair is labelled both ways, rows that match are votes for one side. Rows that were copied in bulk
        # are never marked contradictory, and so stay copies.
        return rows["duplicated"] & ~rows["contradictory"]
    return rows["duplicated"]


def repeated_rows(log: VoteLog) -> dict[str, Mask]:
    """`duplicated` and `contradictory` rows; only the kinds that this log can show."""
    log = _as_written(log)
    whole = _copied_whole(log)
    found = _copied_rows(log.select(~whole)) if len(log) else {}
    kinds = {kind: np.zeros(len(log), dtype=bool) for kind in found}
    for kind, rows in found.items():
        kinds[kind][~whole] = rows
    duplicated = whole | kinds.get("duplicated", False)
    duplicated[~duplicated] = _repeated_clicks(log.select(~duplicated))
    return kinds | ({"duplicated": duplicated} if kinds or duplicated.any() else {})


def _as_written(log: VoteLog) -> VoteLog:
    """A copy of a row has the same blanks, so here a blank prompt matches another."""
    if not log.on_unknown_responses.any():
        return log
    table = log.table.copy(deep=False)
    table["prompt"] = table["prompt"].astype(TEXT).fillna("")
    return VoteLog(table)


def _copied_whole(log: VoteLog) -> Mask:
    """A file that was given twice, a table in which every row stands twice, or a stretch of rows pasted in again."""
    marked = log.filled("copy_of")
    if marked.any() or not (log.knows_responses or log.has("annotator")):
        return marked
    firsts = np.sort(first_rows(log.repeat_group))
    longest_run_of_repeats = np.diff(firsts, append=len(log)).max(initial=1) - 1
    if longest_run_of_repeats < LEAST_ROWS_OF_A_COPY and 2 * len(firsts) > len(log):
        return marked
    keys = (log.codes(name) for name in ("time", "seconds", "count") if log.has(name))
    showing = joint_codes(log.repeat_group, log.first_is_left, *keys, *_calls(log))
    row = joint_codes(showing, log.codes("winner"))
    sizes = np.bincount(row)
    if len(sizes) < LEAST_ROWS_OF_A_COPY:
        return marked
    if (times := np.gcd.reduce(sizes)) < 2:
        return _pasted_again(showing, row)
    order = np.argsort(row, kind="stable")
    return (np.argsort(order) - (np.cumsum(sizes) - sizes)[row]) >= (sizes // times)[row]


def _calls(log: VoteLog) -> list[Ints]:
    """A judge may answer every repeat alike. Where each vote has a ballot to itself, that tells its calls apart."""
    if not log.has("ballot"):
        return []
    pairs = np.bincount(log.ballot[first_rows(joint_codes(log.ballot, log.response_pair))])
    return [np.where(log.by_judge & log.filled("ballot") & (pairs[log.ballot] == 1), log.ballot, -1)]


def _pasted_again(showing: Ints, row: Ints) -> Mask:
    """Stretches that show the same pairs in the same sequence as earlier rows do, and have the same answers."""
    size, places = LEAST_ROWS_OF_A_COPY, np.arange(len(row))
    scrambled, window = pd.util.hash_array(showing), np.zeros(len(row) - size + 1, dtype=np.uint64)
    for offset in range(size):
        window = window * np.uint64(1_000_003) + scrambled[offset : offset + len(window)]
    code = pd.factorize(window)[0]
    back = places[: len(window)] - first_rows(code)[code]
    # A file sorted by pair has long runs of one showing, which prove nothing.
    is_varied = np.logical_and.reduce(
        [showing[lag:][: len(window)] != showing[: len(window)] for lag in range(1, size // 2)]
    )
    starts = np.flatnonzero((back >= size) & is_varied)
    if not len(starts):
        return np.zeros(len(row), dtype=bool)
    start = starts[np.maximum(np.searchsorted(starts, places, side="right") - 1, 0)]
    again = (start <= places) & (places < start + size)
    same, stretch = again & (row == row[places - back[start] * again]), np.cumsum(~again)
    return same & (np.bincount(stretch, same) >= _COPIES_AGREE * np.bincount(stretch, again))[stretch]


def _holds_training_pairs(log: VoteLog) -> bool:
    # Tallies and rankings of one pair come from different people, who may disagree.
    one_label = (log.left_credit == 1).all() or not (log.has("count") or log.has("ballot"))
    return bool(one_label and log.equals("display_order", "unknown").all() and not log.has("annotator"))


def _copied_rows(log: VoteLog) -> dict[str, Mask]:
    if not (log.knows_responses or (log.has("annotator") and log.has("time"))):
        return {}
    stamp, training_pairs = _timestamp_codes(log), _holds_training_pairs(log)
    if stamp is None and not (log.knows_responses and (log.has("annotator") or training_pairs)):
        return {}
    showing = log.repeat_group if stamp is None else joint_codes(stamp, log.repeat_group)
    credit = log.first_credit
    if not training_pairs:
        showing = joint_codes(showing, log.first_is_left, *_calls(log))
    elif stamp is None and log.has("left_text"):
        showing, credit = _normalised_pairs(log)
    answer = joint_codes(showing, credit)
    copies = np.arange(len(log)) != first_rows(answer)[answer]
    if not (log.knows_responses and (stamp is not None or training_pairs)):
        least = max(_COPIES_AGREE * (len(log) - distinct(showing)), min(_LEAST_COPIES, len(log) / 100))
        return {"duplicated": copies & (copies.sum() >= least)}
    for_first, for_second = (np.bincount(showing, credit == side) > 0 for side in (1, 0))
    return {"duplicated": copies, "contradictory": (for_first & for_second)[showing] & ~log.identical}


def _normalised_pairs(log: VoteLog) -> tuple[Ints, Floats]:
    """Each training pair and its first side's credit, overlooking white space and letter case."""
    codes, texts = log.shared_texts
    sides = joint_codes(texts.measured(lower_case_hashes, codes).ravel()).reshape(2, -1)
    sides = np.where(sides[0] == sides[1], codes + sides.size, sides)
    # Ids that were made from the texts differ whenever those do.
    ids = np.where(log.item_names.str.startswith("text-")[log.items], -1, log.items)
    left, right = joint_codes(sides.ravel(), ids.ravel()).reshape(2, -1)
    about = [log.codes(name) for name in ("criterion", "turn", "attachments", "guideline")]
    if log.has("prompt"):
        prompts = Texts(pd.Index(log.select(first_rows(log.prompt)).column("prompt").astype(TEXT).fillna("")))
        about.append(joint_codes(prompts.measured(lower_case_hashes, log.prompt)[:, 0]))
    return joint_codes(*about, pair_codes(left, right)), log.credit_of(left < right)


def _timestamp_codes(log: VoteLog) -> Ints | None:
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
    sizes = np.bincount(log.repeat_group)
    # A judge is asked again on purpose, and at once.
    rows = np.flatnonzero((sizes[log.repeat_group] > 1) & ~log.by_judge & (log.weight == 1) & ~log.gold)
    if not len(rows):
        return clicks
    rows = rows[np.lexsort((log.first_credit[rows], log.codes("time")[rows], log.repeat_group[rows]))]
    again, same = np.diff(log.repeat_group[rows]) == 0, np.diff(log.first_credit[rows]) == 0
    follows, repeat_group = np.zeros(len(again), dtype=bool), log.repeat_group[rows[1:]]
    if knows_both:
        is_often = (sizes >= _FAR_MORE_OFTEN * np.median(sizes))[repeat_group] & log.filled("annotator")[rows[1:]]
        runs = again & same & is_often
        follows = runs & (_run_lengths(runs) >= _COPIES_AGREE * sizes[repeat_group])
    if log.has("time"):
        wait = np.diff(log.column("time").to_numpy("datetime64[us]")[rows])
        quick = again & (wait > np.timedelta64(0)) & (wait <= _CLICK)
        # Someone whose quick repeats often differ is answering afresh.
        who = log.annotator[rows[1:]]
        runs = quick & same & (np.bincount(who, quick & same) >= _CLICKS_AGREE * np.bincount(who, quick))[who]
        follows |= runs if knows_both else runs & _is_beyond_chance(log, rows[1:], _run_lengths(runs))
    clicks[rows[1:]] = follows
    return clicks


def _run_lengths(follows: Mask) -> Floats:
    run = np.cumsum(~follows)
    return (np.bincount(run, follows)[run] + 1).astype(float)


def _is_beyond_chance(log: VoteLog, rows: Ints, run: Floats) -> Mask:
    """Without prompts or names, a run may be honest votes for a clear favourite, as the votes outside it would show."""
    answer = joint_codes(log.response_pair, log.first_credit)
    alike, votes = (np.bincount(codes, log.weight)[codes[rows]] - run for codes in (answer, log.response_pair))
    # With no other vote to go by, only a known prompt says that these are about one pair.
    return ((votes > 0) | log.knows_responses) & (
        run * np.log((alike + 2) / (votes + 3)) < np.log(_CHANCE_OF_A_RUN / len(log))
    )
