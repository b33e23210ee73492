import json

import numpy as np
import pandas as pd
import pytest
from campaigns import scenario

import prefaudit

COUNTS = ("pairs", "added", "removed", "flipped", "to_tie", "from_tie")


def overlap(*logs):
    return prefaudit.compare(*logs).to_dict()["overlap"]


def counts(*logs):
    found = overlap(*logs)
    return tuple(found[name] for name in COUNTS)


def reversed_in(pairs, rows):
    return pairs.assign(
        chosen=pairs["chosen"].mask(rows, pairs["rejected"]), rejected=pairs["rejected"].mask(rows, pairs["chosen"])
    )


def talks(size=60):
    """The same two replies follow every prompt, and prompts differ only in their first turn."""
    return pd.DataFrame({"ask": [f"Is {n} odd?" for n in range(size)], "chosen": "Yes, it is.", "rejected": "No."})


def as_transcripts(pairs):
    history = "\n\nHuman: " + pairs["ask"] + "\n\nAssistant: Let me see.\n\nHuman: Well?\n\nAssistant: "
    return pd.DataFrame({side: history + pairs[side] for side in ("chosen", "rejected")})


def as_chats(pairs):
    def chat(ask, reply):
        said = zip(["user", "assistant"] * 2, [ask, "Let me see.", "Well?", reply], strict=True)
        return [{"role": role, "content": text} for role, text in said]

    return pd.DataFrame({side: list(map(chat, pairs["ask"], pairs[side])) for side in ("chosen", "rejected")})


def test_the_command_counts_flips_between_formats_and_shows_some(cli, tmp_path):
    pairs = talks()
    as_transcripts(pairs[:50]).to_csv(tmp_path / "old.csv", index=False)
    new = reversed_in(pairs, pairs.index % 4 == 0)[2:].sample(frac=1, random_state=0)
    as_chats(new.replace("No.", "No.\n")).to_json(tmp_path / "new.jsonl", orient="records", lines=True)
    status, out, *_ = cli("compare", "old.csv", "new.jsonl")
    out = " ".join(out.split())
    assert status == 0
    assert out.startswith("From old to new: 48 pairs shared, 12 flipped (25.0%), 10 added and 2 removed.")
    assert "no difference is shown" not in out
    assert 'from "Yes, it is." to "No."' in out
    found = json.loads((tmp_path / "prefaudit-out/compare.json").read_text(), parse_constant=pytest.fail)["overlap"]
    assert [found[name] for name in COUNTS] == [48, 10, 2, 12, 0, 0]
    assert all(new.index[now - 1] == was - 1 and was % 4 == 1 for was, now in found["flipped_votes"])
    assert (tmp_path / "prefaudit-out/compare.html").read_text().count("Preferred in <bdi>old") == 3


def random_votes(rng, prompts, size=400):
    left = rng.integers(4, size=size)
    votes = {
        "prompt": rng.choice(prompts, size),
        "turn": 1,
        "left": left,
        "right": (left + rng.integers(1, 4, size)) % 4,
    }
    return pd.DataFrame(votes | {"winner": rng.choice(["left", "right", "tie"], size), "annotator": range(size)})


def labels(votes):
    """The oracle."""
    found = {}
    for vote in votes.itertuples():
        winner = None if vote.winner == "tie" else getattr(vote, vote.winner)
        found.setdefault((vote.prompt, *sorted([vote.left, vote.right])), []).append(winner)
    return {
        pair: None
        if won.count(pair[1]) == won.count(pair[2]) or 2 * won.count(None) > len(won)
        else max(pair[1:], key=won.count)
        for pair, won in found.items()
    }


@pytest.mark.parametrize("seed", range(2))
def test_counts_follow_majorities_whatever_the_sides_order_and_types(seed, tmp_path):
    rng = np.random.default_rng(seed)
    old, new = random_votes(rng, range(30)), random_votes(rng, range(5, 33))
    was, now = labels(old), labels(new)
    both = [(was[pair], now[pair]) for pair in was.keys() & now.keys()]
    expected = (
        *(len(both), len(now) - len(both), len(was) - len(both)),
        sum(None not in each and each[0] != each[1] for each in both),
        sum(one is not None and other is None for one, other in both),
        sum(one is None and other is not None for one, other in both),
    )
    assert counts(old, new) == expected
    mirrored = new.assign(
        left=new["right"], right=new["left"], winner=new["winner"].replace({"left": "right", "right": "left"})
    )
    mirrored.astype(dict.fromkeys(["prompt", "turn", "left", "right"], float))[::-1].to_csv(
        tmp_path / "new.csv", index=False
    )
    assert overlap(old, tmp_path / "new.csv") | {"new": "log 2", "flipped_votes": 0} == overlap(old, new) | {
        "flipped_votes": 0
    }


