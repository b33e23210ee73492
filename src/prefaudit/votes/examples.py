"""Single votes, cut short for a reader, and the choice of a few that stand for many."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from prefaudit.text import excerpt
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.log import VoteLog

Example = dict[str, Any]
"""The vote's number, from 1, its cells by column, and perhaps a `note` on what to see in it."""

MOST_EXAMPLES = 3
_WIDTH = 240
_SHORTLIST = 200
_TEXTS = ("left_text", "right_text")
_SHOWN = ("prompt", "left", "right", "winner", *_TEXTS, "annotator", "criterion")


def example(log: VoteLog, row: int, phrase: str = "", note: str = "") -> Example:
    """A long text is shown from just before `phrase`, or else from just before it parts from the other text."""
    vote = log.select(np.array([row]))
    cells = {name: str(vote.column(name).iloc[0]) for name in _SHOWN if vote.has(name)}
    texts = {name: cells[name] for name in _TEXTS if name in cells}
    shared = _shared_opening(*texts.values()) if len(set(texts.values())) == 2 else 0
    pattern = re.compile(r"(?<!\w)" + r"\W*".join(re.findall(r"\w+", phrase)) + r"(?!\w)", re.IGNORECASE)
    for name, text in texts.items():
        start, end = found.span() if phrase and (found := pattern.search(text)) else (shared, shared)
        if end > _WIDTH - 20:
            cells[name] = "…" + text[max(0, start - _WIDTH // 3) :]
    shown = {name: _visible(excerpt(cell, _WIDTH)) for name, cell in cells.items()}
    return {"vote": int(log.numbering[row]) + 1} | shown | ({"note": note} if note else {})


def _visible(text: str) -> str:
    """A reply of one zero-width space would look like a gap in the page."""
    return text if any(map(str.isprintable, text.replace(" ", ""))) else text.encode("unicode_escape").decode()


def _shared_opening(one: str, other: str) -> int:
    differing = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def typical_rows(log: VoteLog, rows: Mask, size: Floats | None = None, most: int = MOST_EXAMPLES) -> list[int]:
    """A few of `rows`, each on another pair and where possible another prompt, whatever the order of the file.

    Parameters
    ----------
    log : VoteLog
        The votes.
    rows : ndarray of bool
        Those that show the fault.
    size : ndarray of float, optional
        How strongly each row of the log shows it. The rows nearest the median are taken.
    most : int
        How many to take.

    Returns
    -------
    list of int
        Places in `log`.
    """
    places = np.flatnonzero(rows if size is None else rows & np.isfinite(size))
    if not len(places):
        return []
    distance = np.zeros(len(places)) if size is None else np.abs(size[places] - np.median(size[places])).round(6)
    pair = log.response_pair[places]
    # Codes follow the alphabet, whose first prompts are seldom typical. The golden ratio spreads them evenly.
    rank = distance + 1e-7 * ((pair + 1) * 0.6180339887498949 % 1)
    best = np.full(pair.max() + 1, np.inf)
    np.minimum.at(best, pair, rank)
    last = min(_SHORTLIST, len(best) - 1)
    is_listed = (rank == best[pair]) & (rank <= np.partition(best, last)[last])
    places, rank = places[is_listed], rank[is_listed]
    places = places[np.lexsort((log.annotator[places], log.first_credit[places], rank))]
    places = places[np.sort(np.unique(log.response_pair[places], return_index=True)[1])]
    opens_a_prompt = np.zeros(len(places), dtype=bool)
    opens_a_prompt[np.unique(log.codes("prompt")[places], return_index=True)[1]] = True
    return places[np.argsort(~opens_a_prompt, kind="stable")][:most].tolist()


def typical_examples(
    log: VoteLog,
    rows: Mask,
    size: Floats | None = None,
    note: Callable[[int], str] | None = None,
    most: int = MOST_EXAMPLES,
) -> list[Example]:
    """The votes that `typical_rows` picks. `note` is given a vote's place in `log`, and says what to see in it."""
    return [example(log, row, note=note(row) if note else "") for row in typical_rows(log, rows, size, most)]
