import re
from pathlib import Path

import make_reference
import numpy as np
import planted
import pytest

import prefaudit
from prefaudit.audits.catalogue import AUDITS
from prefaudit.simulator.schema.section import Section

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", page(name), re.DOTALL)


def block(name, language):
    return blocks(name, language)[0]


def test_the_scenario_reference_is_current_and_whole():
    assert page("docs/scenario-reference.md") == make_reference.reference()
    assert set(Section.__subclasses__()) == set(make_reference.SECTIONS.values())


def test_every_audit_is_documented():
    assert all(f"| `{name}` | {audit.threshold} |" in page("docs/audits.md") for name, audit in AUDITS.items())


def audit_sections():
    return dict(re.findall(r"^### (\w+)\n(.*?)(?=^#)", page("docs/audits.md"), re.DOTALL | re.MULTILINE))


def test_every_audit_has_its_question_its_needs_and_what_to_do():
    sections = audit_sections()
    assert sections.keys() == AUDITS.keys()
    for name, section in sections.items():
        assert re.match(r"\*\*[^*]+\?\*\* The audit needs .* If flagged, ", " ".join(section.split())), name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("audit", "log", "verdict", "shares"),
    [
        ("length", "tulu", "inconclusive", ["longer_share"]),
        ("surface", "tulu", "flag", ["surface_accuracy", "full_accuracy"]),
        ("phrases", "hh_rlhf", "flag", ["win_share"]),
        ("controls", "reprohum", "clear", ["accuracy"]),
        ("agreement", "llmfao/crowd-with-text.parquet", "clear", ["agreement"]),
        ("agreement", "mtbench", "clear", ["agreement"]),
        ("judges", "mtbench", "flag", ["judge_share", "panel_share"]),
    ],
)
def test_the_audits_examples_are_what_public_logs_give(data, audit, log, verdict, shares):
    found = prefaudit.audit(data / log, only=audit).findings[audit]
    assert found.verdict == verdict
    for share in shares:
        assert f"{found.metrics[share].value:.0%}" in audit_sections()[audit]


def test_every_page_is_linked_from_another():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    linked = {
        (path.parent / target).resolve()
        for path in pages
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8"))
    }
    assert not {path.resolve() for path in pages[1:]} - linked


def test_every_link_leads_somewhere():
    for path in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in slugs, (path.name, target, anchor)


def test_the_examples_run(cli, write, capsys):
    write(block("README.md", "csv"))
    assert cli("audit", "votes.csv", "--thresholds", write(block("docs/commands.md", "yaml"), "terms.yaml"))[0] == 0
    for name in ("README.md", "docs/commands.md"):
        exec(block(name, "python"), {})
    assert "left" in capsys.readouterr().out


def test_the_examples_of_a_users_own_audit_and_model_find_a_planted_taste(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log, rng = planted.rlhf(0, prompts=600, repeats=1), np.random.default_rng(0)
    shouts = rng.random((2, len(log))) < 0.5
    texts = {
        f"{side}_text": "Answer " + log[side] + np.where(own, " wow!", " yes.")
        for side, own in zip(("left", "right"), shouts, strict=True)
    }
    write(log.assign(**texts, winner=planted.cast(rng, 3.0 * shouts[0] - 3.0 * shouts[1])).to_csv(index=False))
    audit, model = ({}, {})
    for code, names in zip(blocks("docs/extending.md", "python"), (audit, model), strict=True):
        exec(code, names)
    assert "shouting" in audit["report"].flags
    assert model["report"].findings["surface"].metrics["full_accuracy"].value > 0.6


def test_the_contributors_example_passes_its_own_test(monkeypatch):
    module, tests = ({}, {})
    for code, names in zip(blocks("docs/development.md", "python"), (module, tests), strict=True):
        exec(code, names)
    monkeypatch.setitem(AUDITS, "both_bad", module["AUDIT"])
    test = tests["test_the_verdict_follows_the_share_of_poor_pairs"]
    cases = test.pytestmark[0].args[1]
    assert len(cases) == 3
    for case in cases:
        test(*case)


def test_ci_calls_the_readmes_test_command():
    assert next(line for line in page("README.md").splitlines() if line.endswith("pytest")) in page(".ci/run")
