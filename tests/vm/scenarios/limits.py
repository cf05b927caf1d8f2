# SPDX-License-Identifier: GPL-2.0
"""The wait for a cgroup's io.max."""

import errno
import json
import mmap
import os
import time
from glob import glob

from guest import disks, genl, stacks
from guest.disks import NullDisk
from guest.felt import assert_felt, threads_feel
from guest.load import Fio, direct, read_in_background, reads
from guest.registry import NEWER, ONE, STOCK, defer, scenario, scope
from guest.system import (MS, PARAMS, WAIT_PROBES, attached, attempt, equal, exists, inside,
                          limited_cgroup, load_iolat, near, needs, needs_no, read, refused, run,
                          set_limits, spawn, wait_for, write)
from guest.tool import assert_inflight, device, iolat, slow


def assert_limit_is_felt(disk, iops=50, threads=16, reads_each=20):
    needs(WAIT_PROBES)
    threads_feel(disk, 1, 2)
    disk["reset"] = 1
    with inside(limited_cgroup(disk, f"riops={iops}")):
        felt = threads_feel(disk, threads, reads_each)
    stats = device(disk)["read"]
    assert_felt(stats, "full", felt)
    assert felt["50"] > 200 * MS and stats["total"]["percentiles_ns"]["50"] < 50 * MS
    near(stats["limited"]["sum_ns"], stats["admit"]["sum_ns"], 0.01)
    near(stats["limited"]["count"], stats["count"], 0.05)
    assert "io.max" in iolat(disk.name)


def disk_that_does_not_merge(latency_ns=MS, **settings):
    disk = NullDisk(latency_ns, **settings)
    disk.tune(nomerges=2)
    return disk


@scenario(NEWER, exact_clock=True)
def on_a_disk():
    assert_limit_is_felt(disk_that_does_not_merge())


@scenario(NEWER, exact_clock=True)
def on_dm():
    assert_limit_is_felt(stacks.linear(NullDisk(MS)))


@scenario(NEWER, exact_clock=True)
def on_md():
    assert_limit_is_felt(stacks.raid(0, NullDisk(MS), NullDisk(MS), metadata=False))


@scenario((*NEWER, "debug"), cpus=2)
def on_nvme_multipath():
    """In real time, each read also takes milliseconds of an emulated CPU. Long waits dwarf that."""
    assert_limit_is_felt(disks.nvme_multipath()[0], iops=20, threads=32, reads_each=8)


@scenario(NEWER, exact_clock=True)
def each_piece_of_a_split_bio_has_waited():
    needs(WAIT_PROBES)
    disk = disk_that_does_not_merge()
    disk.tune(max_sectors_kb=16)
    with inside(limited_cgroup(disk, "rbps=262144")):
        felt = threads_feel(disk, 1, 40, bs="64k")
    equal(disk["read_count"], 160)
    near(disk["read_full_sum_ns"] / 160, felt["mean"], 0.02)


@scenario(ONE, exact_clock=True)
def the_row_of_a_cgroup_has_its_own_wait():
    needs(WAIT_PROBES)
    disk = disk_that_does_not_merge()
    top = spawn("iolat", "top", "-j", disk.name, 10, 1)
    wait_for(lambda: genl.Socket().rows(disk.name, genl.BY_CGROUP), "the breakdown")
    time.sleep(1)
    with inside(limited_cgroup(disk, "riops=50")):
        load = Fio(disk, ioengine="psync", number_ios=100)
    reads(disk, 3000)
    felt = load.wait().jobs[0]["read"]["lat_ns"]["mean"]
    rows = {row["cgroup"]: row for row in json.loads(top.communicate()[0])["rows"]}
    near(rows["/limited"]["full"]["sum_ns"] / 100, felt, 0.02)
    equal((rows["/"]["admit"]["sum_ns"] < MS, rows["/"]["limited"]["count"]), (True, 0))


