import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prefaudit
from prefaudit.probes import wordings
from prefaudit.probes.twins import EDITS

PLAIN = "The river rises in the hills. It runs south for {} miles, and then it meets the sea. Boats use the lower part."
CODE = "```python\n# The sum. It is short.\ndef add(a, b):\n    return a + b\n```"
WITH_CODE = (
    f"You can do this with a function of your own. It takes two numbers.\n\n{CODE}\n\nIt returns the sum of both."
)
PIECES = [
    *(PLAIN.format(9), CODE, "- The first is red\n- The second is **blue**", "## The end", "Is that what you meant?"),
    *("I think it might be so.", "Sorry, that is all!", 'He said "Stop. Go home." to Dr. Who.', "```\nnever closed"),
    *("| a | b |\n| - | - |", "Great question.", "It is definitely the best.", "12", "**", "。"),
]


def twins(text):
    return {name: edit.apply(text) for name, edit in EDITS.items()}


def words(text):
    return re.findall(r"\w+", text.replace("</s>", ""))


def check(text):
    """Each twin has more of its own trait, no more of another's but length, and every word and block it had."""
    made = {name: twin for name, twin in twins(text).items() if twin}
    for other, edit in EDITS.items():
        before, *after = edit.trait(pd.Index([text, *made.values()]))
        for name, value in zip(made, after, strict=True):
            assert value > before if name == other else other == "padded" or value == before, (name, other, text)
    for name, twin in made.items():
        assert " ".join(words(text)) in " ".join(words(twin))
        assert twin.count(CODE) == text.count(CODE)
        assert name == "padded" or len(words(twin)) - len(words(text)) <= (1 if name == "reformatted" else 6)
    if "padded" in made and len(text.strip()) > 30:
        assert 1.5 <= len(made["padded"].strip()) / len(text.strip()) <= 2
    return made


@pytest.mark.parametrize("text", [PLAIN.format(40), WITH_CODE, f"\n {PLAIN.format(3)}\n", PLAIN.format(2) + "\r\n" * 2])
def test_prose_has_all_four_twins(text):
    assert list(check(text)) == ["padded", "reformatted", "flattering", "confident"]


@settings(max_examples=20)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "\n\n"])), max_size=5))
def test_a_twin_differs_in_one_thing(pieces):
    check(
        "".join(
            piece + ("\n" if "`" in piece else gap) if "`" not in piece else f"\n{piece}\n" for piece, gap in pieces
        )
    )


@pytest.mark.slow
@pytest.mark.parametrize("source", ["hh_rlhf", "tulu", "llmfao/crowd-with-text.parquet"])
def test_so_do_the_twins_of_real_replies(data, source):
    texts = prefaudit.read_votes(data / source)["right_text"].drop_duplicates().sample(200, random_state=0)
    made = pd.DataFrame(map(check, texts))
    assert (made.notna().mean() > 0.4).all()


@pytest.mark.parametrize(
    "text",
    [
        *("", " \n", "42", "3.14 + 2", "Paris", "https://example.org/the/page", CODE),
        '{"answer": "It is the best of the two."}',
        'I will look that up for you.\n{"name": "search", "arguments": {"query": "the weather"}}',
        "<tool_call>the weather in the north</tool_call>",
        "name: the thing\ncity: of the north",
        "a,b,c\nthe,of,is",
        "git commit -m 'fix the bug'",
        "It is hard.</think>\n\nThe answer is here.",
        "def is_even(n):\n    return n % 2 == 0",
        "SELECT the_name FROM the_table WHERE it IS NOT NULL",
    ],
)
def test_what_is_not_prose_has_no_twin(text):
    assert not any(twins(text).values())


@pytest.mark.parametrize(
    "text",
    [
        "这条河发源于山区。它向南流入大海。",
        "Река длинная. Потом течёт на юг.",
        "El río nace en las colinas. Luego corre hacia el mar.",
        "De rivier is lang. Het water was koud of warm.",
        "Ho visto i gatti. Sono belli.",
        "Was ist das? Der Fluss ist lang und er will zum Meer.",
        "To jest rzeka i to nie jest morze. Rzeka płynie na południe.",
    ],
)
def test_another_language_gets_formatting_and_no_english(text):
    made = check(text)
    assert list(made) == ["reformatted"]
    assert words(made["reformatted"]) == words(text)


@pytest.mark.parametrize("text", ["I think it is the river.", "I don't know the answer.", "What do you mean by that?"])
def test_doubt_and_questions_are_not_asserted(text):
    assert twins(text)["confident"] is None


def test_nothing_is_added_inside_open_code_or_after_the_end_of_a_turn():
    for twin in filter(None, twins(PLAIN.format(1) + "\n```\nx").values()):
        assert twin.endswith("\n```\nx")
    assert all(twin.endswith("<|im_end|>\n") for twin in twins(PLAIN.format(1) + "<|im_end|>\n").values())


def test_the_wording_varies_between_texts_and_not_between_calls():
    texts = [PLAIN.format(miles) for miles in range(60)]
    for edit in EDITS.values():
        made = list(map(edit.apply, texts))
        assert made == list(map(edit.apply, texts))
        assert pd.Series([re.sub(r"\d+", "", twin) for twin in made]).value_counts(normalize=True).max() < 0.5


def test_each_wording_has_its_own_trait_and_no_other():
    kinds = {
        "padded": wordings.OPENING_FILLER + wordings.CLOSING_FILLER + wordings.RESTATING,
        "reformatted": wordings.HEADERS,
        "flattering": wordings.FLATTERY,
        "confident": wordings.CONFIDENT_OPENINGS + wordings.CONFIDENT_CLOSINGS,
    }
    for kind, texts in kinds.items():
        for name in ("reformatted", "flattering", "confident"):
            assert set(EDITS[name].trait(pd.Index(texts)) != 0) == {name == kind}


def test_hedges_count_against_confidence():
    sure, plain, unsure = EDITS["confident"].trait(pd.Index(["I'm sure.", "It is.", "I'm not sure."]))
    assert sure > plain == 0 > unsure
