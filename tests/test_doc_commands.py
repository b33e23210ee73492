"""Every command in the docs runs, on made-up files of the names that it uses."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import panels
import pytest
import yaml
from judge_server import serving
from scripted_judges import shown

import prefaudit

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PAGES = [
    path
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if "\nprefaudit " in path.read_text("utf-8")
]
ENDPOINT = "http://localhost:8000/v1"
QUICKLY = {
    "compare": "--replicates 4 --jobs 1 --skip-assumptions",
    "sweep": "--replicates 1 --jobs 1",
    "run": "--only integrity",
    "fit": "--jobs 1",
    "plan": "--jobs 1 --keep gold,firing,panel,repeats,scale,selection,extra_votes",
    "audit": "--only position",
    "trial": "--probes 2 --repeats 2",
}
"""Fewer campaigns and audits, for speed."""
ANSWERS = {
    "export.json": ("prefaudit-out", 1),
    "day1.json": ("round1", 0.5),
    "day2.json": ("round1", 1),
    "round2.json": ("round2", 1),
}
"""The design that each file answers, and how much of it."""


def by_the_alphabet(model, messages):
    first, second = shown(messages[0]["content"])
    return "A" if first < second else "B"


@pytest.fixture
def server():
    with serving(by_the_alphabet) as running:
        yield running


def make_files(folder):
    source = {"version": 2, "annotators": [{"size": 8, "workload_sd": 0.3}], "protocol": {"budget": 90}}
    votes = prefaudit.simulate(source).votes.drop(columns="group")
    for name in ("votes", "delivery", "pilot-a", "pilot-b"):
        votes.assign(pick=votes["winner"].map({"left": "1", "right": "2", "tie": "unsure"})).to_csv(
            folder / f"{name}.csv", index=False
        )
    votes.assign(version=np.resize(["old", "new"], len(votes))).to_csv(folder / "pilot.csv", index=False)
    panels.pairs(20).assign(winner="A").to_json(folder / "labels.json", orient="records")
    batch = {"WorkerId": votes["annotator"], "HITId": votes["prompt"], "AssignmentId": votes.index}
    batch |= {
        "Input.left": votes["left"],
        "Input.right": votes["right"],
        "Answer.best": votes["winner"].replace("tie", "s"),
    }
    pd.DataFrame(batch).to_csv(folder / "batch.csv", index=False)
    for name, table in {"pairs": panels.pairs(40), **panels.controls(10)}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "pilot.yaml").write_text(yaml.safe_dump(panels.scenario(6, budget=30)))

    for name in ("v1", "v2"):
        (folder / f"{name}.md").write_text(f"Pick the better response, by the {name} rules.")

    ratings = np.random.default_rng(0).integers(1, 6, (20, 8))
    rows = [f"{user + 1}\t{film + 1}\t{rating}\t881250949\n" for (user, film), rating in np.ndenumerate(ratings)]
    (folder / "u.data").write_text("".join(rows))
    films = [
        f"{film}|Film {film} (199{film})|01-Jan-199{film}||http://films.example/{film}{'|0' * 19}\n"
        for film in range(1, 9)
    ]
    (folder / "u.item").write_text("".join(films))
    (folder / "u.user").write_text("".join(f"{user}|30|{'MF'[user % 2]}|writer|12345\n" for user in range(1, 21)))


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_commands_run(page, cli, server, tmp_path, rough_fit, rough_plan, monkeypatch):
    monkeypatch.setattr("prefaudit.studies.blind_spots.planting.CLEAN_LOGS", 2)
    monkeypatch.setattr("prefaudit.studies.blind_spots.planting.PLANTED_LOGS", 2)
    text = page.read_text("utf-8")
    make_files(tmp_path)
    for name, content in re.findall(r"`(\w+\.yaml)`[^`]*```yaml\n(.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(content)
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    for line in re.findall(r"^prefaudit (.*)", blocks, re.MULTILINE):
        command, _, target = line.partition(" > ")
        name, *arguments = shlex.split(command, comments=True)
        for answers in ANSWERS.keys() & arguments:
            design, done = ANSWERS[answers]
            (tmp_path / answers).write_text(panels.label_studio_export(tmp_path / design, lambda _: {}, done))
        if name == "plan":
            arguments = [word.replace("pay_per_vote=0.5", "pay_per_vote=8") for word in arguments]
        extra = QUICKLY.get(name, "").split() + ["--jobs", "1"] * ("--blind-spots" in arguments)
        extra = [] if page.name == "campaigns.md" else extra
        status, out, error = cli(name, *(word.replace(ENDPOINT, server.url) for word in arguments), *extra)
        assert status == 0 or (status == 1 and "--fail-on new" in line and "New flag" in out), (line, error)
        if target:
            (tmp_path / target).write_text(out)
        if "rubric.yaml" in arguments and name == "compare":
            assert out.startswith("rubric wins")
    if page.name == "campaigns.md":
        assert_both_rounds_are_joined(tmp_path)


def assert_both_rounds_are_joined(folder):
    report = json.loads((folder / "report/report.json").read_text())
    second_round = len(pd.read_csv(folder / "round2/sheet.csv"))
    assert (report["look"]["number"], report["log"]["annotators"]) == (3, 6)
    assert (report["since_previous"]["new_votes"], report["since_previous"]["votes_gone"]) == (second_round, 0)
    pairs = pd.read_json(folder / "train.jsonl", lines=True)
    assert (pairs["votes"].max(), pairs["prompt"].astype(str).is_unique) == (5, True)
