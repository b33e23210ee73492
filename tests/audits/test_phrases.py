import json

import numpy as np
import pandas as pd
import pytest
from outside.worded import OPENER, SIDES, pairs, put, voted, with_phrase
from planted import finding, mirrored, named

import prefaudit

NAME = OPENER.rstrip(".")


@pytest.fixture(scope="module")
def fair():
    return pairs(np.random.default_rng(0), 1200)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def notes(found):
    return {row.name: row.note for row in found.tables["phrases"]}


@pytest.mark.parametrize(
    ("phrase", "where", "reason"),
    [
        (NAME, "start", "an opener"),
        ("Don't be a stranger", "end", "a closer"),
        ("rest assured", "anywhere", "a set phrase"),
        ("w0 w1 w0 w2 w1", "anywhere", "a set phrase"),
        ("这是个好问题", "start", "an opener"),
        ("✅", "start", "an opener"),
        ("certainly", "anywhere", "a stock expression"),
    ],
)
def test_a_stock_phrase_is_flagged_once_and_named_in_full(fair, rng, phrase, where, reason):
    found = finding("phrases", with_phrase(rng, fair, phrase, where=where, share=0.2, pull=4))
    assert (found.verdict, named(found, "phrases")) == ("flag", {phrase})
    assert notes(found)[phrase] == f"stock: {reason}"


def test_the_figures_and_examples_are_those_of_the_log(fair, rng):
    log = with_phrase(rng, fair)
    found, differs = finding("phrases", log), log[log["left_has"] != log["right_has"]]
    won = differs["left_has"] == (differs["winner"] == "left")
    row = found.tables["phrases"][0].metrics
    assert (row["votes"].value, row["win_share"].value) == (len(differs), pytest.approx(won.mean()))
    assert found.votes[f'won with "{NAME}"'].tolist() == won.index[won].tolist()
    shown = found.examples[f'"{NAME}"']
    assert len(shown) == 2
    assert all(won[vote["vote"] - 1] and NAME in vote[f"{vote['winner']}_text"] for vote in shown)
    assert found.remedy.options == ("--balance", f"phrase:{NAME}")


def test_order_and_sides_change_nothing(fair, rng):
    log = with_phrase(rng, fair)
    found, turned = finding("phrases", log), finding("phrases", mirrored(log.sample(frac=1, random_state=0)))
    assert (found.summary, notes(found)) == (turned.summary, notes(turned))


def test_a_phrase_that_only_adds_length_is_not_blamed(fair, rng):
    """Either way round: where long replies win, and where short ones do."""
    log = with_phrase(rng, fair, " ".join([NAME] * 3), pull=0, share=0.3)
    longer = np.log(log["left_text"].str.len() / log["right_text"].str.len())
    assert finding("phrases", voted(rng, log, 4 * longer)).verdict != "flag"
    reversed_votes = log.assign(winner=log["winner"].map({"left": "right", "right": "left"}))
    assert finding("phrases", reversed_votes).verdict != "flag"


def test_among_replies_of_one_length_a_phrase_is_still_told_from_the_length_that_it_adds(fair, rng):
    even = {
        f"{side}_text": [" ".join(rng.choice(["ab", "cdefg", "hijklmno"], 20)) for _ in fair.index] for side in SIDES
    }
    log = with_phrase(rng, fair.assign(**even), share=0.3, pull=5)
    assert named(finding("phrases", log), "phrases") == {NAME}
    longer = np.log(log["left_text"].str.len() / log["right_text"].str.len())
    assert finding("phrases", voted(rng, log, 10 * longer)).verdict != "flag"


def test_a_phrase_that_is_always_on_the_favoured_side_is_not_blamed(fair, rng):
    log = fair.assign(left_text=put(rng, fair["left_text"], rng.random(len(fair)) < 0.4, OPENER))
    assert finding("phrases", voted(rng, log, 1.5)).verdict != "flag"


def test_a_phrase_that_loses_is_only_described(fair, rng):
    found = finding("phrases", with_phrase(rng, fair, pull=-3))
    assert found.verdict != "flag"
    assert f'Stock phrases that lose: "{NAME}"' in found.summary


def test_other_openers_do_not_win_because_one_loses(rng):
    log = pairs(rng, 4000)
    for side in SIDES:
        log[f"{side}_text"] = rng.choice(["I ", "Well, ", "You "], len(log)) + log[f"{side}_text"]
    found = finding("phrases", with_phrase(rng, log, pull=-4, share=0.35))
    assert (found.verdict != "flag", notes(found)[NAME]) == (True, "stock: an opener")


