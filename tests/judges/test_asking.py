import logging
import os
import signal
import subprocess
import sys
import time
from email.utils import formatdate
from itertools import count
from threading import Barrier, Event

import pytest
from judge_server import Raw, completion, error, serving

from prefaudit.errors import InputError
from prefaudit.judges import asking
from prefaudit.judges.calls import Call, Message, Reply
from prefaudit.judges.endpoint import Endpoint
from prefaudit.judges.responses import interpret
from prefaudit.judges.store import ReplyStore

KEY = "sk-0123456789/abcdef"
TOO_LONG = error(400, "This model's maximum context length is 4097 tokens.", "context_length_exceeded")


def questions(number):
    return [Call("judge-1", (Message("user", f"{place:04}"),)) for place in range(number)]


def echo(model, messages):
    return messages[-1]["content"]


def texts(answers):
    return [reply and reply.text for reply in answers.replies]


def numbers(number):
    return [f"{place:04}" for place in range(number)]


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.setattr(asking, "FIRST_WAIT", 0.001)
    monkeypatch.delenv("PREFAUDIT_API_KEY", raising=False)

    def run(url, calls, max_calls=None, progress=lambda step: None, **settings):
        with ReplyStore(tmp_path / "replies.sqlite") as store:
            calls = questions(calls) if isinstance(calls, int) else calls
            return asking.ask(calls, Endpoint(url, **settings), store, max_calls=max_calls, progress=progress)

    return run


def test_each_call_is_paid_for_once_and_in_order(ask):
    steps = []
    with serving(echo) as server:
        first = ask(server.url, questions(3) + questions(5), concurrency=1, progress=steps.append)
    assert (texts(first), first.made, first.reused, first.stopped) == (numbers(3) + numbers(5), 5, 0, None)
    assert [request.body for request in server.requests] == [
        {"model": "judge-1", "messages": [{"role": "user", "content": text}]} for text in numbers(5)
    ]
    assert first.replies[0] == Reply("0000", "finished", 1, 1)
    assert steps[-1].endswith("100%")
    with serving(echo) as server:
        second = ask(server.url, 6)
    assert (texts(second), second.made, second.reused) == (numbers(6), 1, 5)


def test_calls_run_at_once(ask):
    together = Barrier(4, timeout=20)
    with serving(lambda *_: str(together.wait())) as server:
        assert sorted(texts(ask(server.url, 8, concurrency=4))) == sorted("0123" * 2)


@pytest.mark.parametrize("limit", [0, 7])
def test_the_limit_counts_retries(ask, limit):
    turn = count()
    with serving(lambda *call: echo(*call) if next(turn) % 2 else error(500, "Oops")) as server:
        answers = ask(server.url, 30, max_calls=limit)
    assert len(server.requests) == answers.made == limit
    assert sum(map(bool, answers.replies)) == limit // 2
    assert "--max-calls" in answers.stopped


def test_a_limit_that_is_just_enough_stops_nothing(ask):
    with serving(echo) as server:
        assert ask(server.url, 5, max_calls=5).stopped is None


def test_a_rate_limit_is_waited_out(ask):
    times = []

    def answer(*call):
        times.append(time.monotonic())
        return error(429, "Slow down", headers={"Retry-After": 0.02}) if len(times) < 8 else echo(*call)

    with serving(answer) as server:
        answers = ask(server.url, 2, concurrency=1)
    assert (texts(answers), answers.made) == (numbers(2), 9)
    assert times[7] - times[0] >= 7 * 0.02


