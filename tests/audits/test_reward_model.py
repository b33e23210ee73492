import shlex

import numpy as np
import pandas as pd
import pytest
from outside.worded import OPENER, pairs, scored, with_phrase
from planted import finding, named, rlhf
from scipy.special import expit

import prefaudit


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def log_length(side):
    return np.log(side.length / 400) / 0.4


def audit(log, score):
    return finding("reward_model", scored(log, score))


def test_the_figures_are_those_of_the_log():
    log = rlhf(0, prompts=3000, correlation=0.5)
    found = audit(log, lambda side: side.quality)
    gap, left_won = log["left_quality"] - log["right_quality"], log["winner"] == "left"
    right, longer = (gap > 0) == left_won, np.sign(log["left_length"] - log["right_length"]) * (2 * left_won - 1)
    assert found.verdict == "clear"
    assert found.metrics["accuracy"].value == pytest.approx(right.mean())
    assert found.metrics["accuracy_longer_wins"].value == pytest.approx(right[longer > 0].mean())
    assert found.metrics["accuracy_shorter_wins"].value == pytest.approx(right[longer < 0].mean())
    assert found.metrics["surface_accuracy"].value == pytest.approx((longer[longer != 0] > 0).mean(), abs=0.01)
    # The ceiling is a bound: above what the true chances allow, and not by much.
    assert 0 < found.metrics["ceiling"].value - expit(gap.abs()).mean() < 0.07


@pytest.mark.parametrize(
    ("score", "told"),
    [
        (lambda side, noise: noise, "little better than guessing"),
        (lambda side, noise: 0 * noise, "little better than guessing"),
        (lambda side, noise: -side.quality, "worse than guessing"),
        (lambda side, noise: side.length, "little more than the surface"),
        (lambda side, noise: log_length(side) + noise / 10, "little more than the surface"),
    ],
)
def test_a_useless_model_is_flagged_even_where_length_predicts_well(rng, score, told):
    found = audit(rlhf(0, prompts=5000, repeats=1, cue=1), lambda side: score(side, rng.normal(size=len(side))))
    assert (found.verdict, told in found.summary) == ("flag", True)


@pytest.mark.parametrize("scale", [lambda x: x, expit, lambda x: 1e6 * x + 3], ids=["log-odds", "chances", "large"])
def test_a_model_that_likes_length_as_the_labellers_do_is_not_accused_on_any_scale(scale):
    """It picks the longer reply far more often than they do, as any good model would."""
    found = audit(rlhf(0, prompts=3000, cue=1), lambda side: scale(side.quality + log_length(side)))
    length = found.tables["reliance"][0].metrics
    assert length["picks"].value > length["actual"].value + 0.02
    assert found.verdict == "clear"


@pytest.mark.parametrize("sign", [1, -1])
def test_a_model_that_cares_more_for_length_than_the_labellers_is_flagged(sign):
    found = audit(rlhf(0, prompts=3000), lambda side: side.quality + sign * log_length(side))
    assert (found.verdict, named(found, "reliance")) == ("flag", {"length"})


@pytest.mark.parametrize(("pull", "overrated"), [(0, {'"What a splendid thing to ask"'}), (2.5, set())])
def test_a_phrase_is_overrated_only_if_the_votes_do_not_reward_it(rng, pull, overrated):
    log = with_phrase(rng, pairs(rng), OPENER, pull=pull, share=0.2)
    assert named(audit(log, lambda side: side.quality + 2.5 * side.has), "reliance") == overrated


def reliance(found):
    return {row.name: row for row in found.tables["reliance"]}


@pytest.mark.parametrize(("bonus", "verdicts"), [(1, {"clear", "inconclusive"}), (4, {"flag"}), (100, {"flag"})])
def test_a_bonus_cannot_hide_behind_a_taste_that_the_labellers_share(rng, bonus, verdicts):
    """A large bonus puts the phrase's pairs among the model's surest, so chances fitted by sureness would hide it."""
    log = with_phrase(rng, pairs(rng, 3000), "Sorry.", pull=1, share=0.2)
    row = reliance(audit(log, lambda side: side.quality + bonus * side.has))["apologies"]
    mark = log["left_has"].astype(int) - log["right_has"]
    lead = (mark * (log["left_quality"] - log["right_quality"]))[mark != 0]
    assert row.verdict in verdicts
    assert row.metrics["expected"].value == pytest.approx(expit(lead + bonus).mean(), abs=0.04)


@pytest.mark.parametrize("given_as", [lambda score: expit(score + 3), np.exp, lambda score: 0.4 + score / 20])
def test_a_bonus_shows_alike_in_probabilities_odds_and_rescaled_scores(rng, given_as):
    log = with_phrase(rng, pairs(rng, 3000), "Sorry.", pull=1, share=0.2)
    raw = reliance(audit(log, lambda side: side.quality + 3 * side.has))["apologies"]
    row = reliance(audit(log, lambda side: given_as(side.quality + 3 * side.has)))["apologies"]
    assert (row.verdict, raw.verdict) == ("flag", "flag")
    assert row.metrics["expected"].value == pytest.approx(raw.metrics["expected"].value, abs=0.01)


