"""What the judges answered, as arrays by arm, judge, pair, order and asking."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from prefaudit.judges.calls import Reply
from prefaudit.judges.reading import Labels, read_reply
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.jackknife import clustered_rate
from prefaudit.studies.trial.protocol import OWN, Protocol
from prefaudit.votes.arrays import Floats, Mask
from prefaudit.votes.clusters import Clusters, by_content
from prefaudit.votes.log import LEFT_CREDIT, VoteLog

VOTES = ("left", "right", "tie")
FAILURES = {"no_side": "named no side", "refused": "refused", "truncated": "was cut short", "error": "gave an error"}
NOT_ASKED = ""
_LEAST_PAIRS = 5


@dataclass(frozen=True, eq=False)
class Answers:
    protocol: Protocol
    readings: NDArray[np.object_]
    """One of `VOTES` or `FAILURES`, or `NOT_ASKED`."""
    replies: NDArray[np.object_]

    @classmethod
    def read(cls, protocol: Protocol, replies: Sequence[Reply | None], labels: Labels) -> "Answers":
        """`labels` are for the guidelines that are whole prompts. Our own wrapper asks for A, B or Tie."""
        shape = len(protocol.arms), len(protocol.judges), len(protocol.pairs), 2, 2
        readings, texts = np.full(shape, NOT_ASKED, object), np.full(shape, "", object)
        words = [labels if arm.guideline.is_whole_prompt else Labels.parse([]) for arm in protocol.arms]
        for slot, reply in zip(protocol.slots, replies, strict=True):
            if reply:
                readings[slot], texts[slot] = read_reply(reply, words[slot.arm]), reply.text
        return cls(protocol, readings, texts)

    @cached_property
    def asked(self) -> Mask:
        return self.readings != NOT_ASKED

    @cached_property
    def left_credit(self) -> Floats:
        """Of the side shown first. NaN where there is no vote."""
        return np.select([self.readings == vote for vote in VOTES], [LEFT_CREDIT[vote] for vote in VOTES], np.nan)

    @cached_property
    def voted(self) -> Mask:
        return ~np.isnan(self.left_credit)

    @cached_property
    def credit(self) -> Floats:
        """Of the pair's own left response, wherever it was shown."""
        return np.where(np.array([[False], [True]]), 1 - self.left_credit, self.left_credit)

    @cached_property
    def reached(self) -> Mask:
        """By pair: it got a vote under a whole guideline."""
        return self.voted[: len(self.protocol.guidelines)].sum(axis=(0, 1, 3, 4)) > 0

    @cached_property
    def own(self) -> Mask:
        """By pair."""
        return self.protocol.of_kind(*OWN)

    @cached_property
    def _clusters(self) -> Clusters:
        return by_content(VoteLog(self.protocol.pairs))

    def estimate(self, cells: Floats) -> Estimate | None:
        """The mean of values from -1 to 1, by judge, pair and order, with NaN where there is none.

        The judges are the ones that will do the work, and not a sample, so only the prompts make it uncertain.
        """
        counts = (~np.isnan(cells)).sum(axis=-1)
        judge, pair = np.nonzero(counts)
        if counts.any(axis=0).sum() < _LEAST_PAIRS:
            return None
        values, weight = mean_of_known(cells)[judge, pair], counts[judge, pair] / cells.shape[-1]
        return clustered_rate(values, weight, self._clusters.take(pair))


def mean_of_known(values: Floats, axis: int | tuple[int, ...] = -1) -> Floats:
    """NaN where none is known, without `nanmean`'s warning."""
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.where(counts > 0, np.nansum(values, axis=axis) / np.maximum(counts, 1), np.nan)


def opposite(one: Floats, other: Floats) -> Floats:
    """1 where two votes picked different responses, and NaN where either is missing."""
    return np.floor(np.abs(one - other))