def test_every_spelling_of_retry_after():
    date = formatdate(time.time() + 3600, usegmt=True)
    spellings = [{"retry-after": "2"}, {"retry-after-ms": "500", "retry-after": "1"}, {"retry-after": date}]
    waits = [interpret(429, headers, "", str).retry_after for headers in [*spellings, {"retry-after": "nan"}]]
    assert waits == [2, 0.5, pytest.approx(3600, abs=60), None]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "words"),
    [
        (error(429, "You exceeded your current quota", "insufficient_quota"), "exceeded your current quota"),
        (error(429, "Tomorrow", headers={"Retry-After": 86400}), "rate limit"),
        (error(503, "Overloaded"), "stopped answering"),
        (error(400, "Account closed"), "Account closed"),
        (Raw(200, {}, "<html>Sign in</html>"), "stopped answering"),
        (None, "stopped answering"),
    ],
)
def test_a_server_that_gives_out_stops_the_run_and_loses_nothing(ask, response, words):
    def answer(*call):
        return echo(*call) if len(server.requests) <= 3 else response or server.die() or "Unheard"

    with serving(answer) as server:
        first = ask(server.url, 1000, concurrency=1)
    assert texts(first) == numbers(3) + [None] * 997
    assert words in first.stopped
    assert first.made <= 18
    with serving(echo) as server:
        second = ask(server.url, 5)
    assert (texts(second), second.made) == (numbers(5), 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("response", "words"),
    [
        (error(401, "Incorrect API key"), "PREFAUDIT_API_KEY"),
        (error(404, "The model `judge-1` does not exist."), "no model 'judge-1'"),
        (error(400, "Unsupported value: 'temperature' does not support 0"), "setting.*temperature"),
        (error(400, "System role not supported"), "rejected every call.*System role"),
        (Raw(200, {}, "<html>Welcome</html>"), "not answer with a chat completion"),
        (Raw(200, {}, {"error": {"message": "No auth", "code": 401}}), "PREFAUDIT_API_KEY"),
        (TOO_LONG, "shortest call is too long"),
    ],
)
def test_a_mistake_fails_fast_with_its_cause(ask, response, words):
    with serving(lambda *_: response) as server, pytest.raises(InputError, match=words):
        ask(server.url, 1000, concurrency=2)
    assert len(server.requests) <= 20


def test_a_wrong_url_fails_fast(ask):
    with serving(echo) as server, pytest.raises(InputError, match="ends in /v1"):
        ask(server.url.removesuffix("/v1"), 1000)
    with pytest.raises(InputError, match="Cannot connect"):
        ask(server.url, 1000)


@pytest.mark.slow
@pytest.mark.parametrize("response", [TOO_LONG, error(400, "Odd"), error(500, "Out of memory")])
def test_a_pair_that_always_fails_is_an_error_by_itself_and_is_not_saved(ask, response):
    long = [Call("judge-1", (Message("user", "a long pair"),), repeat) for repeat in range(3)]
    with serving(lambda *call: response if "long" in echo(*call) else echo(*call)) as server:
        answers = ask(server.url, long + questions(4), concurrency=1)
    assert [reply.ending for reply in answers.replies] == ["error"] * 3 + ["finished"] * 4
    assert answers.stopped is None
    with serving(echo) as server:
        assert ask(server.url, long + questions(4)).made == 3


def test_short_calls_that_fail_do_not_stop_the_rest(ask):
    empty = [Call("judge-1", (Message("user", ""),), repeat) for repeat in range(12)]
    with serving(lambda *call: echo(*call) or error(400, "Empty")) as server:
        answers = ask(server.url, empty + questions(30), concurrency=1)
    assert (texts(answers), answers.stopped) == (["HTTP 400: Empty"] * 12 + numbers(30), None)


def test_a_call_that_times_out_is_not_paid_for_again(ask):
    released = Event()
    with serving(lambda *_: released.wait(20) and "Late") as server:
        answers = ask(server.url, 100, concurrency=1, timeout=0.05)
        released.set()
    assert (answers.made, any(answers.replies)) == (2, False)
    assert "too slow" in answers.stopped


def test_every_kind_of_reply_keeps_its_kind(ask):
    parts = [{"type": "thinking", "thinking": "A"}, {"type": "text", "text": "B"}]
    cases = [
        (completion("Verdict: A", "length"), Reply("Verdict: A", "truncated")),
        (completion(None, "length", reasoning_content="A"), Reply("", "truncated")),
        (completion(None, reasoning_content="A"), Reply("")),
        (completion(None, refusal="No."), Reply("No.", "refused")),
        (completion("A", "content_filter"), Reply("A", "refused")),
        (error(400, "Filtered", "content_filter"), Reply("HTTP 400: Filtered", "refused")),
        (completion(parts, usage={"prompt_tokens": "many"}), Reply("B")),
        (completion("\ud800\x00"), Reply("\ufffd\x00")),
    ]
    with serving(lambda *call: cases[int(echo(*call))][0]) as server:
        for made in (len(cases), 0):
            answers = ask(server.url, len(cases))
            assert (answers.replies, answers.made) == ([reply for _, reply in cases], made)


def test_a_prompt_that_the_server_cut_short_is_an_error(ask):
    calls = [Call("judge-1", (Message("user", "\ud800 " * words),)) for words in (1500, 3000)]
    with serving(lambda *_: completion("A", usage={"prompt_tokens": 2048})) as server:
        assert [reply.ending for reply in ask(server.url, calls).replies] == ["finished", "error"]


