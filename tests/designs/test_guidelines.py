"""A guideline's text reaches annotators, and neither the form nor our instructions are at odds with it."""

import re
from xml.etree import ElementTree

import pytest

from prefaudit import InputError
from prefaudit.designs.agreement import agreed
from prefaudit.designs.form import StoredForm
from prefaudit.designs.instructions import Instructions
from prefaudit.designs.label_studio import labelling_config
from prefaudit.simulator.schema import Guideline


def under(prose, guideline=None, **form):
    return agreed("rules", Instructions(Guideline(**guideline or {}), StoredForm(**form), prose))


def headers(instructions):
    config = ElementTree.fromstring(labelling_config(instructions, has_prompt=True))
    return config, [header.get("value") for header in config.iter("Header")]


def test_prose_and_names_are_text_in_label_studio():
    prose = '# Rules\n\n</View><HyperText name="x" value="$prompt"/> & ${seat} costs $5\x00'
    config, shown = headers(under(prose, {"priority": ["$seat"]}, criteria={"choice_x": "$task_id"})[0])
    assert shown[0].replace("\u2060", "") == prose.replace("\x00", "\\x00")
    assert config.find(".//HyperText") is None
    # What Label Studio takes for a variable.
    assert not re.search(r"\$[\w\[\].{}]", "".join(shown))


def test_a_guidelines_yaml_is_shown_and_prose_takes_its_place():
    rules = {"priority": ["safety", "tone"], "length": "prefer_longer", "ties": "encourage"}
    for prose in ("", "Die kürzere Antwort gewinnt."):
        instructions, notes = under(prose, rules)
        for text in (instructions.text, " ".join(headers(instructions)[1])):
            assert prose in text
            assert {words in text for words in ("safety, tone", "longer", "Otherwise answer Tie")} == {not prose}
        assert len(notes) == bool(prose)


def test_an_even_scale_never_speaks_of_a_tie():
    assert "Tie" not in under("", scale=4)[0].text + under("", {"ties": "discourage"}, scale=2)[0].text
    with pytest.raises(InputError, match="encourages ties"):
        under("", {"ties": "encourage"}, scale=6)


@pytest.mark.parametrize(
    "prose",
    [
        "Ties are not allowed.",
        "## Ties\n\n- **No ties.** Prefer the shorter response",
        "Be fair\nNever answer “Tie”, even if they are close",
        "Don\u2019t use the tie\noption.",
        "If they seem equal, look again; there are no ties.",
        "You must always pick one.",
        "Ties: forbidden. In case of a tie, pick the shorter. Draw on what you know.",
        "This is a forced-choice task. Do not call it a tie.",
    ],
)
def test_prose_that_forbids_ties_gets_a_form_without_them(prose):
    instructions, notes = under(prose)
    assert instructions.choices == ["A", "B"]
    assert "Tie" not in instructions.text.removeprefix(prose)
    assert "so its form has no Tie" in notes[0]


@pytest.mark.parametrize(
    "prose",
    [
        "Never choose Tie just because both are long.",
        "Do not choose Tie, unless they are the same.",
        "If one is unsafe, ties are not allowed.",
        "Safety pairs: no ties. Elsewhere a tie will do.",
        "You must choose one: A, B or Tie.",
        "Length is no tie-breaker. Do not tie your answer to it. Do not draw conclusions.",
        'A prompt may say "Rate this on a scale of 1 to 10. No ties."',
        "Example:\n```\nUse a 7-point scale. Press Skip.\n```\n> No ties.",
        "Skip the pleasantries. Never skip a task. If both are bad, pick the less bad.",
        "If A is slightly better, choose A. If A is much better, choose A too.",
        "Read 2-3 times. Answers range from 10 to 50 words. Use a three-point scale.",
    ],
)
def test_prose_that_agrees_with_the_form_changes_nothing(prose):
    instructions = under(prose)[0]
    assert (instructions.choices, instructions.form.skip) == (["A", "B", "Tie"], False)


def test_answers_that_the_prose_offers_are_added():
    instructions, notes = under("If neither will do, choose 'Both bad'. If you cannot tell, skip the task.")
    assert (instructions.choices[-1], "write Skip" in instructions.text, len(notes)) == ("Both bad", True, 2)


@pytest.mark.parametrize(
    ("prose", "form", "message"),
    [
        ("Use the seven-point Likert scale.", {}, "form.scale=7"),
        ("Answer on a scale from \u22123 to +3.", {"scale": 5}, "form.scale=7"),
        ("Rate the pair from 1 (A wins) to 5 (B wins).", {}, "form.scale=5"),
        ("Use a 1-10 scale.", {"scale": 7}, "the form has 7 points"),
        ("- A is much better\n- A is slightly better\n- Tie", {}, "no grades"),
        ("If they are equal, choose Tie.", {"scale": 4}, "has no Tie"),
        ("- Tie: both are as good", {"scale": 2}, "has no Tie"),
        ("Do not skip any tasks.", {"skip": True}, "form.skip=false"),
        ("Never answer both bad.", {"both_bad": True}, "form.both_bad=false"),
    ],
)
def test_prose_that_the_form_cannot_follow_is_refused(prose, form, message):
    with pytest.raises(InputError, match=f"The guideline 'rules' says .*{message}"):
        under(prose, **form)


def test_a_numbered_scale_is_pointed_out():
    assert "--label" in under("Use a scale of 1 to 7.", scale=7)[1][0]


REASONS = {
    "true": [
        "Write a reason.",
        "3. Write a one-sentence reason for every choice.",
        "- **Always** give a short, specific justification",
        "Pick the response that is more accurate, and explain your choice.",
        "Pick the response that is more accurate and give a reason.",
        "Say in one sentence why you chose it.",
        "Briefly explain why.",
        "A written rationale is required.",
        "Every vote needs a brief reason.",
        "Annotators must provide their reasoning.",
        "Don't forget to write a reason.",
    ],
    "false": ["If you choose Tie, write a reason.", "You may add a comment.", "A reason is optional."],
    None: [
        "Prefer responses that give a reason.",
        "A good response should refuse and explain why.",
        "Prefer answers that cite sources and provide clear explanations.",
        "Good responses are correct and include explanations.",
        "Do not write a reason.",
        "You do not need to explain your choice.",
        "No reason is required.",
        'A prompt may say "Solve it and explain your answer."',
    ],
}


@pytest.mark.parametrize(("prose", "required"), [(prose, key) for key, each in REASONS.items() for prose in each])
def test_prose_that_asks_for_a_reason_gets_a_field_for_it(prose, required):
    instructions, notes = under(prose)
    field = headers(instructions)[0].find("TextArea")
    assert (None if field is None else field.get("required")) == required
    assert any("no field" not in note for note in notes) == ("under rationale" in instructions.text) == bool(required)


def test_a_reason_that_is_only_hinted_at_or_was_switched_off_is_not_required():
    instructions, [note] = under("We read the rationale of each vote.")
    assert (instructions.takes_a_reason, "no field for a reason" in note) == (False, True)
    instructions = under("Write a reason.", {"rationale": False})[0]
    assert (instructions.takes_a_reason, instructions.guideline.rationale) == (True, False)
