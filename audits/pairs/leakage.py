"""Are the prompts and pairs of a test set also in the training data?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from prefaudit.audits.core import gauges
from prefaudit.audits.core.audit import Audit, Need
from prefaudit.audits.core.context import Context
from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Finding, IntervalChart, Remedy, Row, Verdict, worst
from prefaudit.audits.core.remedies import can_export
from prefaudit.audits.core.wording import NOTHING_TO_CHANGE
from prefaudit.errors import NotMeasurable
from prefaudit.matching.leaks import EARLIER_TURN, KINDS, LATER_TURN, find_leaks, training_row
from prefaudit.matching.rows import HeldOut, can_compare, rows_of, without_a_heading
from prefaudit.numerals import percent
from prefaudit.stats.metric import Metric
from prefaudit.text import counted, excerpt, listed, short_name
from prefaudit.votes.arrays import Ints, distinct
from prefaudit.votes.examples import Example, typical_examples
from prefaudit.votes.log import VoteLog
from prefaudit.votes.pseudonyms import hide_addresses

_HOW = {
    "exact": "exactly",
    "folded": "apart from case, spacing or punctuation",
    "near": "with small edits",
    EARLIER_TURN: "as an earlier turn of a conversation",
}
_ABOUT_A_PAIR = {"swapped": "with its sides swapped", "reversed": "with the opposite label"}
_EXAMPLES_OF_EACH_KIND, _SHOWN, _LEAD_IN = 2, 90, 30
_METHOD = (
    "These are counts of the test file's rows, not tests. Prompts are compared as written, then without letter case, "
    "spacing, punctuation and accents, then allowing small edits in proportion to the wording that they share with "
    "few other prompts. Numbers and operators must match. A pair matches if its prompt and both responses do, in "
    "either order, or under any prompt if both responses do and one of them is long and no stock reply."
)
_ADD_PROMPTS = "Give both files the prompts' texts, and name that column with --map prompt=COLUMN."
_TEST_FILE = "TEST_FILE"


@dataclass(frozen=True, eq=False)
class _Overlap:
    test: HeldOut
    rows: pd.DataFrame
    found: pd.DataFrame
    """Row for row with the test set, as `find_leaks` gives it."""
    training: pd.DataFrame
    context: Context

    @property
    def log(self) -> VoteLog:
        """Row for row with `training`."""
        return self.context.recorded

    @property
    def share(self) -> float:
        return float(self.found["leaked"].mean())

    @property
    def in_doubt(self) -> float:
        """The share of rows whose prompt could be in the training data unseen, for want of a text on one side."""
        is_blank = self.rows["prompt"] == ""
        return max((is_blank & ~self.found["leaked"]).mean(), (self.training["prompt"] == "").mean())

    def verdict(self, rule: DecisionRule) -> Verdict:
        if self.share >= rule.threshold:
            return "flag"
        return "clear" if self.share + self.in_doubt < rule.threshold else "inconclusive"


def measure(context: Context) -> list[_Overlap]:
    log, every = context.recorded, rows_of(context.recorded)
    overlaps = []
    for test in context.test:
        training, rows = without_a_heading(log, every, rows_of(test.log))
        overlaps.append(_Overlap(test, rows, find_leaks(training, rows), training, context))
    if not any(can_compare(each.training, each.rows) for each in overlaps):
        raise NotMeasurable("The two files have no texts to compare, and ids that match prove nothing.", _ADD_PROMPTS)
    return overlaps


def decide(overlaps: list[_Overlap], rule: DecisionRule) -> Verdict:
    return worst(overlap.verdict(rule) for overlap in overlaps)


def describe(overlaps: list[_Overlap], verdict: Verdict, rule: DecisionRule) -> Finding:
    """The headline figures are those of the test set with the most leaks, among those that have this verdict."""
    overlaps = sorted(overlaps, key=lambda overlap: (overlap.verdict(rule) != verdict, -overlap.share))
    advice = (
        "Take the shared pairs out of the training data and retrain, since scores on the test set will be too good. "
        "To keep a model that is already trained, leave out the test rows that report.json lists."
    )
    if verdict != "flag":
        few = "Leave out the few test rows that report.json lists." if overlaps[0].share else NOTHING_TO_CHANGE
        advice = few if verdict == "clear" else _ADD_PROMPTS
    files = [Row(each.test.name, _totals(each), each.verdict(rule), each.test.note) for each in overlaps]
    shares = [(row.name, row.metrics["leaked_share"]) for row in files]
    return Finding(
        verdict,
        " ".join(_summary(overlap, rule) for overlap in overlaps),
        advice,
        _METHOD,
        _totals(overlaps[0]) | _counts(overlaps[0].found),
        {"test_sets": files, "examples": [row for overlap in overlaps for row in _examples(overlap)]},
        [IntervalChart("Test rows in the training data", "Share of rows", shares, rule.threshold)],
        votes={reason: rows for overlap in overlaps for reason, rows in _places(overlap).items()},
        examples={"training pairs that the test set shares": _leaked(overlaps[0])} if verdict == "flag" else {},
        gauge=gauges.at_most(shares[0][1], verdict, rule, "rows without a prompt could hide more"),
        remedy=_remedy(overlaps) if verdict == "flag" else None,
    )


def _remedy(overlaps: list[_Overlap]) -> Remedy | None:
    leaked = [each for each in overlaps if each.share]
    # Nothing may be left of training data that were also given as the test.
    is_all = any(
        len(each.rows) >= len(each.training) == distinct(training_row(each.found[each.found["leaked"]]))
        for each in leaked
    )
    if is_all or not can_export(overlaps[0].context):
        return None
    files = [each.test.path or _TEST_FILE for each in leaked]
    does = (
        "It writes the training pairs without those that the test set shares. Retrain on them, and keep your test set."
    )
    does += f" Save the test set as a file, and put it in place of {_TEST_FILE}." * (_TEST_FILE in files)
    return Remedy(does, "export", tuple(word for file in files for word in ("--test", file)))


def _leaked(overlap: _Overlap) -> list[Example]:
    found, log = overlap.found, overlap.log
    test_row, leaked = np.full(len(log), -1), np.flatnonzero(found["leaked"])[::-1]
    test_row[training_row(found)[leaked]] = leaked

    def note(row: int) -> str:
        match = found.iloc[test_row[row]]
        what = "pair" if match["pair"] else "prompt"
        how = _ABOUT_A_PAIR["reversed"] if match["reversed"] else _HOW[match[what]]
        if match[what] == EARLIER_TURN:
            return (
                f"Row {test_row[row] + 1:,} of {short_name(overlap.test.name)} is an earlier turn of this conversation."
            )
        return f"Row {test_row[row] + 1:,} of {short_name(overlap.test.name)} has this {what}, {how}."

    return typical_examples(log, test_row >= 0, note=note)


def _totals(overlap: _Overlap) -> dict[str, Metric]:
    found = overlap.found
    return {
        "leaked_share": Metric("Test rows in the training data", "share", overlap.share),
        "leaked_rows": Metric("Their number", "count", int(found["leaked"].sum())),
        "test_rows": Metric("Test rows", "count", len(found)),
        "prompt_share": Metric("With their prompt there", "share", found["prompt"].isin(list(_HOW)).mean()),
        "pair_share": Metric("With their whole pair there", "share", (found["pair"] != "").mean()),
    }


def _counts(found: pd.DataFrame) -> dict[str, Metric]:
    rows = {f"prompt_{kind}": (f"The prompt is there {how}", found["prompt"] == kind) for kind, how in _HOW.items()}
    rows |= {f"pair_{kind}": (f"The pair is there {_HOW[kind]}", found["pair"] == kind) for kind in KINDS}
    rows |= {f"pair_{name}": (f"The pair is there {how}", found[name]) for name, how in _ABOUT_A_PAIR.items()}
    rows[LATER_TURN] = ("The prompt continues a training prompt", (found["prompt"] == LATER_TURN) & ~found["leaked"])
    return {key: Metric(label, "count", int(among.sum())) for key, (label, among) in rows.items()}


def _summary(overlap: _Overlap, rule: DecisionRule) -> str:
    found, totals = overlap.found, _totals(overlap)
    counts = {key: int(metric.value) for key, metric in _counts(found).items()}
    rows = f"{counted(len(found), 'row')} of {short_name(overlap.test.name)}"
    told = [f"None of the {rows} was found in the training data."]
    if overlap.share:
        told = [f"The training data hold {totals['leaked_rows']} of the {rows} ({totals['leaked_share']})."]
    if ways := [f"{counts[f'prompt_{kind}']:,} {how}" for kind, how in _HOW.items() if counts[f"prompt_{kind}"]]:
        told.append(f"Prompts: {listed(ways)}.")
    if pairs := (found["pair"] != "").sum():
        ways = [f"{found[name].sum():,} {how}" for name, how in _ABOUT_A_PAIR.items() if found[name].any()]
        told.append(f"Whole pairs: {pairs:,}" + (f", including {listed(ways)}." if ways else "."))
    if later := counts[LATER_TURN]:
        told.append(f"Not counted: {counted(later, 'row')} with a new question that continues a training conversation.")
    if overlap.in_doubt >= rule.threshold or overlap.verdict(rule) == "inconclusive":
        shares = {"test": overlap.rows["prompt"].eq("").mean(), "training": overlap.training["prompt"].eq("").mean()}
        blank = listed([f"{percent(share)} of the {side} rows" for side, share in shares.items() if share])
        told.append(f"Shared prompts could go unseen, since {blank} have no prompt text of their own.")
    return " ".join([*told, overlap.test.note]).strip()


def _places(overlap: _Overlap) -> dict[str, Ints]:
    """Each list of test rows has a list of training rows in the same order."""
    found, name, places = overlap.found, overlap.test.name, {}
    is_pair = found["pair"] != ""
    kinds = {f"{kind} prompt": found["prompt"].eq(kind) & ~is_pair for kind in (*_HOW, LATER_TURN)}
    kinds |= {f"{kind} pair": found["pair"] == kind for kind in KINDS} | {"reversed pair": found["reversed"]}
    for kind, rows in kinds.items():
        places[f"{kind.replace('_', ' ')}: rows of {name}"] = np.flatnonzero(rows)
        places[f"{kind.replace('_', ' ')}: training rows for {name}"] = overlap.log.numbering[training_row(found)[rows]]
    return places


def _examples(overlap: _Overlap) -> list[Row]:
    found = overlap.found.assign(row=training_row(overlap.found))
    found, examples = found[found["leaked"]].drop_duplicates(["prompt", "prompt_row"]), []
    for place, match in found.groupby("prompt").head(_EXAMPLES_OF_EACH_KIND).iterrows():
        column = "prompt" if match["prompt"] in _HOW else "left_text"
        other = "right_text" if column == "left_text" and match["swapped"] else column
        mine, theirs = _where_they_differ(overlap.rows[column].iloc[place], overlap.training[other].iloc[match["row"]])
        how = f"The prompt is there {_HOW[match['prompt']]}" if column == "prompt" else "Both responses are there"
        numbers = {
            "test_row": Metric("Test row", "count", place + 1),
            "training_row": Metric("Training row", "count", int(overlap.log.numbering[match["row"]]) + 1),
        }
        note = f"{short_name(overlap.test.name)}. {how}" + ("." if mine == theirs else f": {theirs}")
        examples.append(Row(mine, numbers, note=note))
    return examples


def _where_they_differ(one: str, other: str) -> list[str]:
    """The end, if they do not: a prompt may open with a long system message."""
    one, other = (" ".join(hide_addresses(text).split()) for text in (one, other))
    differing = (place for place, (a, b) in enumerate(zip(one.lower(), other.lower(), strict=False)) if a != b)
    shorter = min(len(one), len(other))
    start = max(0, min(next(differing, shorter) - _LEAD_IN, max(len(one), len(other)) - _SHOWN + 1))
    return [excerpt(("…" if start else "") + text[start:], _SHOWN) for text in (one, other)]


AUDIT = Audit(
    id="leakage",
    title="Test leakage",
    threshold=0.01,
    measure=measure,
    decide=decide,
    describe=describe,
    needs=[
        Need(
            (),
            "No test set was given.",
            "Name the file that you test your model on with --test FILE.",
            lambda context: context.test,
        )
    ],
    parts=(),
    makes_a_test=lambda _: False,
    sees_identical_pairs=True,
    sees_copies=True,
)
