"""A way to make a log, with the right answers for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from numpy.random import Generator

GUILTS = ("ring account", "copier", "coin-flipper", "side habit", "quitter")
"""What a voter should be named for."""
RING, COPIER, FLIPPER, SIDE_HABIT, QUITTER = GUILTS
EXCUSED = "excused"
"""Naming them is neither needed nor wrong: the account that was copied, or someone with a milder lean."""
ACCUSING = ("annotators", "collusion")


@dataclass(frozen=True)
class Case:
    make: Callable[[Generator], pd.DataFrame]
    """The log. A `guilt` column, which no audit sees, marks the voters who are not plainly honest."""
    must: tuple[str, ...] = ()
    """The audits that must flag."""
    may: tuple[str, ...] = ()
    """Others whose fault is really there. Any further flag is false."""
    must_not: tuple[str, ...] = ()
    """The audits that the case sets out to fool. Only their false flags also make its verdict wrong."""
    options: Mapping[str, Any] = field(default_factory=dict)
    leaning: Mapping[str, set[str]] = field(default_factory=dict)
    """Exactly the rows that `position` must flag, by table."""
    criteria: tuple[str, ...] = ()
    """Each must get its own finding."""
    scores: pd.Series | None = None
    """The true scores, where coverage is measured."""
    must_cover: str | None = None
    """The item whose score the world distorts most."""
    unplanted: pd.DataFrame | None = None
    """The real log before the fault went in. Nobody knows the truth about those who are named in it."""


def blame(votes: pd.DataFrame, rows: Any, guilt: str) -> pd.DataFrame:
    return votes.assign(guilt=votes.get("guilt", pd.Series(None, votes.index, object)).mask(rows, guilt))
