"""What a flag on annotators, judges or groups shows, and the command that it offers. `finding` checks each gauge."""

import re

import numpy as np
import pandas as pd
import pytest
from conduct import RING, clones, texted, with_ring
from planted import arena, cast, finding, flip, mirrored, rlhf, with_gold

import prefaudit


def gap(log):
    return (log["left_quality"] - log["right_quality"]).to_numpy()


def voted(log, care):
    return log.assign(winner=cast(np.random.default_rng(1), care * gap(log)))


def shown(found, log):
    """The examples' rows of the log, with their notes."""
    assert found.verdict == "flag"
    assert found.gauge
    assert any(getattr(chart, "rows", None) for chart in found.charts)
    (votes,) = found.examples.values()
    rows = log.iloc[[vote["vote"] - 1 for vote in votes]].assign(note=[vote.get("note", "") for vote in votes])
    assert len(set(rows.index)) == 3
    return rows


def winners(log):
    return log["left"].where(log["winner"] == "left", log["right"])


def assert_tallies_hold(rows, log, rest):
    """Counts again, with pandas, the other votes that each note quotes."""
    for (_, vote), winner in zip(rows.iterrows(), winners(rows), strict=True):
        others = log[rest & (log["prompt"] == vote["prompt"]) & (log["annotator"] != vote["annotator"])]
        against = (winners(others) != winner).sum()
        assert 2 * against >= len(others)
        assert f"picked {flip(pd.Series(vote['winner']))[0]} in {against} of {len(others)} vote" in vote["note"]


def mended(found, log, cli, write):
    """Runs the remedy. Returns the pairs, and the votes that were left out."""
    status, _, errors = cli(
        found.remedy.command, write(log.to_csv(index=False)), *found.remedy.options, "--out", "p.jsonl"
    )
    assert not status, errors
    return pd.read_json("p.jsonl", lines=True), pd.read_csv("p.jsonl.removed.csv", dtype=str)


def beside_a_judge(care):
    people = voted(rlhf(0, prompts=500), 3)
    judge = voted(people.drop_duplicates("prompt"), care).assign(annotator="gpt-4")
    return pd.concat([people, judge], ignore_index=True)


def test_a_changed_answer_is_shown_with_the_vote_that_it_reverses():
    first = rlhf(0, prompts=300)
    log = pd.concat([first, mirrored(first)], ignore_index=True).assign(winner="left")
    for row, note in shown(finding("repeats", log), log)["note"].items():
        other = int(re.search(r"vote ([\d,]+), with the sides swapped", note)[1].replace(",", "")) - 1
        assert abs(row - other) == len(first)


def test_disagreement_is_shown_with_its_tally():
    log = rlhf(0, prompts=300, repeats=2)
    best = with_gold(log)["gold"]
    log["winner"] = best.mask(log.index % 2 == 0, flip(best))
    assert_tallies_hold(shown(finding("agreement", log), log), log, True)


@pytest.mark.parametrize(("care", "is_low"), [(0.9, True), (6, False)])
def test_a_low_agreement_that_is_clear_does_not_read_as_praise(care, is_low):
    log = rlhf(0, prompts=1500)
    log = voted(log, care * np.ones(len(log)) / (np.abs(gap(log)) * 0.7 if is_low else 1))
    found = finding("agreement", log)
    assert found.verdict == "clear"
    assert (found.metrics["alpha"].value < 0.4) == is_low
    assert found.summary.startswith("Agreement is low") == is_low
    assert (found.advice == "Nothing to change.") != is_low


def test_one_failing_annotator_is_the_gauge_and_the_threshold_moves_its_limit():
    log = with_gold(rlhf(0, prompts=400))
    log["winner"] = log["gold"].mask(log["annotator"] == 7, "left")
    found = finding("controls", log, thresholds={"controls": 0.9})
    theirs, rows = log[log["annotator"] == 7], shown(found, log)
    assert (found.gauge.metric.value, found.gauge.least) == (pytest.approx((theirs["gold"] == "left").mean()), 0.9)
    assert (set(rows["annotator"]), set(rows["gold"]), set(rows["note"])) == ({7}, {"right"}, {"Gold says right."})
    assert found.summary.startswith("Accuracy on gold pairs is below the standard of 90% for 1 annotator: 7.")
    assert found.remedy is None


@pytest.mark.slow
def test_a_side_clicker_is_shown_and_the_remedy_leaves_them_out(cli, write):
    log = voted(rlhf(0, prompts=600, repeats=4, annotators=12), 3)
    log = texted(log.assign(winner=log["winner"].mask(log["annotator"] == 7, "left")))
    found = finding("annotators", log)
    rows = shown(found, log)
    assert set(rows["annotator"]) == {7}
    assert_tallies_hold(rows, log, True)
    removed = mended(found, log, cli, write)[1]
    assert (removed["reason"] == "by a proven side-clicker").sum() == (log["annotator"] == 7).sum()


@pytest.mark.slow
def test_a_ring_is_shown_and_the_remedy_restores_its_items_wins(cli, write):
    honest, ring, item = with_ring(0, 3, 1)
    log = texted(pd.concat([honest, ring], ignore_index=True).assign(prompt=lambda log: log.index))
    found = finding("collusion", log)
    rows = shown(found, log)
    assert set(rows["annotator"]) <= RING
    assert set(winners(rows)) == {item}
    assert "export" in found.remedy.does
    assert prefaudit.export(log).pairs["chosen"].astype(str).str.contains(item).sum() == (winners(honest) == item).sum()


