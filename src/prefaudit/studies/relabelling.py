"""A pair's label, and how many labels would flip if the pairs were honestly voted on again.

Each pair has its own chance of a tie, and its own chance that a decisive vote goes to its first response. Both follow
beta distributions, which are fitted by moments to how often two votes on one pair agree.
"""

import numpy as np
from scipy.special import ndtri

from prefaudit.stats.metric import Metric
from prefaudit.studies.matching import Keys
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, sum_by
from prefaudit.votes.log import VoteLog

_FEWEST_PAIRS = 20
_MOST_PAIRS = 10_000
_DRAWS = 100


def tallies(log: VoteLog, keys: Keys, size: int, rows: Mask | Ints | slice = slice(None)) -> Floats:
    """For each pair: wins of its first response, losses, and ties."""
    answers = answer(log, keys)[rows, None] == np.array([1, -1, 0])
    return sum_by(keys.pair[rows], answers * log.weight[rows, None], size)


def answer(log: VoteLog, keys: Keys) -> Floats:
    """For each vote: 1 for the pair's first response, -1 for its second, and 0 for neither."""
    return (2 * log.left_credit - 1) * keys.side


def majority(counts: Floats) -> Floats:
    """The side with more votes. It is 0 where the sides are level, or most votes are ties."""
    wins, losses, ties = counts.T
    return np.sign(wins - losses) * (ties <= wins + losses)


def repeated_votes(log: VoteLog, keys: Keys, size: int) -> Floats | None:
    """The tallies that show how annotators disagree, if enough do. Controls are easier than the work, and left out."""
    work = np.flatnonzero(np.isin(log.numbering, log.ordinary.numbering))
    # People agree with themselves more than with others, so their own repeats are a last resort.
    one_each = work[first_rows(joint_codes(keys.pair[work], log.annotator[work]))] if log.has("annotator") else work
    for rows in (one_each, work):
        counts = tallies(log, keys, size, rows)
        if np.count_nonzero(counts[:, :2].sum(axis=1) > 1) >= _FEWEST_PAIRS:
            return counts[counts.sum(axis=1) > 1]
    return None


def expected_flips(repeated: Floats, known: Floats, fresh_votes: Floats) -> Metric:
    """Among pairs with the `known` tallies, given so many fresh votes each.

    The 99% range is for the count itself. Each draw refits the distributions to a bootstrap sample of `repeated`.
    """
    rng, pairs = np.random.default_rng(0), len(known)
    patterns, times = np.unique(_leader_first(repeated), axis=0, return_counts=True)
    # In an order that owes nothing to the files'. In a large log, evenly spaced pairs stand for the rest.
    known = np.column_stack([_leader_first(known), fresh_votes])
    known = known[np.lexsort(known.T)][np.linspace(0, pairs - 1, min(pairs, _MOST_PAIRS)).round().astype(int)]
    wins, losses, ties, votes = known.T
    label, flips = majority(known[:, :3]), []
    for _ in range(_DRAWS):
        weight = rng.gamma(times)
        for_tie, against = _beta(patterns[:, 2], patterns[:, :2].sum(axis=1), weight)
        either = _beta(patterns[:, :2].ravel(), patterns[:, 1::-1].ravel(), weight.repeat(2))[0]
        tied = rng.binomial(votes.astype(int), rng.beta(for_tie + ties, against + wins + losses))
        won = rng.binomial(votes.astype(int) - tied, rng.beta(either + wins, either + losses))
        flips.append(pairs * np.mean(label * majority(np.column_stack([won, votes - tied - won, tied])) < 0))
    mean, margin = float(np.mean(flips)), float(ndtri(0.995) * np.std(flips, ddof=1))
    return Metric("Flips that fresh votes would give", "count", mean, max(0, mean - margin), min(pairs, mean + margin))


def _beta(yes: Floats, no: Floats, weight: Floats) -> tuple[float, float]:
    """The two parameters, from the chances that one vote is a yes and that two votes on a pair are."""
    votes = yes + no
    yes, votes, weight = yes[votes > 1], votes[votes > 1], weight[votes > 1]
    mean = np.clip(np.average(yes / votes, weights=weight), 1e-6, 1 - 1e-6)
    both = np.average(yes * (yes - 1) / (votes * (votes - 1)), weights=weight)
    correlation = np.clip((both - mean**2) / (mean * (1 - mean)), 1e-3, 1 - 1e-3)
    return mean * (1 / correlation - 1), (1 - mean) * (1 / correlation - 1)


def _leader_first(counts: Floats) -> Floats:
    return np.column_stack([counts[:, :2].max(axis=1), counts[:, :2].min(axis=1), counts[:, 2]])
