"""The choices that a plan makes, and the values that it tries for each."""

from collections.abc import Collection, Iterator
from typing import Any

from prefaudit.errors import InputError
from prefaudit.numerals import decimal
from prefaudit.simulator.scenario_file import validate
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.plan.goals import Goal
from prefaudit.studies.plan.rounds import idle_days
from prefaudit.studies.plan.rules import rules_of
from prefaudit.studies.plan.screening import gap_that_keeps, share_kept
from prefaudit.studies.plan.trials import with_budget
from prefaudit.studies.plan.unknowns import is_screened
from prefaudit.text import listed

Change = dict[str, dict[str, Any]]
"""For each choice, the keys that it sets."""

CHOICES = {
    "votes_per_pair": "Votes a pair",
    "extra_votes": "Extra votes if they disagree",
    "selection": "Pair selection",
    "scale": "Scale",
    "ties": "Ties",
    "gold": "Gold",
    "firing": "Firing rule",
    "qualification": "Qualification test",
    "repeats": "Repeats",
    "twins": "Padded twins",
    "panel": "People",
    "judges": "LLM judges",
}
_VOTES = ((1, 0), (2, 0), (3, 0), (5, 0), (2, 1), (3, 2))
"""On each pair, and more where those disagree."""
_SHARE_SCREENED_IN = 0.5
_MOST_VOTES_GAINED = 3.0
"""Judges are so cheap that a whole budget's worth would take too long to simulate."""
_CONTROLS = ((0.0, 0.0, 0), (0.05, 0.0, 0), (0.03, 0.65, 5), (0.08, 0.65, 10), (0.08, 0.8, 10), (0.15, 0.65, 10))
"""The share of gold, the accuracy below which one is removed, and after how many. A rule is of no use without gold."""


def steps(start: Scenario, goal: Goal, keep: Collection[str]) -> dict[str, list[Change]]:
    """The changes to try, grouped into steps of which one is taken at a time."""
    # Where gold without a rule and repeats are of no use, they only take votes away, so they are not simulated.
    controls = [each for each in _CONTROLS if each[1] or not each[0] or goal.name == "guidelines" or "firing" in keep]
    has_own_ties = goal.name == "guidelines" or not start.form.scale % 2
    changes: dict[str, list[Change]] = {
        "twins": [{"twins": {"protocol.twins": share}} for share in goal.twins],
        "votes a pair": [_votes(votes, extra) for votes, extra in _VOTES],
        "the mix of people and judges": list(_mixes(start))[: 3 if "panel" in keep else None],
        "the qualification test": [{"qualification": {"protocol.qualification": "none"}}],
        "gold and firing": [
            {
                "gold": {"protocol.gold": gold},
                "firing": {"protocol.removal": {"gold_accuracy": least, "after_gold": after} if least else "none"},
            }
            for gold, least, after in controls
        ],
        "the panel's size": [{"panel": _panel(start, factor)} for factor in (0.5, 1, 2, 4)],
        "the tie rule": [{"ties": {"guideline.ties": rule}} for rule in ("allow", "forbid") if not has_own_ties],
        "repeats": [{"repeats": {"protocol.repeats": share}} for share in (0.0, 0.05) if goal.is_power or not share],
        # A tie stays on the scale or off it. No audit's power depends on grades.
        "the scale": [
            {"scale": {"form.scale": points + start.form.scale % 2}} for points in (2, 4, 6) if not goal.is_power
        ],
        "pair selection": [{"selection": keys} for keys in _selections(start, goal)],
    }
    return {
        step: [{choice: keys for choice, keys in change.items() if choice not in keep} for change in options]
        for step, options in changes.items()
    }


def _votes(votes: int, extra: int) -> Change:
    return {"votes_per_pair": {"protocol.votes_per_pair": votes}, "extra_votes": {"protocol.extra_votes": extra}}


