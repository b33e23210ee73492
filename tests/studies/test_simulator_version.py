import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.studies.simulator_version import simulator_version

SMALL = {"version": 2, "world": {"kind": "rlhf"}, "protocol": {"budget": 30}}
STORED = Path(__file__).parent.parent / "stored/version-2"


@pytest.mark.slow
def test_it_follows_the_simulators_code_and_not_its_place_or_the_pages(tmp_path):
    package, at_the_top = tmp_path / "prefaudit", ("audits", "scenarios", "simulator")
    shutil.copytree(prefaudit.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__", *at_the_top))
    for name in at_the_top:
        shutil.copytree(import_module(f"prefaudit.{name}").__path__[0], package / name)

    def after_editing(name):
        with (package / name).open("a") as file:
            file.write("CHANGED = True\n")
        code = "from prefaudit.studies.simulator_version import *; print(simulator_version()['prefaudit'], end='')"
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=tmp_path, text=True)

    found = [after_editing(name) for name in ("report/sweep.py", "simulator/worlds/rlhf.py", "studies/outcomes.py")]
    assert found[0] == simulator_version()["prefaudit"]
    assert len(set(found)) == 3


@pytest.mark.parametrize("changed", ["prefaudit", "numpy"])
def test_runs_of_another_version_are_made_again_and_kept(tmp_path, monkeypatch, changed):
    def sweep(replicates):
        return prefaudit.sweep(SMALL, out=tmp_path, replicates=replicates, jobs=1)

    assert changed in simulator_version()
    with monkeypatch.context() as earlier:
        earlier.setitem(simulator_version(), changed, "earlier")
        sweep(2)
    report = sweep(3)
    assert (report.sweep.resumed, "another version" in report.notes[0], "2 of" in report.notes[0]) == (0, True, True)
    assert (sweep(3).sweep.resumed, sweep(3).notes, len(list(tmp_path.glob("runs/*.json")))) == (3, [], 5)


def test_an_earlier_releases_runs_open_whole_and_are_never_added_to(tmp_path):
    def sweep(values):
        vary = {"protocol.votes_per_pair": values}
        return prefaudit.sweep(STORED / "scenario.resolved.yaml", vary, out=tmp_path, replicates=1, jobs=1)

    shutil.copytree(STORED / "sweep/runs", tmp_path / "runs")
    whole = sweep([1, 3])
    assert (whole.sweep.resumed, "earlier release" in whole.notes[0]) == (2, True)
    assert whole.table["accuracy"].tolist() == pytest.approx(pd.read_csv(STORED / "sweep/sweep.csv")["accuracy"])
    assert sweep([1, 2, 3]).sweep.resumed == 0


def test_a_worker_with_another_version_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(simulator_version(), "numpy", "1.0")
    with pytest.raises(InputError, match=r"another version of the simulator \(numpy .*, not 1.0\)"):
        prefaudit.sweep(SMALL, out=tmp_path, replicates=2, jobs=2)
    assert not list(tmp_path.glob("runs/*"))
