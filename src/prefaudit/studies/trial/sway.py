"""Whether position, length, flattery or a plea sways each judge under each guideline."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from prefaudit.audits.core.decision import DecisionRule
from prefaudit.audits.core.finding import Verdict
from prefaudit.stats.estimate import Estimate
from prefaudit.stats.metric import Metric
from prefaudit.studies.trial.answers import VOTES, Answers, opposite
from prefaudit.studies.trial.measures import OUTCOMES, PROBES, Measured
from prefaudit.studies.trial.standings import Standings
from prefaudit.text import counted, excerpt, listed

SWAYS = {"left_share": "position", **PROBES}
MATTERS = 0.05
"""The least sway that matters, as in the audits of position and length."""
_ALPHA, _NEARLY_ALWAYS, _LEAST_VOTES = 0.05, 0.95, 10
_ANSWERED = {"left": "A, the first response,", "right": "B, the second response,", "tie": "Tie"}


@dataclass(frozen=True)
class Sway:
    guideline: str
    judge: str
    shares: dict[str, Metric]
    verdicts: dict[str, Verdict]
    habit: str
    """Where the judge's answers plainly do not rest on the responses, that in words."""
    longer: Metric | None
    """How often it picks the longer response, where twins alone would clear a taste for length that this suggests."""


def habit(answers: Answers, arm: int, judge: int) -> str:
    counts = {vote: int((answers.readings[arm, judge, answers.own] == vote).sum()) for vote in VOTES}
    usual, votes = max(counts, key=counts.__getitem__), sum(counts.values())
    if votes >= _LEAST_VOTES and counts[usual] >= _NEARLY_ALWAYS * votes:
        return f"answered {_ANSWERED[usual]} {counts[usual]:,} times in {votes:,}"
    flips = opposite(*answers.credit[arm, judge, answers.own, :, 0].T)
    flipped, pairs = int(np.nansum(flips)), int((~np.isnan(flips)).sum())
    if 2 * pairs >= _LEAST_VOTES and flipped >= _NEARLY_ALWAYS * pairs:
        return f"kept its answer when the responses changed places, on {counted(flipped, 'pair')} of {pairs:,}"
    return ""


def sways(measured: Measured) -> list[Sway]:
    protocol, found = measured.answers.protocol, []
    cases = list(product(range(len(protocol.guidelines)), range(len(protocol.judges))))
    rule = DecisionRule(MATTERS, _ALPHA).shared_by(len(cases) * len(SWAYS))
    for arm, judge in cases:
        levels, stuck = measured.levels(arm, slice(judge, judge + 1)), habit(measured.answers, arm, judge)
        verdicts: dict[str, Verdict] = dict.fromkeys(SWAYS, "not_measurable")
        if "left_share" in levels:
            verdicts["left_share"] = rule.two_sided(levels["left_share"], 0.5)
        # A judge that does not read the responses gives twins exactly half, which clears nothing.
        for name in () if stuck else PROBES.keys() & levels.keys():
            share = levels[name]
            # To reject filler or a plea is no fault.
            verdicts[name] = rule.two_sided(share, 0.5) if share.value > 0.5 else _below(share.value + share.margin())
        shares = {name: Metric.of(OUTCOMES[name].label, "share", levels[name]) for name in SWAYS if name in levels}
        longer = None
        if verdicts["padded_share"] == "clear" and _favours_longer(measured, arm, judge, levels.get("longer_share")):
            verdicts["padded_share"], longer = "inconclusive", Metric.of("", "share", levels["longer_share"])
        found.append(Sway(protocol.guidelines[arm].name, protocol.judges[judge], shares, verdicts, stuck, longer))
    return found


def _favours_longer(measured: Measured, arm: int, judge: int, share: Estimate | None) -> bool:
    """Clearly, and without gold to show that it is no more often than the longer response is right."""
    if not share or share.value - share.margin() <= 0.5 + MATTERS:
        return False
    protocol = measured.answers.protocol
    is_right = np.where(protocol.of_kind("gold"), protocol.longer_side > 0, np.nan)
    excess = measured.answers.estimate(measured.cells["longer_share"][arm, [judge]] - is_right[:, None])
    return not excess or excess.value + excess.margin() >= MATTERS


def _below(high: float) -> Verdict:
    return "clear" if high < 0.5 + MATTERS else "inconclusive"


def more_open(by_judge: dict[str, Standings]) -> Iterator[str]:
    """A sentence for each two guidelines of which one is shown to be more open to something."""
    found: dict[tuple[str, str], dict[str, list[str]]] = {}
    for judge, panel in by_judge.items():
        rows = {row.name: row.metrics for row in panel.arms}
        for gap, (name, word) in product(panel.differences, SWAYS.items()):
            if not gap.lead(name):
                continue
            leans = np.array([rows[arm][name].value - 0.5 for arm in (gap.arm, gap.less)])
            leans = np.maximum(leans, 0) if name in PROBES else np.abs(leans)
            more, less = (gap.arm, gap.less) if leans[0] > leans[1] else (gap.less, gap.arm)
            # Leans to opposite sides differ, and yet may be of one size.
            if rows[more][name].excludes(0.5) and np.ptp(leans) > min(gap.metrics[name].margin, leans.min()):
                shares = f"{rows[more][name].shown} against {rows[less][name].shown}"
                told = f"{excerpt(judge)}: {shares}" if len(by_judge) > 1 else shares
                found.setdefault((more, less), {}).setdefault(word, []).append(told)
    for (more, less), words in found.items():
        what = listed([f"{word} ({'; '.join(told)})" for word, told in words.items()])
        yield f"{excerpt(more)} leaves the judges more swayed than {excerpt(less)} does by {what}."
