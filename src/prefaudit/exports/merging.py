"""One row for each prompt and two texts, from all the votes on them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.exports.layouts import messages_in
from prefaudit.readers.values.conversations import is_one_turn, prompt_text
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, pair_codes
from prefaudit.votes.dtypes import TEXT, replaced
from prefaudit.votes.log import LEFT_CREDIT, VoteLog
from prefaudit.votes.long_texts import amended, sorted_codes
from prefaudit.votes.parts import judges
from prefaudit.votes.strength import strength_of

_PRIOR_VOTES = 0.5
_EVEN = 1e-9


@dataclass(frozen=True, eq=False)
class Pairing:
    """Which votes of a log are on the same prompt and two texts."""

    pair: Ints
    first_is_left: Mask
    """Whether the pair's lower-coded text was on the left."""

    @classmethod
    def of(cls, log: VoteLog) -> "Pairing":
        left, right = _trimmed(log)
        context = [log.codes("prompt"), log.codes("attachments")]
        if log.has("prompt_text"):
            continued = amended(log.column("prompt_text").astype(TEXT), lambda texts: texts.str.rstrip())
            context.append(sorted_codes(pd.Index(continued, copy=False)))
        if log.has("prompt_messages"):
            context.append(_histories(log, joint_codes(*context)))
        return cls(joint_codes(*context, pair_codes(left, right)), left < right)

    def select(self, rows: Mask) -> "Pairing":
        return Pairing(joint_codes(self.pair[rows]), self.first_is_left[rows])

    def for_first(self, left_credit: Floats) -> Floats:
        """The credit of the pair's first text; and, given that, the left one's."""
        return np.where(self.first_is_left, left_credit, 1 - left_credit)

    def mean(self, values: Floats, weight: Floats) -> Floats:
        """For each pair; NaN where its votes have no weight."""
        total = np.bincount(self.pair, weight)
        return np.bincount(self.pair, weight * values) / np.where(total > 0, total, np.nan)


@dataclass(frozen=True, eq=False)
class Merged:
    pairs: pd.DataFrame
    """A `row` of the log and whether its left side is chosen, the label, the margin and the tally."""
    left_is_chosen: Mask
    """For each vote."""
    both_bad: Mask
    """For each pair: whether most of its voters, or its ruling, say so."""
    margin_is_strength: bool


def rulings(log: VoteLog, pairing: Pairing) -> pd.Series:
    """Each vote's `ruling`, from whichever vote on its pair has one. Rulings that disagree give `disputed`."""
    if not log.has("ruling"):
        return pd.Series(None, range(len(log)), TEXT)

    def turned(sides: pd.Series) -> pd.Series:
        return sides.where(pairing.first_is_left, replaced(sides, {"left": "right", "right": "left"}))

    on_pair = turned(log.column("ruling").astype(TEXT).reset_index(drop=True)).groupby(pairing.pair)
    return turned(on_pair.transform("first")).mask(on_pair.transform("nunique") > 1, "disputed")


def merge(log: VoteLog, pairing: Pairing, ruling: pd.Series) -> Merged:
    pair, ruled = pairing.pair, ruling.notna().to_numpy()
    rows, weight = first_rows(pair), _vote_weights(log, pair)
    credit = np.where(ruled, ruling.map(LEFT_CREDIT).to_numpy(float), _soft_credit(log))
    both_bad = np.where(ruled, ruling == "both_bad", log.both_bad)
    # "Both bad" is no sign that the two are equal, so it has no say in the label.
    on_label = weight * ~both_bad

    lead, voters = np.nan_to_num(pairing.mean(pairing.for_first(credit), on_label) - 0.5), np.bincount(pair, on_label)
    lead = np.where(np.abs(lead) < _EVEN, 0.0, lead)
    share, left_is_chosen = 0.5 + np.abs(lead), (lead >= 0)[pair] == pairing.first_is_left
    backing = log.credit_of(left_is_chosen)

    strength = _strength(log)
    if strength is None:
        margin = np.log((voters * share + _PRIOR_VOTES) / (voters * (1 - share) + _PRIOR_VOTES))
    else:
        margin = pairing.mean(strength * np.sign(backing - 0.5), on_label)
        objected = np.bincount(pair, strength < 0) > 0
        margin = np.where((lead != 0) & (objected | (margin > 0)), margin, 0.0)
    tallies = {"votes": True, "votes_for": backing == 1, "votes_against": backing == 0}
    tallies |= {"ties": ~log.decisive & ~log.both_bad} | ({"both_bad": log.both_bad} if log.both_bad.any() else {})
    pairs = pd.DataFrame(
        {"row": log.numbering[rows], "left_is_chosen": left_is_chosen[rows]}
        | {"soft_label": share.round(9), "margin": margin.round(9)}
        | {name: np.bincount(pair, log.weight * counted).astype(np.int64) for name, counted in tallies.items()}
        | ({"ruled": ruled[rows]} if ruled.any() else {})
    )
    return Merged(pairs, left_is_chosen, pairing.mean(both_bad, weight) > 0.5 + _EVEN, strength is not None)


