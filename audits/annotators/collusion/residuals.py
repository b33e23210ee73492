"""How each item fares under each account, against the scores of the panel."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit, logit, ndtri

from prefaudit.ranking import bradley_terry
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.stats.multiplicity import SUGGESTIVE
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

LEAST_VOTES = 5
_CAUTION = 1.25
"""For a spread of tastes that rests on one item alone."""


@dataclass(frozen=True)
class Sides:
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
    def of(cls, log: VoteLog) -> "Sides":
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
class Cells:
    """One entry for each account and item."""

    who: Ints
    item: Ints
    votes: Floats
    share: Floats
    residual: Floats
    information: Floats

    @classmethod
    def of(cls, sides: Sides, cell: Ints, gaps: Floats) -> "Cells":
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

    def liking_sd(self, among: Mask) -> float:
        """The same spread in the log-odds of single votes. Residuals saturate, so they show one of 1.5 as about 1."""
        among = among & (self.votes >= LEAST_VOTES)
        votes, share = self.votes[among], self.share[among]
        # Half a vote each way keeps the log-odds finite.
        seen, expected = ((votes * x + 0.5) / (votes + 1) for x in (share, share - self.residual[among] / votes))
        liking = logit(seen) - logit(expected)
        # The slope between the two shares, at which this liking gives the residual that was seen.
        information = votes * (seen - expected + 1e-9 * seen * (1 - seen)) / (liking + 1e-9)
        spread = _spread(liking * information, information)
        # Tastes for the opponents blur each share towards a half, by the usual factor for a logistic-normal mean.
        return spread * float(np.sqrt(1 + np.pi / 8 * spread**2))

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
