# SPDX-License-Identifier: GPL-2.0
"""I/O that has not completed."""

import errno
import subprocess
import threading
import time

from guest import disks, stacks
from guest.disks import NullDisk
from guest.load import Fio, background, fsyncs, read_in_background, reads
from guest.registry import NEWER, ONE, STOCK, defer, scenario
from guest.stacks import delay, dmsetup, linear
from guest.system import (MS, REQUEST_SCAN, cgroup, equal, inside, load_iolat, near, needs,
                          needs_no, read, refused, spawn, wait_for, write)
from guest.tool import assert_inflight, iolat, report, slow


def stuck_then_one_outlier(disk):
    """The disk takes 4 s for an I/O."""
    disk["reset"] = 1
    equal([disk[name] for name in ("inflight", "stuck", "oldest_ns", "stale")], [0] * 4)
    with inside(cgroup("victim")):
        started = time.monotonic()
        reader = read_in_background(disk, 8192, 5 << 20)
        wait_for(lambda: disk["stuck"], "it to be stuck")
        assert 1 < time.monotonic() - started < 3
        equal((disk["inflight"], disk["stuck"], disk["read_count"]), (1, 1, 0))
        assert 1000 * MS < disk["oldest_ns"] < 4000 * MS
        listed, = slow("--stuck", disk.name)
        equal((listed["op"], listed["sector"], listed["bytes"]), ("read", 10240, 8192))
        assert ": 1 stuck, the oldest for " in iolat()
        reader.join()

    outlier, = slow(disk.name)
    equal([outlier[key] for key in ("op", "sector", "bytes", "cgroup", "error", "dropped")],
          ["read", 10240, 8192, "/victim", 0, 0])
    near(outlier["total_ns"], 4000 * MS, 0.1)
    equal((disk["read_outliers"], disk["read_max_ns"]), (1, outlier["total_ns"]))
    wait_for(lambda: not disk["inflight"], "it to be gone", 2)


@scenario(NEWER)
def request_that_takes_seconds():
    needs(REQUEST_SCAN)
    stuck_then_one_outlier(NullDisk(4000 * MS))


@scenario(STOCK)
def bio_held_in_dm_delay():
    stuck_then_one_outlier(delay(NullDisk(), 4000))


@scenario(("5.10",))
def requests_are_unknown_not_zero():
    needs_no(REQUEST_SCAN)
    disk = NullDisk()
    refused(errno.ENODATA, disk.__getitem__, "inflight")
    equal(report(disk.name)[disk.name]["stuck"], None)


@scenario(NEWER)
def flush_that_hangs():
    needs(REQUEST_SCAN)
    disk = NullDisk(2000 * MS, memory_backed=1, cache_size=512)
    iolat("threshold", "--stuck", disk.name, "100ms")
    syncer = threading.Thread(target=fsyncs, args=(disk,))
    syncer.start()
    defer(syncer.join)
    wait_for(lambda: disk["stuck"], "the flush to be stuck")
    equal([io["op"] for io in slow("--stuck")], ["flush"])


@scenario(ONE)
def many_on_a_suspended_volume():
    volume = linear(NullDisk())
    volume["stuck_threshold_ns"] = 200 * MS
    dmsetup("suspend", volume.label)
    readers = [read_in_background(volume, offset=i << 12) for i in range(20)]
    defer(dmsetup, "resume", volume.label)
    wait_for(lambda: volume["stuck"] == len(readers), "all to be stuck")
    equal(iolat("-qH").split("\t")[:3], [volume.label, "20", "20"])
    ages = [io["total_ns"] for io in slow("--stuck")]
    equal((len(ages), ages), (16, sorted(ages, reverse=True)))


@scenario(STOCK, exact_clock=True, load=False)
def volume_that_was_suspended_before_counting_began():
    def switch_off_and_on():
        volume["enabled"] = 0
        volume["enabled"] = 1

    volume = linear(NullDisk())
    defer(dmsetup, "resume", volume.label)
    for begin in (load_iolat, switch_off_and_on):
        dmsetup("suspend", volume.label)
        reader = threading.Thread(target=reads, args=(volume,))
        reader.start()
        time.sleep(0.1)
        begin()
        assert_inflight(volume, None)
        dmsetup("resume", volume.label)
        reader.join()
        time.sleep(0.2)
        assert_inflight(volume, 0)