@scenario(NEWER, exact_clock=True)
def a_wait_behind_the_worker_is_not_credited_to_the_limit():
    """The limit lets all 40 reads through in 0.4 s. Its worker then waits for the one tag."""
    needs(WAIT_PROBES)
    limited = []
    for latency_ns in (0, 100 * MS):
        with scope():
            disk = disk_that_does_not_merge(latency_ns, hw_queue_depth=1)
            disk.tune(scheduler="none")
            with inside(limited_cgroup(disk, "riops=100")):
                felt = threads_feel(disk, 40, 1)
            limited.append(disk["read_limited_sum_ns"])
            full_ns = disk["read_full_sum_ns"]
    print(f"io.max cost {limited} ns, of {full_ns}", flush=True)
    near(full_ns / 40, felt["mean"], 0.02)
    # The limit costs what it does on a disk that takes no time.
    near(limited[1], limited[0], 0.25)
    assert 0 < limited[1] < full_ns / 10


@scenario(NEWER, exact_clock=True)
def the_limit_of_a_parent_is_credited_too():
    """A read waits for the limit of its own cgroup, and then for the lower one of the parent."""
    needs(WAIT_PROBES)
    disk = disk_that_does_not_merge()
    write(f"{limited_cgroup(disk, 'riops=20')}/cgroup.subtree_control", "+io")
    with inside(limited_cgroup(disk, "riops=50", "limited/child")):
        felt = threads_feel(disk, 16, 4)
    near(disk["read_limited_sum_ns"] / 64, felt["mean"], 0.02)


def park_reads(disk, count, name="limited"):
    """Each read needs 64 seconds of the limit. Returns the cgroup and the readers."""
    folder = limited_cgroup(disk, "rbps=1024", name)
    with inside(folder):
        readers = [spawn("/boot/busybox", "dd", f"if={disk.node}", "of=/dev/null", "bs=64k",
                         f"skip={2 * i}", "count=1", "iflag=direct", "status=none")
                   for i in range(count)]
    defer(set_limits, folder, disk, "rbps=max")
    return folder, readers


def release_reads(folder, disk, readers):
    """Lift the limit of park_reads(). Every read must then succeed."""
    set_limits(folder, disk, "rbps=max")
    equal([reader.wait() for reader in readers], [0] * len(readers))


def assert_parked_reads_are_unknown(disk):
    """The count of I/O in flight must be unknown while a limit parks reads, and 0 afterwards."""
    folder, readers = park_reads(disk, 3)
    time.sleep(2)
    assert_inflight(disk, None)
    release_reads(folder, disk, readers)
    time.sleep(0.2)
    assert_inflight(disk, 0)


@scenario((*NEWER, "debug"))
def parked_bios_are_in_flight():
    needs(WAIT_PROBES)
    for disk in (NullDisk(), stacks.linear(NullDisk())):
        reads(disk)
        disk["stuck_threshold_ns"] = 200 * MS
        with scope():
            folder, readers = park_reads(disk, 3)
            wait_for(lambda: disk.get("stuck") == 3, "the reads to be stuck")
            equal(disk["inflight"], 3)
            equal(sorted(io["sector"] for io in slow("--stuck", disk.name)), [0, 256, 512])
            release_reads(folder, disk, readers)
        wait_for(lambda: disk.get("inflight") == 0, "them to be gone", 5)
        equal(disk["read_limited_count"], 3)


@scenario(NEWER, exact_clock=True, load=False)
def bios_that_were_parked_unseen_are_unknown():
    needs(WAIT_PROBES)

    def switch(name, on):
        write(f"{PARAMS}/{name}", on)

    idle = NullDisk()
    limited_cgroup(idle, "riops=10", "idle")
    for disk, name in ((NullDisk(), None), (stacks.linear(NullDisk()), "enabled"),
                       (NullDisk(), "time_limits")):
        with scope():
            if name == "time_limits":
                switch(name, 0)
            folder, readers = park_reads(disk, 3)
            time.sleep(2)
            if name:
                switch(name, 0), switch(name, 1)
            else:
                load_iolat()
            time.sleep(2)
            assert_inflight(disk, None)
            equal(idle["inflight"], 0)
            release_reads(folder, disk, readers)
        time.sleep(0.2)
        assert_inflight(disk, 0)


