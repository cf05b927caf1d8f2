# SPDX-License-Identifier: GPL-2.0
"""What an export costs as devices multiply. Runs in a guest on the exact clock."""

import os
import shutil
import time

from figures import figure, finish
from guest.disks import NullDisk
from guest.load import discards, fsyncs, reads, writes
from guest.system import attempt, equal, load_iolat, read

EXPORT = "/tmp/iolat export prometheus -o /tmp/iolat.prom".split()
disks = []


def measure(count):
    """Millions of instructions, the kernel's included, and the peak memory in KiB."""
    while len(disks) < count:
        disks.append(NullDisk(size=1, hw_queue_depth=2, memory_backed=1, discard=1, cache_size=1))
        for do in (reads, writes, fsyncs, discards):
            do(disks[-1], 8)
    runs = []
    for _ in range(3):
        start = time.monotonic_ns()
        result = attempt("time", "-f", "%M", *EXPORT)
        runs.append(((time.monotonic_ns() - start) / 1e6, int(result.stderr)))
    equal(read("/tmp/iolat.prom").count("iolat_latency_seconds_count"), 4 * count)
    return min(runs)


shutil.copy("/iolat/build/iolat", "/tmp")
load_iolat()
print(f"Exporting devices that have done every op, on {os.uname().release}")
few, _ = measure(100)
many, memory = measure(1000)
figure("100 devices, in millions of instructions", few)
figure("1,000 devices", many)
figure("that as a percentage of 100 devices", 100 * many / few, 1100)
figure("peak memory for 1,000 devices, in MiB", memory / 1024, 32)
finish()
