"""A campaign's ordinary votes, and what they show beside the truth.

Scores are Bradley and Terry's (1952), and their order is compared with the true one by Kendall's (1938) tau.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import kendalltau

from prefaudit.ranking import bradley_terry
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.reward.logistic import fit_logistic
from prefaudit.simulator.annotators import Vote
from prefaudit.simulator.campaign import Record
from prefaudit.simulator.responses import Pair
from prefaudit.stats.agreement import comparisons
from prefaudit.studies.graded_votes import graded_scores
from prefaudit.votes.arrays import Floats, Ints, first_rows, joint_codes, sum_by

_WEAK_PRIOR_SD = 5.0


@dataclass(frozen=True, eq=False)
class Labels:
    record: Record

    @cached_property
    def votes(self) -> list[Vote]:
        return [vote for vote in self.record.votes if vote.task.kind in ("ordinary", "repeat")]

    @cached_property
    def pairs(self) -> list[Pair]:
        return [self.votes[row].task.question.pair for row in first_rows(self._pair)]

    @cached_property
    def counts(self) -> Floats:
        """For each pair: wins of its first response, losses, and ties."""
        return sum_by(self._pair, self._answers)

    @cached_property
    def _pair(self) -> Ints:
        return joint_codes(np.array([vote.task.question.number for vote in self.votes]))

    @cached_property
    def _answers(self) -> Floats:
        credit = np.array([vote.first_credit for vote in self.votes])
        return (credit[:, None] == np.array([1.0, 0.0, 0.5])).astype(float)

    def consensus(self) -> dict[str, float]:
        first_time = np.array([vote.task.kind == "ordinary" for vote in self.votes])
        own = self._answers[:, :2] * first_time[:, None]
        agreeing, compared = comparisons(own, sum_by(self._pair, own)[self._pair] - own)
        agreement = agreeing.sum() / compared.sum() if compared.any() else math.nan
        return {"pairs": len(self.pairs), "tie_share": self._answers[:, 2].mean(), "agreement": agreement}

    def biases(self) -> dict[str, float]:
        """From a logistic regression of the decisive votes on side, length, true quality and any stock phrase."""
        decisive = self._answers[:, 2] == 0
        if not decisive.any():
            return {}
        side = [-1.0 if vote.task.swapped else 1.0 for vote in self.votes]
        gaps = np.array(
            [(math.log(one.length / other.length), one.quality - other.quality) for one, other in self.pairs]
        )
        covariates = np.column_stack([side, gaps[self._pair] / [self.record.scenario.world.length.spread, 1]])
        if self.record.scenario.world.phrase.share:
            phrase = np.array([one.has_phrase - other.has_phrase for one, other in self.pairs])
            covariates = np.column_stack([covariates, phrase[self._pair]])
        weights = fit_logistic(
            covariates[decisive], self._answers[decisive, 0], np.ones(decisive.sum()), _WEAK_PRIOR_SD
        )
        return {"position_bias": weights[0], "length_bias": weights[1] if gaps[:, 0].any() else math.nan}

    def leaderboard(self) -> dict[str, float]:
        quality = self.record.world.item_quality
        if not quality:
            return {}
        place, size = {name: number for number, name in enumerate(quality)}, len(quality)
        first, second = np.array([(place[one.item], place[other.item]) for one, other in self.pairs]).T
        # Each item also wins once and loses once against an average one, so that every score is finite.
        votes = Comparisons(
            np.append(first, np.arange(size)),
            np.append(second, np.full(size, size)),
            np.vstack([self.counts, np.tile([1.0, 1.0, 0.0], (size, 1))]),
            np.empty((len(first) + size, 0)),
            size + 1,
        )
        scores = graded_scores(bradley_terry.fit(votes), votes, self.votes)[:size].round(9)
        truth = np.array(list(quality.values()))
        varies = np.ptp(scores) and np.ptp(truth)
        return {
            "score_error": float(np.std(scores - truth)),
            "kendall": kendalltau(scores, truth).statistic if varies else math.nan,
            "correlation": np.corrcoef(scores, truth)[0, 1] if varies else math.nan,
        }
