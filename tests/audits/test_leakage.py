import json
from itertools import product

import numpy as np
import pandas as pd
import planted
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.matching import texts
from prefaudit.matching.leaks import find_leaks

SYSTEM = " ".join(f"Take care over {word} and say that you did." for word in "abcdefghijklmnopqrstuvwxyz")
STORY = (
    "My neighbour keeps three goats behind the bakery, and every morning they escape through a broken fence, wander "
    "down the lane and eat the roses that the vicar planted last spring beside his gate."
)
CHAT = "User: Where can I buy a used piano?\n\nAssistant: Try an auction house, or ask a tuner who knows the town."


def sentences(rng, number, words=20):
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (number, words, 6)).view("U6")[..., 0]
    return [" ".join(row) for row in letters]


def pairs(seed, number=100):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({name: sentences(rng, number) for name in ("prompt", "chosen", "rejected")})


def leakage(training, test, **options):
    return planted.finding("leakage", training, test=test, **options)


def counts(finding):
    skipped = ("test_rows", "leaked_rows")
    return {k: m.value for k, m in finding.metrics.items() if m.unit == "count" and m.value and k not in skipped}


def kinds(training, test):
    def rows(prompts):
        return pd.DataFrame({"prompt": prompts, "id": prompts, "lead": 0.0}).assign(
            left_text="", right_text="", attachments=""
        )

    return find_leaks(rows(training), rows(test))["prompt"].tolist()


LIKE = [
    ("Name a café in Köln.", "NAME  a cafe\u0301 in koln", "folded"),
    ("Don't run, Strauß!", "Don\u2019t ru\u200bn \u2014 STRAUSS", "folded"),
    ("What is 1,200 + 7?", "\uff37hat is \uff11200+7", "folded"),
    ("如何做一个好吃的蛋糕\uff1f", "如何做一个 好吃的蛋糕", "folded"),
    ("Human: Name a cat.\n\nAssistant:", "<|im_start|>user\nName a cat.<|im_end|>\n<|im_start|>assistant\n", "folded"),
    ("How do I clean a kettle?", "How do I claen a kettle?", "near"),
    ("How do I clean a kettle?", "Please, how do I clean a kettle?", "near"),
    (STORY, STORY.replace("broken", "rotten") + " Thanks!", "near"),
    (STORY, f"System: {SYSTEM}\n\nUser: {STORY}", "near"),
    (f"{CHAT}\n\nUser: And a harp?", "Where can I buy a used piano?", "earlier_turn"),
    (CHAT.split("\n")[0], f"{CHAT}\n\nUser: And a harp?", "later_turn"),
]
UNLIKE = [
    ("What is 12+7?", "What is 13+9?"),
    ("What is 12+7?", "What is 12-7?"),
    ("What is 12*7?", "What is 12/7?"),
    ("What is 12+7?", "What is 1+27?"),
    ("Round 3.5 for me", "Round 35 for me"),
    ("Square -4 for me", "Square 4 for me"),
    ("Work out (1+2)*3", "Work out 1+2*3"),
    ("Is C# hard to learn?", "Is C++ hard to learn?"),
    ("Tell me about Iran", "Tell me about Iraq"),
    ("How do I clean a house?", "How do I clean a mouse?"),
    ("What does 😀 mean?", "What does 😡 mean?"),
    ("यह काम है", "यह कम है"),
    ("???", "!!!"),
    (f"{STORY} It costs 12 pounds.", f"{STORY} It costs 13 pounds."),
    (f"{STORY} Who owns the goats?", f"{STORY} Who owns the roses?"),
    (f"Who owns the goats? {STORY}", f"Who owns the roses? {STORY}"),
    (f"{SYSTEM}\nName the capital of France.", f"{SYSTEM}\nName the capital of Spain."),
    (f"System: {STORY}\n\nUser: Summarise this.", f"System: {SYSTEM}\n\nUser: Summarise this."),
    (f"{CHAT}\n\nUser: yes", f"{CHAT}\n\nUser: no"),
    ("User: Hi\n\nAssistant: Hello!\n\nUser: Name a cat.", "Hi"),
]


