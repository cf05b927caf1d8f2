# SPDX-License-Identifier: GPL-2.0
"""Every request counts once, under the right op. The oracles are diskstats and fio."""

import errno
import os
import time
from glob import glob

from guest import disks
from guest.disks import OPS, NullDisk, same_as_diskstats
from guest.load import background, direct, discards, fio, fsyncs, reads, writes
from guest.registry import ONE, STOCK, defer, scenario
from guest.system import equal, exists, modprobe, read, refused, rmmod, run, write
from guest.tool import report


def mixed_load(disk):
    with same_as_diskstats(disk) as counted:
        fio(disk,
            {"rw": "randrw", "bsrange": "512-256k", "iodepth": 16},
            {"rw": "write", "iodepth": 16, "iodepth_batch": 8},
            {"rw": "randwrite", "sync": 1, "iodepth": 4},
            {"rw": "randwrite", "fsync": 2, "ioengine": "psync"},
            {"rw": "read", "bs": "4M", "number_ios": 3},
            size="16M", number_ios=120)
        discards(disk, 10, 1 << 20)
    assert all(counted[op][0] for op in ("read", "write", "discard")), counted
    equal(bool(counted["flush"][0]), read(f"{disk.sys}/queue/write_cache") == "write back")


@scenario(STOCK)
def virtio():
    mixed_load(disks.virtio())


@scenario(STOCK)
def nvme():
    mixed_load(disks.nvme())


@scenario()
def scsi():
    mixed_load(disks.scsi())


@scenario(STOCK)
def loop():
    mixed_load(disks.loop())


@scenario(STOCK)
def nbd():
    mixed_load(disks.nbd())


@scenario(cpus=2)
def null_blk():
    mixed_load(NullDisk(memory_backed=1, discard=1, cache_size=512))


@scenario(STOCK)
def new_disk_from_its_first_io():
    disk = disks.scsi("num_parts=2")
    assert exists(f"{disk.sys}/{disk.name}1") and not exists(f"{disk.sys}/{disk.name}1/iolat")
    disks.agree(disk.counted(), disk.diskstats())


@scenario()
def syncs_on_a_cache_without_fua():
    disk = disks.virtio()
    equal((read(f"{disk.sys}/queue/write_cache"), read(f"{disk.sys}/queue/fua")),
          ("write back", "0"))
    with same_as_diskstats(disk) as counted:
        fsyncs(disk, 20)
    equal((counted["write"], counted["flush"]), ((20, 0), (20, 0)))
    equal(sum(disk.numbers("write_disk_hist")), 0, "an empty write is never issued")

    with same_as_diskstats(disk) as counted:
        writes(disk, 20, 8192, flags=os.O_SYNC)
    equal(counted["write"][1], 20 * 8192)
    equal(disk.numbers("write_size_hist"), [0] * 4 + [20] + [0] * 12)


@scenario()
def journal_commits():
    """A commit has a flush before its data and, without FUA, one after."""
    disk = disks.loop()
    with same_as_diskstats(disk) as counted:
        disks.mount_new(disk)
        with open("/mnt/file", "wb", buffering=0) as file:
            for _ in range(20):
                file.write(bytes(5000))
                os.fsync(file.fileno())
        disks.unmount("/mnt")
    assert counted["flush"][0] >= 40, counted


@scenario()
def medium_error_within_a_read():
    disk = disks.scsi("opts=2")
    bad = 0x1234 * 512 & ~4095
    disk["reset"] = 1
    with same_as_diskstats(disk) as counted:
        refused(errno.ENODATA, reads, disk, 1, 128 << 10, bad - (64 << 10))
    equal(counted["read"], (1, 128 << 10))
    equal(disk["read_errors"], 1)
    equal(disk.numbers("read_size_hist")[8], 1, "its size is that of the whole read")


@scenario(STOCK)
def passthrough_is_left_out():
    disk = disks.scsi()
    before, names = disk.counted(), set(report("list"))
    run("sg_turs", "-n", 50, disk.node)
    run("sg_dd", f"if={disk.node}", "of=/dev/null", "blk_sgio=1", "bs=512", "count=64")
    for scan in glob("/sys/class/scsi_host/*/scan"):
        write(scan, "- - -")
    equal(disk.counted(), before)
    equal(set(report("list")), names)


@scenario()
def each_op_alone():
    disk = disks.virtio()
    nothing = dict.fromkeys(OPS, (0, 0))
    for make, expected in ((reads, {"read": (7, 28672)}), (writes, {"write": (7, 28672)}),
                           (discards, {"discard": (7, 28672)}),
                           # diskstats counts the empty write that asks for a flush.
                           (fsyncs, {"flush": (7, 0), "write": (7, 0)})):
        with direct(disk):
            disk["reset"] = 1
            make(disk, 7)
            equal(disk.counted(), nothing | expected, make.__name__)


@scenario(cpus=2)
def queue_settings_toggled_under_load():
    modprobe("kyber-iosched")
    disk = NullDisk(200000)
    disk.tune(nomerges=2)
    load = background(disk, rw="randrw", iodepth=8)
    for setting, value in 2 * (
            ("scheduler", "none"), ("wbt_lat_usec", 0), ("iostats", 0), ("scheduler", "kyber"),
            ("scheduler", "none"), ("wbt_lat_usec", 2000), ("iostats", 1),
            ("scheduler", "mq-deadline")):
        disk.tune(**{setting: value})
        time.sleep(0.05)
    load.stop()
    for op in ("read", "write"):
        equal(disk.counted()[op], load.total(op), op)
        slowest = load.jobs[0][op]["lat_ns"]["max"]
        assert disk[f"{op}_max_ns"] <= 1.1 * slowest


@scenario(STOCK, cpus=2)
def two_cpus_flat_out():
    disk = NullDisk(submit_queues=2)
    disk.tune(nomerges=2)
    load = fio(disk, {"cpus_allowed": 0}, {"cpus_allowed": 1}, ioengine="psync", time_based=1,
               runtime=2)
    equal(disk.counted()["read"], load.total("read"))
    split = {where: int(count) for op, where, count in disk.debug("percpu")[1:] if op == "read"}
    equal(sorted(split), ["cpu0", "cpu1", "shared"])
    equal(sum(split.values()), load.total("read")[0])


@scenario(ONE)
def beyond_the_first_queue_ids():
    """The module finds the first 256 queues in an array of their own."""
    modprobe("brd", "rd_nr=256", "rd_size=16")
    defer(rmmod, "brd")
    # The second disk gets the id that the first has left.
    for _ in range(2):
        disk = NullDisk()
        with same_as_diskstats(disk) as counted:
            reads(disk, 600)
        equal(counted["read"], (600, 600 * 4096))
        disk.remove()
