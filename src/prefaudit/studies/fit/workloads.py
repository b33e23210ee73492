"""The panel's size and workloads. Shifts and the end of the money shape them, so they are fitted by simulating.

Campaigns are simulated with values drawn from a box. The values are regressed on each campaign's summary statistics,
and the regression is read at the pilot's. A second round, in a smaller box, makes the regression local. This is
approximate Bayesian computation with a regression adjustment, after Beaumont, Zhang and Balding (2002).
"""

import numpy as np

from prefaudit.errors import InputError
from prefaudit.simulator.campaign import Campaign
from prefaudit.simulator.schema import Group, Protocol, Scenario, World
from prefaudit.simulator.traits import DAY
from prefaudit.studies.fit.pilot import PilotLog, days_spanned
from prefaudit.studies.workers import Workers
from prefaudit.votes.arrays import Floats, Ints

MOST_ANNOTATORS = 1000
_ROUNDS = (30, 60)
_DRAWS = 1000
_RESTS = np.log([0.1, 3000])
_LEAST_DAYS = 1e-3
_BOX = 3.5
_NEIGHBOURS = 12
_SMALL_WORLD = World(items=4, prompts=5)


def fit_workloads(pilot: PilotLog, group: Group, votes_per_pair: int, seed: int, workers: Workers) -> dict[str, Floats]:
    """Draws of `size` over those who voted, `workload_sd` and, with times, `rest`; none without a suitable panel."""
    log, crowd = pilot.log, ~pilot.is_alone
    workloads = np.bincount(log.annotator)[crowd]
    if not pilot.has_panel or len(workloads) > MOST_ANNOTATORS:
        return {}
    days = days_spanned(log.select(crowd[log.annotator]))
    size = 3 if days > _LEAST_DAYS else 2
    shown = _summary(workloads, days / workloads.sum())[: size + 1]
    protocol = Protocol(budget=workloads.sum(), pay_per_vote=1, votes_per_pair=min(votes_per_pair, len(workloads)))
    rng = np.random.default_rng(seed)
    widest = box = np.array([np.log(len(workloads) * np.array([1, 2])), [0, 3], _RESTS])[:size].T
    for number, campaigns in enumerate(_ROUNDS, 1):
        values = rng.uniform(box[0], box[1], (campaigns, size))
        values[:, 0] = np.log(np.exp(values[:, 0]).round())
        scenarios = [_scenario(group, protocol, row, int(rng.integers(2**32))) for row in values]
        summaries = np.array(workers.map(_simulated, scenarios, f"Fitting the workloads, round {number}"))[
            :, : size + 1
        ]
        done = np.isfinite(summaries).all(axis=1)
        if done.sum() < campaigns / 2:
            return {}
        draws = _regressed(values[done], summaries[done] - shown, rng)
        middle = np.clip(np.median(draws, axis=0), *widest)
        box = np.clip(middle + _BOX * np.outer([-1, 1], draws.std(axis=0)), *widest)
    draws = np.clip(draws, *widest)
    # How many never vote depends on the workloads, and not in a straight line, so it is read off the nearest campaigns.
    unseen = np.exp(values[done, 0] - summaries[done, 0])
    places = np.column_stack([summaries[done, 0], values[done, 1:]])
    wanted = np.column_stack([np.full(_DRAWS, shown[0]), draws[:, 1:]])
    distances = np.square((wanted[:, None] - places) / (places.std(axis=0) + 1e-9)).sum(axis=2)
    nearest = np.argsort(distances, axis=1)[np.arange(_DRAWS), rng.integers(_NEIGHBOURS, size=_DRAWS)]
    found = {"size": unseen[nearest, None], "workload_sd": draws[:, 1:2], "rest": np.exp(draws[:, 2:])}
    return {name: values for name, values in found.items() if values.size}


def _summary(workloads: Ints, days_per_vote: float) -> Floats:
    workloads = workloads[workloads > 0]
    evenness = workloads.mean() ** 2 / np.mean(workloads**2.0)
    return np.array([np.log(len(workloads)), np.log(workloads).std(), np.log(evenness), np.log(days_per_vote or 1)])


def _scenario(group: Group, protocol: Protocol, values: Floats, seed: int) -> Scenario:
    log_size, workload_sd, *log_rest = values.tolist()
    changes = {"size": round(np.exp(log_size)), "workload_sd": workload_sd}
    changes |= {"rest": float(np.exp(log_rest[0]))} if log_rest else {}
    return Scenario(seed=seed, world=_SMALL_WORLD, annotators=[group.model_copy(update=changes)], protocol=protocol)


def _simulated(scenario: Scenario) -> Floats:
    try:
        record = Campaign(scenario).run()
    except InputError:  # too slow to finish
        return np.full(4, np.nan)
    days = (record.votes[-1].finished - record.votes[0].finished) / DAY
    return _summary(np.array([len(person.tasks) for person in record.annotators]), days / len(record.votes))


def _regressed(values: Floats, distances: Floats, rng: np.random.Generator) -> Floats:
    """The regression's predictive distribution where the distance from the pilot is zero."""
    design = np.column_stack([np.ones(len(values)), distances])
    inverse = np.linalg.pinv(design)
    weights, df = inverse @ values, len(values) - design.shape[1]
    variance = np.square(values - design @ weights).sum(axis=0) / df * (1 + inverse[0] @ inverse[0])
    return weights[0] + np.sqrt(variance) * rng.standard_t(df, (_DRAWS, values.shape[1]))
