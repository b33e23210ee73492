"""What one simulated campaign cost, and what it bought."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import kendalltau

from prefaudit.audits.finding import Metric, Unit
from prefaudit.models import bradley_terry
from prefaudit.models.comparisons import Comparisons
from prefaudit.models.content_features import difference
from prefaudit.models.logistic import fit_logistic
from prefaudit.simulator.annotators import Vote
from prefaudit.simulator.campaign import Record
from prefaudit.simulator.responses import Pair
from prefaudit.studies.trained_model import Responses, scores_against_truth, train
from prefaudit.votes.arrays import Floats, first_rows, joint_codes, sum_by

_WEAK_PRIOR_SD = 5.0


@dataclass(frozen=True)
class Outcome:
    label: str
    unit: Unit
    meaning: str
    better: int = 0
    """1 where more is better and -1 where less is, for those that can decide a comparison."""

    def metric(self, value: float) -> Metric:
        return Metric(self.label, self.unit, value)


OUTCOMES = {
    "accuracy": Outcome(
        "Reward-model accuracy", "share", "New pairs that it puts in the order of the true objective.", 1
    ),
    "best_of_n": Outcome(
        "True gain under best-of-n", "log_odds", "True quality of its pick, over that of a random pick.", 1
    ),
    "spearman": Outcome("Rank correlation with the truth", "number", "Spearman's, over new responses.", 1),
    "vote_accuracy": Outcome(
        "Accuracy on an ideal annotator's votes", "share", "One with no bias, no ties and sharpness 1.", 1
    ),
    "brier": Outcome("Brier score on those votes", "number", "Lower is better.", -1),
    "calibration": Outcome("Calibration slope on those votes", "number", "Below 1 is overconfident."),
    "slope": Outcome("Slope of reward on true quality", "number", "Of the least-squares line."),
    "kendall": Outcome("Leaderboard's rank correlation", "number", "Arena only: Kendall's, with true quality.", 1),
    "score_error": Outcome(
        "Leaderboard's error", "number", "Arena only: root-mean-square miss of the items' true quality.", -1
    ),
    "spent": Outcome("Money spent", "number", "In the budget's currency."),
    "days": Outcome("Days", "number", "Until the last vote, or the deadline."),
    "votes": Outcome("Votes delivered", "count", "With controls; without tests and work that was thrown out."),
    "pairs": Outcome("Pairs labelled", "count", "Without controls."),
    "agreement": Outcome("Agreement", "share", "Of two annotators who both pick a side on one pair."),
    "tie_share": Outcome("Ties", "share", "Of votes on ordinary pairs."),
    "position_bias": Outcome("Position bias in the labels", "log_odds", "For the left side, at equal true quality."),
    "length_bias": Outcome("Length bias in the labels", "log_odds", "Per SD of log length, at equal true quality."),
    "careless_share": Outcome("Votes by careless annotators", "share", "Spammers, side-clickers and contrarians."),
    "honest_removed": Outcome("Honest annotators removed", "number", "By the test or a firing rule."),
    "careless_removed": Outcome("Careless annotators removed", "number", "By the test or a firing rule."),
}


def measure(record: Record) -> dict[str, float]:
    """Every outcome; NaN for one that this campaign cannot show."""
    removed = [person.traits.conduct for person in record.annotators if person.status not in ("stayed", "left")]
    found: dict[str, Any] = {
        "spent": record.spent,
        "days": record.days,
        "votes": len(record.votes),
        "careless_share": np.mean([vote.annotator.traits.conduct != "honest" for vote in record.votes]),
        "honest_removed": removed.count("honest"),
        "careless_removed": len(removed) - removed.count("honest"),
    }
    if work := [vote for vote in record.votes if vote.task.kind in ("ordinary", "repeat")]:
        found |= _of_the_work(work, record)
    return {name: float(found.get(name, math.nan)) for name in OUTCOMES}


def _of_the_work(votes: list[Vote], record: Record) -> dict[str, float]:
    scenario = record.scenario
    question = joint_codes(np.array([vote.task.question.number for vote in votes]))
    pairs = [votes[row].task.question.pair for row in first_rows(question)]
    credit = np.array([vote.credit(vote.task.question.pair[0]) for vote in votes])
    answers = (credit[:, None] == np.array([1.0, 0.0, 0.5])).astype(float)
    counts = sum_by(question, answers)
    responses = Responses.of(pairs, record.world.features, scenario.world)
    design = difference(responses.features)

    wins, losses = (counts[:, :2] + counts[:, 2:] * (0.5 if scenario.training.ties == "half" else 0.0)).T
    weights = train(design, wins, losses, len(record.world.item_quality), scenario.training.penalty)
    found = scores_against_truth(weights, record)

    first_is_left = np.array([1.0 if vote.task.left is vote.task.question.pair[0] else -1.0 for vote in votes])
    length = design[:, [-1]].toarray()[:, 0]
    covariates = np.column_stack([first_is_left, length[question], difference(responses.quality)[question]])
    decisive = credit != 0.5
    if decisive.any():
        bias = fit_logistic(covariates[decisive], credit[decisive], np.ones(decisive.sum()), _WEAK_PRIOR_SD)
        found |= {"position_bias": bias[0], "length_bias": bias[1] if length.any() else math.nan}

    first_time = np.array([vote.task.kind == "ordinary" for vote in votes])
    found |= _agreement(sum_by(question, answers[:, :2] * first_time[:, None]))
    return found | _leaderboard(pairs, counts, record) | {"pairs": len(pairs), "tie_share": 1 - decisive.mean()}


def _agreement(sides: Floats) -> dict[str, float]:
    decisive = sides.sum(axis=1)
    compared = decisive @ (decisive - 1)
    return {"agreement": (sides * (sides - 1)).sum() / compared} if compared else {}


def _leaderboard(pairs: list[Pair], counts: Floats, record: Record) -> dict[str, float]:
    truth = np.array(list(record.world.item_quality.values()))
    if not len(truth):
        return {}
    place, size = {name: number for number, name in enumerate(record.world.item_quality)}, len(truth)
    first, second = np.array([(place[first.item], place[second.item]) for first, second in pairs]).T
    # Each item also wins once and loses once against an average one, so that every score is finite.
    votes = Comparisons(
        np.append(first, np.arange(size)),
        np.append(second, np.full(size, size)),
        np.vstack([counts, np.tile([1.0, 1.0, 0.0], (size, 1))]),
        np.empty((len(pairs) + size, 0)),
        size + 1,
    )
    scores = bradley_terry.fit(votes).scores[:size].round(9)
    found = {"score_error": float(np.std(scores - truth))}
    return found | ({"kendall": kendalltau(scores, truth).statistic} if np.ptp(scores) and np.ptp(truth) else {})
