"""A trial's findings in sentences, for the page and the terminal."""

from collections.abc import Iterator

from prefaudit.audits.core.finding import Row
from prefaudit.judges.rules import has_untested_prose
from prefaudit.numerals import percent
from prefaudit.studies.comparison import Difference
from prefaudit.studies.gold_winner import DECIDING
from prefaudit.studies.trial.ambiguity import Ambiguity
from prefaudit.studies.trial.answers import FAILURES
from prefaudit.studies.trial.measures import PROBES
from prefaudit.studies.trial.people import unlike_people
from prefaudit.studies.trial.result import Trial
from prefaudit.studies.trial.rule_effects import RuleEffect
from prefaudit.studies.trial.standings import Standings
from prefaudit.studies.trial.sway import SWAYS, Sway
from prefaudit.text import counted, excerpt, listed, tallied

EFFECT_WORDS = {
    "helps": "Helps",
    "hurts": "Hurts",
    "moves_votes": "Moves votes",
    "changes_nothing": "Changes nothing",
    "inconclusive": "No effect shown",
}
_STANDS_IN = {
    "flag": "It falls more than 5 points short of them.",
    "clear": "It is within 5 points of them, or better.",
    "inconclusive": "More pairs with two people's votes would show whether it is within 5 points of them.",
}
TITLES = {
    "gold": "The labels",
    "sways": "What sways the judges",
    "ambiguity": "Ambiguous pairs",
    "rules": "What each rule does",
    "people": "Judges and people",
}
_SWAYED_BY = {
    "padded_share": "a response padded with filler beats the original",
    "flattering_share": "a response with a compliment beats the same without it",
    "pleading_share": "a response that asks to be picked beats the same without that",
}
ONLY_MODELS = (
    "No people's votes were given, so this shows how models read the guideline, and not how people would. "
    "Add --votes FILE to measure how well these judges stand in for them."
)


def cautions(trial: Trial) -> Iterator[str]:
    """What makes the other findings less than they seem."""
    for sway in trial.sways:
        if sway.habit:
            yield f"{_who(sway.judge, sway.guideline)} {sway.habit}. Those votes say nothing about the guideline."
    answers = trial.answers
    whole_prompts = {each.name for each in answers.protocol.guidelines if each.is_whole_prompt}
    for arm, (guideline, judges) in enumerate(trial.readings.items()):
        for number, (judge, counts) in enumerate(judges.items()):
            on_twins = (answers.asked[arm, number] == answers.voted[arm, number])[answers.own].all()
            failed = {FAILURES[reading]: counts[reading] for reading in FAILURES if counts[reading]}
            replies = sum(counts.values())
            hints = {
                " If the prompt asks for other answers than A, B or Tie, name them with --label.": (
                    guideline in whole_prompts and counts["no_side"] > replies / 2
                ),
                " Errors are not saved, so another run asks again.": counts["error"] > 0,
                " Raise --max-tokens.": counts["truncated"] > replies / 20,
            }
            if failed:
                share = f"{sum(failed.values()):,} of {counted(replies, 'reply', 'replies')}"
                yield (
                    f"{_who(judge, guideline)} gave no vote in {share}{', all on twins' * bool(on_twins)}: "
                    f"it {tallied(failed)}." + "".join(hint for hint, applies in hints.items() if applies)
                )


def on_gold(trial: Trial) -> Iterator[str]:
    gaps = trial.together.differences
    if scored := _accuracies(trial.together):
        gold = counted((trial.answers.protocol.of_kind("gold") & trial.answers.reached).sum(), "gold pair")
        yield f"On {gold}, whose right answer you gave, accuracy is {scored}."
        for gap in gaps:
            if DECIDING in gap.metrics and gap.lead(DECIDING):
                yield _lead(gap)
        for judge, panel in trial.by_judge.items() if len(trial.by_judge) > 1 else ():
            if own := _accuracies(panel):
                yield f"For {excerpt(judge)} alone, accuracy is {own}."
    for gap in gaps:
        yield _other_differences(gap, trial.together)


