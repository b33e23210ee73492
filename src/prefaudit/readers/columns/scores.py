"""Pairs of columns that may hold a reward model's scores, or else the ratings that made the labels."""

import re

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers.columns.chosen import FIELDS, text_fields
from prefaudit.readers.columns.names import plain
from prefaudit.readers.columns.side_columns import side_pairs
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Roles, Source
from prefaudit.readers.values.cells import as_number
from prefaudit.text import excerpt
from prefaudit.votes.schema import is_score

_ROLES = ("left_score", "right_score")
_LIKELIEST_FIRST = (r"reward|(?<![a-z])rm(?![a-z])", "score", "rating")
_REWARDS, _SCORES = ("reward", "rewards", "rewardscore", "rmscore"), ("score", "scores")
_NAMED_SCORE = re.compile(r"left[\W_]score[\W_](.+)", re.IGNORECASE)
_NAMED_REWARD = re.compile(r"(?:chosen|rejected)[\W_](reward|score)[\W_](?!score$)(.+)", re.IGNORECASE)
_LEAST_DISAGREEMENT = 0.01
"""Numbers that made the labels hardly ever contradict them."""
_MOST_STEPS_OF_A_SCALE = 100
_SAMPLE = 200


def with_named_scores(roles: Roles, source: Source, options: ReadOptions) -> Roles:
    """Several models' scores, as in `left_score_v2` or `chosen_reward_v2`."""
    roles, found = dict(roles), {}
    by_lower_case = {name.lower(): name for name in source.names if "score" in name.lower()}
    for named in filter(None, map(_NAMED_SCORE.fullmatch, by_lower_case.values())):
        right = by_lower_case.get("right" + named[0][4:].lower())
        if right and _numbers(pair := [source.get(named[0]), source.get(right)], source):
            found[named[1]] = pair
    for pair in _candidates(roles, source, options):
        reward = _NAMED_REWARD.fullmatch(str(pair[0].name))
        if reward and _is_a_models(pair, text_fields(roles), source, reward[1].lower()):
            found[reward[2]] = pair
    taken = {str(column.name) for column in roles.values()}
    for model, pair in found.items():
        sides = [f"{role}_{model}" for role in _ROLES]
        if not any(side in options.columns or str(own.name) in taken for side, own in zip(sides, pair, strict=True)):
            roles |= dict(zip(sides, pair, strict=True))
    for role in filter(is_score, roles.keys() - {*_ROLES}):
        side, rest = role.split("_", 1)
        if (other := f"{'right' if side == 'left' else 'left'}_{rest}") not in roles:
            raise InputError(f"{excerpt(role)} needs its other side. Add --map {excerpt(other)}=COLUMN.")
    return roles


def with_scores(roles: Roles, source: Source, options: ReadOptions) -> tuple[Roles, list[str]]:
    """The roles, with any scores that are plainly a model's; otherwise the left and right columns that might be."""
    if any(role in roles or role in options.columns for role in _ROLES):
        return roles, []
    pairs = _candidates(roles, source, options)
    certain = [pair for pair in pairs if _is_a_models(pair, text_fields(roles), source)]
    if len(certain) == 1:
        return roles | dict(zip(_ROLES, certain[0], strict=True)), []
    return roles, [str(column.name) for pair in (certain or pairs)[:1] for column in pair]


def _candidates(roles: Roles, source: Source, options: ReadOptions) -> list[list[pd.Series]]:
    taken = {str(column.name) for column in roles.values()} | set(options.columns.values())
    free = [name for pattern in _LIKELIEST_FIRST for name in source.names if re.search(pattern, name.lower())]
    free = [name for name in dict.fromkeys(free[:_SAMPLE]) if name not in taken and source.names.count(name) == 1]
    fields = text_fields(roles)
    if set(fields) == set(FIELDS):
        spelt = {plain(name): name for name in free}
        names = [(spelt[left], spelt[right]) for left, right in side_pairs(spelt, fields)]
    else:
        names = side_pairs(free) if _left_is_first(roles) else []
    pairs = [[source.get(name) for name in pair] for pair in names]
    return [pair for pair in pairs if _numbers([column.head(_SAMPLE) for column in pair], source)]


def _left_is_first(roles: Roles) -> bool:
    """Whether the left side is the one that the file calls a, 1 or left."""
    suffix = "_text" if "left_text" in roles else ""
    sides = tuple(str(roles[f"{side}{suffix}"].name) for side in ("left", "right"))
    return sides in side_pairs(sides)


def _numbers(pair: list[pd.Series], source: Source) -> list[pd.Series]:
    try:
        return [as_number(column, source) for column in pair]
    except InputError:
        return []


def _is_a_models(pair: list[pd.Series], fields: list[str], source: Source, name: str = "") -> bool:
    if set(fields) != set(FIELDS):
        return False
    name = name or plain(pair[0].name).replace(fields[0], "")
    if name not in (*_REWARDS, *_SCORES) or not (numbers := _numbers(pair, source)):
        return False
    chosen, rejected = numbers if fields[0] == "chosen" else numbers[::-1]
    if (chosen < rejected).mean() < _LEAST_DISAGREEMENT:
        return False
    return name in _REWARDS or chosen[chosen % 1 > 0].nunique() > _MOST_STEPS_OF_A_SCALE
