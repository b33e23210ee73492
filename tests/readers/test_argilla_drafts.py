"""Argilla calls a record pending until enough responses are submitted, and its client may not say which are."""

import json

import pytest

from prefaudit import read_votes

FIELDS = {"response_a": "x", "response_b": "y"}
REASON = "pending record, so perhaps a draft"


def nested(status, own):
    response = {"value": "A", "user_id": "u", "status": own}
    return {"status": status, "_server_id": "1", "fields": FIELDS, "responses": {"pick": [response]}}


def flat(status, own):
    responses = {"pick.responses": ["A"], "pick.responses.users": ["u"], "pick.responses.status": [own]}
    return {"status": status, "_server_id": "1"} | FIELDS | responses


@pytest.mark.parametrize("form", [nested, flat])
def test_a_responses_own_status_outranks_its_records(write, form):
    records = [
        form("completed", None),
        form("completed", "draft"),
        form("pending", "submitted"),
        form("pending", None),
        form("pending", None) | {"_server_id": None},
    ]
    votes = read_votes(write(json.dumps(records), "records.json"))
    assert len(votes) == 3
    assert votes.attrs["prefaudit"]["skipped"] == {"draft": 1, REASON: 1}
