"""`python speed_worker.py CONTENDER LOG [BASELINE]` times one contender in a process of its own, and prints JSON."""

import json
import resource
import sys
from functools import partial

import pandas as pd
from speed_contenders import BASELINES, CONTENDERS
from speed_timing import best_times

_WARM_UP = pd.DataFrame({"left": list("abc") * 40, "right": list("bca") * 40, "winner": ["left", "right"] * 60})


def main(name: str, path: str, *baseline: str) -> None:
    contender, votes = CONTENDERS[name], pd.read_feather(path)
    # Imports are not timed. Nor is compiling, which arena-rank does again for each size of log.
    contender(votes if name == "arena-rank" else _WARM_UP)
    works = [partial(each, votes) for each in (*(BASELINES[each] for each in baseline), contender)]
    (*beside, seconds), result = best_times(*works, most_runs=1 if name == "reference" else 5)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"seconds": seconds, "baseline": beside, "peak": peak, **result}, default=pd.Series.to_dict))


if __name__ == "__main__":
    main(*sys.argv[1:])
