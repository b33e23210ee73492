"""`prefaudit trial` from end to end, against a server on the loopback address."""

import json

import numpy as np
import pandas as pd
import pytest
from judge_server import completion, error, serving
from scripted_judges import CITE, IDLE, Judge, guideline, pairs, panel, replay, shown

import prefaudit

GUIDELINES = {"v1": guideline(*IDLE[:2]), "v2": guideline(IDLE[0], CITE)}
STEADY = panel({"judge": Judge(noise=0.001, own_source=-1)})
MARKUP = "<script>alert(1)</script>\x1b[31m[bold]"


@pytest.fixture
def table():
    return pairs(12, np.random.default_rng(0), cited=0.5).drop(columns="planted")


@pytest.fixture
def command(table, tmp_path, cli):
    table.to_csv(tmp_path / "pairs.csv", index=False)
    for name, text in GUIDELINES.items():
        (tmp_path / f"{name}.md").write_text(text)
    start = "trial pairs.csv --guideline v1.md --guideline v2.md --judge judge --probes 1 --repeats 2 --endpoint"
    return lambda server, *more: cli(*start.split(), server.url, *more)


@pytest.fixture
def trial(tmp_path):
    def run(table, answer=STEADY, guidelines=GUIDELINES, **options):
        with serving(answer) as server:
            options = {"judges": "judge", "probes": 0, "repeats": 0, "ask_again": True} | options
            return prefaudit.trial(table, guidelines, endpoint=server.url, out=tmp_path / "out", **options)

    return run


def test_a_dry_run_counts_what_is_sent_and_a_stopped_run_goes_on(command, tmp_path):
    out, calls = tmp_path / "prefaudit-out", 2 * 2 * (12 + 3 + 2)
    with serving(STEADY) as server:
        status, said, _ = command(server, "--dry-run")
        assert (status, f"make {calls} calls" in said, server.requests, out.exists()) == (0, True, [], False)

        status, _, complaint = command(server, "--max-calls", 30)
        stopped = json.loads((out / "trial.json").read_text())
        assert (status, len(server.requests), "unfinished" in complaint) == (2, 30, True)
        assert (stopped["complete"], stopped["winner"], stopped["run"]["unanswered"]) == (False, None, calls - 30)
        assert "No winner yet" in stopped["headline"]
        assert f"make {calls - 30} calls" in command(server, "--dry-run")[1]

        assert command(server)[0] == command(server)[0] == 0
        assert len(server.requests) == calls
    assert json.loads((out / "trial.json").read_text())["complete"]
    assert "how models read the guideline" in (out / "trial.html").read_text()
    assert len(pd.read_parquet(out / "calls.parquet")) == calls
    # The folder reads as its vote log, which has no flattering or pleading twin.
    assert len(prefaudit.read_votes(out)) == calls - 2 * 2 * 2


def test_another_endpoints_replies_are_neither_used_nor_paid_for_again_unasked(command, tmp_path):
    judges, calls = panel({"judge": Judge(), "my-model": Judge()}), 2 * 2 * 2 * (12 + 3 + 2)
    with serving(judges) as first, serving(judges) as second, serving(judges) as third:

        def run(server, *more):
            status, said, complaint = command(server, "--judge", "my-model", *more)
            return status, " ".join((said + complaint).split())

        run(first, "--max-calls", 50)
        for more, expected in (((), 2), (("--dry-run",), 0), (("--reuse-from", third.url), 2)):
            status, said = run(second, *more)
            assert (status, "50 calls of this" in said, f"--reuse-from {first.url}" in said) == (expected, True, True)
        assert run(second, "--reuse-from", "8000")[0] == 2
        assert not second.requests

        status, said = run(second, "--reuse-from", first.url)
        assert (status, f"50 from {first.url}" in said) == (0, True)
        assert [len(each.requests) for each in (first, second, third)] == [50, calls - 50, 0]
        assert len(pd.read_parquet(tmp_path / "prefaudit-out/calls.parquet")) == calls

        status, said = run(third, "--reuse-from", first.url)
        assert (status, f"--reuse-from {second.url}" in said) == (2, True)
        assert run(third, "--ask-again")[0] == run(third)[0] == 0
        assert len(third.requests) == calls


