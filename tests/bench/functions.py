# SPDX-License-Identifier: GPL-2.0
"""The instructions that iolat adds, by function. Given a kernel, it runs itself in a guest."""

import bisect
import sys
from collections import Counter

ROWS = "build/functions.txt"
# The loops mark one round that warms up, and three that count.
ROUNDS = 4
# Each case has a program, the reads in one of its rounds, a scheduler and the module's parameters.
CASES = {"a lone read": ("readloop", 10000, "none", ()),
         "plain mode": ("readloop", 10000, "none", ("plain=1",)),
         "mq-deadline": ("readloop", 10000, "mq-deadline", ()),
         "io_uring": ("uringloop", 9600, "none", ())}


def in_guest():
    from guest.disks import NullDisk
    from guest.system import load_iolat, run, unload_iolat

    for i, (program, _, scheduler, params) in enumerate(CASES.values()):
        disk = NullDisk()
        disk.tune(scheduler=scheduler)
        run(program, disk.node)
        load_iolat(*params)
        run(program, disk.node)
        run("cp", "/proc/kallsyms", f"/out/symbols{i}")
        unload_iolat()


def by_function(rounds, symbols):
    """Returns the instructions of the best round, without those of user space."""
    addresses = [address for address, _ in symbols]
    counts = [Counter() for _ in rounds]
    for count, line in zip(counts, rounds):
        for address, instructions in (word.split(":") for word in line.split()):
            if int(address, 16) >> 63:
                name = symbols[bisect.bisect(addresses, int(address, 16)) - 1][1]
                count[name] += int(instructions)
    return min(counts, key=Counter.total)


def on_host(kernel):
    from host.machine import Guest, script

    script("build-module", kernel)
    guest = Guest(kernel, "functions", exact_clock=True, plugin=f"build/functions.so,to={ROWS}")
    output = list(guest.run("python3 -B /iolat/tests/bench/functions.py", keep="build/functions"))
    assert not guest.problems, output + guest.problems
    rows = open(ROWS).readlines()[-2 * ROUNDS * len(CASES):]

    for i, (case, (_, reads, _, _)) in enumerate(CASES.items()):
        symbols = sorted((int(words[0], 16), words[2])
                         for words in map(str.split, open(f"build/functions/symbols{i}")))
        without, added = (by_function(rows[ROUNDS * n + 1:ROUNDS * (n + 1)], symbols)
                          for n in (2 * i, 2 * i + 1))
        added.subtract(without)
        print(f"Instructions added with {case}: {added.total() / reads:.0f}")
        for name, instructions in added.most_common():
            if abs(instructions) > reads / 2:
                print(f"  {name:40}{instructions / reads:7.1f}")


if sys.argv[1:]:
    on_host(sys.argv[1])
else:
    in_guest()
