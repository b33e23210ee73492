"""What protocols save at equal quality on real votes, scored against votes that they could not draw. Prints Markdown.

PREFAUDIT_TEST_DATA names the folder of public logs.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
from error_rates import table
from replayed import MOST_VOTES, POOL_SHARE, Campaigns, Model, Pairs, Protocol, take_votes
from scipy.stats import t as student

import prefaudit
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.votes.arrays import Floats, joint_codes
from prefaudit.votes.clusters import Clusters
from prefaudit.votes.log import VoteLog

FILES = {
    "LLMFAO": "llmfao/crowd-with-text.parquet",
    "MT-Bench": "mtbench/human.jsonl",
    "ReproHum": "reprohum/votes.csv",
}
ONE, THREE = "1 vote", "3 votes"
PROTOCOLS = {
    ONE: Protocol(1),
    "2 votes": Protocol(2),
    "2 votes, and 1 if they differ": Protocol(2, extra=1),
    THREE: Protocol(3),
    "1 vote, round robin": Protocol(1, selection="round_robin"),
    "1 vote, greedy in rounds": Protocol(1, selection="greedy"),
    "1 vote, firing on gold": Protocol(1, fires=True),
}
CAMPAIGNS = {
    ("LLMFAO", "ranking"): 80,
    ("MT-Bench", "ranking"): 500,
    ("ReproHum", "ranking"): 500,
    ("LLMFAO", "accuracy"): 80,
    ("ReproHum", "accuracy"): 150,
}
"""For each sample of prompts. With few items, one campaign says little. MT-Bench has no texts for a reward model."""
_BUDGET_SHARE = 0.4
"""Of the pool's pairs. One vote a pair then never runs out, and selection has pairs to pass over."""
_STEPS = 2.0 ** np.arange(-2, 2, 0.5)
_PROMPTS_LEFT_OUT = 0.25


def scorer(pairs: Pairs, goal: str, campaigns: Campaigns) -> tuple[Model, Callable[[Floats], float]]:
    """The model to fit, and the mean quality of its weights over the campaigns."""
    held_out, credit = campaigns.held_out, pairs.credit[campaigns.held_out]
    if goal == "ranking":
        truth = pairs.ranking.fit(held_out, np.nansum(credit, axis=-1), pairs.votes[held_out].astype(float))
        truth /= np.linalg.norm(truth, axis=1, keepdims=True)
        # Scores have a mean of zero, so this is their correlation.
        return pairs.ranking, lambda scores: np.mean((scores * truth).sum(axis=1) / np.linalg.norm(scores, axis=1))
    won, lost = (credit == 1).sum(axis=-1), (credit == 0).sum(axis=-1)

    def accuracy(weights: Floats) -> float:
        pick = np.sign(np.take_along_axis(weights @ pairs.reward.design.T, held_out, 1))
        return float(0.5 + (pick * (won - lost)).sum() / (won + lost).sum() / 2)

    return pairs.reward, accuracy


def curves(pairs: Pairs, goal: str, campaigns: Campaigns, budget: int) -> dict[str, Floats]:
    """Each protocol's quality at each multiple of the budget that its pool allows."""
    model, quality = scorer(pairs, goal, campaigns)
    return {
        name: np.array([quality(model.fit(*drawn)) for drawn in campaigns.carry_out(protocol, budget * _STEPS)])
        for name, protocol in PROTOCOLS.items()
        if (goal == "ranking" or protocol.selection == "random") and (pairs.gold_per_vote or not protocol.fires)
    }


def log_cost(curve: Floats, quality: float) -> float:
    """The log of the multiple of the budget that buys this quality; NaN if that is off the curve."""
    return float(np.interp(quality, np.sort(curve), np.log(_STEPS[: len(curve)]), np.nan, np.nan))


