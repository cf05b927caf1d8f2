# SPDX-License-Identifier: GPL-2.0
"""The ways a request goes wrong, memory that is refused, and nonsense from userspace."""

import collections
import errno
import itertools
import os
import random
from contextlib import suppress

from guest import disks, garbage, genl
from guest.disks import NullDisk, same_as_diskstats
from guest.load import fio, reads
from guest.registry import ONE, SEED, defer, scenario
from guest.stacks import linear, member, raid
from guest.system import MS, equal, inject, needs, read, write

DEBUG = ("debug",)


def read_on(disk, count):
    for _ in range(count):
        with suppress(TimeoutError):
            reads(disk)


@scenario(DEBUG)
def requeues_and_timeouts():
    needs("BLK_DEV_NULL_BLK_FAULT_INJECTION")
    for fault, times in (("requeue", 100), ("timeout", 3)):
        disk = NullDisk(irqmode=1)
        disk.tune(io_timeout=200, nomerges=2)
        for file, value in (("verbose", 0), ("times", times), ("interval", 3),
                            ("probability", 100)):
            write(f"{disk.config}/{fault}_inject/{file}", value)
        with same_as_diskstats(disk) as counted:
            read_on(disk, 400)
        equal((counted["read"][0], read(f"{disk.config}/{fault}_inject/times")), (400, "0"))
        equal(disk["read_errors"], times * (fault == "timeout"))
        assert fault == "requeue" or disk["read_max_ns"] > 190 * MS


@scenario(DEBUG)
def polled():
    disk = NullDisk(poll_queues=1)
    equal(read(f"{disk.sys}/queue/io_poll"), "1")
    with same_as_diskstats(disk) as counted:
        fio(disk, ioengine="io_uring", hipri=1, number_ios=300)
    equal(counted["read"][0], 300)


@scenario(DEBUG)
def zoned():
    needs("BLK_DEV_ZONED")
    disk = NullDisk(zoned=1, zone_size=1, size=8, memory_backed=1)
    with same_as_diskstats(disk) as counted:
        fio(disk, zonemode="zbd", rw="write", bs="64k", iodepth=4, loops=2)
    equal(counted["write"][1], 16 << 20)


def write_and_verify(disk, kind):
    disk["by_cgroup"], disk["write_threshold_ns"] = 1, 0
    disks.mount_new(disk, kind=kind)
    load = fio(disk, {"filename": "/mnt/direct", "iodepth": 8},
               {"filename": "/mnt/buffered", "direct": 0, "ioengine": "psync", "fsync": 16},
               rw="randwrite", size="1M", verify="crc32c", norandommap=0, verify_state_save=0)
    equal(load.total("read")[1], 2 << 20)
    disks.unmount("/mnt")
    assert disk["write_bytes"] > 2 << 20 and not disk["write_untimed"]


@scenario(DEBUG)
def a_filesystem_on_a_stack_keeps_its_data():
    write_and_verify(linear(raid(1, member(), member())), "ext4")


def keeps_its_data(kind):
    disk = NullDisk(size=320, memory_backed=1, discard=1, cache_size=512)
    with same_as_diskstats(disk):
        write_and_verify(disk, kind)


@scenario(ONE)
def xfs_keeps_its_data():
    keeps_its_data("xfs")


@scenario(ONE)
def btrfs_keeps_its_data():
    keeps_its_data("btrfs")


def each_allocation_fails(action, then=lambda: None):
    """Fail its first allocation, then its second, until it needs no more. Returns the errnos."""
    nth = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
    outcomes = collections.Counter()
    for n in itertools.count(1):
        os.pwrite(nth, b"%d" % n, 0)
        try:
            action()
            outcomes[0] += 1
        except OSError as error:
            outcomes[error.errno] += 1
        finally:
            left = int(os.pread(nth, 20, 0))
            os.pwrite(nth, b"0", 0)
        then()
        if left:
            os.close(nth)
            assert outcomes[0] and outcomes.keys() <= {0, errno.ENOMEM, errno.ENOBUFS}, outcomes
            return outcomes


@scenario(DEBUG)
def each_allocation_of_a_request_fails():
    """Also those that sysfs and netlink make around the module's own: see starvation.py."""
    needs("FAILSLAB")
    inject("failslab", probability=0)
    volume = linear(NullDisk())
    volume["read_threshold_ns"] = 0
    reads(volume, 3)
    name, by = genl.attr(genl.A_NAME, volume.name), genl.attr(genl.A_BY, genl.u32(genl.BY_CLASS))
    for path in (f"{volume.sys}/iolat/read_stat", f"/sys/kernel/debug/iolat/{volume.name}/percpu"):
        assert each_allocation_fails(lambda: read(path))[errno.ENOMEM], path
    for file in ("by_offset", "reset"):
        assert each_allocation_fails(lambda: volume.__setitem__(file, 1))[errno.ENOMEM], file

    links = []
    for command, payload, flags in (
            (genl.DEV_GET, name, genl.ACK), (genl.DEV_GET, b"", genl.DUMP),
            (genl.OUTLIER_GET, name, genl.ACK), (genl.STUCK_GET, name, genl.ACK),
            (genl.BREAKDOWN_HOLD, name + by, genl.ACK), (genl.BREAKDOWN_GET, name + by, genl.DUMP)):
        # A socket that has missed a reply is of no more use.
        def renew():
            links[1:] = [genl.Socket()]
            links[-1].socket.settimeout(20)
        links[:1] = [genl.Socket()]
        renew()
        outcomes = each_allocation_fails(lambda: links[-1].call(command, payload, flags), renew)
        assert outcomes[errno.ENOMEM], command
    links.clear()
    reads(volume, 2)
    equal(volume["read_count"], 2)


@scenario(DEBUG)
def nonsense_is_refused():
    dice, link = random.Random(SEED), genl.Socket()
    defer(link.socket.close)
    target, bystander = linear(NullDisk()), NullDisk()
    reads(bystander, 3)
    messages = collections.Counter(garbage.send_message(dice, link, target.name)
                                   for _ in range(1500))
    writes = collections.Counter(garbage.write_file(dice, target) for _ in range(100))
    for codes in (messages, writes):
        assert codes[0] and codes[errno.EINVAL] and codes.keys() <= {0} | garbage.REFUSALS, codes
    equal((bystander["read_count"], bystander["read_threshold_ns"]), (3, 500 * MS))
    target["enabled"] = target["reset"] = 1
    reads(target, 2)
    equal(target["read_count"], 2)
