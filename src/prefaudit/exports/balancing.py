"""Thinning the pairs until length, a feature or a phrase no longer tells which response was chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prefaudit.exports.traits import Trait
from prefaudit.text import counted
from prefaudit.votes.arrays import Floats, Ints, Mask
from prefaudit.votes.log import VoteLog

_MOST_BINS = 10
_PAIRS_PER_BIN = 100
_TOLERANCE = 0.005
"""How far from a half one trait's share of wins may be left by the thinning for another."""


@dataclass(frozen=True)
class Balanced:
    name: str
    dropped: int
    before: tuple[int, int]
    after: tuple[int, int]
    """How often the side with more of it wins, and how often it loses, among the pairs that have a winner."""

    def describe(self) -> str:
        if not any(self.before):
            return f"Nothing to balance for {self.name}: no pair with a winner has more of it on one side."
        was = f"the side with more of it won {self.before[0] / sum(self.before):.1%} of the time"
        now = f"now wins {self.after[0] / sum(self.after):.1%}" if any(self.after) else "no such pair is left"
        return f"Dropped {counted(self.dropped, 'pair')} to balance {self.name}: {was}, and {now}."


def balance(
    pairs: pd.DataFrame, log: VoteLog, lead: Ints, traits: Sequence[Trait]
) -> tuple[NDArray[np.object_], list[Balanced]]:
    """For each pair the reason to drop it, or an empty text; and what that does to each trait.

    `lead` is how many more rows each pair is to have for its chosen side than against it. Thinning for one trait can
    upset another, so they take turns until all hold. Each further turn drops a pair, so this ends.
    """
    rows, sign = pairs["row"].to_numpy(), np.where(pairs["left_is_chosen"], 1, -1)
    subset, gaps = log.codes("subset")[rows], {trait: sign * trait.gap[rows] for trait in traits}
    rng, left = np.random.default_rng(0), lead.copy()
    reasons = np.full(len(pairs), "", dtype=object)
    # The rarest goes first: it upsets the others least, and the order in which they were named has no say.
    order = sorted(traits, key=lambda trait: (np.count_nonzero(gaps[trait] * lead), trait.name))
    waiting, had_a_turn = list(order), set[Trait]()
    while waiting:
        trait = waiting.pop(0)
        # A pair in which the traits that are done do not differ can go without upsetting them.
        upsets = sum((gaps[other] != 0 for other in had_a_turn - {trait}), np.zeros(len(pairs), np.int64))
        surplus = _surplus(gaps[trait], left, subset, upsets * (trait in had_a_turn), trait.is_phrase, rng)
        reasons[surplus], left[surplus] = f"to balance {trait.name}", 0
        had_a_turn.add(trait)
        if surplus.any():
            done = [other for other in order if other is not trait and other not in waiting]
            waiting += [other for other in done if _is_upset(gaps[other], left, subset)]

    def record(trait: Trait, rows: Ints) -> tuple[int, int]:
        return int(rows[gaps[trait] > 0].sum()), int(rows[gaps[trait] < 0].sum())

    return reasons, [
        Balanced(each.name, int((reasons == f"to balance {each.name}").sum()), record(each, lead), record(each, left))
        for each in traits
    ]


def _surplus(gap: Floats, lead: Ints, subset: Ints, upsets: Ints, in_one_bin: bool, rng: np.random.Generator) -> Mask:
    """Among a subset's pairs with a gap of like size, a random part of those that the commoner side won."""
    surplus = np.zeros(len(gap), dtype=bool)
    candidates = pd.Series(np.flatnonzero((gap != 0) & (lead > 0)))
    for _, members in candidates.groupby(subset[candidates]):
        by_size = members.to_numpy()[np.argsort(np.abs(gap[members]), kind="stable")]
        for part in np.array_split(
            by_size, 1 if in_one_bin else np.clip(len(by_size) // _PAIRS_PER_BIN, 1, _MOST_BINS)
        ):
            rarer, commoner = sorted((part[gap[part] > 0], part[gap[part] < 0]), key=lambda side: lead[side].sum())
            commoner = rng.permutation(commoner)
            commoner = commoner[np.argsort(-upsets[commoner], kind="stable")]
            surplus[commoner[np.cumsum(lead[commoner]) - lead[commoner] / 2 > lead[rarer].sum()]] = True
    return surplus


def _is_upset(gap: Floats, lead: Ints, subset: Ints) -> bool:
    net, total = (np.bincount(subset, lead * each) for each in (np.sign(gap), gap != 0))
    return bool((np.abs(net) > 2 * _TOLERANCE * total).any())