@pytest.mark.slow
def test_no_export_is_offered_where_it_would_refuse_the_log():
    honest, ring, _ = with_ring(0, 3, 1)
    bare = pd.concat([honest, ring], ignore_index=True)
    for log in (bare, texted(bare.assign(prompt=bare.index)).assign(prompt=bare.index)):
        found = finding("collusion", log)
        assert (found.verdict, found.remedy.command, "export" in found.remedy.does) == ("flag", "rank", False)
        with pytest.raises(prefaudit.InputError):
            prefaudit.export(log)


@pytest.mark.slow
def test_copied_votes_are_shown_whatever_the_order_of_the_rows_and_are_gone_after_the_remedy(cli, write):
    log = texted(clones(0)[0])
    found, shuffled = finding("collusion", log), log.sample(frac=1, random_state=0)
    rows = shown(found, log)
    assert_tallies_hold(rows, log, ~log["annotator"].isin([7, "a", "b"]))
    assert shown(finding("collusion", shuffled), shuffled).index.tolist() == rows.index.tolist()
    assert mended(found, log, cli, write)[0]["votes"].max() == 3


@pytest.mark.slow
@pytest.mark.parametrize(("audit", "care"), [("judges", 0), ("agreement", -3), ("annotators", 0)])
def test_a_poor_judge_is_shown_and_the_remedy_labels_from_the_people_alone(cli, write, audit, care):
    log = texted(beside_a_judge(care))
    found, by_people = finding(audit, log), log["annotator"] != "gpt-4"
    rows = shown(found, log)
    assert set(rows["annotator"]) == {"gpt-4"}
    assert_tallies_hold(rows, log, by_people)
    assert (
        mended(found, log, cli, write)[0]["chosen"].tolist()
        == prefaudit.export(log[by_people]).pairs["chosen"].tolist()
    )


@pytest.mark.slow
def test_self_preference_is_shown_by_the_judges_votes_for_itself():
    people = arena(0, items=8, n=6000)[0].assign(prompt=range(6000))
    middling = winners(people).value_counts().index[4]
    people = people.replace(middling, "gpt-4")
    own = np.select([people["left"] == "gpt-4", people["right"] == "gpt-4"], ["left", "right"], people["winner"])
    log = pd.concat([people, people.assign(annotator="gpt-4", winner=own)], ignore_index=True)
    found = finding("judges", log)
    rows = shown(found, log)
    assert set(winners(rows)) == set(rows["annotator"]) == {"gpt-4"}
    assert found.gauge.part == "gpt-4 under gpt-4"
    assert found.gauge.metric.value == found.metrics["unexplained"].value
    assert_tallies_hold(rows, log, log["annotator"] != "gpt-4")


@pytest.mark.slow
def test_rushed_votes_are_shown_with_their_time():
    log = rlhf(0, prompts=1500, repeats=4)
    is_rushed = np.random.default_rng(2).random(len(log)) < 0.15
    log = voted(log, 3.0 * ~is_rushed).assign(seconds=np.where(is_rushed, 2, 2790))
    found = finding("timing", log)
    rows = shown(found, log)
    assert rows["note"].str.startswith("It took 2 seconds.").all()
    assert_tallies_hold(rows, log, ~is_rushed)
    assert re.search("The median vote takes 4[67].* minutes", found.summary)


def test_a_pasted_rationale_is_quoted_without_an_address():
    log = rlhf(0, prompts=200)
    log["rationale"] = ("because of " + log["left"]).mask(log["annotator"] < 6, "Ask ann@example.com")
    for _, vote in shown(finding("timing", log), log).iterrows():
        assert vote["note"].endswith(f"for {(log['annotator'] == vote['annotator']).sum()} pairs.")
        assert "Ask " in vote["note"]
        assert "example.com" not in vote["note"]


@pytest.mark.slow
def test_groups_are_shown_picking_opposite_items():
    log = arena(0, items=6)[0]
    log = log.assign(group=np.where(log["annotator"] < 10, "few", "many"))
    log["winner"] = log["winner"].mask(log["group"] == "few", flip(log["winner"]))
    rows = shown(finding("groups", log), log)
    for (_, vote), winner in zip(rows.iterrows(), winners(rows), strict=True):
        both = log[log[["left", "right"]].isin([vote["left"], vote["right"]]).all(axis=1)]
        own, rest = (winners(both[(both["group"] == vote["group"]) == inside]) == winner for inside in (True, False))
        assert own.mean() > 0.5 > rest.mean()
        assert f"{own.sum()} of {len(own)} votes from {vote['group']} and {rest.sum()} of {len(rest)}" in vote["note"]


@pytest.mark.slow
def test_someone_with_finished_data_is_not_told_to_collect_more():
    log = texted(voted(clones(0)[0], 0.0).assign(seconds=20, group=lambda log: log["annotator"].astype(str) < "2"))
    texts = np.where(log["winner"] == "left", log[["left_text", "right_text"]].T, log[["right_text", "left_text"]].T)
    finished = log[["prompt", "annotator", "seconds", "group"]].assign(chosen=texts[0], rejected=texts[1])
    only = ["annotators", "collusion", "agreement", "timing", "groups"]
    for votes, can_collect in ((log, True), (finished, False)):
        advice = " ".join(found.advice for found in prefaudit.audit(votes, only=only).findings.values())
        assert ("If you collect more votes" in advice) == can_collect


def test_audits_that_lack_the_same_thing_say_so_in_the_same_words():
    log, only = rlhf(0, prompts=100, repeats=1), ["repeats", "annotators", "collusion", "agreement", "groups"]
    nameless = prefaudit.audit(log.drop(columns="annotator"), only=only).findings.values()
    assert {(found.advice, found.takes_labelling) for found in nameless} == {("Add an annotator column.", False)}
    apart = prefaudit.audit(log, only=["collusion", "agreement"]).findings.values()
    ((_, takes_labelling),) = {(found.advice, found.takes_labelling) for found in apart}
    assert takes_labelling
