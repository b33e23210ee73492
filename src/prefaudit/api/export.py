"""From a vote log to training pairs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from prefaudit.api.arguments import Paths, as_names, as_paths, inputs_of
from prefaudit.api.held_out import read_held_out
from prefaudit.api.reading import load_table, read_options, with_shown_names
from prefaudit.audits.core.context import Context
from prefaudit.designs.returns import text_columns
from prefaudit.errors import InputError
from prefaudit.exports.carrying import changed
from prefaudit.exports.files import Export
from prefaudit.exports.own_columns import ColumnTrace
from prefaudit.exports.training_set import ExportOptions, training_set
from prefaudit.exports.traits import own_features
from prefaudit.progress import Progress, silent
from prefaudit.readers.rows.criteria import only_of
from prefaudit.text import excerpt, read_share
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import Pseudonyms, pseudonymised_files
from prefaudit.votes.schema import Provenance


def export(
    votes: Paths | Any,
    *,
    balance: Sequence[str] = (),
    balance_length: bool = False,
    test: Paths | Any = None,
    test_share: float | None = None,
    keep_ties: bool = False,
    margin: bool = False,
    per_vote: bool = False,
    layout: str | None = None,
    guideline: str | None = None,
    real_names: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Export:
    """Turn a vote log into chosen and rejected pairs to train on, in the form that TRL takes.

    The votes on one prompt and two responses become one pair, with the majority's side chosen. Hidden controls, broken
    pairs, copied rows and the votes of annotators shown to be careless or to collude are left out, each with its
    reason.

    Parameters
    ----------
    votes : path, list of paths or table
        The vote log, in any form that `read_votes` takes. It must hold the responses' texts. Pass the file or table
        itself, and not the result of `read_votes`, to have your own columns kept beside the pairs.
    balance : list of str, optional
        What should no longer tell the chosen response from the rejected one. Pairs are dropped at random until the side
        with more of each wins half of the time, in each subset. Each is `"length"`, a surface feature such as
        `"lists"`, the X of two numeric columns `left_X` and `right_X`, or else a phrase. `"phrase:lists"` is always a
        phrase.
    balance_length : bool, default False
        Short for `balance=["length"]`.
    test : path, table or list of them, optional
        Your test sets, as pairs or as prompts alone. The pairs that `leakage` finds in them are left out.
    test_share : float, optional
        The share of the pairs to set aside as `test_pairs`, such as 0.1. Pairs with like prompts stay on one side, and
        the test pairs are not balanced.
    keep_ties : bool, default False
        Whether to keep the pairs that neither side won. Each is written both ways round, with a soft label of 0.5.
    margin : bool, default False
        Whether to add a `margin` column, which TRL's `RewardTrainer` uses in its loss. It is the mean graded strength
        if every vote has one, and otherwise the smoothed log-odds of the votes.
    per_vote : bool, default False
        Whether to write a row for each vote for a side, so that a trainer which reads no soft label still sees the
        minority. It cannot be combined with `margin`.
    layout : {"plain", "conversational"}, optional
        Whether prompts and responses are strings or lists of messages. By default they are strings only where the
        responses simply continue a text, as in a plain chosen and rejected file.
    guideline : str, optional
        Use only the votes under this guideline. It is required where LLM judges alone voted, and on the same pairs
        under several.
    real_names : bool, default False
        Whether to show e-mail addresses, IP addresses and crowd workers' ids. By default they become pseudonyms such as
        `person-1`.
    progress : callable, optional
        A function that is called with a short description of each step as it starts. `print` will do.
    **reading
        Options of `read_votes`, such as `columns`, `labels`, `judges` and `criterion`.

    Returns
    -------
    Export
        The `pairs`, any `test_pairs`, and the rows that were `removed`. Nothing is written until you call `save`.

    Raises
    ------
    InputError
        If the log cannot be read, has no texts, has only ids for prompts, or leaves no pair to export; if no response
        holds a phrase in `balance`; if a test set has no texts to compare; or if there are too few prompts to split.

    Examples
    --------
    >>> import pandas as pd
    >>> import prefaudit
    >>> pair = {"prompt": "What is two and two?", "response_a": "It is four.", "response_b": "It is five."}
    >>> votes = pd.DataFrame([pair] * 4).assign(annotator=["ann", "bo", "cy", "di"], winner=["A", "A", "A", "B"])
    >>> prefaudit.export(votes, layout="plain").pairs[["chosen", "rejected", "soft_label", "votes"]]
            chosen     rejected  soft_label  votes
    0  It is four.  It is five.        0.75      4
    """
    balance = [*as_names(balance or ()), *(["length"] if balance_length else [])]
    options = ExportOptions(balance, keep_ties, margin, per_vote, layout, _checked_share(test_share))
    table, trace = _read(as_paths(votes) or votes, balance, reading, real_names, progress)
    table = table if guideline is None else only_of(table, "guideline", guideline, trace)
    table, key = with_shown_names(table, real_names)
    file_names, key = ({}, key) if real_names else pseudonymised_files(trace.files, table, key)
    log = VoteLog(table)
    held_out, key = read_held_out(test, log, dict(key), real_names, progress)
    with threadpool_limits(1):
        result = training_set(Context(log, progress=progress, test=held_out), trace.own_columns(), options)
    if not real_names:
        pseudonyms, others = Pseudonyms(table, key), result.pairs.others
        shown = {name: changed(others[name], partial(pseudonyms.within, column=name)) for name in result.carried}
        names = {name: pseudonyms.within(name, "") for name in result.carried}
        pairs = replace(result.pairs, others=others.assign(**shown).rename(columns=names))
        result, key = replace(result, pairs=pairs, carried=list(names.values())), pseudonyms.key
    inputs = [file for each in (log, *(each.log for each in held_out)) for file in inputs_of(each.table)]
    return Export(result, trace, inputs, key, file_names)


def _checked_share(given: object) -> float | None:
    if given is not None and read_share(given) is None:
        raise InputError(f"--test-share is a number between 0 and 1, such as 0.1, not '{excerpt(given, 40)}'.")
    return None if given is None else read_share(given)


def _read(
    votes: Any, balance: Sequence[str], reading: dict[str, Any], real_names: bool, progress: Progress
) -> tuple[pd.DataFrame, ColumnTrace]:
    """Only the columns show whether a name to balance is a feature of the user's, which must be read as numbers."""
    features = as_names(reading.get("features", ()))
    features += own_features(balance, reading.get("columns") or (), features)
    trace, options = ColumnTrace(text_columns), read_options(**{"require_ids": False, **reading, "features": features})
    table = load_table(votes, options, real_names, progress, trace)
    if more := own_features(balance, [*table, *Provenance.of(table).unused], features):
        return _read(votes, balance, reading | {"features": features + more}, real_names, progress)
    return table, trace
