"""Logs in which some accounts are known to act together."""

import numpy as np
import pandas as pd
from planted import arena, rlhf

RING = {f"r{number}" for number in range(4)}


def with_ring(seed, item_place, direction, n=800):
    log, scores = arena(seed, items=8, n=3000, annotators=40, taste_sd=0.3)
    item, extra = scores.sort_values().index[item_place], arena(seed, items=8, n=n)[0]
    meets = (extra["left"] == item) | (extra["right"] == item)
    pushed = np.where((extra["left"] == item) == (direction > 0), "left", "right")
    ring = extra.assign(annotator=[f"r{row % 4}" for row in extra.index], winner=extra["winner"].mask(meets, pushed))
    return log, ring, item


def clones(seed):
    """Two accounts repeat annotator 7, and one also works alone. Returns the log, and how many votes each copied."""
    log = rlhf(seed, prompts=1100)
    alone, log = log[log["prompt"] >= 1000].drop_duplicates("prompt"), log[log["prompt"] < 1000]
    own = log[log["annotator"] == 7]
    added = [own.assign(annotator="a"), own.assign(annotator="b"), alone.assign(annotator="a")]
    return pd.concat([log, *added], ignore_index=True), len(own)


def texted(log):
    """With the least that an export needs."""
    prompt = log["prompt"].astype(str)
    texts = {f"{side}_text": "Reply " + log[side].astype(str) + " to " + prompt for side in ("left", "right")}
    kept = log.drop(columns=["left_length", "right_length", "left_quality", "right_quality"], errors="ignore")
    return kept.assign(prompt="What about " + prompt + "?", **texts)
