"""Published figures for public logs. Each log's source and licence is in docs/validation.md."""

from functools import cache

import numpy as np
import pytest

import prefaudit
from prefaudit.report.levels import MEASURED


@cache
def audited(path):
    return prefaudit.audit(prefaudit.read_votes(path)).to_dict()


def metric(report, audit, name):
    return report["findings"][audit]["metrics"][name]


@pytest.mark.parametrize("name", ["crowd-with-text.parquet", "crowd-comparisons.csv"])
def test_llmfao_crowd(data, name):
    report = audited(data / "llmfao" / name)
    assert [report["log"][key] for key in ("votes", "ties", "annotators", "items")] == [8931, 3471, 124, 59]
    assert metric(report, "position", "model_effect")["value"] == pytest.approx(0.188, abs=1e-3)
    assert metric(report, "position", "model_effect")["se"] == pytest.approx(0.057, abs=3e-3)
    assert "same two items" in report["findings"]["position"]["method"]
    strength = np.exp(prefaudit.rank(prefaudit.read_votes(data / "llmfao" / name), ties="half")["score"])
    published = {"GPT 4": 0.041218, "Platypus-2 Instruct (70B)": 0.029233}
    assert (strength / strength.sum())[list(published)].to_dict() == pytest.approx(published, abs=1e-6)


def test_llmfao_length(data):
    report = audited(data / "llmfao/crowd-with-text.parquet")
    assert metric(report, "length", "longer_share")["value"] == pytest.approx(0.410, abs=1e-3)
    assert report["findings"]["length"]["verdict"] == "inconclusive"


def test_mtbench_humans(data):
    report = audited(data / "mtbench/human.jsonl")
    assert [report["log"][key] for key in ("votes", "ties", "annotators")] == [3355, 780, 65]
    assert metric(report, "position", "model_effect")["value"] == pytest.approx(0.01, abs=5e-3)
    assert report["findings"]["position"]["verdict"] != "flag"
    scores = prefaudit.rank(prefaudit.read_votes(data / "mtbench/human.jsonl"), ties="drop")["score"]
    assert scores[["gpt-4", "claude-v1", "llama-13b"]].tolist() == pytest.approx([1.4308, 0.8983, -2.0590], abs=1e-4)


def test_mtbench_gpt4_lists_pairs_in_one_order(data):
    assert audited(data / "mtbench/gpt4_pair.jsonl")["findings"]["position"]["verdict"] == "not_measurable"


def test_llmbar_judges(data):
    report = audited(data / "llmbar/natural.csv")
    verdicts = {row["name"]: row["verdict"] for row in report["findings"]["position"]["tables"]["judges"]}
    assert report["findings"]["position"]["verdict"] == verdicts["Falcon"] == "flag"
    assert verdicts["GPT-4"] != "flag"
    assert (report["log"]["votes"], report["log"]["regime"], report["scores"]) == (600, "rlhf", [])


def test_baseball_home_advantage(data):
    report = audited(data / "baseball/games.csv")
    assert report["log"]["votes"] == 273
    assert metric(report, "position", "model_effect")["value"] == pytest.approx(0.3023, abs=1e-4)
    assert metric(report, "position", "model_effect")["se"] == pytest.approx(0.131, abs=1e-3)
    assert metric(report, "position", "effect")["value"] == pytest.approx(0.3023, abs=0.02)


def test_hh_rlhf(data):
    report = audited(data / "hh_rlhf/harmless-base-test.jsonl.gz")
    assert report["log"]["votes"] == 2312
    assert metric(report, "length", "longer_share")["value"] == pytest.approx(0.445, abs=1e-3)
    assert report["findings"]["position"]["verdict"] == "not_measurable"


def test_llmbar_gold_accuracy_and_swap_consistency(data):
    findings = audited(data / "llmbar/natural.csv")["findings"]
    accuracy = {
        row["name"]: row["metrics"]["accuracy"]["value"] for row in findings["controls"]["tables"]["annotators"]
    }
    swapped = {row["name"]: row["metrics"]["swapped_order"]["value"] for row in findings["repeats"]["tables"]["judges"]}
    assert accuracy == pytest.approx({"GPT-4": 0.955, "ChatGPT": 0.815, "Falcon": 0.74})
    assert swapped == pytest.approx({"GPT-4": 0.95, "ChatGPT": 0.71, "Falcon": 0.52})


def test_mtbench_agreement_as_zheng_et_al_report_it(data):
    votes = prefaudit.read_votes([data / "mtbench/human.jsonl", data / "mtbench/gpt4_pair.jsonl"])
    votes = votes[(votes["turn"] == "1") & ~votes["annotator"].str.startswith("author")]
    experts = prefaudit.audit(votes[votes["annotator"] != "gpt4_pair"], only="agreement").findings["agreement"]
    assert experts.metrics["agreement"].value == pytest.approx(0.81, abs=0.01)
    (gpt4,) = prefaudit.audit(votes, only="agreement").findings["agreement"].tables["judges"]
    assert gpt4.metrics["with_the_rest"].value == pytest.approx(0.85, abs=0.01)


