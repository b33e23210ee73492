"""Measure what grades do for scores and reward models, against the same votes without them, and print Markdown tables.

With PREFAUDIT_TEST_DATA set, it also uses the five-level Tulu log.
"""

import argparse
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from error_rates import table
from numpy.typing import ArrayLike
from outside.graded_worlds import (
    Fault,
    GradedArena,
    always_top,
    inflating,
    inflating_a_feature,
    random_grades,
    with_features,
)
from scipy.stats import sem
from scipy.stats import t as student

import prefaudit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.runner import run_audits
from prefaudit.audits.core.thresholds import choose_thresholds
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.reward.models import RewardModels
from prefaudit.reward.options import RewardOptions
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.stats.accuracy import credit
from prefaudit.studies.labels import Labels
from prefaudit.studies.trained_model import trained_model_scores
from prefaudit.votes.log import VoteLog


def as_given(votes: pd.DataFrame, _: np.random.Generator) -> pd.DataFrame:
    return votes


ARENAS: dict[str, tuple[GradedArena, Fault]] = {
    "Seven points": (GradedArena(), as_given),
    "Five points": (GradedArena(points=5), as_given),
    "Four points, with no tie": (GradedArena(points=4), as_given),
    "4 items": (GradedArena(items=4), as_given),
    "50 items": (GradedArena(items=50), as_given),
    "300 votes": (GradedArena(votes=300, annotators=10), as_given),
    "30,000 votes": (GradedArena(votes=30_000), as_given),
    "Items three times as far apart": (GradedArena(spread=2.1), as_given),
    "People's tastes differ": (GradedArena(taste_sd=0.5), as_given),
    "No annotator ids": (GradedArena(), lambda votes, _: votes.drop(columns="annotator")),
    "The best item is erratic": (GradedArena(erratic=1.5), as_given),
    "Random grades": (GradedArena(), random_grades),
    "A fifth of people always give the top grade": (GradedArena(), always_top),
    "One person in ten inflates an item": (GradedArena(annotators=10), inflating),
    "Everyone inflates it, one time in ten": (GradedArena(), partial(inflating, share=1, often=0.1)),
    "Everyone inflates it, one time in four": (GradedArena(), partial(inflating, share=1, often=0.25)),
    "One time in eight, among 50 items": (GradedArena(items=50, votes=8000), partial(inflating, share=1, often=0.125)),
}
FOR_MODELS: dict[str, Fault] = {
    "Seven points": as_given,
    "Random grades": random_grades,
    "A fifth of people always give the top grade": always_top,
    "One person in 20 inflates a feature": inflating_a_feature,
    "Half of them do": partial(inflating_a_feature, share=0.5),
}
ON_TULU: dict[str, Fault] = {
    "As published": as_given,
    "Random grades": random_grades,
    "A fifth of people always give the top grade": always_top,
    "The busiest person inflates an item": inflating,
}
SIMULATED = {"world.kind": "rlhf", "protocol.budget": 600, "protocol.votes_per_pair": 1}


def with_margin(values: ArrayLike, digits: int = 0) -> str:
    numbers = np.asarray(values)
    return f"{numbers.mean():+.{digits}f} ± {student.ppf(0.975, len(numbers) - 1) * sem(numbers):.{digits}f}"


def as_log(votes: pd.DataFrame) -> VoteLog:
    """The readers are not what is measured here, and they take most of the time."""
    names = [name for name in ("left", "right", "winner", "annotator", "prompt", "strength") if name in votes]
    return VoteLog(votes.astype(dict.fromkeys(names, "category")))


def scores(name: str, logs: int) -> list[str]:
    """The truth is what wins and ties alone give in a very large log, since that is what a score is said to be."""
    world, fault = ARENAS[name]
    everyone = replace(world, votes=600_000, annotators=60_000).draw(np.random.default_rng(logs))
    truth = leaderboard(as_log(everyone), intervals=False, grades=False).table["score"]
    used, errors, margins = [], [], []
    for seed in range(logs):
        rng = np.random.default_rng(seed)
        board = leaderboard(as_log(fault(world.draw(rng), rng)))
        used.append(board.from_grades is not None)
        errors.append([board.table["score"] - truth, board.ungraded_scores - truth])
        margins.append([(board.table["high"] - board.table["score"]).sort_index()])
    misses = np.array([[each.sort_index() for each in pair] for pair in errors])
    squared, covered = np.nanmean(misses**2, axis=2), (np.abs(misses) <= np.array(margins)).mean(axis=0)
    change = with_margin(100 * (squared[:, 0] - squared[:, 1]) / squared[:, 1].mean())
    coverage = (f"{each.mean():.1%} ({each.min():.0%})" for each in covered)
    return [name, f"{np.mean(used):.0%}", change, *coverage]


