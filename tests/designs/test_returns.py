import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import panels
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.votes.schema import Provenance

STORED = Path(__file__).parents[1] / "stored/version-2/design"
CONTROLS, ALL_GOLD = panels.controls(100), {"protocol.gold_pairs": 100}
AUDITS = ["position", "length", "annotators", "controls"]


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    design = prefaudit.design(
        panels.pairs(400), panels.scenario(18, gold=0.38, twins=0.12), **CONTROLS, overrides=ALL_GOLD
    )
    return design.save(tmp_path_factory.mktemp("design")).parent


def audited(folder, habits):
    (folder / "export.json").write_text(panels.label_studio_export(folder, habits))
    return prefaudit.audit(prefaudit.read_votes(folder / "export.json"), only=AUDITS)


def test_planted_faults_come_back_with_no_options(campaign):
    spammers = ("seat-03", "seat-07")
    report = audited(campaign, lambda seat: {"sharpness": 0} if seat in spammers else {"position": 1.8, "length": 3})
    assert [report.findings[name].verdict for name in AUDITS[:3]] == ["flag"] * 3
    # About one spammer in twenty guesses enough gold to go unnamed. Nobody else may be named.
    assert {row.name for row in report.findings["annotators"].tables["careless"]} <= {"3", "7"}
    assert report.overview.order == "randomised"
    assert min(report.overview.gold, report.overview.twins, report.overview.repeats) > 150
    assert "key used, sides randomised" in report.overview.account_for_rows()


def test_a_judges_seat_comes_back_as_a_judge(tmp_path):
    scenario = panels.scenario(4, gold=0, twins=0, repeats=0, votes_per_pair=1)
    scenario["annotators"].append({"kind": "llm_judge", "budget_share": 0.01})
    scenario["protocol"]["budget"] = 30
    prefaudit.design(panels.pairs(200), scenario).save(tmp_path)
    overview = audited(tmp_path, lambda seat: {}).overview
    assert (overview.annotators, overview.judges) == (5, ["5"])


def test_a_clean_panel_is_not_accused(campaign):
    assert not audited(campaign, lambda seat: {}).flags


def test_the_commands_design_two_arms_and_name_the_better(cli, write, tmp_path):
    write(panels.pairs(120).to_csv(index=False), "pairs.csv")
    write(panels.controls(30)["gold"].to_csv(index=False), "gold.csv")
    write(json.dumps(panels.scenario(16, gold=0.4, twins=0)), "pilot.yaml")
    options = "--scenario pilot.yaml --gold gold.csv --guideline rubric --guideline vague"
    status, said, _ = cli("design", "pairs.csv", *options.split())
    assert (status, "Arm rubric" in said) == (0, True)
    arm = pd.read_csv("prefaudit-out/design-seats.csv", index_col="seat")["guideline"]
    sharpness = arm.map({"rubric": 1.5, "vague": 0.1})
    write(panels.label_studio_export(tmp_path / "prefaudit-out", lambda seat: {"sharpness": sharpness[seat]}), "x.json")
    shutil.move("prefaudit-out/design-key.json", "renamed.json")
    assert "only its key" in cli("compare", "x.json")[2]
    assert prefaudit.compare("x.json", "renamed.json").headline.startswith("rubric wins")


@pytest.mark.parametrize("name", ["label-studio.json", "label-studio.min.json", "label-studio.csv"])
def test_a_stored_key_reads_label_studios_own_exports(name):
    votes = prefaudit.read_votes(STORED / name)
    shorter = np.where(votes["left_length"] < votes["right_length"], "left", "right")
    assert (votes["winner"] == shorter).all()
    assert {*votes["left"], *votes["right"]} == {"alpha", "beta"}
    assert {*votes["annotator"], *votes["guideline"], *votes["rationale"]} == {"1", "2", "brief", "Shorter."}
    assert "=1+1" in {*votes["left_text"], *votes["right_text"]}
    assert (votes["gold"].dropna() == votes["winner"][votes["gold"].notna()]).all()
    assert (votes["padded"].dropna() != votes["winner"][votes["padded"].notna()]).all()
    assert votes[["gold", "padded", "seconds"]].count().all()
    assert Provenance.of(votes).skipped == {"no annotation": 1}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    # Items named like the answers must not be taken for them.
    pairs = panels.pairs(8).assign(model_a="B", model_b="left")
    design = prefaudit.design(pairs, panels.scenario(3, votes_per_pair=2), **panels.controls(3))
    return design.save(tmp_path_factory.mktemp("small")).parent


@pytest.fixture
def sheet(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small, "prefaudit-out")
    table = pd.read_csv("prefaudit-out/sheet.csv")
    return table.assign(choice=np.resize(["A", "b ", "Tie"], len(table)))


def read(table, **options):
    table.to_csv("filled.csv", index=False)
    return prefaudit.read_votes("filled.csv", **options)


def in_order(votes):
    return votes.sort_values(["annotator", "prompt", "left_text"], ignore_index=True).sort_index(axis=1)


