"""Whose votes an export leaves out."""

import numpy as np
import pandas as pd
import pytest
from conduct import RING, clones, texted, with_ring
from planted import cast, finding, rlhf

import prefaudit


def removed_for(words, log, **options):
    removed = prefaudit.export(log, **options).removed
    return removed[removed["reason"].str.contains(words)]


@pytest.mark.slow
def test_a_ring_is_left_out_and_the_export_is_that_of_the_honest_votes():
    honest, ring, _ = with_ring(0, 3, 1)
    log = texted(pd.concat([honest, ring], ignore_index=True).assign(prompt=lambda log: log.index))
    export = prefaudit.export(log)
    assert export.removed["reason"].tolist() == ["by an account that pushes an item"] * len(ring)
    assert set(export.removed["annotator"]) == RING
    assert export.pairs["chosen"].tolist() == prefaudit.export(log.head(len(honest))).pairs["chosen"].tolist()


def test_copiers_have_one_say_on_a_pair_and_keep_the_votes_that_nobody_copied():
    log, copied = clones(0)
    export = prefaudit.export(texted(log), keep_ties=True)
    copies = export.removed[export.removed["reason"].str.contains("copy one another")]
    assert len(copies) == 2 * copied
    assert export.pairs["votes"].max() == 3
    # The busiest of the three is the one that also voted on pairs of its own.
    assert set(copies["annotator"]) == {"7", "b"}


def test_a_ruling_stands_although_a_copier_voted_on_its_pair():
    log, copied = clones(0)
    log["ruling"] = pd.Series("left", log.index).where(log.index == log.index[log["annotator"] == "b"][0])
    assert len(removed_for("copy one another", texted(log))) == 2 * (copied - 1)


def test_someone_who_copies_a_judge_is_left_out():
    log = rlhf(0)
    judge = log.drop_duplicates("prompt").assign(annotator="gpt-4")
    judge["winner"] = cast(np.random.default_rng(1), judge["left_quality"] - judge["right_quality"])
    log = texted(pd.concat([log, judge, judge.head(120).assign(annotator="lazy")]))
    assert removed_for("copies an LLM judge", log)["annotator"].tolist() == ["lazy"] * 120


@pytest.mark.slow
@pytest.mark.parametrize("guesses_on", [["style"], ["style", "overall"]])
def test_each_criterion_is_screened_on_its_own_votes_as_it_is_audited(guesses_on):
    rng, asked = np.random.default_rng(0), []
    for seed, criterion in enumerate(["style", "overall"]):
        log = rlhf(seed, prompts=1000, repeats=4, annotators=10).assign(criterion=criterion)
        care = np.where((log["annotator"] == 3) & (criterion in guesses_on), 0, 3)
        asked.append(log.assign(winner=cast(rng, care * (log["left_quality"] - log["right_quality"]))))
    log = texted(pd.concat(asked))
    for criterion, found in finding("annotators", log).criteria.items():
        left_out = removed_for("no signal", log, criterion=criterion)
        assert len(left_out) == len(found.votes["by careless annotators"])
        assert ("3" in set(left_out["annotator"])) == (criterion in guesses_on)
