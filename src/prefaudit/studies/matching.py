"""Which votes of two logs are on the same pair, whatever its sides, the order of the rows and the files' formats."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.readers.values.ids import unify_numbers
from prefaudit.votes.arrays import Ints, joint_codes, pair_codes
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog

_SPEAKER = r"\s*(?:^|\n)(?:Human|User|Assistant):\s*"
"""A transcript and a list of messages write one conversation with different marks."""


@dataclass(frozen=True)
class Keys:
    """For each row of one log, in codes that the other log shares."""

    pair: Ints
    prompt: Ints
    """All 0 where prompts play no part."""
    side: Ints
    """1 where the pair's first response is on the left, -1 on the right, and 0 where the two are the same."""

    def take(self, rows: Ints) -> "Keys":
        return Keys(self.pair[rows], self.prompt[rows], self.side[rows])


@dataclass(frozen=True)
class Matching:
    old: Keys
    new: Keys
    by: str
    """What makes a pair the same, in words."""

    @property
    def size(self) -> int:
        """The pairs in either log."""
        return int(max(self.old.pair.max(), self.new.pair.max())) + 1

    @property
    def shared(self) -> int:
        return len(np.intersect1d(self.old.pair, self.new.pair))


def match(old: VoteLog, new: VoteLog) -> Matching:
    logs = old, new

    def both_have(column: str) -> bool:
        return old.has(column) and new.has(column)

    def cells(*names: str) -> pd.Series:
        return pd.concat([log.column(name).astype(TEXT) for name in names for log in logs], ignore_index=True)

    responses = cells("left", "right")
    if has_texts := both_have("left_text"):
        responses = cells("left_text", "right_text").str.strip().fillna(responses)
    left, right = pd.factorize(responses)[0].reshape(2, -1)
    about = [
        joint_codes(pd.concat(unify_numbers([log.column(name).astype(TEXT) for log in logs])))
        for name in filter(both_have, ("turn", "attachments"))
    ]

    def keyed(prompt: Ints, by: str) -> Matching:
        columns = joint_codes(prompt, *about, pair_codes(left, right)), prompt, np.sign(right - left)
        keys, rows = Keys(*columns), np.arange(len(prompt))
        return Matching(keys.take(rows[: len(old)]), keys.take(rows[len(old) :]), by)

    what = "texts" if has_texts else "items"
    alone = keyed(np.zeros_like(left), f"{what} alone")
    if not both_have("prompt"):
        return alone
    codes, prompts = pd.factorize(cells("prompt").fillna(""))
    spoken = pd.Series(prompts).str.replace("\r\n", "\n").str.replace(_SPEAKER, "\n", regex=True).str.strip()
    with_prompts = keyed(pd.factorize(spoken)[0][codes], f"prompt and {what}")
    # One file may number the prompts that the other spells out, or number them afresh.
    are_renamed = has_texts and any(log.numbers_its_prompts for log in logs) and 2 * with_prompts.shared < alone.shared
    return alone if are_renamed else with_prompts
