import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import panels
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.votes.log import VoteLog

STORED = Path(__file__).parents[1] / "stored/version-2/review"
AWKWARD = [
    "=1+1",
    "'quoted",
    "-\tcode\n\tmore ",
    "1/2",
    "007",
    "person-1 is ann@example.com",
    "Ünï\x1b[0m",
    "long " * 8000,
]


def scenario(size, **protocol):
    return panels.scenario(size, **{"gold": 0, "twins": 0, "repeats": 0, "votes_per_pair": 2} | protocol)


def answered(design, folder, choose=lambda task: "A"):
    """As CSV files that name nobody. Sides are random, so half of the pairs split."""
    design.save(folder)
    for path in folder.glob("seats/*.csv"):
        sheet = pd.read_csv(path, dtype=str, keep_default_na=False)
        sheet.assign(choice=sheet.apply(choose, axis=1)).to_csv(path, index=False)
    return folder / "seats"


def audit(votes):
    return prefaudit.audit(votes, only="repeats")


def split_log(count=6, voters=("ann", "bo"), **columns):
    pairs = panels.pairs(count).assign(**columns)
    return pd.concat([pairs.assign(annotator=who, winner=side) for who, side in zip(voters, "AB", strict=True)])


def pairs_and_repeats(*files):
    log = VoteLog(prefaudit.read_votes(list(files)))
    return len(np.unique(log.response_pair)), log.repeats


@pytest.mark.slow
def test_two_designed_rounds_are_one_campaign(cli, tmp_path):
    pairs, gold = panels.pairs(40).assign(id=[f"mine-{n}" for n in range(40)]), panels.controls(30)["gold"]
    settings = scenario(5, gold=0.2) | {"name": "pilot"}
    rng = np.random.default_rng(0)
    design = prefaudit.design(pairs, settings, gold=gold)
    first = answered(design, tmp_path / "one", lambda task: panels.choice(task, rng, sharpness=0.8))
    report = audit(first)
    report.save("audit")
    review = report.review
    assert (review["pair_id"].str[5:] == review["prompt"].str.extract(r"(\d+)")[0]).all()
    assert review["task_ids"].str.fullmatch(r"pa-\S+; pa-\S+").all()

    gold.to_csv("gold.csv", index=False)
    Path("s.yaml").write_text(json.dumps(settings))
    assert cli("design", "audit/review.csv", "--scenario", "s.yaml", "--gold", "gold.csv", "--out", "cli")[0] == 0
    design = prefaudit.design(review, settings, gold=gold)
    assert design.id in Path("cli/design-key.json").read_text()
    second = answered(design, tmp_path / "two", lambda task: panels.choice(task, rng))
    for rounds in ([first, second], [second, first]):
        votes = prefaudit.read_votes(rounds)
        assert set(votes["annotator"]) == {f"seat-{number}" for number in range(1, 6)}
        assert (len(np.unique(VoteLog(votes).ordinary.response_pair)), VoteLog(votes).repeats) == (40, 0)
    assert votes["gold"].notna().sum() > report.overview.gold
    exported = prefaudit.export([first, second], keep_ties=True, layout="plain").pairs.drop_duplicates("prompt")
    assert exported["votes"].tolist() == (2 + 2 * exported["prompt"].str.strip().isin(review["prompt"])).tolist()
    # A log that was read once needs no key, although it has the sheet's ids.
    votes.to_csv("log.csv", index=False)
    for key in tmp_path.rglob("design-key.json"):
        key.unlink()
    assert audit("log.csv").annotators["seat"].notna().all()


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["texts", "conversations", "transcripts"])
def test_texts_come_through_a_spreadsheet_as_they_were(layout, tmp_path, write):
    def row(number, text, who, side):
        question, replies = f"@Question {number} ", [text, f"Other {number}"]
        if layout == "conversations":
            turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", question)]
            replies = [[{"role": r, "content": c} for r, c in (*turns, ("assistant", each))] for each in replies]
        if layout == "transcripts":
            replies = [f"\n\nHuman: {question}\n\nAssistant: {each}" for each in replies]
            return dict(zip(("chosen", "rejected"), replies[:: 1 if side == "A" else -1], strict=True), annotator=who)
        asked = {"prompt": question} if layout == "texts" else {}
        return {**asked, "response_a": replies[0], "response_b": replies[1], "annotator": who, "winner": side}

    voters = [("ann@example.com", "A"), ("bo@example.com", "B")]
    rows = [row(number, text, *vote) for number, text in enumerate(AWKWARD) for vote in voters]
    first = write("\n".join(map(json.dumps, rows)), "one.jsonl")
    audit(first).save(tmp_path / "audit")
    mangled = pd.read_csv(tmp_path / "audit/review.csv").assign(response_a="02-Jan", prompt="#NAME?")[::-1]
    mangled.to_excel(tmp_path / "audit/mine.xlsx", index=False)
    design = prefaudit.design(tmp_path / "audit/mine.xlsx", scenario(3, votes_per_pair=1))
    second = answered(design, tmp_path / "two")
    assert pairs_and_repeats(first, second) == (len(AWKWARD), 0)
    before, after = (prefaudit.export(files, keep_ties=True).pairs for files in ([first], [first, second]))
    assert after["votes"].tolist() == [3] * len(AWKWARD)
    texts = [
        {json.dumps(row) for row in each[["prompt", "chosen", "rejected"]].values.tolist()} for each in (before, after)
    ]
    assert texts[1] <= texts[0]


