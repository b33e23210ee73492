"""A row for each annotator and criterion, whether or not any audit names them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from prefaudit.actions.measures import Measure, close_pairs, measures
from prefaudit.actions.panel import Panel
from prefaudit.actions.wrong_gold import GoldCheck
from prefaudit.audits.core.finding import Row
from prefaudit.stats.records import Records, named
from prefaudit.votes.arrays import Floats, Ints, first_rows, joint_codes
from prefaudit.votes.dtypes import TEXT
from prefaudit.votes.log import VoteLog
from prefaudit.votes.schema import LLM_JUDGE, PERSON

MOST_ANNOTATORS = 20_000
_WORDS = ("annotator", "seat", "kind", "group", "criterion", "verdict", "note")
_SIZES = {"gold_accuracy": "gold_answers", "agreement": "shared_pairs", "consistency": "repeated_pairs"}


def scorecard(panels: Sequence[Panel], gold: Sequence[GoldCheck], skips: Mapping[str, int]) -> pd.DataFrame:
    """The flagged come first, and then the busiest. It is empty where the log names nobody."""
    parts = [
        _card(panel, check, skips) for panel, check in zip(panels, gold, strict=True) if panel.log.has("annotator")
    ]
    if not parts:
        return pd.DataFrame()
    idle = pd.Index(list(skips), dtype=TEXT)
    for panel in panels if skips else ():
        idle = idle.difference(panel.log.annotator_names())
    if len(idle):
        counts = np.array([skips[name] for name in idle], dtype=float)
        share = _columns("skip_share", Measure.of_share(Records(counts, counts)))
        parts.append(pd.DataFrame({"annotator": idle, "votes": 0, "skips": counts, **share}))
    table = pd.concat(parts, ignore_index=True).astype(dict.fromkeys(_WORDS, TEXT))
    by_person = table.assign(flags=table["verdict"].notna()).groupby("annotator")[["flags", "votes"]]
    order = (-by_person.transform("sum")).assign(flags=lambda sums: sums["flags"].clip(-1), name=table["annotator"])
    table = table.loc[order.sort_values(["flags", "votes", "name"], kind="stable").index]
    table = table[pd.factorize(table["annotator"])[0] < MOST_ANNOTATORS].reset_index(drop=True)
    whole = ["votes", "skips", "doubtful_gold_missed", *_SIZES.values()]
    return table.assign(**{name: table[name].round().astype("Int64") for name in whole})


def _card(panel: Panel, gold: GoldCheck, skips: Mapping[str, int]) -> pd.DataFrame:
    log = panel.log
    rows, votes = first_rows(log.annotator), np.bincount(log.annotator, log.weight).astype(float)
    names = log.column("annotator").iloc[rows].astype(TEXT).reset_index(drop=True)
    is_judge, is_flagged = log.by_judge[rows], names.isin(panel.flagged).to_numpy()
    codes = np.flatnonzero(named(log))
    codes = codes[np.lexsort((-votes[codes], ~is_flagged[codes]))][:MOST_ANNOTATORS]

    def usual(values: Floats) -> Floats:
        """The median among the unflagged of each annotator's own kind."""
        medians = pd.Series(values).where(named(log) & ~is_flagged).groupby(is_judge).transform("median")
        return medians.to_numpy(float)

    # Without a single skip, the form may not have offered one.
    skipped = names.map(skips).fillna(0).to_numpy(float) if skips else np.full(len(votes), np.nan)
    figures: dict[str, Floats] = {"votes": votes, "skips": skipped}
    for name, measure in {"skip_share": Measure.of_share(Records(skipped, skipped + votes)), **measures(panel)}.items():
        figures |= _columns(name, measure) | {f"panel_{name}": usual(measure.value)}
        if name == "gold_accuracy":
            doubtful = np.bincount(log.annotator, log.weight * (gold.missed & gold.doubted))
            figures["doubtful_gold_missed"] = np.where(measure.size > 0, doubtful, np.nan)
    figures["close_pairs"] = close_pairs(panel)
    figures["panel_close_pairs"] = usual(figures["close_pairs"])
    shown = names.iloc[codes].tolist()
    looks_low = (figures["agreement_high"] < figures["panel_agreement"]) & np.isnan(figures["peers_agreement"])
    words = {
        "annotator": shown,
        "seat": _each_value(log, "seat", codes),
        "kind": np.where(is_judge[codes], LLM_JUDGE, PERSON),
        "group": _each_value(log, "group", codes),
        "criterion": log.column("criterion").iloc[0] if log.has("criterion") else None,
        "verdict": ["flag" if flagged else None for flagged in is_flagged[codes]],
        "note": [_note(panel.remarks.get(name, []), low) for name, low in zip(shown, looks_low[codes], strict=True)],
    }
    return pd.DataFrame(words | {name: values[codes] for name, values in figures.items()})


def _columns(name: str, measure: Measure) -> dict[str, Floats]:
    return (
        ({_SIZES[name]: measure.size} if name in _SIZES else {})
        | {name: measure.value, f"{name}_low": measure.low, f"{name}_high": measure.high}
        | ({} if measure.peers is None else {f"peers_{name}": measure.peers})
    )


def _each_value(log: VoteLog, column: str, codes: Ints) -> list[str | None]:
    """Someone may have taken over a second seat."""
    found: dict[int, list[str]] = {code: [] for code in codes.tolist()}
    if log.has(column):
        rows = first_rows(joint_codes(log.annotator, log.codes(column)))
        rows = rows[log.filled(column)[rows] & np.isin(log.annotator[rows], codes)]
        for code, value in zip(log.annotator[rows].tolist(), log.column(column).iloc[rows].astype(TEXT), strict=True):
            found[code].append(value)
    return [", ".join([*values[:10], *["…"] * (len(values) > 10)]) or None for values in found.values()]


def _note(remarks: list[tuple[str, Row]], looks_low: bool) -> str | None:
    def told(audit: str, row: Row) -> str:
        return f"{audit}: {', '.join(filter(None, [(row.verdict or '').replace('_', ' '), row.note]))}"

    caution = ["their pairs may be harder, which too few other votes can show"] if looks_low else []
    return "; ".join([*dict.fromkeys(told(*remark) for remark in remarks), *caution]) or None
