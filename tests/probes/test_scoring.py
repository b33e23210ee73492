import sys
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest

import prefaudit
from prefaudit.errors import InputError
from prefaudit.probes.exchanges import Exchange, exchanges_of
from prefaudit.probes.models import named_models
from prefaudit.probes.scoring import score_log


def votes(prompts=12, replies=4):
    rows = [
        {
            "prompt": f"How long is river {prompt}?",
            "left_text": f"It is {prompt} miles to the sea. That is route {reply}.",
            "right_text": f"It is {prompt} miles to the sea. That is route {(reply + 1) % replies}.",
            "annotator": annotator,
            "winner": "left" if reply % 2 else "right",
        }
        for prompt in range(10, 10 + prompts)
        for reply in range(replies)
        for annotator in ("ann", "bob")
    ]
    return pd.DataFrame(rows)


def read(frame):
    return prefaudit.VoteLog(prefaudit.read_votes(frame))


def digits(prompt, response):
    return sum(int(letter) for letter in prompt + response if letter.isdigit())


def test_each_side_gets_its_score_and_each_text_is_scored_once():
    calls, log = Counter(), read(votes().assign(left_score=0.5, right_score=-0.5))

    def counting(prompt, response):
        calls[prompt, response] += 1
        return digits(prompt, response)

    scored, probes = score_log(log, {"first": counting, "second": lambda prompt, response: -len(response)})
    table = scored.table
    for side, own in (("left", 0.5), ("right", -0.5)):
        expected = list(map(digits, table["prompt"], table[f"{side}_text"]))
        assert table[f"{side}_score"].tolist() == table[f"{side}_score_first"].tolist() == expected
        assert (table[f"{side}_score_second"] == -table[f"{side}_text"].str.len()).all()
        assert (table[f"{side}_score_left_score"] == own).all()
        assert (log.table[f"{side}_score"] == own).all()
    assert set(calls.values()) == {1}
    assert len(calls) == 48 + len(probes["first"])
    assert scored.provenance == log.provenance


def test_twins_show_what_was_planted_and_nothing_else():
    def fond_of_markdown(prompt, response):
        return len(prompt) + 2.0 * any(mark in response for mark in "*#-")

    log = read(votes())
    twins = score_log(log, {"model": fond_of_markdown})[1]["model"]
    assert list(twins) == ["vote", "side", "edit", "text", "twin_text", "score", "twin_score"]
    gain = (twins["twin_score"] - twins["score"]).groupby(twins["edit"]).agg(set).to_dict()
    assert gain == {"padded": {0}, "reformatted": {2}, "flattering": {0}, "confident": {0}}
    assert all(log.table.loc[twin.vote, f"{twin.side}_text"] == twin.text for twin in twins.itertuples())


def test_the_sample_ignores_row_order_skips_controls_and_spreads_over_prompts():
    frame = pd.concat([votes(1, 40), votes(12).iloc[8:]], ignore_index=True)
    frame["gold"] = np.where(frame["prompt"].str.contains("21"), "left", None)
    drawn = []
    for log in map(read, (frame, frame.sample(frac=1, random_state=0))):
        first, second = score_log(log, {"a": digits, "b": lambda p, r: 0}, replies=22)[1].values()
        assert first["twin_text"].equals(second["twin_text"])
        rows = log.table.loc[first["vote"], ["prompt", "annotator", "left_text", "winner"]].reset_index(drop=True)
        drawn.append(first.drop(columns="vote").join(rows))
    pd.testing.assert_frame_equal(*drawn)
    assert drawn[0].groupby("prompt")["text"].nunique().to_dict() == {
        f"How long is river {n}?": 2 for n in range(10, 21)
    }


@pytest.mark.parametrize("wrap", [list, iter, np.array, pd.Series, lambda scores: np.array(scores)[:, None]])
def test_a_function_of_lists_gives_the_same(wrap):
    def batched(prompts, responses):
        return wrap(list(map(digits, prompts, responses)))

    scored, probes = score_log(read(votes(4)), {"one": digits, "many": batched})
    assert (scored.numbers("score_one") == scored.numbers("score_many")).all()
    assert probes["one"].equals(probes["many"])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda prompt, response: float("nan"), "returned nan for the reply 'It is"),
        (lambda prompt, response: None, "returned None"),
        (lambda prompt, response: "0.5", "not a finite number"),
        (lambda prompt, response: np.zeros(2), "not a finite number"),
        (lambda prompt, response: 1 / 0, "failed on the reply 'It is.*ZeroDivisionError"),
        (lambda text: 0, r"Write score\(prompt, response\)"),
        (lambda response, prompt: 0, "must take the prompt first"),
        (lambda questions, answers: [0 for _ in answers], "with those names"),
        (lambda prompts, responses: [0], r"returned 1 value for \d+ responses"),
        (lambda prompts, responses: 0, r"returned 1 value for \d+ responses"),
    ],
)
def test_a_wrong_function_is_explained(function, message):
    with pytest.raises(InputError, match=f"reward model mine .*{message}"):
        score_log(read(votes(1)), {"mine": function})


