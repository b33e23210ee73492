"""A trial's answers as tables: every call, and the vote log."""

from dataclasses import replace

import numpy as np
import pandas as pd

from prefaudit.readers.load import read_frame
from prefaudit.readers.options import ReadOptions
from prefaudit.readers.rows.swaps import as_displayed
from prefaudit.studies.trial.answers import FAILURES, VOTES, Answers
from prefaudit.studies.trial.protocol import OWN
from prefaudit.votes.schema import COLUMNS, LLM_JUDGE, Provenance


def calls_table(answers: Answers) -> pd.DataFrame:
    """A row for each call that was answered, with the pair as it was shown."""
    protocol = answers.protocol
    arms, judges, pairs, swapped, again = where = np.nonzero(answers.asked)
    shown = as_displayed(protocol.pairs.iloc[pairs].reset_index(drop=True), pd.Series(swapped == 1))
    return shown.assign(
        guideline=np.array([arm.guideline.name for arm in protocol.arms])[arms],
        without_rule=pd.array([arm.left_out and arm.left_out.number for arm in protocol.arms], "Int64")[arms],
        annotator=np.array(protocol.judges)[judges],
        repeat=again,
        reading=answers.readings[where],
        reply=answers.replies[where],
    )


def vote_log(calls: pd.DataFrame) -> pd.DataFrame:
    """Under the whole guidelines. Of the twins it has only the padded ones, since no column would mark the others."""
    calls = calls[calls["without_rule"].isna() & calls["kind"].isin([*OWN, "padded"])]
    is_vote = calls["reading"].isin(VOTES)
    votes = calls[is_vote].rename(columns={"reading": "winner", "reply": "rationale"})
    # Each call is a ballot, so that an equal answer to a repeat is not taken for a copied row.
    votes = votes.assign(annotator_kind=LLM_JUDGE, display_order="randomised", ballot=votes.index.astype(str))
    log = votes[[name for name in votes if name in COLUMNS]]
    log = read_frame(log, ReadOptions(format="votes", id_case="keep")) if len(log) else log
    failed = calls.loc[~is_vote, "reading"].map(FAILURES).value_counts()
    read = Provenance.of(log)
    return replace(read, skipped=read.skipped | {f"judge {why}": int(n) for why, n in failed.items()}).attach(log)
