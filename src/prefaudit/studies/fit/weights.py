"""How much each criterion counts in the overall vote.

Regressing a person's overall vote on their other votes goes wrong twice. Noise in a criterion's votes shrinks its
weight, and a person who likes a response tends to like it on every question. So only the votes of different annotators
on one pair are set against each other. Each vote is taken for a normal variable cut in three, and the covariances of
those variables are found from the votes' own, as for a polychoric correlation. They are the covariances of what the
annotators share, free of anyone's noise. The weights are the standardised regression on them, with length held equal.

Draws come from a Bayesian bootstrap over prompts, so they describe these annotators and not others like them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.stats import norm

from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes, sum_by
from prefaudit.votes.log import VoteLog

LEAST_PAIRS, LEAST_PROMPTS = 50, 20
_DRAWS = 1000
_MOST_CLUSTERS = 500
_CONSENSUS_Z = 3.0
"""The standard errors by which agreement must beat chance. A weight is divided by it, so it has to be well clear."""
_MOST_SINGULAR = 0.025
_ANGLES = np.linspace(-1.55, 1.55, 311)


class NotIdentified(Exception):
    """The message says what the log lacks."""


@dataclass(frozen=True)
class WeightDraws:
    is_reliable: Mask
    """For each criterion: whether annotators agree on it. The other fields have only those."""
    weights: Floats
    """A row for each draw: the SDs of overall quality that an SD of the criterion adds."""
    rest: Floats
    """The SD of what they leave unexplained, on that scale."""
    correlations: Floats
    pairs: int


def fit_weights(log: VoteLog, questions: list[Mask], rng: np.random.Generator) -> WeightDraws:
    """`questions` has the rows that answer each, with the overall one first."""
    answers = _Answers.of(log, questions)
    covariances = answers.covariances(rng)
    own = np.diagonal(covariances, axis1=1, axis2=2)
    is_reliable = own.mean(axis=0) > _CONSENSUS_Z * own.std(axis=0) + 1e-9
    if not is_reliable[0] or not is_reliable[1:].any():
        which = "the criteria" if is_reliable[0] else "the overall question"
        raise NotIdentified(f"annotators are not shown to agree on {which} more than by chance")
    sds = np.sqrt(np.maximum(own[:, is_reliable], 1e-9))
    correlations = covariances[:, is_reliable][:, :, is_reliable] / sds[:, :, None] / sds[:, None]
    among, with_overall = correlations[:, 1:, 1:], correlations[:, 1:, 0]
    if np.mean(np.linalg.eigvalsh(among)[:, 0] < 1e-6) > _MOST_SINGULAR:
        raise NotIdentified("the criteria go together too closely for so few pairs to tell them apart")
    weights = (np.linalg.pinv(among) @ with_overall[..., None])[..., 0]
    # Noise inflates the explained share, once in the pilot and once more in a draw from it.
    explained = (weights * with_overall).sum(axis=1)
    rest = np.sqrt(np.clip(1 - explained + 2 * (np.median(explained) - explained[0]), 0, 1))
    return WeightDraws(is_reliable[1:], weights, rest, np.median(among, axis=0), distinct(answers.pair))


@dataclass(frozen=True, eq=False)
class _Answers:
    """A row for each annotator and pair, and a column for each question."""

    score: Floats
    """1 if the pair's first response won and -1 if it lost, less the lean to a side. 0 where there is no answer."""
    answered: Floats
    pair: Ints
    cluster: Ints
    length_gap: Floats
    cuts: Floats
    """For each question: how far from 0 a standard normal variable lies as rarely as a side is picked."""

    @classmethod
    def of(cls, whole: VoteLog, questions: list[Mask]) -> "_Answers":
        # Without the criterion, the votes on a pair share a code whichever question they answer.
        log = VoteLog(whole.table.drop(columns="criterion"))
        if not log.has("annotator") or not log.knows_responses:
            raise NotIdentified("the log does not say who voted, or on which responses")
        rows = ~log.identical & (~log.by_judge | log.by_judge.all())
        for asks in questions:
            rows[asks] &= np.isin(np.flatnonzero(asks), log.apart(asks).ordinary.numbering)
        log, question, size = log.select(rows), np.argmax(questions, axis=0)[rows], len(questions)

        cell = log.annotator_and_pair
        cells = first_rows(cell)
        vote, side = 2 * log.left_credit - 1, np.where(log.first_is_left, 1.0, -1.0)
        asked = np.maximum(np.bincount(question, minlength=size), 1)
        # Where a pair is always shown one way round, a lean to a side would pass for agreement.
        lean = np.bincount(question, vote * log.shown, size) / asked
        score = side * (vote - lean[question] * log.shown)
        place, shape = cell * size + question, (len(cells), size)
        times = np.bincount(place, minlength=len(cells) * size).reshape(shape)
        scores = np.bincount(place, score, times.size).reshape(shape) / np.maximum(times, 1)
        left, right = np.log(np.maximum(log.numbers("length"), 1))
        return cls(
            scores,
            (times > 0).astype(float),
            log.response_pair[cells],
            (log.prompt if log.has("prompt") else log.response_pair)[cells],
            np.nan_to_num(side * (left - right))[cells],
            norm.isf(np.maximum(np.bincount(question, log.decisive, size) / asked, 1e-6) / 2),
        )

    def covariances(self, rng: np.random.Generator) -> Floats:
        """By draw, question and question. The first draw is the pilot as it is."""
        people = np.bincount(self.pair)
        is_met = self._between_people(self.answered, self.pair, np.ones(len(people))) > 0
        # Each pair counts in proportion to its annotators, and not to their square.
        weight, cluster = 1 / np.maximum(people - 1, 1), joint_codes(self.cluster) % _MOST_CLUSTERS
        products, counts = (self._between_people(each, cluster, weight) for each in (self.score, self.answered))
        self._require_overlap(is_met.sum(axis=0), (counts > 1e-9).sum(axis=0))
        shares = rng.exponential(size=(_DRAWS, len(counts)))
        shares[0] = 1
        moments = np.tensordot(shares, products, 1) / np.tensordot(shares, counts, 1)
        for one, other in np.ndindex(*moments.shape[1:]):
            moments[:, one, other] = _latent(moments[:, one, other], *self.cuts[[one, other]].tolist())
        gap = self.length_gap[:, None]
        along, squares, number = (
            shares @ sum_by(cluster, each) for each in (self.score * gap, self.answered * gap**2, self.answered)
        )
        with_length = along / np.sqrt(np.maximum(squares * number, 1e-12)) / (2 * norm.pdf(self.cuts))
        return moments - with_length[:, :, None] * with_length[:, None]

    def _between_people(self, values: Floats, codes: Ints, weight: Floats) -> Floats:
        """By code, question and question: the sum of products of two annotators' values on one pair."""
        others = (sum_by(self.pair, values)[self.pair] - values) * weight[self.pair, None]
        return np.stack([sum_by(codes, column[:, None] * others) for column in values.T], axis=1)

    @staticmethod
    def _require_overlap(pairs: Ints, prompts: Ints) -> None:
        if np.diagonal(pairs).min(initial=LEAST_PAIRS) < LEAST_PAIRS:
            raise NotIdentified(
                f"to tell a criterion from the noise in its votes, each question needs {LEAST_PAIRS} pairs on which "
                "two annotators answered it"
            )
        if pairs.min() < LEAST_PAIRS:
            raise NotIdentified(f"every two questions need {LEAST_PAIRS} pairs in common, and were asked of others")
        if prompts.min() < LEAST_PROMPTS:
            raise NotIdentified(f"the pairs that two annotators saw come from fewer than {LEAST_PROMPTS} prompts")


def _latent(moments: Floats, one: float, other: float) -> Floats:
    """The correlations of two normal variables that, cut at plus and minus these points, have these mean products.

    The mean product's slope in the correlation is the joint density summed over the four corners. With the correlation
    written as a sine, that has no pole.
    """
    correlations = np.sin(_ANGLES)
    corners = one**2 + other**2 + 2 * one * other * np.outer([-1, 1], correlations)
    slopes = np.exp(-corners / (2 * np.cos(_ANGLES) ** 2)).sum(axis=0) / np.pi
    products = cumulative_trapezoid(slopes, _ANGLES, initial=0)
    return np.interp(moments, products - products[len(products) // 2], correlations)
