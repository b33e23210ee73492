"""Reports get shared, so ids that hold an e-mail or IP address give way to pseudonyms."""

import ipaddress
import re
from itertools import count

import pandas as pd

_NAMING_PEOPLE = ("annotator", "group", "subset", "guideline")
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
    unused = (name for number in count(1) if (name := f"person-{number}") not in ids)
    pseudonyms = {value: next(unused) for value in ids if hide_addresses(value) != value}
    if not pseudonyms:
        return table, {}
    written = table[columns].astype("str")
    renamed = {name: written[name].map(pseudonyms).fillna(written[name]).astype("str") for name in columns}
    if "annotator" in renamed:
        # Annotators keep their order, which random folds and permutations depend on.
        order = [pseudonyms.get(value, value) for value in sorted(table["annotator"].dropna().unique())]
        renamed["annotator"] = renamed["annotator"].astype(pd.CategoricalDtype(order))
    return table.assign(**renamed), {pseudonym: value for value, pseudonym in pseudonyms.items()}
