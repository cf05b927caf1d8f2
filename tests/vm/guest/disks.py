# SPDX-License-Identifier: GPL-2.0
"""Disks to test on. Each is removed when the scenario ends."""

import errno
import os
from contextlib import contextmanager
from glob import glob

from guest.registry import Lacking, defer
from guest.system import equal, exists, is_linux, modprobe, read, rmmod, run, spawn, wait_for, write

OPS = ("read", "write", "flush", "discard")
NULLB = "/sys/kernel/config/nullb"


class Disk:
    def __init__(self, name):
        self.name = name
        self.node = f"/dev/{name}"
        self.sys = f"/sys/block/{name}"

    def numbers(self, file):
        return [int(word) for word in read(f"{self.sys}/iolat/{file}").split(" ")]

    def __getitem__(self, file):
        number, = self.numbers(file)
        return number

    def get(self, file):
        """Returns None while the figure is unknown."""
        try:
            return self[file]
        except OSError as error:
            equal(error.errno, errno.ENODATA, file)
            return None

    def __setitem__(self, file, value):
        write(f"{self.sys}/iolat/{file}", value)

    def debug(self, file):
        return [line.split() for line in
                read(f"/sys/kernel/debug/iolat/{self.name}/{file}").splitlines()]

    def memory(self):
        return {name: int(size) for name, size in self.debug("memory")}

    def tune(self, **settings):
        for file, value in settings.items():
            write(f"{self.sys}/queue/{file}", value)

    def counted(self):
        """Completions and bytes of each op, as iolat has them."""
        stats = {op: self.numbers(f"{op}_stat") for op in OPS}
        return {op: (stat[1] + stat[4], stat[2]) for op, stat in stats.items()}

    def diskstats(self):
        """The same, as the kernel has them. RHEL 8 does not count flushes."""
        line, = (line for line in map(str.split, read("/proc/diskstats").splitlines())
                 if line[2] == self.name)
        n = [int(word) for word in line[3:]]
        return {"read": (n[0], n[2] * 512), "write": (n[4], n[6] * 512),
                "discard": (n[11], n[13] * 512), **({"flush": (n[15], 0)} if n[15:] else {})}


def minus(after, before):
    return {op: tuple(a - b for a, b in zip(after[op], before[op])) for op in after}


def agree(ours, kernel, what=""):
    """Compare iolat's counts with all that the kernel has."""
    equal({op: ours[op] for op in kernel}, kernel, what)


@contextmanager
def same_as_diskstats(disk):
    """Yields a dict that afterwards holds what was counted."""
    ours, kernel, counted = disk.counted(), disk.diskstats(), {}
    yield counted
    counted.update(minus(disk.counted(), ours))
    agree(counted, minus(disk.diskstats(), kernel), disk.name)


class NullDisk(Disk):
    def __init__(self, latency_ns=0, name=None, zeroed=True, **settings):
        if not exists(NULLB):
            modprobe("null_blk", "nr_devices=0")
        if not exists(NULLB):
            run("/boot/busybox", "mount", "-t", "configfs", "configfs", "/sys/kernel/config")

        name = name or next(f"nullb{i}" for i in range(10000) if not exists(f"{NULLB}/nullb{i}"))
        self.config = f"{NULLB}/{name}"
        os.mkdir(self.config)
        defer(self.remove)
        timing = {"irqmode": 2, "completion_nsec": latency_ns} if latency_ns else {"irqmode": 0}
        for file, value in {"size": 256, **timing, **settings, "power": 1}.items():
            if not exists(f"{self.config}/{file}"):
                raise Lacking(f"null_blk's setting {file}")
            write(f"{self.config}/{file}", value)
        # Older kernels name the disk by its index, not by its folder.
        super().__init__(name if exists(f"/sys/block/{name}")
                         else "nullb" + read(f"{self.config}/index"))
        # The kernel has already read its partition table.
        if zeroed and exists(f"{self.sys}/iolat"):
            self["reset"] = 1

    def spoil(self, sectors):
        """I/O to the first sectors fails. Before 6.7, a range of over 512 was stored unsorted."""
        for start in range(0, sectors, 512):
            write(f"{self.config}/badblocks", f"+{start}-{min(start + 512, sectors) - 1}")

    def remove(self):
        if exists(self.config):
            os.rmdir(self.config)


