# SPDX-License-Identifier: GPL-2.0
"""Devices without requests count each I/O once, as submitted. The oracle is fio."""

import errno
import fcntl
import os
import struct
import time

from guest import disks, stacks
from guest.disks import OPS, Disk, NullDisk, minus
from guest.load import background, direct, discards, fio, reads
from guest.registry import ONE, STOCK, defer, scenario
from guest.stacks import delay, dmsetup, linear, member, pending_bios, raid
from guest.system import (MS, attached, equal, exists, load_iolat, modprobe, near, read, refused,
                          rmmod, wait_for, write)
from guest.tool import iolat, report, report_lines

BLKZEROOUT = 0x127f
JOBS = ({"rw": "randrw", "iodepth": 32, "number_ios": 100},
        {"rw": "randrw", "bs": "300k", "blockalign": "4k", "iodepth": 8, "number_ios": 16},
        {"rw": "randwrite", "fsync": 2, "iodepth": 4, "number_ios": 20})


def same_as_fio(*tops):
    for iostats in (1, 0):
        for top in tops:
            top.tune(iostats=iostats)
        before = [top.counted() for top in tops]
        load = fio(tops[0], *({**job, "filename": top.node} for top in tops for job in JOBS),
                   size="16M")
        wait_for(lambda: not pending_bios(), "the table to be empty")
        for top, earlier in zip(tops, before):
            # The block layer ends a flush at once if there is no cache to flush.
            cached = read(f"{top.sys}/queue/write_cache") == "write back"
            assert load.syncs(top)
            equal(minus(top.counted(), earlier),
                  {"read": load.total("read", top), "write": load.total("write", top),
                   "flush": (load.syncs(top) * cached, 0), "discard": (0, 0)},
                  f"{top.name} with iostats={iostats}")
            equal([top[f"{op}_untimed"] for op in OPS], [0] * 4, f"untimed on {top.name}")
    for top in tops:
        top.tune(iostats=1)


@scenario(STOCK, cpus=2)
def device_mapper():
    same_as_fio(linear(member()), stacks.striped(member(), member()), stacks.crypt(member()),
                stacks.thin(member(), member()), linear(delay(member(), 2)))


@scenario(STOCK)
def md():
    same_as_fio(*(raid(level, *(member() for _ in range(count)))
                  for level, count in ((0, 2), (1, 2), (5, 4), (10, 4))))


@scenario(STOCK)
def raid6_and_more_targets():
    same_as_fio(raid(6, *(member() for _ in range(4))), stacks.cache(member(), member(), member()),
                stacks.snapshot(member(), member()), stacks.integrity(member()),
                stacks.dm_raid1(member(), member()))


@scenario(STOCK)
def in_memory():
    modprobe("zram")
    defer(rmmod, "zram")
    write("/sys/block/zram0/disksize", "32M")
    modprobe("brd", "rd_nr=1", "rd_size=32768")
    defer(rmmod, "brd")
    same_as_fio(Disk("zram0"), Disk("ram0"))


@scenario(STOCK)
def stripes_on_other_stacks():
    """Older kernels pass raid0's own bios through whatever lies below."""
    head, _ = disks.nvme_multipath()
    over_nvme = stacks.raid(0, head, disks.nvme(), metadata=False)
    volumes = linear(member()), linear(member())
    over_dm = raid(0, *volumes)
    same_as_fio(over_nvme, over_dm)

    over_dm.tune(iostats=0)
    iolat("reset", "--all")
    reads(over_dm, 4, 128 << 10)
    equal([volume.counted()["read"] for volume in volumes], [(4, 256 << 10)] * 2)


@scenario(STOCK)
def bios_chained_by_their_sender():
    """Zeroing a disk that cannot do so itself is a chain of 1 MiB writes, or 2 MiB on RHEL 8."""
    expected = (2 if os.uname().release.startswith("4.18.") else 4, 4 << 20)
    volume = linear(NullDisk())
    with direct(volume) as fd:
        fcntl.ioctl(fd, BLKZEROOUT, struct.pack("QQ", 0, 4 << 20))
    equal(volume.counted()["write"], expected)
    wait_for(lambda: not pending_bios(), "the table to be empty")
    equal(volume.counted()["write"], expected)


@scenario(STOCK)
def total_time_only():
    volume = linear(member(), "my--vg-my--lv")
    discards(volume, 3)
    reads(volume, 2)
    equal(volume.counted()["discard"], (3, 3 * 4096))
    equal([name for name in os.listdir(f"{volume.sys}/iolat") if "disk" in name or "queue" in name],
          [])
    for name in ("my-vg/my-lv", "/dev/my-vg/my-lv", "/dev/mapper/my--vg-my--lv", volume.name):
        shown = report(name)[volume.label]
        equal((shown["device"], shown["read"]["count"]), (volume.name, 2))
        equal({"total", "disk", "queue"} & shown["read"].keys(), {"total"})
    equal(iolat("-lH", "--op", "read", volume.name).split("\t")[6:8], ["-", "-"])


