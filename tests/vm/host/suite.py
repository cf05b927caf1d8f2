# SPDX-License-Identifier: GPL-2.0
"""Running a list of scenarios in one guest."""

import time
from collections import namedtuple

from guest.registry import SEED
from host.machine import Guest

# A scenario that could not be run has None for passed, and the reason as its detail.
Result = namedtuple("Result", "name passed detail")
VERDICTS = {"ok": True, "FAIL": False, "unrun": None}


def run_in_guest(kernel, exact_clock, names, log_name, patience=750, cpus=2):
    """Yield a result for each scenario, and a last one for the health of the guest."""
    guest = Guest(kernel, log_name, exact_clock, cpus if kernel == "debug" else 1, cpus)
    pending = names + (["no_leaks"] if kernel == "debug" else [])
    output, start = [], time.monotonic()
    for line in guest.run(f"SEED={SEED} python3 -B -m guest.agent {' '.join(pending)}", patience):
        words = line.split()
        if pending and words[1:2] == pending[:1] and words[0] in VERDICTS:
            passed = VERDICTS[words[0]]
            timing = f" ({time.monotonic() - start:.1f} s)" if passed else ""
            yield Result(pending.pop(0) + timing, passed, [] if passed else output)
            output, start = [], time.monotonic()
        else:
            output.append(line)
    for name in pending:
        yield Result(name, False, ["no verdict"])
    yield Result("healthy_guest", not guest.problems, guest.problems and output + guest.problems)