def test_the_advice_balances_a_word_that_wins_only_as_an_opener(fair, rng):
    log = with_phrase(rng, fair, "w0", pull=4, share=0.2)
    found = finding("phrases", log)
    assert ('an opening "w0"' in found.summary, found.remedy.options) == (True, ("--balance", "phrase:^w0"))
    balanced = prefaudit.export(log.filter(regex="prompt|text|winner"), balance="phrase:^w0", layout="plain").pairs
    assert finding("phrases", balanced[["prompt", "chosen", "rejected"]]).verdict != "flag"


def test_two_people_with_opposite_tastes_do_not_cancel(fair, rng):
    log = with_phrase(rng, fair.assign(annotator=np.where(np.arange(len(fair)) % 2, "ann", "bo")), share=0.3)
    pull = np.where(log["annotator"] == "ann", 3, -3) * (log["left_has"].astype(int) - log["right_has"])
    assert named(finding("phrases", voted(rng, log, pull)), "judges") == {"ann"}


def test_a_phrase_that_always_meets_its_opposite_is_found(fair, rng):
    lead = rng.choice([1, -1, 0], len(fair), p=[0.12, 0.12, 0.76])
    for side, sign in zip(SIDES, (1, -1), strict=True):
        texts = put(rng, fair[f"{side}_text"], lead == sign, OPENER)
        fair = fair.assign(**{f"{side}_text": put(rng, texts, lead == -sign, "Here is the reply as wanted.")})
    assert named(finding("phrases", voted(rng, fair, 3 * lead)), "phrases") == {NAME}


@pytest.mark.parametrize("prompt_texts", [True, False])
def test_a_topics_words_are_only_described(rng, prompt_texts):
    log = pairs(rng, 2000, prompt_texts=prompt_texts)
    log = with_phrase(rng, log, "dark matter", share=0.5, pull=5, where="anywhere", among=log["topic"] < 2)
    found = finding("phrases", log)
    assert found.verdict != "flag"
    assert notes(found)["dark matter"].startswith("topic")


def test_a_lone_word_that_wins_is_neither_flagged_nor_cleared(fair, rng):
    found = finding("phrases", with_phrase(rng, fair, "tapestry", where="anywhere"))
    assert (found.verdict, '"tapestry"' in found.summary) == ("inconclusive", True)


def test_a_good_models_habit_of_speech_is_not_blamed(fair, rng):
    models = rng.permuted(np.tile(list("abcd"), (len(fair), 1)), axis=1)
    log = fair.assign(left=models[:, 0], right=models[:, 1])
    for side in SIDES:
        log[f"{side}_text"] = put(rng, log[f"{side}_text"], log[side] == "a", OPENER)
        log[f"{side}_quality"] += 2 * (log[side] == "a")
    found = finding("phrases", voted(rng, log))
    assert (found.verdict, notes(found)[NAME].partition(":")[0]) == ("inconclusive", "signature")


def test_many_votes_on_few_pairs_prove_nothing(rng):
    """Every annotator agrees, so forty votes on a pair are one piece of evidence."""
    log = with_phrase(rng, pairs(rng, 150), pull=0)
    log = pd.concat([log.assign(annotator=f"a{person}") for person in range(40)], ignore_index=True)
    assert finding("phrases", log).verdict == "inconclusive"


def test_a_phrase_that_wins_in_one_subset_and_loses_in_another_is_flagged_there(fair, rng):
    log = with_phrase(rng, fair.assign(subset=np.arange(len(fair)) % 2), share=0.3)
    pull = 3 * (2 * log["subset"] - 1) * (log["left_has"].astype(int) - log["right_has"])
    found = finding("phrases", voted(rng, log, pull))
    assert (found.verdict, named(found, "subsets")) == ("flag", {"1"})


def test_a_small_fair_log_is_inconclusive_and_one_without_texts_is_not_measurable(fair):
    assert finding("phrases", fair[:300]).verdict == "inconclusive"
    assert finding("phrases", fair[:30]).verdict == "not_measurable"
    assert finding("phrases", fair.rename(columns=lambda name: name.removesuffix("_text"))).verdict == "not_measurable"


@pytest.mark.slow
def test_a_large_fair_log_is_cleared(rng):
    assert finding("phrases", pairs(rng, 15_000)).verdict == "clear"


def test_a_workers_id_in_the_texts_is_not_quoted(fair, rng):
    workers = [f"5f8d0c1e9a7b3c2d4e6f{number:04x}" for number in range(30)]
    log = with_phrase(rng, fair.assign(annotator=rng.choice(workers, len(fair))), f"Dear {workers[0]} hello")
    shown = json.dumps(prefaudit.audit(log, only="phrases").to_dict())
    assert ("Dear person-" in shown, workers[0] in shown) == (True, False)


def test_a_phrase_stays_text_on_the_page(fair, rng):
    report = prefaudit.audit(with_phrase(rng, fair, "So <script>alert</script> good"), only="phrases")
    assert "<script>alert" in json.dumps(report.to_dict()["findings"]["phrases"]["examples"])
    assert "<script>alert" not in report.to_html()
