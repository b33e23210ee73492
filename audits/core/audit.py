"""What an audit is: a description of itself, and the three steps that lead from votes to a finding."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, Protocol, TypeVar, get_args

from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, Verdict
from prefaudit.errors import InputError, require_choice
from prefaudit.text import listed

PartKind = Literal["judges", "heavy voters", "others", "groups", "subsets", "guidelines", "weeks"]
SUBSETS: tuple[PartKind, ...] = ("subsets", "guidelines")
VOTERS_AND_SUBSETS: tuple[PartKind, ...] = ("judges", "heavy voters", "others", "groups", *SUBSETS)
ThresholdUnit = Literal["share", "log_odds", "number"]


class HasVerdict(Protocol):
    @property
    def verdict(self) -> Verdict: ...


Measured = TypeVar("Measured")
Decided = TypeVar("Decided", bound=Verdict | HasVerdict)


@dataclass(frozen=True)
class Need:
    """Columns of which a log must have at least one, and what the report says when it has none.

    Parameters
    ----------
    columns : sequence of str
        Any one of them will do.
    summary, advice : str
        What the log lacks, and what would supply it.
    is_met : callable, optional
        A test of the `Context`, in place of looking for the columns in `context.log`.
    takes_labelling : bool, default False
        Whether supplying it means collecting new votes.
    """

    columns: Sequence[str]
    summary: str
    advice: str
    is_met: Callable[[Context], object] | None = None
    takes_labelling: bool = False

    @classmethod
    def of(cls, column: str) -> "Need":
        """Either side's column stands for both."""
        name = re.sub("^(left|right)_", "", column)
        columns = [column] if name == column else [f"left_{name}", f"right_{name}"]
        add = f"Add columns named {listed(columns)}." if columns[1:] else f"Add a column named {column}."
        return cls(columns, f"The log has no {column}.", add)

    def holds_in(self, context: Context) -> bool:
        return bool(self.is_met(context)) if self.is_met else any(map(context.log.has, self.columns))


ANNOTATOR = Need(["annotator"], "The log does not say who voted.", "Add an annotator column.")


def has_several_voters(context: Context) -> bool:
    return context.log.panel_size > 1


@dataclass(frozen=True)
class Heading:
    """What a report says of an audit itself. Unlike an audit, with its functions, it can be pickled."""

    title: str
    in_sentence: str
    threshold: str


