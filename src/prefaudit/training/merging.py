"""One row for each prompt and two texts, from all the votes on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, pair_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import judges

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
    (written, texts), (left, right, pair) = log.texts, _pairs(log)
    rows, say = first_rows(pair), _say(log, pair)

    def for_first(for_left: Floats) -> Floats:
        """The mean over each pair's votes of a value whose sign favours a side."""
        return np.bincount(pair, say * np.where(left < right, for_left, -for_left)) / np.bincount(pair, say)

    lead, voters = for_first(_soft_credit(log) - 0.5), np.bincount(pair, say)
    lead = np.where(np.abs(lead) < _EVEN, 0.0, lead)
    side, share = np.where(lead < 0, -1, 1), 0.5 + np.abs(lead)
    ends = np.sort([left[rows], right[rows]], axis=0)
    chosen = np.where(side > 0, *ends)
    better, worse = np.where(left[rows] == chosen, written[:, rows], written[::-1, rows])

    strength = _strength(log)
    if strength is None:
        margin = np.log((voters * share + _PRIOR_VOTES) / (voters * (1 - share) + _PRIOR_VOTES))
    else:
        margin = side * for_first(strength * np.sign(log.left_credit - 0.5))
        objected = np.bincount(pair, strength < 0) > 0
        margin = np.where((lead != 0) & (objected | (margin > 0)), margin, 0.0)
    credit = np.where(left == chosen[pair], log.left_credit, 1 - log.left_credit)
    tallies = {"votes": True, "votes_for": credit == 1, "votes_against": credit == 0, "ties": credit == 0.5}
    pairs = pd.DataFrame(
        {"row": log.numbering[rows], "chosen": texts[better], "rejected": texts[worse]}
        | {"soft_label": share.round(9), "margin": margin.round(9)}
        | {name: np.bincount(pair, log.weight * counted).astype(np.int64) for name, counted in tallies.items()}
    )
    return Merged(pairs, pair, strength is not None)


def judges_labels(pairs: pd.DataFrame, log: VoteLog, by_judges: Mask) -> dict[str, Floats]:
    """A column for each judge: the share of its votes that the chosen side got, or NaN on a pair that it never saw."""
    if not by_judges.any():
        return {}
    (left, _, pair), rows = _pairs(log), pairs["row"].to_numpy()
    chosen_is_left = log.table["left_text"].to_numpy()[rows] == pairs["chosen"].to_numpy()
    labels, first_is_left = {}, left == pd.Series(left).groupby(pair).transform("min").to_numpy()
    for_first = np.where(first_is_left, _soft_credit(log), 1 - _soft_credit(log))
    for name, theirs in judges(log).items():
        votes, backing = (np.bincount(pair, log.weight * (theirs & by_judges) * x)[pair[rows]] for x in (1, for_first))
        share = np.divide(backing, votes, out=np.full(len(rows), np.nan), where=votes > 0)
        labels[f"soft_label:{name}"] = np.where(chosen_is_left == first_is_left[rows], share, 1 - share).round(9)
    return labels


def _pairs(log: VoteLog) -> tuple[Ints, Ints, Ints]:
    """Codes for the left text, the right text, and the two with their prompt."""
    left, right = _trimmed(*log.texts)
    context = [log.codes("prompt"), log.codes("prompt_messages")]
    context += [joint_codes(log.table["prompt_text"].str.rstrip())] if log.has("prompt_text") else []
    return left, right, joint_codes(*context, pair_codes(left, right))


def _soft_credit(log: VoteLog) -> Floats:
    soft = log.table["soft_label"].to_numpy(float) if log.has("soft_label") else log.left_credit
    return np.where(np.isnan(soft), log.left_credit, soft)


def _trimmed(written: Ints, texts: pd.Index) -> Ints:
    """Text codes that overlook stray spaces, though not indentation, unless the two sides differ in nothing else."""
    codes = pd.factorize(texts.str.rstrip().str.replace(r"^ (\S)", r"\1", regex=True), sort=True)[0][written]
    return np.where(codes[0] == codes[1], written + len(texts), codes)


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
    strength = pd.to_numeric(log.table["strength"], errors="coerce").to_numpy(float)
    # On a scale from left to right the sign repeats the winner. In a winner-first file, a minus speaks against it.
    winner_first = log.equals("display_order", "unknown").all() and (log.left_credit == 1).all()
    if not winner_first or "winner" in log.provenance.columns:
        strength = np.abs(strength)
    return np.where(log.decisive, strength, 0.0) if np.isfinite(strength[log.decisive]).all() else None
