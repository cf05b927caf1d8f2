# SPDX-License-Identifier: GPL-2.0
"""What iolat watch costs with 1,000 devices. Runs in a guest on the exact clock."""

import os
import shutil
import time

from figures import core_share, figure, finish
from guest.disks import NullDisk
from guest.load import reads, writes
from guest.system import load_iolat, read
from guest.tmux import Terminal

SECONDS = 30


def instructions(pid):
    return sum(int(read(f"/proc/{pid}/task/{task}/schedstat").split()[0])
               for task in os.listdir(f"/proc/{pid}/task"))


def measure(pid, busy):
    start, before = time.monotonic(), instructions(pid)
    for _ in range(SECONDS):
        for disk in busy:
            reads(disk, 2)
            writes(disk, 2)
        time.sleep(1 - time.monotonic() % 1)
    core_share(f"with {len(busy)} busy", (instructions(pid) - before) / (time.monotonic() - start),
               200)


for program in ("iolat", "iolat-analyze"):
    shutil.copy(f"/iolat/build/{program}", "/tmp")
load_iolat()
disks = [NullDisk(size=4, hw_queue_depth=2) for _ in range(1000)]
for each in disks:
    reads(each, 8)
    writes(each, 8)
time.sleep(10)
print("iolat watch with 1,000 disks, at 1 s")
with Terminal("/tmp/iolat", "watch") as terminal:
    terminal.wait("Why")
    measure(terminal.pid(), disks[:100])
    measure(terminal.pid(), disks)
    figure("its peak memory, in MiB",
           int(read(f"/proc/{terminal.pid()}/status").split("VmHWM:")[1].split()[0]) / 1024)
finish()
