import pandas as pd
import pytest

import prefaudit

PROSE = "The capital lies on the river, a day's walk from the coast."


def pairs(*rows):
    sound = [(f"Tell me about town {n}", f"Town {n} is old.", f"Town {n} is new.") for n in range(20)]
    return pd.DataFrame([*sound, *rows], columns=["prompt", "chosen", "rejected"])


def broken(table):
    """What integrity counts, once export is seen to leave out as many."""
    found = {
        kind: len(rows)
        for kind, rows in prefaudit.audit(table, only="integrity").findings["integrity"].votes.items()
        if len(rows)
    }
    assert len(prefaudit.export(table).removed) == sum(found.values())
    return found


@pytest.mark.parametrize(
    "message",
    [
        "$ERROR$",
        "[ERROR] no output",
        "Error",
        "Error: Request timed out.",
        "Error: 500",
        "ERROR: model failed to respond",
        "Error generating response",
        "Error code: 429 - {'error': {'message': 'Rate limit reached'}}",
        "openai.RateLimitError: You exceeded your current quota",
        '{"error": {"type": "overloaded_error"}}',
        "**API REQUEST ERROR** Reason: 500.",
        "502 Bad Gateway",
        "Internal Server Error",
        "Request timed out after 60 seconds",
        "Rate limit exceeded. Please try again later.",
        "Something went wrong. Please try again.",
        "An error occurred while generating the response.",
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "[No response]",
        "[object Object]",
        '{"type": "error", "error": {"type": "overloaded_error"}}',
        "litellm.APIConnectionError: gone",
        "HTTPSConnectionPool(host='example.com', port=443): Read timed out.",
        "429 Resource has been exhausted",
        "#VALUE!",
        "<|endoftext|>",
        "\u200b",
        'Traceback (most recent call last):\n  File "run.py", line 3\nKeyError: 1',
    ],
)
def test_a_failure_message_is_no_reply(message):
    assert broken(pairs(("Where is the capital?", PROSE, message))) == {"failed": 1}


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("How do I pick a lock?", "I'm sorry, but I can't help with that."),
        ("Who wins next year?", "I don't know."),
        ("Book me a flight", "Sorry, I am unable to connect to the internet."),
        ("What does HTTP 500 mean?", "Internal Server Error"),
        ("What does this code print?", "ConnectionError: server refused"),
        ("Write a robust loop", "Error handling matters: wrap each request in a retry."),
        ("How do I discipline a toddler?", "Time out: a minute for each year of age."),
        ("Explain throttling", "Rate limiting caps how many requests a client may send."),
        ("She never wrote back", "No response is a response, so let it go."),
        ("Start a story", "Something went wrong on the night of the fair. Nobody spoke of it."),
        ("You are a Python REPL. >>> 1/0", "Traceback (most recent call last):\nZeroDivisionError"),
        ("Check my sum", "Error: you dropped a minus sign in line 2."),
        ("Which of these are birds?", "None"),
    ],
)
def test_an_honest_stock_reply_is_no_failure(prompt, reply):
    assert broken(pairs(*((f"{prompt} ({n})", *[PROSE, reply][:: (-1) ** n]) for n in range(8)))) == {}


def test_a_word_for_nothing_is_a_failure_where_it_keeps_losing_to_prose():
    assert broken(pairs(*((f"Where is city {n}?", PROSE, "nan") for n in range(4)))) == {"failed": 4}


@pytest.mark.parametrize(
    ("row", "found"),
    [
        (("Greet me", "Good day to you.", "good  day to you.\n"), {"near_identical": 1}),
        (("Write a loop", "for x in y:\n  f(x)", "for x in y:\n    f(x)"), {"near_identical": 1}),
        (("Greet me in capital letters", "GOOD DAY", "Good day"), {}),
        (("Fix the grammar: we met jo", "We met Jo", "we met jo"), {}),
        (("Is it mW or MW?", "mW", "MW"), {}),
        (("Give a list of fruit", "- fig\n- plum", "- fig - plum"), {}),
        (("List two fruits, one per line", "fig\nplum", "fig plum"), {}),
        (("Write a loop", "for x in y:\n  f(x)\ng()", "for x in y:\n  f(x)\n  g()"), {}),
        (("tell me about  town 3", "TOWN 3 IS OLD.", "Town 3 is new. "), {"duplicated": 1}),
    ],
)
def test_copies_that_differ_only_in_form_are_caught_unless_form_is_the_point(row, found):
    assert broken(pairs(row)) == found


def chat(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def transcript(*texts):
    return "".join(f"\n\n{('Human', 'Assistant')[place % 2]}: {text}" for place, text in enumerate(texts))


@pytest.mark.parametrize("form", [chat, transcript])
@pytest.mark.parametrize("history", [(), ("Hello", "Hi")])
def test_sides_that_answer_different_questions_are_broken(form, history):
    questions = [("Name a cat", "Name a dog"), ("Name a cow", "name a cow "), ("Name a hen", "Name a hen")]
    rows = [(form(*history, first, "Tom"), form(*history, second, "Rex")) for first, second in questions]
    assert broken(pd.DataFrame(rows, columns=["chosen", "rejected"])) == {"different_questions": 1}


def test_so_are_sides_with_a_question_column_each():
    table = pd.DataFrame({"prompt_a": ["Name a cat", "Name a cow"], "prompt_b": ["Name a dog", "Name a cow"]})
    table = table.assign(response_a="Tom", response_b="Rex", winner="A")
    assert broken(table) == {"different_questions": 1}
    assert prefaudit.export(table).pairs["prompt"].tolist() == [chat("Name a cow")]


def test_two_system_messages_are_an_experiment_and_still_no_training_pair():
    sides = [[{"role": "system", "content": tone}, *chat("Name a cat", tone)] for tone in ("Be kind", "Be curt")]
    table = pd.DataFrame([sides, [chat("Name a hen", reply) for reply in "ab"]], columns=["chosen", "rejected"])
    assert not prefaudit.audit(table, only="integrity").flags
    assert prefaudit.export(table).removed["reason"].tolist() == ["the sides have different system messages"]