def _selections(start: Scenario, goal: Goal) -> list[dict[str, Any]]:
    """None for a power: a bias that was measured on selected pairs would not be that of the user's own."""
    if goal.is_power:
        return []
    if goal.name == "ranking":
        return [{"protocol.selection": name} for name in ("random", "round_robin", "greedy")]
    gap = gap_that_keeps(_SHARE_SCREENED_IN, start)
    return [{"protocol.selection": "random"}, {"protocol.selection": "least_gap", "protocol.least_gap": gap}]


def _panel(start: Scenario, factor: float) -> dict[str, Any]:
    return {
        f"annotators.{place}.size": max(1, round(factor * group.size))
        for place, group in enumerate(start.annotators)
        if group.kind == "people" and group.size > 1
    }


def _mixes(start: Scenario) -> Iterator[Change]:
    """Judges cast none of the votes, a third, two thirds, or all. Only judges that the scenario has are tried."""
    people, judges = (
        [place for place, group in enumerate(start.annotators) if group.kind == kind and group.size]
        for kind in ("people", "llm_judge")
    )
    if not people or not judges:
        return
    prices = [start.price(group, group.seconds) for group in start.annotators]
    ours, theirs = max(prices[place] for place in people), max(prices[place] for place in judges)

    def each(places: list[int], **keys: float) -> dict[str, Any]:
        return {f"annotators.{place}.{key}": value for place in places for key, value in keys.items()}

    people_may_take_all = each(people[:1], budget_share=1.0)
    yield {"judges": each(judges, size=0) | people_may_take_all}
    for votes in (1 / 3, 2 / 3):
        share = votes * theirs / (votes * theirs + (1 - votes) * ours) / len(judges)
        yield {"judges": each(judges, budget_share=float(f"{share:.3g}")) | people_may_take_all}
    yield {"judges": each(judges, budget_share=1.0) | each(people, size=0, arrivals_per_day=0)} | _votes(1, 0)


def changed(start: Scenario, change: Change) -> Scenario | None:
    """None if that protocol is not possible."""
    keys = {key: value for choice in CHOICES for key, value in change.get(choice, {}).items()}
    if keys.get("guideline.ties") == "allow" and not start.guideline:
        del keys["guideline.ties"]
    try:
        scenario = validate(start.model_dump(), keys)
        if (deadline := start.protocol.deadline_days) and (lost := idle_days(scenario) - idle_days(start)) > 0:
            scenario = validate(scenario.model_dump(), {"protocol.deadline_days": deadline - lost})
    except InputError:
        return None
    excess = scenario.expected_votes / (_MOST_VOTES_GAINED * start.expected_votes)
    return with_budget(scenario, round(scenario.protocol.budget / excess, 2)) if excess > 1.01 else scenario


def describe(scenario: Scenario) -> dict[str, str]:
    """Each choice in words."""
    protocol, rules = scenario.protocol, rules_of(scenario)
    people = sum(group.size for group in scenario.annotators if group.kind == "people")
    judged = min(1.0, sum(group.budget_share for group in scenario.staffed_groups if group.kind == "llm_judge"))
    return {
        "votes_per_pair": str(protocol.votes_per_pair),
        "extra_votes": str(protocol.extra_votes or "none"),
        "selection": _selection(scenario),
        "scale": f"{scenario.form.scale} points",
        "ties": "forbid" if not scenario.offers_tie else scenario.guideline.ties if scenario.guideline else "allow",
        "gold": _share(protocol.gold),
        **{
            choice: listed([rule.words for rule in rules if rule.choice == choice], joiner="or") or "none"
            for choice in ("firing", "qualification")
        },
        "repeats": _share(protocol.repeats),
        "twins": _share(protocol.twins),
        "panel": f"{people:,}",
        "judges": f"up to {_share(judged)} of the money" if judged else "none",
    }


def _selection(scenario: Scenario) -> str:
    selection = scenario.protocol.selection
    if is_screened(scenario):
        return f"the {'closest' if selection == 'closest' else 'clearest'} {share_kept(scenario):.0%}"
    return selection.replace("_", " ")


def _share(share: float) -> str:
    return f"{decimal(100 * share)}%" if share else "none"
