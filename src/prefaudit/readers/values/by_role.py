"""Which conversion each of the vote log's optional columns takes."""

from contextlib import suppress

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.voters import as_kinds
from prefaudit.readers.source import Source
from prefaudit.readers.values import cells
from prefaudit.readers.values.durations import as_seconds
from prefaudit.readers.values.features import as_feature
from prefaudit.readers.values.ids import spelt_as_items
from prefaudit.readers.values.times import as_time
from prefaudit.readers.values.winners import decode_sides
from prefaudit.text import listed
from prefaudit.votes import schema
from prefaudit.votes.dtypes import TEXT

_NOT_A_CONTROL = ("false", "no")


def convert(role: str, column: pd.Series, table: pd.DataFrame, options: ReadOptions, source: Source) -> pd.Series:
    """`table` has the items and the winner, row for row with `column`."""
    if role in schema.TEXT_COLUMNS:
        return cells.as_text(column, source, verbatim=role == "prompt_text")
    if role == "seconds":
        return as_seconds(column, source)
    if role in options.feature_columns and role not in schema.NUMBER_COLUMNS:
        return as_feature(column, source)
    if role in schema.NUMBER_COLUMNS or schema.is_score(role):
        is_size = role.endswith(("_length", *schema.STYLE_COUNTS))
        numbers = cells.as_number(column, source, whole=is_size)
        if is_size:
            source.refuse(column, numbers < 0, "is a negative length or count.")
        if role == "soft_label":
            against = numbers.sub(0.5).mul(table["winner"].astype(TEXT).map({"left": 1, "right": -1})) < 0
            problem = "is not the chance that left is the better. To ignore the column, add --map soft_label=."
            source.refuse(column, against | (numbers < 0) | (numbers > 1), problem)
        return numbers
    if role == "time":
        return as_time(column, source, options.date_order) if options.strict_times else _rough_times(column, source)
    if role == "annotator_kind":
        return as_kinds(column, source)
    if role not in (*schema.SIDE_COLUMNS, "annotator", "display_order"):
        return cells.as_id(column, source)
    values = cells.as_coded_id(column, source)
    if role in schema.SIDE_COLUMNS:
        problem = f"marks a control without naming a side. Give the side, or ignore the column with --map {role}=."
        source.refuse(column, values.isin(_spellings_of(values, ("true", "yes"))), problem)
        sides = decode_sides(spelt_as_items(values, table), table, options.labels, source, absent=_NOT_A_CONTROL)
        return sides.mask(sides == "skip")
    if role == "display_order":
        orders = [*values.cat.categories.str.lower().str.replace("randomized", "randomised"), "shown"]
        values = cells.coded(pd.Categorical(orders), values.array.codes % np.int64(len(orders)), values)
        problem = f"is not one of {listed(schema.ORDERS)}. To ignore the column, add --map display_order=."
        source.refuse(column, ~values.isin(schema.ORDERS), problem)
    return values


def _rough_times(column: pd.Series, source: Source) -> pd.Series:
    """Enough to tell copies and repeated clicks by, for which the order of day and month does not matter."""
    for date_order in (None, "dmy"):
        with suppress(InputError):
            return as_time(column, source, date_order)
    return pd.Series(pd.NaT, column.index, "datetime64[us, UTC]")


def _spellings_of(values: pd.Series, words: tuple[str, ...]) -> list[str]:
    return [spelling for spelling in values.cat.categories if spelling.lower() in words]