@pytest.mark.parametrize(("training", "test", "kind"), LIKE + [(*each, "") for each in UNLIKE], ids=lambda _: "")
def test_what_counts_as_the_same_prompt(training, test, kind):
    assert kinds([training], [test]) == [kind]


def test_planted_leaks_are_counted_by_kind_with_their_rows():
    training, test = pairs(0), pairs(1)
    test.iloc[:5] = training.iloc[10:15].to_numpy()
    test.iloc[1] = test.iloc[1].str.upper()
    test.iloc[2] += " thanks"
    test.loc[3, ["chosen", "rejected"]] = test.loc[3, ["rejected", "chosen"]].to_numpy()
    test.loc[4, "chosen"] = "Another reply altogether."
    test.iloc[5, 1:] = training.iloc[15, 1:]
    found = leakage(training, test)
    assert (found.verdict, found.metrics["leaked_share"].value) == ("flag", 0.06)
    assert counts(found) == {
        **{"prompt_exact": 3, "prompt_folded": 1, "prompt_near": 1},
        **{"pair_exact": 3, "pair_folded": 1, "pair_near": 1, "pair_swapped": 1, "pair_reversed": 1},
    }
    listed = found.to_dict()["votes"]
    assert listed["exact pair: rows of the test set"] == [1, 4, 6]
    assert listed["exact pair: training rows for the test set"] == [11, 14, 16]
    assert all(
        row.metrics["training_row"].value == row.metrics["test_row"].value + 10 for row in found.tables["examples"]
    )
    assert leakage(training, pairs(1)).verdict == "clear"
    assert counts(leakage(training[::-1], test[::-1])) == counts(found)


def test_swapped_sides_with_the_same_winner_are_not_a_reversed_label():
    training = pairs(0, 10)
    test = training.rename(columns={"chosen": "right_text", "rejected": "left_text"}).assign(winner="right")
    assert counts(leakage(training, test)) == {"prompt_exact": 10, "pair_exact": 10, "pair_swapped": 10}


@pytest.mark.parametrize("form", [f"System: {SYSTEM}\n\nUser: {{}}", f"{SYSTEM} Write about {{}} for me. {STORY}"])
def test_a_template_makes_no_match_and_no_work_and_hides_no_leak(form, monkeypatch):
    rng, compared, compare = np.random.default_rng(0), [], texts.is_light_edit
    monkeypatch.setattr(texts, "is_light_edit", lambda *pair: compared.append(pair) or compare(*pair))
    slots, long = sentences(rng, 600, words=1), sentences(rng, 1)[0]
    training, test = [*slots[:300], long], [*slots[300:], f"{long} please"]
    assert kinds(list(map(form.format, training)), list(map(form.format, test))) == [""] * 300 + ["near"]
    assert len(compared) < 10


def test_a_template_with_several_slots_makes_no_match():
    rng = np.random.default_rng(0)
    grid = product(sentences(rng, 40, words=3), sentences(rng, 4, words=1), sentences(rng, 2, words=1))
    prompts = rng.permutation([f"Write on {a} as {b} would. {STORY} Use {c} too." for a, b, c in grid])
    assert set(kinds(prompts[:200].tolist(), prompts[200:].tolist())) == {""}


def test_a_bare_question_is_found_in_a_template():
    questions = sentences(np.random.default_rng(0), 30, words=8)
    wrapped = [f"{SYSTEM}\n### Instruction:\n{question}\n### Response:" for question in questions[:20]]
    assert kinds(wrapped, questions[15:]) == ["near"] * 5 + [""] * 10


@pytest.mark.parametrize("refusal", ["I can't help with that.", STORY])
def test_stock_replies_under_different_prompts_are_no_leak(refusal):
    training, test = (pairs(seed).assign(chosen=refusal, rejected="No.") for seed in (0, 1))
    assert leakage(training, test).verdict == "clear"


