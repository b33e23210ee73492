"""Named sets of annotators, each against the rest: whether their tastes differ, by how much, and on what."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from prefaudit.audits.bias.groups.disagreement import disagreement
from prefaudit.audits.core.decision import SMALL_PANEL, DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.errors import NotMeasurable
from prefaudit.reward.tastes import Side, Tastes, differences
from prefaudit.stats.estimate import Z_95
from prefaudit.stats.multiplicity import SUGGESTIVE, discoveries
from prefaudit.votes.arrays import Floats, Mask

LEAST_MEMBERS = 3
SHARE_PAIRS = "Give the groups some pairs in common."
_MOST_REVERSALS = 100


@dataclass(frozen=True)
class Reversal:
    """A pair of items, or a feature, whose sign differs between a group and the rest."""

    subjects: list[str]
    weights: list[tuple[float, float]]
    """The group's and then the rest's, each with its margin."""


@dataclass(frozen=True)
class TasteDifference:
    """One test's result, for the group that stands out most in it."""

    group: str
    p_value: float
    distance: tuple[float, float, float]
    """The typical difference in a pair's win probability, and its interval."""


@dataclass(frozen=True)
class DifferenceInWeights(TasteDifference):
    permutation_p: float
    tau: float
    """The standard deviation of the groups' offsets."""
    correlation: float | None
    pooled: dict[str, Floats]
    """Each group's weights, partially pooled."""
    reversals: int
    surviving: int
    clearest: list[Reversal]


class GroupComparison:
    def __init__(self, tastes: Tastes, groups: dict[str, Mask]) -> None:
        self.tastes, self.groups = tastes, groups
        self.is_of_two = len(groups) == 2 and bool(np.logical_xor(*groups.values()).all())
        self._tested = tested = dict(list(groups.items())[1:]) if self.is_of_two else groups
        self._pool = pool = tastes.pools()
        if not any(0 < member[pool == at].mean() < 1 for member in tested.values() for at in np.unique(pool[member])):
            raise NotMeasurable(
                "The groups worked on separate prompts, so their tastes cannot be compared.",
                SHARE_PAIRS,
                takes_labelling=True,
            )
        self.on_pairs = _on_shared_pairs(tastes, tested) if tastes.log.knows_responses else None
        if not (tastes.names or self.on_pairs):
            raise NotMeasurable(
                "The groups share too few pairs, and the log has no texts or features.",
                SHARE_PAIRS,
                takes_labelling=True,
            )
        self.in_weights = cache(self._in_weights)

    @cached_property
    def _opposition(self) -> dict[str, float]:
        return {name: self.tastes.opposition(member) for name, member in self.groups.items()}

    @property
    def opposition_p(self) -> float:
        """That some group votes against the pooled model.

        This looks like negative noise, which the permutation test allows for and so misses.
        """
        return min(1.0, min(self._opposition.values()) * len(self.groups))

    def _in_weights(self, is_opposed: bool) -> DifferenceInWeights:
        tastes, groups, tested = self.tastes, self.groups, self._tested
        permutation_p, ratios = tastes.permutation_test(list(tested.values()), self._pool)
        contrary = min(self._opposition, key=self._opposition.__getitem__)
        name = contrary if is_opposed and contrary in tested else list(tested)[int(np.argmax(ratios))]
        sides = {group: tastes.fit(member) for group, member in groups.items()}
        own, rest = sides[name], tastes.fit(~groups[name])
        pooled, tau = tastes.partially_pooled(list(sides.values()) if len(sides) > 1 else [own, rest])
        one, other = (side.weights[: tastes.items or None] for side in (own, rest))
        # Allowing for noise would take away all of a difference in a log's only feature, and leave a certain zero.
        keep_scale = is_opposed or len(tastes.names) == 1
        return DifferenceInWeights(
            name,
            min(1.0, permutation_p / 0.75, self.opposition_p / 0.25),
            tastes.distance(own, rest, keep_scale=keep_scale),
            permutation_p,
            tau,
            np.corrcoef(one, other)[0, 1] if min(np.ptp(one), np.ptp(other)) > 0 and len(one) > 2 else None,
            dict(zip(sides if len(sides) > 1 else [name, "the rest"], pooled, strict=True)),
            *_reversals(tastes, own, rest),
        )


def _reversals(tastes: Tastes, own: Side, rest: Side) -> tuple[int, int, list[Reversal]]:
    """How many there are, how many survive testing, and the clearest of those."""
    subjects, contrasts = tastes.contrasts()
    reverses = (contrasts @ own.weights) * (contrasts @ rest.weights) < 0
    reverses &= np.abs(contrasts) @ ~(own.seen & rest.seen) == 0
    p_values = differences(own, rest, contrasts)
    surviving = np.flatnonzero(reverses & discoveries(p_values, 0.05))

    def weight(side: Side, contrast: Floats) -> tuple[float, float]:
        return float(contrast @ side.weights), Z_95 * abs(float(contrast @ side.covariance @ contrast)) ** 0.5

    clearest = [
        Reversal(
            [tastes.names[index] for index in subjects[i] if index is not None],
            [weight(side, contrasts[i]) for side in (own, rest)],
        )
        for i in surviving[np.argsort(p_values[surviving], kind="stable")][:_MOST_REVERSALS]
    ]
    return int(reverses.sum()), len(surviving), clearest


def _on_shared_pairs(tastes: Tastes, tested: dict[str, Mask]) -> TasteDifference | None:
    results = []
    for name, member in tested.items():
        if found := disagreement(tastes.log, member):
            estimate, distance = found
            p_value = min(1.0, len(tested) * estimate.p_value() / 2) if estimate.value > 0 else 1.0
            results.append(TasteDifference(name, p_value, tuple(distance)))
    return min(results, key=lambda difference: difference.p_value, default=None)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    comparison: GroupComparison
    deciding: TasteDifference
    in_weights: DifferenceInWeights | None


def decide_on(comparison: GroupComparison, rule: DecisionRule) -> Decision:
    tastes, on_pairs = comparison.tastes, comparison.on_pairs
    in_weights = comparison.in_weights(comparison.opposition_p < rule.alpha / 4) if tastes.names else None
    tests = [test for test in (in_weights, on_pairs) if test]
    for test in tests:
        if test.p_value < rule.alpha / len(tests) and test.distance[0] >= rule.threshold:
            return Decision("flag", comparison, test, in_weights)
    most = rule.limit(*in_weights.distance[::2]) if in_weights else np.inf
    is_ruled_out = most < rule.threshold and tastes.annotators > SMALL_PANEL
    is_clear = is_ruled_out and not (on_pairs and on_pairs.p_value < SUGGESTIVE)
    return Decision("clear" if is_clear else "inconclusive", comparison, tests[0], in_weights)
