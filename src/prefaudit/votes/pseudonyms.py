"""Reports get shared, so ids that hold an e-mail or IP address give way to pseudonyms."""

import ipaddress
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from pathlib import PurePath

import pandas as pd

_NAMING_PEOPLE = ("annotator", "group", "subset", "guideline", "criterion")
_EMAIL = re.compile(r"[^\s@<>(),;]{1,64}@[\w.-]{1,255}\.[^\W\d_]{2,}")
_LIKE_AN_IP = re.compile(
    r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)|(?<![a-z\d])[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}", re.I
)


def hide_addresses(text: str) -> str:
    def unless_it_only_looks_like_one(match: re.Match[str]) -> str:
        try:
            address = ipaddress.ip_address(re.sub(r"\b0+(?=\d)", "", match[0]))
        except ValueError:
            return match[0]
        # A judge's name, such as ft:gpt-4o:acme::ab12, can end in what is formally an address.
        return match[0] if address.is_reserved and address.version == 6 else "[address]"

    if "@" in text:
        text = _EMAIL.sub("[address]", text)
    return _LIKE_AN_IP.sub(unless_it_only_looks_like_one, text) if "." in text or ":" in text else text


def pseudonymised(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table, and the key from pseudonym to id. Numbers follow first appearance, so they say nothing of the id."""
    columns = [name for name in _NAMING_PEOPLE if name in table]
    spellings = [pd.Series(table[name].dropna().unique()).astype("str") for name in columns]
    if not any(each.str.contains("[@.:]").any() for each in spellings):
        return table, {}
    ids = dict.fromkeys(value for each in spellings for value in each.tolist())
    unused = _unused(ids)
    pseudonyms = {value: next(unused) for value in ids if hide_addresses(value) != value}
    if not pseudonyms:
        return table, {}
    # Those who vote may be among the things compared.
    columns += [name for name in ("left", "right") if name in table and table[name].isin(pseudonyms).any()]
    written = table[columns].astype("str")
    renamed = {name: written[name].map(pseudonyms).fillna(written[name]).astype("str") for name in columns}
    if "annotator" in renamed:
        # Annotators keep their order, which a fit's random draws depend on.
        order = [pseudonyms.get(value, value) for value in sorted(table["annotator"].dropna().unique())]
        renamed["annotator"] = renamed["annotator"].astype(pd.CategoricalDtype(order))
    return table.assign(**renamed), {pseudonym: value for value, pseudonym in pseudonyms.items()}


def pseudonymised_files(
    files: Iterable[str], table: pd.DataFrame, key: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Names to show for paths that hold an address, and `key` with any pseudonyms that this adds."""
    pseudonyms = {value: pseudonym for pseudonym, value in key.items()}
    unused = _unused({*key, *(value for name in _NAMING_PEOPLE if name in table for value in table[name].unique())})

    def hidden(name: str) -> str:
        if name not in pseudonyms and hide_addresses(name) != name:
            pseudonyms[name] = next(unused)
        return pseudonyms.get(name, name)

    names = {}
    for file in files:
        if hide_addresses(file) != file:
            path = PurePath(file)
            stem = PurePath(path.name.removesuffix(".gz")).stem
            # Without an extension, the end of an address would pass for one.
            stem = stem if hide_addresses(stem) != stem else path.name
            names[file] = str(PurePath(*map(hidden, path.parent.parts), hidden(stem) + path.name[len(stem) :]))
    return names, {pseudonym: value for value, pseudonym in pseudonyms.items()}


def _unused(taken: Collection[str]) -> Iterator[str]:
    return (name for number in count(1) if (name := f"person-{number}") not in taken)
