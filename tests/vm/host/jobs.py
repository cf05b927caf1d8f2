# SPDX-License-Identifier: GPL-2.0
"""One queue for all checks, which keeps each CPU busy until the last of them."""

import os
import re
import subprocess
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from host.machine import TOP

NOT_RUN = "not run"
COUNTS = re.compile(r"^\w+: (\d+) passed, (\d+) failed\n", re.M)


def stage(*command):
    """Run a command that closes with its own counts."""
    result = subprocess.run(command, cwd=TOP, text=True, errors="replace", stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    passed, failed = map(int, (COUNTS.findall(result.stdout) or [(0, 0)])[-1])
    yield passed, failed, COUNTS.sub("", result.stdout).rstrip()
    if not failed and (result.returncode or not passed):
        yield 0, 1, f"FAIL {command[0]} ended with status {result.returncode} and {passed} checks"


def run_jobs(jobs):
    """
    Run the jobs in order, and return whether all passed. Each is a name and a generator, which
    yields a count of passed checks, a count of failed ones, and text to print.
    """
    total, failures, lock = Counter(), [], threading.Lock()

    def tell(passed, failed, text):
        with lock:
            total.update(passed=passed, failed=failed, not_run=text.startswith(NOT_RUN))
            print(text, flush=True)
            failures.extend(re.findall(r"^FAIL.{0,200}", text, re.M) if failed else ())

    def run(name, results):
        start = time.monotonic()
        try:
            for result in results:
                tell(*result)
        except Exception:
            tell(0, 1, f"FAIL {name}\n{traceback.format_exc()}")
        tell(0, 0, f"time {name}: {time.monotonic() - start:.0f} s")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for job in jobs:
            pool.submit(run, *job)
    # A long log is read from its end.
    print(*failures, sep="\n")
    print(f"{total['passed']} passed, {total['failed']} failed"
          + (f", {total['not_run']} {NOT_RUN}" if total["not_run"] else ""))
    return total["passed"] and not total["failed"]
