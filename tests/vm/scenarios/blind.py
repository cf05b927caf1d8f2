# SPDX-License-Identifier: GPL-2.0
"""What a kprobe cannot see is unknown."""

import errno
import os
import time
from pathlib import Path

from guest import disks
from guest.disks import NullDisk
from guest.load import fsyncs, read_in_background, reads
from guest.registry import ONE, defer, scenario, scope
from guest.system import (BUILD, LIKE, MS, PARAMS, WAIT_PROBES, attempt, change, equal, inside,
                          insmod, limited_cgroup, load_iolat, load_rig, modprobe, near, needs,
                          refused, rmmod, run, spawn, write)
from guest.tool import Watch, check, device, devices, iolat, slow
from scenarios.fsync import sync_file
from scenarios.limits import assert_parked_reads_are_unknown
from scenarios.recording import Recorder, intervals

FTRACE = "/proc/sys/kernel/ftrace_enabled"
KPROBES = "/sys/kernel/debug/kprobes/enabled"
RECENT = ("6.12", "newest")


def known(stats):
    """Whether a device's report has its waits, and its fsync."""
    return stats["read"].get("full") is not None, stats.get("fsync") is not None


@scenario(("5.10", *RECENT))
def ftrace_or_kprobes_are_switched_off():
    disk = NullDisk()
    write(f"{PARAMS}/fsync", 1)
    switches = {FTRACE: "sysctl kernel.ftrace_enabled=1", KPROBES: KPROBES}
    if LIKE == "newest":
        refused(errno.EOPNOTSUPP, write, FTRACE, 0)
        del switches[FTRACE]
    for switch, command in switches.items():
        disk["reset"], disk["read_threshold_ns"] = 1, 0
        equal(disk["blind_until_ns"], 0)
        with scope():
            change(switch, 0)
            reads(disk), fsyncs(disk)
            equal([disk.get(file) for file in ("read_count", "read_full_sum_ns", "fsync_count",
                                               "blind_until_ns")], [1, None, None, None], switch)
            equal(known(device(disk)), (False, False))
            assert "iolat_fsync" not in iolat("export", "prometheus", disk.name)
            verdicts = check(3)
            equal([verdicts[topic]["status"] for topic in ("waits", "fsync")], ["problem", "limit"])
            assert command in verdicts["waits"]["command"], verdicts
            before_ns = time.monotonic_ns()
        assert before_ns < disk["blind_until_ns"] < time.monotonic_ns()
        reads(disk), fsyncs(disk)
        equal((known(device(disk)), disk["fsync_count"]), ((True, True), 1))
        equal([io["admit_ns"] is None for io in slow("--op", "read", disk.name)], [True, False])
        assert "for a time" in attempt("iolat", disk.name).stderr


@scenario(ONE, exact_clock=True)
def an_interval_that_spans_the_blind_time_is_unknown():
    """No reader looks while ftrace is off, so the module has to notice that by itself."""
    needs(WAIT_PROBES)

    def work():
        start_ns = time.monotonic_ns()
        reads(disk, 5), fsyncs(disk)
        return time.monotonic_ns() - start_ns

    disk = NullDisk(MS)
    write(f"{PARAMS}/fsync", 1)
    recorder = Recorder(disk.name, "5")
    watch = Watch(disk.name, "5")
    with inside(limited_cgroup(disk, "riops=5")):
        work()
        equal(known(devices(watch.next())[disk.name]), (True, True))
        with scope():
            change(FTRACE, 0)
            work()
        work()
        stats = devices(watch.next())[disk.name]
        equal((stats["read"]["count"], known(stats)), (10, (False, False)))
        felt_ns = work()
        stats = devices(watch.next())[disk.name]
    near(stats["read"]["full"]["sum_ns"], felt_ns, 0.1)
    equal(stats["fsync"]["count"], 1)
    recorder.stop()
    equal([known(devices(each)[disk.name]) for each in intervals(disk.name, "5")][:3],
          [(True, True), (False, False), (True, True)])
    equal(known(devices(intervals(disk.name)[0])[disk.name]), (False, True), "the whole range")


@scenario(ONE, exact_clock=True)
def an_interval_with_a_missed_return_is_unknown():
    """A real miss takes hundreds of CPUs, so a rig reports one."""
    needs(WAIT_PROBES)
    disk = NullDisk()
    write(f"{PARAMS}/fsync", 1)
    watch = Watch(disk.name, "5")
    for symbol, expected in ((None, (True, True)), ("blkdev_fsync", (True, False)),
                             ("__bio_queue_enter", (False, True)), (None, (True, True)),
                             ("blk_steal_bios", (False, True))):
        with scope():
            if symbol:
                load_rig("miss", f"symbol={symbol}", f"nested={symbol == 'blk_steal_bios':d}")
        reads(disk), fsyncs(disk)
        equal(known(devices(watch.next())[disk.name]), expected, symbol)


