import pandas as pd
import pytest
import review as study
from planted import rlhf

import prefaudit
from prefaudit.actions import review, suspects
from prefaudit.actions.wrong_gold import without_wrong_gold


def log_of(**pairs):
    """A letter for each vote: L and R are sides, T is a tie and N says that both are bad."""
    winners = {"L": "left", "R": "right", "T": "tie", "N": "both_bad"}
    return pd.DataFrame(
        {"id": f"{name}-{who}", "prompt": f"Ask {name}?", "annotator": f"ann{who}", "winner": winners[vote]}
        | {"response_a": f"Yes, {name}.", "response_b": f"No, {name}."}
        for name, votes in pairs.items()
        for who, vote in enumerate(votes)
    )


def listed(log):
    table = prefaudit.audit(log, only="repeats").review
    return table.set_index(table["prompt"].str[4:-1])


def test_doubtful_pairs_are_ranked_with_their_reasons_and_ids():
    settled = {f"sure{number}": "LLLLL" for number in range(5)}
    rows = listed(log_of(**settled, close="LLR", even="LR", camps="LLLRRR", tied="TTT", poor="NNL"))
    assert rows["action"].to_dict() == {"even": "vote", "close": "vote", "camps": "rule"}
    assert (rows.index[0], rows["rank"].tolist()) == ("even", [1, 2, 3])
    close = rows.loc["close"]
    assert (close["task_ids"], close["vote_numbers"]) == ("close-0; close-1; close-2", "26; 27; 28")
    assert (close["votes_a"], close["votes_b"], close["reason"]) == (2, 1, "The votes are split 2 to 1.")


def test_ruled_and_broken_pairs_need_no_vote_but_two_rulings_need_a_third():
    log = log_of(ruled="LR", disputed="LL", empty="LR", open="LR")
    log["ruling"] = ["left", None, "left", "right", *[None] * 4]
    log.loc[4:5, "response_b"] = " "
    assert listed(log)["action"].to_dict() == {"disputed": "rule", "open": "vote"}


def test_one_person_has_one_say_and_a_judge_has_none():
    log = log_of(pair="LRLLL").assign(annotator=["ann", "bo", "ann", "gpt-4", "claude-3-opus"])
    assert listed(log).loc["pair", ["votes_a", "votes_b"]].tolist() == [1, 1]


def test_gold_that_careful_people_fail_is_listed_and_merely_hard_gold_is_not():
    log = log_of(**{f"easy{number}": "LLLLLL" for number in range(10)}, wrong="RRRRRL", hard="LLLRRR", slip="R")
    report = prefaudit.audit(log.assign(gold="left"), only="repeats")
    assert report.review[["action", "prompt"]].to_numpy().tolist() == [["check_gold", "Ask wrong?"]]
    assert "it says A, and 5 of 6 careful annotators disagree" in report.review["reason"][0]
    assert report.annotators["doubtful_gold_missed"].sum() == 5


def test_a_fit_is_spared_the_gold_that_people_doubt_but_not_that_which_judges_do():
    log = log_of(**{f"easy{number}": "LLLLLL" for number in range(10)}, wrong="RRRRRL").assign(gold="left")
    sound, notes = without_wrong_gold(prefaudit.VoteLog(prefaudit.read_votes(log)))
    assert (len(sound), "Ask wrong?" in set(sound.column("prompt")), "6 votes" in notes[0]) == (60, False, True)
    assert without_wrong_gold(prefaudit.VoteLog(prefaudit.read_votes(log, judges=["*"])))[1] == []


def test_gold_that_only_the_careless_fail_is_not_listed():
    log = log_of(**{f"easy{number}": "RRRLLLLLLL" for number in range(10)}, theirs="RRR")
    assert listed(log.assign(gold="left")).empty


def test_a_key_that_is_wrong_throughout_is_all_listed():
    assert len(listed(log_of(**{f"pair{number}": "RRR" for number in range(20)}).assign(gold="left"))) == 20


def test_votes_by_a_proven_side_clicker_do_not_count():
    log = rlhf(0, prompts=600, repeats=1, annotators=6)
    log["winner"] = log["winner"].mask(log["annotator"] == 2, "left")
    rows = prefaudit.audit(log, only="annotators", order="randomised").review
    theirs = rows.head((log["annotator"] == 2).sum())
    assert theirs["reason"].str.contains("careless").all()
    assert (log["annotator"][study.first_votes(theirs)] == 2).all()


@pytest.mark.slow
def test_a_label_is_about_as_often_wrong_as_is_said():
    log = rlhf(0, prompts=4000)
    rows = prefaudit.audit(log, only="repeats").review
    first = log.iloc[study.first_votes(rows)]
    is_wrong = (first["left_quality"] > first["right_quality"]).to_numpy() != (rows["votes_a"] > rows["votes_b"])
    assert is_wrong.mean() == pytest.approx(rows["chance_wrong"].mean(), abs=0.05)


def test_the_list_is_bounded_and_ignores_row_order(monkeypatch):
    for module in (review, suspects):
        monkeypatch.setattr(module, "MOST_PAIRS", 10)
    log = rlhf(0, prompts=100)
    ranked = [prefaudit.audit(each, only="repeats").review["prefaudit_pair"].tolist() for each in (log, log[::-1])]
    assert len(ranked[0]) == 10
    assert ranked[0] == ranked[1]


@pytest.mark.slow
@pytest.mark.parametrize("world", [(1, 0, 0.0), (3, 4, 0.0), (1, 0, 1.0)])
def test_following_the_list_beats_chance_even_where_the_model_has_learnt_a_bias(world):
    gains = pd.DataFrame(study.simulated(*world, seed) for seed in range(3)).mean()
    assert gains["review"] > 1.5 * gains["random"] > 0


@pytest.mark.slow
def test_wrong_gold_is_found_in_a_real_log(data):
    votes = prefaudit.read_votes(data / "reprohum/votes.csv").drop(columns=["left_text", "right_text"])
    found = study.with_wrong_gold(votes, 0.25, seed=0)
    assert found["listed"] == found["found"] >= 7
    assert study.with_wrong_gold(votes, 0, seed=0)["listed"] == 0
