"""Tables beside the log: features and names of items, and groups of annotators."""

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers import cells
from prefaudit.readers.columns import assign_roles, require_roles
from prefaudit.readers.names import ANNOTATOR_TABLE_SPELLINGS, ITEM_TABLE_SPELLINGS
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.text import excerpt


def join_annotators(votes: pd.DataFrame, source: Source, options: ReadOptions) -> pd.DataFrame:
    if "annotator" not in votes:
        raise InputError("the log has no annotator column to join this table on.")
    mapped = {"group": options.columns["group"]} if "group" in options.columns else {}
    roles = assign_roles(source.cells, ANNOTATOR_TABLE_SPELLINGS, mapped)
    key = _key(roles.get("annotator"), votes["annotator"], source)
    others = [name for name in source.cells if str(name).strip() != key.name]
    if "group" not in roles and len(others) == 1:
        roles["group"] = source.cells[others[0]]
    require_roles([] if "group" in roles else ["group"], source.cells)
    groups = cells.unify_case(cells.as_id(roles["group"], source), "group", options.id_case)
    return votes.assign(group=_look_up(votes["annotator"], key, groups).astype("str"))


def join_items(votes: pd.DataFrame, source: Source, options: ReadOptions) -> pd.DataFrame:
    wanted = [feature for feature in options.features if f"left_{feature}" not in votes]
    mapped = {f"feature {feature}": feature for feature in wanted} | {
        role: options.columns[role] for role in ("name",) if role in options.columns
    }
    roles = assign_roles(source.cells, ITEM_TABLE_SPELLINGS, mapped)
    used = pd.concat([votes["left"], votes["right"]])
    key = _key(roles.get("item"), used, source)
    # Only items in the log are read, so a gap elsewhere in the table does no harm.
    key = key[key.isin(used.unique())]
    values = {feature: cells.as_number(roles[f"feature {feature}"][key.index], source) for feature in wanted}
    if "text" in roles and "left_text" not in votes:
        values["text"] = cells.as_text(roles["text"], source)
        values.setdefault("length", values["text"].str.len())
    if "length" in roles and "left_length" not in votes:
        values["length"] = cells.as_number(roles["length"][key.index], source, whole=True)
        source.refuse(roles["length"][key.index], values["length"] < 0, "is a negative length.")
    sides = ("left", "right")
    votes = votes.assign(
        **{f"{side}_{name}": _look_up(votes[side], key, column) for name, column in values.items() for side in sides}
    )
    if "name" not in roles:
        return votes
    names = cells.as_id(roles["name"], source)[key.index].fillna(key)
    clash = names.duplicated(keep=False) | (names.isin(used.unique()) & (names != key))
    names = names.mask(clash, names + " (" + key + ")")
    return votes.assign(**{side: _look_up(votes[side], key, names).fillna(votes[side]) for side in sides})


def _key(column: pd.Series | None, used: pd.Series, source: Source) -> pd.Series:
    """The id column, or else the first."""
    key = cells.as_id(source.cells.iloc[:, 0] if column is None else column, source).dropna()
    source.refuse(key, key.duplicated(), "is listed twice, so a vote could not be joined to one row.")
    if not key.isin(used.unique()).any():
        raise InputError(
            f"no value in column '{excerpt(key.name)}' occurs in the log, whose ids are like '{excerpt(used.iloc[0])}'."
        )
    return key


def _look_up(ids: pd.Series, key: pd.Series, values: pd.Series) -> pd.Series:
    return ids.map(values[key.index].set_axis(key))
