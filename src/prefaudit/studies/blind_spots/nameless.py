"""Who saw which pair, which way round and when, with a number in place of each name and prompt."""

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Ints
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import group_quantity
from prefaudit.votes.schema import LLM_JUDGE, PERSON, Provenance

_NUMBERED = ("annotator", "group", "prompt", "turn", "subset", "ballot")
_KEPT = ("gold", "padded", "time", "left_length", "right_length", "display_order")


def nameless_design(log: VoteLog) -> pd.DataFrame:
    """The numbers sort as the names did, and what audits would read from a name is kept beside them."""
    table = log.table[[name for name in _KEPT if name in log.table]].copy()
    table["left"], table["right"] = _labels("item", log.items)
    for name in filter(log.has, _NUMBERED):
        table[name] = pd.Series(_labels(name, log.codes(name)), table.index, TEXT).where(log.filled(name))
    if (quantity := group_quantity(log)) is not None:
        # Groups that are values of a quantity, such as age, are cut into bands by their order.
        places = pd.Series(quantity, table.index).rank(method="dense")
        table["group"] = table["group"].mask(places.notna(), places.astype(TEXT))
    if log.has("annotator"):
        table["annotator_kind"] = np.where(log.by_judge, LLM_JUDGE, PERSON)
    if log.has("seconds"):
        # Zero where a vote was timed, for a simulated time to be added to.
        table["seconds"] = log.seconds * 0
    ids = [name for name in ("left", "right", "annotator_kind", *_NUMBERED) if name in table]
    table, known = table.astype(dict.fromkeys(ids, TEXT)), log.provenance
    return Provenance(simulated=known.simulated, ratings=known.ratings, order_given=known.order_given).attach(table)


def _labels(noun: str, codes: Ints) -> np.ndarray:
    most = int(codes.max())
    return np.array([f"{noun}-{code:0{len(str(most))}}" for code in range(most + 1)], dtype=object)[codes]
