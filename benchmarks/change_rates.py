"""Measure how soon, and how surely, `annotators` and `controls` find someone who changed. Prints Markdown tables.

Each log is judged at the level of a single audit, and at a hundredth of it, as a late look in a series is.
PREFAUDIT_TEST_DATA names the folder of public logs. Without it, the shared world and the real logs are left out.
"""

import argparse
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from error_rates import table
from joblib import Parallel, delayed
from numpy.random import Generator
from outside import changing_worlds, real_logs, shared_worlds

import prefaudit
from prefaudit.audits.catalogue import AUDITS
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.steps import Measurement
from prefaudit.votes.log import VoteLog

LEVELS = (2e-3, 2e-5)
_TABLES = {"annotators": ("changed", 1.0), "controls": ("annotators", 2 / 3)}
"""Where each audit names them, and the part of its level that the whole log gets."""
_LOOKS = 18
"""Every day of twenty on which a change could be found."""
_DATE = re.compile(r"from (\d{4}-\d\d-\d\d)")
_SIMULATED = {
    "fatigue": (12, {"fatigue": 0.7}),
    "learning by four": (4, {"learning": 1.0}),
    "drift": (12, {"drift": 0.2}),
    "drift by four": (4, {"drift": 0.3}),
}
World = Callable[[Generator], pd.DataFrame]


@dataclass(frozen=True)
class Look:
    since: dict[str, pd.Timestamp]
    """The true day, for each person at fault."""
    named: dict[tuple[str, float], dict[str, pd.Timestamp]]
    """The day given, by audit and level."""
    is_clear: bool
    has_doubts: bool

    def accuses_the_honest(self, level: float) -> bool:
        return any(self.named[audit, level].keys() - self.since.keys() for audit in _TABLES)


def look(votes: pd.DataFrame) -> Look:
    since = votes.groupby("annotator").since.min().dropna().to_dict() if "since" in votes else {}
    context = Context(VoteLog(prefaudit.read_votes(votes.drop(columns=["since", "guilt"], errors="ignore"))))
    found, named = {}, {}
    for name, (rows, part) in _TABLES.items():
        measured = Measurement(AUDITS[name], context)
        for level in LEVELS:
            found[name, level] = measured.finding(DecisionRule(AUDITS[name].threshold, part * level))
            flagged = [row for row in found[name, level].tables.get(rows, []) if row.verdict == "flag"]
            named[name, level] = {row.name: pd.Timestamp(day[1]) for row in flagged if (day := _DATE.search(row.note))}
    strict = found["annotators", LEVELS[-1]]
    return Look(since, named, strict.verdict == "clear", bool(strict.tables.get("may_have_changed")))


def after(world: World, days: int | None, seed: int) -> Look:
    """At the end of so many days from the change, or of the campaign."""
    votes = world(np.random.default_rng(seed))
    return look(votes[votes.time < votes.since.min() + pd.Timedelta(days=days)] if days else votes)


def daily(world: World, seed: int) -> list[Look]:
    votes = world(np.random.default_rng(seed))
    return [look(votes[votes.time.dt.floor("D") <= day]) for day in sorted(set(votes.time.dt.floor("D")))[-_LOOKS:]]


def simulated(name: str, rng: Generator) -> pd.DataFrame:
    """Of twelve people who cast about 45 votes a day, the first group has the trait."""
    size, trait = _SIMULATED[name]
    group = {"spammers": 0, "sharpness": 1.5, "sharpness_sd": 0.3, "rest": 1, "shift_hours": 1}
    panel = [{**group, "name": "changing", "size": size, **trait}, {**group, "name": "steady", "size": 12 - size}]
    scenario = {"version": 2, "world": {"kind": "rlhf"}, "annotators": panel, "protocol": {"budget": 1200, "gold": 0.1}}
    return prefaudit.simulate(scenario, seed=int(rng.integers(2**31))).votes.drop(columns=["left_text", "right_text"])


def share(hits: list[bool]) -> str:
    return f"{sum(hits)} of {len(hits)}"


def power_row(name: str, days: int | None, looks: list[Look]) -> list[str]:
    def all_named(audit: str, level: float) -> str:
        return share([each.since.keys() <= each.named[audit, level].keys() for each in looks])

    errors = [
        abs((day - each.since[who]).days)
        for each in looks
        for who, day in each.named["annotators", LEVELS[0]].items()
        if who in each.since
    ]
    return [
        name,
        str(days or "all"),
        *(all_named(audit, level) for audit in _TABLES for level in LEVELS),
        share([error == 0 for error in errors]),
        share([error <= 1 for error in errors]),
        share([each.is_clear for each in looks]),
        share([each.accuses_the_honest(LEVELS[0]) for each in looks]),
    ]


def honest_row(name: str, campaigns: list[list[Look]]) -> list[str]:
    accused = (share([any(each.accuses_the_honest(level) for each in own) for own in campaigns]) for level in LEVELS)
    return [name, *accused, share([each.has_doubts for own in campaigns for each in own])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--logs", type=int, default=20, help="logs for each row; the shared world's third day gets 10 times as many"
    )
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows so named")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; the default is one for each core")
    arguments = parser.parse_args()

    def run(job: Callable[[int], object], times: int = 1) -> list:
        seeds = range(arguments.first_seed, arguments.first_seed + times * arguments.logs)
        return Parallel(arguments.jobs)(delayed(job)(seed) for seed in seeds)

    faulty = [(name, world, None) for name, world in changing_worlds.FAULTY.items()]
    faulty = [(name, world, 3) for name, world, _ in faulty[:2]] + faulty
    honest = changing_worlds.HONEST | {f"simulated {name}": partial(simulated, name) for name in _SIMULATED}
    if data := os.environ.get("PREFAUDIT_TEST_DATA"):
        if worlds := shared_worlds.load_worlds(Path(data)):
            world = partial(shared_worlds.three_give_up, worlds)
            faulty = [("three_give_up", world, days) for days in (2, 3, 4)] + faulty
        for name, votes in real_logs.by_day(Path(data)).items():
            faulty.append((f"{name}, one gives up", partial(real_logs.with_quitter, votes), None))
            honest[f"{name}, days shuffled"] = partial(real_logs.random_times, votes)
    chosen = re.compile(arguments.only).search
    rows = [
        power_row(name, days, run(partial(after, world, days), 10 if (name, days) == ("three_give_up", 3) else 1))
        for name, world, days in faulty
        if chosen(f"{name}, {days or 'all'} days")
    ]
    levels = [f"{level:g}" for level in LEVELS]
    named = [f"`{audit}`, {level}" for audit in _TABLES for level in levels]
    print(table(["World", "Days", *named, "Right day", "Within a day", "Clear", "Honest accused"], rows))
    rows = [
        honest_row(name, [[each] for each in run(partial(after, world, None))])
        for name, world in honest.items()
        if chosen(name)
    ]
    if chosen(name := "very uneven days and one who gives up early, audited daily"):
        uneven = partial(changing_worlds.campaign, daily_sd=0.6)
        world = partial(changing_worlds.giving_up, design=uneven, days=range(3, changing_worlds.DAYS))
        rows.append(honest_row(name, run(partial(daily, world))))
    print(table(["World", *(f"Honest accused, {level}" for level in levels), "Someone in doubt"], rows))


if __name__ == "__main__":
    main()