def held_out(votes: pd.DataFrame, options: RewardOptions) -> tuple[RewardModels, list[float]]:
    """With the full model's cross-fitted accuracy and log-loss, each less that without the grades."""
    context = Context(VoteLog(votes), reward_options=options)
    assert context.reward_models
    models = context.reward_models.decisive
    won, both = models.log.left_credit, (models.full.cross_fitted, models.lead)
    accuracy = [credit(log_odds, won).mean() for log_odds in both]
    loss = [np.logaddexp(0, (1 - 2 * won) * log_odds).mean() for log_odds in both]
    flagged = run_audits(context, choose_thresholds(["calibration"], {}))["calibration"].verdict == "flag"
    return models, [models.full.uses_grades, 100 * (accuracy[0] - accuracy[1]), 1000 * (loss[0] - loss[1]), flagged]


def model_row(name: str, results: list[list[float]]) -> list[str]:
    used, accuracy, loss, flagged = np.array(results).T
    return [name, f"{used.mean():.0%}", with_margin(accuracy, 2), with_margin(loss, 1), f"{flagged.mean():.0%}"]


def reward_model(name: str, logs: int) -> list[str]:
    options, results = RewardOptions(content=tuple(f"f{feature}" for feature in range(60))), []
    for seed in range(logs):
        rng = np.random.default_rng(seed)
        results.append(held_out(as_log(FOR_MODELS[name](with_features(rng), rng)).table, options)[1])
    return model_row(name, results)


def simulated(scenario: str, points: int, changes: dict[str, object], campaigns: int) -> list[str]:
    gains = []
    for seed in range(campaigns):
        labels = Labels(Campaign(open_scenario(scenario, changes | {"form.scale": points, "seed": seed})).run())
        graded = trained_model_scores(labels) | labels.leaderboard()
        for vote in labels.votes:
            vote.grade = min(vote.grade, 1)
        plain = trained_model_scores(labels) | labels.leaderboard()
        errors = [each.get("score_error", np.nan) ** 2 for each in (graded, plain)]
        gains.append([graded != plain, 100 * (graded["accuracy"] - plain["accuracy"]), *errors])
    used, accuracy, with_grades, without = np.array(gains).T
    error = "" if np.isnan(without).any() else with_margin(100 * (with_grades - without) / without.mean())
    return [f"`{scenario}`", str(points), f"{used.mean():.0%}", with_margin(accuracy, 2), error]


def tulu_scores(name: str, votes: pd.DataFrame, splits: int) -> list[str]:
    """Scores from half of the prompts predict the decisive votes on the others."""
    prompt, used, losses = pd.factorize(votes["prompt"])[0], [], []
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        in_half = (rng.permutation(prompt.max() + 1) % 2 == 0)[prompt]
        board = leaderboard(as_log(ON_TULU[name](votes[in_half], rng)), intervals=False)
        test = VoteLog(votes[~in_half]).informative
        sides = [each[test.item_names].to_numpy()[test.items] for each in (board.table["score"], board.ungraded_scores)]
        graded, plain = (np.logaddexp(0, (1 - 2 * test.left_credit) * (left - right)).mean() for left, right in sides)
        used.append(board.from_grades is not None)
        losses.append(1000 * (graded - plain))
    return [name, f"{np.mean(used):.0%}", with_margin(losses, 2)]


def tulu_model(name: str, votes: pd.DataFrame, splits: int) -> list[str]:
    """Renumbering the prompts deals them into other folds."""
    prompt, results = pd.factorize(votes["prompt"])[0], []
    for seed in range(splits):
        rng = np.random.default_rng(seed)
        dealt = votes.assign(prompt=rng.permutation(prompt.max() + 1)[prompt].astype(str))
        results.append(held_out(ON_TULU[name](dealt, rng), RewardOptions())[1])
    return model_row(f"Tulu: {name[0].lower()}{name[1:]}", results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="for each row on scores; other rows take fewer")
    parser.add_argument("--only", nargs="+", default=["scores", "models", "simulated", "tulu"], help="tables to make")
    arguments = parser.parse_args()
    logs, about_models = (
        arguments.logs,
        ["Log", "Used in", "Accuracy, points", "Log-loss, 0.001s", "`calibration` flags"],
    )
    if "scores" in arguments.only:
        header = ["World", "Used in", "Squared error, %", "Coverage (worst item)", "The same without grades"]
        print(table(header, [scores(name, logs) for name in ARENAS]))
    if "models" in arguments.only:
        print(table(about_models, [reward_model(name, logs // 5) for name in FOR_MODELS]))
    if "simulated" in arguments.only:
        worlds = {"length-bias": SIMULATED, "clean": SIMULATED | {"world.kind": "arena"}}
        rows = [simulated(name, points, keys, logs // 5) for name, keys in worlds.items() for points in (5, 7)]
        print(table(["Scenario", "Points", "Used in", "Accuracy, points", "Squared error of scores, %"], rows))
    if "tulu" in arguments.only and (folder := os.environ.get("PREFAUDIT_TEST_DATA")):
        votes = prefaudit.read_votes(Path(folder, "tulu"))
        print(table(["Tulu", "Used in", "Log-loss, 0.001s"], [tulu_scores(name, votes, logs) for name in ON_TULU]))
        print(table(about_models, [tulu_model(name, votes, logs // 10) for name in list(ON_TULU)[:2]]))


if __name__ == "__main__":
    main()
