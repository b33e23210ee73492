"""`reward_model`, from the function and the command."""

import json

import pandas as pd
import panels
import pytest

import prefaudit
from prefaudit import Audit, Finding, InputError

VOTES = panels.pairs(6).assign(winner="A")


def looking_at(seen):
    """An audit that only keeps its context."""
    return Audit(
        id="look",
        title="Look",
        threshold=0.1,
        measure=seen.append,
        decide=lambda measured, rule: "clear",
        describe=lambda measured, verdict, rule: Finding(verdict, "Seen.", "Nothing."),
    )


def test_the_audits_of_every_criterion_get_the_scores_and_the_twins():
    seen, votes = [], pd.concat([VOTES.assign(criterion=name) for name in ("helpful", "safe")])
    models = {"long": lambda prompt, response: len(response), "flat": lambda prompt, response: 0}
    prefaudit.audit(votes, only=["look"], extra=[looking_at(seen)], reward_model=models)
    assert len(seen) == 2
    for context in seen:
        assert (context.log.numbers("score") == context.log.numbers("length")).all()
        assert list(context.probes) == ["long", "flat"]
        assert context.probes["long"]["text"].nunique() == 12


@pytest.mark.parametrize(
    "mistake",
    [
        {"only": ["lenght"]},
        {"thresholds": {"length": 7}},
        {"features": ["absent"]},
        {"estimator": "forest"},
        {"blind_spots": True},
    ],
)
def test_other_mistakes_are_refused_before_any_scoring(mistake):
    calls, votes = [], VOTES.assign(criterion=["helpful", "safe"] * 3)
    with pytest.raises(InputError):
        prefaudit.audit(votes, reward_model=lambda prompt, response: calls.append(response), **mistake)
    assert not calls


def test_the_report_says_what_the_model_did_not_see():
    report = prefaudit.audit(VOTES.assign(prompt=range(6)), only=["position"], reward_model=lambda p, r: 0)
    assert "The prompts are only ids" in json.dumps(report.to_dict())


def test_the_command_names_a_folder_that_is_not_there(cli, write):
    status, _, error = cli("audit", write(VOTES.to_csv(index=False)), "--reward-model", "./runs/best")
    assert status == 2
    assert "'./runs/best' is not a folder" in error
