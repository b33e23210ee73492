"""A grid of settings with replicates. Each finished run is kept, so that a sweep can be taken up again."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from prefaudit.errors import InputError, WorkersLostError
from prefaudit.stats.metric import Metric
from prefaudit.studies.grid import Cell
from prefaudit.studies.intervals import share_of_runs
from prefaudit.studies.outcomes import OF_THE_FORM, OUTCOMES
from prefaudit.studies.replicates import Run, require_size, simulate_run, summarise
from prefaudit.studies.run_store import RunStore
from prefaudit.studies.simulator_version import simulator_version
from prefaudit.studies.workers import Workers


@dataclass(frozen=True)
class CellSummary:
    metrics: dict[str, Metric]
    """Over the completed runs: the share that each audit flagged, and the mean of each outcome."""
    errors: list[str]
    """Of the runs that could not be completed."""


@dataclass(frozen=True, eq=False)
class Sweep:
    cells: list[Cell]
    replicates: int
    audits: tuple[str, ...]
    table: pd.DataFrame
    """A row for each run, cell by cell."""
    resumed: int
    """Runs that an earlier sweep had finished."""
    notes: list[str]
    """On stored runs from another version of the simulator."""

    @cached_property
    def summaries(self) -> list[CellSummary]:
        """One for each cell."""
        starts = range(0, len(self.table), self.replicates)
        return [_summarised(self.table.iloc[start : start + self.replicates], self.audits) for start in starts]

    @property
    def unused_keys(self) -> list[str]:
        """The varied keys that had no effect: every run has an exact match under another value of the key."""
        return [
            key
            for key in self.cells[0].settings
            if self.table[key].nunique() > 1 and self.table.drop(columns=key).duplicated(keep=False).all()
        ]


def _summarised(runs: pd.DataFrame, audits: Sequence[str]) -> CellSummary:
    failed = runs["error"] != ""
    done, metrics = runs[~failed], {}
    for audit in audits if len(done) else ():
        flagged = int((done[f"audit.{audit}"] == "flag").sum())
        metrics[f"audit.{audit}"] = Metric(f"Flagged by {audit}", "share", *share_of_runs(flagged, len(done)))
    for name, outcome in OUTCOMES.items():
        if name in done and (mean := summarise(outcome, done[name].to_numpy(float))):
            metrics[name] = mean
    return CellSummary(metrics, runs["error"][failed].tolist())


def run_sweep(
    cells: list[Cell],
    replicates: int,
    audits: Sequence[str],
    out: Path | None,
    workers: Workers,
    before_work: Callable[[Path], None],
) -> Sweep:
    require_size(len(cells), replicates, 1)
    store = RunStore(out, simulator_version()) if out else None
    runs = [Run(cell.scenario, replicate, tuple(audits)) for cell in cells for replicate in range(replicates)]
    results, notes = store.resume(runs) if store else ({}, [])
    # Replicate by replicate, so that the arms of one share their test set while it is in memory.
    to_do = sorted(set(range(len(runs))) - results.keys(), key=lambda place: (runs[place].replicate, place))
    if out and to_do:
        before_work(out)
    ready = workers.as_ready(simulate_run, [runs[place] for place in to_do], "Sweeping")
    try:
        with closing(ready):
            for index, result in ready:
                if store:
                    store.save(runs[to_do[index]], result)
                results[to_do[index]] = result
    except WorkersLostError as error:
        kept = f" {len(results):,} of {len(runs):,} runs are kept in {out}. Run the same command again to resume."
        raise WorkersLostError(f"{error}{kept if store else ''}") from error
    if all(result.error for result in results.values()):
        raise InputError(f"No campaign could be completed. The first: {results[0].error}")
    not_offered = [
        name for name, key in OF_THE_FORM.items() if not any(getattr(cell.scenario.form, key) for cell in cells)
    ]
    table = pd.DataFrame(
        {"replicate": run.replicate, "seed": run.seed}
        | {name: results[place].outcomes.get(name, math.nan) for name in OUTCOMES if name not in not_offered}
        | {f"audit.{name}": results[place].verdicts.get(name, "") for name in audits}
        | {"error": results[place].error}
        for place, run in enumerate(runs)
    )
    settings = pd.DataFrame([cell.settings for cell in cells for _ in range(replicates)], index=table.index)
    table = pd.concat([settings.apply(_typed), table], axis=1)
    return Sweep(cells, replicates, tuple(audits), table, len(runs) - len(to_do), notes)


def _typed(values: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if numbers.notna().all() else values
