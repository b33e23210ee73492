"""Faults planted in public logs, and shuffles of them that leave nothing to find."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import prefaudit
from outside.case import ACCUSING, COPIER, EXCUSED, FLIPPER, QUITTER, RING, Case, blame
from outside.changing_worlds import START
from outside.voting import timed

FILES = {
    "MT-Bench": "mtbench/human.jsonl",
    "LLMFAO": "llmfao/crowd-comparisons.csv",
    "Tulu": "tulu/eval_annotations_tulu_1.xlsx",
    "ReproHum": "reprohum/votes.csv",
}
_PUSHED = {
    "MT-Bench": ("claude-v1", "vicuna-13b-v1.2", "alpaca-13b"),
    "LLMFAO": ("Claude v1", "Vicuna v1.3 (13B)", "Dolly v2 (12B)"),
}
"""A strong, a middling and a weak item."""


def sides_shuffled(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    other = {"left": "right", "right": "left"}
    columns = {side + part: other[side] + part for side in other for part in ("", "_text", "_length")}
    mirror = votes.rename(columns=columns).replace({"winner": other, "gold": other})
    swap = rng.random(len(votes)) < 0.5
    return pd.concat([votes[~swap], mirror[swap]]).sort_index()


def annotators_shuffled(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    votes = votes.assign(annotator=rng.permutation(votes.annotator.to_numpy()))
    # Two people's votes under one name would pass for one person's inconsistent repeats.
    first, second = np.sort(votes[["left", "right"]].to_numpy(), axis=1).T
    seen = votes.filter(["annotator", "prompt", "turn"]).assign(first=first, second=second)
    return votes[~seen.duplicated()]


def random_groups(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    person, names = pd.factorize(votes.annotator)
    return votes.assign(group=np.array(["x", "y", "z"])[rng.permutation(len(names)) % 3][person])


def random_times(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """A log with times keeps each person's sittings, and has their votes dealt among them afresh."""
    if "time" in votes:
        return votes.assign(time=votes.groupby("annotator").time.transform(lambda own: rng.permutation(own.array)))
    return votes.assign(time=timed(rng, votes).time)


def with_ring(worlds: ModuleType, item: str, votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    planted = worlds.with_ring(votes, rng, item)
    return blame(planted, ~planted.annotator.isin(votes.annotator), RING)


def with_coin_flippers(worlds: ModuleType, votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    planted, names = worlds.with_coin_flippers(votes, rng)
    return blame(planted, planted.annotator.isin(names), FLIPPER)


def with_clones(worlds: ModuleType, votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    copied = rng.choice(votes.annotator.value_counts().index[:10])
    planted = worlds.with_clones(votes, copied)
    return blame(blame(planted, planted.annotator == copied, EXCUSED), ~planted.annotator.isin(votes.annotator), COPIER)


def in_ten_days(votes: pd.DataFrame) -> pd.DataFrame:
    """Each person's votes in the order of the file, for a log without times."""
    own = votes.groupby("annotator").winner
    return votes.assign(time=START + pd.to_timedelta(10 * own.cumcount() // own.transform("size"), "D"))


def by_day(data: Path) -> dict[str, pd.DataFrame]:
    """Tulu has real times, and its busiest people worked on three to eight days."""
    logs = {log: prefaudit.read_votes(data / FILES[log]) for log in (*_PUSHED, "Tulu") if (data / FILES[log]).is_file()}
    return {log: votes if "time" in votes else in_ten_days(votes) for log, votes in logs.items()}


def with_quitter(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    """One of the five who pick a side most often clicks at random for the later half of their days, rounded up."""
    busiest = votes.annotator[votes.winner.isin(["left", "right"])].value_counts().index[:5]
    theirs, date = votes.annotator == rng.choice(busiest), votes.time.dt.tz_localize(None).dt.floor("D")
    dates = sorted(set(date[theirs]))
    day = dates[len(dates) // 2]
    lapse = theirs & (date >= day)
    winner = np.where(lapse, rng.choice(["left", "right"], len(votes)), votes.winner)
    return blame(votes.assign(winner=winner, since=pd.Series(day, votes.index).where(lapse)), theirs, QUITTER)


def _nulls(votes: pd.DataFrame) -> dict[str, Case]:
    def null(shuffle: Callable[..., pd.DataFrame], *audits: str, **options: Any) -> Case:
        return Case(partial(shuffle, votes), must_not=audits, options={"only": audits, **options})

    return {
        "sides shuffled": null(sides_shuffled, "position", order="randomised"),
        "annotators shuffled": null(annotators_shuffled, *ACCUSING, "groups"),
        "random groups": null(random_groups, "groups"),
        "random times": null(random_times, "timing"),
    }


def _faults(votes: pd.DataFrame, worlds: ModuleType, pushed: tuple[str, ...]) -> dict[str, Case]:
    def fault(plant: Callable[..., pd.DataFrame], audit: str, **options: Any) -> Case:
        return Case(partial(plant, votes), (audit,), options={"only": (audit,), **options}, unplanted=votes)

    return {
        "lean of 5 points": fault(partial(worlds.with_lean, points=5), "position", order="randomised"),
        **{f"ring for {item}": fault(partial(with_ring, worlds, item), "collusion") for item in pushed},
        "coin-flippers": fault(partial(with_coin_flippers, worlds), "annotators"),
        "clones": fault(partial(with_clones, worlds), "collusion"),
    }


def cases(data: Path, worlds: ModuleType | None) -> dict[str, Case]:
    found = {}
    for log, file in FILES.items():
        if (data / file).is_file():
            votes = prefaudit.read_votes(data / file)
            # The other two are too thin for these faults: 32 votes each in ReproHum, and 16 people in Tulu.
            faults = _faults(votes, worlds, _PUSHED[log]) if worlds and log in _PUSHED else {}
            found |= {f"{log}, {name}": case for name, case in (faults | _nulls(votes)).items()}
    return found
