"""What a simulation knows and its vote log does not. No audit sees it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from prefaudit.simulator.annotators import Annotator, Vote
from prefaudit.simulator.campaign import Record

SCHEMA_VERSION = 1
_TRAITS = ("group", "conduct", "sharpness", "taste", "position_bias", "length_cue", "phrase_cue", "tie_rate", "seconds")


@dataclass(frozen=True, eq=False)
class Truth:
    items: pd.DataFrame
    """Arena items' mean `quality` and `style`, indexed by item."""
    annotators: pd.DataFrame
    """Each annotator's traits under the guideline, and their `status` at the end, indexed by name."""
    votes: pd.DataFrame
    """Row for row with the log: `kind`, `left_quality`, `right_quality`, the voter's `log_odds` for left, and the
    seconds that the task `waited` in the queue. On a criterion's row, the qualities are on that criterion."""
    campaign: dict[str, Any]
    """`spent`, `paid_votes`, `days` and `ended_by`."""

    @classmethod
    def of(cls, record: Record) -> "Truth":
        world = record.world
        return cls(
            pd.DataFrame({"quality": world.item_quality, "style": world.item_style}, dtype=float).rename_axis("item"),
            pd.DataFrame([_about_annotator(each, record) for each in record.annotators]).set_index("name"),
            pd.DataFrame(
                _about_votes(record.votes), columns=["kind", "left_quality", "right_quality", "log_odds", "waited"]
            ),
            {name: getattr(record, name) for name in ("spent", "paid_votes", "days", "ended_by")},
        )

    def to_json(self) -> str:
        document = {
            "schema_version": SCHEMA_VERSION,
            "simulated": True,
            "campaign": self.campaign,
            "items": self.items.reset_index().to_dict("records"),
            "annotators": self.annotators.reset_index().to_dict("records"),
            "votes": self.votes.to_dict("list"),
        }
        return json.dumps(document, allow_nan=False)


def _about_annotator(annotator: Annotator, record: Record) -> dict[str, Any]:
    traits, criteria, habits = annotator.traits, record.scenario.world.criteria, record.habits.get(annotator)
    return {
        **{name: getattr(traits, name) for name in ("name", *_TRAITS, "break_seconds")},
        **{f"{criterion}_weight": weight for criterion, weight in zip(criteria, traits.weights, strict=False)},
        "status": annotator.status,
        "paid_votes": len(annotator.tasks),
        **(habits._asdict() | {"skips": annotator.skips} if habits else {}),
    }


def _about_votes(votes: list[Vote]) -> Iterator[tuple[str, float, float, float, float]]:
    for vote in votes:
        task = vote.task
        waited = max(0.0, round(vote.finished - vote.seconds - task.posted, 3))
        yield task.kind, task.left.quality, task.right.quality, vote.log_odds, waited
        for answer in vote.criteria:
            yield task.kind, answer.left_quality, answer.right_quality, answer.log_odds, waited
