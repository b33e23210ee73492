"""Users' texts with pseudonyms in place of the ids that they mention."""

import re
from collections.abc import Mapping
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.pseudonyms import with_pseudonyms

_MARKED = re.compile("\ue000(person-[0-9]+)\ue001")
"""Private-use characters tell a pseudonym from the same words in a text."""
_IDS_AT_ONCE = 500


def with_marks(texts: pd.Series, key: Mapping[str, str]) -> pd.Series:
    """`restored` gives each text back exactly."""
    if not key or texts.isna().all():
        return texts
    # Few texts name anyone, and Arrow finds them far sooner than Python would.
    cells, mentions, ids = pa.array(texts), np.zeros(len(texts), dtype=bool), iter(key.values())
    while some := list(islice(ids, _IDS_AT_ONCE)):
        mentions |= np.asarray(pc.match_substring_regex(cells, "|".join(map(re.escape, some))).fill_null(False))
    marks, marked = {f"\ue000{pseudonym}\ue001": real for pseudonym, real in key.items()}, texts.copy()
    if mentions.any():
        marked[mentions] = with_pseudonyms(texts[mentions].tolist(), marks)
    return marked


def restored(text: str, key: Mapping[str, str]) -> str:
    return _MARKED.sub(lambda mark: key.get(mark[1], mark[0]), text)


def quoted(marked: pd.Series, width: int) -> pd.Series:
    """For a reader: with bare pseudonyms, and cut to `width`."""
    texts = [_MARKED.sub(r"\1", text) if isinstance(text, str) else None for text in marked.tolist()]
    cut = [text[: width - 1] + "…" if text and len(text) > width else text for text in texts]
    return pd.Series(cut, marked.index, TEXT)
