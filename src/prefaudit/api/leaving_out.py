"""A log without the votes of some accounts."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from prefaudit.audits.core.finding import Finding
from prefaudit.errors import InputError
from prefaudit.text import counted, excerpt, listed, short_names
from prefaudit.votes.arrays import Mask
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import require_one_criterion
from prefaudit.votes.personal_ids import naming_nobody


def collusion(log: VoteLog) -> Finding | None:
    """That audit alone, since a whole report would also fit the scores again. None without several people."""
    if log.people.panel_size < 2:
        return None
    from prefaudit.audits.core.context import Context
    from prefaudit.audits.core.runner import run_audits
    from prefaudit.audits.core.thresholds import choose_thresholds

    return run_audits(Context(log), choose_thresholds(["collusion"], {}))["collusion"]


def without_accounts(
    log: VoteLog, names: Sequence[str], flagged: bool, key: Mapping[str, str]
) -> tuple[VoteLog, list[str]]:
    """What is left, and notes that count the rest. `key` leads from the log's pseudonyms to the ids behind them."""
    if not names and not flagged:
        return log, []
    if not log.has("annotator"):
        raise InputError(
            "No account can be left out: the log names none. Name their column with --map annotator=COLUMN."
        )
    require_one_criterion(log)
    theirs, notes = _named(log, names, key), []
    if flagged:
        found = collusion(log)
        listed_votes = [np.empty(0, dtype=np.int64), *(found.votes.values() if found else ())]
        colluding = np.isin(log.annotator, log.annotator[np.isin(log.numbering, np.concatenate(listed_votes))])
        theirs |= colluding
        notes += [] if colluding.any() else ["The collusion audit names no account, so none is left out as flagged."]
    if theirs.all():
        raise InputError("Those accounts cast every vote, so nothing is left to rank.")
    if theirs.any():
        accounts = log.annotator_names(np.unique(log.annotator[theirs]))
        notes.append(
            f"Left out as asked: {counted(log.count(theirs), 'vote')} of the {log.votes:,}, "
            f"by {counted(len(accounts), 'account')} ({listed(short_names(accounts), 20)})."
        )
    return log.apart(~theirs), notes


def _named(log: VoteLog, names: Sequence[str], key: Mapping[str, str]) -> Mask:
    """An account answers to its pseudonym, to its id, and to a pattern that its id fits."""
    shown = {key.get(name, name): name for name in log.column("annotator").dropna().unique()}
    exact, wanted = {name: name for name in shown.values()} | shown, []
    for name in names:
        fits = re.compile(".*".join(map(re.escape, name.strip().split("*"))), re.IGNORECASE).fullmatch
        found = [exact[name]] if name in exact else [shown[real] for real in filter(fits, shown)]
        if not found:
            busiest = log.annotator_names(np.argsort(-np.bincount(log.annotator, log.weight), kind="stable")[:3])
            raise InputError(
                f"--without: no annotator is called '{excerpt(naming_nobody(name) if key else name)}'. "
                f"The busiest are {listed(short_names(busiest))}. Give --without once for each name."
            )
        wanted += found
    return log.column("annotator").isin(wanted).to_numpy(bool, copy=True)
