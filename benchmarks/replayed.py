"""Protocols carried out by drawing a real log's votes without replacement. Arrays have a row for each campaign."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import expit

from prefaudit.reward.surface_features import surface_features
from prefaudit.votes.arrays import Floats, Ints, Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog, linked_groups

MOST_VOTES = 3
"""On one pair. Every protocol draws from the pairs that have so many, so that all of them get the same kind."""
POOL_SHARE = 0.75


@dataclass(frozen=True)
class Protocol:
    votes: int
    extra: int = 0
    selection: Literal["random", "round_robin", "greedy"] = "random"
    fires: bool = False
    """Whoever fails gold is removed, and their work is done again at full pay."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """A row for each pair of responses."""

    credit: Floats
    """Of the first response, in each of the pair's votes, and then NaN."""
    by_failed: Mask
    """Whether that vote is by someone who failed gold."""
    items: Ints
    surface: Floats
    """The first response's features, less the second's."""
    prompt: Ints
    gold_per_vote: float

    @classmethod
    def of(cls, whole: VoteLog) -> "Pairs":
        """Without controls, pairs with one text on both sides, and items that never met the main ones."""
        failed = np.bincount(whole.annotator, whole.gold & (whole.gold_side != 2 * whole.left_credit - 1)) > 0
        group = linked_groups(*whole.items)[whole.items[0]]
        kept = ~whole.gold & ~whole.identical & (group == np.bincount(group).argmax())
        log = whole.select(kept)
        pair, first_is_left = log.response_pair, log.items[0] < log.items[1]
        order, rows = np.argsort(pair, kind="stable"), first_rows(pair)
        place = pair[order], np.arange(len(pair)) - np.searchsorted(pair[order], pair[order])
        credit = np.full((len(rows), place[1].max() + 1), np.nan)
        credit[place] = log.credit_of(first_is_left)[order]
        by_failed = np.zeros(credit.shape, dtype=bool)
        by_failed[place] = failed[whole.annotator[kept]][order]
        left, right = np.split(surface_features(log).to_numpy(float).reshape(2 * len(log), -1), 2)
        surface = np.where(first_is_left[:, None], left - right, right - left)[rows]
        items = np.sort(log.items[:, rows].T, axis=1)
        return cls(credit, by_failed, items, surface, log.prompt[rows], whole.gold.sum() / (~whole.gold).sum())

    @cached_property
    def votes(self) -> Ints:
        return np.isfinite(self.credit).sum(axis=1)

    @cached_property
    def ranking(self) -> "Model":
        eye = np.eye(self.items.max() + 1)
        return Model(eye[self.items[:, 0]] - eye[self.items[:, 1]], np.ones(len(eye)))

    @cached_property
    def reward(self) -> "Model":
        prior_sd = np.append(self.ranking.prior_sd, np.full(self.surface.shape[1], 0.3))
        return Model(np.hstack([self.ranking.design, self.surface]), prior_sd)

    def shuffled(self, pairs: Ints, rng: Generator) -> tuple[Floats, Mask]:
        """`credit` and `by_failed` of these pairs, with each one's votes in a random order."""
        credit = self.credit[pairs]
        order = np.argsort(rng.random(credit.shape) + np.isnan(credit), axis=-1)
        return np.take_along_axis(credit, order, -1), np.take_along_axis(self.by_failed[pairs], order, -1)


class Model:
    """Ridge logistic regression with a tie as half a win, for many campaigns at once. On items, Bradley-Terry."""

    def __init__(self, design: Floats, prior_sd: Floats) -> None:
        self.design, self.prior_sd = design, prior_sd
        self._rows, self.row_of_pair = np.unique(design, axis=0, return_inverse=True)
        self._outer: Any = sparse.csr_array((self._rows[:, :, None] * self._rows[:, None]).reshape(len(self._rows), -1))

    def fit(self, pairs: Ints, wins: Floats, votes: Floats) -> Floats:
        campaigns, size = len(pairs), len(self.prior_sd)
        cell = (self.row_of_pair[pairs] + len(self._rows) * np.arange(campaigns)[:, None]).ravel()
        wins, votes = (
            np.bincount(cell, each.ravel(), campaigns * len(self._rows)).reshape(campaigns, -1)
            for each in (wins, votes)
        )
        weights = np.zeros((campaigns, size))
        for _ in range(50):
            chance = expit(weights @ self._rows.T)
            gradient = (wins - votes * chance) @ self._rows - weights / self.prior_sd**2
            information = ((votes * chance * (1 - chance)) @ self._outer).reshape(campaigns, size, size)
            step = np.linalg.solve(information + np.diag(self.prior_sd**-2), gradient[..., None])[..., 0]
            weights += step
            if np.abs(step).max() < 0.03:
                return weights
        raise RuntimeError("A fit did not converge.")


