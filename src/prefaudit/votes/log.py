"""A vote log as integer-coded arrays, which is how models and audits work on it."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from prefaudit.errors import InputError
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes, opening, pair_codes
from prefaudit.votes.columns import Columns
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.judges import name_models
from prefaudit.votes.patterns import LIKE_AN_ID, fullmatch
from prefaudit.votes.schema import LLM_JUDGE, PERSON, Provenance, is_score
from prefaudit.votes.texts import Texts

FEW_VOTERS = 4
"""Up to this many, a log is about its voters and not about a sample of annotators."""
MANY_COMPONENTS = 10
MOST_VOTES_PER_RLHF_PAIR = 5
_CONTEXT = ("criterion", "prompt", "turn", "attachments")
LEFT_CREDIT = {"left": 1.0, "right": 0.0, "tie": 0.5, "both_bad": 0.5}


class VoteLog:
    """A table of votes as NumPy arrays, with one entry for each row.

    Ids come as integer codes from 0, ready for `np.bincount`. Each log, selections included, numbers its own, so codes
    from two logs cannot be compared. Arrays are computed on first use and then shared: do not write to them.

    Parameters
    ----------
    table : pandas.DataFrame
        Votes as `prefaudit.read_votes` returns them. It is not copied.
    whole : VoteLog, optional
        The log that this one was selected from. `select` sets it.

    Attributes
    ----------
    votes : int
        The sum of `weight`. `len(log)` counts rows.
    weight : ndarray of float
        How many votes each row stands for. Use it in every sum and mean.
    left_credit : ndarray of float
        1 where left won, 0 where right won, and 0.5 for a tie or "both bad".
    decisive : ndarray of bool
        One side won.
    both_bad : ndarray of bool
        The voter rejected both sides.
    shown : ndarray of bool
        Left and right are as the voter saw them. False in a file that lists the winner first.
    annotator : ndarray of int
        Annotator codes. Votes that name nobody share one.
    by_judge : ndarray of bool
        An LLM judge cast the vote.
    prompt : ndarray of int
        Prompt codes. Votes whose prompt is blank share one only if they share responses, or if no vote has a prompt.
    items : ndarray of int, shape (2, rows)
        Codes into `item_names`, for the left side and the right.
    item_names : pandas.Index
        The models or other things that were compared, sorted.
    responses : ndarray of int, shape (2, rows)
        Like `items`, but each of an item's answers has its own code.
    response_pair : ndarray of int
        One code for the votes on the same two responses, whichever was on the left.
    first_credit : ndarray of float
        Like `left_credit`, for the pair's lower-coded response. Votes on one pair agree when these are equal.
    seconds : ndarray of float
        How long the vote took, or NaN.
    gold : ndarray of bool
        The pair has a known right answer.
    ordinary : VoteLog
        Without hidden controls.
    informative : VoteLog
        The ordinary, decisive votes between two different things.
    regime : {"arena", "rlhf"}
        "rlhf" when each prompt has its own responses, so that items have no common scale.
    table : pandas.DataFrame
        The rows themselves.

    Methods
    -------
    has(column)
        Whether any row has a value in this column.
    column(name)
        One column, as a `pandas.Series`.
    codes(column)
        One column, as integer codes.
    numbers(name)
        `left_<name>` and `right_<name>`, as an array of shape (2, rows).
    select(rows)
        The log of the rows in a boolean mask, or at these positions.
    count(rows)
        The votes in a boolean mask.
    annotator_names()
        The name behind each annotator code.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import prefaudit
    >>> frame = pd.DataFrame(
    ...     {
    ...         "left": ["a", "b", "c", "a"],
    ...         "right": ["b", "c", "a", "c"],
    ...         "winner": ["left", "tie", "right", "left"],
    ...         "annotator": ["ann", "ann", "bob", "bob"],
    ...     }
    ... )
    >>> log = VoteLog(prefaudit.read_votes(frame))
    >>> log.left_credit.tolist()
    [1.0, 0.5, 0.0, 1.0]

    How often each annotator picks the left side, ties aside:

    >>> decided = log.select(log.decisive)
    >>> lefts = np.bincount(decided.annotator, decided.weight * decided.left_credit)
    >>> shares = lefts / np.bincount(decided.annotator, decided.weight)
    >>> dict(zip(decided.annotator_names(), shares.tolist()))
    {'ann': 1.0, 'bob': 0.5}
    """

    def __init__(self, table: pd.DataFrame | Columns, whole: "VoteLog | None" = None) -> None:
        self._columns = table if isinstance(table, Columns) else Columns(table)
        self.whole = whole

    def __len__(self) -> int:
        return len(self._columns)

    @property
    def table(self) -> pd.DataFrame:
        """For a selection this copies every column, texts included. `column` copies one."""
        return self._columns.table

    def column(self, name: str) -> pd.Series:
        return self._columns.series(name)

    def select(self, rows: Mask | Ints) -> "VoteLog":
        if rows.dtype == bool and rows.all():
            return self
        places = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
        return VoteLog(self._columns.take(places), self.whole or self)

    def apart(self, rows: Mask) -> "VoteLog":
        """A selection that stands as a log of its own, as if the other rows had never been in the file."""
        if rows.all() and self.whole is None:
            return self
        return VoteLog(self._columns.take(np.flatnonzero(rows)))

    def places_of(self, part: "VoteLog") -> Ints:
        """Where the rows of a selection stand among these."""
        return np.searchsorted(self.numbering, part.numbering)

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance.of(self._columns.source)

    def filled(self, column: str) -> Mask:
        return self._columns.filled(column)

    def has(self, column: str) -> bool:
        return column in self._columns and bool(self.filled(column).any())

    def equals(self, column: str, value: str) -> Mask:
        return self._columns.equals(column, value)

    def numbers(self, name: str) -> Floats:
        """`left_<name>` and `right_<name>` as two rows; NaN where the log has none."""
        if self.vector_size(name):
            raise InputError(f"{excerpt(name)} holds vectors where one number is needed. Only --content takes vectors.")
        return _numbers(self._columns, name)

    @cached_property
    def score_names(self) -> list[str]:
        """For `numbers`: `score`, and `score_X` for each further reward model."""
        table = self._columns.source
        names = [name.removeprefix("left_") for name in map(str, table) if name.startswith("left_") and is_score(name)]
        return [name for name in names if self.has(f"left_{name}") and f"right_{name}" in table]

    def vector_size(self, name: str) -> int:
        """How many entries `left_<name>` has in each row; 0 unless it holds vectors."""
        return self._columns.once(("vector size", name), lambda every: _vector_size(every, name))

    def vectors(self, name: str) -> Floats:
        """`left_<name>` and `right_<name>`, by side, row and entry; NaN where a row has none."""
        missing = np.full(self.vector_size(name), np.nan)
        sides = (self.column(f"{side}_{name}") for side in ("left", "right"))
        return np.array([[cell if isinstance(cell, np.ndarray) else missing for cell in side] for side in sides], float)

    def codes(self, column: str) -> Ints:
        """Rows without a value share one code, as do all rows when the column is absent."""
        return self._columns.codes(column)

    @cached_property
    def weight(self) -> Floats:
        """How many votes each row stands for."""
        return self._columns.numbers("count") if "count" in self._columns else np.ones(len(self))

    @cached_property
    def votes(self) -> int:
        return int(self.weight.sum())

    def count(self, rows: Mask) -> int:
        """The votes in these rows."""
        return int(self.weight[rows].sum())

    @cached_property
    def left_credit(self) -> Floats:
        """1 where left won, 0 where right won, and a half for a tie."""
        return self._columns.array("left credit", _left_credit)

    def credit_of(self, side_is_left: Mask) -> Floats:
        """The credit of one side of each vote."""
        return np.where(side_is_left, self.left_credit, 1 - self.left_credit)

    @cached_property
    def decisive(self) -> Mask:
        return self.left_credit != 0.5

    @cached_property
    def both_bad(self) -> Mask:
        """Not decisive, and yet no sign that the two sides are equal."""
        return self.equals("winner", "both_bad")

    @cached_property
    def shown(self) -> Mask:
        """Whether left and right are as the voter saw them."""
        return ~self.equals("display_order", "unknown")

    @cached_property
    def annotator(self) -> Ints:
        return self.codes("annotator")

    def annotator_names(self, codes: Ints | slice = slice(None)) -> list[str]:
        rows = first_rows(self.annotator)[codes]
        names = self._columns.take(rows).series("annotator") if "annotator" in self._columns else [None] * len(rows)
        return [name if isinstance(name, str) else "unnamed annotator" for name in names]

    @cached_property
    def panel_size(self) -> int:
        """Annotators in the whole log; 1 if it names none."""
        return distinct((self.whole or self).annotator)

    @cached_property
    def by_judge(self) -> Mask:
        """Whether each vote is an LLM judge's: as the log declares, or else as the id suggests."""
        if not self.has("annotator"):
            return np.zeros(len(self), dtype=bool)
        return self._columns.array("by judge", lambda every: _by_judge(VoteLog(every)))

    @cached_property
    def people(self) -> "VoteLog":
        """Without the judges' votes, unless there are no others."""
        return self if self.by_judge.all() or not self.by_judge.any() else self.apart(~self.by_judge)

    @cached_property
    def is_sample(self) -> bool:
        """Whether the voters stand for others like them. Judges, and a handful of people, stand for themselves."""
        whole = self.whole or self
        if whole.panel_size <= FEW_VOTERS:
            return False
        return distinct(whole.annotator[whole.filled("annotator") & ~whole.by_judge]) > FEW_VOTERS

    @cached_property
    def nameless_annotator(self) -> Ints:
        """Annotator codes in an order that rests on their votes alone, so that no random draw depends on a name."""
        return _by_their_votes(self, (self.response_pair * 3 + 2 * self.first_credit).astype(np.int64))

    @property
    def standard_order(self) -> Ints:
        """The rows in an order that does not depend on the file's."""
        return np.argsort(joint_codes(self.response_pair, self.nameless_annotator, self.first_credit), kind="stable")

    @cached_property
    def prompt(self) -> Ints:
        codes, blank = self.codes("prompt"), ~self.filled("prompt")
        if blank.all() or not blank.any():
            return codes
        return joint_codes(blank, np.where(blank, linked_groups(*self.responses)[self.responses[0]], codes))

    @cached_property
    def prompts_named(self) -> int:
        return distinct(self.codes("prompt")[self.filled("prompt")])

    @cached_property
    def on_unknown_responses(self) -> Mask:
        """In a log with prompts, the votes that say only which items met. No two are taken to be on one pair."""
        if not (self.whole or self).has("prompt"):
            return np.zeros(len(self), dtype=bool)
        return self._columns.array("unknown responses", lambda every: _on_unknown_responses(VoteLog(every)))

    @cached_property
    def numbers_its_prompts(self) -> bool:
        """The prompt column holds ids, and not what was asked."""
        if not self.has("prompt"):
            return False
        rows = first_rows(self.prompt)
        # The first few settle most logs of texts, which need not then be copied.
        prompts = (self.select(part).column("prompt").dropna().astype(TEXT) for part in (rows[:100], rows))
        return all(fullmatch(part, LIKE_AN_ID).all() for part in prompts)

    @cached_property
    def ballot(self) -> Ints:
        """Votes from one ranking or page share a code. Every other row has its own."""
        alone = np.where(self.filled("ballot"), -1, np.arange(len(self)))
        return joint_codes(self.annotator, self.codes("ballot"), alone)

    @cached_property
    def _item_coding(self) -> tuple[Ints, pd.Index]:
        return _in_use(*self._columns.side_codes(""))

    @property
    def items(self) -> Ints:
        """Item codes: one row for the left side, one for the right."""
        return self._item_coding[0]

    @property
    def item_names(self) -> pd.Index:
        return self._item_coding[1]

    @property
    def texts(self) -> tuple[Ints, pd.Index]:
        """Text codes for the two sides, and a copy of the distinct texts."""
        codes, texts = self.shared_texts
        used = np.bincount(codes.ravel(), minlength=len(texts)) > 0
        return (np.cumsum(used) - 1)[codes], texts.take(np.flatnonzero(used))

    @property
    def shared_texts(self) -> tuple[Ints, Texts]:
        """The same without the copy: the codes have gaps, and lead into the texts of the whole log."""
        return self._columns.text_codes()

    @cached_property
    def _content(self) -> str:
        """What tells apart two answers by one item to one prompt."""
        if self.has("left_text"):
            return "text"
        return "length" if self.has("prompt") or self.has("left_length") else "score"

    @cached_property
    def responses(self) -> Ints:
        """Response codes for the two sides. An item's second answer to a prompt, or a second criterion, is another."""
        return self._columns.renumbered(("responses", *self._telling), lambda every: _responses(every, *self._telling))

    @cached_property
    def _telling(self) -> tuple[str, bool]:
        return self._content, bool(self.on_unknown_responses.any())

    @cached_property
    def response_pair(self) -> Ints:
        def of_all_rows(every: Columns) -> Ints:
            return pair_codes(*every.array(("responses", *self._telling), lambda _: _responses(every, *self._telling)))

        return self._columns.renumbered(("response pair", *self._telling), of_all_rows)

    @cached_property
    def annotator_and_pair(self) -> Ints:
        """One annotator's votes on the same two responses share a code."""
        return joint_codes(self.annotator, self.response_pair)

    @cached_property
    def repeat_group(self) -> Ints:
        """The same within one guideline: these are the votes that repeat one another."""
        guideline = self.codes("guideline")
        return joint_codes(self.annotator_and_pair, guideline) if guideline.any() else self.annotator_and_pair

    @cached_property
    def identical(self) -> Mask:
        """Both sides show the same thing."""
        same = self.responses[0] == self.responses[1]
        if self.has("left_text"):
            left, right = self.shared_texts[0]
            same |= (left == right) & self.filled("left_text") & self.filled("right_text")
        return same

    @cached_property
    def twin(self) -> Mask:
        return self.equals("padded", "left") | self.equals("padded", "right")

    @cached_property
    def gold(self) -> Mask:
        return self.filled("gold")

    @cached_property
    def gold_side(self) -> Floats:
        """1 where the right answer is on the left, -1 on the right, and 0 where gold names no side."""
        return self.equals("gold", "left").astype(float) - self.equals("gold", "right")

    @property
    def seconds(self) -> Floats:
        """NaN where a vote was not timed."""
        return self._columns.numbers("seconds") if self.has("seconds") else np.full(len(self), np.nan)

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
    def first_is_left(self) -> Mask:
        """Whether the pair's lower-coded response, its first, was on the left."""
        return self.responses[0] < self.responses[1]

    @cached_property
    def first_credit(self) -> Floats:
        """The credit of the pair's first response, whichever side it was on."""
        return self.credit_of(self.first_is_left)

    @property
    def numbering(self) -> Ints:
        """Each row's place in the whole log, from 0."""
        return self._columns.numbering()

    @cached_property
    def repeats(self) -> int:
        """Votes on two responses that the same annotator had compared before."""
        if not self.has("annotator") or not self.knows_responses:
            return 0
        named = self.filled("annotator")
        return self.count(named) - distinct(self.repeat_group[named])

    @cached_property
    def regime(self) -> Literal["arena", "rlhf"]:
        """`rlhf` when each prompt has its own responses, so that items have no common scale."""
        if not len(self):
            return "arena"
        if _falls_into_small_sets(self):
            return "rlhf"
        if distinct(self.codes("prompt")) < 2 or not _items_stay_in_one_prompt(self):
            return "arena"
        votes_per_pair = np.median(np.bincount(self.response_pair, self.weight))
        return "rlhf" if votes_per_pair <= MOST_VOTES_PER_RLHF_PAIR else "arena"


