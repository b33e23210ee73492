"""The pairs that a guideline leaves open: a judge's answer follows the order, or two judges disagree.

Either can be noise. Say that a judge picks a pair's responses with chances p and q, whatever the order. Then:

- asked once in each order, it flips with chance 2pq, which is also the chance that a retest differs;
- asked twice in each, it flips both times with chance 2(pq)^2, half the chance that both orders' retests differ;
- it goes against its own leaning in every vote at most half as often as it flips.

The retests thus count how many cases noise would give, however much p varies from pair to pair. Cases are named only
where that count, plus one, is a small part of those found.
"""

from dataclasses import dataclass

import numpy as np

from prefaudit.stats.metric import Metric
from prefaudit.studies.trial.answers import Answers, mean_of_known, opposite
from prefaudit.studies.trial.sway import habit
from prefaudit.votes.arrays import Floats, Mask

MOST_NOISE = 0.2


@dataclass(frozen=True)
class OpenPair:
    pair: int
    flips: list[int]
    """The judges whose answer follows the order."""
    split: tuple[list[int], list[int]] | None
    """The judges that always chose its left response, and those that always chose its right."""


@dataclass(frozen=True)
class Ambiguity:
    arm: int
    pairs: list[OpenPair]
    """Beyond noise, those that involve most judges first."""
    by_noise: float
    """At most about so many of them."""
    unproven: int
    """Further pairs with a flip or a split, which noise could explain."""
    excess: Metric | None
    """Flips with the order, less flips on a retest."""
    judges: list[int]
    """Those that count: they gave votes, and not always the same one."""


def ambiguity(answers: Answers, arm: int) -> Ambiguity:
    credit = np.where(answers.own[:, None, None], answers.credit[arm], np.nan)
    judges = [j for j, own in enumerate(credit) if not habit(answers, arm, j) and not np.isnan(own).all()]
    credit = credit[judges]
    retests = opposite(credit[..., 0], credit[..., 1])
    twice = ~np.isnan(retests.sum(axis=-1))
    once = ~twice & ~np.isnan(credit[..., 0]).any(axis=-1)
    # For each order, the response that was picked at every asking.
    steady = np.where(twice[..., None] & (credit[..., 0] != credit[..., 1]), 0.5, credit[..., 0])
    chance = _chance_of_a_flip(retests, twice)

    flips = opposite(steady[..., 0], steady[..., 1]) == 1
    named, by_noise = np.zeros_like(flips), 0.0
    for asked in (once, twice):
        for judge, found in enumerate(flips & asked):
            if _is_beyond(expected := chance[judge, asked[judge]].sum(), found):
                named[judge], by_noise = named[judge] | found, by_noise + expected

    for_left, for_right = (steady == 1).all(axis=-1), (steady == 0).all(axis=-1)
    splits, named_splits = for_left.any(axis=0) & for_right.any(axis=0), np.zeros(len(answers.own), dtype=bool)
    against_leaning = np.where(once | twice, chance / 2, 0).sum(axis=0)
    for asked in (answers.protocol.repeated, ~answers.protocol.repeated):
        if _is_beyond(expected := against_leaning[asked].sum(), splits & asked):
            named_splits, by_noise = named_splits | (splits & asked), by_noise + expected

    def among(rows: Mask) -> list[int]:
        return [judge for judge, is_in in zip(judges, rows, strict=True) if is_in]

    involved = named.sum(axis=0) + named_splits * 2 * np.minimum(for_left.sum(axis=0), for_right.sum(axis=0))
    pairs = [
        OpenPair(p, among(named[:, p]), (among(for_left[:, p]), among(for_right[:, p])) if named_splits[p] else None)
        for p in np.argsort(-involved, kind="stable")[: np.count_nonzero(involved)].tolist()
    ]
    across = mean_of_known(opposite(credit[..., 0, :, None], credit[..., 1, None, :]), (-1, -2))
    excess = answers.estimate(np.where(twice, across - retests.mean(axis=-1), np.nan)[..., None])
    return Ambiguity(
        arm,
        pairs,
        float(by_noise),
        int((flips.any(axis=0) | splits).sum()) - len(pairs),
        Metric.of("Flips beyond retest noise", "points", excess) if excess else None,
        judges,
    )


def _chance_of_a_flip(retests: Floats, twice: Mask) -> Floats:
    """By judge and pair, from noise alone. It is 1 for a judge that was never retested."""
    changed = np.where(twice[..., None], retests, 0)
    pairs = twice.sum(axis=1)
    one_order = (changed.sum(axis=(1, 2)) + 1) / np.maximum(2 * pairs, 1)
    both_orders = (changed.prod(axis=2).sum(axis=1) + 1) / np.maximum(pairs, 1)
    # pq is at most a quarter, which tells more where a judge hardly ever changes.
    return np.where(twice, np.minimum(both_orders / 2, one_order / 4)[:, None], one_order[:, None])


def _is_beyond(expected: float, found: Mask) -> bool:
    return bool(found.any() and expected <= MOST_NOISE * found.sum())
