"""How well an LLM judge stands in for a person: its agreement with the people, beside their own on the same pairs.

Each vote in which a person picked a side is set against the judge's votes on that pair, and against the other people's.
A judge's votes on one pair are averaged, so asking it twice or in both orders adds no weight.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from prefaudit.stats.agreement import agreement, from_others
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.rates import rate
from prefaudit.votes import parts
from prefaudit.votes.arrays import Floats, Mask, distinct
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class StandIn:
    agreement: Estimate
    """How often the judge picks the side that a person picked, on all the pairs that both saw."""
    pairs: int
    matched: Estimate | None = None
    """The same on the pairs that two people saw. It, `own` and `difference` are None if there are none."""
    own: Estimate | None = None
    """How often another person picks that side, on those pairs."""
    difference: Estimate | None = None
    """`matched` less `own`."""


def stand_in(log: VoteLog, *, ties: bool = True) -> dict[str, StandIn]:
    """For each judge that shares a pair with the people. `log` has one criterion, and its controls are left out.

    A tie counts as half an agreement, or a judge would gain by ducking hard pairs. Without `ties` they are left out.
    """
    log = log.ordinary.select(~log.ordinary.identical) if ties else log.informative
    found = {name: beside(log, rows, ~log.by_judge) for name, rows in parts.judges(log).items()}
    return {name: each for name, each in found.items() if each}


def beside(log: VoteLog, judge: Mask, panel: Mask) -> StandIn | None:
    """The votes in the rows `judge`, set against those in the rows `panel`."""
    pair, side = log.response_pair, 2 * log.first_credit - 1
    seen = np.bincount(pair, log.weight * judge)
    rows = panel & (seen[pair] > 0)
    if not (rows & log.decisive).any():
        return None
    judged = (np.bincount(pair, log.weight * judge * side) / np.maximum(seen, 1))[pair[rows]]
    log, side = log.select(rows), side[rows]
    overall = rate(log, np.where(log.decisive, (1 + side * judged) / 2, np.nan))
    found = StandIn(overall, distinct(log.response_pair[log.decisive]))

    others, picks, lead = from_others(log, (log.weight * np.array([np.ones(len(log)), log.decisive, side])).T).T
    # A comparison of two votes is shared between them, and a pair counts as many times as it has votes.
    pair = log.response_pair
    scale = log.weight * (np.bincount(pair, log.weight) / np.maximum(np.bincount(pair, log.weight * others), 1))[pair]
    compared = scale * (log.decisive * others + picks) / 2
    if not compared.any():
        return found
    own = (compared + scale * side * lead) / 2
    matched = (compared + scale * judged * (side * others + lead) / 2) / 2
    return replace(
        found,
        matched=_share(log, matched, compared),
        own=_share(log, own, compared),
        difference=_share(log, matched - own, compared, least=-1),
    )


def _share(log: VoteLog, part: Floats, whole: Floats, least: int = 0) -> Estimate:
    """`part / whole`, which lies between `least` and 1."""
    span = 1 - least
    share = np.clip(part - least * whole, 0, span * whole) / span
    estimate = agreement(log, share, whole).scaled(span).shifted(least)
    by_pair = np.bincount(log.response_pair, part - estimate.value * whole)
    # One more pair at odds with the rest keeps a short run of equal answers from looking certain.
    typical = whole.sum() / distinct(log.response_pair[whole > 0])
    return replace(estimate, independent_se=math.sqrt(by_pair @ by_pair + typical**2) / whole.sum())