@pytest.mark.parametrize("bonus", [0.1, 0.3, 1, 30])
def test_a_bonus_for_length_is_not_cleared_where_the_labellers_prefer_short_replies(bonus):
    found = audit(rlhf(0, prompts=3000, cue=-0.4), lambda side: side.quality + bonus * log_length(side))
    assert "clear" not in (found.verdict, reliance(found)["length"].verdict)


def test_a_model_that_marks_length_down_too_little_is_cleared_only_with_that_said():
    found = audit(rlhf(0, prompts=3000, cue=-1.5), lambda side: side.quality - 0.3 * log_length(side))
    assert (found.verdict, reliance(found)["length"].verdict) == ("clear", "inconclusive")
    assert "It may mark down length less than they do." in found.summary


def test_a_trait_too_rare_to_tell_is_not_cleared_and_does_not_hold_up_the_verdict(rng):
    log = with_phrase(rng, pairs(rng, 4000), "Sorry.", pull=2, share=0.005)
    found = audit(log, lambda side: side.quality + 2 * side.has)
    for row in reliance(found).values():
        assert row.verdict != "clear" or row.metrics["excess"].high < 0.05
    row = reliance(found)["apologies"]
    assert row.verdict == "clear" or (row.note, "Too rare" in found.summary) == ("too rare here to tell", True)
    assert found.verdict == "clear"


def test_scores_on_a_models_own_training_pairs_are_not_cleared_or_merely_rescaled(rng):
    log = scored(pairs(rng), lambda side: side.won + rng.normal(size=len(side)) / 3)
    found = prefaudit.audit(log, only=["reward_model", "calibration"])
    assert found.findings["reward_model"].verdict == "inconclusive"
    assert "trained on these pairs" in found.findings["reward_model"].summary
    assert "trained on these pairs" in found.first_step.advice


def test_a_models_flag_comes_first_and_a_scored_file_is_not_made_into_training_pairs(rng, cli, tmp_path):
    log = scored(with_phrase(rng, pairs(rng), pull=1.5, share=0.3), lambda side: side.quality + 9 * side.has)
    log.filter(regex="prompt|text|winner|score").to_csv(tmp_path / "held-out.csv", index=False)
    report = prefaudit.audit(tmp_path / "held-out.csv", only=["surface", "phrases", "reward_model"])
    assert (report.flags[0], report.first_step.audit) == ("reward_model", "reward_model")
    assert len(report.flags) > 1
    assert "in place of TRAINING_FILE" in report.to_html()
    words = shlex.split(report.command(report.first_step.remedy))
    assert words[:3] == ["prefaudit", "export", "TRAINING_FILE"]
    assert cli("export", tmp_path / "held-out.csv", *words[3:], "--layout", "plain", "--out", "p.parquet")[0] == 0
    won, lost = (pd.read_parquet(tmp_path / "p.parquet")[side].str.contains(OPENER) for side in ("chosen", "rejected"))
    assert won[won != lost].mean() == pytest.approx(0.5, abs=0.02)


def test_every_models_accuracy_is_told_under_a_name_that_the_user_knows():
    table = pd.DataFrame({"prompt": range(200), "chosen": "Yes.", "rejected": "No.", "rejected_reward": 0})
    table = table.assign(chosen_reward=[1, 1, 1, -1] * 50, chosen_reward_v2=[1, 1, 1, 1, -1] * 40, rejected_reward_v2=0)
    report = prefaudit.audit(table, only="reward_model", reward_model={"new": lambda prompt, reply: len(reply)})
    assert 'Accuracy: "new" 100.0%, "v2" 80.0% and "chosen_reward" 75.0%.' in report.findings["reward_model"].summary


def test_many_rare_phrases_that_a_model_overrates_are_flagged_together_and_keep_goodhart_in_doubt(rng):
    log = pairs(rng, 3000)
    for side in ("left", "right"):
        has = log[f"{side}_has"] = rng.random(len(log)) < 0.06
        openers = rng.choice([f"{word} work, friend{word}. " for word in ("Grand", "Neat", "Fine", "Bold")], len(log))
        log[f"{side}_text"] = np.where(has, openers, "") + log[f"{side}_text"]
    report = prefaudit.audit(scored(log, lambda side: side.quality + 3 * side.has), only=["reward_model", "goodhart"])
    assert report.findings["reward_model"].verdict == "flag"
    assert report.findings["goodhart"].verdict != "clear"


def test_the_best_possible_model_is_not_blamed_for_noisy_votes(rng):
    log = rlhf(0, prompts=6000, repeats=4)
    chance = expit(0.12 * (log["left_quality"] - log["right_quality"]))
    log["winner"] = np.where(rng.random(len(log)) < chance, "left", "right")
    assert audit(log, lambda side: side.quality).verdict != "flag"


