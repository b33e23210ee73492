"""Whether review.csv is worth following: its ranking against a random choice, and the wrong gold that it finds.

python benchmarks/review.py FOLDER_OF_PUBLIC_LOGS
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import prefaudit
from prefaudit.votes.arrays import first_rows
from prefaudit.votes.dtypes import replaced
from prefaudit.votes.log import VoteLog

SHARE = 0.2
"""Of the pairs, those that get another look."""
WRONG_KEYS = 0.1
_OTHER_SIDE = {"left": "right", "right": "left"}


def reviewed(votes: pd.DataFrame) -> pd.DataFrame:
    """With the audits that have a bearing on the review."""
    log, content = VoteLog(votes.reset_index(drop=True)), ["content"] * ("left_content" in votes)
    return prefaudit.audit(log, only=["annotators", "collusion", "phrases"], content=content).review


def first_votes(review: pd.DataFrame) -> np.ndarray:
    return review["vote_numbers"].str.split(";").str[0].astype(int).to_numpy() - 1


def gains(
    votes: pd.DataFrame, pair: np.ndarray, margin: np.ndarray, gain: np.ndarray, rng: np.random.Generator
) -> dict[str, float]:
    """In points over all pairs, by three ways to pick a share of them. `pair` numbers each vote's."""
    review, shuffled, size = reviewed(votes), rng.permutation(len(gain)), round(SHARE * len(gain))
    ranked = pd.unique(np.concatenate([pair[first_votes(review[review["action"] != "check_gold"])], shuffled]))
    closest = shuffled[np.argsort(np.abs(margin[shuffled]), kind="stable")]
    totals = {"random": size * gain.mean(), "closest": gain[closest[:size]].sum(), "review": gain[ranked[:size]].sum()}
    return {name: 100 * total / len(gain) for name, total in totals.items()}


def simulated(votes_per_pair: int, spammers: int, cue: float, seed: int) -> dict[str, float]:
    """Points of label accuracy that two more votes on the chosen pairs gain, over all pairs.

    A noisy feature tells the reward model of quality. Length tells a little, and annotators favour it by `cue` more.
    """
    rng, pairs = np.random.default_rng(seed), 2000
    quality = rng.normal(0, 1.2, (pairs, 2))
    size = 0.4 * quality + rng.normal(size=(pairs, 2))
    content = quality + rng.normal(0, 2, (pairs, 2))
    gap = quality[:, 0] - quality[:, 1]
    odds = gap + cue * (size[:, 0] - size[:, 1])
    pair, who = (
        np.repeat(np.arange(pairs), votes_per_pair),
        rng.random((pairs, 20)).argsort()[:, :votes_per_pair].ravel(),
    )
    first_wins = rng.random(len(pair)) < expit(odds[pair] * (who >= spammers))
    left = rng.integers(2, size=len(pair))
    table = {"prompt": pair, "annotator": who, "winner": np.where(first_wins == (left == 0), "left", "right")}
    for side, which in (("left", left), ("right", 1 - left)):
        table |= {side: 2 * pair + which, f"{side}_length": np.round(400 * np.exp(0.4 * size[pair, which]))}
        table[f"{side}_content"] = content[pair, which]
    margin = np.bincount(pair, 2.0 * first_wins - 1)
    more = (2.0 * (rng.random((2, pairs)) < expit(odds)) - 1).sum(axis=0)
    gain = (np.sign(margin + more) - np.sign(margin)) * np.sign(gap) / 2
    return gains(prefaudit.read_votes(pd.DataFrame(table), features=["content"]), pair, margin, gain, rng)


