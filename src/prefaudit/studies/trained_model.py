"""The reward model that a campaign's votes would train, scored against the truth on responses it has not seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import spearmanr

from prefaudit.reward.best_of_n import gain_weights
from prefaudit.reward.ridge import Outcomes, RewardModel, difference
from prefaudit.simulator.campaign import stream
from prefaudit.simulator.responses import Pair
from prefaudit.simulator.schema import Scenario, World
from prefaudit.simulator.worlds import WORLDS
from prefaudit.simulator.worlds.source import PairSource
from prefaudit.stats.accuracy import credit
from prefaudit.stats.grades import Grades
from prefaudit.studies.graded_votes import GradedVotes
from prefaudit.studies.labels import Labels
from prefaudit.votes.arrays import Floats, Ints

TEST_PAIRS = 2000
_MOST_PRIOR_SD = 30.0
_STEEPEST = 100.0


@dataclass(frozen=True)
class Responses:
    """The first response of each pair, then each second one."""

    blocks: dict[str, Any]
    """What a reward model can see, in the order in which the audits offer it the same."""
    quality: Floats

    @classmethod
    def of(cls, pairs: Sequence[Pair], source: PairSource, world: World) -> "Responses":
        responses = [pair[side] for side in (0, 1) for pair in pairs]
        columns = np.fromiter(chain.from_iterable(response.features for response in responses), np.int64)
        starts = np.arange(len(responses) + 1) * (len(columns) // len(responses))
        seen = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(responses), source.features))
        seen.sum_duplicates()
        words = source.features - len(source.item_quality)
        length = np.log([[response.length / world.length.median] for response in responses])
        blocks = {"length": sparse.csr_array(length), "items": seen[:, words:], "words": seen[:, :words]}
        if world.phrase.share:
            has_phrase = sparse.csr_array([[float(response.has_phrase)] for response in responses])
            blocks["words"] = sparse.hstack([blocks["words"], has_phrase], format="csr")
        return cls(blocks, np.array([response.quality for response in responses]))


def train(labels: Labels) -> RewardModel:
    """Folds keep a pair's votes together."""
    scenario, pairs = labels.record.scenario, len(labels.counts)
    blocks, penalty = Responses.of(labels.pairs, labels.record.world, scenario.world).blocks, scenario.training.penalty
    model, sides = _untrained(labels, labels.counts, np.arange(pairs))
    for name, block in blocks.items():
        if name == "words" and penalty is not None:
            model = model.with_fixed_block(name, block[sides], 1 / math.sqrt(max(penalty, _MOST_PRIOR_SD**-2)))
        else:
            model = model.with_block(name, block[sides])
    if not (votes := GradedVotes.of(labels.votes)):
        return model
    # A grade is read by its annotator's habits, so the votes on a pair can no longer share a row.
    graded, sides = _untrained(labels, votes.counts, votes.pair, votes.grades)
    for name, scale in model.scales.items():
        graded = graded.with_fixed_block(name, blocks[name][sides], scale)
    graded = graded.with_grades()
    return graded if graded.outcomes.slope else model


def _untrained(labels: Labels, counts: Floats, pair: Ints, grades: Grades | None = None) -> tuple[RewardModel, Ints]:
    """Each entry's wins make one weighted row and its losses another. Also returns those rows' responses."""
    weights = counts[:, :2] + counts[:, 2:] * (0.5 if labels.record.scenario.training.ties == "half" else 0.0)
    entry, is_loss = np.nonzero(weights)
    outcomes = Outcomes(
        np.where(is_loss, 0.0, 1.0), weights[entry, is_loss], pair[entry], grades and grades.take(entry)
    )
    sides = np.append(pair[entry], pair[entry] + len(labels.counts))
    return RewardModel(outcomes, np.ones(len(entry), dtype=bool), is_smooth=True), sides


def trained_model_scores(labels: Labels) -> dict[str, float]:
    scenario = labels.record.scenario
    test = _test_set(scenario.world, scenario.seed)
    # Rounding keeps equal rewards, and equal qualities, equal.
    rewards, quality = train(labels).rewards(test.blocks).round(12), test.quality.round(12)
    predicted, true_gap = difference(rewards), difference(quality)
    chance, forecast = expit(true_gap), expit(predicted)
    scores = {
        "accuracy": np.mean(0.5 + np.sign(predicted) * np.sign(true_gap) / 2),
        "best_of_n": (gain_weights(rewards, [scenario.training.best_of]) @ quality)[0],
        "vote_accuracy": credit(predicted, chance).mean(),
        "brier": np.mean(np.square(forecast - chance) + chance * (1 - chance)),
    }
    if np.ptp(rewards) and np.ptp(quality):
        scores |= {
            "spearman": spearmanr(rewards, quality).statistic,
            "slope": np.cov(rewards, quality)[0, 1] / np.var(quality, ddof=1),
            "calibration": calibration_slope(predicted, chance),
        }
    return scores


def calibration_slope(predicted: Floats, chance: Floats) -> float:
    """What the model's log-odds should be multiplied by."""

    def surplus(slope: float) -> float:
        return float(predicted @ (chance - expit(slope * predicted)))

    return brentq(surplus, -_STEEPEST, _STEEPEST) if surplus(-_STEEPEST) > 0 > surplus(_STEEPEST) else math.nan


@lru_cache(maxsize=32)
def _test_set(world: World, seed: int) -> Responses:
    """It depends on the world alone, so every protocol and guideline sits the same test."""
    scenario = Scenario(world=world, seed=seed)
    source = WORLDS[world.kind](scenario, stream(scenario, "world")).afresh(stream(scenario, "test"))
    return Responses.of([source.next_pair() for _ in range(TEST_PAIRS)], source, world)
