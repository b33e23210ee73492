"""Small simulated campaigns, with unbiased annotators unless a test says otherwise."""

import pandas as pd

from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.scenario_file import open_scenario
from prefaudit.studies.labels import Labels
from prefaudit.studies.outcomes import measure

PLAIN = {
    "position_bias": 0,
    "length_cue": 0,
    "spammers": 0,
    "tie_rate": 0,
    "rest": 1,
    "workload_sd": 0,
    "shift_hours": 24,
}


def scenario(group=None, world=None, guideline=None, **protocol):
    return {
        "version": 2,
        "world": {"kind": "rlhf"} | (world or {}),
        "annotators": [PLAIN | each for each in (group if isinstance(group, list) else [group or {}])],
        "protocol": {"pay_per_vote": 1, "budget": 900} | protocol,
        "guideline": guideline,
    }


def record(source, seed=0, **overrides):
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    return Campaign(open_scenario(source, changes | {"seed": seed})).run()


def paid_work(source):
    """The record, and all that each annotator was paid for, tests and work that was thrown out included."""
    campaign = Campaign(open_scenario(source, {"seed": 0}))
    done = campaign.run()
    return done, {person: [vote for vote in campaign.votes if vote.annotator is person] for person in done.annotators}


def outcomes(source, seeds, **overrides):
    return pd.DataFrame([measure(record(source, seed, **overrides)) for seed in range(seeds)])


def leaderboards(source, seeds, **overrides):
    return pd.DataFrame([Labels(record(source, seed, **overrides)).leaderboard() for seed in range(seeds)])
