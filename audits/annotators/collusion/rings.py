"""Accounts under which one item wins, or loses, far more than anyone's taste explains, while the rest look ordinary."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, ndtr

from prefaudit.audits.annotators.collusion.honest_explanations import (
    are_the_odd_ones,
    as_keen_as_the_rest,
    own_prompts,
    share_a_taste,
    wider_taste,
)
from prefaudit.audits.annotators.collusion.residuals import LEAST_VOTES, Cells, Sides
from prefaudit.stats.multiplicity import FALSE_DISCOVERY_RATE, SUGGESTIVE, adjusted, any_effect
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

_LEAST_PUSH, _LEAST_SHARE = 1.5, 0.7
"""In log-odds, and as the share of the account's votes on the item that go its way."""
_SCREEN = 1.8
"""In standard errors."""
_MOST_RINGS, _MOST_LEADS, _MOST_SUSPECTS = 10, 8, 300
_LEAST_TASTE_SD, _SHARPNESS_SD, _HABIT_SD, _NO_PRIOR = 0.3, 0.4, 0.5, 10.0
_ON_THE_PROMPT = 0.5
"""The precision of a prior on how an item's answer to one prompt departs from its score."""


@dataclass(frozen=True)
class Ring:
    item: str
    direction: int
    accounts: Ints


def find_rings(log: VoteLog, alpha: float) -> list[Ring]:
    """From people's votes between two different items of an arena, without those that call both bad.

    A ring moves the scores so far that honest people seem to push back, so each is taken out before the next is sought.
    """
    rings: list[Ring] = []
    rest = np.ones(len(log), dtype=bool)
    while len(rings) < _MOST_RINGS and (ring := _clearest_ring(part := log.select(rest), alpha)):
        accounts = log.annotator[rest][first_rows(part.annotator)][ring.accounts]
        rings.append(Ring(ring.item, ring.direction, accounts))
        rest &= ~np.isin(log.annotator, accounts)
    return rings


def favoured_item(log: VoteLog) -> str | None:
    """One on which some account departs from the panel as far as a ring would, whatever the reason."""
    sides = Sides.of(log)
    cells = Cells.of(sides, joint_codes(sides.who, sides.item), sides.gaps(np.ones(len(sides.who), dtype=bool)))
    z = np.abs(cells.z(_LEAST_TASTE_SD)) * (np.abs(cells.residual) >= _LEAST_PUSH / 2 * cells.information)
    return log.item_names[cells.item[z.argmax()]] if 2 * ndtr(-z.max()) * len(z) < SUGGESTIVE else None


def _clearest_ring(log: VoteLog, alpha: float) -> Ring | None:
    sides = Sides.of(log)
    cell, named = joint_codes(sides.who, sides.item), log.filled("annotator")[first_rows(log.annotator)]
    cells = Cells.of(sides, cell, sides.gaps(np.ones(len(cell), dtype=bool)))
    tested = (cells.votes >= LEAST_VOTES) & named[cells.who]
    tests, leads = 2 * distinct(cells.item[tested]), []
    for direction in (1, -1):
        z = direction * cells.z()
        stands_out = tested & (z > _SCREEN) & (0.5 + direction * (cells.share - 0.5) >= _LEAST_SHARE)
        weight = np.bincount(cells.item, stands_out * (direction * cells.z(_LEAST_TASTE_SD)) ** 4)
        leads += [
            (weight[item], item, direction, stands_out, z) for item in np.argsort(-weight)[:_MOST_LEADS] if weight[item]
        ]
    for _, item, direction, stands_out, z in sorted(leads, key=lambda lead: -lead[0])[:_MOST_LEADS]:
        candidates = np.flatnonzero(stands_out & (cells.item == item))
        suspects = cells.who[candidates[np.argsort(-z[candidates])[:_MOST_SUSPECTS]]]
        met = tested & (cells.item == item)
        # A closer look takes a new fit, and the first one understates a ring but does not hide it.
        own_share = cells.information[met] / cells.information[cells.item == item].sum()
        if any_effect(ndtr(-z[met] / np.sqrt(np.maximum(1 - own_share, 0.1)))) > np.sqrt(alpha / tests):
            continue
        if len(accounts := _examine(sides, cell, item, direction, suspects, int(met.sum()), alpha / tests)):
            return Ring(log.item_names[item], direction, accounts)
    return None


