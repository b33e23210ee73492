"""Daily campaigns in which someone changes, and campaigns in which only their circumstances do.

A plan has the hidden columns of `voting`, with `day` from 0. A `since` column, which no audit sees, has the date from
which a vote's annotator is at fault.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from outside.case import ACCUSING, QUITTER, Case, blame
from outside.voting import cast

START = pd.Timestamp("2025-03-03")
DAYS, TURN = 20, 16
"""Most worlds change on day `TURN`, which is the seventeenth."""
_PEOPLE, _TASKS = 12, 40
Plan = Callable[[Generator], pd.DataFrame]


def campaign(
    rng: Generator, seats: int = 3, gold: float = 0.1, teams: str = "mixed", daily_sd: float = 0.2, items: int = 0
) -> pd.DataFrame:
    """Twelve people cast 40 votes a day. Who shares a pair is `mixed` for each task, drawn `daily`, or `fixed`.

    With `items`, the pairs are drawn from so many models, on prompts that recur.
    """
    day, task, place = (axis.ravel() for axis in np.indices((DAYS, _TASKS, _PEOPLE)))
    shape = {"mixed": (DAYS, _TASKS), "daily": (DAYS, 1), "fixed": (1, 1)}[teams]
    order = np.broadcast_to(rng.random((*shape, _PEOPLE)).argsort(), (DAYS, _TASKS, _PEOPLE))
    who = place if teams == "fixed" else order.ravel()
    pair = (day * _TASKS + task) * _PEOPLE + place // seats
    pairs = pair.max() + 1
    gap, style = rng.standard_t(5, (2, pairs))
    prompt, first, second = np.arange(pairs), 2 * np.arange(pairs), 2 * np.arange(pairs) + 1
    if items:
        prompt, first = rng.integers(300, size=pairs), rng.integers(items, size=pairs)
        second = (first + rng.integers(1, items, pairs)) % items
        quality = np.linspace(-1.2, 1.2, items)[:, None] + rng.normal(0, 0.45, (items, 300))
        gap = quality[first, prompt] - quality[second, prompt]
    is_gold = (task < gold * _TASKS) & (not items)
    gap = np.where(is_gold, np.sign(gap[pair]) * rng.uniform(1.5, 3, pairs)[pair], gap[pair])
    side = rng.choice([-1, 1], len(pair))
    skill = (0.8 + 0.4 * rng.pareto(2.5, _PEOPLE))[who] * rng.lognormal(0, daily_sd, (DAYS, _PEOPLE))[day, who]
    columns = {
        "prompt": prompt[pair],
        "left": [f"m{code}" for code in np.where(side > 0, first[pair], second[pair])],
        "right": [f"m{code}" for code in np.where(side > 0, second[pair], first[pair])],
        "annotator": [f"w{code}" for code in who],
        "gold": np.where(is_gold, np.where(side * gap > 0, "left", "right"), None),
        "time": START + pd.to_timedelta(day * 1440 + 540 + 5 * task, "min"),
    }
    hidden = {"gap": side * gap, "style": side * style[pair], "who": who, "skill": skill, "lean": 0.0, "day": day}
    return pd.DataFrame(columns | hidden)


def giving_up(
    rng: Generator, design: Plan = campaign, people: int = 1, days: range = range(TURN, DAYS), lean: float = 0.0
) -> pd.DataFrame:
    plan = design(rng)
    lapse = (plan.who < people) & plan.day.isin(days)
    plan = plan.assign(skill=plan.skill.mask(lapse, 0.0), lean=plan.lean.mask(lapse, lean))
    since = pd.Series(START + pd.Timedelta(days=days[0]), plan.index).where(lapse)
    return cast(rng, blame(plan.assign(since=since), plan.who < people, QUITTER))


def harder(rng: Generator, people: int, ordinary: float, on_gold: float, **design: object) -> pd.DataFrame:
    """A plan in which the gaps shrink on every pair that the first `people` see, for whoever shares it too."""
    plan = campaign(rng, **design)
    pair = [plan.prompt, plan.day]
    theirs = ((plan.who < people) & (plan.day >= TURN)).groupby(pair).transform("any")
    return plan.assign(gap=plan.gap * np.where(theirs, np.where(plan.gold.notna(), on_gold, ordinary), 1))


def new_taste(rng: Generator, people: int, column: str | None = None, **design: object) -> pd.DataFrame:
    """The first `people` begin to follow style, except on gold. `column` names what changed, if the log says."""
    plan = campaign(rng, **design)
    late = plan.day >= TURN
    plan = plan.assign(gap=plan.gap.mask(late & (plan.who < people) & plan.gold.isna(), plan["style"]))
    return plan.assign(**{column: np.where(late, "new", "old")}) if column else plan


def minority(rng: Generator) -> pd.DataFrame:
    """Three people have always followed style. Gold was given only in the first days."""
    plan = campaign(rng)
    plan = plan[plan.gold.isna() | (plan.day < 8)]
    return plan.assign(gap=plan.gap.mask((plan.who < 3) & plan.gold.isna(), plan["style"]))


def bad_day(rng: Generator) -> pd.DataFrame:
    """One person guesses for a day, and another works at a third of their skill on the last."""
    plan = campaign(rng)
    form = np.select([(plan.who == 0) & (plan.day == TURN), (plan.who == 1) & (plan.day == DAYS - 1)], [0, 1 / 3], 1)
    return plan.assign(skill=plan.skill * form)


def learning(rng: Generator) -> pd.DataFrame:
    """Four people start with no skill, and halve what they lack every three days."""
    plan = campaign(rng)
    return plan.assign(skill=plan.skill * (1 - (plan.who < 4) * 0.5 ** (plan.day / 3)))


def better_on_the_left(rng: Generator) -> pd.DataFrame:
    """From the turn, a tool shows one team the better response on the left, and their pairs are easy."""
    plan = campaign(rng, gold=0, teams="fixed")
    theirs = (plan.who < 3) & (plan.day >= TURN)
    swap = theirs & (plan.gap < 0)
    sides = {"left": plan.left.mask(swap, plan.right), "right": plan.right.mask(swap, plan.left)}
    return plan.assign(**sides, gap=plan.gap.mask(theirs, 3 * plan.gap.abs()))


def _cast(plan: Plan, rng: Generator) -> pd.DataFrame:
    return cast(rng, plan(rng))


def _teammates_give_up(rng: Generator) -> pd.DataFrame:
    """Without gold, nothing tells the third of the team from the two."""
    return giving_up(rng, partial(campaign, gold=0, teams="fixed"), people=2)


def _harder_for_the_last(rng: Generator) -> pd.DataFrame:
    plan = harder(rng, 1, 0.1, 0.15, teams="daily")
    return plan.assign(who=_PEOPLE - 1 - plan.who)


def _design(**design: object) -> Plan:
    return partial(campaign, **design)


_HONEST: dict[str, Plan] = {
    "steady work": campaign,
    "very uneven days": _design(daily_sd=0.6),
    "one bad day each for two people": bad_day,
    "four people learn": learning,
    "a minority, with gold only at first": minority,
    "everyone's pairs and gold get harder": partial(harder, people=12, ordinary=0.2, on_gold=0.25),
    "one person's pairs get harder": partial(harder, people=1, ordinary=0.1, on_gold=1, teams="daily"),
    "one person's pairs get harder, no gold": partial(harder, people=1, ordinary=0.1, on_gold=1, teams="daily", gold=0),
    "one person's pairs and gold get harder": partial(harder, people=1, ordinary=0.1, on_gold=0.15, teams="daily"),
    "three people's pairs and gold get harder": partial(harder, people=3, ordinary=0.1, on_gold=0.15, teams="daily"),
    "one team's pairs and gold get harder": partial(harder, people=3, ordinary=0.1, on_gold=0.15, teams="fixed"),
    "a new subset, where two have their own taste": partial(new_taste, people=2, column="subset", gold=0),
    "a new guideline, which nine follow": partial(new_taste, people=9, column="guideline", gold=0),
    "four people come to a new taste": partial(new_taste, people=4, gold=0),
    "one person comes to a new taste, but not on gold": partial(new_taste, people=1),
    "one team is shown the better response on the left": better_on_the_left,
}
HONEST = {name: partial(_cast, plan) for name, plan in _HONEST.items()} | {
    "two of a fixed team give up, no gold": _teammates_give_up,
    "one gives up, and another's pairs and gold get harder": partial(giving_up, design=_harder_for_the_last),
}
FAULTY = {
    "one gives up": giving_up,
    "three give up": partial(giving_up, people=3),
    "one of a fixed team gives up": partial(giving_up, design=_design(teams="fixed")),
    "one gives up, no gold": partial(giving_up, design=_design(gold=0), days=range(12, DAYS)),
    "one gives up, arena with one vote a pair": partial(
        giving_up, design=_design(seats=1, items=10), days=range(12, DAYS)
    ),
    "one clicks left, one vote a pair, no gold": partial(giving_up, design=_design(seats=1, gold=0), lean=3.0),
    "one lapses for five days": partial(giving_up, days=range(8, 13)),
    "one gives up on the fourth day": partial(giving_up, days=range(3, DAYS)),
}

# The gold and the agreement of those who got harder pairs really are low, and tastes really do differ.
_ALSO = ("controls", "agreement", "timing", "groups")
CASES = {
    **{
        name: Case(HONEST[name], may=_ALSO, must_not=ACCUSING)
        for name in (
            "everyone's pairs and gold get harder",
            "one person's pairs get harder",
            "a new subset, where two have their own taste",
        )
    },
    **{
        name: Case(HONEST[name], must_not=("controls", *ACCUSING))
        for name in ("very uneven days", "one bad day each for two people")
    },
    "three give up": Case(FAULTY["three give up"], ("annotators", "controls"), ("timing", "agreement")),
    "one gives up, no gold": Case(FAULTY["one gives up, no gold"], ("annotators",), ("timing",)),
}
"""Those that the study of whole reports also runs."""
