# SPDX-License-Identifier: GPL-2.0
"""The time of fsync is what its caller felt."""

import ctypes
import errno
import mmap
import os
import re
import sqlite3
import struct
import threading
import time

from guest import disks, genl
from guest.disks import NullDisk
from guest.felt import assert_felt, summary_of
from guest.load import background, direct, fio, fsyncs
from guest.registry import KERNELS, NEWER, ONE, STOCK, defer, scenario, scope
from guest.system import (MS, NOBODY, PARAMS, cgroup, equal, exists, in_child, inside,
                          load_rig, modprobe, read, refused, rmmod, run, unload_iolat, write)
from guest.tool import device, slow

PROBES = "/sys/kernel/debug/kprobes/list"


def sync_file(path, call=os.fsync):
    with open(path, "wb", buffering=0) as file:
        file.write(b"x")
        call(file.fileno())


@scenario(NEWER, exact_clock=True)
def sqlite_commits_beside_a_writer():
    disk = NullDisk(2 * MS, memory_backed=1, size=128, hw_queue_depth=4)
    disks.mount_new(disk)
    database = sqlite3.connect("/mnt/db", isolation_level=None)
    defer(database.close)
    database.executescript("pragma journal_mode=wal; pragma synchronous=full; "
                           "pragma wal_autocheckpoint=0; create table t(x)")
    writer = background(disk, {"filename": "/mnt/bulk"}, rw="randwrite", size="16M", iodepth=32)
    write(f"{PARAMS}/fsync", 1)

    felt = []
    for i in range(200):
        database.execute("begin")
        database.execute("insert into t values (?)", (i,))
        start = time.monotonic_ns()
        database.execute("commit")
        felt.append(time.monotonic_ns() - start)
    stats = device(disk, "--op", "fsync")["fsync"]
    writer.stop()
    assert_felt(stats, "total", summary_of(felt))


