"""Votes that should not reach a trainer."""

import numpy as np
import pandas as pd

from prefaudit.audits.budget import rate_of_each_audit
from prefaudit.audits.conduct import CARELESS, judge_conduct
from prefaudit.audits.context import Context
from prefaudit.audits.integrity import has_an_empty_side
from prefaudit.votes.arrays import Mask
from prefaudit.votes.log import VoteLog

BY_A_JUDGE = "by an LLM judge, where people's votes make the labels"


def reasons_to_remove(context: Context) -> pd.Series:
    """For each vote the first reason that applies, or an empty text."""
    log = context.recorded

    def outside(part: VoteLog) -> Mask:
        return ~np.isin(log.numbering, part.numbering)

    copies, by_judges = outside(context.everyone), log.by_judge & ~context.people.by_judge.all()
    reasons: dict[str, Mask] = {
        "control: padded twin": log.twin,
        "control: gold": log.gold & ~by_judges & ~copies & outside(context.people.ordinary),
        "no texts": log.table["left_text"].isna().to_numpy() | log.table["right_text"].isna().to_numpy(),
        "the same response on both sides": log.identical,
        "an empty response": has_an_empty_side(log),
        "the sides share no history": log.equals("shared_history", "lost"),
        "a copy of an earlier row": copies,
        BY_A_JUDGE: by_judges,
    }
    if len(context.log) and context.log.has("annotator"):
        kind = np.full(len(log), "", dtype=object)
        conduct = judge_conduct(context, rate_of_each_audit(context))
        kind[log.places_of(context.log)] = conduct.kind[context.log.annotator]
        reasons |= {f"by a proven {fault}": kind == fault for fault in CARELESS}
        reasons["by an annotator whose votes carry no signal"] = kind == "uninformative"
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), dtype="str")
