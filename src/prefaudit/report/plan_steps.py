"""How to carry a plan out with `design` and `audit`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from prefaudit.numerals import money
from prefaudit.simulator.schema import Scenario
from prefaudit.studies.plan.planning import Plan
from prefaudit.studies.plan.rules import rules_of
from prefaudit.studies.plan.screening import screen_accuracy, share_kept
from prefaudit.studies.plan.unknowns import is_live, is_screened
from prefaudit.text import counted, listed


class Step(NamedTuple):
    title: str
    words: str
    command: str = ""


def steps(plan: Plan) -> list[Step]:
    return [*_before(plan), _first_round(plan), *_after(plan)]


def _before(plan: Plan) -> Iterator[Step]:
    chosen, protocol = plan.chosen, plan.chosen.protocol
    pairs = math.ceil(plan.forecast.delivery["usable"].value / protocol.votes_per_pair)
    if is_screened(chosen):
        share, end = share_kept(chosen), "least" if protocol.selection == "closest" else "most"
        yield Step(
            "Screen the pairs",
            f"Score both responses of about {counted(pairs / share, 'pair')} with your own model, and put the "
            f"{share:.0%} whose scores differ {end} in pairs.csv. The forecast takes those scores to put "
            f"{screen_accuracy(chosen):.0%} of all pairs in their true order, with no bias of their own, and counts no "
            "cost for them or for the spare pairs.",
        )
    elif is_live(chosen):
        yield Step(
            "Choose pairs as votes arrive",
            "The forecast takes each pair to be chosen from all the votes before it, which needs a tool of your own. "
            "With task sheets, choose each round's pairs from prefaudit rank, and expect less.",
        )
    elif protocol.selection == "round_robin":
        yield Step(
            "Balance the pairs",
            f"Put about {counted(pairs, 'pair')} in pairs.csv, in which every two items meet equally often.",
        )
    if test := protocol.qualification:
        yield Step(
            "Test people",
            f"Give each person {counted(test.tasks, 'gold pair')} that are not on the sheets, and seat those who get "
            f"{test.pass_mark:.0%} right, with a tie as half.",
        )


def _first_round(plan: Plan) -> Step:
    chosen, protocol, spending = plan.chosen, plan.chosen.protocol, plan.spending
    words, command = ["Hand out one seat's sheet to each person."], "prefaudit design pairs.csv --scenario plan.yaml"
    if chosen.form.grades > 1:
        words.append(f"The sheets have the scale of {chosen.form.scale} points.")
    if protocol.gold:
        gold = _gold_pairs(chosen, plan.forecast.delivery["delivered"].value)
        words.append(f"gold.csv needs {counted(gold, 'gold pair')} or more, since nobody is shown one twice.")
        command += " --gold gold.csv" + f" --set protocol.gold_pairs={gold}" * (gold > protocol.gold_pairs)
    held = {"the second round": spending.second_round, "tests and work that is done again": spending.reserve}
    if kept := [f"{money(amount)} for {use}" for use, amount in held.items() if amount]:
        words.append(f"Hold back {listed(kept)}.")
        command += f" --set protocol.budget={_amount(spending.first_round)}"
    return Step("Write the sheets", " ".join(words), command)


def _after(plan: Plan) -> Iterator[Step]:
    protocol = plan.chosen.protocol
    if protocol.removal and (rules := [rule.words for rule in rules_of(plan.chosen) if rule.choice == "firing"]):
        redo = ", and have their finished tasks done again" * (protocol.removal.their_work == "redo")
        yield Step(
            "Apply the firing rule",
            f"Audit the answers every day, and look in annotators.csv for anyone who is {listed(rules, joiner='or')}. "
            f"Give the rest of their seat to someone else{redo}. The forecast checks after every vote, so with a daily "
            "check a careless person works for longer.",
            "prefaudit audit answers/",
        )
    if protocol.extra_votes:
        yield Step(
            "Audit the first round",
            "When all its answers are in, the audit lists the pairs most worth another vote in review.csv.",
            "prefaudit audit answers/",
        )
        yield Step(
            "Write the second round",
            f"The forecast gives {counted(protocol.extra_votes, 'more vote')} to each pair whose votes disagree. The "
            "sheets take the pairs of review.csv in their place, as far as the money goes.",
            f"prefaudit design prefaudit-out/review.csv --scenario plan.yaml --out round-2 "
            f"--set protocol.votes_per_pair={protocol.extra_votes} --set protocol.extra_votes=0 "
            f"--set protocol.budget={_amount(plan.spending.second_round)}" + " --gold gold.csv" * bool(protocol.gold),
        )


def _gold_pairs(scenario: Scenario, votes: float) -> int:
    seats = max(1, sum(group.size for group in scenario.annotators))
    for_rules = [rule.gold_votes for rule in rules_of(scenario) if rule.choice == "firing"]
    return max([math.ceil(scenario.protocol.gold * votes / seats), *for_rules])


def _amount(amount: float) -> str:
    return f"{math.floor(100 * amount) / 100:.2f}".removesuffix(".00")
