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
