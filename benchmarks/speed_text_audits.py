"""What `phrases` and `leakage` add to the processor time of auditing 100,000 pairs, in one run."""

import time
from typing import Any

import speed_logs

import prefaudit
from prefaudit.audits.catalogue import AUDITS


def seconds(votes: Any, **options: Any) -> float:
    start = time.process_time()
    prefaudit.audit(votes, **options)
    return time.process_time() - start


def main() -> None:
    votes = speed_logs.rlhf(110_000)
    # Half of the test pairs are training pairs.
    training, test = votes[:100_000], votes[95_000:105_000]
    # `goodhart` searches for phrases too, so it is left out of the baseline and counted against the two.
    without = seconds(training, only=AUDITS.keys() - {"phrases", "leakage", "goodhart"})
    whole = seconds(training, test=test)
    print(f"{without:.1f} s without, {whole:.1f} s with: {whole / without - 1:+.0%}")


if __name__ == "__main__":
    main()
