"""A whole scenario, and the checks that span its sections."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from prefaudit.numerals import plain
from prefaudit.simulator.schema.criteria import require_criteria
from prefaudit.simulator.schema.form import Form
from prefaudit.simulator.schema.guideline import Guideline
from prefaudit.simulator.schema.panel import Group
from prefaudit.simulator.schema.pilot import Pilot
from prefaudit.simulator.schema.protocol import Protocol
from prefaudit.simulator.schema.section import MOST_ANNOTATORS, MOST_VOTES, Effect, Section, Share, Spread
from prefaudit.simulator.schema.world import World
from prefaudit.text import excerpt

MOST_CHARACTERS = 8_000_000_000
MOST_ITEMS_SELECTED_BY_SCORE = 500


class RewardModel(Section):
    """A ready-made model that fills `left_score` and `right_score` with `scale * (quality + noise + bonus)`."""

    scale: Effect = Field(default=1.0, description="Multiplies the score. Above 1 is overconfident.")
    noise: Spread = Field(default=0.0, description="SD of its error on each response.")
    blind_spots: Share = Field(default=0.0, description="Share of the below-average responses that it overrates.")
    blind_spot_bonus: Spread = Field(default=5.0, description="By how much.")


class Training(Section):
    """The reward model that is trained on the campaign's votes, by which campaigns are compared."""

    ties: Literal["half", "drop"] = Field(default="half", description="Ties count as half a win each, or are dropped.")
    penalty: float | None = Field(
        default=None, ge=0, le=1e9, description="The ridge penalty on its words. Without it, set from the votes."
    )
    best_of: int = Field(default=16, ge=2, le=256, description="The n of best-of-n.")


