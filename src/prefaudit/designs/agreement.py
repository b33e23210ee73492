"""Bringing an arm's form into line with its guideline. What the user set is never overruled: that is an error."""

from collections.abc import Iterator
from dataclasses import replace

from prefaudit.designs.form import BOTH_BAD, SKIP, TIE
from prefaudit.designs.instructions import Instructions
from prefaudit.designs.prose import Prose
from prefaudit.errors import InputError
from prefaudit.numerals import duration
from prefaudit.text import excerpt

_MOST_POINTS = 7


def agreed(name: str, given: Instructions) -> tuple[Instructions, list[str]]:
    """With notes on what was changed, and on what may still be at odds."""
    who = f"The guideline '{excerpt(name)}'"
    if not given.prose:
        if given.guideline.ties == "encourage" and not given.offers_tie:
            raise InputError(f"{who} encourages ties, and an even scale has none. Change its ties, or form.scale.")
        return given, []
    prose, notes = Prose.of(given.prose), []

    def says(sentence: str) -> str:
        return f"{who} says '{excerpt(sentence, 160)}'"

    for sentence, problem in _conflicts(prose, given):
        raise InputError(
            f"{says(sentence)}, and {problem}, or reword it. An example in double quotation marks is passed over."
        )
    if (ban := prose.bans("tie")) and given.offers_tie:
        if mention := prose.may_allow_ties():
            notes.append(
                f"{says(ban)}, but also '{excerpt(mention, 160)}', so the form keeps {TIE}. For a form without it, add "
                "--set guideline.ties=forbid."
            )
        else:
            given = replace(given, guideline=given.guideline.model_copy(update={"ties": "forbid"}))
            notes.append(f"{says(ban)}, so its form has no {TIE}.")
    for answer, label in (("both_bad", BOTH_BAD), ("skip", SKIP)):
        if (offer := prose.offers(answer)) and not getattr(given.form, answer):
            given = replace(given, form=given.form.model_copy(update={answer: True}))
            notes.append(f"{says(offer)}, so its form has {label}.")
    if numbered := next((sentence for _, is_numbered, sentence in prose.scales() if is_numbered), ""):
        notes.append(f"{says(numbered)}. The form names its points in words, and a typed number needs a --label.")
    if (request := prose.asks_for_a_reason()) and not given.guideline.rationale:
        given = replace(given, invites_a_reason=True)
        if (always := prose.always_asks_for_a_reason()) and "rationale" not in given.guideline.model_fields_set:
            given = replace(given, guideline=given.guideline.model_copy(update={"rationale": True}))
            seconds = duration(given.guideline.assumptions.rationale_seconds)
            notes.append(f"{says(always)}, so its form requires a reason, which is taken to add {seconds} to a task.")
        else:
            notes.append(f"{says(request)}, so its form has a field for a reason, which may be left empty.")
    elif not given.guideline.rationale and (mention := prose.may_ask_for_a_reason()):
        notes.append(
            f"{says(mention)}, and its form has no field for a reason. If it needs one, add a sentence such as "
            "'Write a reason for each choice.'"
        )
    if given.own_rules or given.guideline.ties in ("discourage", "encourage"):
        notes.append(f"{who} takes the place of the scenario's advice on priority, length and ties.")
    return given, notes


def _conflicts(prose: Prose, given: Instructions) -> Iterator[tuple[str, str]]:
    """Each sentence that the form cannot follow, with the reason and what to set."""
    form, scales = given.form, list(prose.scales())
    # A guideline may count "both bad" among its points, and has no tie to count if it bans one.
    has_tie = given.offers_tie and not prose.bans("tie")
    points = 2 * len(form.grades) + has_tie
    if scales and not {count for count, _, _ in scales} & {form.scale, points, points + form.both_bad}:
        count, _, sentence = scales[0]
        fix = f"Add --set form.scale={count}" if 2 <= count <= _MOST_POINTS else "Hand that part out separately"
        yield sentence, f"the form has {form.scale} points. {fix}"
    if not form.is_graded and (sentence := prose.lists_grades()):
        yield sentence, "the form has no grades. Add --set form.scale=5 or 7"
    if not given.offers_tie and not prose.bans("tie") and (sentence := prose.offers("tie")):
        yield sentence, f"the form has no {TIE}. Use an odd form.scale without guideline.ties=forbid"
    for answer in ("both_bad", "skip"):
        if getattr(form, answer) and not prose.offers(answer) and (sentence := prose.bans(answer)):
            yield sentence, f"the form offers that answer. Add --set form.{answer}=false"
