import numpy as np
import pandas as pd
import pytest
from planted import arena, cast, finding, rlhf


def grouped(seed, *, shift=0.0, scale=1.0, spread=0.5, habit=0.0, annotators=40, smaller=12, n=5000):
    """The smaller group's scores are `scale` times the others' plus a shift; its members vary by `spread`."""
    log, scores = arena(seed, annotators=annotators, n=n, better_left=0.7)
    rng, small = np.random.default_rng(seed + 1000), np.arange(annotators)[:, None] < smaller
    personal = np.where(small, scale * scores.to_numpy() + rng.normal(0, shift, 12), scores.to_numpy())
    personal += rng.normal(size=personal.shape) * np.where(small, spread, min(spread, 0.5))
    who, (left, right) = log["annotator"], (scores.index.get_indexer(log[side]) for side in ("left", "right"))
    gap = personal[who, left] - personal[who, right] + habit * small[who, 0]
    return log.assign(winner=cast(rng, gap), group=np.where(small[who, 0], "few", "many"))


@pytest.mark.parametrize("nuisance", [{}, {"spread": 1.0}, {"scale": 0.3}, {"habit": 1.0}], ids=str)
def test_individual_taste_noise_and_side_habits_are_no_group_taste(nuisance):
    assert sum(finding("groups", grouped(seed, **nuisance)).verdict == "flag" for seed in range(12)) <= 2


def test_a_group_taste_is_flagged_with_true_reversals_and_pooled_weights():
    found = finding("groups", grouped(0, shift=2.0))
    assert found.verdict == "flag"
    assert found.tables["reversals"]
    assert all(row.metrics["group"].value * row.metrics["rest"].value < 0 for row in found.tables["reversals"])
    assert found.metrics["tau"].value > 0.3


def test_pooling_pulls_together_groups_that_differ_by_chance():
    found = [finding("groups", grouped(seed, n=2500)) for seed in range(4)]
    tables = [each.tables["partially_pooled_weights"] for each in found]
    gaps = [[row.metrics["few"].value - row.metrics["many"].value for row in table] for table in tables]
    # Without pooling, tastes and noise would give about 0.28.
    assert np.std(gaps, axis=1).mean() < 0.17
    assert sum(each.metrics["reversals"].value > 0 and not each.tables["reversals"] for each in found) >= 3


@pytest.mark.parametrize("smaller", [12, 20])
def test_exactly_opposite_tastes_are_not_mistaken_for_noise(smaller):
    log = grouped(0, scale=-1, spread=0, smaller=smaller, n=15_000)
    assert finding("groups", log).verdict == "flag"
    assert finding("groups", log.drop(columns="group")).verdict == "flag"


def test_a_large_uniform_panel_is_clear():
    assert finding("groups", grouped(0, spread=0, n=30_000)).verdict == "clear"


def test_hidden_camps_are_found_with_their_members():
    log = grouped(0, shift=2.5, spread=0, annotators=120, smaller=36, n=12_000)
    found = finding("groups", log.drop(columns="group"))
    assert found.verdict == "flag"
    assert len({int(row.name) for row in found.tables["smaller_camp"]} ^ set(range(36))) <= 3


SPREADS = {
    "uniform": lambda rng: rng.uniform(-1, 1, 120),
    "normal": lambda rng: rng.normal(0, 0.6, 120),
    "skewed": lambda rng: 0.4 * (rng.gamma(2, size=120) - 2),
    "camps": lambda rng: np.where(np.arange(120) < 36, 1, -1),
}


def along_an_axis(seed, axis=0.0, spread="uniform", spammers=0, slips=0.0):
    """The finding where tastes lie along one axis, to about `axis` log-odds an item either way."""
    log, scores = arena(seed, items=8, annotators=120, n=12_000)
    rng = np.random.default_rng(seed + 1000)
    personal = scores.to_numpy() + np.outer(axis * SPREADS[spread](rng), np.resize([1, -1], 8))
    if spammers:
        personal *= 2 * (np.arange(120)[:, None] >= spammers)
    left, right = (personal[log["annotator"], scores.index.get_indexer(log[side])] for side in ("left", "right"))
    return finding("groups", log.assign(winner=cast(rng, (left - right) * (rng.random(len(log)) >= slips))))


