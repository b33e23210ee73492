"""The files that a simulated run leaves beside its report."""

from dataclasses import replace
from pathlib import Path

from prefaudit.outputs import check_targets
from prefaudit.report.commands import LogArguments
from prefaudit.report.document import Report
from prefaudit.simulator.scenario_file import dump_scenario
from prefaudit.simulator.simulation import Simulation

_VOTES, _TRUTH, _SCENARIO = "votes.parquet", "truth.json", "scenario.resolved.yaml"


def check_run_folder(directory: Path, inputs: list[Path], force: bool) -> None:
    check_targets(directory, [*Report.targets(), _VOTES, _TRUTH, _SCENARIO], inputs, force, optional=Report.OPTIONAL)


def of_saved_votes(report: Report, directory: Path) -> Report:
    """With commands that read the votes from where the run leaves them."""
    return replace(report, log_arguments=LogArguments([directory / _VOTES]))


def save_run(directory: Path, simulation: Simulation, report: Report, force: bool) -> Path:
    contents = {
        _VOTES: simulation.votes.to_parquet(),
        _TRUTH: simulation.truth.to_json().encode(),
        _SCENARIO: dump_scenario(simulation.scenario).encode(),
    }
    return report.save_with(directory, contents, force)
