"""What a scenario may say. The field descriptions are the scenario reference."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

MOST_VOTES = 20_000_000
MOST_ANNOTATORS = 1_000_000
MOST_CHARACTERS = 8_000_000_000

Share = Annotated[float, Field(ge=0, le=1)]
Spread = Annotated[float, Field(ge=0, le=20)]
Effect = Annotated[float, Field(ge=-20, le=20)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _no_yes_or_no(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("takes a number or a name, not yes or no")
        return value


class Length(Section):
    median: int = Field(default=400, ge=150, le=100_000, description="Characters in a typical response.")
    spread: float = Field(default=0.4, gt=0, le=1.5, description="Standard deviation (SD) of log length.")
    quality_correlation: float = Field(
        default=0.0, ge=-1, le=1, description="Correlation of log length with true quality."
    )


class World(Section):
    kind: Literal["arena", "rlhf"] = Field(
        default="arena",
        description="`arena`: the same items answer every prompt. `rlhf`: each prompt has its own two responses.",
    )
    items: int = Field(default=12, ge=2, le=100_000, description="Arena only: items, such as models.")
    prompts: int = Field(default=200, ge=1, le=MOST_VOTES, description="Arena only: prompts.")
    item_sd: Spread = Field(default=0.6, description="Arena only: SD of the items' mean quality, in log-odds.")
    response_sd: Spread = Field(
        default=0.6, description="SD of a response's quality around its item's mean, in log-odds."
    )
    learnable: Share = Field(default=0.7, description="Share of that variance which a response's words reveal.")
    cycle: Spread = Field(
        default=0.0, description="Arena only: log-odds of a rock-paper-scissors edge among three kinds of item."
    )
    length: Length = Length()


class Group(Section):
    name: str = Field(default="crowd", min_length=1, description="Goes in the log's `group` column.")
    size: int = Field(default=40, ge=1, le=MOST_ANNOTATORS, description="Annotators in the group.")
    sharpness: Effect = Field(
        default=1.0, description="Multiplies quality differences. 0 is guessing; below 0 is contrary."
    )
    taste: Effect = Field(default=0.0, description="Log-odds per SD of style, a trait unrelated to quality and length.")
    taste_sd: Spread = Field(default=0.0, description="SD of `taste` between the group's annotators.")
    position_bias: Effect = Field(default=0.0, description="Log-odds added to the left side.")
    position_bias_sd: Spread = Field(default=0.0, description="SD of `position_bias` between annotators.")
    length_cue: Effect = Field(default=0.0, description="Log-odds per SD of log length, whatever the quality.")
    length_cue_sd: Spread = Field(default=0.0, description="SD of `length_cue` between annotators.")
    tie_rate: float = Field(default=0.25, ge=0, lt=1, description="Chance of a tie between equally liked responses.")
    spammers: Share = Field(
        default=0.0, description="Share of the group who pick a side at random, five times as fast."
    )
    side_clickers: Share = Field(default=0.0, description="Share who pick left nine times in ten, whatever is shown.")
    contrarians: Share = Field(default=0.0, description="Share who prefer the worse response.")
    seconds: float = Field(default=37.0, gt=0, le=86_400, description="Median time for a vote.")
    workload_sd: float = Field(
        default=0.5, ge=0, le=3, description="SD of the log of annotators' breaks between votes."
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.spammers + self.side_clickers + self.contrarians > 1 + 1e-9:
            raise ValueError("spammers, side_clickers and contrarians add up to more than the group")
        return self


class RewardModel(Section):
    scale: Effect = Field(default=1.0, description="Multiplies the score. Above 1 is overconfident.")
    noise: Spread = Field(default=0.0, description="SD of its error on each response.")
    blind_spots: Share = Field(default=0.0, description="Share of the below-average responses that it overrates.")
    blind_spot_bonus: Spread = Field(default=5.0, description="By how much.")


class Protocol(Section):
    budget: float = Field(default=1800.0, gt=0, description="Money for all votes, controls and repeats included.")
    pay_per_vote: float = Field(default=0.30, gt=0, description="In the budget's currency.")
    votes_per_pair: int = Field(default=3, ge=1, description="Different annotators who see each pair.")
    order: Literal["random", "fixed", "better_left"] = Field(
        default="random",
        description="`random` draws sides for each vote, `fixed` shows a pair one way, `better_left` follows quality.",
    )
    better_left_share: Share = Field(
        default=0.7, description="With `better_left`: how often the better response is left."
    )
    bridge: Share | None = Field(
        default=None,
        description="Arena only: split the items in two halves, with this share of pairs on one link between them.",
    )
    repeats: Share = Field(default=0.0, description="Share of votes that show an annotator an earlier pair, swapped.")
    gold: Share = Field(default=0.0, description="Share of votes on hidden controls with a known answer.")
    gold_pairs: int = Field(default=50, ge=1, le=100_000, description="Different gold pairs.")
    gold_gap: float = Field(default=2.5, gt=0, le=20, description="Quality difference within a gold pair, in log-odds.")
    twins: Share = Field(default=0.0, description="Share of votes on padded twins: the same content, one side longer.")
    twin_padding: float = Field(default=2.0, gt=1, le=20, description="How many times as long the padded twin is.")

    @property
    def votes(self) -> int:
        # The margin keeps 0.9 / 0.3 from rounding down to 2.
        return int(self.budget / self.pay_per_vote * (1 + 1e-12))

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.budget / self.pay_per_vote > MOST_VOTES:
            raise ValueError(f"the budget buys more than the limit of {MOST_VOTES:,} votes")
        if self.votes < 1:
            raise ValueError(f"a budget of {self.budget:g} buys no vote at {self.pay_per_vote:g} each")
        if self.gold + self.twins > 0.5:
            raise ValueError("gold and twins together may take at most half the votes")
        if 2 * self.repeats + self.gold + self.twins > 1:
            raise ValueError("there are more repeats than ordinary votes to repeat")
        return self


class Scenario(Section):
    version: Literal[1] = Field(default=1, description="The scenario format's version.")
    name: str = Field(default="scenario", description="Shown in the report. Defaults to the file's name.")
    description: str = Field(default="", description="A sentence on what the scenario is for.")
    seed: int = Field(default=0, ge=0, description="The same scenario and seed give the same votes.")
    world: World = World()
    annotators: list[Group] = Field(default=[Group()], min_length=1)
    protocol: Protocol = Protocol()
    reward_model: RewardModel | None = Field(
        default=None, description="A simulated model that fills `left_score` and `right_score`."
    )

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        panel = sum(group.size for group in self.annotators)
        if panel > MOST_ANNOTATORS:
            raise ValueError(f"there are more than the limit of {MOST_ANNOTATORS:,} annotators")
        if self.protocol.votes_per_pair > panel:
            raise ValueError(f"protocol.votes_per_pair is {self.protocol.votes_per_pair}, with {panel} in the panel")
        if self.protocol.bridge is not None and (self.world.kind != "arena" or self.world.items < 4):
            raise ValueError("protocol.bridge needs an arena of four or more items")
        if self.world.cycle and self.world.kind != "arena":
            raise ValueError("world.cycle needs an arena")
        if self.protocol.order != "better_left" and self.protocol.better_left_share != Protocol().better_left_share:
            raise ValueError("protocol.better_left_share needs `order: better_left`")
        if len({group.name for group in self.annotators}) < len(self.annotators):
            raise ValueError("each group of annotators needs its own name")
        if 2 * self.protocol.votes * self.world.length.median > MOST_CHARACTERS:
            raise ValueError(f"the votes' texts would pass the limit of {MOST_CHARACTERS:,} characters")
        return self
