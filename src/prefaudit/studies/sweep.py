"""A grid of settings with replicates. Each finished run is kept, so that a sweep can be taken up again."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from prefaudit.audits.finding import json_number
from prefaudit.errors import InputError
from prefaudit.outputs import write_files
from prefaudit.studies.grid import Cell
from prefaudit.studies.outcomes import OUTCOMES
from prefaudit.studies.replicates import Result, Run, carry_out, require_size
from prefaudit.studies.workers import Workers

SCHEMA_VERSION = 1
RUNS_FOLDER = "runs"


@dataclass(frozen=True, eq=False)
class Sweep:
    cells: list[Cell]
    replicates: int
    audits: tuple[str, ...]
    table: pd.DataFrame
    """A row for each run, cell by cell."""
    resumed: int
    """Runs that an earlier sweep had finished."""


class RunStore:
    """A file for each run, named after all that decides its result. No other run can be taken for it."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def load(self, run: Run) -> Result | None:
        if self._folder is None:
            return None
        path = self._folder / self._name(run)
        try:
            stored = json.loads(path.read_bytes())
            version = stored["schema_version"]
            if version == SCHEMA_VERSION:
                outcomes = {
                    name: math.nan if value is None else float(value) for name, value in stored["outcomes"].items()
                }
                return Result(outcomes, dict(stored["verdicts"]), str(stored["error"]))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):  # not yet run, or damaged: run it
            return None
        raise InputError(f"{path} has format version {version}. Upgrade prefaudit, or choose another --out.")

    def save(self, run: Run, result: Result) -> None:
        outcomes = {name: json_number(value) for name, value in result.outcomes.items()}
        stored = {
            "schema_version": SCHEMA_VERSION,
            "outcomes": outcomes,
            "verdicts": result.verdicts,
            "error": result.error,
        }
        if self._folder:
            write_files(self._folder, {self._name(run): json.dumps(stored).encode()})

    @staticmethod
    def _name(run: Run) -> str:
        # Defaults are left out, so that a key added in a later release does not change the name.
        scenario = run.scenario.model_dump(exclude_defaults=True, exclude={"name", "description", "pilot"})
        identity = json.dumps([scenario, run.replicate, sorted(run.audits)], sort_keys=True)
        return f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"


def run_sweep(cells: list[Cell], replicates: int, audits: Sequence[str], out: Path | None, workers: Workers) -> Sweep:
    require_size(len(cells), replicates, 1)
    store = RunStore(out and out / RUNS_FOLDER)
    runs = [Run(cell.scenario, replicate, tuple(audits)) for cell in cells for replicate in range(replicates)]
    results = {place: result for place, run in enumerate(runs) if (result := store.load(run))}
    # Replicate by replicate, so that the arms of one share their test set while it is in memory.
    to_do = sorted(set(range(len(runs))) - results.keys(), key=lambda place: (runs[place].replicate, place))
    for index, result in workers.as_ready(carry_out, [runs[place] for place in to_do], "Sweeping"):
        store.save(runs[to_do[index]], result)
        results[to_do[index]] = result
    if all(result.error for result in results.values()):
        raise InputError(f"No campaign could be completed. The first: {results[0].error}")
    table = pd.DataFrame(
        {"replicate": run.replicate, "seed": run.seed}
        | {name: results[place].outcomes.get(name, math.nan) for name in OUTCOMES}
        | {f"audit.{name}": results[place].verdicts.get(name, "") for name in audits}
        | {"error": results[place].error}
        for place, run in enumerate(runs)
    )
    settings = pd.DataFrame([cell.settings for cell in cells for _ in range(replicates)], index=table.index)
    return Sweep(
        cells, replicates, tuple(audits), pd.concat([settings.apply(_typed), table], axis=1), len(runs) - len(to_do)
    )


def _typed(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if numbers.notna().all() else values
