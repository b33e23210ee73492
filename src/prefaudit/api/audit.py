"""From a vote log to a report."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from prefaudit.actions.results import Actions
from prefaudit.api.arguments import Paths, as_names, as_paths, inputs_of
from prefaudit.api.errors import file_errors
from prefaudit.api.held_out import read_held_out
from prefaudit.api.reading import load_log, read_options
from prefaudit.audits.catalogue import AUDITS, by_id
from prefaudit.audits.core.audit import AnyAudit
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Finding
from prefaudit.audits.core.runner import audit_criteria
from prefaudit.audits.core.thresholds import choose_thresholds
from prefaudit.errors import InputError
from prefaudit.exports.layouts import require_texts
from prefaudit.exports.token_limit import TokenLimit
from prefaudit.probes.models import Models, named_models
from prefaudit.probes.scoring import score_log
from prefaudit.progress import Progress, silent
from prefaudit.ranking.settled import settlement
from prefaudit.ranking.standings import with_judges
from prefaudit.readers.columns.names import plain
from prefaudit.report.commands import LogArguments
from prefaudit.report.document import Report
from prefaudit.report.first_step import for_a_model
from prefaudit.report.news import News
from prefaudit.report.previous import Look, Previous
from prefaudit.reward.options import RewardOptions
from prefaudit.simulator.schema.form import OVERALL
from prefaudit.simulator.simulation import Simulation
from prefaudit.studies.cluster import require_cluster
from prefaudit.votes.log import VoteLog
from prefaudit.votes.overview import Overview
from prefaudit.votes.parts import criteria, require_one_criterion
from prefaudit.votes.pseudonyms import with_pseudonyms
from prefaudit.votes.schema import COLUMNS

_QUOTING = ("phrases", "leakage", "reward_model", "goodhart")
"""Only these quote the texts outside their examples. The others may list too many voters to search them all."""


def audit(
    votes: Paths | pd.DataFrame | Simulation | VoteLog,
    *,
    only: Collection[str] | None = None,
    thresholds: Mapping[str, Any] | None = None,
    extra: Iterable[AnyAudit] = (),
    previous: str | PathLike[str] | Report | None = None,
    test: Paths | Any = None,
    order: str | None = None,
    judges: Collection[str] = (),
    people: Collection[str] = (),
    criterion: str | None = None,
    features: Sequence[str] = (),
    content: Sequence[str] = (),
    nonlinear: bool = False,
    estimator: Any = None,
    featuriser: Any = None,
    reward_model: Models | None = None,
    max_tokens: int | None = None,
    tokenizer: str | PathLike[str] | None = None,
    blind_spots: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    real_names: bool = False,
    progress: Progress = silent,
) -> Report:
    """Audit a vote log for bias, careless voting, shortcuts, miscalibration and Goodhart risk.

    Parameters
    ----------
    votes : path, list of paths, table, VoteLog or Simulation
        The vote log, in any form that `read_votes` takes. If it needs reading options, such as `columns`, pass the
        result of `read_votes`. Given a simulation, the report also sets what was planted beside what was found.
    only : list of str, optional
        The ids of the audits to run. By default all are run. Leaving some out changes no other verdict.
    thresholds : dict, optional
        The smallest effect that matters, by audit id, as in `{"position": 0.05}`.
    extra : list of Audit, optional
        Your own audits, which run after the others and share the report's false-alarm budget with them.
    previous : path or Report, optional
        The last report on this campaign, or its folder. `votes` must be the whole campaign so far. The report then
        opens with what is new, and its verdicts allow for all the earlier looks.
    test : path, table or list of them, optional
        Test sets, which `leakage` looks for in the votes. Each is a vote log, pairs without labels, or prompts alone.
        If one needs reading options, pass the result of `read_votes`.
    order : {"shown", "randomised", "unknown"}, optional
        What is known of the display order: that `left` was shown on the left or first, that it was also placed there at
        random, or that the order is lost. By default this follows from the format.
    judges : list of str, optional
        Annotators to treat as LLM judges, besides those that the log declares or whose ids name a model. `*` is a
        wildcard.
    people : list of str, optional
        Annotators to treat as people, although they would be taken for LLM judges. `*` is a wildcard.
    criterion : str, optional
        The question whose answers to audit, if the log asks several. By default each is audited by itself.
    features : list of str, optional
        Further surface features. Each name X stands for two numeric columns, `left_X` and `right_X`.
    content : list of str, optional
        Features that only the full reward model sees, named in the same way. A cell may hold a number or a vector, such
        as an embedding.
    nonlinear : bool, default False
        Whether the full reward model may bend in its numeric features.
    estimator : scikit-learn classifier or regressor, optional
        The full reward model, in place of a ridge logistic regression. Copies of it are trained on the difference
        between two responses' features. It has no say in any verdict on annotators.
    featuriser : scikit-learn transformer, optional
        What turns the responses' texts into the full model's features, in place of their words and word pairs.
    reward_model : str, path, callable, or a list or dict of them, optional
        Your reward model, which scores every reply and twins of some. It is a sequence classifier's folder or name on
        the Hugging Face Hub, which needs the extra `models`, or a function `score(prompt, response)` that returns a
        number. A function whose parameters are called `prompts` and `responses` is given lists. The keys of a dict name
        the models. The first model's scores take the place of any in the log.
    max_tokens : int, optional
        Your trainer's `max_length`. With `tokenizer`, it has `integrity` count the pairs that would be dropped or cut.
    tokenizer : str or path, optional
        A model's name on the Hugging Face hub, a folder with a tokenizer.json, or that file. It needs the extra
        `prefaudit[tokens]`.
    blind_spots : bool, default False
        Whether to find the smallest faults that a log of this design would have revealed. It takes a few minutes.
    jobs : int, optional
        The number of processes for `blind_spots`. By default there is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler for `blind_spots` to simulate on. It is sent the log's design, with numbers in
        place of all names and prompts, and no texts or votes. It needs `prefaudit[cluster]` here and on the workers.
    real_names : bool, default False
        Whether to show e-mail addresses, IP addresses and crowd workers' ids. By default they become pseudonyms such as
        `person-1`.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    Report
        `findings` has a `Finding` for each audit, `flags` lists those that found a problem, and `save` writes
        report.html and report.json.

    Raises
    ------
    InputError
        If the log cannot be read, or an option cannot be used. The message names the cause.

    Examples
    --------
    This judge sees each pair in both orders, and always picks the left side.

    >>> import pandas as pd
    >>> import prefaudit
    >>> pairs = pd.DataFrame({"prompt": range(100), "left": "ant", "right": "bee"})
    >>> votes = pd.concat([pairs, pairs.assign(left="bee", right="ant")]).assign(annotator="gpt-4", winner="left")
    >>> report = prefaudit.audit(votes, only=["position", "length"])
    >>> {name: finding.verdict for name, finding in report.findings.items()}
    {'position': 'flag', 'length': 'not_measurable'}
    """
    own = by_id(extra if isinstance(extra, Iterable) else [extra])
    audits = by_id([*AUDITS.values(), *own.values()])
    chosen = choose_thresholds(None if only is None else as_names(only), thresholds or {}, audits)
    reward_options = RewardOptions(as_names(features), as_names(content), nonlinear, estimator, featuriser)
    models = named_models(reward_model)
    limit = TokenLimit.of(max_tokens, tokenizer)
    if limit and "integrity" not in chosen:
        raise InputError("--max-tokens is for the audit integrity, which --only leaves out.")
    if scheduler and not blind_spots:
        raise InputError("--scheduler is for --blind-spots. The audits themselves run on this machine.")
    if scheduler:
        require_cluster(scheduler)
    needed = [
        name for each in own.values() for need in each.requirements for name in need.columns if name not in COLUMNS
    ]
    reading = read_options(
        order=order,
        features=[*reward_options.surface, *reward_options.content],
        keep=needed,
        judges=judges,
        people=people,
        criterion=criterion,
    )
    earlier = None if previous is None else _read_previous(previous)
    paths = as_paths(votes)
    source = votes.votes if isinstance(votes, Simulation) else votes if paths is None else paths
    log, key = load_log(source, reading, real_names, progress, earlier.key if earlier else None)
    look, votes_gone = earlier.followed_by(log) if earlier else (Look.first(log), 0)
    _require_kept(log, needed)
    reward_options.check(log)
    if limit:
        require_texts(log)
    if blind_spots:
        require_one_criterion(log)
    held_out, key = read_held_out(test, log, key, real_names, progress)
    by_criterion = criteria(log)
    # Scoring can take hours, so it follows every check.
    log, probes = score_log(log, models, progress=progress)
    contexts = {
        name: Context(
            part, reward_options, progress, probes=probes, count_tokens=limit.count if limit else None, test=held_out
        )
        for name, part in (criteria(log) if models else by_criterion).items()
    }
    findings = audit_criteria(contexts, chosen, audits, earlier.later_look(look, chosen) if earlier else None)
    context = contexts.get(OVERALL) or next(iter(contexts.values()))
    findings = {name: _naming_nobody(finding, key, name in _QUOTING) for name, finding in findings.items()}
    if log.score_names and not log.provenance.simulated:
        findings = for_a_model(findings, is_held_out=not held_out)
    boards = {
        name: with_judges(each.leaderboard, each.recorded, each.everyone)
        for name, each in contexts.items()
        if each.leaderboard
    }
    headings = {name: audits[name].heading(threshold) for name, threshold in chosen.items()}
    inputs = [file for each in (log, *(each.log for each in held_out)) for file in inputs_of(each.table)]
    overview, actions = with_pseudonyms(Overview.of(log), key), Actions.of(contexts, findings, key)
    settlements = {name: settlement(board, look.alpha) for name, board in boards.items()}
    report = Report(overview, findings, chosen, headings, boards, settlements, look, inputs, key=key, actions=actions)
    given = {"order": [order], "judge": reading.judges, "person": reading.people, "criterion": [criterion]}
    words = [word for name, values in given.items() for value in values if value for word in (f"--{name}", value)]
    report = replace(report, log_arguments=LogArguments(paths or (), words), is_finished=context.is_finished)
    if earlier:
        pseudonyms = None if real_names else key
        news = News.of(earlier, look.number, votes_gone, overview, findings, chosen, boards, pseudonyms)
        report = replace(report, news=news)
    if blind_spots:
        report = _with_blind_spots(report, context, jobs, scheduler, progress)
    return _with_truth(report, votes, context) if isinstance(votes, Simulation) else report


def _naming_nobody(finding: Finding, key: Mapping[str, str], quotes_texts: bool) -> Finding:
    if quotes_texts:
        return with_pseudonyms(finding, key)
    each = {name: _naming_nobody(part, key, quotes_texts) for name, part in finding.criteria.items()}
    return replace(finding, examples=with_pseudonyms(finding.examples, key), criteria=each)


@file_errors()
def _read_previous(previous: str | PathLike[str] | Report) -> Previous:
    if isinstance(previous, Report):
        return Previous.of(previous.to_dict(), previous.key)
    if not isinstance(previous, str | PathLike):
        raise InputError("previous is an earlier report, or the folder that it was saved in.")
    return Previous.read(Path(previous))


def _require_kept(log: VoteLog, needed: Sequence[str]) -> None:
    """Otherwise the report would say that the log lacks a column which the user can see in their file."""
    in_file = set(map(plain, [*log.provenance.unused, *log.provenance.columns.values()]))
    if dropped := [name for name in needed if plain(name) in in_file and name not in log.table]:
        raise InputError(f"Your audit needs {dropped[0]}, which was dropped. Give read_votes keep={dropped!r}.")


def _with_blind_spots(
    report: Report, context: Context, jobs: int | None, scheduler: str | None, progress: Progress
) -> Report:
    # Slow to import, and few audits need them.
    from prefaudit.studies.blind_spots.planting import find_blind_spots
    from prefaudit.studies.workers import Workers

    # Simulated votes lack whatever a user's own audit may look at.
    built_in = {name: threshold for name, threshold in report.thresholds.items() if name in AUDITS}
    with Workers.at(jobs, scheduler, progress) as workers:
        return replace(report, blind_spots=find_blind_spots(context.people, report.findings, built_in, workers))


def _with_truth(report: Report, simulation: Simulation, context: Context) -> Report:
    from prefaudit.studies.against_truth import against_truth
    from prefaudit.studies.planted import campaign_ending, campaign_outcomes, planted_and_found

    return replace(
        report,
        scenario=simulation.scenario.name,
        seed=simulation.scenario.seed,
        planted=planted_and_found(simulation, report.findings, report.overview, context.leaderboard),
        truth=against_truth(simulation.truth, context, report.findings),
        outcomes=campaign_outcomes(simulation),
        ending=campaign_ending(simulation),
    )