@scenario(STOCK)
def errors_are_counted():
    broken = stacks.Mapped("error")
    refused(errno.EIO, reads, broken)
    equal((broken["read_count"], broken["read_errors"]), (1, 1))


@scenario(STOCK, exact_clock=True)
def waits_for_the_slowest_piece():
    """Each read is split over both members, and either may hold its last piece."""
    array = stacks.raid(0, NullDisk(MS), NullDisk(20 * MS), metadata=False)
    for iostats in (1, 0):
        array.tune(iostats=iostats)
        for offset in (0, 64 << 10):
            array["reset"] = 1
            reads(array, 10, 128 << 10, offset)
            equal(array["read_count"], 10)
            near(array["read_total_sum_ns"], 200 * MS, 0.01, f"iostats={iostats} at {offset}")


@scenario(STOCK, exact_clock=True)
def waits_for_the_slowest_piece_of_a_huge_discard():
    """After its first piece, more bytes are left than a signed 32-bit number holds."""
    array = stacks.raid(0, *(NullDisk(ms * MS, size=1024, blocksize=4096, memory_backed=1,
                                      discard=1) for ms in (1, 1, 1, 2000)), metadata=False)
    array.tune(iostats=0)
    discards(array, 1, 7 << 29)
    equal(array.counted()["discard"], (1, 7 << 29))
    near(array["discard_total_sum_ns"], 2000 * MS, 0.05, "the discard")


@scenario(ONE)
def tree_points_at_the_slow_member():
    good, under = member(), member()
    slow = delay(under, 40, "slowleg")
    array = raid(1, good, slow)
    volume = linear(array, "vg0-data")
    iolat("reset", "--all")
    fio(volume, rw="randwrite", iodepth=8, number_ios=200)

    lines = report_lines("-v", "--op", "write", "vg0/data")
    equal([line[:line.index(" write")].rstrip() for line in lines[3:8]],
          ["vg0-data", f"  {array.name}", f"    {good.name}", "    slowleg", f"      {under.name}"])
    remark, = lines[8:]
    assert remark.startswith("slowleg: a write takes "), remark
    assert "\n    slowleg " in iolat("-vw", "vg0/data")
    equal(report("--sum")["sum"]["write"]["count"], 200)
    equal(report("--sum", volume.name, under.name)["sum"]["write"]["count"], 200)


@scenario(STOCK, load=False)
def full_table_counts_as_untimed():
    load_iolat("max_bios=16")
    slow = delay(NullDisk(), 200)
    load = fio(slow, iodepth=64, number_ios=128)
    equal(slow.counted()["read"], load.total("read"))
    assert slow["read_count"] >= 16 and slow["read_untimed"] >= 40
    equal(pending_bios(), 0)


@scenario(ONE, exact_clock=True)
def lost_completions_give_no_false_latency():
    disk, other = stacks.RigDisk("lose"), linear(NullDisk())
    other["enabled"] = 0
    reads(disk, 99)
    # Those bios were on this thread's stack. No later one has the address of an asynchronous read.
    fio(disk, number_ios=1)
    time.sleep(2)
    refused(errno.ENODATA, disk.__getitem__, "stuck")
    # Later bios get the addresses of the lost ones.
    disk.behave("end")
    reads(other, 5)
    reads(disk, 5)
    assert pending_bios()
    wait_for(lambda: not pending_bios(), "the sweep")
    equal((disk["read_count"], disk["read_untimed"]), (5, 100))
    assert disk["read_max_ns"] < MS


@scenario(STOCK)
def bio_hooks_only_while_needed():
    def hooked():
        return [attached(f"block_bio_{event}") for event in ("queue", "complete")]

    head, _ = disks.nvme_multipath()
    iolat("disable", "--all")
    head["enabled"] = 1
    equal(hooked(), [True, False])
    head["enabled"] = 0
    disk = NullDisk()
    equal(hooked(), [False, False])
    volume = linear(disk)
    equal(hooked(), [True, True])
    volume["enabled"] = 0
    equal(hooked(), [False, False])
    volume["enabled"] = 1
    volume.remove()
    equal(hooked(), [False, False])


@scenario(("debug",), cpus=2)
def stacks_change_under_load():
    array = raid(1, member(), delay(member(), 5))
    volume = linear(array)
    load = background(volume, {"rw": "randrw", "iodepth": 16}, {"rw": "randwrite", "fsync": 1})
    for table in (volume.table.replace(" 0", " 8"), volume.table):
        dmsetup("reload", volume.label, "--table", table)
        dmsetup("suspend", volume.label)
        array["enabled"] = 0
        dmsetup("resume", volume.label)
        array["enabled"] = 1
        array["reset"] = 1

    doomed_array = raid(0, member(), member())
    doomed = linear(doomed_array)
    victim = background(doomed, iodepth=16)
    dmsetup("remove", "--force", "--deferred", doomed.label)
    victim.process.wait()
    wait_for(lambda: not exists(doomed.sys), "the volume to go")
    doomed_array.remove()

    load.stop()
    for op in ("read", "write"):
        equal(volume.counted()[op], load.total(op), op)
    wait_for(lambda: not pending_bios(), "the table to be empty")
