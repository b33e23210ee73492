"""Rows whose sides were shown the other way round from how the file lists them."""

import pandas as pd

from prefaudit.votes.dtypes import replaced
from prefaudit.votes.schema import SIDE_COLUMNS

_OTHER = {"left": "right", "right": "left"}


def as_displayed(table: pd.DataFrame, swapped: pd.Series) -> pd.DataFrame:
    """Everything that belongs to a side moves with it."""
    turned = {}
    for name in table:
        side, joiner, rest = name.partition("_")
        if side in _OTHER and (other := _OTHER[side] + joiner + rest) in table:
            turned[name] = table[other]
        elif name in ("winner", *SIDE_COLUMNS):
            turned[name] = replaced(table[name], _OTHER)
        elif name == "soft_label":
            turned[name] = 1 - table[name]
    return table.assign(**{name: table[name].mask(swapped, values) for name, values in turned.items()})
