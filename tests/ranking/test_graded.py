from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from outside.graded_worlds import GradedArena, always_top, inflating, random_grades, with_features
from planted import mirrored
from typer.testing import CliRunner

import prefaudit
from prefaudit.audits.core.context import Context
from prefaudit.cli.app import app
from prefaudit.ranking import bradley_terry
from prefaudit.ranking.comparisons import Comparisons
from prefaudit.ranking.graded import grading
from prefaudit.ranking.leaderboard import leaderboard
from prefaudit.reward.options import RewardOptions
from prefaudit.stats.grades import Grades
from prefaudit.votes.clusters import Clusters
from prefaudit.votes.log import VoteLog

WORLD = GradedArena(items=30, votes=4000, spread=1.0)


def board_of(votes, **options):
    return leaderboard(VoteLog(votes), **options)


def note_on_grades(notes):
    (note,) = [note for note in notes if "the grades" in note]
    return note


@pytest.fixture(scope="module")
def graded():
    """The first log whose grades are used. About one in twenty fails a check by chance."""
    logs = (WORLD.draw(np.random.default_rng(seed)) for seed in range(5))
    return next(votes for votes in logs if board_of(votes, intervals=False).from_grades is not None)


@pytest.mark.parametrize("fault", [lambda votes, _: votes, always_top])
def test_grades_bring_the_scores_nearer_to_what_the_wins_of_a_huge_log_give(fault):
    huge = replace(WORLD, votes=100_000).draw(np.random.default_rng(99))
    truth, errors = board_of(huge, intervals=False, grades=False).table["score"], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        board = board_of(fault(WORLD.draw(rng), rng), intervals=False)
        errors.append([np.square(scores - truth).sum() for scores in (board.table["score"], board.ungraded_scores)])
    with_grades, without = np.sum(errors, axis=0)
    assert with_grades < without


@pytest.mark.parametrize("ties", ["davidson", "half", "drop"])
def test_grades_keep_the_unit_and_the_margins_and_move_no_score_far(graded, ties):
    board, plain = board_of(graded, ties=ties), board_of(graded.drop(columns="strength"), ties=ties)
    table, before = board.table.sort_index(), plain.table.sort_index()
    assert np.polyfit(before["score"], table["score"], 1) == pytest.approx([1, 0], abs=0.02)
    assert (table["high"] - table["score"]).to_numpy() == pytest.approx(before["high"] - before["score"])
    assert board.ungraded_scores.sort_index().to_numpy() == pytest.approx(before["score"], abs=1e-9)
    assert ((table["score"] - before["score"]).abs() < 0.7 * before["se"]).all()
    assert board.nu == plain.nu
    assert board.gaps.size[: WORLD.items - 1] == pytest.approx(
        table["score"].max() - board.table["score"].iloc[1:].to_numpy()
    )


def test_row_order_names_sides_and_the_values_of_strength_change_nothing(graded):
    rng = np.random.default_rng(0)
    names = dict(zip(sorted(set(graded["left"])), map(str, rng.permutation(WORLD.items)), strict=True))
    other = mirrored(graded).sample(frac=1, random_state=rng)
    other = other.assign(annotator=99 - other["annotator"], strength=other["strength"] ** 3)
    other = other.assign(left=other["left"].map(names), right=other["right"].map(names))
    board, again = board_of(graded), board_of(other)
    assert again.notes == board.notes
    assert again.table["score"].to_dict() == pytest.approx(board.table["score"].rename(names).to_dict(), abs=1e-8)


def test_counted_rows_give_what_single_votes_give(graded):
    single = graded.drop(columns="annotator")
    counted = single.value_counts().reset_index()
    assert board_of(counted).table["score"].to_dict() == pytest.approx(board_of(single).table["score"].to_dict())


def test_random_grades_are_not_used(graded):
    rng = np.random.default_rng(0)
    boards = [board_of(random_grades(graded, rng), intervals=False) for _ in range(6)]
    unused = [board for board in boards if board.from_grades is None]
    assert len(unused) >= 5
    pd.testing.assert_frame_equal(unused[0].table, board_of(graded, intervals=False, grades=False).table)
    assert "do not use the grades" in note_on_grades(unused[0].notes)


def test_one_person_who_inflates_an_item_counts_as_if_they_gave_no_grades_and_is_not_named():
    votes = replace(WORLD, annotators=6).draw(np.random.default_rng(0))
    theirs = votes["annotator"] == votes["annotator"].value_counts().index[0]
    board = board_of(inflating(votes, np.random.default_rng(0)))
    without = board_of(votes.assign(strength=votes["strength"].mask(theirs)))
    assert board.table["score"]["m0015"] == pytest.approx(without.table["score"]["m0015"], abs=0.06)
    assert board.from_grades is None or "only the wins count" in note_on_grades(board.notes)


