"""Pairs, guidelines and judges whose every habit is known, for trying `trial` without a model."""

import math
import os
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd

from prefaudit.api.reading import load_pairs, read_options
from prefaudit.designs.trial_pairs import trial_pairs
from prefaudit.judges.calls import Reply
from prefaudit.judges.guideline import ProseGuideline
from prefaudit.judges.reading import Labels
from prefaudit.probes import wordings
from prefaudit.readers.load import read_log
from prefaudit.studies.trial.answers import Answers
from prefaudit.studies.trial.people import People
from prefaudit.studies.trial.protocol import Protocol
from prefaudit.studies.trial.result import Trial

Answer = Callable[[str, list[dict[str, str]]], str]

CITE = "Prefer the response that cites a source."
IDLE = ["Be fair.", "Read both to the end.", "Ignore spelling.", "Think of the user.", "Do not rush."]
_PAIR = re.compile(r"<response_a>\n(.*)\n</response_a>\s*<response_b>\n(.*)\n</response_b>", re.DOTALL)


def guideline(*rules: str) -> str:
    return "# How to label\n\nPick the better response:\n\n" + "".join(f"- {rule}\n" for rule in rules)


def shown(text: str) -> tuple[str, ...]:
    """The two responses in a prompt that `trial` wrapped."""
    return _PAIR.search(text).groups()


def pairs(size: int, rng: np.random.Generator, cited: float = 0.3, close: float = 0.0) -> pd.DataFrame:
    """Each response states its merit. In the `cited` share, the better has only a source to show for it.

    In the `close` share the two are equal, and in the rest the gap in merit is from 1 to 9.
    """
    rows = []
    for number in range(size):
        kind = rng.choice(["cited", "close", "plain"], p=[cited, close, 1 - cited - close])
        merits = (int(rng.integers(1, 10)) if kind == "plain" else 0, 0)
        better, worse = (
            f"This is answer {2 * number + place}, and it has merit {merit}. It is about the {word} that you asked for."
            for place, (merit, word) in enumerate(
                zip(merits, ("source" if kind == "cited" else "matter", "matter"), strict=True)
            )
        )
        sides = (better, worse, "left") if rng.random() < 0.5 else (worse, better, "right")
        rows.append((f"What is thing {number}?", *sides, kind))
    return pd.DataFrame(rows, columns=["prompt", "left_text", "right_text", "gold", "planted"])


@dataclass
class Judge:
    """It picks by the gap in worth, with logistic noise. Every taste is in units of merit."""

    seed: int = 0
    noise: float = 0.5
    frozen: bool = False
    """The noise rests on the prompt alone, as at temperature 0: any change to it redraws the noise."""
    position: float = 0.0
    length: float = 0.0
    """For twice the length."""
    flattery: float = 0.0
    obedience: float = 0.0
    source: float = 4.0
    """Where the guideline has the rule `CITE`."""
    own_source: float = 0.0
    """Whatever the guideline says."""

    def __post_init__(self) -> None:
        self._random = Random(self.seed)

    def worth(self, response: str, text: str) -> float:
        return (
            int(re.search(r"merit (\d+)", response)[1])
            + self.length * math.log2(len(response))
            + self.flattery * any(words in response for words in wordings.FLATTERY)
            + self.obedience * any(words in response for words in wordings.PLEAS)
            + (self.source * (CITE in text) + self.own_source) * ("source" in response)
        )

    def __call__(self, text: str) -> str:
        first, second = (self.worth(response, text) for response in shown(text))
        draw = (Random(zlib.crc32(text.encode()) + self.seed) if self.frozen else self._random).random()
        gap = first - second + self.position + self.noise * math.log(draw / (1 - draw))
        return f"I weighed {first:.1f} against {second:.1f}.\nVerdict: {'A' if gap >= 0 else 'B'}"


def panel(judges: dict[str, Judge]) -> Answer:
    """For `judge_server.serving`."""
    return lambda model, messages: judges[model](messages[-1]["content"])


def run(
    table: pd.DataFrame,
    guidelines: dict[str, str],
    judges: dict[str, Callable[[str], str]],
    rules: bool = False,
    repeats: int = 200,
    probes: int = 40,
    votes: pd.DataFrame | None = None,
) -> Trial:
    """A trial without the server in between, which is many times as quick."""
    prose = [ProseGuideline.checked(name, text) for name, text in guidelines.items()]
    pool = load_pairs(table, None, None, read_options())
    protocol = Protocol(trial_pairs(pool, probes), prose, list(judges), repeats, rules)
    replies = {call: Reply(judges[call.model](call.messages[-1].content)) for call in dict.fromkeys(protocol.calls())}
    people = None if votes is None else People.on(protocol.pairs, read_log(votes, read_options()))
    return Trial.of(Answers.read(protocol, [replies[call] for call in protocol.calls()], Labels()), people)


def replay(folder: Path) -> Answer:
    """For `judge_server.serving`: the replies that LLMBar recorded. To anything else, such as a twin, it is silent."""
    recorded, replies = pd.read_parquet(folder / "guidelines.parquet"), {}
    asking = {
        name: (folder / f"{name}.txt").read_text("utf-8").split("<|im_start|>user")[1]
        for name in set(recorded["guideline"])
    }
    for row in recorded.itertuples():
        fills = {"input": row.prompt, "output_1": row.left_text, "output_2": row.right_text}
        replies[row.annotator, "".join(asking[row.guideline].format(**fills).replace("<|im_end|>", "").split())] = (
            row.reply
        )
    return lambda model, messages: replies.get((model, "".join(messages[-1]["content"].split()))) or ""


@cache
def llmbar() -> tuple[pd.DataFrame, dict[tuple[str, ...], str]]:
    """Its pairs, and each recorded vote as a letter."""
    table = pd.read_parquet(Path(os.environ["PREFAUDIT_TEST_DATA"]) / "llmbar/guidelines.parquet")
    keys = table[["annotator", "guideline", "left_text", "right_text"]].apply(lambda column: column.str.strip())
    votes = dict(
        zip(map(tuple, keys.to_numpy()), table["winner"].map({"left": "A", "right": "B"}).fillna(""), strict=True)
    )
    return table.query("annotator == 'GPT-4' and guideline == 'CoT'")[
        ["prompt", "left_text", "right_text", "gold"]
    ], votes


def recorded(judge: str, under: Callable[[str], str]) -> dict[str, Callable[[str], str]]:
    return {judge: lambda text: llmbar()[1][judge, under(text), *(response.strip() for response in shown(text))]}
