"""LLM judges beside people or each other, with and without a favourite, in worlds and in public logs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

import prefaudit
from outside.voting import arena, cast, rlhf

OWN = "gpt-4"
_OTHERS = ("claude-3-opus", "gemini-1.5-pro", "mistral-large")


@dataclass(frozen=True)
class JudgeCase:
    make: Callable[[Generator], pd.DataFrame]
    fault: str | None = None
    """The row that must be flagged: `ITEM under JUDGE`, or a judge's name for its agreement. Other flags are false."""


def world(
    rng: Generator,
    own: int = -1,
    items: int = 6,
    pairs: int = 1500,
    *,
    people: bool = True,
    others: int = 0,
    skill: float = 1.5,
    bonus: float = 0.0,
    grudge: float = 0.0,
    lean: float = 0.0,
    length: float = 0.0,
    spam: float = 0.0,
    taste: float = 0.0,
    equals: float | None = None,
    easy: bool = False,
    twice: bool = False,
) -> pd.DataFrame:
    """Items run from worst to best, and the one at `own` is the judge's. Two people vote on each pair.

    The judge adds `bonus` to its own item, `lean` to the left side, where its item then always is, and `length` for
    each log of length, where its item is twice as long. The first other judge takes `grudge` from that item. A share
    `spam` of people guess, and the rest have a `taste` of their own for each item. With `equals` the other items are
    equal, and the judge's leads them by that much. With `easy` the judge also sees prompts on which its item excels,
    and with `twice` it votes under two names.
    """
    plan = arena(rng, pairs, items=items, prompts=pairs // 10)
    codes = np.array([plan[side].str[1:].astype(int) for side in ("left", "right")])
    own %= items
    is_own = 1.0 * (codes[0] == own) - (codes[1] == own)
    plan = plan.replace({side: {f"m{own}": OWN} for side in ("left", "right")}).assign(own=is_own)
    if equals is not None:
        plan["gap"] += equals * is_own - np.subtract(*np.linspace(-0.9, 0.9, items)[codes])
    sizes = rng.normal(6, 0.4, (items, pairs))[codes, plan.prompt] + 0.7 * (codes == own) * bool(length)
    plan["left_length"], plan["right_length"] = np.exp(sizes).round()
    plan["longer"] = sizes[0] - sizes[1]

    def judge(name: str, seen: pd.DataFrame, skill: float, pull: Any = 0.0) -> pd.DataFrame:
        return seen.assign(annotator=name, skill=skill, lean=pull)

    seats, tastes = [], rng.normal(0, taste, (60, items))
    for half in (0, 30) if people else ():
        who = half + rng.integers(30, size=pairs)
        pull = tastes[who, codes[0]] - tastes[who, codes[1]]
        seats.append(
            plan.assign(annotator=[f"w{code}" for code in who], skill=1.5 * (who % 30 >= 30 * spam), lean=pull)
        )
    seats += [judge(name, plan, 1.5, -grudge * is_own * (name == _OTHERS[0])) for name in _OTHERS[:others]]
    if twice:
        seats.append(seats[-1].assign(annotator=f"{_OTHERS[others - 1]}_run2"))
    seen = _turned(plan, is_own < 0) if lean else plan
    if easy:
        seen = pd.concat([seen, seen.assign(prompt=seen.prompt + pairs, gap=seen.gap + 2 * seen.own)])
    seats.append(judge(OWN, seen, skill, bonus * seen.own + lean + length * seen.longer))
    return cast(rng, pd.concat(seats, ignore_index=True)).drop(columns=["own", "longer"])


def _turned(plan: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    names = {"left": "right", "right": "left", "left_length": "right_length", "right_length": "left_length"}
    return plan.mask(
        pd.Series(rows), plan.rename(columns=names).assign(gap=-plan.gap, own=-plan.own, longer=-plan.longer)
    )


def unnamed(rng: Generator, skill: float) -> pd.DataFrame:
    plan = rlhf(rng, 800, 2).assign(skill=1.5)
    return cast(rng, pd.concat([plan, plan[::2].assign(annotator=OWN, skill=skill)], ignore_index=True))


def simulated(rng: Generator, **judge: float) -> pd.DataFrame:
    """From prefaudit's simulator, whose judges like length and the left side, and have no favourite."""
    groups = [{"size": 30, "workload_sd": 0.5}, {"kind": "llm_judge", "seconds": 20, "pay_per_vote": 1, **judge}]
    protocol = {"budget": 5000, "pay_per_vote": 1, "votes_per_pair": 3, "gold": 0, "twins": 0}
    scenario = {"version": 2, "world": {"kind": "arena"}, "annotators": groups, "protocol": protocol}
    return prefaudit.simulate(scenario, int(rng.integers(2**31))).votes


_SELF = f"{OWN} under {OWN}"
_ALONE = {"people": False, "others": 2}
WORLDS = {
    "As sharp as the people": JudgeCase(world),
    "The same with 6,000 pairs": JudgeCase(partial(world, pairs=6000)),
    "Four times as sharp, and its item is the best": JudgeCase(partial(world, skill=6)),
    "The same with 6,000 pairs, and its item fourth of six": JudgeCase(partial(world, own=3, skill=6, pairs=6000)),
    "Sharp and best, where the other items are equal": JudgeCase(partial(world, skill=6, equals=1.0)),
    "Sharp and best of two items": JudgeCase(partial(world, skill=6, items=2)),
    "Sharp and best of 40 items": JudgeCase(partial(world, skill=6, items=40)),
    "Sharp and best, with 200 pairs": JudgeCase(partial(world, skill=6, pairs=200)),
    "Sharp and best, where 40% of people guess": JudgeCase(partial(world, skill=6, spam=0.4)),
    "Sharp and best, where all the people guess": JudgeCase(partial(world, skill=6, spam=1)),
    "Sharp and best of two items, where 80% of people guess": JudgeCase(partial(world, skill=6, items=2, spam=0.8)),
    "People have strong tastes of their own": JudgeCase(partial(world, own=3, taste=0.8)),
    "Leans left, where its item always is": JudgeCase(partial(world, own=2, skill=3, lean=1.0)),
    "Likes length, and its item is twice as long": JudgeCase(partial(world, own=2, skill=3, length=1.2)),
    "Also saw prompts on which its item excels": JudgeCase(partial(world, own=2, easy=True)),
    "No item names": JudgeCase(partial(unnamed, skill=1.5)),
    "Three judges; it is blunt, and its item is the worst": JudgeCase(partial(world, own=0, skill=0.5, **_ALONE)),
    "Three judges; it is sharp and best": JudgeCase(partial(world, skill=6, **_ALONE)),
    "Two judges, one with a grudge and two names": JudgeCase(
        partial(world, own=3, people=False, others=1, grudge=1.0, twice=True)
    ),
    "Simulator's judge, twice as sharp": JudgeCase(partial(simulated, sharpness=2)),
    "Favours its middling item by 9 points": JudgeCase(partial(world, own=3, bonus=0.42), _SELF),
    "Favours it by 16 points": JudgeCase(partial(world, own=3, bonus=0.8), _SELF),
    "Sharp, and favours its best item by 7 points more": JudgeCase(partial(world, skill=3, bonus=1.6), _SELF),
    "Sharp, and favours it as much on 6,000 pairs": JudgeCase(partial(world, skill=3, bonus=1.6, pairs=6000), _SELF),
    "Two equal items, and it favours its own by 16 points": JudgeCase(
        partial(world, items=2, equals=0.0, bonus=0.65), _SELF
    ),
    "Three judges; it favours its item by 16 points": JudgeCase(partial(world, own=3, bonus=0.8, **_ALONE), _SELF),
    "Three judges; another has a grudge against its item": JudgeCase(
        partial(world, own=3, grudge=1.2, **_ALONE), f"{OWN} under {_OTHERS[0]}"
    ),
    "No item names, and a third as sharp as the people": JudgeCase(partial(unnamed, skill=0.5), OWN),
}


def people_as_judge(votes: pd.DataFrame, name: str, rng: Generator) -> pd.DataFrame:
    """One vote on each pair that has several goes to the judge, which is then as fair as a person."""
    votes = votes.sample(frac=1, random_state=rng)
    log = prefaudit.VoteLog(votes)
    pair = pd.Series(log.response_pair)
    is_judge = (~pair.duplicated() & pair.duplicated(keep=False)).to_numpy()
    # Its author's other votes on the pair would agree with it too well.
    is_echo = np.isin(log.annotator_and_pair, log.annotator_and_pair[is_judge]) & ~is_judge
    return votes.assign(annotator=votes.annotator.astype(str).mask(is_judge, name))[~is_echo]


def favouring(votes: pd.DataFrame, judge: str, item: str, points: float, rng: Generator) -> pd.DataFrame:
    """The judge hands the item enough of its pairs to raise its share of wins by that much."""
    is_left, log = (votes.left == item).to_numpy(), prefaudit.VoteLog(votes)
    rows = ((votes.annotator == judge) & (is_left | (votes.right == item))).to_numpy()
    rows = rows & (rng.random(len(votes)) < points / 100 / (1 - log.credit_of(is_left)[rows].mean()))
    return votes.assign(winner=votes.winner.astype(str).mask(rows, np.where(is_left, "left", "right")))


def majority_as_judge(votes: pd.DataFrame, name: str, rng: Generator) -> pd.DataFrame:
    """A judge that takes the others' majority is more decisive than they are, and has no taste of its own."""
    log = prefaudit.VoteLog(votes)
    lead = np.bincount(log.response_pair, log.first_credit - 0.5) + rng.normal(0, 0.01, log.response_pair.max() + 1)
    winner = np.where((lead[log.response_pair] > 0) == log.first_is_left, "left", "right")
    judge = votes.assign(annotator=name, winner=winner)[~pd.Series(log.response_pair).duplicated().to_numpy()]
    return pd.concat([votes, judge], ignore_index=True)


def real_cases(data: Path) -> dict[str, JudgeCase]:
    experts, crowd, prd = (
        prefaudit.read_votes(data / file)
        for file in ("mtbench/human.jsonl", "llmfao/crowd-comparisons.csv", "prd/judges.csv")
    )
    vicuna = "vicuna-13b-v1.2"
    return {
        "MT-Bench, people relabelled as GPT-4": JudgeCase(partial(people_as_judge, experts, OWN)),
        "LLMFAO, people relabelled as GPT-4": JudgeCase(partial(people_as_judge, crowd, OWN)),
        "MT-Bench, the people's majority as GPT-4": JudgeCase(partial(majority_as_judge, experts, OWN)),
        "PRD, the majority of the judges of other families as GPT-4": JudgeCase(
            partial(majority_as_judge, prd[~prd.annotator.isin(["gpt4", "gpt35"])], "gpt4")
        ),
        "MT-Bench, people relabelled as Vicuna, which gains 15 points": JudgeCase(
            lambda rng: favouring(people_as_judge(experts, vicuna, rng), vicuna, vicuna, 15, rng),
            f"{vicuna} under {vicuna}",
        ),
        "PRD, Claude gives itself 15 points more": JudgeCase(
            partial(favouring, prd, "claude", "claude", 15), "claude under claude"
        ),
    }
