import csv
import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from planted import arena

SMALL = ("--set", "protocol.budget=30", "--only", "position")


def test_run_writes_files_that_reproduce_it(cli, tmp_path):
    status, out, _ = cli("run", "quickstart", "--seed", 5, *SMALL, "--out", "a")
    assert status == 0
    assert "100 simulated votes" in out
    names = {"votes.parquet", "truth.json", "scenario.resolved.yaml", "report.html", "report.json"}
    names |= {"annotators.csv", "review.csv", "review-key.json"}
    assert {path.name for path in (tmp_path / "a").glob("[!.]*")} == names
    assert cli("run", "a/scenario.resolved.yaml", "--only", "position", "--out", "b")[0] == 0
    pd.testing.assert_frame_equal(pd.read_parquet("a/votes.parquet"), pd.read_parquet("b/votes.parquet"))

    assert "simulated" in cli("audit", "a/votes.parquet", "--only", "position", "--out", "c")[1]
    ran, audited = (json.loads((tmp_path / folder / "report.json").read_text()) for folder in "ac")
    assert audited["findings"] == ran["findings"]
    assert cli("run", "clean", *SMALL, "--out", "a")[0] == 0
    assert "would replace an input" in cli("run", "a/scenario.resolved.yaml", "--out", "a")[2]


def test_no_command_replaces_a_users_votes(cli, write):
    log = arena(0, n=20)[0]
    for name, content, command in (
        ("report.json", log.to_json(orient="records").encode(), ["audit", "report.json"]),
        ("votes.parquet", log.to_parquet(), ["run", "clean"]),
    ):
        path = write(content, name)
        assert cli(*command, "--out", ".")[0] == 2
        assert path.read_bytes() == content


def test_fail_on_flag(cli, write):
    path = write(arena(0, position=1)[0].to_csv())
    arguments = ("audit", path, "--only", "position")
    assert cli(*arguments)[0] == 0
    assert cli(*arguments, "--fail-on", "flag")[0] == 1
    assert cli(*arguments, "--fail-on", "flag", "--threshold", "position=0.4")[0] == 0


def test_thresholds_in_a_file(cli, write):
    arguments = (
        "audit",
        write(arena(0, position=1)[0].to_csv()),
        "--only",
        "position",
        "--fail-on",
        "flag",
        "--thresholds",
    )
    assert cli(*arguments, write("version: 1\nPosition: 40%\n", "terms.yaml"))[0] == 0
    assert cli(*arguments, "terms.yaml", "--threshold", "position=0.05")[0] == 1
    status, _, err = cli(*arguments, write("length: 0.1\npositon: 0.4\n", "terms.yaml"))
    assert status == 2
    assert "terms.yaml, line 2: Unknown audit 'positon'. Did you mean 'position'" in err


def test_rank_prints_csv_that_a_spreadsheet_will_not_run(cli, write):
    status, out, err = cli(
        "rank", write("left,right,winner,count\n=1+1,-3,left,3\n=1+1,-3,right,1\n=1+1,c\x1b[2J,left,1\n")
    )
    rows = list(csv.DictReader(io.StringIO(out)))
    assert status == 0
    assert list(rows[0])[:5] == ["item", "score", "se", "low", "high"]
    assert [row["item"] for row in rows] == ["'=1+1", "-3", r"c\x1b[2J"]
    assert rows[2]["score"] == ""
    assert "Never won" in err
    assert "\x1b" not in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "quickstrt"], "Did you mean 'quickstart'"),
        (["run", "clean", "--only", "postion"], "Did you mean 'position'"),
        (["run", "clean", "--set", "seed"], "NAME=VALUE"),
        (["run", "clean", "--threshold", "length=5"], "between 0 and"),
        (["run", "clean", "--out", "votes.csv"], "is a file"),
        (["rank", "votes.csv", "--ties", "halve"], "Did you mean 'half'"),
        (["audit", "votes.csv", "--label", "x=won"], "Unknown meaning"),
        (["audit", "votes.csv", "--feature", "year"], "no column 'left_year'"),
        (["scenarios", "none"], "Choose from"),
    ],
)
def test_a_wrong_option_exits_2(cli, write, arguments, message):
    write("left,right,winner\nA,B,left\n")
    status, _, err = cli(*arguments)
    assert status == 2
    assert message in err


def test_a_printed_scenario_runs(cli, write):
    assert "position-bias" in cli("scenarios")[1]
    assert cli("run", write(cli("scenarios", "clean")[1], "mine.yaml"), *SMALL)[0] == 0


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "prefaudit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "pydantic"} & set(imports.split())


def test_help_shows_no_python_types(cli):
    text = cli("audit", "--help")[1]
    assert "[OPTIONS] FILE... " in text
    assert not any(mark in text for mark in ("<bool>", "<list", "{FILE"))
