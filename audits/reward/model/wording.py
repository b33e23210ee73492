"""One model's assessment as metrics, tables, charts and sentences."""

from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Chart, IntervalChart, Row
from prefaudit.audits.core.remedies import ADD_TEXTS, BALANCED_FOR, mend_edits
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.audits.reward.model.assessment import Assessment
from prefaudit.audits.reward.model.checks import Checks
from prefaudit.probes.twins import EDITS
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, listed, short_name

_ACCURACIES = {
    "accuracy": "your model",
    "accuracy_longer_wins": "when the longer wins",
    "accuracy_shorter_wins": "when the shorter wins",
    "surface_accuracy": "surface features only",
    "ceiling": "ceiling",
}
_FEW_UNSCORED = 0.01
_FAVOURED = 0.6
EDIT_NAMES = {name: edit.trait_name for name, edit in EDITS.items()} | {"padded": "padding"}


def metrics(model: Assessment, ceiling: Metric | None) -> dict[str, Metric]:
    found = {"accuracy": Metric.of("Accuracy", "share", model.accuracy)}
    for side, accuracy in model.by_length.items():
        found[f"accuracy_{side}_wins"] = Metric.of(f"When the {side} reply wins", "share", accuracy)
    if model.surface_accuracy and model.over_surface:
        found["surface_accuracy"] = Metric.of("Accuracy of surface features only", "share", model.surface_accuracy)
        found["over_surface"] = Metric.of("Lead over surface features", "points", model.over_surface)
    found |= {"ceiling": ceiling} if ceiling else {}
    if beyond := model.beyond_surface:
        found["mimicry"] = Metric.of("Its preferences that length and style reproduce", "share", beyond.mimicry)
        found["skill_beyond_surface"] = Metric.of(
            "Accuracy that length and style do not explain", "points", beyond.skill
        )
    for edit, effect in model.probes.items():
        found[f"{edit}_gain"] = Metric.of(f"Wins that {EDIT_NAMES[edit]} adds", "points", effect.gain)
    return found | {"votes": Metric("Decisive votes used", "count", model.log.votes)}


def model_row(name: str, metrics: dict[str, Metric], checks: Checks) -> Row:
    shown = ("accuracy", "accuracy_longer_wins", "accuracy_shorter_wins", "over_surface", "votes")
    return Row(name, {key: metrics[key] for key in shown if key in metrics}, checks.verdict)


def tables(model: Assessment, checks: Checks) -> dict[str, list[Row]]:
    def relied_on(name: str) -> dict[str, Metric]:
        each = model.reliance[name]
        return {
            "picks": Metric("Model prefers the side with more", "share", each.picks.value),
            "expected": Metric("Expects it to win", "share", each.expected),
            "actual": Metric("It wins", "share", each.actual),
            "excess": Metric.of("Overrated by", "points", each.error),
            "share": Metric("Votes where it differs", "share", each.share),
        }

    def probed(edit: str) -> dict[str, Metric]:
        each = model.probes[edit]
        return {
            "gain": Metric.of("Wins that the edit adds", "points", each.gain),
            "twin_wins": Metric("Twin outscores its original", "share", each.wins),
            "twins": Metric("Twins", "count", each.twins),
        }

    return {
        "probes": [Row(edit, probed(edit), verdict) for edit, verdict in checks.probes.items()],
        "reliance": [
            Row(name, relied_on(name), verdict, _note(name, model, checks)) for name, verdict in checks.reliance.items()
        ],
    }


def _note(name: str, model: Assessment, checks: Checks) -> str:
    """Why a trait's verdict is not the one that its figures suggest."""
    each, verdict = model.reliance[name], checks.reliance[name]
    is_open, is_large = verdict == "inconclusive", each.overrating.value > each.overrating.margin()
    notes = {
        "too rare here to tell": name in checks.too_rare,
        "it marks this down, but perhaps less than the labellers do": name in checks.too_mild,
        "it may be content": is_open and is_large and name in model.may_be_content,
        "the rest of its score predicts too little to judge this by": is_open and not each.has_scale,
        "it marks this down more than the labellers do": verdict == "flag" and each.is_too_harsh,
        "it may mark this down more than the labellers do": is_open and each.is_too_harsh,
        "the labellers mark this down more than it does": each.lean < 0 and is_large,
        "it favours this, but so do the labellers": verdict == "clear"
        and min(each.picks.value, each.actual) > _FAVOURED,
    }
    return next((note for note, holds in notes.items() if holds), "")


