import re
from pathlib import Path

import make_reference

from prefaudit.audits.battery import AUDITS
from prefaudit.simulator.schema.section import Section

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def block(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def test_the_scenario_reference_is_current_and_whole():
    assert page("docs/scenario-reference.md") == make_reference.reference()
    assert set(Section.__subclasses__()) == set(make_reference.SECTIONS.values())


def test_every_audit_is_documented():
    assert all(f"| `{name}` | {audit.threshold} |" in page("docs/audits.md") for name, audit in AUDITS.items())


def test_the_tutorial_runs_and_the_rubric_wins(cli, write):
    tutorial = page("docs/tutorial.md")
    for name, text in re.findall(r"as `(\w+\.yaml)`.*?```yaml\n(.*?)```", tutorial, re.DOTALL):
        write(text, name)
    # Fewer campaigns and audits, for speed.
    quickly = {
        "compare": "--replicates 4 --jobs 1 --skip-assumptions",
        "sweep": "--replicates 1 --jobs 1",
        "run": "--only integrity",
    }
    runs = [
        cli(name, *f"{rest} {quickly[name]}".split())
        for name, rest in re.findall(r"^prefaudit (\w+) (.*)", tutorial, re.MULTILINE)
    ]
    assert [status for status, _, _ in runs] == [0, 0, 0]
    assert runs[0][1].startswith("rubric wins")


def test_the_examples_run(cli, write, capsys):
    write(block("README.md", "csv"))
    assert cli("audit", "votes.csv", "--thresholds", write(block("docs/commands.md", "yaml"), "terms.yaml"))[0] == 0
    for name in ("README.md", "docs/commands.md"):
        exec(block(name, "python"), {})
    assert "left" in capsys.readouterr().out


def test_ci_calls_the_readmes_test_command():
    assert next(line for line in page("README.md").splitlines() if line.endswith("pytest")) in page(".ci/run")
