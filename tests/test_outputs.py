"""No command loses a user's file, or a key whose report stays."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import panels
import pytest
from planted import arena

import prefaudit
from prefaudit import InputError
from prefaudit.output_record import RECORD_NAME
from prefaudit.outputs import check_targets, write_files

AUDIT = ("audit", "votes.csv", "--only", "position")
RUN = ("run", "clean", "--set", "protocol.budget=30", "--only", "position")
SWEEP = ("sweep", "clean", "--set", "protocol.budget=30", "--replicates", 1, "--jobs", 1)
COMPARE = ("compare", "votes.csv", "more.csv")
DESIGN = ("design", "pairs.csv", "--scenario", "panel.yaml")


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    for seed, name in enumerate(("votes.csv", "more.csv")):
        votes = arena(seed, n=60)[0]
        people = [f"p{(row + seed) % 4}@example.com" for row in range(len(votes))]
        votes.assign(annotator=people, guideline=f"lead{seed}@example.com").to_csv(tmp_path / name, index=False)
    panels.pairs(8).to_csv(tmp_path / "pairs.csv", index=False)
    panel = {"version": 2, "annotators": [{"size": 4}], "protocol": {"budget": 30, "gold": 0, "twins": 0}}
    (tmp_path / "panel.yaml").write_text(json.dumps(panel))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "prefaudit-out"


def held(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def visible(folder):
    return {name: content for name, content in held(folder).items() if not name.startswith(".")}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (RUN, "truth.json"),
        (AUDIT, "report.html"),
        (AUDIT, "private-key.csv"),
        (COMPARE, "compare.json"),
        (SWEEP, "sweep.csv"),
        (("fit", "votes.csv"), "pilot.check.html"),
        (("plan", "clean"), "plan.yaml"),
    ],
)
def test_a_users_file_is_refused_before_the_work(cli, out, monkeypatch, command, name):
    for work in ("simulate", "read_votes", "plan", "studies.workers.Workers.as_ready"):
        monkeypatch.setattr(f"prefaudit.{work}", lambda *_, **__: pytest.fail("the work began"))
    out.mkdir()
    (out / name).write_text("mine")
    status, _, error = cli(*command)
    assert (status, name in error, "--force" in error) == (2, True, True)
    assert held(out) == {name: b"mine"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (RUN, "scenario.resolved.yaml"),
        (AUDIT, "report.json"),
        (COMPARE, "compare.html"),
        (SWEEP, "sweep.csv"),
        (DESIGN, "seats/seat-1.csv"),
    ],
)
def test_a_rerun_needs_force_only_after_an_edit(cli, out, command, name):
    assert [cli(*command)[0], cli(*command)[0]] == [0, 0]
    (out / name).write_bytes((out / name).read_bytes() + b"a note\n")
    before = held(out)
    status, _, error = cli(*command)
    assert (status, "edited" in error, held(out)) == (2, True, before)
    assert cli(*command, "--force")[0] == 0
    assert b"a note" not in (out / name).read_bytes()


def test_save_takes_force(out):
    report = prefaudit.audit(arena(0, n=30)[0], only="position")
    report.save(out).write_text("mine")
    with pytest.raises(InputError, match="edited"):
        report.save(out)
    assert report.save(out, force=True).read_text("utf-8") == report.to_html()


def test_force_never_replaces_an_input(cli, write):
    log = write(arena(0, n=20)[0].to_json(orient="records"), "report.json")
    guideline = write("name: mine\nties: forbid\n", "plan.yaml")
    write("version: 2\nguideline: plan.yaml\n", "base.yaml")
    before = log.read_bytes(), guideline.read_bytes()
    for command in (("audit", log), ("plan", "base.yaml"), ("plan", "clean", "--set", "guideline=plan.yaml")):
        assert "would replace an input" in cli(*command, "--out", ".", "--force")[2]
    assert (log.read_bytes(), guideline.read_bytes()) == before


def test_a_copied_folder_is_still_known_and_a_copied_file_is_not(out, tmp_path):
    write_files(out, {"a": b"1"})
    write_files(shutil.copytree(out, tmp_path / "copy"), {"a": b"2"})
    shutil.copy(tmp_path / "copy/a", out / "a")
    with pytest.raises(InputError, match="edited"):
        write_files(out, {"a": b"3"})


@pytest.mark.parametrize("damage", [b"", b"[]", b"\xff\xfe\x00", b'{"schema_version": 1, "files": {"a": 3}}'])
def test_a_damaged_record_vouches_for_nothing(out, damage):
    write_files(out, {"a": b"1"})
    (out / RECORD_NAME).write_bytes(damage)
    with pytest.raises(InputError, match="not on record"):
        write_files(out, {"a": b"2"})
    write_files(out, {"a": b"1"})  # the same content loses nothing
    write_files(out, {"a": b"2"})
    assert visible(out) == {"a": b"2"}


def test_a_later_releases_record_is_left_alone(out):
    out.mkdir()
    (out / RECORD_NAME).write_text('{"schema_version": 2}')
    with pytest.raises(InputError, match="Upgrade prefaudit"):
        write_files(out, {"a": b"1"}, force=True)


def test_links_pipes_and_read_only_files(out, write):
    write_files(out, {"kept": b"1"})
    (out / "kept").chmod(0o444)
    (out / "link").symlink_to(elsewhere := write("mine", "elsewhere"))
    (out / "dangling").symlink_to("nowhere")
    os.mkfifo(out / "pipe")
    for name, message in {"kept": "read-only", "link": "a link", "dangling": "a link", "pipe": "a pipe"}.items():
        with pytest.raises(InputError, match=message):
            check_targets(out, [name], [])
    with pytest.raises(InputError, match="an input"):
        write_files(out, {"link": b"new"}, [elsewhere], force=True)
    write_files(out, {"link": b"new"}, force=True)
    assert ((out / "link").read_text(), elsewhere.read_text()) == ("new", "mine")


def test_a_failed_write_leaves_the_folder_as_it_was(out, monkeypatch):
    write_files(out, {"a": b"old"})
    before, write_bytes = held(out), Path.write_bytes

    def fill_the_disk(path, content):
        if content == b"large":
            raise OSError(28, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match=r"Cannot write.*No space"):
        write_files(out, {"a": b"new", "b": b"large"})
    assert held(out) == before


def test_a_file_written_in_pieces_is_recorded_and_guarded_like_any_other(out, tmp_path):
    def fails(file):
        file.write(b"half")
        raise InputError("no more")

    pieces = {"a": lambda file: file.writelines([b"1", b"2"])}
    write_files(out, pieces)
    write_files(tmp_path / "whole", {"a": b"12"})
    assert held(out) == held(tmp_path / "whole")
    with pytest.raises(InputError, match="no more"):
        write_files(out, {"b": b"new", "a": fails})
    assert held(out) == held(tmp_path / "whole")
    (out / RECORD_NAME).unlink()
    with pytest.raises(InputError, match="not on record"):
        write_files(out, {"a": lambda file: file.write(b"3")})
    write_files(out, pieces)  # the same content loses nothing


KILLED = """
import os, sys, pathlib
from prefaudit.outputs import write_files
steps, replace = iter(range(int(sys.argv[2]))), pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(steps, None) is None else replace(*paths)
write_files(pathlib.Path(sys.argv[1]), dict.fromkeys(["page", "data", "key"], b"new"), private=["key"])
"""


@pytest.mark.parametrize("steps", range(5))
def test_a_killed_write_mixes_nothing_and_can_be_repeated(out, steps):
    write_files(out, dict.fromkeys(["page", "data", "key"], b"old"), private=["key"])
    assert subprocess.run([sys.executable, "-c", KILLED, out, str(steps)], check=False).returncode == 9
    assert "key" in visible(out)
    assert len(set(visible(out).values())) == 1
    write_files(out, dict.fromkeys(["page", "data", "key"], b"last"), private=["key"])
    assert not list(out.glob("*draft*"))


def test_commands_that_write_at_once_lose_no_entry(out):
    def save(number):
        content = str(number).encode()
        write_files(out, {"page": content, "key": content, f"own-{number}": content}, private=["key"])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(save, range(24)))
    check_targets(out, visible(out), [])
    assert (len(visible(out)), visible(out)["page"]) == (26, visible(out)["key"])


def test_each_report_keeps_its_own_key_and_a_stale_one_goes(cli, out):
    cli(*AUDIT)
    audits_key = (out / "private-key.csv").read_bytes()
    assert "compare-private-key.csv" in cli(*COMPARE)[2]
    assert (out / "private-key.csv").read_bytes() == audits_key
    key = pd.read_csv(out / "compare-private-key.csv", index_col="pseudonym")["id"]
    arms = json.loads((out / "compare.json").read_text())["arms"]
    assert key[list(arms)].tolist() == ["lead0@example.com", "lead1@example.com"]
    for without_pseudonyms in ((*AUDIT, "--real-names"), RUN):
        assert [cli(*AUDIT)[0], cli(*without_pseudonyms)[0]] == [0, 0]
        assert [path.name for path in out.glob("*private-key.csv")] == ["compare-private-key.csv"]


def test_a_key_outlives_force_while_its_report_stays(out):
    write_files(out, {"pilot.yaml": b"1", "pilot.key": b"1"}, private=["pilot.key"])
    with pytest.raises(InputError, match=r"is the key of .*pilot\.yaml"):
        write_files(out, {"pilot.yml": b"2"}, private=["pilot.key"], force=True)
    (out / "pilot.yaml").unlink()
    write_files(out, {"pilot.yml": b"2"}, private=["pilot.key"])
    assert visible(out) == {"pilot.yml": b"2"}


def test_answers_to_a_replaced_design_can_still_be_read(cli, out, tmp_path):
    cli(*DESIGN)
    sheet = pd.read_csv(out / "sheet.csv").assign(choice="A")
    sheet.to_csv(tmp_path / "answers.csv", index=False)
    assert "key of another design" in cli(*DESIGN, "--seed", 7)[2]
    assert cli(*DESIGN, "--seed", 7, "--force")[0] == 0
    assert not set(pd.read_csv(out / "sheet.csv")["task_id"]) & set(sheet["task_id"])
    assert len(prefaudit.read_votes(tmp_path / "answers.csv")) == len(sheet)
    assert [path.stat().st_mode & 0o777 for path in out.glob("design-key*")] == [0o600, 0o600]
