"""What someone who runs an arena is shown, from a flagged ring to the leaderboard without it."""

import io
import shlex

import pandas as pd
import pytest
from conduct import RING, with_ring
from planted import arena
from rich.console import Console

import prefaudit
from prefaudit.report import terminal
from prefaudit.report.scores_section import scores_section

ADDRESSES = {name: f"203.0.113.{40 + place}" for place, name in enumerate(sorted(RING))}


@pytest.fixture(scope="module")
def rigged():
    """The whole log, its honest part, and the runner-up that the ring pushes."""
    honest, ring, item = with_ring(0, -2, 1)
    return pd.concat([honest, ring], ignore_index=True).astype({"annotator": str}), honest, item


def by_address(log):
    return log.assign(annotator=log["annotator"].replace(ADDRESSES))


@pytest.mark.parametrize("is_private", [False, True])
def test_the_flags_command_prints_the_honest_leaderboard(rigged, cli, write, is_private):
    log, honest, _ = rigged
    path = write((by_address(log) if is_private else log).rename(columns={"annotator": "ip"}).to_csv(index=False))
    shown = cli("audit", path, "--map", "annotator=ip", "--only", "collusion", "--out", "report")[1]
    (command,) = [shlex.split(line)[1:] for line in shown.splitlines() if line.startswith("  prefaudit")]
    assert (command[-1] == "--without-flagged") == is_private
    status, out, err = cli(*command)
    scores = pd.read_csv(io.StringIO(out), index_col="item")["score"]
    assert (status, scores.to_dict()) == (0, pytest.approx(prefaudit.rank(honest)["score"].to_dict()))
    assert "800 votes of the 3,800, by 4 accounts" in err
    assert "Collusion" not in err
    assert "203.0" not in err


@pytest.mark.parametrize("names", [["203.0.113.*"], list(ADDRESSES.values()), [f"person-{n}" for n in (1, 2, 3, 4)]])
def test_accounts_are_left_out_by_pattern_id_or_pseudonym(rigged, names):
    log, honest, _ = rigged
    table = prefaudit.rank(by_address(log), without=names)
    pd.testing.assert_frame_equal(table, prefaudit.rank(honest))
    assert "800 votes of the 3,800, by 4 accounts (person-" in table.attrs["notes"][0]


def test_leaving_out_nobody_or_everybody_is_never_silent(rigged):
    log, honest, _ = rigged
    for table, names, words in (
        (log, "r9", "no annotator is called 'r9'"),
        (by_address(log), "person-*", "no annotator is called"),
        (log, "*", "nothing is left"),
        (log.drop(columns="annotator"), "r0", "--map annotator="),
    ):
        with pytest.raises(prefaudit.InputError, match=words):
            prefaudit.rank(table, without=names)
    assert "names no account" in prefaudit.rank(honest, without_flagged=True).attrs["notes"][0]


def test_a_rigged_leaderboard_says_so_and_crowns_nobody(rigged, cli, write):
    log, honest, item = rigged
    report, screen = prefaudit.audit(log, only=["collusion"]), io.StringIO()
    Console(file=screen, width=200).print(terminal.summary(report))
    section, notes = scores_section(report), cli("rank", write(log.to_csv(index=False)))[2]
    assert f"Without their votes, {prefaudit.rank(honest).index[0]} leads." in section
    for words in (section.partition("<table")[0], notes, screen.getvalue()):
        assert f"{item} is pushed up" in words
        assert "is first with" not in words
        assert "leaderboard is" not in words
    assert "Collusion" not in scores_section(prefaudit.audit(honest, only=["collusion"]))


@pytest.mark.parametrize("has_prompts", [False, True])
def test_agreement_is_set_beside_public_logs_only_if_it_is_on_the_same_responses(has_prompts):
    log = arena(0, items=6)[0]
    report = prefaudit.audit(log.assign(prompt=log.index % 3) if has_prompts else log, only=["agreement", "repeats"])
    assert "alpha" in report.findings["agreement"].metrics
    assert set(report.levels) == ({"agreement", "repeats"} if has_prompts else set())


def test_a_figure_from_a_handful_of_pairs_is_not_set_beside_them():
    log = arena(0, items=2, n=400)[0]
    report = prefaudit.audit(log.assign(prompt=log.index % 390), only=["agreement"])
    assert ("alpha" in report.findings["agreement"].metrics, report.levels) == (True, {})


def test_pairs_to_act_on_name_their_models_and_have_a_prompt():
    log = arena(0, items=6, n=1000)[0]
    report = prefaudit.audit(log.assign(prompt=("Ask <" + log.index.astype(str)).where(log.index % 2 == 0)))
    review, section = report.review, report.to_html().partition('id="actions"')[2].partition("</section>")[0]
    assert review["prompt"].notna().all()
    assert all(review[column].iloc[0].replace("<", "&lt;") in section for column in ("item_a", "item_b", "prompt"))
    assert "other pairs point to the other side" in section
    assert "reward model" not in section
