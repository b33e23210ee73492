"""Worlds: where the pairs to label come from."""

from collections.abc import Callable

import numpy as np

from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.worlds.arena import Arena
from prefaudit.simulator.worlds.rlhf import Rlhf
from prefaudit.simulator.worlds.source import PairSource
from prefaudit.simulator.worlds.tokens import Tokens

WORLDS: dict[str, Callable[[Scenario, np.random.Generator], PairSource]] = {
    "arena": Arena,
    "rlhf": Rlhf,
    "tokens": Tokens,
}
