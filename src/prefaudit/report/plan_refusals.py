"""What a plan did not recommend, and why, in sentences."""

from collections import defaultdict

from prefaudit.numerals import decimal, plain, with_unit
from prefaudit.studies.plan.planning import Plan
from prefaudit.studies.plan.rules import Refusal, Rule
from prefaudit.studies.plan.screening import screen_accuracy
from prefaudit.studies.plan.search import Tried
from prefaudit.studies.plan.unknowns import GOLD_GAP, SCREENING_NOISE, Doubt, PaidTime
from prefaudit.text import counted

_KNOW_YOUR_GOLD = f"Put gold in a pilot and fit that, or give its gap in quality with --set {GOLD_GAP}=VALUE."


def _people(number: float, kind: str) -> str:
    return with_unit(decimal(number, 2), f"{kind} person", f"{kind} people")


def remark(tried: Tried) -> str:
    """For the table of what was tried."""
    if tried.refusal:
        return f"Refused: {tried.refusal.reason}"
    if tried.need:
        return f"Not kept: it takes {tried.need}"
    if tried.doubt:
        return f"Not kept: {_in_doubt(tried.doubt)}"
    return "Kept" if tried.is_kept else "" if tried.gain else "Some campaigns could not be completed"


def refusals(plan: Plan) -> list[str]:
    notes = [
        f"Your {_name(each.rule)} is dropped: {_why(each, plan)}. To hold it, use --keep {each.rule.choice}."
        for each in plan.dropped
    ]
    refused = [each.refusal for each in plan.tried if each.refusal]
    notes += [
        f"A {_name(each.rule)}, with {each.rule.gold_share:.0%} gold, is refused: {_why(each, plan)}."
        for each in dict.fromkeys(refused)
        if each.reason != "unmeasured gold"
    ]
    if any(each.reason == "unmeasured gold" for each in refused):
        notes.append(f"No new firing rule was considered: {_unmeasured(plan)}. {_KNOW_YOUR_GOLD}")
    if notes:
        notes.append("To have refused rules considered anyway, use --any-rule.")
    return notes + _out_of_reach(plan) + _withheld(plan)


def objections(plan: Plan) -> list[str]:
    return [f"The {_name(each.rule)} would be refused by default: {_why(each, plan)}." for each in plan.objections]


def _name(rule: Rule) -> str:
    return f"{'firing rule' if rule.choice == 'firing' else 'qualification test'} “{rule.words}”"


def _why(refusal: Refusal, plan: Plan) -> str:
    where = "with the plan's other choices, " * refusal.is_late
    if doubt := refusal.doubt:
        where = f"with {doubt.assumed.key} at {plain(doubt.at)}, which the pilot allows, "
    if refusal.reason == "unmeasured gold":
        return _unmeasured(plan)
    if refusal.reason == "too few gold pairs":
        pairs = counted(plan.start.protocol.gold_pairs, "gold pair")
        return f"it takes {counted(refusal.rule.gold_votes, 'gold vote')} from a person, and there are only {pairs}"
    if refusal.honest is None or refusal.careless is None:
        return f"{where}it leaves too few people to finish most campaigns"
    close = "" if refusal.honest > refusal.careless else ", which is too close to call it fair"
    honest, careless = _people(refusal.honest, "honest"), _people(refusal.careless, "careless")
    return f"{where}it removes {honest} for {careless} in an average campaign{close}"


def _unmeasured(plan: Plan) -> str:
    lack = "the pilot had too little gold to show" if plan.uncertain else "the scenario has no gold to show"
    return f"{lack} how often honest people would fail yours"


def _out_of_reach(plan: Plan) -> list[str]:
    how = {
        "a screening model": "a screening model and twice the pairs, and the gain assumes that the model's scores put "
        f"{screen_accuracy(plan.chosen):.0%} of pairs in their true order. If you have one, give its error with "
        f"--set {SCREENING_NOISE}=VALUE, where 1 is that assumption",
        "live selection": "a tool that chooses each pair from all the votes so far, which task sheets cannot do. "
        "If you have one, add --set protocol.selection=greedy",
    }
    return [
        f"“{each.change}” gains {each.gain.in_words}, but is not recommended. It takes {how[each.need]}."
        for each in plan.tried
        if each.need and each.gain
    ]


def _in_doubt(doubt: Doubt) -> str:
    assumed = doubt.assumed
    paid = ", if that time is paid for" * isinstance(assumed, PaidTime)
    stated, other = plain(assumed.value), plain(doubt.at)
    return f"it gains with {assumed.key} at the assumed {stated}, and shows no gain at {other}{paid}"


def _withheld(plan: Plan) -> list[str]:
    """One note for each value that changes hang on."""
    by_value: defaultdict[str, list[tuple[str, Doubt]]] = defaultdict(list)
    for each in plan.tried:
        if each.doubt:
            by_value[each.doubt.assumed.key].append((each.change, each.doubt))
    return [
        f"“{change}” is not recommended: {_in_doubt(doubt)}. To settle it takes {doubt.assumed.remedy}. "
        f"If you know the value, {doubt.assumed.how_to_give}."
        for (change, doubt), *_ in by_value.values()
    ]
