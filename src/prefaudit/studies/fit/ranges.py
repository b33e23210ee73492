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


def _takes_time(name: str) -> Callable[[Scenario], bool]:
    return lambda scenario: name in scenario.form.assumed and _is_timed(scenario)


def _has_grades(scenario: Scenario) -> bool:
    return scenario.form.grades > 1


def _has_a_middle_grade(scenario: Scenario) -> bool:
    return scenario.form.grades > 2


def _forces_a_side(scenario: Scenario) -> bool:
    return scenario.form.scale % 2 == 0 and _has_ties(scenario)


def _has_both_bad(scenario: Scenario) -> bool:
    return scenario.form.both_bad


def _has_timed_skips(scenario: Scenario) -> bool:
    return scenario.form.skip and _is_timed(scenario)


_TIMING = "a timed pilot on each of the forms"
_ON_IT = "a pilot on this form"
_GRADED = "a pilot on this scale, in which several hundred pairs get several votes"

GRADE_NOISE = "form.assumptions.grade_noise"
FORM_RANGES = {
    "form.assumptions.point_time": Range((0.03,), 0.0, 0.1, _TIMING, _takes_time("point_time")),
    "form.assumptions.question_time": Range((0.3,), 0.1, 1.0, _TIMING, _takes_time("question_time")),
    "form.assumptions.skip_time": Range((0.5,), 0.1, 1.0, "your tool's times for skips", _has_timed_skips),
    "form.assumptions.forced_guessing": Range((0.5,), 0.0, 1.0, "pilots with and without a tie", _forces_a_side),
    GRADE_NOISE: Range((0.5,), 0.2, 2.0, _GRADED, _has_grades),
    "form.habits.grade_margin": Range((3.0,), 1.5, 6.0, _ON_IT, _has_grades),
    "form.habits.middle_grade": Range((2.0,), 1.3, 5.0, _ON_IT, _has_a_middle_grade),
    "form.habits.grade_sd": Range((0.4, 0.0), 0.0, 1.0, f"{_PANEL} on this form", _has_grades),
    "form.habits.both_bad_rate": Range((0.15,), 0.05, 0.35, _ON_IT, _has_both_bad),
    "form.habits.both_bad_slope": Range((1.0,), 0.3, 2.0, _OVERLAP, _has_both_bad),
    "form.habits.skip_rate": Range((0.03,), 0.01, 0.15, _ON_IT, _has_timed_skips),
}
"""These hold for any scenario with such a form, fitted or not. The halo has none, since no outcome depends on it, nor
has how people differ in skips and "both bad", which only moves work between them."""
