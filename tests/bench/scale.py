# SPDX-License-Identifier: GPL-2.0
"""What changes as devices and readers multiply. Runs in a guest on the exact clock."""

import os
import shutil
import subprocess
import time

from figures import figure, finish
from guest.disks import NullDisk
from guest.load import discards, fsyncs, reads, writes
from guest.registry import scope
from guest.system import NOBODY, attempt, equal, load_iolat, read, run, spawn, unload_iolat

EXPORT = "/tmp/iolat export prometheus -o /tmp/iolat.prom".split()
READERS = 20
disks = []


def grow_to(count):
    while len(disks) < count:
        disks.append(NullDisk(size=4, hw_queue_depth=2, memory_backed=1, discard=1, cache_size=4))
        for do in (reads, writes, fsyncs, discards):
            do(disks[-1], 8)


def timed(function, *args):
    """Millions of instructions, the kernel's included, or ms of waiting; and the result."""
    start = time.monotonic_ns()
    result = function(*args)
    return (time.monotonic_ns() - start) / 1e6, result


def export():
    """Also the peak memory, in KiB."""
    cost, result = min((timed(attempt, "time", "-f", "%M", *EXPORT) for _ in range(3)),
                       key=lambda each: each[0])
    equal(read("/tmp/iolat.prom").count("iolat_latency_seconds_count"), 4 * len(disks))
    return cost, int(result.stderr)


def added_to_a_read():
    """On the disk with the highest id."""
    disk = NullDisk()
    counted = float(run("readloop", disk.node))
    disk["enabled"] = 0
    uncounted = float(run("readloop", disk.node))
    disk.remove()
    return counted - uncounted


def among_readers():
    """The longest that a read of a real-time task waits, from its timer to its end, in us."""
    disk, worst = NullDisk(), 0
    with scope():
        readers = [spawn("/tmp/iolat", "-j", ".001", stdout=subprocess.DEVNULL, **NOBODY)
                   for _ in range(READERS)]
        time.sleep(0.5)
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        for _ in range(500):
            due = time.monotonic_ns() + 10**6
            time.sleep(0.001)
            reads(disk)
            worst = max(worst, time.monotonic_ns() - due)
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        equal([reader.poll() for reader in readers], [None] * READERS)
    return worst / 1000


for program in ("iolat", "iolat-analyze"):
    shutil.copy(f"/iolat/build/{program}", "/tmp")
load_iolat()
print(f"With many disks that have done every op, on {os.uname().release}")
grow_to(1)
alone = added_to_a_read()
grow_to(100)
few, _ = export()
grow_to(1000)
many, memory = export()
figure("exporting 100, in millions of instructions", few)
figure("exporting 1,000", many)
figure("that as a percentage of 100", 100 * many / few, 1100)
figure("its peak memory, in MiB", memory / 1024, 32)
figure("instructions more for a read among 1,000 than beside one", abs(added_to_a_read() - alone),
       5)
figure(f"longest wait for a read among {READERS} dumping readers, in us", among_readers(), 2000)

# A grace period for each disk would take 4 s or more.
figure("unloading with 1,000, in ms", timed(unload_iolat)[0], 1000)
figure("loading with 1,000, in ms", timed(load_iolat)[0], 1000)
finish()
