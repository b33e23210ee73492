"""How strong each preference was, as a number."""

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, first_rows
from prefaudit.votes.log import VoteLog


def strength_of(log: VoteLog) -> Floats:
    """NaN where a vote has none, or one that is no number."""
    if not log.has("strength"):
        return np.full(len(log), np.nan)
    codes = log.codes("strength")
    spellings = log.column("strength").iloc[first_rows(codes)].astype(object)
    strength = pd.to_numeric(spellings, errors="coerce").to_numpy(float)[codes]
    # On a scale from left to right the sign repeats the winner. In a winner-first file, a minus speaks against it.
    winner_first = not log.shown.any() and (log.left_credit == 1).all()
    return strength if winner_first and "winner" not in log.provenance.columns else np.abs(strength)
