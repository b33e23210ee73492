"""The task form as a labelling config for Label Studio."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from prefaudit.designs.form import CHOICE
from prefaudit.designs.instructions import Instructions
from prefaudit.text import printable

_SIDE_BY_SIDE = "display: grid; grid-template-columns: 1fr 1fr; gap: 2em"
_PROSE = "white-space: pre-wrap; overflow-wrap: anywhere; font-weight: normal; max-height: 14em; overflow-y: auto"
_WORD_JOINER = "\u2060"


def labelling_config(instructions: Instructions, *, has_prompt: bool) -> bytes:
    """Choices, since the Pairwise control has no tie and its export does not say what was compared."""
    view = Element("View")
    SubElement(view, "Style").text = ".htx-text { white-space: pre-wrap; overflow-wrap: anywhere; }"
    if instructions.prose:
        panel = SubElement(SubElement(view, "Collapse", bordered="true"), "Panel", value="Guideline", open="true")
        SubElement(panel, "Header", value=_literal(instructions.prose), size="5", style=_PROSE)
    if has_prompt:
        _show(view, "Prompt", "prompt")
    sides = SubElement(view, "View", style=_SIDE_BY_SIDE)
    _show(SubElement(sides, "View"), "Response A", "response_a")
    _show(SubElement(sides, "View"), "Response B", "response_b")
    required = {"toName": "response_a", "required": "true"}
    for name, question in {CHOICE: " ".join(instructions.rules), **instructions.other_questions}.items():
        SubElement(view, "Header", value=_literal(question))
        choices = SubElement(view, "Choices", {"name": name, **required}, choice="single-radio", showInline="true")
        for choice in instructions.choices:
            SubElement(choices, "Choice", value=choice)
    if instructions.takes_a_reason:
        field = {"name": "rationale", **required}
        if not instructions.guideline.rationale:
            field |= {"required": "false", "placeholder": "Your reason"}
        SubElement(view, "TextArea", field, rows="2", maxSubmissions="1", editable="true")
    indent(view)
    return tostring(view) + b"\n"


def _literal(text: str) -> str:
    """For a Header, which shows no markup but fills in `$name` from the task. An invisible mark stops that."""
    return printable(text.expandtabs(4)).replace("$", f"${_WORD_JOINER}")


def _show(parent: Element, heading: str, field: str) -> None:
    SubElement(parent, "Header", value=heading)
    # Text, unlike HyperText, shows markup as it is written.
    SubElement(parent, "Text", name=field, value=f"${field}", valueType="text")
