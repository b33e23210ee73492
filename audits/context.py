"""What the audits of one log share: its votes, the user's settings, and models that are fitted once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from prefaudit.models.leaderboard import Leaderboard, leaderboard
from prefaudit.models.peers import from_others
from prefaudit.models.reward import FeatureChoice, RewardModels, credit, fit_reward_models
from prefaudit.progress import Progress, silent
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

_LOG_ODDS_PER_PEER = 0.5


@dataclass(frozen=True)
class Standard:
    """What it takes to flag."""

    threshold: float
    """The smallest effect that matters."""
    alpha: float
    """This test's part of the report's false-alarm budget."""

    def shared_by(self, tests: int) -> "Standard":
        return Standard(self.threshold, self.alpha / max(1, tests))

    @property
    def points(self) -> str:
        return f"{100 * self.threshold:g} points"


@dataclass(frozen=True, eq=False)
class Context:
    log: VoteLog
    features: FeatureChoice = field(default_factory=FeatureChoice)
    progress: Progress = silent
    whole: "Context | None" = None
    """Set on a subset's context, which borrows the models of the whole log."""

    def within(self, part: VoteLog) -> "Context":
        return replace(self, log=part, whole=self)

    @property
    def regime(self) -> str:
        return (self.whole or self).log.ordinary.regime

    @cached_property
    def reward_models(self) -> RewardModels | None:
        if self.whole is None:
            return fit_reward_models(self.log, self.features, self.progress)
        models = self.whole.reward_models
        return models and models.take(np.isin(models.log.numbering, self.log.numbering))

    @cached_property
    def leaderboard(self) -> Leaderboard | None:
        """None where items have no common scale."""
        if not len(self.log.ordinary) or self.regime == "rlhf":
            return None
        self.progress("Fitting scores")
        return leaderboard(self.log)

    @cached_property
    def expected_side(self) -> Floats:
        """For each vote: 1 where the evidence apart from it favours left, -1 right, 0 neither.

        The evidence is gold, or else other annotators' votes on the pair together with the held-out reward model.
        """
        if self.whole:
            return self.whole.expected_side[self.log.numbering]
        log, models = self.log, self.reward_models
        lead = from_others(log, (log.weight * (2 * log.first_credit - 1))[:, None])[:, 0]
        evidence = _LOG_ODDS_PER_PEER * np.where(log.first_is_left, lead, -lead)
        if models:
            evidence[models.log.numbering] += models.full.cross_fitted
        return np.where(log.twin | log.identical, 0, np.where(log.gold, log.gold_side, np.sign(evidence)))

    @property
    def sampling_note(self) -> str:
        """For the method of an audit that uses `expected_side`."""
        rows = self.reward_models and self.reward_models.sampled_rows
        return f" For speed, the reward model has a say on a random sample of {rows:,} rows." if rows else ""

    @cached_property
    def goes_along(self) -> Floats:
        """1 for a decisive vote on the expected side, 0 for one against it, NaN for the rest."""
        judged = self.log.decisive & (self.expected_side != 0)
        return np.where(judged, credit(self.expected_side, self.log.left_credit), np.nan)
