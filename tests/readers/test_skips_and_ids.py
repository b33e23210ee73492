import json

import pandas as pd
import pytest

import prefaudit
from prefaudit.votes.schema import Provenance

HEADER = "id,left,right,annotator,winner\n"


def skips(*given, **options):
    return Provenance.of(prefaudit.read_votes(*given, **options)).skips


def test_skips_add_up_over_files_with_names_settled(write):
    files = [
        write(HEADER + "1,a,b,Ann,left\n2,a,c,Ann,skip\n3,b,c,bo,skip\n", "one.csv"),
        write(HEADER + "4,a,b,Ann,right\n5,a,c,ann,skip\n6,a,c,,skip\n", "two.csv"),
        write(HEADER + "7,a,b,cy,skip\n", "zero-votes.csv"),
    ]
    assert skips(files) == skips(files[::-1]) == {"Ann": 2, "bo": 1, "cy": 1}
    assert skips(files, id_case="keep") == {"Ann": 1, "ann": 1, "bo": 1, "cy": 1}
    assert Provenance.of(prefaudit.read_votes(files)).skipped == {"labelled skip": 5}


def test_a_skip_in_two_exports_counts_once_and_a_stored_log_remembers_it(write, tmp_path):
    monday = HEADER + "1,a,b,ann,left\n2,a,c,ann,skip\n"
    votes = prefaudit.read_votes([write(monday, "monday.csv"), write(monday + "3,a,c,ann,skip\n", "tuesday.csv")])
    votes.to_parquet(tmp_path / "stored.parquet")
    assert skips(votes) == skips(tmp_path / "stored.parquet") == {"ann": 2}


def test_someone_who_only_skipped_is_listed_under_a_pseudonym(write):
    report = prefaudit.audit(write(HEADER + "1,a,b,ann@example.com,left\n2,a,b,bo@example.com,skip\n"), only="repeats")
    assert report.annotators[["annotator", "votes", "skips"]].to_numpy().tolist() == [
        ["person-1", 1, 0],
        ["person-2", 0, 1],
    ]
    assert report.key["person-2"] == "bo@example.com"


def test_one_skip_of_several_questions_counts_once():
    table = pd.DataFrame({"left": "a", "right": "b", "rater": "ann", "safety": ["A", "skip"], "tone": ["B", "skip"]})
    assert skips(table) == {"ann": 1}


def test_label_studios_skip_button_and_task_ids(write):
    result = [{"from_name": "choice", "type": "choices", "value": {"choices": ["A"]}}]
    notes = [{"completed_by": 1, "result": result}, {"completed_by": 2, "result": [], "was_cancelled": True}]
    path = write(json.dumps([{"id": 71, "data": {"left": "a", "right": "b"}, "annotations": notes}]), "export.json")
    assert (skips(path), prefaudit.read_votes(path)["task_id"].tolist()) == ({"2": 1}, ["71"])


def test_prodigys_ignore_button(write):
    task = {
        "text": "Which?",
        "options": [{"id": "a", "text": "One"}, {"id": "b", "text": "Two"}],
        "_annotator_id": "ann",
    }
    rows = [task | {"accept": ["a"], "answer": "accept"}, task | {"accept": [], "answer": "ignore"}]
    assert skips(write("\n".join(map(json.dumps, rows)), "export.jsonl")) == {"ann": 1}


@pytest.mark.parametrize(
    ("own", "columns", "found"),
    [
        ({"id": [7], "Task ID": [" 007 "]}, {}, ["007"]),
        ({"HITId": ["3XYZ"]}, {}, ["3XYZ"]),
        ({"id": [7], "prompt_id": ["p1"]}, {"task_id": "prompt_id"}, ["p1"]),
        ({"id": [7]}, {"task_id": ""}, []),
        ({"id": [{"nested": 7}]}, {}, []),
    ],
)
def test_the_task_id_takes_no_column_from_another_role(own, columns, found):
    votes = prefaudit.read_votes(pd.DataFrame({"left": "a", "right": "b", "winner": "left", **own}), columns=columns)
    assert (list(votes.get("task_id", [])), "prompt" in votes) == (found, "prompt_id" in own)
