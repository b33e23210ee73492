"""Real processes, killed while they work."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import prefaudit

pytestmark = pytest.mark.slow

SMALL = {"version": 2, "world": {"kind": "rlhf"}, "protocol": {"budget": 60}}
SWEEP = ("-m", "prefaudit", "sweep", "s.yaml", "--out=out")
HANG_SECONDS = 180


@pytest.fixture
def start(tmp_path, write):
    write(json.dumps(SMALL), "s.yaml")
    started = []

    def start_python(*arguments, stderr=subprocess.PIPE):
        command = [sys.executable, *arguments]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=stderr, text=True, start_new_session=True))
        return started[-1]

    yield start_python
    for process in started:
        if members(process):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def members(leader):
    """The living processes of its group, orphans among them."""

    def belongs(process):
        try:
            return os.getpgid(process.pid) == leader.pid and process.status() != psutil.STATUS_ZOMBIE
        except (ProcessLookupError, psutil.NoSuchProcess):
            return False

    return list(filter(belongs, psutil.process_iter()))


def until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def finished(tmp_path):
    return list(tmp_path.glob("out/runs/*.json"))


def workers(leader):
    return [process for process in members(leader) if "LokyProcess" in " ".join(process.cmdline())]


def ending(process):
    lines = process.communicate(timeout=HANG_SECONDS)[1].splitlines()
    return process.returncode, [line for line in lines if not line.startswith("Sweeping")]


@pytest.mark.parametrize(
    ("send", "number", "expected"),
    [
        (os.kill, signal.SIGTERM, (143, ["Error: Terminated."])),
        (os.killpg, signal.SIGINT, (130, ["Error: Interrupted."])),
    ],
)
def test_a_stopped_sweep_stops_its_workers(start, tmp_path, send, number, expected):
    sweep = start(*SWEEP, "--replicates=5000", "--jobs=2")
    until(lambda: len(finished(tmp_path)) > 40)
    assert len(workers(sweep)) == 2
    send(sweep.pid, number)
    assert ending(sweep) == expected
    until(lambda: not members(sweep))


@pytest.mark.parametrize("command", [SWEEP, ("-m", "prefaudit", "compare", "s.yaml", "--vary=protocol.gold=0,0.1")])
@pytest.mark.parametrize("busy_seconds", [0, 4])
def test_workers_follow_a_killed_command(start, command, busy_seconds):
    process = start(*command, "--replicates=5000", "--jobs=2")
    until(lambda: sum(worker.cpu_times().user >= busy_seconds for worker in workers(process)) == 2)
    process.kill()
    until(lambda: not members(process))


def test_a_killed_worker_is_reported(start, tmp_path):
    sweep = start(*SWEEP, "--replicates=5000", "--jobs=2")
    until(lambda: finished(tmp_path))
    workers(sweep)[0].kill()
    status, (line,) = ending(sweep)
    assert (status, "worker process was killed" in line, "to resume" in line) == (2, True, True)


@pytest.mark.parametrize(
    ("lost", "number", "words"),
    [
        ("worker", signal.SIGKILL, "are gone"),
        ("scheduler", signal.SIGKILL, "is lost"),
        ("scheduler", signal.SIGTERM, "is lost"),
        ("scheduler", signal.SIGSTOP, "is lost"),
    ],
)
def test_a_sweep_outlives_its_cluster(start, tmp_path, lost, number, words):
    local = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", "--scheduler-file=cluster.json")
    cluster = {
        "scheduler": start("-m", "distributed.cli.dask_scheduler", "--port=0", *local, stderr=subprocess.DEVNULL)
    }
    described = tmp_path / "cluster.json"
    until(lambda: described.exists() and described.read_text().endswith("}"))
    address = json.loads(described.read_text())["address"]
    worker = ("-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads=1", *local)
    cluster["worker"] = start(*worker, stderr=subprocess.DEVNULL)
    sweep = start(*SWEEP, "--replicates=5000", "--scheduler", address)
    until(lambda: len(finished(tmp_path)) >= 8 or sweep.poll() is not None)
    cluster[lost].send_signal(number)
    status, lines = ending(sweep)
    assert (status, len(lines)) == (2, 1), lines
    assert words in lines[0]
    assert f"{len(finished(tmp_path)):,} of 5,000 runs are kept" in lines[0]
    assert prefaudit.sweep(tmp_path / "s.yaml", out=tmp_path / "out", replicates=2, jobs=1).sweep.resumed == 2
