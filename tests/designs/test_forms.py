"""Each form on a sheet, and back into a vote log."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import panels
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prefaudit
from prefaudit import InputError
from prefaudit.designs.arms import arms_of
from prefaudit.designs.files import Design
from prefaudit.designs.form import StoredForm
from prefaudit.designs.grades import read_grades
from prefaudit.designs.pair_reading import read_pairs
from prefaudit.designs.sheet import make_sheet
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.source import Source
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.votes.schema import Provenance

STORED = Path(__file__).parents[1] / "stored/version-2/forms"
PAIRS, CONTROLS = panels.pairs(6), panels.controls(2)
NO_CONTROLS = {"gold": 0, "twins": 0, "repeats": 0}
EVERYTHING = {"scale": 7, "both_bad": True, "skip": True, "criteria": ["tone", "safety"]}
MEANINGS = {
    "A much better": ("left", "3"),
    "A better": ("left", "2"),
    "A slightly better": ("left", "1"),
    "Tie": ("tie", "0"),
    "B slightly better": ("right", "1"),
    "B better": ("right", "2"),
    "B much better": ("right", "3"),
    "Both bad": ("both_bad", "0"),
    "A": ("left", None),
    "B": ("right", None),
}


def blank_sheet(folder, form, seed=0, **protocol):
    scenario = panels.scenario(1, votes_per_pair=1, **NO_CONTROLS | protocol) | {"form": form, "seed": seed}
    prefaudit.design(PAIRS, scenario, **CONTROLS if protocol else {}).save(folder)
    return pd.read_csv(folder / "sheet.csv", dtype=object)


def read(folder, sheet, **options):
    sheet.to_csv(folder / "filled.csv", index=False)
    return prefaudit.read_votes(folder / "filled.csv", **options)


def answers(votes):
    """By prompt and criterion."""
    table = votes.reindex(columns=["prompt", "criterion", "winner", "strength"]).astype(object)
    rows = table.where(table.notna(), None).to_numpy()
    return {(prompt, criterion or "overall"): (winner, strength) for prompt, criterion, winner, strength in rows}


def meaning(label, scale):
    return MEANINGS[label] if scale > 3 else (MEANINGS[label][0], None)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("everything")


@pytest.fixture(scope="module")
def blank(folder):
    return blank_sheet(folder, EVERYTHING, gold=0.2, twins=0.2)


@pytest.fixture
def sheet(blank):
    ordinary = blank[blank["prompt"].str.contains("pair")].reset_index(drop=True)
    return ordinary.assign(choice="A3", choice_tone="B1", choice_safety="Tie")


@pytest.mark.slow
@settings(max_examples=25)
@given(
    scale=st.integers(2, 7),
    both_bad=st.booleans(),
    criteria=st.lists(st.sampled_from(["tone", "C++", "C#", "正確さ", "choice", "=x", "?"]), max_size=3, unique=True),
    seed=st.integers(0, 1000),
)
def test_every_choice_of_every_form_comes_back(tmp_path_factory, scale, both_bad, criteria, seed):
    folder, rng = tmp_path_factory.mktemp("form"), np.random.default_rng(seed)
    sheet = blank_sheet(folder, {"scale": scale, "both_bad": both_bad, "criteria": criteria})
    expected, controls = {}, ElementTree.parse(folder / "label-studio.xml").iter("Choices")
    for criterion, control in zip(["overall", *criteria], controls, strict=True):
        choices = [choice.get("value") for choice in control]
        assert (len(choices), "Tie" in choices) == (scale + both_bad, scale % 2 == 1)
        assert sheet[control.get("name")].isna().all()
        sheet[control.get("name")] = chosen = rng.choice(choices, len(sheet))
        expected |= {(p, criterion): meaning(label, scale) for p, label in zip(sheet["prompt"], chosen, strict=True)}
    assert answers(read(folder, sheet)) == expected


def graded(cell, scale, labels=None):
    cells = pd.Series([cell], [2], name="choice")
    table = read_grades(cells, StoredForm(scale=scale), labels or {}, Source(cells.to_frame()))
    return tuple(None if pd.isna(value) else value for value in table.iloc[0])


@pytest.mark.parametrize(
    ("scale", "cells", "expected"),
    [
        (7, "A3|a 3|A is much better.|Response A - MUCH better|much A|A (significantly better)", ("left", "3")),
        (7, "B2|b2.|B is better|right better", ("right", "2")),
        (7, "b1|slightly B|B slight|Slightly better: B", ("right", "1")),
        (5, "A2|A much better|A clearly better", ("left", "3")),
        (4, "B1|B somewhat better", ("right", "1")),
        (7, "tie|Same|about the same", ("tie", "0")),
        (7, "both bad|Both are bad!", ("both_bad", "0")),
        (7, "SKIP|skipped", ("skip", None)),
        (7, "n/a|-", (None, None)),
    ],
)
def test_grades_as_people_type_them(scale, cells, expected):
    assert {graded(cell, scale) for cell in cells.split("|")} == {expected}


@pytest.mark.parametrize(
    ("scale", "cells", "message"),
    [
        (7, "1|2|7|-3|0|2.0", "is a number"),
        (7, "A|b|A++|Response 1|option 2|first|A wins|A clearly better", "does not say which"),
        (5, "A better", "does not say which"),
        (5, "A3", "is none of"),
        (7, "A4|A0|A-2|A1/A2|A1.5|3A|A much worse|A not much better|much better|AB|?", "is none of"),
    ],
)
def test_a_doubtful_grade_is_refused(scale, cells, message):
    for cell in cells.split("|"):
        with pytest.raises(InputError, match=f"row 2, column 'choice': .* {message}"):
            graded(cell, scale)


def test_numbers_have_grades_only_when_the_whole_scale_is_labelled():
    sides = ["right"] * 3 + ["tie"] + ["left"] * 3
    labels = dict(zip(map(str, range(-3, 4)), sides, strict=True))
    assert [graded(cell, 7, labels) for cell in labels] == list(zip(sides, "3210123", strict=True))
    assert graded("1", 7, {"1": "left", "2": "right"}) == graded("A", 7, {"A": "left"}) == ("left", None)
    assert graded("A3", 7, {"A3": "left"}) == ("left", "3")


def test_partial_answers_skips_and_copies_are_counted(folder, sheet):
    sheet.loc[0, ["choice", "choice_tone", "choice_safety"]] = "skip", None, "Skip"
    sheet.loc[1, ["choice", "choice_tone", "choice_safety"]] = None
    sheet.loc[2, "choice_tone"], sheet.loc[3, "choice_safety"], sheet.loc[4, "choice"] = None, "skip", None
    votes = read(folder, pd.concat([sheet, sheet.loc[[0]], sheet.loc[[5]].assign(choice="A much better")]))
    account = Provenance.of(votes)
    assert account.skipped == {"labelled skip": 1, "unanswered": 1, "copy of an earlier answer": 2}
    assert (account.rows_used, account.skipped_answers) == (4, {"unanswered": 2, "labelled skip": 1})
    assert votes["criterion"].value_counts().to_dict() == {"overall": 3, "tone": 3, "safety": 3}


def test_a_task_may_be_finished_or_answered_in_a_later_copy(folder, sheet):
    early = sheet.assign(choice=["Skip", *sheet["choice"][1:]], choice_tone=None, choice_safety=None)
    assert answers(read(folder, pd.concat([early, sheet]))) == answers(read(folder, sheet))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet.assign(choice_tone="1"), "column 'choice_tone': '1' is a number"),
        (lambda sheet: sheet.assign(choice=None, choice_tone=None, choice_safety=None), "No task has been answered"),
        (lambda sheet: sheet.drop(columns="choice_safety"), "no column 'choice_safety'"),
        (lambda sheet: pd.concat([sheet, sheet.assign(choice_tone="B2")]), "two different answers"),
    ],
)
def test_what_cannot_be_read_says_why(folder, sheet, change, message):
    with pytest.raises(InputError, match=message):
        read(folder, change(sheet))


def test_controls_and_rulings_hold_for_the_overall_question_alone(folder, blank):
    votes = read(folder, pd.concat([blank] * 2).assign(choice="A1", choice_tone="B1", choice_safety="Tie", ruling="B3"))
    assert Provenance.of(votes).skipped == {"copy of an earlier answer": len(blank)}
    overall, others = (votes[(votes["criterion"] == "overall") == wanted] for wanted in (True, False))
    assert overall[["gold", "padded", "ruling"]].count().all()
    assert not others[["gold", "padded", "ruling"]].count().any()
    assert sorted(others["prompt"]) == sorted([*PAIRS["prompt"]] * 2)
    assert Provenance.of(votes).skipped_answers == {"a control's other questions": 2 * (len(blank) - len(PAIRS))}


def test_gold_for_one_criterion_is_keyed_on_that_one(tmp_path):
    pool = read_pairs({"ordinary": PAIRS, "gold": CONTROLS["gold"]}, ReadOptions())
    pairs = [pair.model_copy(update={"criterion": "Safety"}) if pair.kind == "gold" else pair for pair in pool.pairs]

    def designed(*criteria):
        source = panels.scenario(1, votes_per_pair=1, gold=0.3, twins=0, repeats=0) | {"form": {"criteria": criteria}}
        scenario = open_scenario(source, {})
        return Design(make_sheet(replace(pool, pairs=pairs), scenario, arms_of(scenario, [])))

    designed("tone", "safety").save(tmp_path)
    votes = read(tmp_path, pd.read_csv(tmp_path / "sheet.csv").assign(choice="A", choice_tone="A", choice_safety="B"))
    on_gold = votes[votes["prompt"].str.contains("easy")]
    assert (on_gold["criterion"].tolist(), on_gold["gold"].count()) == (["safety"] * 2, 2)
    with pytest.raises(InputError, match="gold answers the question 'Safety'"):
        designed("tone")


def test_rounds_on_different_forms_make_one_log(tmp_path):
    first = blank_sheet(tmp_path / "1", {}).assign(choice="B")
    second = blank_sheet(tmp_path / "2", {"scale": 5, "criteria": ["tone"]}).assign(choice="A2", choice_tone="B1")
    first.to_csv(tmp_path / "first.csv", index=False)
    second.to_csv(tmp_path / "second.csv", index=False)
    pd.concat([first, second]).to_csv(tmp_path / "both.csv", index=False)
    keys = list(tmp_path.glob("*/design-key.json"))
    assert [json.loads(key.read_text())["prefaudit_design_key"] for key in sorted(keys)] == [1, 2]
    for names in (["first.csv", "second.csv"], ["both.csv"]):
        votes = prefaudit.read_votes([*keys, *(tmp_path / name for name in names)])
        counts = votes[["criterion", "winner", "strength"]].fillna("").value_counts().to_dict()
        assert counts == {("overall", "right", ""): 6, ("overall", "left", "3"): 6, ("tone", "right", "1"): 6}


def test_a_longer_form_buys_fewer_tasks_by_the_hour():
    scenario = panels.scenario(2, votes_per_pair=1, budget=10, pay_per_hour=36, **NO_CONTROLS)
    scenario["annotators"][0]["seconds"] = 50
    form = {"criteria": ["tone", "safety"], "assumptions": {"question_time": 0.5}}
    plain, longer = (prefaudit.design(panels.pairs(30), scenario | {"form": each}) for each in ({}, form))
    assert (len(plain.tasks), len(longer.tasks), longer.cost) == (20, 10, 10)


@pytest.mark.parametrize("ending", ["json", "min.json", "csv"])
@pytest.mark.parametrize("name", ["plain", "two-points", "five-points", "criteria", "everything"])
def test_a_servers_exports_say_what_was_clicked(name, ending):
    key, clicked = (json.loads((STORED / name / f"{file}.json").read_text()) for file in ("design-key", "clicked"))
    expected = {
        (task["prompt"], criterion): meaning(label, key.get("form", {"scale": 3})["scale"])
        for task in clicked
        for criterion, label in (task["answers"] or {}).items()
        if criterion == "overall" or task["prompt"] not in ("Count to two.", "Say yes.")
    }
    votes = prefaudit.read_votes(STORED / name / f"label-studio.{ending}")
    account, has_skips = Provenance.of(votes), name in ("five-points", "everything")
    assert answers(votes) == expected
    assert votes["seconds"].notna().all()
    assert ("rationale" in votes) == has_skips
    assert account.skipped == ({"labelled skip": 1} if ending == "json" else {})
    assert ("skips are not counted" in account.formats[0]) == (has_skips and ending != "json")


def test_ground_truth_rules_on_each_question(tmp_path):
    tasks = json.loads((STORED / "everything/label-studio.json").read_text())
    task = next(task for task in tasks if task["data"]["prompt"].startswith("Name") and task["total_annotations"])
    truth = {"choice": "B better", "choice_tone": "A much better"}
    result = [{"from_name": name, "type": "choices", "value": {"choices": [label]}} for name, label in truth.items()]
    task["annotations"].append({"id": 99, "completed_by": 2, "ground_truth": True, "result": result})
    (tmp_path / "export.json").write_text(json.dumps(tasks))
    votes = prefaudit.read_votes([tmp_path / "export.json", STORED / "everything/design-key.json"])
    ruled = votes.loc[votes["ruling"].notna(), ["annotator", "criterion", "ruling", "gold"]].to_numpy().tolist()
    assert ruled == [["1", "overall", "right", "right"], ["1", "tone", "left", "left"]]
