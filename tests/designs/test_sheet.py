import codecs
import json
from collections import defaultdict
from functools import cache
from itertools import pairwise
from xml.etree import ElementTree

import pandas as pd
import panels
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prefaudit
from prefaudit import InputError
from prefaudit.designs.arms import arms_of
from prefaudit.designs.files import Design
from prefaudit.designs.key import SHOWN_AS
from prefaudit.designs.pair_reading import read_pairs
from prefaudit.designs.sheet import make_sheet
from prefaudit.readers.options import ReadOptions
from prefaudit.report.saving import csv_bytes
from prefaudit.simulator.scenario_file import open_scenario

PAIRS, CONTROLS = panels.pairs(80), panels.controls(12)
PLAIN = panels.scenario(2, votes_per_pair=1, gold=0, twins=0, repeats=0)


@cache
def pool():
    return read_pairs({"ordinary": PAIRS, "gold": CONTROLS["gold"], "twin": CONTROLS["twins"]}, ReadOptions())


def designed(source, arms, seed):
    scenario = open_scenario(source, {"seed": seed})
    return Design(make_sheet(pool(), scenario, arms_of(scenario, arms)))


@settings(max_examples=20)
@given(
    seed=st.integers(0, 10**6),
    size=st.integers(6, 9),
    votes=st.integers(1, 3),
    budget=st.floats(10, 150),
    shares=st.tuples(*[st.sampled_from([0.15, 0.0, 0.24])] * 3),
    arms=st.sampled_from([("one", "two"), ()]),
    hourly=st.sampled_from([None, 25]),
    judge_share=st.sampled_from([0.002, 1]),
)
def test_what_holds_of_every_sheet(seed, size, votes, budget, shares, arms, hourly, judge_share):
    protocol = dict(zip(("gold", "twins", "repeats"), shares, strict=True))
    scenario = panels.scenario(size, votes_per_pair=votes, budget=budget, pay_per_hour=hourly, **protocol)
    scenario["annotators"].append({"kind": "llm_judge", "budget_share": judge_share})
    design = designed(scenario, arms, seed)
    tasks = design.sheet.key.tasks()
    marks = tasks.reindex(columns=["gold", "padded", "guideline"]).astype(object)
    tasks["place"], tasks["arm"] = tasks.groupby("seat").cumcount(), marks["guideline"].fillna("")
    is_control = marks[["gold", "padded"]].notna().any(axis=1)

    assert design.cost <= budget
    assert design.seats.query("group == 'judge'")["cost"].sum() <= judge_share * budget + 1e-9
    assert len(design.sheet.key.pairs) + len(design.left_out) == len(PAIRS) + 24
    assert list(design.tasks) == ["task_id", "seat", "prompt", "response_a", "response_b"]
    assert design.tasks["task_id"].is_unique
    assert design.tasks["task_id"].is_monotonic_increasing
    assert (tasks[~is_control].groupby("prompt")["seat"].nunique() == votes).all()
    assert (tasks[~is_control].groupby("prompt")["arm"].nunique() == 1).all()
    assert not tasks[is_control].duplicated(["seat", "prompt"]).any()
    for first, again in twice(tasks):
        assert (first.left, first.right) == (again.right, again.left)
        assert first.group == "judge" or (again.place - first.place - 1) * 37 >= 120
    gold = [set(arm["prompt"]) for _, arm in tasks[marks["gold"].notna()].groupby("arm")]
    assert all(one == other for one, other in pairwise(gold))


def twice(tasks):
    showings = defaultdict(list)
    for task in tasks.itertuples():
        showings[task.seat, task.prompt].append(task)
    return [each for each in showings.values() if len(each) > 1]


def test_shares_sides_and_distances():
    design = prefaudit.design(panels.pairs(400), panels.scenario(8, budget=300), **panels.controls(30))
    tasks = design.sheet.key.tasks()
    tasks["place"] = tasks.groupby("seat").cumcount()
    distances = [again.place - first.place for first, again in twice(tasks)]
    assert 297 <= design.cost <= 300
    assert [tasks["gold"].count(), tasks["padded"].count(), len(distances)] == pytest.approx([150, 150, 100], abs=10)
    assert len(set(distances)) > 30
    assert tasks["left_text"].str.contains(r"\da,").where(tasks["padded"].isna()).mean() == pytest.approx(0.5, abs=0.07)
    assert design.left_out["number"].min() < 20


