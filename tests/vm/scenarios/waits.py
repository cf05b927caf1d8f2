# SPDX-License-Identifier: GPL-2.0
"""The full time is what the application felt, whatever it waited for."""

import errno
import threading
import time

from guest import disks
from guest.disks import NullDisk
from guest.fabrics import nvme_tcp
from guest.felt import Reader, assert_felt, summary_of_fio, threads_feel
from guest.load import background, fio, read_in_background, reads, writes
from guest.registry import NEWER, STOCK, defer, scenario
from guest.system import (CGROUPS, MS, REQUEST_SCAN, ZONE_PLUGS, attempt, cgroup, equal, inside,
                          is_linux, near, needs, read, refused, wait_for, write)
from guest.tool import device, iolat, slow


def stats_of(disk, op="read"):
    return device(disk)[op]


def assert_wait_is_shown(disk, felt, op="read"):
    stats = stats_of(disk, op)
    assert_felt(stats, "full", felt)
    assert stats["full"]["sum_ns"] > 2 * stats["total"]["sum_ns"], "nothing waited"
    equal(stats["full"]["sum_ns"], stats["admit"]["sum_ns"] + stats["total"]["sum_ns"])
    equal(disk.get(f"{op}_admit_untimed"), 0)
    assert "waited" in iolat(disk.name), "there is no remark"


def plain_disk(latency_ns, **settings):
    disk = NullDisk(latency_ns, **settings)
    disk.tune(scheduler="none", nomerges=2)
    # In a first run fio's own times include paging itself in.
    threads_feel(disk, 1, 2)
    disk["reset"] = 1
    return disk


@scenario(STOCK, exact_clock=True)
def nothing_waits_on_an_idle_disk():
    disk = plain_disk(MS)
    disk["read_threshold_ns"] = 0
    reads(disk, 600)
    stats = stats_of(disk)
    equal((stats["full"]["buckets"], stats["full_outliers"]), (stats["total"]["buckets"], 600))
    # A timer tick can come between a bio and its request.
    assert disk.numbers("read_admit_hist")[0] >= 595 and stats["admit"]["sum_ns"] < MS / 10
    assert "waited" not in iolat(disk.name)


@scenario(STOCK, exact_clock=True)
def tags():
    """The disk is slow enough that a thread's wait for the one CPU is a small part of a read."""
    disk = plain_disk(10 * MS, hw_queue_depth=4)
    disk["read_threshold_ns"] = 50 * MS
    felt = threads_feel(disk, 64, 30)
    assert_wait_is_shown(disk, felt)
    equal((disk["read_outliers"], slow(disk.name)), (0, []))
    # Kernels differ in how fairly they hand out tags. fio's times are a little longer than ours.
    assert 0 < felt["over_ms"][100] <= disk["read_full_outliers"] <= felt["over_ms"][50], felt
    listed = slow("--phase", "full", disk.name)
    assert listed and all(io["admit_ns"] + io["total_ns"] > 50 * MS for io in listed), listed


@scenario(STOCK, exact_clock=True)
def io_cost():
    needs("BLK_CGROUP_IOCOST")
    disk = plain_disk(2 * MS)
    folder, number = cgroup("costly"), read(f"{disk.sys}/dev")
    write(f"{CGROUPS}/io.cost.model", f"{number} ctrl=user rbps=100000000 rseqiops=200 "
          "rrandiops=200 wbps=100000000 wseqiops=200 wrandiops=200")
    write(f"{CGROUPS}/io.cost.qos", f"{number} enable=1 ctrl=user min=100 max=100")
    with inside(folder):
        felt = threads_feel(disk, 16, 60)
    assert_wait_is_shown(disk, felt)


@scenario(("debug",), exact_clock=True)
def io_latency():
    """One cgroup misses its target for reads, so the writes of another are held back."""
    needs("BLK_CGROUP_IOLATENCY")
    disk = plain_disk(20 * MS)
    protected, other = cgroup("protected"), cgroup("other")
    write(f"{protected}/io.latency", f"{read(f'{disk.sys}/dev')} target=1000")
    with inside(protected):
        reader = background(disk, ioengine="psync")
    with inside(other):
        # The controller halves the depth that it allows twice a second, starting from 64.
        threads_feel(disk, 16, 130, "write")
        disk["reset"] = 1
        felt = threads_feel(disk, 16, 20, "write")
    reader.stop()
    assert_wait_is_shown(disk, felt, "write")


@scenario(STOCK, exact_clock=True)
def writeback_throttling():
    """Direct writes are exempt, so each thread writes through the page cache with O_SYNC."""
    disk = plain_disk(40 * MS, size=16384, hw_queue_depth=24)
    # The throttle allows at most three quarters of the tags, so no write waits for a tag.
    disk.tune(wbt_lat_usec=75000)
    felt = threads_feel(disk, 64, 20, "write", direct=0, sync=1, randrepeat=0)
    assert_wait_is_shown(disk, felt, "write")


