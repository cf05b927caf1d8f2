# SPDX-License-Identifier: GPL-2.0
"""A device that has stopped serving I/O says so, even if nothing is in flight."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import groupby

from guest import disks, stacks
from guest.disks import NullDisk
from guest.fabrics import nvme_tcp
from guest.load import direct
from guest.registry import KERNELS, NEWER, ONE, STOCK, defer, scenario, scope
from guest.service import record_as_the_service
from guest.stacks import Mapped, dmsetup, linear
from guest.system import MS, equal, load_rig, modprobe, read, run, spawn, wait_for, write
from guest.tool import device, iolat


def reaches(disk, state):
    wait_for(lambda: read(f"{disk.sys}/iolat/state") == state, f"{disk.name} to be {state}")
    equal(device(disk)["state"], state)


@scenario(STOCK, exact_clock=True)
def suspended_under_a_frozen_filesystem():
    """Nobody reads while the state begins, and its length is known all the same."""
    volume = linear(NullDisk(memory_backed=1))
    disks.mount_new(volume)
    reaches(volume, "running")
    with scope():
        dmsetup("suspend", volume.label)
        defer(dmsetup, "resume", volume.label)
        start = time.monotonic_ns()
        time.sleep(20)
        equal((read(f"{volume.sys}/iolat/state"), volume["inflight"]), ("suspended", 0))
        assert abs(time.monotonic_ns() - start - volume["state_ns"]) < 700 * MS
        for command in ((), ("-q",), ("export", "prometheus")):
            assert "suspended" in iolat(*command), command
    reaches(volume, "running")
    equal(volume["state_ns"], 0)


@scenario(KERNELS)
def blocked_or_offline_scsi_device():
    disk = disks.scsi()
    with direct(disk) as fd, scope():
        load_rig("block", f"fd={fd}", pass_fds=[fd])
        reaches(disk, "blocked")
    reaches(disk, "running")
    write(f"{disk.sys}/device/state", "offline\n")
    reaches(disk, "offline")
    write(f"{disk.sys}/device/state", "running\n")
    reaches(disk, "running")


@scenario((*NEWER, "debug"))
def suspended_multipath_map():
    top = stacks.multipath(*disks.scsi_paths(2))
    dmsetup("suspend", top.label)
    defer(dmsetup, "resume", top.label)
    reaches(top, "suspended")
    top["enabled"] = 0
    wait_for(lambda: top.get("state_ns") is None, "the state to be unknown")


@scenario(STOCK)
def nvme_namespace_with_no_usable_path():
    head, (first, second) = nvme_tcp(2, multipath=True)
    first.take_away()
    reaches(first.disk(), "blocked")
    reaches(head, "running")
    second.take_away()
    reaches(head, "no_path")
    first.bring_back()
    reaches(head, "running")


def start_recorder():
    recorder = record_as_the_service("/tmp/states.db", stderr=subprocess.PIPE)
    time.sleep(2)
    return recorder


def recorded_seconds(recorder, disk):
    recorder.terminate()
    equal(recorder.wait(5), 0)
    # A replay can join two intervals, so only the file itself shows that no tick was late.
    with closing(sqlite3.connect("/tmp/states.db")) as db:
        longest, = db.execute("SELECT max(span_ns) FROM interval WHERE level = 0").fetchone()
    assert longest < 1200 * MS, longest
    lines = iolat("-j", "-f", "/tmp/states.db", disk.name, "1").splitlines()
    return [json.loads(line) for line in lines]


def recorded_states(recorder, disk):
    return [second["devices"][0]["state"] for second in recorded_seconds(recorder, disk)]


def small_pool(metadata, features=""):
    """A pool with 1 MiB of data space, and a volume in it."""
    modprobe("crc32c")
    pool = Mapped(f"thin-pool {metadata.node} {NullDisk(memory_backed=1).node} 128 0 {features}",
                  modules=["dm_thin_pool"], sectors=2048)
    dmsetup("message", pool.label, 0, "create_thin 0")
    return pool, Mapped(f"thin {pool.node} 0")


def fill(volume):
    return spawn("dd", "if=/dev/zero", f"of={volume.node}", "bs=64k", "count=32", "oflag=direct",
                 "status=none", stderr=subprocess.DEVNULL)


@scenario(STOCK, exact_clock=True)
def a_thin_pool_is_full_until_it_is_extended():
    pool, volume = small_pool(NullDisk(memory_backed=1))
    recorder = start_recorder()
    # The clock leaps while a command is read from the host, so the steps take time of their own.
    start = time.monotonic()
    writer = fill(volume)
    time.sleep(4)
    assert "out_of_data_space" in run("dmsetup", "status", "--noflush", pool.label)
    dmsetup("reload", pool.label, "--table", pool.table.replace(" 2048 ", " 8192 ", 1))
    dmsetup("resume", pool.label)
    equal(writer.wait(), 0)
    waited = time.monotonic() - start
    time.sleep(2)
    dmsetup("suspend", pool.label)
    time.sleep(2)
    dmsetup("resume", pool.label)
    time.sleep(2)
    states = recorded_states(recorder, pool)
    assert 3 <= states.count("pool_full") <= waited + 1, (waited, states)
    equal([state for state, _ in groupby(states)],
          ["running", "pool_full", "running", "suspended", "running"])


@scenario(ONE, exact_clock=True)
def a_pool_whose_metadata_hangs_does_not_hold_the_recorder():
    """The pool holds the lock of its metadata, so the recorder's first query has to wait."""
    metadata = linear(NullDisk(memory_backed=1))
    pool, _ = small_pool(metadata)
    other, volume = small_pool(NullDisk(memory_backed=1), "1 error_if_no_space")
    dmsetup("suspend", metadata.label)
    try:
        commit = spawn("dmsetup", "message", pool.label, "0", "create_thin 1")
        time.sleep(1)
        status = spawn("dmsetup", "status", "--noflush", pool.label)
        recorder = start_recorder()
        equal(fill(volume).wait(), 1)
        time.sleep(3)
        states = recorded_states(recorder, other)
        # This read ends only if the child that waits has closed the pipe.
        equal(recorder.stderr.read().count(f"{pool.label} is missing until the pool answers"), 1)
        equal(status.poll(), None)
    finally:
        dmsetup("resume", metadata.label)
    equal((commit.wait(), status.wait()), (0, 0))
    assert states[0] == "running" and states[-2:] == ["pool_full"] * 2, states


