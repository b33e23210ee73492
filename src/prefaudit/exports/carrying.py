"""The user's own columns, from the votes to their pairs."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from prefaudit.exports.own_columns import OwnColumns, is_compact
from prefaudit.readers.values.gathering import ROWS_AT_ONCE, AnyColumn
from prefaudit.readers.values.nested import as_dict, each, unpack
from prefaudit.readers.values.written import as_python
from prefaudit.votes.arrays import Ints, Mask, distinct

_READ_BY_TRL = (
    *("prompt", "chosen", "rejected", "completion", "messages", "label", "margin"),
    *("chosen_ids", "rejected_ids", "chosen_input_ids", "rejected_input_ids"),
)


def by_pair(own: OwnColumns, rows: Ints, pair: Ints, left_is_chosen: Mask) -> pd.DataFrame:
    """For the votes in `rows`, by their `pair`. If votes on any one pair differ in a column, it holds lists."""
    if own.cells.columns.empty:
        return pd.DataFrame(index=np.unique(pair))
    cells = own.cells.iloc[rows]
    cells = OwnColumns(cells, own.sided).with_sides_changed(pd.Series(~left_is_chosen, cells.index)).cells
    gathered = {name: _gathered(column, pair) for name, column in cells.items()}
    return pd.DataFrame({name: column for name, column in gathered.items() if len(column)}, np.unique(pair))


def changed(column: pd.Series, change: Callable[[Any], Any]) -> pd.Series:
    """With `change` applied to each cell. A compact column stays so."""
    if not is_compact(column):
        return each(column, change)
    new = AnyColumn()
    for start in range(0, len(column), ROWS_AT_ONCE):
        new.add([change(cell) for cell in column.iloc[start : start + ROWS_AT_ONCE].to_numpy(object, na_value=None)])
    return new.finish(column.index)


def _gathered(column: pd.Series, pair: Ints) -> pd.Series:
    if distinct(pair) == len(pair):
        cells = changed(column, as_python).set_axis(pair).dropna()
        return cells if any(cell != "" for cell in cells) else pd.Series()
    found: dict[int, dict[Any, Any]] = {}
    for code, value in zip(pair.tolist(), map(as_python, column), strict=True):
        if value is not None:
            found.setdefault(code, {}).setdefault(value if isinstance(value, str) else repr(value), value)
    # A blank cell is no value beside a filled one, and a column of nothing else is no column.
    lists = [[value for value in values.values() if value != ""] or [""] for values in found.values()]
    if all(listed == [""] for listed in lists):
        return pd.Series()
    # A loader gives a column one type, so it cannot hold lists on some rows only.
    return pd.Series(lists if any(one[1:] for one in lists) else [one[0] for one in lists], list(found), object)


def with_free_names(own: pd.DataFrame, ours: Collection[str]) -> pd.DataFrame:
    """A name that is one of ours, or that a trainer would act on, gets `source_` before it."""
    names, reserved = {}, {*ours, *_READ_BY_TRL, "simulated"}
    if "tools" in own and not all(isinstance(unpack(cell), list) for cell in own["tools"].dropna()):
        reserved.add("tools")
    if "chat_template_kwargs" in own:
        # TRL unpacks these as they are, and fails on a gap.
        own = own.assign(chat_template_kwargs=list(map(as_python, map(as_dict, own["chat_template_kwargs"]))))
    for name in reserved.intersection(own):
        names[name] = f"source_{name}"
        while names[name] in own:
            names[name] = f"source_{names[name]}"
    return own.rename(columns=names)
