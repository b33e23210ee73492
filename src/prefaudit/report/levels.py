"""What people's votes show in public logs. A verdict says that a threshold is kept, and not that a level is good."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from prefaudit.audits.core.finding import Finding
from prefaudit.numerals import fixed, percent
from prefaudit.stats.metric import Metric
from prefaudit.text import listed

MEASURED = {
    ("agreement", "alpha"): {"LLMFAO": 0.291, "MT-Bench": 0.485, "Tulu": 0.345, "ReproHum": 0.551, "Melodies": 0.237},
    ("agreement", "agreement"): {
        "LLMFAO": 0.701,
        "MT-Bench": 0.827,
        "Tulu": 0.709,
        "ReproHum": 0.775,
        "Melodies": 0.698,
    },
    ("controls", "accuracy"): {"ReproHum": 0.976},
    ("length", "longer_share"): {"LLMFAO": 0.410, "Tulu": 0.683, "ReproHum": 0.489, "hh-rlhf": 0.445},
    ("surface", "surface_accuracy"): {"LLMFAO": 0.616, "Tulu": 0.697, "ReproHum": 0.519, "hh-rlhf": 0.584},
    ("ties", "tie_share"): {"LLMFAO": 0.389, "MT-Bench": 0.232, "Tulu": 0.304, "Melodies": 0.501},
}
"""By audit and metric. tests/test_real_logs.py measures them again, and docs/validation.md credits the logs."""
_WIDEST = 0.4
"""An interval wider than this would take in every public log, so its figure is neither low nor high."""


@dataclass(frozen=True)
class _Reference:
    metric: str
    name: str
    should_be_high: bool = False
    stand_in: tuple[str, str] | None = None
    """What the public figures are of, where no public log has this one."""
    there: str = ""
    of_same_responses: bool = False
    """The public figures are of votes on the same two responses, and not only on the same two items."""


_REFERENCES = {
    "agreement": _Reference("alpha", "Krippendorff's alpha", should_be_high=True, of_same_responses=True),
    "repeats": _Reference(
        "consistency", "Self-consistency", True, ("agreement", "agreement"), "two people agree ", of_same_responses=True
    ),
    "controls": _Reference("accuracy", "Accuracy on gold", should_be_high=True),
    "length": _Reference("longer_share", "The longer response's share of wins"),
    "surface": _Reference("surface_accuracy", "A surface-only model's accuracy"),
    "ties": _Reference("tie_share", "The share of ties"),
}


@dataclass(frozen=True)
class Level:
    """One of this log's figures beside the public logs'."""

    reference: _Reference
    own: Metric
    public: dict[str, float]

    @classmethod
    def of(cls, audit: str, finding: Finding, *, knows_responses: bool = True) -> "Level | None":
        reference = _REFERENCES.get(audit)
        if reference is None or reference.metric not in finding.metrics:
            return None
        if reference.of_same_responses and not knows_responses:
            return None
        own = finding.metrics[reference.metric]
        if own.low is not None and own.high is not None and own.high - own.low > _WIDEST:
            return None
        public = MEASURED[reference.stand_in or (audit, reference.metric)]
        return cls(reference, own, dict(sorted(public.items(), key=lambda log: log[1])))

    @property
    def is_low(self) -> bool:
        """Under most public logs, in a figure that should be high. One log is too few to say so."""
        values = list(self.public.values())
        return self.reference.should_be_high and len(values) > 1 and float(self.own.value) < median(values)

    @property
    def in_brief(self) -> str:
        values = list(self.public.values())
        span = " to ".join(dict.fromkeys(map(self._shown, (values[0], values[-1]))))
        where = "public logs" if values[1:] else "one public log"
        return f"{self._own} (in {where}, {self.reference.there}{span})."

    @property
    def in_full(self) -> str:
        each = listed([f"{self._shown(value)} in {log}" for log, value in self.public.items()])
        return f"{self._own}. Among people in public logs, {self.reference.there or 'it is '}{each}."

    @property
    def _own(self) -> str:
        return f"{self.reference.name} is {self._shown(self.own.value)}{', which is low' if self.is_low else ''}"

    def _shown(self, value: float) -> str:
        return percent(value, 0) if self.own.unit == "share" else fixed(value, 2)

    def to_dict(self) -> dict[str, Any]:
        return {"metric": self.reference.metric, "is_low": self.is_low, "public": self.public}