def test_arms_are_balanced_in_each_group_and_drawn_by_the_seed():
    judge = {"kind": "llm_judge", "budget_share": 0.0001}
    scenario = PLAIN | {"annotators": [{"name": "few", "size": 5}, {"size": 11}, judge]}
    seats = [designed(scenario, ["x", "y"], seed).seats for seed in (1, 1, 2)]
    assert seats[0].equals(seats[1])
    assert not seats[0]["guideline"].equals(seats[2]["guideline"])
    counts = pd.crosstab(seats[0]["group"], seats[0]["guideline"])
    assert (counts["x"] - counts["y"]).abs().max() <= 1
    assert counts["x"].sum() == counts["y"].sum() == 9


def test_a_judge_gets_its_share_of_the_money_beside_a_large_panel():
    groups = [{"size": 200}, {"kind": "llm_judge", "budget_share": 0.01}]
    scenario = {"version": 2, "annotators": groups, "protocol": {"budget": 60, "votes_per_pair": 1}}
    design = prefaudit.design(panels.pairs(400), scenario)
    assert design.seats.loc[design.seats["group"] == "judge", "tasks"].sum() == 60
    assert any("too few to judge a person by" in note for note in design.notes)


def test_every_row_is_used_or_has_a_reason():
    rows = [
        ("q", "x", "y", None, None),
        ("q", "y", "x", None, None),
        ("q", "z", "z ", None, None),
        ("q", "z", "", None, None),
        ("r", "x", "y", "tie", None),
        ("s", "x", "y", "A", None),
        ("s", "y", "x", "A", None),
        ("t", "x", "x x", None, "left"),
        ("u", "x", "y", None, None),
        ("u", "x", "y", "B", None),
    ]
    design = prefaudit.design(pd.DataFrame(rows, columns=["prompt", "text_a", "text_b", "gold", "padded"]), PLAIN)
    assert design.left_out.set_index("number")["reason"].to_dict() == {
        2: "a duplicate",
        3: "identical responses",
        4: "an empty response",
        5: "a control that names no side",
        6: "gold that contradicts itself",
        7: "gold that contradicts itself",
        8: "a padded twin that is not the longer",
        9: "a duplicate",
        10: "protocol.gold is 0",
    }


def test_a_label_is_gold_only_in_the_gold_file():
    names = {"response_a": "chosen", "response_b": "rejected"}
    gold = CONTROLS["gold"].drop(columns="gold").rename(columns=names)
    scenario = panels.scenario(3, twins=0, votes_per_pair=1)
    tasks = prefaudit.design(PAIRS.rename(columns=names), scenario, gold=gold).sheet.key.tasks()
    chosen_is_left = tasks["left_text"].str.contains(r"\da,")
    assert tasks["gold"].notna().equals(tasks["prompt"].str.contains("easy"))
    assert ((tasks["gold"] == "left") == chosen_is_left)[tasks["gold"].notna()].all()
    assert 0.3 < chosen_is_left.mean() < 0.7


def test_a_mapping_applies_where_its_column_is_and_an_id_is_no_prompt():
    pairs = PAIRS.rename(columns={"prompt": "question", "response_a": "old"}).assign(question_id=range(80), label="?")
    gold = CONTROLS["gold"].rename(columns={"gold": "answer"})
    columns = {"left_text": "old", "gold": "answer"}
    design = prefaudit.design(pairs, panels.scenario(3, twins=0), gold=gold, columns=columns)
    assert design.tasks["prompt"].str.startswith("Question").all()


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (PAIRS, {"overrides": {"protocol.gold": 0.1}}, "--gold FILE or a gold column, or --set protocol.gold=0"),
        (PAIRS, {"gold": PAIRS}, "gold pairs: no column for gold"),
        (PAIRS, {"gold": CONTROLS["gold"].drop(columns="prompt"), "overrides": {"protocol.gold": 0.1}}, "stand out"),
        (PAIRS, {"guidelines": ["a", "b", "c"]}, "an arm has 0"),
        (PAIRS, {"guidelines": ["a", "A"]}, "Two guidelines"),
        (PAIRS, {"guidelines": ["missing.md"]}, "missing.md: cannot be read"),
        (PAIRS, {"overrides": {"protocol.votes_per_pair": 2, "protocol.budget": 0.4}}, "raise protocol.budget"),
        (PAIRS.head(0), {}, "no pairs"),
        (CONTROLS["gold"], {}, "Every usable row is a control"),
        (pd.DataFrame({"left": ["a"], "right": ["b"]}), {}, "--map left_text=COLUMN"),
    ],
)
def test_what_cannot_be_designed_says_why(pairs, options, message):
    with pytest.raises(InputError, match=message):
        prefaudit.design(pairs.head(5), PLAIN, **options)


