"""Which column of a file plays which role."""

from collections.abc import Mapping

import pandas as pd

from prefaudit.errors import InputError, suggest
from prefaudit.readers.names import RATING_SPELLINGS, SPELLINGS, plain
from prefaudit.readers.options import ReadOptions
from prefaudit.text import excerpt, listed

_ANY_SPELLING_WILL_DO = ("prompt", "time")
"""Roles whose alternatives, such as a question and its id, say the same thing."""


def assign_roles(
    cells: pd.DataFrame, known: Mapping[str, list[str]], mapped: Mapping[str, str]
) -> dict[str, pd.Series]:
    """Each role's column, named as in the file."""
    names = [str(name).strip() for name in cells.columns]
    by_spelling: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        by_spelling.setdefault(plain(name), []).append(index)

    found: dict[str, list[int]] = {}
    for role, name in mapped.items():
        found[role] = [i for i, other in enumerate(names) if name and other == name]
        if name and not found[role]:
            if plain(name) not in by_spelling:
                raise InputError(f"there is no column '{excerpt(name)}'. {suggest(name, map(excerpt, names[:40]))}")
            found[role] = by_spelling[plain(name)]
    taken = {index for indices in found.values() for index in indices}
    for role, spellings in known.items():
        if role not in found:
            present = [s for s in dict.fromkeys(spellings) if set(by_spelling.get(s, ())) - taken]
            decided = present[:1] == spellings[:1] or role in _ANY_SPELLING_WILL_DO
            found[role] = [index for s in (present[:1] if decided else present) for index in by_spelling[s]]

    return {role: _one_column(cells, role, indices, names) for role, indices in found.items() if indices}


def _one_column(cells: pd.DataFrame, role: str, indices: list[int], names: list[str]) -> pd.Series:
    column = cells.iloc[:, indices[0]]
    for index in indices[1:]:
        other = cells.iloc[:, index]
        # JSON records may spell one key in several ways, each on its own rows.
        overlap = column.notna() & other.notna()
        if not column[overlap].astype(str).equals(other[overlap].astype(str)):
            quoted = [f"'{excerpt(names[i])}'" for i in indices]
            distinct = names[index] != names[indices[0]]
            fix = f"Choose one, as in --map '{role}={excerpt(names[index])}'" if distinct else "Rename one"
            raise InputError(f"the columns {listed(quoted)} could each be the {role}. {fix}.")
        column = column.where(column.notna(), other)
    return column.rename(names[indices[0]])


def vote_roles(cells: pd.DataFrame, options: ReadOptions) -> dict[str, pd.Series]:
    present = {plain(name) for name in cells.columns}
    features = {name: name for name in options.feature_columns if not options.items or plain(name) in present}
    roles = assign_roles(cells, SPELLINGS, features | options.own_columns)
    if {"chosen", "rejected"} <= roles.keys() or {"winner", "loser"} <= roles.keys():
        missing = []
    else:
        missing = [side for side in ("left", "right") if side not in roles and f"{side}_text" not in roles]
        missing += [] if "winner" in roles else ["winner"]
    for suffix in ("", "_text", "_length", "_score"):
        sides = [f"left{suffix}", f"right{suffix}"]
        if sum(side in roles for side in sides) == 1:
            missing += [side for side in sides if side not in roles and side not in missing]
    looks_like_ratings = len(missing) > 1 and all(present & set(RATING_SPELLINGS[role]) for role in ("item", "rating"))
    require_roles(missing, cells, " If these are ratings, add --format ratings." if looks_like_ratings else "")
    return roles


def require_roles(missing: list[str], cells: pd.DataFrame, hint: str = "") -> None:
    if missing:
        columns = listed([f"'{excerpt(name, 30)}'" for name in cells.columns], most=25) or "none"
        fix = " ".join(f"--map {role}=COLUMN" for role in missing)
        raise InputError(
            f"no column for {listed(missing)}. The columns found are {columns}. Name them with {fix}.{hint}"
        )
