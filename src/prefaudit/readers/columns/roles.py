"""Which column of a file plays which role."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from prefaudit.errors import InputError, suggest
from prefaudit.readers.columns.annotator_names import with_annotator
from prefaudit.readers.columns.chosen import resolve_chosen
from prefaudit.readers.columns.guideline_names import with_guideline
from prefaudit.readers.columns.names import MEDIA_SPELLINGS, PROMPT_IDS, RATING_SPELLINGS, SHAPE_ROLES, SPELLINGS, plain
from prefaudit.readers.columns.numbering import counted_from_zero, with_numbered_answers
from prefaudit.readers.columns.suggestions import holds_texts, suggest_maps
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.text import excerpt, listed

_INPUT_PREFIX = re.compile("^input[.:]", re.IGNORECASE)
"""Crowd platforms put this before the requester's own names."""
_ANY_SPELLING_WILL_DO = ("prompt", "time")
"""Roles whose alternatives, such as a question and its id, say the same thing."""


def assign_roles(
    cells: pd.DataFrame, known: Mapping[str, list[str]], mapped: Mapping[str, str], reserved: Collection[str] = ()
) -> dict[str, pd.Series]:
    """Each role's column, named as in the file. A `reserved` column gets a role only if it is mapped."""
    names = [str(name).strip() for name in cells.columns]
    by_spelling: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        by_spelling.setdefault(plain(name), []).append(index)
        if _INPUT_PREFIX.match(name) and plain(name[6:]) not in SPELLINGS["winner"]:
            by_spelling.setdefault(plain(name[6:]), []).append(index)

    found: dict[str, list[int]] = {}
    for role, name in mapped.items():
        found[role] = [i for i, other in enumerate(names) if name and other == name]
        if name and not found[role]:
            if plain(name) not in by_spelling:
                raise InputError(f"there is no column '{excerpt(name)}'. {suggest(name, map(excerpt, names[:40]))}")
            found[role] = by_spelling[plain(name)]
    taken = {index for indices in found.values() for index in indices}
    taken |= {index for index, name in enumerate(names) if name in reserved}
    # A column such as text_0 that has been given another role is not a side.
    elsewhere = taken - {index for role in found if role.startswith(("left", "right")) for index in found[role]}
    sides = {spelling: names[indices[0]] for spelling, indices in by_spelling.items() if indices[0] not in elsewhere}
    for role, spellings in counted_from_zero(known, sides, mapped).items():
        if role not in found:
            present = [s for s in dict.fromkeys(spellings) if set(by_spelling.get(s, ())) - taken]
            decided = present[:1] == spellings[:1] or role in _ANY_SPELLING_WILL_DO
            found[role] = [
                index for s in (present[:1] if decided else present) for index in by_spelling[s] if index not in taken
            ]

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


def shape_roles(source: Source, options: ReadOptions, known: Mapping[str, list[str]]) -> dict[str, pd.Series]:
    """The columns for the `known` roles only, with those that a format has filled."""
    mapped = {role: name for role, name in options.columns.items() if role in known and role not in source.roles}
    elsewhere = {name for role, name in options.columns.items() if role not in known}
    open_roles = {role: spellings for role, spellings in known.items() if role not in source.roles}
    found = assign_roles(source.cells, open_roles, mapped, source.reserved | elsewhere)
    found |= {role: source.roles[role] for role in known if role in source.roles}
    return with_annotator(found, source, options) if "annotator" in known else found


def chosen_answer(source: Source, options: ReadOptions) -> pd.Series | None:
    """The winner column, where a format or --map has settled it."""
    return source.roles.get("winner", source.column(options.columns.get("winner", "")))


def has_winner(source: Source, options: ReadOptions) -> bool:
    names = {plain(label) for label in source.cells if str(label).strip() not in source.reserved}
    if "winner" in options.columns:
        return bool(options.columns["winner"])
    return bool(source.roles.keys() & {"winner", "chosen"} or names & {"chosen", *SPELLINGS["winner"]})


def vote_roles(source: Source, options: ReadOptions) -> dict[str, pd.Series]:
    cells = source.cells
    present = {plain(name) for name in cells.columns}
    features = {name: name for name in options.feature_columns if not options.items or plain(name) in present}
    mapped = {
        role: name
        for role, name in (features | options.own_columns).items()
        if role not in source.roles and (role not in SHAPE_ROLES or role in options.feature_columns)
    }
    known = {role: spellings for role, spellings in SPELLINGS.items() if role not in source.roles}
    used = {str(values.name) for values in source.roles.values()}
    roles = assign_roles(cells, known, mapped, source.reserved | used) | source.roles
    if not roles.keys() & {"left", "left_text", "chosen", "loser"}:
        roles = assign_roles(cells, MEDIA_SPELLINGS, {}, source.reserved | used) | roles
    if "annotator" not in mapped and _user_asks(roles):
        roles = {"prompt": roles.pop("annotator")} | roles
    if "prompt" not in roles and not mapped.keys() & {"prompt", "prompt_text"} and _is_typed(roles.get("prompt_text")):
        roles = {"prompt": roles.pop("prompt_text")} | roles
    roles = with_annotator(resolve_chosen(roles, source, options), source, options)
    roles = with_guideline(roles, source, options)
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
    if missing:
        used = {str(values.name) for role, values in roles.items() if role != "chosen"}
        free = {
            name: column.rename(name) for label, column in cells.items() if (name := str(label).strip()) not in used
        }
        hint = " If these are ratings, add --format ratings." if looks_like_ratings else suggest_maps(missing, free)
        if {"completion", "label"} <= present and "left" in missing:
            hint = " Single completions with labels hold no comparisons."
        elif {"left", "right"} <= set(missing) and not looks_like_ratings:
            has_question = "prompt" in roles and plain(roles["prompt"].name) not in PROMPT_IDS
            if has_question or any(map(holds_texts, list(free.values())[:200])):
                missing = [f"{role}_text" if role in ("left", "right") else role for role in missing]
                hint = f" If the sides are ids and not texts, use --map left=COLUMN --map right=COLUMN.{hint}"
        require_roles(missing, cells, hint)
    return with_numbered_answers(roles, source, options)


def _is_typed(prompt_text: pd.Series | None) -> bool:
    """A header such as "Prompt Text" means the prompt, and not the role that only happens to be spelt like it."""
    return prompt_text is not None and prompt_text.name not in (None, "prompt_text")


def _user_asks(roles: dict[str, pd.Series]) -> bool:
    """In a table of chats, `user` holds the user's turn."""
    user = roles.get("annotator")
    return user is not None and plain(user.name) == "user" and "prompt" not in roles and holds_texts(user)


def require_roles(missing: list[str], cells: pd.DataFrame, hint: str = "") -> None:
    if missing:
        columns = listed([f"'{excerpt(name, 30)}'" for name in cells.columns], most=60) or "none"
        fix = " ".join(f"--map {role}=COLUMN" for role in missing)
        raise InputError(
            f"no column for {listed(missing)}. The columns found are {columns}. Name them with {fix}.{hint}"
        )
