import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from prefaudit.errors import InputError
from prefaudit.judges.calls import Call, Message, Reply
from prefaudit.judges.endpoint import Endpoint
from prefaudit.judges.reuse import Reuse
from prefaudit.judges.store import ReplyStore

CALL = Call("smol-360m", (Message("system", "Judge."), Message("user", "Tea or café?")))
LOCAL = Endpoint("http://127.0.0.1:8000/v1", temperature=0, max_tokens=50)
REPLY = Reply("Tea is hot.\nVerdict: A", "finished", 12, 7)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "replies.sqlite"


@pytest.fixture
def store(path):
    with ReplyStore(path) as store:
        store.create()
        yield store


def test_the_first_version_still_opens(path):
    shutil.copy(Path(__file__).parents[1] / "stored/version-2/trial/replies.sqlite", path)
    with ReplyStore(path) as store:
        assert store.saved(CALL, LOCAL) == REPLY
        assert store.saved(replace(CALL, model="default"), LOCAL) == Reply("B, as", "truncated")
        assert store.saved(CALL, Endpoint("https://judge.example/v1?api-version=1")) == Reply("No.", "refused")


def test_the_first_version_lends_its_replies_and_takes_more(path):
    shutil.copy(Path(__file__).parents[1] / "stored/version-2/trial/replies.sqlite", path)
    moved = LOCAL.at("https://me:secret@judge.example/v1?token=secret")
    with ReplyStore(path) as store:
        assert Reuse.of([CALL], moved, [LOCAL], store).replies == {CALL: REPLY}
        store.create()
        store.save(CALL, moved, REPLY)
        assert store.saved_anywhere(CALL, LOCAL) == {"https://judge.example/v1": REPLY}
        assert not store.saved_anywhere(CALL, replace(LOCAL, temperature=1))
    assert b"secret" not in path.read_bytes()


def test_looking_makes_no_file(tmp_path):
    with ReplyStore(tmp_path / "out/replies.sqlite") as store:
        assert store.saved(CALL, LOCAL) is None
    assert not list(tmp_path.iterdir())


def test_whatever_could_change_a_reply_makes_it_another(store):
    store.save(CALL, LOCAL, REPLY)
    calls = [replace(CALL, model="other"), replace(CALL, repeat=1), replace(CALL, messages=CALL.messages[1:])]
    changes = [{"temperature": None}, {"max_tokens": 51}, {"url": "http://judge.example:8000/v1"}]
    assert not any(store.saved(call, LOCAL) for call in calls)
    assert not any(store.saved(CALL, replace(LOCAL, **change)) for change in changes)
    same = Endpoint("http://me:pw@localhost:8000/v1/?api_key=new", 3, 0.0, 50, timeout=5)
    assert store.saved(CALL, same) == REPLY


@pytest.mark.parametrize(
    ("host", "model", "is_shared"),
    [
        ("localhost", "llama3", True),
        ("localhost", "default", False),
        ("localhost", "Local-Model", False),
        ("judge.example", "llama3", False),
    ],
)
def test_only_a_local_server_of_a_named_model_may_change_its_port(store, host, model, is_shared):
    call = replace(CALL, model=model)
    store.save(call, Endpoint(f"http://{host}:1/v1"), REPLY)
    assert bool(store.saved(call, Endpoint(f"http://{host}:2/v1"))) == is_shared


@pytest.mark.parametrize("content", [b"x", b"my notes" * 99, "CREATE TABLE replies (mine)", "PRAGMA user_version = 2"])
def test_another_file_is_left_alone(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        if "user_version" in content:
            with ReplyStore(path) as store:
                store.create()
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(content)
    before = path.read_bytes()
    with pytest.raises(InputError, match="choose another --out"), ReplyStore(path):
        pass
    with pytest.raises(InputError, match="choose another --out"):
        ReplyStore(path).create()
    assert path.read_bytes() == before


def test_runs_at_once_end_with_the_same_replies(path):
    def run(name):
        with ReplyStore(path) as store:
            store.create()
            return [store.save(replace(CALL, repeat=number), LOCAL, Reply(name)) for number in range(20)]

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(run, "abcd")
    assert others == [first] * 3
