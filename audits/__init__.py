"""The audits, and what it takes to write one. `catalogue.py` lists them, and `core/` runs them."""

from prefaudit.audits.core.audit import Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Gauge, IntervalChart, Remedy, Row, Verdict
from prefaudit.errors import NotMeasurable
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.stats.rates import mean, rate, win_share

__all__ = [
    "Audit",
    "Context",
    "DecisionRule",
    "Estimate",
    "Finding",
    "Gauge",
    "IntervalChart",
    "Metric",
    "Need",
    "NotMeasurable",
    "Remedy",
    "Row",
    "Verdict",
    "mean",
    "rate",
    "win_share",
]
