"""Logs with one planted fault each."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from outside.case import COPIER, EXCUSED, FLIPPER, RING, SIDE_HABIT, Case, blame
from outside.voting import arena, cast, judged, rlhf, timed

_BUSY = ["w1", "w4", "w8", "w13"]
"""Each has about 100 to 300 votes."""


def ring(rng: Generator, accounts: int = 5, each: int = 100, up: bool = True, pushing: float = 1.0) -> pd.DataFrame:
    """New accounts meet a middling item in about half of their votes, and are honest about the rest."""
    plan, item = arena(rng), "m5"
    weights = np.where((plan.left == item) | (plan.right == item), 4, 1)
    theirs = plan.iloc[rng.choice(len(plan), accounts * each, p=weights / weights.sum())]
    theirs = cast(rng, theirs.assign(annotator=[f"r{row // each}" for row in range(len(theirs))], skill=1.0, lean=0.0))
    pushed = ((theirs.left == item) | (theirs.right == item)) & (rng.random(len(theirs)) < pushing)
    winner = theirs.winner.mask(pushed, np.where((theirs.left == item) == up, "left", "right"))
    return pd.concat([cast(rng, plan), theirs.assign(winner=winner, guilt=RING)], ignore_index=True)


def noisy_clones(rng: Generator) -> pd.DataFrame:
    """Three accounts each repeat most of one person's votes, and answer a tenth of those at random."""
    votes = cast(rng, rlhf(rng))
    copied = votes.annotator == "w8"
    clones = pd.concat(votes[copied].sample(frac=0.8, random_state=rng).assign(annotator=f"c{n}") for n in range(3))
    winner = np.where(rng.random(len(clones)) < 0.1, rng.choice(["left", "right"], len(clones)), clones.winner)
    return pd.concat([blame(votes, copied, EXCUSED), clones.assign(winner=winner, guilt=COPIER)], ignore_index=True)


def copying_a_judge(rng: Generator) -> pd.DataFrame:
    """Four people hand in the judge's answer 95% of the time, whichever way round they saw the pair."""
    plan = rlhf(rng, 1000)
    votes, judge = cast(rng, plan), cast(rng, judged(plan.drop_duplicates("prompt"), 1, 1.0, both_orders=False))
    its = judge.set_index("prompt").loc[votes.prompt].reset_index()
    answer = its.winner.where(its.left == votes.left, its.winner.replace({"left": "right", "right": "left"}))
    theirs = votes.annotator.isin(_BUSY)
    votes["winner"] = votes.winner.mask(theirs & (rng.random(len(votes)) < 0.95), answer)
    return pd.concat([blame(votes, theirs, COPIER), judge.assign(guilt=EXCUSED)], ignore_index=True)


def coin_flippers(rng: Generator, design: Callable[[Generator], pd.DataFrame]) -> pd.DataFrame:
    plan = design(rng)
    theirs = plan.annotator.isin(_BUSY)
    return cast(rng, blame(plan.assign(skill=plan.skill.mask(theirs, 0.0)), theirs, FLIPPER))


def side_habit(rng: Generator) -> pd.DataFrame:
    """Three people pick left about 80% of the time, but still heed a large gap."""
    plan = arena(rng)
    theirs = plan.annotator.isin(_BUSY[:3])
    plan = plan.assign(skill=plan.skill.mask(theirs, 1.0), lean=plan.lean.mask(theirs, 1.3))
    return cast(rng, blame(plan, theirs, SIDE_HABIT))


def one_leans(rng: Generator, plan: pd.DataFrame, name: str) -> pd.DataFrame:
    """By about 17 points."""
    theirs = plan.annotator == name
    plan = plan.assign(skill=plan.skill.mask(theirs, 1.0), lean=plan.lean.mask(theirs, 0.7))
    return cast(rng, blame(plan, theirs, EXCUSED))


def biased_judge(rng: Generator) -> pd.DataFrame:
    return one_leans(rng, judged(arena(rng, 400, items=6, prompts=80), 7), "claude-3-opus")


def heavy_voter(rng: Generator) -> pd.DataFrame:
    plan = arena(rng)
    return one_leans(
        rng, plan.assign(annotator=plan.annotator.mask(rng.random(len(plan)) < 0.15, "busiest")), "busiest"
    )


def lean_in_one_week(rng: Generator) -> pd.DataFrame:
    plan = timed(rng, arena(rng, 6000))
    return cast(rng, plan.assign(lean=plan.lean + 0.6 * (plan.day // 7 == 1)))


def losing_skill(rng: Generator, column: str, after: float) -> pd.DataFrame:
    plan = timed(rng, arena(rng, 6000))
    return cast(rng, plan.assign(skill=plan.skill * np.where(plan[column] > after, 0.4, 1)))


def cycle(rng: Generator) -> pd.DataFrame:
    """On every kind of prompt, m1 beats m2, m2 beats m3 and m3 beats m1."""
    plan = arena(rng, 4000, items=6)
    wins = ["m1m2", "m2m3", "m3m1"]
    edge = 1.0 * (plan.left + plan.right).isin(wins) - (plan.right + plan.left).isin(wins)
    return cast(rng, plan.assign(gap=plan.gap + edge))


def curved_shortcut(rng: Generator) -> pd.DataFrame:
    """Four list entries are best, and none is as bad as eight, so a straight line sees nothing."""
    plan = rlhf(rng, 2000, 2)
    entries, length = rng.integers(9, size=4000), rng.lognormal(6, 0.5, 4000).round()
    for side, sign in (("left", 1), ("right", -1)):
        response = plan[side].str[1:].astype(int)
        plan[f"{side}_list_count"], plan[f"{side}_length"] = entries[response], length[response]
        plan["gap"] -= sign * 0.12 * (entries[response] - 4) ** 2
    return cast(rng, plan)


# Accounts that act together are a camp, and a ring's votes go against the evidence.
_RING = partial(Case, must=("collusion",), may=("groups", "annotators"))
_LEAN = partial(Case, must=("position",), may=("annotators",))

CASES = {
    "ring pushing up": _RING(ring),
    "ring pushing down": _RING(partial(ring, up=False)),
    "ring of two large accounts": _RING(partial(ring, accounts=2, each=250)),
    "ring of twenty small accounts": _RING(partial(ring, accounts=20, each=25)),
    "ring pushing 85% of the time": _RING(partial(ring, pushing=0.85)),
    "noisy clones": Case(noisy_clones, ("collusion",), ("groups",)),
    "people copying a judge": Case(copying_a_judge, ("collusion",), ("groups",)),
    "coin-flippers, RLHF": Case(partial(coin_flippers, design=rlhf), ("annotators",)),
    "coin-flippers, arena": Case(partial(coin_flippers, design=arena), ("annotators",)),
    "80% side habit": Case(side_habit, ("annotators",), ("position",)),
    "one biased judge of seven": _LEAN(biased_judge, leaning={"judges": {"claude-3-opus"}}),
    "one heavy voter's lean": _LEAN(heavy_voter, leaning={"judges": {"busiest"}}),
    "lean in one week": Case(lean_in_one_week, ("position",), ("timing",)),
    "drift": Case(partial(losing_skill, column="day", after=14), ("timing",)),
    "fatigue": Case(partial(losing_skill, column="place", after=0.5), ("timing",)),
    "cycle": Case(cycle, ("cycles",)),
    "curved shortcut": Case(curved_shortcut, ("surface",), ("goodhart",)),
}
