import numpy as np
import panels
import pytest

import prefaudit
from prefaudit import InputError

PAIRS = panels.pairs(60)
SHARED = PAIRS.assign(response_b=np.resize(PAIRS["response_a"][45:], 60)).iloc[:45]
"""Each second response is in three pairs."""


def scenario(size, **protocol):
    return panels.scenario(size, **{"gold": 0, "twins": 0.2, "votes_per_pair": 2} | protocol)


@pytest.mark.parametrize(("pairs", "budget", "arms"), [(SHARED, 500, ()), (PAIRS, 15, ("one", "two"))])
def test_nobody_meets_a_twin_s_reply_twice_and_no_pair_is_lost_to_it(pairs, budget, arms):
    design = prefaudit.design(pairs, scenario(8, budget=budget), guidelines=arms)
    tasks = design.sheet.key.tasks()
    twins = tasks[tasks["padded"].notna()]
    assert len(twins) / len(tasks) == pytest.approx(0.2, abs=0.03)
    for twin in twins.itertuples():
        padded, original = (twin.left_text, twin.right_text)[:: 1 if twin.padded == "left" else -1]
        assert original in padded
        assert len(padded) >= 1.5 * len(original)
        assert original in pairs.set_index("prompt").loc[twin.prompt].tolist()
        assert (tasks.loc[tasks["seat"] == twin.seat, ["left_text", "right_text"]] == original).sum().sum() == 1
    labelled = tasks.loc[tasks["padded"].isna(), "prompt"].nunique()
    assert labelled == len(pairs) or budget < 500
    assert f"{len(pairs)} rows read, {labelled} used, {len(pairs) - labelled} left out." in design.summary()
    assert any(note.startswith("No twins were given") for note in design.notes)


def test_the_same_seed_gives_the_same_twins():
    first, again = (prefaudit.design(PAIRS.head(12), scenario(4)).id for _ in range(2))
    assert first == again


@pytest.mark.slow
@pytest.mark.parametrize("length", [0, 3])
def test_they_find_a_planted_taste_for_length(tmp_path, length):
    prefaudit.design(panels.pairs(500), scenario(10, twins=0.3, repeats=0)).save(tmp_path)
    answers = tmp_path / "export.json"
    answers.write_text(panels.label_studio_export(tmp_path, lambda seat: {"length": length}))
    report = prefaudit.audit(answers, only=["length"])
    assert report.overview.twins > 400
    assert ("length" in report.flags) == bool(length)


@pytest.mark.parametrize(
    ("pairs", "size", "options", "message"),
    [
        (PAIRS.assign(response_a="Das ist gut.", response_b="42"), 4, {}, "only replies in English prose"),
        (PAIRS, 2, {}, "Every seat would also meet the reply"),
        (PAIRS, 4, {"twins": PAIRS.assign(response_a="")}, "no such pairs.*an empty response"),
    ],
)
def test_twins_that_cannot_be_made_or_were_given_in_vain_are_asked_for(pairs, size, options, message):
    with pytest.raises(InputError, match=message):
        prefaudit.design(pairs.head(12), scenario(size), **options)
