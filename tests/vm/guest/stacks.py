# SPDX-License-Identifier: GPL-2.0
"""Device-mapper and md devices. Each is removed when the scenario ends."""

import itertools
import os
from glob import glob

from guest.disks import Disk, NullDisk
from guest.registry import defer
from guest.system import attempt, exists, load_rig, modprobe, read, run, wait_for, write

SECTORS = 24 << 11
numbers = itertools.count()


def member(**settings):
    """
    A disk that keeps its data and has a write cache. The cache never fills, as
    null_blk can spin forever when a write and a flush both make room in it.
    """
    return NullDisk(size=40, memory_backed=1, discard=1, cache_size=64, **settings)


def dmsetup(*args):
    return run("dmsetup", "--noudevsync", "--manglename", "none", *args)


class Mapped(Disk):
    def __init__(self, table, label=None, modules=(), sectors=SECTORS):
        for module in ("dm_mod", *modules):
            modprobe(module)
        self.label = label or f"{table.split()[0]}{next(numbers)}"
        self.table = f"0 {sectors} {table}"
        dmsetup("create", self.label, "--table", self.table)
        path, = (path for path in glob("/sys/block/dm-*") if read(f"{path}/dm/name") == self.label)
        super().__init__(os.path.basename(path))
        defer(self.remove)

    def remove(self):
        if exists(self.sys):
            dmsetup("remove", "--retry", self.label)


def linear(below, label=None):
    return Mapped(f"linear {below.node} 0", label)


def striped(a, b):
    return Mapped(f"striped 2 128 {a.node} 0 {b.node} 0")


def crypt(below):
    return Mapped(f"crypt aes-xts-plain64 {'0123456789abcdef' * 2}{'f' * 32} 0 {below.node} 0",
                  modules=["dm_crypt"])


def delay(below, ms, label=None):
    return Mapped(f"delay {below.node} 0 {ms}", label, ["dm_delay"], int(read(f"{below.sys}/size")))


def thin(metadata, data):
    modprobe("crc32c")
    pool = Mapped(f"thin-pool {metadata.node} {data.node} 128 0", modules=["dm_thin_pool"])
    dmsetup("message", pool.label, 0, "create_thin 0")
    return Mapped(f"thin {pool.node} 0")


def cache(metadata, fast, origin):
    modprobe("crc32c")
    return Mapped(f"cache {metadata.node} {fast.node} {origin.node} 128 1 writeback smq 0",
                  modules=["dm_cache", "dm_cache_smq"])


def snapshot(origin, changes):
    return Mapped(f"snapshot {origin.node} {changes.node} P 8", modules=["dm_snapshot"])


def integrity(below):
    """It has no checksums of its own, so blocks that were never written can be read."""
    return Mapped(f"integrity {below.node} 0 4 J 0", modules=["dm_integrity"])


def dm_raid1(a, b):
    modprobe("crc32c")
    return Mapped(f"raid raid1 2 0 nosync 2 - {a.node} - {b.node}", modules=["dm_raid", "raid1"])


def multipath(*paths, features="0"):
    listed = " ".join(f"{path.node} 1" for path in paths)
    return Mapped(f"multipath {features} 0 1 1 round-robin 0 {len(paths)} 1 {listed}",
                  modules=["dm_round_robin"])


class Array(Disk):
    def remove(self):
        if exists(f"{self.sys}/md/rd0"):
            wait_for(lambda: not attempt("mdadm", "--stop", self.node).returncode, "md to stop")


def raid(level, *members, metadata=True):
    """Without metadata, the members need not keep their data."""
    modprobe("crc32c")
    modprobe({5: "raid456", 6: "raid456"}.get(level, f"raid{level}"))
    array = Array(next(f"md{i}" for i in range(100) if not exists(f"/sys/block/md{i}")))
    run("mdadm", *(["--create", "--run"] if metadata else ["--build"]), array.node,
        "--assume-clean", f"--level={level}",
        f"--raid-devices={len(members)}", *([] if level == 1 else ["--chunk=64"]),
        *(disk.node for disk in members), env={**os.environ, "MDADM_NO_UDEV": "1"})
    defer(array.remove)
    # The first open reads the partition table.
    os.close(os.open(array.node, os.O_RDONLY))
    return array


class Bcache(Disk):
    """It starts with its cache detached."""

    def __init__(self, backing, fast):
        modprobe("bcache")
        run("make-bcache", "--wipe-bcache", "-B", backing.node)
        run("make-bcache", "--wipe-bcache", "--bucket", "64k", "-C", fast.node)
        for disk in (backing, fast):
            write("/sys/fs/bcache/register", disk.node)
        cache_set, device = f"{fast.sys}/bcache/set", f"{backing.sys}/bcache/dev"
        # With CONFIG_BCACHE_ASYNC_REGISTRATION, which Ubuntu sets, a worker makes these links.
        wait_for(lambda: exists(cache_set) and exists(device), "bcache to start")
        self.cache_set = os.path.realpath(cache_set)
        super().__init__(os.path.basename(os.path.realpath(device)))
        defer(wait_for, lambda: not any(exists(f"{disk.sys}/bcache") for disk in (backing, fast)),
              "bcache to stop")
        defer(write, f"{self.cache_set}/stop", 1)
        defer(write, f"{backing.sys}/bcache/stop", 1)

    def attach(self):
        write(f"{self.sys}/bcache/attach", os.path.basename(self.cache_set))


class RigDisk(Disk):
    """The disk of rig_disk.c, which also lists the modes."""

    def __init__(self, mode, *lower):
        fds = [os.open(disk.node, os.O_RDWR) for disk in lower]
        for fd in fds:
            defer(os.close, fd)
        load_rig("disk")
        super().__init__("rig0")
        if fds:
            write("/sys/module/rig_disk/parameters/lower", f"{fds[0]} {fds[-1]}")
        self.behave(mode)

    def behave(self, mode):
        write("/sys/module/rig_disk/parameters/mode", mode)


def pending_bios():
    return int(read("/sys/kernel/debug/iolat/pending_bios"))
