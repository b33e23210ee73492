"""The files that a simulated run leaves beside its report."""

from pathlib import Path

from pyarrow import ArrowException, parquet

from prefaudit.errors import InputError
from prefaudit.outputs import check_targets, write_files
from prefaudit.report.document import Report
from prefaudit.simulator.scenario_file import dump_scenario
from prefaudit.simulator.simulation import Simulation
from prefaudit.votes.schema import Provenance

_VOTES, _TRUTH, _SCENARIO = "votes.parquet", "truth.json", "scenario.resolved.yaml"


def check_run_folder(directory: Path, scenario_file: Path) -> None:
    check_targets(directory, [*Report.FILES, _VOTES, _TRUTH, _SCENARIO], [scenario_file])
    if (directory / _VOTES).exists() and not _is_simulated(directory / _VOTES):
        raise InputError(f"{directory / _VOTES} is not from a simulation and would be replaced. Choose another --out.")


def _is_simulated(path: Path) -> bool:
    try:
        return Provenance.of(parquet.read_schema(path).empty_table().to_pandas()).simulated
    except (ArrowException, OSError):
        return False


def save_run(directory: Path, simulation: Simulation, report: Report) -> Path:
    contents = {
        _VOTES: simulation.votes.to_parquet(),
        _TRUTH: simulation.truth.to_json().encode(),
        _SCENARIO: dump_scenario(simulation.scenario).encode(),
    }
    write_files(directory, {**contents, **report.contents()})
    return directory / Report.FILES[0]