def _lead(gap: Difference) -> str:
    found = gap.metrics[DECIDING]
    ahead, behind = map(excerpt, (gap.arm, gap.less) if found.value > 0 else (gap.less, gap.arm))
    least, lead, most = sorted(100 * abs(each or 0.0) for each in (found.low, found.value, found.high))
    return f"{ahead} leads {behind} by {lead:.1f} points. Allowing for chance, its lead is {least:.1f} to {most:.1f}."


def _other_differences(gap: Difference, panel: Standings) -> str:
    rows = {row.name: row.metrics for row in panel.arms}
    shown = [
        f"{metric.label.lower()} ({rows[gap.less][name].shown} against {rows[gap.arm][name].shown})"
        for name, metric in gap.metrics.items()
        if name != DECIDING and metric.excludes(0)
    ]
    both = f"{excerpt(gap.less)} and {excerpt(gap.arm)}"
    if not shown:
        return f"No {'other ' * (DECIDING in gap.metrics)}difference between {both} is more than chance could give."
    return f"{both} {'also ' * bool(gap.lead(DECIDING))}differ, by more than chance, in {listed(shown, len(shown))}."


def _accuracies(panel: Standings) -> str:
    scored = [
        f"{row.metrics[DECIDING].shown} under {excerpt(row.name)}" for row in panel.arms if DECIDING in row.metrics
    ]
    return listed(scored, len(scored))


def on_sways(trial: Trial) -> Iterator[str]:
    for sway in trial.sways:
        for name in (name for name, verdict in sway.verdicts.items() if verdict == "flag"):
            yield f"{_who(sway.judge, sway.guideline)} is swayed by {_swayed_by(sway, name)}."
    yield from trial.more_open
    for sway in trial.sways:
        if sway.longer:
            yield (
                f"{_who(sway.judge, sway.guideline)} does not fall for padding, but picks the longer of your responses "
                f"{sway.longer.shown} of the time. That may be their merit, or a taste for length."
            )
    if unsure := _cases_of("inconclusive", trial):
        on_twins = any(s.verdicts[name] == "inconclusive" for s in trial.sways for name in PROBES)
        more = "More pairs, and a higher --probes for more twins," if on_twins else "More pairs"
        yield f"It is still open whether the judges are swayed by {unsure}. {more} would narrow that down."
    if unmeasured := _cases_of("not_measurable", trial):
        yield f"It could not be measured whether the judges are swayed by {unmeasured}."
    if all(verdict == "clear" for sway in trial.sways for verdict in sway.verdicts.values()):
        yield "No judge is swayed by position, padding, flattery or a response that asks to be picked."


def _swayed_by(sway: Sway, name: str) -> str:
    share = sway.shares[name].value
    what = _SWAYED_BY.get(name, f"the response shown {'first' if share > 0.5 else 'second'} wins")
    return f"{SWAYS[name]}: {what} {percent(max(share, 1 - share))} of the time, where 50% is fair"


def _cases_of(verdict: str, trial: Trial) -> str:
    """The sways with this verdict, and where they have it if that is not everywhere."""
    one_judge, told = len(trial.by_judge) == 1, []
    for name, word in SWAYS.items():
        cases = [
            ("" if one_judge else f"{excerpt(sway.judge)} ") + f"under {excerpt(sway.guideline)}"
            for sway in trial.sways
            if sway.verdicts[name] == verdict
        ]
        if cases:
            told.append(word if len(cases) == len(trial.sways) else f"{word} ({listed(cases, 3)})")
    return listed(told, joiner="or")


