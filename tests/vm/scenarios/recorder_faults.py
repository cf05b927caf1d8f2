# SPDX-License-Identifier: GPL-2.0
"""The recorder goes on, and stays right, when its file, its clock or the kernel fails it."""

import json
import os
import shutil
import time

from guest import disks
from guest.disks import NullDisk
from guest.load import reads
from guest.registry import ONE, defer, scenario
from guest.stacks import linear
from guest.system import (REQUEST_SCAN, attempt, equal, load_rig, needs, read, run, spawn,
                          unload_iolat, wait_for, write)
from guest.tool import fails, iolat, report, slow
from scenarios import starvation
from scenarios.recording import FILE, Recorder, age_of_the_last_interval, cells, intervals

YEAR = 365 * 86400


def count(disk, file=FILE):
    return report("-f", file)[disk.name]["read"]["count"]


def step_clock(seconds):
    time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)


@scenario(ONE, exact_clock=True)
def the_file_is_taken_away():
    disk = NullDisk()
    defer(attempt, "rm", "-f", "/tmp/moved.db")
    recorder = Recorder()
    for number, take in ((3, lambda: os.unlink(FILE)), (4, lambda: os.truncate(FILE, 0)),
                         (5, lambda: os.rename(FILE, "/tmp/moved.db"))):
        reads(disk, number)
        time.sleep(7)
        equal(count(disk), number)
        take()
    reads(disk, 6)
    notes = recorder.stop()
    for how in ("deleted", "emptied", "moved"):
        assert f"was {how}; starting a new file" in notes, notes
    equal((count(disk, "/tmp/moved.db"), count(disk)), (5, 6))
    fails(1, "side file", "record", "-o", f"{FILE}-wal", "1", "1")


@scenario(ONE, exact_clock=True)
def the_clock_jumps_a_year_and_back():
    disk = NullDisk()
    disk["read_threshold_ns"] = 0
    recorder = Recorder("--keep", "2d")
    picture = spawn("iolat", "heatmap", "-o", "-", disk.name, "1", "23")
    time.sleep(2.5)
    for step in (YEAR, -YEAR, 0):
        reads(disk, 3)
        time.sleep(7)
        step_clock(step)
    assert "the clock had jumped ahead" in recorder.stop()
    equal((count(disk), len(slow("-f", FILE))), (9, 9))
    assert abs(age_of_the_last_interval(FILE)) < 2
    assert "nothing was recorded" not in iolat("-f", FILE, "1")
    equal(sum(number for number, _ in cells(picture.stdout.read())), 9)


@scenario(ONE, exact_clock=True)
def a_breakdown_that_top_holds_makes_no_spike():
    disk = NullDisk()
    recorder = Recorder()
    top = spawn("iolat", "top", "-j", disk.name)
    top.stdout.readline()
    reads(disk, 50)
    time.sleep(3)
    disk["by_cgroup"] = 1
    time.sleep(2)
    reads(disk, 4)
    recorder.stop()
    equal(sum(row["count"] for row in json.loads(iolat("top", "-jf", FILE))["rows"]), 4)


@scenario(ONE, exact_clock=True)
def an_idle_disk_of_unknown_state_is_not_none_stuck():
    """I/O in flight on a bio-based disk is unknown while its tracking is off."""
    volume = linear(NullDisk())
    reads(volume, 1)
    recorder = Recorder()
    for enabled in (1, 0, 1):
        volume["enabled"] = enabled
        reads(volume, 2)
        time.sleep(2.5)
    recorder.stop()
    assert 0 in [each["devices"][0]["stuck"] for each in intervals(volume.name, "1")]
    equal(report("-f", FILE, volume.name)[volume.label]["stuck"], None)


@scenario(ONE, exact_clock=True)
def an_idle_disk_is_known_to_have_nothing_stuck():
    needs(REQUEST_SCAN)
    disk = NullDisk()
    reads(disk, 1)
    defer(os.unlink, FILE)
    iolat("record", "-o", FILE, "1", "3")
    equal(report("-f", FILE, disk.name)[disk.name]["stuck"], report(disk.name)[disk.name]["stuck"])
    equal(report("-f", FILE, disk.name)[disk.name]["stuck"], 0)


@scenario(ONE)
def the_upgrade_of_a_recording_survives_a_full_disk():
    """The disk has a little more room each time, until the recorder gets through."""
    run("/boot/busybox", "mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", "/mnt")
    defer(disks.unmount, "/mnt")
    NullDisk()
    sample, file = "/iolat/tests/recordings/format-1.db", "/mnt/io.db"
    old = ("-Hp", "vg0-data", "-f")
    expected = iolat(*old, sample)
    shutil.copyfile(sample, file)
    attempt("dd", "if=/dev/zero", "of=/mnt/filler", "bs=64k")
    for failures in range(30):
        result = attempt("iolat", "record", "-o", file, ".1", "1")
        if not result.returncode:
            break
        assert "the disk is full" in result.stderr, result
        equal(iolat(*old, file), expected)
        os.truncate("/mnt/filler", os.path.getsize("/mnt/filler") - 20480)
    assert failures > 2 and not result.returncode, (failures, result)
    equal(open(file, "rb").read()[63], 2)
    equal(report("-f", file, "vg0-data")["vg0-data"]["read"]["count"],
          report("-f", sample, "vg0-data")["vg0-data"]["read"]["count"])


@scenario(ONE, load=False)
def a_reply_that_gets_no_memory_loses_nothing():
    load_rig("starve")
    starvation.rewire()
    starvation.load()
    defer(unload_iolat)
    disk, nth = NullDisk(), f"{starvation.RIG}/nth"
    NullDisk()
    disk["read_threshold_ns"] = 0
    # The third allocation is the reply for the device.
    write(nth, 3)
    equal(list(report(disk.name)), [disk.name])
    assert "iolat_nl_reply" in read(f"{starvation.RIG}/site")

    recorder = Recorder(disk.name, ".2")
    for call in range(1, 9):
        reads(disk, 2)
        write(nth, call)
        wait_for(lambda: read(nth) == "0" or recorder.process.poll(), "the refusal")
    time.sleep(1)
    assert "is gone" not in recorder.stop()
    equal((count(disk), len(slow("-f", FILE))), (16, 16))
    equal(len(json.loads(iolat("list", "-jf", FILE))["devices"]), 1)