def come_and_go(*kinds):
    write(f"{PARAMS}/fsync", 1)
    for kind in kinds:
        with scope():
            disk = NullDisk(memory_backed=1, size=320)
            disks.mount_new(disk, kind=kind)
            disk["reset"], disk["fsync_threshold_ns"] = 1, 0
            os.mkdir("/mnt/data")
            sync_file("/mnt/data/a b")
            sync_file("/mnt/data/a b", os.fdatasync)
            folder = os.open("/mnt/data", os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
            equal((disk["fsync_count"], disk["fsync_outliers"], disk["blind_until_ns"]), (3, 3, 0),
                  kind)
            listed = slow("--op", "fsync", disk.name)
            equal(sorted(io["file"] for io in listed), ["/data", "/data/a b", "/data/a b"])
            equal({(io["pid"], io["uid"], io["comm"]) for io in listed},
                  {(os.getpid(), 0, read("/proc/self/comm"))})
        # Ubuntu has ext4 built in.
        if exists(f"/sys/module/{kind}/refcnt"):
            rmmod(kind)
            assert not exists(f"/sys/module/{kind}") and kind not in read(PROBES)


@scenario(STOCK)
def ext4_and_xfs_come_and_go():
    come_and_go("ext4", "xfs", "ext4")


@scenario(STOCK)
def btrfs_comes_and_goes():
    come_and_go("btrfs")


@scenario(ONE)
def btrfs_on_a_partition():
    write(f"{PARAMS}/fsync", 1)
    disk = disks.loop(200)
    run("sfdisk", "-q", disk.node, input=",\n")
    run("partx", "-u", disk.node)
    defer(run, "partx", "-d", disk.node)
    disks.mount_new(disks.Disk(f"{disk.name}p1"), kind="btrfs")
    disk["reset"] = 1
    sync_file("/mnt/file")
    equal(disk["fsync_count"], 1)


def assert_raw_device_is_timed(engine):
    disk = NullDisk(memory_backed=1, cache_size=16)
    write(f"{PARAMS}/fsync", 1)
    load = fio(disk, ioengine=engine, rw="write", fsync=1, number_ios=20)
    assert load.syncs(disk) >= 19
    equal(disk["fsync_count"], load.syncs(disk), engine)
    equal(sum(disk.numbers("fsync_total_hist")), disk["fsync_count"])


@scenario(KERNELS)
def raw_devices_by_system_call():
    assert_raw_device_is_timed("psync")


@scenario(KERNELS)
def raw_devices_by_io_uring():
    assert_raw_device_is_timed("io_uring")


@scenario(("6.12", "debug"))
def a_lease_lasts_as_long_as_its_socket():
    disk = NullDisk()
    fsyncs(disk)
    equal(disk.get("fsync_count"), None)
    assert "fsync" not in read(PROBES) and device(disk).get("fsync") is None

    def ask_as_nobody():
        os.setuid(NOBODY["user"])
        refused(errno.EPERM, genl.Socket().call, genl.FSYNC_HOLD)

    in_child(ask_as_nobody)
    links = [genl.Socket(), genl.Socket()]
    for link in links * 2:
        link.call(genl.FSYNC_HOLD)
    later = NullDisk()
    for link in links:
        fsyncs(disk), fsyncs(later)
        link.socket.close()
    fsyncs(disk)
    equal((disk["fsync_count"], later["fsync_count"]), (2, 2))
    assert "fsync" not in read(PROBES)
    equal(disk["fsync_span_ns"], disk["fsync_span_ns"], "the span, once timing has stopped")


def start_fsyncs(fd, count):
    threads = [threading.Thread(target=os.fsync, args=(fd,)) for _ in range(count)]
    for thread in threads:
        thread.start()
    return threads


@scenario(ONE, exact_clock=True)
def a_hung_disk_and_a_user_leave_slots_for_others():
    """Of the 768 slots, one user on a disk gets a third in any cgroups, and the disk half."""
    def hang(uid, count, folder):
        def work():
            write(f"{folder}/cgroup.procs", 0)
            os.setuid(uid)
            for thread in start_fsyncs(fd, count):
                thread.join()

        caller = threading.Thread(target=in_child, args=(work,))
        caller.start()
        defer(caller.join)
        defer(rmmod, "rig_freeze")
        time.sleep(1)

    hung, healthy = NullDisk(memory_backed=1, cache_size=16), NullDisk()
    first, second = cgroup("first"), cgroup("second")
    write(f"{PARAMS}/fsync", 1)
    with direct(hung) as fd, scope():
        load_rig("freeze", f"path={hung.node}")
        hang(1001, 130, first), hang(1001, 130, second)
        equal(hung["fsync_untimed"], 260 - 256)
        hang(1002, 130, first)
        equal(hung["fsync_untimed"], 390 - 384, "with another user")
        fsyncs(healthy, 5)
        equal((healthy["fsync_count"], healthy["fsync_untimed"], hung["fsync_count"]), (5, 0, 0))
    equal(hung["fsync_count"], 384)


@scenario(ONE)
def btrfs_raid1_counts_on_the_member_that_it_is_named_after():
    write(f"{PARAMS}/fsync", 1)
    members = [NullDisk(memory_backed=1) for _ in range(2)]
    modprobe("crc32c")
    modprobe("btrfs")
    run("mkfs.btrfs", "-q", "-draid1", "-mraid1", *(disk.node for disk in members))
    defer(disks.unmount, "/mnt")
    for given in members:
        run("/boot/busybox", "mount", "-t", "btrfs", "-o",
            ",".join(f"device={disk.node}" for disk in members), given.node, "/mnt")
        for disk in members:
            disk["reset"] = 1
        sync_file("/mnt/file")
        shown = run("findmnt", "-no", "SOURCE", "/mnt").strip()
        equal({disk.node: disk["fsync_count"] for disk in members if disk["fsync_count"]},
              {shown: 1}, given.name)
        logged = re.findall(r"BTRFS info \(device (\w+)", run("/boot/busybox", "dmesg"))[-1]
        equal(f"/dev/{logged}", shown)
        disks.unmount("/mnt")


def aio_fsync(disk):
    """fio's libaio engine calls fsync() instead."""
    setup, destroy, submit = {"x86_64": (206, 207, 209), "aarch64": (0, 1, 2)}[os.uname().machine]
    syscall, context = ctypes.CDLL(None).syscall, ctypes.c_ulong()
    with direct(disk) as fd:
        iocb = ctypes.c_char_p(struct.pack("16xH2xI40x", 2, fd))  # IOCB_CMD_FSYNC
        equal(syscall(setup, 1, ctypes.byref(context)), 0)
        equal(syscall(submit, context, ctypes.c_long(1), ctypes.byref(iocb)), 1)
        equal(syscall(destroy, context), 0, "waiting for it")


@scenario(("5.10", "6.12"))
def a_caller_is_the_real_one_or_unknown():
    """AIO hands an fsync to a kworker. io_uring hands it to a thread of the caller."""
    def callers():
        listed = slow("--op", "fsync", disk.name)
        disk["reset"] = 1
        return {(io["pid"], io["uid"], io["comm"], io["cgroup"]) for io in listed}

    disk, unknown = NullDisk(memory_backed=1, cache_size=16), (None,) * 4
    write(f"{PARAMS}/fsync", 1)
    disk["fsync_threshold_ns"] = 0
    with inside(cgroup("caller")):
        aio_fsync(disk)
        equal(callers(), {unknown}, "AIO")
        load = fio(disk, ioengine="io_uring", rw="write", fsync=1, number_ios=4)
        equal(callers(), {(load.process.pid, 0, "fio", "/caller")})

    disk["by_process"], disk["read_threshold_ns"] = 1, 0
    load = fio(disk, ioengine="io_uring", force_async=1, number_ios=4)
    equal({io["pid"] for io in slow("--op", "read", disk.name)},
          {load.process.pid}, "reads by io_uring's workers")


@scenario(ONE)
def direct_dsync_overwrites_are_writes():
    """iomap gives such a write FUA, so it is durable once it has completed."""
    def overwrite(flags):
        fd = os.open("/mnt/file", os.O_WRONLY | os.O_DSYNC | flags)
        disk["reset"] = 1
        for i in range(20):
            os.pwrite(fd, block, 4096 * i)
        os.close(fd)
        return disk["write_count"], disk["fsync_count"]

    disk = NullDisk(size=320, memory_backed=1, cache_size=512)
    disks.mount_new(disk, kind="ext4" if disks.uses_iomap("ext4") else "xfs")
    block = mmap.mmap(-1, 4096)
    run("dd", "if=/dev/zero", "of=/mnt/file", "bs=4k", "count=20", "conv=fsync")
    write(f"{PARAMS}/fsync", 1)
    # On XFS, the first write may still find metadata to commit.
    overwrite(os.O_DIRECT)
    equal(overwrite(os.O_DIRECT), (20, 0))
    equal(overwrite(0)[1], 20, "through the page cache")


@scenario(KERNELS)
def unloading_while_calls_wait():
    disk = NullDisk(2000 * MS, memory_backed=1, cache_size=16, zeroed=False)
    write(f"{PARAMS}/fsync", 1)
    with direct(disk) as fd:
        threads = start_fsyncs(fd, 4)
        time.sleep(0.3)
        equal(disk["fsync_count"], 0, "calls that have returned")
        unload_iolat()
        assert not read(PROBES)
        for thread in threads:
            thread.join()
