"""Wording helpers, and users' text made safe to show."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from prefaudit.numerals import fixed, with_unit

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


def short_name(name: object, width: int = 60) -> str:
    """The same for a name, which loses its middle: checkpoints and versions differ at the end."""
    line, head = " ".join(str(name).split()), width // 3
    return printable(line if len(line) <= width else f"{line[:head]}…{line[head + 1 - width :]}")


def short_names(names: Iterable[object], width: int = 60) -> list[str]:
    """Names to show together. Those that would look the same keep the part in which they differ."""
    lines = [" ".join(str(name).split()) for name in names]
    shown, alike = {line: short_name(line, width) for line in lines}, defaultdict(list)
    for line, short in shown.items():
        alike[short].append(line)
    edge = width // 5
    for group in (group for group in alike.values() if len(group) > 1):
        start = max(edge, _shared_start(group) - 3)
        end = max(edge, _shared_start([line[start:][::-1] for line in group]) - 3)
        for line in group:
            middle = short_name(line[start:-end], width - 2 * edge - 2)
            shown[line] = printable(f"{line[:edge]}…{middle}…{line[-edge:]}")
    return [shown[line] for line in lines]


def _shared_start(lines: list[str]) -> int:
    first, last = min(lines), max(lines)
    return next((place for place, letter in enumerate(first) if letter != last[place]), len(first))


def map_option(role: str, name: object) -> str:
    return f"--map {shlex.quote(f'{role}={excerpt(name, 200)}')}"


def spreadsheet_cell(text: str) -> str:
    """Keep a spreadsheet from running the text as a formula."""
    text = printable(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text) else text


def read_number(given: object) -> float | None:
    """From 0.9, 0,9 or 90%."""
    text = str(given).strip().replace(",", ".")
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None


def read_share(given: object) -> float | None:
    """None unless it lies strictly between 0 and 1."""
    number = read_number(given)
    return number if number is not None and 0 < number < 1 else None


def counted(number: float, noun: str, plural: str = "") -> str:
    return with_unit(fixed(number, 0), noun, plural)


def listed(names: Sequence[str], most: int = 6, joiner: str = "and") -> str:
    """'a, b and c', cut short after `most` names."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else list(names)
    return f" {joiner} ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def tallied(counts: Mapping[str, int]) -> str:
    return listed([f"{reason} ({number:,})" for reason, number in counts.items()], most=20)
