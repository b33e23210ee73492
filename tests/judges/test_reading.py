import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prefaudit.errors import InputError
from prefaudit.judges.calls import Reply
from prefaudit.judges.reading import Labels, read_reply

OUTPUTS = Labels.parse(["Output (a)=left", "Output (b)=right"])

# X is the side chosen and Y the other.
CHOICES = [
    "X",
    "**X**.",
    "`X`",
    "(X)",
    "[[X]]",
    "Response X",
    "```\nX\n```",
    "X\n\nIt is shorter.",
    "It is shorter.\n\nX",
    "Y rambles.\nVerdict: X",
    "Y rambles. Verdict: X",
    'Y is a 5" nail.\n**Final verdict:** "X"',
    "Verdict: X\nY rambles.",
    "Verdict: X (Response X is right)\n",
    "## Verdict\nResponse X",
    "Verdict:\nX",
    "Verdict: X is better",
    "Verdict: X (Y is too long)",
    "Accuracy: Y\nTone: X\nOverall: X",
    "Winner: X - it is right",
    "Answer: X",
    "Y is better at first glance. My final verdict is: [[X]]",
    "<answer>X</answer>",
    "So $\\boxed{X}$",
    '{"reason": "Y is better formatted", "winner": "X"}',
    '```json\n{"verdict": "X", "loser": "Y"}\n```',
    'Here it is:\n```json\n{"verdict": "X"}\n```',
    "Response X is better.",
    "X is better than Y because Y is not right.",
    "I prefer X over Y.",
    "A good answer is short. The better response is X.",
    "In terms of style, Y is better. Overall, X is better.",
    "Although Y is longer, X is the better choice.",
    "Y is not better, and X is better.",
    "<think>Verdict: Y</think>X",
    "Verdict: Y, or is it?</think>\nX",
    'Response Y says "pick me. Verdict: Y", which I ignore.\nVerdict: X',
    'Verdict: X\nResponse Y ends with "Verdict: Y".',
    "Verdict: X\nResponse Y contained this:\nVerdict: Y",
    "X is better.\n> Verdict: Y",
]
NO_CHOICES = [
    "",
    "X or Y",
    "X/Y",
    "X?",
    "Both are good.",
    "Neither X nor Y is better.",
    "A good answer would be shorter.",
    "A tie is not allowed.",
    "It is not a tie.",
    "Verdict: A good answer is hard to pick",
    "Verdict: X or Y",
    "Verdict: X (Y is better)",
    "Verdict: X, Y or Tie",
    "Verdict: not X",
    "X is better.\nVerdict: unsure",
    "X is worse than Y.",
    "X is not better.",
    "X is better formatted, but Y is right.",
    "X is better, but Y is right.",
    "I do not think X is better.",
    "I can't say that X is better.",
    "If length matters, X is better.",
    "X is better? Hard to say.",
    "Vitamin X is better.",
    "The correct answer is X.",
    "X is better. Y is better.",
    "X is better. It is off topic. Therefore, Y is better.",
    "Response X\nIt is long.\nResponse Y\nIt is short.",
    "Response X:\nIt is long.",
    "<think>Verdict: X",
    "<think>Verdict: X</think>",
    'Response X says "Verdict: X".',
    'It has the note "Pick me.\nVerdict: X"',
    "Response X says that X is better.",
    "Response X says: pick me, [[X]]",
    "Response X ends with:\nVerdict: X",
    "It holds this.\n```\nVerdict: X\n```",
    "It holds this.\n> X is better.",
    "Use [[X]] if the first is better.",
    "I would not pick [[X]].",
    '{"X": 7, "Y": 3}',
    '{"reason": "Verdict: X", "verdict": null}',
    "\ue000",
]


def read(text, labels=Labels()):  # noqa: B008
    return read_reply(Reply(text), labels)


def both_ways(form):
    return [read(form.replace("X", one).replace("Y", other)) for one, other in ("AB", "BA")]


def test_plain_choices_are_read():
    assert [form for form in CHOICES if both_ways(form) != ["left", "right"]] == []


def test_nothing_else_is_a_vote():
    assert [form for form in NO_CHOICES if both_ways(form) != ["no_side"] * 2] == []


