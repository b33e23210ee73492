import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import prefaudit
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.schema import FormAssumptions, FormHabits
from prefaudit.studies.fit import check
from prefaudit.studies.fit.arms import pilot_with_arms
from prefaudit.studies.fit.criteria import fit_criteria
from prefaudit.studies.fit.form import PilotForm, fit_form, fit_skips
from prefaudit.studies.fit.grades import fit_grades, grades_of
from prefaudit.studies.fit.origins import with_known
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.studies.fit.posterior import Posterior
from prefaudit.studies.fit.ranges import FORM_RANGES
from prefaudit.studies.fit.voting import VotingModel
from prefaudit.studies.form_values import FormValue
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import Provenance


def pilot(form, votes=400, **group):
    panel = [{"workload_sd": 0.5, "size": 30} | group]
    world = {"items": 6, "prompts": 40}
    return prefaudit.simulate(
        {"version": 2, "world": world, "form": form, "annotators": panel, "protocol": {"budget": 0.3 * votes}}
    )


def recognised(votes):
    log = VoteLog(votes)
    main = log.apart(log.equals("criterion", "overall")) if log.has("criterion") else log
    return PilotForm.of(log, PilotLog.of(main))


@pytest.mark.parametrize(
    "form",
    [{}, {"scale": 2}, {"scale": 4, "both_bad": True}, {"scale": 7, "skip": True, "criteria": ["Tone", "facts"]}],
)
def test_the_form_is_recognised(form):
    simulation = pilot(form)
    assert recognised(simulation.votes).form == simulation.scenario.form


def test_only_the_order_of_strengths_counts_and_a_finer_scale_is_merged():
    votes = pilot({"scale": 5}).votes
    in_words = votes.assign(strength=votes["strength"].replace({"2": "3"}))
    assert (grades_of(VoteLog(in_words)) == votes["strength"].astype(int)).all()
    assert recognised(votes.assign(strength="strong")).form.scale == 3
    fine = votes.assign(strength=(np.arange(len(votes)) % 12 + 1).astype(str))
    assert (recognised(fine).form.scale, "merged" in recognised(fine).notes["scale"]) == (7, True)
    grades = pd.Series(grades_of(VoteLog(fine)))[fine["winner"] != "tie"]
    assert grades.groupby(fine["strength"].astype(int)).max().is_monotonic_increasing
    assert grades.value_counts(normalize=True).between(0.2, 0.45).all()


def test_a_question_that_other_people_answered_is_not_on_the_form():
    votes = pilot({"criteria": ["tone", "facts"]}).votes
    votes["annotator"] = votes["annotator"].mask(votes["criterion"] == "facts", "checker")
    log = VoteLog(votes)
    assert PilotForm.of(log, PilotLog.of(fit_criteria(log, None, 0).votes)).form.criteria == ["tone"]


def test_the_gradient_with_both_bad_is_that_of_the_density():
    model = VotingModel(pilot_with_arms(VoteLog(pilot({"both_bad": True}, spammers=0.2).votes))[0])
    rng = np.random.default_rng(0)
    at = model.start + rng.normal(0, 0.5, len(model.start))
    assert "both_bad_slope" in model.evaluate(at).states
    for step in 1e-6 * rng.normal(size=(5, len(at))):
        change = model.evaluate(at + step).log_density - model.evaluate(at - step).log_density
        assert change == pytest.approx(2 * step @ model.evaluate(at).gradient, rel=1e-3, abs=1e-8)


@pytest.mark.parametrize(("sd", "noise"), [(0.2, 1.2), (0.8, 0.5)])
@pytest.mark.slow
def test_given_the_true_odds_the_use_of_the_scale_comes_back(sd, noise):
    habits = {"grade_sd": sd, "grade_margin": 2.0, "middle_grade": 3.0}
    simulation = pilot({"scale": 7, "habits": habits, "assumptions": {"grade_noise": noise}}, 4000, spammers=0)
    log = PilotLog.of(VoteLog(simulation.votes))
    odds = simulation.truth.votes["log_odds"].to_numpy()[None, log.used]
    draws = fit_grades(log, Posterior({}, np.ones(30), odds[0], odds[0], odds), np.random.default_rng(0))
    for name, planted in (habits | {"grade_noise": noise}).items():
        assert abs(draws[name].mean() - planted) < 4 * draws[name].std() < 1.2 * max(planted, 1), name


@pytest.mark.slow
def test_grades_that_are_only_each_persons_habit_are_not_taken_for_evidence():
    simulation = pilot({"scale": 5}, 1500, spammers=0)
    votes = simulation.votes.assign(strength=np.where(simulation.votes["annotator"] < "crowd-15", "1", "2"))
    log = PilotLog.of(VoteLog(votes))
    odds = simulation.truth.votes["log_odds"].to_numpy()[None, log.used]
    _, values = fit_form(log.log, log.log, log, Posterior({}, np.ones(30), odds[0], odds[0], odds), 0)
    assert values["form.habits.grade_sd"].low > 1.5


