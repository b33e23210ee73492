"""Writes the exports in this folder with Label Studio's own converter and Argilla's own client.

The tasks and votes are synthetic. Run with label-studio-sdk 2.1.6, argilla 2.8.0 and datasets 5.2.0; no server is used.
"""

import json
import shutil
import tempfile
from pathlib import Path
from uuid import UUID

import argilla as rg
from argilla.records._io import GenericIO, JsonIO
from datasets import Dataset
from label_studio_sdk.converter import Converter

HERE = Path(__file__).parent
TASKS = [
    ("Name a colour.", "Blue.", 'Red, or as some say "crimson".', "Seven."),
    ("Say hello.", "Hello,\nthere!", "Hi.", "Bye."),
    ("Count to two.", "One.", "One, two.", "Two, one."),
    ("Nobody answered this.", "Yes.", "No.", "Maybe."),
]
VOTES = [(0, 1, "left", "bac"), (0, 2, "right", "abc"), (1, 1, "right", "cab"), (2, 2, "left", "bca")]
"""Task, annotator, the better of the first two answers, and all three from best to worst."""
TEXTS = '<Text name="q" value="$prompt"/><Text name="t1" value="$answer1"/><Text name="t2" value="$answer2"/>'
CONTROLS = {
    "pairwise": f'{TEXTS}<Pairwise name="pick" toName="t1,t2"/>',
    "choices": f'{TEXTS}<Choices name="pick" toName="q"><Choice value="A"/><Choice value="B"/></Choices>',
    "ranker": '<Text name="q" value="$prompt"/><List name="l" value="$answers"/><Ranker name="pick" toName="l"/>',
}


def annotation(kind, number, annotator, side, ranking):
    target, value = {
        "pairwise": ("pick", {"selected": side}),
        "choices": ("q", {"choices": ["A" if side == "left" else "B"]}),
        "ranker": ("l", {"ranker": {"pick": list(ranking)}}),
    }[kind]
    time = f"2025-03-0{number}T10:00:00.000000Z"
    result = [{"from_name": "pick", "to_name": target, "type": kind, "value": value}]
    note = {"id": number, "completed_by": annotator, "result": result, "was_cancelled": False, "ground_truth": False}
    return note | {"lead_time": 6.0 * number, "created_at": time, "updated_at": time}


def label_studio(kind, scratch):
    tasks = []
    for index, (prompt, *answers) in enumerate(TASKS):
        listed = {"answers": [{"id": key, "body": text} for key, text in zip("abc", answers, strict=True)]}
        data = listed if kind == "ranker" else {"answer1": answers[0], "answer2": answers[1]}
        notes = [annotation(kind, number, *vote[1:]) for number, vote in enumerate(VOTES, 1) if vote[0] == index]
        tasks.append({"id": index + 1, "data": {"prompt": prompt} | data, "annotations": notes})
    tasks[1]["annotations"].append(annotation(kind, 5, 2, "left", "abc") | {"was_cancelled": True, "result": []})
    (scratch / "tasks.json").write_text(json.dumps(tasks))
    converter = Converter(f"<View>{CONTROLS[kind]}</View>", str(scratch))
    for form, suffix in (("JSON", ".json"), ("JSON_MIN", ".min.json"), ("CSV", ".csv")):
        out = scratch / kind / form
        converter.convert(str(scratch / "tasks.json"), str(out), form, is_dir=False)
        shutil.copy(next(out.iterdir()), HERE / f"label-studio-{kind}{suffix}")


def argilla(kind):
    records = []
    for index, (prompt, *answers) in enumerate(TASKS):
        values = [
            (who, [f"response_{key}" for key in ranking] if kind == "ranking" else "A" if side == "left" else "B")
            for task, who, side, ranking in VOTES
            if task == index
        ]
        responses = [rg.Response("pick", value, UUID(int=who), "submitted") for who, value in values]
        if index == 1 and kind == "label":
            responses.append(rg.Response("pick", "A", UUID(int=2), "draft"))
        shown = zip("abc" if kind == "ranking" else "ab", answers, strict=False)
        fields = {"prompt": prompt} | {f"response_{key}": text for key, text in shown}
        suggestions = [rg.Suggestion("pick", "B", agent="a model")] if kind == "label" else []
        records.append(rg.Record(str(index), fields, responses=responses, suggestions=suggestions))
    (HERE / f"argilla-{kind}.json").unlink(missing_ok=True)
    JsonIO.to_json(records, HERE / f"argilla-{kind}.json")
    Dataset.from_dict(GenericIO.to_dict(records, flatten=True)).to_parquet(HERE / f"argilla-{kind}.parquet")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for control in CONTROLS:
            label_studio(control, Path(folder))
    for question in ("label", "ranking"):
        argilla(question)
