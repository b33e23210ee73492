"""Single pairs with the judges' replies to them, cut short for a reader."""

from dataclasses import dataclass

import numpy as np

from prefaudit.studies.trial.ambiguity import OpenPair
from prefaudit.studies.trial.answers import FAILURES, Answers
from prefaudit.studies.trial.protocol import Slot
from prefaudit.studies.trial.rule_effects import RuleEffect
from prefaudit.text import excerpt, listed, short_name
from prefaudit.votes.pseudonyms import hide_addresses

_WIDTH, _REPLY_WIDTH = 320, 480
_MOST_FAILURES_OF_A_KIND = 2
_CHOICES = {1.0: "chose response 1", 0.0: "chose response 2", 0.5: "called a tie"}


@dataclass(frozen=True)
class Quote:
    judge: str
    setting: str
    """How it was asked."""
    choice: str
    reply: str


@dataclass(frozen=True)
class Case:
    kind: str
    file: str | None
    unit: str | None
    number: int | None
    """Of the row or line in that file. A twin that was made has none."""
    prompt: str
    responses: list[str]
    """Of gold, the right answer is first; of twins, the one that was changed."""
    what: str
    quotes: list[Quote]


class Cases:
    def __init__(self, answers: Answers) -> None:
        self._answers, self._judges = answers, answers.protocol.judges
        pairs = answers.protocol.pairs.assign(prompt=answers.protocol.prompts).astype(object)
        self._pairs = pairs.where(pairs.notna(), None).to_dict("records")

    def of_ambiguity(self, arm: int, found: OpenPair) -> Case:
        told, slots = [], []
        if found.split:
            one, other = map(self._named, found.split)
            told.append(f"The judges split: {one} for response 1, and {other} for response 2.")
            slots += [Slot(arm, side[0], found.pair, 0, 0) for side in found.split]
        if found.flips:
            told.append(f"The answer flips with the order for {self._named(found.flips)}.")
            slots += [Slot(arm, found.flips[0], found.pair, swapped, 0) for swapped in (0, 1)]
        return self._case(found.pair, " ".join(told), [self._quote(slot) for slot in slots])

    def of_rule(self, effect: RuleEffect, pair: int, judge: int) -> Case:
        readings = self._answers.readings[:, judge, pair, :, 0]
        differs = readings[effect.whole] != readings[effect.arm]
        quotes = [
            self._quote(Slot(arm, judge, pair, int(differs.argmax()), 0), f"{setting} the rule, ")
            for arm, setting in ((effect.whole, "with"), (effect.arm, "without"))
        ]
        return self._case(pair, f"It moved in {'both orders' if differs.all() else 'one order'}.", quotes)

    def of_failures(self) -> list[Case]:
        """A few of each kind, under each guideline."""
        return [
            self._case(slot.pair, f"Under {excerpt(guideline.name)}.", [self._quote(slot)])
            for arm, guideline in enumerate(self._answers.protocol.guidelines)
            for failure in FAILURES
            for where in np.argwhere(self._answers.readings[arm] == failure)[:_MOST_FAILURES_OF_A_KIND].tolist()
            if (slot := Slot(arm, *where))
        ]

    def _named(self, judges: list[int]) -> str:
        return listed([excerpt(self._judges[judge]) for judge in judges])

    def _quote(self, slot: Slot, setting: str = "") -> Quote:
        answers = self._answers
        choice = FAILURES.get(answers.readings[slot]) or _CHOICES.get(answers.credit[slot], "was not asked")
        setting += f"shown response {1 + slot.swapped} first"
        return Quote(self._judges[slot.judge], setting, choice, short_name(answers.replies[slot], _REPLY_WIDTH))

    def _case(self, pair: int, what: str, quotes: list[Quote]) -> Case:
        row = self._pairs[pair]
        # The end of a conversation holds the question, and the end of a twin may hold all that differs.
        prompt, *responses = (short_name(row[name], _WIDTH) for name in ("prompt", "left_text", "right_text"))
        file = row["file"] and hide_addresses(row["file"])
        return Case(row["kind"], file, row["unit"], row["number"], prompt, responses, what, quotes)