def test_a_reasoning_model_gets_the_limit_by_the_name_that_it_takes(ask):
    refusal = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    with serving(lambda *call: refusal if "max_tokens" in server.requests[-1].body else echo(*call)) as server:
        answers = ask(server.url, 3, concurrency=1, max_tokens=9, temperature=0)
    assert (texts(answers), answers.made) == (numbers(3), 4)
    assert {"max_completion_tokens": 9, "temperature": 0}.items() <= server.requests[-1].body.items()


def test_the_environment_redirects_and_adds_nothing(ask, monkeypatch):
    with serving(echo) as other, serving(echo) as server:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "private")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: private")
        assert texts(ask(server.url, 1)) == numbers(1)
    assert not other.requests
    assert "private" not in str(server.requests)
    assert "authorization" not in server.requests[0].headers


def test_a_redirect_is_not_followed(ask):
    with (
        serving(echo) as other,
        serving(lambda *_: Raw(307, {"Location": f"{other.url}/chat/completions"}, "")) as server,
        pytest.raises(InputError, match="redirects"),
    ):
        ask(server.url, 3)
    assert not other.requests


@pytest.mark.parametrize("place", ["variable", "password", "query"])
def test_the_key_reaches_the_server_and_no_output(ask, monkeypatch, tmp_path, caplog, place):
    caplog.set_level(logging.DEBUG)

    def answer(*call):
        request = server.requests[-1]
        said = f"{'.' * 280} {KEY} {request.headers.get('authorization')} {request.path}"
        return [said, error(400, said, "content_filter"), error(400, said), error(403, said)][int(echo(*call))]

    with serving(answer) as server:
        url, escaped = server.url, KEY.replace("/", "%2F")
        if place == "variable":
            monkeypatch.setenv("PREFAUDIT_API_KEY", KEY)
        else:
            url = url.replace("//", f"//me:{escaped}@") if place == "password" else f"{url}?key={escaped}"
        answers = ask(url, 3, concurrency=1)
        with pytest.raises(InputError) as caught:
            ask(url, 4, concurrency=1)
    sent = {"variable": f"Bearer {KEY}", "password": "Basic bWU6c2stMDEyMzQ1Njc4OS9hYmNkZWY=", "query": escaped}[place]
    assert sent in str(server.requests[0])
    output = f"{answers} {caught.value} {caplog.text} {[path.read_bytes() for path in tmp_path.iterdir()]}"
    assert "sk-01" not in output
    assert "bWU6" not in output


def test_a_missing_client_names_the_extra(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "prefaudit.judges.client", raising=False)
    with serving(echo) as server, pytest.raises(InputError, match=r"prefaudit\[judge\]"):
        ask(server.url, 1)


RUN = """
import signal, sys
from prefaudit.judges.asking import Call, Endpoint, ReplyStore, ask
from prefaudit.judges.calls import Message

signal.signal(signal.SIGINT, signal.default_int_handler)
calls = [Call("judge-1", (Message("user", f"{place:04}"),)) for place in range(30)]
with ReplyStore(sys.argv[2]) as store:
    ask(calls, Endpoint(sys.argv[1], concurrency=4), store, progress=lambda step: print(step, flush=True))
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends signals")
@pytest.mark.parametrize(("ending", "kept"), [("kill", 10), ("interrupt", 14), ("interrupt twice", 10)])
def test_a_run_that_is_ended_keeps_its_replies(ask, tmp_path, ending, kept):
    in_flight, released = Barrier(5, timeout=60), Event()

    def answer(*call):
        if int(echo(*call)) >= 10:
            in_flight.wait()
            released.wait(60)
        return echo(*call)

    with serving(answer) as server:
        command = [sys.executable, "-c", RUN, server.url, tmp_path / "replies.sqlite"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as run:
            in_flight.wait()
            run.send_signal(signal.SIGKILL if ending == "kill" else signal.SIGINT)
            if ending != "kill":
                assert any(line.startswith("Saving") for line in run.stdout)
            if ending == "interrupt":
                released.set()
            elif ending == "interrupt twice":
                time.sleep(0.1)
                run.send_signal(signal.SIGINT)
            assert run.wait(30) != 0
        released.set()
    assert len(server.requests) == 14
    with serving(echo) as server:
        answers = ask(server.url, 30)
    assert (texts(answers), answers.reused, answers.made) == (numbers(30), kept, 30 - kept)
