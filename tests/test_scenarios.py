import pytest

import prefaudit


def test_quickstart_plants_five_effects_and_recovers_position_and_length(quickstart):
    effects = quickstart.planted
    assert all(effects[name].planted.value > 0 for name in ("position", "length", "repeats", "controls", "groups"))
    for name in ("position", "length"):
        assert name in quickstart.flags
        assert not effects[name].found.excludes(effects[name].planted.value)
    for name in ("repeats", "controls"):
        assert effects[name].found.value == effects[name].planted.value


def test_clean_flags_nothing():
    assert prefaudit.audit(prefaudit.simulate("clean")).flags == []


def test_position_bias_is_found():
    report = prefaudit.audit(prefaudit.simulate("position-bias"))
    assert report.flags == ["position"]
    assert report.planted["position"].planted.value == pytest.approx(0.35)
    assert not report.findings["position"].metrics["effect"].excludes(0.35)


@pytest.mark.parametrize(
    ("scenario", "audit"),
    [
        ("length-bias", "length"),
        ("two-tastes", "groups"),
        ("spammers", "annotators"),
        ("cycles", "cycles"),
        ("thin-bridge", "graph"),
        ("overconfident", "calibration"),
    ],
)
def test_a_fault_scenario_is_caught_by_its_own_audit(scenario, audit):
    assert prefaudit.audit(prefaudit.simulate(scenario), only=audit).flags == [audit]


def test_goodhart_is_caught_and_the_truth_falls_with_it():
    report = prefaudit.audit(prefaudit.simulate("goodhart"), only="goodhart")
    truth = {n: gain.value for n, gain in report.truth.best_of_n["your scores"]}
    assert report.flags == ["goodhart"]
    assert truth[256] < 0 < truth[4]
    assert abs(report.findings["goodhart"].metrics["final_gain"].value - truth[256]) < 0.5


def test_true_scores_reach_the_bayes_limits():
    simulation = prefaudit.simulate("overconfident", overrides={"reward_model.scale": 1})
    rows = prefaudit.audit(simulation, only="calibration").truth.models
    yours, fitted = ({name: metric.value for name, metric in row.metrics.items()} for row in rows[:2])
    assert yours["accuracy"] == pytest.approx(yours["bayes_ceiling"], abs=0.02)
    assert yours["brier"] == pytest.approx(yours["brier_floor"], abs=0.008)
    assert (yours["spearman"], yours["affine_slope"]) == pytest.approx((1, 1))
    assert 0.6 < fitted["spearman"] < 0.7**0.5
