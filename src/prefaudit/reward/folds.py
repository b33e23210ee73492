"""Which votes are held out together."""

from dataclasses import dataclass

import numpy as np

from prefaudit.votes.arrays import Ints, distinct
from prefaudit.votes.clusters import ENOUGH_UNITS
from prefaudit.votes.log import VoteLog, linked_groups

BUCKETS = 10


@dataclass(frozen=True)
class Split:
    log: VoteLog
    bucket: Ints
    unit: str
    """What a held-out vote shares with no training vote."""

    @property
    def responses_are_new(self) -> bool:
        return self.unit in ("prompt", "set of responses")


def split(log: VoteLog) -> Split:
    """Deal votes into ten buckets by what will be new in use: prompts, else responses, else annotators."""
    rng = np.random.default_rng(0)
    response_sets = linked_groups(*log.responses)[log.responses[0]]
    units = {"prompt": log.prompt, "set of responses": response_sets, "annotator": log.nameless_annotator}
    if log.prompts_named < ENOUGH_UNITS:
        del units["prompt"]
    for unit, codes in (units | ({"ballot": log.ballot} if log.has("ballot") else {})).items():
        if distinct(codes) >= ENOUGH_UNITS and np.bincount(codes, log.weight).max() <= log.votes / 2:
            return Split(log, (rng.permutation(codes.max() + 1) % BUCKETS)[codes], unit)

    # A row that stands for many votes is shared out: held out whole, it would take one outcome with it.
    order = log.standard_order
    counts = rng.multinomial(log.weight[order].astype(np.int64), np.full(BUCKETS, 1 / BUCKETS))
    rows, bucket = np.nonzero(counts)
    table = log.table.iloc[order[rows]].assign(count=counts[rows, bucket])
    return Split(VoteLog(table, log.whole or log), bucket, "vote")
