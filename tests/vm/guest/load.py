# SPDX-License-Identifier: GPL-2.0
"""Making I/O: by hand where each one matters, and with fio for depth and as an oracle."""

import fcntl
import json
import mmap
import os
import signal
import struct
import threading
from contextlib import contextmanager

from guest.registry import defer
from guest.system import CGROUPS, equal, needs, spawn, wait_for, write

BLKDISCARD = 0x1277
# A load in the background has this nice value, or it starves the scenario that it is for.
YIELDING = 15


@contextmanager
def direct(disk, flags=0):
    fd = os.open(disk.node, os.O_RDWR | os.O_DIRECT | flags)
    try:
        yield fd
    finally:
        os.close(fd)


def transfer(call, disk, count, size, offset, flags=0):
    buffer = [mmap.mmap(-1, size)]
    with direct(disk, flags) as fd:
        for i in range(count):
            equal(call(fd, buffer, offset + i * size % (16 << 20)), size)


def reads(disk, count=1, size=4096, offset=0):
    transfer(os.preadv, disk, count, size, offset)


def writes(disk, count=1, size=4096, offset=0, flags=0):
    transfer(os.pwritev, disk, count, size, offset, flags)


def read_in_background(disk, size=4096, offset=0):
    thread = threading.Thread(target=reads, args=(disk, 1, size, offset))
    thread.start()
    defer(thread.join)
    return thread


def discards(disk, count=1, size=4096):
    with direct(disk) as fd:
        for i in range(count):
            fcntl.ioctl(fd, BLKDISCARD, struct.pack("QQ", i * size, size))


def fsyncs(disk, count=1):
    with direct(disk) as fd:
        for _ in range(count):
            os.fsync(fd)


def come_and_go(disk, count):
    """One after another, that many processes each read once, in a cgroup that is then removed."""
    argv = ("dd", f"if={disk.node}", "of=/dev/null", "bs=4k", "count=1", "iflag=direct",
            "status=none")
    for i in range(count + 1):
        folder = f"{CGROUPS}/passing{i}" if i < count else CGROUPS
        os.makedirs(folder, exist_ok=True)
        write(f"{folder}/cgroup.procs", 0)
        if i:
            os.rmdir(f"{CGROUPS}/passing{i - 1}")
        if i < count:
            equal(os.waitpid(os.posix_spawn("/boot/busybox", argv, {}), 0)[1], 0)


class Fio:
    """Each job is a dict of fio's options. They all run at once."""

    def __init__(self, disk, *jobs, **common):
        options = {"output-format": "json", "eta": "never", "thread": 1, "direct": 1,
                   "ioengine": "libaio", "rw": "randread", "norandommap": 1, **common}
        if any(job.get("ioengine") == "io_uring" for job in (options, *jobs)):
            needs("IO_URING")
        argv = [f"--{key}={value}" for key, value in options.items()]
        for i, job in enumerate(jobs or [{}]):
            job = {"filename": disk.node, **job}
            argv += [f"--name=job{i}", *(f"--{key}={value}" for key, value in job.items())]
        self.process = spawn("fio", *argv)

    def wait(self):
        output = self.process.communicate()[0]
        self.jobs = json.loads(output[output.index("{"):])["jobs"]
        equal([job["error"] for job in self.jobs], [0] * len(self.jobs), "fio's errors")
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

    def jobs_on(self, disk):
        return [job for job in self.jobs if not disk or job["job options"]["filename"] == disk.node]

    def total(self, direction, disk=None):
        """The I/Os and bytes of all jobs, or of those on one disk."""
        return tuple(sum(job[direction][key] for job in self.jobs_on(disk))
                     for key in ("total_ios", "io_bytes"))

    def syncs(self, disk):
        return sum(job["sync"]["lat_ns"]["N"] for job in self.jobs_on(disk))


def fio(disk, *jobs, **common):
    return Fio(disk, *jobs, **common).wait()


def background(disk, *jobs, **common):
    """Start a load that runs until it is stopped, and wait until it has begun."""
    before = disk.counted()
    load = Fio(disk, *jobs, time_based=1, runtime=10000, nice=YIELDING, **common)
    wait_for(lambda: disk.counted() != before, "fio to start", 150)
    return load
