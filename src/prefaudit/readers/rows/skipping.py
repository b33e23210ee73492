"""Rows that hold no vote."""

import pandas as pd

from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values import cells
from prefaudit.votes.long_texts import kept_rows


def skip_rows(table: pd.DataFrame, roles: Roles, source: Source) -> pd.DataFrame:
    """The other rows, with their `count` if the file has one. `source` is told each reason."""

    def skip(rows: pd.Series, reason: str) -> pd.DataFrame:
        source.note_skipped(rows, reason)
        # Without the shallow copy, pandas 2 would warn when a column is added.
        return kept_rows(table, ~rows.to_numpy(bool)).copy(deep=False) if rows.any() else table

    table = skip(table["left"].isna() | table["right"].isna(), "missing item")
    table = skip(table["winner"].isna(), "empty winner")
    table = skip(table["winner"] == "skip", "labelled skip")
    if "count" in roles:
        written = roles["count"].loc[table.index]
        count = cells.as_number(written, source, whole=True)
        source.refuse(written, (count < 0) | (count % 1 > 0), "is not a whole number of votes.")
        table["count"] = count
        table = skip(table["count"].isna(), "empty count")
        table = skip(table["count"] == 0, "count of zero").astype({"count": "int64"})
    return table
