"""Reports get shared, so ids that identify a person give way to pseudonyms."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import count
from pathlib import PurePath
from typing import Any, TypeVar

import pandas as pd
from pandas.api.types import is_numeric_dtype

from prefaudit.votes import personal_ids as personal
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.people_words import ANNOTATORS, PANELLISTS, PARTICIPANTS
from prefaudit.votes.schema import Provenance

Shown = TypeVar("Shown")

_NAMING_PEOPLE, _ITEMS = ("annotator", "group", "subset", "guideline", "criterion"), ("left", "right")
PSEUDONYM = re.compile(r"person-\d+")
_OTHER_PEOPLE = r"annotated|prolific|review|viewer|contributor|author|person|(?<![a-z])(?:pid|by)(?![a-z])"
_ABOUT_PEOPLE = re.compile("|".join([*ANNOTATORS, *PANELLISTS, *PARTICIPANTS, _OTHER_PEOPLE]))
_ABOUT_THEIR_WORK = re.compile(r"study|session|submission|assignment|task|item|project|hit")
_NUMBERED_WITH_POINTS = re.compile("version|build|release|section|clause")
_HOLDS_ADDRESSES = re.compile(r"mail|contact|(?<![a-z])ip(?![a-z])|ipaddr")
_MAY_BE_PERSONAL = re.compile(personal.MAY_BE_PERSONAL)
_LONGEST_ID = 320


def hide_addresses(text: str) -> str:
    """With a mark in place of each address and MTurk id. A Prolific id cannot be told without its column."""
    return personal.without_mturk_ids(personal.without_addresses(text))


class Pseudonyms:
    """A key that grows. Numbers follow first appearance, so they say nothing of the id."""

    def __init__(self, table: pd.DataFrame, key: Mapping[str, str] | None = None) -> None:
        self.by_id = {real: pseudonym for pseudonym, real in (key or {}).items()}
        taken = {
            *(key or ()),
            *_ids(table, (*_NAMING_PEOPLE, *_ITEMS), PSEUDONYM.pattern),
            *Provenance.of(table).skips,
        }
        self._unused = (name for number in count(1) if (name := f"person-{number}") not in taken)

    @property
    def key(self) -> dict[str, str]:
        """From pseudonym to id."""
        return {pseudonym: real for real, pseudonym in self.by_id.items()}

    def of(self, real: str) -> str:
        if real not in self.by_id:
            self.by_id[real] = next(self._unused)
        return self.by_id[real]

    def cell(self, text: str, column: str) -> str:
        """The pseudonym if the text is wholly an address, a worker id or an id in the key; otherwise the text."""
        bare, name = text.strip(), column.lower()
        of_people = bool(_ABOUT_PEOPLE.search(name)) and not _ABOUT_THEIR_WORK.search(name)
        is_worker = personal.is_mturk_id(bare, expected="worker" in name) or (
            of_people and personal.is_prolific_id(bare)
        )
        is_address = personal.is_address(bare) and ("@" in bare or not _NUMBERED_WITH_POINTS.search(name))
        return self.of(bare) if bare in self.by_id or is_worker or is_address else text

    def within(self, value: Any, column: str) -> Any:
        """The same for every text in a cell that may hold lists and objects, and for ids that stand inside a text."""
        if isinstance(value, dict):
            return {self.within(key, column): self.within(member, str(key)) for key, member in value.items()}
        if isinstance(value, list):
            return [self.within(member, column) for member in value]
        if not isinstance(value, str) or not (value in self.by_id or _MAY_BE_PERSONAL.search(value)):
            return value
        if len(value) <= _LONGEST_ID and (shown := self.cell(value, column)) != value:
            return shown
        # Elsewhere an address that is no voter's may be what the text is about.
        every = bool(_ABOUT_PEOPLE.search(column.lower()) or _HOLDS_ADDRESSES.search(column.lower()))
        return personal.with_ids_replaced(
            value, lambda real, is_clear: self.of(real) if real in self.by_id or (every and is_clear) else real
        )


def pseudonymised(table: pd.DataFrame, key: Mapping[str, str] | None = None) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table, and the key from pseudonym to id. Those in an earlier `key` keep their pseudonyms."""
    if not (found := _personal_ids(table)):
        return table, dict(key or {})
    pseudonyms = Pseudonyms(table, key)
    names = {real: pseudonyms.of(real) for real in found}
    columns = [name for name in (*_NAMING_PEOPLE, *_ITEMS) if name in table and table[name].isin(names).any()]
    written = table[columns].astype(TEXT)
    renamed = {name: written[name].map(names).fillna(written[name]).astype(TEXT) for name in columns}
    if "annotator" in renamed:
        # Annotators keep their order, which a fit's random draws depend on.
        order = [names.get(value, value) for value in sorted(written["annotator"].dropna().unique())]
        renamed["annotator"] = renamed["annotator"].astype(pd.CategoricalDtype(order))
    shown, read = table.assign(**renamed), Provenance.of(table)
    if read.skips:
        shown = replace(read, skips={names.get(who, who): skips for who, skips in read.skips.items()}).attach(shown)
    return shown, pseudonyms.key


