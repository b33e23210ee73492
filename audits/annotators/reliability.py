"""What `repeats` and `agreement` share: each asks how often two votes on one pair match."""

from dataclasses import replace

from prefaudit.audits.core.decision import CLEARLY_RELIABLE, DecisionRule
from prefaudit.audits.core.finding import Gauge, Verdict
from prefaudit.audits.core.remedies import if_collecting
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE, more_data_about_level
from prefaudit.numerals import decimal
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric

DIFFERENT_PROMPTS = "the two votes may be about different prompts"


def _level_of_a_clear(rule: DecisionRule) -> float:
    return max(rule.threshold, CLEARLY_RELIABLE)


def _share(level: float) -> str:
    return f"{decimal(100 * level)}%"


def gauge_of(label: str, rate: Estimate, verdict: Verdict, rule: DecisionRule) -> Gauge:
    """For the verdict of `DecisionRule.reliable`. The limit is that of a clear, which may be above the threshold."""
    level, note = _level_of_a_clear(rule), ""
    if verdict == "inconclusive":
        note = f"the whole interval must be above {_share(level)} to pass"
        if rule.at_least(rate) == "flag":
            note = DIFFERENT_PROMPTS
        elif rate.value < level > rule.threshold:
            note += f", or under {_share(rule.threshold)} to be flagged"
    return Gauge(Metric.of(label, "share", rate), least=level, note=note)


def what_a_clear_takes(verdict: Verdict, rule: DecisionRule) -> str:
    """A sentence to follow the figure."""
    if verdict != "inconclusive":
        return ""
    return (
        f" A clear takes the whole interval above {_share(_level_of_a_clear(rule))}, "
        f"and a flag takes a figure that is surely under {_share(rule.threshold)}."
    )


def reliability_advice(rate: Estimate, verdict: Verdict, rule: DecisionRule) -> str:
    level = _level_of_a_clear(rule)
    if verdict == "clear":
        return NOTHING_TO_CHANGE
    if verdict == "flag":
        return "Do not rely on single labels, and read some pairs to see whether they are too close to call." + (
            if_collecting(rule, "mix in gold, sharpen the guideline, allow ties, or pick pairs that differ more.")
        )
    if rule.at_least(rate) == "flag":
        return "Add a prompt column: votes on the same two items may be about different prompts."
    if rule.threshold <= rate.value <= level:
        return (
            "Read some pairs on which the votes differ, to see whether they are too close to call. "
            "More votes like these would not clear it, and only gold can tell close pairs from careless votes."
        )
    return more_data_about_level(rate, replace(rule, threshold=level) if rate.value > level else rule)
