"""Single votes, cut short for a reader."""

import re
from typing import Any

import numpy as np

from prefaudit.text import excerpt
from prefaudit.votes.log import VoteLog

Example = dict[str, Any]
"""The vote's number, from 1, and its cells by column."""

_WIDTH = 240
_SHOWN = ("prompt", "left", "right", "winner", "left_text", "right_text", "annotator", "criterion")


def example(log: VoteLog, row: int, phrase: str = "") -> Example:
    """A text that has `phrase` further on is shown from just before it."""
    vote = log.select(np.array([row])).table.iloc[0].dropna()
    cells = {name: str(vote[name]) for name in _SHOWN if name in vote}
    if phrase:
        pattern = re.compile(r"(?<!\w)" + r"\W*".join(re.findall(r"\w+", phrase)) + r"(?!\w)", re.IGNORECASE)
        for name in cells.keys() & {"left_text", "right_text"}:
            if (found := pattern.search(cells[name])) and found.end() > _WIDTH - 20:
                cells[name] = "…" + cells[name][max(0, found.start() - _WIDTH // 3) :]
    return {"vote": int(log.numbering[row]) + 1} | {name: excerpt(cell, _WIDTH) for name, cell in cells.items()}
