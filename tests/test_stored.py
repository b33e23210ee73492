"""Files that earlier releases wrote must still open, whole. Never regenerate them: add a folder for a new version."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import prefaudit
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.simulator.variation import uncertain_values

VERSION_1, VERSION_2 = (Path(__file__).parent / "stored" / f"version-{number}" for number in (1, 2))


def keys(value, path=()):
    if not isinstance(value, dict):
        return {path}
    return {key for name, child in value.items() for key in keys(child, (*path, name))}


def kept(stored, loaded):
    if isinstance(stored, dict):
        return all(kept(value, loaded[name]) for name, value in stored.items() if name != "version")
    return (
        all(kept(*pair) for pair in zip(stored, loaded, strict=True)) if isinstance(stored, list) else stored == loaded
    )


@pytest.mark.parametrize("folder", [VERSION_1, VERSION_2])
def test_a_scenario_keeps_every_value(folder):
    path = folder / "scenario.resolved.yaml"
    assert kept(yaml.safe_load(path.read_text()), prefaudit.simulate(path).scenario.model_dump())


def test_a_fitted_scenario_keeps_its_intervals():
    path = VERSION_2 / "fitted.yaml"
    stored, scenario = yaml.safe_load(path.read_text()), open_scenario(path)
    assert kept(stored, scenario.model_dump())
    assert uncertain_values(scenario) == stored["pilot"]["intervals"]


def test_fitted_criteria_and_a_measured_guideline_keep_their_values_and_intervals():
    paths = VERSION_2 / "arms/fitted.yaml", VERSION_2 / "arms/fitted.guideline-v2.yaml"
    stored, guideline = (yaml.safe_load(path.read_text()) for path in paths)
    scenario = open_scenario(paths[0], {"guideline": paths[1]})
    assert kept(stored | {"guideline": guideline}, scenario.model_dump())
    measured = {f"guideline.{key}": ends for key, ends in guideline["pilot"]["intervals"].items()}
    assert uncertain_values(scenario) == stored["pilot"]["intervals"] | measured


def test_a_sweep_resumes_from_its_runs(tmp_path):
    shutil.copytree(VERSION_2 / "sweep", tmp_path, dirs_exist_ok=True)
    source = VERSION_2 / "scenario.resolved.yaml"
    report = prefaudit.sweep(source, {"protocol.votes_per_pair": [1, 3]}, out=tmp_path, replicates=1, jobs=1)
    stored = pd.read_csv(VERSION_2 / "sweep/sweep.csv")
    assert report.sweep.resumed == 2
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "sweep.csv")[stored.columns], stored)


def test_an_output_folders_record_still_vouches_for_its_files(tmp_path):
    shutil.copytree(VERSION_2 / "export", tmp_path, dirs_exist_ok=True)
    prefaudit.export(pd.DataFrame({"chosen": ["new"], "rejected": "old"})).save(tmp_path / "pairs.jsonl")
    assert prefaudit.read_votes(tmp_path / "pairs.jsonl")["left_text"].tolist() == ["new"]


def test_a_vote_log_with_whole_messages_exports_as_it_did():
    stored = json.loads((VERSION_2 / "export/pairs.jsonl").read_text())
    assert prefaudit.export(VERSION_2 / "export/votes.parquet").pairs.to_dict("records") == [stored]


def test_a_vote_log_keeps_every_cell_and_its_report_every_key():
    stored, votes = pd.read_parquet(VERSION_1 / "votes.parquet"), prefaudit.read_votes(VERSION_1 / "votes.parquet")
    pd.testing.assert_frame_equal(votes[stored.columns], stored, check_dtype=False)
    report = json.loads((VERSION_1 / "report.json").read_text())
    assert keys(report) <= keys(prefaudit.audit(votes, only="position").to_dict())
