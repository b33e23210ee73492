"""Do groups of annotators want different things? Without a `group` column: are there hidden camps?"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from prefaudit.audits.bias.groups import camps
from prefaudit.audits.bias.groups.comparison import LEAST_MEMBERS, SHARE_PAIRS, Decision, GroupComparison, decide_on
from prefaudit.audits.bias.groups.peaks import has_two_peaks
from prefaudit.audits.bias.groups.wording import ADD_GROUPS, of_camps, of_groups, of_no_camps, of_one_axis
from prefaudit.audits.core.audit import ANNOTATOR, SUBSETS, Audit, has_several_voters
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Verdict
from prefaudit.audits.core.remedies import ADD_VOTES
from prefaudit.errors import NotMeasurable
from prefaudit.numerals import plain
from prefaudit.reward.models import LEAST_VOTES, sample
from prefaudit.reward.tastes import Tastes
from prefaudit.stats.records import named
from prefaudit.votes.arrays import Floats, Mask, first_rows, joint_codes
from prefaudit.votes.log import VoteLog
from prefaudit.votes.parts import group_quantity

_MOST_GROUPS = 12
_MOST_ANNOTATORS = 5000
_MOST_ROWS = 300_000
_LEAST_FOR_CAMPS = 20
"""Annotators, and votes by each."""
_CUTS = 9
_TOO_FEW = f"Comparing tastes takes {LEAST_MEMBERS} annotators in a group and {LEAST_MEMBERS} outside it."


@dataclass(frozen=True)
class _Split:
    """The annotators' places on one axis of disagreement, cut at the deepest valley."""

    places: Floats
    smaller_camp: Mask
    p_value: float


@dataclass(frozen=True)
class _Groups:
    tastes: Tastes
    log: VoteLog
    """The votes that `tastes` may have only a sample of."""
    labelled: GroupComparison | None
    splits: list[_Split]
    """Where there are no labels. The clearest comes first."""


@dataclass(frozen=True)
class _NoCamps:
    verdict: Verdict = "inconclusive"
    long_axis: _Split | None = None
    """One whose ends differ in taste, but whose valley may come of votes that saturate."""


def measure(context: Context) -> _Groups:
    log, is_arena = context.log.informative, context.regime == "arena"
    if not log.has("annotator") or log.votes < LEAST_VOTES:
        raise NotMeasurable(
            f"It takes {LEAST_VOTES} decisive votes.",
            ADD_VOTES,
            takes_labelling=True,
        )
    is_labelled = log.has("group") and log.column("group").nunique() > 1
    if is_labelled:
        log = log.select(log.filled("group"))
        log = _on_shared_items(log) if is_arena else log
        if log.votes < LEAST_VOTES:
            lack = "The groups voted on different items, so their tastes cannot be compared."
            raise NotMeasurable(lack, SHARE_PAIRS, takes_labelling=True)
    used = _busiest(log, least_votes=1 if is_labelled else _LEAST_FOR_CAMPS)
    if not is_labelled and (not len(used) or used.annotator.max() + 1 < _LEAST_FOR_CAMPS):
        lack = f"The log has no groups, and camps take {_LEAST_FOR_CAMPS} annotators with as many decisive votes each."
        raise NotMeasurable(lack, ADD_GROUPS)
    if not len(used):
        raise NotMeasurable("No vote has both an annotator and a group.", ADD_GROUPS)
    tastes = Tastes(sample(used, _MOST_ROWS), context.reward_options, with_items=is_arena)
    if is_labelled:
        return _Groups(tastes, log, GroupComparison(tastes, _labelled_groups(tastes)), [])
    return _Groups(tastes, log, None, _splits(tastes))


def _on_shared_items(log: VoteLog) -> VoteLog:
    item = log.items.ravel()
    groups = np.bincount(item[first_rows(joint_codes(item, np.tile(log.codes("group"), 2)))])
    return log.select(groups[log.items].min(axis=0) > 1)


