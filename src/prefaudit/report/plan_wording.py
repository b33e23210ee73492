"""A plan in sentences, for the page and the terminal."""

import math
from dataclasses import replace
from itertools import groupby

from prefaudit.numerals import decimal, fixed, money, percent, plain, with_unit
from prefaudit.report.plan_refusals import objections
from prefaudit.stats.metric import Metric
from prefaudit.studies.leads import is_ahead
from prefaudit.studies.plan.assumed import Otherwise
from prefaudit.studies.plan.choices import describe
from prefaudit.studies.plan.planning import Plan
from prefaudit.studies.plan.rounds import idle_days, rounds_of
from prefaudit.studies.plan.rules import rules_of
from prefaudit.text import counted, listed

_FEW_PROMPTS = 50


def headline(plan: Plan) -> str:
    outcome = _outcome(plan)
    if not (moved := [each.quality for each in plan.otherwise if each.matters and each.quality]):
        return outcome
    least, *_, most = sorted([plan.forecast.mean, *moved], key=lambda quality: quality.value)
    budget = money(plan.chosen.protocol.budget)
    return f"{outcome} If what was assumed is wrong, {budget} buys from {least.shown} to {most.shown} on average."


def _outcome(plan: Plan) -> str:
    label, result, budget = plan.goal.label.lower(), plan.forecast, money(plan.chosen.protocol.budget)
    if plan.target is None:
        return f"A budget of {budget} buys {label} of {result.quality}."
    target = f"{plan.goal.label} of {plain(100 * plan.target)}%"
    most = result.ceiling and result.ceiling.shown
    return {
        "reached": f"{target} takes a budget of about {budget}.",
        "short": f"{target} is not reached: on fresh seeds, {budget} gives {result.mean.shown}.",
        "unreachable": f"{target} cannot be reached: no budget gives more than about {most}.",
        "beyond the budgets tried": f"{target} is not reached by any budget tried.",
    }[plan.reach or "reached"]


def ranged(metric: Metric | None) -> tuple[str, str]:
    """A time or a count of votes or people, and its range unless every campaign gave the same."""
    if metric is None:
        return "not finished", ""
    if metric.quantity:
        return metric.shown, metric.interval * metric.varies
    # People are whole in each campaign, so the ends need none of the average's places.
    value, low, high = (
        fixed(number, 0) if metric.unit == "count" else decimal(number, 2)
        for number in (metric.value, metric.low or 0, metric.high or 0)
    )
    return value, f"{low} to {high}" * (low != high)


def deliveries(plan: Plan) -> list[tuple[str, tuple[str, str], tuple[str, str]]]:
    """Rows of a table: a measure under the scenario's own protocol, and under the plan."""
    result = plan.forecast
    sides = [(plan.start, result.delivery_before), (plan.chosen, result.delivery)]
    rows = []
    for name, metric in result.delivery.items():
        rows.append((metric.label, ranged(result.delivery_before.get(name)), ranged(metric)))
        if name == "days" and any(idle_days(scenario) for scenario, _ in sides):
            before, after = (ranged(_later(each.get(name), idle_days(scenario))) for scenario, each in sides)
            rows.append(("With a day between rounds", before, after))
    return rows


def _later(days: Metric | None, by: float) -> Metric | None:
    return days and replace(days, value=days.value + by, low=(days.low or 0) + by, high=(days.high or 0) + by)


def _outlook(plan: Plan) -> str:
    result, chosen = plan.forecast, plan.chosen

    def about(metric: Metric | None, one: str, several: str) -> str:
        value, ends = ranged(metric)
        return with_unit(value, one, several) + f" ({ends})" * bool(ends)

    delivery = result.delivery
    sentences = [
        f"{money(chosen.protocol.budget)} delivers {about(delivery['usable'], 'usable vote', 'usable votes')}, and "
        f"{plan.goal.label.lower()} of {result.quality}."
    ]
    if plan.target is not None and not plan.goal.is_power:
        sentences.append(
            f"{result.campaigns_reaching(plan.target)} of {result.campaigns} simulated campaigns met the target."
        )
    time, ends = ranged(_later(result.days, idle_days(chosen)))
    time += f" ({ends})" * bool(ends)
    rounds = f", in {rounds_of(chosen)} rounds" * (rounds_of(chosen) > 1)
    sentences.append(f"At the scenario's pace, which may be assumed, that takes {time}{rounds}.")
    honest, careless = (
        about(delivery["honest_removed"], "honest person", "honest people"),
        about(delivery["careless_removed"], "careless one", "careless ones"),
    )
    sentences.append(f"On average it removes {honest} and {careless}." if rules_of(chosen) else "Nobody is removed.")
    return " ".join(sentences)


def _against_yours(plan: Plan) -> str:
    result = plan.forecast
    if not result.delivery_before:
        return "Most campaigns under your protocol could not be completed."
    if not result.gain:
        unless = " at every value that was tried" * any(each.doubt for each in plan.tried)
        return f"No change that can be recommended is shown to be better{unless}."
    gain = f"{result.gain.in_words} at the same budget."
    if plan.dropped:
        return f"{gain} That includes the effect of dropping your {'rule' if len(plan.dropped) == 1 else 'rules'}."
    if is_ahead(result.gain):
        return gain
    return f"{gain} Fresh seeds do not bear out the search's gain, so yours may serve as well."


