"""Logs with texts and known truth, from a small language with topics. The product's simulator has no part in them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

SIDES = ("left", "right")
OPENER = "What a splendid thing to ask."
_COMMON = [f"w{number}" for number in range(300)]
_TOPICS = 20


def voted(rng: Generator, log: pd.DataFrame, pull: Any = 0.0) -> pd.DataFrame:
    """On quality, and a `pull` to the left in log-odds."""
    chance = expit(log["left_quality"] - log["right_quality"] + pull)
    return log.assign(winner=np.where(rng.random(len(log)) < chance, "left", "right"))


def pairs(rng: Generator, n: int = 1500, *, prompt_texts: bool = True) -> pd.DataFrame:
    """Fair votes on quality, which goes with length and with no word. `topic` and the qualities are the truth."""
    topic, zipf = rng.integers(_TOPICS, size=n), 1 / np.arange(2, len(_COMMON) + 2)

    def write(sizes: np.ndarray) -> list[str]:
        common = np.split(rng.choice(_COMMON, sizes.sum(), p=zipf / zipf.sum()), np.cumsum(sizes)[:-1])
        return [
            " ".join(rng.permutation([*words, *(f"t{subject}x{word}" for word in own)])) + "."
            for words, subject, own in zip(common, topic, rng.integers(12, size=(n, 4)), strict=True)
        ]

    log = pd.DataFrame({"topic": topic, "prompt": write(np.full(n, 6)) if prompt_texts else np.arange(n)})
    for side in SIDES:
        quality = log[f"{side}_quality"] = rng.normal(size=n)
        log[f"{side}_text"] = write(np.round(20 * np.exp(0.2 * quality + 0.3 * rng.normal(size=n))).astype(int))
    return voted(rng, log)


def put(rng: Generator, texts: pd.Series, rows: Any, phrase: str, where: str = "start") -> pd.Series:
    """With the phrase at the `start` or `end` of these rows' texts, or `anywhere` in them."""

    def one(text: str) -> str:
        words = text.split(" ")
        place = {"start": 0, "end": len(words), "anywhere": rng.integers(len(words) + 1)}[where]
        return " ".join([*words[:place], phrase, *words[place:]])

    return texts.mask(rows, texts[rows].map(one))


def with_phrase(
    rng: Generator,
    log: pd.DataFrame,
    phrase: str = OPENER,
    *,
    share: float = 0.15,
    pull: float = 2.5,
    where: str = "start",
    among: Any = True,
) -> pd.DataFrame:
    """Each reply has the phrase by chance, and the votes are cast again with its `pull` in log-odds."""
    for side in SIDES:
        has = (rng.random(len(log)) < share) & among
        log = log.assign(**{f"{side}_has": has, f"{side}_text": put(rng, log[f"{side}_text"], has, phrase, where)})
    return voted(rng, log, pull * (log["left_has"].astype(int) - log["right_has"]))


def scored(log: pd.DataFrame, score: Any, name: str = "score") -> pd.DataFrame:
    """`score` is given one side's columns, under their names without the side."""

    def of(side: str) -> pd.DataFrame:
        own = log.filter(regex=f"^{side}_").rename(columns=lambda column: column.removeprefix(f"{side}_"))
        return own.assign(won=log["winner"] == side)

    return log.assign(**{f"{side}_{name}": score(of(side)) for side in SIDES})