def test_what_a_sheet_cannot_do_is_said():
    rules = {"order": "fixed", "selection": "closest", "extra_votes": 1, "qualification": {}, "removal": {"seconds": 3}}
    few = {name: table.head(1) for name, table in CONTROLS.items()}
    design = prefaudit.design(PAIRS, panels.scenario(4, repeat_after_minutes=600, **rules), **few)
    for words in ("randomised anyway", "selection", "Extra votes", "Firing", "qualification", "too short", "twice"):
        assert any(words in note for note in design.notes)


def test_the_guideline_shapes_the_config_and_text_stays_text(tmp_path, write):
    pairs = pd.DataFrame({"prompt": ["@a", "@b"], "response_a": "=1+1", "response_b": "<b>$prompt</b>\tx"})
    arms = [write("ties: forbid\nrationale: required", "strict.yaml"), write("Be kind.", "loose.md")]
    out = prefaudit.design(pairs, PLAIN, guidelines=arms).save(tmp_path / "out").parent
    strict, loose = (ElementTree.parse(out / f"label-studio-{arm}.xml") for arm in (1, 2))
    assert [choice.get("value") for choice in strict.iter("Choice")] == ["A", "B"]
    assert [choice.get("value") for choice in loose.iter("Choice")] == ["A", "B", "Tie"]
    assert (strict.find("TextArea").get("required"), loose.find("TextArea")) == ("true", None)
    assert (out / "instructions-2.txt").read_text().startswith("Be kind.")
    sheet = pd.read_csv(out / "sheet.csv")
    assert {*sheet["response_a"], *sheet["prompt"]} <= {"'=1+1", "<b>$prompt</b>  x", "'@a", "'@b"}
    task = json.loads((out / "label-studio-1.import.json").read_text())[0]["data"]
    assert {task["response_a"], task["response_b"]} == {"=1+1", "<b>$prompt</b>\tx"}


def test_designing_again_destroys_nothing(tmp_path):
    design = prefaudit.design(PAIRS.head(4), PLAIN)
    key = design.save(tmp_path)
    assert key.stat().st_mode & 0o777 == 0o600
    assert prefaudit.design(PAIRS.head(4), PLAIN).save(tmp_path) == key
    with pytest.raises(InputError, match="key of another design"):
        prefaudit.design(PAIRS.head(4), PLAIN, seed=1).save(tmp_path)
    seat = tmp_path / "seats/seat-1.csv"
    seat.write_bytes(filled := seat.read_bytes().replace(b",,1\n", b",A,1\n"))
    with pytest.raises(InputError, match="has been filled in"):
        design.save(tmp_path)
    assert seat.read_bytes() == filled
    assert design.id in key.read_text()


@pytest.mark.parametrize("with_prompts", [True, False])
def test_every_file_shows_the_tasks_as_pandas_and_json_would_write_them(tmp_path, with_prompts):
    odd = ['say "a", b', "two\nlines", "=1+1", "-3", "a\tb", "100%s %d", "é 你好 🙂 \u2028.", "bell\x07", "back\\slash"]
    pairs = pd.DataFrame({"response_a": odd, "response_b": [f"{text}!" for text in odd[::-1]]})
    pairs = pairs.assign(prompt=[None, *(f"{text}?" for text in odd[1:])]) if with_prompts else pairs
    design = prefaudit.design(pairs, panels.scenario(3, votes_per_pair=2, gold=0, twins=0, repeats=0))
    design.save(tmp_path)
    tasks = design.sheet.key.tasks().reset_index().rename(columns=SHOWN_AS)[list(design.tasks)].fillna("")
    assert ("prompt" in tasks, tasks.to_dict("list")) == (with_prompts, design.tasks.to_dict("list"))
    seats = [(f"seats/{seat}", f"seats/{seat}", rows) for seat, rows in tasks.groupby("seat")]
    for sheet, imported, rows in [("sheet", "label-studio", tasks), *seats]:
        expected = csv_bytes(rows.map(lambda text: text.expandtabs(4)).assign(choice=""), 1)
        assert (tmp_path / f"{sheet}.csv").read_bytes() == codecs.BOM_UTF8 + expected
        listed = json.loads((tmp_path / f"{imported}.import.json").read_text("ascii"))
        assert listed == [{"data": row} for row in rows.to_dict("records")]