def _examine(sides: Sides, cell: Ints, item: int, direction: int, suspects: Ints, met_it: int, alpha: float) -> Ints:
    """The accounts that push the item, if the evidence that any do passes `alpha`."""
    outside = ~np.isin(sides.who, suspects)
    if not are_the_odd_ones(sides, outside, item, direction):
        return suspects[:0]
    gaps = sides.gaps(outside)
    cells = Cells.of(sides, cell, gaps)
    on_it = cells.item == item
    taste_sd = max(_LEAST_TASTE_SD, cells.taste_sd(~on_it), cells.division(item, direction, suspects))
    known_to = cells.information[on_it & ~np.isin(cells.who, suspects)].sum()
    spread = float(np.sqrt(max(taste_sd, cells.liking_sd(~on_it)) ** 2 + 1 / max(known_to, 1e-9)))
    # A ring on the other side would make honest people look keen, but it hardly moves the median account.
    ordinary = direction * max(0.0, direction * cells.middle(on_it & ~np.isin(cells.who, suspects)))
    gaps = gaps + ordinary * (1.0 * (sides.item == item) - (sides.opponent == item))
    gaps = gaps + _on_the_prompt(sides, gaps, outside)

    rows = np.flatnonzero(~outside)
    own = rows[((sides.opponent != item) & ((sides.item == item) | (sides.item < sides.opponent)))[rows]]
    p_values, with_a_taste = np.ones(met_it), np.zeros(len(suspects), dtype=bool)
    for place, account in enumerate(suspects):
        p_value = _push(sides, own[sides.who[own] == account], gaps, item, direction, spread)
        if p_value < SUGGESTIVE:
            with_a_taste[place] = wider_taste(sides, suspects[[place]], gaps, item, direction, taste_sd)
            p_values[place] = 1 if with_a_taste[place] else p_value
    found = adjusted(p_values)[: len(suspects)]
    named = suspects[found <= FALSE_DISCOVERY_RATE]
    accounts = np.union1d(suspects[found <= alpha], as_keen_as_the_rest(cells, on_it, named, direction))
    theirs = np.isin(sides.who, accounts)
    if any_effect(p_values) >= alpha or not len(accounts) or own_prompts(sides, theirs, item):
        return suspects[:0]
    is_a_taste = wider_taste(sides, accounts, gaps, item, direction, taste_sd)
    return (
        suspects[:0]
        if is_a_taste or share_a_taste(sides, accounts, suspects[with_a_taste], gaps, item, taste_sd)
        else accounts
    )


def _on_the_prompt(sides: Sides, gaps: Floats, outside: Mask) -> Floats:
    """How the other voters rate these very responses, beyond the items' scores."""
    chance, weight = expit(gaps), sides.weight * outside
    surplus, information = (
        np.bincount(sides.answer, weight * x) for x in (sides.credit - chance, chance * (1 - chance))
    )
    # Both responses of a vote claim its surplus.
    own = (surplus / (information + 1 / _ON_THE_PROMPT))[sides.answer]
    return own - np.roll(own, len(own) // 2)


def _push(sides: Sides, rows: Ints, gaps: Floats, item: int, direction: int, taste_sd: float) -> float:
    """The p-value of one account's liking for the item, allowing for its own sharpness and side habit."""
    design = np.column_stack([gaps[rows], sides.side[rows], sides.item[rows] == item])
    credit, weight, centre = sides.credit[rows], sides.weight[rows], np.array([1.0, 0.0, 0.0])

    def best(liking_sd: float) -> tuple[Floats, float]:
        precision, values = 1 / np.array([_SHARPNESS_SD, _HABIT_SD, liking_sd]) ** 2, centre
        for _ in range(25):
            chance = expit(design @ values)
            curvature = design.T @ (design * (weight * chance * (1 - chance))[:, None]) + np.diag(precision)
            step = np.linalg.solve(curvature, design.T @ (weight * (credit - chance)) - precision * (values - centre))
            values = values + step / max(1.0, np.abs(step).max())
            if np.abs(step).max() < 1e-4:
                break
        odds = design @ values
        fit = weight @ (credit * log_expit(odds) + (1 - credit) * log_expit(-odds))
        return values, float(fit - precision @ (values - centre) ** 2 / 2)

    (sharpness, _, liking), free = best(_NO_PRIOR)
    if direction * liking < _LEAST_PUSH or sharpness < 0:
        return 1.0
    return float(ndtr(-np.sqrt(2 * max(0.0, free - best(taste_sd)[1]))))
