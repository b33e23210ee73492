"""Measure the CPU time of prefaudit and its peers on the same data, and print a Markdown table. See docs/speed.md."""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from speed_rows import LEAST_OF_SIMPY, MOST_ERROR, MOST_GROWTH, MOST_HELP_SECONDS, MOST_PAGE_BYTES, ROWS, Row

_COLUMNS = ("Work", "prefaudit", "Peer", "Ratio", "Error", "Peak memory", "Page, JSON", "Target")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
Measured = dict[str, Any]


def _script(python: str, name: str, *arguments: str) -> str:
    command = [python, str(Path(__file__).with_name(name)), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=_ONE_THREAD | os.environ).stdout


def measure(row: Row, peers: bool, arena_rank_python: str | None) -> dict[str, Measured]:
    """By contender. This process stays small, since a child's peak memory starts from its parent's."""
    names = [row.ours, *(row.peers if peers else ()), *(["reference"] if row.has_reference else [])]
    pythons = {name: arena_rank_python if name == "arena-rank" else sys.executable for name in names}
    with tempfile.TemporaryDirectory() as folder:
        log = str(Path(folder) / "votes.feather")
        _script(sys.executable, "speed_logs.py", row.log, log)
        beside = {row.ours: [row.baseline]} if row.baseline else {}
        return {
            name: json.loads(_script(path, "speed_worker.py", name, log, *beside.get(name, [])))
            for name, path in pythons.items()
            if path
        }


def _error(found: Measured, reference: Measured) -> float:
    """The largest difference between centred scores."""
    gaps = [found["scores"][item] - score for item, score in reference["scores"].items()]
    mean = math.fsum(gaps) / len(gaps)
    return max(abs(gap - mean) for gap in gaps)


def _verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def cells(row: Row, results: dict[str, Measured], tenth_seconds: float | None) -> list[str]:
    ours, peers = results[row.ours], {name: results[name] for name in row.peers if name in results}
    seconds, gigabytes = ours["seconds"], ours["peak"] / 1e9
    ratios = [peer["seconds"] / seconds for peer in peers.values()]
    shown = [f"{ratio:.1f}x" for ratio in ratios]
    targets = [_verdict(f"{row.least_ratio:g}x", ratio >= row.least_ratio) for ratio in ratios]
    errors = [_error(found, results["reference"]) for found in (ours, *peers.values())] if row.has_reference else []
    if errors:
        targets.append(_verdict(f"error {MOST_ERROR:.0e}", errors[0] < MOST_ERROR))
    others = [f"{name} {peers[name]['seconds']:.3g} s" if name in peers else f"{name} not run" for name in row.peers]
    for baseline in ours["baseline"]:
        others.append(f"{row.baseline} {baseline:.3g} s")
        shown.append(f"{seconds / baseline:.1f}x its time")
        targets.append(_verdict(f"at most {row.most_of_baseline:g}x", seconds <= row.most_of_baseline * baseline))
    if tenth_seconds:
        shown.append(f"{seconds / tenth_seconds:.1f}x a tenth's time")
        targets.append(_verdict(f"{MOST_GROWTH}x", seconds <= MOST_GROWTH * tenth_seconds))
    for value, most, unit in ((seconds, row.most_seconds, "s"), (gigabytes, row.most_gigabytes, "GB")):
        if math.isfinite(most):
            targets.append(_verdict(f"{most:g} {unit}", value < most))
    sizes = ours.get("bytes", [])
    if sizes and max(sizes) >= MOST_PAGE_BYTES:
        targets.append(_verdict(f"{MOST_PAGE_BYTES / 1e6:g} MB", False))
    return [
        row.work,
        f"{seconds:.3g} s",
        "; ".join(others),
        "; ".join(shown),
        "; ".join(f"{error:.0e}" for error in errors),
        f"{gigabytes:.2f} GB",
        ", ".join(f"{size / 1e6:.2f} MB" for size in sizes),
        "; ".join(targets),
    ]


def help_cells() -> list[str]:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        start = spent()
        subprocess.run([sys.executable, "-m", "prefaudit", "--help"], check=True, capture_output=True)
        return spent() - start

    seconds = min(once() for _ in range(5))
    target = _verdict(f"{MOST_HELP_SECONDS:g} s", seconds < MOST_HELP_SECONDS)
    return ["`prefaudit --help`", f"{seconds:.2f} s", *[""] * (len(_COLUMNS) - 3), target]


def simulator_cells() -> list[str]:
    found = json.loads(_script(sys.executable, "speed_simulator.py"))
    share = found["votes"] / found["timeouts"]
    rates = f"{found['votes']:,.0f} votes a second", f"bare simpy {found['timeouts']:,.0f} timeouts a second"
    target = _verdict(f"{LEAST_OF_SIMPY:.0%}", share >= LEAST_OF_SIMPY)
    return ["Simulator, default protocol", *rates, f"{share:.1%}", *[""] * (len(_COLUMNS) - 5), target]


OWN_MEASURES = {"simulator": simulator_cells, "help": help_cells}
"""Rows that start from no log. Each function gives a cell for each column."""


def _print(line: list[str] | tuple[str, ...]) -> None:
    print(f"| {' | '.join(line)} |", flush=True)


def main() -> None:
    names = [*ROWS, *OWN_MEASURES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=names, metavar="ROW", help=f"from: {', '.join(names)}")
    parser.add_argument("--ten-times", action="store_true", help="add the rows at ten times the size")
    parser.add_argument("--no-peers", action="store_true", help="time only prefaudit")
    parser.add_argument("--arena-rank-python", metavar="PATH", help="the Python of a venv that has arena-rank")
    options = parser.parse_args()
    larger = {name: row.ten_times for name, row in ROWS.items() if row.ten_times}
    chosen = set(options.rows or set(names) - set(larger)) | (set(larger) if options.ten_times else set())
    chosen |= {larger[name] for name in chosen & set(larger)}

    _print(_COLUMNS)
    _print(["---"] * len(_COLUMNS))
    seconds: dict[str, float] = {}
    for name in sorted(chosen, key=names.index):
        if name in OWN_MEASURES:
            _print(OWN_MEASURES[name]())
            continue
        row = ROWS[name]
        results = measure(row, not options.no_peers, options.arena_rank_python)
        seconds[name] = results[row.ours]["seconds"]
        _print(cells(row, results, seconds.get(row.ten_times)))


if __name__ == "__main__":
    main()
