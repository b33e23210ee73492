"""What matching needs of a vote log: each row's prompt, texts and label."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from prefaudit.votes.arrays import Mask, distinct
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog
from prefaudit.votes.patterns import fullmatch

_ONE_WORD = r"[A-Za-z0-9_.:/#-]+"
_NUMBERED = r"(?:[A-Za-z]+ )?[A-Za-z0-9_.:/#-]*[0-9][A-Za-z0-9_:/#-]*"
_LONGEST_ID = 200
_PAIRS_UNDER_A_HEADING = 20


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Pairs or prompts that a model is to be tested on."""

    name: str
    log: VoteLog
    note: str = ""
    """What was not read."""
    path: Path | None = None


def rows_of(log: VoteLog) -> pd.DataFrame:
    """The `prompt` is empty where it has no text; `id` tells prompts apart in any case. `lead` is left's, in votes."""

    def column(name: str) -> pd.Series:
        cells = log.column(name) if log.has(name) else pd.Series("", range(len(log)))
        return cells.astype(TEXT).fillna("").reset_index(drop=True)

    prompts = column("prompt")
    texts = {name: column(name) for name in ("left_text", "right_text", "attachments")}
    lead = log.weight * (2 * log.left_credit - 1)
    return pd.DataFrame({"prompt": prompts.mask(_lacks_text(prompts), ""), "id": prompts, **texts, "lead": lead})


def without_a_heading(log: VoteLog, training: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One wording above all the pairs of both files is an instruction to the annotators. `training` is from `log`."""
    is_shared = all((side["prompt"] == test["prompt"].iloc[0]).all() for side in (training, test))
    if is_shared and distinct(log.response_pair) >= _PAIRS_UNDER_A_HEADING:
        return training.assign(prompt=""), test.assign(prompt="")
    return training, test


def can_compare(training: pd.DataFrame, test: pd.DataFrame) -> bool:
    return any(all((side[name] != "").any() for side in (training, test)) for name in ("prompt", "left_text"))


def _lacks_text(prompts: pd.Series) -> Mask:
    """Ids, and the names of topics, would be the same in two unrelated files."""
    short = prompts.where(prompts.str.len() <= _LONGEST_ID, "?")
    one_word, numbered = (fullmatch(short, pattern).to_numpy(bool) for pattern in (_ONE_WORD, _NUMBERED))
    return numbered | (one_word & (2 * one_word.sum() > len(prompts)))
