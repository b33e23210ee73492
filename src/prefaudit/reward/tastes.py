"""Annotators' tastes, as weights on items or features, and how sets of annotators differ in them.

Being noisier than the rest, or leaning to one side, is no taste. Both are regressed out of the features first.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtr, stdtr

from prefaudit.reward import content_features
from prefaudit.reward.logistic import fit_logistic
from prefaudit.reward.options import RewardOptions
from prefaudit.reward.ridge import difference
from prefaudit.reward.surface_features import surface_features
from prefaudit.stats.estimate import Z_95
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes, sum_by
from prefaudit.votes.log import VoteLog, linked_groups

MOST_ITEMS = 200
_MOST_WORDS = 100
_PRIOR_SD = 3.0
_PERMUTATIONS = 1999


@dataclass(frozen=True)
class Side:
    """One set of annotators' own fit."""

    weights: Floats
    covariance: Floats
    """Clustered by annotator."""
    seen: Mask
    """Which items and features it met."""


class Tastes:
    """From decisive votes. The first `items` of `names` are items; the rest are features."""

    def __init__(self, log: VoteLog, options: RewardOptions, *, with_items: bool) -> None:
        self.log = log
        self.names, self.items, self._design = taste_design(log, options, with_items=with_items)
        self.annotators = int(log.annotator.max()) + 1
        self.votes = np.bincount(log.annotator, log.weight)
        self.nameless = log.nameless_annotator[first_rows(log.annotator)]
        if not self.names:
            return
        self.pooled = fit_logistic(self._design, log.left_credit, log.weight, _PRIOR_SD)
        self._log_odds = self._design @ self.pooled
        p = expit(self._log_odds)
        self._curvature = p * (1 - p)
        # Within a pair, whatever the features miss cancels, and with it any effect of who was sent which pairs.
        self._residual = log.left_credit - p
        if log.knows_responses:
            self._residual = self._centred_within_pairs(self._residual)
        side_habit = np.zeros(len(log)) if log.equals("display_order", "unknown").any() else np.ones(len(log))
        self._nuisance = np.column_stack([side_habit, self._log_odds, np.sinh(np.clip(self._log_odds, -4, 4))])

    def _centred_within_pairs(self, residual: Floats) -> Floats:
        log, pair = self.log, self.log.response_pair
        turn = np.where(log.first_is_left, 1.0, -1.0)
        votes = np.bincount(pair, log.weight)
        if log.weight[votes[pair] > log.weight].sum() < log.votes / 2:
            return residual
        return residual - turn * (np.bincount(pair, log.weight * turn * residual) / votes)[pair]

    def _by_annotator(self, values: Floats, rows: Mask | slice = slice(None)) -> Floats:
        """Each annotator's sum of `values` times the features."""
        who = self.log.annotator[rows]
        adder = sparse.csr_array((values, (who, np.arange(len(who)))), shape=(self.annotators, len(who)))
        return (adder @ self._design[rows]).toarray()

    def _gram(self, weight: Floats, rows: Mask | slice = slice(None)) -> Floats:
        return (self._design[rows].T @ (sparse.diags_array(weight) @ self._design[rows])).toarray()

    def _explained(self, nuisance: Floats, weight: Floats) -> tuple[Floats, Floats]:
        """The features' cross-products with the nuisances, and their regression on them."""
        cross = self._design.T @ (nuisance * weight[:, None])
        return cross, np.linalg.pinv(nuisance.T @ (nuisance * weight[:, None]), rcond=1e-8, hermitian=True) @ cross.T

    def profiles(self, *, keep_scale: bool = False) -> Floats:
        """Each annotator's score vector under the pooled fit, in standard units."""
        nuisance = self._nuisance[:, :1] if keep_scale else self._nuisance
        weighted, information = self.log.weight * self._residual, self.log.weight * self._curvature
        cross, regression = self._explained(nuisance, information)
        scores = self._by_annotator(weighted) - sum_by(self.log.annotator, nuisance * weighted[:, None]) @ regression
        spread = np.maximum(self._design.power(2).T @ information, 1e-12)
        # A log's only feature cannot be told from sharpness, and what is left of it is rounding.
        return scores * (spread - (cross * regression.T).sum(axis=1) > 1e-6 * spread) / np.sqrt(spread)

    def along(self, places: Floats) -> Floats:
        """A fit in which weights vary with each annotator's place on an axis.

        Its rows are each vote's log-odds at the mean place, their slope in units that make it typically one, and the
        log-odds at the voter's own place.
        """
        places = ((places - places.mean()) / places.std())[self.log.annotator]
        design = sparse.hstack([self._design, sparse.diags_array(places) @ self._design], format="csr")
        weights = fit_logistic(design, self.log.left_credit, self.log.weight, _PRIOR_SD)
        centre, slope = (self._design @ half for half in np.split(weights, 2))
        return np.array([centre, slope / math.sqrt(np.average(slope**2, weights=self.log.weight)), design @ weights])

    def permutation_test(self, members: list[Mask], pool: Ints) -> tuple[float, Floats]:
        """The largest Welch ratio of any set against the rest, with annotators shuffled within pools.

        Returns the p-value and each set's ratio.
        """
        # Heavy annotators count for more, up to a point.
        profiles = self.profiles() / (self.votes + np.median(self.votes))[:, None]
        profiles -= (sum_by(pool, profiles) / np.bincount(pool)[:, None])[pool]
        rng = np.random.default_rng(0)
        shuffles = np.empty((_PERMUTATIONS + 1, self.annotators), dtype=np.int64)
        order = np.lexsort((self.nameless, pool))
        shuffles[:, order] = order[np.argsort(pool[order] + rng.random(shuffles.shape), axis=1)]
        shuffles[0] = np.arange(self.annotators)
        ratios = np.array([_welch_ratio(member[shuffles].astype(float), profiles) for member in members])
        largest = ratios.max(axis=0)
        return float(np.mean(largest >= largest[0] * (1 - 1e-9))), ratios[:, 0]

    def opposition(self, member: Mask) -> float:
        """The p-value that these annotators vote against the pooled model, which is not just being noisier."""
        backing = np.bincount(self.log.annotator, self.log.weight * self._log_odds * (self.log.left_credit - 0.5))
        values = (backing / (self.votes + np.median(self.votes)))[member]
        se = values.std(ddof=1) / math.sqrt(len(values))
        return float(stdtr(len(values) - 1, values.mean() / max(se, 1e-12)))

    def fit(self, member: Mask) -> Side:
        rows = member[self.log.annotator]
        credit, weight = self.log.left_credit[rows], self.log.weight[rows]
        weights = fit_logistic(self._design[rows], credit, weight, _PRIOR_SD)
        p = expit(self._design[rows] @ weights)
        bread = np.linalg.inv(self._gram(weight * p * (1 - p), rows) + np.eye(len(weights)) / _PRIOR_SD**2)
        # Dividing by the share of votes left stands in for the jackknife's `H - H_g`.
        rest = np.maximum(1 - self.votes[member] / self.votes[member].sum(), 1e-3)
        influence = self._by_annotator(weight * (credit - p), rows)[member] @ bread / rest[:, None]
        return Side(
            weights,
            influence.T @ influence * (member.sum() - 1) / member.sum(),
            abs(self._design[rows]).sum(axis=0) > 0,
        )

    def distance(self, one: Side, other: Side, *, keep_scale: bool) -> tuple[float, float, float]:
        """The root-mean-square difference in win probability on this log's pairs, less noise: value, low, high."""
        # The slope between the two sides' predictions, so that large differences are not overstated.
        mine, theirs = self._design @ one.weights, self._design @ other.weights + 1e-6
        # A side has no taste for an item that it never met.
        unmet = ~(one.seen & other.seen) & (np.arange(len(self.names)) < self.items)
        votes = self.log.weight * (abs(self._design) @ unmet.astype(float) == 0)
        weight = votes * ((expit(mine) - expit(theirs)) / (mine - theirs)) ** 2 / max(votes.sum(), 1)
        metric = self._gram(weight)
        if not keep_scale:
            cross, regression = self._explained(self._nuisance[:, :2], weight)
            metric = metric - cross @ regression
        gap, noise = one.weights - other.weights, metric @ (one.covariance + other.covariance)
        square, by_chance = gap @ metric @ gap - np.trace(noise), 2 * np.trace(noise @ noise)
        margin = Z_95 * math.sqrt(max(by_chance, 4 * gap @ noise @ metric @ gap - by_chance, 0))
        value, low, high = (math.sqrt(max(0.0, end)) for end in (square, square - margin, max(square, 0) + margin))
        return value, low, high

    def partially_pooled(self, sides: list[Side]) -> tuple[list[Floats], float]:
        """Offsets `d ~ N(0, tau^2)` from a common centre, each shrunk by `I / (I + 1 / tau^2)`. Also returns tau."""
        weights = np.array([side.weights for side in sides])
        variances = np.maximum([np.diag(side.covariance) for side in sides], 1e-12)
        tau_squared = max(0.0, float(np.mean(weights.var(axis=0, ddof=1)) - variances.mean()))
        centre = np.average(weights, axis=0, weights=1 / (variances + tau_squared))
        return list(centre + (weights - centre) * tau_squared / (tau_squared + variances)), math.sqrt(tau_squared)

    def contrasts(self) -> tuple[list[tuple[int, int | None]], Floats]:
        """What two sets can disagree on: each pair of items, and each feature."""
        first, second = np.triu_indices(self.items, k=1)
        identity = np.eye(len(self.names))
        subjects = [
            *zip(first.tolist(), second.tolist(), strict=True),
            *((i, None) for i in range(self.items, len(self.names))),
        ]
        return subjects, np.vstack([identity[first] - identity[second], identity[self.items :]])

    def pools(self) -> Ints:
        """Annotators who mostly worked on the same subset, or on a set of prompts that no one else saw."""
        log = self.log
        linked = linked_groups(log.annotator, self.annotators + log.prompt)[: self.annotators]
        subsets = sparse.csr_array((log.weight, (log.annotator, log.codes("subset"))))
        return joint_codes(linked, subsets.argmax(axis=1))


