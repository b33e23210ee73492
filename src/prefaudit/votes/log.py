"""A vote log as integer-coded arrays, which is how models and audits work on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes, pair_codes

MANY_COMPONENTS = 10
MOST_VOTES_PER_RLHF_PAIR = 5
_LEFT_CREDIT = {"left": 1.0, "right": 0.0, "tie": 0.5, "both_bad": 0.5}


@dataclass(frozen=True, eq=False)
class VoteLog:
    """Wraps a table with the standard columns. Codes are local to each log, selections included."""

    table: pd.DataFrame
    whole: "VoteLog | None" = None
    """The log that this one was selected from."""

    def __len__(self) -> int:
        return len(self.table)

    def select(self, rows: Mask | Ints) -> "VoteLog":
        return self if rows.dtype == bool and rows.all() else VoteLog(self.table.iloc[rows], self.whole or self)

    def has(self, column: str) -> bool:
        return column in self._filled_columns

    @cached_property
    def _filled_columns(self) -> set[str]:
        return set(self.table.columns[self.table.count() > 0])

    def equals(self, column: str, value: str) -> Mask:
        if column not in self.table:
            return np.zeros(len(self), dtype=bool)
        return (self.table[column] == value).to_numpy(dtype=bool)

    def both_sides(self, suffix: str = "") -> pd.Series:
        """The left column followed by the right one."""
        return pd.concat([self.table[f"left{suffix}"], self.table[f"right{suffix}"]], ignore_index=True)

    def numbers(self, name: str) -> Floats:
        """`left_<name>` and `right_<name>` as two rows; NaN where the log has none."""
        if f"left_{name}" not in self.table:
            return np.full((2, len(self)), np.nan)
        return self.both_sides(f"_{name}").to_numpy(dtype=float).reshape(2, -1)

    def codes(self, column: str) -> Ints:
        """Rows without a value share one code, as do all rows when the column is absent."""
        return joint_codes(self.table[column]) if column in self.table else np.zeros(len(self), dtype=np.int64)

    @cached_property
    def weight(self) -> Floats:
        """How many votes each row stands for."""
        return self.table["count"].to_numpy(dtype=float) if "count" in self.table else np.ones(len(self))

    @cached_property
    def votes(self) -> int:
        return int(self.weight.sum())

    @cached_property
    def left_credit(self) -> Floats:
        """1 where left won, 0 where right won, and a half for a tie."""
        codes, winners = pd.factorize(self.table["winner"])
        return np.array([_LEFT_CREDIT[winner] for winner in winners])[codes]

    @cached_property
    def decisive(self) -> Mask:
        return self.left_credit != 0.5

    @cached_property
    def annotator(self) -> Ints:
        return self.codes("annotator")

    def annotator_names(self, codes: Ints | slice = slice(None)) -> list[str]:
        rows = first_rows(self.annotator)[codes]
        names = self.table["annotator"].iloc[rows] if "annotator" in self.table else [None] * len(rows)
        return [name if isinstance(name, str) else "unnamed annotator" for name in names]

    @cached_property
    def panel_size(self) -> int:
        """Annotators in the whole log; 1 if it names none."""
        return distinct((self.whole or self).annotator)

    @cached_property
    def prompt(self) -> Ints:
        return self.codes("prompt")

    @cached_property
    def ballot(self) -> Ints:
        """Votes from one ranking or page share a code. Every other row has its own."""
        alone = self.table["ballot"].isna().to_numpy() if "ballot" in self.table else np.ones(len(self), dtype=bool)
        return joint_codes(self.annotator, self.codes("ballot"), np.where(alone, np.arange(len(self)), -1))

    @cached_property
    def _item_coding(self) -> tuple[Ints, pd.Index]:
        codes, names = pd.factorize(self.both_sides(), sort=True)
        return codes.reshape(2, -1), names

    @property
    def items(self) -> Ints:
        """Item codes: one row for the left side, one for the right."""
        return self._item_coding[0]

    @property
    def item_names(self) -> pd.Index:
        return self._item_coding[1]

    @cached_property
    def texts(self) -> tuple[Ints, pd.Index]:
        """Text codes for the two sides, and the distinct texts."""
        codes, texts = pd.factorize(self.both_sides("_text").fillna(""), sort=True)
        return codes.reshape(2, -1), texts

    @cached_property
    def responses(self) -> Ints:
        """Response codes for the two sides. An item that answers a prompt twice gives two responses."""
        context = np.tile(joint_codes(self.prompt, self.codes("turn")), 2)
        content = self.texts[0] if self.has("left_text") else self.numbers("length")
        if not any(map(self.has, ("prompt", "left_text", "left_length"))):
            content = self.numbers("score")
        return joint_codes(context, self.items.ravel(), content.ravel()).reshape(2, -1)

    @cached_property
    def response_pair(self) -> Ints:
        return pair_codes(*self.responses)

    @cached_property
    def identical(self) -> Mask:
        """Both sides show the same thing."""
        same = self.responses[0] == self.responses[1]
        if self.has("left_text"):
            same |= (self.table["left_text"] == self.table["right_text"]).to_numpy(dtype=bool)
        return same

    @cached_property
    def twin(self) -> Mask:
        return self.equals("padded", "left") | self.equals("padded", "right")

    @cached_property
    def gold(self) -> Mask:
        return self.table["gold"].notna().to_numpy() if "gold" in self.table else np.zeros(len(self), dtype=bool)

    @cached_property
    def ordinary(self) -> "VoteLog":
        """Without hidden controls. Where most votes have gold, the log is a benchmark and they are its work."""
        is_benchmark = self.weight[self.gold].sum() > self.votes / 2
        return self.select(~self.twin if is_benchmark else ~self.twin & ~self.gold)

    @cached_property
    def informative(self) -> "VoteLog":
        """Ordinary, decisive votes between two different things."""
        return self.ordinary.select(self.ordinary.decisive & ~self.ordinary.identical)

    @cached_property
    def knows_responses(self) -> bool:
        """False where two votes on the same items may be about different, unrecorded prompts."""
        whole = self.whole or self
        return whole.has("prompt") or whole.has("left_text") or whole.ordinary.regime == "rlhf"

    @cached_property
    def first_credit(self) -> Floats:
        """The credit of the pair's lower-coded response, whichever side it was on."""
        return np.where(self.responses[0] < self.responses[1], self.left_credit, 1 - self.left_credit)

    @property
    def numbering(self) -> Ints:
        """Each row's place in the whole log, from 0."""
        return self.table.index.to_numpy()

    @cached_property
    def repeats(self) -> int:
        """Votes on two responses that the same annotator had compared before."""
        if not self.has("annotator") or not self.knows_responses:
            return 0
        return self.votes - distinct(joint_codes(self.annotator, self.response_pair))

    @cached_property
    def regime(self) -> Literal["arena", "rlhf"]:
        """`rlhf` when each prompt has its own responses, so that items have no common scale."""
        if not len(self):
            return "arena"
        sizes = np.bincount(linked_groups(*self.items))
        if len(sizes) >= MANY_COMPONENTS and sizes.max() < sizes.sum() / 2:
            return "rlhf"
        items_stay_in_one_prompt = distinct(joint_codes(np.tile(self.prompt, 2), self.items.ravel())) == sizes.sum()
        if distinct(self.prompt) < 2 or not items_stay_in_one_prompt:
            return "arena"
        votes_per_pair = np.median(np.bincount(self.response_pair, self.weight))
        return "rlhf" if votes_per_pair <= MOST_VOTES_PER_RLHF_PAIR else "arena"


def linked_groups(source: Ints, target: Ints, size: int = 0, *, strong: bool = False) -> Ints:
    """The connected component of each node; with `strong`, each must reach the others along the edges."""
    size = max(size, int(source.max(initial=-1)) + 1, int(target.max(initial=-1)) + 1)
    graph = coo_array((np.ones(len(source)), (source, target)), shape=(size, size))
    return connected_components(graph, directed=strong, connection="strong")[1].astype(np.int64)
