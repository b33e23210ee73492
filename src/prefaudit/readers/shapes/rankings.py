"""Rankings of several items. Every two items of one ranking make a vote, and those votes share a ballot."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from prefaudit.errors import InputError
from prefaudit.readers import limits
from prefaudit.readers.cells import as_id, as_number, as_text
from prefaudit.readers.columns import has_winner, require_roles, shape_roles
from prefaudit.readers.names import RANKED_ROW_SPELLINGS, RANKING_SPELLINGS, SPELLINGS, plain
from prefaudit.readers.nested import dig, each, unpack, word
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.readers.suggestions import map_option
from prefaudit.votes.arrays import joint_codes

_SLOT = re.compile(r"(response|answer|option|output|completion|text|candidate|item|[a-z])?(\d{1,3}|[a-z])")
_TEXT_COLUMNS = ("{}", "response{}", "text{}", "output{}", "answer{}", "completion{}")


class Entry(NamedTuple):
    item: str
    rank: float
    """Lower is better."""
    text: str | None = None


@dataclass(frozen=True)
class Ranking:
    entries: Sequence[Entry]
    shown: bool = False
    """The entries are in the order in which they were first displayed."""
    ties: bool = True
    """False where entries of one rank were not compared with each other, as when only the best is picked."""

    def __str__(self) -> str:
        return " > ".join(entry.item for entry in sorted(self.entries, key=lambda entry: entry.rank))

    def pairs(self) -> list[tuple[Entry, Entry]]:
        # Sorting by name keeps the outcome out of which side an item is on.
        entries = self.entries if self.shown else sorted(self.entries, key=lambda entry: entry.item)
        return [(left, right) for left, right in combinations(entries, 2) if self.ties or left.rank != right.rank]


def parse_ranking(cell: Any) -> Ranking | None:
    """From `B > A = C`, a list of ids from best to worst, or a list of objects with a `value` and a `rank`."""
    value = cell if isinstance(cell, Ranking) else unpack(cell)
    if value is None or isinstance(value, Ranking):
        return value or Ranking([])
    if isinstance(value, str):
        tiers = [tier.split("=") for tier in re.split(">+", value)]
        entries = [Entry(item.strip(), rank) for rank, tier in enumerate(tiers) for item in tier]
        return Ranking(entries) if len(entries) > 1 and all(entry.item for entry in entries) else None
    if not isinstance(value, list):
        return None
    if not any(isinstance(member, dict | list) for member in value):
        return Ranking([Entry(word(member), rank) for rank, member in enumerate(value)])
    ranks = [(word(dig(member, "value")), word(dig(member, "rank"))) for member in value]
    if not all(item and re.fullmatch(r"\d{0,9}", rank) for item, rank in ranks):
        return None
    return Ranking([Entry(item, int(rank)) for item, rank in ranks if rank])


def read_rankings(source: Source, options: ReadOptions) -> bool:
    """One ranking a row."""
    column = _made_by_format(source, options)
    if column is None and ("ranking" in options.columns or not has_winner(source, options)):
        column = shape_roles(source, options, RANKING_SPELLINGS).get("ranking")
    if column is None:
        return False
    rankings = each(column, parse_ranking)
    source.refuse(column, rankings.isna(), "is not a ranking. Write it best first, as in B > A = C.")
    if "ranking" not in options.columns and _could_be_ranks(column):
        fix = (
            f"If it is ids from best to worst, add {map_option('ranking', column.name)}. If not, write it as 3 > 1 > 2."
        )
        source.refuse(column, column.notna(), f"could list the items in order, or each item's rank. {fix}")
    _cut(rankings, source, options)
    return True


def read_ranked_rows(source: Source, options: ReadOptions) -> bool:
    """One row for each item of a ranking, with its rank."""
    if has_winner(source, options) and "rank" not in options.columns:
        return False
    if "rank" not in shape_roles(source, options, {"rank": RANKED_ROW_SPELLINGS["rank"]}):
        return False
    columns = shape_roles(source, options, RANKED_ROW_SPELLINGS)
    require_roles([] if columns.keys() & {"item", "text"} else ["item"], source.cells)
    keys = ["ballot"] if "ballot" in columns else [role for role in ("annotator", "prompt") if role in columns]
    require_roles([] if keys else ["ballot"], source.cells, " A ballot is the id that the rows of one ranking share.")
    table = pd.DataFrame({role: as_id(columns[role], source) for role in keys})
    table["item"] = as_id(columns.get("item", columns.get("text")), source)
    table["rank"] = as_number(columns["rank"][table["item"].notna()], source)
    table["text"] = as_text(columns["text"], source) if "text" in columns else None
    source.skip(table["rank"].isna(), "no item or no rank")
    table = table[table["rank"].notna()]
    table["key"] = joint_codes(*(table[role] for role in keys)) if len(table) else 0
    entries: dict[int, list[Entry]] = {}
    for key, item, rank, text in table[["key", "item", "rank", "text"]].itertuples(index=False):
        entries.setdefault(key, []).append(Entry(item, rank, text if isinstance(text, str) else None))
    source.keep(~table["key"].duplicated().to_numpy())
    source.spans = dict(zip(source.places(source.cells.index), map(len, entries.values()), strict=True))
    source.remove_columns([columns[role].name for role in ("item", "text") if role in columns])
    rankings = source.series([Ranking(ranked) for ranked in entries.values()], columns["rank"].name)
    _cut(rankings, source, options, named="item" in columns)
    return True


def _made_by_format(source: Source, options: ReadOptions) -> pd.Series | None:
    column = source.roles.get("winner", source.column(options.columns.get("winner", "")))
    if column is None or column.dtype != object or not any(isinstance(cell, Ranking) for cell in column):
        return None
    return column


def _could_be_ranks(column: pd.Series) -> bool:
    """[2, 3, 1] may be item 2 first, or the first item second."""
    lists = [sorted(map(word, cell)) for cell in map(unpack, column) if isinstance(cell, list) and cell]
    return bool(lists) and all(text.isdecimal() and int(text[:9]) <= len(cell) for cell in lists for text in cell)


def _cut(rankings: pd.Series, source: Source, options: ReadOptions, *, named: bool = True) -> None:
    sizes = each(rankings, lambda ranking: len(ranking.entries)).astype(int)
    source.refuse(rankings, sizes > limits.MOST_RANKED, f"ranks more than the limit of {limits.MOST_RANKED} items.")
    twice = each(rankings, lambda ranking: len({entry.item for entry in ranking.entries})) < sizes
    source.refuse(rankings, twice & named, "ranks an item twice. If these are several rankings, --map a ballot column.")
    limits.check_count(sum(math.comb(size, 2) for size in sizes), limits.MOST_VOTES, "votes")
    if rankings.name in options.features:
        raise InputError(f"'{rankings.name}' is the label, so it cannot be a feature.")

    seconds = shape_roles(source, options, {"seconds": SPELLINGS["seconds"]}).get("seconds")
    if seconds is not None:
        # The time for two responses, so that long and short rankings compare.
        source.roles["seconds"] = (as_number(seconds, source) * 2 / sizes.clip(lower=2)).rename(seconds.name)
    source.roles["ballot"] = source.series(list(source.cells.index))
    source.roles["display_order"] = each(rankings, lambda r: "shown" if r.shown else "unknown").rename(None)
    source.remove_columns([rankings.name])
    rankings = _with_texts(rankings, source)
    size = sum((len(r.entries) - 1) * len(entry.text or entry.item) for r in rankings for entry in r.entries)
    limits.check_unpacked(size)

    pairs = source.split(each(rankings, Ranking.pairs), "fewer than two items ranked")
    entries = {entry for ranking in rankings for entry in ranking.entries}
    has_texts = any(entry.text is not None for entry in entries)
    are_slots = all(entry.text and _SLOT.fullmatch(plain(entry.item)) for entry in entries)
    for index, side in enumerate(("left", "right")):
        if named and not are_slots:
            source.roles[side] = source.series([pair[index].item for pair in pairs], rankings.name)
        if has_texts:
            source.roles[f"{side}_text"] = source.series([pair[index].text for pair in pairs], rankings.name)
    source.roles["winner"] = each(pairs, _outcome)
    # `response_a` and `score_1` describe slots, which are not the sides of these votes.
    source.reserved |= {str(label).strip() for label in source.cells if plain(label) in _SIDED}
    source.remove_columns([label for label in source.cells if str(label).startswith(("left_", "right_"))])


_SIDED = {
    name for role in SPELLINGS if role.startswith(("left", "right", "gold", "padded")) for name in SPELLINGS[role]
}


def _outcome(pair: tuple[Entry, Entry]) -> str:
    return "left" if pair[0].rank < pair[1].rank else "right" if pair[0].rank > pair[1].rank else "tie"


def _with_texts(rankings: pd.Series, source: Source) -> pd.Series:
    """An item's text may be in the column named after it: `gpt-4`, or for the item B, `response_b`."""
    labels = {plain(label).removeprefix("input"): str(label).strip() for label in source.cells}
    used = set()

    @cache
    def texts(item: str) -> list[str] | None:
        name = next((labels[n] for pattern in _TEXT_COLUMNS if (n := pattern.format(plain(item))) in labels), None)
        if not name:
            return None
        used.add(name)
        return list(as_text(source.get(name), source).fillna(""))

    def completed(row: int, ranking: Ranking) -> Ranking:
        entries = [
            entry._replace(text=column[row]) if entry.text is None and (column := texts(entry.item)) else entry
            for entry in ranking.entries
        ]
        return Ranking(entries, ranking.shown, ranking.ties)

    complete = source.series([completed(row, ranking) for row, ranking in enumerate(rankings)], rankings.name)
    source.remove_columns(used)
    return complete
