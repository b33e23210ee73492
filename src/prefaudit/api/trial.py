"""Trying guidelines in prose on LLM judges."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from prefaudit.api.arguments import Paths, as_names, as_paths, files_among
from prefaudit.api.errors import file_errors
from prefaudit.api.mappings import split_columns
from prefaudit.api.reading import load_log, load_pairs, read_options
from prefaudit.designs.arms import PROSE, read_prose, require_own_names
from prefaudit.designs.pool import PairPool
from prefaudit.designs.trial_pairs import trial_pairs
from prefaudit.errors import InputError
from prefaudit.judges.asking import ask
from prefaudit.judges.endpoint import Endpoint, is_web_address
from prefaudit.judges.guideline import ProseGuideline
from prefaudit.judges.reading import Labels
from prefaudit.judges.reuse import Reuse
from prefaudit.judges.store import ReplyStore
from prefaudit.outputs import check_targets
from prefaudit.progress import Progress, silent
from prefaudit.readers.io.folders import STORE_FILE
from prefaudit.report.trial import TrialReport
from prefaudit.studies.trial.answers import Answers
from prefaudit.studies.trial.conduct import Conduct, DryRun, Inputs
from prefaudit.studies.trial.people import People
from prefaudit.studies.trial.protocol import Protocol
from prefaudit.studies.trial.result import Trial
from prefaudit.text import excerpt, listed
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import require_one_criterion


@file_errors()
def trial(
    pairs: str | PathLike[str] | Any,
    guidelines: Paths | Mapping[str, str],
    *,
    judges: str | Sequence[str],
    endpoint: str,
    out: str | PathLike[str] = "prefaudit-out",
    gold: str | PathLike[str] | Any = None,
    twins: str | PathLike[str] | Any = None,
    votes: Paths | Any = None,
    rules: bool = False,
    repeats: int = 200,
    probes: int = 40,
    labels: Mapping[str, str] | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    concurrency: int = 8,
    max_calls: int | None = None,
    dry_run: bool = False,
    reuse_from: str | Sequence[str] = (),
    ask_again: bool = False,
    columns: Mapping[str, str] | None = None,
    criterion: str | None = None,
    encoding: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> TrialReport | DryRun:
    """Have LLM judges label your pairs under each guideline, in both orders, and write the report.

    The texts go to `endpoint` and nowhere else. Each reply is saved in `out` as it arrives, so running the same trial
    again asks only what is missing. The key, if the server needs one, is read from `PREFAUDIT_API_KEY`.

    Parameters
    ----------
    pairs : path or table
        A prompt and two responses in each row. Columns are recognised as in a vote log.
    guidelines : path, list of paths or dict
        Each `.md` or `.txt` file, or each text by its name. One that has `{left}` and `{right}`, and perhaps
        `{prompt}`, is the judge's whole prompt. Any other is wrapped in ours.
    judges : str or list of str
        The models, as the endpoint names them.
    endpoint : str
        The address of an OpenAI-compatible server, such as `"http://localhost:8000/v1"`.
    out : path, default "prefaudit-out"
        The folder for the report and the saved replies.
    gold : path or table, optional
        Pairs whose right answer is known, besides those in a `gold` column of `pairs`. A winner takes some.
    twins : path or table, optional
        Pairs of a response and a longer copy that adds nothing, in place of the padded twins that are made.
    votes : path, list of paths or table, optional
        People's votes on the same pairs, to measure how well the judges stand in for them.
    rules : bool, default False
        Also leave out each rule of each guideline in turn.
    repeats : int, default 200
        How many of the pairs are asked twice, to measure retest noise.
    probes : int, default 40
        How many twins of each kind are made: padded, flattering and pleading.
    labels : dict, optional
        The side that each answer means, as in `{"Output (a)": "left", "Output (b)": "right"}`. It serves the replies
        to a guideline that is a whole prompt, and the answers in `gold` and `votes`.
    temperature : float, optional
        The judges' sampling temperature. By default it is left to the server.
    max_tokens : int, optional
        The longest reply. By default it is left to the server.
    concurrency : int, default 8
        How many calls are under way at once.
    max_calls : int, optional
        Stop after this many requests, retries included.
    dry_run : bool, default False
        Count the calls and tokens, and neither send nor write anything.
    reuse_from : str or list of str, optional
        Earlier endpoints that served the same models, and whose replies in `out` are therefore used. Nothing is sent
        to them.
    ask_again : bool, default False
        Pay for the calls that only another endpoint has answered. Without this or `reuse_from`, they stop the trial
        before anything is sent.
    columns : dict, optional
        The column that plays each role, as in `{"left_text": "draft"}`. Each entry applies to those of `pairs`,
        `gold`, `twins` and `votes` that have the column.
    criterion : str, optional
        Where `votes` answers several questions, the one to use.
    encoding : str, optional
        The encoding of the tables, such as `"cp1251"`. By default it is detected.
    force : bool, default False
        Also replace files in `out` that you wrote or edited. An input is never replaced.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.

    Returns
    -------
    TrialReport or DryRun
        The report, with its `winner`, `votes` and `calls`. If the run stopped early, `complete` is False. With
        `dry_run`, the number of `calls` and `prompt_tokens`.

    Raises
    ------
    InputError
        If an input cannot be read, the endpoint answers no call at all, or it would be paid for calls that another
        endpoint has answered.

    Examples
    --------
    Ten pairs in both orders, asked twice under two guidelines, take eighty calls.

    >>> import pandas as pd
    >>> import prefaudit
    >>> pairs = pd.DataFrame(
    ...     {"prompt": f"What is twice {n}?", "response_a": f"It is {2 * n}.", "response_b": f"About {n}."}
    ...     for n in range(10)
    ... )
    >>> guidelines = {"v1": "Pick the better response.", "v2": "Pick the response that is correct."}
    >>> server = "http://localhost:8000/v1"
    >>> prefaudit.trial(pairs, guidelines, judges="my-model", endpoint=server, probes=0, dry_run=True).calls
    80
    """
    for name, number in {"repeats": repeats, "probes": probes, "max-calls": max_calls or 0}.items():
        if number < 0:
            raise InputError(f"--{name} cannot be negative.")
    server = Endpoint(endpoint, concurrency=concurrency, temperature=temperature, max_tokens=max_tokens)
    if not all(map(is_web_address, as_names(reuse_from))):
        raise InputError("--reuse-from takes the URL of an earlier --endpoint, such as http://127.0.0.1:8000/v1.")
    prose, panel, directory = _guidelines(guidelines), _judges(judges), Path(out)
    are_prompts = any(guideline.is_whole_prompt for guideline in prose)
    words = Labels.parse([f"{word}={side}" for word, side in (labels or {}).items() if are_prompts])
    files = [*files_among([pairs, gold, twins]), *(as_paths(votes) or []), *(as_paths(guidelines) or [])]
    check_targets(directory, TrialReport.targets(), files, force)

    progress("Reading the pairs")
    of_pairs, of_votes = split_columns(columns or {}, [pairs, gold, twins], votes, encoding)
    pool = load_pairs(pairs, gold, twins, read_options(columns=of_pairs, labels=labels, encoding=encoding))
    protocol = Protocol(trial_pairs(pool, probes), prose, panel, repeats, rules)
    inputs, people = _inputs(pool, protocol), None
    if votes is not None:
        options = read_options(columns=of_votes, labels=labels, criterion=criterion, encoding=encoding)
        log, _ = load_log(votes, options, real_names=False)
        require_one_criterion(log)
        people = People.on(protocol.pairs, log)

    calls = list(protocol.calls())
    with ReplyStore(directory / STORE_FILE) as store:
        reuse = Reuse.of(calls, server, list(map(server.at, as_names(reuse_from))), store)
        choice = reuse.choice() if reuse.on_offer and not ask_again else ""
        own = [call for call in calls if call not in reuse.replies]
        if dry_run:
            saved = {call for call in set(own) if store.saved(call, server)} | reuse.replies.keys()
            return DryRun.of(protocol, calls, saved, inputs, choice)
        if choice:
            raise InputError(f"Nothing was sent. {choice}")
        asked = ask(own, server, store, max_calls=max_calls, progress=progress)
    answered = dict(zip(own, asked.replies, strict=True)) | reuse.replies
    replies = [reply for reply in answered.values() if reply]
    if not replies:
        raise InputError(f"No call was answered. {asked.stopped or ''}".strip())

    progress("Writing the report")
    conduct = Conduct(
        server.shown,
        temperature,
        inputs,
        asked.made,
        asked.reused + len(reuse.replies),
        reuse.sources,
        len(set(calls)) - len(replies),
        asked.stopped,
        sum(reply.prompt_tokens or 0 for reply in replies),
        sum(reply.reply_tokens or 0 for reply in replies),
    )
    answers = Answers.read(protocol, [answered[call] for call in calls], words)
    report = TrialReport(Trial.of(answers, people), conduct, files)
    report.save(directory, force=force)
    return report


def _guidelines(given: Paths | Mapping[str, str]) -> list[ProseGuideline]:
    paths = as_paths(given) or []
    if others := [f"'{excerpt(path)}'" for path in paths if path.suffix.lower() not in PROSE]:
        raise InputError(f"A trial takes guidelines in prose, as .md or .txt files, and not {listed(others)}.")
    texts = list(given.items()) if isinstance(given, Mapping) else [(path.stem, read_prose(path)) for path in paths]
    if not texts:
        raise InputError("A trial needs at least one --guideline FILE.")
    require_own_names([name for name, _ in texts])
    return [ProseGuideline.checked(name, text) for name, text in texts]


def _judges(given: str | Sequence[str]) -> list[str]:
    judges = list(dict.fromkeys(name.strip() for name in as_names(given)))
    if not judges or not all(judges):
        raise InputError("A trial needs a --judge MODEL, as the endpoint names it.")
    return judges


def _inputs(pool: PairPool, protocol: Protocol) -> Inputs:
    notes, advice = list(pool.notes), "If the file has the texts, add --map prompt=COLUMN."
    if not protocol.prompts.any():
        notes.append(f"The judges see no prompt, as none was found. {advice}")
    elif "prompt_text" not in protocol.pairs and VoteLog(protocol.pairs).numbers_its_prompts:
        notes.append(f"The judges see an id in place of each prompt. {advice}")
    for guideline in protocol.guidelines:
        name = excerpt(guideline.name)
        if guideline.is_whole_prompt and "prompt" not in guideline.placeholders and protocol.prompts.any():
            notes.append(f"Under {name} the judges see no prompt, as it has no {{prompt}}.")
        if guideline.unfilled:
            notes.append(f"Nothing fills {listed(guideline.unfilled)} in {name}, so the judges see it as written.")
    left_out = Counter(pool.left_out["reason"]) + pool.unnumbered
    return Inputs(dict(Counter(protocol.pairs["kind"])), dict(left_out), notes)
