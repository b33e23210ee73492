"""Features of responses as covariates, so that scores compare items as if their style were the same.

This is the style control of Li, Angelopoulos and Chiang (2024), "Does style matter?".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prefaudit.errors import InputError
from prefaudit.ranking.scales import Scale
from prefaudit.stats.estimate import Estimate
from prefaudit.text import excerpt
from prefaudit.votes.arrays import Floats
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import STYLE_COUNTS

_LOGGED = ("length", *STYLE_COUNTS)


def columns_to_read(features: Sequence[str]) -> list[str]:
    """The features that a reader must be told of. It finds lengths and counts itself, under any usual name."""
    return [name for name in features if name not in _LOGGED]


@dataclass(frozen=True)
class Coefficient:
    """Log-odds for each standard deviation of a feature."""

    value: float
    sd: float
    """Between responses; of log(1 + x) for lengths and counts."""
    estimate: Estimate | None = None

    def to_dict(self) -> dict[str, float | None]:
        numbers: dict[str, float | None] = {"value": self.value, "se": None, "low": None, "high": None, "sd": self.sd}
        if self.estimate:
            margin = self.estimate.margin()
            numbers |= {"se": self.estimate.se, "low": self.value - margin, "high": self.value + margin}
        return numbers

    def on(self, scale: Scale) -> str:
        shown = {key: f"{(x or 0) * scale.per_log_odds:+.{scale.decimals}f}" for key, x in self.to_dict().items()}
        return ("{value} ({low} to {high})" if self.estimate else "{value}").format_map(shown)


@dataclass(frozen=True)
class Style:
    covariates: Floats
    """A column for each feature: left minus right, in standard deviations."""
    sds: dict[str, float]
    incomplete: dict[str, int]
    """Votes that lack a feature on either side. There neither side gains from it."""

    @classmethod
    def of(cls, log: VoteLog, features: Sequence[str]) -> "Style":
        names = list(dict.fromkeys(features))
        covariates, sds, incomplete = np.empty((len(names), len(log))), {}, {}
        for name, gap in zip(names, covariates, strict=True):
            if not (log.has(f"left_{name}") and log.has(f"right_{name}")):
                raise InputError(f"The log has no values for left_{excerpt(name)} and right_{excerpt(name)}.")
            values, weight = log.numbers(name), log.weight
            if name in _LOGGED:
                np.log1p(values, out=values)
            np.subtract(values[0], values[1], out=gap)
            if (missing := np.isnan(gap)).any():
                incomplete[name], gap[missing] = int(weight[missing].sum()), 0
                values, weight = values[:, ~missing], weight[~missing]
            if not gap.any():
                raise InputError(f"The feature '{excerpt(name)}' never differs between the two sides. Leave it out.")
            values -= (values @ weight).mean() / weight.sum()
            sds[name] = float(np.sqrt((np.square(values, out=values) @ weight).mean() / weight.sum()))
            gap /= sds[name]
        return cls(covariates.T, sds, incomplete)
