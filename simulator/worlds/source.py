"""What every world provides."""

from typing import Protocol, Self

import numpy as np

from prefaudit.simulator.responses import Pair


class PairSource(Protocol):
    features: int
    """How many there are for a reward model to see. Those that stand for items come last."""
    item_quality: dict[str, float]
    item_style: dict[str, float]

    def next_pair(self) -> Pair:
        """Two responses to one prompt, in the order that `order: fixed` shows them."""

    def afresh(self, rng: np.random.Generator) -> Self:
        """The same truth with new responses, for controls and for testing a reward model."""