def test_texts_decide_where_ids_were_made_afresh():
    texts = {side: [f"{side} reply {n}" for n in range(30)] for side in ("left_text", "right_text")}
    old = pd.DataFrame(texts | {"prompt": range(30), "left": "a", "right": "b", "winner": "left"})
    new = old.assign(prompt=range(100, 130), left="x", right="y", winner=["right"] * 5 + ["left"] * 25)
    assert counts(old, new) == (30, 0, 0, 5, 0, 0)
    assert counts(old, new.drop(columns="prompt")) == (30, 0, 0, 5, 0, 0)
    assert counts(old, old.drop(columns=list(texts))) == (30, 0, 0, 0, 0, 0)
    asked = [f"What of {n}?" for n in range(60)]
    assert counts(old.assign(prompt=asked[:30]), old.assign(prompt=asked[30:])) == (0, 30, 30, 0, 0, 0)


def test_three_logs_give_first_to_last_and_each_step():
    pairs = talks().rename(columns={"ask": "prompt"})
    report = prefaudit.compare(pairs, reversed_in(pairs, pairs.index < 9), pairs)
    found = report.to_dict()["overlap"]
    assert [each["flipped"] for each in (found, *found["steps"])] == [0, 9, 9]
    assert "no difference is shown" not in report.result.summary
    assert "no difference is shown" in prefaudit.compare(pairs, pairs).result.summary


def test_quoted_texts_are_escaped_and_hide_voters():
    votes = pd.DataFrame(
        {"prompt": range(12), "left_text": "<i>by ann@example.com", "right_text": "b", "annotator": "ann@example.com"}
    )
    report = prefaudit.compare(votes.assign(winner="left"), votes.assign(winner="right"))
    assert "&lt;i&gt;by person-1" in report.to_html()
    assert report.key == {"person-1": "ann@example.com"}


def voted_twice(seed, each):
    """Two teams from one crowd label the same pairs."""
    votes = prefaudit.simulate(scenario({"tie_rate": 0.2}, budget=1200 * each, votes_per_pair=2 * each), seed).votes
    votes = votes.drop(columns=["left_text", "right_text"]).sample(frac=1, random_state=seed)
    is_old = votes.groupby("prompt").cumcount() < each
    return votes[is_old], votes[~is_old]


def test_honest_relabelling_is_explained_and_damage_is_not():
    old, new = voted_twice(0, 3)
    honest = overlap(old, new)
    expected = honest["expected_flips"]
    assert honest["flipped"] > 50
    assert abs(honest["flipped"] - expected["value"]) < 0.8 * (expected["high"] - expected["low"])
    damaged = new["prompt"].str[-1].isin(list("0123"))
    new = new.assign(winner=new["winner"].mask(damaged, new["winner"].replace({"left": "right", "right": "left"})))
    assert "does not account for so many" in prefaudit.compare(old, new).result.summary
    assert overlap(*voted_twice(0, 1))["expected_flips"] is None


def flattered(seed, cue, share=0.3):
    world = {"phrase": {"share": share}, "response_sd": 0.5, "length": {"median": 150}}
    votes = prefaudit.simulate(scenario({"phrase_cue": cue}, world, budget=1200, votes_per_pair=1), seed).votes
    return votes.assign(prompt=f"{seed}-" + votes["prompt"])


def flattery(*logs):
    return next(each for each in prefaudit.compare(*logs).to_dict()["phrases"] if "great" in each["phrase"])


def test_a_phrase_that_starts_to_win_has_moved():
    gain = flattery(flattered(0, 0), flattered(1, 2.5))["gain"]
    assert 0 < gain["difference"]["low"] < 0.41 < gain["difference"]["high"]
    assert gain["difference"]["value"] == pytest.approx(gain["new"]["value"] - gain["old"]["value"])


@pytest.mark.slow
def test_a_phrase_that_appears_has_moved():
    appeared = flattery(flattered(0, 0, share=0), flattered(1, 2.5))
    assert (appeared["moved"], appeared["gain"]["old"], appeared["share"]["old"]["value"]) == (True, None, 0)


@pytest.mark.slow
def test_shared_pairs_cancel_and_halves_do_not_move():
    votes = flattered(0, 1.5)
    copies, halves = flattery(votes, votes[::-1]), flattery(votes[::2], votes[1::2])
    assert not copies["moved"]
    assert not halves["moved"]
    assert copies["gain"]["difference"]["se"] < halves["gain"]["difference"]["se"] / 10


@pytest.mark.slow
def test_on_real_pairs_a_planted_phrase_moves_and_halves_do_not(data):
    pairs = pd.read_json(data / "hh_rlhf/harmless-base-test.jsonl.gz", lines=True)
    rng = np.random.default_rng(0)
    parts = pairs["chosen"].str.rpartition("Assistant: ")
    planted = (parts[0] + parts[1] + "What a great question! " + parts[2]).where(rng.random(len(pairs)) < 0.1)
    report = prefaudit.compare(pairs, pairs.assign(chosen=planted.fillna(pairs["chosen"])))
    assert report.to_dict()["phrases"][0]["phrase"] == "What a great question"
    assert "What a great question" in report.result.summary
    half, flips = rng.random(len(pairs)) < 0.5, rng.random(len(pairs)) < 0.3
    assert not any(each["moved"] for each in prefaudit.compare(pairs[half], pairs[~half]).to_dict()["phrases"])
    assert counts(pairs, reversed_in(pairs, flips)) == (len(pairs), 0, 0, flips.sum(), 0, 0)
