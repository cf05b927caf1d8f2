# SPDX-License-Identifier: GPL-2.0
"""Counts stay exact when memory is refused."""

import errno
import re
import time
from contextlib import suppress
from glob import glob

from guest.disks import NullDisk, minus
from guest.load import fio, reads
from guest.registry import STOCK, scenario
from guest.system import equal, inject, load_iolat, read, wait_for, write


def memory(disk):
    return {name: int(size) for name, size in disk.debug("memory")}


def make_busy(count):
    busy = [NullDisk() for _ in range(count)]
    for disk in busy:
        reads(disk, 600)
    time.sleep(0.5)
    return busy


@scenario(STOCK, load=False)
def per_cpu_memory_is_capped():
    load_iolat("max_memory_mb=1")
    busy = make_busy(45)
    used = [memory(disk)["percpu_bytes"] for disk in busy]
    assert 0 in used and (1 << 20) - max(used) < sum(used) <= 1 << 20, used
    equal({disk.counted()["read"] for disk in busy}, {(600, 600 * 4096)})

    for disk in busy[:20]:
        disk.remove()
    last = busy[used.index(0, 20)]
    ours, kernel = last.counted(), last.diskstats()
    wait_for(lambda: reads(last, 300) or memory(last)["percpu_bytes"], "the freed memory")
    equal(minus(last.counted(), ours), minus(last.diskstats(), kernel))


@scenario(STOCK, load=False)
def shared_counters_are_drained():
    load_iolat("max_memory_mb=0")
    disk = NullDisk(submit_queues=2)
    idle = memory(disk)
    fio(disk, {}, {}, ioengine="psync", number_ios=50000)
    wait_for(lambda: memory(disk)["shared_bytes"] > idle["shared_bytes"], "the drain")
    equal(memory(disk)["percpu_bytes"], 0)
    equal(disk.counted()["read"], (100000, 100000 * 4096))


@scenario(("debug",))
def per_cpu_allocation_fails():
    """Once the allocator's spare pages are used up, no worker can get more."""
    inject("failslab")
    inject("fail_page_alloc", **{"min-order": 0, "ignore-gfp-highmem": 0})
    for comm in glob("/proc/[0-9]*/comm"):
        # Workers come and go, and new ones take after kthreadd.
        with suppress(FileNotFoundError, ProcessLookupError):
            if re.match(r"kworker/\d|kthreadd", read(comm)):
                write(comm.replace("comm", "make-it-fail"), 1)

    disk = wait_for(lambda: [disk for disk in make_busy(2) if not memory(disk)["percpu_bytes"]],
                    "an allocation to fail", 120)[0]
    equal(disk.counted()["read"], (600, 600 * 4096))


@scenario(("debug",), load=False)
def failed_enable_leaves_it_off():
    load_iolat("default_enabled=0")
    disk = NullDisk()
    outcomes = set()
    inject("failslab", probability=0)
    for nth in range(1, 6):
        disk["enabled"] = 0
        with open(f"{disk.sys}/iolat/enabled", "wb", buffering=0) as switch:
            write("/proc/self/fail-nth", nth)
            try:
                switch.write(b"1")
            except OSError as error:
                outcomes.add(error.errno)
            write("/proc/self/fail-nth", 0)
        before = disk["read_count"]
        reads(disk)
        equal(disk["read_count"] - before, disk["enabled"])
    equal(outcomes, {errno.ENOMEM})
