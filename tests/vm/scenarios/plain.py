# SPDX-License-Identifier: GPL-2.0
"""Plain mode uses tracepoints only, and what it cannot measure is unknown."""

import errno
import os
import time

from guest import disks, genl
from guest.disks import NullDisk, same_as_diskstats
from guest.load import fio, fsyncs, read_in_background, reads
from guest.registry import KERNELS, ONE, STOCK, defer, scenario
from guest.stacks import dmsetup, linear
from guest.system import (BUILD, LIKE, MS, PARAMS, REQUEST_SCAN, attached, attempt, change, equal,
                          exists, inside, insmod, limited_cgroup, load_iolat, needs, read, refused,
                          run, unload_iolat, wait_for, write)
from guest.tool import check, device, having, iolat, slow
from scenarios.harmless import TRACING, probe_calls, stamps_bios
from scenarios.limits import assert_parked_reads_are_unknown
from scenarios.recording import FILE, Recorder

CACHES_CLOCK = LIKE not in ("5.10", "6.1")
PLAIN_BUILD = f"{BUILD}-plain/iolat.ko"


def kprobes():
    return read("/sys/kernel/debug/kprobes/list")


def assert_counts_with_no_hook():
    disk = NullDisk(memory_backed=1)
    volume = linear(disk)
    with same_as_diskstats(disk), same_as_diskstats(volume) as counted:
        with inside(limited_cgroup(disk, "riops=100000")):
            fio(volume, rw="randrw", iodepth=8, number_ios=600)
    equal(counted["read"][0] + counted["write"][0], 600)
    refused(errno.EOPNOTSUPP, write, f"{PARAMS}/fsync", 1)
    refused(errno.EOPNOTSUPP, write, f"{PARAMS}/time_limits", 1)
    assert "plain" in refused(errno.EOPNOTSUPP, genl.Socket().call, genl.FSYNC_HOLD).strerror
    write(f"{PARAMS}/enabled", 0)
    write(f"{PARAMS}/enabled", 1)
    # The full module sets the queue's flag again twice a second.
    time.sleep(0.6)
    equal([read(f"{PARAMS}/{name}") for name in ("plain", "fsync", "time_limits")], ["1", "0", "0"])
    equal((kprobes(), attached("block_rq_issue"), stamps_bios(disk)), ("", False, False))
    return disk


@scenario(KERNELS, load=False)
def it_counts_with_tracepoints_only():
    load_iolat("fsync=1", "plain=1")
    disk = assert_counts_with_no_hook()
    # The full module is the control for the three oracles.
    unload_iolat()
    load_iolat()
    equal((bool(kprobes()), attached("block_rq_issue"), stamps_bios(disk)),
          (True, CACHES_CLOCK, LIKE == "newest"))


@scenario(ONE, load=False)
def the_build_option():
    full, plain = (run("nm", "-u", path) for path in (f"{BUILD}/iolat.ko", PLAIN_BUILD))
    for symbol in ("kprobe", "kretprobe", "kernfs_"):
        equal((symbol in full, symbol in plain), (True, False), symbol)
    assert attempt("/boot/busybox", "insmod", PLAIN_BUILD, "plain=0").returncode
    insmod(PLAIN_BUILD)
    assert_counts_with_no_hook()


@scenario(ONE, load=False)
def it_calls_no_sysfs_code_of_a_driver():
    functions = ("show_state_field", "dm_attr_suspended_show")
    volume = linear(disks.scsi())
    probe_calls(*functions)
    change(f"{TRACING}/events/harm/enable", 1)
    for plain in (1, 0):
        load_iolat(f"plain={plain}")
        time.sleep(0.6)
        volume.get("inflight")
        unload_iolat()
        trace = read(f"{TRACING}/trace")
        equal([f" {function}: " in trace for function in functions], [not plain] * 2)


@scenario(STOCK, load=False)
def what_it_cannot_measure_is_unknown():
    load_iolat("plain=1")
    disk = NullDisk()
    disk["read_threshold_ns"] = 0
    recorder = Recorder(disk.name, ".2")
    with inside(limited_cgroup(disk, "riops=20")):
        reads(disk, 5), fsyncs(disk)
    recorder.stop()

    equal([exists(f"{disk.sys}/iolat/read_{name}") for name in
           ("total_hist", "disk_hist", "queue_hist", "admit_hist", "full_hist", "limited_count")],
          [True, not CACHES_CLOCK, not CACHES_CLOCK, False, False, False])
    equal((disk.get("fsync_count"), disk.get("state_ns")), (None, None))
    refused(errno.EOPNOTSUPP, disk.__setitem__, "by_waiter", 1)
    for stats in (device(disk), device(disk, "-f", FILE)):
        equal((stats["read"]["count"], stats["state"], stats.get("fsync")), (5, None, None))
        equal([stats["read"].get(phase) is None for phase in ("disk", "admit", "full")],
              [CACHES_CLOCK, True, True])
    ios = slow("--op", "read", disk.name)
    equal([io["admit_ns"] for io in ios], [None] * 5)
    assert not CACHES_CLOCK or all(io["disk_ns"] is None for io in ios), ios
    metrics = iolat("export", "prometheus", disk.name)
    assert not any(word in metrics for word in ("iolat_fsync", "limited", "iolat_state")), metrics

    verdicts = check(4)
    equal(having("problem", verdicts), set())
    for topic in ("waits", "limits", "fsync", "state"):
        verdict = verdicts[topic]
        assert "plain mode" in verdict["summary"] and not verdict["command"], verdict


@scenario(ONE, exact_clock=True, load=False)
def io_that_it_cannot_see_is_not_taken_for_none():
    """A volume is suspended before the load, reads are parked, and a namespace may lack a path."""
    needs(REQUEST_SCAN)
    head, _ = disks.nvme_multipath()
    disk = NullDisk()
    volume = linear(disk)
    dmsetup("suspend", volume.label)
    defer(dmsetup, "resume", volume.label)
    reader = read_in_background(volume)
    time.sleep(1)
    load_iolat("plain=1")
    equal((volume.get("inflight"), head.get("inflight")), (None, None))
    with open(volume.node, "rb") as file:
        os.posix_fadvise(file.fileno(), 1 << 20, 4096, os.POSIX_FADV_WILLNEED)
        time.sleep(2)
    equal((volume["read_errors"], volume.get("inflight")), (1, None), "after failed readahead")
    dmsetup("resume", volume.label)
    reader.join()
    reads(volume)
    wait_for(lambda: volume.get("inflight") == 0, "the volume to be seen")

    assert_parked_reads_are_unknown(disk)

    dmsetup("suspend", volume.label)
    volume["stuck_threshold_ns"] = 100 * MS
    read_in_background(volume)
    defer(dmsetup, "resume", volume.label)
    wait_for(lambda: volume.get("stuck") == 1, "a new read to be stuck")
