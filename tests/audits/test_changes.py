"""People who change during a campaign. Their rates of error are measured in benchmarks/change_rates.py."""

import itertools

import numpy as np
import pandas as pd
import pytest
from planted import cast, finding, mirrored
from scipy.special import logsumexp

import prefaudit
from prefaudit.audits.annotators.changes import scan
from prefaudit.audits.annotators.changes.forecasts import OF_A_PERSON, SLOPES, log_likelihoods
from prefaudit.audits.annotators.changes.workdays import Workdays
from prefaudit.votes.log import VoteLog

START = pd.Timestamp("2025-05-01")
SEVENTH = START + pd.Timedelta(days=6)


def campaign(seed, skill=lambda who, day, gold: 1.0, *, ease=None, gold=0.2, fixed_teams=False, lean=None, tasks=80):
    """Nine people, in teams of three, work for ten days. `ease` scales the pairs that w0 sees from the seventh."""
    rng = np.random.default_rng(seed)
    day, task, seat = (axis.ravel() for axis in np.indices((10, tasks, 9)))
    who = seat if fixed_teams else rng.random((10 * tasks, 9)).argsort().ravel()
    pair, is_gold = (day * tasks + task) * 3 + seat // 3, task < gold * tasks
    gap = rng.normal(0, 3, 30 * tasks)[pair]
    gap = np.where(is_gold, 4 * np.sign(gap), gap)
    if ease is not None:
        gap = gap * np.where(np.isin(pair, pair[(who == 0) & (day >= 6)]), ease, 1)
    swap = rng.random(len(pair)) < 0.5
    gap = np.where(swap, -gap, gap)
    columns = {"prompt": pair, "left": 2 * pair + swap, "right": 2 * pair + ~swap, "annotator": [f"w{w}" for w in who]}
    return pd.DataFrame(columns).assign(
        winner=cast(rng, gap * skill(who, day, is_gold) + (lean(who, day) if lean else 0)),
        gold=np.where(is_gold, np.where(gap > 0, "left", "right"), None),
        time=START + pd.to_timedelta(day * 1440 + 600 + task, "min"),
    )


def guessing(days, people=(0,)):
    return lambda who, day, gold: 1.0 - (np.isin(who, people) & np.isin(day, days))


def notes(found, table="changed"):
    return {row.name: row.note for row in found.tables.get(table, []) if row.verdict == "flag"}


def test_both_audits_name_someone_who_gives_up_with_the_day_and_the_votes():
    log = campaign(0, guessing(range(6, 10)))
    found = {name: finding(name, log) for name in ("annotators", "controls")}
    after = np.flatnonzero((log.annotator == "w0") & (log.time >= SEVENTH))
    for name, table, reason in (
        ("annotators", "changed", "by careless annotators"),
        ("controls", "annotators", "after a change"),
    ):
        assert found[name].verdict == "flag"
        assert notes(found[name], table) == {"w0": "near chance from 2025-05-07"}
        assert "w0 (near chance from 2025-05-07)" in found[name].summary
        assert found[name].votes[reason].tolist() == after.tolist()
    theirs = log[(log.annotator == "w0") & log.gold.notna()]
    accuracy = (theirs.winner == theirs.gold).groupby(theirs.time >= SEVENTH).mean()
    metrics = found["controls"].tables["annotators"][0].metrics
    assert [metrics[f"gold_accuracy_{when}"].value for when in ("before", "after")] == pytest.approx(accuracy.tolist())


@pytest.mark.parametrize(
    ("days", "left_out", "reason"),
    [(range(2, 10), range(2, 10), "stopped judging"), (range(3), range(3), "before they improved")],
)
def test_export_leaves_out_the_days_of_guessing_and_keeps_the_rest(days, left_out, reason):
    log = campaign(1, guessing(days))
    log = log.assign(prompt="Question " + log.prompt.astype(str), left_text="Reply " + log.left.astype(str))
    removed = prefaudit.export(log.assign(right_text="Reply " + log.right.astype(str))).removed
    removed = removed[removed.reason.str.startswith("by an")]
    assert removed.reason.str.contains(reason).all()
    assert set(removed.annotator) == {"w0"}
    assert len(removed) == 64 * len(left_out)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"skill": guessing(range(6, 10)), "gold": 0, "tasks": 200}, {"w0": "near chance from 2025-05-07"}),
        ({"skill": guessing(range(3, 7))}, {"w0": "near chance from 2025-05-04 to 2025-05-07, then better"}),
        (
            {"skill": guessing([2, 3, 4, 8, 9]), "tasks": 160},
            {"w0": "near chance from 2025-05-03 to 2025-05-05, then better; near chance from 2025-05-09"},
        ),
        (
            {"skill": guessing(range(6, 10), (0, 1)), "fixed_teams": True, "tasks": 160},
            dict.fromkeys(["w0", "w1"], "near chance from 2025-05-07"),
        ),
        (
            {"skill": guessing(range(6, 10)), "gold": 0, "lean": lambda who, day: -4.0 * (who == 0) * (day >= 6)},
            {"w0": "mostly right from 2025-05-07"},
        ),
    ],
    ids=["no gold", "a lapse", "two lapses", "two of a team", "one side"],
)
def test_each_kind_of_change_is_named(options, expected):
    assert notes(finding("annotators", campaign(2, **options))) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"ease": 0.05},
        {"skill": guessing([9])},
        pytest.param({"ease": 0.05, "fixed_teams": True}, marks=pytest.mark.slow),
        pytest.param({"skill": guessing(range(6, 10), (0, 1)), "fixed_teams": True, "gold": 0}, marks=pytest.mark.slow),
        pytest.param({"skill": lambda who, day, gold: 1.0 - ((who == 0) & (day >= 6) & ~gold)}, marks=pytest.mark.slow),
        pytest.param({"skill": guessing(range(3))}, marks=pytest.mark.slow),
    ],
    ids=["harder pairs", "one last day", "a team's pairs", "teammates", "good on gold", "a poor start"],
)
def test_a_fall_that_proves_nothing_is_neither_flagged_nor_cleared(options):
    found = finding("annotators", campaign(3, **options))
    assert not notes(found)
    assert found.verdict == "inconclusive"
    assert {row.name for row in found.tables["may_have_changed"]} & {"w0", "w1"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "skill",
    [lambda who, day, gold: 1.0, guessing([4]), lambda who, day, gold: np.where(day >= 6, 0.4, 1)],
    ids=["steady", "one lost day", "harder for all"],
)
def test_no_one_is_accused_of_an_ordinary_campaign(skill):
    findings = prefaudit.audit(campaign(4, skill), only=["annotators", "controls"]).findings
    assert not notes(findings["annotators"])
    assert not notes(findings["controls"], "annotators")