def _falls_into_small_sets(log: VoteLog) -> bool:
    sizes = np.bincount(linked_groups(*log.items))
    return bool(len(sizes) >= MANY_COMPONENTS and sizes.max() < sizes.sum() / 2)


def _items_stay_in_one_prompt(log: VoteLog) -> bool:
    return distinct(joint_codes(np.tile(log.codes("prompt"), 2), log.items.ravel())) == len(log.item_names)


def _on_unknown_responses(log: VoteLog) -> Mask:
    """Texts tell responses apart without a prompt, and so do ids that are each response's own. A control is set."""
    blank = ~log.filled("prompt")
    if blank.any():
        blank &= ~log.filled("left_text") & ~log.gold & ~log.twin
    return blank & bool(blank.any() and not _falls_into_small_sets(log) and not _items_stay_in_one_prompt(log))


def _occasions(log: VoteLog) -> Ints:
    """A code for each ranking or lone vote, in an order that does not depend on the file's."""
    left, right = log.items
    vote = pair_codes(left, right)
    if log.has("winner"):  # pairs that are still to be labelled have none
        vote = joint_codes(vote, log.credit_of(left < right))
    order = np.argsort(joint_codes(vote, log.codes("time"), _by_their_votes(log, vote)), kind="stable")
    return first_rows(log.ballot[order])[log.ballot]


