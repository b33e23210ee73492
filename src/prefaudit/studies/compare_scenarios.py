"""Simulated arms, run as paired replicates on common random numbers (Glasserman and Yao, 1992).

Differences between arms have Student's paired intervals.
"""

import math
from collections.abc import Mapping

import numpy as np

from prefaudit.audits.core.finding import Row
from prefaudit.errors import InputError, require_choice
from prefaudit.numerals import decimal, moneys, with_unit
from prefaudit.simulator.schema import Scenario
from prefaudit.stats.metric import Metric, json_number
from prefaudit.studies import sensitivity
from prefaudit.studies.arms import differences
from prefaudit.studies.comparison import Comparison, Difference, FitAssumption
from prefaudit.studies.fit.alternatives import assumed_values, in_play, mismatches
from prefaudit.studies.fit.guideline_sharpness import GuidelineSharpness
from prefaudit.studies.fit_sensitivity import FitSensitivity, Unsettled, span_of_lead
from prefaudit.studies.form_values import FormValue
from prefaudit.studies.leads import LEVEL, best_first, is_ahead, paired_difference, small_lead
from prefaudit.studies.outcomes import OUTCOMES
from prefaudit.studies.replicates import Run, require_size, simulate_run, summarise
from prefaudit.studies.trained_model import TEST_PAIRS
from prefaudit.studies.workers import Workers
from prefaudit.text import listed
from prefaudit.votes.arrays import Floats

DECIDING = [name for name, outcome in OUTCOMES.items() if outcome.better]
_SAME_MONEY = 0.02
_OF_THE_LEADERBOARD = ("kendall", "score_error")

Values = dict[str, Floats]
"""For each outcome, a row for each arm and a column for each replicate."""


def compare_scenarios(
    arms: Mapping[str, Scenario], replicates: int, by: str, test_assumptions: bool, workers: Workers
) -> Comparison:
    require_choice("outcome to decide by", by, DECIDING)
    require_size(len(arms), replicates, 3)
    assumed: list[Unsettled] = [
        *FormValue.all_in(arms.values()),
        *GuidelineSharpness.all_in(arms.values()),
        *in_play(assumed_values(arms.values(), by not in _OF_THE_LEADERBOARD), arms.values()),
    ]
    names, values = list(arms), _replicate(arms, replicates, by, workers)
    scores = OUTCOMES[by].better * values[by]
    best, *rest = best_first(scores)
    leads = {names[other]: paired_difference(OUTCOMES[by], scores[best], scores[other]) for other in rest}
    unbeaten = {name: lead for name, lead in leads.items() if lead and not is_ahead(lead)}
    rows = [Row(name, _each(values, arm)) for arm, name in enumerate(names)]
    gaps = [Difference(names[best], names[other], _between(values, best, other)) for other in rest]
    spent = values["spent"].mean(axis=1)
    money = "at equal money" if np.ptp(spent) <= _SAME_MONEY * spent.max() else "at unequal money"
    money += "" if _same_test(arms, by) else ", but on a different test"
    level = listed([names[best], *unbeaten]) if len(unbeaten) < 3 else f"{len(unbeaten) + 1} of the arms"
    label = OUTCOMES[by].label[0].lower() + OUTCOMES[by].label[1:]
    # These decide whether there is a winner, so they are tested even where a guideline's assumptions are skipped.
    tested = FitSensitivity(arms, by, scores, None if unbeaten else best, workers).run(assumed, test_assumptions)
    deciding = [each.key.rpartition(".")[2] for each in tested if each.matters]
    summary = _summary(rows[best], gaps, by)
    is_fitted = any(scenario.pilot and scenario.pilot.intervals for scenario in arms.values()) or any(
        not isinstance(each, FormValue) for each in assumed
    )
    if deciding:
        unsettled = "the pilot did not settle" if is_fitted else "no pilot has measured"
        headline = f"No winner: which arm leads on {label} hangs on {listed(deciding)}, which {unsettled}."
        summary = f"With the values that {'fit assumed' if is_fitted else 'are assumed'}, {summary}"
    elif unbeaten:
        headline = f"No winner: {level} cannot be told apart on {label}."
        summary += _to_settle(list(unbeaten.values()), scores[best].mean(), replicates)
    else:
        headline = f"{names[best]} wins on {label}, {money}."
    return Comparison(
        simulated=True,
        winner=None if unbeaten or deciding else names[best],
        by=by,
        headline=headline,
        summary=summary + (_across(tested, is_fitted) if tested and (deciding or not unbeaten) else ""),
        notes=mismatches(arms.values()) + _cautions(arms, spent) + _against_the_leader(gaps, by),
        method=_method(replicates, {scenario.training.best_of for scenario in arms.values()}),
        outcomes={name: outcome for name, outcome in OUTCOMES.items() if any(name in row.metrics for row in rows)},
        arms=rows,
        differences=gaps,
        level=LEVEL,
        settings=differences(arms),
        assumptions=sensitivity.Sensitivity(arms, by, scores, workers).run()
        if test_assumptions
        else sensitivity.assumptions_of(arms),
        assumed_by_fit=tested,
        details={
            "replicates": replicates,
            "scenarios": {name: scenario.model_dump() for name, scenario in arms.items()},
            "runs": [
                {"arm": name, "replicate": replicate, "seed": Run(arms[name], replicate).seed}
                | {outcome: json_number(table[arm, replicate]) for outcome, table in values.items()}
                for arm, name in enumerate(names)
                for replicate in range(replicates)
            ],
        },
    )