def test_a_sheet_reads_back_however_it_is_saved(sheet):
    votes = read(sheet)
    assert votes["winner"].tolist() == np.resize(["left", "right", "tie"], len(sheet)).tolist()
    assert votes[["left_text", "annotator"]].to_numpy().tolist() == sheet[["response_a", "seat"]].to_numpy().tolist()
    sheet.sort_values("response_b").to_csv("sorted.csv", sep=";", index=False, encoding="utf-16")
    sheet.to_excel("book.xlsx", index=False)
    sheet[["task_id", "choice"]].set_axis(["Task", "Choice"], axis=1).to_csv("bare.csv", index=False)
    for seat, rows in sheet.groupby("seat"):
        rows.to_csv(f"prefaudit-out/seats/{seat}.csv", index=False)
    for source in ("sorted.csv", "book.xlsx", "bare.csv", "prefaudit-out", sheet):
        pd.testing.assert_frame_equal(in_order(prefaudit.read_votes(source)), in_order(votes))


def test_rows_without_a_vote_are_counted_and_controls_are_not_exported(sheet):
    sheet.loc[0, "choice"], sheet.loc[1, "task_id"] = None, None
    votes = read(pd.concat([sheet, sheet.tail(1)]))
    assert Provenance.of(votes).skipped == {"no task id": 1, "unanswered": 1, "copy of an earlier answer": 1}
    assert not prefaudit.export("filled.csv").pairs.astype(str)["chosen"].str.contains("easy|same").any()


def test_names_are_kept_and_one_account_for_all_is_pointed_out(sheet):
    votes = read(sheet.assign(annotator="lead"))
    assert "1 annotator took more than one seat" in Provenance.of(votes).formats[0]
    assert read(sheet.assign(annotator="lead"), columns={"annotator": "seat"})["annotator"].nunique() == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet.assign(choice=None), "No task has been answered"),
        (lambda sheet: sheet.assign(choice=1), "is not a known winner"),
        (lambda sheet: sheet.drop(columns="choice"), "no column for winner"),
        (lambda sheet: sheet.drop(columns="task_id"), "Restore task_id"),
        (lambda sheet: sheet.assign(task_id=sheet["task_id"] + "9"), "is not a task in the design's key"),
        (lambda sheet: sheet.assign(task_id=sheet["task_id"].to_numpy()[::-1]), "another task's"),
        (lambda sheet: sheet.assign(response_a=sheet["response_b"], response_b=sheet["response_a"]), "swapped"),
        (lambda sheet: pd.concat([sheet, sheet.assign(choice="B")]), "two different answers"),
    ],
)
def test_an_answer_is_never_guessed(sheet, change, message):
    with pytest.raises(InputError, match=message):
        read(change(sheet))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda key: key | {"design": "0" * 10}, "key of another design"),
        (lambda key: key | {"prefaudit_design_key": 3}, "format version 3. Upgrade"),
        (lambda key: key | {"prefaudit_design_key": 2}, "the form is missing"),
        (lambda key: key | {"pairs": []}, "the key is damaged"),
    ],
)
def test_a_wrong_key_is_never_used(sheet, change, message):
    path = Path("prefaudit-out/design-key.json")
    path.write_text(json.dumps(change(json.loads(path.read_text()))))
    with pytest.raises(InputError, match=message):
        read(sheet)


def test_an_export_sorts_a_returned_sheets_own_columns_by_side(campaign):
    sheet = pd.read_csv(campaign / "sheet.csv").head(8).assign(choice="B", note_a="on a", note_b="on b")
    sheet.to_csv(campaign / "noted.csv", index=False)
    pairs = prefaudit.export(campaign / "noted.csv").pairs
    assert set(zip(pairs["chosen_note"], pairs["rejected_note"], strict=True)) == {("on b", "on a")}


def test_a_key_alone_is_neither_a_log_nor_an_arm(campaign):
    for function in (prefaudit.read_votes, prefaudit.compare):
        with pytest.raises(InputError, match="key holds no votes"):
            function(campaign / "design-key.json")


def test_a_leads_gold_corrects_the_key_and_leaves_twins_alone(tmp_path):
    design = prefaudit.design(panels.pairs(20), panels.scenario(3), **panels.controls(10))
    design.save(tmp_path)
    key, sheet = design.sheet.key.tasks(), design.tasks.assign(choice="A")
    right = key["gold"].reindex(sheet["task_id"]).map({"left": "B", "right": "A"}).to_numpy(object)
    is_twin = key["padded"].reindex(sheet["task_id"]).notna().to_numpy()
    sheet.assign(gold=np.where(is_twin, "A", right)).to_csv(tmp_path / "back.csv", index=False)
    read = prefaudit.read_votes(tmp_path / "back.csv").set_index("task_id")["gold"].dropna()
    assert len(read) > 0
    assert read.to_dict() == key["gold"].dropna().map({"left": "right", "right": "left"}).to_dict()


def test_the_report_gives_the_seat_of_a_flagged_user(tmp_path):
    design = prefaudit.design(panels.pairs(200), panels.scenario(6, gold=0.3, twins=0), gold=CONTROLS["gold"])
    design.save(tmp_path)
    export = panels.label_studio_export(tmp_path, lambda seat: {"sharpness": -2 if seat.endswith("3") else 2})
    (tmp_path / "export.json").write_text(export.replace('"completed_by": 3', '"completed_by": 55'))
    assert prefaudit.audit(tmp_path / "export.json", only="controls").things_to_act_on["seats"] == (
        "Of those flagged, annotator 55 had seat-3."
    )
