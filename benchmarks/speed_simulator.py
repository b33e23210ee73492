"""Print, as JSON, the simulator's votes a second, log included, and bare simpy's timeouts a second."""

import json
import timeit
from collections.abc import Iterator

import simpy

import prefaudit

_EVENTS = 100_000


def bare_simpy() -> None:
    def tick(clock: simpy.Environment) -> Iterator[simpy.Event]:
        for _ in range(_EVENTS):
            yield clock.timeout(1)

    clock = simpy.Environment()
    clock.process(tick(clock))
    clock.run()


def campaign() -> None:
    prefaudit.simulate({"version": 2, "protocol": {"budget": _EVENTS, "pay_per_vote": 1}})


if __name__ == "__main__":
    work = {"votes": campaign, "timeouts": bare_simpy}
    print(
        json.dumps(
            {
                name: _EVENTS / min(timeit.repeat(each, "import gc; gc.enable()", number=1, repeat=5))
                for name, each in work.items()
            }
        )
    )