@pytest.mark.slow
def test_a_taste_that_shows_only_in_a_new_subset_is_not_a_change():
    log = campaign(5, guessing(range(6, 10)), gold=0, tasks=200)
    assert not notes(finding("annotators", log.assign(subset=np.where(log.time >= SEVENTH, "poems", "sums"))))


@pytest.mark.slow
def test_a_fall_on_gold_alone_is_for_controls():
    log = campaign(6, lambda who, day, gold: 1.0 - ((who == 0) & (day >= 6) & gold), tasks=160)
    assert notes(finding("controls", log), "annotators") == {"w0": "worse on gold from 2025-05-07"}
    assert not notes(finding("annotators", log))


@pytest.mark.slow
def test_someone_who_turns_to_ties_is_not_cleared():
    log = campaign(7)
    log.loc[(log.annotator == "w0") & (log.time >= SEVENTH), "winner"] = "tie"
    found = finding("annotators", log)
    assert found.verdict == "inconclusive"
    assert "w0 (perhaps mostly ties from 2025-05-07)" in found.summary


@pytest.mark.slow
def test_row_order_names_and_mirroring_change_nothing():
    log = campaign(8, guessing(range(7, 10), (0, 4)), tasks=40)
    other = mirrored(log.drop(columns="gold")).assign(gold=log.gold.map({"left": "right", "right": "left"}))
    other = other.assign(annotator=log.annotator.map(lambda name: f"x{9 - int(name[1])}")).sample(
        frac=1, random_state=0
    )
    found, again = finding("annotators", log), finding("annotators", other)
    assert found.verdict == again.verdict
    assert {f"x{9 - int(name[1])}": note for name, note in notes(found).items()} == notes(again)


@pytest.mark.slow
def test_votes_without_a_time_are_never_listed():
    log = campaign(9, guessing(range(6, 10)), tasks=160)
    log["time"] = log.time.mask((np.random.default_rng(0).random(len(log)) < 0.3) | (log.annotator == "w5"))
    after = np.flatnonzero((log.annotator == "w0") & (log.time >= SEVENTH))
    assert finding("annotators", log).votes["by careless annotators"].tolist() == after.tolist()


def test_times_within_one_day_count_as_none():
    log = campaign(10, guessing(range(6, 10)), tasks=10)
    squeezed = log.assign(time=START + (log.time - START) / 12)
    assert finding("annotators", squeezed).to_dict() == finding("annotators", log.drop(columns="time")).to_dict()


def test_a_shift_across_midnight_is_one_day():
    log = campaign(11, tasks=10)
    days = Workdays.of(VoteLog(prefaudit.read_votes(log.assign(time=log.time + pd.Timedelta(minutes=835)))))
    assert np.bincount(days.workday).tolist() == [10] * 90


@pytest.mark.parametrize("days", [3, 4, 7])
def test_the_prior_over_stretches_sums_to_one(days):
    usual = np.random.default_rng(days).normal(size=(days, len(SLOPES) ** 2))
    alike = np.array([usual] * len(scan.FALLS))
    assert scan._best_stretch(usual, alike, np.arange(days) == 2)[-1] == pytest.approx(0)


def test_the_bayes_factor_has_a_mean_of_one_over_every_record_of_usual_work():
    """So Markov's inequality holds. Each of three days has one ordinary vote and one on gold."""
    form, forecast = np.log(np.full(len(scan._FORM), 1 / len(scan._FORM))), np.tile([1.0, 3.0], 3)
    prior, terms = np.add.outer(OF_A_PERSON, OF_A_PERSON).ravel(), []
    for signs in itertools.product([-1, 1], repeat=6):
        fits = log_likelihoods(np.arange(6), forecast * signs, np.ones(6), np.outer(scan._FORM, SLOPES).ravel(), 6)
        usual, falls = scan._day_by_day(fits.reshape(3, 2, len(form), -1), np.zeros((3, 3)), form)
        chance = logsumexp(usual.sum(axis=0) + prior) - 6 * np.log(2)
        terms.append(chance + scan._best_stretch(usual, falls, np.zeros(3, dtype=bool))[-1])
    assert np.exp(terms).sum() == pytest.approx(1, abs=0.02)