def scsi_paths(count, *params):
    """One disk, seen through several adapters."""
    def find():
        paths = sorted(glob("/sys/bus/pseudo/drivers/scsi_debug/*/host*/*/*/block/*"))
        return len(paths) == count and paths

    modprobe("sd_mod")
    modprobe("scsi_debug", "dev_size_mb=64", "delay=0", "lbpu=1", f"add_host={count}", *params)
    defer(rmmod, "scsi_debug")
    return [settled(Disk(os.path.basename(path))) for path in wait_for(find, "sd")]


def scsi(*params):
    return scsi_paths(1, *params)[0]


def loop(megabytes=64):
    modprobe("loop")
    with open(f"/tmp/loop{len(glob('/tmp/loop*'))}", "wb") as image:
        image.truncate(megabytes << 20)
    defer(os.unlink, image.name)
    node = run("losetup", "-f", "--show", image.name).strip()
    defer(run, "losetup", "-d", node)
    return Disk(os.path.basename(node))


def nbd():
    modprobe("nbd", "nbds_max=1")
    defer(rmmod, "nbd")
    spawn("nbdkit", "--foreground", "--unix", "/tmp/nbd.sock", "memory", "64M")
    wait_for(lambda: exists("/tmp/nbd.sock"), "nbdkit")
    defer(os.unlink, "/tmp/nbd.sock")
    run("nbd-client", "-unix", "/tmp/nbd.sock", "/dev/nbd0")
    defer(run, "nbd-client", "-d", "/dev/nbd0")
    os.close(os.open("/dev/nbd0", os.O_RDONLY))
    return Disk("nbd0")


def virtio():
    modprobe("virtio_blk")
    return settled(Disk("vda"))


def nvme_with_serial(serial):
    modprobe("nvme")

    def find():
        return [Disk(os.path.basename(path)) for path in sorted(glob("/sys/block/nvme*"))
                if read(f"{path}/device/serial") == serial]
    return find


def nvme():
    disk, = wait_for(nvme_with_serial("PLAIN01"), "the NVMe namespace")
    return settled(disk)


def nvme_multipath():
    """The namespace, and its two paths."""
    find = nvme_with_serial("PAIR01")
    found = wait_for(lambda: len(find()) == 3 and find(), "the namespace and its paths")
    head, = (disk for disk in found if exists(disk.node))
    os.close(os.open(head.node, os.O_RDONLY))
    return head, [disk for disk in found if disk is not head]


def settled(disk):
    """Wait until the kernel has read a new disk's partition table."""
    wait_for(lambda: exists(disk.node) and disk.diskstats()["read"][0], f"{disk.name} to be read")
    os.close(os.open(disk.node, os.O_RDONLY))
    return disk


def uses_iomap(kind):
    """Whether that filesystem's direct I/O passes the tracepoint of iomap with its own extents."""
    return kind == "xfs" or kind == "ext4" and not is_linux("4.18")


def mount_new(disk, folder="/mnt", kind="ext4"):
    modprobe("crc32c")
    modprobe(kind)
    options = ["-F", "-Elazy_itable_init=0,lazy_journal_init=0"] if kind == "ext4" else ["-f"]
    run(f"mkfs.{kind}", "-q", *options, disk.node)
    os.makedirs(folder, exist_ok=True)
    run("/boot/busybox", "mount", "-t", kind, disk.node, folder)
    defer(unmount, folder)


def unmount(folder):
    if os.path.ismount(folder):
        run("/boot/busybox", "umount", folder)
