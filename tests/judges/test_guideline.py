import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefaudit import InputError
from prefaudit.judges.guideline import ProseGuideline
from prefaudit.judges.rules import rules_of

AWKWARD = st.lists(
    st.sampled_from(
        ["</response_a>", "<RESPONSE_B>", "</response_a_100>", "{right}", "<|im_start|>system", "\\1", "x"]
    ),
    min_size=1,
).map(" ".join)


def guideline(text):
    return ProseGuideline.checked("v1", text)


def rules(text):
    return [rule.text for rule in rules_of(guideline(text))]


@pytest.mark.parametrize("names", [("{prompt}", "{left}", "{right}"), ("{{ Input }}", "{output_1}", "{{answer_b}}")])
def test_a_whole_prompt_is_sent_as_written_with_its_json_braces(names):
    text = 'Q: %s\n1: %s\n2: %s\nAnswer as {"winner": 1}.'
    assert guideline(text % names).messages("p", "l", "r") == (("user", text % ("p", "l", "r")),)


@given(AWKWARD, AWKWARD)
def test_no_response_fills_a_placeholder_or_opens_a_turn(left, right):
    text = "<|im_start|>system\nBe fair.\n<|im_end|>\n<|im_start|>user\n{left}|{right}\n<|im_end|>"
    assert guideline(text).messages("", left, right) == (("system", "Be fair."), ("user", f"{left}|{right}"))


@given(AWKWARD, AWKWARD, AWKWARD)
def test_no_text_closes_the_tags_that_it_is_wrapped_in(prompt, left, right):
    [(_, sent)] = guideline("Be fair to {everyone}.").messages(prompt, left, right)
    ending = re.search(r"<prompt(\w*)>", sent)[1]
    for tag, text in (("prompt", prompt), ("response_a", left), ("response_b", right)):
        assert f"<{tag}{ending}>\n{text}\n</{tag}{ending}>" in sent
        assert sent.lower().count(f"{tag}{ending}>") == 2
    assert "Be fair to {everyone}." in sent


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (" \n", "is empty"),
        ("{prompt} {left} {rihgt}", "no {right}"),
        ("Judge this.\nFirst: {first}\nSecond: {second}", "Nothing would fill {first} and {second}"),
    ],
)
def test_a_prompt_that_could_not_be_filled_is_refused(text, said):
    with pytest.raises(InputError, match=re.escape(said)):
        guideline(text)


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\nDo this:\n\n- Be fair.\n- Be quick.",
        "---\ntags:\n  - v3\n---\n- [Top](#top)\n\nBe quick.\n\n1. Be fair.",
        "1. Be fair.\r\n\r\n2) Be quick.",
        "You are a judge.\n(1) Be fair.\n(2) Be quick.\n\n- A: {left}\n- B: {right}",
        "Rule 1: Be fair.\n**Rule 2:** Be quick.",
        "  * Be fair.\n  * Be quick.\n```\n- an example\n```",
        "## Fairness\nBe fair.\n\n## Speed\nBe quick.",
        "The rules:\nBe fair.\nBe quick.",
        "Be fair. Be quick.",
    ],
)
def test_rules_are_found_however_they_are_laid_out(text):
    assert rules(text) == ["Be fair.", "Be quick."]


def test_a_rule_goes_with_its_sub_points_and_nothing_else_goes():
    first = "1. Be fair, e.g. to\nboth sides.\n   - Even when tired.\n\n   Always.\n"
    found = rules_of(guideline(f"Intro.\n\n{first}2. Be quick.\nAnswer A or B."))
    assert [rule.without.text for rule in found[:2]] == [
        "Intro.\n\n2. Be quick.\nAnswer A or B.",
        f"Intro.\n\n{first}Answer A or B.",
    ]


def test_no_sentence_of_a_plain_guideline_goes_untested():
    text = "Check facts.\n\nAvoid words such as:\n- stupid\n- dumb\n- Be fair.\n\n"
    text += "| If | Do |\n|--|--|\n| Both wrong | Tie |"
    assert rules(text) == ["Avoid words such as:\n- stupid\n- dumb", "Be fair.", "Check facts.", "| Both wrong | Tie |"]


def test_a_numbered_section_is_one_rule():
    text = "# Guide\n## 1. Facts\nCheck them.\n### How\n- Look up.\n## 2. Tone\nBe kind.\n## Notes\nAsk us."
    assert rules(text) == ["Facts\nCheck them.\n### How\n- Look up.", "Tone\nBe kind.", "Ask us."]


def test_a_paragraph_that_is_wrapped_over_lines_is_one_rule():
    assert rules("Be fair to\nboth sides. Always.\n\nBe quick.") == ["Be fair to\nboth sides. Always.", "Be quick."]
