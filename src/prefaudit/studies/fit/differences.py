"""How the arms' votes differ, as `compare` measures it: without a model, and clustered by annotator and prompt."""

import math

from scipy.stats import norm

from prefaudit.stats.estimate import Estimate
from prefaudit.studies.compare_logs import compare_logs
from prefaudit.studies.fit.pilot import PilotLog
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog


def differences(pilot: PilotLog, arm: int) -> dict[str, Estimate]:
    """That arm's measures less the first arm's. Each error is widened for few clusters, to be read as a normal one."""
    table = pilot.log.table[(pilot.arm == 0) | (pilot.arm == arm)].reset_index(drop=True)
    comparison = compare_logs(VoteLog(table.astype({"guideline": TEXT})), simulated=False)
    (gap,), z = comparison.differences, norm.isf((1 - comparison.level) / 2)
    sign = 1 if gap.arm == pilot.arms[arm] else -1
    return {
        name: Estimate(sign * metric.value, metric.margin / z)
        for name, metric in gap.metrics.items()
        if 0 < metric.margin < math.inf
    }