class Scenario(Section):
    """A labelling campaign to simulate: the responses, the annotators, and the protocol that they work under.

    It has the keys of a scenario file, and cannot be changed once made. Every key is optional, and a section may be
    given as a dictionary. The scenario reference lists each section's keys.

    Attributes
    ----------
    version : int
        The format's version.
    name, description : str
        Shown in reports.
    seed : int
        The same scenario and seed give the same votes.
    world : World
        The responses, and the truth about them.
    annotators : list of Group
        The panel, in groups of people or LLM judges.
    protocol : Protocol
        The budget, the pay, the votes for each pair and the quality controls.
    form : Form
        The scale, the other answers and the questions on the task form.
    guideline : Guideline or None
        The instructions, and how far annotators are assumed to follow them.
    training : Training
        How a reward model is trained on the votes, to compare campaigns by.
    reward_model : RewardModel or None
        A ready-made model whose scores go in the log.
    pilot : Pilot or None
        For a fitted scenario, the intervals of its estimates.

    Examples
    --------
    >>> import prefaudit
    >>> scenario = Scenario(world={"items": 4}, protocol={"budget": 50, "pay_per_vote": 0.5})
    >>> scenario.expected_votes
    100.0
    >>> len(prefaudit.simulate(scenario).votes)
    100
    """

    # The description in the JSON Schema and the scenario reference, which are about files and not this class.
    model_config = ConfigDict(json_schema_extra={"description": "The keys at the top of a file."})

    version: Literal[2] = Field(
        default=2, description="The format's version. A file that gives none is [version 1](#version-1)."
    )
    name: str = Field(default="scenario", description="Shown in the report. Defaults to the file's name.")
    description: str = Field(default="", description="A sentence on what the scenario is for.")
    seed: int = Field(default=0, ge=0, description="The same scenario and seed give the same votes.")
    world: World = World()
    annotators: list[Group] = Field(default=[Group()], min_length=1)
    protocol: Protocol = Protocol()
    form: Form = Form()
    guideline: Guideline | None = None
    training: Training = Training()
    reward_model: RewardModel | None = None
    pilot: Pilot | None = None

    @property
    def staffed_groups(self) -> list[Group]:
        return [group for group in self.annotators if group.size or group.arrivals_per_day]

    @property
    def offers_tie(self) -> bool:
        return self.form.scale % 2 == 1 and not (self.guideline and self.guideline.ties == "forbid")

    def price(self, group: Group, seconds: float) -> float:
        """What a vote that takes so long costs."""
        hourly = self.protocol.pay_per_hour
        return group.pay_per_vote or (hourly * seconds / 3600 if hourly else self.protocol.pay_per_vote)

    def task_seconds(self, group: Group, extra_seconds: float = 0.0) -> float:
        """A typical task's time on this form. `extra_seconds` is what a guideline adds to a plain vote."""
        return (group.seconds + extra_seconds) * self.form.time_factor

    def task_price(self, group: Group, extra_seconds: float = 0.0) -> float:
        """What that task costs. Pay by the vote is for a whole task, however many questions it has."""
        return self.price(group, self.task_seconds(group, extra_seconds))

    @property
    def _prices(self) -> list[tuple[float, float]]:
        """Each group's price for a typical vote, and its share of the budget, the cheapest first."""
        return sorted((self.task_price(group), group.budget_share) for group in self.staffed_groups)

    @property
    def expected_votes(self) -> float:
        """The votes that the budget buys, if the cheapest groups earn all that their `budget_share` allows."""
        left, votes = 1.0, 0.0
        for price, share in self._prices:
            votes += min(share, left) * self.protocol.budget / max(price, 1e-300)
            left -= min(share, left)
        return votes

    @field_validator("annotators")
    @classmethod
    def _weigh_known_criteria(cls, groups: list[Group], info: ValidationInfo) -> list[Group]:
        if (world := info.data.get("world")) and world.objective:
            for group in groups:
                if group.weights:
                    require_criteria(group.weights.by_name, world.criteria, f"`weights` of {excerpt(group.name)}")
        return groups

    @field_validator("guideline")
    @classmethod
    def _ranks_known_criteria(cls, guideline: Guideline | None, info: ValidationInfo) -> Guideline | None:
        if (world := info.data.get("world")) and world.objective and guideline:
            require_criteria(guideline.priority, world.criteria, f"`priority` of {excerpt(guideline.name)}")
        return guideline

    @model_validator(mode="after")
    def _has_a_panel(self) -> Self:
        panel, protocol = sum(group.size for group in self.annotators), self.protocol
        if panel > MOST_ANNOTATORS:
            raise ValueError(f"there are more than the limit of {MOST_ANNOTATORS:,} annotators")
        if not any(group.arrivals_per_day for group in self.annotators):
            if protocol.votes_per_pair > panel:
                raise ValueError(f"protocol.votes_per_pair is {protocol.votes_per_pair}, with {panel} in the panel")
            if protocol.votes_per_pair + protocol.extra_votes > panel:
                raise ValueError(f"protocol.votes_per_pair and extra_votes need more than the {panel} in the panel")
        if len({group.name for group in self.annotators}) < len(self.annotators):
            raise ValueError("each group of annotators needs its own name")
        return self

    @model_validator(mode="after")
    def _is_affordable(self) -> Self:
        budget, prices, votes = self.protocol.budget, self._prices, self.expected_votes
        if (shares := sum(share for _, share in prices)) < 1 - 1e-9:
            raise ValueError(f"the groups' budget_share adds up to {shares:g}, so the budget could not be spent")
        if all(price > share * budget * (1 + 1e-12) for price, share in prices):
            raise ValueError(f"protocol.budget of {plain(budget)} buys no vote at {plain(prices[0][0], 3)} each")
        if votes * (1 + len(self.form.criteria)) > MOST_VOTES:
            raise ValueError(f"protocol.budget buys more than the limit of {MOST_VOTES:,} votes")
        if self.protocol.votes_per_pair + self.protocol.extra_votes > MOST_ANNOTATORS:
            raise ValueError(f"a pair would need more than the limit of {MOST_ANNOTATORS:,} annotators")
        if 2 * votes * self.world.length.median > MOST_CHARACTERS:
            raise ValueError(f"the votes' texts would pass the limit of {MOST_CHARACTERS:,} characters")
        return self

    @model_validator(mode="after")
    def _fits_its_world(self) -> Self:
        world, selection = self.world, self.protocol.selection
        is_arena = world.kind == "arena"
        if self.protocol.bridge is not None and (not is_arena or world.items < 4):
            raise ValueError("protocol.bridge needs an arena of four or more items")
        if selection in ("round_robin", "greedy", "explore") and not is_arena:
            raise ValueError(f"protocol.selection {selection} needs an arena, where items recur")
        if selection in ("closest", "greedy", "explore") and is_arena and world.items > MOST_ITEMS_SELECTED_BY_SCORE:
            raise ValueError(f"protocol.selection {selection} takes at most {MOST_ITEMS_SELECTED_BY_SCORE} items")
        if not world.phrase.share and any(group.phrase_cue for group in self.annotators):
            raise ValueError(
                "annotators' phrase_cue needs responses that have the phrase, as in --set world.phrase.share=0.2"
            )
        if not world.objective:
            if self.guideline and self.guideline.priority:
                raise ValueError(
                    "guideline.priority needs world.objective, the client's true weights on the criteria. "
                    f"Give each a weight, as in --set world.objective.{excerpt(self.guideline.priority[0])}=2"
                )
            if any(group.weights or group.weights_sd for group in self.annotators):
                raise ValueError("annotators' weights need world.objective, the client's true weights on the criteria")
        return self