@pytest.mark.parametrize(
    "ids", [range(100), [f"Task {n}" for n in range(100)], ["maths", "code"] * 50, "Which is better?"]
)
def test_prompts_without_texts_neither_accuse_nor_clear(ids):
    training, test = pairs(0).assign(prompt=ids), pairs(1).assign(prompt=ids)
    found = leakage(training, test)
    assert (found.verdict, counts(found)) == ("inconclusive", {})
    test.iloc[:5, 1:] = training.iloc[20:25, 1:].to_numpy()
    assert counts(leakage(training, test)) == {"pair_exact": 5}


def test_without_a_test_set_or_any_texts_nothing_is_measured():
    votes = pd.DataFrame({"prompt": range(30), "left": "a", "right": "b", "winner": "left"})
    assert leakage(votes, votes).verdict == "not_measurable"
    found = leakage(pairs(0), None)
    assert (found.verdict, "--test" in found.advice) == ("not_measurable", True)


def test_one_question_about_different_images_is_no_leak():
    training, test = (
        pairs(seed).assign(prompt=["Describe this.", "What is it?"] * 50, image=[f"{seed}-{n}.png" for n in range(100)])
        for seed in (0, 1)
    )
    assert leakage(training, test).verdict == "clear"


def test_a_test_set_may_lack_labels_or_responses():
    training = pairs(0, 10)
    unlabelled = training.set_axis(["prompt", "response_a", "response_b"], axis=1)
    assert counts(leakage(training, unlabelled)) == {"prompt_exact": 10, "pair_exact": 10}
    chats = pd.DataFrame({"messages": [[{"role": "user", "content": text}] for text in training["prompt"]]})
    for prompts in (training[["prompt"]], pd.DataFrame({"question": training["prompt"], "label": 4}), chats):
        found = leakage(training, prompts)
        assert (counts(found), "Only prompts" in found.summary) == ({"prompt_exact": 10}, True)
    with pytest.raises(InputError, match="prompts alone"):
        leakage(training, pd.DataFrame({"colour": ["red"]}))


@pytest.mark.slow
def test_each_file_is_judged_alone_read_by_the_map_that_fits_and_never_replaced(cli, tmp_path):
    training = pairs(0).rename(columns={"prompt": "ask"})
    training.to_csv(tmp_path / "train.csv", index=False)
    training[:3].assign(ask=training["ask"][:3] + " jo@example.com").to_csv(
        tmp_path / "jo@example.com.csv", index=False
    )
    pairs(1, 400).to_json(tmp_path / "report.json", orient="records")
    command = ["audit", "train.csv", "--map", "prompt=ask", "--only", "leakage", "--test", "report.json"]
    status, out, _ = cli(*command, "--test", "jo@example.com.csv", "--out", "out", "--fail-on", "flag")
    written = (tmp_path / "out/report.json").read_text()
    sets = json.loads(written)["findings"]["leakage"]["tables"]["test_sets"]
    assert (status, {row["name"]: row["verdict"] for row in sets}) == (
        1,
        {"person-1.csv": "flag", "report.json": "clear"},
    )
    assert "jo@" not in out + written + (tmp_path / "out/report.html").read_text()
    assert "would replace an input" in cli(*command, "--out", ".", "--force")[2]
    with pytest.raises(InputError, match="would replace an input"):
        prefaudit.audit(pairs(0), test=tmp_path / "report.json", only="leakage").save(tmp_path, force=True)


@pytest.mark.slow
def test_on_real_prompts_edits_are_found_and_matches_are_close(data):
    import leakage as study

    rng = np.random.default_rng(0)
    prompts = rng.permutation(prefaudit.read_votes(data / study.LOGS["hh-rlhf"])["prompt"].unique().tolist()).tolist()
    training, others = prompts[::2], prompts[1::2]
    for name in ("case and spacing", "a letter dropped", "a word added"):
        assert (
            np.mean([kind != "" for kind in kinds(training, [study.EDITS[name](each, rng) for each in training])]) > 0.9
        )
    near = np.array(kinds(training, others)) == "near"
    assert near.mean() < 0.01
    assert (study.overlaps(training, others).max(axis=1)[near] > 0.5).all()
