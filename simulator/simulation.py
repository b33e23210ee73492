"""Run a scenario, and split what happened into a vote log and the truth."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from prefaudit.progress import Progress, silent
from prefaudit.simulator.annotators import Answer, Vote
from prefaudit.simulator.campaign import Campaign, Record, gc_paused, stream
from prefaudit.simulator.responses import Response
from prefaudit.simulator.schema import RewardModel, Scenario
from prefaudit.simulator.schema.form import OVERALL
from prefaudit.simulator.truth import Truth
from prefaudit.votes.arrays import Floats, Ints, first_rows
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.judges import name_models
from prefaudit.votes.schema import LLM_JUDGE, PERSON, Provenance

T = TypeVar("T")

_START = pd.Timestamp("2025-01-06 09:00", tz="UTC")


@dataclass(frozen=True, eq=False)
class Simulation:
    """The result of `prefaudit.simulate`: one simulated campaign.

    Attributes
    ----------
    scenario : Scenario
        What was simulated, with every default and override filled in.
    votes : pandas.DataFrame
        The vote log, with a row for each vote. It has only what a real campaign could have recorded.
    truth : Truth
        What the log does not show: the `items`' quality, the `annotators`' traits, the true odds of the `votes`, and
        what the `campaign` cost.
    record : Record
        The simulator's own objects, from which `votes` and `truth` are made.
    """

    scenario: Scenario
    votes: pd.DataFrame
    record: Record = field(repr=False)

    @cached_property
    def truth(self) -> Truth:
        return Truth.of(self.record)


def run_scenario(scenario: Scenario, progress: Progress = silent) -> Simulation:
    progress("Simulating")
    with gc_paused():
        record = Campaign(scenario, progress).run()
        return Simulation(scenario, vote_log(record), record)


def ready_made_scores(scenario: Scenario, responses: list[Response]) -> Floats:
    """By the scenario's `reward_model`. A response that is listed again gets the same score."""
    model, rng = scenario.reward_model or RewardModel(), stream(scenario, "scores")
    each, places = _numbered(responses)
    quality = np.array([response.quality for response in each])
    overrated = (quality < 0) & (rng.random(len(each)) < model.blind_spots)
    return model.scale * (quality + rng.normal(0, model.noise, len(each)) + overrated * model.blind_spot_bonus)[places]


def vote_log(record: Record, *, with_texts: bool = True) -> pd.DataFrame:
    scenario, votes = record.scenario, record.votes
    tasks = [vote.task for vote in votes]
    questions, asked = _numbered([task.question for task in tasks])
    responses, pairs = _numbered([response for question in questions for response in question.pair])
    swapped = np.array([task.swapped for task in tasks], dtype=np.int64)
    left, right = pairs[2 * asked + swapped], pairs[2 * asked + 1 - swapped]
    people, voter = _numbered([vote.annotator for vote in votes])
    items, lengths = _strings([each.item for each in responses]), np.array([each.length for each in responses])
    kind, first_side = _strings([task.kind for task in tasks]), _strings(["left", "right"]).take(swapped)
    columns = {
        "left": items.take(left),
        "right": items.take(right),
        "winner": _strings([vote.winner for vote in votes]),
        "annotator": _strings([person.name for person in people]).take(voter),
        "group": _strings([person.traits.group for person in people]).take(voter),
        "prompt": _strings([each.prompt for each in responses]).take(left),
    }
    if with_texts:
        texts = _strings([each.text for each in responses])
        columns |= {"left_text": texts.take(left), "right_text": texts.take(right)}
    milliseconds = np.rint(1000 * np.array([vote.finished for vote in votes])).astype(np.int64)
    columns |= {
        "gold": pd.Series(first_side).where(kind == "gold"),
        "padded": pd.Series(first_side).where(kind == "twin"),
        "left_length": lengths[left],
        "right_length": lengths[right],
        "seconds": np.round([vote.seconds for vote in votes], 2),
        "time": (_START + pd.to_timedelta(milliseconds, unit="ms")).as_unit("us"),
        "display_order": _repeated("randomised" if scenario.protocol.order == "random" else "shown", len(votes)),
    }
    kinds = {group.name: LLM_JUDGE if group.kind == "llm_judge" else PERSON for group in scenario.annotators}
    if (
        LLM_JUDGE in kinds.values()
        or name_models(pd.Series([person.name for person in people]), lambda: pd.Index([""])).any()
    ):
        columns["annotator_kind"] = _strings([kinds[person.traits.group] for person in people]).take(voter)
    if scenario.guideline:
        columns["guideline"] = _repeated(scenario.guideline.name, len(votes))
    if scenario.reward_model:
        scores = ready_made_scores(scenario, responses)
        columns |= {"left_score": scores[left], "right_score": scores[right]}
    return _provenance(record).attach(_with_form(pd.DataFrame(columns, copy=False), record))


def _with_form(table: pd.DataFrame, record: Record) -> pd.DataFrame:
    """With the grades, and a row for each question. The rows of one task share its time, as in a tool's export."""
    form = record.scenario.form
    if form.is_plain:
        return table
    answers: list[Vote | Answer] = []
    for vote in record.votes:
        answers += [vote, *vote.criteria]
    if form.criteria:
        tasks = np.repeat(np.arange(len(table)), [1 + len(vote.criteria) for vote in record.votes])
        questions = np.arange(len(tasks)) - first_rows(tasks)[tasks]
        table = table.take(tasks).reset_index(drop=True)
        table["winner"] = _strings([answer.winner for answer in answers])
        table["criterion"] = _strings([OVERALL, *form.criteria]).take(questions)
    if form.grades > 1:
        grades = _strings([str(grade) for grade in range(form.grades + 1)])
        table["strength"] = grades.take(np.array([answer.grade for answer in answers]))
    return table


def _provenance(record: Record) -> Provenance:
    skips = {person.name: person.skips for person in record.annotators if person.skips}
    return Provenance(simulated=True, skipped={"labelled skip": sum(skips.values())} if skips else {}, skips=skips)


def _numbered(things: list[T]) -> tuple[list[T], Ints]:
    """The distinct objects, and the place of each entry among them."""
    codes, _ = pd.factorize(np.fromiter(map(id, things), np.int64, len(things)))
    return [things[row] for row in first_rows(codes).tolist()], codes


def _strings(values: list[str]) -> Any:
    return pd.array(pa.array(values, pa.large_string()), dtype=TEXT)


def _repeated(value: str, rows: int) -> Any:
    return _strings([value]).take(np.zeros(rows, dtype=np.int64))