def test_grades_by_which_everyone_inflates_an_item_are_not_used(graded):
    board = board_of(inflating(graded, np.random.default_rng(0), share=1).drop(columns="annotator"))
    assert board.from_grades is None


@pytest.mark.parametrize(
    ("strength", "notes"), [(lambda grade: grade.clip(upper=1), 0), (lambda grade: "level " + grade.astype(str), 1)]
)
def test_strengths_that_are_all_alike_or_no_numbers_leave_the_plain_scores(graded, strength, notes):
    board, plain = board_of(graded.assign(strength=strength(graded["strength"]))), board_of(graded, grades=False)
    pd.testing.assert_frame_equal(board.table, plain.table)
    assert sum("not numbers" in note for note in board.notes) == len(board.notes) - len(plain.notes) == notes


@pytest.mark.parametrize("seed", range(12))
def test_small_and_broken_logs_keep_their_statuses_and_a_mean_of_zero(seed):
    rng = np.random.default_rng(seed)
    shape = {"items": rng.integers(2, 9), "votes": rng.integers(3, 300), "annotators": rng.integers(1, 9)}
    halves = [GradedArena(spread=rng.uniform(0, 4), **shape).draw(rng) for _ in range(2)]
    votes = pd.concat([halves[0], halves[1].replace("^m", "n", regex=True)], ignore_index=True)
    votes["strength"] = votes["strength"].mask(rng.random(len(votes)) < rng.random())
    table, plain = (board_of(votes, grades=grades).table.sort_index() for grades in (True, False))
    pd.testing.assert_frame_equal(table[["se", "component", "status"]], plain[["se", "component", "status"]])
    assert table["score"].isna().equals(plain["score"].isna())
    assert table.groupby("component")["score"].sum().abs().max() < 1e-8


@pytest.mark.slow
def test_the_held_out_gain_is_that_of_refitting_without_each_annotator():
    gains = []
    for seed in range(3):
        log = VoteLog(GradedArena(items=20, votes=4000, annotators=50).draw(np.random.default_rng(seed)))
        votes, grades = Comparisons.of(log.left_credit, log.weight, items=log.items), Grades.of_log(log, log.weight)
        refitted = 0.0
        for person in range(50):
            own = log.annotator == person
            fit = bradley_terry.fit(votes.take(~own))
            shift = grading(fit, votes.take(~own), grades.take(~own), Clusters({})).shift
            moved = fit if shift is None else fit.at(fit.parameters + np.append(shift, 0))
            refitted += moved.objective(votes.take(own)) - fit.objective(votes.take(own))
        found = grading(bradley_terry.fit(votes), votes, grades, Clusters({"annotator": log.annotator}))
        gains.append([found.gain, refitted] if found.shift is not None else [np.nan] * 2)
    first_order, refitted = np.nanmedian(gains, axis=0)
    assert first_order == pytest.approx(refitted, rel=0.6)


@pytest.mark.slow
def test_rank_says_what_it_did_and_can_be_told_not_to(graded, tmp_path):
    graded.to_csv(path := tmp_path / "votes.csv", index=False)
    plain = prefaudit.rank(graded.drop(columns="strength"))
    assert "The scores use the grades" in note_on_grades(prefaudit.rank(path).attrs["notes"])
    pd.testing.assert_frame_equal(prefaudit.rank(path, grades=False), plain)
    graded.drop(columns="annotator").to_csv(path, index=False)
    with_them, without = (CliRunner().invoke(app, ["rank", str(path), *more]) for more in ([], ["--no-grades"]))
    assert ("grades" in with_them.output, "grades" in without.output, without.exit_code) == (True, False, 0)


def test_the_audits_reward_model_uses_grades_and_people_are_judged_without_them():
    options, used = RewardOptions(content=[f"f{feature}" for feature in range(60)]), []
    for seed in range(3):
        votes = with_features(np.random.default_rng(seed), votes=1500)
        graded, plain = (Context(VoteLog(each), options) for each in (votes, votes.drop(columns="strength")))
        assert (graded.model_lead == plain.model_lead).all()
        assert "grades" not in plain.reward_models.describe()
        if graded.reward_models.full.uses_grades:
            used.append(graded.reward_models)
            break
    assert "The grades help the full model" in used[0].describe()
    assert (used[0].full.cross_fitted != used[0].lead).any()
