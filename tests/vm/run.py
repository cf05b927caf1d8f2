#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run the guest scenarios: all of them, or those whose names hold one of the words."""

import argparse
import compileall
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from guest import registry
from host.machine import script
from host.selftest import PLANTED, run_selftest
from host.suite import run_in_guest

HERE = Path(__file__).parent

# What a plain run leaves to --all, to be quick. On the debug kernel, the torture has much of it.
LEFT_TO_ALL = {
    "6.1": ("breakdowns.", "multipath.", "outliers.", "stacked.", "stuck."),
    "debug": ("counting.scsi", "counting.queue_settings", "counting.journal", "faults.a_filesystem",
              "lifecycle.unloads", "multipath.dm", "multipath.nvme_controller", "stacked.",
              "starvation.", "stuck."),
}


def plan(kernels, words, left_out):
    """Yield, for each guest, its label, its kernel and a generator of its results."""
    def wanted(name):
        return not words or any(word in name for word in words)

    for path in sorted(HERE.glob("scenarios/*.py")):
        registry.load_file(path.stem)
    for exact_clock, cpus in ((False, 2), (False, 4), (True, 2)):
        for kernel in kernels:
            like = registry.ONE[0] if kernel in registry.LIKE_ONE else kernel
            names = [name for name, scenario in registry.declared.items() if wanted(name)
                     and like in scenario.kernels
                     and (scenario.exact_clock, scenario.cpus) == (exact_clock, cpus)
                     and not name.startswith(left_out.get(kernel, ()))]
            if names:
                log_name = kernel + "-exact" * exact_clock + "-torture" * (cpus > 2)
                yield kernel, kernel, run_in_guest(kernel, exact_clock, names, log_name, cpus=cpus)
    for name, (kernel, *_) in PLANTED.items():
        if kernel in kernels and wanted(f"runner.notices_{name}"):
            yield "runner", kernel, run_selftest(name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", action="append", choices=registry.KERNELS + registry.LIKE_ONE)
    parser.add_argument("--all", action="store_true", help="every scenario, on every kernel")
    parser.add_argument("words", nargs="*")
    args = parser.parse_args()

    # The slowest kernel is listed last, and starts first.
    kernels = registry.KERNELS if args.all else registry.USUAL
    left_out = {} if args.all or args.kernel or args.words else LEFT_TO_ALL
    guests = list(plan(args.kernel or kernels[::-1], args.words, left_out))
    if not guests:
        sys.exit("no scenario matches; they are named FILE.FUNCTION, after tests/vm/scenarios")
    for kernel in dict.fromkeys(kernel for _, kernel, _ in guests):
        script("build-module", kernel)
    compileall.compile_dir(HERE, quiet=1)

    outcomes, lock = [], threading.Lock()

    def follow(guest):
        label, _, results = guest
        for result in results:
            with lock:
                outcomes.append(result.passed)
                print(f"{'ok' if result.passed else 'FAIL':4} {label:6} {result.name}",
                      *result.detail, sep="\n     | ", flush=True)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(follow, guests))
    print(f"guests: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return not all(outcomes)


sys.exit(main())