def judges_labels(pairs: pd.DataFrame, log: VoteLog, pairing: Pairing, by_judges: Mask) -> dict[str, Floats]:
    """A column for each judge: the share of its votes that the chosen side got, or NaN on a pair that it never saw."""
    if not by_judges.any():
        return {}
    rows, for_first = pairs["row"].to_numpy(), pairing.for_first(_soft_credit(log))
    first_is_chosen = pairs["left_is_chosen"].to_numpy() == pairing.first_is_left[rows]
    labels = {}
    for name, theirs in judges(log).items():
        share = pairing.mean(for_first, log.weight * (theirs & by_judges))[pairing.pair[rows]]
        labels[f"soft_label:{name}"] = np.where(first_is_chosen, share, 1 - share).round(9)
    return labels


def _histories(log: VoteLog, prompt: Ints) -> Ints:
    """Codes that tell one prompt's lists of several messages apart, by what is said in them."""
    codes = joint_codes(prompt, log.codes("prompt_messages"))
    rows = first_rows(codes)
    # Reading messages is slow, and most prompts have only one list.
    in_doubt = np.bincount(prompt[rows])[prompt[rows]] > 1
    said = map(messages_in, log.column("prompt_messages").iloc[rows[in_doubt]])
    written = pd.Series(["" if is_one_turn(each, "user") else prompt_text(each) for each in said], dtype=object)
    histories = np.zeros(len(rows), dtype=np.int64)
    histories[in_doubt] = joint_codes(written)
    return histories[codes]


def _soft_credit(log: VoteLog) -> Floats:
    soft = log.column("soft_label").to_numpy(float) if log.has("soft_label") else log.left_credit
    return np.where(np.isnan(soft), log.left_credit, soft)


def _trimmed(log: VoteLog) -> Ints:
    """Text codes that overlook stray spaces, though not indentation, unless the two sides differ in nothing else."""
    written, texts = log.shared_texts
    is_padded = texts.measured(_may_have_stray_space, written)[..., 0] > 0
    codes = _once_trimmed(log, is_padded) if is_padded.any() else written
    return np.where(codes[0] == codes[1], written + codes.max() + 1, codes)


def _once_trimmed(log: VoteLog, is_padded: Mask) -> Ints:
    """Codes in sorted order. The few trimmed texts are sorted among the cells themselves, which need no copy."""
    written, texts = log.shared_texts
    padded, which = np.unique(written[is_padded], return_inverse=True)
    trimmed = amended(pd.Series(texts.take(padded), dtype=TEXT), _without_stray_space)
    cells = [log.column(f"{side}_text").astype(TEXT) for side in ("left", "right")]
    cells = [amended(side, lambda texts: texts.fillna("")) if side.hasnans else side for side in cells]
    every = sorted_codes(pd.Index(pd.concat([*cells, trimmed], ignore_index=True), copy=False))
    codes = every[: written.size].reshape(2, -1)
    codes[is_padded] = every[written.size :][which]
    return codes


def _may_have_stray_space(texts: pd.Index) -> Floats:
    return (texts.str.startswith(" ") | (texts.str.rstrip() != texts)).astype(float)[:, None]


def _without_stray_space(texts: pd.Series) -> pd.Series:
    return texts.str.rstrip().str.replace(r"^ (\S)", r"\1", regex=True)


def _vote_weights(log: VoteLog, pair: Ints) -> Floats:
    """An annotator who saw a pair several times counts once on it."""
    if not log.has("annotator"):
        return log.weight
    single = log.table["annotator"].notna().to_numpy() & (log.weight == 1)
    repeat = joint_codes(pair, log.annotator)
    return log.weight / np.where(single, np.bincount(repeat, single)[repeat], 1)


def _strength(log: VoteLog) -> Floats | None:
    """Only if every vote for a side has one, as a number."""
    if not log.has("strength"):
        return None
    strength = strength_of(log)
    return np.where(log.decisive, strength, 0.0) if np.isfinite(strength[log.decisive]).all() else None
