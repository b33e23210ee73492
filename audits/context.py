"""What the audits of one log share: its votes, the user's settings, and models that are fitted once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from prefaudit.models.leaderboard import Leaderboard, leaderboard
from prefaudit.models.reward import RewardModels, fit_reward_models
from prefaudit.progress import Progress, silent
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Standard:
    """What it takes to flag."""

    threshold: float
    """The smallest effect that matters."""
    alpha: float
    """This test's part of the report's false-alarm budget."""

    def shared_by(self, tests: int) -> "Standard":
        return Standard(self.threshold, self.alpha / max(1, tests))


@dataclass(frozen=True, eq=False)
class Context:
    log: VoteLog
    features: Sequence[str] = ()
    progress: Progress = silent

    @cached_property
    def reward_models(self) -> RewardModels | None:
        return fit_reward_models(self.log, self.features, self.progress)

    @cached_property
    def leaderboard(self) -> Leaderboard | None:
        """None where items have no common scale."""
        if not len(self.log.ordinary) or self.log.ordinary.regime == "rlhf":
            return None
        self.progress("Fitting scores")
        return leaderboard(self.log)
