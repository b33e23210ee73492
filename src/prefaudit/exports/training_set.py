"""From a vote log to training pairs, with a reason for every vote that is not among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.audits.core.context import Context
from prefaudit.errors import InputError
from prefaudit.exports import carrying
from prefaudit.exports.balancing import Balanced, balance
from prefaudit.exports.layouts import choose_layout, require_texts
from prefaudit.exports.merging import Pairing, judges_labels, merge, rulings
from prefaudit.exports.own_columns import OwnColumns
from prefaudit.exports.pair_table import PairTable
from prefaudit.exports.screening import BY_A_JUDGE, reasons_to_remove
from prefaudit.exports.splitting import set_aside, shared_with, still_leaking
from prefaudit.exports.traits import traits
from prefaudit.matching.rows import HeldOut, rows_of
from prefaudit.readers import limits
from prefaudit.text import listed
from prefaudit.votes.arrays import Ints, Mask
from prefaudit.votes.parts import require_one_criterion, require_one_guideline

TIED, SPLIT = "every vote on the pair is a tie", "the votes on the pair are evenly split"
RULED_A_TIE = "the pair was ruled a tie"
IN_THE_TEST_SET = "its prompt or pair is in the test set"
LIKE_A_TRAINING_PAIR = "a test pair that is too like a training pair"


@dataclass(frozen=True)
class ExportOptions:
    balance: Sequence[str] = ()
    keep_ties: bool = False
    margin: bool = False
    per_vote: bool = False
    layout: str | None = None
    test_share: float | None = None

    def __post_init__(self) -> None:
        if self.margin and self.per_vote:
            raise InputError("--margin and --per-vote each tell a trainer how clear a pair was. Choose one.")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    pairs: PairTable
    reasons: pd.Series
    """Row for row with the log: why it was left out, or an empty text."""
    margin_is_strength: bool
    tallies: pd.DataFrame
    """The label and the tally of each pair, once, however many rows it has, and whether it is `in_test`."""
    carried: list[str]
    """The user's own columns among the pairs'."""
    in_test: Mask
    """Row for row with `pairs`."""
    balanced: list[Balanced]
    tests: Sequence[HeldOut]
    shared_pairs: int
    """How many pairs were left out for being in the `tests`."""


def training_set(context: Context, own: OwnColumns, options: ExportOptions) -> TrainingSet:
    log = context.recorded
    require_one_criterion(log)
    require_one_guideline(log)
    require_texts(log)
    to_balance = traits(log, options.balance)
    layout, beyond_layout = choose_layout(log, options.layout)
    pairing = Pairing.of(log)
    ruling = rulings(log, pairing)
    reasons = reasons_to_remove(context, ruling, layout, beyond_layout)
    _require_some(reasons)

    usable = (reasons == "").to_numpy()
    pair = (among := pairing.select(usable)).pair
    merged = merge(log.select(usable), among, ruling[usable])
    pairs, even = merged.pairs, (merged.pairs["soft_label"] == 0.5).to_numpy()
    exclusions = {
        "the pair is mostly judged both bad": merged.both_bad,
        RULED_A_TIE: even & pairs.get("ruled", False) & (not options.keep_ties),
        TIED: even & (pairs["votes_for"] + pairs["votes_against"] == 0) & (not options.keep_ties),
        SPLIT: even & (not options.keep_ties and not options.per_vote),
    }
    exclusion = np.select(list(exclusions.values()), list(exclusions), "").astype(object)
    rows = rows_of(log).iloc[pairs["row"]] if context.test or options.test_share else pairs
    if context.test:
        context.progress("Looking for the test set's prompts")
        exclusion[shared_with(context.test, log, rows, exclusion == "")] = IN_THE_TEST_SET
    reasons[usable] = exclusion[pair]
    _require_some(reasons)

    in_test = np.zeros(len(pairs), dtype=bool)
    if options.test_share:
        context.progress("Splitting by prompt")
        in_test[exclusion == ""] = set_aside(rows[exclusion == ""], options.test_share)
    lead = np.subtract(*_times(pairs, per_vote=options.per_vote)) * (exclusion == "") * ~in_test
    surplus, balanced = balance(pairs, log, lead, to_balance)
    exclusion = np.where(surplus == "", exclusion, surplus)
    if context.test and (balanced or options.test_share):
        # Fewer prompts can make others alike.
        exclusion[shared_with(context.test, log, rows, (exclusion == "") & ~in_test)] = IN_THE_TEST_SET
    if options.test_share:
        exclusion[still_leaking(rows, (exclusion == "") & ~in_test, in_test)] = LIKE_A_TRAINING_PAIR
    reasons[usable] = exclusion[pair]
    _require_some(reasons[usable][~in_test[pair]] if in_test.any() else reasons)
    pairs = pairs.assign(in_test=in_test)

    used = exclusion[pair] == ""
    carried = carrying.by_pair(own, np.flatnonzero(usable)[used], pair[used], merged.left_is_chosen[used])
    kept, carried = _as_rows(pairs[exclusion == ""], carried, own, per_vote=options.per_vote)
    labels = kept.drop(columns=["row", "left_is_chosen", "in_test", *([] if options.margin else ["margin"])])
    labels = labels.assign(**judges_labels(kept, log, pairing, (reasons == BY_A_JUDGE).to_numpy()))
    carried = carrying.with_free_names(carried.dropna(axis=1, how="all"), labels.columns)
    table = PairTable(log, layout, kept[["row", "left_is_chosen"]], pd.concat([labels, carried], axis=1))
    tallies, in_test = pairs[exclusion == ""], kept["in_test"].to_numpy()
    shared = int((exclusion == IN_THE_TEST_SET).sum())
    return TrainingSet(
        table, reasons, merged.margin_is_strength, tallies, list(carried), in_test, balanced, context.test, shared
    )


def _times(pairs: pd.DataFrame, *, per_vote: bool) -> tuple[Ints, Ints]:
    """Each pair's rows, and those the other way round. Written both ways, an even pair pulls its rewards together."""
    even = (pairs["soft_label"] == 0.5).to_numpy()
    if not per_vote:
        return np.ones(len(pairs), dtype=np.int64), even.astype(np.int64)
    votes_for, against = pairs[["votes_for", "votes_against"]].to_numpy().T
    overruled = against * (np.asarray(pairs.get("ruled", False)) & ~even)
    return np.maximum(1, votes_for + overruled), np.maximum(even, against - overruled)


