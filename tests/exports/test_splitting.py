import numpy as np
import pandas as pd
import pytest
from pyarrow import parquet

import prefaudit
from prefaudit import InputError
from prefaudit.exports.splitting import still_leaking


def votes_on_families(seed, number=60):
    """Each question comes in four forms, with three votes on each that often disagree."""
    rng, rows = np.random.default_rng(seed), []
    for family in range(number):
        text = " ".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (12, 6)).view("U6").ravel())
        for prompt in (text, text.upper() + "?", f"Please {text}", f"User: {text}\n\nAssistant: Yes.\n\nUser: Why?"):
            sides = "yes " * rng.integers(1, 30), "no " * rng.integers(1, 30)
            rows += [(family, prompt, *sides, who, rng.choice(["left", "right", "tie"])) for who in "abc"]
    votes = pd.DataFrame(rows, columns=["family", "prompt", "left_text", "right_text", "annotator", "winner"])
    return votes.assign(seconds=rng.integers(20, 90, len(votes)))


@pytest.mark.parametrize(
    ("name", "options"),
    [("p.jsonl", {"keep_ties": True, "layout": "plain"}), ("p.parquet", {"per_vote": True, "balance": "length"})],
)
def test_families_of_prompts_stay_on_one_side_and_leakage_is_clear(tmp_path, name, options):
    votes = votes_on_families(0)
    exported = prefaudit.export(votes, test_share=0.25, **options)
    assert not set(exported.pairs["family"]) & set(exported.test_pairs["family"])
    assert 12 <= exported.test_pairs["family"].nunique() <= 19
    assert exported.result.tallies["votes"].sum() + len(exported.removed) == len(votes)
    assert not exported.removed["reason"].str.contains("test pair").any()
    exported.save(tmp_path / name)
    found = prefaudit.audit(tmp_path / name, test=tmp_path / name.replace(".", ".test."), only="leakage").findings
    assert (found["leakage"].verdict, found["leakage"].metrics["leaked_rows"].value) == ("clear", 0)
    assert found["leakage"].metrics["test_rows"].value == len(exported.test_pairs)


def test_the_test_pairs_depend_on_neither_row_order_nor_balancing():
    votes = votes_on_families(1, 30)

    def tested(votes, **options):
        pairs = prefaudit.export(votes, test_share=0.2, layout="plain", **options).test_pairs
        return sorted(pairs["prompt"] + pairs["chosen"])

    assert tested(votes) == tested(votes.sample(frac=1, random_state=0)) == tested(votes, balance="length")


def test_without_prompts_pairs_that_share_a_long_response_stay_together():
    texts = [[f"Answer {n} {mark} " + "and so on " * 8 for mark in "abc"] for n in range(20)]
    votes = pd.DataFrame([(n, a, other) for n, (a, *rest) in enumerate(texts) for other in rest])
    exported = prefaudit.export(votes.set_axis(["family", "chosen", "rejected"], axis=1), test_share=0.5)
    assert exported.test_pairs["family"].value_counts().tolist() == [2] * 10


def test_a_test_pair_that_stops_looking_like_a_template_is_left_out():
    frame = (
        "{} went down to the old harbour at dawn and bought fresh fish from the boats for a very large family dinner"
    )
    prompts = [f"Here is a tale. {frame.format(letter * 4)}. Retell it." for letter in "abcdefghij"]
    rows = pd.DataFrame({"prompt": prompts, "id": prompts, "lead": 1}).assign(
        left_text="a", right_text="b", attachments=""
    )
    place = np.arange(10)
    assert not still_leaking(rows, place > 0, place == 0).any()
    rows.loc[9, "prompt"] = "Name a cat."
    assert still_leaking(rows, place == 1, place % 9 == 0).tolist() == [True] + [False] * 9


def test_both_files_are_checked_written_and_cleared_away_together(cli, write, tmp_path):
    votes = pd.DataFrame({"prompt": [f"What is {n} squared?" for n in range(10)], "chosen": "a", "rejected": "b"})
    path = write(votes.assign(note=["only here", *[None] * 9]).to_csv(index=False))
    test, command = write("mine", "p.test.parquet"), ["export", path, "--out", "p.parquet"]
    assert cli(*command, "--test-share", "0.2")[0] == 2
    assert not (tmp_path / "p.parquet").exists()
    assert (cli(*command, "--force")[0], test.read_text()) == (0, "mine")
    assert "8 pairs to train on and 2 (20.0%)" in cli(*command, "--test-share", "0.2", "--force")[1]
    assert parquet.read_schema(test) == parquet.read_schema(tmp_path / "p.parquet")
    assert len(prefaudit.read_votes(tmp_path)) == 10
    assert "would replace an input" in cli("export", test, "--out", "p.parquet", "--test-share", "0.5", "--force")[2]
    assert (cli("export", test, "--out", "p.parquet")[0], test.exists()) == (0, True)
    assert (cli(*command)[0], test.exists()) == (0, False)


def test_a_share_or_a_log_that_cannot_be_split_is_refused():
    votes = pd.DataFrame({"prompt": ["Name a cat.", "name a cat"], "chosen": ["Tom", "Kit"], "rejected": "Rex"})
    for share in (0, 1, 10, "some", float("nan")):
        with pytest.raises(InputError, match="between 0 and 1"):
            prefaudit.export(votes, test_share=share)
    with pytest.raises(InputError, match="the same one"):
        prefaudit.export(votes, test_share=0.5)
    for share in (0.001, 0.999):
        exported = prefaudit.export(votes.assign(prompt=["Name a cat.", "Name a dog."]), test_share=share)
        assert (len(exported.pairs), len(exported.test_pairs)) == (1, 1)