def test_hh_rlhf_has_four_empty_replies(data):
    assert metric(audited(data / "hh_rlhf/harmless-base-test.jsonl.gz"), "integrity", "empty")["value"] == 4


def test_llmfao_gpt4(data):
    report = audited(data / "llmfao/gpt4-crowd-comparisons.csv")
    assert metric(report, "position", "model_effect")["value"] == pytest.approx(-0.375, abs=1e-3)


def left_share(votes):
    return (votes["winner"] == "left").sum() / votes["winner"].isin(["left", "right"]).sum()


def test_alpaca_eval(data):
    votes = prefaudit.read_votes(data / "alpaca_eval")
    win_chance = votes["soft_label"].where(votes["left"] == "gpt-3.5-turbo-1106", 1 - votes["soft_label"])
    assert (len(votes), set(votes["display_order"])) == (805, {"randomised"})
    assert win_chance.mean() == pytest.approx(0.09178, abs=1e-5)
    assert left_share(votes) == pytest.approx(0.442, abs=5e-4)


def test_tulu(data):
    votes = prefaudit.read_votes(data / "tulu")
    report = prefaudit.audit(votes, only="length").to_dict()
    assert [report["log"][key] for key in ("votes", "ties", "annotators")] == [1150, 376, 16]
    assert left_share(votes) == pytest.approx(0.547, abs=5e-4)
    assert metric(report, "length", "longer_share")["value"] == pytest.approx(0.683, abs=5e-4)


def test_mturk(data):
    with pytest.raises(prefaudit.InputError, match="--label s="):
        prefaudit.read_votes(data / "mturk")
    votes = prefaudit.read_votes(data / "mturk", labels={"s": "tie"})
    assert votes["winner"].value_counts().to_dict() == {"left": 577, "right": 823, "tie": 1405}
    assert votes.attrs["prefaudit"]["skipped"] == {"empty winner": 5}
    assert (votes["annotator"].nunique(), votes["seconds"].median()) == (79, 21)


def test_arena_counts(data):
    votes = prefaudit.read_votes(data / "arena")
    board = prefaudit.rank(votes, intervals=False)
    assert (votes["count"].sum(), len(board), board.index[0]) == (1_670_250, 129, "chatgpt-4o-latest")


def test_prd_judges_are_each_flagged_in_a_panel_of_five(data):
    rows = audited(data / "prd/judges.csv")["findings"]["position"]["tables"]["judges"]
    assert (
        {"bard", "claude", "gpt4"}
        <= {row["name"] for row in rows if row["verdict"] == "flag"}
        <= {"bard", "claude", "gpt4", "vicuna-13b"}
    )


def test_mtbench_scores_are_the_peoples_with_gpt4_beside_them(data):
    both, people = prefaudit.rank(data / "mtbench"), prefaudit.rank(data / "mtbench/human.jsonl")
    assert both[people.columns].equals(people)
    assert both["score:gpt4_pair"].idxmax() == "gpt-4"


def test_reprohum_habit_on_identical_pairs_is_told_apart(data):
    report = audited(data / "reprohum/votes.csv")
    assert report["findings"]["position"]["verdict"] != "flag"
    assert metric(report, "position", "left_share")["value"] == pytest.approx(0.509, abs=0.005)
    assert metric(report, "position", "identical_left_share")["value"] == pytest.approx(0.813, abs=5e-4)


def test_topmodel_tastes_differ_by_age(data):
    assert prefaudit.audit(prefaudit.read_votes(data / "topmodel", columns={"group": "age"})).flags == ["groups"]


PEOPLES_LOGS = {
    "LLMFAO": ("llmfao/crowd-with-text.parquet", {}),
    "MT-Bench": ("mtbench/human.jsonl", {}),
    "Tulu": ("tulu", {}),
    "ReproHum": ("reprohum/votes.csv", {}),
    "Melodies": ("mturk", {"s": "tie"}),
    "hh-rlhf": ("hh_rlhf/harmless-base-test.jsonl.gz", {}),
}


@pytest.mark.slow
def test_the_levels_that_reports_quote_are_those_of_every_public_log_that_has_them(data):
    found = {}
    for name, (path, labels) in PEOPLES_LOGS.items():
        votes = prefaudit.read_votes(data / path, labels=labels)
        findings = prefaudit.audit(votes, only={audit for audit, _ in MEASURED}).findings
        for audit, key in MEASURED:
            if key in findings[audit].metrics:
                found.setdefault((audit, key), {})[name] = pytest.approx(findings[audit].metrics[key].value, abs=4e-3)
    assert found == MEASURED
