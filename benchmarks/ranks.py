"""Measure the ranges of ranks, and the count of votes that unseat a leader, and print Markdown tables.

With PREFAUDIT_TEST_DATA set, it also uses halves of the public logs.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import speed_logs
from error_rates import population_scores, table
from outside.ranked_worlds import RankedArena, can_be_unseated
from study_cases import CLEAN

import prefaudit
from prefaudit.ranking.leaderboard import Leaderboard, leaderboard
from prefaudit.ranking.standings import standings

Draw = Callable[[np.random.Generator], tuple[pd.DataFrame, pd.Series]]
NEAR = 0.001
OUTSIDE = {
    "12 items": RankedArena(),
    "2 near-equal items": RankedArena(items=2, spread=NEAR, votes=400),
    "12 near-equal items": RankedArena(spread=NEAR),
    "60 near-equal items": RankedArena(items=60, spread=NEAR, votes=6000),
    "Near-equal, 13 prompts on which strengths differ": RankedArena(spread=NEAR, prompts=13, prompt_sd=0.7),
    "Near-equal, a few heavy voters with tastes": RankedArena(spread=NEAR, taste_sd=0.7, zipf=1.2),
    "Unequal, with both": RankedArena(prompts=13, prompt_sd=0.7, taste_sd=0.7, zipf=1.2),
    "4 of 12 items barely seen": RankedArena(newcomers=4),
    "150 votes": RankedArena(votes=150, annotators=10),
}
REAL = {
    "LLMFAO": "llmfao/crowd-comparisons.csv",
    "MT-Bench": "mtbench/human.jsonl",
    "PRD": "prd/judges.csv",
}


def board_of(votes: pd.DataFrame, ties: str = "davidson") -> Leaderboard:
    return standings(prefaudit.VoteLog(prefaudit.read_votes(votes)), ties)


def simulated(name: str, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    simulation = prefaudit.simulate(CLEAN[name].scenario, int(rng.integers(2**31)))
    return simulation.votes, population_scores(simulation, draws=1000)


def unnamed(world: RankedArena, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    votes, truth = world.draw(rng)
    return votes.drop(columns="prompt"), truth


def holds(ranges: pd.DataFrame, scores: pd.Series) -> pd.Series:
    """Whether each range has the item's rank by these scores, within its component."""
    ranges = ranges.dropna(subset="best_rank")
    rank = scores[ranges.index].groupby(ranges["component"]).rank(ascending=False)
    return ((ranges["best_rank"] <= rank) & (rank <= ranges["worst_rank"])).astype(bool)


def width(ranges: pd.DataFrame) -> float:
    return float((ranges["worst_rank"] - ranges["best_rank"] + 1).mean())


def coverage(name: str, draw: Draw, logs: int) -> list[str]:
    results = []
    for seed in range(logs):
        votes, truth = draw(np.random.default_rng(seed))
        ranges = board_of(votes).table
        held = holds(ranges, truth)
        results.append([held.mean(), held[truth[held.index].idxmax()], held.iloc[0], held.all(), width(ranges)])
    *shares, mean_width = np.mean(results, axis=0)
    return [name, f"{logs}", *(f"{share:.1%}" for share in shares), f"{mean_width:.1f} of {len(truth):,}"]


def coverages(logs: int) -> Iterator[list[str]]:
    for name in ("arena, habits and tastes", "arena, six annotators"):
        yield coverage(f"Simulator: {name}", partial(simulated, name), logs // 5)
    for name, world in OUTSIDE.items():
        yield coverage(name, world.draw, logs)
    yield coverage("1,200 items", RankedArena(items=1200, votes=100_000, spread=1).draw, max(1, logs // 50))
    hidden = RankedArena(spread=NEAR, prompts=13, prompt_sd=0.7)
    yield coverage("Near-equal, 13 prompts that the log does not name", partial(unnamed, hidden), logs)


def halves(name: str, votes: pd.DataFrame, unit: str, splits: int) -> list[str]:
    """Neither half is the truth, and the whole log contains each, so these shares bracket the coverage only roughly."""
    codes, whole, results = pd.factorize(votes[unit])[0], board_of(votes).table["score"], []
    for seed in range(splits):
        first = (np.random.default_rng(seed).permutation(codes.max() + 1) % 2 == 0)[codes]
        one, other = board_of(votes[first]).table, board_of(votes[~first]).table
        for own, rest in ((one, other), (other, one)):
            own = own[own.index.isin(rest["score"].dropna().index)]
            results.append([holds(own, whole).mean(), holds(own, rest["score"]).mean(), width(own)])
    *shares, mean_width = np.mean(results, axis=0)
    return [f"{name}, by {unit}", *(f"{share:.1%}" for share in shares), f"{mean_width:.1f} of {len(whole)}"]


def against_brute_force(name: str, world: RankedArena, logs: int) -> list[str]:
    excess, missing = [], 0
    for seed in range(logs):
        votes = world.draw(np.random.default_rng(seed))[0][["left", "right", "winner"]]
        board = leaderboard(prefaudit.VoteLog(prefaudit.read_votes(votes)), "half")
        if len(board.ranked) < world.items:
            continue
        if not (found := board.unseating):
            missing += 1
        elif found.votes <= 7:
            fewest = next(size for size in range(1, found.votes + 1) if can_be_unseated(votes, found.leader, size))
            excess.append(found.votes - fewest)
    return [name, f"{len(excess)}", f"{np.mean(np.equal(excess, 0)):.0%}", f"{max(excess)}", f"{missing}"]


def cost(items: int) -> list[str]:
    log = prefaudit.VoteLog(prefaudit.read_votes(speed_logs.arena(items=items, annotators=5000, ties=0.2)))
    start = time.process_time()
    board = leaderboard(log)
    fitted = time.process_time()
    found = board.unseating
    times = (fitted - start, time.process_time() - fitted)
    return [f"{items:,}", *(f"{seconds:.2f} s" for seconds in times), f"{found.votes if found else ''}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=200)
    parser.add_argument("--only", choices=["coverage", "halves", "unseating", "cost"])
    arguments = parser.parse_args()
    if arguments.only in (None, "coverage"):
        headings = ["World", "Logs", "Each item", "The truly best", "The leader", "All at once", "Ranks in a range"]
        print(table(headings, list(coverages(arguments.logs))))
    if arguments.only in (None, "halves") and (data := os.environ.get("PREFAUDIT_TEST_DATA")):
        logs = {name: prefaudit.read_votes(Path(data, file)) for name, file in REAL.items()}
        ways = [
            (name, unit) for name in logs for unit in ("annotator", "prompt") if (name, unit) != ("PRD", "annotator")
        ]
        rows = [halves(name, logs[name], unit, arguments.logs // 10) for name, unit in ways]
        print(table(["Halves", "Has the whole log's rank", "Has the other half's", "Ranks in a range"], rows))
    if arguments.only in (None, "unseating"):
        worlds = {
            "3 items, 30 votes, with ties": RankedArena(items=3, votes=30),
            "4 items, 40 votes": RankedArena(items=4, votes=40, tie_band=0),
            "5 items, 25 votes": RankedArena(items=5, votes=25, tie_band=0),
        }
        rows = [against_brute_force(name, world, arguments.logs // 2) for name, world in worlds.items()]
        print(table(["World", "Logs", "The count is the fewest", "Most votes too many", "No count"], rows))
    if arguments.only in (None, "cost"):
        headings = ["Items, in a million votes", "Scores, intervals and ranks", "Unseating", "Votes found"]
        print(table(headings, [cost(items) for items in (100, 1000, 10_000)]))


if __name__ == "__main__":
    main()
