"""Processor time and peak memory on large sets and on many small files, each beside its baseline in the same run.

Every figure is that of a process of its own, with one BLAS thread. The files are simulated, and are kept in FOLDER for
the next run. They take 18 GB for all the rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

SHAPES = ("plain", "chat")
_PAIRS, _MANY_PAIRS, _SMALL_FILES_PAIRS = 200_000, 2_500_000, 10_000
_PANDAS = """
import sys, pandas
pandas.read_json(sys.argv[1], lines=True).to_json(sys.argv[2], orient="records", lines=True)
"""
_READING = """
import sys, time
from prefaudit import read_votes
read_votes(sys.argv[2])  # so that imports are left out
start = time.process_time()
read_votes(sys.argv[1])
print(time.process_time() - start)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak: int
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak / 1e9:.2f} GB"


@dataclass(frozen=True)
class Files:
    folder: Path
    shape: str
    scale: float

    def get(self, pairs: int, suffix: str) -> Path:
        pairs = round(pairs * self.scale)
        path = self.folder / f"{self.shape}-{pairs}{suffix}"
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            # A child's peak memory starts from its parent's, so this process must stay small.
            python(Path(__file__).with_name("size_files.py"), self.shape, pairs, path)
        return path


def python(*arguments: object) -> Cost:
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, *map(str, arguments)]
        child = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | threads)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
    if child.returncode:
        sys.exit(f"{command} ended with status {child.returncode}:\n{printed}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), printed)


def prefaudit(command: str, path: Path) -> Cost:
    with tempfile.TemporaryDirectory(dir=path.parent) as out:
        name = {"audit": "report", "export": "pairs.parquet" if path.suffix == ".parquet" else "pairs.jsonl"}[command]
        return python("-m", "prefaudit", command, path, "--out", Path(out, name))


@cache
def pandas_rewriting(path: Path) -> Cost:
    with tempfile.TemporaryDirectory(dir=path.parent) as out:
        return python("-c", _PANDAS, path, Path(out, "pairs.jsonl"))


def against_pandas(command: str, most_time: int, files: Files) -> str:
    path = files.get(_PAIRS, ".jsonl")
    size, baseline, cost = path.stat().st_size, pandas_rewriting(path), prefaudit(command, path)
    return (
        f"{size / 1e6:.0f} MB: {cost}; pandas {baseline}. Memory {cost.peak / size:.1f} times the file (target 4), "
        f"time {cost.seconds / baseline.seconds:.1f} times pandas' (target {most_time})"
    )


def large(command: str, suffix: str, files: Files) -> str:
    path = files.get(_MANY_PAIRS, suffix)
    return f"{path.stat().st_size / 1e9:.2f} GB on disk: {prefaudit(command, path)} (target 12 GB)"


def small_files(files: Files) -> str:
    folder, one = files.get(_SMALL_FILES_PAIRS, ""), files.get(_SMALL_FILES_PAIRS, ".jsonl")
    reading = [float(python("-c", _READING, path, one).printed) for path in (folder, one)]
    auditing = [prefaudit("audit", path).seconds for path in (folder, one)]
    ratios = [
        f"{name} {many:.2f} s against {single:.2f} s, {many / single:.1f} times"
        for name, (many, single) in (("read_votes", reading), ("audit", auditing))
    ]
    return f"{len(list(folder.iterdir())):,} files against one: {'; '.join(ratios)} (target 5)"


ROWS: dict[str, Callable[[Files], str]] = {
    "audit": partial(against_pandas, "audit", 4),
    "export": partial(against_pandas, "export", 2),
    "small-files": small_files,
    **{
        f"{command}-5gb-{kind}": partial(large, command, f".{kind}")
        for command in ("audit", "export")
        for kind in ("jsonl", "parquet")
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the pairs to use, for a quick look")
    given = parser.parse_args()
    for row in given.rows:
        for shape in given.shapes:
            print(f"{row}, {shape}, {ROWS[row](Files(given.folder, shape, given.scale))}", flush=True)


if __name__ == "__main__":
    main()