def findings(plan: Plan) -> list[tuple[str, str]]:
    """Each with its title."""
    result, budget = plan.forecast, plan.chosen.protocol.budget
    found = [("The forecast", _outlook(plan))]
    if plan.otherwise:
        found.append(("If what was assumed is wrong", _otherwise(plan.otherwise)))
    found.append(("Against your protocol", _against_yours(plan)))
    if result.saving:
        found.append(("Against yours at three votes a pair", _saving(result.saving, plan.start.protocol.budget)))
    if result.next_tenth:
        found.append(("The next tenth", f"{money(budget / 10)} more buys {_points(result.next_tenth)}."))
    if (ceiling := result.ceiling) and plan.goal.is_power:
        most = max(cost for cost, _ in result.curves["the plan"])
        found.append(
            ("With more money", f"{money(most)} gives {ceiling}. Past that, more people may help where votes do not.")
        )
    elif error := result.irreducible_error:
        found.append(("What no budget removes", f"{error} of pairs stay in the wrong order, {_causes(plan)}."))
    return found


def _otherwise(forecasts: list[Otherwise]) -> str:
    sentences = []
    for assumed, ends in groupby((each for each in forecasts if each.matters), key=lambda each: each.assumed):
        there = [
            f"{each.quality.shown if each.quality else 'no finished campaign'} at {plain(each.at)}" for each in ends
        ]
        sentences.append(
            f"{assumed.key} is assumed to be {plain(assumed.value)}, and the forecast is {listed(there)}. "
            f"To settle it takes {assumed.remedy}."
        )
    moving = {each.assumed.key for each in forecasts if each.matters}
    rest = list(dict.fromkeys(each.assumed.key for each in forecasts if each.assumed.key not in moving))
    return " ".join(sentences + [f"No change of a point or more is shown for {listed(rest, len(rest))}."] * bool(rest))


def _points(gain: Metric) -> str:
    value, low, high = (fixed(100 * (end or 0), 2, "+") for end in (gain.value, gain.low, gain.high))
    return f"{value} points ({low} to {high})"


def _saving(saving: Metric, budget: float) -> str:
    if math.isinf(saving.value) or saving.value <= 0:
        return "No saving is shown."
    low = "nothing" if (saving.low or 0) <= 0 else percent(saving.low or 0, 0)
    return (
        f"This plan needs {decimal(budget * (1 - saving.value), 2)} to match what that gives for {money(budget)}: "
        f"a saving of {percent(saving.value, 0)} ({low} to {percent(saving.high or 0, 0)})."
    )


def _causes(plan: Plan) -> str:
    world = plan.chosen.world
    causes = ["this panel's biases and tastes"]
    if any(group.kind == "llm_judge" for group in plan.chosen.staffed_groups):
        causes.append("the LLM judges' biases (a larger budget may do better without them)")
    if plan.goal.name == "ranking":
        causes.append(f"the luck of {counted(world.prompts, 'prompt')}")
    elif world.kind != "tokens" and world.learnable < 1:
        causes.append("what the model cannot learn (world.learnable, which is assumed)")
    return f"because of {listed(causes)}"


def cautions(plan: Plan) -> list[str]:
    chosen, before, after = plan.chosen, describe(plan.start), describe(plan.chosen)
    protocol, result = chosen.protocol, plan.forecast
    checks = {
        "gold accuracy": ("gold", 0.05, protocol.gold),
        "agreement": ("votes_per_pair", 2, protocol.votes_per_pair > 1),
        "length bias": ("twins", 0.05, protocol.twins),
        "self-consistency": ("repeats", 0.05, protocol.repeats),
    }
    blind = {
        name: f"--set protocol.{key}={value} --keep {key}" for name, (key, value, has) in checks.items() if not has
    }
    failed, slowing = result.failed_campaigns, chosen.form.time_factor / plan.start.form.time_factor
    deadline = with_unit(plain(protocol.deadline_days or 0), "day")
    notes = {
        "The plan below is for the scenario's own budget.": plan.reach in ("unreachable", "beyond the budgets tried"),
        f"{failed} of {result.campaigns} campaigns could not be completed, and are left out. "
        f"{result.scores.error}": failed,
        "The scenario was not fitted to a pilot, so the interval holds only the luck of a campaign. Run prefaudit fit "
        "on one.": not plan.uncertain,
        "The simulated reward model is small, and stops improving sooner than a neural one would. Trust the choice of "
        "protocol more than the level or the worth of more money.": plan.goal.name == "accuracy",
        f"The items answer only {counted(chosen.world.prompts, 'prompt')}. If you can add more, try "
        "--set world.prompts=200.": (plan.goal.name == "ranking" and chosen.world.prompts < _FEW_PROMPTS),
        "The size of the bias is the scenario's. To plan for the smallest that you care about, set it with --set.": (
            plan.goal.name in ("position", "length")
        ),
        "Finding and training people costs nothing here. To hold the panel's size, use --keep panel.": (
            before["panel"] != after["panel"]
        ),
        "How people answer when ties are forbidden is assumed (guideline.assumptions.forced_guessing), and no pilot "
        "with ties shows it.": before["ties"] != after["ties"],
        "How people would use the new scale is assumed, since no pilot on it was fitted. Try a small batch first.": (
            chosen.form.grades > 1 and before["scale"] != after["scale"]
        ),
        f"A vote on this scale is taken to be {slowing - 1:.0%} slower, at the same price. Ask for a quote.": (
            slowing > 1 and not protocol.pay_per_hour
        ),
        f"The deadline in plan.yaml is {deadline}, which leaves a day between the rounds.": (
            protocol.deadline_days != plan.start.protocol.deadline_days
        ),
        "Judges are so cheap that only a part of the budget was simulated. The curve shows what more would buy.": (
            protocol.budget < plan.start.protocol.budget
        ),
        f"An audit of this campaign could not measure {listed(list(blind), joiner='or')}. To pay for that, ask for "
        f"it, as in {next(iter(blind.values()), '')}.": blind,
    }
    return objections(plan) + plan.notes + [note for note, applies in notes.items() if applies]
