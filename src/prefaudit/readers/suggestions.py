"""The --map options that a table seems to need. They are printed for the user to confirm, never applied."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from prefaudit.readers.nested import word
from prefaudit.readers.winners import known_meaning
from prefaudit.text import excerpt, listed, map_option

_SAMPLE = 500
_MOST_CHOICES = 12
_LONGEST_CHOICE = 60
_MARKS = re.compile(r"left|Left|LEFT|first|First|1|(?<![A-Za-z])[ax](?![a-z])|(?<![A-Z])[AX](?![a-z])")
_BREAK = re.compile(r"[\s\u0e00-\u0e7f\u3000-\u9fff]")
_TEXT_NAME = re.compile(r"(text|response|reply|answer|output|completion|summary)(?!.*(id|model|url))", re.IGNORECASE)
_COUNTERPARTS = {"left": "right", "first": "second", "1": "2", "a": "b", "x": "y"}


def sample(column: pd.Series) -> list[str]:
    """The filled cells among some from all through the column."""
    return [text for cell in column.iloc[:: max(1, len(column) // _SAMPLE)] if (text := word(cell))]


def is_closed(values: list[str]) -> bool:
    """A few short values, as from buttons."""
    return 0 < len(set(values)) <= _MOST_CHOICES and max(map(len, values)) <= _LONGEST_CHOICE


def describe(column: pd.Series) -> str:
    values = [excerpt(value, 25) for value in sorted(set(sample(column)))]
    return f"{map_option('winner', column.name)} ({listed(values, most=4) or 'empty'})"


def side_pairs(names: Iterable[str]) -> list[tuple[str, str]]:
    """Names that differ only as a does from b, 1 from 2, or left from right."""
    spelt = {name.lower(): name for name in names}
    pairs = []
    for name in spelt.values():
        others = (name[: m.start()] + _COUNTERPARTS[m[0].lower()] + name[m.end() :] for m in _MARKS.finditer(name))
        pairs += [(name, spelt[other.lower()]) for other in others if other.lower() in spelt][-1:]
    return pairs


def holds_texts(column: pd.Series) -> bool:
    values = sample(column)
    # Some scripts have no spaces between words.
    breaks = sum(len(_BREAK.findall(value[:500])) for value in values)
    return breaks > 2 * len(values) or bool(_TEXT_NAME.search(str(column.name)))


def suggest_maps(missing: Collection[str], free: dict[str, pd.Series]) -> str:
    """`free` holds the columns without a role."""
    sentences = []
    if "left" in missing:
        ways = []
        for left, right in side_pairs(free)[:4]:
            suffix = "_text" if holds_texts(free[left]) else ""
            ways.append(f"{map_option(f'left{suffix}', left)} {map_option(f'right{suffix}', right)}")
        sentences += [f"The sides may be {listed(ways, joiner='or')}"] if ways else []
    if "winner" in missing:
        closed = {name: values for name, column in list(free.items())[:200] if is_closed(values := sample(column))}
        worded = [name for name, values in closed.items() if any(map(known_meaning, set(values)))]
        likely = worded or [name for name, values in closed.items() if 1 < len(set(values)) < len(values)]
        ways = [describe(free[name]) for name in likely[:4]]
        sentences += [f"The winner may be {listed(ways, joiner='or')}"] if ways else []
        if len(worded) > 1:
            sentences.append(f"If each column is an annotator, add {map_option('winner', ','.join(worded))}")
    return "".join(f"\n{sentence}" for sentence in sentences)