@scenario(ONE, exact_clock=True)
def asking_a_pool_causes_no_io():
    """A status that may flush is the control: it commits the metadata even of an idle pool."""
    metadata = NullDisk(memory_backed=1)
    pool, _ = small_pool(metadata)
    stat = f"/sys/block/{metadata.name}/stat"
    before = read(stat)
    equal(set(recorded_states(start_recorder(), pool)), {"running"})
    equal(read(stat), before)
    dmsetup("status", pool.label)
    assert read(stat) != before


@scenario(ONE, exact_clock=True)
def dm_raid_rebuilds_beside_a_snapshot():
    modprobe("crc32c")
    legs = [NullDisk(MS), NullDisk(MS)]
    array = Mapped(f"raid raid1 5 0 rebuild 1 max_recovery_rate 1000 2 - {legs[0].node} "
                   f"- {legs[1].node}", modules=["dm_raid", "raid1"])
    snapshot = stacks.snapshot(NullDisk(), NullDisk(memory_backed=1))
    series = recorded_seconds(start_recorder(), array)[0]["series"]
    _, sectors, _, _, _, health, _, action, *_ = run("dmsetup", "status", array.label).split()
    equal((health, action), ("Aa", "recover"))
    equal([series[name]["value"] for name in (
        f"md.{array.name}.degraded", f"md.{array.name}.sync_total_bytes",
        f"dm.{snapshot.name}.snapshot")], [1, int(sectors) * 512, 1])
    recovering = series[f"md.{array.name}.recover_ns"]
    assert recovering["value"] == recovering["span_ns"] > 0, series
    assert f"md.{array.name}.idle_ns" not in series, series
