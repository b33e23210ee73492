"""Logs with texts and known truth, from a small language with topics. The product's simulator has no part in them."""

import numpy as np
import pandas as pd
from planted import cast

COMMON = [f"w{number}" for number in range(300)]
TOPICS = 20
OPENER = "What a splendid thing to ask!"


def pairs(seed, n=2000, *, prompt_texts=True):
    """Fair votes on quality, which goes with length and with no word. `topic` and the qualities are the truth."""
    rng = np.random.default_rng(seed)
    topic = rng.integers(TOPICS, size=n)
    zipf = 1 / np.arange(2, len(COMMON) + 2)

    def write(sizes):
        common = np.split(rng.choice(COMMON, sizes.sum(), p=zipf / zipf.sum()), np.cumsum(sizes)[:-1])
        own = rng.integers(12, size=(n, 4))
        return [
            " ".join(rng.permutation([*words, *(f"t{subject}x{word}" for word in chosen)])) + "."
            for words, subject, chosen in zip(common, topic, own, strict=True)
        ]

    log = pd.DataFrame({"topic": topic, "prompt": write(np.full(n, 6)) if prompt_texts else np.arange(n)})
    for side in ("left", "right"):
        quality = log[f"{side}_quality"] = rng.normal(size=n)
        log[f"{side}_text"] = write(np.round(25 * np.exp(0.2 * quality + 0.3 * rng.normal(size=n))).astype(int))
    return log.assign(winner=cast(rng, log["left_quality"] - log["right_quality"]))


def put(text, phrase, where, rng):
    words = text.split(" ")
    place = {"start": 0, "end": len(words), "anywhere": rng.integers(len(words) + 1)}[where]
    return " ".join([*words[:place], phrase, *words[place:]])


def with_phrase(log, seed, phrase=OPENER, *, share=0.15, pull=2.0, where="start", among=True):
    """Each reply has the phrase by chance, and votes are cast again with its `pull` in log-odds."""
    rng, log = np.random.default_rng([seed, 1]), log.copy()
    for side in ("left", "right"):
        has = log[f"{side}_has"] = (rng.random(len(log)) < share) & among
        log.loc[has, f"{side}_text"] = [put(text, phrase, where, rng) for text in log.loc[has, f"{side}_text"]]
    mark = log["left_has"].astype(int) - log["right_has"]
    return log.assign(winner=cast(rng, log["left_quality"] - log["right_quality"] + pull * mark))
