"""What is bought, and the rules by which the campaign is run."""

from typing import Literal, Self

from pydantic import Field, model_validator

from prefaudit.simulator.schema.section import MOST_DAYS, Money, Section, Share, Spread


class Qualification(Section):
    """A paid test on gold pairs before the first task. Its votes are not in the log."""

    tasks: int = Field(default=10, ge=1, le=1000, description="Gold pairs in the test.")
    pass_mark: Share = Field(default=0.7, description="Accuracy needed, with a tie as half right.")


class Removal(Section):
    """Firing rules, checked after every vote."""

    gold_accuracy: Share = Field(default=0.0, description="Remove whoever is below this on gold; a tie is half right.")
    after_gold: int = Field(default=10, ge=1, description="Gold votes before that rule applies.")
    seconds: float = Field(default=0.0, ge=0, description="Remove people who cast most votes faster than this.")
    after_votes: int = Field(default=20, ge=1, description="Votes before that rule applies.")
    their_work: Literal["redo", "keep"] = Field(
        default="redo", description="`redo` takes their votes out of the log and queues the pairs again, at full pay."
    )


class Protocol(Section):
    """Money, time, and what is asked of whom."""

    budget: Money = Field(default=1800.0, description="Money for all votes, controls, tests and redone work included.")
    pay_per_vote: Money = Field(default=0.30, description="In the budget's currency. Not used with `pay_per_hour`.")
    pay_per_hour: Money | None = Field(default=None, description="Pay for the time spent voting, not by the vote.")
    deadline_days: float | None = Field(
        default=None, gt=0, le=MOST_DAYS, description="The campaign stops then, even with money left."
    )
    pairs_per_hour: float | None = Field(
        default=None, gt=0, description="Pairs arrive at random at this rate. Without it, all are ready at the start."
    )
    votes_per_pair: int = Field(default=3, ge=1, description="Different annotators who see each pair.")
    extra_votes: int = Field(default=0, ge=0, description="Added to a pair whose votes disagree.")

    order: Literal["random", "fixed", "better_left"] = Field(
        default="random",
        description="`random` draws sides for each vote, `fixed` shows a pair one way, `better_left` follows quality.",
    )
    better_left_share: Share = Field(
        default=0.7, description="With `better_left`: how often the better response is left."
    )
    selection: Literal["random", "round_robin", "closest", "least_gap", "greedy", "explore"] = Field(
        default="random", description="How pairs are [selected](scenarios.md#pair-selection)."
    )
    keep_share: float = Field(default=0.2, ge=0.01, le=1, description="With `closest`: share of candidate pairs kept.")
    least_gap: Spread = Field(default=1.0, description="With `least_gap`: the smallest gap kept, in log-odds.")
    screening_noise: Spread = Field(
        default=1.0, description="With those two: SD of the error in the quality estimate that screens pairs."
    )
    exploration: Share = Field(default=0.3, description="With `explore`: share of pairs drawn at random.")
    bridge: Share | None = Field(
        default=None,
        description="Arena only: split the items in two halves, with this share of pairs on one link between them.",
    )

    repeats: Share = Field(default=0.0, description="Share of votes that show an annotator an earlier pair, swapped.")
    repeat_after_minutes: float = Field(default=10.0, ge=0, le=1e6, description="The least time before a repeat.")
    gold: Share = Field(default=0.0, description="Share of votes on hidden controls with a known answer.")
    gold_pairs: int = Field(default=50, ge=1, le=100_000, description="Different gold pairs.")
    gold_gap: float = Field(default=4.0, gt=0, le=20, description="Quality difference within a gold pair, in log-odds.")
    gold_on_taste: Share = Field(
        default=0.0, description="Share of gold pairs that differ in style alone, keyed to the side with more of it."
    )
    twins: Share = Field(default=0.0, description="Share of votes on padded twins: the same content, one side longer.")
    twin_padding: float = Field(default=2.0, gt=1, le=20, description="How many times as long the padded twin is.")

    qualification: Qualification | None = None
    removal: Removal | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.gold + self.twins > 0.5:
            raise ValueError("gold and twins together may take at most half the votes")
        if 2 * self.repeats + self.gold + self.twins > 1:
            raise ValueError("there are more repeats than ordinary votes to repeat")
        if self.removal and self.removal.gold_accuracy and not self.gold:
            raise ValueError("removal.gold_accuracy needs some gold")
        self.require(self.votes_per_pair > 1, "two or more votes_per_pair, which can disagree", "extra_votes")
        self.require(self.order == "better_left", "`order: better_left`", "better_left_share")
        self.require(self.selection == "random", "`selection: random`", "bridge")
        return self
