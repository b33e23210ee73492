import json

import pandas as pd
import pytest

import prefaudit
from prefaudit import InputError, read_votes


def test_usual_spellings(write):
    winners = ["model_a", "Model B", "tie", "tie (bothbad)", "tie (inconsistent)", "both_bad", "A"]
    table = read_votes(write("model_a,model_b,judge,winner\n" + "".join(f"x,y,j,{w}\n" for w in winners)))
    assert table["winner"].tolist() == ["left", "right", "tie", "both_bad", "tie", "both_bad", "left"]
    assert set(table["annotator"]) == {"j"}


@pytest.mark.parametrize("value", ["maybe", "1", "0", "true"])
def test_an_unknown_winner_is_refused_with_its_line_and_the_fix(write, value):
    with pytest.raises(InputError, match=f"line 4, column 'winner': '{value}'.*--label {value}="):
        read_votes(write(f"left,right,winner\nx,y,left\n\nx,y,{value}\n"))


def test_map_and_label(write):
    path = write("p,q,pick,user\nx,y,1,u\nx,y,2,u\nx,y,S,u\nx,y,?,u\n")
    columns = {"left": "p", "right": "Q", "winner": "pick", "annotator": ""}
    table = read_votes(path, columns=columns, labels={"1": "left", "2": "right", "s": "tie", "?": "skip"})
    assert table["winner"].tolist() == ["left", "right", "tie"]
    assert "annotator" not in table
    with pytest.raises(InputError, match="Did you mean 'pick'"):
        read_votes(path, columns=columns | {"winner": "pik"})
    with pytest.raises(InputError, match="Did you mean 'winner'"):
        read_votes(path, columns={"winer": "pick"})


def test_winners_named_a_and_b_are_items_when_they_must_be(write):
    assert read_votes(write("left,right,winner\nB,A,A\nB,C,B\nA,C,C\n"))["winner"].tolist() == [
        "right",
        "left",
        "right",
    ]
    assert read_votes(write("left,right,winner\nB,C,A\nA,C,B\nB,A,B\n"))["winner"].tolist() == [
        "left",
        "right",
        "right",
    ]


@pytest.mark.parametrize("rows", ["A,B,A\nB,A,A\n", "0,1,1\n1,0,1\n"])
def test_a_winner_that_could_be_a_side_or_an_item_is_refused(write, rows):
    with pytest.raises(InputError, match="--label"):
        read_votes(write("left,right,winner\n" + rows))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("votes.csv", "left,right,winner\nNA,null,left\n007,1e3,right\n"),
        ("votes.json", '[{"left":"NA","right":"null","winner":"left"},{"left":"007","right":1e3,"winner":"right"}]'),
    ],
)
def test_names_are_kept_exactly(write, name, content):
    assert set(prefaudit.rank(read_votes(write(content, name))).index) == {"NA", "null", "007", "1e3"}


def test_every_row_is_used_or_counted(write):
    path = write("left,right,winner,count\nx,y,left,2\nx,y,,1\n,y,left,1\n\nx,y,tie,0\nx,y,n/a,1\n")
    log = prefaudit.audit(read_votes(path)).to_dict()["log"]
    assert log["skipped"] == {"blank row": 1, "missing item": 1, "empty winner": 2, "count of zero": 1}
    assert (log["rows"], log["rows_used"], log["votes"]) == (6, 1, 2)


def test_names_that_differ_in_case_need_a_decision(write):
    path = write("left,right,winner\nGPT,x,left\nGPT,x,left\nx,gpt,left\n")
    with pytest.raises(InputError, match="'GPT' and 'gpt'"):
        read_votes(path)
    assert read_votes(path, id_case="merge")["right"].tolist() == ["x", "x", "GPT"]
    assert read_votes(path, id_case="keep")["right"].tolist() == ["x", "x", "gpt"]


@pytest.mark.parametrize(
    ("column", "written", "expected"),
    [
        ("seconds", ["1,234", "2,5"], [1.234, 2.5]),
        ("seconds", ["1,234", "2.5"], [1234, 2.5]),
        ("seconds", ["1.234,5", "7"], [1234.5, 7]),
        ("seconds", ["1.234", "7"], [1.234, 7]),
        ("count", ["1,200", "1 300"], [1200, 1300]),
        ("count", ["1.200", "3"], [1200, 3]),
        ("count", ["2.0", "3.000"], [2, 3]),
    ],
)
def test_numbers(write, column, written, expected):
    path = write(f"left;right;winner;{column}\n" + "".join(f"x;y;left;{number}\n" for number in written))
    assert read_votes(path)[column].tolist() == expected