def _personal_ids(table: pd.DataFrame) -> list[str]:
    read = Provenance.of(table)
    everyone = dict.fromkeys([*_ids(table, ["annotator"]), *filter(_MAY_BE_PERSONAL.search, read.skips)])
    voters = personal.personal_voters(list(everyone), from_mturk=read.columns.get("annotator") == "WorkerId")
    known, workers = set(voters), {word for voter in voters for word in personal.like_worker_ids(voter)}
    named = [
        each
        for each in _ids(table, _NAMING_PEOPLE)
        if each in known or hide_addresses(each) != each or (workers and workers & personal.like_worker_ids(each))
    ]
    # An item may be a whole response, so only one that is nothing but an id counts.
    items = _ids(table, _ITEMS, personal.MAY_BE_ONE_ID + (r"|^\w{24}$" if workers else ""))
    # A product code can look like an MTurk id, but most of a catalogue does not.
    clear = sum(map(personal.is_mturk_id, items))
    are_workers = clear and (
        any(map(personal.is_mturk_id, voters)) or 2 * clear > pd.concat([table[side] for side in _ITEMS]).nunique()
    )
    named += [
        item
        for item in items
        if item.lower() in workers
        or personal.is_address(item)
        or (are_workers and personal.is_mturk_id(item, expected=True))
    ]
    # Those who only skipped come last.
    return named + voters


def _ids(table: pd.DataFrame, columns: Iterable[str], pattern: str = personal.MAY_BE_PERSONAL) -> list[str]:
    """The distinct ids that hold the pattern, in order of appearance."""
    found: list[str] = []
    for name in columns:
        if name in table and not is_numeric_dtype(table[name]):
            column = table[name]
            if column.dtype == "category" and not column.cat.categories.astype(TEXT).str.contains(pattern).any():
                continue
            ids = pd.Series(column.dropna().unique()).astype(TEXT)
            found += ids[ids.str.contains(pattern)].tolist()
    return list(dict.fromkeys(found))


def with_pseudonyms(shown: Shown, key: Mapping[str, str]) -> Shown:
    """A text, or a dataclass, list, tuple or dictionary of them, with the key's ids replaced wherever they stand."""

    def renamed(value: Any) -> Any:
        if isinstance(value, str):
            held = {real: pseudonym for pseudonym, real in key.items() if real in value}
            either = "|".join(map(re.escape, sorted(held, key=len, reverse=True)))
            return re.sub(rf"(?<![^\W_])(?:{either})(?![^\W_])", lambda real: held[real[0]], value) if held else value
        if type(value) in (list, tuple):
            return type(value)(map(renamed, value))
        if isinstance(value, dict):
            return {renamed(name): renamed(each) for name, each in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{each.name: renamed(getattr(value, each.name)) for each in fields(value)})
        return value

    return renamed(shown) if key else shown


def used_in(text: str, key: Mapping[str, str]) -> dict[str, str]:
    """The part of the key that a reader of this text needs."""
    used = set(PSEUDONYM.findall(text))
    return {pseudonym: real for pseudonym, real in key.items() if pseudonym in used}


def pseudonymised_files(
    files: Iterable[str], table: pd.DataFrame, key: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Names to show for paths that identify someone, and `key` with any pseudonyms that this adds."""
    pseudonyms = Pseudonyms(table, key)

    def is_personal(name: str) -> bool:
        return hide_addresses(with_pseudonyms(name, key)) != name

    def hidden(name: str) -> str:
        shown = with_pseudonyms(name, key)
        return shown if hide_addresses(shown) == shown else pseudonyms.of(name)

    names = {}
    for file in files:
        if is_personal(file):
            path = PurePath(file)
            stem = PurePath(path.name.removesuffix(".gz")).stem
            # Without an extension, the end of an address would pass for one.
            stem = stem if is_personal(stem) and path.name not in pseudonyms.by_id else path.name
            names[file] = str(PurePath(*map(hidden, path.parent.parts), hidden(stem) + path.name[len(stem) :]))
    return names, pseudonyms.key
