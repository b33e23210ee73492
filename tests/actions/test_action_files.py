import json

import pandas as pd
import pytest

import prefaudit
from prefaudit import InputError
from prefaudit.outputs import write_files
from prefaudit.report.action_files import page_name

NAMES = ["ann@example.com", "../../bo", "=Cy()", "<b>di</b>", "CON", "Éd"]


def votes(names=NAMES):
    """Everyone misses one gold pair of their own, and all miss one whose key is wrong."""
    rows = [
        {
            "prompt": f"Gold {pair}?",
            "gold": "left",
            "winner": "right" if pair in (place, 9) else "left",
            "annotator": who,
        }
        for place, who in enumerate(names)
        for pair in range(10)
    ]
    rows += [{"prompt": "Open?", "winner": side, "annotator": who} for side, who in zip("AB", names, strict=False)]
    return pd.DataFrame(rows).assign(response_a="=1+1", response_b="<i>Two</i>")


def report(log):
    return prefaudit.audit(log, only="repeats")


def test_a_page_has_its_own_misses_and_nobody_elses_data(tmp_path):
    report(votes()).save(tmp_path, annotator_pages=True)
    shown = ["person-1", *NAMES[1:]]
    assert sorted(tmp_path.rglob("*/*.html")) == sorted(tmp_path / page_name(name) for name in shown)
    for place, name in enumerate(shown):
        page = (tmp_path / page_name(name)).read_text()
        assert [pair for pair in range(10) if f"Gold {pair}?" in page] == [place]
        marks = ["person-1", "../bo", "Cy()", "di&lt;", "CON", "Éd"]
        assert [mark for mark in marks if mark in page] == [marks[place]]
        assert "<i>" not in page
    public = [path for path in tmp_path.rglob("*.*") if path.name != "private-key.csv"]
    assert not any("ann@example.com" in path.read_text() for path in public)
    assert (tmp_path / "review-key.json").stat().st_mode & 0o077 == 0
    assert "'=Cy()" in pd.read_csv(tmp_path / "annotators.csv")["annotator"].tolist()
    assert set(pd.read_csv(tmp_path / "review.csv")["response_a"]) == {"'=1+1"}


@pytest.mark.slow
def test_a_small_panels_level_is_kept_off_the_pages(tmp_path):
    log = votes(["ann", "bo"]).assign(seconds=lambda log: log["annotator"].map({"ann": 11, "bo": 77}))
    report(log).save(tmp_path, annotator_pages=True)
    figures = (tmp_path / page_name("ann")).read_text().partition("<tbody>")[2]
    assert ("11 seconds" in figures, "44 s" in figures, "77 s" in figures) == (True, False, False)
    assert 'class="mark"' not in figures


def test_pages_names_differ_on_any_file_system():
    names = ["ann", "Ann", "a/n", "a\\n", "a:n", "..", "", "安", "a" * 500, "a" * 501]
    files = [page_name(name).removeprefix("annotator-pages/") for name in names]
    assert len(set(map(str.lower, files))) == len(names)
    assert all(len(file) < 80 and file.replace("-", "").removesuffix(".html").isalnum() for file in files)


def test_nothing_stale_is_left_and_nothing_edited_is_lost(tmp_path):
    report(votes()).save(tmp_path, annotator_pages=True)
    bare = report(pd.DataFrame({"left": ["a", "b"], "right": ["b", "c"], "winner": "left"}))
    written = (tmp_path / "review.csv").read_bytes()
    (tmp_path / "review.csv").write_bytes(written + b"my note\n")
    with pytest.raises(InputError, match=r"review\.csv has been filled in or edited"):
        bare.save(tmp_path)
    (tmp_path / "review.csv").write_bytes(written)
    bare.save(tmp_path)
    assert {path.name for path in tmp_path.rglob("[!.]*.*")} == {"report.html", "report.json"}
    (tmp_path / "annotators.csv").write_text("annotator,group\n")
    bare.save(tmp_path, force=True)
    assert (tmp_path / "annotators.csv").read_text() == "annotator,group\n"


def test_an_edited_record_leads_to_no_file_outside_the_folder(tmp_path):
    write_files(tmp_path / "out", {"pages/a.html": b"page"})
    record = tmp_path / "out/.prefaudit-outputs.json"
    stored = json.loads(record.read_text())
    stored["files"]["pages/../../mine.html"] = stored["files"]["pages/a.html"]
    record.write_text(json.dumps(stored))
    (tmp_path / "mine.html").write_bytes(b"page")
    write_files(tmp_path / "out", {"report": b""}, force=True, optional=["pages/*.html"])
    assert [path.name for path in tmp_path.rglob("*.html")] == ["mine.html"]


@pytest.mark.slow
def test_a_folder_is_read_without_them_but_with_the_users_own_review(cli, tmp_path):
    (tmp_path / "votes").mkdir()
    votes().to_csv("votes/review.csv", index=False)
    for _ in range(2):
        status, said, _ = cli("audit", "votes", "--out", "votes/out", "--only", "repeats", "--annotator-pages")
        assert (status, "62 votes" in said, "passed over" in said) == (0, True, False)
    with pytest.raises(InputError, match="Give it to design"):
        prefaudit.read_votes("votes/out/review.csv")
    assert "names people" in cli("audit", "votes", "--map", "annotator=", "--annotator-pages")[2]
