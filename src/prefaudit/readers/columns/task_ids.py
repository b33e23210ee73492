"""The ids by which users know their tasks. No audit reads them; they lead from a report back to the user's own tool."""

import pandas as pd
from pandas.api.types import infer_dtype

from prefaudit.readers.columns.names import plain
from prefaudit.readers.columns.roles import assign_roles
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values.cells import as_text
from prefaudit.readers.values.nested import each
from prefaudit.readers.values.packed import holds_objects
from prefaudit.votes.schema import REFERENCES

_SPELLINGS = {
    "task_id": ("taskid", "hitid", "assignmenttaskid", "id", "taskhash"),
    "pair_id": ("pairid", "inputpairid", "inputid"),
    "seat": ("seat",),
}
"""The first that a table has is taken, since a wrong guess changes no result."""


def task_ids(source: Source, options: ReadOptions) -> Roles:
    """By role, indexed as the source's cells. A column may have another role as well."""
    mapped = {role: name for role, name in options.columns.items() if role in REFERENCES}
    found = assign_roles(source.cells, {}, {role: name for role, name in mapped.items() if role not in source.roles})
    names = [plain(name) for name in source.names]
    for role in set(REFERENCES) - set(mapped):
        if name := next((name for name in _SPELLINGS[role] if name in names), None):
            found[role] = source.cells.iloc[:, names.index(name)]
    found |= {role: source.roles[role] for role in REFERENCES if role in source.roles}
    ids = {role: _as_written(found[role], source) for role in REFERENCES if role in found}
    return {role: column for role, column in ids.items() if column.notna().any()}


def _as_written(column: pd.Series, source: Source) -> pd.Series:
    if holds_objects(column) and infer_dtype(column) != "string":
        column = each(column, lambda cell: cell if pd.api.types.is_scalar(cell) else None)
    ids = as_text(column, source).str.strip()
    return ids.mask(ids == "")
