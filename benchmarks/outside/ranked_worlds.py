"""Arenas whose true order is known, and a brute-force search for votes that unseat a leader, without the product."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit


@dataclass(frozen=True)
class RankedArena:
    """Noise is normal and ties are a band. Every item varies alike, so the order of the means is the true one."""

    items: int = 12
    votes: int = 3000
    annotators: int = 30
    prompts: int = 100
    spread: float = 0.6
    prompt_sd: float = 0.0
    taste_sd: float = 0.0
    zipf: float = 0.0
    """How steeply the annotators' workloads fall."""
    newcomers: int = 0
    """Items that are drawn a hundredth as often as the others."""
    tie_band: float = 0.4

    def draw(self, rng: Generator) -> tuple[pd.DataFrame, pd.Series]:
        """The log, and each item's true score."""
        scores = rng.normal(0, self.spread, self.items)
        often = np.where(np.arange(self.items) < self.newcomers, 0.01, 1)
        left, right = rng.choice(self.items, (2, self.votes), p=often / often.sum())
        right = np.where(
            left == right, self.newcomers + (left + 1 - self.newcomers) % (self.items - self.newcomers), right
        )
        work = np.arange(1.0, self.annotators + 1) ** -self.zipf
        who, prompt = (
            rng.choice(self.annotators, self.votes, p=work / work.sum()),
            rng.integers(self.prompts, size=self.votes),
        )
        lead = scores[left] - scores[right] + rng.normal(0, 1.7, self.votes)
        for unit, sd in ((who, self.taste_sd), (prompt, self.prompt_sd)):
            own = rng.normal(0, sd, (unit.max() + 1, self.items))
            lead += own[unit, left] - own[unit, right]
        names = np.array([f"m{index:05}" for index in range(self.items)])
        winner = np.select([lead > self.tie_band, lead < -self.tie_band], ["left", "right"], "tie")
        columns = {"left": names[left], "right": names[right], "winner": winner, "annotator": who, "prompt": prompt}
        return pd.DataFrame(columns), pd.Series(scores, names)


def can_be_unseated(votes: pd.DataFrame, leader: str, size: int) -> bool:
    """Whether some `size` votes unseat it, with ties as half wins. Every choice is fitted by Zermelo's iteration."""
    names = pd.Index(sorted({*votes["left"], *votes["right"]}))
    credit = np.zeros((len(votes), len(names), len(names)))
    left, right = names.get_indexer(votes["left"]), names.get_indexer(votes["right"])
    share = votes["winner"].map({"left": 1, "right": 0, "tie": 0.5}).to_numpy(float)
    credit[np.arange(len(votes)), left, right], credit[np.arange(len(votes)), right, left] = share, 1 - share
    kinds, counts = np.unique(credit, axis=0, return_counts=True)
    choices = combinations_with_replacement(range(len(kinds)), size)
    dropped = np.array([np.bincount(choice, minlength=len(kinds)) for choice in choices])
    wins = np.tensordot(counts - dropped[(dropped <= counts).all(axis=1)], kinds, 1)

    top = names.get_loc(leader)
    if ((wins[:, top].sum(axis=1) == 0) & (wins[:, :, top].sum(axis=1) > 0)).any():
        return True
    reaches = np.linalg.matrix_power(wins + np.eye(len(names)), len(names)) > 0
    with_leader = reaches[:, top] & reaches[:, :, top]
    wins *= with_leader[:, None] & with_leader[:, :, None]
    scores, met = np.zeros(with_leader.shape), wins + wins.swapaxes(1, 2)
    for _ in range(300):
        expected = (met * expit(scores[:, :, None] - scores[:, None])).sum(axis=2)
        # Damped, since two items alone would swing for ever.
        scores += 0.8 * np.log((wins.sum(axis=2) + 1e-300) / (expected + 1e-300))
    return bool((with_leader & (scores > scores[:, [top]] + 1e-4)).any())
