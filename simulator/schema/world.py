"""The responses that there are to label, and what makes one better."""

from typing import Literal, Self

from pydantic import Field, model_validator

from prefaudit.simulator.schema.criteria import STYLE, USUAL_CRITERIA, Weights
from prefaudit.simulator.schema.section import MOST_VOTES, Section, Share, Spread

MOST_LENGTH_SPREAD = 1.5


class Length(Section):
    """How long responses are."""

    median: int = Field(default=400, ge=150, le=100_000, description="Characters in a typical response.")
    spread: float = Field(
        default=0.4, gt=0, le=MOST_LENGTH_SPREAD, description="Standard deviation (SD) of log length."
    )
    quality_correlation: float = Field(
        default=0.0, ge=-1, le=1, description="Correlation of log length with true quality."
    )


class Phrase(Section):
    """A stock phrase of no true worth, which says nothing of a response's quality or length."""

    share: Share = Field(default=0.0, description="Share of the responses that open with it.")
    text: str = Field(default="What a great question!", max_length=80, description="Its words, in up to 80 characters.")

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not self.text.strip():
            raise ValueError("text is empty. For no phrase, set share to 0")
        return self


class World(Section):
    """The responses, and the truth about them."""

    kind: Literal["arena", "rlhf", "tokens"] = Field(
        default="arena",
        description="`arena`: the same items answer every prompt. `rlhf`: each prompt has its own two responses. "
        "`tokens`: the token world, which no other key here changes.",
    )
    items: int = Field(default=12, ge=2, le=100_000, description="Arena only: items, such as models.")
    prompts: int = Field(default=200, ge=1, le=MOST_VOTES, description="Arena only: prompts.")
    item_sd: Spread = Field(default=0.6, description="Arena only: SD of the items' mean quality, in log-odds.")
    response_sd: Spread = Field(
        default=1.7, description="SD of a response's quality around its item's mean, in log-odds."
    )
    tie_pull_sd: float = Field(
        default=0.0, ge=0, le=6, description="SD of what each response adds to the log-odds of a tie, whatever the gap."
    )
    learnable: Share = Field(default=0.7, description="Share of that variance which a response's words reveal.")
    cycle: Spread = Field(
        default=0.0, description="Arena only: log-odds of a rock-paper-scissors edge among three kinds of item."
    )
    objective: Weights | None = Field(
        default=None,
        description="The client's true weights, which also name the criteria. Without them, quality is one scale.",
    )
    length: Length = Length()
    phrase: Phrase = Phrase()

    @property
    def criteria(self) -> tuple[str, ...]:
        """Style is always among them, and last. An objective that names only usual criteria has all four."""
        names = set(self.objective.by_name if self.objective else ())
        return USUAL_CRITERIA if names <= set(USUAL_CRITERIA) else (*sorted(names - {STYLE}), STYLE)

    @property
    def true_weights(self) -> tuple[float, ...]:
        """On the criteria, with length 1. Empty where quality is one scale."""
        return self.objective.direction(self.criteria) if self.objective else ()

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        self.require(self.kind == "arena", "an arena", "cycle")
        self.require(self.kind != "tokens", "`kind: arena` or `kind: rlhf`", "objective", "phrase")
        return self
