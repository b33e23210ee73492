import stat

import pandas as pd
import pytest

import prefaudit
from prefaudit.votes.pseudonyms import hide_addresses


@pytest.mark.parametrize(
    "name",
    ["jo@example.com", "Jo Li <jo.li+x@mail.example.org>", "zoë@exämple.de", "arena_user_10.1.22.3", "010.001.022.003",
     "10.1.22.3:8080", "2001:db8::7334", "arena_user_2001:0db8:85a3:0000:0000:8a2e:0370:7334", "fe80::1"],
)  # fmt: skip
def test_an_address_is_hidden(name):
    assert "[address]" in hide_addresses(name)


@pytest.mark.parametrize(
    "name", ["gpt-4.1-2025-04-14", "claude-3-5-sonnet@20240620", "ft:gpt-4o:acme::ab12", "llama3.1:8b", "10:30:15"]
)
def test_a_judges_name_is_not(name):
    assert hide_addresses(name) == name


def test_reports_hold_pseudonyms_and_the_key_is_apart(cli, tmp_path):
    votes = prefaudit.simulate("spammers", overrides={"protocol.budget": 1200}).votes.drop(
        columns=["left_text", "right_text"]
    )
    named = votes.assign(annotator=votes["annotator"] + "@example.com", group=votes["group"] + "-lead@example.com")
    named.assign(**{"note by kim@example.com": 1}).to_csv(tmp_path / "from jo@example.com.csv", index=False)
    only = "annotators,controls,timing,agreement,groups"
    status, out, error = cli("audit", "from jo@example.com.csv", "--only", only, "--out", "o")
    shared = out + (tmp_path / "o/report.html").read_text() + (tmp_path / "o/report.json").read_text()
    assert (status, "example.com" in shared, "private-key.csv" in error) == (0, False, True)

    key = pd.read_csv(tmp_path / "o/private-key.csv", index_col="pseudonym")["id"]
    hidden, shown = (
        prefaudit.audit(named, only="annotators", real_names=real).findings["annotators"] for real in (False, True)
    )
    assert [key[row.name] for row in hidden.tables["careless"]] == [row.name for row in shown.tables["careless"]] != []
    assert stat.S_IMODE((tmp_path / "o/private-key.csv").stat().st_mode) == 0o600


def test_a_pseudonym_never_takes_a_name_in_use():
    votes = pd.DataFrame(
        {"left": "a", "right": "b", "winner": ["left", "right"], "annotator": ["person-1", "=1+jo@example.com"]}
    )
    assert prefaudit.audit(votes, only="integrity").key == {"person-2": "=1+jo@example.com"}