@scenario(NEWER, exact_clock=True)
def bios_that_were_seen_to_park_outlast_the_probe():
    needs(WAIT_PROBES)
    disk = NullDisk()
    folder, readers = park_reads(disk, 3)
    time.sleep(2)
    write(f"{PARAMS}/time_limits", 0)
    equal((disk["inflight"], disk["stuck"]), (3, 3))
    release_reads(folder, disk, readers)
    time.sleep(0.2)
    assert_inflight(disk, 0)


@scenario(STOCK, exact_clock=True)
def parked_bios_are_unknown_where_limits_are_not_timed():
    write(f"{PARAMS}/time_limits", 0)
    volume = stacks.linear(NullDisk())
    assert_parked_reads_are_unknown(volume)


@scenario(NEWER, exact_clock=True)
def parked_pieces_leave_nothing_unknown():
    """md submits the remainder of a read again after each chunk, and the limit parks it."""
    needs(WAIT_PROBES)
    array = stacks.raid(0, NullDisk(), NullDisk(), metadata=False)
    for disk in (array, disk_that_does_not_merge()):
        disk.tune(max_sectors_kb=64)
        with scope(), inside(limited_cgroup(disk, "riops=10")):
            read_in_background(disk, 1 << 20)
            for _ in range(5):
                time.sleep(0.15)
                assert disk["inflight"] in (1, 2)


@scenario(ONE, exact_clock=True, load=False)
def a_full_table_has_room_for_other_disks_and_cgroups():
    needs(WAIT_PROBES)
    load_iolat("max_bios=64")
    crowded, other = disk_that_does_not_merge(), disk_that_does_not_merge()
    with inside(folder := limited_cgroup(crowded, "rbps=2", "hog")):
        Fio(crowded, iodepth=200, number_ios=200)
    defer(set_limits, folder, crowded, "rbps=max")
    wait_for(lambda: crowded.get("inflight") == 200, "the table to be full")
    time.sleep(1)
    equal(crowded["read_admit_untimed"], 200 - crowded["stuck"])

    for disk in (other, crowded):
        with scope(), inside(limited_cgroup(disk, "riops=5")):
            before = disk["read_full_sum_ns"]
            felt = threads_feel(disk, 1, 10)
            near((disk["read_full_sum_ns"] - before) / 10, felt["mean"], 0.02)
    park_reads(other, 3)
    time.sleep(3)
    equal((other["inflight"], other["stuck"], other["read_admit_untimed"]), (3, 3, 0))
    equal((crowded["inflight"], crowded["read_admit_untimed"]), (200, 200 - crowded["stuck"]))


@scenario(ONE, exact_clock=True, load=False)
def many_cgroups_cannot_keep_another_out_of_the_table():
    needs(WAIT_PROBES)
    load_iolat("max_bios=16")
    disk = disk_that_does_not_merge()
    for i in range(10):
        park_reads(disk, 1, f"hog{i}")
    wait_for(lambda: disk["read_admit_untimed"] == 2, "the table to be full")
    with inside(limited_cgroup(disk, "riops=5")):
        felt = threads_feel(disk, 1, 10)
    near(disk["read_full_sum_ns"] / 10, felt["mean"], 0.02)


