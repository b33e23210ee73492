"""Wording helpers, and users' text made safe to show."""

import re
from collections.abc import Sequence

# Control codes drive terminals, direction overrides reorder what follows, and the rest is not valid in XML.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def printable(text: str) -> str:
    """Spell out control characters, other than the newline, as escapes."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def excerpt(text: object, width: int = 60) -> str:
    """One printable line of at most about `width` characters."""
    line = " ".join(str(text)[: 20 * width].split())
    return printable(line if len(line) <= width else line[: width - 1] + "…")


def spreadsheet_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    text = printable(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text) else text


def read_share(given: object) -> float | None:
    """From 0.9, 0,9 or 90%. None unless it lies strictly between 0 and 1."""
    text = str(given).strip().replace(",", ".")
    try:
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return number if 0 < number < 1 else None


def counted(number: float, noun: str, plural: str = "") -> str:
    return f"{number:,.0f} {noun if number == 1 else plural or f'{noun}s'}"


def listed(names: Sequence[str], most: int = 6, joiner: str = "and") -> str:
    """'a, b and c', cut short after `most` names."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else list(names)
    return f" {joiner} ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)
