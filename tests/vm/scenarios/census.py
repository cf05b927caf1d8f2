# SPDX-License-Identifier: GPL-2.0
"""The recorder knows who did the I/O and what the host was doing, with nothing set beforehand."""

import ctypes
import json
import mmap
import os
import re
import signal
import struct
import subprocess
import time
from collections import Counter
from glob import glob
from pathlib import Path

from guest import disks, genl
from guest.census import Census
from guest.disks import NullDisk
from guest.load import Fio, fio, reads
from guest.registry import NEWER, ONE, defer, scenario
from guest.service import as_the_service
from guest.stacks import dmsetup, linear, member, raid
from guest.system import (MS, NOBODY, WAIT_PROBES, cgroup, equal, inside, limited_cgroup, near,
                          needs, read, run, spawn, wait_for, write)
from guest.tool import iolat
from scenarios.recording import FILE, Recorder, cells, intervals

MIB = 1 << 20


def census_thread(recorder):
    return next((task for task in glob(f"/proc/{recorder.process.pid}/task/*")
                 if read(f"{task}/comm") == "iolat-census"), None)


def record(*args, **options):
    """Returns once the recorder has the counts that it starts from."""
    recorder = Recorder(*args, **options)
    task = wait_for(lambda: census_thread(recorder), "the census")
    wait_for(lambda: "poll" in read(f"{task}/wchan"), "its first reading")
    return recorder


def io_stat(folder, disk):
    line, = (line.split() for line in read(f"{folder}/io.stat").splitlines()
             if line.startswith(read(f"{disk.sys}/dev") + " "))
    stat = dict(word.split("=") for word in line[1:])
    return +Counter(read_bytes=int(stat["rbytes"]), write_bytes=int(stat["wbytes"]),
                    reads=int(stat["rios"]), writes=int(stat["wios"]))


def counts(figures):
    """Any submitter may be preempted, which is a wait."""
    return Counter({name: value for name, value in figures.items() if name != "admit_ns"})


@scenario(ONE)
def counts_equal_those_of_fio_and_io_stat():
    disk, parent = NullDisk(), cgroup("pod")
    write(f"{parent}/cgroup.subtree_control", "+io")
    folders = cgroup("pod/a 'b'"), cgroup("pod/c")
    # The kernel counts what fio reads to load itself, so a first run puts that in the page cache.
    with inside(folders[0]):
        fio(disk, {"ioengine": "psync"}, {}, rw="randrw", number_ios=9)
    before = io_stat(folders[0], disk)
    recorder = record(".3")
    with inside(folders[0]):
        # Two threads, which live through several readings and exit between two.
        load = fio(disk, {"ioengine": "psync"}, {"iodepth": 4}, rw="randrw", number_ios=600,
                   rate_iops=200)
    with inside(folders[1]):
        reads(disk, 7)
    recorder.stop()

    found = Census(FILE)
    (reads_done, read_bytes), (writes_done, written) = load.total("read"), load.total("write")
    equal(found.lacks, set())
    first, second = (counts(found.on_disks[name, disk.name]) for name in ("/pod/a 'b'", "/pod/c"))
    equal(first,
          Counter(read_bytes=read_bytes, write_bytes=written, reads=reads_done, writes=writes_done))
    equal(first, io_stat(folders[0], disk) - before)
    equal(second, io_stat(folders[1], disk))
    equal(found.on_disks["/pod", disk.name], Counter())
    equal(found.of_pid(load.process.pid), Counter(read_bytes=read_bytes, dirtied_bytes=written))
    equal(found.cgroups["/pod/a 'b'"], found.of_pid(load.process.pid))


@scenario(NEWER, exact_clock=True)
def each_cgroup_has_the_time_that_it_lost_to_a_limit():
    needs(WAIT_PROBES)
    disk = NullDisk(MS)
    disk.tune(nomerges=2)
    limited, free = limited_cgroup(disk, "riops=50"), cgroup("free")
    recorder = record()
    with inside(limited):
        load = Fio(disk, ioengine="psync", number_ios=200)
    with inside(free):
        reads(disk, 60)
    felt_ns = load.wait().jobs[0]["read"]["lat_ns"]["mean"] * 200
    assert genl.Socket().rows(disk.name, genl.BY_WAITER)
    recorder.stop()

    # The first waits make the recorder ask who waits, so they are in the remainder.
    found = Census(FILE)
    own, rest = found.on_disks["/limited", disk.name], found.on_disks["", disk.name]
    equal(found.lacks, set())
    assert rest["limited_ns"] < 1100 * MS, rest
    near(own["limited_ns"] + rest["limited_ns"], felt_ns - 200 * MS, 0.02)
    near(own["admit_ns"] + rest["admit_ns"], disk["read_admit_sum_ns"], 0.01)
    equal(counts(found.on_disks["/free", disk.name]), Counter(reads=60, read_bytes=60 * 4096))
    first, = iolat("top", "-f", FILE, "--sort", "wait", "-Hn1", disk.name).splitlines()
    assert "/limited" in first, first


