"""Accounts under which one item wins, or loses, far more than anyone's taste explains, while the rest look ordinary."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, chdtrc, expit, log_expit, ndtr, ndtri

from prefaudit.models import bradley_terry
from prefaudit.models.comparisons import Comparisons
from prefaudit.models.multiplicity import FALSE_DISCOVERY_RATE, SUGGESTIVE, adjusted, any_effect
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

LEAST_ITEMS = 3
"""With two, pushing one is just preferring it."""
LEAST_VOTES = 5
_LEAST_PUSH, _LEAST_SHARE = 1.5, 0.7
"""In log-odds, and as the share of the account's votes on the item that go its way."""
_SCREEN, _A_RIVAL = 1.8, 3.0
"""In standard errors."""
_MOST_RINGS, _MOST_LEADS, _MOST_SUSPECTS = 10, 8, 300
_LEAST_TASTE_SD, _SHARPNESS_SD, _HABIT_SD, _NO_PRIOR = 0.3, 0.4, 0.5, 10.0
_CAUTION = 1.25
"""For a spread of tastes that rests on one item alone."""
_ON_THE_PROMPT = 0.5
"""The precision of a prior on how an item's answer to one prompt departs from its score."""


@dataclass(frozen=True)
class Ring:
    item: str
    direction: int
    accounts: Ints


@dataclass(frozen=True)
class _Sides:
    """Each vote twice: once from each item's point of view."""

    who: Ints
    item: Ints
    opponent: Ints
    side: Floats
    credit: Floats
    weight: Floats
    answer: Ints
    """The item's response, where the log tells responses apart."""
    prompt: Ints

    @classmethod
    def of(cls, log: VoteLog) -> "_Sides":
        item, weight = log.items.ravel(), np.tile(log.weight, 2)
        # A ranking places an item once, and seeing a pair again is no second opinion.
        occasion = log.ballot if log.has("ballot") else log.annotator_and_pair if log.knows_responses else None
        if occasion is not None:
            cell = joint_codes(np.tile(occasion, 2), log.responses.ravel())
            weight = weight / np.bincount(cell, weight)[cell]
        return cls(
            np.tile(log.annotator, 2),
            item,
            log.items[::-1].ravel(),
            np.append(log.shown, -1.0 * log.shown),
            np.append(log.left_credit, 1 - log.left_credit),
            weight,
            log.responses.ravel() if log.knows_responses else np.arange(len(item)),
            np.tile(log.prompt, 2),
        )

    def gaps(self, among: Mask) -> Floats:
        """From scores fitted to those rows. A trace of a win each way keeps them finite."""
        half = len(self.who) // 2
        items, credit = self.item.reshape(2, -1), self.credit[:half]
        votes = Comparisons.of(credit, np.where(among[:half], self.weight[:half], 0) + 1e-9, items=items).aggregated()
        counts = votes.under("half").counts + np.array([0.01, 0.01, 0])
        scores = bradley_terry.fit(Comparisons(votes.left, votes.right, counts, votes.covariates, votes.items)).scores
        return scores[self.item] - scores[self.opponent]


@dataclass(frozen=True)
class _Cells:
    """One entry for each account and item."""

    who: Ints
    item: Ints
    votes: Floats
    share: Floats
    residual: Floats
    information: Floats

    @classmethod
    def of(cls, sides: _Sides, cell: Ints, gaps: Floats) -> "_Cells":
        chance, rows = expit(gaps), first_rows(cell)
        votes, wins, expected, information = (
            np.bincount(cell, sides.weight * values).astype(float)
            for values in (1, sides.credit, chance, chance * (1 - chance))
        )
        return cls(sides.who[rows], sides.item[rows], votes, wins / votes, wins - expected, information + 1e-9)

    def z(self, taste_sd: float = 0.0) -> Floats:
        return self.residual / np.sqrt(self.information + (taste_sd * self.information) ** 2)

    def taste_sd(self, among: Mask) -> float:
        """The spread of tastes at which four in five of these cells are no further out than they should be."""
        among = among & (self.votes >= LEAST_VOTES)
        return _spread(self.residual[among], self.information[among])

    def middle(self, among: Mask) -> float:
        """The median account's liking, in log-odds."""
        among = among & (self.votes >= LEAST_VOTES)
        return float(np.median(self.residual[among] / self.information[among])) if among.any() else 0.0

    def division(self, item: int, direction: int, suspects: Ints) -> float:
        """The spread of tastes for one item, from its detractors: a ring adds to one side only."""
        met = (self.item == item) & (self.votes >= LEAST_VOTES)
        others = met & ~np.isin(self.who, suspects)
        met = met if 2 * others.sum() > met.sum() else others
        information = self.information[met]
        residual = self.residual[met] - self.middle(met) * information
        residual, information = (values[direction * residual <= 0] for values in (residual, information))
        is_shown = chdtrc(max(1, len(residual)), (residual**2 / information).sum()) < SUGGESTIVE
        return _CAUTION * _spread(residual, information) if is_shown else 0.0


