"""What a scenario may say. The fields' descriptions are the scenario reference."""

from prefaudit.simulator.schema.criteria import Weights
from prefaudit.simulator.schema.form import Form, FormAssumptions, FormHabits
from prefaudit.simulator.schema.guideline import Assumptions, Effects, Guideline
from prefaudit.simulator.schema.panel import Group
from prefaudit.simulator.schema.pilot import Pilot
from prefaudit.simulator.schema.protocol import Protocol, Qualification, Removal
from prefaudit.simulator.schema.scenario import RewardModel, Scenario, Training
from prefaudit.simulator.schema.world import World

__all__ = [
    "Assumptions",
    "Effects",
    "Form",
    "FormAssumptions",
    "FormHabits",
    "Group",
    "Guideline",
    "Pilot",
    "Protocol",
    "Qualification",
    "Removal",
    "RewardModel",
    "Scenario",
    "Training",
    "Weights",
    "World",
]
