# SPDX-License-Identifier: GPL-2.0
"""While an application waits, iolat says "stuck" or "unknown", and never 0."""

import errno
import time

from guest import disks, stacks
from guest.disks import NullDisk
from guest.fabrics import nvme_tcp
from guest.load import Fio, background, read_in_background, reads
from guest.registry import NEWER, ONE, defer, scenario
from guest.stacks import RigDisk, dmsetup, linear
from guest.system import (MS, REQUEST_SCAN, equal, load_iolat, load_rig, near, needs, read, refused,
                          rmmod, wait_for, write)
from guest.tool import iolat, report, slow


def start_reads(disk, count):
    return [read_in_background(disk, offset=(i + 1) << 20) for i in range(count)]


def stuck_or_none(disk):
    return report(disk.name).popitem()[1]["stuck"]


def map_with_no_path():
    """Returns the map, and a function that gives it a path again."""
    paths = disks.scsi_paths(2)
    top = stacks.multipath(*paths, features="1 queue_if_no_path")
    for path in paths:
        dmsetup("message", top.label, 0, f"fail_path {path.node}")
    return top, lambda: dmsetup("message", top.label, 0, f"reinstate_path {paths[0].node}")


@scenario((*NEWER, "debug"))
def multipath_map_with_no_path():
    needs(REQUEST_SCAN)
    top, restore = map_with_no_path()
    top["stuck_threshold_ns"] = 300 * MS
    readers = start_reads(top, 4)
    defer(restore)
    wait_for(lambda: top.get("stuck") == 4, "the reads to be stuck")
    # The map keeps trying them, and they stay stuck throughout.
    for _ in range(5):
        time.sleep(0.11)
        equal((top["inflight"], top["stuck"]), (4, 4))
    equal(sorted(io["sector"] for io in slow("--stuck")), [2048, 4096, 6144, 8192])
    assert f'iolat_stuck{{device="{top.name}"}} 4\n' in iolat("export", "prometheus")

    restore()
    for reader in readers:
        reader.join()
    wait_for(lambda: top.get("inflight") == 0, "them to be gone", 2)


@scenario(NEWER)
def requeued_with_iostats_off():
    """Such a request has no time of creation, unless the kernel needs one for itself."""
    needs(REQUEST_SCAN)
    top, restore = map_with_no_path()
    top.tune(iostats=0, scheduler="none")
    top["stuck_threshold_ns"] = 300 * MS
    start_reads(top, 2)
    defer(restore)
    time.sleep(1)
    assert stuck_or_none(top) in (2, None)


@scenario(NEWER, exact_clock=True)
def stalled_scheduler():
    """The disk takes one request at a time, and the others wait in the scheduler."""
    needs(REQUEST_SCAN)
    disk = NullDisk(5000 * MS, hw_queue_depth=1, zeroed=False)
    for scheduler in ("mq-deadline", "kyber", "bfq"):
        disk.tune(scheduler=scheduler, nr_requests=64, nomerges=2)
        readers = start_reads(disk, 6)
        wait_for(lambda: disk.get("stuck") == 6, f"the reads to be stuck under {scheduler}")
        equal(disk["inflight"], 6)
        equal(sum(io["disk_ns"] is None for io in slow("--stuck")), 5)
        for reader in readers:
            reader.join()


@scenario(NEWER, exact_clock=True)
def waiting_requests_have_their_own_age():
    """Batches reserve requests that still hold the stamps of a use long ago."""
    needs(REQUEST_SCAN)
    disk = NullDisk(2 * MS, hw_queue_depth=4)
    disk.tune(scheduler="mq-deadline", nr_requests=128, nomerges=2)
    Fio(disk, iodepth=128, number_ios=256).wait()
    time.sleep(30)
    background(disk, iodepth=16, iodepth_batch_submit=16, iodepth_batch_complete_min=16)
    for _ in range(10):
        time.sleep(0.11)
        assert disk["inflight"] <= 16 and disk["oldest_ns"] < 20 * MS