def take_votes(protocol: Protocol, credit: Floats, by_failed: Mask) -> tuple[Mask, Mask]:
    """Of each pair's votes, in order: those that the protocol pays for, and those that it keeps."""
    usable = np.isfinite(credit) & ~(by_failed & protocol.fires)
    before = np.cumsum(usable, axis=-1) - usable
    first = usable & (before < protocol.votes)
    disagree = np.where(first, credit, 0).max(axis=-1) > np.where(first, credit, 1).min(axis=-1)
    paid = np.isfinite(credit) & (before < (protocol.votes + protocol.extra * disagree)[..., None])
    return paid, paid & usable


class Campaigns:
    """Each deals the pairs into a pool, in a random order, and a held-out part that no protocol can draw from."""

    def __init__(self, pairs: Pairs, among: Mask, campaigns: int, rng: Generator) -> None:
        self._pairs, deep = pairs, np.flatnonzero(among & (pairs.votes >= MOST_VOTES))
        dealt = rng.permuted(np.tile(deep, (campaigns, 1)), axis=1)
        self.pool, rest = np.split(dealt, [round(POOL_SHARE * len(deep))], axis=1)
        self.held_out = np.hstack([rest, np.tile(np.flatnonzero(among & (pairs.votes < MOST_VOTES)), (campaigns, 1))])
        self._votes = pairs.shuffled(self.pool, rng)

    def carry_out(self, protocol: Protocol, budgets: Floats) -> list[tuple[Ints, Floats, Floats]]:
        """Pairs, wins and votes at each budget, in votes, until a pool runs out. Each goes on from the one before."""
        paid, kept = take_votes(protocol, *self._votes)
        cost = paid.sum(axis=-1) * (1 + protocol.fires * self._pairs.gold_per_vote)
        budgets = budgets[budgets <= cost.sum(axis=1).min()]
        wins, votes = np.where(kept, self._votes[0], 0).sum(axis=-1), kept.sum(axis=-1).astype(float)
        if protocol.selection == "greedy":
            order = self._greedy(wins, votes, (budgets / protocol.votes).astype(int))
        elif protocol.selection == "round_robin":
            order = np.argsort(self._queues[1], axis=1, kind="stable")
        else:
            order = np.broadcast_to(np.arange(cost.shape[1]), cost.shape)
        pairs, cost, wins, votes = (np.take_along_axis(each, order, 1) for each in (self.pool, cost, wins, votes))
        bought, results = np.cumsum(cost, axis=1), []
        for budget in budgets:
            afforded = bought <= budget
            end = afforded.sum(axis=1).max()
            results.append((pairs[:, :end], (wins * afforded)[:, :end], (votes * afforded)[:, :end]))
        return results

    @cached_property
    def _queues(self) -> tuple[Ints, Ints]:
        """For each pair of a pool: which two items meet in it, and how many such pairs come before it."""
        meeting = self._pairs.ranking.row_of_pair[self.pool]
        key = joint_codes(np.repeat(np.arange(len(meeting)), meeting.shape[1]), meeting.ravel())
        order, turn = np.argsort(key, kind="stable"), np.empty(len(key), dtype=np.int64)
        turn[order] = np.arange(len(key)) - np.searchsorted(key[order], key[order])
        return meeting, turn.reshape(meeting.shape)

    def _greedy(self, wins: Floats, votes: Floats, round_ends: Ints) -> Ints:
        """The meeting with the largest variance of its gap times p(1 - p). Votes come in only between rounds."""
        model, (meeting, turn), each = self._pairs.ranking, self._queues, np.arange(len(self.pool))
        first, second = self._pairs.items[first_rows(model.row_of_pair)].T
        queue = np.full((len(each), len(first), turn.max() + 2), -1)
        queue[each[:, None], meeting, turn] = np.arange(meeting.shape[1])
        covariance = np.tile(np.diag(model.prior_sd**2), (len(each), 1, 1))
        variance, used = np.full(queue.shape[:2], 2 * model.prior_sd[0] ** 2), np.zeros(queue.shape[:2], dtype=int)
        order = np.zeros((len(each), round_ends[-1]), dtype=np.int64)
        # A trace of noise keeps the items' names from breaking ties.
        is_open = (queue[..., 0] >= 0) * (1 + 1e-9 * queue[..., 0])
        for start, end in zip([0, *round_ends[:-1]], round_ends, strict=True):
            scores = model.fit(*(np.take_along_axis(known, order[:, :start], 1) for known in (self.pool, wins, votes)))
            chance = expit(scores[:, first] - scores[:, second])
            worth = chance * (1 - chance)
            for place in range(start, end):
                best = (variance * worth * is_open).argmax(axis=1)
                order[:, place] = queue[each, best, used[each, best]]
                used[each, best] += 1
                is_open[each, best] *= queue[each, best, used[each, best]] >= 0
                gain = covariance[each, first[best]] - covariance[each, second[best]]
                gain /= np.sqrt(1 / worth[each, best] + variance[each, best])[:, None]
                covariance -= gain[:, :, None] * gain[:, None]
                variance -= (gain[:, first] - gain[:, second]) ** 2
        return order