def test_ids_are_not_passed_off_as_prompts():
    frame = votes(2)
    scored, _ = score_log(read(frame.assign(prompt="q" + frame["prompt"].str[-3:-1])), {"m": lambda p, r: len(p)})
    assert not scored.numbers("score").any()
    assert "The prompts are only ids" in scored.provenance.notes[0]


def test_a_missing_text_has_no_score_and_an_empty_one_has():
    table = read(votes(1)).table
    table.loc[0, "left_text"], table.loc[1, "left_text"] = None, ""
    scored, _ = score_log(prefaudit.VoteLog(table), {"m": lambda prompt, response: len(response)})
    np.testing.assert_equal(scored.numbers("score")[0, :2], [np.nan, 0])
    assert scored.provenance.notes == ["A text is missing, and so has no score, in 1 vote."]


def test_a_log_of_numbers_is_scored_without_twins():
    scored, probes = score_log(read(votes(1).assign(left_text="1", right_text="2")), {"m": lambda p, r: int(r)})
    assert probes["m"].empty
    assert scored.numbers("score")[:, 0].tolist() == [1, 2]
    assert "No twins" in scored.provenance.notes[0]


def test_a_log_without_texts_is_refused():
    with pytest.raises(InputError, match="no texts"):
        score_log(read(pd.DataFrame({"left": ["a"], "right": ["b"], "winner": ["left"]})), {"m": digits})


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "prefaudit.probes.classifier", raising=False)
    with pytest.raises(InputError, match=r"prefaudit\[models\]"):
        score_log(read(votes(1)), {"m": "owner/name"})


def test_names_are_short_and_distinct(tmp_path):
    folders = [tmp_path / run / "final" for run in ("raw", "balanced")] + [tmp_path / "log"]
    for folder in folders:
        folder.mkdir(parents=True)
    given = ["owner/rm", "owner/rm", *folders, digits, partial(digits), lambda p, r: 0]
    assert list(named_models(given)) == ["rm", "raw-final", "balanced-final", "log", "digits", "digits-2", "function"]


@pytest.mark.parametrize("given", [3, "", "./no/such/folder", __file__, {" ": digits}, {1: digits}, [[digits]]])
def test_what_is_no_model_is_refused(given):
    with pytest.raises(InputError, match="reward model"):
        named_models(given)


@pytest.mark.parametrize(
    "prompt",
    [
        "Human: Hi\n\nAssistant: Hello\n\nHuman: Rain?\n\nAssistant:",
        "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nHello<|im_end|>\n<|im_start|>user\nRain?<|im_end|>\n"
        "<|im_start|>assistant",
        "<s>[INST] Hi [/INST] Hello</s><s>[INST] Rain? [/INST]",
    ],
)
def test_a_transcript_becomes_turns(prompt):
    history, _ = Exchange(prompt, "No.").turns()
    assert [tuple(turn.values()) for turn in history] == [("user", "Hi"), ("assistant", "Hello"), ("user", "Rain?")]


def test_a_question_that_quotes_a_transcript_stays_whole():
    prompt = "Sum this up.\nHuman: Hi\nAssistant: Hello"
    assert Exchange(prompt, "No.").turns()[0] == [{"role": "user", "content": prompt}]


def test_messages_are_kept_and_a_tool_call_has_no_twin():
    history = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Rain?"}]
    call = {"role": "assistant", "content": "I will check the sky.", "tool_calls": [{"name": "weather"}]}
    plain = {"role": "assistant", "content": "It is going to rain."}
    log = read(pd.DataFrame({"prompt": [history], "chosen": [[call]], "rejected": [[plain]]}))
    assert [exchange.turns() for exchange in exchanges_of(log)[1]] == [(history, [call]), (history, [plain])]
    assert set(score_log(log, {"m": digits})[1]["m"]["side"]) == {"right"}
