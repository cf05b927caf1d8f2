# SPDX-License-Identifier: GPL-2.0
"""Runs the named scenarios inside the guest, then looks for leaks."""

import signal
import sys
import traceback

from guest import registry
from guest.system import KERNEL, change, load_iolat, no_leaks, unload_iolat

TIME_LIMIT = 700 + registry.SOAK_SECONDS


def time_out(*_):
    raise RuntimeError("no result within its time limit")


def check(name, function):
    try:
        function()
        print(f"ok {name}", flush=True)
    except registry.Lacking as lack:
        print(f"the kernel lacks {lack}")
        print(f"{'unrun' if registry.is_vendors(KERNEL) else 'FAIL'} {name}", flush=True)
    except Exception as error:
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename != __file__ and frame.name != "equal":
                print(f"{frame.filename.removeprefix('/iolat/')}:{frame.lineno}: {frame.line}")
        print(f"{type(error).__name__}: {error}")
        print(f"FAIL {name}", flush=True)


def run(scenario):
    # The exact clock leaps, so there only the host's patience applies. The torture has more
    # CPUs than a small host, and needs longer.
    signal.alarm(0 if scenario.exact_clock else TIME_LIMIT + 700 * (scenario.cpus > 2))
    with registry.cleanups:
        for cpu in range(1, scenario.cpus):
            change(f"/sys/devices/system/cpu/cpu{cpu}/online", 1)
        registry.defer(unload_iolat)
        if scenario.load:
            load_iolat()
        scenario.run()
    signal.alarm(0)


def main(names):
    signal.signal(signal.SIGALRM, time_out)
    for name in names:
        if name == "no_leaks":
            check(name, no_leaks)
        else:
            registry.load_file(name.split(".")[0])
            check(name, lambda: run(registry.declared[name]))


main(sys.argv[1:])
