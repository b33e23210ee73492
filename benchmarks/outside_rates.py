"""Measure error rates on logs that do not come from prefaudit's simulator, and print Markdown tables.

PREFAUDIT_TEST_DATA names the folder of public logs. Without it, only the worlds defined here are run.
"""

import argparse
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from error_rates import percent, table
from joblib import Parallel, delayed
from outside import changing_worlds, faulty_worlds, honest_worlds, real_logs, shared_worlds
from outside.case import COPIER, FLIPPER, GUILTS, QUITTER, SIDE_HABIT, Case
from outside.marking import HONEST, UNKNOWN, Marks, already_named, mark

Results = dict[str, list[Marks]]


def families() -> dict[str, dict[str, Case]]:
    data = os.environ.get("PREFAUDIT_TEST_DATA")
    worlds = shared_worlds.load_worlds(Path(data)) if data else None
    return {
        "Shared worlds": shared_worlds.cases(worlds) if worlds else {},
        "Honest worlds": honest_worlds.CASES,
        "Faulty worlds": faulty_worlds.CASES,
        "Daily campaigns": changing_worlds.CASES,
        "Real logs": real_logs.cases(Path(data), worlds) if data else {},
    }


def run(cases: dict[str, Case], seeds: range, jobs: int, verbose: bool) -> Results:
    results = {}
    for name, case in cases.items():
        unknown = already_named(case)
        results[name] = Parallel(jobs)(delayed(mark)(case, seed, unknown) for seed in seeds)
        print(f"{name}: {count(not marks.wrong for marks in results[name])} right", file=sys.stderr)
        for seed, marks in zip(seeds, results[name], strict=True):
            for line in complaints(marks) if verbose else ():
                print(f"  {name}, seed {seed}: {line}", file=sys.stderr)
    return results


def complaints(marks: Marks) -> list[str]:
    accused = [name for name, named in marks.named.get(HONEST, {}).items() if named]
    flags = [f"false flag from {audit}: {summary}" for audit, summary in marks.false_flags.items()]
    return [*marks.wrong, *flags, *([f"honest but named: {', '.join(accused)}"] if accused else [])]


def count(hits: Iterable[bool]) -> str:
    hits = list(hits)
    return f"{sum(hits):,} of {len(hits):,}" if hits else ""


def named(reports: list[Marks], *kinds: str) -> list[bool]:
    return [hit for marks in reports for kind in kinds for hit in marks.named.get(kind, {}).values()]


def falsely_flagged(reports: list[Marks]) -> list[bool]:
    """A report whose every audit had a fault to find could not flag falsely, and does not count."""
    return [bool(marks.false_flags) for marks in reports if marks.at_risk]


def case_table(family: str, results: Results) -> str:
    rows = [
        [
            name,
            count(not marks.wrong for marks in reports),
            *map(count, (falsely_flagged(reports), named(reports, *GUILTS), named(reports, HONEST))),
        ]
        for name, reports in results.items()
    ]
    return table([family, "Right", "Any false flag", "Guilty named", "Honest accused"], rows)


def total_tables(results: Results) -> list[str]:
    reports = [marks for each in results.values() for marks in each]
    # The real logs get one to three audits each, and so have fewer chances of a false flag.
    whole = [marks for name, each in results.items() if not name.startswith(tuple(real_logs.FILES)) for marks in each]
    totals = {
        "Reports with a false flag": falsely_flagged(reports),
        "The same, where every audit ran": falsely_flagged(whole),
        "Rings caught": [marks.ring_caught for marks in reports if marks.ring_caught is not None],
        "Copiers named": named(reports, COPIER),
        "Busy coin-flippers named": named(reports, FLIPPER),
        "Side habits named": named(reports, SIDE_HABIT),
        "People who gave up named": named(reports, QUITTER),
        "Honest people accused": named(reports, HONEST),
        "Named in the unplanted log, and named again": named(reports, UNKNOWN),
        **{
            f"Scores covered, {name}": [hit for m in each for hit in m.covered.values()]
            for name, each in results.items()
        },
        "Logs refused": [marks.refused for marks in reports],
    }
    by_audit = {
        f"`{audit}`": [audit in marks.false_flags for marks in reports if audit in marks.at_risk]
        for audit in dict.fromkeys(audit for marks in reports for audit in marks.at_risk)
    }
    return [
        table([title, "Count", "Share"], [[name, count(hits), percent(hits)] for name, hits in rows.items() if hits])
        for title, rows in (("Total", totals), ("False flags by audit", by_audit))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=20, help="logs for each case")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", default="", metavar="SUBSTRING", help="run the cases or families so named")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; the default is one for each core")
    parser.add_argument("--verbose", action="store_true", help="print each wrong verdict, false flag and accusation")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.logs)
    tables, results = [], {}
    for family, cases in families().items():
        if not cases:
            print(f"{family}: skipped, as PREFAUDIT_TEST_DATA does not lead to them", file=sys.stderr)
        if chosen := {name: case for name, case in cases.items() if arguments.only in f"{family}: {name}"}:
            marked = run(chosen, seeds, arguments.jobs, arguments.verbose)
            tables.append(case_table(family, marked))
            results |= marked
    if not results:
        parser.error(f"no case has '{arguments.only}' in its name")
    print("\n".join([*tables, *total_tables(results)]))


if __name__ == "__main__":
    main()
