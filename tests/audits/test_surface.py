import numpy as np
import pandas as pd
import pytest
from planted import arena, cast, finding, rlhf


def formatted(seed, bold=0.0, content=0.0, n=1500):
    """Texts of one length, with bold or not and a good word or a bad one."""
    rng = np.random.default_rng(seed)
    has = rng.random((3, 2, n)) < 0.5
    texts = np.char.add(np.where(has[0], "**note** ", "..note.. "), np.where(has[1], "sound", "shaky"))
    texts = np.char.add(texts, np.where(has[2], "\n- a", "\n  a"))
    gap = np.array([bold, content, 0]) @ (has[:, 0].astype(int) - has[:, 1])
    return pd.DataFrame({"prompt": range(n), "left_text": texts[0], "right_text": texts[1], "winner": cast(rng, gap)})


def test_the_shortcut_is_flagged_and_named():
    found = finding("surface", formatted(0, bold=1.5))
    assert found.verdict == "flag"
    assert "bold (rewarded)" in found.summary
    assert found.tables["features"][0].metrics["weight"].value == pytest.approx(1.5 / 2, abs=0.15)


def test_content_helps_only_the_full_model():
    found = finding("surface", formatted(0, content=2.0, n=6000))
    assert found.verdict == "clear"
    assert found.metrics["full_accuracy"].low > 0.65


def test_a_shortcut_through_quality_is_still_a_shortcut():
    assert finding("surface", rlhf(0, correlation=0.6)).verdict == "flag"


def test_winner_first_files_give_the_same_accuracy():
    log = rlhf(0, cue=0.5)
    won = log["winner"] == "left"
    turned = log.assign(winner="left")
    for mine, other in (("left", "right"), ("right", "left")):
        for suffix in ("", "_length"):
            turned[mine + suffix] = log[mine + suffix].where(won, log[other + suffix])
    expected = finding("surface", log).metrics["surface_accuracy"].value
    assert finding("surface", turned).metrics["surface_accuracy"].value == pytest.approx(expected)


def test_a_numeric_column_is_used_only_when_named():
    log = rlhf(0, prompts=3000)
    assert finding("surface", log).verdict == "clear"
    assert "quality (rewarded)" in finding("surface", log, features=["quality"]).summary


def test_small_noisy_logs_are_not_flagged():
    assert sum(finding("surface", rlhf(seed, prompts=60, repeats=5)).verdict == "flag" for seed in range(25)) <= 1


def test_features_that_merely_name_a_few_items_are_no_shortcut():
    log, scores = arena(0, items=5)
    rng = np.random.default_rng(0)
    for name in "wxyz":
        value = pd.Series(rng.normal(size=5), scores.index)
        log[f"left_{name}"], log[f"right_{name}"] = log["left"].map(value), log["right"].map(value)
    assert finding("surface", log, features=list("wxyz")).verdict == "inconclusive"


def test_too_little_is_not_measurable():
    assert finding("surface", arena(0)[0]).verdict == "not_measurable"
    assert finding("surface", rlhf(0, prompts=5)).verdict == "not_measurable"