def _spread(residual: Floats, information: Floats) -> float:
    needed = ((residual / ndtri(0.9)) ** 2 - information) / information**2
    return float(np.sqrt(max(0.0, np.quantile(needed, 0.8)))) if len(needed) >= LEAST_VOTES else 0.0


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
    sides = _Sides.of(log)
    cells = _Cells.of(sides, joint_codes(sides.who, sides.item), sides.gaps(np.ones(len(sides.who), dtype=bool)))
    z = np.abs(cells.z(_LEAST_TASTE_SD)) * (np.abs(cells.residual) >= _LEAST_PUSH / 2 * cells.information)
    return log.item_names[cells.item[z.argmax()]] if 2 * ndtr(-z.max()) * len(z) < SUGGESTIVE else None


def _clearest_ring(log: VoteLog, alpha: float) -> Ring | None:
    sides = _Sides.of(log)
    cell, named = joint_codes(sides.who, sides.item), log.filled("annotator")[first_rows(log.annotator)]
    cells = _Cells.of(sides, cell, sides.gaps(np.ones(len(cell), dtype=bool)))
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


def _examine(sides: _Sides, cell: Ints, item: int, direction: int, suspects: Ints, met_it: int, alpha: float) -> Ints:
    """The accounts that push the item, if the evidence that any do passes `alpha`."""
    outside = ~np.isin(sides.who, suspects)
    if not _are_the_odd_ones(sides, outside, item, direction):
        return suspects[:0]
    gaps = sides.gaps(outside)
    cells = _Cells.of(sides, cell, gaps)
    on_it = cells.item == item
    taste_sd = max(_LEAST_TASTE_SD, cells.taste_sd(~on_it), cells.division(item, direction, suspects))
    known_to = cells.information[on_it & ~np.isin(cells.who, suspects)].sum()
    spread = float(np.sqrt(taste_sd**2 + 1 / max(known_to, 1e-9)))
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
            with_a_taste[place] = _wider_taste(sides, suspects[[place]], gaps, item, direction, taste_sd)
            p_values[place] = 1 if with_a_taste[place] else p_value
    found = adjusted(p_values)[: len(suspects)]
    named = suspects[found <= FALSE_DISCOVERY_RATE]
    accounts = np.union1d(suspects[found <= alpha], _as_keen_as_the_rest(cells, on_it, named, direction))
    theirs = np.isin(sides.who, accounts)
    if any_effect(p_values) >= alpha or not len(accounts) or _own_prompts(sides, theirs, item):
        return suspects[:0]
    is_a_taste = _wider_taste(sides, accounts, gaps, item, direction, taste_sd)
    return (
        suspects[:0]
        if is_a_taste or _share_a_taste(sides, accounts, suspects[with_a_taste], gaps, item, taste_sd)
        else accounts
    )


def _are_the_odd_ones(sides: _Sides, outside: Mask, item: int, direction: int) -> bool:
    """A ring may outnumber the honest accounts, or outvote them. If it does either, it must be the more one-sided."""
    theirs, others = ((sides.item == item) & rows for rows in (~outside, outside))
    fewer_accounts = distinct(sides.who[theirs]) <= distinct(sides.who[others])
    fewer_votes = sides.weight[~outside].sum() <= sides.weight[outside].sum()
    if not others.any() or fewer_accounts == fewer_votes:
        return bool(others.any() and fewer_accounts)
    own, rest = (np.average(sides.credit[rows], weights=sides.weight[rows]) - 0.5 for rows in (theirs, others))
    return bool(direction * own > abs(rest))


