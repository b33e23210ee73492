"""`--scheduler` on a Dask cluster that the tests start on this machine."""

import pickle

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import prefaudit
from prefaudit import InputError
from prefaudit.studies import workers
from prefaudit.studies.blind_spots import planting
from prefaudit.studies.blind_spots.nameless import nameless_design
from prefaudit.studies.cluster import Cluster
from prefaudit.studies.plan.choices import CHOICES
from prefaudit.studies.simulator_version import simulator_version
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import groups

SMALL = {"version": 2, "world": {"kind": "rlhf"}, "protocol": {"budget": 30}}
ARENA = {"version": 2, "annotators": [{"size": 16}], "protocol": {"budget": 48}}


def private_votes():
    votes = prefaudit.simulate(ARENA).votes
    marked = ("left", "right", "annotator", "prompt", "left_text", "right_text")
    votes = votes.assign(**{name: "secret " + votes[name].astype(str) for name in marked}, subset="secret")
    votes.attrs = {}
    return prefaudit.read_votes(votes.assign(group="secret team", secret_column=1))


def compare(**where):
    return prefaudit.compare(SMALL, vary={"protocol.votes_per_pair": [1, 3]}, replicates=3, **where)


def plan(**where):
    return prefaudit.plan(ARENA, keep=[choice for choice in CHOICES if choice != "ties"], **where)


def blind_spots(**where):
    return prefaudit.audit(private_votes(), only=["position"], blind_spots=True, **where)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as started:
        yield started


@pytest.fixture
def sent(monkeypatch, rough_fit, rough_plan):
    """Each job that goes to a cluster, as bytes."""
    monkeypatch.setattr(planting, "CLEAN_LOGS", 4)
    monkeypatch.setattr(planting, "PLANTED_LOGS", 3)
    jobs, results = [], Cluster.results

    def recorded(self, calls):
        calls = list(calls)
        jobs.extend(map(pickle.dumps, calls))
        return results(self, calls)

    monkeypatch.setattr(Cluster, "results", recorded)
    return jobs


def executed(cluster):
    with Client(cluster, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.own_seed
@pytest.mark.slow
@pytest.mark.parametrize("study", [compare, plan, blind_spots])
def test_a_cluster_gives_the_same_result_and_learns_no_name_or_text(study, cluster, sent):
    before = executed(cluster)
    there = study(scheduler=cluster.scheduler_address).to_dict()
    assert executed(cluster) - before == len(sent) > 0
    assert not any(b"secret" in job or b"VotingModel" in job for job in sent)
    assert there == study(jobs=1).to_dict()


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["compare clean --vary protocol.budget=30,60", "plan clean", "audit a.csv --blind-spots"]
)
def test_workers_with_another_version_are_sent_nothing(command, cluster, cli, write, monkeypatch):
    write("left,right,winner\na,b,left\n", "a.csv")
    monkeypatch.setitem(simulator_version(), "numpy", "1.0")
    before = executed(cluster)
    status, _, error = cli(*command.split(), "--scheduler", cluster.scheduler_address)
    assert (status, "another version of the simulator (numpy" in error) == (2, True)
    assert executed(cluster) == before


@pytest.mark.slow
def test_a_worker_that_joins_late_is_checked_too(cluster, monkeypatch):
    monkeypatch.setattr(workers, "simulator_version", lambda: simulator_version() | {"numpy": "1.0"})
    with pytest.raises(InputError, match="another version of the simulator"):
        compare(scheduler=cluster.scheduler_address)


@pytest.mark.parametrize(
    ("command", "words"),
    [(("compare", "a.csv", "b.csv"), "is for simulating scenarios"), (("audit", "a.csv"), "is for --blind-spots")],
)
def test_it_is_refused_where_it_would_do_nothing(cli, write, monkeypatch, command, words):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("connected"))
    for name in ("a.csv", "b.csv"):
        write("left,right,winner\na,b,left\n", name)
    status, _, error = cli(*command, "--scheduler", "unused")
    assert (status, words in error) == (2, True)


@pytest.mark.parametrize("different_ages", [4, 40])
def test_a_design_keeps_what_audits_read_from_names_and_no_name(different_ages):
    votes = private_votes()
    ages = votes.index % different_ages * 3 + 5
    judged = votes["annotator"].astype(str).mask(votes["annotator"] == votes["annotator"].iloc[0], "gpt-4o secret")
    table = votes.assign(group=ages.astype(str), annotator=judged, prompt=votes["prompt"].where(votes.index % 9 > 0))
    real = VoteLog(table.drop(columns=["annotator_kind", "left_text", "right_text"], errors="ignore"))
    design = nameless_design(real)
    assert b"secret" not in pickle.dumps(design)
    assert "winner" not in design
    nameless = VoteLog(design)
    assert real.by_judge.any()
    # Votes without a prompt are numbered partly by their outcomes, which a design lacks.
    unanswered = VoteLog(real.table.drop(columns="winner"))
    for name in ("items", "annotator", "prompt", "responses", "by_judge"):
        assert (getattr(nameless, name) == getattr(unanswered, name)).all(), name
    assert [rows.tolist() for rows in groups(nameless).values()] == [rows.tolist() for rows in groups(real).values()]
    pd.testing.assert_series_equal(design["prompt"].isna(), table["prompt"].isna())