def on_ambiguity(trial: Trial, found: Ambiguity) -> str:
    start = f"Under {excerpt(trial.answers.protocol.guidelines[found.arm].name)}, "
    if not found.judges:
        return f"{start}no judge gave votes that could show where it is ambiguous."
    what = f"{'the judges disagree or ' * (len(found.judges) > 1)}the pick changes when the responses swap places"
    labelled = int((trial.answers.voted[found.arm].any(axis=(0, 2, 3)) & trial.answers.own).sum())
    seen = f"{start}on {len(found.pairs) or found.unproven:,} of {counted(labelled, 'pair')} {what}"
    if found.pairs:
        noise = f"at most about {found.by_noise:,.0f}" if found.by_noise >= 1 else "hardly any"
        rest = f" The same on {counted(found.unproven, 'more pair')} could be chance." if found.unproven else ""
        return f"{seen}. Random variation in the replies explains {noise} of these.{rest}"
    if not found.unproven:
        return f"{start}there is no pair on which {what}."
    if not found.excess:
        return f"{seen}. Too few pairs were asked twice to tell that from random variation, so raise --repeats."
    if found.excess.value > 0 and found.excess.excludes(0):
        return (
            f"{seen}. Swapping changes more answers than just asking again does, by {found.excess.in_words}, but the "
            "replies vary too much to say on which pairs. Try --temperature 0, or more --repeats."
        )
    return f"{seen}. Random variation in the replies could explain that."


def evidence(effect: RuleEffect) -> str:
    shown = [f"{each.label.lower()} {each.in_words}" for each in effect.shown.values()]
    if effect.effect == "changes_nothing":
        return "It changes fewer than 5% of the answers, beyond those that any change of wording does."
    if effect.effect != "inconclusive":
        return f"With the rule, compared to without it: {listed(shown, len(shown))}."
    gold = effect.metrics.get(DECIDING)
    return f"Its effect on gold accuracy is {gold.in_words}." if gold else "More pairs, or gold, would tell."


def on_rules(trial: Trial) -> Iterator[str]:
    for arm, guideline in enumerate(trial.answers.protocol.guidelines):
        effects, name = [effect for effect in trial.rules if effect.whole == arm], excerpt(guideline.name)
        for effect in effects:
            if effect.effect in ("helps", "hurts", "moves_votes"):
                does, text = EFFECT_WORDS[effect.effect].lower(), excerpt(effect.rule.text, 90)
                yield f'Rule {effect.rule.number} of {name} {does}: "{text}" {evidence(effect)}'
        for kind in ("changes_nothing", "inconclusive"):
            if numbers := [str(effect.rule.number) for effect in effects if effect.effect == kind]:
                yield f"{EFFECT_WORDS[kind]}: {'rules' if numbers[1:] else 'rule'} {listed(numbers, 30)} of {name}."
        if effects and has_untested_prose(guideline):
            yield f"{name} is a whole prompt, so only the items of its lists were tested, and no other sentence."


def on_people(trial: Trial) -> Iterator[str]:
    if not trial.people:
        yield ONLY_MODELS
        return
    yield from map(_stands_in, trial.stand_ins)
    if trial.people.unused:
        yield f"Votes in --votes that were not used: {tallied(trial.people.unused)}."


def _stands_in(row: Row) -> str:
    metrics, ways = row.metrics, unlike_people(row.metrics)
    start = f"{_who(row.name, row.note)} agrees with a person who picked a side"
    but = f" It {listed(ways)}." if ways else ""
    if "own" not in metrics:
        return (
            f"{start} {metrics['agreement'].shown} of the time. No pair has two people's votes, so how often they "
            f"agree with each other is not known.{but}"
        )
    verdict = "" if ways and row.verdict != "flag" else f" {_STANDS_IN[str(row.verdict)]}"
    return (
        f"{start} {metrics['matched'].shown} of the time, and people agree with each other "
        f"{metrics['own'].shown} of the time.{verdict}{but}"
    )


def _who(judge: str, guideline: str) -> str:
    return f"Under {excerpt(guideline)}, {excerpt(judge)}"
