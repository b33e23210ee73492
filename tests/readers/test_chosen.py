import json

import pytest

from prefaudit import InputError, read_votes

DATA = {"prompt": "Say hi", "chosen": "c", "rejected": "r"}
PICK = {"from_name": "pw", "type": "pairwise", "value": {"selected": "right"}}
FLAT = DATA | {"annotator": 1, "annotation_id": 1, "lead_time": 2}


def winning(votes):
    return [vote.get(f"{vote['winner']}_text", "tie") for vote in votes.to_dict("records")]


@pytest.mark.parametrize(
    "record",
    [
        {"data": DATA, "annotations": [{"completed_by": 1, "result": [PICK]}]},
        FLAT | {"pw": [{"selected": "right"}]},
        {"WorkerId": "w", "Answer.best": "right"} | {f"Input.{name}": text for name, text in DATA.items()},
        DATA | {"label": "B"},
    ],
)
def test_an_answer_that_names_a_side_needs_the_sides(write, record):
    path, prefix = write(json.dumps([record]), "in.json"), "Input." if "WorkerId" in record else ""
    with pytest.raises(InputError, match=f"--map left_text={prefix}chosen --map right_text={prefix}rejected"):
        read_votes(path)
    assert winning(read_votes(path, columns={"left_text": "chosen", "right_text": "rejected"})) == ["r"]
    assert winning(read_votes(path, columns={"winner": ""})) == ["c"]


@pytest.mark.parametrize(
    ("record", "columns"),
    [
        ({"fields": DATA, "responses": {"best": [{"value": "rejected", "user_id": "u"}]}}, {}),
        (DATA | {"preference": "Rejected", "margin": 2}, {}),
        (DATA | {"pick": "rejected"}, {"winner": "pick"}),
        (DATA | {"winner": "rejected"}, {"left_text": "rejected", "right_text": "chosen"}),
    ],
)
def test_an_answer_may_name_the_field(write, record, columns):
    votes = read_votes(write(json.dumps([record]), "in.json"), columns=columns)
    assert (winning(votes), "strength" in votes) == (["r"], False)


@pytest.mark.parametrize(
    "record", [DATA | {"pick": "rejected"}, DATA | {"rater_1": "a", "rater_2": "b"}, FLAT | {"fine": "No"}]
)
def test_answers_under_other_names_are_not_passed_over(write, record):
    with pytest.raises(InputError, match=r"judged again.*--map winner="):
        read_votes(write(json.dumps([record]), "in.json"))


@pytest.mark.parametrize(
    "extra", [{"label": "maths"}, {"label": 1, "score": 4, "rating": 2}, {"winner": "gpt", "loser": "llama"}]
)
def test_other_columns_do_not_decide(write, extra):
    assert winning(read_votes(write(json.dumps([DATA | extra]), "in.json"))) == ["c"]


@pytest.mark.parametrize("verdict", [("B", "A"), ("llama", "gpt"), ("good", "bad"), ("B",)])
def test_chosen_may_point_to_a_side(write, verdict):
    record = {"model_a": "gpt", "model_b": "llama", "response_a": "bad", "response_b": "good"}
    record |= dict(zip(("chosen", "rejected"), verdict, strict=False))
    assert winning(read_votes(write(json.dumps([record]), "in.json"))) == ["good"]


def test_the_suggested_sides_are_texts_where_there_is_a_question(write):
    with pytest.raises(InputError, match="Name them with --map left_text=COLUMN --map right_text=COLUMN"):
        read_votes(write("question,gpt,claude,winner\nSay hi,good,bad,left\n"))
