import json

import pytest

from prefaudit import read_votes

ASKED = {"role": "user", "content": "Say hi"}
CHATS = {name: [ASKED, {"role": "assistant", "content": name}] for name in ("chosen", "rejected")}


@pytest.mark.parametrize(
    ("record", "prompt"),
    [
        ({"conversations": [{"from": "human", "value": "Say hi"}]}, "Say hi"),
        ({"instruction": "Translate", "input": "chat"}, "Translate\n\nchat"),
        ({"system": "Be French", "input": "Say hi"}, "System: Be French\n\nUser: Say hi"),
        ({"system": "Be French"} | CHATS, "System: Be French\n\nUser: Say hi"),
        ({"instruction": "More", "input": "", "history": [["Hi", "Yo"]]}, "User: Hi\n\nAssistant: Yo\n\nUser: More"),
        ({"prompt": "Translate chat", "input": "chat", "system": "gpt-4"}, "Translate chat"),
        ({"prompt": "Say hi", "input": {"id": 1}, "messages": CHATS["chosen"]}, "Say hi"),
        ({"question_id": 1, "question": "Say hi"}, "Say hi"),
        ({"prompt": "Say \ud83d"}, "Say \ufffd"),
    ],
)
def test_the_prompt_is_whole(write, record, prompt):
    path = write(json.dumps([{"chosen": "c", "rejected": "r"} | record]), "in.json")
    assert read_votes(path)["prompt"].tolist() == [prompt]


def test_a_part_can_be_ignored(write):
    path = write("system,question,chosen,rejected\nBe French,Say hi,c,r\n")
    assert read_votes(path, columns={"system": ""})["prompt"].tolist() == ["Say hi"]