def _by_their_votes(log: VoteLog, vote: Ints) -> Ints:
    scrambled = pd.util.hash_array(vote) >> np.uint64(44)
    return np.argsort(np.argsort(np.bincount(log.annotator, scrambled * log.weight)))[log.annotator]


def _by_judge(log: VoteLog) -> Mask:
    guessed = name_models(log.column("annotator").iloc[first_rows(log.annotator)], lambda: log.item_names)
    judge, person = (np.bincount(log.annotator, log.equals("annotator_kind", kind)) > 0 for kind in (LLM_JUDGE, PERSON))
    return (judge | (guessed & ~person))[log.annotator] & log.filled("annotator")


def _left_credit(columns: Columns) -> Floats:
    winners = columns.series("winner").astype("category").array
    return np.array([LEFT_CREDIT.get(winner, np.nan) for winner in winners.categories]).take(winners.codes)


def _numbers(columns: Columns, name: str) -> Floats:
    if f"left_{name}" not in columns:
        return np.full((2, len(columns)), np.nan)
    return np.stack([columns.numbers(f"left_{name}"), columns.numbers(f"right_{name}")])


def _vector_size(columns: Columns, name: str) -> int:
    sides = [columns.series(side) for side in (f"left_{name}", f"right_{name}") if side in columns]
    if all(side.dtype != object for side in sides):
        return 0
    sizes = {len(cell) if isinstance(cell, np.ndarray) else 0 for side in sides for cell in side.dropna()}
    if len(sizes) > 1:
        raise InputError(f"The vectors in {excerpt(name)} differ in length between the two sides, or between files.")
    return max(sizes, default=0)


