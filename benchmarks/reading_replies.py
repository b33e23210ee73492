"""How well and how fast judges' replies are read: python benchmarks/reading_replies.py DATA_FOLDER"""

import sys
import time
from pathlib import Path

import pandas as pd

from prefaudit.judges.calls import Reply
from prefaudit.judges.reading import Labels, read_reply

REPEATED = [
    *"A\"'`[«> \n,{",
    *["A ", " 'a", "```", "```a", "<think>", "[[A]] ", "Verdict: ", "Verdict: A\n", "Verdict: A, ", "A is better, "],
    *["so A is better. ", "the ", "A says: ", "<a>", "it's ", "#\n", "(A", " 'it's"],
]


def agreement(data: Path) -> None:
    log = pd.read_parquet(data / "llmbar/guidelines.parquet")
    labels = Labels.parse(["Output (a)=left", "Output (b)=right"])
    read = log["reply"].map(lambda text: read_reply(Reply(text), labels)).replace("refused", "no_side").rename("read")
    recorded = log["winner"].fillna("no_side")
    print(pd.crosstab([log["annotator"], recorded], read))
    print(f"{(read == recorded).sum():,} of {len(log):,} match the record: {(read == recorded).mean():.2%}")


def seconds(text: str) -> float:
    start = time.process_time()
    read_reply(Reply(text), Labels())
    return time.process_time() - start


def growth() -> None:
    """Ten times the text should take ten times as long."""
    for piece in REPEATED:
        short, long = (seconds(f"So {piece * (size // len(piece))}x") for size in (30_000, 300_000))
        print(f"{piece!r:20} {short:6.3f} s {long:6.3f} s")


if __name__ == "__main__":
    agreement(Path(sys.argv[1]))
    growth()
