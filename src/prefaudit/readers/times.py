"""When a vote was cast, from the many ways of writing a date."""

import warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from prefaudit.readers.cells import NO_VALUE, as_id
from prefaudit.readers.source import Source

_IGNORE = "To ignore the column, add --map time=."
_NUMERIC_DATE = r"^(\d{1,2})([./-])(\d{1,2})[./-](?:\d{4}|\d{2})(?:\D|$)"
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
_EXCEL_DAYS = (30_000, 60_000)
_EXCEL_DAYS_TO_1970 = 25_569


def as_time(values: pd.Series, source: Source, date_order: str | None) -> pd.Series:
    """In UTC, which a time without a zone is taken to be."""
    if is_datetime64_any_dtype(values):
        return pd.to_datetime(values, utc=True).dt.as_unit("us")
    text = as_id(values, source)
    text = text.mask(text.str.lower().isin(NO_VALUE))
    if (
        text.dropna().str.fullmatch(r"\d+([.,]\d+)?([eE]\+?\d+)?").all()
        and not text.dropna().str.fullmatch(r"20[0-4]\d[01]\d[0-3]\d").all()
    ):
        times = _from_numbers(pd.to_numeric(text.str.replace(",", ".")).astype(float), source)
    else:
        times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        if (times.isna() & text.notna()).any():
            times = _from_words(text, source, date_order)
    source.refuse(values, text.notna() & times.isna(), f"is not a date. {_IGNORE}")
    return times.dt.as_unit("us")


def _from_numbers(numbers: pd.Series, source: Source) -> pd.Series:
    """Unix time in any usual unit, a spreadsheet's days, or a counter."""
    known = numbers.dropna()
    if known.between(*_EXCEL_DAYS).all():
        numbers = (numbers - _EXCEL_DAYS_TO_1970) * 86_400
    elif known.max() < 1e8 and not known.is_monotonic_increasing and not (known.is_unique and (known % 1 == 0).all()):
        problem = f"looks like a duration, not a date. If it is seconds, add --map 'seconds={numbers.name}'. {_IGNORE}"
        source.refuse(numbers, numbers.notna(), problem)
    elif known.max() >= 1e11:
        numbers = numbers / 1000.0 ** ((np.log10(known.max()) - 8) // 3)
    return pd.to_datetime((numbers * 1000).round(), unit="ms", utc=True, errors="coerce")


def _from_words(text: pd.Series, source: Source, date_order: str | None) -> pd.Series:
    source.refuse(text, text.str.fullmatch(r"\d+:[\d:.]+"), f"has no date. {_IGNORE}")
    parts = text.str.extract(_NUMERIC_DATE)
    first, second = parts[0].astype(float), parts[2].astype(float)
    if date_order is None:
        day_first, month_first = (first > 12).any() or (parts[1] == ".").any(), (second > 12).any()
        if day_first == month_first:
            problem = "could have the day or the month first. Add --date-order dmy or --date-order mdy."
            source.refuse(text, first.notna() & (first != second), problem)
        date_order = "dmy" if day_first else "mdy"
    source.refuse(text, (second if date_order == "dmy" else first) > 12, f"is not in the order {date_order}.")
    # Month first is what the parser assumes, and telling it otherwise would also turn round 2025/01/02.
    if date_order == "dmy":
        text = text.str.replace(r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})(\D|$)", r"\2/\1/\3\4", regex=True)
    for zone, hours in _ZONES.items():
        text = text.str.replace(rf"\b{zone}\b", f"{hours:+03}00", regex=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
