# SPDX-License-Identifier: GPL-2.0
"""Instructions added to each I/O. Runs in a guest on the exact clock. Arguments name measures."""

import os
import signal
import sys
import time

from figures import figure, finish
from guest import disks
from guest.disks import NullDisk
from guest.load import direct, reads
from guest.registry import cleanups
from guest.stacks import RigDisk, linear
from guest.system import (KERNEL, MS, PARAMS, attached, equal, inside, limited_cgroup, load_iolat,
                          load_rig, read, rmmod, run, set_limits, spawn,
                          unload_iolat, wait_for, write)

DMSTATS_BOUNDS = ",".join(f"{1 << power}us" for power in range(21))


def cost(disk):
    return float(run("readloop", disk.node))


def target(limit):
    return limit if KERNEL == "6.12" else None


def recent_target(limit):
    return limit if KERNEL in ("6.12", "newest") else None


def requests():
    disk = NullDisk()
    base = cost(disk)
    figure("a read with nothing attached", base)

    load_iolat()
    added = cost(disk) - base
    figure("added by iolat", added, {"6.12": 170, "newest": 195}.get(KERNEL))
    for by in ("cgroup", "partition", "class", "offset", "process", "user", "waiter"):
        if (KERNEL, by) != ("5.10", "partition"):
            disk[f"by_{by}"] = 1
            # A busy row gets its per-CPU counters within a second.
            cost(disk)
            time.sleep(2)
            figure(f"more with the breakdown by {by}", cost(disk) - base - added,
                   target({"cgroup": 170, "process": 450, "waiter": 2}.get(by)))
            disk[f"by_{by}"] = 0
    disk["read_threshold_ns"] = 0
    figure("more for an outlier", cost(disk) - base - added)
    disk["read_threshold_ns"] = 500 * MS

    disk.tune(iostats=0)
    unaccounted = cost(disk)
    disk["enabled"] = 0
    figure("added by iolat with iostats off", unaccounted - cost(disk))
    disk["enabled"] = 1
    disk.tune(iostats=1)

    write(f"{PARAMS}/max_memory_mb", 0)
    disk["reset"] = 1
    figure("added by iolat without per-CPU memory", cost(disk) - base)
    write(f"{PARAMS}/enabled", 0)
    figure("added by iolat switched off", cost(disk) - base, 0)
    write(f"{PARAMS}/enabled", 1)
    unload_iolat()
    figure("left after unloading", cost(disk) - base, 0)

    load_iolat("plain=1")
    figure("added in plain mode", cost(disk) - base, recent_target(130))
    unload_iolat()


def scheduled():
    """With a scheduler, a kernel that caches its clock is made to read it again at issue."""
    disk = NullDisk()
    disk.tune(scheduler="mq-deadline")
    base = cost(disk)
    load_iolat()
    figure("added by iolat with mq-deadline", cost(disk) - base, recent_target(200))
    unload_iolat()


def batched():
    """The requests of a batch are queued for a moment, so they have three times to count."""
    disk = NullDisk()
    base = float(run("uringloop", disk.node))
    figure("a read in a batch of 32 from io_uring, with nothing attached", base)
    load_iolat()
    figure("added to that by iolat", float(run("uringloop", disk.node)) - base, recent_target(200))
    unload_iolat()


def floor():
    """Splits the cost into what rig_floor.c pays to have the times at all, and counting them."""
    steps = ("an empty probe on completion", "reading the clock there",
             "the kernel's stamps on bios and requests", "a true issue time")
    lone, queued = NullDisk(), NullDisk()
    queued.tune(scheduler="mq-deadline")
    load_iolat("enabled=0")
    devs = run("/boot/busybox", "grep", "-w", "iolat_devs", "/proc/kallsyms").split()[0]
    for case, program, disk in (("a lone read", "readloop", lone),
                                ("mq-deadline", "readloop", queued),
                                ("io_uring", "uringloop", lone)):
        costs = [float(run(program, disk.node))]
        for step, name in enumerate(steps):
            load_rig("floor", f"devs=0x{devs}", f"step={step}")
            costs.append(float(run(program, disk.node)))
            rmmod("rig_floor")
            figure(f"{case}: {name}", costs[-1] - costs[-2])
        write(f"{PARAMS}/enabled", 1)
        whole = float(run(program, disk.node))
        write(f"{PARAMS}/enabled", 0)
        figure(f"{case}: the floor, which is the sum of those", costs[-1] - costs[0])
        figure(f"{case}: counting", whole - costs[-1])
        figure(f"{case}: in all", whole - costs[0])
    unload_iolat()


def limits():
    disk = NullDisk()
    folder = limited_cgroup(disk, "riops=100000000")
    base = cost(disk)
    with inside(folder):
        limited_base = cost(disk)
        load_iolat()
        limited = cost(disk) - limited_base
    plain = cost(disk) - base
    figure("more in a cgroup that has a limit", limited - plain, 600)

    set_limits(folder, disk, "rbps=2")
    with inside(folder):
        parked = spawn("/boot/busybox", "dd", f"if={disk.node}", "of=/dev/null", "bs=1M",
                       "count=1", "iflag=direct", "status=none")
    wait_for(lambda: disk["inflight"], "a bio to be parked")
    figure("more while another cgroup's bios are parked on the disk", cost(disk) - base - plain)
    set_limits(folder, disk, "rbps=max")
    parked.wait()
    unload_iolat()


