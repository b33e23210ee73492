"""A simulated campaign's votes on a graded scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prefaudit.ranking.bradley_terry import Fit
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.graded import grading
from prefaudit.simulator.annotators import Vote
from prefaudit.stats.grades import Grades
from prefaudit.votes.arrays import Floats, Ints, distinct, joint_codes
from prefaudit.votes.clusters import Clusters
from prefaudit.votes.log import FEW_VOTERS


@dataclass(frozen=True)
class GradedVotes:
    """One entry for each vote."""

    pair: Ints
    counts: Floats
    """Whether the pair's first response won, lost or tied."""
    grades: Grades

    @classmethod
    def of(cls, votes: Sequence[Vote]) -> "GradedVotes | None":
        """None unless some wins have a stronger grade than others."""
        if all(vote.grade <= 1 for vote in votes):
            return None
        credit, strength, number = np.array(
            [(vote.first_credit, vote.grade, vote.task.question.number) for vote in votes]
        ).T
        annotator = pd.factorize(np.array([vote.annotator.name for vote in votes]))[0]
        grades = Grades.of(strength, annotator, 1.0 * (credit != 0.5))
        return cls(joint_codes(number), 1.0 * (credit[:, None] == [1, 0, 0.5]), grades) if grades else None


def graded_scores(fit: Fit, pairs: Comparisons, votes: Sequence[Vote]) -> Floats:
    """The fit's scores, with the grades where they help. `pairs` has a row for each pair, and then any for a prior."""
    if not (graded := GradedVotes.of(votes)):
        return fit.scores
    prior = np.arange(graded.pair.max() + 1, len(pairs.left))
    by_vote = replace(pairs.take(np.append(graded.pair, prior)), counts=np.vstack([graded.counts, pairs.counts[prior]]))
    own, at_end = graded.grades, (0, len(prior))
    grades = Grades(np.pad(own.level, at_end), np.pad(own.annotator, at_end), np.pad(own.weight, at_end))
    ways = {"pair": np.append(graded.pair, prior)}
    if distinct(own.annotator) > FEW_VOTERS:
        ways["annotator"] = np.append(own.annotator, own.annotator.max() + 1 + np.arange(len(prior)))
    shift = grading(fit, by_vote, grades, Clusters(ways)).shift
    return fit.scores if shift is None else fit.scores + shift
