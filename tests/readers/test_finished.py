"""Which logs can still grow, and what is said to those that cannot."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from outside.worded import pairs, with_phrase
from planted import arena, checking_gauges

import prefaudit
from prefaudit.votes.finished import is_finished
from prefaudit.votes.log import VoteLog
from prefaudit.votes.overview import Overview

PAIRS = pd.DataFrame({"prompt": ["Why so?", "How so?"], "chosen": ["x", "z"], "rejected": ["y", "w"]})
SHP = {"history": "Why so?", "human_ref_A": "x", "human_ref_B": "y", "labels": 0}


def read(votes, **options):
    return VoteLog(prefaudit.read_votes(votes, **options))


@pytest.mark.parametrize("name", ["label-studio-pairwise.json", "argilla-ranking.json"])
def test_a_labelling_tools_export_is_not_finished(name):
    assert not is_finished(read(Path(__file__).parent / "exports" / name))


def test_chosen_and_rejected_are_finished_in_any_spelling_unless_judged_again():
    assert is_finished(read(PAIRS.rename(columns=lambda name: f" {name.upper()}")))
    renamed = PAIRS.rename(columns={"chosen": "good", "rejected": "bad"})
    assert is_finished(read(renamed, columns={"chosen": "good", "rejected": "bad"}))
    again = read(PAIRS.assign(winner=["rejected", "chosen"], annotator="ann"))
    assert (is_finished(again), Overview.of(again).fields) == (False, {"left": "chosen", "right": "rejected"})


def test_a_stored_log_remembers_and_one_open_file_opens_the_whole(tmp_path):
    stored, live = tmp_path / "stored.parquet", tmp_path / "live.csv"
    prefaudit.read_votes(pd.DataFrame([SHP])).to_parquet(stored)
    arena(0, n=20)[0].to_csv(live, index=False)
    assert [is_finished(read(files)) for files in (stored, live, [stored, live])] == [True, False, False]


def test_pairs_that_an_earlier_release_stored_are_known_by_their_columns(tmp_path):
    votes = prefaudit.read_votes(PAIRS)
    del votes.attrs["prefaudit"]["finished"]
    votes.to_parquet(tmp_path / "votes.parquet")
    assert is_finished(read(tmp_path / "votes.parquet"))


def test_simulated_pairs_are_not_finished():
    votes = prefaudit.read_votes(PAIRS)
    votes.attrs["prefaudit"]["simulated"] = True
    assert not is_finished(VoteLog(votes))


@pytest.mark.slow
def test_only_a_campaign_is_told_what_to_collect():
    rng = np.random.default_rng(0)
    log = with_phrase(rng, pairs(rng, 400), share=0.3, pull=4).filter(regex="prompt|text|winner")
    left, right, left_won = log["left_text"], log["right_text"], log["winner"] == "left"
    done = log[["prompt"]].assign(chosen=left.where(left_won, right), rejected=right.where(left_won, left))
    with checking_gauges():
        live, finished = (prefaudit.audit(each, only=["length", "phrases"]).findings for each in (log, done))
    assert all("If you collect more votes" in found.advice for found in live.values())
    assert not any(re.search("collect|twins|guideline", found.advice) for found in finished.values())
