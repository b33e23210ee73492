"""Who is shown not to be guessing. A clear needs that of everyone, and no accusation rests on it.

A coin can be lucky on a few gold pairs, and a person can take care over gold alone. So gold is weighed together with
the rest of a person's work.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from prefaudit.stats.records import Records
from prefaudit.votes.arrays import Floats, Mask

_GOLD_PENALTY = 5
"""Gold may be all that speaks for someone, and a coin gets seven of seven right too often."""
_ODDS_OF_A_DOUBT = 10
"""From these odds on a coin in someone's ordinary votes, no amount of gold vouches for them."""


@dataclass(frozen=True)
class Vouching:
    """By annotator code: the p-values of their being a coin."""

    by_work: Floats
    by_gold: Floats
    only_on_gold: Mask
    """They beat a coin on gold, and look like one elsewhere."""

    @classmethod
    def of(cls, gold: Records, ordinary: Records, have_a_view: Callable[[Mask], Mask], sure: float) -> "Vouching":
        """`ordinary` has the votes that go with the rest. `have_a_view` picks out those who follow something else."""
        by_work, on_gold, log_odds = ordinary.above(0.5), gold.above(0.5), _log_odds_of_a_coin(ordinary)
        suspects = (on_gold < sure) & (log_odds > 0) & ~(np.fmin(by_work, ordinary.below(0.5)) < sure)
        if suspects.any():
            suspects &= ~have_a_view(suspects)
        weighed = on_gold * np.exp(np.minimum(log_odds, suspects * np.log(_ODDS_OF_A_DOUBT)))
        only_on_gold = suspects & (log_odds >= np.log(_ODDS_OF_A_DOUBT))
        return cls(by_work, np.where(only_on_gold, 1, _GOLD_PENALTY * weighed), only_on_gold)

    @property
    def by_either(self) -> Floats:
        return np.fmin(self.by_work, self.by_gold)


def _log_odds_of_a_coin(own: Records) -> Floats:
    """Against someone who does as well as the others. It is 0 where their votes follow nothing either."""
    others = np.maximum(0.5, (own.hits.sum() - own.hits + 1) / (own.tries.sum() - own.tries + 2))
    return -own.hits * np.log(2 * others) - own.misses.hits * np.log(2 * (1 - others))