def _replicate(arms: Mapping[str, Scenario], replicates: int, by: str, workers: Workers) -> Values:
    runs = [Run(scenario, replicate) for replicate in range(replicates) for scenario in arms.values()]
    values = {name: np.empty((len(arms), replicates)) for name in OUTCOMES}
    for place, result in workers.as_ready(simulate_run, runs, "Simulating"):
        replicate, arm = divmod(place, len(arms))
        if result.error or math.isnan(result.outcomes[by]):
            problem = result.error or f"There is no {by} to decide by. {OUTCOMES[by].meaning}"
            raise InputError(f"{list(arms)[arm]}, with seed {runs[place].seed}: {problem}")
        for name, value in result.outcomes.items():
            values[name][arm, replicate] = value
    return values


def _each(values: Values, arm: int) -> dict[str, Metric]:
    return {name: metric for name, table in values.items() if (metric := summarise(OUTCOMES[name], table[arm]))}


def _between(values: Values, one: int, other: int) -> dict[str, Metric]:
    gaps = {name: paired_difference(OUTCOMES[name], table[one], table[other]) for name, table in values.items()}
    return {name: gap for name, gap in gaps.items() if gap}


def _summary(leader: Row, gaps: list[Difference], by: str) -> str:
    against = [f"{gap.metrics[by].in_words} against {gap.less}" for gap in gaps]
    return f"{leader.name} scores {leader.metrics[by].shown}, which is {listed(against, len(against))}."


def _across(tested: list[FitAssumption], is_fitted: bool) -> str:
    least, most = (Metric(lead.label, lead.unit, lead.value).in_words for lead in span_of_lead(tested))
    others = "values that fit the pilot as well" if is_fitted else "plausible values"
    return f" With other {others}, its lead is from {least} to {most}."


def _to_settle(leads: list[Metric], score: float, replicates: int) -> str:
    if not leads:
        return ""
    if not any(lead.margin for lead in leads):
        return " What differs between them was never used: another setting overrides it, or it never came into play."
    small = small_lead(leads[0].unit, score)
    if all(abs(lead.value) + lead.margin <= small for lead in leads):
        return " Any difference is small, so choose on time or convenience."
    needed = replicates * max(lead.margin / max(abs(lead.value), small / 2, 1e-12) for lead in leads) ** 2
    enough = max(2 * replicates, math.ceil(needed / 10) * 10)
    return f" A difference that matters is not ruled out. About {enough:,} replicates may settle it."


def _same_test(arms: Mapping[str, Scenario], by: str) -> bool:
    return len({(each.world, by == "best_of_n" and each.training.best_of) for each in arms.values()}) == 1


def _cautions(arms: Mapping[str, Scenario], spent: Floats) -> list[str]:
    scenarios, notes = arms.values(), []
    if np.ptp(spent) > _SAME_MONEY * spent.max():
        same_budget = len({scenario.protocol.budget for scenario in scenarios}) == 1
        cause = "a deadline left some unspent" if same_budget else "their budgets differ"
        notes.append(f"The arms spent from {' to '.join(moneys([spent.min(), spent.max()]))}, because {cause}.")
    if not _same_test(arms, "best_of_n"):
        notes.append("The arms have different worlds or a different best_of, so their models sat different tests.")
    slowest = max(scenario.form.time_factor for scenario in scenarios) / min(
        each.form.time_factor for each in scenarios
    )
    pay = {(each.protocol.pay_per_hour, each.protocol.pay_per_vote) for each in scenarios}
    if slowest > 1 and len(pay) == 1 and not pay.pop()[0]:
        notes.append(
            f"The longest form is assumed to take {slowest - 1:.0%} more time than the shortest, but pay is by the "
            "vote, so that time costs nothing here. To charge for it, add --set protocol.pay_per_hour=RATE."
        )
    if len({scenario.seed for scenario in scenarios}) > 1:
        notes.append("The arms have different seeds, so they share no random numbers. --seed narrows the intervals.")
    return notes


def _against_the_leader(gaps: list[Difference], by: str) -> list[str]:
    """What a reader who looks at one number would miss."""
    notes = []
    for gap in gaps:
        for name in ("accuracy", "best_of_n", "kendall"):
            if name != by and (metric := gap.metrics.get(name)) and metric.value < 0 and metric.excludes(0):
                notes.append(f"{gap.less} is better on {metric.label.lower()}: {gap.arm} trails, at {metric.in_words}.")
        agreement, deciding = gap.metrics.get("agreement"), gap.metrics[by]
        if agreement and agreement.value < 0 and agreement.excludes(0) and deciding.excludes(0):
            notes.append(f"Annotators agree more under {gap.less}, yet it does worse. Agreement is not accuracy.")
        if (removed := gap.metrics.get("honest_removed")) and is_ahead(removed):
            notes.append(
                f"{gap.arm} removes {with_unit(decimal(removed.value, 2), 'more honest annotator')} than {gap.less}."
            )
    return notes


def _method(replicates: int, best_of: set[int]) -> str:
    return (
        f"Each arm was simulated {replicates} times. Within a replicate, arms with one seed meet the same responses, "
        "the same people and the same luck on each task. Each campaign's votes train a ridge logistic reward model on "
        f"words and length, which is tested on {TEST_PAIRS:,} new pairs; best-of-n has n = "
        f"{listed([str(n) for n in sorted(best_of)])}. An arm wins only if its {LEVEL:.0%} paired interval puts it "
        "ahead of every other. The intervals cover the luck of the simulation, and not error in the scenarios."
    )