@scenario(NEWER)
def blocked_scsi_device():
    """A transport blocks its disks while a link is down, and the driver refuses all requests."""
    needs(REQUEST_SCAN)
    disk = disks.scsi()
    disk["stuck_threshold_ns"] = 200 * MS
    driver = "/sys/bus/pseudo/drivers/scsi_debug"
    write(f"{driver}/opts", 0x8000)
    write(f"{driver}/every_nth", 1)
    start_reads(disk, 3)
    defer(write, f"{driver}/opts", 0)
    wait_for(lambda: disk.get("stuck") == 3, "the reads to be stuck")


@scenario(NEWER)
def nvme_reset():
    needs(REQUEST_SCAN)
    disk, (path,) = nvme_tcp(1, multipath=False)
    disk["stuck_threshold_ns"] = 200 * MS
    path.take_away()
    start_reads(disk, 3)
    defer(path.offer)
    wait_for(lambda: disk.get("stuck") == 3, "the reads to be stuck")
    path.bring_back()
    wait_for(lambda: disk.get("inflight") == 0, "them to be gone")
    assert disk["read_max_ns"] > 200 * MS


@scenario(NEWER)
def nvme_namespace_with_no_usable_path():
    """The namespace keeps such bios to itself, so their number is unknown."""
    needs(REQUEST_SCAN)
    head, (first, second) = nvme_tcp(2, multipath=True)
    first.take_away()
    reads(head)
    wait_for(lambda: stuck_or_none(head) == 0, "the other path to serve")

    second.take_away()
    reader, = start_reads(head, 1)
    defer(first.offer)
    time.sleep(0.2)
    refused(errno.ENODATA, head.__getitem__, "stuck")
    assert reader.is_alive()
    first.bring_back()
    reader.join()
    wait_for(lambda: stuck_or_none(head) == 0, "the path to count again")


@scenario(ONE)
def frozen_queue():
    """Bios wait outside such a queue, as during the reset of a PCIe NVMe controller."""
    needs(REQUEST_SCAN)
    disk = NullDisk()
    load_rig("freeze", f"path={disk.node}")
    reader, = start_reads(disk, 1)
    defer(rmmod, "rig_freeze")
    equal((stuck_or_none(disk), reader.is_alive()), (None, True))
    rmmod("rig_freeze")
    wait_for(lambda: stuck_or_none(disk) == 0, "the queue to thaw")


@scenario(ONE)
def reset_keeps_what_is_known_of_the_driver():
    disk = RigDisk("end")
    disk["stuck_threshold_ns"] = 100 * MS
    equal(stuck_or_none(disk), None)
    reads(disk)
    for file, value in (("reset", 1), ("enabled", 0), ("enabled", 1)):
        disk[file] = value
    disk.behave("hold")
    start_reads(disk, 2)
    defer(disk.behave, "end")
    wait_for(lambda: stuck_or_none(disk) == 2, "the reads to be stuck")


@scenario(ONE, load=False)
def outage_that_began_before_iolat_was_loaded():
    below = RigDisk("hold")
    volume = linear(below)
    start_reads(volume, 2)
    defer(below.behave, "end")
    wait_for(lambda: read(f"{volume.sys}/inflight").split()[0] == "2", "the reads")
    load_iolat()
    equal(stuck_or_none(volume), None)
    below.behave("end")
    wait_for(lambda: stuck_or_none(volume) == 0, "the reads to end")


@scenario(ONE, exact_clock=True)
def outage_of_more_than_an_hour():
    volume = linear(NullDisk())
    dmsetup("suspend", volume.label)
    reader, = start_reads(volume, 1)
    defer(dmsetup, "resume", volume.label)
    time.sleep(3700)
    equal(volume["stuck"], 1)
    dmsetup("resume", volume.label)
    reader.join()
    near(volume["read_max_ns"], 3700000 * MS, 0.05)
