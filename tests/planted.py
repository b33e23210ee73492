"""Logs with known truth, drawn without the product's simulator so that it cannot share a mistake with an audit."""

import re
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

import prefaudit
from prefaudit.audits.core.steps import Measurement


def votes(*rows, columns=("left", "right", "winner", "count")):
    return pd.DataFrame(rows, columns=columns[: len(rows[0])])


def cast(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < expit(log_odds), "left", "right")


def arena(
    seed, *, items=12, n=3000, annotators=30, position=0.0, habit_sd=0.0, taste_sd=0.0, better_left=0.5, ties=0.0
):
    """Returns the log and the true scores."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 0.6, items)
    scores -= scores.mean()
    left = rng.integers(items, size=n)
    right = (left + rng.integers(1, items, n)) % items
    swap = (scores[left] > scores[right]) != (rng.random(n) < better_left)
    left, right = np.where(swap, right, left), np.where(swap, left, right)
    who = rng.integers(annotators, size=n)
    personal = scores + rng.normal(0, taste_sd, (annotators, items))
    gap = personal[who, left] - personal[who, right] + position + rng.normal(0, habit_sd, annotators)[who]
    winner = np.where(rng.random(n) < ties, "tie", cast(rng, gap))
    names = np.array([f"m{index:05}" for index in range(items)])
    log = pd.DataFrame({"left": names[left], "right": names[right], "winner": winner, "annotator": who})
    return log, pd.Series(scores, names)


def rlhf(seed, *, prompts=1000, repeats=3, annotators=30, position=0.0, cue=0.0, correlation=0.0, better_left=0.5):
    """Each prompt has two responses. `left_quality` and `right_quality` hold the truth, which no audit reads."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(size=(prompts, 2))
    size = correlation * quality + np.sqrt(1 - correlation**2) * rng.normal(size=(prompts, 2))
    prompt = np.repeat(np.arange(prompts), repeats)
    best = quality.argmax(axis=1)[prompt]
    left = np.where(rng.random(len(prompt)) < better_left, best, 1 - best)
    log = pd.DataFrame({"prompt": prompt})
    log["annotator"] = rng.random((prompts, annotators)).argsort(axis=1)[:, :repeats].ravel()
    for name, side in (("left", left), ("right", 1 - left)):
        log[name] = [f"{p}-{s}" for p, s in zip(prompt, side, strict=True)]
        log[f"{name}_quality"] = quality[prompt, side]
        log[f"{name}_length"] = np.round(400 * np.exp(0.4 * size[prompt, side]))
    gap = log["left_quality"] - log["right_quality"] + cue * (size[prompt, left] - size[prompt, 1 - left])
    return log.assign(winner=cast(rng, gap + position))


def with_gold(log):
    return log.assign(gold=np.where(log["left_quality"] > log["right_quality"], "left", "right"))


def flip(winners):
    return winners.map({"left": "right", "right": "left", "tie": "tie"})


def mirrored(log):
    """The same votes, had every pair been shown the other way round."""
    other = {"left": "right", "right": "left"}
    turned = log.rename(columns=lambda name: re.sub("^(left|right)", lambda side: other[side[0]], name))
    return turned.assign(**{name: log[name].replace(other) for name in ("winner", "gold") if name in log})


def named(found, table):
    return {row.name for row in found.tables.get(table, []) if row.verdict == "flag"}


def recovers(metric, truth, *, at_worst):
    """Within four standard errors, which themselves must come to less than `at_worst`."""
    return abs(metric.value - truth) < 4 * metric.se < at_worst


def assert_gauge_agrees(found):
    """The picture must not contradict the verdict, and needs a note wherever it suggests another."""
    if not (gauge := found.gauge):
        return
    metric = gauge.metric
    assert len(metric.label) <= 45, metric.label
    assert metric.low is None or metric.low != metric.high, gauge
    if gauge.least is None and gauge.most is None:
        assert gauge.note, gauge
        return
    least, most = -np.inf if gauge.least is None else gauge.least, np.inf if gauge.most is None else gauge.most
    low, high = (metric.value if end is None else end for end in (metric.low, metric.high))
    if found.verdict == "flag":
        assert not least + 1e-9 < metric.value < most - 1e-9, gauge
    elif found.verdict == "clear":
        assert least <= metric.value <= most, gauge
        assert (least <= low and high <= most) or gauge.note, gauge
    else:
        assert low <= least <= high or low <= most <= high or gauge.note, gauge


@contextmanager
def checking_gauges():
    """Those of the whole and of every part, each as its audit describes it, before they are merged."""
    describe = Measurement.finding

    def checked(measurement, rule):
        found = describe(measurement, rule)
        assert_gauge_agrees(found)
        return found

    with patch.object(Measurement, "finding", checked):
        yield


def finding(name, log, **options):
    with checking_gauges():
        return prefaudit.audit(log, only=[name], **options).findings[name]
