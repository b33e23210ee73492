"""Measure error rates over the daily looks of a campaign, with `--previous` and without, and print Markdown tables.

PREFAUDIT_TEST_DATA names the folder of public logs. Without it, only the worlds defined here are run.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from error_rates import table
from joblib import Parallel, delayed
from numpy.random import Generator
from outside.shared_worlds import load_worlds
from scipy import special

import prefaudit
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.ranking.settled import TOLERANCE, settlement
from prefaudit.report.previous import Look

DAYS = 20
START = pd.Timestamp("2026-01-01")


def dated(votes: pd.DataFrame) -> pd.DataFrame:
    """In the order given, with as many on each day."""
    day, place = np.divmod(np.arange(len(votes)), -(-len(votes) // DAYS))
    return votes.assign(time=START + pd.to_timedelta(day * 86400 + place * 30, "s"))


def on_gold(rng: Generator, accuracy: float) -> pd.DataFrame:
    """Twenty people answer 40 gold pairs a day between them."""
    pair = np.arange(40 * DAYS)
    gold, is_right = rng.random(len(pair)) < 0.5, rng.random(len(pair)) < accuracy
    sides = {"gold": np.where(gold, "left", "right"), "winner": np.where(gold == is_right, "left", "right")}
    return dated(
        pd.DataFrame({"prompt": pair, "left": 2 * pair, "right": 2 * pair + 1, "annotator": pair % 20} | sides)
    )


def leaning(rng: Generator, lean: float) -> pd.DataFrame:
    """Sixty people cast 300 votes a day on equal responses."""
    pair = np.arange(300 * DAYS)
    winner = np.where(rng.random(len(pair)) < 0.5 + lean, "left", "right")
    votes = {"prompt": pair, "left": 2 * pair, "right": 2 * pair + 1, "annotator": pair % 60, "winner": winner}
    return dated(pd.DataFrame(votes | {"display_order": "randomised"}))


def arena(rng: Generator, scores: np.ndarray, votes: int) -> pd.DataFrame:
    """Each person has a side habit, a level of care and a taste of their own. Each prompt suits some items."""
    items, who, prompt = len(scores), rng.integers(votes // 100, size=votes), rng.integers(votes // 10, size=votes)
    left = rng.integers(items, size=votes)
    right = (left + rng.integers(1, items, votes)) % items
    own = scores + rng.normal(0, 0.2, (votes, items))[who] + rng.normal(0, 0.3, (votes, items))[prompt]
    gap = own[np.arange(votes), left] - own[np.arange(votes), right]
    log_odds = rng.lognormal(0, 0.2, votes)[who] * gap + rng.normal(0, 0.1, votes)[who]
    winner = np.where(rng.random(votes) < special.expit(log_odds), "left", "right")
    return dated(pd.DataFrame({"prompt": prompt, "left": left, "right": right, "annotator": who, "winner": winner}))


def honest_arena(rng: Generator) -> pd.DataFrame:
    return arena(rng, np.linspace(-1.5, 1.5, 8), 3000)


def simulated(rng: Generator) -> pd.DataFrame:
    votes = prefaudit.simulate("clean", int(rng.integers(2**31))).votes.sort_values("time", kind="stable")
    return dated(votes.head(3000).drop(columns=["left_text", "right_text"]))


def shuffled(rng: Generator, path: Path) -> pd.DataFrame:
    """Real votes with their sides, annotators and order drawn afresh."""
    votes = prefaudit.read_votes(path)[["prompt", "left", "right", "winner", "annotator"]].astype(object)
    votes, swap = votes.sample(frac=1, random_state=rng, ignore_index=True), rng.random(len(votes)) < 0.5
    turned = votes.assign(left=votes["right"], right=votes["left"])
    turned["winner"] = votes["winner"].replace({"left": "right", "right": "left"})
    votes.loc[swap] = turned.loc[swap]
    return dated(votes.assign(annotator=rng.permutation(votes["annotator"].to_numpy())))


@dataclass(frozen=True)
class Case:
    make: Callable[[Generator], pd.DataFrame]
    verdict: str
    """The one whose rate is measured."""
    only: str | None = None


def cases() -> dict[str, Case]:
    found = {
        "Gold accuracy of 78%: false clear": Case(partial(on_gold, accuracy=0.78), "clear", "controls"),
        "Gold accuracy of 79.9%: false clear": Case(partial(on_gold, accuracy=0.799), "clear", "controls"),
        "Gold accuracy of 80%: false flag": Case(partial(on_gold, accuracy=0.8), "flag", "controls"),
        "A lean of 3 points: false clear": Case(partial(leaning, lean=0.03), "clear", "position"),
        "Gold accuracy of 88%: right clear": Case(partial(on_gold, accuracy=0.88), "clear", "controls"),
        "A lean of 5 points: right flag": Case(partial(leaning, lean=0.05), "flag", "position"),
        "The scenario `clean`, every audit: any flag": Case(simulated, "flag"),
        "An honest arena, every audit: any flag": Case(honest_arena, "flag"),
    }
    if data := os.environ.get("PREFAUDIT_TEST_DATA"):
        real = partial(shuffled, path=Path(data, "mtbench/human.jsonl"))
        found["MT-Bench, shuffled, every audit: any flag"] = Case(real, "flag")
    return found


def daily(votes: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (votes[votes["time"] < START + pd.Timedelta(days=day + 1)] for day in range(DAYS))


def first_days(case: Case, seed: int) -> tuple[float, float]:
    """On which the verdict is given by separate audits, and by a chain of them."""
    report, separate, chained = None, [], []
    for day, votes in enumerate(daily(case.make(np.random.default_rng(seed))), 1):
        report = prefaudit.audit(votes, only=case.only, previous=report)
        verdicts = [(each.verdict, each.awaiting) for each in report.findings.values()]
        separate += [day for given in verdicts if case.verdict in given]
        chained += [day for given, _ in verdicts if given == case.verdict]
    return min(separate, default=np.nan), min(chained, default=np.nan)


def verdict_rows(campaigns: int, whole: int, jobs: int, chosen: str) -> Iterator[list[str]]:
    for name, case in cases().items():
        if chosen in name:
            seeds = range(campaigns if case.only else whole)
            days = np.array(Parallel(jobs)(delayed(first_days)(case, seed) for seed in seeds))
            when = [f", by day {np.nanmedian(each):.0f} in half" if "right" in name else "" for each in days.T]
            yield [
                name,
                *(f"{np.isfinite(each).sum()} of {len(seeds)}{day}" for each, day in zip(days.T, when, strict=True)),
            ]


def are_named(data: Path, seed: int) -> list[tuple[bool, bool]]:
    """On days 19 and 20: whether the three who gave up on day 17 are flagged, and whether anyone else is.

    A later look's bar depends only on how far the log has grown, so the days before are passed over.
    """
    votes, audits = load_worlds(data).three_give_up(np.random.default_rng(seed)), ["annotators", "controls"]
    day, guessing, found = (votes["time"] - votes["time"].min()).dt.days + 1, {"w0", "w1", "w2"}, []
    report = prefaudit.audit(votes[day == 1], only=audits)
    for last in (19, 20):
        report = prefaudit.audit(votes[day <= last], only=audits, previous=report)
        flagged = set(report.annotators.dropna(subset="verdict")["annotator"])
        found.append((guessing <= flagged, bool(flagged - guessing)))
    return found


def settling(scores: np.ndarray, seed: int) -> tuple[bool, float]:
    """Whether a place was ever wrongly called settled, and day 2's forecast of the votes over those that it took."""
    votes, is_wrong, forecast, taken = arena(np.random.default_rng(seed), scores, 20_000), False, np.nan, np.inf
    for day, so_far in enumerate(daily(votes), 1):
        board = leaderboard(prefaudit.VoteLog(prefaudit.read_votes(so_far)))
        look = Look(number=day, first_votes=len(votes) // DAYS, votes_seen=len(so_far))
        found, truth = settlement(board, look.alpha), scores[board.by_score.index.astype(int)]
        is_wrong |= any(truth[place:].max() > truth[place] + TOLERANCE for place in range(found.settled_places))
        forecast = len(so_far) + (found.more_for_all or 0) if day == 2 else forecast
        taken = min(taken, len(so_far)) if found.is_settled else taken
    return is_wrong, forecast / taken if np.isfinite(taken) else np.nan


def settling_rows(campaigns: int, jobs: int) -> Iterator[list[str]]:
    worlds = {
        "Six items, 0.25 apart": np.arange(6) * 0.25,
        "Two equal leaders, and four items 0.5 apart": np.array([0, 0.5, 1, 1.5, 2, 2]),
        "Eight equal items, and one 0.25 ahead": np.append(np.zeros(8), 0.25),
    }
    for name, scores in worlds.items():
        seeds = range(1000, 1000 + campaigns)
        wrong, ratio = np.array(Parallel(jobs)(delayed(settling)(scores, seed) for seed in seeds)).T
        ends = np.nanquantile(ratio, [0.5, 0.1, 0.9]) if np.isfinite(ratio).any() else None
        forecast = "" if ends is None else "{:.1f} ({:.1f} to {:.1f})".format(*ends)
        yield [name, f"{wrong.sum():.0f} of {campaigns}", f"{np.isfinite(ratio).sum()} of {campaigns}", forecast]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", type=int, default=100, help="for each case with one audit")
    parser.add_argument("--whole", type=int, default=20, help="for each case with every audit")
    parser.add_argument("--only", default="", help="part of the name of a case, or `give up`, or `settled`")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    if rows := list(verdict_rows(options.campaigns, options.whole, options.jobs, options.only)):
        print(table(["Campaigns", "Separate audits", "With `--previous`"], rows))
    if options.only in ("", "give up") and (data := os.environ.get("PREFAUDIT_TEST_DATA")):
        seeds = range(2000, 2000 + options.campaigns)
        counts = np.sum(Parallel(options.jobs)(delayed(are_named)(Path(data), seed) for seed in seeds), axis=0)
        rows = [[day, *(f"{n} of {len(seeds)}" for n in each)] for day, each in zip(("19", "20"), counts, strict=True)]
        print(table(["Day of `three_give_up`", "All three named", "Anyone else named"], rows))
    if options.only in ("", "settled"):
        headings = ["Leaderboard", "Ever wrongly settled", "Settled by day 20", "Forecast over votes taken"]
        print(table(headings, list(settling_rows(options.campaigns, options.jobs))))


if __name__ == "__main__":
    main()
