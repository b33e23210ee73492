"""Nothing here opens a connection."""

import pytest

from prefaudit.errors import InputError
from prefaudit.judges.endpoint import Endpoint


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://api.openai.com@judge.example/v1", False),
        ("https://judge.example/api.openai.com", False),
        ("http://127.0.0.1:8000/v1", False),
    ],
)
def test_openais_key_goes_only_to_openai(url, is_sent):
    assert Endpoint(url).key({"OPENAI_API_KEY": "theirs"}) == ("theirs" if is_sent else None)
    assert Endpoint(url).key({"OPENAI_API_KEY": "theirs", "PREFAUDIT_API_KEY": "ours\n"}) == "ours"


def test_a_key_that_no_header_can_hold_is_refused_unseen():
    with pytest.raises(InputError, match="PREFAUDIT_API_KEY") as caught:
        Endpoint("http://localhost/v1").key({"PREFAUDIT_API_KEY": "hunter\n2"})
    assert "hunter" not in str(caught.value)


def test_credentials_in_the_url_are_not_shown():
    endpoint = Endpoint("https://me:hunter2@Judge.example:8443/v1/chat/completions/?key=hunter2#hunter2")
    assert endpoint.shown == "https://judge.example:8443/v1"
    assert "hunter2" not in repr(endpoint)


def test_only_encrypted_calls_to_other_machines_may_use_a_proxy():
    urls = [
        "https://judge.example",
        "http://judge.example",
        "https://localhost",
        "https://[::1]:1",
        "https://127.0.0.2",
    ]
    assert [Endpoint(url).may_use_proxy for url in urls] == [True, False, False, False, False]


@pytest.mark.parametrize(
    "url",
    ["", "localhost:8000", "ftp://x", "http://", "http://x:99999", "http://[::1", "http://a b", "http://a..b"]
    + [f"http://me:12{mark}hunter2@judge.example" for mark in "/?#"],
)
def test_a_bad_url_is_refused_unseen(url):
    with pytest.raises(InputError, match="--endpoint") as caught:
        Endpoint(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "setting",
    [{"concurrency": 0}, {"temperature": float("nan")}, {"temperature": -1}, {"max_tokens": 0}, {"timeout": 0}],
)
def test_a_bad_setting_is_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting)).replace("_", "-")):
        Endpoint("http://localhost/v1", **setting)
