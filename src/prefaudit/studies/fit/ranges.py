"""The values that `fit` may have to assume, how far off each could plausibly be, and what would measure it.

The ranges are a matter of judgement. Some assumed values have none. `budget`, `order` and `votes_per_pair` are the
buyer's choices and not facts, and a `tie_rate` above 0 would not match a pilot that had no ties. The first group's
`sharpness` only sets the unit, and `prompts` and the median length are taken as given.
"""

from collections.abc import Callable
from dataclasses import dataclass

from prefaudit.simulator.schema import Scenario


def _always(_: Scenario) -> bool:
    return True


def _has_gold(scenario: Scenario) -> bool:
    return bool(scenario.protocol.gold or scenario.protocol.qualification)


def _has_twins(scenario: Scenario) -> bool:
    return bool(scenario.protocol.twins)


def _has_ties(scenario: Scenario) -> bool:
    return any(group.tie_rate for group in scenario.staffed_groups)


def _has_a_priority(scenario: Scenario) -> bool:
    return bool(scenario.guideline and scenario.guideline.priority)


def _is_timed(scenario: Scenario) -> bool:
    """Whether the time that votes take can change which votes are bought."""
    protocol = scenario.protocol
    return bool(
        protocol.pay_per_hour
        or protocol.deadline_days
        or (protocol.removal and protocol.removal.seconds)
        or any(group.fatigue or group.drift or group.stay_days for group in scenario.staffed_groups)
    )


def _has_own_budget(scenario: Scenario) -> bool:
    """The fitted budget is the pilot's votes at the assumed price, and would buy as many at any other."""
    votes = scenario.pilot.votes if scenario.pilot else 0
    return not scenario.protocol.pay_per_hour and abs(scenario.expected_votes - votes) > 0.02 * votes


def _has_two_prices(scenario: Scenario) -> bool:
    return len({group.kind for group in scenario.staffed_groups}) > 1 or _has_own_budget(scenario)


@dataclass(frozen=True)
class Range:
    assumed: tuple[float, ...]
    """What `fit` puts in."""
    least: float
    most: float
    remedy: str
    """What would measure it."""
    in_play: Callable[[Scenario], bool] = _always
    needs_a_crowd: bool = False
    """Whether it says how a group's members differ, and so means nothing for a group of one."""

    @property
    def is_about_time(self) -> bool:
        return self.in_play is _is_timed


_TWINS = "a pilot with padded twins (the same answer, made longer), which tell a liking for length from its worth"
_EXPERTS = "experts' votes on some of the pilot's pairs, since a taste that the whole panel shares passes for quality"
_OVERLAP = "a pilot in which 100 or more pairs get several votes"
_PANEL = "a pilot with five or more named annotators"
_BOTH = f"{_PANEL}, in which 100 or more pairs get several votes"
_ORDER = "a pilot that records the display order, with sides drawn at random"
_LENGTHS = "a pilot with the responses' texts or lengths, and padded twins"
_SECONDS = "a pilot with a seconds column"
_PRICE = "your own price"

CORRELATION, LEARNABLE, OBJECTIVE = "world.length.quality_correlation", "world.learnable", "world.objective.*"
RANGES = {
    # It also runs to where quality explains all of length's pull, which depends on the pilot.
    CORRELATION: Range((0.0,), 0.0, 0.3, _TWINS),
    LEARNABLE: Range((0.7,), 0.3, 0.95, "training your own reward model, since no pilot shows it"),
    # As multiples: from half of the panel's weight on a criterion to twice its largest on any.
    OBJECTIVE: Range((), 0.5, 2.0, "your client's own weights on the criteria", _has_a_priority),
    "world.response_sd": Range((1.7, 0.0), 0.8, 3.0, _OVERLAP),
    "world.tie_pull_sd": Range((0.0,), 0.0, 1.2, _OVERLAP, _has_ties),
    "world.length.spread": Range((0.4,), 0.2, 1.2, _LENGTHS, _has_twins),
    "annotators.*.taste": Range((0.0,), 0.0, 0.5, _EXPERTS),
    "annotators.*.sharpness": Range((1.0,), 0.5, 2.0, "a pilot in which the groups vote on the same pairs"),
    "annotators.*.position_bias": Range((0.0,), 0.0, 0.5, _ORDER),
    "annotators.*.length_cue": Range((0.0,), 0.0, 1.0, _LENGTHS),
    "annotators.*.sharpness_sd": Range((0.0,), 0.0, 0.7, _BOTH, needs_a_crowd=True),
    "annotators.*.taste_sd": Range((0.0,), 0.0, 1.0, _BOTH, needs_a_crowd=True),
    "annotators.*.position_bias_sd": Range((0.0,), 0.0, 0.6, f"{_PANEL} and the display order", needs_a_crowd=True),
    "annotators.*.length_cue_sd": Range((0.0,), 0.0, 0.6, f"{_PANEL} and the responses' lengths", needs_a_crowd=True),
    "annotators.*.tie_sd": Range((0.0,), 0.0, 1.2, _PANEL, _has_ties, needs_a_crowd=True),
    "annotators.*.spammers": Range((0.0,), 0.0, 0.2, _PANEL, needs_a_crowd=True),
    "annotators.*.side_clickers": Range((0.0,), 0.0, 0.1, f"{_PANEL} and the display order", needs_a_crowd=True),
    "annotators.*.workload_sd": Range((2.5,), 0.5, 2.5, _PANEL, needs_a_crowd=True),
    "annotators.*.seconds": Range((37.0,), 12.0, 120.0, _SECONDS, _is_timed),
    "annotators.*.seconds_sd": Range((0.5,), 0.5, 1.0, _SECONDS, _is_timed),
    "annotators.*.pace_sd": Range((0.0,), 0.0, 0.6, f"{_PANEL} and a seconds column", _is_timed, needs_a_crowd=True),
    "annotators.*.length_time": Range((0.5,), 0.0, 1.0, _SECONDS, _is_timed),
    "annotators.*.difficulty_time": Range((0.5,), 0.0, 1.0, _SECONDS, _is_timed),
    "annotators.*.rest": Range((15.0,), 2.0, 200.0, f"{_PANEL} and a time column", _is_timed, needs_a_crowd=True),
    "annotators.*.shift_hours": Range((8.0,), 2.0, 8.0, "your vendor's working hours", _is_timed, needs_a_crowd=True),
    "annotators.*.pay_per_vote": Range((0.01,), 0.005, 0.05, _PRICE, _has_two_prices),
    "protocol.pay_per_vote": Range((0.3,), 0.15, 1.0, _PRICE, _has_own_budget),
    "protocol.gold_gap": Range((4.0,), 2.0, 6.0, "a pilot with 20 or more votes on your gold", _has_gold),
}
