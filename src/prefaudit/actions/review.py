"""The ranked list of pairs to look at again, with the ids by which the user knows them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.actions.panel import Panel
from prefaudit.actions.quoting import quoted, with_marks
from prefaudit.actions.review_key import ListedPair, ReviewKey, ReviewTable, Voter, checksum, fingerprint
from prefaudit.actions.suspects import CHECK_GOLD, MOST_PAIRS, suspects
from prefaudit.actions.wrong_gold import GoldCheck
from prefaudit.readers.io.own_tables import REVIEW_ID
from prefaudit.readers.values.written import digest
from prefaudit.votes.arrays import Ints, first_rows, joint_codes
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

_MOST_CHARACTERS = 50_000_000
"""Of the texts in the key."""
_MOST_IDS, _MOST_VOTERS, _WIDTH = 20, 2_000, 1_000
_OF_THE_PAIR = ("criterion", "prompt", "prompt_text", "prompt_messages", "turn", "attachments")
_SIDES = [[f"{side}{part}" for part in ("", "_text", "_messages")] for side in ("left", "right")]
_KEPT = (*_OF_THE_PAIR, *_SIDES[0], *_SIDES[1], "subset", "pair_id")
_SHOWN = {
    "prompt": "prompt",
    "left": "item_a",
    "right": "item_b",
    "left_text": "response_a",
    "right_text": "response_b",
}
_COLUMNS = (
    *("rank", "action", "reason", "chance_wrong", "criterion", "pair_id", "task_ids", "vote_numbers"),
    *("votes_a", "votes_b", "votes_neither", *_SHOWN.values(), REVIEW_ID),
)


def review(panels: Sequence[Panel], gold: Sequence[GoldCheck], key: Mapping[str, str]) -> ReviewTable:
    """`key` leads from pseudonyms to ids. The table has no columns where the log does not tell its pairs apart."""
    if not any(panel.log.knows_responses for panel in panels):
        return ReviewTable()
    found = [suspects(panel, check) for panel, check in zip(panels, gold, strict=True)]
    parts = [part.assign(panel=place) for place, part in enumerate(found) if len(part)]
    if not parts:
        return ReviewTable(columns=_COLUMNS)
    ranked = pd.concat(parts).sort_values("worth", ascending=False, kind="stable").head(MOST_PAIRS)
    ranked = ranked.reset_index(drop=True)
    about = pd.concat(_about(panels[place].log, part["row"]) for place, part in ranked.groupby("panel"))
    ranked = ranked.join(about)
    size = pd.concat([ranked[name].str.len() for name in _KEPT], axis=1).sum(axis=1)
    ranked = ranked[size.cumsum() - size < _MOST_CHARACTERS]
    marked = ranked.assign(**{name: with_marks(ranked[name], key) for name in (*_KEPT, "task_ids")})
    pairs = [_stored(row) for row in marked.to_dict("records")]
    ids = [_pair_id(pair) for pair in pairs]

    texts = {column: quoted(marked[role], _WIDTH) for role, column in _SHOWN.items()}
    texts |= {name: quoted(marked[name], _WIDTH) for name in ("pair_id", "task_ids")}
    table = ReviewTable(ranked.assign(rank=ranked.index + 1, **texts, **{REVIEW_ID: ids})[list(_COLUMNS)])
    voters = _voters(panels)
    table.review_key = ReviewKey(
        voters=voters,
        last_seat=max((int(number) for panel in panels for number in _seat_numbers(panel.log)), default=0),
        pairs=dict(zip(ids, pairs, strict=True)),
        seen=_seen(panels, ranked, voters),
        wrong_gold=_fingerprints(ranked[ranked["action"] == CHECK_GOLD]),
        ids_checksum=checksum(key),
        ids=dict(key),
    )
    return table


def _cells(log: VoteLog, rows: Ints, names: Sequence[str]) -> pd.DataFrame:
    part = log.select(rows)
    columns = {name: part.column(name).astype(TEXT).array for name in names if part.has(name)}
    return pd.DataFrame(columns, range(len(rows))).reindex(columns=list(names)).astype(TEXT)


def _about(log: VoteLog, rows: pd.Series) -> pd.DataFrame:
    """What the log has on the pairs of these votes."""
    pairs, part = log.response_pair[rows], log.select(rows.to_numpy())
    theirs = np.flatnonzero(np.isin(log.response_pair, pairs))
    ids = _cells(log, theirs, ["task_id", "pair_id"]).assign(number=(log.numbering[theirs] + 1).astype(str))

    def gathered(column: str) -> pd.Series:
        each = pd.DataFrame({"pair": log.response_pair[theirs], "id": ids[column]}).dropna().drop_duplicates()
        found: dict[int, list[str]] = {}
        for pair, name in each.groupby("pair").head(_MOST_IDS + 1).itertuples(index=False):
            found.setdefault(pair, []).append(name if len(found[pair]) < _MOST_IDS else "…")
        return pd.Series(["; ".join(found.get(pair, ())) or None for pair in pairs.tolist()], dtype=TEXT)

    left, right = part.numbers("score")
    table = _cells(log, rows.to_numpy(), _KEPT).assign(left_score=left, right_score=right, pair_id=gathered("pair_id"))
    return table.assign(task_ids=gathered("task_id"), vote_numbers=gathered("number")).set_axis(rows.index)


def _stored(row: Mapping[str, Any]) -> ListedPair:
    cells = {name: row[name] for name in _KEPT if isinstance(row[name], str)}
    left, right = (row[name] if np.isfinite(row[name]) else None for name in ("left_score", "right_score"))
    return ListedPair(cells=cells, scores=(left, right))


def _pair_id(pair: ListedPair) -> str:
    """It rests on the content alone, so that a list which the user has kept still fits a later audit's key."""
    sides = sorted([pair.cells.get(name, "") for name in side] for side in _SIDES)
    return f"pr-{digest([*map(pair.cells.get, _OF_THE_PAIR), sides])}"


