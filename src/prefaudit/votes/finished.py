"""Telling a finished data set from a campaign that can still collect votes."""

from collections.abc import Mapping

from prefaudit.votes.log import VoteLog

_FIELDS = ("chosen", "rejected")


def is_finished(log: VoteLog) -> bool:
    """The readers say so of published data sets, and of chosen and rejected pairs that nobody is judging again."""
    read = log.provenance
    # A log that an earlier release stored does not say, and only its columns can tell.
    holds_pairs = chosen_fields(read.columns) and "winner" not in read.columns and not log.shown.any()
    return not read.simulated and bool(read.finished or holds_pairs)


def chosen_fields(columns: Mapping[str, str]) -> dict[str, str]:
    """Where the texts came from columns such as `chosen` and `text_rejected`: which of the two each side stands for."""
    names = {side: columns.get(f"{side}_text", "").lower() for side in ("left", "right")}
    fields = {side: field for side, name in names.items() for field in _FIELDS if field in name}
    return fields if set(fields.values()) == set(_FIELDS) else {}