@scenario(("6.12", "newest"), exact_clock=True)
def zone_write_plug():
    """The submitter does not sleep at a zone's plug, so an asynchronous one is an oracle too."""
    needs(ZONE_PLUGS)
    disk = NullDisk(2 * MS, zoned=1, zone_size=64)
    disk.tune(scheduler="none", nomerges=2)
    fio(disk, rw="write", offset="64M", iodepth=16, number_ios=32)
    disk["reset"] = 1
    load = fio(disk, rw="write", iodepth=16, number_ios=3000, lat_percentiles=1)
    assert_wait_is_shown(disk, summary_of_fio(load.jobs[0]["write"]["lat_ns"]), "write")


@scenario(("6.12", "newest"), exact_clock=True)
def a_write_that_fails_at_a_zone_leaves_no_wait_behind():
    """Its pieces never get a request, and the pieces of the next I/O get their addresses."""
    needs(ZONE_PLUGS)
    disk = NullDisk(zoned=1, zone_size=64)
    disk.tune(max_sectors_kb=64)
    for op, succeed in (("write", writes), ("read", reads)):
        refused(errno.EIO, writes, disk, 1, 1 << 20, 65 << 20)
        time.sleep(5)
        succeed(disk, 1, 1 << 20)
        assert 0 < disk[f"{op}_full_max_ns"] < 100 * MS, (op, disk[f"{op}_full_max_ns"])


@scenario(STOCK, exact_clock=True)
def frozen_queue():
    """A change of scheduler freezes the queue until the read in flight has ended."""
    disk = NullDisk(5000 * MS, zeroed=False)
    disk.tune(scheduler="none")
    read_in_background(disk)
    time.sleep(0.1)
    switch = threading.Thread(target=disk.tune, kwargs={"scheduler": "mq-deadline"})
    switch.start()
    defer(switch.join)
    time.sleep(0.1)
    reader = Reader(disk)
    time.sleep(3)
    seen = device(disk)
    equal(seen["state"], "frozen")
    assert 2500 * MS < seen["state_ns"] < 3500 * MS, seen["state_ns"]
    assert seen["stuck"] in (2, None), seen["stuck"]

    felt = reader.stop()
    near(disk["read_max_ns"], 5000 * MS, 0.01)
    print(f"max {disk['read_full_max_ns'] // MS} ms against {felt // MS}", flush=True)
    assert felt > 9000 * MS
    if is_linux("5.15"):
        # It has nothing to probe, so iolat must say that it has missed waits until the thaw.
        near(time.monotonic_ns() - disk["blind_until_ns"], 5000 * MS, 0.15)
        assert "missed the waits" in attempt("iolat", disk.name).stderr
    else:
        near(disk["read_full_max_ns"], felt, 0.02)
        equal(disk["blind_until_ns"], 0)
    equal(read(f"{disk.sys}/iolat/state"), "running")


def outage(disk, path, reader):
    wait_for(lambda: disk["read_count"] > 20, "the reader")
    path.take_away()
    defer(path.offer)
    time.sleep(3)
    path.bring_back()
    felt = reader.stop()
    print(f"max {disk['read_full_max_ns'] // MS} ms against {felt // MS}", flush=True)
    near(disk["read_full_max_ns"], felt, 0.1)
    assert felt > 2500 * MS and disk["read_full_outliers"]


@scenario(NEWER)
def nvme_namespace_loses_its_only_path():
    """A busy reader's I/O is failed over. That of a slow one finds the path already gone."""
    head, (path,) = nvme_tcp(1, multipath=True)
    for pause in (0, 0.05):
        head["reset"] = 1
        outage(head, path, Reader(head, pause))
        assert head["read_max_ns"] < 2000 * MS
        assert "waited" in iolat(head.name)


@scenario(NEWER)
def nvme_failover():
    """The target takes 2 s for a read. The path in use times out, at the next whole second."""
    head, paths = nvme_tcp(2, multipath=True, latency_ns=2000 * MS)
    iolat("reset", "--all")
    reads(head)
    used, = (path.disk() for path in paths if path.disk()["read_count"])
    used.tune(io_timeout=300)
    head["reset"] = 1
    start = time.monotonic_ns()
    reads(head)
    near(head["read_full_max_ns"], time.monotonic_ns() - start, 0.1)
    assert used["read_errors"] and head["read_admit_sum_ns"] > 300 * MS


@scenario(("debug",))
def nvme_pcie_reset():
    needs(REQUEST_SCAN)
    head, paths = disks.nvme_multipath()
    reader = Reader(head)
    for path in paths * 2:
        write(f"{path.sys}/device/reset_controller", 1)
    reader.stop()
    wait_for(lambda: head.get("inflight") == 0, "nothing to be in flight")
    equal(sum(head.numbers("read_full_hist")), head["read_count"])
