"""Votes that show why the comparison graph gives no order. Between sets that never meet there are none."""

import numpy as np
import pandas as pd

from prefaudit.audits.pairs.graph.bridges import Cut
from prefaudit.text import counted, short_name
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog


def across(log: VoteLog, items: pd.Index, bridge: Cut) -> dict[str, list[Example]]:
    """`items` are those that the bridge parts."""
    places = items.get_indexer(log.item_names)[log.items]
    rows = (places.min(axis=0) >= 0) & np.not_equal(*bridge.side[places])
    note = f"The two sets meet in only {counted(log.count(rows), 'vote')}."
    return {"votes across the thin bridge": typical_examples(log, rows, note=lambda _: note)}


def unscored(log: VoteLog, board: pd.DataFrame) -> dict[str, list[Example]]:
    status = board["status"].reindex(log.item_names).to_numpy(object)
    always = (status == "unbounded_above").astype(int) - (status == "unbounded_below")
    if not always.any():
        return {}
    left, right = always[log.items]

    def note(row: int) -> str:
        item = log.items[0 if left[row] else 1, row]
        return f"{short_name(log.item_names[item])} never {'loses to' if always[item] > 0 else 'beats'} the rest."

    shown = typical_examples(log, (left != right) & log.decisive, note=note)
    return {"votes on an item without a score": shown} if shown else {}