@scenario(ONE, exact_clock=True)
def the_bio_hook_is_attached_only_after_a_limit_has_bitten():
    needs(WAIT_PROBES)
    for switch in glob("/sys/block/*/iolat/enabled"):
        write(switch, 0)
    disk = NullDisk()
    folder = limited_cgroup(disk, "riops=1000000")
    with inside(folder):
        reads(disk, 20)
        assert not attached("block_bio_queue")
        set_limits(folder, disk, "riops=10")
        reads(disk, 10)
    assert attached("block_bio_queue") and attached("block_getrq")
    time.sleep(590)
    assert attached("block_bio_queue")
    time.sleep(15)
    assert not attached("block_bio_queue") and not attached("block_getrq")


@scenario(ONE, exact_clock=True)
def a_bio_that_is_refused_after_its_wait_does_not_stay_in_flight():
    """A bio with REQ_NOWAIT ends with no request if it finds no tag."""
    needs(WAIT_PROBES)
    disk = NullDisk(3000 * MS, hw_queue_depth=1, zeroed=False)
    disk.tune(scheduler="none")
    buffer = [mmap.mmap(-1, 4096)]
    with inside(limited_cgroup(disk, "riops=10")), direct(disk) as fd:
        reader = read_in_background(disk)
        wait_for(lambda: disk["inflight"], "the tag to be taken")
        for _ in range(5):
            refused(errno.EAGAIN, os.preadv, fd, buffer, 0, os.RWF_NOWAIT)
    assert attached("block_bio_queue"), "no bio was parked"
    equal(disk["inflight"], 1)
    reader.join()
    disk["reset"] = 1
    reads(disk)
    equal((disk["read_count"], disk["read_admit_sum_ns"] < MS), (1, True), "waits of earlier bios")


@scenario(NEWER, exact_clock=True)
def the_remainder_of_a_split_bio_is_in_flight_once():
    """The limit parks the second half of the read, and releases it with no block_bio_queue."""
    needs(WAIT_PROBES)
    disk = disk_that_does_not_merge(3000 * MS, zeroed=False)
    disk.tune(max_sectors_kb=16)
    disk["stuck_threshold_ns"] = 200 * MS
    with inside(limited_cgroup(disk, "riops=2")):
        reader = read_in_background(disk, 32768)
        time.sleep(2)
        equal(disk["inflight"], 2)
        reader.join()
    assert disk["read_limited_count"]


@scenario(ONE, exact_clock=True, load=False)
def waits_that_find_no_room_are_counted():
    needs(WAIT_PROBES)
    load_iolat("max_bios=16")
    disk = disk_that_does_not_merge()
    with inside(limited_cgroup(disk, "riops=100")):
        threads_feel(disk, 32, 10)
    assert disk["read_admit_untimed"] > 100
    near(disk["read_admit_untimed"] + disk["read_limited_count"], 320, 0.05)


@scenario(ONE, exact_clock=True)
def time_limits_switches_the_hook():
    needs(WAIT_PROBES)
    disk = NullDisk()
    volume = stacks.linear(NullDisk())
    for on in (1, 0):
        write(f"{PARAMS}/time_limits", on)
        equal("throtl" in read("/sys/kernel/debug/kprobes/list"), bool(on))
    with inside(limited_cgroup(disk, "riops=10")):
        reads(disk, 10)
        equal((disk.get("read_limited_count"), volume.get("read_full_sum_ns")), (None, None))
        assert device(disk)["read"].get("limited") is None
        write(f"{PARAMS}/time_limits", 1)
        equal(disk["read_limited_count"], 0)
        reads(disk, 10)
    assert disk["read_limited_count"] > 5


@scenario(("5.10",))
def the_module_loads_where_the_kprobe_is_refused():
    needs_no(WAIT_PROBES)
    disk = NullDisk()
    assert "limits (io.max) are not timed" in run("/boot/busybox", "dmesg")
    equal(read(f"{PARAMS}/time_limits"), "0")
    refused(errno.EOPNOTSUPP, write, f"{PARAMS}/time_limits", 1)
    assert not exists(f"{disk.sys}/iolat/read_limited_count")
    assert "not timed" in attempt("iolat", "list").stderr
