"""Keeping the answers to one question, or under one guideline."""

from dataclasses import replace

import pandas as pd

from prefaudit.errors import InputError, suggest
from prefaudit.readers.columns.names import plain
from prefaudit.readers.trace import Trace
from prefaudit.text import excerpt
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.pseudonyms import hide_addresses
from prefaudit.votes.schema import Provenance

_SOURCES = {
    "criterion": "a criterion column, or one winner column for each criterion",
    "guideline": "a guideline column",
}


def only_of(votes: pd.DataFrame, role: str, name: str, trace: Trace | None) -> pd.DataFrame:
    if role not in votes:
        raise InputError(f"--{role} needs {_SOURCES[role]}.")
    asked, reason = votes[role].astype(TEXT).fillna("(none)"), f"another {role}"
    names = asked.unique().tolist()
    kept = asked == name if name in names else asked.isin([each for each in names if plain(each) == plain(name)])
    if asked[kept].nunique() != 1:
        hint = suggest(name, (excerpt(hide_addresses(each)) for each in names[:50]))
        raise InputError(f"--{role}: none is called '{excerpt(name)}'. {hint}")
    if kept.all():
        return votes
    if trace:
        trace.skip_votes(~kept.to_numpy(), reason)
    read, others = Provenance.of(votes), {reason: int((~kept).sum())}
    # Where a row holds several votes, it may still be in use.
    one_each = read.rows_used is None and read.ratings is None
    counts = {"skipped": read.skipped | others} if one_each else {"skipped_answers": read.skipped_answers | others}
    return replace(read, **counts).attach(votes[kept].reset_index(drop=True))  # type: ignore[arg-type]
