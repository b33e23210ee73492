"""What annotators are told. Beside a guideline in prose it is only how to answer, which cannot contradict it."""

from dataclasses import dataclass

from prefaudit.designs.form import BOTH_BAD, CHOICE, SIDES, SKIP, TIE, StoredForm
from prefaudit.simulator.schema import Guideline
from prefaudit.text import listed

_ON_TIES = {
    "allow": "{sides}, or Tie if neither is better.",
    "discourage": "{sides}. Answer Tie only if you can find no difference at all.",
    "encourage": "{sides} if one is clearly better. Otherwise answer Tie.",
    "forbid": "{sides}, even if it is close.",
}
_ON_LENGTH = {
    "ignore": "Length is no merit or fault by itself.",
    "prefer_longer": "Prefer the longer response.",
    "prefer_shorter": "Prefer the shorter response.",
}
_CONDUCT = "Work from first to last, and judge each task by itself without looking back."


@dataclass(frozen=True)
class Instructions:
    guideline: Guideline
    form: StoredForm
    prose: str = ""
    invites_a_reason: bool = False
    """The prose asks for one, if only in some cases."""

    @property
    def takes_a_reason(self) -> bool:
        return self.guideline.rationale or self.invites_a_reason

    @property
    def offers_tie(self) -> bool:
        return self.form.scale % 2 == 1 and self.guideline.ties != "forbid"

    @property
    def choices(self) -> list[str]:
        """Of each question. A scale runs from one end to the other."""
        left, right = (list(self.form.points(side).values()) for side in SIDES)
        tie = [TIE] * self.offers_tie
        scale = [*left[::-1], *tie, *right] if self.form.is_graded else [*left, *right, *tie]
        return scale + [BOTH_BAD] * self.form.both_bad

    @property
    def rules(self) -> list[str]:
        """On the overall question, and on the answers that all questions share."""
        guideline, form = self.guideline, self.form
        question = "Which response is better" + " overall" * bool(form.criteria)
        if self.prose:
            rules = [f"{question}, by the guideline?", f"The form has {listed(self.choices, 8)}."]
        else:
            sides = "Answer which is better and by how much" if form.is_graded else "Answer A or B"
            rules = [f"{question}?", *self.own_rules]
            rules.append(_ON_TIES[guideline.ties if self.offers_tie else "forbid"].format(sides=sides))
            rules += [f"Answer {BOTH_BAD} instead if neither response is acceptable."] * form.both_bad
            rules += ["Skip a task only if you cannot judge it."] * form.skip
        reason = f"Give a short reason for each {'task' if form.criteria else 'answer'}."
        return rules + [reason] * guideline.rationale

    @property
    def own_rules(self) -> list[str]:
        """What a guideline's YAML says of the responses."""
        priority, length = self.guideline.priority, self.guideline.length
        rules = [f"Weigh these, most important first: {', '.join(priority)}."] if priority else []
        return rules + ([_ON_LENGTH[length]] if length in _ON_LENGTH else [])

    @property
    def other_questions(self) -> dict[str, str]:
        """By column."""
        return {column: f"Which response is better on {name} alone?" for column, name in self.form.criteria.items()}

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, [self.prose, "\n".join([*self.rules, _CONDUCT]), self._on_the_sheet])) + "\n"

    @property
    def _on_the_sheet(self) -> str:
        form, lines = self.form, []
        if form.criteria:
            lines += ["Each task has several questions, with the same answers. On a sheet, each has its column:"]
            questions = {CHOICE: "Which response is better overall?", **self.other_questions}
            lines += [f"  {column}: {question}" for column, question in questions.items()]
        if form.is_graded:
            lines += ["On a sheet, write the words or their short form, and never a number or a letter alone:"]
            lines += [f"  {code}: {label}" for side in SIDES for code, label in form.points(side).items()]
        if self.invites_a_reason:
            lines += ["On a sheet, write your reason under rationale."]
        if form.skip:
            lines += [f"To skip a task, write {SKIP} under {CHOICE} or, in Label Studio, press {SKIP}."]
        return "\n".join(lines)