def _as_rows(pairs: pd.DataFrame, carried: pd.DataFrame, own: OwnColumns, *, per_vote: bool) -> list[pd.DataFrame]:
    """In the log's order."""
    times = np.concatenate(_times(pairs, per_vote=per_vote))
    limits.check_count(int(times.sum()), max(limits.MOST_VOTES, len(times)), "votes")
    turned = pairs.rename(columns={"votes_for": "votes_against", "votes_against": "votes_for"})
    turned = turned.assign(left_is_chosen=~pairs["left_is_chosen"], soft_label=(1 - pairs["soft_label"]).round(9))
    others = {mine: theirs for sides in own.sided for mine, theirs in (sides, sides[::-1])}
    both_ways, rows = pd.concat([pairs, turned]), np.repeat(np.arange(2 * len(pairs)), times)
    rows = rows[np.argsort(both_ways["row"].to_numpy()[rows], kind="stable")]
    sided = carried[[name for name in carried if name in others]]
    sided = pd.concat([sided, sided.rename(columns=others)]).iloc[rows].reset_index(drop=True)
    carried = carried.iloc[rows % len(pairs)].reset_index(drop=True).assign(**dict(sided.items()))
    return [both_ways.iloc[rows].reset_index(drop=True), carried]


def _require_some(reasons: pd.Series) -> None:
    if (reasons != "").all():
        counts = [f"{reason} ({rows:,})" for reason, rows in reasons.value_counts().items()]
        raise InputError(f"No pair is left to export: {listed(counts, len(counts))}.")