@scenario(ONE, exact_clock=True, load=False)
def a_volume_that_hangs_leaves_room_for_the_others():
    load_iolat("max_bios=16")
    hung, other = linear(NullDisk()), delay(NullDisk(), 3000)
    reads(hung)
    hung["stuck_threshold_ns"] = 3600000 * MS
    dmsetup("suspend", hung.label)
    load = Fio(hung, iodepth=400, number_ios=400)
    defer(dmsetup, "resume", hung.label)
    wait_for(lambda: hung["read_untimed"] >= 400 - 23, "the table to be full")

    readers = [read_in_background(other) for _ in range(3)]
    time.sleep(2)
    equal((other["inflight"], other["stuck"], hung.get("inflight")), (3, 3, None))
    for reader in readers:
        reader.join()
    equal((other["read_count"], other["read_untimed"]), (3, 0))
    dmsetup("resume", hung.label)
    load.wait()
    equal(hung["read_count"] + hung["read_untimed"], 401)
    wait_for(lambda: hung.get("inflight") == 0, "a known 0", 1)


@scenario(ONE)
def disks_that_share_tags():
    needs(REQUEST_SCAN)
    busy, idle = (NullDisk(1000 * MS, shared_tags=1, shared_tag_bitmap=1, submit_queues=2)
                  for _ in "ab")
    read_in_background(busy)
    wait_for(lambda: busy["inflight"], "the read")
    equal((busy["inflight"], idle["inflight"]), (1, 0))


@scenario(("6.1", "6.12"), exact_clock=True)
def healthy_stack_never_shows_one():
    needs(REQUEST_SCAN)
    members = [NullDisk(20 * MS, memory_backed=1, cache_size=512) for _ in range(2)]
    array = stacks.raid(0, *members, metadata=False)
    # On 6.1 its bios are then passed down, and have no completion event.
    array.tune(iostats=0)
    volume = linear(array)
    background(volume, {"rw": "randrw", "bs": "100k", "iodepth": 2},
               {"rw": "randwrite", "fsync": 1})
    layers, seen = (volume, array, *members), set()
    for _ in range(240):
        time.sleep(0.25)
        equal([disk["stuck"] for disk in layers], [0] * 4)
        seen |= {disk for disk in layers if disk["inflight"]}
    equal(seen, set(layers))


@scenario(("debug",), cpus=2)
def scanning_survives_changes():
    needs(REQUEST_SCAN)
    scanner = spawn("iolat", "-q", "0.1", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    # The change waits for the stuck request, which stays in sight meanwhile.
    disk = NullDisk(4000 * MS)
    read_in_background(disk)
    wait_for(lambda: disk["inflight"], "the read")
    changer = threading.Thread(target=write, args=(f"{disk.config}/submit_queues", 2))
    changer.start()
    wait_for(lambda: disk["stuck"], "it to be stuck")
    equal((disk["stale"], changer.is_alive()), (0, True))
    changer.join()

    busy, nvme = NullDisk(5 * MS), disks.nvme()
    load = Fio(busy, {}, {"filename": nvme.node}, iodepth=8, time_based=1, runtime=1000,
               continue_on_error="all")
    wait_for(lambda: busy["inflight"], "fio to start", 150)
    for queues, scheduler in ((2, "mq-deadline"), (1, "none")):
        write(f"{busy.config}/submit_queues", queues)
        busy.tune(scheduler=scheduler, nr_requests=32)
        write(f"{nvme.sys}/device/reset_controller", 1)
        wait_for(lambda: busy.get("inflight"), "the load to go on")
    busy.remove()
    load.process.kill()
    equal((read(f"{nvme.sys}/device/state"), scanner.poll()), ("live", None))
