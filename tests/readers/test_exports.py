"""Synthetic votes, as Label Studio's converter and Argilla's client write them. See exports/make.py."""

import json
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

import prefaudit
from prefaudit import InputError, read_votes

EXPORTS = Path(__file__).parent / "exports"
RED = 'Red, or as some say "crimson".'
PICKS = {("1", "Blue.", RED), ("2", RED, "Blue."), ("1", "Hi.", "Hello,\nthere!"), ("2", "One.", "One, two.")}
RANKINGS = [
    ("1", [RED, "Blue.", "Seven."]),
    ("2", ["Blue.", RED, "Seven."]),
    ("1", ["Bye.", "Hello,\nthere!", "Hi."]),
    ("2", ["One, two.", "Two, one.", "One."]),
]
RANKED = {(who, *pair) for who, texts in RANKINGS for pair in combinations(texts, 2)}


def preferences(votes):
    """Annotator, the text that won and the text that lost."""
    return {
        (vote.annotator[-1], *(vote.left_text, vote.right_text)[:: 1 if vote.winner == "left" else -1])
        for vote in votes.itertuples()
    }


def load(name):
    return json.loads((EXPORTS / name).read_text())


@pytest.fixture
def reread(write):
    return lambda records, **options: read_votes(write(json.dumps(records), "export.json"), **options)


@pytest.mark.parametrize("form", [".json", ".min.json", ".csv"])
@pytest.mark.parametrize("control", ["pairwise", "choices", "ranker"])
def test_label_studio(control, form):
    votes = read_votes(EXPORTS / f"label-studio-{control}{form}")
    assert preferences(votes) == (RANKED if control == "ranker" else PICKS)
    assert set(votes["display_order"]) == {"shown"}
    assert set(votes["seconds"]) == ({4, 8, 12, 16} if control == "ranker" else {6, 12, 18, 24})
    assert set(votes["time"].dt.day) == {1, 2, 3, 4}
    assert "Blue." not in set(votes["right_text"])


def test_the_report_accounts_for_tasks_and_for_answers():
    overview = prefaudit.audit(read_votes(EXPORTS / "label-studio-ranker.json"), only="integrity").overview
    assert overview.votes == 12
    assert overview.account_for_rows() == (
        "4 rows read as a Label Studio export, 3 used, 1 skipped: no annotation (1). "
        "Answers left out of the rows used: cancelled (1)."
    )


def test_fields_that_name_no_side_need_the_map_that_is_printed(reread):
    tasks = json.loads(json.dumps(load("label-studio-pairwise.json")).replace('"answer', '"draft'))
    with pytest.raises(InputError, match=r"--map left(_text)?=draft1 --map right(_text)?=draft2"):
        reread(tasks)
    assert preferences(reread(tasks, columns={"left_text": "draft1", "right_text": "draft2"})) == PICKS


def test_a_label_in_the_tasks_data_is_never_taken_for_the_answer(reread):
    tasks = load("label-studio-choices.json")
    for task in tasks:
        task["data"]["label"] = "left"
    assert preferences(reread(tasks)) == PICKS
    flat = [row | {"label": "left"} for row in load("label-studio-choices.min.json")]
    with pytest.raises(InputError, match=r"--map winner=pick \(A and B\) or --map winner=label"):
        reread(flat)
    assert preferences(reread(flat, columns={"winner": "pick"})) == PICKS


def test_ground_truth_is_gold_for_the_other_annotations(reread):
    tasks = load("label-studio-pairwise.json")
    tasks[0]["annotations"][0]["ground_truth"] = tasks[2]["annotations"][0]["ground_truth"] = True
    assert reread(tasks)[["winner", "gold"]].fillna("").to_numpy().tolist() == [
        ["right", "left"],
        ["right", ""],
        ["left", ""],
    ]


def test_buckets_are_ordered_by_labels_and_unplaced_items_left_out(reread):
    tasks = load("label-studio-ranker.json")[:1]
    for note in tasks[0]["annotations"]:
        note["result"][0]["value"]["ranker"] = {"_": ["b"], "drop": ["a"], "keep": ["c"]}
    with pytest.raises(InputError, match="--label drop=MEANING --label keep=MEANING"):
        reread(tasks)
    assert preferences(reread(tasks, labels={"keep": "left", "drop": "right"})) == {
        (who, "Seven.", "Blue.") for who in "12"
    }


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("label.parquet", PICKS),
        ("label.json", PICKS | {("2", "Hello,\nthere!", "Hi.")}),  # This form does not say what is a draft.
        ("ranking.parquet", RANKED),
        ("ranking.json", RANKED),
    ],
)
def test_argilla(name, expected):
    votes = read_votes(EXPORTS / f"argilla-{name}")
    assert preferences(votes) == expected
    assert set(votes["display_order"]) == {"unknown"}


def test_argilla_saved_again_as_csv(write):
    table = pd.read_parquet(EXPORTS / "argilla-label.parquet")
    assert preferences(read_votes(write(table.to_csv()))) == PICKS


def test_argilla_rankings_that_lost_their_ranks_are_refused(reread):
    records = load("argilla-ranking.json")
    responses = [response for record in records for response in record["responses"].get("pick", [])]
    for response in responses:
        response["value"] = [
            {"value": name, "rank": response["value"].index(name)} for name in sorted(response["value"])
        ]
    assert preferences(reread(records)) == RANKED
    for response in responses:
        response["value"] = [option["value"] for option in response["value"]]
    with pytest.raises(InputError, match="drops the ranks"):
        reread(records)


def test_argilla_ratings_are_joined_on_the_user(reread):
    def given(*ratings):
        return [{"value": value, "user_id": user} for user, value in ratings]

    responses = {"stars_1": given(("u", 5), ("v", 1), ("w", 3)), "stars_2": given(("v", 2), ("u", 2))}
    records = [{"fields": {"response_1": "x", "response_2": "y"}, "responses": responses}]
    with pytest.raises(InputError, match="--map left_rating=stars_1 --map right_rating=stars_2"):
        reread(records)
    votes = reread(records, columns={"left_rating": "stars_1", "right_rating": "stars_2"})
    assert votes[["annotator", "winner", "strength"]].to_numpy().tolist() == [["u", "left", "3"], ["v", "right", "1"]]
