"""The units in which a leaderboard is shown."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    unit: str
    per_log_odds: float
    mean: float
    decimals: int
    """Of a score in a table."""

    def gap(self, log_odds: float) -> str:
        return f"{log_odds:.2f}" if self == LOG_ODDS else f"{log_odds * self.per_log_odds:.0f} {self.unit}"


LOG_ODDS = Scale("log-odds", 1, 0, 3)
ELO = Scale("points", 400 / math.log(10), 1000, 0)
"""400 points are odds of ten to one. This and the mean are Chatbot Arena's."""
SCALES = {"log-odds": LOG_ODDS, "elo": ELO}