def test_skips_come_back_with_or_without_who_skipped():
    rng = np.random.default_rng(0)
    skips = rng.negative_binomial(60, 1 - expit(rng.normal(-2.5, 0.9, 100)))
    names = [f"w{number}" for number in range(100)]
    table = pd.DataFrame({"left": "a", "right": "b", "winner": "left", "annotator": np.repeat(names, 60)})

    def fitted(by_name):
        log = VoteLog(Provenance(skipped={"labelled skip": int(skips.sum())}, skips=by_name).attach(table.copy()))
        return fit_skips(log, PilotLog(log), np.ones(100), rng)

    draws = fitted(dict(zip(names, skips.tolist(), strict=True)))
    assert np.median(draws["skip_rate"]) == pytest.approx(expit(-2.5), abs=0.03)
    assert np.median(draws["skip_sd"]) == pytest.approx(0.9, abs=0.35)
    (pooled,) = fitted({}).values()
    assert np.median(pooled) == pytest.approx(skips.sum() / (skips.sum() + 6000), abs=0.002)


@pytest.mark.slow
def test_a_fitted_scenario_has_the_pilots_form_and_matches_its_shares(tmp_path, monkeypatch):
    monkeypatch.setattr(check, "CAMPAIGNS", 10)
    monkeypatch.setattr("prefaudit.studies.fit.posterior.DRAWS", 70)
    monkeypatch.setattr("prefaudit.studies.fit.workloads._ROUNDS", (20, 30))
    habits = {"both_bad_rate": 0.35, "skip_rate": 0.12, "grade_margin": 1.5}
    form = {"scale": 7, "both_bad": True, "skip": True, "criteria": ["<Tone>"], "habits": habits}
    report = prefaudit.fit(pilot(form, 1500, seconds=20, tie_rate=0.2).votes, jobs=1)
    planted = {f"form.habits.{name}": value for name, value in habits.items()} | {"annotators.0.tie_rate": 0.2}
    for key, value in (planted | {"annotators.0.seconds": 20}).items():
        found = report.values[key]
        assert abs(found.value - value) < max(1.5 * (found.high - found.low), 0.1 * value) < 3 * value, key
    shares = [report.checks[f"{name}_share"] for name in ("both_bad", "skip", "top_grade", "middle_grade")]
    assert all(abs(each.real.value - each.simulated.value) < 0.15 for each in shares)
    assert "<Tone>" not in report.save(tmp_path / "fitted.yaml").read_text()
    assert open_scenario(tmp_path / "fitted.yaml").form == report.scenario.form
    assert report.values["form.assumptions.point_time"].origin == "assumed"


def varied_in(*forms, **settings):
    settings = {"protocol.pay_per_hour": 20} | settings
    arms = [with_known(open_scenario({"version": 2, "form": form}, settings), settings) for form in forms]
    return {each.key.rpartition(".")[2]: each.others for each in FormValue.all_in(arms)}


def test_compare_varies_what_the_forms_bring_into_play_and_nobody_has_settled():
    three, five = {}, {"scale": 5}
    assert varied_in(three, three) == {}
    assert varied_in(three, five).keys() == {"point_time", "grade_noise", "grade_margin", "grade_sd"}
    assert "point_time" not in varied_in(five, five)
    assert "point_time" not in varied_in(three, five, **{"protocol.pay_per_hour": None})
    assert "point_time" not in varied_in(three, five, **{"form.assumptions.point_time": 0.03})
    assert "point_time" not in varied_in(three, five | {"assumptions": {"point_time": 0.05}})
    intervals = {"form.assumptions.grade_noise": [0.3, 0.8, 1.1], "form.habits.grade_margin": [2, 3, 4]}
    fitted = varied_in(three, five | {"assumptions": {"grade_noise": 0.8}}, pilot={"intervals": intervals})
    assert (fitted["grade_noise"], "grade_margin" in fitted) == ([0.3, 1.1], False)


def test_each_range_is_round_its_default():
    defaults = FormHabits().model_dump() | FormAssumptions().model_dump()
    for key, span in FORM_RANGES.items():
        assert span.least < span.assumed[0] == defaults[key.rpartition(".")[2]] < span.most


@pytest.mark.slow
def test_a_lead_that_hangs_on_a_forms_time_names_no_winner():
    """The long form's money buys 2.5 times the votes at the assumed time, and a tenth fewer at the longest."""

    def arm(name, budget, criteria):
        protocol = {"budget": budget, "pay_per_hour": 20, "votes_per_pair": 1}
        form = {"criteria": list("abcdefghij")[:criteria]}
        return {"version": 2, "name": name, "world": {"kind": "rlhf"}, "protocol": protocol, "form": form}

    report = prefaudit.compare(arm("long", 300, 10), arm("plain", 30, 0), test_assumptions=False, jobs=1)
    assert report.winner is None
    assert "hangs on question_time, which no pilot has measured" in report.headline
    assert "What is assumed about the form" in report.to_html()
