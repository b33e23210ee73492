import pytest
from planted import recovers

import prefaudit


def test_quickstart_plants_five_effects_and_recovers_position_and_length(quickstart):
    effects = quickstart.planted
    assert all(effects[name].planted.value > 0 for name in ("position", "length", "repeats", "controls", "groups"))
    for name in ("position", "length"):
        assert name in quickstart.flags
        assert recovers(effects[name].found, effects[name].planted.value, at_worst=0.35)
    for name in ("repeats", "controls"):
        assert effects[name].found.value == effects[name].planted.value


@pytest.mark.own_seed
def test_clean_as_shipped_flags_nothing():
    assert prefaudit.audit(prefaudit.simulate("clean")).flags == []


def test_position_bias_is_found():
    report = prefaudit.audit(prefaudit.simulate("position-bias"))
    assert report.flags == ["position"]
    assert report.planted["position"].planted.value == pytest.approx(0.35)
    assert recovers(report.findings["position"].metrics["effect"], 0.35, at_worst=0.3)


@pytest.mark.parametrize(
    ("scenario", "audit"),
    [
        ("length-bias", "length"),
        ("two-tastes", "groups"),
        ("spammers", "annotators"),
        # Caught on nine seeds in ten, among which must be the one that it is shipped with.
        pytest.param("cycles", "cycles", marks=pytest.mark.own_seed),
        ("thin-bridge", "graph"),
        ("overconfident", "calibration"),
    ],
)
def test_a_fault_scenario_is_caught_by_its_own_audit(scenario, audit):
    assert prefaudit.audit(prefaudit.simulate(scenario), only=audit).flags == [audit]


def test_the_stock_phrase_is_flagged_and_named():
    report = prefaudit.audit(prefaudit.simulate("stock-phrase", overrides={"protocol.budget": 900}), only="phrases")
    assert report.flags == ["phrases"]
    assert "What a great question" in report.findings["phrases"].summary
    assert report.planted["phrases"].planted.value == 1


@pytest.mark.slow
def test_goodhart_is_caught_and_the_truth_falls_with_it():
    report = prefaudit.audit(prefaudit.simulate("goodhart", overrides={"protocol.budget": 4500}), only="goodhart")
    truth = {n: gain.value for n, gain in report.truth.best_of_n["your scores"]}
    assert report.flags == ["goodhart"]
    assert truth[256] < 0 < truth[4]
    assert recovers(report.findings["goodhart"].metrics["final_gain"], truth[256], at_worst=1.2)


def test_true_scores_reach_the_bayes_limits():
    simulation = prefaudit.simulate("overconfident", overrides={"reward_model.scale": 1})
    rows = prefaudit.audit(simulation, only="calibration").truth.models
    yours, fitted = ({name: metric.value for name, metric in row.metrics.items()} for row in rows[:2])
    assert yours["accuracy"] == pytest.approx(yours["bayes_ceiling"], abs=0.02)
    assert yours["brier"] == pytest.approx(yours["brier_floor"], abs=0.008)
    assert (yours["spearman"], yours["affine_slope"]) == pytest.approx((1, 1))
    assert 0.6 < fitted["spearman"] < 0.7**0.5
