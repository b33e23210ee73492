"""Scenarios of an earlier format, brought up to date without a change of meaning."""

from typing import Any

VERSION_1_DEFAULTS: dict[str, dict[str, float]] = {
    "world": {"response_sd": 0.6},
    "annotators": {
        "position_bias": 0.0,
        "length_cue": 0.0,
        "tie_rate": 0.25,
        "spammers": 0.0,
        "length_time": 0.0,
        "difficulty_time": 0.0,
        "rest": 3.0,
        "workload_sd": 0.5,
        "shift_hours": 24.0,
    },
    "protocol": {"gold_gap": 2.5},
}


def migrated(settings: dict[str, Any]) -> dict[str, Any]:
    """Version 1, which is also what no version means, differs from version 2 in its defaults alone."""
    if str(settings.get("version", 1)) != "1":
        return settings
    sections = {
        name: _filled(settings.get(name, [{}] if name == "annotators" else {}), defaults)
        for name, defaults in VERSION_1_DEFAULTS.items()
    }
    return settings | sections | {"version": 2}


def _filled(section: Any, defaults: dict[str, float]) -> Any:
    if isinstance(section, list):
        return [_filled(group, defaults) for group in section]
    return defaults | section if isinstance(section, dict) and section.get("kind") != "llm_judge" else section
