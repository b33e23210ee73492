"""Regular expressions on a column of texts."""

import pandas as pd

LIKE_AN_ID = r"[A-Za-z0-9_.:/#-]*[0-9][A-Za-z0-9_.:/#-]*"


def fullmatch(texts: pd.Series, pattern: str, *, case: bool = True) -> pd.Series:
    """False for a missing text. pandas 2 would give NaN there, and anchor only the outer ends of `a|b`."""
    return texts.str.fullmatch(f"(?:{pattern})", case=case, na=False)
