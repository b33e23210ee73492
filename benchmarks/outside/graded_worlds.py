"""Votes on a graded scale. The noise is normal and ties are a band, so neither the simulator nor the fit assumes it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import ndtri

from prefaudit.votes.arrays import Floats, Ints

Fault = Callable[[pd.DataFrame, Generator], pd.DataFrame]
_CUTS = {3: [0.5], 4: [0, 1.6], 5: [0.5, 2.0], 7: [0.5, 1.6, 2.9]}
_NOISE = 1.7
"""A normal curve with this SD is near the logistic one."""


def on_scale(margin: Floats, annotator: Ints, points: int, rng: Generator) -> dict[str, object]:
    """The columns that a felt margin gives. People differ in how soon they reach for a strong grade."""
    first, *upper = _CUTS[points]
    beyond = (np.abs(margin) - first) * rng.lognormal(0, 0.3, annotator.max() + 1)[annotator]
    strength = np.where(beyond < 0, 0, 1 + np.digitize(beyond + first, upper))
    winner = np.where(strength == 0, "tie", np.where(margin > 0, "left", "right"))
    return {"annotator": annotator, "winner": winner, "strength": strength}


@dataclass(frozen=True)
class GradedArena:
    points: int = 7
    items: int = 12
    votes: int = 3000
    annotators: int = 30
    spread: float = 0.7
    taste_sd: float = 0.0
    erratic: float = 1.0
    """How many times as noisy the best item's votes are, as when it is either very good or very bad."""

    def draw(self, rng: Generator) -> pd.DataFrame:
        """Items are named in the order of their quality, from the worst."""
        quality = self.spread * ndtri((np.arange(self.items) + 0.5) / self.items)
        left, who = rng.integers(self.items, size=self.votes), rng.integers(self.annotators, size=self.votes)
        right = (left + rng.integers(1, self.items, self.votes)) % self.items
        personal = quality + rng.normal(0, self.taste_sd, (self.annotators, self.items))
        noise = np.where(np.maximum(left, right) == self.items - 1, self.erratic, 1) * _NOISE
        margin = personal[who, left] - personal[who, right] + rng.normal(0, noise)
        names = np.array([f"m{item:04}" for item in range(self.items)])
        return pd.DataFrame({"left": names[left], "right": names[right], **on_scale(margin, who, self.points, rng)})


def with_features(rng: Generator, votes: int = 2000, features: int = 60, points: int = 7) -> pd.DataFrame:
    """Each prompt has its own responses, with features `f0`, `f1` and so on, and a quality that they mostly explain."""
    sides, who = rng.normal(size=(2, votes, features)), rng.integers(20, size=votes)
    quality = sides @ rng.normal(0, features**-0.5, features) + rng.normal(0, 0.5, (2, votes))
    columns = {
        "prompt": np.arange(votes),
        **on_scale(quality[0] - quality[1] + rng.normal(0, _NOISE, votes), who, points, rng),
    }
    for side, values in zip(("left", "right"), sides, strict=True):
        columns[side] = [f"{side}-{vote}" for vote in range(votes)]
        columns |= {f"{side}_f{feature}": column for feature, column in enumerate(values.T)}
    return pd.DataFrame(columns)


def _regraded(votes: pd.DataFrame, rows: pd.Series, strength: object) -> pd.DataFrame:
    changed = rows & votes["winner"].isin(["left", "right"])
    return votes.assign(strength=votes["strength"].astype(int).mask(changed, strength))


def _by_busiest(votes: pd.DataFrame, share: float) -> pd.Series:
    by_workload = votes["annotator"].value_counts().index
    return votes["annotator"].isin(by_workload[: max(1, round(share * len(by_workload)))])


def random_grades(votes: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    top = votes["strength"].astype(int).max()
    return _regraded(votes, votes["winner"].notna(), rng.integers(1, top + 1, len(votes)))


def always_top(votes: pd.DataFrame, _: Generator, share: float = 0.2) -> pd.DataFrame:
    return _regraded(votes, _by_busiest(votes, share), votes["strength"].astype(int).max())


def inflating(votes: pd.DataFrame, rng: Generator, share: float = 0.0, often: float = 1.0) -> pd.DataFrame:
    """These people, or one, give the top grade when one item wins and the lowest when it loses. No winner changes."""
    names = sorted(set(votes["left"]))
    on_left, on_right = (votes[side] == names[len(names) // 2] for side in ("left", "right"))
    strength = np.where(on_left == (votes["winner"] == "left"), votes["strength"].astype(int).max(), 1)
    return _regraded(
        votes, (on_left | on_right) & _by_busiest(votes, share) & (rng.random(len(votes)) < often), strength
    )


def inflating_a_feature(votes: pd.DataFrame, _: Generator, share: float = 0.0) -> pd.DataFrame:
    """The same for the response that has more of `f0`."""
    has_more = (votes["left_f0"] > votes["right_f0"]) == (votes["winner"] == "left")
    return _regraded(votes, _by_busiest(votes, share), np.where(has_more, votes["strength"].max(), 1))