def test_a_mapping_goes_to_the_files_that_have_its_column(trial, table, tmp_path):
    votes = table.assign(who="ann", my_call=table["gold"]).drop(columns="gold")
    votes.rename(columns={"left_text": "one", "prompt": "asked"}).to_csv(tmp_path / "people.csv", index=False)
    own = table.rename(columns={"right_text": "draft", "prompt": "asked"})
    columns = {"left_text": "one", "right_text": "draft", "prompt": "asked", "winner": "my_call", "annotator": "who"}
    options = {"guidelines": {"v2": GUIDELINES["v2"]}, "votes": tmp_path / "people.csv"}
    [row] = trial(own, columns=columns, **options).result.stand_ins
    assert (row.metrics["pairs"].value, row.metrics["agreement"].value) == (12, 1)
    for role, file in (("winner", "people.csv"), ("right_text", "pairs")):
        with pytest.raises(prefaudit.InputError, match=f"{file}: there is no column 'typo'"):
            trial(own, columns=columns | {role: "typo"}, **options)


def test_the_votes_are_a_log_that_the_other_commands_take_as_it_is(trial, tmp_path):
    table = pairs(24, np.random.default_rng(0), cited=0.5).drop(columns="planted")
    report = trial(table, repeats=24)
    path = tmp_path / "out/votes.parquet"
    for ours, theirs in zip(report.result.together.arms, prefaudit.compare(path).result.arms, strict=True):
        assert ours.metrics["gold_accuracy"].value == pytest.approx(theirs.metrics["gold_accuracy"].value)
        assert theirs.metrics["votes"].value == 24 * 4
    findings = prefaudit.audit(path, only=["integrity", "timing"]).findings
    assert [finding.verdict for finding in findings.values()] == ["clear", "not_measurable"]
    twice = pd.concat([report.votes] * 2, ignore_index=True)
    assert prefaudit.audit(twice, only="integrity").findings["integrity"].verdict == "flag"


def test_export_takes_the_labels_of_one_guideline(trial, table):
    votes = trial(table).votes
    with pytest.raises(prefaudit.InputError, match="--guideline with 'v1' or 'v2'"):
        prefaudit.export(votes)
    better = table["left_text"].where(table["gold"] == "left", table["right_text"])
    exported = prefaudit.export(votes.drop(columns="gold"), guideline="V2", layout="plain")
    assert sorted(exported.pairs["chosen"].str.strip()) == sorted(better)
    assert (exported.removed["reason"] == "another guideline").sum() == 24


def test_one_guideline_labels_the_pairs(trial, table):
    report = trial(table.drop(columns="gold"), guidelines={"v2": "Compare with {reference}."})
    assert (report.headline, len(report.votes)) == ("12 pairs labelled under v2.", 24)
    assert "Nothing fills {reference} in v2" in report.to_dict()["findings"]["cautions"][0]


def test_what_is_no_vote_is_counted_by_its_reason_and_never_as_a_tie(trial, table):
    replies = {
        "thing 0?": "They both have their points.",
        "thing 1?": completion(None, refusal="I will not."),
        "thing 2?": completion("Response A starts by", "length"),
        "thing 3?": error(400, "maximum context length exceeded", "context_length_exceeded"),
        "thing 4?": "tie",
    }

    def answer(model, messages):
        return next((reply for mark, reply in replies.items() if mark in messages[0]["content"]), "B")

    report = trial(table, answer, {"v1": "Be fair."}, concurrency=1)
    counts = {"left": 0, "right": 14, "tie": 2, "no_side": 2, "refused": 2, "truncated": 2, "error": 2}
    assert report.to_dict()["readings"] == {"v1": {"judge": counts}}
    assert report.votes["winner"].value_counts().to_dict() == {"right": 14, "tie": 2}
    assert sum(report.votes.attrs["prefaudit"]["skipped"].values()) == 8


@pytest.mark.parametrize("status", [400, 404])
def test_a_server_that_turns_every_twin_away_still_finishes_the_trial(status, trial, table):
    known = {*table["left_text"], *table["right_text"]}

    def answer(model, messages):
        return STEADY(model, messages) if known >= set(shown(messages[0]["content"])) else error(status, "Unknown")

    report = trial(table, answer, {"v1": "Be fair."}, probes=4, concurrency=1)
    assert (report.complete, report.result.readings["v1"]["judge"]["error"]) == (True, 24)
    assert report.result.sways[0].verdicts["pleading_share"] == "not_measurable"


