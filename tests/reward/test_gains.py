import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import example, given
from hypothesis import strategies as st
from planted import rlhf

import prefaudit
from prefaudit.reward.gains import Baseline
from prefaudit.reward.words import EDGE, WORD_OR_EDGE, as_read, holds_phrase, holds_words


def test_a_gain_and_its_clustered_error_match_a_linear_model():
    rng = np.random.default_rng(0)
    table = rlhf(0, prompts=300, cue=0.3)
    log = prefaudit.VoteLog(prefaudit.read_votes(table))
    gap = np.log(table["left_length"] / table["right_length"]).to_numpy()
    # It goes with length, so a gain that ignored length would be too large.
    mark = np.sign(table["left_quality"] - table["right_quality"] + 5 * gap).to_numpy()
    mark = mark * (rng.random(300) < 0.6)[table["prompt"]]
    design = np.column_stack([mark, gap, np.sign(gap), np.ones(len(gap))])
    peer = sm.OLS(log.left_credit, design).fit(cov_type="cluster", cov_kwds={"groups": table["prompt"]})
    gain = Baseline(log).gain(mark)[0]
    assert gain.value == pytest.approx(peer.params[0], abs=0.01)
    # Ours is a little wider, since its residuals come from a fit without the mark.
    assert 0.95 < gain.clustered_se / peer.bse[0] < 1.3


def test_marks_without_an_effect_are_seldom_significant_however_much_annotators_agree():
    rng, table = np.random.default_rng(0), rlhf(0, prompts=400, repeats=1)
    log = prefaudit.VoteLog(prefaudit.read_votes(pd.concat([table.assign(annotator=name) for name in "abcdef"])))
    marks = np.tile(rng.choice([-1.0, 0, 1], (400, 2000), p=[0.05, 0.9, 0.05]), (6, 1))
    assert 0.015 < np.mean(Baseline(log).gains(marks).p_values < 0.05) < 0.07


@given(
    st.text("ab'\u2019 ,é好B", max_size=12),
    st.lists(st.sampled_from(["a", "b", "a'b", "é", "好", EDGE]), min_size=1, max_size=2),
)
@example("a'''b", ["a"])
def test_a_search_finds_what_was_counted(text, run):
    words = WORD_OR_EDGE.findall(as_read(text).lower())
    if any(run):
        counted = any(words[start : start + len(run)] == run for start in range(len(words)))
        assert holds_words(pd.Index([text]), run)[0] == counted


def test_a_typed_phrase_is_found_whatever_its_case_and_punctuation():
    texts = pd.Index(["I don\u2019t have it", "I DON'T, have", "I don't haven", "很抱歉，我", "a+b 🙂"])  # noqa: RUF001
    assert holds_phrase(texts, "i don't have").tolist() == [True, True, False, False, False]
    assert [holds_phrase(texts, phrase).argmax() for phrase in ("抱歉", "🙂", "+")] == [3, 4, 4]