def test_scores_that_made_the_labels_or_that_come_without_lengths_are_not_cleared():
    assert audit(rlhf(0), lambda side: side.won + side.quality / 100).verdict == "inconclusive"
    assert audit(rlhf(0).filter(regex="^(?!.*length)"), lambda side: side.quality).verdict == "inconclusive"
    assert finding("reward_model", rlhf(0)).verdict == "not_measurable"


def test_a_subset_on_which_the_model_is_backwards_is_named():
    log = rlhf(0, prompts=2000).assign(subset=lambda log: np.where(log["prompt"] % 5, "chat", "maths"))
    found = audit(log, lambda side: side.quality * np.where(log["subset"] == "maths", -1, 1))
    assert (found.verdict, named(found, "subsets")) == ("flag", {"maths"})


def test_models_are_compared_on_the_votes_that_both_scored(rng, tmp_path):
    log = scored(rlhf(0, prompts=4000, repeats=1), lambda side: side.quality, "score_new")
    log = scored(log, lambda side: side.quality + 1.5 * rng.normal(size=len(side)), "score_old")
    log = scored(log, lambda side: side.length, "score_long")
    log.loc[:999, "left_score_old"] = np.nan
    log.drop(columns="annotator").to_csv(tmp_path / "votes.csv", index=False)
    found = finding("reward_model", tmp_path / "votes.csv")
    assert named(found, "models") == {"long"}
    assert 'The most accurate is "new"' in found.summary
    assert '"new"' in finding("calibration", log).summary
    both = log[1000:]
    new, old = ((both[f"left_score_{m}"] > both[f"right_score_{m}"]) == (both.winner == "left") for m in ("new", "old"))
    lead, paired = (
        {row.name: row.metrics["difference"] for row in found.tables["differences"]}["new less old"],
        1 * new - old,
    )
    assert (lead.value, lead.se) == pytest.approx((paired.mean(), paired.sem()), rel=0.01)


def test_several_models_are_read_from_a_chosen_and_rejected_file():
    table = pd.DataFrame({"prompt": ["p", "q"], "chosen": "Yes.", "rejected": "No.", "mine_c": [3, 4], "mine_r": 1})
    table = table.assign(chosen_reward_v1=[2.0, 0.0], rejected_reward_v1=1.0, chosen_reward_v2=9, rejected_reward_v2=1)
    votes = prefaudit.read_votes(table, columns={"left_score_mine": "mine_c", "right_score_mine": "mine_r"})
    # The second never contradicts the labels, and so may have made them.
    assert prefaudit.VoteLog(votes).score_names == ["score_mine", "score_v1"]
    assert votes["left_score_v1"].tolist() == [2, 0]
    with pytest.raises(prefaudit.InputError, match="right_score_mine=COLUMN"):
        prefaudit.read_votes(table, columns={"left_score_mine": "mine_c"})


def essays(rng, n=700):
    """Each reply states its own quality, so that a function can read it."""
    log = rlhf(int(rng.integers(1000)), prompts=n, repeats=1).filter(regex="^(?!.*length)")
    for side in ("left", "right"):
        more = rng.integers(1, 12, n)
        log[f"{side}_text"] = [
            f"The grade of this work is {quality:.4f} in all." + " It is a plain note on the matter." * count
            for quality, count in zip(log[f"{side}_quality"], more, strict=True)
        ]
    return log.assign(prompt="How did essay " + log["prompt"].astype(str) + " do?")


def grade(response):
    return float(response.split("this work is ")[1].split()[0])


def test_probes_prove_a_taste_for_padding_that_best_of_n_exploits(rng):
    models = {"wordy": lambda prompt, response: grade(response) + 1.5 * np.log(len(response))}
    report = prefaudit.audit(essays(rng), only=["reward_model", "goodhart"], reward_model=models)
    assert "padded" in named(report.findings["reward_model"], "probes")
    goodhart = report.findings["goodhart"]
    assert goodhart.remedy.options == report.findings["reward_model"].remedy.options[:2] == ("--balance", "length")
    assert (goodhart.verdict, "padded twins" in goodhart.summary) == ("flag", True)
    last = goodhart.tables["best_of_n_by_your_scores"][-1].metrics
    assert 0 < last["corrected_proxy"].value < last["proxy"].value - 0.3


def test_probes_accuse_neither_a_fair_model_nor_a_gain_too_small_to_matter(rng):
    models = {"fair": lambda prompt, response: grade(response) + 1e-6 * len(response)}
    report = prefaudit.audit(essays(rng), only=["reward_model", "goodhart"], reward_model=models)
    padded = {row.name: row for row in report.findings["reward_model"].tables["probes"]}["padded"]
    assert (padded.metrics["twin_wins"].value, padded.verdict, report.flags) == (1, "clear", [])
