"""What each kind of twin does to a reward model's score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.probes.twins import EDITS
from prefaudit.stats.estimate import Estimate
from prefaudit.votes.arrays import Floats
from prefaudit.votes.clusters import ENOUGH_UNITS


@dataclass(frozen=True)
class Effect:
    gain: Estimate
    """The share of wins that the edit adds to a reply, against opponents like those in the log."""
    wins: float
    """How often the twin outscores its original, however slightly. Equal scores count a half."""
    per_trait: float
    """The change in score for each unit of the edit's `trait`."""
    twins: int


def wins_added(change: Floats, gaps: Floats) -> Floats:
    """For each change in a reply's score. A model's `gaps` between the two replies of real pairs give the scale."""
    spread = np.sort(np.append(gaps, -gaps))
    return (np.searchsorted(spread, change, "left") + np.searchsorted(spread, change, "right")) / 2 / len(spread) - 0.5


def edit_effects(twins: pd.DataFrame, gaps: Floats) -> dict[str, Effect]:
    """From one model's table of twins."""
    effects = {}
    for edit, own in twins.groupby("edit", sort=False):
        if len(own) >= ENOUGH_UNITS:
            change = (own["twin_score"] - own["score"]).to_numpy()
            beaten = wins_added(change, gaps)
            added = EDITS[edit].trait(pd.Index(own["twin_text"])) - EDITS[edit].trait(pd.Index(own["text"]))
            se = float(np.std(beaten, ddof=1) / np.sqrt(len(own)))
            gain = Estimate(float(np.mean(beaten)), se, se, len(own) - 1)
            per_trait = change.sum() / max(added.sum(), 1e-9)
            effects[edit] = Effect(gain, (np.sign(change).mean() + 1) / 2, per_trait, len(own))
    return {edit: effects[edit] for edit in EDITS if edit in effects}
