# SPDX-License-Identifier: GPL-2.0
"""What sampling blocked tasks costs among 10,000 threads. Runs in a guest on the exact clock."""

import json
import os
import shutil
import time
from glob import glob

from figures import core_share, figure, finish
from guest.disks import NullDisk, mount_new
from guest.system import MS, equal, load_iolat, near, read, spawn

THREADS, SECONDS = 10000, 10


def measure(blocked, target):
    """Each blocked thread wakes between two samples, or nearly, so its stack must be read anew."""
    # A stack costs most where its frames are a module's, as those of XFS are.
    mount_new(NullDisk(blocked * MS // 5, size=512, memory_backed=1, hw_queue_depth=blocked),
              f"/mnt/{blocked}", "xfs")
    with open(f"/mnt/{blocked}/file", "wb", buffering=0) as file:
        file.write(bytes(4096))
        os.fsync(file.fileno())
    crowd = spawn("/tmp/sleepers", THREADS - blocked, blocked, file.name)
    equal(crowd.stdout.readline(), "started\n")
    top = spawn("/tmp/iolat", "top", "--by=wait", "-j", SECONDS + 2, 1)
    time.sleep(1)
    task, = (task for task in glob(f"/proc/{top.pid}/task/*") if "blocked" in read(f"{task}/comm"))
    before = int(read(f"{task}/schedstat").split()[0])
    time.sleep(SECONDS)
    used = int(read(f"{task}/schedstat").split()[0]) - before
    rows = [row for row in json.loads(top.stdout.read())["rows"] if row["comm"] == "sleepers"]
    near(sum(row["blocked_ns"] / row["span_ns"] for row in rows), blocked, 0.05)
    core_share(f"with {blocked} blocked", used / SECONDS, target)
    figure("  samples a second", sum(row["samples"] for row in rows) / (SECONDS + 2))
    crowd.kill()
    crowd.wait()


for program in ("iolat", "iolat-analyze", "sleepers"):
    shutil.copy(f"/iolat/build/{program}", "/tmp")
load_iolat()
print(f"Sampling {THREADS} threads, on {os.uname().release}")
measure(100, 20)
measure(5000, 80)
finish()
