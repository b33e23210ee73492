"""Groups of annotators: how they judge, and how they work."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from prefaudit.simulator.schema.criteria import Weights
from prefaudit.simulator.schema.section import MOST_ANNOTATORS, Effect, Money, Section, Share, Spread

LLM_JUDGE_DEFAULTS = {
    "name": "judge",
    "size": 1,
    "position_bias": 0.35,
    "length_cue": 0.6,
    "tie_rate": 0.05,
    "spammers": 0.0,
    "seconds": 2.0,
    "difficulty_time": 0.0,
    "rest": 0.0,
    "shift_hours": 24.0,
    "pay_per_vote": 0.01,
}


class Group(Section):
    """A list of groups. Effects are in log-odds."""

    name: str = Field(default="crowd", min_length=1, description="Goes in the log's `group` column.")
    kind: Literal["people", "llm_judge"] = Field(
        default="people", description="`llm_judge` changes the defaults to those in brackets."
    )
    size: int = Field(default=40, ge=0, le=MOST_ANNOTATORS, description="Annotators at the start.")

    sharpness: Effect = Field(
        default=1.0, description="Multiplies quality differences. 0 is guessing; below 0 is contrary."
    )
    sharpness_sd: float = Field(default=0.0, ge=0, le=3, description="SD of the log of `sharpness` between annotators.")
    weights: Weights | None = Field(
        default=None, description="Their own weights on the criteria. Without them, those of `world.objective`."
    )
    weights_sd: Spread = Field(
        default=0.0, description="SD of each weight between annotators, where the weights have length 1."
    )
    taste: Effect = Field(default=0.0, description="Log-odds per SD of style, whatever the quality and the guideline.")
    taste_sd: Spread = Field(default=0.0, description="SD of `taste` between the group's annotators.")
    position_bias: Effect = Field(default=0.1, description="Log-odds added to the left side.")
    position_bias_sd: Spread = Field(default=0.0, description="SD of `position_bias` between annotators.")
    length_cue: Effect = Field(default=0.25, description="Log-odds per SD of log length, whatever the quality.")
    length_cue_sd: Spread = Field(default=0.0, description="SD of `length_cue` between annotators.")
    phrase_cue: Effect = Field(default=0.0, description="Log-odds added to a response that has `world.phrase`.")
    tie_rate: float = Field(default=0.37, ge=0, lt=1, description="Chance of a tie between equally liked responses.")
    tie_sd: float = Field(default=0.0, ge=0, le=6, description="SD of the log-odds of `tie_rate` between annotators.")
    spammers: Share = Field(
        default=0.05, description="Share of the group who pick a side at random, five times as fast."
    )
    side_clickers: Share = Field(default=0.0, description="Share who pick left nine times in ten, whatever is shown.")
    contrarians: Share = Field(default=0.0, description="Share who prefer the worse response.")

    fatigue: Share = Field(default=0.0, description="Share of sharpness lost with each hour spent voting in a shift.")
    learning: Share = Field(
        default=0.0, description="Share of sharpness that a newcomer lacks. The lack halves every 50 votes."
    )
    drift: Effect = Field(default=0.0, description="Added to `taste` for each day since the annotator joined.")
    memory: Share = Field(
        default=0.0, description="Chance of giving the remembered answer to a repeat. It halves every day."
    )

    seconds: float = Field(default=37.0, gt=0, le=86_400, description="Median time for a vote.")
    seconds_sd: float = Field(default=0.5, ge=0, le=3, description="SD of the log of that time.")
    pace_sd: float = Field(default=0.0, ge=0, le=3, description="SD of the log of `seconds` between annotators.")
    length_time: float = Field(default=0.5, ge=0, le=2, description="Time grows with length to this power.")
    difficulty_time: float = Field(
        default=0.5, ge=0, le=5, description="Log of how many times as long a toss-up takes as an obvious pair."
    )
    rest: float = Field(
        default=15.0, ge=0, le=10_000, description="A typical annotator's mean break between votes, in vote times."
    )
    workload_sd: float = Field(
        default=2.5, ge=0, le=3, description="SD of the log of annotators' breaks, which makes workloads uneven."
    )
    shift_hours: float = Field(
        default=8.0, ge=0.1, le=24, description="Hours at work each day. Each annotator has their own starting time."
    )
    arrivals_per_day: float = Field(default=0.0, ge=0, le=10_000, description="Newcomers, who arrive at random.")
    stay_days: float | None = Field(
        default=None, gt=0, description="Mean time before an annotator leaves. Without it, nobody does."
    )
    pay_per_vote: Money | None = Field(default=None, description="Replaces the protocol's pay for this group.")
    budget_share: float = Field(default=1.0, gt=0, le=1, description="The most of the budget that the group may earn.")

    @model_validator(mode="before")
    @classmethod
    def _defaults_by_kind(cls, given: Any) -> Any:
        is_judge = isinstance(given, Mapping) and given.get("kind") == "llm_judge"
        return {**LLM_JUDGE_DEFAULTS, **given} if is_judge else given

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.spammers + self.side_clickers + self.contrarians > 1 + 1e-9:
            raise ValueError(
                f"spammers ({self.spammers:g}), side_clickers and contrarians add up to more than the group"
            )
        return self