def _fingerprints(pairs: pd.DataFrame) -> list[str]:
    texts = pairs[["prompt", "left_text", "right_text"]].fillna("").to_numpy(object)
    return [fingerprint(prompt, sides) for prompt, *sides in texts]


def _seat_numbers(log: VoteLog) -> list[str]:
    seats = [seat for name in ("seat", "annotator") if log.has(name) for seat in log.column(name).dropna().unique()]
    return [found[1] for seat in seats if (found := re.match(r"seat-(\d{1,9})\b", str(seat)))]


def _voters(panels: Sequence[Panel]) -> list[Voter]:
    """Each with the seat, group and guideline of most of their votes. Nobody who is flagged is seated again."""
    flagged, parts = set().union(*(panel.flagged for panel in panels)), []
    names = ["annotator", "seat", "group", "guideline"]
    for log in (panel.log for panel in panels if panel.log.has("annotator") and panel.log.has("left_text")):
        cell = joint_codes(*map(log.codes, names))
        rows, votes = first_rows(cell), np.bincount(cell, log.weight)
        parts.append(_cells(log, rows, names).assign(is_judge=log.by_judge[rows], votes=votes))
    if not parts:
        return []
    table = pd.concat(parts).sort_values("votes", ascending=False, kind="stable").dropna(subset="annotator")
    table = table[~table["annotator"].isin(flagged)].drop_duplicates("annotator").head(_MOST_VOTERS).fillna("")
    return [Voter.model_validate(row) for row in table.rename(columns={"annotator": "name"}).to_dict("records")]


def _seen(panels: Sequence[Panel], ranked: pd.DataFrame, voters: list[Voter]) -> dict[str, list[int]]:
    seen: dict[str, set[int]] = {}
    places = {voter.name: place for place, voter in enumerate(voters)}
    listed = set(_fingerprints(ranked)) if voters else set()
    for log in (panel.log for panel in panels if voters):
        # The same texts may stand under another criterion, or other items' names.
        is_listed = log.column("left_text").isin(pd.concat([ranked["left_text"], ranked["right_text"]])).to_numpy()
        is_control = log.gold | log.twin
        votes = np.bincount(log.response_pair, is_control)
        controls = np.argsort(-votes, kind="stable")[: min(MOST_PAIRS, np.count_nonzero(votes))]
        rows = np.flatnonzero(is_listed & ~is_control | np.isin(log.response_pair, controls))
        pair = joint_codes(log.response_pair[rows])
        marks = _fingerprints(_cells(log, rows[first_rows(pair)], ["prompt", "left_text", "right_text"]))
        who = np.array([places.get(name, -1) for name in log.annotator_names()])[log.annotator[rows]]
        for code, place, always in zip(pair.tolist(), who.tolist(), is_control[rows].tolist(), strict=True):
            if place >= 0 and (always or marks[code] in listed):
                seen.setdefault(marks[code], set()).add(place)
    return {mark: sorted(each) for mark, each in sorted(seen.items())}
