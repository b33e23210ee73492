"""All that a trial found."""

from dataclasses import dataclass

from prefaudit.audits.core.finding import Row
from prefaudit.studies.gold_winner import DECIDING
from prefaudit.studies.trial.ambiguity import Ambiguity, ambiguity
from prefaudit.studies.trial.answers import FAILURES, VOTES, Answers
from prefaudit.studies.trial.measures import Measured
from prefaudit.studies.trial.people import People, stand_ins
from prefaudit.studies.trial.rule_effects import RuleEffect, rule_effects
from prefaudit.studies.trial.standings import Standings, advice, decide, standings
from prefaudit.studies.trial.sway import Sway, more_open, sways
from prefaudit.text import counted, excerpt

_ADD_GOLD = "To learn which guideline is right more often, give about 100 gold pairs, in a gold column or --gold FILE."


@dataclass(frozen=True, eq=False)
class Trial:
    answers: Answers
    winner: str | None
    headline: str
    advice: str
    """With no winner, how large the gap could be and what would settle it."""
    together: Standings
    by_judge: dict[str, Standings]
    sways: list[Sway]
    more_open: list[str]
    ambiguities: list[Ambiguity]
    rules: list[RuleEffect]
    people: People | None
    stand_ins: list[Row]
    readings: dict[str, dict[str, dict[str, int]]]
    """By guideline and judge, how many replies were read in each way."""

    @classmethod
    def of(cls, answers: Answers, people: People | None) -> "Trial":
        protocol = answers.protocol
        measured = Measured(answers, people.left_share(len(protocol.pairs)) if people else None)
        together, by_judge = standings(measured)
        return cls(
            answers,
            *_outcome(answers, together, by_judge),
            together,
            by_judge,
            sways(measured),
            list(more_open(by_judge)),
            [ambiguity(answers, arm) for arm in range(len(protocol.guidelines))],
            rule_effects(measured),
            people,
            stand_ins(answers, people) if people else [],
            {
                guideline.name: {
                    judge: {reading: int((own == reading).sum()) for reading in (*VOTES, *FAILURES)}
                    for judge, own in zip(protocol.judges, answers.readings[arm], strict=True)
                }
                for arm, guideline in enumerate(protocol.guidelines)
            },
        )


def _outcome(answers: Answers, together: Standings, by_judge: dict[str, Standings]) -> tuple[str | None, str, str]:
    protocol = answers.protocol
    voted = answers.reached & answers.own
    if not voted.any():
        return None, "No reply could be read as a vote.", ""
    if len(protocol.guidelines) == 1:
        row = together.arms[0]
        accuracy = f", with a gold accuracy of {row.metrics[DECIDING].shown}" if DECIDING in row.metrics else ""
        return None, f"{counted(voted.sum(), 'pair')} labelled under {excerpt(row.name)}{accuracy}.", ""
    gold = protocol.of_kind("gold")
    if not gold.any():
        return None, "No winner: that takes gold, which is pairs whose right answer is known.", _ADD_GOLD
    # To stop whenever one is ahead would make winners of equal guidelines.
    if not answers.asked[: len(protocol.guidelines), :, gold, :, 0].all():
        return None, "No winner yet: some of the gold has not been judged.", ""
    if not any(DECIDING in row.metrics for row in together.arms):
        return None, f"No winner: there are too few votes on {counted(gold.sum(), 'gold pair')}.", _ADD_GOLD
    winner, headline = decide(together, by_judge)
    return winner, headline, "" if winner else advice(together, int(gold.sum()))