def saving(samples: list[dict[str, Floats]], name: str, against: str, prompts: int) -> str:
    """With an interval from the delete-d jackknife over prompts. The noise of the draws is in it, which widens it."""
    if name == against:
        return ""
    at_budget, shortest = _STEPS.searchsorted(1), min(len(sample[name]) for sample in samples)
    mean = np.mean([sample[name][:shortest] for sample in samples], axis=0)
    cost = log_cost(mean, np.mean([sample[against][at_budget] for sample in samples]))
    costs = np.array([log_cost(sample[name], sample[against][at_budget]) for sample in samples])
    if np.isnan(cost):
        return "Not reached"
    if np.isnan(costs).any():
        return f"{-np.expm1(cost):.0%} (no interval)"
    left_out = round(_PROMPTS_LEFT_OUT * prompts)
    margin = student.ppf(0.975, min(len(samples), prompts) - 1) * np.sqrt((prompts / left_out - 1) * costs.var(ddof=1))
    return "{:.0%} ({:.0%} to {:.0%})".format(*-np.expm1([cost, cost + margin, cost - margin]))


def savings(log: str, pairs: Pairs, goal: str, samples: int) -> list[list[str]]:
    rng, prompts, found = np.random.default_rng(0), pairs.prompt.max() + 1, []
    budget = int(round(_BUDGET_SHARE * POOL_SHARE * (pairs.votes >= MOST_VOTES).sum(), -1))
    for _ in range(samples):
        among = (rng.permutation(prompts) >= round(_PROMPTS_LEFT_OUT * prompts))[pairs.prompt]
        found.append(curves(pairs, goal, Campaigns(pairs, among, CAMPAIGNS[log, goal], rng), budget))
    return [
        [
            f"{log}, {budget} votes" if name == ONE else "",
            name,
            f"{np.mean([sample[name][_STEPS.searchsorted(1)] for sample in found]):.3f}",
            *(saving(found, name, against, prompts) for against in (THREE, ONE)),
        ]
        for name in found[0]
    ]


def labels(log: str, pairs: Pairs, draws: int = 200) -> list[list[str]]:
    """A label is the commonest answer, or one of the commonest at random. One vote on each pair is held out."""
    deep = np.flatnonzero(pairs.votes > MOST_VOTES)
    credit, by_failed = pairs.shuffled(np.tile(deep, (draws, 1)), np.random.default_rng(0))
    answers, rows = credit[..., None] == np.array([0, 0.5, 1]), []
    clusters = Clusters({"prompt": joint_codes(pairs.prompt[deep])})
    for name in list(PROTOCOLS)[:4]:
        paid, kept = take_votes(PROTOCOLS[name], credit[..., 1:], by_failed[..., 1:])
        counts = (answers[..., 1:, :] & kept[..., None]).sum(axis=-2)
        commonest = counts == counts.max(axis=-1, keepdims=True)
        agrees = (commonest & answers[..., 0, :]).sum(axis=-1) / commonest.sum(axis=-1)
        shares = (agrees, 1 - paid.sum(axis=-1) / MOST_VOTES)
        estimates = [clustered_rate(each.mean(axis=0), np.ones(len(deep)), clusters) for each in shares]
        shown = [f"{each.value:.1%} ± {100 * each.margin():.1f}" for each in estimates]
        shown[1] = shown[1] if PROTOCOLS[name].extra else f"{estimates[1].value:.0%}"
        rows.append([f"{log}, {len(deep):,} pairs" if name == ONE else "", name, *shown])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=24, help="of three quarters of the prompts, for the intervals")
    samples, folder = parser.parse_args().samples, os.environ["PREFAUDIT_TEST_DATA"]
    logs = {name: Pairs.of(VoteLog(prefaudit.read_votes(Path(folder, file)))) for name, file in FILES.items()}
    for goal, quality in (("ranking", "Correlation"), ("accuracy", "Accuracy")):
        rows = [row for log, aim in CAMPAIGNS if aim == goal for row in savings(log, logs[log], goal, samples)]
        print(table(["Log and budget", "Protocol", quality, "Saving against 3 votes", "Against 1"], rows), flush=True)
    rows = [row for log, pairs in logs.items() if (pairs.votes > MOST_VOTES).sum() >= 100 for row in labels(log, pairs)]
    print(table(["Log", "Protocol", "Agrees with a held-out vote", "Cheaper than 3 votes by"], rows))


if __name__ == "__main__":
    main()
