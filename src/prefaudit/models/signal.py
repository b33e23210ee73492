"""How much each annotator's votes say, set against what other people manage on the same pairs.

A vote is +1 or -1. Its product with a forecast made without it measures signal, and is small on hard pairs for
everyone. So each product has a benchmark: the same product among the other votes on that pair.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog

HONEST_SHARE = 0.75
"""Of the benchmark. Honest people differ in care, so only falling short of this counts."""
_PEERS_WORTH_A_MODEL = 3
_LEAST_POWER = 2.0
"""Standard errors by which a coin would fall short. Testing those with fewer votes would only dilute the rest."""
_LEAST_VARIANCE = 0.7


@dataclass(frozen=True)
class Says:
    """One entry for each annotator and pair: someone who saw a pair several times has one say on it."""

    row: Ints
    who: Ints
    pair: Ints
    vote: Floats
    """From -1 to 1, for the pair's first response."""
    weight: Floats

    @classmethod
    def of(cls, log: VoteLog, who: Ints) -> "Says":
        """From decisive votes. Where responses are not told apart, each row is a pair of its own."""
        vote = 2 * log.first_credit - 1
        if not log.knows_responses:
            return cls(np.arange(len(log)), who, np.arange(len(log)), vote, log.weight)
        cell = log.annotator_and_pair
        row = first_rows(cell)
        mean = np.bincount(cell, log.weight * vote) / np.bincount(cell, log.weight)
        return cls(row, who[row], log.response_pair[row], mean, np.ones(len(row)))

    def by_others(self, values: Floats) -> Floats:
        return np.bincount(self.pair, values)[self.pair] - values


@dataclass(frozen=True)
class Signal:
    """By annotator code."""

    own: Floats
    benchmark: Floats
    coin_se: Floats
    """Of `own`, were the votes random."""
    shortfall_se: Floats

    @property
    def testable(self) -> Mask:
        return HONEST_SHARE * self.benchmark > _LEAST_POWER * self.shortfall_se

    @property
    def share(self) -> Floats:
        """1 for someone like their peers, and 0 for a coin."""
        return np.divide(self.own, self.benchmark, out=np.full(len(self.own), np.nan), where=self.benchmark > 0)

    @property
    def beyond_chance(self) -> Floats:
        """In standard errors."""
        return self.own / np.maximum(self.coin_se, 1e-9)

    @property
    def falls_short(self) -> Floats:
        """The p-value; NaN for those who cannot be tested."""
        distance = (self.own - HONEST_SHARE * self.benchmark) / np.maximum(self.shortfall_se, 1e-9)
        return np.where(self.testable, ndtr(distance), np.nan)


def signal(log: VoteLog, says: Says, model: Floats, size: int) -> Signal:
    """`model` has each row's held-out log-odds that left wins, or 0."""
    lead = np.tanh(np.where(log.first_is_left, model, -model)[says.row] / 2)
    peers, total = says.by_others(np.ones(len(says.row))), says.by_others(says.vote)
    mean = total / np.maximum(peers, 1)
    among_peers = (total**2 - says.by_others(says.vote**2)) / np.maximum(peers * (peers - 1), 1)
    prompt = log.prompt[says.row] if log.has("prompt") else says.pair
    slope, known = _slope_of_others(says, lead, prompt, items_recur=(log.whole or log).ordinary.regime == "arena")
    lead = np.where((peers > 0) | known, lead, 0)

    trust = np.where(peers > 1, peers / (peers + _PEERS_WORTH_A_MODEL), 0)
    forecast = (1 - trust) * lead + trust * mean
    benchmark = (1 - trust) * lead * np.where(peers > 0, mean, lead * slope) + trust * among_peers
    own = forecast * says.vote

    def summed(values: Floats) -> Floats:
        return np.bincount(says.who, says.weight * values, size).astype(float)

    def variance(values: Floats) -> Floats:
        """About each annotator's mean, by votes or by prompts, whichever is more."""
        centred = values - (summed(values) / np.maximum(summed(np.ones(len(values))), 1))[says.who]
        if not log.knows_responses:
            return summed(centred**2)
        cell = joint_codes(says.who, prompt)
        return np.maximum(
            summed(centred**2), np.bincount(says.who[first_rows(cell)], np.bincount(cell, centred) ** 2, size)
        )

    by_coin = summed(own**2)
    shortfall = np.maximum(variance(own - HONEST_SHARE * benchmark), _LEAST_VARIANCE * by_coin)
    return Signal(summed(own), summed(benchmark), np.sqrt(by_coin), np.sqrt(shortfall))


def _slope_of_others(says: Says, lead: Floats, prompt: Ints, *, items_recur: bool) -> tuple[Floats, Mask]:
    """How far other people's votes on the same prompt follow the model, and where that is known.

    Items that recur are as far apart for one person as for another, so there the whole log can stand in.
    """
    cell = joint_codes(says.who, prompt)
    follows, scale = (
        np.bincount(prompt, values)[prompt] - np.bincount(cell, values)[cell]
        for values in (says.weight * lead * says.vote, says.weight * lead**2)
    )
    local = scale > np.maximum(lead**2 / 2, 1e-9)
    overall = (says.weight * lead) @ says.vote / max(float(says.weight @ lead**2), 1e-9)
    return np.where(local, follows / np.maximum(scale, 1e-9), overall), local | items_recur
