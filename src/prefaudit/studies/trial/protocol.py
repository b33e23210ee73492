"""Who is asked what: every judge gets every pair under every arm, in both orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from prefaudit.errors import InputError
from prefaudit.judges.calls import Call, Message
from prefaudit.judges.guideline import ProseGuideline
from prefaudit.judges.rules import Rule, placebo, rules_of
from prefaudit.votes.arrays import Floats, Mask

OWN = ("ordinary", "gold")
"""The kinds of pair that are the user's work. The others are twins."""
MOST_CALLS, MOST_CHARACTERS = 2_000_000, 4_000_000_000


@dataclass(frozen=True)
class Arm:
    guideline: ProseGuideline
    left_out: Rule | None = None

    @property
    def in_force(self) -> ProseGuideline:
        return self.left_out.without if self.left_out else self.guideline


class Slot(NamedTuple):
    """Where one call's answer belongs."""

    arm: int
    judge: int
    pair: int
    swapped: int
    again: int


@dataclass(frozen=True, eq=False)
class Protocol:
    pairs: pd.DataFrame
    """In a vote log's columns, with their `kind`, in random order. The right answer or the twin is on the left."""
    guidelines: Sequence[ProseGuideline]
    judges: Sequence[str]
    repeats: int
    """How many pairs are asked twice."""
    tests_rules: bool

    @cached_property
    def arms(self) -> list[Arm]:
        """The whole guidelines come first. Then come each one's placebo and rules."""
        arms = [Arm(guideline) for guideline in self.guidelines]
        for guideline in self.guidelines if self.tests_rules else ():
            rules = rules_of(guideline)
            arms += [Arm(guideline, rule) for rule in (placebo(guideline, rules[0]), *rules)]
        return arms

    def of_kind(self, *kinds: str) -> Mask:
        return self.pairs["kind"].isin(kinds).to_numpy()

    @cached_property
    def repeated(self) -> Mask:
        own = self.of_kind(*OWN)
        return own & (np.cumsum(own) <= self.repeats)

    @cached_property
    def longer_side(self) -> Floats:
        """1 for left, -1 for right and 0 for neither."""
        left, right = (self.pairs[f"{side}_text"].str.len().to_numpy(float) for side in ("left", "right"))
        return np.sign(left - right)

    @cached_property
    def prompts(self) -> pd.Series:
        """As the judges see them."""
        texts = self.pairs.reindex(columns=["prompt_text", "prompt"]).astype(object)
        return texts["prompt_text"].where(texts["prompt_text"].notna(), texts["prompt"]).map(_text)

    @cached_property
    def stages(self) -> dict[str, list[Slot]]:
        """In the order of asking. Each goes pair by pair, so a run that stops early has a fair sample."""
        whole, without = np.split(np.arange(len(self.arms)), [len(self.guidelines)])
        own, every = self.of_kind(*OWN), np.ones(len(self.pairs), dtype=bool)
        parts = {
            "pairs": (whole, own, 0),
            "twins": (whole, ~own, 0),
            "repeats": (whole, self.repeated, 1),
            "rules": (without, every, 0),
        }
        self._check_size(sum(len(arms) * int(rows.sum()) for arms, rows, _ in parts.values()))
        return {
            name: [
                Slot(arm, judge, pair, swapped, again)
                for pair, arm, swapped, judge in product(
                    np.flatnonzero(rows).tolist(), arms.tolist(), (0, 1), range(len(self.judges))
                )
            ]
            for name, (arms, rows, again) in parts.items()
        }

    @cached_property
    def slots(self) -> list[Slot]:
        return [slot for stage in self.stages.values() for slot in stage]

    def calls(self) -> Iterator[Call]:
        """One for each slot."""
        texts = list(zip(self.prompts, self.pairs["left_text"], self.pairs["right_text"], strict=True))
        worded: dict[tuple[int, int, int], tuple[Message, ...]] = {}
        for arm, judge, pair, swapped, again in self.slots:
            if (arm, pair, swapped) not in worded:
                prompt, *sides = texts[pair]
                worded[arm, pair, swapped] = self.arms[arm].in_force.messages(
                    prompt, sides[swapped], sides[1 - swapped]
                )
            yield Call(self.judges[judge], worded[arm, pair, swapped], again)

    def _check_size(self, pairs_in_arms: int) -> None:
        calls = 2 * len(self.judges) * pairs_in_arms
        texts = sum(each.str.len().sum() for each in (self.prompts, self.pairs["left_text"], self.pairs["right_text"]))
        characters = 2 * sum(int(texts) + len(self.pairs) * len(arm.in_force.text) for arm in self.arms)
        for size, limit, unit in ((calls, MOST_CALLS, "calls"), (characters, MOST_CHARACTERS, "characters of prompts")):
            if size > limit:
                raise InputError(f"This trial takes {size:,} {unit}, past the limit of {limit:,}. Give it fewer pairs.")


def _text(cell: object) -> str:
    return cell if isinstance(cell, str) else ""
