# SPDX-License-Identifier: GPL-2.0
"""What devices cost in memory, by the kernel's own account in /proc."""

import os
import re
import time

from figures import figure, finish
from guest.disks import NullDisk
from guest.load import reads
from guest.system import PARAMS, load_iolat, modprobe, read, unload_iolat, write

DEVICES = 500
BUSY = 50
CPUS = int(read("/sys/devices/system/cpu/possible").split("-")[-1]) + 1


def meminfo(field):
    return int(re.search(rf"{field}: +(\d+)", read("/proc/meminfo"))[1])


def free_kib():
    """Pages in the per-CPU free lists are free too."""
    write("/proc/sys/vm/drop_caches", 2)
    time.sleep(1)
    write("/proc/sys/vm/stat_refresh", 1)
    cached = sum(map(int, re.findall(r"count: +(\d+)", read("/proc/zoneinfo"))))
    return meminfo("MemFree") + 4 * cached


def cost_of_loading():
    before = free_kib()
    load_iolat()
    return before - free_kib()


print(f"Memory in KiB, with {DEVICES} disks and {CPUS} possible CPUs, on {os.uname().release}")
modprobe("null_blk", "nr_devices=0")
load_iolat()
unload_iolat()
fixed = cost_of_loading()
figure("the module, its tables and its kprobes, with no such disk", fixed)
unload_iolat()
disks = [NullDisk(hw_queue_depth=2) for _ in range(DEVICES)]
figure("an idle device, with its sysfs and debugfs files",
       (cost_of_loading() - fixed) / DEVICES, 64)

before = free_kib()
write(f"{PARAMS}/fsync", 1)
figure("more while fsync is timed", (before - free_kib()) / DEVICES)

before = meminfo("Percpu")
for disk in disks[:BUSY]:
    reads(disk, 600)
time.sleep(1)
assert all(disk.debug("memory")[1] != ["percpu_bytes", "0"] for disk in disks[:BUSY])
figure("a busy op, for each CPU", (meminfo("Percpu") - before) / BUSY / CPUS, 4)
finish()
