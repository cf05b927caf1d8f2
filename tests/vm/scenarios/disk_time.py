# SPDX-License-Identifier: GPL-2.0
"""
The disk time holds none of the submitter's CPU time. The oracle is the kernel's own trace,
from block_rq_issue to block_rq_complete.
"""

import os
import re
from contextlib import contextmanager

from guest.disks import NullDisk
from guest.load import fio
from guest.registry import STOCK, defer, scenario
from guest.system import LIKE, change, equal, read, run, write

TRACING = "/sys/kernel/tracing"
EVENT = re.compile(r" (\d+\.\d+): block_rq_(issue|complete): \S+ \S+ .*\(\) (\d+) \+ ")
US = 1000


def traced_times():
    issued, times = {}, []
    for seconds, event, sector in EVENT.findall(read(f"{TRACING}/trace")):
        ns = int(seconds.replace(".", "")) * US
        if event == "issue":
            issued[sector] = ns
        else:
            times.append(ns - issued.pop(sector))
    return times


@contextmanager
def same_as_trace(disk, op, what):
    disk["reset"] = 1
    write(f"{TRACING}/tracing_on", 1)
    yield
    write(f"{TRACING}/tracing_on", 0)
    times = traced_times()
    with open(f"{TRACING}/trace", "w"):
        pass
    equal(sum(disk.numbers(f"{op}_disk_hist")), len(times), what)
    ours, traced = disk[f"{op}_disk_sum_ns"] / len(times), sum(times) / len(times)
    print(f"{what}: {len(times)} requests, {ours / US:.0f} us, traced {traced / US:.0f} us")
    assert abs(ours - traced) <= max(traced / 10, 20 * US), what


def buffered(disk, flags, action):
    fd = os.open(disk.node, flags)
    action(fd)
    os.close(fd)


def write_back(stride, size):
    def action(fd):
        for offset in range(0, 16 << 20, stride):
            os.pwrite(fd, bytes(size), offset)
    return action


def read_ahead(fd):
    while len(os.read(fd, 1 << 20)) and os.lseek(fd, 0, os.SEEK_CUR) < 16 << 20:
        pass


@scenario(STOCK, exact_clock=True)
def batches_match_the_trace():
    disk = NullDisk(100 * US, hw_queue_depth=512, blocksize=4096)
    run("/boot/busybox", "mount", "-t", "tracefs", "tracefs", TRACING)
    defer(run, "/boot/busybox", "umount", TRACING)
    write(f"{TRACING}/trace_clock", "mono")
    change(f"{TRACING}/tracing_on", 0)
    for event in ("issue", "complete"):
        change(f"{TRACING}/events/block/block_rq_{event}/enable", 1)

    for scheduler in ("none", "mq-deadline"):
        disk.tune(scheduler=scheduler, read_ahead_kb=2048)
        if LIKE == "5.10":
            # There, only a user of the queue's statistics makes the kernel stamp an issue.
            disk.tune(wbt_lat_usec=1000000)
        for name, action in (("writeback", write_back(1 << 20, 1 << 20)),
                             ("scattered writeback", write_back(32 << 10, 4096))):
            with same_as_trace(disk, "write", f"{name} with {scheduler}"):
                buffered(disk, os.O_WRONLY, action)
        with same_as_trace(disk, "read", f"readahead with {scheduler}"):
            buffered(disk, os.O_RDONLY, read_ahead)
        for engine in ("libaio", "io_uring"):
            for pattern, batch in (("read:4k", 256), ("read", 16), ("read:4k", 3)):
                what = f"{engine}, {batch} of {pattern} with {scheduler}"
                with same_as_trace(disk, "read", what):
                    fio(disk, ioengine=engine, rw=pattern, iodepth=batch, number_ios=2 * batch,
                        iodepth_batch_submit=batch, iodepth_batch_complete_min=batch)
