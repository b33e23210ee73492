"""Which of a pilot's guidelines can be told apart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prefaudit.studies.arms import MOST_ARMS
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.text import counted
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

LEAST_VOTES, _LEAST_PEOPLE = 100, 3
_MIXTURE = "The pilot has several guidelines, and the scenario describes their mixture. To estimate their effects, "


def pilot_with_arms(whole: VoteLog) -> tuple[PilotLog, list[str]]:
    """The pilot, and notes on any guideline that is not an arm of it."""
    mixed = replace(PilotLog.of(whole), both_bad_is_a_tie=False)
    log = mixed.log
    if not log.has("guideline") or log.column("guideline").nunique() < 2:
        return mixed, []
    names = log.column("guideline").astype(TEXT)
    arms = pd.Series(log.equals("winner", "tie"), names.index).groupby(names).agg(["size", "any"])
    arms = arms[arms["size"] >= LEAST_VOTES].nlargest(MOST_ARMS, "size").sort_index()
    if len(arms) < 2:
        return mixed, [f"{_MIXTURE}two of them need {LEAST_VOTES} votes each."]
    # An effect multiplies the odds of a tie, so the first arm has to have some.
    order = arms.sort_values("any", ascending=False, kind="stable").index
    kept = names.isin(order).to_numpy()
    pilot = replace(mixed, log=VoteLog(log.table[kept].reset_index(drop=True)), arms=tuple(order))
    if not _have_like_voters(pilot):
        return mixed, [
            f"{_MIXTURE}the arms need a voter in common, or {_LEAST_PEOPLE} people each from one group. Here a "
            "guideline cannot be told from those who voted under it."
        ]
    left_out = (
        f"The fit leaves out {counted((~kept).sum(), 'vote')} under no guideline, under one with fewer than "
        f"{LEAST_VOTES} votes, or beyond the {MOST_ARMS} largest."
    )
    return pilot, [] if kept.all() else [left_out]


def voters(pilot: PilotLog) -> pd.DataFrame:
    """Whether each annotator, in a row, voted under each arm."""
    return pd.crosstab(pilot.log.annotator, pilot.arm) > 0


def _have_like_voters(pilot: PilotLog) -> bool:
    voted = voters(pilot)
    enough = voted.groupby(pilot.groups[1]).sum() >= _LEAST_PEOPLE
    links = np.vstack([voted, enough])
    return bool((links & links[:, :1]).any(axis=0).all())
