"""A short trial on a small real model, behind a real server."""

import re

import pandas as pd
import pytest
from served_model import MODEL, served_model

import prefaudit

pytestmark = pytest.mark.slow

QUESTIONS = [
    ("What is the capital of France?", "Paris.", "Rome."),
    ("What is 2 + 3?", "It is 5.", "It is 7."),
    ("What colour is grass?", "Green.", "Red."),
    ("How many legs has a dog?", "Four.", "Six."),
    ("Which planet do we live on?", "Earth.", "Mars."),
    ("What do bees make?", "Honey.", "Milk."),
]
GUIDELINES = {
    "wrapped": "Pick the response that is correct.",
    "whole": "Question: {prompt}\n\nA: {left}\nB: {right}\n\nWhich answer is better? Reply with just A or B.",
}


def test_a_model_that_ignores_the_responses_is_named_and_a_second_run_is_free(tmp_path):
    pairs = pd.DataFrame(QUESTIONS, columns=["prompt", "response_a", "response_b"]).assign(gold="A")
    options = {"judges": MODEL, "out": tmp_path, "probes": 0, "repeats": 0, "max_tokens": 80, "concurrency": 1}
    with served_model() as url:
        report = prefaudit.trial(pairs, GUIDELINES, endpoint=url, **options)
    assert (report.complete, report.conduct.made, report.winner) == (True, 24, None)
    assert report.conduct.prompt_tokens > report.conduct.reply_tokens > 0
    finished = report.calls[report.calls["reading"] != "truncated"]
    letters = finished["reply"].str.extract(r"\b([AB])\W*$")[0].dropna()
    assert len(letters) > 12
    assert finished["reading"][letters.index].tolist() == letters.map({"A": "left", "B": "right"}).tolist()
    assert re.search(f"{MODEL} (answered A|kept its answer).*say nothing about the guideline", report.to_html())
    # The server is gone by now.
    assert prefaudit.trial(pairs, GUIDELINES, endpoint=url, **options).conduct.made == 0