@pytest.mark.parametrize(("column", "written"), [("seconds", "1,234"), ("count", "1.000"), ("seconds", "soon")])
def test_unclear_numbers_are_refused(write, column, written):
    with pytest.raises(InputError, match=f"line 2, column '{column}': '{written}'"):
        read_votes(write(f"left;right;winner;{column}\nx;y;left;{written}\n"))


def test_ids_and_lengths_come_from_texts(write):
    table = read_votes(write('response_a,response_b,winner\nyes,"n\r\no",a\n,yes,b\n'))
    assert table["left"][0] == table["right"][1] != table["right"][0]
    assert table[["left_length", "right_length"]].to_numpy().tolist() == [[3, 3], [0, 3]]


def test_chosen_and_rejected_keep_their_texts_and_lose_their_order(write):
    history = "\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Colour?\n\nAssistant:"
    path = write(json.dumps({"chosen": f"{history} It is", "rejected": f"{history} It is red"}), "pairs.jsonl")
    vote = read_votes(path).iloc[0]
    assert vote[["left_text", "right_text", "prompt", "display_order"]].tolist() == [
        "It is",
        "It is red",
        history.strip(),
        "unknown",
    ]
    with pytest.raises(InputError, match="display order is lost"):
        read_votes(path, order="randomised")


def test_a_dataframe_is_not_changed():
    table = pd.DataFrame({"left": [1, 2], "right": [2.0, None], "winner": ["Left", "tie"]}, index=[5, 5])
    before = table.copy()
    assert list(prefaudit.rank(table).index) == ["1", "2"]
    pd.testing.assert_frame_equal(table, before)
    assert not table.attrs


@pytest.mark.parametrize("kind", [None, "category", object])
def test_a_gap_in_numeric_ids_does_not_split_them(kind):
    log = pd.DataFrame(
        {"left": [1, 2, 1, 2, None], "right": [2, 1, 2, 1, 1], "winner": [*["left"] * 2, *["right"] * 3]}
    )
    board = prefaudit.rank(log.astype(kind) if kind else log)
    assert sorted(board.index) == ["1", "2"]
    assert board.attrs["notes"][-1] == "Skipped 1 row: missing item (1)."


def test_points_that_pandas_saved_are_dropped_and_versions_keep_theirs(write):
    saved = read_votes(write("left,right,winner\n3.0,4,3.0\n4.0,3,3.0\n,3,\n"))
    assert saved[["left", "right", "winner"]].to_numpy().tolist() == [["3", "4", "left"], ["4", "3", "right"]]
    versions = read_votes(write("left,right,winner\n1.0,1,left\n1.5,2,left\n"))
    assert versions["left"].tolist() == ["1.0", "1.5"]
    files = [write(f"left,right,winner\n1{end},2{end},left\n", f"{len(end)}.csv") for end in ("", ".0")]
    assert read_votes(files)["left"].tolist() == ["1", "1"]


def test_tables_have_the_guard_on_letter_case_and_remember_the_answer(tmp_path):
    log = pd.DataFrame({"left": ["GPT", "GPT", "x"], "right": ["x", "x", "gpt"], "winner": "left"})
    for function in (prefaudit.rank, prefaudit.audit, read_votes):
        with pytest.raises(InputError, match=r"'GPT' and 'gpt'.*id_case='merge'"):
            function(log)
    assert len(prefaudit.rank(read_votes(log, id_case="merge"))) == 2
    read_votes(log, id_case="keep").to_parquet(path := tmp_path / "votes.parquet")
    assert len(prefaudit.rank(pd.read_parquet(path))) == len(prefaudit.rank(path)) == 3


def test_python_takes_a_path_and_one_feature_name(write):
    path = write("left,right,winner,left_xy,right_xy\na,b,left,1,2\n")
    assert read_votes(path, features="xy")["left_xy"].tolist() == [1]
    assert prefaudit.audit(str(path), only=["graph"], features="xy").inputs == [path]
