import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm

import prefaudit
from prefaudit.simulator.scenario_file import validate
from prefaudit.studies.blind_spots import planting
from prefaudit.studies.blind_spots.faults import FAULTS
from prefaudit.studies.blind_spots.stand_in import StandIn
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.votes.log import VoteLog

PANEL = {"size": 30, "workload_sd": 0.3, "shift_hours": 24, "spammers": 0, "tie_rate": 0, "position_bias": 1}
SOURCE = {"version": 2, "annotators": [PANEL], "protocol": {"budget": 360, "gold": 0.1, "twins": 0.1}}


@pytest.fixture(autouse=True)
def _few_logs(monkeypatch):
    monkeypatch.setattr(planting, "CLEAN_LOGS", 10)
    monkeypatch.setattr(planting, "PLANTED_LOGS", 10)


@pytest.mark.slow
def test_the_smallest_position_bias_is_what_a_power_formula_gives(rough_fit):
    flat = {"world": {"kind": "rlhf", "response_sd": 0}, "protocol": {"budget": 360}}
    votes = prefaudit.simulate(SOURCE | flat).votes
    report = prefaudit.audit(votes, only=["position", "cycles", "calibration"], blind_spots=True, jobs=1)
    found = report.to_dict()["blind_spots"]
    needed = (norm.isf(0.05 / 15 / 2) + norm.ppf(0.8)) * report.findings["position"].metrics["effect"].se
    assert 0.6 * needed < found["faults"]["position"]["smallest"] < 1.8 * needed
    # The log's own bias is large, and must not pass into the clean votes.
    assert found["false_flags"]["position"] <= 1
    assert found["faults"]["cycles"]["smallest"] is None
    assert "no left_score" in found["faults"]["overconfidence"]["finding"]
    assert "Blind spots" in report.to_html()


def test_a_benchmark_reveals_the_kind_of_bias_that_it_flags(rough_fit, data):
    votes = prefaudit.read_votes(data / "llmbar/natural.csv")
    report = prefaudit.audit(votes, only=["position"], blind_spots=True, jobs=1)
    assert report.flags == ["position"]
    assert "(left wins " in report.blind_spots.limits["position"].finding
    assert report.blind_spots.limits["position"].smallest


def test_a_tiny_log_reveals_nothing_and_says_that_its_noise_is_assumed():
    votes = prefaudit.simulate(SOURCE, overrides={"protocol.budget": 12}).votes
    spots = prefaudit.audit(votes, only=["position"], blind_spots=True, jobs=1).blind_spots
    assert spots.limits["position"].finding.startswith("Not even")
    assert "assumed" in spots.method


def test_the_design_is_kept_and_what_is_planted_is_in_the_votes():
    votes = prefaudit.simulate(SOURCE | {"reward_model": {}}, overrides={"protocol.budget": 1500}).votes
    stand_in = StandIn.of(PilotLog.of(VoteLog(votes)), {})
    keys = FAULTS["position"].keys(0.5) | FAULTS["length"].keys(0.3) | {"world.response_sd": 0, "world.item_sd": 0}
    again = stand_in.voted(validate(stand_in.clean.model_dump(), keys)).table
    design = ["time", "gold", "padded", "left_length"]
    for name in ("left", "right", "annotator", "prompt"):
        assert (pd.factorize(again[name])[0] == pd.factorize(votes[name])[0]).all()
    pd.testing.assert_frame_equal(again[design], votes[design])
    work = again[again["gold"].isna()]
    length = np.log(work["left_length"] / work["right_length"]).to_numpy() / 0.4
    fit = sm.Logit((work["winner"] == "left").to_numpy(float), sm.add_constant(length)).fit(disp=0)
    assert (np.abs(fit.params - [0.5, 0.3]) < 4 * fit.bse).all()
    assert (again["winner"] == again["gold"])[again["gold"].notna()].mean() > 0.95


@pytest.mark.parametrize("name", [name for name in FAULTS if name not in ("position", "fatigue")])
def test_each_fault_at_its_largest_is_caught_in_a_good_design(name):
    source = SOURCE | {"reward_model": {}, "world": {"items": 6, "prompts": 400}}
    source["annotators"] = [PANEL | {"name": group, "size": 15} for group in "ab"]
    votes = prefaudit.simulate(source, overrides={"protocol.budget": 1800, "protocol.gold": 0.2}).votes
    stand_in, fault = StandIn.of(PilotLog.of(VoteLog(votes)), {}), FAULTS[name]
    scenario = validate(stand_in.clean.model_dump(), fault.keys(fault.sizes[-1]))
    assert prefaudit.audit(stand_in.voted(scenario), only=[fault.audit]).flags == [fault.audit]