def fsync():
    def cost_of_fsync():
        start = time.monotonic_ns()
        for _ in range(2000):
            os.fsync(fd)
        return (time.monotonic_ns() - start) / 2000

    disk = NullDisk()
    load_iolat()
    plain = cost(disk)
    with direct(disk) as fd:
        base = min(cost_of_fsync() for _ in range(3))
        write(f"{PARAMS}/fsync", 1)
        cost_of_fsync()
        time.sleep(1)
        figure("added to an fsync while it is timed", min(cost_of_fsync() for _ in range(3)) - base)
    figure("more for a read meanwhile", cost(disk) - plain, 2)
    unload_iolat()


def files():
    def cost_of_miss():
        start = time.monotonic_ns()
        for _ in range(1000):
            os.posix_fadvise(fd, 0, 4096, os.POSIX_FADV_DONTNEED)
            os.pread(fd, 4096, 0)
        return (time.monotonic_ns() - start) / 1000

    disk, path = NullDisk(memory_backed=1), "/mnt/pg/base/16384/16397"
    disks.mount_new(disk)
    os.makedirs(os.path.dirname(path))
    with open(path, "w+b", buffering=0) as file:
        fd = file.fileno()
        file.write(bytes(4 << 20))
        os.fsync(fd)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
        os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_RANDOM)
        load_iolat()
        plain = float(run("readloop", path))
        base = min(cost_of_miss() for _ in range(3))
        disk["read_threshold_ns"] = 0
        figure("more for an outlier of a buffered read, with its file",
               min(cost_of_miss() for _ in range(3)) - base)
    disk["read_threshold_ns"] = 500 * MS
    disk["by_process"] = 1
    run("readloop", path)
    time.sleep(2)
    figure("more for a direct read of a file with the breakdown by process",
           float(run("readloop", path)) - plain)
    unload_iolat()


def biolatency():
    disk = NullDisk()
    base = cost(disk)
    run("/boot/busybox", "mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing")
    tracer = spawn("biolatency", "-D")
    wait_for(lambda: attached("block_rq_complete"), "biolatency", 600)
    figure("added by biolatency -D", cost(disk) - base)
    tracer.send_signal(signal.SIGINT)
    assert disk.name in tracer.communicate()[0], "biolatency saw no I/O"


def layers():
    disk = NullDisk()
    volume = linear(disk)
    base, volume_base = cost(disk), cost(volume)
    load_iolat()
    volume["enabled"] = 0
    plain = cost(disk) - base
    volume["enabled"] = 1
    figure("more on a plain disk while the bio hooks are attached", cost(disk) - base - plain,
           target(40))
    figure("more for a dm-linear layer", cost(volume) - volume_base - plain, target(350))
    if KERNEL != "5.10":
        RigDisk("end")
        figure("more on a plain disk while an unknown bio-based driver is counted",
               cost(disk) - base - plain)
    unload_iolat()

    run("dmstats", "create", "--precise", "--bounds", DMSTATS_BOUNDS, volume.label)
    figure("added to that layer by dmstats --precise --bounds", cost(volume) - volume_base)


def in_probe(disk):
    """Waiting for QEMU's NVMe makes the clock leap, so only the probe is timed."""
    reads(disk, 600)
    rounds = []
    # A timer tick inside the probe spoils a round, and so does a read that sets a maximum.
    for _ in range(8):
        time.sleep(1)
        load_rig("stopwatch")
        reads(disk, 200)
        calls, ns = (int(read(f"/sys/module/rig_stopwatch/parameters/{name}"))
                     for name in ("calls", "ns"))
        rmmod("rig_stopwatch")
        equal(calls, 200)
        rounds.append(ns / calls)
    return min(rounds)


def nvme():
    plain, (head, _) = disks.nvme(), disks.nvme_multipath()
    disk = NullDisk()
    load_iolat()
    hooked = cost(disk)
    head["enabled"] = 0
    assert not attached("block_bio_queue")
    hook = hooked - cost(disk)
    head["enabled"] = 1
    figure("more on a plain disk while an NVMe multipath namespace is counted", hook, target(30))
    figure("more on an NVMe multipath namespace than on a plain one",
           in_probe(head) - in_probe(plain) + hook, target(120))
    unload_iolat()


print(f"Instructions per direct 4 KiB read, on {os.uname().release}")
# The arm64 guest has none of the programs that the others need.
MEASURES = (requests, scheduled, batched, floor, limits, fsync, files, biolatency, layers, nvme)
for measure in MEASURES[:2] if KERNEL == "arm64-guest" else MEASURES:
    if not sys.argv[1:] or measure.__name__ in sys.argv[1:]:
        with cleanups:
            measure()
finish()
