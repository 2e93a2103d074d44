"""Breaks a running Linkify again and again under load, and checks that nothing is lost."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults.drill import drill
from benchmarks.faults.stacks import STACKS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--faults", type=int, default=108, help="on each stack")
    parser.add_argument("--stack", nargs="+", choices=STACKS, default=STACKS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-mount", action="store_true", help="limit the size of files in place of a tmpfs")
    arguments, failed = parser.parse_args(), False
    if arguments.faults < 1:
        parser.error("--faults must be 1 or more")
    for stack in arguments.stack:
        logs, started = Path(tempfile.mkdtemp(prefix="linkify-drill-")), time.monotonic()
        print(f"{stack}: the logs are in {logs}, and stay if anything is wrong", flush=True)
        report = drill(stack, logs, arguments.faults, arguments.seed, mount=not arguments.no_mount)
        print(f"{report.faults.total()} faults in {time.monotonic() - started:.0f} s")
        for what, count in (*sorted(report.faults.items()), *sorted(report.counts.items())):
            print(f"  {what:52}{count:8,}")
        print(
            f"  settled {report.settled_in:.1f} s after the last, {report.widest_gap:.5f} from an offline combine"
        )
        for breach, count in Counter(report.breaches).items():
            print(f"  WRONG, {count} times: {breach}")
        if report.breaches:
            failed = True
        else:
            print("  nothing was wrong")
            shutil.rmtree(logs)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
