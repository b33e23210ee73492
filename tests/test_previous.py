"""`audit --previous`. benchmarks/looks.py measures the error rates over whole campaigns."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import arena, rlhf

import prefaudit
from prefaudit import InputError
from prefaudit.audits.core.finding import Finding, Row
from prefaudit.audits.core.looks import Standing, at_later_look

STORED = Path(__file__).parent / "stored"


def gold(right, wrong, start=0, **columns):
    pair = start + np.arange(right + wrong)
    winner = np.repeat(["left", "right"], [right, wrong])
    return pd.DataFrame({"left": 2 * pair, "right": 2 * pair + 1, "gold": "left", "winner": winner, **columns})


def looks(*batches, **options):
    reports = []
    for day in range(1, len(batches) + 1):
        so_far = pd.concat(batches[:day], ignore_index=True)
        reports.append(prefaudit.audit(so_far, previous=reports[-1] if reports else None, **options))
    return reports


def kinds(report):
    return [(change.kind, change.names) for change in report.news.changes]


@pytest.mark.parametrize(("later", "single"), [(gold(256, 44, 100), "clear"), (gold(217, 83, 100), "flag")])
def test_a_new_verdict_takes_more_evidence_than_a_single_audit(later, single):
    first = gold(80, 20)
    assert prefaudit.audit(pd.concat([first, later]), only="controls").findings["controls"].verdict == single
    last = looks(first, later, only="controls")[-1]
    found = last.findings["controls"]
    assert (found.verdict, found.awaiting) == ("inconclusive", single)
    assert kinds(last) == [("awaiting_flag", [])] * (single == "flag")


@pytest.mark.parametrize(("first", "verdict"), [(gold(336, 64), "clear"), (gold(297, 103), "flag")])
def test_a_verdict_that_was_given_stands_on_the_same_evidence(first, verdict):
    reports = looks(first, gold(4, 1, 400), gold(4, 1, 500), only="controls")
    assert [report.findings["controls"].verdict for report in reports] == [verdict] * 3
    assert (reports[-1].look.number, reports[-1].news.new_votes, kinds(reports[-1])) == (3, 5, [])


def test_a_verdict_under_another_threshold_does_not_carry_over():
    log = gold(336, 64)
    first = prefaudit.audit(log, only="controls", thresholds={"controls": 0.7})
    second = prefaudit.audit(log, only="controls", previous=first)
    assert kinds(second) == [("clear_lost", [])]
    assert "threshold has changed for controls" in second.news.opening


def test_strong_evidence_brings_a_verdict_and_takes_it_away():
    reports = looks(gold(8, 2), gold(380, 20, 10), gold(100, 300, 500), gold(2000, 0, 1000), only="controls")
    assert [kinds(report)[0][0] for report in reports[1:]] == ["new_clear", "new_flag", "flag_lifted"]
    assert reports[2].headline == "1 new problem found: gold accuracy."


def finding(verdict, *named):
    return Finding(verdict, verdict, tables={"annotators": [Row(name, {}, "flag") for name in named]})


@pytest.mark.parametrize(
    ("earlier", "single", "strict", "expected"),
    [
        (finding("clear"), finding("flag", "a"), finding("clear"), finding("inconclusive")),
        (finding("flag", "a"), finding("flag", "b"), finding("inconclusive"), finding("inconclusive")),
        (finding("flag", "a"), finding("flag", "a", "b"), finding("flag", "b"), finding("flag", "a", "b")),
        (finding("flag", "a"), finding("flag", "a", "b"), finding("flag", "a"), finding("flag", "a")),
        (finding("inconclusive"), finding("inconclusive"), finding("clear"), finding("inconclusive")),
    ],
)
def test_a_stricter_test_neither_clears_by_default_nor_lets_a_weak_name_in(earlier, single, strict, expected):
    assert Standing.of(at_later_look(single, lambda: strict, Standing.of(earlier))) == Standing.of(expected)


def test_a_flag_that_is_held_back_says_whom_to_watch():
    held = at_later_look(finding("flag", "ann"), lambda: finding("inconclusive"), Standing())
    assert "A single audit would flag ann," in held.summary


def test_only_the_newly_named_are_news():
    def work(who, right, start):
        return gold(right, 60 - right, start, annotator=who)

    first = pd.concat([work("ann", 10, 0), *(work(f"w{n}", 58, 100 * n) for n in range(1, 9))])
    reports = looks(first, work("w1", 58, 1000), work("bob", 10, 2000), only="controls")
    assert (reports[1].new_flags, reports[1].headline) == ([], "No new problem. Still flagged: gold accuracy.")
    assert (reports[2].new_flags, kinds(reports[2])) == (["controls"], [("flag_widened", ["bob"])])


def test_each_criterion_has_its_own_news():
    def answers(tone, facts, start):
        return pd.concat([gold(*tone, start, criterion="tone"), gold(*facts, start, criterion="facts")])

    last = looks(answers((95, 5), (95, 5), 0), answers((95, 5), (20, 80), 100), only="controls")[-1]
    assert [(each.kind, each.criterion, each.was) for each in last.news.changes] == [("new_flag", "facts", "clear")]


def test_a_batch_alone_is_refused_and_removed_votes_are_told():
    log = rlhf(0, prompts=200)
    first = prefaudit.audit(log[:300], only="ties")
    with pytest.raises(InputError, match="lacks all of the 300 votes"):
        prefaudit.audit(log[300:], only="ties", previous=first)
    news = prefaudit.audit(log[60:].sample(frac=1), only="ties", previous=first).news
    assert (news.votes_gone, news.new_votes) == (pytest.approx(60, abs=3), pytest.approx(300, abs=3))


def test_a_forgotten_map_is_refused_and_a_lost_column_lifts_no_flag(cli, tmp_path):
    log = pd.concat([gold(58, 2, 100 * n, desk=f"d{n}") for n in range(8)] + [gold(10, 50, 900, desk="poor")])
    log.to_csv(tmp_path / "votes.csv", index=False)
    again = ("audit", "votes.csv", "--only", "controls", "--out", "out")
    assert cli(*again, "--map", "annotator=desk", "--fail-on", "flag")[0] == 1
    status, _, error = cli(*again, "--previous", "out")
    assert status == 2
    assert "Add --map annotator=desk," in " ".join(error.split())

    later = prefaudit.audit(log.drop(columns=["gold", "desk"]), only="controls", previous=tmp_path / "out")
    assert kinds(later) == [("flag_unchecked", ["poor"])]
    assert "Flagged before, and not checked this time" in later.headline


def test_a_column_that_only_a_later_batch_leaves_unused_is_no_forgotten_map(tmp_path):
    gold(50, 10, worker="ann").to_csv(tmp_path / "day-1.csv", index=False)
    first = prefaudit.audit(tmp_path, only="controls")
    gold(50, 10, 100, annotator="bo", worker="agency").to_csv(tmp_path / "day-2.csv", index=False)
    second = prefaudit.audit(tmp_path, only="controls", previous=first)
    assert (second.overview.unused_columns, second.news.new_votes) == (["worker"], 60)


def test_earlier_votes_are_known_again_where_ids_come_from_the_texts():
    talks = [{side: f"\n\nHuman: q{n}\n\nAssistant: {side} {n}" for side in ("chosen", "rejected")} for n in range(60)]
    first = prefaudit.audit(pd.DataFrame(talks[:30]), only="ties")
    news = prefaudit.audit(pd.DataFrame(talks[::-1]), only="ties", previous=first).news
    assert (news.new_votes, news.votes_gone) == (30, 0)


def test_the_leaderboards_changes_are_told():
    def games(a, b, won, lost):
        return pd.DataFrame({"left": a, "right": b, "winner": ["left", "right"], "count": [won, lost]})

    last = looks(
        games("a", "b", 12, 8),
        pd.concat([games("a", "b", 200, 800), games("b", "a", 800, 200), games("c", "a", 200, 800)]),
        only="ties",
    )[-1]
    assert last.news.notes == ["New on the leaderboard: c.", "The highest score has passed from a to b."]
    assert last.to_dict()["settled"][0]["settled"]


def test_the_command_opens_with_the_news_and_fails_only_on_a_new_flag(cli, tmp_path):
    fair, leaning = (arena(seed, n=2000, position=lean)[0] for seed, lean in ((0, 0), (1, 1.5)))
    statuses = []
    for day, batch in enumerate([fair, leaning, fair[:50].assign(annotator="late")]):
        batch.to_csv(tmp_path / f"day-{day}.csv", index=False)
        files, previous = map(str, sorted(tmp_path.glob("day-*"))), ["--previous", "out"] * (day > 0)
        status, out, _ = cli("audit", *files, "--out", "out", "--only", "position", "--fail-on", "new", *previous)
        statuses.append(status)
    assert statuses == [0, 1, 0]
    assert "look 3 at the campaign, with 50 new votes" in " ".join(out.split())
    page = (tmp_path / "out/report.html").read_text()
    assert page.index("Since the previous report") < page.index('id="findings"')
    assert json.loads((tmp_path / "out/report.json").read_text())["since_previous"]["changes"] == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no earlier report"),
        ("", "is not a report.json"),
        ("[" * 10_000, "is not a report.json"),
        ('{"schema_version": 1, "winner": "a"}', "is not a report.json"),
        ('{"schema_version": 9}', "Upgrade prefaudit"),
    ],
    ids=["missing", "empty", "nested", "another command's", "newer"],
)
def test_a_bad_previous_report_is_refused(tmp_path, content, message):
    if content is not None:
        (tmp_path / "report.json").write_text(content)
    with pytest.raises(InputError, match=message):
        prefaudit.audit(gold(8, 2), previous=tmp_path)


def test_the_first_releases_report_serves_as_the_previous_one():
    folder = STORED / "version-1"
    report = prefaudit.audit(folder / "votes.parquet", only="position", previous=folder)
    assert (report.look.number, report.news.new_votes) == (2, 0)


@pytest.mark.parametrize("first_shows_names", [False, True])
def test_people_keep_their_pseudonyms_and_nobody_who_left_is_exposed(tmp_path, first_shows_names):
    def work(who, right, start):
        return gold(right, 60 - right, start, annotator=f"{who}@example.org")

    leaver, poor, newcomer = work("=leaver", 10, 0), work("poor", 10, 1000), work("new", 58, 2000)
    panel = [work(f"w{n}", 58, 100 * n) for n in range(1, 9)]
    first = prefaudit.audit(pd.concat([leaver, *panel, poor]), only="controls", real_names=first_shows_names)
    first.save(tmp_path)
    second = prefaudit.audit(pd.concat([poor, newcomer, *panel]), only="controls", previous=tmp_path)
    assert first.key.items() <= second.key.items()
    assert [change.kind for change in second.news.changes] == ["flag_narrowed"]
    assert "@" not in json.dumps(second.to_dict())


def test_a_stored_look_still_knows_its_votes():
    folder = STORED / "version-2/looks"
    report = prefaudit.audit(folder / "votes.csv", only="ties", previous=folder)
    assert (report.look.number, report.look.growth, report.news.new_votes, report.news.votes_gone) == (3, 3, 4, 0)