def _as_keen_as_the_rest(cells: _Cells, on_it: Mask, accounts: Ints, direction: int) -> Ints:
    """Leaves out the honest admirer who is swept up with a ring, but goes against the item more often than it does."""
    theirs = on_it & np.isin(cells.who, accounts)
    votes = cells.votes[theirs]
    against = votes * (0.5 - direction * (cells.share[theirs] - 0.5))
    usual = (against.sum() - against + 0.5) / (votes.sum() - votes + 1)
    p_values = betainc(np.maximum(against, 1e-9), votes - against + 1, usual)
    return cells.who[theirs][p_values > FALSE_DISCOVERY_RATE]


def _on_the_prompt(sides: _Sides, gaps: Floats, outside: Mask) -> Floats:
    """How the other voters rate these very responses, beyond the items' scores."""
    chance, weight = expit(gaps), sides.weight * outside
    surplus, information = (
        np.bincount(sides.answer, weight * x) for x in (sides.credit - chance, chance * (1 - chance))
    )
    # Both responses of a vote claim its surplus.
    own = (surplus / (information + 1 / _ON_THE_PROMPT))[sides.answer]
    return own - np.roll(own, len(own) // 2)


def _push(sides: _Sides, rows: Ints, gaps: Floats, item: int, direction: int, taste_sd: float) -> float:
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


def _own_prompts(sides: _Sides, theirs: Mask, item: int) -> bool:
    """Specialists who share prompts that nobody else saw may be right about the item there."""
    rows = sides.item == item
    by_them, by_others = (
        np.bincount(sides.prompt[rows & side], minlength=sides.prompt.max() + 1)[sides.prompt[rows & theirs]]
        for side in (theirs, ~theirs)
    )
    return bool(np.mean((by_them > 1) & (by_others == 0)) > 0.5)


def _departure(sides: _Sides, accounts: Ints, gaps: Floats, without: list[int], taste_sd: float) -> Floats:
    """For each other item, how many standard errors more these accounts like it than the panel does. NaN if unseen."""
    rows = np.flatnonzero(np.isin(sides.who, accounts))
    rows = rows[~np.isin(sides.item[rows], without) & ~np.isin(sides.opponent[rows], without)]
    gap, weight = gaps[rows], sides.weight[rows]
    residual, curvature = weight * (sides.credit[rows] - expit(gap)), weight * expit(gap) * expit(-gap)
    # Being more or less sharp than the panel is no taste.
    residual = residual - curvature * gap * (residual @ gap) / max(float(curvature @ gap**2), 1e-9)
    surplus, information = (np.bincount(sides.item[rows], x, sides.item.max() + 1) for x in (residual, curvature))
    variance = information + (taste_sd * information) ** 2 / max(1, len(accounts))
    return surplus / np.sqrt(np.where(variance > 0, variance, np.nan))


def _wider_taste(sides: _Sides, accounts: Ints, gaps: Floats, item: int, direction: int, taste_sd: float) -> bool:
    """Whether they also depart from the panel on other items, one rival apart. That is a taste, and no ring."""
    departure = _departure(sides, accounts, gaps, [item], taste_sd)
    if np.isfinite(departure).sum() > LEAST_ITEMS and np.nanmin(direction * departure) < -_A_RIVAL:
        departure = _departure(sides, accounts, gaps, [item, int(np.nanargmin(direction * departure))], taste_sd)
    seen = np.isfinite(departure).sum()
    return bool(seen >= LEAST_ITEMS and chdtrc(seen - 1, np.nansum(departure**2)) < SUGGESTIVE)


def _share_a_taste(sides: _Sides, accounts: Ints, others: Ints, gaps: Floats, item: int, taste_sd: float) -> bool:
    """Whether they depart from the panel as those others do, who like the item as part of a wider taste."""
    own, theirs = (np.nan_to_num(_departure(sides, each, gaps, [item], taste_sd)) for each in (accounts, others))
    return bool(theirs.any() and ndtr(-(own @ theirs) / np.linalg.norm(theirs)) < SUGGESTIVE)
