"""The user's pairs in the form that the simulator's task maker takes."""

from collections.abc import Sequence
from dataclasses import dataclass

from prefaudit.designs.key import StoredResponse
from prefaudit.designs.pool import PairPool
from prefaudit.simulator.responses import Pair, Response
from prefaudit.simulator.tasks import Task


def simulator_pair(pool: PairPool, number: int) -> Pair:
    """Its prompt is the pair's number in the pool. Quality is unknown, and a random order does not ask for it."""
    prompt, (first, second) = str(number), pool.pairs[number].responses
    return _response(first, prompt), _response(second, prompt)


def _response(stored: StoredResponse, prompt: str) -> Response:
    return Response(stored.item, prompt, 0.0, 0.0, len(stored.text), stored.text, ())


def pair_number(task: Task) -> int:
    return int(task.question.pair[0].prompt)


@dataclass(frozen=True)
class GivenControls:
    pool: PairPool
    gold_numbers: Sequence[int]
    twin_numbers: Sequence[int]

    def gold(self, number: int) -> Pair:
        return simulator_pair(self.pool, self.gold_numbers[number])

    def twin(self, number: int) -> Pair:
        return simulator_pair(self.pool, self.twin_numbers[number % len(self.twin_numbers)])
