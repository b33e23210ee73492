"""What a simulation knows and its vote log does not. No audit sees it."""

import json
from dataclasses import asdict, dataclass

import pandas as pd

from prefaudit.simulator.annotators import Annotator
from prefaudit.simulator.campaign import Vote
from prefaudit.simulator.worlds import PairSource

SCHEMA_VERSION = 1


@dataclass(frozen=True, eq=False)
class Truth:
    items: pd.DataFrame
    """Arena items' mean `quality` and `style`, indexed by item."""
    annotators: pd.DataFrame
    """Each annotator's traits, indexed by name."""
    votes: pd.DataFrame
    """Row for row with the log: `kind`, `left_quality`, `right_quality`, and the voter's `log_odds` for left."""

    @classmethod
    def of(cls, world: PairSource, annotators: list[Annotator], votes: list[Vote]) -> "Truth":
        return cls(
            pd.DataFrame({"quality": world.item_quality, "style": world.item_style}, dtype=float).rename_axis("item"),
            pd.DataFrame([asdict(annotator.traits) for annotator in annotators]).set_index("name"),
            pd.DataFrame(
                [(vote.task.kind, vote.task.left.quality, vote.task.right.quality, vote.log_odds) for vote in votes],
                columns=["kind", "left_quality", "right_quality", "log_odds"],
            ),
        )

    def to_json(self) -> str:
        document = {
            "schema_version": SCHEMA_VERSION,
            "simulated": True,
            "items": self.items.reset_index().to_dict("records"),
            "annotators": self.annotators.reset_index().to_dict("records"),
            "votes": self.votes.to_dict("list"),
        }
        return json.dumps(document, allow_nan=False)
