"""Write scenario-reference.md from the scenario schema and the bundled scenarios. A test checks that it is current."""

from pathlib import Path
from typing import Any

from prefaudit.scenarios import bundled
from prefaudit.simulator import schema
from prefaudit.simulator.migration import VERSION_1_DEFAULTS
from prefaudit.simulator.scenario_file import load_scenario
from prefaudit.simulator.schema.panel import LLM_JUDGE_DEFAULTS
from prefaudit.simulator.schema.world import Length, Phrase
from prefaudit.studies.outcomes import OUTCOMES

PAGE = Path(__file__).with_name("scenario-reference.md")
SECTIONS = {
    "Top level": schema.Scenario,
    "world": schema.World,
    "world.length": Length,
    "world.phrase": Phrase,
    "world.objective and annotators' weights": schema.Weights,
    "annotators": schema.Group,
    "protocol": schema.Protocol,
    "protocol.qualification": schema.Qualification,
    "protocol.removal": schema.Removal,
    "form": schema.Form,
    "form.habits": schema.FormHabits,
    "form.assumptions": schema.FormAssumptions,
    "guideline": schema.Guideline,
    "guideline.assumptions": schema.Assumptions,
    "guideline.effects": schema.Effects,
    "training": schema.Training,
    "reward_model": schema.RewardModel,
    "pilot": schema.Pilot,
}


def table(header: str, rows: list[tuple[Any, ...]]) -> str:
    cells = [header.split(","), ["---"] * len(rows[0]), *rows]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in cells)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "", [], {}) else f"{value:g}" if isinstance(value, float) else str(value)


def section(title: str, model: Any) -> str:
    presets = LLM_JUDGE_DEFAULTS if model is schema.Group else {}
    rows = [
        (f"`{key}`", shown(field.default) + (f" ({shown(presets[key])})" if key in presets else ""), field.description)
        for key, field in model.model_fields.items()
        if field.description
    ]
    keys = f"\n{table('Key,Default,Meaning', rows)}" if rows else ""
    return f"## {title}\n\n{model.model_json_schema()['description']}\n{keys}"


def reference() -> str:
    earlier = [
        (f"`{name}.{key}`", shown(value)) for name, keys in VERSION_1_DEFAULTS.items() for key, value in keys.items()
    ]
    outcomes = [
        (f"`{name}`", f"{outcome.label}. {outcome.meaning}", "yes" if outcome.better else "")
        for name, outcome in OUTCOMES.items()
    ]
    scenarios = [(f"`{name}`", load_scenario(path).description) for name, path in bundled().items()]
    parts = [
        "# Scenario reference\n\nMade from the schema by `python docs/make_reference.py`. Every key is optional. "
        "[Scenarios](scenarios.md) explains the model,\nand `prefaudit scenarios --schema` prints the JSON Schema with "
        "each key's limits.\n",
        *(section(title, model) for title, model in SECTIONS.items()),
        "## Version 1\n\nA file with `version: 1`, or with none, takes the same keys. Only these defaults differ, "
        f"and not for LLM judges.\n\n{table('Key,Default', earlier)}",
        f"## Outcomes\n\nWhat `compare` and `sweep` measure.\n\n{table('Name,Meaning,For `--by`', outcomes)}",
        f"## Bundled scenarios\n\n{table('Name,Teaches', scenarios)}",
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