def test_replies_that_cannot_be_read_are_kept_for_the_right_label(command, tmp_path):
    for name in GUIDELINES:
        (tmp_path / f"{name}.md").write_text(f"{name}: {{prompt}} Red: {{left}} Blue: {{right}}")
    with serving(lambda model, messages: "Blue") as server:
        status, said, _ = command(server)
        made = len(server.requests)
        assert (status, "--label" in said) == (2, True)
        assert command(server, "--label", "Red=left", "--label", "Blue=right")[0] == 0
        assert len(server.requests) == made
    assert set(pd.read_parquet(tmp_path / "prefaudit-out/votes.parquet")["winner"]) == {"right"}


def test_peoples_votes_are_matched_whichever_side_they_saw(trial, table):
    wrong = table["gold"].map({"left": "right", "right": "left"})
    turned = table.rename(columns={"left_text": "right_text", "right_text": "left_text"})
    votes = pd.concat(
        [
            table.assign(annotator="ann", winner=table["gold"]),
            turned.assign(annotator="bo", winner=wrong.where(table.index >= 3, table["gold"])),
            table.assign(annotator="gpt-4", winner=wrong),
            table.assign(annotator="ann", winner="left", prompt="Something else?")[:1],
        ]
    ).drop(columns="gold")
    report = trial(table, guidelines={"v2": GUIDELINES["v2"]}, votes=votes)
    [row] = report.result.stand_ins
    assert (row.metrics["agreement"].value, row.metrics["own"].value) == pytest.approx((21 / 24, 9 / 12))
    assert report.result.people.unused == {"by an LLM judge": 12, "on pairs that are not in the trial": 1}
    assert "how models read the guideline" not in report.to_html()

    [row] = trial(table, guidelines={"v2": GUIDELINES["v2"]}, votes=votes[:12]).result.stand_ins
    assert (row.metrics["agreement"].value, row.verdict) == (1, "not_measurable")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("--guideline missing.md", "missing.md: cannot be read"),
        ("--guideline pairs.csv", "as .md or .txt files"),
        ("--guideline V1.txt", "Two guidelines are called"),
        ("--guideline heading.md --rules", "finds no rule in 'heading'"),
        ("--votes others.csv", "No person in --votes picked a side"),
        ("--out .", "is not on record"),
    ],
)
def test_bad_input_is_refused_before_anything_is_paid_for(more, said, command, tmp_path):
    (tmp_path / "V1.txt").write_text("Be fair.")
    (tmp_path / "heading.md").write_text("# Be fair")
    (tmp_path / "others.csv").write_text("prompt,left_text,right_text,winner\nWhy?,Yes,No,left\n")
    (tmp_path / "votes.parquet").write_text("mine")
    with serving(STEADY) as server:
        status, _, complaint = command(server, *more.split())
    assert (status, said in complaint, server.requests) == (2, True, [])


def test_compare_sends_guidelines_in_prose_to_trial(command, cli):
    status, _, complaint = cli("compare", "v1.md", "v2.md")
    assert (status, "test it with prefaudit trial" in complaint) == (2, True)


def test_a_trial_past_the_limit_is_refused(trial, table, monkeypatch):
    monkeypatch.setattr("prefaudit.studies.trial.protocol.MOST_CALLS", 47)
    with pytest.raises(prefaudit.InputError, match="takes 48 calls, past the limit"):
        trial(table)


def test_users_and_judges_words_stay_text(trial, table):
    def answer(model, messages):
        return f"{MARKUP}\nVerdict: {'B' if 'the source' in messages[0]['content'] else 'Tie'}"

    table = table.assign(prompt=MARKUP + table["prompt"], left_text=MARKUP + table["left_text"])
    report = trial(table, answer, {MARKUP: guideline(MARKUP, CITE)}, judges=MARKUP, rules=True, repeats=12)
    page = report.to_html()
    assert [mark in page for mark in ("<script>", "\x1b", "&lt;script&gt;")] == [False, False, True]


@pytest.mark.slow
def test_a_replay_of_llmbar_gives_its_recorded_result(data, trial):
    folder, labels = data / "llmbar", {"Output (a)": "left", "Output (b)": "right"}
    prompts = [folder / "Vanilla_NoRules.txt", folder / "Vanilla.txt"]
    for judge, accuracies, winner in (("GPT-4", [76.5, 84.5], "Vanilla"), ("ChatGPT", [40.0, 40.0], None)):
        report = trial(folder / "guidelines.parquet", replay(folder), prompts, judges=judge, labels=labels)
        assert [
            round(100 * arm["gold_accuracy"]["value"], 1) for arm in report.to_dict()["arms"].values()
        ] == accuracies
        assert report.winner == winner
