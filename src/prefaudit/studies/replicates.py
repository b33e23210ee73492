"""Running many campaigns: on this machine's cores, or on a Dask cluster."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import version

import numpy as np
from joblib import Parallel, delayed, parallel_config
from scipy.special import stdtrit

from prefaudit.audits.battery import run_audits
from prefaudit.audits.context import Context
from prefaudit.audits.finding import Metric
from prefaudit.audits.thresholds import choose_thresholds
from prefaudit.errors import InputError
from prefaudit.progress import Progress, silent
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.schema import Scenario
from prefaudit.simulator.simulation import vote_log
from prefaudit.studies.outcomes import Outcome, measure
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog

MOST_RUNS = 200_000
_SECONDS_PER_UPDATE = 3.0
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Run:
    scenario: Scenario
    replicate: int
    audits: tuple[str, ...] = ()

    @property
    def seed(self) -> int:
        """The same for this replicate of every scenario with the same seed, which is what pairs them."""
        return int(np.random.SeedSequence([self.scenario.seed, self.replicate]).generate_state(1)[0])


@dataclass(frozen=True)
class Result:
    outcomes: dict[str, float] = field(default_factory=dict)
    verdicts: dict[str, str] = field(default_factory=dict)
    error: str = ""
    """Why the campaign could not be completed."""


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Processes on this machine. None is one for each core."""
    scheduler: str | None = None
    progress: Progress = silent

    def run(self, runs: Sequence[Run], doing: str) -> Iterator[tuple[int, Result]]:
        """Each run's place and result, as soon as it is ready."""
        if not runs:
            return
        self.progress(f"{doing}: {len(runs):,} campaigns")
        with _on_dask(self.scheduler) if self.scheduler else ExitStack():
            parallel = Parallel(self.jobs or -1, return_as="generator_unordered", batch_size=1)
            results = parallel(delayed(_carry_out)(place, run) for place, run in enumerate(runs))
            updated = time.monotonic()
            for done, result in enumerate(results, 1):
                yield result
                if time.monotonic() - updated > _SECONDS_PER_UPDATE:
                    updated = time.monotonic()
                    self.progress(f"{doing}: {done:,} of {len(runs):,} campaigns")


def require_size(cells: int, replicates: int, least_replicates: int) -> None:
    if replicates < least_replicates:
        raise InputError(f"At least {least_replicates} replicates are needed.")
    if cells * replicates > MOST_RUNS:
        raise InputError(f"{cells:,} settings times {replicates:,} replicates is past the limit of {MOST_RUNS:,} runs.")


def summarise(outcome: Outcome, values: Floats) -> Metric | None:
    """With a 95% interval, cut off where the outcome cannot go."""
    metric = mean_of(outcome, values, 0.95)
    if metric is None or metric.low is None or metric.high is None or outcome.unit in ("number", "log_odds"):
        return metric
    return replace(
        metric, low=max(0.0, metric.low), high=min(1.0 if outcome.unit == "share" else math.inf, metric.high)
    )


def mean_of(outcome: Outcome, values: Floats, level: float) -> Metric | None:
    """Over the replicates that have a value, with Student's interval."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return outcome.metric(values[0]) if len(values) else None
    mean, se = values.mean(), values.std(ddof=1) / math.sqrt(len(values))
    margin = stdtrit(len(values) - 1, (1 + level) / 2) * se
    return Metric(outcome.label, outcome.unit, mean, mean - margin, mean + margin, se)


def _carry_out(place: int, run: Run) -> tuple[int, Result]:
    try:
        record = Campaign(run.scenario.model_copy(update={"seed": run.seed})).run()
        thresholds = choose_thresholds(run.audits, {})
        findings = run_audits(Context(VoteLog(vote_log(record))), thresholds) if run.audits else {}
        return place, Result(measure(record), {name: finding.verdict for name, finding in findings.items()})
    except InputError as error:
        return place, Result(error=str(error))


@contextmanager
def _on_dask(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install prefaudit with its extra: prefaudit[cluster].") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {excerpt(address)}.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {excerpt(address)} has no workers.") from error
        try:
            theirs = set(client.run(version, "prefaudit").values())
        except ImportError as error:
            raise InputError("The Dask workers do not have prefaudit installed.") from error
        if theirs != {version("prefaudit")}:
            raise InputError(f"The Dask workers need prefaudit {version('prefaudit')}, and have {', '.join(theirs)}.")
        with parallel_config(backend="dask"):
            yield
