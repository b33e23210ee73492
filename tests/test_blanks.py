"""A blank prompt or annotator is unknown. It is not one more prompt or person that all such votes share."""

import numpy as np
import pandas as pd
import pytest
from planted import arena, finding, mirrored, rlhf

import prefaudit
from prefaudit.reward.folds import split
from prefaudit.votes.clusters import by_prompt
from prefaudit.votes.copies import without_copies


def as_log(table):
    return prefaudit.VoteLog(prefaudit.read_votes(table))


def blanked(log, column, share=0.6):
    return log.assign(**{column: log[column].astype(str).mask(np.random.default_rng(1).random(len(log)) < share)})


def crowd(n=3000, annotators=300):
    return arena(0, n=n, annotators=annotators)[0].assign(prompt=[f"q{row}" for row in range(n)])


@pytest.mark.parametrize("column", ["prompt", "annotator"])
def test_blanks_leave_the_intervals_of_independent_votes_as_they_are(column):
    full, holed = crowd(), blanked(crowd(), column)
    boards = [prefaudit.rank(log) for log in (full, holed)]
    margins = [board["high"] - board["score"] for board in boards]
    assert (margins[1] / margins[0]).median() == pytest.approx(1, abs=0.12)
    assert f"{column} is blank in {holed[column].isna().sum():,} votes" in " ".join(boards[1].attrs["notes"])
    leans = [finding("position", log).gauge.metric for log in (full, holed)]
    assert leans[1].high - leans[1].low == pytest.approx(leans[0].high - leans[0].low, rel=0.3)


def test_votes_without_a_prompt_are_not_repeats_or_second_opinions_or_pairs_to_review():
    log = blanked(crowd(annotators=10), "prompt")
    report = prefaudit.audit(log, only=["repeats", "agreement"])
    assert {found.verdict for found in report.findings.values()} == {"not_measurable"}
    assert report.overview.repeats == 0


def test_votes_without_a_name_are_not_one_persons_repeats():
    log = blanked(rlhf(0, prompts=300), "annotator")
    assert (as_log(log).repeats, finding("repeats", log).verdict) == (0, "not_measurable")


def test_a_blank_is_not_the_fifth_annotator_or_the_tenth_prompt():
    log = crowd(n=900, annotators=4).assign(prompt=lambda log: log.index % 9)
    log = as_log(blanked(blanked(log, "annotator", 0.05), "prompt", 0.05))
    assert (log.is_sample, bool(by_prompt(log))) == (False, False)


@pytest.mark.parametrize("told_by", ["ids", "texts", "ballot"])
def test_votes_that_share_responses_share_their_unknown_prompt(told_by):
    log = rlhf(0, prompts=40)
    if told_by != "ids":
        texts = {f"{side}_text": "Reply " + log[side] for side in ("left", "right")}
        log = log.assign(left=log["left"].str[-1], right=log["right"].str[-1])
        log = log.assign(**texts) if told_by == "texts" else log.assign(ballot=log["prompt"], annotator="ann")
    read = as_log(log.assign(prompt=log["prompt"].astype(str).mask(log["prompt"] >= 15)))
    assert np.bincount(read.prompt).tolist() == np.bincount(read.response_pair).tolist() == [3] * 40


def test_copies_of_rows_without_a_prompt_are_still_copies():
    log = blanked(crowd(n=400), "prompt")
    assert without_copies(as_log(log)).votes == without_copies(as_log(pd.concat([log, log]))).votes == 400


def test_such_votes_are_held_out_in_even_folds_whatever_their_order_or_side():
    log = blanked(crowd(n=1000), "prompt").assign(time=pd.date_range("2026-01-01", periods=1000, freq="h"))
    folds = split(as_log(log))
    assert (folds.unit, np.bincount(folds.bucket).tolist()) == ("prompt", [100] * 10)
    assert split(as_log(mirrored(log)[::-1])).bucket[::-1].tolist() == folds.bucket.tolist()
