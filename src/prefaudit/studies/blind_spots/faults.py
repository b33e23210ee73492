"""The faults that are planted, each at seven sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Fault:
    audit: str
    title: str
    sizes: tuple[float, ...]
    shown: str
    """A size in words."""
    keys: Callable[[float], dict[str, Any]]
    """What plants it, as `--set` would."""
    needs: tuple[str, ...] = ()
    """Columns of which the log must have one."""
    shows_in: str = ""
    """The measure of a log that puts its size in plain terms."""


def _setting(key: str) -> Callable[[float], dict[str, Any]]:
    return lambda size: {key: size}


_LOG_ODDS = (0.1, 0.2, 0.35, 0.6, 1.0, 1.6, 3.0)
_SHARES = (0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45)
_PER_SD = "{:g} log-odds per SD of log length"
_LENGTH_CUE = _setting("annotators.*.length_cue")

FAULTS = {
    "position": Fault(
        "position",
        "Position bias",
        _LOG_ODDS,
        "{:g} log-odds",
        _setting("annotators.*.position_bias"),
        (),
        "left_share",
    ),
    "length": Fault("length", "Length bias", _LOG_ODDS, _PER_SD, _LENGTH_CUE, ("padded", "gold"), "longer_share"),
    "surface": Fault("surface", "Length as a shortcut", _LOG_ODDS, _PER_SD, _LENGTH_CUE, (), "longer_share"),
    "spammers": Fault("annotators", "Spammers", _SHARES, "{:.0%} of annotators", _setting("annotators.*.spammers")),
    "side_clickers": Fault(
        "annotators", "Side-clickers", _SHARES, "{:.0%} of annotators", _setting("annotators.*.side_clickers")
    ),
    "fatigue": Fault(
        "timing",
        "Fatigue",
        (0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99),
        "{:.0%} of sharpness lost an hour",
        _setting("annotators.*.fatigue"),
        ("time",),
    ),
    "tastes": Fault(
        "groups",
        "Split tastes",
        (0.25, 0.5, 0.75, 1.0, 1.5, 2.5, 4.0),
        "a gap of {:g} log-odds per SD of style",
        lambda size: {"annotators.0.taste": size / 2, "annotators.1.taste": -size / 2},
    ),
    "cycles": Fault(
        "cycles", "Preference cycles", (0.2, 0.4, 0.6, 0.9, 1.3, 2.0, 3.0), "{:g} log-odds", _setting("world.cycle")
    ),
    "overconfidence": Fault(
        "calibration",
        "An overconfident reward model",
        (1.1, 1.2, 1.3, 1.5, 2.0, 3.0, 5.0),
        "scores {:g} times too large",
        _setting("reward_model.scale"),
        ("left_score",),
    ),
    "overrating": Fault(
        "goodhart",
        "A reward model that overrates 5% of poor responses",
        (2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0),
        "by {:g} log-odds",
        lambda size: {"reward_model.blind_spots": 0.05, "reward_model.blind_spot_bonus": size},
        ("left_score",),
    ),
}
