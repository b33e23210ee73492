"""What the checks of the timing audit share: their result, and comparing votes cast under two conditions."""

from dataclasses import dataclass, field

import numpy as np

from prefaudit.audits.context import Standard
from prefaudit.audits.finding import Metric, Verdict
from prefaudit.models.contrast import Contrast
from prefaudit.models.estimate import Estimate
from prefaudit.votes.arrays import Floats, Ints, Mask, joint_codes
from prefaudit.votes.clusters import by_annotator_and_content
from prefaudit.votes.log import VoteLog


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    metrics: dict[str, Metric]
    fault: str = ""
    advice: str = ""
    votes: dict[str, Ints] = field(default_factory=dict)


def difference(log: VoteLog, stratum: Ints, condition: Mask, outcome: Floats, rows: Mask) -> Estimate | None:
    rows = rows & ~np.isnan(outcome)
    contrast = Contrast(joint_codes(stratum[rows]), condition[rows], outcome[rows], log.weight[rows])
    advantage = contrast.advantage(by_annotator_and_content(log).take(rows))
    return advantage.share.shifted(-0.5).scaled(2) if advantage else None


def decline(change: Estimate, standard: Standard) -> Verdict:
    if change.value <= -standard.threshold and change.p_value() < standard.alpha:
        return "flag"
    return "clear" if change.value - change.margin() > -standard.threshold else "inconclusive"


def in_points(change: Estimate | None) -> str:
    return f"{100 * abs(change.value):.0f} points" if change else ""
