"""What is measured of each annotator, and of other people on the same pairs.

Shares have Jeffreys intervals (Brown, Cai and DasGupta, 2001), and a median has the interval of its order statistics.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom

from prefaudit.actions.panel import Panel
from prefaudit.stats.agreement import Repeats, from_others
from prefaudit.stats.gold import gold_results
from prefaudit.stats.records import LEAST_VOTES, Records, jeffreys_interval
from prefaudit.votes.arrays import Floats, Mask

_COVERED = 0.5
"""The share of someone's pairs that peers must have voted on. Those with more votes are often the disputed ones."""


@dataclass(frozen=True)
class Measure:
    """By annotator code, and NaN where there is too little to go on."""

    value: Floats
    low: Floats
    high: Floats
    size: Floats
    peers: Floats | None = None
    """What others did on the same pairs."""

    @classmethod
    def of_share(cls, own: Records, peers: Records | None = None) -> "Measure":
        value, bounds = np.where(own.estimable, own.rate, np.nan), np.full((2, len(own.tries)), np.nan)
        hits, misses = (records.hits[own.estimable].clip(0) for records in (own, own.misses))
        bounds[:, own.estimable] = jeffreys_interval(hits, misses)
        others = np.where(own.estimable & (peers.tries >= _COVERED * own.tries), peers.rate, np.nan) if peers else None
        return cls(value, np.minimum(bounds[0], value), np.maximum(bounds[1], value), own.tries, others)


def measures(panel: Panel) -> dict[str, Measure]:
    log = panel.log
    different = ~log.identical | log.gold | log.twin
    work = np.zeros(len(log), dtype=bool)
    work[log.places_of(log.ordinary)] = True
    repeats = Repeats.of(log, log.decisive & different & ~log.twin & log.knows_responses)
    return {
        "median_seconds": _pace(panel),
        "gold_accuracy": _gold(panel),
        "agreement": _agreement(panel, work & different & log.decisive),
        "consistency": Measure.of_share(Records.of(log, repeats.rate, repeats.compared > 0, once_a_pair=True)),
        "left_share": _side(panel, log.decisive & log.shown & different),
        "tie_share": Measure.of_share(_plain(panel, ~log.decisive & ~log.both_bad, different)),
    }


def close_pairs(panel: Panel) -> Floats:
    """The share of each annotator's pairs among the third that the reward model finds hardest to tell apart."""
    gap = np.abs(panel.pair_lead)[panel.log.response_pair]
    limit = np.quantile(gap[gap > 0], 1 / 3) if gap.any() else 0.0
    return Measure.of_share(_plain(panel, gap <= limit, gap > 0)).value


def _plain(panel: Panel, hit: Mask, rows: Mask) -> Records:
    log = panel.log
    return Records(*(np.bincount(log.annotator, log.weight * each).astype(float) for each in (hit & rows, rows)))


def _peers_mean(panel: Panel, values: Floats, rows: Mask) -> tuple[Floats, Mask]:
    """For each vote, the mean over other trusted voters on its pair; and which of `rows` have any."""
    say = panel.once_each(rows & panel.trusted)
    total, voters = from_others(panel.log, np.array([say * values, say]).T).T
    return total / np.maximum(voters, 1e-9), rows & (voters > 1e-6)


def _gold(panel: Panel) -> Measure:
    right, answered = gold_results(panel.log)
    own = Records.of(panel.log, right, answered)
    return Measure.of_share(own, Records.of(panel.log, *_peers_mean(panel, right, answered)) if answered.any() else own)


def _side(panel: Panel, rows: Mask) -> Measure:
    """Peers picked the response that this annotator had on the left, wherever they had it themselves."""
    log = panel.log
    first, shared = _peers_mean(panel, log.first_credit, rows)
    peers = Records.of(log, np.where(log.first_is_left, first, 1 - first), shared)
    return Measure.of_share(Records.of(log, log.left_credit, rows), peers)


def _agreement(panel: Panel, rows: Mask) -> Measure:
    """The chance of agreeing with another voter on a pair, beside the chance that two others agree on it."""
    log, say = panel.log, panel.once_each(rows & panel.trusted)
    cell, sides = log.annotator_and_pair, np.array([say * log.first_credit, say * (1 - log.first_credit)])
    own = np.array([np.bincount(cell, side)[cell] for side in sides])
    # Squares of sums would also set each voter against themselves.
    with_self = [(sides * own).sum(axis=0), say * own.sum(axis=0)]
    first, second, self_alike, self_compared = from_others(log, np.array([*sides, *with_self]).T).T
    voters = first + second
    agrees = np.where(log.first_credit == 1, first, second) / np.maximum(voters, 1e-9)
    compared = voters**2 - self_compared
    among_peers = (first**2 + second**2 - self_alike) / np.maximum(compared, 1e-9)
    return Measure.of_share(
        Records.of(log, agrees, rows & (voters > 1e-6), once_a_pair=True),
        Records.of(log, among_peers, rows & (compared > 1e-6), once_a_pair=True),
    )


def _pace(panel: Panel) -> Measure:
    log = panel.log
    timed = ~np.isnan(log.seconds)
    who, seconds = log.annotator[timed], log.seconds[timed]
    size = np.bincount(who, minlength=int(log.annotator.max()) + 1)
    figures, known = np.full((4, len(size)), np.nan), size >= LEAST_VOTES
    if known.any():
        order = np.argsort(seconds)
        ordered = seconds[order][np.argsort(who[order], kind="stable")]
        start, count = (np.cumsum(size) - size)[known], size[known]
        outside = np.maximum(binom.ppf(0.025, count, 0.5).astype(np.int64) - 1, 0)
        median = (ordered[start + (count - 1) // 2] + ordered[start + count // 2]) / 2
        figures[:3, known] = median, ordered[start + outside], ordered[start + count - 1 - outside]
        usual, shared = _peers_mean(panel, np.log1p(np.nan_to_num(log.seconds).clip(0)), timed)
        peers = (
            pd.Series(usual[shared]).groupby(log.annotator[shared]).agg(["median", "size"]).reindex(range(len(size)))
        )
        figures[3] = np.where(known & (peers["size"] >= _COVERED * size), np.expm1(peers["median"]), np.nan)
    return Measure(figures[0], figures[1], figures[2], size.astype(float), figures[3])
