"""A labelling guideline, and what is assumed or was measured about how annotators follow it."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from prefaudit.errors import suggest
from prefaudit.simulator.schema.criteria import MOST_CRITERIA, criterion_name
from prefaudit.simulator.schema.pilot import Pilot
from prefaudit.simulator.schema.section import Effect, Section, Share
from prefaudit.text import excerpt
from prefaudit.yaml_file import spelling


class Assumptions(Section):
    """No simulator knows how people read prose. `compare` tests each of these over its whole range."""

    follows_priority: Share = Field(
        default=0.7, description="How far annotators move from their own weights to the guideline's."
    )
    follows_length: Share = Field(default=0.7, description="How far they move from their own length cue.")
    length_pull: float = Field(
        default=3.0, ge=0, le=10, description="The length cue of someone who fully prefers longer or shorter."
    )
    follows_ties: Share = Field(
        default=0.7, description="How far they follow advice on ties: to none, or to 70% between equals."
    )
    forced_guessing: Share = Field(
        default=0.5, description="Share of would-be ties that become guesses when a side must be picked."
    )
    rationale_gain: Share = Field(default=0.15, description="Share by which writing a rationale raises sharpness.")
    rationale_seconds: float = Field(default=20.0, ge=0, le=600, description="Time that a rationale adds to a vote.")
    extra_seconds: float = Field(
        default=5.0, ge=0, le=600, description="Time that applying a priority of criteria adds to a vote."
    )


class Effects(Section):
    """What a guideline was measured to do, as `fit` writes it. They come on top of what its instructions do."""

    sharpness: float = Field(default=1.0, ge=0, le=20, description="Multiplies each annotator's sharpness.")
    position_bias: Effect = Field(default=0.0, description="Added to their log-odds for the left side.")
    length_cue: Effect = Field(default=0.0, description="Added to their log-odds per SD of log length.")
    tie_odds: float = Field(default=1.0, ge=0, le=10_000, description="Multiplies their odds of a tie.")
    seconds: float = Field(default=1.0, ge=0.001, le=1000, description="Multiplies their time for a vote.")


class Guideline(Section):
    """Inline, or the path of a YAML file with these keys, relative to the scenario."""

    version: Literal[1] = Field(default=1, description="The guideline format's version.")
    name: str = Field(default="guideline", min_length=1, description="Goes in the log's `guideline` column.")
    priority: list[str] = Field(
        default=[], description="Criteria, most important first. Each counts half as much as the one before."
    )
    ties: Literal["allow", "discourage", "encourage", "forbid"] = Field(
        default="allow", description="`allow`, `discourage`, `encourage`, or `forbid` to force a choice."
    )
    length: Literal["unspecified", "ignore", "prefer_longer", "prefer_shorter"] = Field(
        default="unspecified", description="`unspecified`, `ignore`, `prefer_longer` or `prefer_shorter`."
    )
    rationale: bool = Field(default=False, description="Whether each vote needs a written reason.")
    assumptions: Assumptions = Assumptions()
    effects: Effects = Effects()
    pilot: Pilot | None = Field(
        default=None, description="Written by `fit`: the intervals of `effects`, as in a scenario's [pilot](#pilot)."
    )

    @property
    def assumed(self) -> dict[str, float]:
        """The assumptions that this guideline's instructions bring into play."""
        in_play = {
            "follows_priority": self.priority,
            "extra_seconds": self.priority,
            "follows_length": self.length != "unspecified",
            "length_pull": self.length.startswith("prefer"),
            "follows_ties": self.ties in ("discourage", "encourage"),
            "forced_guessing": self.ties in ("discourage", "forbid"),
            "rationale_gain": self.rationale,
            "rationale_seconds": self.rationale,
        }
        return {name: getattr(self.assumptions, name) for name, used in in_play.items() if used}

    @field_validator("priority", mode="before")
    @classmethod
    def _from_one_line(cls, given: Any) -> Any:
        return [name for name in given.strip(" []").split(",") if name.strip()] if isinstance(given, str) else given

    @field_validator("priority")
    @classmethod
    def _with_plain_names(cls, given: list[str]) -> list[str]:
        names = list(map(criterion_name, given))
        # A world also has style, whether or not it names it.
        if len(names) > MOST_CRITERIA + 1:
            raise ValueError(f"there are {len(names):,} criteria, and the limit is {MOST_CRITERIA}")
        if not all(names):
            raise ValueError("a criterion needs a name")
        return names

    @field_validator("rationale", mode="before")
    @classmethod
    def _from_words(cls, given: Any) -> Any:
        return {"required": True, "optional": False}.get(spelling(given), given) if isinstance(given, str) else given

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if len(set(self.priority)) < len(self.priority):
            raise ValueError("priority lists a criterion twice")
        keys = [f"effects.{name}" for name in Effects.model_fields]
        for key in self.pilot.intervals if self.pilot else ():
            if key not in keys:
                raise ValueError(f"pilot.intervals has '{excerpt(key)}'. {suggest(key, keys)}")
        return self
