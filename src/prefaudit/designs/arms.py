"""The guidelines that a design sets against each other, and what annotators are told under each."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from prefaudit import files
from prefaudit.designs.agreement import agreed
from prefaudit.designs.form import StoredForm
from prefaudit.designs.instructions import Instructions
from prefaudit.errors import InputError
from prefaudit.scenarios import bundled
from prefaudit.simulator.scenario_file import load_guideline, load_scenario
from prefaudit.simulator.schema import Guideline, Scenario
from prefaudit.text import excerpt

_MOST_PROSE_BYTES = 1 << 20
_YAML, PROSE = (".yaml", ".yml"), (".txt", ".md")


@dataclass(frozen=True, eq=False)
class Arm:
    name: str
    """Empty where the design has no guideline."""
    instructions: Instructions
    notes: Sequence[str] = ()

    @property
    def extra_seconds(self) -> float:
        assumed = self.instructions.guideline.assumed
        return sum(assumed.get(name, 0.0) for name in ("extra_seconds", "rationale_seconds"))


def arms_of(scenario: Scenario, guidelines: Sequence[str | PathLike[str]]) -> list[Arm]:
    usual, form = scenario.guideline or Guideline(), StoredForm.of(scenario.form)
    arms = [_arm(Path(given), usual, form) for given in guidelines]
    arms = arms or [Arm(usual.name if scenario.guideline else "", Instructions(usual, form))]
    require_own_names([arm.name for arm in arms])
    return [Arm(arm.name, *agreed(arm.name, arm.instructions)) for arm in arms]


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


def _arm(path: Path, usual: Guideline, form: StoredForm) -> Arm:
    """A bare name keeps the scenario's rules."""
    name, suffix = str(path).strip(), path.suffix.lower()
    if suffix in _YAML:
        guideline = load_guideline(path)
        return Arm(guideline.name, Instructions(guideline, form))
    if suffix in PROSE:
        return Arm(path.stem, Instructions(usual, form, "\n".join(read_prose(path).strip().splitlines())))
    if name in bundled() and (own := load_scenario(bundled()[name]).guideline):
        return Arm(own.name, Instructions(own, form))
    if not path.name.strip() or len(path.parts) > 1 or path.is_file():
        raise InputError(f"--guideline takes a .yaml, .md or .txt file, or a name. '{excerpt(name)}' is none of these.")
    return Arm(name, Instructions(usual, form))
