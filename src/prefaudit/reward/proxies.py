"""The scores that a user might optimise against, each on votes that it was not trained on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prefaudit.reward.best_of_n import gain_weights, within_prompts
from prefaudit.reward.models import LEAST_VOTES, RewardModels
from prefaudit.votes.arrays import Floats, first_rows, joint_codes
from prefaudit.votes.log import VoteLog, linked_groups

YOURS, FITTED, SURFACE = "your scores", "fitted model", "surface only"
_LARGEST_N = 256
_SMALL_POOL = 64
_POOL_PER_N = 10


@dataclass(frozen=True, eq=False)
class Proxy:
    log: VoteLog
    rewards: Floats
    """A row for each side."""

    @property
    def gaps(self) -> Floats:
        """For each vote, left's reward less right's."""
        return self.rewards[0] - self.rewards[1]

    def per_response(self, sides: Floats) -> Floats:
        """One value for each response, from values for the left sides and then the right sides."""
        responses = self.log.responses.ravel()
        return np.bincount(responses, sides.ravel()) / np.bincount(responses)

    def levelled(self, values: Floats) -> Floats:
        """Values for each response, without what is common to its prompt."""
        log = self.log
        if not log.has("prompt"):
            return within_prompts(values, linked_groups(*log.responses))
        prompt = np.tile(joint_codes(log.prompt, log.codes("turn")), 2)
        return within_prompts(values, prompt[first_rows(log.responses.ravel())])

    @cached_property
    def scores(self) -> Floats:
        # Rounding keeps equal scores equal.
        return self.levelled(self.per_response(self.rewards)).round(9)

    @cached_property
    def sizes(self) -> list[int]:
        """The values of n. Among many responses they stop short of the pool, whose very best is one draw."""
        pool = len(self.scores)
        largest = min(_LARGEST_N, max(min(pool, _SMALL_POOL // 2), pool // _POOL_PER_N))
        return [2**power for power in range(largest.bit_length())]

    @cached_property
    def gains(self) -> Floats:
        return gain_weights(self.scores, self.sizes)


def name_of_plain_scores(log: VoteLog) -> str:
    """The user knows a model that has no name by its column, such as `chosen_reward`."""
    return log.provenance.columns.get("left_score", "left_score")


def users_models(log: VoteLog) -> dict[str, Proxy]:
    """By name, the models that scored enough votes. `left_score` comes first, under a name of its own if it has one."""
    votes, found = log.informative, {}
    scores = {name.removeprefix("score_"): votes.numbers(name) for name in log.score_names}
    plain = scores.pop("score", None)
    if plain is not None:
        same = (name for name, sides in scores.items() if np.array_equal(sides, plain, equal_nan=True))
        name = next(same, own if (own := name_of_plain_scores(log)) not in scores else YOURS)
        scores = {name: plain} | scores
    for name, sides in scores.items():
        rows = np.isfinite(sides.sum(axis=0))
        if votes.count(rows) >= LEAST_VOTES:
            found[name] = Proxy(votes.select(rows), sides[:, rows])
    return found


def proxies(users: Proxy | None, fitted: RewardModels | None) -> dict[str, Proxy]:
    """The user's own comes first."""
    found = {YOURS: users}
    if fitted and (models := fitted.holdout).log.votes >= LEAST_VOTES:
        found[FITTED] = Proxy(models.log, models.full.rewards)
        found[SURFACE] = Proxy(models.log, models.surface.rewards) if models.surface else None
    return {name: proxy for name, proxy in found.items() if proxy}
