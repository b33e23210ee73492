"""The time and the bytes that annotators.csv and review.csv add to an audit of a log from speed_logs.py."""

import sys
import time

from speed_logs import LOGS

import prefaudit

if __name__ == "__main__":
    for name in sys.argv[1:] or ["arena"]:
        votes = LOGS[name]()
        votes = votes.assign(id=range(len(votes)))
        start = time.process_time()
        report = prefaudit.audit(votes)
        audited = time.process_time()
        files = report.action_files()
        extra = time.process_time() - audited
        report.to_html()
        rest = time.process_time() - start - extra
        sizes = ", ".join(f"{file} {len(content) / 1e6:.1f} MB" for file, content in files.items())
        print(f"{name}: {extra:.1f} s on top of {rest:.1f} s ({extra / rest:.0%}); {sizes}")
