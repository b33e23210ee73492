"""`python speed_worker.py CONTENDER LOG` times one contender in a process of its own, and prints JSON."""

import json
import resource
import sys
import time

import pandas as pd
from speed_contenders import CONTENDERS

_MOST_RUNS, _ENOUGH_SECONDS = 5, 8.0
_WARM_UP = pd.DataFrame({"left": list("abc") * 40, "right": list("bca") * 40, "winner": ["left", "right"] * 60})


def main(name: str, path: str) -> None:
    contender, votes = CONTENDERS[name], pd.read_feather(path)
    # Imports are not timed. Nor is compiling, which arena-rank does again for each size of log.
    contender(votes if name == "arena-rank" else _WARM_UP)
    times: list[float] = []
    while len(times) < (1 if name == "reference" else _MOST_RUNS) and sum(times) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        result = contender(votes)
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"seconds": min(times), "peak": peak, **result}, default=pd.Series.to_dict))


if __name__ == "__main__":
    main(*sys.argv[1:])