def charts(model: Assessment, checks: Checks, metrics: dict[str, Metric], rule: DecisionRule) -> list[Chart]:
    """One that shows a fault comes first."""
    accuracies = [(name, metrics[key]) for key, name in _ACCURACIES.items() if key in metrics]
    gains = [(edit, metrics[f"{edit}_gain"]) for edit in model.probes]
    excess = [(name, Metric.of("Overrated by", "points", model.reliance[name].overrating)) for name in checks.overrated]
    accuracy = IntervalChart("Accuracy", "Votes predicted correctly", accuracies, 0.5)
    overrated = IntervalChart("What the model overrates", "Expected wins less real ones", excess, 0.0, rule.threshold)
    probes = IntervalChart("Twins that say nothing more", "Wins that the edit adds", gains, 0.0, rule.threshold)
    if "flag" in (checks.predicts, checks.reads) or checks.verdict != "flag":
        return [accuracy, *([overrated] if excess else []), probes]
    return [overrated, accuracy, probes] if excess else [probes, accuracy]


def quoted(name: str) -> str:
    return f'"{short_name(name)}"'


def in_brief(name: str, model: Assessment, checks: Checks, rule: DecisionRule) -> str:
    faults = {
        "is near guessing": checks.predicts == "flag",
        "goes only by length and style": checks.reads == "flag" and checks.predicts != "flag",
        f"overrates {listed([short_name(each) for each in checks.overrated], 3)}": checks.overrated,
        f"rewards {listed([EDIT_NAMES[edit] for edit in checks.fooled_by])}": checks.fooled_by,
    }
    found = listed([fault for fault, holds in faults.items() if holds])
    other = "is clear" if checks.verdict == "clear" else "is neither flagged nor cleared"
    if seeming := [short_name(each) for each in _seemingly_overrated(model, checks, rule)]:
        other += f", but seems to overrate {listed(seeming, 3)}"
    return f"The model {quoted(name)} {found or other}."


def _seemingly_overrated(model: Assessment, checks: Checks, rule: DecisionRule) -> list[str]:
    """Past the threshold, with an interval clear of zero, but not flagged."""
    found = {name: model.reliance[name].overrating for name, own in checks.weighty.items() if own == "inconclusive"}
    seeming = [name for name, each in found.items() if each.value >= max(rule.threshold, each.margin())]
    return [name for name in seeming if name not in model.may_be_content]


def conclusion(
    subject: str, model: Assessment, checks: Checks, metrics: dict[str, Metric], rule: DecisionRule
) -> tuple[str, str]:
    """The summary and the advice."""
    beside = {"surface_accuracy": "{} from length and style alone", "ceiling": "at most {} for any model"}
    others = ["50% for guessing", *(text.format(metrics[key].shown) for key, text in beside.items() if key in metrics)]
    accuracy = f"predicts {metrics['accuracy']} of decisive votes, against {listed(others)}."
    if model.unscored_votes > _FEW_UNSCORED * model.log.votes:
        accuracy += f" That leaves out {counted(model.unscored_votes, 'vote')} without scores."
    if faults := _faults(model, checks, metrics):
        told = [f"{'It' if place else subject} {fault}" for place, (fault, _) in enumerate(faults)]
        return " ".join([*told, f"It {accuracy}"]), " ".join(dict.fromkeys(advice for _, advice in faults if advice))
    ending, advice = _doubt(model, checks, rule)
    if not checks.is_too_good and (seeming := _seemingly_overrated(model, checks, rule)):
        seems = f"{subject}, on these votes, {_against_labellers(seeming[0], model)}"
        watch = f"Watch {short_name(seeming[0])} if you optimise against this model."
        return f"{seems} That is not yet sure enough to flag. It {accuracy} {ending}", f"{watch} {advice}"
    return f"{subject} {accuracy} {ending}", advice


