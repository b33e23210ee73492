"""The replies of a log that get twins."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prefaudit.probes.exchanges import Exchange
from prefaudit.probes.twins import EDITS
from prefaudit.votes.arrays import Ints
from prefaudit.votes.log import VoteLog

REPLIES = 300
_MOST_TRIED = 20_000
"""A log in which so many replies give too few twins is not made of prose."""


def draw_twins(log: VoteLog, codes: Ints, exchanges: Sequence[Exchange], replies: int = REPLIES) -> pd.DataFrame:
    """A row for each twin. `exchange` is the code of the original, as in `codes`."""

    def twins_of_each() -> Iterator[list[tuple[int, str, str, str, str, int]]]:
        for row, side, code in islice(_in_drawing_order(log, codes, exchanges), _MOST_TRIED):
            text = exchanges[code].reply
            made = {name: twin for name, edit in EDITS.items() if (twin := edit.apply(text))}
            yield [(log.numbering[row], ("left", "right")[side], name, text, twin, code) for name, twin in made.items()]

    rows = [twin for twins in islice(filter(None, twins_of_each()), replies) for twin in twins]
    table = pd.DataFrame(rows, columns=["vote", "side", "edit", "text", "twin_text", "exchange"])
    return table.astype({"vote": np.int64, "exchange": np.int64})


def _in_drawing_order(log: VoteLog, codes: Ints, exchanges: Sequence[Exchange]) -> Iterator[tuple[int, int, int]]:
    """Each reply once, by hashes of the texts. No prompt has a second turn until all have had a first."""
    rows = log.standard_order
    rows = rows[np.isin(log.numbering[rows], log.ordinary.numbering)]
    # A reply is shown with a vote that the audits look at, if it has one.
    rows = rows[np.argsort(log.by_judge[rows] + 2 * log.identical[rows], kind="stable")]
    sides = pd.DataFrame({"row": rows.repeat(2), "side": np.tile([0, 1], len(rows)), "code": codes[:, rows].T.ravel()})
    is_text = np.array([not exchange.reply_messages for exchange in exchanges] + [False])
    sides = sides[is_text[sides["code"]]].drop_duplicates("code")
    prompts = log.column("prompt").iloc[sides["row"]].tolist() if log.has("prompt") else [""] * len(sides)
    sides = sides.assign(prompt=_hashes(prompts), reply=_hashes([exchanges[code].reply for code in sides["code"]]))
    # With the prompt mixed in, a stock reply is not every prompt's first, or last.
    sides = sides.assign(reply=pd.util.hash_array((sides["reply"] ^ sides["prompt"]).to_numpy())).sort_values("reply")
    sides = sides.assign(turn=sides.groupby("prompt").cumcount()).sort_values(["turn", "prompt"])
    return sides[["row", "side", "code"]].itertuples(index=False, name=None)


def _hashes(texts: list[object]) -> NDArray[np.uint64]:
    return pd.util.hash_array(np.array(list(map(str, texts)), dtype=object), categorize=False)