def _in_use(codes: Ints, values: pd.Index) -> tuple[Ints, pd.Index]:
    used = np.zeros(len(values), dtype=bool)
    used[opening(codes.ravel(), len(values))] = True
    return (codes, values) if used.all() else ((np.cumsum(used) - 1)[codes], values[used])


def _responses(columns: Columns, content: str, some_are_unknown: bool) -> Ints:
    keys: list[ArrayLike] = [np.tile(columns.codes(name), 2) for name in _CONTEXT if name in columns]
    if some_are_unknown:
        log = VoteLog(columns)
        keys.append(np.tile(np.where(log.on_unknown_responses, _occasions(log), -1), 2))
    keys.append(columns.side_codes("")[0].ravel())
    if f"left_{content}" in columns:
        keys.append((columns.text_codes()[0] if content == "text" else _numbers(columns, content)).ravel())
    return joint_codes(*keys).reshape(2, -1)


def linked_groups(source: Ints, target: Ints, size: int = 0, *, strong: bool = False) -> Ints:
    """The connected component of each node; with `strong`, each must reach the others along the edges."""
    size = max(size, int(source.max(initial=-1)) + 1, int(target.max(initial=-1)) + 1)
    if size * size < len(source):
        source, target = np.divmod(np.flatnonzero(np.bincount(source * size + target)), size)
    graph = coo_array((np.ones(len(source)), (source, target)), shape=(size, size))
    return connected_components(graph, directed=strong, connection="strong")[1].astype(np.int64)