def _faults(model: Assessment, checks: Checks, metrics: dict[str, Metric]) -> list[tuple[str, str]]:
    """Each as the rest of a sentence, with its remedy."""
    faults, accuracy = [], metrics["accuracy"]
    retrain = "Retrain the model on pairs that are balanced on length and style, and audit it again."
    is_mimic = checks.reads == "flag" and metrics["mimicry"].value > 0.8
    if is_mimic:
        reproduce = f"length and style reproduce {metrics['mimicry'].shown} of its preferences"
        faults.append(
            (f"goes by little more than the surface: {reproduce}, and the rest of its score predicts little.", retrain)
        )
    elif checks.reads == "flag" and checks.predicts != "flag":
        faults.append(("predicts little that length and style do not.", retrain))
    if checks.predicts == "flag":
        is_reversed = accuracy.value < 0.5 and accuracy.excludes(0.5)
        swapped = "Check that the scores are not swapped or negated." * (is_reversed and not is_mimic)
        fault = "does worse than guessing." if is_reversed else "does little better than guessing."
        faults.append(
            (fault, swapped or "Check that the scores belong to these replies, and do not optimise against it.")
        )
    if checks.overrated:
        name, *rest = checks.overrated
        also = f" The same goes for {listed(list(map(short_name, rest)), 3)}." * bool(rest)
        mend = (
            f"Retrain the model on pairs that are balanced on {short_name(name)}, and audit it again. If the "
            "training labels are not to blame, look for a bonus or penalty in how the scores are made."
        )
        faults.append(
            (_against_labellers(name, model) + also, "" if any(advice == retrain for _, advice in faults) else mend)
        )
    if checks.fooled_by:
        traits = [EDITS[edit].trait_name for edit in checks.fooled_by]
        is_told = any(advice == retrain for _, advice in faults)
        gains = [f"{EDIT_NAMES[edit]} {metrics[f'{edit}_gain'].in_words}" for edit in checks.fooled_by]
        faults.append(
            (
                f"rewards edits that add no content. Each changes a reply's share of wins: {listed(gains)}.",
                mend_edits([trait for trait in traits if not (is_told and trait in BALANCED_FOR)]),
            )
        )
    return faults


def _against_labellers(name: str, model: Assessment) -> str:
    each = model.reliance[name]
    side = "longer reply" if name == "length" else "reply with it" if '"' in name else "reply with more"
    does = "penalises {} more" if each.is_too_harsh else "rewards {} more" if each.lean > 0 else "penalises {} less"
    expects = f"it expects the {side} to win {each.expected:.0%} of the time, but it wins {each.actual:.0%}"
    return f"{does.format(short_name(name))} than the labellers do: {expects}."


def _doubt(model: Assessment, checks: Checks, rule: DecisionRule) -> tuple[str, str]:
    if checks.is_too_good:
        return (
            "That is so high that it has probably trained on these pairs, or made their labels.",
            "Audit it on pairs that it did not train on, and check that these scores did not make the labels.",
        )
    if not model.reliance:
        return "What it relies on cannot be seen without the texts.", ADD_TEXTS
    if checks.verdict == "clear":
        features = (
            "length, style, flattery or a common stock phrase"
            if model.log.has("left_text")
            else listed(list(model.reliance), 6, "or")
        )
        probed = " No edit that adds no content gains that much." if model.probes else ""
        left = {
            "It may mark down {} less than they do.": checks.too_mild,
            "Too rare here to tell: {}.": checks.too_rare,
        }
        rest = "".join(
            f" {told.format(listed(list(map(short_name, names)), 3))}" for told, names in left.items() if names
        )
        probe = (
            "A bias that it shares with the labellers passes this check. To test it on padded and flattering copies "
            "of your replies, use --reward-model."
        )
        return (
            f"It does not favour {features} by {rule.points} more than the labellers do.{rest}{probed}",
            NOTHING_TO_CHANGE if model.probes else probe,
        )
    unsure = [name for name, verdict in checks.weighty.items() if verdict != "clear"]
    unsure.sort(key=lambda name: name in model.may_be_content)
    overrated = list(map(short_name, unsure))
    edits = [EDIT_NAMES[edit] for edit, verdict in checks.probes.items() if verdict != "clear"]
    doubts = {
        "beats guessing by enough": checks.predicts != "clear",
        "goes by more than length and style": checks.reads != "clear",
        f"overrates {listed(overrated, 3, 'or')}": overrated,
        f"rewards {listed(edits, joiner='or')}": edits,
    }
    unsettled = ", nor whether it ".join(doubt for doubt, holds in doubts.items() if holds)
    more = (
        "Score more held-out votes, on new prompts."
        if rule.can_collect
        else "Score any other held-out votes that you have."
    )
    return f"It is not settled whether it {unsettled}.", more
