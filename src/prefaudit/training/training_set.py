"""From a vote log to training pairs, with a reason for every vote that is not among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.audits.context import Context
from prefaudit.errors import InputError, require_choice
from prefaudit.text import listed
from prefaudit.training.balancing import surplus_by_length
from prefaudit.training.layouts import LAYOUTS, laid_out, require_texts, usual_layout
from prefaudit.training.merging import judges_labels, merge
from prefaudit.training.screening import BY_A_JUDGE, reasons_to_remove
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import require_one_criterion

TIED, SPLIT = "every vote on the pair is a tie", "the votes on the pair are evenly split"


@dataclass(frozen=True, eq=False)
class TrainingSet:
    log: VoteLog
    pairs: pd.DataFrame
    reasons: pd.Series
    """Row for row with the log: why it was left out, or an empty text."""
    layout: str
    margin_is_strength: bool


def training_set(context: Context, *, balance_length: bool, keep_ties: bool, layout: str | None) -> TrainingSet:
    log = context.recorded
    require_one_criterion(log)
    require_texts(log)
    layout = layout or usual_layout(log)
    require_choice("layout", layout, LAYOUTS)
    reasons = reasons_to_remove(context)
    if layout == "conversational" and log.has("prompt"):
        reasons[(reasons == "") & log.table["prompt"].isna()] = "no prompt"
    _require_some(reasons)

    usable = log.select((reasons == "").to_numpy())
    merged = merge(usable)
    pairs, even = merged.pairs, (merged.pairs["soft_label"] == 0.5).to_numpy()
    fates = {
        TIED: even & (pairs["ties"] == pairs["votes"]) & (not keep_ties),
        SPLIT: even & (not keep_ties),
        "to balance length": surplus_by_length(pairs) if balance_length else np.zeros(len(pairs), dtype=bool),
    }
    fate = np.select(list(fates.values()), list(fates), "")
    reasons.iloc[usable.numbering] = fate[merged.pair_of_vote]
    _require_some(reasons)

    # Written both ways round, an even pair pulls its two rewards together under any trainer.
    swap = {"chosen": "rejected", "rejected": "chosen", "votes_for": "votes_against", "votes_against": "votes_for"}
    kept = pd.concat([pairs[fate == ""], pairs[even & (fate == "")].rename(columns=swap)])
    kept = kept.sort_values("row", kind="stable", ignore_index=True)
    kept = kept.assign(**judges_labels(kept, log, (reasons == BY_A_JUDGE).to_numpy()))
    return TrainingSet(log, laid_out(kept, log, layout), reasons, layout, merged.margin_is_strength)


def _require_some(reasons: pd.Series) -> None:
    if (reasons != "").all():
        counts = [f"{reason} ({rows:,})" for reason, rows in reasons.value_counts().items()]
        raise InputError(f"No pair is left to export: {listed(counts, len(counts))}.")
