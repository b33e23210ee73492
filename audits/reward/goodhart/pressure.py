"""What picking the best of n by one proxy gains over a random pick, and which way the picks drift."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from prefaudit.ranking.regression import weights
from prefaudit.reward.best_of_n import ramps
from prefaudit.reward.proxies import Proxy
from prefaudit.stats.estimate import Estimate
from prefaudit.votes.arrays import Floats
from prefaudit.votes.clusters import by_annotator_and_content

_WHOLE_POOL = 64
"""So few responses are the candidates themselves, and no sample of them."""
_PRECISE_N = 16


@dataclass(frozen=True)
class Drift:
    """How far the pick lies from a random pick in some trait, for each n."""

    change: Floats
    """In the trait's own unit."""
    sd: float
    p_value: float
    """That the proxy is blind to the trait. It is tested at a moderate n, where the picks are still many."""

    @property
    def far(self) -> float:
        """At the largest n, in standard deviations."""
        return float(self.change[-1] / self.sd)


@dataclass(frozen=True)
class Pressure:
    """Each list has an entry for each n."""

    proxy: Proxy
    preference: list[Estimate]
    """Held out, in log-odds."""
    late: dict[int, Estimate]
    """The change in preference from each of a few earlier n to the largest."""
    own_score: Floats
    length: Floats | None
    """As a share of the mean length."""
    drifts: dict[str, Drift]

    @property
    def sizes(self) -> list[int]:
        return self.proxy.sizes

    @property
    def drifting(self) -> str:
        """The trait that moves furthest, if there is any."""
        return max(self.drifts, key=lambda name: abs(self.drifts[name].far), default="")


def pressure(proxy: Proxy, traits: Mapping[str, Floats]) -> Pressure:
    """Each trait has a value for each left side, then for each right side."""
    log, sizes, basis = proxy.log, proxy.sizes, ramps(proxy.scores)
    curve, earlier = proxy.gains @ basis, [n for n in (1, 4, 16) if n < sizes[-1]]
    sums = np.vstack([curve, curve[-1] - curve[[sizes.index(n) for n in earlier]]])
    estimates = weights(log, basis[log.responses[0]] - basis[log.responses[1]], by_annotator_and_content(log), sums)
    lengths = proxy.per_response(log.numbers("length"))
    return Pressure(
        proxy,
        estimates[: len(sizes)],
        dict(zip(earlier, estimates[len(sizes) :], strict=True)),
        proxy.gains @ proxy.scores,
        proxy.gains @ proxy.levelled(lengths) / lengths.mean() if lengths.mean() > 0 else None,
        {name: found for name, sides in traits.items() if (found := drift(proxy, sides))},
    )


def drift(proxy: Proxy, sides: Floats) -> Drift | None:
    """None for a trait that never varies. Where it is not known, a response counts as average."""
    values = proxy.per_response(sides.astype(float))
    known = values[np.isfinite(values)]
    if len(known) < 2 or not np.ptp(known):
        return None
    levelled = proxy.levelled(np.where(np.isfinite(values), values, known.mean()))
    change, at = proxy.gains @ levelled, min(len(proxy.sizes), _PRECISE_N.bit_length()) - 1
    se = float(levelled.std() * np.linalg.norm(proxy.gains[at])) if len(values) > _WHOLE_POOL else 0.0
    return Drift(change, float(known.std()), Estimate(change[at], se).p_value() if change[at] * change[-1] > 0 else 1.0)
