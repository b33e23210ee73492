import numpy as np
import pytest
from campaigns import record, scenario

from prefaudit.studies.labels import Labels
from prefaudit.studies.trained_model import train, trained_model_scores

SHARP_GRADES = {"form__scale": 7, "form__assumptions__grade_noise": 0, "form__habits__grade_margin": 2}


def test_a_three_point_campaign_trains_on_wins_alone():
    assert train(Labels(record(scenario(budget=300)))).outcomes.grades is None


@pytest.mark.slow
@pytest.mark.parametrize("ties", ["drop", "half"])
def test_a_model_trained_on_grades_is_nearer_the_truth_than_one_trained_on_the_same_wins(ties):
    source, gains = scenario({"tie_rate": 0.1}, budget=1500, votes_per_pair=1), []
    for seed in range(12):
        labels = Labels(record(source, seed, training__ties=ties, **SHARP_GRADES))
        graded = trained_model_scores(labels)["spearman"]
        for vote in labels.votes:
            vote.grade = min(vote.grade, 1)
        gains.append(graded - trained_model_scores(labels)["spearman"])
    assert np.mean(gains) > 0
