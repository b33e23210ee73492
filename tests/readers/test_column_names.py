import pandas as pd
import pytest

from prefaudit import InputError, read_votes
from prefaudit.readers.columns.prompt_check import could_be_prompt

VOTES = {"left": list("xyzx"), "right": list("yzxz"), "winner": "left"}
REPLIES = {"left_text": ["The Nile is long.", "Oslo", "Eight of them.", "Blue"], "right_text": list("wxyz")}
QUESTIONS = ["Name a river.", "Name a capital.", "Count the planets.", "Name a colour."]
PEOPLE = ["7", "8", "7", "9"]


@pytest.fixture
def read(write):
    return lambda table, **options: read_votes(write(pd.DataFrame(table).to_csv(index=False)), **options)


def offered(votes):
    return votes.attrs["prefaudit"]["could_fill"]


@pytest.mark.parametrize(
    "name",
    ["observer", "Performer", "participant_id", "subject", "Subject ID", "judge_hash", "username", "PROLIFIC_PID"],
)
def test_other_names_for_the_annotator(read, name):
    assert read(VOTES | {name: PEOPLE})["annotator"].tolist() == PEOPLE
    assert "annotator" not in read(VOTES | {name: PEOPLE}, columns={"annotator": ""})


@pytest.mark.parametrize(
    "columns",
    [
        {"worker": PEOPLE, "subject": list("1234"), "observer": list("cdef")},
        {"participant": PEOPLE, "subject": list("1234")},
        {"participant_name": list("cdef"), "participant_id": PEOPLE},
        {"subject": PEOPLE, "prompt": list("ppqq")},
    ],
)
def test_the_plainest_name_wins(read, columns):
    assert read(VOTES | columns)["annotator"].tolist() == PEOPLE


@pytest.mark.parametrize(
    ("columns", "offer"),
    [
        ({"subject": ["anatomy", "law", "law", "anatomy"], "prompt": QUESTIONS}, {"subset": ["subject"]}),
        ({"subject": ["cs101", "cs101", "cs102", "cs102"], "prompt": list("ppqq")}, {"subset": ["subject"]}),
        ({"observer": PEOPLE, "participant": list("cdef")}, {"annotator": ["observer", "participant"]}),
        ({"observer": ["Ann", "ann", "Bo", "Bo"]}, {"annotator": ["observer"]}),
        ({"grader": ["left", "tie", "right", "left"]}, {}),
    ],
)
def test_a_doubtful_annotator_is_not_taken(read, columns, offer):
    votes = read(VOTES | columns)
    assert ("annotator" in votes, offered(votes)) == (False, offer)


def test_ratings_take_those_names_too(read):
    table = {"participant": "p1", "item": ["x", "y"], "rating": [1, 2]}
    assert read(table, format="ratings")[["annotator", "winner"]].to_numpy().tolist() == [["p1", "right"]]


@pytest.mark.parametrize("command", [("audit", "--only", "graph"), ("rank",), ("export",)])
def test_each_summary_offers_unused_columns_and_the_offer_works(read, cli, command):
    table = VOTES | REPLIES | {"reviewer": PEOPLE, "task_text": QUESTIONS, "reviewer_note": QUESTIONS, "row": range(4)}
    read(table)
    _, out, err = cli(command[0], "votes.csv", *command[1:])
    assert "results: --map annotator=reviewer; --map prompt=task_text." in " ".join((out + err).split())
    assert offered(read(table, columns={"annotator": "reviewer", "prompt": "task_text"})) == {}
    assert offered(read(table, columns={"annotator": "", "prompt": ""})) == {}


def test_a_column_that_one_file_lacks_is_not_offered(write):
    files = [write("left,right,winner,reviewer\na,b,left,ann\n"), write("left,right,winner\na,b,left\n", "more.csv")]
    assert offered(read_votes(files[0])) == {"annotator": ["reviewer"]}
    assert offered(read_votes(files)) == {}


def test_texts_are_offered_only_beside_items_in_the_same_order(read):
    texts = {"reply_1": REPLIES["left_text"], "reply_0": QUESTIONS}
    assert offered(read(VOTES | texts)) == {"left_text": ["reply_0"], "right_text": ["reply_1"]}
    assert offered(read(VOTES | texts, columns={"left": "right", "right": "left"})) == {}
    assert offered(read({"winner": VOTES["left"], "loser": VOTES["right"]} | texts)) == {}


@pytest.mark.parametrize(
    "template",
    [
        "{question}\n---\n{left}\n---\n{right}",
        "{question} {left}",
        "{question}\n[Assistant A] ...\n[Assistant B] ...",
        "{question} Verdict: A",
        "{question} [[B]]",
    ],
)
def test_a_prompt_that_gives_something_away_is_never_offered(read, template):
    rows = zip(QUESTIONS, *REPLIES.values(), strict=True)
    full = [template.format(question=question, left=left, right=right) for question, left, right in rows]
    table = VOTES | REPLIES | {"question_id": range(4), "full_prompt": full, "user_prompt": QUESTIONS}
    assert offered(read(table)) == {"prompt": ["user_prompt"]}


