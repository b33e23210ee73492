"""Telling a finished data set from a campaign that can still collect votes."""

from prefaudit.votes.log import VoteLog


def is_finished(log: VoteLog) -> bool:
    """Chosen and rejected pairs are what a campaign leaves behind, and no labelling tool exports them."""
    texts = {log.provenance.columns.get(f"{side}_text", "").lower() for side in ("left", "right")}
    return texts == {"chosen", "rejected"}