def held_out(votes: pd.DataFrame, kept: int, seed: int) -> dict[str, float]:
    """The same on real votes. A pair's are dealt into `kept`, up to two more, and the rest, which score it."""
    rng = np.random.default_rng(seed)
    log = VoteLog(votes).ordinary
    log = log.select(~log.identical)
    log = log.select(rng.permutation(first_rows(log.annotator_and_pair)))
    log = log.select(np.bincount(log.response_pair)[log.response_pair] >= kept + 2)
    pair, side = log.response_pair, 2 * log.first_credit - 1
    place = pd.Series(pair).groupby(pair).cumcount().to_numpy()
    is_kept, scores = place < kept, place >= np.minimum(kept + 2, np.bincount(pair)[pair] - 1)
    margin, later = (np.bincount(pair, side * rows) for rows in (is_kept, ~scores))
    gain = (np.sign(later) - np.sign(margin)) * np.bincount(pair, side * scores) / np.bincount(pair, scores) / 2
    return gains(log.table[is_kept], pair[is_kept], margin, gain, rng)


def with_wrong_gold(votes: pd.DataFrame, share: float, seed: int) -> dict[str, float]:
    """Turn round the key of a share of the gold pairs."""
    log = VoteLog(votes)
    gold = np.unique(log.response_pair[log.gold])
    turned = np.random.default_rng(seed).choice(gold, round(share * len(gold)), replace=False)
    keys = votes["gold"].mask(np.isin(log.response_pair, turned), replaced(votes["gold"], _OTHER_SIDE))
    review = reviewed(votes.assign(gold=keys))
    listed = log.response_pair[first_votes(review[review["action"] == "check_gold"])] if len(review) else []
    return {"gold": len(gold), "planted": len(turned), "listed": len(listed), "found": np.isin(listed, turned).sum()}


def ranking_rows(data: Path, seeds: int) -> Iterator[tuple[str, pd.DataFrame]]:
    for title, world in {
        "1 vote": (1, 0, 0.0),
        "2 votes": (2, 0, 0.0),
        "3 votes": (3, 0, 0.0),
        "3 votes, 4 of 20 guess": (3, 4, 0.0),
        "1 vote, length bias": (1, 0, 1.0),
        "3 votes, length bias": (3, 0, 1.0),
    }.items():
        yield f"Simulated, {title}", pd.DataFrame(simulated(*world, seed) for seed in range(seeds))
    for name, sizes in {
        "llmfao/crowd-with-text.parquet": (1, 2),
        "reprohum/votes.csv": (1,),
        "mtbench/human.jsonl": (1,),
    }.items():
        votes = prefaudit.read_votes(data / name)
        for kept in sizes:
            yield f"{name}, {kept} kept", pd.DataFrame(held_out(votes, kept, seed) for seed in range(seeds))


def gold_rows(data: Path, seeds: int) -> Iterator[str]:
    guidelines = prefaudit.read_votes(data / "llmbar/guidelines.parquet")
    logs = {
        "reprohum": prefaudit.read_votes(data / "reprohum/votes.csv"),
        "llmbar, natural": prefaudit.read_votes(data / "llmbar/natural.csv"),
        "llmbar, adversarial": guidelines[(guidelines["subset"] != "Natural") & (guidelines["guideline"] == "Vanilla")],
    }
    for name, votes in logs.items():
        # The texts would only slow the runs: a reward model has no say on gold.
        votes = votes.reset_index(drop=True).drop(columns=["left_text", "right_text"])
        untouched = with_wrong_gold(votes, 0, 0)
        total = pd.DataFrame(with_wrong_gold(votes, WRONG_KEYS, seed) for seed in range(2 * seeds)).sum()
        precision, recall = total["found"] / max(1, total["listed"]), total["found"] / total["planted"]
        yield f"| {name} | {untouched['gold']} | {untouched['listed']} | {precision:.0%} | {recall:.0%} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    print("| Log | Random | Closest votes | Review |")
    for title, runs in ranking_rows(given.data, given.seeds):
        print(f"| {title} |", " | ".join(f"{runs[name].mean():.2f} ± {runs[name].sem():.2f}" for name in runs), "|")
    print(
        "\n| Log | Gold pairs | Listed as published | Precision | Recall |",
        *gold_rows(given.data, given.seeds),
        sep="\n",
    )