@pytest.mark.parametrize("truth", [{"spammers": 30}, {"axis": 0.6}], ids=str)
def test_spammers_and_a_mild_continuous_axis_are_not_camps(truth):
    assert sum(along_an_axis(seed, **truth).verdict == "flag" for seed in range(8)) <= 1


@pytest.mark.parametrize(
    "truth",
    [
        {"axis": 3},
        pytest.param({"axis": 6, "spread": "normal"}, marks=pytest.mark.slow),
        pytest.param({"axis": 6, "spread": "skewed"}, marks=pytest.mark.slow),
        pytest.param({"axis": 4, "slips": 0.15}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_a_strong_continuous_axis_is_not_two_camps(truth):
    found = [along_an_axis(seed, **truth) for seed in range(6)]
    assert sum(each.verdict == "flag" for each in found) <= 1
    assert any("An unbroken range of tastes" in each.summary and not each.tables for each in found)


@pytest.mark.parametrize("slips", [0, 0.15])
def test_camps_whose_votes_saturate_are_still_camps(slips):
    found = along_an_axis(0, axis=4, spread="camps", slips=slips)
    assert found.verdict == "flag"
    assert {int(row.name) for row in found.tables["smaller_camp"]} == set(range(36))


def rlhf_groups(seed, taste):
    log = rlhf(seed, prompts=1500, repeats=5, annotators=40)
    few = log["annotator"] < 14
    gap = 2 * (log["left_quality"] - log["right_quality"]) * np.where(few, 0.5, 1)
    gap += few * taste * np.log(log["left_length"] / log["right_length"])
    return log.assign(winner=cast(np.random.default_rng(seed), gap.to_numpy()), group=np.where(few, "few", "many"))


@pytest.mark.parametrize("hidden", [[], ["left_length", "right_length"]], ids=["features", "no features"])
def test_rlhf_tastes_show_and_mere_noise_does_not(hidden):
    assert finding("groups", rlhf_groups(0, 4).drop(columns=hidden)).verdict == "flag"
    assert sum(finding("groups", rlhf_groups(seed, 0).drop(columns=hidden)).verdict == "flag" for seed in range(5)) <= 1


def test_groups_that_share_no_prompts_cannot_be_compared():
    log = rlhf_groups(0, 4)
    assert finding("groups", log[(log["group"] == "few") == (log["prompt"] < 700)]).verdict == "not_measurable"


def test_groups_that_share_no_item_cannot_be_compared():
    one, other = arena(0)[0], arena(1)[0]
    other = other.assign(left="x" + other["left"], right="x" + other["right"], annotator=other["annotator"] + 100)
    assert finding("groups", pd.concat([one.assign(group="a"), other.assign(group="b")])).verdict == "not_measurable"


def test_a_quantity_such_as_age_is_cut_and_not_taken_for_categories():
    young, old = (arena(seed, annotators=150)[0] for seed in (0, 1))
    log = pd.concat([young[young["annotator"] < 105], old[old["annotator"] >= 105]])
    found = finding("groups", log.assign(group=18 + log["annotator"] // 3))
    assert found.verdict == "flag"
    assert "those above 52" in found.summary


def test_a_difference_in_the_logs_only_feature_is_never_cleared():
    for seed in range(4):
        log = rlhf(seed).assign(group=lambda log: log["annotator"] % 2)
        taste = 2.5 * log["group"] * np.log(log["left_length"] / log["right_length"])
        log["winner"] = cast(np.random.default_rng(seed), log["left_quality"] - log["right_quality"] + taste)
        found = finding("groups", log)
        assert found.verdict != "clear"
        assert found.gauge.metric.value > 0.1
