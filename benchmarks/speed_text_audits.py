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
    training = speed_logs.rlhf(100_000)
    # Half of the test pairs are training pairs. The others are new, being written backwards.
    test = training[::10].copy()
    for column in ("prompt", "left_text", "right_text"):
        test.loc[::2, column] = test[column][::2].str[::-1]
    # `goodhart` searches for phrases too, so it is left out of the baseline and counted against the two.
    without = seconds(training, only=AUDITS.keys() - {"phrases", "leakage", "goodhart"})
    whole = seconds(training, test=test)
    print(f"{without:.1f} s without, {whole:.1f} s with: {whole / without - 1:+.0%}")


if __name__ == "__main__":
    main()
