"""How much more often the side with some mark, such as a phrase, wins than its length would predict.

Thousands of marks are tested at once, by score tests against one logistic regression on length.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, ndtr, stdtr

from prefaudit.reward.curves import curves, curves_of_gaps
from prefaudit.reward.logistic import fit_logistic
from prefaudit.reward.ridge import compact, difference
from prefaudit.reward.surface_features import standardised
from prefaudit.stats.estimate import Estimate, margin_of_error
from prefaudit.stats.length import log_lengths
from prefaudit.votes.arrays import Floats, Ints
from prefaudit.votes.clusters import by_prompt
from prefaudit.votes.log import VoteLog, linked_groups

_PRIOR_SD = 3.0
_VOTES_FOR_CURVES = 1000
_SPREAD_FOR_CURVES = 0.25
"""In log length. Among replies of much the same length, a curve would single out those that a phrase made longer."""
_RAREST_SIDE = 0.1
"""Where one side wins less often, the sides were sorted by the outcome."""
_FEWEST_PROMPTS = 5
_LEAST_LEFT_OVER = 0.01
"""A mark of which the baseline leaves less than this share unexplained cannot be told from it."""


def prompt_units(log: VoteLog) -> Ints:
    """Prompts or, where there are few, sets of responses that meet no others."""
    return log.prompt if by_prompt(log) else linked_groups(*log.responses)[log.responses[0]]


@dataclass(frozen=True)
class Gains:
    """In points of win share, with an entry for each mark."""

    value: Floats
    by_pair: Floats
    """The standard error if pairs were independent and the mark had no effect: a short run of wins cannot fool it."""
    by_prompt: Floats
    df: Floats
    share: Floats
    """Of the votes, those where one side has the mark and the other has not."""

    def __getitem__(self, mark: int) -> Estimate:
        return Estimate(*(float(each[mark]) for each in (self.value, self.by_pair, self.by_prompt, self.df)))

    @cached_property
    def p_values(self) -> Floats:
        distance = -np.abs(self.value)
        return 2 * np.maximum(ndtr(distance / self.by_pair), stdtr(self.df, distance / self.by_prompt))

    @property
    def z(self) -> Floats:
        return self.value / np.maximum(self.by_pair, self.by_prompt)

    @property
    def margins(self) -> Floats:
        return margin_of_error(self.by_prompt, self.df, self.by_pair)


class Baseline:
    """What length, the side and any `others` predict of a log's decisive votes, or of a model's `picks` among them."""

    def __init__(
        self,
        log: VoteLog,
        others: Any = None,
        picks: Floats | None = None,
        lengths: Floats | None = None,
        *,
        by_side: bool = True,
    ) -> None:
        self.log, self.units = log, prompt_units(log)
        self.left_credit = credit = log.left_credit if picks is None else picks
        sizes = log_lengths(log) if lengths is None else np.log1p(lengths)
        length = standardised({"length": sizes}, len(log))
        gap = difference(length.to_numpy(float))
        blocks = [np.zeros((len(log), 1)), gap, np.sign(gap)]
        if log.votes >= _VOTES_FOR_CURVES and not length.empty and np.nanstd(sizes) >= _SPREAD_FOR_CURVES:
            blocks += [difference(curves(length)), difference(curves_of_gaps(length))]
        if by_side and abs(np.average(credit, weights=log.weight) - 0.5) < 0.5 - _RAREST_SIDE:
            blocks.append(log.shown[:, None].astype(float))
        blocks += [] if others is None else [others]
        self._design = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        self.log_odds = self._design @ fit_logistic(compact(self._design), credit, log.weight, _PRIOR_SD)
        chance = expit(self.log_odds)
        self.residual, self.variance = log.weight * (credit - chance), log.weight * chance * (1 - chance)
        self._curved = (sparse.diags_array(self.variance) @ self._design).T.tocsr()
        ridge = np.eye(self._design.shape[1]) / _PRIOR_SD**2
        self._inverse = np.linalg.inv((self._curved @ self._design).toarray() + ridge)
        self._by_pair, self._by_prompt = map(self._summed, (log.response_pair, self.units))

    def _summed(self, codes: Ints) -> tuple[Any, Any, Any, Floats]:
        """Matrices that sum the residuals and the votes of each cluster; the clusters' scores, and their products."""
        residuals, votes = (
            sparse.csr_array((values, (codes, np.arange(len(codes))))) for values in (self.residual, self.log.weight)
        )
        scores = (residuals @ self._design).T.tocsr()
        return residuals, votes, scores, (scores @ scores.T).toarray()

    def _regressed(self, marks: Any) -> tuple[Floats, Floats, Floats]:
        """The marks' products with the baseline's terms, their coefficients on those, and their efficient scores."""
        crossed = (self._curved @ marks).toarray()
        projection = self._inverse @ crossed
        return crossed, projection, self.residual @ marks - (self.residual @ self._design) @ projection

    def unexplained(self, mark: Floats) -> Floats:
        return mark - self._design @ (self._inverse @ (self._curved @ mark))

    def scores(self, marks: Any) -> tuple[Floats, Floats]:
        """Each mark's efficient score, and its information."""
        crossed, projection, score = self._regressed(marks)
        return score, self.variance @ marks.power(2) - (crossed * projection).sum(axis=0)

    def gains(self, marks: Any) -> Gains:
        """`marks` has a column for each: 1 where only the left side has it, and -1 where only the right."""
        marks, weight = sparse.csr_array(marks), self.log.weight
        (_, projection, score), held = self._regressed(marks), abs(marks)
        votes = weight @ held
        left_over = votes - ((self._design.T @ (marks * weight[:, None])).toarray() * projection).sum(axis=0)
        is_told = left_over > _LEAST_LEFT_OVER * votes
        left_over, votes = np.where(is_told, left_over, np.inf), np.maximum(votes, 1e-9)

        def squares(residuals: Any, _: Any, scores: Any, products: Floats) -> Floats:
            """Of the clusters' efficient scores, which are never written out: they would fill the matrix."""
            own = residuals @ marks
            crossed = (products @ projection - 2 * (scores @ own).toarray()) * projection
            return own.power(2).sum(axis=0) + crossed.sum(axis=0)

        residuals, counts, scores, _ = self._by_prompt
        sizes = counts @ held
        along = (residuals @ marks).multiply(sizes).sum(axis=0) - ((scores @ sizes).toarray() * projection).sum(axis=0)
        spread, mean = np.maximum(sizes.power(2).sum(axis=0), 1e-18), score / votes
        centred = squares(*self._by_prompt) - 2 * mean * along + mean**2 * spread
        df = np.maximum(votes**2 / spread - 1, 1)
        is_told &= (sizes > 0).sum(axis=0) >= _FEWEST_PROMPTS
        by_pair, by_prompt = (
            np.where(is_told, np.sqrt(np.maximum(variance, 1e-9)) / left_over, np.inf)
            # Two more coin flips, as for any share of wins.
            for variance in (squares(*self._by_pair) + 0.5, centred * (df + 1) / df)
        )
        return Gains(score / left_over, by_pair, by_prompt, df, votes / self.log.votes)

    def gain(self, mark: Floats) -> Gains:
        return self.gains(mark[:, None])
