"""Votes set against other annotators' votes on the same two responses.

Alpha is from Krippendorff (2011), "Computing Krippendorff's alpha-reliability".
"""

import math
from dataclasses import dataclass

import numpy as np

from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import jackknife
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog


def answers(log: VoteLog) -> Floats:
    """Votes for a pair's first response, for its second, ties, and both bad, whichever way round it was shown."""
    kinds = [log.first_credit == 1, log.first_credit == 0, ~log.decisive & ~log.both_bad, log.both_bad]
    return (np.array(kinds) * log.weight).T


def from_others(log: VoteLog, values: Floats) -> Floats:
    """For each vote, the sum of `values` over the votes that other annotators cast on its pair."""
    pair = log.response_pair
    own = log.annotator_and_pair if log.has("annotator") else np.arange(len(log))
    return np.array([np.bincount(pair, column)[pair] - np.bincount(own, column)[own] for column in values.T], float).T


def mean_by_annotator_and_pair(log: VoteLog, values: Floats) -> Floats:
    cell = log.annotator_and_pair
    return np.bincount(cell, log.weight * values) / np.bincount(cell, log.weight)


def comparisons(own: Floats, others: Floats) -> tuple[Floats, Floats]:
    """For each vote, how many other votes agree with it, and how many it is compared with.

    Both arguments have a column for each answer: the vote itself, and the sum of the others on its pair.
    """
    return (own * others).sum(axis=1), own.sum(axis=1) * others.sum(axis=1)


def listings(pair: Ints, codes: Ints) -> int:
    """A comparison is listed under both its votes, so deleting a cluster deletes twice its own listings.

    The exception is a cluster of whole pairs, which holds both.
    """
    return 1 if (codes[first_rows(pair)][pair] == codes).all() else 2


def agreement(log: VoteLog, agreeing: Floats, compared: Floats) -> Estimate:
    """`agreeing / compared`, both counted for each vote over the other annotators' votes on its pair."""
    rows = compared > 0
    agreeing, compared, pair = agreeing[rows], compared[rows], joint_codes(log.response_pair[rows])
    value = agreeing.sum() / compared.sum()

    def shifts(codes: Ints) -> Floats:
        times = listings(pair, codes)
        left = compared.sum() - times * np.bincount(codes, compared)
        moved = -times * np.bincount(codes, agreeing - value * compared)
        return np.divide(moved, left, out=np.ones(len(left)), where=left > 1e-9)[:, None]

    spread = jackknife(shifts, by_annotator_and_content(log).take(rows), log.weight[rows], 1)
    independent = log.weight[rows].sum() - distinct(pair)
    return spread.estimate(0, value, math.sqrt(value * (1 - value) * independent + 0.5) / independent)


def krippendorff_alpha(log: VoteLog) -> Estimate | None:
    """Nominal alpha over the four answers. Which response is called first is arbitrary, so the two are pooled."""
    own = answers(log)
    others = from_others(log, own)
    compared = log.weight * others.sum(axis=1)
    pair, pairable = log.response_pair, compared > 0
    if not pairable.any():
        return None
    # Each pair of responses counts as many times as it has votes.
    scale = (np.bincount(pair, log.weight) / np.maximum(np.bincount(pair, compared), 1))[pair]
    observed = agreement(log, scale * (own * others).sum(axis=1), scale * compared)
    first, second, *undecided = own[pairable].sum(axis=0)
    totals = np.array([(first + second) / 2, (first + second) / 2, *undecided])
    chance = totals @ (totals - 1) / (totals.sum() * (totals.sum() - 1))
    return None if chance >= 1 else observed.shifted(-chance).scaled(1 / (1 - chance))


@dataclass(frozen=True)
class Repeats:
    """Each vote against the same annotator's other votes on its pair, which makes the order of the rows immaterial."""

    alike: Floats
    compared: Floats
    """Scaled so that a pair which was seen k times counts k - 1 times."""

    @classmethod
    def of(cls, log: VoteLog, among: Mask, swapped: bool | None = None) -> "Repeats":
        """Only votes `among` count; with `swapped`, only two in different orders, or only two in the same."""
        rows = np.flatnonzero(among & _could_repeat(log) & (np.bincount(log.repeat_group)[log.repeat_group] > 1))
        repeat_group, order = log.repeat_group[rows], log.first_is_left[rows]
        answer = joint_codes(log.first_credit[rows], log.both_bad[rows])

        def others(*keys: Ints) -> Ints:
            anyhow, in_order = (np.bincount(cell)[cell] - 1 for cell in (joint_codes(*keys), joint_codes(*keys, order)))
            return anyhow if swapped is None else anyhow - in_order if swapped else in_order

        alike, compared = np.zeros((2, len(log)))
        seen = np.bincount(repeat_group)[repeat_group]
        alike[rows], compared[rows] = others(repeat_group, answer) / seen, others(repeat_group) / seen
        return cls(alike, compared)

    @property
    def rate(self) -> Floats:
        return self.alike / np.maximum(self.compared, 1e-9)


def repeated_votes(log: VoteLog) -> tuple[Ints, Ints]:
    """The rows of each annotator's consecutive votes on the same two responses: the earlier, and the later."""
    repeat_group = log.repeat_group
    repeated = np.flatnonzero(np.bincount(repeat_group)[repeat_group] > 1)
    order = repeated[np.lexsort((log.codes("time")[repeated], repeat_group[repeated]))]
    again = repeat_group[order][1:] == repeat_group[order][:-1]
    could = _could_repeat(log)[order]
    again &= could[1:] & could[:-1]
    return order[:-1][again], order[1:][again]


def _could_repeat(log: VoteLog) -> Mask:
    """Two tallies by outcome always disagree, and two votes that lack a name need not be one person's."""
    return (log.weight == 1) & (log.filled("annotator") | (not log.has("annotator")))
