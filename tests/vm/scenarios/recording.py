# SPDX-License-Identifier: GPL-2.0
"""Recording a running kernel, and what can go wrong meanwhile. Replays are in tests/recordings."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

from guest import disks
from guest.disks import OPS, NullDisk
from guest.load import background, discards, fio, fsyncs, reads, writes
from guest.registry import ONE, defer, scenario
from guest.stacks import dmsetup, linear, member
from guest.system import (MS, NOBODY, attempt, cgroup, equal, exists, inside, load_iolat, near,
                          read, run, spawn, unload_iolat, wait_for)
from guest.tool import fails, iolat, report, slow

FILE = "/tmp/io.db"


class Recorder:
    """Once made, it has its first reading."""

    def __init__(self, *args, file=FILE, **options):
        defer(attempt, "rm", "-f", file, f"{file}-wal", f"{file}-shm")
        self.process = spawn("iolat", "record", "-o", file, *args, stderr=subprocess.PIPE,
                             **options)
        wait_for(lambda: len(os.listdir(f"/proc/{self.process.pid}/task")) > 1, "the recorder")

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        notes = self.process.stderr.read()
        equal(self.process.wait(), 0, notes)
        return notes


def intervals(*args, file=FILE):
    return [json.loads(line) for line in iolat("-jf", file, *args).splitlines()]


def unchanging(device):
    return {op: {key: value for key, value in device[op].items() if "max_ns" not in key} | {
        phase: (device[op][phase]["sum_ns"], device[op][phase]["buckets"])
        for phase in ("total", "disk", "queue", "admit", "full")} for op in OPS}


@scenario(ONE)
def a_replay_equals_the_live_counts():
    disk = member()
    disk["by_cgroup"] = disk["by_class"] = 1
    disk["discard_threshold_ns"] = 0
    recorder = Recorder(".1")
    fio(disk, rw="randrw", iodepth=8, number_ios=2000)
    with inside(cgroup("a 'b'")):
        for do in (reads, writes, fsyncs, discards):
            do(disk, 5)
    recorder.stop()
    live, events = report(disk.name)[disk.name], slow()
    unload_iolat()

    assert not exists(f"{FILE}-wal")
    fails(1, "Permission denied", "-f", FILE, **NOBODY)
    os.chmod(FILE, 0o644)
    equal(unchanging(report("-f", FILE, **NOBODY)[disk.name]), unchanging(live))
    equal(sum(each["devices"][0]["read"]["count"] for each in intervals(disk.name, ".3")),
          live["read"]["count"])
    equal((slow("-f", FILE), len(events)), (events, 5))
    rows = json.loads(iolat("top", "-jf", FILE))["rows"]
    equal([row["count"] for row in rows if row["cgroup"] == "/a 'b'"], [20])
    equal(sum(row["count"] for row in rows), sum(live[op]["count"] for op in OPS))


@scenario(ONE)
def restarts_and_reloads_leave_gaps():
    disk = NullDisk()
    for count in (3, 4):
        recorder = Recorder(".2")
        reads(disk, count)
        if count == 4:
            time.sleep(1)
            unload_iolat()
            assert any("unloaded" in note for note in recorder.process.stderr)
            load_iolat()
            reads(disk, 5)
        recorder.stop()
    equal(report("-f", FILE)[disk.name]["read"]["count"], 12)
    equal(iolat("-f", FILE, ".01").count("nothing was recorded"), 2)
    assert "not recorded" in iolat("-f", FILE)


@scenario(ONE)
def it_outlasts_reloads_at_any_moment():
    recorder = Recorder(".02")
    for _ in range(8):
        unload_iolat()
        load_iolat()
    recorder.stop()


@scenario(ONE, exact_clock=True)
def the_clock_is_set():
    disk = NullDisk()
    recorder = Recorder()
    for step in (-20, 1000):
        reads(disk, 3)
        time.sleep(2.5)
        time.clock_settime(time.CLOCK_REALTIME, time.time() + step)
        time.sleep(2.5)
    assert "the clock is behind" in recorder.stop()
    equal(report("-f", FILE)[disk.name]["read"]["count"], 6)
    times = [each[key] for each in intervals(".1") for key in ("from", "time")]
    equal(times, sorted(times))
    equal(iolat("-f", FILE, ".1").count("nothing was recorded"), 1)


def age_of_the_last_interval(file):
    last = intervals("1", file=file)[-1]["time"]
    return time.time() - float(run("date", "+%s.%N", "-d", last))


@scenario(ONE, exact_clock=True)
def a_kill_or_a_power_cut_loses_little():
    under = disks.loop(16)
    disks.mount_new(under)
    recorder = Recorder(file="/mnt/io.db")
    time.sleep(14.5)
    assert age_of_the_last_interval("/mnt/io.db") < 10
    fails(1, "another iolat is recording", "record", "-o", "/mnt/io.db")
    recorder.process.kill()
    # The disk has only what was synced, as after a power cut.
    shutil.copy(read(f"{under.sys}/loop/backing_file"), "/tmp/cut.img")
    defer(os.unlink, "/tmp/cut.img")
    run("chmod", "o+r", "/mnt/io.db", "/mnt/io.db-wal", "/mnt/io.db-shm")
    whole = report("-f", "/mnt/io.db", under.name, **NOBODY)[under.name]["span_ns"]
    assert whole > 9000 * MS

    os.makedirs("/tmp/cut", exist_ok=True)
    run("/boot/busybox", "mount", "-t", "ext4", "-o", "loop", "/tmp/cut.img", "/tmp/cut")
    defer(run, "/boot/busybox", "umount", "-d", "/tmp/cut")
    assert report("-f", "/tmp/cut/io.db", under.name)[under.name]["span_ns"] > 9000 * MS
    iolat("record", "-o", "/mnt/io.db", "1", "1")
    assert report("-f", "/mnt/io.db", under.name)[under.name]["span_ns"] > whole


@scenario(ONE)
def sampling_goes_on_while_its_disk_is_stalled():
    volume = linear(member())
    disks.mount_new(volume)
    recorder = Recorder(".5", file="/mnt/io.db")
    dmsetup("suspend", "--nolockfs", volume.label)
    time.sleep(10)
    dmsetup("resume", volume.label)
    recorder.stop()
    each = intervals(volume.label, ".01", file="/mnt/io.db")
    assert max(one["interval_ns"] for one in each) < 2500 * MS
    assert max(one["devices"][0]["oldest_ns"] or 0 for one in each) > 2500 * MS


@scenario(ONE, exact_clock=True)
def a_full_disk_keeps_what_was_recorded():
    run("/boot/busybox", "mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", "/mnt")
    defer(disks.unmount, "/mnt")
    disk = NullDisk()
    disk["read_threshold_ns"] = 0
    # The room that is left decides whether the log or the file itself is cut short.
    for spare in (0, 20000, 30000, 70000):
        recorder = Recorder(file="/mnt/io.db")
        reads(disk, 7)
        time.sleep(7)
        attempt("dd", "if=/dev/zero", "of=/mnt/filler", "bs=64k")
        os.truncate("/mnt/filler", os.path.getsize("/mnt/filler") - spare)
        while recorder.process.poll() is None:
            reads(disk, 100)
            time.sleep(1)
        equal(recorder.process.returncode, 1)
        assert "the disk is full" in recorder.process.stderr.read()
        assert report("-f", "/mnt/io.db")[disk.name]["read"]["count"] >= 7
        os.unlink("/mnt/filler")
        iolat("record", "-o", "/mnt/io.db", "1", "1")
        os.unlink("/mnt/io.db")


@scenario(ONE)
def other_files_are_not_overwritten():
    sample = open("/iolat/tests/recordings/format-1.db", "rb").read()
    defer(os.unlink, FILE)
    for content, why in ((b"x", "not an iolat"), (b"notes\n" * 100, "not an iolat"),
                         (sample[:68] + b"else" + sample[72:], "not an iolat"),
                         (sample[:63] + b"\3" + sample[64:], "newer"),
                         (sample[:-100], "truncated"), (sample[:32768], "truncated")):
        with open(FILE, "wb") as file:
            file.write(content)
        fails(1, why, "record", "-o", FILE, "1", "1")
        assert open(FILE, "rb").read() == content, why
    fails(1, "No such file", "record", "-o", "/nowhere/io.db")
    fails(2, "name the file", "record")


@scenario(ONE)
def without_root_there_are_no_single_ios():
    disk = NullDisk()
    disk["by_cgroup"] = 1
    disk["read_threshold_ns"] = 0
    recorder = Recorder(**NOBODY)
    reads(disk, 4)
    assert "need root" in recorder.stop()
    result = attempt("iolat", "slow", "-jf", FILE)
    assert not result.stdout and "4 more outliers" in result.stderr, result


@scenario(ONE)
def what_is_made_from_a_recording_has_its_group():
    def readers(path):
        return os.stat(path).st_gid, os.stat(path).st_mode & 0o777

    disk = NullDisk()
    recorder = Recorder(".1")
    os.chown(FILE, 65534, 70)
    os.rename(FILE, moved := f"{FILE}.moved")
    defer(attempt, "rm", "-f", moved, "/tmp/root.prom", "/tmp/nobody.prom")
    reads(disk)
    assert "was moved" in recorder.stop()
    equal(readers(FILE), (70, 0o640))
    iolat("export", "prometheus", "-f", FILE, "-o", "/tmp/root.prom")
    equal(readers("/tmp/root.prom"), (70, 0o640))
    # The owner is not in the group, and so cannot give it to a file.
    os.chown(FILE, 65534, 70)
    iolat("export", "prometheus", "-f", FILE, "-o", "/tmp/nobody.prom", **NOBODY)
    equal(readers("/tmp/nobody.prom")[1], 0o600)


def cells(svg):
    return [(int(count), low) for count, low in re.findall(r"<title>(\d+) at \S+ (\S+) to", svg)]


@scenario(ONE, exact_clock=True)
def live_heat_maps():
    disk = NullDisk(3 * MS)
    load = background(disk, size="8M", offset="128M")
    lines = iolat("heatmap", disk.name, "1", "3").splitlines()[-3:]
    equal(len({re.search(r"\| +\S ", line).end() for line in lines}), 1, lines)
    near(int(lines[1].split()[-2]), 333, 0.03)

    def picture(axis):
        return cells(iolat("heatmap", "--axis", axis, "-o", "-", disk.name, "1", "2"))

    equal({low for _, low in picture("size")}, {"4K"})
    equal({low for _, low in picture("offset")} - {"132M"}, {"128M"})
    equal(picture("utilization"), [(1, "95%")] * 2)
    load.stop()
