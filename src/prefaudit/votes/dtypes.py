"""The column types of a vote log, which pandas 2 and 3 spell differently."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

TEXT = pd.StringDtype("pyarrow_numpy") if pd.__version__.startswith("2.2.") else pd.StringDtype("pyarrow", np.nan)
"""Arrow's strings with NaN for a missing one. In pandas 3 this is `"str"`, which in pandas 2 turns NaN into a word."""


def replaced(texts: pd.Series, new: Mapping[str, str]) -> pd.Series:
    """`Series.replace` changes the wrong rows in pandas 2.2, if a column of Arrow's strings has gaps."""
    return texts.mask(texts.isin(list(new)), texts.map(new).astype(TEXT))