@scenario(ONE, load=False)
def ftrace_is_off_before_the_module_is_loaded():
    disk = NullDisk()
    with scope():
        change(FTRACE, 0)
        load_iolat("fsync=1")
        equal(known(device(disk)), (False, False))
    fsyncs(disk)
    equal((known(device(disk)), disk["fsync_count"]), ((True, True), 1))
    disk["enabled"] = 0
    assert disk["blind_until_ns"], "counters that have stopped still lack what was missed"


def assert_only_its_fsync_is_unknown(disk):
    other = NullDisk()
    write(f"{PARAMS}/fsync", 1)
    sync_file("/mnt/file"), fsyncs(other)
    equal((disk.get("fsync_count"), other["fsync_count"]), (None, 1))
    equal(known(device(disk)), (True, False))


@scenario(("5.10", *RECENT))
def a_filesystem_has_no_probe():
    disk = NullDisk(memory_backed=1, size=32)
    modprobe("minix")
    run("mkfs.minix", disk.node)
    run("/boot/busybox", "mount", "-t", "minix", disk.node, "/mnt")
    defer(disks.unmount, "/mnt")
    assert_only_its_fsync_is_unknown(disk)
    verdict = check(4)["fsync"]
    equal((verdict["status"], verdict["devices"], verdict["command"]), ("limit", [disk.name], None))
    disks.unmount("/mnt")
    disks.mount_new(disk)
    disk["reset"] = 1
    sync_file("/mnt/file")
    equal(disk["fsync_count"], 1)


def load_with_misspelt(*symbols):
    """To the module, this is a kernel in which those functions have been renamed."""
    module = Path(f"{BUILD}/iolat.ko").read_bytes()
    for symbol in symbols:
        equal(module.count(symbol + b"\0"), 1, symbol)
        module = module.replace(symbol + b"\0", symbol.upper() + b"\0")
    Path("/tmp/renamed.ko").write_bytes(module)
    defer(os.unlink, "/tmp/renamed.ko")
    insmod("/tmp/renamed.ko")


@scenario(ONE, load=False)
def a_function_has_been_renamed():
    load_with_misspelt(b"btrfs_sync_file", b"blk_steal_bios")
    disks.mount_new(disk := NullDisk(memory_backed=1), kind="btrfs")
    assert_only_its_fsync_is_unknown(disk)
    head, _ = disks.nvme_multipath()
    equal(head.get("read_full_sum_ns"), None)
    equal(check(3)["waits"]["devices"], [head.name])


@scenario(ONE, exact_clock=True, load=False)
def the_function_of_the_limits_has_been_inlined():
    """Any wait may have been one for io.max. An operator who has no limits can say so."""
    needs(WAIT_PROBES)
    load_with_misspelt(b"throtl_qnode_add_bio")
    disk = NullDisk()
    equal((disk.get("read_limited_sum_ns"), disk.get("read_full_sum_ns")), (None, None))
    verdicts = check(3)
    assert all(disk.name in verdicts[topic]["devices"] for topic in ("waits", "limits")), verdicts
    write(f"{PARAMS}/time_limits", 0)
    equal((disk.get("read_limited_sum_ns"), disk["read_full_sum_ns"]), (None, 0))


@scenario(ONE, exact_clock=True)
def reads_that_are_parked_while_ftrace_is_off_are_unknown():
    needs(WAIT_PROBES)
    disk = NullDisk()
    change(FTRACE, 0)
    assert_parked_reads_are_unknown(disk)


@scenario(ONE, exact_clock=True)
def a_frozen_disk_leaves_slots_for_others():
    needs(WAIT_PROBES)
    frozen, other = NullDisk(), NullDisk(1000 * MS, zeroed=False)
    load_rig("freeze", f"path={frozen.node}")
    for _ in range(300):
        read_in_background(frozen)
    defer(rmmod, "rig_freeze")
    read_in_background(other)
    time.sleep(0.1)
    # A change of scheduler freezes the queue until that read has ended.
    switch = spawn("sh", "-c", f"echo mq-deadline >{other.sys}/queue/scheduler")
    time.sleep(0.3)
    reads(other)
    equal(switch.wait(), 0)
    equal((frozen["read_admit_untimed"], other["read_admit_untimed"]), (300 - 256, 0))
    assert other["read_admit_sum_ns"] > 300 * MS