@scenario(ONE)
def a_short_buffered_dd_is_named_and_its_parent_is_not():
    needs("CHECKPOINT_RESTORE")
    disks.mount_new(member())
    folder = cgroup("shared")
    recorder = record("3", executable=as_the_service())
    with inside(folder):
        shell = spawn("sh", "-c", "for n in 1 2; do /boot/busybox dd if=/dev/zero of=/mnt/$n "
                      "bs=1M count=$n 2>/dev/null; done; echo; read x", stdin=subprocess.PIPE)
    shell.stdout.readline()
    assert "write_bytes: 3" in read(f"/proc/{shell.pid}/io")

    # The second of these gets the pid of the first.
    pids = []
    for count in (3, 4):
        if pids:
            write("/proc/sys/kernel/ns_last_pid", pids[0] - 1)
        copy = spawn("dd", "if=/dev/zero", f"of=/mnt/{count}", "bs=1M", f"count={count}",
                     "status=none")
        equal(copy.wait(), 0)
        pids.append(copy.pid)
    equal(pids[1], pids[0])
    recorder.stop()

    found = Census(FILE)
    for name, size in (("busybox", 3), ("dd", 7)):
        equal(sum(each["dirtied_bytes"] for each in found.named(name).values()) // MIB, size)
    equal(found.lacks, set())
    equal(found.of_pid(shell.pid)["dirtied_bytes"], 0)


def top(*args):
    return json.loads(iolat("top", "-jf", FILE, *args))["rows"]


def script(name, text):
    """Its processes have the script's name."""
    Path(f"/tmp/{name}").write_text(f"#!/bin/sh\n{text}\n")
    defer(os.unlink, f"/tmp/{name}")
    os.chmod(f"/tmp/{name}", 0o755)
    return f"/tmp/{name}"


def applet(name):
    """Busybox starts fast, and reads nothing from the host to do so."""
    os.symlink("/boot/busybox", f"/tmp/{name}")
    defer(os.unlink, f"/tmp/{name}")
    return f"/tmp/{name}"


@scenario(ONE, exact_clock=True)
def whoever_deletes_what_it_wrote_is_not_the_writer():
    disks.mount_new(NullDisk(memory_backed=1))
    Path("/tmp/source").write_text("x" * 8 * MIB)
    defer(os.unlink, "/tmp/source")
    cp, dd, rm = map(applet, ("cp", "dd", "rm"))
    recorder = record()
    run(cp, "/tmp/source", "/mnt/copy")
    # This process deletes its own files and stays. The script leaves that to rm, and both exit.
    for _ in range(3):
        Path("/mnt/own").write_text("x" * 4 * MIB)
        os.unlink("/mnt/own")
    run(script("compiler", f"{dd} if=/dev/zero of=/mnt/tmp bs=1M count=16; {rm} /mnt/tmp; :"))
    recorder.stop()

    rows = top("--by", "process", "--op", "write")
    equal((rows[0]["comm"], rows[0]["dirtied_bytes"] // MIB), ("cp", 8), rows)
    equal({row["comm"]: (row["dirtied_bytes"] // MIB, row["cancelled_bytes"] // MIB)
           for row in rows if row["dirtied_bytes"] + row["cancelled_bytes"] > MIB},
          {"cp": (8, 0), read("/proc/self/comm"): (12, 12), "dd": (16, 0), "rm": (0, 16)})


@scenario(ONE, exact_clock=True)
def short_processes_are_added_up_under_their_name_and_parent():
    disk, dd = NullDisk(MS), applet("dd")
    recorder = record()
    # The first 32 run at once, and the next 64 one after another.
    loop = spawn(script("loop", f"""
        one() {{ exec {dd} if={disk.node} of=/dev/null iflag=direct bs=4k count=16 2>&-; }}
        for n in {"n " * 32}; do one & done; wait
        for n in {"n " * 64}; do (one); done"""))
    reads(disk, 200)
    equal(loop.wait(), 0)
    recorder.stop()

    first = top("--by", "process")[0]
    equal([first[key] for key in ("comm", "processes", "pid", "parent", "ppid", "bytes")],
          ["dd", 96, None, "loop", loop.pid, 96 * 16 * 4096])
    assert re.search(rf" 96 +- +root +dd +{loop.pid} +loop ",
                     iolat("top", "-f", FILE, "--by", "process"))


@scenario(("6.12", "newest"), exact_clock=True)
def discards_have_their_sender_and_are_no_bandwidth():
    disk = NullDisk(memory_backed=1, discard=1)
    disks.mount_new(disk)
    run("/boot/busybox", "mount", "-o", "remount,discard", "/mnt")
    Path("/mnt/file").write_text("x" * 8 * MIB)
    os.sync()
    folders = {name: cgroup(name) for name in ("db", "rm", "trim", "trim-again")}
    # mkfs has discarded the whole disk.
    disk["reset"] = 1
    recorder = record()
    with inside(folders["db"]):
        reads(disk, 300)
    # The journal's thread sends the discards for what rm has freed.
    with inside(folders["rm"]):
        run("/boot/busybox", "rm", "/mnt/file")
    os.sync()
    expected = {"/": disk["discard_bytes"]}
    # The second cgroup reads nothing, so its io.stat has no counts.
    with inside(folders["trim"]):
        reads(disk, 1)
    for name, least in (("trim", "1M"), ("trim-again", "4K")):
        time.sleep(2)
        with inside(folders[name]):
            run("/boot/busybox", "fstrim", "-m", least, "/mnt")
        expected[f"/{name}"] = disk["discard_bytes"] - sum(expected.values())
    recorder.stop()

    assert "dbytes" not in read(f"{folders['trim-again']}/io.stat")
    assert min(expected.values()) >= 8 * MIB, expected
    # Older kernels do not even list the disk, so only the root shows those discards.
    if not read(f"{folders['trim-again']}/io.stat"):
        expected["/"] += expected.pop("/trim-again")
    rows = [row for row in top("--sort", "bw") if row["device"]]
    equal({row["cgroup"]: row["discarded_bytes"] for row in rows if row["discarded_bytes"]},
          expected)
    equal((rows[0]["cgroup"], rows[0]["bytes"]), ("/db", 300 * 4096), rows)


def exec_with_a_read_in_flight(disk):
    """execve() waits for the read, and meanwhile holds the lock that /proc/PID/io needs."""
    io_setup, io_submit = {"x86_64": (206, 209), "aarch64": (0, 2)}[os.uname().machine]
    pid = os.fork()
    if pid:
        return pid
    try:
        libc, context, page = ctypes.CDLL(None), ctypes.c_ulong(), mmap.mmap(-1, 4096)
        iocb = ctypes.create_string_buffer(struct.pack(
            "QIIHhIQQqQII", 0, 0, 0, 0, 0, os.open(disk.node, os.O_RDONLY | os.O_DIRECT),
            ctypes.addressof(ctypes.c_char.from_buffer(page)), 4096, 0, 0, 0, 0))
        libc.syscall(io_setup, 1, ctypes.byref(context))
        libc.syscall(io_submit, context, 1, ctypes.byref(ctypes.c_void_p(ctypes.addressof(iocb))))
        os.execv("/boot/busybox", ["true"])
    finally:
        os._exit(1)


@scenario(ONE, exact_clock=True)
def a_hung_disk_holds_up_the_census_but_not_the_sampling():
    volume, other = linear(NullDisk()), NullDisk()
    folder = cgroup("meanwhile")
    recorder = record()
    dmsetup("suspend", "--nolockfs", volume.label)
    defer(dmsetup, "resume", volume.label)
    child = exec_with_a_read_in_flight(volume)
    time.sleep(2)
    assert "State:\tD" in read(f"{census_thread(recorder)}/status")
    with inside(folder):
        reads(other, 5)
    time.sleep(8)
    dmsetup("resume", volume.label)
    equal(os.waitpid(child, 0)[1], 0)
    time.sleep(2)

    # Nor does a census that is held up keep the recorder from ending.
    dmsetup("suspend", "--nolockfs", volume.label)
    child = exec_with_a_read_in_flight(volume)
    time.sleep(2)
    notes = recorder.stop()
    dmsetup("resume", volume.label)
    os.waitpid(child, 0)

    assert "a later interval gets" in notes and "the last intervals lack" in notes, notes
    each, found = intervals(".01"), Census(FILE)
    assert len(each) > 13 and max(one["interval_ns"] for one in each) < 1100 * MS, each
    assert all(one["cpus"] for one in each[:-1])
    assert max(found.spans) > 9000 * MS, found.spans
    equal(found.on_disks["/meanwhile", other.name]["reads"], 5)


@scenario(ONE)
def without_root_it_has_what_anyone_may_see():
    disk, folder = NullDisk(), cgroup("others")
    os.chmod(disk.node, 0o644)
    recorder = record(".3", **NOBODY)
    with inside(folder):
        reads(disk, 4)
    own = spawn("/boot/busybox", "dd", f"if={disk.node}", "iflag=direct", "bs=4k", "count=100",
                **NOBODY)
    # dd has read 17 blocks when the pipe is full, and then waits.
    wait_for(lambda: "pipe" in read(f"/proc/{own.pid}/wchan"), "dd to wait")
    done = int(read(f"/proc/{own.pid}/io").split("read_bytes: ")[1].split()[0])
    notes = recorder.stop()

    found = Census(FILE)
    assert "other users' processes is missing" in notes and "exited is missing" in notes, notes
    equal(found.lacks, {"processes", "exits", "waits"})
    equal(found.on_disks["/others", disk.name]["reads"], 4)
    equal({key[2] for key in found.processes}, {NOBODY["user"]})
    assert done and found.of_pid(own.pid)["read_bytes"] == done, found.processes
    assert intervals()[0]["cpus"]


def kernel_counters():
    cpu = [int(word) * 10 * MS for word in read("/proc/stat").splitlines()[1].split()[1:]]
    stalled = int(read("/proc/pressure/io").split("total=")[1].split()[0]) * 1000
    return Counter(busy=sum(cpu[:3] + cpu[5:7]), iowait=cpu[4], stalled=stalled)


@scenario(ONE, exact_clock=True)
def the_host_is_recorded():
    slow = NullDisk(20 * MS)
    array = raid(1, NullDisk(size=64), NullDisk(size=64), metadata=False)
    write(f"{array.sys}/md/sync_speed_max", 1000)
    disks.mount_new(member())
    recorder = record()
    before = kernel_counters()
    reads(slow, 100)
    run("/boot/busybox", "dd", "if=/dev/zero", "of=/mnt/file", "bs=1M", "count=8")
    write(f"{array.sys}/md/sync_action", "check")
    time.sleep(4)
    write(f"{array.sys}/md/sync_action", "frozen")
    write(glob(f"{array.sys}/md/dev-*/state")[0], "faulty")
    time.sleep(1)
    kernel = kernel_counters() - before
    recorder.stop()

    whole, = intervals()
    (cpu,), series = whole["cpus"], {name: each["value"] for name, each in whole["series"].items()}
    assert abs(cpu["busy_ns"] - kernel["busy"]) <= 50 * MS, (cpu, kernel)
    assert kernel["iowait"] > 1500 * MS, kernel
    near(cpu["iowait_ns"], kernel["iowait"], 0.03)
    near(cpu["span_ns"], whole["interval_ns"], 0.05)
    near(series["pressure.io.some_ns"], kernel["stalled"], 0.03)
    assert max(one["series"]["memory.dirty_bytes"]["value"] for one in intervals("1")) >= 7 * MIB
    near(series[f"md.{array.name}.check_ns"], 4000 * MS, 0.3)
    equal(series[f"md.{array.name}.sync_total_bytes"], 64 * MIB)
    equal(series[f"md.{array.name}.degraded"], 1)


@scenario(ONE, cpus=2)
def the_map_of_cpus_shows_one_busy_and_one_idle():
    NullDisk()
    recorder = record()
    spinner = spawn("/boot/busybox", "sh", "-c", "while :; do :; done")
    os.sched_setaffinity(spinner.pid, {1})
    live = cells(iolat("heatmap", "--axis", "cpu", "-o", "-", "1", "3"))
    spinner.send_signal(signal.SIGKILL)
    recorder.stop()
    for picture in (live, cells(iolat("heatmap", "--axis", "cpu", "-o", "-", "-f", FILE))):
        assert picture.count((1, "95%")) >= 2, picture
        assert any(int(low[:-1]) < 50 for _, low in picture), picture
    equal(sum(count for count, _ in live), 2 * 3)
    equal([cpu["cpu"] for cpu in json.loads(iolat("-jf", FILE))["cpus"]], [0, 1])
