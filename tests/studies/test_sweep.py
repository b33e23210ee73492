import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import prefaudit
from prefaudit import InputError

SMALL = {"version": 2, "world": {"kind": "rlhf"}, "protocol": {"budget": 60}}
GRID = {"protocol.votes_per_pair": [1, 3], "guideline.ties": ["allow", "forbid"]}


@pytest.fixture
def alone():
    return prefaudit.sweep(SMALL, GRID, replicates=3, jobs=1).table


def test_the_table_is_tidy(alone):
    assert list(alone.columns[:4]) == [*GRID, "replicate", "seed"]
    assert alone.groupby([*GRID, "replicate"]).size().tolist() == [1] * 12
    assert alone.groupby("replicate")["seed"].nunique().tolist() == [1] * 3
    assert ((alone["tie_share"] == 0) == (alone["guideline.ties"] == "forbid")).all()


@pytest.mark.own_seed
@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_table(alone):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        table = prefaudit.sweep(SMALL, GRID, replicates=3, scheduler=cluster.scheduler_address).table
        with Client(cluster) as client:
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 12
    pd.testing.assert_frame_equal(table, alone, check_exact=True)


@pytest.mark.own_seed
@pytest.mark.slow
def test_a_killed_sweep_on_two_workers_resumes_with_nothing_lost_or_repeated(write, tmp_path):
    source, out = write(json.dumps(SMALL), "s.yaml"), tmp_path / "out"
    command = [sys.executable, "-m", "prefaudit", "sweep", source, "--replicates=30", "--jobs=2", "--out", out]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while len(list(out.glob("runs/*.json"))) < 5 and process.poll() is None:
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    finished = {path: path.stat().st_mtime_ns for path in out.glob("runs/*.json")}
    assert 5 <= len(finished) < 30

    report = prefaudit.sweep(source, out=out, replicates=30, jobs=1)
    assert report.sweep.resumed == len(finished)
    assert all(path.stat().st_mtime_ns == written for path, written in finished.items())
    pd.testing.assert_frame_equal(report.table, prefaudit.sweep(source, replicates=30, jobs=1).table, check_exact=True)
    assert len(pd.read_csv(out / "sweep.csv")) == 30


def test_only_runs_of_the_same_settings_are_reused(tmp_path):
    def resumed(budgets, **options):
        return prefaudit.sweep(
            SMALL, {"protocol.budget": budgets}, out=tmp_path, replicates=2, jobs=1, **options
        ).sweep.resumed

    assert [resumed([30]), resumed([30], seed=1), resumed([30], overrides={"protocol.gold": 0.1})] == [0, 0, 0]
    assert resumed([30]) == 2
    for path in tmp_path.glob("runs/*.json"):
        path.write_text("{")
    assert resumed([30]) == 0


def test_failed_campaigns_are_counted_and_audits_tallied(cli, write, tmp_path):
    arguments = "--vary", "annotators.crowd.stay_days=0.0001,none", "--audit", "position", "--replicates=2", "--jobs=1"
    status, out, _ = cli("sweep", write(json.dumps(SMALL), "s.yaml"), *arguments)
    table = pd.read_csv(tmp_path / "prefaudit-out/sweep.csv")
    summary = json.loads((tmp_path / "prefaudit-out/sweep.json").read_text(), parse_constant=pytest.fail)
    assert (status, [cell["failed"] for cell in summary["cells"]]) == (0, [2, 0])
    assert "2 of 2 runs failed" in out
    assert table["error"].notna().tolist() == table["audit.position"].isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ({"protocol.budget": [30, 0.01]}, {}, "With protocol.budget=0.01.*buys no vote"),
        ({"protocol.budget": [30, 30]}, {}, "each given once"),
        ({"seed": range(100), "protocol.budget": range(1, 100)}, {}, "limit of 5,000"),
        ({}, {"replicates": 10**9}, "limit"),
        ({}, {"audits": ["postion"]}, "Did you mean 'position'"),
        ({}, {"scheduler": "nonsense://"}, "No Dask scheduler"),
        ({"annotators.0.stay_days": [1e-5]}, {}, "No campaign could be completed.*No annotators"),
    ],
)
def test_a_sweep_that_cannot_run_says_why(vary, options, message):
    with pytest.raises(InputError, match=message):
        prefaudit.sweep(SMALL, vary, **{"replicates": 2, "jobs": 1} | options)


def test_a_key_without_effect_is_named():
    vary = {"protocol.pay_per_vote": [0.1, 0.5], "protocol.gold": [0, 0.1]}
    (note,) = prefaudit.sweep(SMALL, vary, overrides={"protocol.pay_per_hour": 20}, replicates=1, jobs=1).notes
    assert note.startswith("protocol.pay_per_vote was never used")
