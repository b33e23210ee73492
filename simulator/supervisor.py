"""Who may work: the qualification test and the firing rules."""

from collections import defaultdict
from dataclasses import dataclass

from prefaudit.simulator.annotators import Annotator, Status, Vote
from prefaudit.simulator.schema import Protocol


@dataclass
class _WorkRecord:
    test_credit: float = 0.0
    gold_votes: int = 0
    gold_credit: float = 0.0
    fast_votes: int = 0


class Supervisor:
    def __init__(self, protocol: Protocol) -> None:
        self._test, self._removal = protocol.qualification, protocol.removal
        self._test_length = self._test.tasks if self._test else 0
        self._records: defaultdict[Annotator, _WorkRecord] = defaultdict(_WorkRecord)

    def is_on_test(self, annotator: Annotator) -> bool:
        return len(annotator.tasks) < self._test_length

    def review(self, vote: Vote) -> Status:
        """What becomes of the annotator, now that this vote is in."""
        test, removal, task = self._test, self._removal, vote.task
        if test and task.kind == "test":
            record = self._records[vote.annotator]
            record.test_credit += vote.first_credit
            failed = not self.is_on_test(vote.annotator) and record.test_credit < test.pass_mark * test.tasks - 1e-9
            return "failed the test" if failed else "stayed"
        if not removal:
            return "stayed"
        record, votes = self._records[vote.annotator], len(vote.annotator.tasks) - self._test_length
        record.fast_votes += vote.seconds < removal.seconds and vote.annotator.group.kind == "people"
        if task.kind == "gold":
            record.gold_votes += 1
            record.gold_credit += vote.first_credit
        if (
            record.gold_votes >= removal.after_gold
            and record.gold_credit < removal.gold_accuracy * record.gold_votes - 1e-9
        ):
            return "removed for gold"
        return "removed for speed" if votes >= removal.after_votes and 2 * record.fast_votes > votes else "stayed"
