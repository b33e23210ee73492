"""A design says what gap it can detect, and `compare` finds it. benchmarks/pilot_power.py has the rates."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import panels
import pilot_power
import pytest
from statsmodels.stats.power import TTestIndPower

import prefaudit
from prefaudit.studies.gold_power import GoldVotes, detectable_gap, size_to_detect

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text("utf-8")


def test_with_many_pairs_the_gap_is_that_of_a_t_test_on_peoples_means():
    effect = TTestIndPower().solve_power(nobs1=200, alpha=0.05 / 9, power=0.8)
    found = detectable_gap([GoldVotes([10] * 200)] * 2, 10**6)
    assert found == pytest.approx(effect * np.sqrt(0.8 * 0.2 / 10 + 0.08**2), rel=0.01)


@pytest.mark.parametrize(("gap", "arms"), [(0.15, 2), (0.1, 3), (0.05, 12)])
def test_the_size_that_is_asked_for_detects_the_gap(gap, arms):
    size = size_to_detect(gap, arms, 3, 10)
    votes = GoldVotes([len(part) for part in np.array_split(range(size.votes), size.people)])
    assert detectable_gap([votes] * arms, size.pairs) == pytest.approx(gap, rel=0.01)


@pytest.mark.slow
def test_compare_finds_the_promised_gap_and_seldom_a_third_of_it():
    designed, rng = pilot_power.design(15, 150, 50), np.random.default_rng(0)
    whole, third = (
        sum(pilot_power.pilot(designed, gap, rng).winner == "better" for _ in range(30))
        for gap in (designed.detectable_gap, designed.detectable_gap / 3)
    )
    assert whole >= 19
    assert third <= 11


def test_only_guidelines_with_gold_have_a_gap():
    plain, gold = panels.scenario(6, twins=0, repeats=0), panels.controls(12)["gold"]
    assert prefaudit.design(panels.pairs(20), plain, gold=gold).detectable_gap is None
    designed = prefaudit.design(panels.pairs(20), plain, guidelines=["a", "b"], overrides={"protocol.gold": 0})
    assert (designed.detectable_gap, "gap" in " ".join(designed.summary())) == (None, False)


@pytest.mark.slow
def test_the_tutorials_pilot_is_as_large_as_it_says_and_its_reasons_come_back(cli, write, tmp_path):
    write(re.search(r"```yaml\n(.*?)```", TUTORIAL, re.DOTALL)[1], "campaign.yaml")
    write("Pick the better one.", "v1.md")
    write("Put accuracy first. Write a one-line reason.", "v2.md")
    panels.pairs(400).to_csv(tmp_path / "pairs.csv", index=False)
    panels.controls(100)["gold"].to_csv(tmp_path / "gold.csv", index=False)
    command = shlex.split(re.search(r"^prefaudit (design .*)", TUTORIAL.replace("\\\n", ""), re.MULTILINE)[1])

    small = " ".join(cli(*command[: command.index("--set")], "--out", "small")[1].split())
    assert "too small to tell the guidelines apart" in small
    assert "To find 15 points takes about 590 gold votes by 20 people" in small
    said = " ".join(cli(*command)[1].split())
    assert "a gap of about 15 points" in said
    assert int(re.search(r"costing (\d+)", said)[1]) == pytest.approx(630, abs=10)

    rng, seats = np.random.default_rng(0), tmp_path / "prefaudit-out/seats"
    for path in seats.glob("*.csv"):
        sheet = pd.read_csv(path)
        sheet["choice"] = [panels.choice(task, rng) for task in sheet.to_dict("records")]
        sheet.assign(**{"rationale": "Simulated."} if "rationale" in sheet else {}).to_csv(path, index=False)
    reasons = prefaudit.read_votes(seats).groupby("guideline", observed=True)["rationale"].count()
    assert reasons.to_dict() == {"v1": 0, "v2": 1200}
