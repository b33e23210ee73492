"""The votes that a scenario is fitted to, and what they are able to show."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.finding import Finding
from prefaudit.audits.core.runner import run_audits
from prefaudit.audits.core.thresholds import choose_thresholds
from prefaudit.errors import InputError
from prefaudit.simulator.schema.world import MOST_LENGTH_SPREAD, World
from prefaudit.simulator.traits import DAY
from prefaudit.stats.agreement import repeated_votes
from prefaudit.text import counted, listed
from prefaudit.votes.arrays import Floats, Ints, Mask, distinct, first_rows, joint_codes
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import FEW_VOTERS, VoteLog
from prefaudit.votes.parts import judges

MOST_VOTES = 20_000
LEAST_VOTES, LEAST_DECISIVE, LEAST_PAIRS = 200, 100, 30
LEAST_OVERLAP, LEAST_CONTROLS = 50, 20
_MOST_GROUPS = 6


@dataclass(frozen=True, eq=False)
class PilotLog:
    log: VoteLog
    """One vote a row."""
    arms: tuple[str, ...] = ()
    """The guidelines to tell apart, one of which every vote has. The first is the one that the scenario describes."""
    both_bad_is_a_tie: bool = True
    """Otherwise it is modelled as an answer of its own."""

    @classmethod
    def of(cls, whole: VoteLog) -> "PilotLog":
        return cls(_sampled(whole))

    @cached_property
    def judges(self) -> list[str]:
        return list(judges(self.log))

    @cached_property
    def arm(self) -> Ints:
        """Each vote's place in `arms`; 0 if there are none."""
        arm = np.zeros(len(self.log), dtype=np.int64)
        for place, name in enumerate(self.arms):
            arm[self.log.column("guideline").astype(TEXT).isin([name]).to_numpy()] = place
        return arm

    @cached_property
    def arms_share_responses(self) -> bool:
        """Whether the log can show that the arms disagree on which responses are better."""
        responses = self.responses.ravel()
        arms = np.tile(self.arm[self.is_work], 2)
        return distinct(joint_codes(responses, arms)) - distinct(responses) >= 2 * LEAST_OVERLAP

    def require_enough(self) -> None:
        work = self.work
        needs = [
            (len(work), LEAST_VOTES, "vote", "on two different responses, apart from controls and repeats"),
            (work.decisive.sum(), LEAST_DECISIVE, "vote", "with a winner"),
        ]
        if work.knows_responses:
            needs.append((distinct(work.response_pair), LEAST_PAIRS, "different pair", "of responses"))
        if lacks := [
            f"{counted(has, noun)} {what}, and needs {least}" for has, least, noun, what in needs if has < least
        ]:
            raise InputError(f"The pilot is too small to fit. It has {'; it has '.join(lacks)}.")

    @cached_property
    def _unused(self) -> dict[str, Mask]:
        log = self.log
        again = np.zeros(len(log), dtype=bool)
        _, later = repeated_votes(log)
        again[later] = log.has("annotator") and log.knows_responses
        # A judge has no memory, so its first vote in the other order is new evidence.
        firsts = first_rows(joint_codes(log.repeat_group, log.first_is_left))
        alone = self.is_alone[log.annotator] & np.isin(log.repeat_group, log.repeat_group[again])
        again[alone] = ~np.isin(np.flatnonzero(alone), firsts)
        same = log.identical & ~log.twin & ~again
        unsided = ~self._is_ordinary & ~log.twin & (log.gold_side == 0)
        return {
            "repeated by one annotator, whom memory may sway": again,
            "on the same response twice": same,
            "on gold that names no side": unsided & ~again & ~same,
        }

    @property
    def unused(self) -> dict[str, int]:
        """Votes that the model of voting leaves out, by reason."""
        return {reason: int(rows.sum()) for reason, rows in self._unused.items() if rows.any()}

    @cached_property
    def _is_ordinary(self) -> Mask:
        return np.isin(self.log.numbering, self.log.ordinary.numbering)

    @cached_property
    def used(self) -> Mask:
        return ~np.logical_or.reduce(list(self._unused.values()))

    @cached_property
    def is_work(self) -> Mask:
        return self.used & self._is_ordinary

    @cached_property
    def work(self) -> VoteLog:
        """The used votes on ordinary pairs."""
        return self.log.select(self.is_work)

    @cached_property
    def gold_side(self) -> Floats:
        """On a hidden control, 1 where the right answer is on the left and -1 on the right."""
        return self.log.gold_side * ~self._is_ordinary * ~self.log.twin

    @cached_property
    def responses(self) -> Ints:
        return response_codes(self.work)

    @property
    def is_arena(self) -> bool:
        return self.log.ordinary.regime == "arena" and len(self.work.item_names) > 1

    @cached_property
    def has_overlap(self) -> bool:
        """Whether responses were voted on again, which is what tells quality from noise."""
        return self.responses.size - distinct(self.responses.ravel()) >= 2 * LEAST_OVERLAP

    @property
    def assumed_response_sd(self) -> float:
        """The SD of quality to assume where too few responses were voted on twice to estimate it.

        Where responses are not even told apart it is 0, which keeps effects on the scale of a plain Bradley-Terry fit.
        """
        return World().response_sd if self.work.knows_responses else 0.0

    @property
    def has_panel(self) -> bool:
        return int((~self.is_alone).sum()) > FEW_VOTERS

    @cached_property
    def shown(self) -> Mask:
        log = self.log
        return ~log.equals("display_order", "unknown") & (log.left_credit != 1).any()

    @cached_property
    def log_lengths(self) -> Floats:
        """A row for each side; NaN where either is not known, or is empty, which is a fault and not brevity."""
        lengths = self.log.numbers("length")
        return np.log(np.where((lengths > 0).all(axis=0), lengths, np.nan))

    @cached_property
    def length_scale(self) -> tuple[float, float] | None:
        """The median and the SD of the responses' log length, where lengths differ within pairs."""
        sides = self.log_lengths[:, self.is_work]
        if np.count_nonzero(np.nan_to_num(sides[0] - sides[1])) < LEAST_OVERLAP:
            return None
        each = sides.ravel()[first_rows(self.responses.ravel())]
        return float(np.nanmedian(each)), float(np.clip(np.nanstd(each), 0.01, MOST_LENGTH_SPREAD))

    @property
    def has_twins(self) -> bool:
        return self.length_scale is not None and int((self.log.twin & self.used).sum()) >= LEAST_CONTROLS

    @cached_property
    def position_is_confounded(self) -> bool:
        return self._finding("position").verdict == "not_measurable"

    @cached_property
    def groups(self) -> tuple[list[str], Ints]:
        """The groups' names, the largest first, and each annotator's place among them.

        Each LLM judge is a group. Without a group column, any camps that the groups audit finds are the groups,
        unless they could be the arms' doing.
        """
        log = self.log
        names = pd.Series(log.annotator_names() if log.has("annotator") else ["crowd"])
        alone = names.isin(self.judges) | (len(names) <= FEW_VOTERS)
        group = pd.Series("crowd", names.index)
        if log.has("group") and distinct(joint_codes(log.annotator, log.codes("group"))) == len(names):
            group = pd.Series(
                log.column("group").iloc[first_rows(log.annotator)].astype(TEXT).fillna("others").tolist()
            )
        elif not log.has("group") and not self.arms and (camp := self._finding("groups").tables.get("smaller_camp")):
            group = names.isin([row.name for row in camp]).map({True: "smaller camp", False: "larger camp"})
        group = group.where(group.isin(group[~alone].value_counts().index[:_MOST_GROUPS]), "others")
        group = group.mask(alone, names.mask(names.isin(group[~alone]), names + " alone"))
        order = pd.Series(np.bincount(log.annotator)).groupby(group).agg(["size", "sum"])
        order = order.sort_values(["size", "sum"], ascending=False, kind="stable").index
        return order.tolist(), order.get_indexer(group).astype(np.int64)

    @cached_property
    def is_alone(self) -> Mask:
        """For each annotator: whether they are a group by themselves."""
        group = self.groups[1]
        return np.bincount(group)[group] == 1

    def _finding(self, audit: str) -> Finding:
        return run_audits(Context(self.log, may_have_copies=False), choose_thresholds([audit], {}))[audit]

    def account(self, votes: int) -> str:
        sample = f" A random sample of {len(self.log):,} stands for them." if votes > MOST_VOTES else ""
        reasons = listed([f"{counted(number, 'vote')} {reason}" for reason, number in self.unused.items()])
        return sample + (f" The model of voting leaves out {reasons}." if reasons else "")


def response_codes(log: VoteLog) -> Ints:
    """A row for each side. Where the log does not tell responses apart, each is taken for new."""
    return log.responses if log.knows_responses else np.arange(2 * len(log)).reshape(2, -1)


def days_spanned(log: VoteLog) -> float:
    """From the first vote to the last. NaN without times."""
    if not log.has("time"):
        return math.nan
    times = log.table["time"]
    return (times.max() - times.min()).total_seconds() / DAY


def _sampled(log: VoteLog) -> VoteLog:
    """About `MOST_VOTES` votes at most, one a row. Whole pairs are sampled where possible, to keep their overlap."""
    rng, share = np.random.default_rng(0), MOST_VOTES / log.votes
    counts = log.weight.astype(np.int64)
    if share < 1 and log.knows_responses and np.bincount(log.response_pair, log.weight).max() <= MOST_VOTES / 100:
        counts *= (rng.random(log.response_pair.max() + 1) < share)[log.response_pair]
    elif share < 1:
        counts = rng.binomial(counts, share)
    table = log.table.iloc[np.repeat(np.arange(len(log)), counts)]
    return VoteLog(table.drop(columns="count", errors="ignore").reset_index(drop=True))