def test_a_conversation_is_a_prompt_until_it_holds_the_reply():
    asked, reply = {"role": "user", "content": "Name a river."}, {"role": "assistant", "content": "The Nile."}
    responses = [pd.Series(["The Nile."]), pd.Series(["Paris."])]
    assert could_be_prompt(pd.Series([[asked]], name="input_messages"), responses)
    assert not could_be_prompt(pd.Series([[asked, reply]], name="input_messages"), responses)


@pytest.mark.parametrize("stem", ["response", "text", "output", "model"])
def test_sides_numbered_from_zero(read, stem):
    table = {f"{stem}_1": ["late"] * 2, f"{stem}_0": ["early"] * 2, "winner": [f"{stem}_1", "Answer 0"]}
    votes = read(table)
    assert votes["left" if stem == "model" else "left_text"].tolist() == ["early"] * 2
    assert votes["winner"].tolist() == ["right", "left"]
    assert read(table, labels={"Answer 0": "left"})["winner"].tolist() == ["right", "left"]


def test_three_numbered_columns_are_asked_about(read):
    table = {"text_0": ["p"], "text_1": "q", "text_2": "r", "winner": "response_2"}
    with pytest.raises(InputError, match=r"'text_0', 'text_1' and 'text_2'.*--map left_text=COLUMN"):
        read(table)
    vote = read(table, columns={"left_text": "text_2", "right_text": "text_0"}).iloc[0]
    assert (vote["left_text"], vote["winner"]) == ("r", "left")
    assert read(table, columns={"prompt": "text_0"})["left_text"][0] == "q"


def test_answers_numbered_from_zero_are_not_half_understood(read):
    with pytest.raises(InputError, match="--label response_1=MEANING"):
        read(VOTES | {"winner": ["response_0", "response_1"] * 2}, labels={"response_0": "left"})


def test_no_hint_inverts_the_votes_or_gives_the_key(read):
    answers = dict.fromkeys(("worse_one", "correct_side", "shown_first", "pick"), ("A", "B"))
    with pytest.raises(InputError) as error:
        read({"gen_1": ["x", "y"], "gen_0": ["y", "x"]} | answers)
    assert str(error.value).splitlines()[1:] == [
        "The sides may be --map left=gen_0 --map right=gen_1",
        "The winner may be --map winner=pick (A and B)",
    ]
    with pytest.raises(InputError) as error:
        read({"gen_0": ["x"], "gen_1": "y", "gen_2": "z", "winner": "A"})
    assert "may be" not in str(error.value)


def test_skip_needs_no_label_unless_it_is_an_item(read):
    votes = read(VOTES | {"winner": ["left", "Skip", "SKIPPED", "right"]})
    assert votes.attrs["prefaudit"]["skipped"] == {"labelled skip": 2}
    assert read({"left": ["Ann"], "right": "Skip", "winner": "Skip"})["winner"].tolist() == ["right"]


@pytest.mark.parametrize("name", ["Guideline Version", "guidelines_version", "guidelineVer", "Labeling Guideline Rev."])
@pytest.mark.parametrize("versions", [["v1", "v2"], ["A", "B"], ["1.1", "1.2"]])
def test_a_guidelines_version_is_the_guideline(read, name, versions):
    table = VOTES | {name: versions * 2}
    assert read(table)["guideline"].tolist() == versions * 2
    assert "guideline" not in read(table, columns={"guideline": ""})


@pytest.mark.parametrize(
    ("columns", "role"),
    [
        ({"Guideline ID": list("1212")}, "guideline"),
        ({"Guidelines (1-5)": list("1212")}, "guideline"),
        ({"Rubric Version": list("1212")}, "guideline"),
        ({"Guideline Version": list("1212"), "Guideline Variant": list("ccdd")}, "guideline"),
        ({"Seconds per vote": [3, 4, 5, 6]}, "seconds"),
        ({"Time (s)": [3, 4, 5, 6]}, "seconds"),
        ({"Timestamp (UTC)": ["2025-01-01 10:00"] * 4}, "time"),
        ({"Correct Answer": ["A", "", "", "B"]}, "gold"),
        ({"Reason (optional)": QUESTIONS}, "rationale"),
    ],
)
def test_a_header_as_people_type_it_is_offered_and_the_offer_works(read, columns, role):
    votes = read(VOTES | columns)
    assert (role in votes, offered(votes)) == (False, {role: list(columns)})
    assert role in read(VOTES | columns, columns={role: next(iter(columns))})


@pytest.mark.parametrize(
    "columns",
    [
        {"Guidelines": ["yes", "no"] * 2},
        {"Guideline Version": ["Prefer the response that is right, and then the one that is shorter."] * 4},
        {"Model Version": list("1212")},
        {"Duration (ms)": [3000, 4000, 5000, 6000]},
        {"Is Gold": [1, 0, 0, 1]},
        {"Correct Answer": ["Oslo", "Paris", "A", "B"]},
    ],
)
def test_a_header_that_only_sounds_right_is_neither_taken_nor_offered(read, columns):
    read_as = read(VOTES | columns).attrs["prefaudit"]
    assert (read_as["unused"], read_as["could_fill"]) == (list(columns), {})


def test_a_header_prompt_text_is_the_prompt(read):
    assert read(VOTES | REPLIES | {"Prompt Text": QUESTIONS})["prompt"].tolist() == QUESTIONS
