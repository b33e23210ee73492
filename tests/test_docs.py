import re
from pathlib import Path

import pytest

from prefaudit.audits.battery import AUDITS
from prefaudit.scenarios import bundled
from prefaudit.simulator import schema

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def block(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


@pytest.mark.parametrize("section", schema.Section.__subclasses__())
def test_every_scenario_key_is_documented_with_its_default(section):
    for key, field in section.model_fields.items():
        default = "none" if field.default in (None, "") else field.default
        assert not field.description or f"| `{key}` | {default} | {field.description} |" in page("docs/scenarios.md")


def test_every_audit_and_scenario_is_documented():
    assert all(f"| `{name}` | {audit.threshold} |" in page("docs/audits.md") for name, audit in AUDITS.items())
    assert all(f"| `{name}` |" in page("docs/scenarios.md") for name in bundled())


def test_the_examples_run(cli, write, capsys):
    write(block("README.md", "csv"))
    assert cli("audit", "votes.csv", "--thresholds", write(block("docs/commands.md", "yaml"), "terms.yaml"))[0] == 0
    for name in ("README.md", "docs/commands.md"):
        exec(block(name, "python"), {})
    assert "left" in capsys.readouterr().out


def test_ci_calls_the_readmes_test_command():
    assert next(line for line in page("README.md").splitlines() if line.endswith("pytest")) in page(".ci/run")
