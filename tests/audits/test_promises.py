"""What holds for any log, whatever is wrong with it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import arena, cast, checking_gauges, finding, mirrored, named, rlhf

import prefaudit

SEEDS = st.integers(0, 10_000)


@pytest.fixture(autouse=True, scope="module")
def no_gauge_contradicts_its_verdict():
    with checking_gauges():
        yield


@st.composite
def logs(draw):
    """An arena or RLHF log with a judge, groups, ties and times, and perhaps a lean and a coin-flipper."""
    seed, lean, flips = draw(SEEDS), draw(st.sampled_from([0.0, 0.25, 0.8])), draw(st.booleans())
    rng = np.random.default_rng(seed)
    if draw(st.booleans()):
        log = arena(seed, items=6, n=1500, annotators=15, position=lean, ties=0.1)[0]
        log["prompt"] = rng.integers(draw(st.sampled_from([5, 200])), size=len(log))
    else:
        log = rlhf(seed, prompts=400, repeats=4, annotators=15, position=lean, cue=0.3)
        log = log.drop(columns=["left_quality", "right_quality"])
    log["winner"] = log["winner"].mask((log["annotator"] == 3) & flips, cast(rng, np.zeros(len(log))))
    judge = log.head(300).assign(annotator="gpt-4", winner=cast(rng, np.full(300, draw(st.sampled_from([0, 1.5])))))
    log = pd.concat([log.assign(annotator="w" + log["annotator"].astype(str), group=log["annotator"] % 2), judge])
    minutes = pd.to_timedelta(rng.choice(20_000, len(log), replace=False), "min")
    return log.assign(time=pd.Timestamp("2025-01-01") + minutes).reset_index(drop=True)


def verdicts(report, but=()):
    return {name: found.verdict for name, found in report.findings.items() if name not in but}


def numbers(report, but=()):
    values = {
        (name, key): metric.value
        for name, found in report.findings.items()
        for key, metric in found.metrics.items()
        if name not in but
    }
    return values | (report.leaderboard.table[["score", "se"]].stack().to_dict() if report.leaderboard else {})


def assert_alike(one, other, but=()):
    assert verdicts(one, but) == verdicts(other, but)
    assert numbers(one, but) == pytest.approx(numbers(other, but), rel=0.01, abs=2e-3, nan_ok=True)


def flags_on_voters(report):
    tables = ("judges", "careless", "uninformative")
    return {(name, who) for name, found in report.findings.items() for table in tables for who in named(found, table)}


@settings(max_examples=8)
@given(logs(), SEEDS)
def test_splitting_reordering_and_renaming_change_nothing(tmp_path_factory, log, seed):
    rng, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("split")
    names = {f"w{old}": f"rater {new}" for old, new in enumerate(rng.permutation(15))}
    shuffled = log.sample(frac=1, random_state=seed).replace({"annotator": names})
    log.to_csv(folder / "whole.csv", index=False)
    shuffled[:700].to_csv(folder / "first.csv", index=False)
    shuffled[700:].to_csv(folder / "second.csv", index=False)
    assert_alike(prefaudit.audit(folder / "whole.csv"), prefaudit.audit([folder / "first.csv", folder / "second.csv"]))


@settings(max_examples=6)
@given(logs(), SEEDS, st.sampled_from([0.05, 1.0]))
def test_copied_rows_reach_only_integrity(log, seed, share):
    padded = prefaudit.audit(pd.concat([log, log.sample(frac=share, random_state=seed)]))
    assert_alike(prefaudit.audit(log), padded, but=["integrity"])
    assert "integrity" in padded.flags


@settings(max_examples=8)
@given(logs())
def test_mirroring_mirrors_position_and_changes_nothing_else(log):
    before, after = prefaudit.audit(log), prefaudit.audit(mirrored(log))
    assert verdicts(before) == verdicts(after)
    assert_alike(before, after, but=["position", "timing"])
    shares = [report.findings["position"].metrics["left_share"].value for report in (before, after)]
    assert sum(shares) == pytest.approx(1)


@settings(max_examples=6)
@given(logs(), SEEDS)
@pytest.mark.slow
def test_an_unrelated_criterion_or_identical_pairs_take_no_flag(log, seed):
    rng = np.random.default_rng(seed)
    log = log.assign(left_text="by " + log["left"], right_text="by " + log["right"], criterion="helpful")
    before = prefaudit.audit(log)
    unrelated = log.assign(criterion="safe", winner=cast(rng, np.zeros(len(log))))
    asked = prefaudit.audit(pd.concat([log, unrelated])).findings
    assert {name: found.criteria["helpful"].verdict for name, found in asked.items()} == verdicts(before)
    identical = unrelated[:900].assign(criterion="helpful", left_text="Hi", right_text="Hi", prompt=-1 - np.arange(900))
    after = prefaudit.audit(pd.concat([log, identical]))
    assert set(before.flags) <= set(after.flags)
    assert flags_on_voters(before) == flags_on_voters(after)


@settings(max_examples=6)
@given(logs())
def test_a_fair_judge_takes_no_flag(log):
    seen = log[log["annotator"] != "gpt-4"].drop_duplicates(["prompt", "left", "right"]).assign(annotator="claude-3")
    before, after = prefaudit.audit(log), prefaudit.audit(pd.concat([log, seen, mirrored(seen)]))
    assert set(before.flags) <= set(after.flags)
    assert flags_on_voters(before) <= flags_on_voters(after)


@settings(max_examples=15)
@given(SEEDS, st.integers(2, 7))
def test_a_fair_person_takes_no_flag_from_another(seed, people):
    log = arena(seed, n=900 * (people + 1), annotators=people + 1)[0]
    leaner = arena(seed, n=900 * (people + 1), annotators=people + 1, position=0.9)[0]
    log = log.mask(log["annotator"] == 0, leaner)
    for panel in (log[log["annotator"] < people], log):
        assert "0" in named(finding("position", panel), "judges")


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([0.05, 0.3, 0.6]), st.integers(1, 6), st.booleans())
@pytest.mark.slow
def test_harder_pairs_get_nobody_accused(seed, closest, specialists, with_gold):
    log, rng = rlhf(seed, prompts=2500, repeats=4, annotators=24), np.random.default_rng(seed)
    gap = 2 * (log["left_quality"] - log["right_quality"])
    log = log.assign(winner=cast(rng, gap), gold=np.where(gap > 0, "left", "right"))
    log["gold"] = log["gold"].where((log["prompt"] % 4 == 0) & with_gold)
    log = log[(log["annotator"] >= specialists) | (gap.abs() < gap.abs().quantile(closest))]
    report = prefaudit.audit(log, only=["annotators", "controls", "collusion"])
    accused = {who for found in report.findings.values() for table in found.tables for who in named(found, table)}
    assert not accused & set(map(str, range(specialists)))