def _busiest(log: VoteLog, least_votes: int) -> VoteLog:
    votes = np.bincount(log.annotator, log.weight) * named(log)
    chosen = np.lexsort((log.nameless_annotator[first_rows(log.annotator)], -votes))[:_MOST_ANNOTATORS]
    return log.select(np.isin(log.annotator, chosen[votes[chosen] >= least_votes]))


def _labelled_groups(tastes: Tastes) -> dict[str, Mask]:
    """The members of each group that is large enough, by annotator code."""
    log, first = tastes.log, first_rows(tastes.log.annotator)
    if len(first_rows(joint_codes(log.annotator, log.codes("group")))) > tastes.annotators:
        raise NotMeasurable(
            "Some annotators appear in more than one group, so the group column does not describe annotators.",
            "If it describes the prompts, read it with --map subset=COLUMN --map group=.",
        )
    if (quantity := group_quantity(log)) is not None:
        # Such as age: those above each of several cuts are set against those below.
        cuts = np.unique(np.nanquantile(quantity[first], np.linspace(0.1, 0.9, _CUTS), method="lower"))
        above = {f"those above {plain(cut)}": quantity[first] > cut for cut in cuts}
        groups = {name: inside for name, inside in above.items() if min(inside.sum(), (~inside).sum()) >= LEAST_MEMBERS}
    else:
        group = log.column("group").iloc[first]
        sizes = group.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        large = sizes.index[(sizes >= LEAST_MEMBERS) & (len(group) - sizes >= LEAST_MEMBERS)][:_MOST_GROUPS]
        groups = {name: (group == name).to_numpy() for name in large}
    if not groups:
        raise NotMeasurable(
            _TOO_FEW,
            f"Add votes until a group and the rest each have {LEAST_MEMBERS} annotators.",
            takes_labelling=True,
        )
    return groups


def _splits(tastes: Tastes) -> list[_Split]:
    if not tastes.names:
        raise NotMeasurable("The log has no groups, and no texts or features in which to look for camps.", ADD_GROUPS)
    axes = [
        camps.positions(tastes.profiles(keep_scale=keep) / tastes.votes[:, None], tastes.nameless)
        for keep in (True, False)
    ]
    return sorted((_Split(places, *camps.valley(places)) for places in axes), key=lambda split: split.p_value)


def decide(found: _Groups, rule: DecisionRule) -> Decision | _NoCamps:
    """Two camps are compared as labelled groups are, but only once the valley between them has passed its own test."""
    if found.labelled:
        return decide_on(found.labelled, rule)
    long_axis = None
    for split in found.splits:
        if split.p_value < rule.alpha / len(found.splits) and split.smaller_camp.sum() >= LEAST_MEMBERS:
            with suppress(NotMeasurable):  # the camps shared no work
                sides = {"the larger camp": ~split.smaller_camp, "the smaller camp": split.smaller_camp}
                if (decided := decide_on(GroupComparison(found.tastes, sides), rule)).verdict == "flag":
                    if has_two_peaks(found.tastes, split.places, split.smaller_camp):
                        return decided
                    long_axis = long_axis or split
    return _NoCamps(long_axis=long_axis)


def describe(found: _Groups, decided: Decision | _NoCamps, rule: DecisionRule) -> Finding:
    if isinstance(decided, Decision):
        finding = of_groups(decided, rule) if found.labelled else of_camps(decided, found.splits[0].places, rule)
    elif decided.long_axis:
        finding = of_one_axis(decided.long_axis.places)
    else:
        finding = of_no_camps(found.splits[0].places, min(1.0, len(found.splits) * found.splits[0].p_value))
    used, log = found.tastes.log, found.log
    sampled = f" It uses {used.votes:,} of {log.votes:,} decisive votes." if len(used) < len(log) else ""
    return replace(finding, method=finding.method + sampled)


AUDIT = Audit(
    id="groups",
    title="Group tastes",
    threshold=0.05,
    needs=[ANNOTATOR],
    measure=measure,
    decide=decide,
    describe=describe,
    parts=SUBSETS,
    leeway=0.05,
    headline=["distance"],
    makes_a_test=has_several_voters,
)
