"""Print, as JSON, the simulator's votes, log included, and bare simpy's timeouts, each in a second of CPU time."""

import json
from collections.abc import Iterator

import simpy
from speed_timing import best_times

import prefaudit

_EVENTS = 100_000


def bare_simpy() -> None:
    def tick(clock: simpy.Environment) -> Iterator[simpy.Event]:
        for _ in range(_EVENTS):
            yield clock.timeout(1)

    clock = simpy.Environment()
    clock.process(tick(clock))
    clock.run()


def campaign() -> object:
    return prefaudit.simulate({"version": 2, "protocol": {"budget": _EVENTS, "pay_per_vote": 1}})


if __name__ == "__main__":
    (timeouts, votes), _ = best_times(bare_simpy, campaign)
    print(json.dumps({"votes": _EVENTS / votes, "timeouts": _EVENTS / timeouts}))
