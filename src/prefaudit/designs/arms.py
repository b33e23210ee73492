"""The guidelines that a design sets against each other, and what annotators are told under each."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from prefaudit import files
from prefaudit.errors import InputError
from prefaudit.scenarios import bundled
from prefaudit.simulator.scenario_file import load_guideline, load_scenario
from prefaudit.simulator.schema import Guideline, Scenario
from prefaudit.text import excerpt

_MOST_PROSE_BYTES = 1 << 20
_YAML, PROSE = (".yaml", ".yml"), (".txt", ".md")
_ON_TIES = {
    "allow": "Answer A or B, or Tie if neither is better.",
    "discourage": "Answer A or B. Answer Tie only if you can find no difference at all.",
    "encourage": "Answer A or B if one is clearly better. Otherwise answer Tie.",
    "forbid": "Answer A or B, even if it is close.",
}
_ON_LENGTH = {
    "ignore": "Length is no merit or fault by itself.",
    "prefer_longer": "Prefer the longer response.",
    "prefer_shorter": "Prefer the shorter response.",
}


@dataclass(frozen=True, eq=False)
class Arm:
    name: str
    """Empty where the design has no guideline."""
    guideline: Guideline
    prose: str = ""

    @property
    def choices(self) -> list[str]:
        return ["A", "B"] if self.guideline.ties == "forbid" else ["A", "B", "Tie"]

    @property
    def rules(self) -> list[str]:
        guideline = self.guideline
        rules = [
            "Which response is better?",
            guideline.priority and f"Weigh these, most important first: {', '.join(guideline.priority)}.",
            _ON_LENGTH.get(guideline.length),
            _ON_TIES[guideline.ties],
            guideline.rationale and "Give a short reason for each answer.",
        ]
        return [rule for rule in rules if isinstance(rule, str)]

    @property
    def instructions(self) -> str:
        conduct = "Work from first to last, and judge each task by itself without looking back."
        return "\n\n".join(filter(None, [self.prose.strip(), "\n".join([*self.rules, conduct])])) + "\n"

    @property
    def extra_seconds(self) -> float:
        return sum(self.guideline.assumed.get(name, 0.0) for name in ("extra_seconds", "rationale_seconds"))


def arms_of(scenario: Scenario, guidelines: Sequence[str | PathLike[str]]) -> list[Arm]:
    usual = scenario.guideline or Guideline()
    arms = [_arm(Path(given), usual) for given in guidelines] or [Arm(usual.name if scenario.guideline else "", usual)]
    require_own_names([arm.name for arm in arms])
    return arms


def require_own_names(names: Sequence[str]) -> None:
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise InputError(f"Two guidelines are called '{excerpt(name)}'. Each arm needs its own name.")


def read_prose(path: Path) -> str:
    try:
        return files.decode(files.read_bytes(path, _MOST_PROSE_BYTES))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _arm(path: Path, usual: Guideline) -> Arm:
    """Prose and a bare name keep the scenario's rules."""
    name, suffix = str(path).strip(), path.suffix.lower()
    if suffix in _YAML:
        guideline = load_guideline(path)
        return Arm(guideline.name, guideline)
    if suffix in PROSE:
        return Arm(path.stem, usual, read_prose(path))
    if name in bundled() and (own := load_scenario(bundled()[name]).guideline):
        return Arm(own.name, own)
    if not path.name.strip() or len(path.parts) > 1 or path.is_file():
        raise InputError(f"--guideline takes a .yaml, .md or .txt file, or a name. '{excerpt(name)}' is none of these.")
    return Arm(name, usual)
