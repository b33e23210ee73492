"""The commands that audit a log, real or simulated."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import prefaudit
from prefaudit.cli import options
from prefaudit.cli.console import out as stdout
from prefaudit.cli.console import say, show_progress
from prefaudit.cli.exits import Flagged
from prefaudit.cli.options import assignments
from prefaudit.cli.reading import Reading
from prefaudit.outputs import DEFAULT_OUT, check_targets

if TYPE_CHECKING:
    from prefaudit.report.document import Report

_option = partial(typer.Option, rich_help_panel="Auditing")


class FailOn(StrEnum):
    new = "new"
    flag = "flag"
    unsettled = "unsettled"


@dataclass(frozen=True)
class Auditing:
    """The options that `run` and `audit` share."""

    nonlinear: Annotated[
        bool, _option("--nonlinear", help="Let the full reward model bend in its numeric features.")
    ] = False
    only: Annotated[list[str] | None, _option(metavar="ID,ID", help="Run only these audits.")] = None
    threshold: Annotated[
        list[str] | None,
        _option("--threshold", metavar="ID=SIZE", help="The smallest effect that matters, as in position=0.05."),
    ] = None
    thresholds_file: Annotated[
        Path | None,
        _option("--thresholds", metavar="FILE", readable=False, help="YAML with a threshold for each audit id."),
    ] = None
    fail_on: Annotated[
        FailOn | None,
        _option(
            metavar="new|flag|unsettled",
            help="Exit with status 1 on a flag that --previous lacks, on any flag, or unless everything is clear.",
        ),
    ] = None

    @property
    def files(self) -> list[Path]:
        return [self.thresholds_file] if self.thresholds_file else []

    def thresholds(self) -> dict[str, float]:
        """The audits to run, each with its threshold. The command line overrides the file."""
        from prefaudit.audits.core.thresholds import choose_thresholds, read_thresholds

        from_file = read_thresholds(self.thresholds_file) if self.thresholds_file else {}
        given = {**from_file, **assignments("--threshold", self.threshold)}
        return choose_thresholds([name.lower() for name in options.names(self.only)], given)


def run(
    auditing: Auditing,
    scenario: options.Scenario,
    seed: options.Seed = None,
    settings: options.Set = None,
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
) -> None:
    """Simulate a labelling campaign and audit its votes."""
    with show_progress() as progress:
        from prefaudit.api.arguments import scenario_files
        from prefaudit.report.run_files import check_run_folder, of_saved_votes, save_run

        thresholds = auditing.thresholds()
        overrides = assignments("--set", settings)
        check_run_folder(out, [*scenario_files([scenario], overrides), *auditing.files], force)
        simulation = prefaudit.simulate(scenario, seed, overrides=overrides, progress=progress)
        report = prefaudit.audit(
            simulation, only=thresholds, thresholds=thresholds, nonlinear=auditing.nonlinear, progress=progress
        )
        report = of_saved_votes(report, out)
        progress("Writing the report")
        page = save_run(out, simulation, report, force)
    options.note_key(report.key, out / report.KEY_NAME)
    options.note_missing_versions([scenario])
    _conclude(report, page, auditing.fail_on)


def audit(
    auditing: Auditing,
    reading: Reading,
    files: options.Files,
    out: options.Out = DEFAULT_OUT,
    force: options.Force = False,
    previous: Annotated[
        Path | None,
        _option(metavar="DIR", readable=False, help="The last report on this campaign, to say what is new since."),
    ] = None,
    features: Annotated[
        list[str] | None, _option("--feature", metavar="X", help="Use left_X and right_X as a surface feature.")
    ] = None,
    content: Annotated[
        list[str] | None,
        _option(
            "--content", metavar="X", help="Give left_X and right_X, numbers or vectors, to the full reward model only."
        ),
    ] = None,
    reward_models: Annotated[
        list[str] | None,
        _option(
            "--reward-model",
            metavar="NAME_OR_FOLDER",
            help="Score the replies, and twins of them, with this transformers model. Repeatable.",
        ),
    ] = None,
    max_tokens: Annotated[
        int | None, _option(metavar="N", help="Count the pairs that a trainer with this limit would drop or cut.")
    ] = None,
    tokenizer: Annotated[
        str | None, _option(metavar="NAME", help="For --max-tokens: a model on the hub, a folder or a tokenizer.json.")
    ] = None,
    test: Annotated[
        list[Path] | None,
        _option("--test", metavar="FILE", readable=False, help="Test pairs or prompts to look for in the log."),
    ] = None,
    blind_spots: Annotated[
        bool, typer.Option("--blind-spots", help="Also find the smallest faults that this log would have revealed.")
    ] = False,
    annotator_pages: Annotated[
        bool, typer.Option("--annotator-pages", help="Also write a page for each person. It reveals their missed gold.")
    ] = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    real_names: options.RealNames = False,
) -> None:
    """Audit a vote log, and write report.html and report.json."""
    with show_progress() as progress:
        from prefaudit.api.held_out import TestFile
        from prefaudit.report.action_files import require_people
        from prefaudit.report.commands import LogArguments
        from prefaudit.report.document import Report
        from prefaudit.votes.log import VoteLog

        thresholds = auditing.thresholds()
        inputs = [*files, *(test or ()), *reading.side_tables, *auditing.files]
        check_targets(out, Report.targets(), inputs, force, optional=Report.OPTIONAL)
        surface, content = options.names(features), options.names(content)
        votes = prefaudit.read_votes(
            files, features=surface + content, real_names=real_names, progress=progress, **reading.arguments()
        )
        if annotator_pages:
            require_people(VoteLog(votes))
        report = prefaudit.audit(
            VoteLog(votes),
            only=thresholds,
            thresholds=thresholds,
            previous=previous,
            test=[TestFile(path, reading.arguments()) for path in test or ()],
            features=surface,
            content=content,
            nonlinear=auditing.nonlinear,
            reward_model=reward_models,
            max_tokens=max_tokens,
            tokenizer=tokenizer,
            blind_spots=blind_spots,
            jobs=jobs,
            scheduler=scheduler,
            real_names=real_names,
            progress=progress,
        )
        report = replace(report, log_arguments=LogArguments(files, reading.words()))
        progress("Writing the report")
        page = report.save(out, force=force, annotator_pages=annotator_pages)
    options.note_key(report.key, out / report.KEY_NAME)
    _conclude(report, page, auditing.fail_on)


def _conclude(report: "Report", page: Path, fail_on: FailOn | None) -> None:
    from prefaudit.report.terminal import summary, what_to_do

    stdout.print(summary(report))
    for line in what_to_do(report):
        say(line, stdout)
    say(f"Report: {page}", stdout)
    if tables := report.action_tables:
        say(f"To act on: {', '.join(str(page.parent / name) for name in tables)}", stdout)
    failing = {
        FailOn.new: report.new_flags,
        FailOn.flag: report.flags,
        FailOn.unsettled: report.flags + report.unsettled,
    }
    if fail_on and failing[fail_on]:
        raise Flagged
