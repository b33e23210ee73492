import numpy as np
import pandas as pd
import pytest
from planted import arena, cast, finding, named, recovers, rlhf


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
    assert recovers(found.tables["features"][0].metrics["weight"], 1.5 / 2, at_worst=0.3)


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


@pytest.mark.slow
def test_small_noisy_logs_are_not_flagged():
    assert sum(finding("surface", rlhf(seed, prompts=60, repeats=5)).verdict == "flag" for seed in range(25)) <= 2


def test_features_that_merely_name_a_few_items_are_no_shortcut():
    log, scores = arena(0, items=5)
    rng = np.random.default_rng(0)
    for name in "wxyz":
        value = pd.Series(rng.normal(size=5), scores.index)
        log[f"left_{name}"], log[f"right_{name}"] = log["left"].map(value), log["right"].map(value)
    assert finding("surface", log, features=list("wxyz")).verdict == "inconclusive"


def with_traits(seed, items, worth=lambda trait: 0, prompts=False, n=4000, noise=0.0):
    """Two features of each item, such as its size and its usual length."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(2, items))
    scores = rng.normal(0, 0.6, items) + worth(traits[0])
    left = rng.integers(items, size=n)
    right = (left + rng.integers(1, items, size=n)) % items
    log = pd.DataFrame({"left": left, "right": right, "annotator": rng.integers(60, size=n)})
    log["winner"] = cast(rng, scores[left] - scores[right])
    for name, trait in zip("xy", traits, strict=True):
        log[f"left_{name}"], log[f"right_{name}"] = trait[[left, right]] + rng.normal(0, noise, (2, n))
    return log.assign(prompt=rng.integers(50, size=n)) if prompts else log


@pytest.mark.parametrize("prompts", [False, True])
@pytest.mark.parametrize(("items", "noise"), [(25, 0), (60, 0), (25, 0.2)])
def test_unrelated_features_of_recurring_items_are_not_bent_into_their_names(items, noise, prompts):
    logs = (with_traits(seed, items, prompts=prompts, noise=noise) for seed in range(4))
    assert {finding("surface", log, features=["x", "y"]).verdict for log in logs} == {"inconclusive"}


@pytest.mark.parametrize(
    ("worth", "words"), [(lambda x: 0.7 * x, "x (rewarded)"), (lambda x: -0.7 * x**2, "x (best in the middle)")]
)
def test_a_feature_that_explains_the_items_scores_is_a_shortcut(worth, words):
    found = finding("surface", with_traits(0, 60, worth), features=["x", "y"])
    assert found.verdict == "flag"
    assert words in found.summary


def test_a_bend_in_a_trait_of_few_items_is_found_within_them():
    log = with_traits(0, 8, prompts=True, noise=0.6)
    log["winner"] = cast(np.random.default_rng(1), 0.6 * (log["right_x"] ** 2 - log["left_x"] ** 2))
    assert "x (best in the middle)" in finding("surface", log, features=["x", "y"]).summary


def test_unrelated_features_of_many_items_are_cleared():
    assert finding("surface", with_traits(0, 400, n=12000), features=["x", "y"]).verdict == "clear"


def test_too_little_is_not_measurable():
    assert finding("surface", arena(0)[0]).verdict == "not_measurable"
    assert finding("surface", rlhf(0, prompts=5)).verdict == "not_measurable"


@pytest.mark.parametrize(
    ("worth", "words"),
    [
        (lambda size, _: -(size**2), "length (best in the middle)"),
        (lambda size, _: size**2, "length (best at the extremes)"),
        (lambda size, other: 1.5 * size * other, "a mix of features"),
    ],
)
def test_a_shortcut_need_not_be_a_straight_line(worth, words):
    log, rng = rlhf(0, prompts=1500, repeats=1), np.random.default_rng(1)
    log["left_polish"], log["right_polish"] = rng.normal(size=(2, 1500))
    left, right = (
        worth(np.log(log[f"{side}_length"] / 400) / 0.4, log[f"{side}_polish"]) for side in ("left", "right")
    )
    log["winner"] = cast(rng, left - right)
    # Each vote comes again with both features reversed, so that no straight line fits by chance.
    again = log.assign(prompt=log["prompt"] + 1500, left="x" + log["left"], right="x" + log["right"])
    for side in ("left", "right"):
        again[f"{side}_length"], again[f"{side}_polish"] = (
            (400**2 / log[f"{side}_length"]).round(),
            -log[f"{side}_polish"],
        )
    found = finding("surface", pd.concat([log, again]), features=["polish"])
    assert found.verdict == "flag"
    assert words in found.summary


def test_subsets_with_opposite_shortcuts_do_not_cancel():
    log = pd.concat(rlhf(0, cue=cue).assign(subset=name) for name, cue in (("x", 1.5), ("y", -1.5)))
    assert named(finding("surface", log), "subsets") == {"x", "y"}


def test_unspaced_text_with_full_width_punctuation_reads_as_english_does():
    rng = np.random.default_rng(0)
    good, loud = rng.integers(2, size=(2, 2, 1500))
    winner = cast(rng, 1.5 * (loud[0] - loud[1]) + 2.5 * (good[0] - good[1]))
    filler = rng.integers(0x4E00, 0x4E40, size=(2, 1500, 12))

    def audited(space, marks):
        texts = [
            [
                space.join([*map(chr, rest), "坏好"[is_good]]) + marks[is_loud]
                for rest, is_good, is_loud in zip(*side, strict=True)
            ]
            for side in zip(filler, good, loud, strict=True)
        ]
        return finding("surface", pd.DataFrame({"left_text": texts[0], "right_text": texts[1], "winner": winner}))

    wide, spaced = audited("", "\u3002\uff01"), audited(" ", ".!")
    assert (wide.verdict, "exclamations (rewarded)" in wide.summary) == ("flag", True)
    for name in ("surface_accuracy", "full_accuracy"):
        assert wide.metrics[name].value == pytest.approx(spaced.metrics[name].value, abs=0.03)
    assert wide.metrics["full_accuracy"].value > wide.metrics["surface_accuracy"].value + 0.1