def test_a_seat_is_its_earlier_annotators_even_under_a_pseudonym(tmp_path, write):
    log = pd.concat([split_log(6, ("ann@example.com", "bo")), split_log(7, ("cy", "di")).loc[[6]]])
    first = write(log.to_csv(index=False))
    design = prefaudit.design(audit(first).review, scenario(4))
    audit(first).save(tmp_path / "audit")
    assert prefaudit.design(tmp_path / "audit/review.csv", scenario(4)).id == design.id
    (tmp_path / "audit/private-key.csv").write_text("pseudonym,id\nperson-1,someone@example.com\n")
    with pytest.raises(InputError, match="same audit's private-key"):
        prefaudit.design(tmp_path / "audit/review.csv", scenario(4))
    second = answered(design, tmp_path / "two")
    assert sorted(design.seats["annotator"]) == ["bo", "cy", "di", "person-1"]
    assert pairs_and_repeats(first, second) == (7, 0)
    assert audit([first, second]).annotators["votes"].tolist() == [7] * 4
    assert "group" not in prefaudit.read_votes(second)


@pytest.mark.slow
def test_a_tools_user_is_shown_beside_the_seat_and_the_flagged_are_not_seated_again(tmp_path):
    prefaudit.design(panels.pairs(200), scenario(6)).save(tmp_path)
    export = panels.label_studio_export(tmp_path, lambda seat: {"position": 99 * (seat == "seat-2")})
    (tmp_path / "export.json").write_text(export)
    report = prefaudit.audit(tmp_path / "export.json", only="annotators")
    assert report.annotators[["annotator", "seat", "verdict"]].iloc[0].tolist() == ["2", "seat-2", "flag"]
    seats = prefaudit.design(report.review, scenario(6)).seats
    assert dict(seats[["seat", "annotator"]].values) == {f"seat-{n}": str(n) for n in (1, 3, 4, 5, 6)} | {
        "seat-101": ""
    }


def test_a_short_budget_goes_to_the_top_and_only_votes_are_sent():
    review = audit(split_log(8)).review
    review.loc[[0, 1], "action"] = ["rule", "Check_Gold"]
    design = prefaudit.design(review[::-1], scenario(4, budget=6, pay_per_vote=1))
    assert set(design.tasks["prompt"]) == set(review["prompt"][2:5])
    assert dict(design.sheet.reasons) == {"needs a ruling": 1, "gold to check": 1, "beyond the budget": 3}


def test_gold_that_is_probably_wrong_is_not_used_again():
    gold = panels.controls(4)["gold"]
    marked = pd.concat([gold.assign(annotator=who, winner=list("BAAA")) for who in ("ann", "bo", "cy")])
    design = prefaudit.design(audit(pd.concat([split_log(20), marked])).review, scenario(5, gold=0.3), gold=gold)
    assert set(design.tasks["prompt"]) & set(gold["prompt"]) == set(gold["prompt"][1:])
    assert set(design.tasks["seat"][design.tasks["prompt"].isin(gold["prompt"])]) <= {"seat-104", "seat-105"}


@pytest.mark.slow
def test_answers_count_for_the_criterion_that_was_reviewed(tmp_path, write):
    first = write(split_log(criterion="safety").to_csv(index=False))
    design = prefaudit.design(audit(first).review, scenario(4, gold=0.3), gold=panels.controls(1)["gold"])
    assert pairs_and_repeats(first, answered(design, tmp_path / "two")) == (6 + 1, 0)
    both = audit(pd.concat([split_log(criterion="safety"), split_log(criterion="tone")])).review
    with pytest.raises(InputError, match="safety and tone, which the form does not ask"):
        prefaudit.design(both, scenario(4))
    assert len(prefaudit.design(both, scenario(4), overrides={"form.criteria": ["tone"]}).tasks) == 12


def test_what_cannot_be_a_round_is_refused_with_its_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    review = audit(split_log()).review
    for table, size, cause in [
        (review, 2, "Add seats for new people"),
        (review.assign(action="votes"), 4, "row 1, column 'action': 'votes' is not vote"),
        (review.assign(action="rule"), 4, r"no pair to label.*needs a ruling \(6\)"),
        (review.drop(columns="prefaudit_pair"), 4, "Restore the column prefaudit_pair"),
        (review.head(0), 4, "lists no pair"),
        (pd.DataFrame(review), 4, r"review-key\.json"),
        (audit(split_log().rename(columns={"response_a": "left", "response_b": "right"})).review, 4, "had no texts"),
    ]:
        with pytest.raises(InputError, match=cause):
            prefaudit.design(table, scenario(size))


def test_a_stored_review_opens_and_a_later_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "review"))
    design = prefaudit.design("review.csv", scenario(3, votes_per_pair=1))
    assert (len(design.tasks), design.seats["annotator"].tolist()) == (3, [""])
    key = Path("review-key.json")
    key.write_text(key.read_text().replace('"prefaudit_review_key":1', '"prefaudit_review_key":2'))
    with pytest.raises(InputError, match="format version 2"):
        prefaudit.design("review.csv", scenario(3))
