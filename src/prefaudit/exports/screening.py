"""Votes that should not reach a trainer."""

import numpy as np
import pandas as pd

from prefaudit.audits.annotators.careless.conduct import CARELESS, Evidence, judge_conduct
from prefaudit.audits.annotators.changes.search import votes_in
from prefaudit.audits.annotators.collusion.cases import RingCase
from prefaudit.audits.annotators.collusion.search import Accounts
from prefaudit.audits.core.budget import rate_of_each_audit
from prefaudit.audits.core.context import Context
from prefaudit.errors import NotMeasurable
from prefaudit.votes.arrays import Mask
from prefaudit.votes.broken import KINDS, broken_pairs
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import DIFFERENT_SYSTEMS

BY_A_JUDGE = "by an LLM judge, where people's votes make the labels"


def reasons_to_remove(context: Context, ruling: pd.Series, layout: str, beyond_layout: Mask) -> pd.Series:
    """For each vote the first reason that applies, or an empty text. `layout` cannot hold those in `beyond_layout`."""
    log = context.recorded

    def outside(part: VoteLog) -> Mask:
        return ~np.isin(log.numbering, part.numbering)

    copies, by_judges = outside(context.everyone), log.by_judge & ~context.people.by_judge.all()
    reasons: dict[str, Mask] = {
        "control: padded twin": log.twin,
        "control: gold": log.gold & ~by_judges & ~copies & outside(context.people.ordinary) & ~log.filled("ruling"),
        "no texts": log.table["left_text"].isna().to_numpy() | log.table["right_text"].isna().to_numpy(),
        **{KINDS[kind]: rows for kind, rows in broken_pairs(log).items()},
        "the sides have different system messages": log.equals("shared_history", DIFFERENT_SYSTEMS),
        "the sides share no history": log.filled("shared_history"),
        "rulings on the pair contradict each other": (ruling == "disputed").to_numpy(bool),
        "a copy of an earlier row": copies,
        BY_A_JUDGE: by_judges,
        "tool calls, images or reasoning, which --layout plain cannot hold": beyond_layout,
    }
    if log.has("prompt"):
        # Whole texts that share no opening continue an empty one.
        reasons["no prompt"] = ~log.filled("prompt") & ~(log.filled("prompt_text") & (layout == "plain"))
    if len(context.log) and context.log.has("annotator"):
        places, alpha = log.places_of(context.log), rate_of_each_audit(context)
        for reason, theirs in (_careless(context, alpha) | _colluding(context, alpha)).items():
            rows = np.zeros(len(log), dtype=bool)
            rows[places] = theirs
            # A ruling stands, whoever voted on its pair.
            reasons[reason] = rows & ruling.isna().to_numpy()
    return pd.Series(np.select(list(reasons.values()), list(reasons), ""), dtype=TEXT)


def _careless(context: Context, alpha: float) -> dict[str, Mask]:
    """By reason, the rows of `context.log` that the `annotators` audit holds against those who cast them."""
    log, conduct = context.log, judge_conduct(Evidence(context), alpha)
    return {
        "by an annotator who was still near chance, before they improved": votes_in(log, conduct.changes, "improved"),
        "by an annotator on days when they had stopped judging": votes_in(log, conduct.changes, "changed"),
        **{f"by a proven {fault}": (conduct.kind == fault)[log.annotator] for fault in CARELESS},
        "by an annotator whose votes carry no signal": (conduct.kind == "uninformative")[log.annotator],
    }


def _colluding(context: Context, alpha: float) -> dict[str, Mask]:
    """The same for the `collusion` audit."""
    try:
        accounts = Accounts.of(context)
    except NotMeasurable:
        return {}
    found: dict[str, Mask] = {}
    for case in accounts.search(alpha)[0]:
        if isinstance(case, RingCase):
            reason, rows = "by an account that pushes an item", case.votes
        elif case.is_judge.any():
            reason, rows = "by an account that copies an LLM judge", case.votes
        else:
            reason, rows = "by accounts that copy one another, of which one keeps its vote", case.copies(context.log)
        found[reason] = found.get(reason, False) | rows
    return found
