"""Users' texts and ids as a table or a page quotes them."""

from collections.abc import Mapping

import pandas as pd

from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.personal_ids import with_ids_replaced

_LONGEST_ID = 320


def quoted(texts: pd.Series, key: Mapping[str, str], width: int) -> pd.Series:
    """Cut to `width`, with pseudonyms in place of the ids that have one."""
    # An id is replaced before the cut, which could leave half of it.
    texts, pseudonyms = texts.astype(TEXT), {real: pseudonym for pseudonym, real in key.items()}
    is_long, start = texts.str.len() > width, texts.str[: width + _LONGEST_ID]
    if key:
        start = start.map(
            lambda text: with_ids_replaced(text, lambda real, _: pseudonyms.get(real, real)), na_action="ignore"
        ).astype(TEXT)
    return start.mask(is_long, start.str[: width - 1] + "…")
