# SPDX-License-Identifier: GPL-2.0
"""What the recorder costs on a crowded host. Runs in a guest on the exact clock."""

import os
import random
import shutil
import signal
import subprocess
import time
import uuid
from glob import glob

from figures import core_share, figure, finish
from guest.census import CGROUP_DISK, PROCESSES, Census, decode, host_samples, query
from guest.disks import NullDisk
from guest.system import CGROUPS, equal, load_iolat, read, spawn, write

DISKS, CGROUP_COUNT, PROCESS_COUNT, BUSY = 24, 500, 2000, 100
FILE = "/tmp/io.db"


def make_cgroups():
    """Pods as Kubernetes names them, with four containers each. Returns the containers."""
    def make(folder):
        write(f"{os.path.dirname(folder)}/cgroup.subtree_control", "+io")
        os.mkdir(folder)
        return folder

    choose = random.Random(1)
    top = make(f"{make(f'{CGROUPS}/kubepods.slice')}/kubepods-burstable.slice")
    uids = (str(uuid.UUID(int=choose.getrandbits(128))).replace("-", "_")
            for _ in range(CGROUP_COUNT // 5))
    pods = [make(f"{top}/kubepods-burstable-pod{uid}.slice") for uid in uids]
    return [make(f"{pod}/cri-containerd-{choose.randbytes(32).hex()}.scope")
            for _ in range(4) for pod in pods]


def cpu_ns(pid):
    return {read(f"{task}/comm") + task: int(read(f"{task}/schedstat").split()[0])
            for task in glob(f"/proc/{pid}/task/*")}


def cost(pid, seconds):
    """Instructions a second, the kernel's included: of all threads, and of one."""
    before = cpu_ns(pid)
    time.sleep(seconds)
    used = {task: (ns - before[task]) / seconds for task, ns in cpu_ns(pid).items()}
    return sum(used.values()), sum(each for task, each in used.items() if "census" in task)


for program in ("iolat", "iolat-analyze", "crowd"):
    shutil.copy(f"/iolat/build/{program}", "/tmp")
load_iolat()
nodes = [NullDisk(size=4, hw_queue_depth=2).node for _ in range(DISKS)]
crowd = spawn("/tmp/crowd", PROCESS_COUNT, BUSY, *nodes, stdin=subprocess.PIPE,
              start_new_session=True)
crowd.stdin.write("\n".join(make_cgroups()))
crowd.stdin.close()
equal(crowd.stdout.readline(), "started\n")
assert len(glob("/proc/[0-9]*")) > PROCESS_COUNT

recorder = spawn("/tmp/iolat", "record", "-o", FILE)
time.sleep(6)
# A whole minute, so that it includes one roll-up.
whole, census = cost(recorder.pid, 60)
os.killpg(crowd.pid, signal.SIGUSR1)
time.sleep(1)
worst, _ = cost(recorder.pid, 5)
recorder.terminate()
equal(recorder.wait(), 0)
os.killpg(crowd.pid, signal.SIGKILL)

samples, found = host_samples(FILE), Census(FILE)
equal(found.lacks, set())
kinds = [key[0] for key in decode(samples[30]) if key[-1]]
(stored,), = query(FILE, "SELECT count(*) FROM interval WHERE level = 0")
equal(len(samples), stored)

print(f"The recorder with {DISKS} disks, {CGROUP_COUNT} cgroups and {PROCESS_COUNT} processes, "
      f"on {os.uname().release}")
core_share(f"with {BUSY} doing I/O", whole, 30)
figure("  of those, to read processes and cgroups", census / 1e6)
core_share("with all doing I/O", worst, 160)
figure("bytes of who and host data in the largest interval", max(map(len, samples)), 2048)
figure("groups of processes that an interval names", kinds.count(PROCESSES))
figure("pairs of a cgroup and a disk that it names", kinds.count(CGROUP_DISK))
finish()