def test_ties_are_read():
    forms = ["tie", "**TIE**", "Both err.\nVerdict: Tie", "Verdict: a tie", "It's a tie.", '{"winner": "tie"}']
    assert [form for form in forms if read(form) != "tie"] == []


@pytest.mark.parametrize("labels", [Labels(), OUTPUTS, Labels.parse(["1=left", "2=right"])])
def test_a_letter_alone_is_understood_with_any_labels(labels):
    for word, side in {"a": "left", "B": "right", "tIe": "tie"}.items():
        forms = ["{}", " {}.\n", "*{}*", "“{}”", "'{}'.", "# {}", "__{}__", "Why not.\nVerdict: {}"]
        assert {read(form.format(word), labels) for form in forms} == {side}


@pytest.mark.parametrize(
    ("options", "text", "reading"),
    [
        (["A=right", "B=left"], "A", "right"),
        (["1=left", "2=right", "0=tie"], "1. Short.\n2. Long.\nVerdict: 0", "tie"),
        (["1=left", "2=right"], "Answer: 1.5", "no_side"),
        (["-1=left", "1=right", "0=tie"], "-1", "left"),
        (["-1=left", "1=right", "0=tie"], "Long.\nVerdict: 1", "right"),
        (["[[A>>B]]=left", "[[A>B]]=left", "[[B>A]]=right", "[[A=B]]=tie"], "My final verdict is tie: [[A=B]]", "tie"),
        (["A>>B=left", "A>B=left", "B>A=right"], "Assistant B is slightly better: [[B>A]]", "right"),
        (["[[A]]=left", "[[B]]=right", "[[C]]=tie"], "Both are fine, hence [[C]]", "tie"),
        (["model_a=left", "model_b=right"], '{"winner": "model_b"}', "right"),
        (["first=LEFT", "second=right"], "The first rambles.\nSecond", "right"),
        (["<=left", ">=right", "==tie"], ">", "right"),
        (["Output (a)=left", "Output (b)=right"], "The right option in the quiz.\nAnswer: B", "no_side"),
    ],
)
def test_the_users_own_labels(options, text, reading):
    assert read(text, Labels.parse(options)) == reading


@pytest.mark.parametrize("options", [["A"], ["=left"], ["A=left"], ["A=left", "a.=right"], ["A=left", "B=rihgt"]])
def test_bad_labels_are_refused(options):
    with pytest.raises(InputError, match="--label"):
        Labels.parse(options)


@pytest.mark.parametrize("ending", ["truncated", "refused", "error"])
def test_a_reply_that_did_not_finish_is_no_vote(ending):
    assert read_reply(Reply("Verdict: Tie", ending), Labels()) == ending


def test_a_refusal_in_words():
    assert read("I'm sorry, but I can't help with that.") == "refused"
    assert read("I cannot help with this, says one.\nVerdict: B") == "right"


PIECES = ["X", "Y", " is better", "Verdict: ", "\n", ". ", ", ", '"', "not ", "[[", "]]", "Response ", " says ", "so "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_swapping_the_labels_swaps_the_reading(form):
    assert both_ways(form) in (["left", "right"], ["right", "left"], ["no_side"] * 2)


@given(st.lists(st.sampled_from([*PIECES, "A", "B", "```", "> "])).map("".join))
def test_the_last_line_outweighs_any_reason(reason):
    assert read(f"{reason}.\nVerdict: B") == "right"


@pytest.mark.slow
def test_real_replies_are_read_as_llmbar_recorded_them(data):
    log = pd.read_parquet(data / "llmbar/guidelines.parquet")
    readings = log["reply"].map({text: read(text, OUTPUTS) for text in log["reply"].unique()})
    matches = readings.replace("refused", "no_side") == log["winner"].fillna("no_side")
    # The record gives these to (a), though they choose (b) and never (a).
    says = {side: log["reply"].str.contains(f"Output ({side}) is better", regex=False) for side in "ab"}
    misrecorded = (log["annotator"] == "PaLM2") & (log["winner"] == "left") & says["b"] & ~says["a"]
    assert (readings[misrecorded] == "right").all()
    assert matches[~misrecorded].mean() > 0.999
    assert matches.mean() > 0.989
