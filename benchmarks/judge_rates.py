"""Measure the false flags and the power of the audit `judges`, and print a Markdown table.

PREFAUDIT_TEST_DATA names the folder of public logs. Without it, only the worlds are run.
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
from error_rates import table
from outside.judge_worlds import WORLDS, JudgeCase, real_cases

import prefaudit


def marks(case: JudgeCase, seed: int) -> tuple[bool, bool, bool]:
    """Whether the fault is named, whether anything else is, and whether the log is cleared."""
    finding = prefaudit.audit(case.make(np.random.default_rng(seed)), only=["judges"]).findings["judges"]
    items, judges = (
        {row.name for row in finding.tables[name] if row.verdict == "flag"} for name in ("items", "judges")
    )
    culprit = case.fault and case.fault.split(" under ")[-1]
    is_false = bool(items - {case.fault} or judges - {culprit})
    if is_false:
        print(f"  seed {seed}: {finding.summary}", file=sys.stderr)
    return case.fault in items | judges, is_false, finding.verdict == "clear"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=40, help="logs for each case")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", default="", metavar="SUBSTRING", help="run the cases so named")
    arguments = parser.parse_args()
    data, rows = os.environ.get("PREFAUDIT_TEST_DATA"), []
    for name, case in (WORLDS | (real_cases(Path(data)) if data else {})).items():
        if arguments.only in name:
            print(name, file=sys.stderr)
            seeds = range(arguments.first_seed, arguments.first_seed + arguments.logs)
            named, false, clear = np.sum([marks(case, seed) for seed in seeds], axis=0)
            rows.append([name, str(named) if case.fault else "", str(false), str(clear)])
    print(table([f"The judge, {arguments.logs} logs each", "Fault named", "False flag", "Clear"], rows))


if __name__ == "__main__":
    main()
