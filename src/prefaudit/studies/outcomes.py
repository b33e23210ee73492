"""What one simulated campaign cost, and what it bought."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from prefaudit.simulator.campaign import Record
from prefaudit.stats.metric import Metric, Quantity, Unit
from prefaudit.studies.labels import Labels
from prefaudit.studies.trained_model import trained_model_scores


@dataclass(frozen=True)
class Outcome:
    label: str
    unit: Unit
    meaning: str
    better: int = 0
    """1 where more is better and -1 where less is, for those that can decide a comparison."""
    quantity: Quantity | None = None

    def metric(
        self, value: float, low: float | None = None, high: float | None = None, se: float | None = None
    ) -> Metric:
        return Metric(self.label, self.unit, value, low, high, se, quantity=self.quantity)


OUTCOMES = {
    "accuracy": Outcome(
        "Reward-model accuracy", "share", "New pairs that it puts in the order of the true objective.", 1
    ),
    "best_of_n": Outcome(
        "True gain under best-of-n", "log_odds", "True quality of its pick, over that of a random pick.", 1
    ),
    "spearman": Outcome("Reward's rank correlation", "number", "Spearman's, with true quality.", 1),
    "vote_accuracy": Outcome(
        "Accuracy on ideal votes", "share", "Those of an annotator with sharpness 1, no bias and no ties.", 1
    ),
    "brier": Outcome("Brier score on ideal votes", "number", "Lower is better.", -1),
    "calibration": Outcome("Calibration slope on ideal votes", "number", "Below 1 is overconfident."),
    "slope": Outcome("Slope of reward on true quality", "number", "Of the least-squares line."),
    "kendall": Outcome("Leaderboard's rank correlation", "number", "Arena only: Kendall's, with true quality.", 1),
    "score_error": Outcome(
        "Leaderboard's error", "number", "Arena only: root-mean-square miss of the items' true quality.", -1
    ),
    "spent": Outcome("Money spent", "amount", "In the budget's currency.", quantity="money"),
    "days": Outcome(
        "Time taken", "amount", "Until the last vote, or the deadline. Files give it in days.", quantity="day"
    ),
    "votes": Outcome(
        "Votes delivered",
        "count",
        "With controls; without tests and work that was thrown out. A task with several questions is one.",
    ),
    "pairs": Outcome("Pairs labelled", "count", "Without controls."),
    "agreement": Outcome("Agreement", "share", "Of two annotators who both pick a side on one pair."),
    "tie_share": Outcome("Ties", "share", 'Of votes on ordinary pairs, with any "Both bad".'),
    "both_bad_share": Outcome('"Both bad"', "share", "Of votes on ordinary pairs, where the form offers it."),
    "skips": Outcome("Tasks skipped", "count", "Where the form allows it."),
    "position_bias": Outcome("Position bias in the labels", "log_odds", "For the left side, at equal true quality."),
    "length_bias": Outcome("Length bias in the labels", "log_odds", "Per SD of log length, at equal true quality."),
    "careless_share": Outcome("Votes by careless annotators", "share", "Spammers, side-clickers and contrarians."),
    "honest_removed": Outcome("Honest annotators removed", "amount", "By the test or a firing rule."),
    "careless_removed": Outcome("Careless annotators removed", "amount", "By the test or a firing rule."),
}
OF_THE_FORM = {"both_bad_share": "both_bad", "skips": "skip"}
"""Outcomes that only some forms have, and the key that offers each."""


def measure(record: Record) -> dict[str, float]:
    """Every outcome; NaN for one that this campaign cannot show."""
    removed = [person.traits.conduct for person in record.annotators if person.was_dismissed]
    found: dict[str, Any] = {
        "spent": record.spent,
        "days": record.days,
        "votes": len(record.votes),
        "careless_share": np.mean([vote.annotator.traits.conduct != "honest" for vote in record.votes]),
        "honest_removed": removed.count("honest"),
        "careless_removed": len(removed) - removed.count("honest"),
    }
    form = record.scenario.form
    if form.skip:
        found["skips"] = sum(person.skips for person in record.annotators)
    if (labels := Labels(record)).votes:
        if form.both_bad:
            found["both_bad_share"] = np.mean([vote.winner == "both_bad" for vote in labels.votes])
        found |= labels.consensus() | labels.biases() | labels.leaderboard() | trained_model_scores(labels)
    return {name: float(found.get(name, math.nan)) for name in OUTCOMES}
