# SPDX-License-Identifier: GPL-2.0
"""
Whether cgroups and processes that have gone leave memory behind. This needs a guest of its own,
in which the kernel has nothing else to free.
"""

import os
import re
import time
from glob import glob

from figures import figure, finish
from guest.disks import NullDisk
from guest.load import come_and_go, reads
from guest.system import CGROUPS, cgroup, inside, load_iolat, load_rig, read, write
from guest.tool import iolat

PASSING = 10000
LIMIT_KIB = 128


def kernel_kib():
    """Slab objects are counted one by one, once each CPU has given back its partial slabs."""
    for _ in range(2):
        time.sleep(5)
        write("/proc/sys/vm/drop_caches", 2)
    for cache in {os.path.realpath(path) for path in glob("/sys/kernel/slab/*")}:
        write(f"{cache}/shrink", 1)
    slabs = re.findall(r"^\S+ +(\d+) +\d+ +(\d+)", read("/proc/slabinfo"), re.M)
    others = re.findall(r"(?:Percpu|VmallocUsed): +(\d+)", read("/proc/meminfo"))
    return sum(int(count) * int(size) for count, size in slabs) / 1024 + sum(map(int, others))


print(f"Memory in KiB after {PASSING:,} short-lived cgroups and processes, on {os.uname().release}")
load_iolat()
disk, late = NullDisk(), cgroup("late")
disk["by_cgroup"] = disk["by_process"] = 1
# The first few fill the tables of the breakdowns, and the kernel's caches.
come_and_go(disk, 1000)
kernel_kib()
before = kernel_kib()
come_and_go(disk, PASSING)
after = kernel_kib()
figure("more in the whole kernel", after - before, LIMIT_KIB)
figure("less, which could hide a leak", before - after, LIMIT_KIB)
dying = int(read(f"{CGROUPS}/cgroup.stat").split("nr_dying_descendants")[1].split()[0])
figure("how many of those cgroups the kernel has not freed", dying, 0)

load_rig("fault", "plant=leak", f"leaks={PASSING}", "leak_size=32")
planted = kernel_kib() - before
figure("more with a planted leak of 32 bytes for each", planted)
assert planted > LIMIT_KIB, "the planted leak went unnoticed"

with inside(late):
    reads(disk)
assert 'cgroup="/late"} 1\n' in iolat("export", "prometheus", "--with", "cgroup", disk.name)
finish()
