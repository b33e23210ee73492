"""Does `compare` find the gap that `design` promises, and the one for which it asks a larger pilot? On simulated votes.

Each pilot is a real design, answered on gold by a model that is not the formula's: people and pairs differ on the
logistic scale, and the better guideline helps on only half of the pairs.

    python benchmarks/pilot_power.py [PILOTS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

import prefaudit
from prefaudit.designs.files import Design
from prefaudit.studies.compare_logs import compare_logs
from prefaudit.studies.comparison import Comparison
from prefaudit.studies.gold_power import ACCURACY, LARGEST_GAP, size_to_detect, times_as_large
from prefaudit.votes.log import VoteLog

PERSON_SD, PAIR_SD = 0.55, 0.7
"""In log-odds. People's accuracies then have an SD of about 8 points."""


def design(people: int, gold_votes: int, gold_pairs: int) -> Design:
    """Half of its tasks are gold. The people and votes are of each arm."""

    def pairs(name: str, size: int) -> pd.DataFrame:
        return pd.DataFrame(
            {"prompt": f"{name} {n}", "response_a": f"Yes {n}", "response_b": "No"} for n in range(size)
        )

    protocol = {"budget": 4 * gold_votes, "pay_per_vote": 1, "gold": 0.5, "gold_pairs": gold_pairs, "votes_per_pair": 1}
    scenario = {"version": 2, "annotators": [{"size": 2 * people}], "protocol": protocol}
    gold = pairs("gold", gold_pairs).assign(gold="A")
    return prefaudit.design(pairs("pair", 2 * gold_votes), scenario, gold=gold, guidelines=["worse", "better"])


def pilot(designed: Design, gap: float, rng: np.random.Generator, person_sd: float = PERSON_SD) -> Comparison:
    key = designed.sheet.key
    tasks = [(n, seat.guideline, *task) for n, seat in enumerate(key.seats) for task in seat.tasks]
    seat, arm, pair, swapped = map(np.array, zip(*tasks, strict=True))
    is_gold = np.array([each.kind == "gold" for each in key.pairs])[pair]

    # The two shifts that give this gap around the assumed accuracy, in the population.
    spread = np.hypot(person_sd, PAIR_SD) * np.random.default_rng(0).normal(size=4000)

    def level(accuracy: float) -> float:
        return brentq(lambda shift: expit(shift + spread).mean() - accuracy, -20, 20)

    helped = rng.random(len(key.pairs)) < 0.5
    # The guidelines part evenly on the pairs that differ, as far as the ceiling allows.
    top = min(ACCURACY + gap, 0.97)
    rest = 2 * ACCURACY - (top - gap)
    odds = np.where(helped[pair], np.where(arm == "better", level(top), level(top - 2 * gap)), level(min(rest, 0.97)))
    odds = odds + rng.normal(0, person_sd, len(key.seats))[seat] + rng.normal(0, PAIR_SD, len(key.pairs))[pair]
    first_wins = rng.random(len(pair)) < np.where(is_gold, expit(odds), 0.5)
    votes = pd.DataFrame(
        {
            "prompt": pair,
            "left": 2 * pair + swapped,
            "right": 2 * pair + 1 - swapped,
            "winner": np.where(first_wins != swapped, "left", "right"),
            "gold": pd.Series(np.where(swapped, "right", "left")).where(is_gold),
            "annotator": seat,
            "guideline": arm,
            "seconds": rng.lognormal(3.5, 0.4, len(pair)),
            "left_length": 100 + swapped,
            "right_length": 101 - swapped,
        }
    )
    return compare_logs(VoteLog(prefaudit.read_votes(votes)), simulated=True)


def main(pilots: int) -> None:
    rng = np.random.default_rng(0)

    def wins(designed: Design, gap: float, person_sd: float = PERSON_SD) -> str:
        return f"{sum(pilot(designed, gap, rng, person_sd).winner == 'better' for _ in range(pilots))} of {pilots}"

    print("people, gold votes, gold pairs | gap | found | half the gap | people differ half as much again")
    for size in ((15, 25, 25), (8, 200, 50), (15, 150, 50), (20, 600, 100), (50, 2000, 200)):
        designed = design(*size)
        gap = min(designed.detectable_gap or 0, LARGEST_GAP)
        found = wins(designed, gap), wins(designed, gap / 2), wins(designed, gap, 1.5 * PERSON_SD)
        print(size, f"{designed.detectable_gap:.3f}", *found, sep=" | ", flush=True)

    print("first pilot | times as large for 10 points, the median | found then")
    for size in ((15, 150, 50), (20, 600, 100)):
        firsts = [pilot(design(*size), 0.1, rng) for _ in range(21)]
        asked = [times_as_large(c.differences[0].metrics["gold_accuracy"], 1 - c.level, 0.1) or 100 for c in firsts]
        times = int(np.median(asked))
        print(size, times, wins(design(*(times * each for each in size)), 0.1), sep=" | ", flush=True)
    asked_for = size_to_detect(0.1, 2, 15, 25)
    print(asked_for, wins(design(asked_for.people, asked_for.votes, asked_for.pairs), 0.1), sep=" | ")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
