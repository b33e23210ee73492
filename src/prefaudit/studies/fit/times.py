"""How long votes take: a linear model of log seconds with a random pace for each annotator.

This is the random-intercept model of Laird and Ware (1982), "Random-effects models for longitudinal data".
"""

import numpy as np

from prefaudit.studies.fit.pilot import LEAST_OVERLAP, PilotLog
from prefaudit.studies.fit.posterior import Posterior
from prefaudit.votes.arrays import Floats, Ints, joint_codes, sum_by

_DRAWS = 1000
_SURELY_HONEST = 0.99
_RATIOS = np.linspace(0, 1, 300) ** 2 * 10
"""Values tried for the SD of pace over the SD of a vote's time."""
_RIDGE = 1e-2


def fit_times(pilot: PilotLog, posterior: Posterior, rng: np.random.Generator) -> dict[str, Floats]:
    """Draws by the scenario's names, from honest annotators' votes; none if too few are timed."""
    log, used = pilot.log, pilot.used
    seconds = log.seconds[used]
    who = log.annotator[used]
    rows = (seconds > 0) & (posterior.honest[who] > _SURELY_HONEST)
    if rows.sum() < LEAST_OVERLAP:
        return {}
    names, group = pilot.groups
    slopes = {"difficulty_time": posterior.closeness - 0.5}
    if pilot.length_scale:
        slopes["length_time"] = np.nan_to_num(pilot.log_lengths[:, used].mean(axis=0) - pilot.length_scale[0])
    in_arm = pilot.arm[used, None] == np.arange(len(pilot.arms))
    design = np.column_stack([group[who, None] == np.arange(len(names)), *slopes.values(), in_arm[:, 1:]])[rows]
    # A group with no timed vote is left at the others' level.
    level = np.log(seconds[rows]).mean()
    weights, spread, pace = _mixed_model(
        design, np.log(seconds[rows]) - level, joint_codes(who[rows]), pilot.has_panel, rng
    )
    draws = {name: weights[:, len(names) + place, None] for place, name in enumerate(slopes)}
    # The regression has only each vote's expected difficulty, so the unknown part of it inflates the residual
    # variance. The simulator adds that part itself, so it is taken out of `seconds_sd`.
    hidden = draws["difficulty_time"] ** 2 * posterior.closeness_variance[rows].mean()
    timed = design[:, : len(names)].any(axis=0)
    draws |= {
        "seconds": np.exp(level + weights[:, : len(names)] * timed),
        "seconds_sd": np.sqrt(np.maximum(spread[:, None] ** 2 - hidden, 0)),
    }
    if pilot.arms:
        is_timed = in_arm[rows].sum(axis=0) >= LEAST_OVERLAP
        shifts = np.column_stack([np.zeros(_DRAWS), weights[:, len(names) + len(slopes) :]])
        draws["arm_seconds"] = shifts * is_timed * is_timed[0]
    return draws | ({"pace_sd": pace[:, None]} if pilot.has_panel else {})


def _mixed_model(
    design: Floats, outcome: Floats, who: Ints, varies: bool, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Posterior draws of the weights, the residual SD and the annotators' SD, exact on a grid of the SDs' ratio."""
    ratios = _RATIOS if varies else np.zeros(1)
    both, votes = np.column_stack([design, outcome]), np.bincount(who)
    sums, inflation = sum_by(who, both), 1 + ratios[:, None] ** 2 * votes
    gram = both.T @ both - np.einsum("ra,ai,aj->rij", ratios[:, None] ** 2 / inflation, sums, sums, optimize=True)
    precision = gram[:, :-1, :-1] + _RIDGE * np.eye(design.shape[1])
    fitted = np.linalg.solve(precision, gram[:, :-1, -1:])[..., 0]
    residual = np.maximum(gram[:, -1, -1] - (fitted * gram[:, :-1, -1]).sum(axis=1), 1e-12)
    df = len(outcome) - design.shape[1]
    evidence = -(np.log(inflation).sum(axis=1) + np.linalg.slogdet(precision)[1] + df * np.log(residual)) / 2
    chances = np.exp(evidence - evidence.max()) * np.arange(0.5, len(ratios))  # the grid thins out as it rises
    chosen = rng.choice(len(ratios), _DRAWS, p=chances / chances.sum())
    spread = np.sqrt(residual[chosen] / rng.chisquare(df, _DRAWS))
    noise = np.linalg.cholesky(np.linalg.inv(precision))[chosen] @ rng.normal(size=(_DRAWS, design.shape[1], 1))
    return fitted[chosen] + spread[:, None] * noise[..., 0], spread, spread * ratios[chosen]
