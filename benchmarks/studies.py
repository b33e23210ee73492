"""Measure how often `compare` finds a difference that is not there, and check the simulator against known answers."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed

import prefaudit

SMALL = {"version": 2, "world": {"kind": "rlhf"}, "protocol": {"budget": 90, "votes_per_pair": 1}}
HABITS = {"position_bias_sd": 0.7, "length_cue_sd": 0.5, "taste_sd": 0.7}
PANELS = {"20 and 20": (20, 20, 1.5), "5 and 30": (5, 30, 0.5), "40 and 40, very uneven workloads": (40, 40, 2.5)}
TRIES = 200


def has_a_winner(attempt: int) -> bool:
    arms = (SMALL | {"seed": 2 * attempt + side} for side in (0, 1))
    return prefaudit.compare(*arms, replicates=10, jobs=1).winner is not None


def teams_differ(panel: tuple[int, int, float], seed: int) -> bool:
    """Two teams from one population label the same pairs."""
    *sizes, workload_sd = panel
    # Shares of spammers round differently in teams of different sizes, which would be a real difference.
    team = HABITS | {"workload_sd": workload_sd, "spammers": 0}
    scenario: dict[str, Any] = SMALL | {
        "annotators": [team | {"name": f"team-{number}", "size": size} for number, size in enumerate(sizes)],
        "protocol": {"budget": 900, "votes_per_pair": 5, "gold": 0.15, "gold_pairs": 20, "twins": 0.1, "repeats": 0.1},
    }
    votes = prefaudit.simulate(scenario, seed).votes.rename(columns={"group": "guideline"})
    return any(metric.excludes(0) for metric in prefaudit.compare(votes).result.differences[0].metrics.values())


def mean_wait(seed: int) -> float:
    server = {"size": 1, "seconds": 36, "spammers": 0, "rest": 0, "shift_hours": 24}
    scenario = SMALL | {
        "annotators": [server | {"length_time": 0, "difficulty_time": 0}],
        "protocol": {"budget": 3000, "votes_per_pair": 1, "pairs_per_hour": 50},
    }
    return prefaudit.simulate(scenario, seed).truth.votes["waited"].mean()


def main() -> None:
    parallel = Parallel(-1)
    token_world = prefaudit.sweep("token-world", replicates=20).table
    print("token-world:", token_world[["vote_accuracy", "brier", "spearman"]].mean().round(4).to_dict())

    waits = parallel(delayed(mean_wait)(seed) for seed in range(100))
    rate, mean, mean_square = 50 / 3600, 36 * np.exp(0.5**2 / 2), 36**2 * np.exp(2 * 0.5**2)
    formula = rate * mean_square / (2 * (1 - rate * mean))
    print(f"M/G/1 wait: {np.mean(waits):.2f} s, standard error {np.std(waits) / 10:.2f}; formula {formula:.2f}")

    print(f"Winners among equals: {sum(parallel(map(delayed(has_a_winner), range(TRIES))))} of {TRIES}")
    for name, panel in PANELS.items():
        false = sum(parallel(delayed(teams_differ)(panel, seed) for seed in range(TRIES)))
        print(f"Logs of teams of {name}, with any false difference: {false} of {TRIES}")


if __name__ == "__main__":
    main()
