"""A greedy search for votes without which a rival passes the leader.

Votes are dropped in order of their influence on the gap between the two, as in Huang, Shen, Wei and Broderick (2025),
"Dropping just a handful of preferences can change top large language model rankings". Here the model is fitted again
along the way, since influences change as votes go.
"""

from dataclasses import dataclass, replace

import numpy as np

from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.information import Information
from prefaudit.ranking.laplacian import MOST_DENSE_ITEMS
from prefaudit.votes.arrays import Floats, Ints

LEVEL = 1e-6
"""Scores this close are equal."""
_CREDIT, _IS_TIE = np.array([1, 0, 0.5]), np.array([0, 0, 1])
_TOL, _MAX_ITER, _MOST_ROUNDS = 1e-4, 12, 100
_SHARE_AT_ONCE = 0.6
_MOST_RIVALS = 5
_MOST_ROWS_REFITTED = 20_000
_MANY_ITEMS = 50


@dataclass(frozen=True)
class Contest:
    """Between the leader and one rival. Votes are counted by row of `votes` and by outcome."""

    fit: Fit
    votes: Comparisons
    ties: str
    pair: Ints
    handicap: float
    """What the leader has beyond the fit's gap, as from grades."""
    is_local: bool
    """Whether only the pair's own scores may move, which is nearly so in a large log."""

    def votes_to_drop(self, most: float) -> Floats | None:
        """None if the search would take more than `most`."""
        rows = np.arange(len(self.votes.left))
        if self.is_local:
            rows = rows[np.isin(self.votes.left, self.pair) | np.isin(self.votes.right, self.pair)]
        if (found := replace(self, votes=self.votes.take(rows))._search(most)) is None:
            return None
        dropped = np.zeros(self.votes.counts.shape)
        dropped[rows] = found
        return dropped

    def _search(self, most: float) -> Floats | None:
        dropped, free = np.zeros(self.votes.counts.shape), self.votes.counts * [1, 1, self.ties != "drop"]
        state, limit = self._refit(self.fit, dropped), np.inf
        for _ in range(_MOST_ROUNDS):
            if state is None:
                return None
            fit, direction = state
            influence = self._influence(fit, direction)
            batch = _most_influential(influence, free, _SHARE_AT_ONCE * self._lead(fit), limit)
            size = batch.sum()
            # Influence grows as votes go: between two items alone, by a factor of up to 1 + lead.
            rest = self._lead(fit) * size / max((batch * influence).sum(), 1e-300)
            if not size or dropped.sum() + max(1, rest / (2 + abs(self._lead(fit))) - 1) > most:
                return None
            after = self._refit(fit, dropped + batch)
            is_past = after is not None and self._lead(after[0]) < -LEVEL
            if size > 1 and (after is None or is_past):
                limit = size // 2
            elif is_past:
                return dropped + batch
            elif after is None:  # without this vote some item has no score
                free, limit = free * (batch == 0), np.inf
            else:
                state, dropped, free = after, dropped + batch, free - batch
        return None

    def _lead(self, fit: Fit) -> float:
        return float(fit.scores[self.pair] @ [1, -1]) + self.handicap

    def _influence(self, fit: Fit, direction: Floats) -> Floats:
        """How much one vote of each kind adds to the lead, to first order."""
        p_left, _, p_tie = fit.probabilities(fit.gaps(self.votes))
        influence = (_CREDIT - (p_left + p_tie / 2)[:, None]) * fit.at(direction).gaps(self.votes)[:, None]
        return influence + (_IS_TIE - p_tie[:, None]) * direction[-1] if fit.has_ties else influence

    def _refit(self, fit: Fit, dropped: Floats) -> tuple[Fit, Floats] | None:
        """Newton's method from a fit nearby, or None if it diverges. Also gives the covariances with the lead."""
        votes = replace(self.votes, counts=self.votes.counts - dropped).under(self.ties)
        columns = np.zeros((len(fit.parameters), 2))
        columns[self.pair, 1] = 1, -1
        for _ in range(_MAX_ITER):
            columns[:, 0], information = fit.derivatives(votes)
            try:
                step, direction = self._solve(information, columns).T
            except np.linalg.LinAlgError:
                return None
            length = np.abs(step).max()
            if not np.isfinite(length):
                return None
            fit = fit.at(fit.parameters + step / max(1, length))
            if length < _TOL:
                return fit, direction
        return None

    def _solve(self, information: Information, columns: Floats) -> Floats:
        if not self.is_local:
            return information.solve(columns)
        solution = np.zeros_like(columns)
        solution[self.pair, [0, 1]] = 1
        block = information.times(solution)[self.pair]
        solution[self.pair] = np.linalg.solve(block, columns[self.pair])
        return solution


def _most_influential(influence: Floats, free: Floats, target: float, limit: float) -> Floats:
    """As many votes as add up to `target`, but at least one and at most `limit`."""
    cells = np.flatnonzero((free > 0) & (influence > 1e-12))
    cells = cells[np.argsort(-influence.flat[cells].round(12), kind="stable")]
    each, counts = influence.flat[cells], free.flat[cells]
    size = np.interp(target, np.append(0, (each * counts).cumsum()), np.append(0, counts.cumsum()))
    batch = np.zeros(free.shape)
    batch.flat[cells] = np.clip(np.clip(np.floor(size), 1, limit) - (counts.cumsum() - counts), 0, counts)
    return batch


def contests(fit: Fit, votes: Comparisons, ties: str, scores: Floats, order: Ints) -> list[Contest]:
    """With the rivals that seem easiest, the easiest first. `order` has one component's items, from the leader down.

    An item far below can be easier than the runner-up, if each of its votes counts for more.
    """
    leader, rivals = order[0], order[1:]
    is_local = votes.items > MOST_DENSE_ITEMS or (votes.items > _MANY_ITEMS and len(votes.left) > _MOST_ROWS_REFITTED)
    _, information = fit.derivatives(votes.under(ties))
    if is_local:
        variance = 1 / np.minimum(information.items.degree[leader], information.items.degree[rivals])
    else:
        contrasts = np.zeros((len(fit.parameters), len(rivals)))
        contrasts[leader], contrasts[rivals, np.arange(len(rivals))] = 1, -1
        variance = (contrasts * information.solve(contrasts)).sum(axis=0)
    easiest = rivals[np.argsort(((scores[leader] - scores[rivals]) / variance).round(9), kind="stable")[:_MOST_RIVALS]]
    extra = scores - fit.scores
    return [
        Contest(fit, votes, ties, np.array([leader, rival]), extra[leader] - extra[rival], is_local)
        for rival in dict.fromkeys([*easiest, rivals[0]])
    ]
