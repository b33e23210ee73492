"""Votes that should not reach a trainer."""

import numpy as np
import pandas as pd

from prefaudit.audits.battery import AUDITS, FALSE_ALARM_RATE
from prefaudit.audits.conduct import FAULTS, judge_conduct
from prefaudit.audits.context import Context
from prefaudit.audits.integrity import has_an_empty_side
from prefaudit.votes.arrays import Mask
from prefaudit.votes.copies import repeated_rows


def reasons_to_remove(context: Context) -> pd.Series:
    """For each vote the first reason that applies, or an empty text."""
    log = context.log
    reasons: dict[str, Mask] = {
        "control: padded twin": log.twin,
        "control: gold": ~np.isin(log.numbering, log.ordinary.numbering),
        "no texts": log.table["left_text"].isna().to_numpy() | log.table["right_text"].isna().to_numpy(),
        "the same response on both sides": log.identical,
        "an empty response": has_an_empty_side(log),
        "the sides share no history": log.equals("shared_history", "lost"),
    }
    if log.has("annotator"):
        kind = judge_conduct(context, FALSE_ALARM_RATE / len(AUDITS)).kind[log.annotator]
        reasons |= {f"by a proven {fault}": kind == fault for fault in FAULTS}
    if repeated := repeated_rows(log):
        # Where a pair is labelled both ways, rows that match are votes for one side and not copies.
        reasons["a copy of an earlier row"] = repeated["duplicated"] & ~repeated.get("contradictory", np.False_)
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), dtype="str")