@dataclass(frozen=True, kw_only=True)
class Audit(Generic[Measured, Decided]):
    """One question about a vote log, answered in three steps: measure, decide and describe.

    prefaudit runs the steps on the whole log and on each of its `parts`, and merges the findings.

    Parameters
    ----------
    id : str
        Its name in `only`, `thresholds` and report.json: lower-case letters, digits and underscores.
    title : str
        Its name on the page, such as "Position bias".
    threshold : float
        The default for "large enough to matter".
    measure : callable
        ``measure(context)`` returns the numbers, in any form, or raises `NotMeasurable`. `context.log` has the
        people's votes on one criterion, without copied rows and without pairs that have one text on both sides.
    decide : callable
        ``decide(measured, rule)`` returns "flag", "clear" or "inconclusive", or an object with such a `verdict`. `rule`
        is a `DecisionRule`, which has the threshold and this test's part of the false-alarm budget.
    describe : callable
        ``describe(measured, decided, rule)`` returns the `Finding`, with the verdict that was decided.
    unit : {"share", "log_odds", "number"}
        The threshold's unit. A share lies between 0 and 1.
    needs : sequence of str or Need
        The columns that the log must have. Without one of them the verdict is `not_measurable`, and no step is run.
    parts : sequence of str
        The parts of a log that are also tested by themselves, from "judges", "heavy voters", "others", "groups",
        "subsets", "guidelines" and "weeks". The default is all that a `clear` speaks for.
    leeway : float
        Parts are small, so it is enough that each rules out the threshold plus this. Make it negative for a level
        that must be reached, such as an accuracy.
    headline : sequence of str, optional
        The keys of the metrics to show for each part. The default is the first metric.
    quotes_headline : bool
        Whether a summary that lists flagged parts may quote the first of these. Turn it off if it is not the evidence.
    makes_a_test : callable, optional
        ``makes_a_test(context)`` says whether the log's design allows a test, and so whether the audit takes a share of
        the false-alarm budget. It is asked only where `needs` are met, and the default is yes.
    is_a_lean : bool
        Everyone has small habits, so for one person or a few only the looser threshold matters.
    sees_identical_pairs, sees_copies : bool
        Whether it also has something to say of pairs with one text on both sides, and of copied rows.
    title_has_a_name : bool
        Whether the title begins with a name, and so keeps its capital inside a sentence.

    Examples
    --------
    >>> import pandas as pd, prefaudit
    >>> from prefaudit.audits import Metric, rate
    >>> def describe(share, verdict, rule):
    ...     metric = Metric.of("Both bad", "share", share)
    ...     return prefaudit.Finding(verdict, f"Both are bad in {metric.shown} of votes.", metrics={"share": metric})
    >>> both_bad = prefaudit.Audit(
    ...     id="both_bad",
    ...     title="Poor responses",
    ...     threshold=0.2,
    ...     measure=lambda context: rate(context.log, context.log.both_bad),
    ...     decide=lambda share, rule: rule.at_most(share),
    ...     describe=describe,
    ... )
    >>> votes = pd.DataFrame({"left": "a", "right": "b", "prompt": range(200), "winner": ["left", "both_bad"] * 100})
    >>> finding = prefaudit.audit(votes, extra=[both_bad], only="both_bad").findings["both_bad"]
    >>> finding.verdict, finding.summary
    ('flag', 'Both are bad in 50.0% of votes.')
    """

    id: str
    title: str
    threshold: float
    measure: Callable[[Context], Measured]
    decide: Callable[[Measured, DecisionRule], Decided]
    describe: Callable[[Measured, Decided, DecisionRule], Finding]
    unit: ThresholdUnit = "share"
    needs: Sequence[str | Need] = ()
    parts: Sequence[PartKind] = ("judges", "groups", *SUBSETS, "weeks")
    leeway: float = 0.0
    headline: Sequence[str] | None = None
    quotes_headline: bool = True
    makes_a_test: Callable[[Context], object] | None = None
    is_a_lean: bool = False
    sees_identical_pairs: bool = False
    sees_copies: bool = False
    title_has_a_name: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.id, str) and re.fullmatch("[a-z][a-z0-9_]*", self.id)):
            raise InputError(f"An audit's id has lower-case letters, digits and underscores, unlike {self.id!r}.")
        for name in ("needs", "parts", "headline"):
            if isinstance(getattr(self, name), str | Need):
                object.__setattr__(self, name, [getattr(self, name)])
        require_choice("unit", self.unit, get_args(ThresholdUnit))
        for kind in self.parts:
            require_choice("part", kind, get_args(PartKind))
        if not self.allows(self.threshold):
            raise InputError(f"The threshold for {self.id} is {self.allowed_thresholds}, not {self.threshold!r}.")

    def allows(self, threshold: object) -> bool:
        return isinstance(threshold, int | float) and 0 < threshold < (1 if self.unit == "share" else math.inf)

    @property
    def allowed_thresholds(self) -> str:
        return "a number between 0 and 1" if self.unit == "share" else "a positive number"

    def heading(self, threshold: float) -> Heading:
        is_acronym = self.title[1:2].isupper()
        in_sentence = self.title if is_acronym or self.title_has_a_name else self.title[:1].lower() + self.title[1:]
        units = {"share": f" ({100 * threshold:g}%)", "log_odds": " log-odds", "number": ""}
        return Heading(self.title, in_sentence, f"{threshold}{units[self.unit]}")

    @property
    def requirements(self) -> list[Need]:
        return [Need.of(need) if isinstance(need, str) else need for need in self.needs]

    def unmet_need(self, context: Context) -> Need | None:
        return next((need for need in self.requirements if not need.holds_in(context)), None)

    def can_test(self, context: Context) -> bool:
        return self.unmet_need(context) is None and (self.makes_a_test is None or bool(self.makes_a_test(context)))


AnyAudit = Audit[Any, Any]
