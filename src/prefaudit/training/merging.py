"""One row for each prompt and two texts, from all the votes on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, Ints, first_rows, joint_codes, pair_codes
from prefaudit.votes.log import VoteLog

_PRIOR_VOTES = 0.5
_EVEN = 1e-9


@dataclass(frozen=True, eq=False)
class Merged:
    pairs: pd.DataFrame
    """`chosen`, `rejected`, `soft_label`, `margin`, `votes`, `votes_for`, `votes_against`, `ties`, and a `row` of the
    log that has the pair's prompt."""
    pair_of_vote: Ints
    margin_is_strength: bool


def merge(log: VoteLog) -> Merged:
    (left, right), texts = log.texts
    context = [log.codes(name) for name in ("prompt", "prompt_messages", "prompt_text")]
    pair = joint_codes(*context, pair_codes(left, right))
    rows, say = first_rows(pair), _say(log, pair)

    def for_first(for_left: Floats) -> Floats:
        """The mean over each pair's votes of a value whose sign favours a side."""
        return np.bincount(pair, say * np.where(left < right, for_left, -for_left)) / np.bincount(pair, say)

    soft = log.table["soft_label"].to_numpy(float) if log.has("soft_label") else log.left_credit
    lead, voters = for_first(np.where(np.isnan(soft), log.left_credit, soft) - 0.5), np.bincount(pair, say)
    lead = np.where(np.abs(lead) < _EVEN, 0.0, lead)
    side, share = np.where(lead < 0, -1, 1), 0.5 + np.abs(lead)
    ends = np.sort([left[rows], right[rows]], axis=0)
    chosen, rejected = np.where(side > 0, ends, ends[::-1])

    strength = _strength(log)
    if strength is None:
        margin = np.log((voters * share + _PRIOR_VOTES) / (voters * (1 - share) + _PRIOR_VOTES))
    else:
        margin = np.maximum(0.0, side * for_first(strength * np.sign(log.left_credit - 0.5))) * (lead != 0)
    credit = np.where(left == chosen[pair], log.left_credit, 1 - log.left_credit)
    tallies = {"votes": True, "votes_for": credit == 1, "votes_against": credit == 0, "ties": credit == 0.5}
    pairs = pd.DataFrame(
        {"row": log.numbering[rows], "chosen": texts[chosen], "rejected": texts[rejected]}
        | {"soft_label": share.round(9), "margin": margin.round(9)}
        | {name: np.bincount(pair, log.weight * counted).astype(np.int64) for name, counted in tallies.items()}
    )
    return Merged(pairs, pair, strength is not None)


def _say(log: VoteLog, pair: Ints) -> Floats:
    """An annotator who saw a pair several times has one say on it."""
    if not log.has("annotator"):
        return log.weight
    single = log.table["annotator"].notna().to_numpy() & (log.weight == 1)
    sitting = joint_codes(pair, log.annotator)
    return log.weight / np.where(single, np.bincount(sitting, single)[sitting], 1)


def _strength(log: VoteLog) -> Floats | None:
    """Only if every vote for a side has one, as a number."""
    if not log.has("strength"):
        return None
    strength = np.abs(pd.to_numeric(log.table["strength"], errors="coerce").to_numpy(float))
    return np.where(log.decisive, strength, 0.0) if np.isfinite(strength[log.decisive]).all() else None
