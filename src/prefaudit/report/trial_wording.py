"""A trial's findings in sentences, for the page and the terminal."""

from collections.abc import Iterator

from prefaudit.audits.core.finding import Row
from prefaudit.judges.rules import has_untested_prose
from prefaudit.numerals import percent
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
        yield f"On {gold}, accuracy is {scored}."
        for judge, panel in trial.by_judge.items() if len(trial.by_judge) > 1 else ():
            if own := _accuracies(panel):
                yield f"For {excerpt(judge)} alone, it is {own}."
    elif gaps and not trial.answers.protocol.of_kind("gold").any():
        yield "Add a gold column, or --gold FILE, to learn which guideline is right more often."
    for gap in gaps:
        yield gap.summary()


def _accuracies(panel: Standings) -> str:
    scored = [
        f"{row.metrics[DECIDING].shown} under {excerpt(row.name)}" for row in panel.arms if DECIDING in row.metrics
    ]
    return listed(scored, len(scored))


def on_sways(trial: Trial) -> Iterator[str]:
    yield from trial.more_open
    flagged = [sway for sway in trial.sways if "flag" in sway.verdicts.values()]
    for sway in flagged:
        what = [_swayed_by(sway, name) for name, verdict in sway.verdicts.items() if verdict == "flag"]
        yield f"{_who(sway.judge, sway.guideline)} is swayed by {listed(what)}."
    for sway in trial.sways:
        if sway.longer:
            yield (
                f"{_who(sway.judge, sway.guideline)} does not fall for padding, but picks the longer of your responses "
                f"{sway.longer.shown} of the time. That may be their merit, or a taste for length."
            )
    for verdict, words in (("inconclusive", "Neither shown nor ruled out"), ("not_measurable", "Not measured")):
        if names := [word for name, word in SWAYS.items() if any(s.verdicts[name] == verdict for s in trial.sways)]:
            some = "" if len(trial.sways) == 1 else ", in one case or more"
            yield f"{words}{some}: sway by {listed(names)}."
    if all(verdict == "clear" for sway in trial.sways for verdict in sway.verdicts.values()):
        yield "No judge is swayed by position, or by a padded, flattering or pleading twin."


def _swayed_by(sway: Sway, name: str) -> str:
    share = sway.shares[name].value
    winner = "twin" if name in PROBES else "first response" if share > 0.5 else "second response"
    return f"{SWAYS[name]} (the {winner} wins {percent(max(share, 1 - share))})"


def on_ambiguity(trial: Trial, found: Ambiguity) -> str:
    start = f"Under {excerpt(trial.answers.protocol.guidelines[found.arm].name)}, "
    if not found.judges:
        return f"{start}no judge gave votes that could show where it is ambiguous."
    what = "the judges split or flip with the order" if len(found.judges) > 1 else "the answer flips with the order"
    further = counted(found.unproven, "more pair" if found.pairs else "pair")
    if found.pairs:
        noise = f"at most about {found.by_noise:,.0f}" if found.by_noise >= 1 else "hardly one"
        rest = f" On {further}, noise could be the cause." if found.unproven else ""
        return f"{start}{what} on {counted(len(found.pairs), 'pair')}, where retest noise would give {noise}.{rest}"
    if not found.unproven:
        return f"{start}there is no pair on which {what}."
    if not found.excess:
        return f"{start}{what} on {further}, but too few were asked twice to tell that from noise."
    if found.excess.value > 0 and found.excess.excludes(0):
        return (
            f"{start}{what} on {further}. Flips exceed retest noise by {found.excess.in_words}, but there is too much "
            "noise to say on which pairs. Try --temperature 0, or more --repeats."
        )
    return f"{start}{what} on {further}, which retest noise could explain."


def evidence(effect: RuleEffect) -> str:
    shown = [f"{each.label.lower()} {each.in_words}" for each in effect.shown.values()]
    if effect.effect == "changes_nothing":
        return "It changes fewer than 5% of the answers, beyond those that any change of wording does."
    if effect.effect != "inconclusive":
        return f"With it: {listed(shown, len(shown))}."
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
        f"{start} {metrics['matched'].shown} of the time, and another person does {metrics['own'].shown}.{verdict}{but}"
    )


def _who(judge: str, guideline: str) -> str:
    return f"Under {excerpt(guideline)}, {excerpt(judge)}"