def differences(one: Side, other: Side, contrasts: Floats) -> Floats:
    """The p-value that the two sets differ on each contrast."""
    variance = ((contrasts @ (one.covariance + other.covariance)) * contrasts).sum(axis=1)
    return 2 * ndtr(-np.abs(contrasts @ (one.weights - other.weights)) / np.sqrt(np.maximum(variance, 1e-12)))


def _welch_ratio(member: Floats, profiles: Floats) -> Floats:
    """For each row of memberships: the squared difference of mean profiles over its estimated variance."""
    squares, inside = np.square(profiles).sum(axis=1), member @ profiles
    means, variance = [], 0.0
    for total, square, size in (
        (inside, member @ squares, member[0].sum()),
        (profiles.sum(axis=0) - inside, (1 - member) @ squares, (1 - member[0]).sum()),
    ):
        means.append(total / size)
        variance = variance + (square / size - np.square(means[-1]).sum(axis=1)) / (size - 1)
    return np.square(means[0] - means[1]).sum(axis=1) / np.maximum(variance, 1e-300)


def taste_design(log: VoteLog, options: RewardOptions, *, with_items: bool) -> tuple[list[str], int, Any]:
    """The names of what a taste may be about, how many of them are items, and left minus right for each vote."""
    names: list[str] = []
    blocks = [sparse.csr_array((2 * len(log), 0))]
    if with_items:
        busiest = np.sort(np.argsort(-np.bincount(log.items.ravel()), kind="stable")[:MOST_ITEMS])
        names += list(log.item_names[busiest])
        blocks.append(content_features.item_indicators(log)[:, busiest])
    items = len(names)
    # Where each item is one response, its features say nothing that its own weight does not.
    if not with_items or log.responses.max() >= len(log.item_names):
        columns = content_features.numeric_columns(log, options.content[:_MOST_WORDS])
        for table in (surface_features(log, options.surface), columns):
            names += list(table)
            blocks.append(sparse.csr_array(table.to_numpy(float)))
    if not with_items and log.has("left_text"):
        words, present = content_features.common_words(log, _MOST_WORDS)
        names += [f'the word "{word}"' for word in words]
        blocks.append(present)
    return names, items, difference(sparse.hstack(blocks, format="csr"))
