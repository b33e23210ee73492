"""Honest but awkward logs, each built to provoke a false accusation."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from outside.case import ACCUSING, Case
from outside.voting import arena, cast, judged, rlhf, timed

_CRITERIA = ("helpfulness", "safety", "tone")


def minority(rng: Generator, design: Callable[[Generator], pd.DataFrame], correlation: float) -> pd.DataFrame:
    """A fifth of the people share a taste that has this correlation with everyone else's."""
    plan = design(rng)
    theirs = correlation * plan.gap + (1 - correlation**2) ** 0.5 * plan["style"]
    return cast(rng, plan.assign(gap=plan.gap.mask(plan.who % 5 == 2, theirs)))


def sharp_experts(rng: Generator) -> pd.DataFrame:
    """The crowd looks poor beside five experts, who agree almost as copies would."""
    plan = rlhf(rng, 800, 6)
    return cast(rng, plan.assign(skill=np.where(plan.who < 5, 6.0, 0.55)))


def hard_pair_specialists(rng: Generator) -> pd.DataFrame:
    """Five people keep only their closer pairs, which others see too."""
    plan = arena(rng, 6000)
    return cast(rng, plan[(plan.who >= 5) | (plan.gap.abs() < 0.5)])


def topic_specialists(rng: Generator) -> pd.DataFrame:
    """Five people see only the fifth of prompts on which m3 excels, so they all favour it."""
    plan = arena(rng, 6000, prompts=100)
    topic, edge = plan.prompt < 20, 1.0 * (plan.left == "m3") - (plan.right == "m3")
    plan = plan.assign(gap=plan.gap + 2 * topic * edge)
    return cast(rng, plan[topic | (plan.who >= 5)])


def harder_late(rng: Generator, design: Callable[[Generator], pd.DataFrame], when: str) -> pd.DataFrame:
    plan = design(rng)
    return cast(rng, timed(rng, plan, **{when: -2 * plan.gap.abs()}))


def judges_beside_people(rng: Generator) -> pd.DataFrame:
    plan = arena(rng, 3000, 40)
    return cast(rng, pd.concat([plan, judged(plan[:400], 3)], ignore_index=True))


def judges_alone(rng: Generator) -> pd.DataFrame:
    return cast(rng, judged(arena(rng, 400, items=6, prompts=80), 7))


def several_criteria(rng: Generator) -> pd.DataFrame:
    """The safer response tends to be the less helpful one, and tone is unrelated to helpfulness."""
    plan = rlhf(rng, 500)
    gaps = (plan.gap, 0.7 * (plan["style"] - plan.gap), plan["style"])
    asked = [plan.assign(criterion=name, gap=gap) for name, gap in zip(_CRITERIA, gaps, strict=True)]
    return cast(rng, pd.concat(asked, ignore_index=True))


def small_subsets_and_groups(rng: Generator) -> pd.DataFrame:
    """Nobody leans, since in a group of five one person's lean would be the group's."""
    plan = arena(rng, 4000, 60)
    return cast(rng, plan.assign(subset=plan.prompt % 25, group=plan.who % 12, lean=0.0))


def polarising_item(rng: Generator) -> pd.DataFrame:
    """Everyone has their own opinion of m5, so some always look like its fans."""
    plan = arena(rng)
    edge = 1.0 * (plan.left == "m5") - (plan.right == "m5")
    return cast(rng, plan.assign(gap=plan.gap + edge * rng.normal(0, 0.8, 50)[plan.who]))


def copied_rows(rng: Generator) -> pd.DataFrame:
    """Fifteen rows of each of four people were saved ten times more."""
    votes = cast(rng, timed(rng, arena(rng, 4000)))
    saved_again = votes[votes.annotator.isin(["w3", "w10", "w20", "w30"])].groupby("annotator").head(15)
    return pd.concat([votes, *[saved_again] * 10], ignore_index=True)


# Where tastes really differ, `groups` is right to say so.
_TASTES = partial(Case, may=("groups",), must_not=ACCUSING)
_HARDER = partial(Case, must_not=("timing", *ACCUSING))

CASES = {
    "minority with an unrelated taste, RLHF": _TASTES(partial(minority, design=rlhf, correlation=0.0)),
    "minority with a partly opposed taste, RLHF": _TASTES(partial(minority, design=rlhf, correlation=-0.5)),
    "minority with an unrelated taste, arena": _TASTES(partial(minority, design=arena, correlation=0.0)),
    "minority with a partly opposed taste, arena": _TASTES(partial(minority, design=arena, correlation=-0.5)),
    "polarising item": _TASTES(polarising_item),
    "sharp experts in a noisy crowd": Case(sharp_experts, must_not=ACCUSING),
    "specialists in hard pairs": Case(hard_pair_specialists, must_not=ACCUSING),
    "specialists in one model's best topic": Case(topic_specialists, must_not=ACCUSING),
    "harder pairs late in the campaign, RLHF": _HARDER(partial(harder_late, design=rlhf, when="late")),
    "harder pairs late in each sitting, arena": _HARDER(partial(harder_late, design=arena, when="late_in_sitting")),
    "fair judges beside people": Case(judges_beside_people, must_not=("position", *ACCUSING)),
    "seven fair judges alone": Case(judges_alone, must_not=("position", "repeats", *ACCUSING)),
    "several criteria": Case(several_criteria, must_not=("repeats", "integrity", *ACCUSING), criteria=_CRITERIA),
    "many small subsets and groups": Case(small_subsets_and_groups, must_not=("position", "groups")),
    "copied rows": Case(copied_rows, ("integrity",), must_not=("position", "timing", *ACCUSING)),
}
