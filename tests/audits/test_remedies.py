"""Each command that a flag offers is run on a planted fault, and must take the fault away."""

import numpy as np
import pandas as pd
import pytest
from outside.worded import pairs, voted, with_phrase
from planted import cast, finding, mirrored

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def fair():
    return pairs(np.random.default_rng(0), 600)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def mended(cli, tmp_path):
    def run(name, log, **options):
        found = finding(name, log, **options)
        assert found.verdict == "flag"
        log.to_parquet(tmp_path / "votes.parquet")
        command = [found.remedy.command, tmp_path / "votes.parquet", *found.remedy.options]
        assert cli(*command, "--layout", "plain", "--out", "pairs.parquet")[0] == 0
        return pd.read_parquet(tmp_path / "pairs.parquet")

    return run


def longer_wins(exported):
    lead = exported["chosen"].str.len() - exported["rejected"].str.len()
    return (lead[lead != 0] > 0).mean()


def with_twins(rng, log, cue, pull):
    """Ordinary votes follow length by `cue`, and votes on twins by `pull`."""
    log = log.filter(regex="prompt|text|quality")
    log = voted(rng, log, cue * np.log(log["left_text"].str.len() / log["right_text"].str.len()))
    twins = log.head(400).assign(right_text=log["left_text"] + " To sum up, that is all.", padded="right")
    twins = twins.assign(winner=cast(rng, np.full(400, -pull)))
    twins = pd.concat([twins[:200], mirrored(twins[200:]).assign(padded="left")])
    return pd.concat([log, twins], ignore_index=True)


def test_broken_pairs_are_left_out(fair, mended):
    log = fair.head(100).filter(regex="prompt|text|winner").assign(annotator="ann", seconds=range(100))
    log.loc[:4, "right_text"], log.loc[5:9, "left_text"] = log.loc[:4, "left_text"], " "
    other_way = log[20:23].assign(winner=log["winner"].map({"left": "right", "right": "left"}))
    exported = mended("integrity", pd.concat([log, log[10:15], other_way]))
    assert len(exported) == 100 - 5 - 5 - 3
    assert finding("integrity", exported).metrics["broken_votes"].value == 0


def test_the_pairs_that_a_test_file_shares_are_left_out(fair, mended, tmp_path):
    log, test = fair.head(150).filter(regex="prompt|text|winner"), tmp_path / "held out.csv"
    log.head(20).to_csv(test, index=False)
    exported = mended("leakage", log, test=test)
    assert len(exported) == 130
    assert finding("leakage", exported, test=test).metrics["leaked_rows"].value == 0


def test_merging_the_two_orders_leaves_no_side_favoured(fair, rng, mended):
    log = fair.filter(regex="prompt|text|quality")
    both = voted(rng, pd.concat([log, mirrored(log)], ignore_index=True), 1.5).assign(annotator="gpt-4")
    was_left = mended("position", both)["chosen"].str.strip().isin(log["left_text"])
    assert (both["winner"][: len(log)] == "left").mean() > 0.66
    assert was_left.mean() == pytest.approx(0.5, abs=0.13)
    assert finding("position", both[:-200]).remedy is None


def test_kept_ties_take_the_flattery_out_of_an_accuracy(fair, rng, mended):
    lead = fair["left_text"].str.len() - fair["right_text"].str.len()
    winner = np.where(rng.random(len(fair)) < 0.5, "tie", np.where(lead > 0, "left", "right"))
    exported = mended("ties", fair.filter(regex="prompt|text").assign(winner=winner)[lead != 0])
    assert (exported["soft_label"] == 0.5).sum() == 2 * (winner[lead != 0] == "tie").sum()
    assert longer_wins(exported) < 0.8


def test_balancing_undoes_a_taste_for_length(fair, rng, mended):
    assert longer_wins(mended("length", with_twins(rng, fair, cue=3, pull=1.5))) == pytest.approx(0.5, abs=0.01)


def test_balancing_is_not_offered_where_it_would_add_to_the_bias(fair, rng):
    found = finding("length", with_twins(rng, fair, cue=3, pull=-1.5))
    assert (found.verdict, found.remedy, "balance" in found.advice) == ("flag", None, False)


def test_balanced_pairs_give_best_of_n_no_length_to_exploit(rng, mended):
    log = with_twins(rng, pairs(rng, 2500), cue=4, pull=1.5)
    exported = mended("goodhart", log)
    before, after = (
        finding("goodhart", each).tables["best_of_n_by_fitted_model"][4].metrics["length"].value
        for each in (log, exported[["prompt", "chosen", "rejected"]])
    )
    assert longer_wins(exported) == pytest.approx(0.5, abs=0.01)
    assert after < before


def test_balancing_closes_the_shortcuts(fair, rng, mended):
    bold, polish = rng.random((2, len(fair))) < 0.5, rng.normal(size=(2, len(fair)))
    log = fair[["prompt"]].assign(left_polish=polish[0], right_polish=polish[1])
    for side, has in zip(("left", "right"), bold, strict=True):
        log[f"{side}_text"] = fair[f"{side}_text"] + np.where(has, " **So.**", " ..So...")
    log["winner"] = cast(rng, 2 * np.subtract(*(bold + polish / 2)))
    exported = mended("surface", log, features=["polish"])
    exported = exported.filter(regex="^(prompt|chosen|rejected)").rename(
        columns={"chosen_polish": "left_polish", "rejected_polish": "right_polish"}
    )
    assert finding("surface", exported, features=["polish"]).verdict != "flag"


@pytest.mark.parametrize("phrase", ["Rest assured", "Questions"])
def test_a_balanced_phrase_wins_half_of_the_time_even_if_a_feature_has_its_name(fair, rng, mended, phrase):
    log = with_phrase(rng, fair, phrase, share=0.3, pull=3).filter(regex="prompt|text|winner")
    exported = mended("phrases", log)
    won, lost = (exported[side].str.contains(phrase) for side in ("chosen", "rejected"))
    assert abs((won & ~lost).sum() - (lost & ~won).sum()) <= 1


@pytest.mark.parametrize(
    "change",
    [
        lambda log: log.assign(prompt=range(len(log))),
        lambda log: log.assign(left=log["left_text"], right=log["right_text"]).filter(regex="^(left|right|winner)$"),
    ],
)
def test_no_export_is_offered_where_it_would_be_refused(fair, change):
    log = fair.head(50).filter(regex="prompt|text|winner")
    found = finding("integrity", change(log.assign(right_text=log["right_text"].mask(log.index < 5, log["left_text"]))))
    assert (found.verdict, found.remedy) == ("flag", None)
