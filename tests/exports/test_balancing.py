import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import prefaudit
from prefaudit import InputError

MARKS = {"great question": "Great question! ", "bold": "**Note** "}


def biased(seed, number=1200, pull=1.5):
    """Length, a phrase, bold type and a score all help, and the phrase comes with length."""
    rng = np.random.default_rng(seed)
    phrase, bold = rng.random((2, 2, number)) < 0.25
    words, score = rng.integers(5, 60, (2, number)) + 15 * phrase, rng.normal(size=(2, number))
    merit = np.log(words) + pull * phrase + bold + 0.5 * score
    table = {"prompt": [f"Ask me {n}?" for n in range(number)], "subset": rng.choice(["chat", "code"], number)}
    for at, side in enumerate(("left", "right")):
        marks = zip(phrase[at].tolist(), bold[at].tolist(), words[at].tolist(), strict=True)
        table[f"{side}_text"] = [
            MARKS["great question"] * a + MARKS["bold"] * b + f"{side[0]}o " * n for a, b, n in marks
        ]
        table[f"{side}_charm"] = score[at]
    return pd.DataFrame(table).assign(winner=np.where(rng.random(number) < expit(merit[0] - merit[1]), "left", "right"))


def shares(pairs, name):
    """By subset, how often the side with more of it wins."""

    def amount(side):
        if name == "charm":
            return pairs[f"{side}_charm"].astype(float)
        return pairs[side].str.len() if name == "length" else pairs[side].str.contains(MARKS[name], regex=False) * 1

    gap = amount("chosen") - amount("rejected")
    return (gap[gap != 0] > 0).groupby(pairs["subset"]).mean().tolist()


def export(votes, *balance, **options):
    return prefaudit.export(votes, balance=balance, layout="plain", **options)


@pytest.mark.parametrize("name", ["length", "great question", "bold", "charm"])
def test_the_side_with_more_wins_half_of_the_time_in_each_subset(name):
    votes = biased(0)
    exported = export(votes, name)
    assert shares(exported.pairs, name) == [0.5, 0.5]
    assert len(votes) / 2 < len(exported.pairs) == len(votes) - len(exported.removed) < len(votes)


def test_several_hold_together_in_whatever_order_they_are_named():
    votes, names = biased(1), ["length", "great question", "bold", "charm"]
    exported = export(votes, *names)
    assert [share for name in names for share in shares(exported.pairs, name)] == pytest.approx([0.5] * 8, abs=0.0051)
    assert len(exported.pairs) > len(votes) / 4
    assert set(exported.pairs["prompt"]) == set(export(votes[::-1], *names[::-1]).pairs["prompt"])
    dropped = (exported.removed["reason"] == 'to balance the phrase "great question"').sum()
    assert f'Dropped {dropped} pairs to balance the phrase "great question"' in " ".join(exported.summary())


def test_a_phrase_that_always_wins_leaves_no_pair_that_it_decides():
    votes = biased(0, 200, pull=100)
    exported = export(votes, "great question")
    holds = [votes[f"{side}_text"].str.contains("Great") for side in ("left", "right")]
    assert (len(exported.pairs), shares(exported.pairs, "great question")) == ((holds[0] == holds[1]).sum(), [])
    assert "won 100.0% of the time, and no such pair is left" in " ".join(exported.summary())
    with pytest.raises(InputError, match="No pair is left"):
        export(votes[holds[0] != holds[1]], "great question")


def test_a_name_is_a_feature_unless_it_is_marked_as_a_phrase(cli, write):
    path = write("prompt,chosen,rejected\nAsk a,Be bold,No\nAsk b,**Yes**,No\nAsk c,Tom,Rex\n")
    assert export(path, "Bold").pairs["chosen"].tolist() == ["Be bold", "Tom"]
    assert export(path, "phrase:bold").pairs["chosen"].tolist() == ["**Yes**", "Tom"]
    assert "Nothing to balance for emoji" in cli("export", path, "--balance", "emoji")[1]
    status, _, error = cli("export", path, "--balance", "lenght")
    assert (status, 'No response holds the phrase "lenght"' in error, "hedging" in error) == (2, True, True)
    with pytest.raises(InputError, match="takes length"):
        export(path, "phrase: ")


def test_a_feature_of_the_users_is_read_as_numbers_however_it_is_spelt(write):
    table = "prompt,text_a,text_b,winner,Left Charm,Right Charm\nAsk a,x,y,A,2,1\nAsk b,x,y,A,{},1\n"
    assert len(export(write(table.format("")), "charm").pairs) == 1
    with pytest.raises(InputError, match="lots"):
        export(write(table.format("lots")), "charm")


def test_the_short_form_gives_the_same_pairs():
    votes = biased(0, 300)
    assert export(votes, balance_length=True).pairs.equals(export(votes, "length", balance_length=True).pairs)
