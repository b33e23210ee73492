"""Posterior draws from the model of voting, in the terms of a scenario.

The sampler is mici's Hamiltonian Monte Carlo with a random number of leapfrog steps: see Neal (2011), "MCMC using
Hamiltonian dynamics". The step size is tuned by the dual averaging of Hoffman and Gelman (2014). Convergence is judged
by the R-hat of Gelman and Rubin (1992), "Inference from iterative simulation using multiple sequences".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from mici import adapters, integrators, states, systems, transitions
from scipy.special import expit

from prefaudit.studies.fit.effects import State
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.studies.fit.voting import Evaluation, VotingModel
from prefaudit.studies.workers import Workers
from prefaudit.votes.arrays import Floats

CHAINS, DRAWS = 2, 150
_WARM_UP = ((15, False), (20, True), (35, True), (20, False))
"""For each stage: its iterations, and whether they learn each coordinate's scale as well as the step size."""
_LEAPFROG_STEPS = (20, 40)
_THINNING = 5


@dataclass(frozen=True)
class Posterior:
    draws: dict[str, Floats]
    """By the scenario's name for each value: a row for each draw, chain after chain, and a column for each group.
    `arm_NAME` has a column for each arm, with its shift of that habit; sharpness and the odds of a tie are in logs."""
    honest: Floats
    """Each annotator's chance of being honest."""
    closeness: Floats
    """How near each used vote was to a toss-up: `4p(1 - p)`, where p is the chance that left wins."""
    closeness_variance: Floats
    log_odds: Floats
    """Of each used vote: a row for each of a few draws."""

    def r_hat(self, name: str) -> float:
        """Gelman and Rubin's ratio over half-chains: near 1 where they have found the same distribution."""
        halves = self.draws[name].reshape(2 * CHAINS, DRAWS // 2, -1)
        within = np.maximum(halves.var(axis=1, ddof=1).mean(axis=0), 1e-12)
        return float(np.sqrt(1 + halves.mean(axis=1).var(axis=0, ddof=1) / within).max())


def sample_posterior(pilot: PilotLog, seed: int, workers: Workers) -> Posterior:
    model = VotingModel(pilot)
    chains = workers.map(_chain, [(model, seed, chain) for chain in range(CHAINS)], "Fitting the votes", "chain")
    draws = {name: np.concatenate([chain.draws[name] for chain in chains]) for name in chains[0].draws}
    # Negating all styles and all tastes changes no vote, so their sign is not identified. Each draw of the groups'
    # tastes is flipped to the same side of their principal axis, or the two modes would average to zero.
    for name in draws.keys() & {"taste", "arm_taste"}:
        tastes = draws[name]
        axis = np.linalg.eigh(tastes.T @ tastes)[1][:, -1]
        draws[name] = tastes * np.where(tastes @ (axis * np.sign(axis[0] or 1)) < 0, -1, 1)[:, None]
    honest, closeness, variance = (
        np.mean([getattr(chain, name) for chain in chains], axis=0)
        for name in ("honest", "closeness", "closeness_variance")
    )
    return Posterior(draws, honest, closeness, variance, np.concatenate([chain.log_odds for chain in chains]))


def _chain(job: tuple[VotingModel, int, int]) -> Posterior:
    model, *seed = job
    rows, honest, log_odds = [], [], []
    for point in _sample(model, np.random.default_rng(seed)):
        rows.append(_in_scenario_terms(model, point))
        honest.append(point.honest)
        log_odds.append(point.log_odds)
    draws = {name: np.array([np.atleast_1d(row[name]) for row in rows]) for name in rows[0]}
    closeness, kept = 1 - np.tanh(np.array(log_odds) / 2) ** 2, np.array(log_odds[::_THINNING])
    return Posterior(draws, np.mean(honest, axis=0), closeness.mean(axis=0), closeness.var(axis=0), kept)


def _sample(model: VotingModel, rng: np.random.Generator) -> Iterator[Evaluation]:
    def potential(position: Floats) -> tuple[Floats, float]:
        with np.errstate(all="ignore"):  # a step that overshoots is rejected
            point = model.evaluate(position)
        return -point.gradient, -point.log_density

    system = systems.EuclideanMetricSystem(lambda position: potential(position)[1], grad_neg_log_dens=potential)
    dynamics = transitions.MetropolisRandomIntegrationTransition(
        system, integrators.LeapfrogIntegrator(system), _LEAPFROG_STEPS
    )
    momentum = transitions.IndependentMomentumTransition(system)
    state = states.ChainState(pos=model.start + rng.normal(0, 0.5, len(model.start)), mom=None, dir=1)
    for iterations, learns_scales in _WARM_UP:
        adaptation: list[Any] = [adapters.DualAveragingStepSizeAdapter(0.65)]
        adaptation += [adapters.OnlineVarianceMetricAdapter(reg_scale=0.3)] * learns_scales
        state = momentum.sample(state, rng)[0]
        adapter_states = [adapter.initialize(state, dynamics) for adapter in adaptation]
        for _ in range(iterations):
            state, statistics = dynamics.sample(momentum.sample(state, rng)[0], rng)
            for adapter, adapter_state in zip(adaptation, adapter_states, strict=True):
                adapter.update(adapter_state, state, statistics, dynamics)
        for adapter, adapter_state in zip(adaptation, adapter_states, strict=True):
            adapter.finalize(adapter_state, state, dynamics, rng)
    for _ in range(DRAWS):
        state = dynamics.sample(momentum.sample(state, rng)[0], rng)[0]
        yield model.evaluate(state.pos)


def _in_scenario_terms(model: VotingModel, point: Evaluation) -> dict[str, Any]:
    part = point.states
    means = {name: state.means[: model.groups] for name, state in part.items()}
    worth = float(part["length_worth"].values[0])
    # What length is worth adds to the spread of quality, between items and within them.
    items = part["items"].values
    item_length = np.bincount(model.item, model.length) / np.bincount(model.item)
    between = part["items"].sd ** 2 + np.var(items + worth * item_length) - np.var(items)
    within = part["responses"].sd ** 2 + worth**2 * np.var(model.length - item_length[model.item])
    with_length = worth * np.var(model.length) + np.mean(items[model.item] * (model.length - model.length.mean()))
    return {
        "item_sd": np.sqrt(max(between, 0)),
        "response_sd": np.sqrt(within),
        "quality_correlation": with_length / np.sqrt(max(between, 0) + within + 1e-12),
        "tie_pull_sd": part["tie_pulls"].sd,
        "gold_gap": part["gold_gap"].values,
        "sharpness": np.exp(means["sharpness"]),
        "tie_rate": expit(means["tie_rate"]),
        "tie_sd": part["tie_rate"].sd,
        **{name: means[name] for name in ("taste", "position_bias", "length_cue")},
        **{f"{name}_sd": part[name].sd for name in ("sharpness", "taste", "position_bias", "length_cue")},
        **{name: state.values for name, state in part.items() if name.startswith("arm_")},
        "spammers": point.careless[0],
        "side_clickers": point.careless[1],
        **(_of_both_bad(part) if "both_bad_rate" in part else {}),
    }


def _of_both_bad(part: dict[str, State]) -> dict[str, Any]:
    habit, slope = part["both_bad_rate"], part["both_bad_slope"].values
    return {"both_bad_rate": expit(habit.means[0]), "both_bad_sd": habit.sd, "both_bad_slope": np.exp(slope)}
