"""Files that earlier releases wrote must still open, whole. Never regenerate them: add a folder for a new version."""

import json
from pathlib import Path

import pandas as pd
import yaml

import prefaudit

VERSION_1 = Path(__file__).parent / "stored" / "version-1"


def keys(value, path=()):
    if not isinstance(value, dict):
        return {path}
    return {key for name, child in value.items() for key in keys(child, (*path, name))}


def test_a_scenario_keeps_every_value():
    stored = yaml.safe_load((VERSION_1 / "scenario.resolved.yaml").read_text())
    assert prefaudit.simulate(VERSION_1 / "scenario.resolved.yaml").scenario.model_dump() == stored


def test_a_vote_log_keeps_every_cell_and_its_report_every_key():
    stored, votes = pd.read_parquet(VERSION_1 / "votes.parquet"), prefaudit.read_votes(VERSION_1 / "votes.parquet")
    pd.testing.assert_frame_equal(votes[stored.columns], stored, check_dtype=False)
    report = json.loads((VERSION_1 / "report.json").read_text())
    assert keys(report) <= keys(prefaudit.audit(votes, only="position").to_dict())
