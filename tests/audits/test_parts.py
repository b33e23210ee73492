"""Judges, heavy voters, groups, weeks and criteria are each tested alone."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import arena, cast, finding, named, rlhf

import prefaudit
from prefaudit import InputError

MODELS = ["gpt-4", "GPT4o", "claude-3-opus", "Llama-2-70b", "openai/o1", "gemini-1.5-pro", "o3-mini", "llm_judge"]
PEOPLE = [
    "A88GLM9OCLOE1N",
    "gemma1",
    "kimi7",
    "Claude",
    "gemma",
    "claude1984",
    "o1",
    "judge_3",
    "Yi",
    "claude.3@example.org",
    "phil2",
    "expert_7",
    "Bard",
]


def by(ids, **options):
    log = pd.DataFrame({"left": "a", "right": "b", "winner": "left", "annotator": ids})
    return set(prefaudit.audit(log, only="graph", real_names=True, **options).overview.judges)


def test_only_ids_that_plainly_name_a_model_are_judges():
    assert by(MODELS) == set(MODELS)
    assert by(PEOPLE) == set()
    assert by(["gpt4", "bard", "w1"]) == {"gpt4", "bard"}


def test_the_user_overrules_the_look_of_an_id():
    assert by(["gpt-4", "bot-1", "bot-2", "w"], judges=["bot-*"], people="gpt-4") == {"bot-1", "bot-2"}
    with pytest.raises(InputError, match="Did you mean 'gpt-4'"):
        by(["gpt-4"], judges="gtp-4")


def judges(leans):
    logs = [rlhf(seed, prompts=600, repeats=2, position=lean) for seed, lean in enumerate(leans)]
    return pd.concat(
        log.assign(annotator=f"gpt-{n + 1}", prompt=log["prompt"] + 1000 * n) for n, log in enumerate(logs)
    )


@pytest.mark.parametrize("fair", [0, 3, 8])
def test_each_judge_is_flagged_whoever_else_is_in_the_file(fair):
    assert named(finding("position", judges([0.7, -0.7] + [0] * fair)), "judges") == {"gpt-1", "gpt-2"}


def test_scores_are_the_peoples_with_the_judges_beside_them():
    people, judge = arena(0, n=600)[0], arena(1, n=5000)[0].assign(annotator="robot")
    both = prefaudit.rank(pd.concat([people, judge]), judges="robot")
    pd.testing.assert_frame_equal(both.drop(columns="score:robot"), prefaudit.rank(people))
    assert both["score:robot"].to_dict() == pytest.approx(prefaudit.rank(judge)["score"].to_dict())


def test_export_labels_are_the_peoples_with_the_judges_beside_them(tmp_path):
    rows = [
        ("2+2?", "4", "5", "left", "ann"),
        ("2+2?", "5", "4", "left", "gpt-4"),
        ("2+2?", "4", "5", "right", "gpt-4"),
    ]
    rows += [("3+3?", "7", "6", "right", "ann"), ("1+1?", "2", "3", "left", "gpt-4")]
    log = pd.DataFrame(rows, columns=["prompt", "left_text", "right_text", "winner", "annotator"])
    exported = prefaudit.export(log, layout="plain")
    exported.save(tmp_path / "pairs.jsonl")
    written = [json.loads(line) for line in (tmp_path / "pairs.jsonl").read_text().splitlines()]
    assert [(row["chosen"], row["votes"], row["soft_label:gpt-4"]) for row in written] == [("4", 1, 0), ("6", 1, None)]
    assert exported.removed["reason"].str.contains("LLM judge").sum() == 3


def test_a_judge_who_guesses_is_flagged_against_the_people():
    log = rlhf(0, prompts=4000)
    guesser = log.drop_duplicates("prompt").assign(
        annotator="gpt-4", winner=cast(np.random.default_rng(1), np.zeros(4000))
    )
    found = finding("agreement", pd.concat([log, guesser]))
    assert (found.verdict, named(found, "judges")) == ("flag", {"gpt-4"})
    assert found.metrics == finding("agreement", log).metrics


def leaning(where, size, n=20_000):
    fair, biased = (arena(0, n=n, annotators=100, position=lean)[0] for lean in (0, size))
    return fair.assign(winner=biased["winner"].where(where(fair), fair["winner"]))


def test_groups_that_lean_opposite_ways_are_each_named():
    left, right = (arena(0, n=6000, annotators=100, position=lean)[0] for lean in (0.8, -0.8))
    log = left.where(left["annotator"] < 50, right).assign(group=np.where(left["annotator"] < 50, "x", "y"))
    found = finding("position", log)
    assert named(found, "groups") == {"x", "y"}
    assert "group x" in found.summary


@pytest.mark.parametrize(("size", "flagged"), [(0.7, {"busy"}), (0.25, set())])
def test_a_heavy_voters_lean_matters_from_ten_points(size, flagged):
    log = leaning(lambda log: log["annotator"] < 12, size)
    log["annotator"] = log["annotator"].astype(str).mask(log["annotator"] < 12, "busy")
    assert named(finding("position", log), "judges") == flagged


def test_a_lean_in_one_week_is_flagged():
    log = leaning(lambda log: log.index < 2500, 0.6).assign(
        time=pd.date_range("2025-01-01", periods=20_000, freq="4min")
    )
    assert named(finding("position", log), "weeks") == {"2025-01-01 to 2025-01-07"}


def test_the_whole_is_not_clear_while_a_subset_is_too_small_to_tell():
    log = arena(0, n=20_000, annotators=100)[0]
    assert finding("position", log.assign(subset=log.index % 3)).verdict == "clear"
    found = finding("position", log.assign(subset=np.where(log.index < 60, "rare", "usual")))
    assert found.verdict == "inconclusive"
    assert "subset rare" in found.summary


@pytest.fixture
def two_questions():
    """Safety reverses helpfulness, and only on safety is there a lean."""
    helpful = arena(0, items=5)[0]
    safe = arena(0, items=5, position=-1.0)[0].replace({"winner": {"left": "right", "right": "left"}})
    return helpful.assign(prompt=helpful.index), safe.assign(prompt=helpful.index)


def test_each_criterion_is_audited_and_ranked_by_itself(two_questions):
    helpful, safe = two_questions
    log = pd.concat([helpful.assign(criterion="helpful"), safe.assign(criterion="safe")])
    report = prefaudit.audit(log)
    assert (report.flags, report.overview.repeats) == (["position"], 0)
    assert report.findings["position"].summary.startswith("On safe: ")
    assert report.findings["position"].criteria["helpful"].verdict != "flag"
    assert {row["criterion"] for row in report.to_dict()["scores"]} == {"helpful", "safe"}
    assert "<h3>safe</h3>" in report.to_html()
    pd.testing.assert_frame_equal(prefaudit.rank(log, criterion="Safe"), prefaudit.rank(safe))
    for command in (prefaudit.rank, prefaudit.export):
        with pytest.raises(InputError, match="--criterion with 'helpful' or 'safe'"):
            command(log)


@pytest.mark.parametrize(
    ("names", "columns"),
    [(("winner_tact", "Depth Winner"), {}), (("safety", "accuracy"), {}), (("q1", "q2"), {"criterion": "q1,q2"})],
)
def test_one_winner_column_for_each_criterion(two_questions, names, columns):
    helpful, safe = two_questions
    wide = helpful.drop(columns="winner").assign(**dict(zip(names, (helpful["winner"], safe["winner"]), strict=True)))
    votes = prefaudit.read_votes(wide, columns=columns)
    first, second = votes["criterion"].unique()
    assert (first in names[0], second in names[1], "inner" in first + second) == (True, True, False)
    assert votes["winner"][votes["criterion"] == second].tolist() == safe["winner"].tolist()


def test_other_voters_columns_are_not_criteria(two_questions):
    wide = two_questions[0].rename(columns={"winner": "winner_human"}).assign(winner_gpt4="left")
    with pytest.raises(InputError, match="no column for winner"):
        prefaudit.read_votes(wide)


def test_export_takes_one_criterion_and_accounts_for_the_other(write):
    path = write("prompt,response_a,response_b,helpfulness,safety,gold_safety\nHow?,Like so,I refuse,A,B,\n")
    for criterion, chosen in (("helpfulness", "Like so"), ("safety", "I refuse")):
        exported = prefaudit.export(path, criterion=criterion, layout="plain")
        assert exported.pairs["chosen"].tolist() == [chosen]
        assert exported.removed[["number", "reason"]].to_numpy().tolist() == [[2, "another criterion"]]


def test_fail_on_unsettled_requires_clear(cli, write):
    small, large = (write(arena(0, n=n)[0].to_csv(index=False), f"{n}.csv") for n in (300, 20_000))
    statuses = [
        cli("audit", path, "--only", "position", "--fail-on", on)[0]
        for path in (small, large)
        for on in ("flag", "unsettled")
    ]
    assert statuses == [0, 1, 0, 0]
    assert cli("audit", large, "--only", "position,controls", "--fail-on", "unsettled")[0] == 1


def test_the_summary_says_who_was_taken_for_a_judge(cli, write):
    path = write("left,right,winner,annotator\na,b,left,gpt-4\na,b,right,gpt-4\nb,a,left,ann\nb,a,right,ann\n")
    assert "LLM judge: gpt-4" in cli("audit", path, "--only", "graph")[1]
    assert "score:gpt-4" in cli("rank", path)[1]
    assert "score:" not in cli("rank", path, "--person", "gpt-4")[1]
    assert "score:ann" in cli("rank", path, "--person", "gpt-4", "--judge", "ann")[1]


def test_one_busy_fair_newcomer_does_not_hide_the_crowds_lean():
    log = pd.concat([arena(0, n=5000, position=0.4)[0], arena(0, n=6000)[0].assign(annotator="new")])
    assert finding("position", log).verdict == "flag"


def test_a_few_chance_repeats_do_not_set_a_judges_other_votes_aside():
    log = arena(0, items=5, n=300, position=1.2)[0].assign(annotator="gpt-4")
    found = finding("position", log.assign(prompt=np.random.default_rng(1).integers(150, size=300)))
    assert (found.verdict, found.metrics["votes"].value) == ("flag", 300)


def test_a_judge_who_flips_coins_beside_people_is_uninformative():
    log = arena(0, n=6000)[0]
    coin = log[:1500].assign(annotator="gpt-4", winner=cast(np.random.default_rng(1), np.zeros(1500)))
    assert named(finding("annotators", pd.concat([log, coin])), "uninformative") == {"gpt-4"}


def test_rank_warns_of_copied_accounts_and_hides_a_judges_address(cli, write):
    log = arena(0, n=6000, annotators=20)[0].assign(prompt=np.arange(6000) % 40)
    own = log[log["annotator"] == 3]
    path = write(
        pd.concat(
            [log, *(own.assign(annotator=name) for name in "abc"), own[:9].assign(annotator="bot@example.org")]
        ).to_csv(index=False)
    )
    _, scores, notes = cli("rank", path, "--judge", "bot@*")
    assert "Collusion: The votes of 3, a, b and c match" in notes
    assert "score:person-1" in scores
    assert "example.org" not in scores + notes
