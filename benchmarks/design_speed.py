"""The processor time of `prefaudit design`, beside that of pandas writing the same sheets. See docs/speed.md."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from prefaudit.output_record import RECORD_NAME

_WORDS = (
    "the and of to is that with for it can water light garden market answer reason people early simple careful "
    "measure follow change explain often usually between because morning history number question"
)
_SEATS, _GOLD_PAIRS, _VOTES_PER_PAIR = 100, 200, 3


def make_pairs(pairs: int, sentences: int) -> pd.DataFrame:
    """Made-up prose, in sentences of about 70 characters. The first pairs are gold."""
    rng = np.random.default_rng(0)
    stock = [" ".join(words).capitalize() for words in rng.choice(_WORDS.split(), (5000, 12)).tolist()]

    def texts(length: int, end: str) -> list[str]:
        drawn = rng.integers(len(stock), size=(pairs, length)).tolist()
        return [", and so. ".join(stock[each] for each in row) + end for row in drawn]

    prompts = [f"{number}: {text}" for number, text in enumerate(texts(1, "?"))]
    replies = {name: texts(sentences, '.\n\nThat is "all".') for name in ("response_a", "response_b")}
    return pd.DataFrame({"prompt": prompts, **replies, "gold": np.where(np.arange(pairs) < _GOLD_PAIRS, "A", "")})


def design_seconds(folder: Path, out: Path, source: Path | None) -> float:
    """Of the whole command, with its imports."""
    command = ["design", str(folder / "pairs.csv"), "--scenario", str(folder / "scenario.yaml"), "--out", str(out)]
    variables = os.environ | {"OMP_NUM_THREADS": "1"} | ({"PYTHONPATH": str(source.resolve())} if source else {})
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "prefaudit", *command], check=True, capture_output=True, env=variables)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def pandas_seconds(tasks: pd.DataFrame, folder: Path) -> float:
    """The whole sheet and each seat's, as CSV and as JSON, from a table that is already made."""
    start = time.process_time()
    for name, sheet in [("sheet", tasks), *tasks.groupby("seat")]:
        sheet.to_csv(folder / f"{name}.csv", index=False)
        sheet.to_json(folder / f"{name}.json", orient="records")
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=200_000)
    parser.add_argument("--sentences", type=int, default=4, help="in each response")
    parser.add_argument("--twins", type=float, default=0, help="the share of votes on twins, which design then makes")
    parser.add_argument("--against", type=Path, help="the src folder of another checkout, to time and compare with")
    given = parser.parse_args()
    protocol = {"budget": given.votes, "pay_per_vote": 1, "gold": 0.05, "gold_pairs": _GOLD_PAIRS, "repeats": 0.05}
    scenario = {"version": 2, "annotators": [{"size": _SEATS}], "protocol": protocol | {"twins": given.twins}}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_pairs(given.votes // _VOTES_PER_PAIR, given.sentences).to_csv(folder / "pairs.csv", index=False)
        (folder / "scenario.yaml").write_text(json.dumps(scenario))
        seconds = design_seconds(folder, folder / "ours", None)
        tasks = pd.read_csv(folder / "ours" / "sheet.csv")
        baseline = pandas_seconds(tasks, folder)
        print(f"{len(tasks):,} tasks: {seconds:.1f} s, {seconds / baseline:.2f} times pandas' {baseline:.1f} s")
        if given.against:
            other = design_seconds(folder, folder / "other", given.against)
            # The record holds the hash of every file.
            same = len({(folder / out / RECORD_NAME).read_bytes() for out in ("ours", "other")}) == 1
            files = "the same" if same else "different"
            print(f"{given.against}: {other:.1f} s, {other / seconds:.2f} times as long, and {files} files")


if __name__ == "__main__":
    main()
