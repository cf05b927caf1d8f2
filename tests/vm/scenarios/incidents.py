# SPDX-License-Identifier: GPL-2.0
"""Planted incidents. Each must give one finding, with its cause, its culprit and its times."""

import os
import shutil
import time

from guest import disks, stacks
from guest.disks import NullDisk
from guest.registry import ONE, defer, scenario
from guest.stacks import Mapped, dmsetup, linear, raid
from guest.stage import (Stage, Workload, adjustable, one_at_a_time, path_of, service,
                         set_latency, start_database)
from guest.system import (CGROUPS, MS, NOBODY, REQUEST_SCAN, WAIT_PROBES, attempt, change, inside,
                          load_rig, needs, read, rmmod, run, set_limits, spawn, write)

# The scsi_debug of RHEL 9.6 ignores a shorter delay, and would be faster than its peers.
LEAST_EXACT_MS = 1

planted = scenario(ONE, exact_clock=True)


def slow_down(stage, latency_ns):
    stage.quiet()
    with stage.incident():
        set_latency(latency_ns * stage.dice.uniform(5, 20))
    set_latency(latency_ns)


def run_beside(stage, workload):
    stage.quiet()
    with workload.running(), stage.incident():
        pass


def hog(stage, name, program, disk, **options):
    return Workload(service(name), program, disk, iodepth=stage.dice.choice((12, 16, 32)),
                    **{"bs": stage.dice.choice(("4k", "64k", "128k")), **options})


def stripe(members, label):
    return Mapped(f"striped {len(members)} 128 " + " ".join(f"{disk.node} 0" for disk in members),
                  label, sectors=len(members) << 16)


@planted
def a_leg_of_a_mirror_slows():
    stage = Stage()
    latency = stage.latency(LEAST_EXACT_MS, 3)
    slow = adjustable(latency)
    stage.steady(raid(1, NullDisk(latency), slow, metadata=False), latency, rw="randwrite")
    stage.record()
    slow_down(stage, latency)
    stage.expect(("member", slow.name))


@planted
def a_disk_under_three_layers_slows():
    stage = Stage()
    latency = stage.latency(LEAST_EXACT_MS, 3)
    slow = adjustable(latency)
    array = raid(0, NullDisk(latency), slow, metadata=False)
    stage.steady(linear(stacks.crypt(array), "vg0-data"), latency)
    stage.record()
    slow_down(stage, 2 * latency)
    finding, = stage.expect(("member", slow.name))
    assert finding["device"] == "vg0-data" and {array.name, slow.name} < {*finding["devices"]}


@planted
def a_member_was_always_slow():
    stage = Stage()
    latency = stage.latency(0.2, 2)
    members = [NullDisk(latency), NullDisk(latency), NullDisk(latency * stage.dice.randint(5, 15))]
    stage.steady(stripe(members, "striped"), latency)
    stage.record()
    stage.quiet()
    stage.expect(("member", members[-1].name))


@planted
def one_of_four_equal_disks_was_always_slow():
    stage = Stage()
    latency = stage.latency(0.2, 2)
    four = [NullDisk(latency * stage.dice.randint(5, 15)), *(NullDisk(latency) for _ in range(3))]
    stage.steady(four[0], latency, filename=":".join(disk.node for disk in four))
    stage.record()
    stage.quiet()
    stage.expect(("member", four[0].name))


@planted
def a_disk_slows():
    stage = Stage()
    latency = stage.latency(0.1, 5)
    disk = adjustable(latency)
    stage.steady(disk, latency, rw="randrw")
    stage.record()
    slow_down(stage, latency)
    stage.expect(("device", disk.name))


@planted
def a_disk_slows_as_a_bystander_starts():
    """One newcomer does a little I/O on that disk, and another does a lot on a different one."""
    stage = Stage()
    latency = stage.latency(0.3, 2)
    disk = adjustable(latency)
    stage.steady(linear(disk), latency)
    little = Workload(service("cron"), "find", disk, thinktime="200ms")
    much = Workload(service("backup"), "tar", NullDisk(4 * MS), bs="128k")
    stage.record()
    stage.quiet()
    with little.running(), much.running(), stage.incident():
        set_latency(latency * stage.dice.uniform(5, 20))
    set_latency(latency)
    stage.expect(("device", disk.name))


@planted
def a_middle_layer_is_suspended():
    stage = Stage()
    latency = stage.latency(0.2, 5)
    middle = linear(NullDisk(latency))
    stage.steady(linear(middle, "vg0-data"), latency)
    stage.record()
    stage.quiet()
    with stage.incident():
        dmsetup("suspend", middle.label)
    dmsetup("resume", middle.label)
    finding, = stage.expect(("outage", middle.label))
    assert finding["device"] == "vg0-data"


@planted
def a_fast_disk_stalls_for_less_than_its_threshold():
    needs(WAIT_PROBES)
    stage = Stage()
    disk = NullDisk(300000)
    stage.steady(disk, 300000)
    load_rig("freeze", f"path={disk.node}")
    rmmod("rig_freeze")
    stage.record()
    stage.quiet()
    with stage.incident(0.4):
        load_rig("freeze", f"path={disk.node}")
    rmmod("rig_freeze")
    stage.expect(("outage", disk.name))
    assert disk["read_full_outliers"] == 0


@planted
def every_path_is_lost():
    needs(REQUEST_SCAN)
    stage = Stage()
    latency = stage.latency(0.2, 5)
    paths = disks.scsi_paths(2, f"ndelay={latency}")
    top = stacks.multipath(*paths, features="1 queue_if_no_path")
    stage.steady(top, latency)
    stage.record()
    stage.quiet()
    with stage.incident():
        for path in paths:
            dmsetup("message", top.label, 0, f"fail_path {path.node}")
    dmsetup("message", top.label, 0, f"reinstate_path {paths[0].node}")
    stage.expect(("outage", top.label))


@planted
def reads_fail_on_bad_sectors():
    stage = Stage()
    latency = stage.latency(0.2, 5)
    disk = NullDisk(latency)
    stage.steady(linear(disk), latency, continue_on_error="all")
    stage.record()
    stage.quiet()
    with stage.incident():
        disk.spoil(20001)
    write(f"{disk.config}/badblocks", "-0-20000")
    stage.expect(("errors", disk.name))


@planted
def a_path_fails_over():
    stage = Stage()
    latency = stage.latency(0.2, 5)
    paths = [NullDisk(latency), NullDisk(latency)]
    stage.steady(stacks.multipath(*paths), latency)
    stage.record()
    stage.quiet()
    with stage.incident(0):
        paths[1].spoil(stacks.SECTORS)
    stage.expect(("errors", paths[1].name))


@planted
def a_limit_is_set():
    needs(WAIT_PROBES)
    stage = Stage()
    latency = stage.latency(0.2, 3)
    volume = linear(NullDisk(latency))
    stage.steady(volume, latency)
    stage.steady(volume, latency, "other", "other")
    stage.record()
    stage.quiet()
    with stage.incident():
        set_limits(service("app"), volume, f"riops={stage.dice.randint(5, 20)}")
    set_limits(service("app"), volume, "riops=max")
    stage.expect(("limit", path_of("app")))


@planted
def a_limit_always_bites():
    needs(WAIT_PROBES)
    stage = Stage()
    latency = stage.latency(0.2, 3)
    disk = NullDisk(latency)
    set_limits(service("app"), disk, f"wbps={stage.dice.randint(100, 900) << 10}")
    Workload(service("app"), "app", disk, rw="randwrite", iodepth=stage.dice.randint(1, 8)).resume()
    stage.record()
    stage.quiet()
    stage.expect()
    assert stage.notices == [("limit", path_of("app"))], stage.text


@planted
def io_cost_holds_a_cgroup_back():
    needs("BLK_CGROUP_IOCOST")
    stage = Stage()
    latency = stage.latency(0.2, 2)
    disk = NullDisk(latency)
    number, iops = read(f"{disk.sys}/dev"), stage.dice.randint(10, 25)
    stage.steady(disk, latency)
    write(f"{CGROUPS}/io.cost.model", f"{number} ctrl=user rseqiops={iops} rrandiops={iops}")
    stage.record()
    stage.quiet()
    with stage.incident():
        write(f"{CGROUPS}/io.cost.qos", f"{number} enable=1 ctrl=user min=100 max=100")
    write(f"{CGROUPS}/io.cost.qos", f"{number} enable=0")
    stage.expect(("limit", path_of("app")))


@planted
def a_backup_slows_a_database():
    stage = Stage()
    disk = one_at_a_time(stage.latency(1.5, 5), memory_backed=1)
    volume = Mapped(f"linear {disk.node} 0", "vg0-data", sectors=400000)
    start_database(volume)
    backup = hog(stage, "backup", "tar", volume, rw="read")
    stage.record()
    run_beside(stage, backup)
    finding, = stage.expect(("neighbour", path_of("backup")))
    assert f"came from tar (pid {backup.pid})" in stage.text, stage.text
    assert "Hurt: database.service" in stage.text and "fsync" in stage.text, stage.text


@planted
def a_neighbour_shares_the_cgroup():
    stage = Stage()
    latency = stage.latency(1.5, 5)
    disk = one_at_a_time(latency)
    stage.steady(disk, latency)
    rsync = hog(stage, "app", "rsync", disk)
    stage.record()
    run_beside(stage, rsync)
    stage.expect(("neighbour", f"rsync (pid {rsync.pid})"))


@planted
def a_neighbour_on_another_volume_fills_a_disk_that_was_full():
    """The victim never pauses, so the neighbour raises no rate. It only takes the victim's turn."""
    stage = Stage()
    disk = one_at_a_time(stage.latency(2, 5))
    Workload(service("app"), "app", linear(disk, "vg0-app")).resume()
    writer = hog(stage, "batch", "sort", linear(disk, "vg0-batch"), bs="4k")
    stage.record()
    run_beside(stage, writer)
    finding, = stage.expect(("neighbour", path_of("batch")))
    assert finding["device"] == "vg0-app"


@planted
def a_neighbour_without_the_io_controller():
    stage = Stage()
    latency = stage.latency(1.5, 5)
    disk = one_at_a_time(latency)
    stage.steady(disk, latency)
    backup = hog(stage, "backup", "tar", disk)
    write(f"{CGROUPS}/system.slice/cgroup.subtree_control", "-io")
    write(f"{CGROUPS}/cgroup.subtree_control", "-io")
    stage.record()
    run_beside(stage, backup)
    stage.expect(("neighbour", path_of("backup")))


@planted
def a_workload_outgrows_its_disk():
    stage = Stage()
    latency = stage.latency(1.5, 5)
    disk = one_at_a_time(latency)
    stage.steady(disk, latency)
    more = hog(stage, "app", "app", disk, bs="4k")
    stage.record()
    run_beside(stage, more)
    stage.expect(("overload", path_of("app")))


@planted
def an_array_is_checked():
    stage = Stage()
    latency = stage.latency(2, 5)
    array = raid(1, *(one_at_a_time(latency, size=8192) for _ in range(2)), metadata=False)
    stage.steady(linear(array, "vg0-data"), latency)
    write(f"{array.sys}/md/sync_speed_min", 200000)
    stage.record()
    stage.quiet()
    with stage.incident():
        write(f"{array.sys}/md/sync_action", "check")
    write(f"{array.sys}/md/sync_action", "idle")
    stage.expect(("rebuild", array.name))


TOUCH_PAGES = """
import random, time
pages = bytearray(b"x" * (12 << 20))
print(flush=True)
while True:
    pages[random.randrange(len(pages))] = 1
    time.sleep(0.002)
"""


@planted
def a_service_is_swapped_out():
    stage = Stage()
    latency = stage.latency(1.5, 5)
    disk = one_at_a_time(latency, memory_backed=1, size=64)
    run("mkswap", disk.node)
    run("/boot/busybox", "swapon", disk.node)
    defer(run, "/boot/busybox", "swapoff", disk.node)
    change("/proc/sys/vm/page-cluster", 0)
    folder = service("app")
    change(f"{CGROUPS}/cgroup.subtree_control", "+memory", "-memory")
    change(f"{CGROUPS}/system.slice/cgroup.subtree_control", "+memory", "-memory")
    with inside(folder):
        app = spawn("python3", "-Sc", TOUCH_PAGES)
    app.stdout.readline()
    stage.record()
    stage.quiet()
    with stage.incident():
        write(f"{folder}/memory.high", "6M")
    # The pages are written out one at a time, and until then the service finds many of them.
    ramp = int(read(f"{folder}/memory.swap.current")) / 4096 * latency / 1e9
    app.kill()
    stage.expect(("host", None), ramp=ramp)


@scenario(ONE)
def encryption_gets_no_cpu():
    """Busy loops cost far too much under the exact clock, so this one is short and in real time."""
    stage = Stage()
    stage.steady(stacks.crypt(NullDisk(MS)), MS)
    stage.record()
    time.sleep(5)
    with stage.incident(5):
        for _ in range(stage.dice.randint(2, 4)):
            spawn("nice", "-n", "-15", "timeout", "5", "sh", "-c", "while :; do :; done")
    first = stage.findings()[0]
    assert (first["cause"], first["culprit"]) == ("host", None), stage.text


@planted
def two_causes_at_different_times():
    stage = Stage()
    latency = stage.latency(1.5, 4)
    disk = adjustable(latency)
    write(f"{disk.sys}/device/queue_depth", 1)
    disk.tune(scheduler="mq-deadline", nomerges=2)
    stage.steady(disk, latency)
    backup = hog(stage, "backup", "tar", disk)
    stage.record()
    run_beside(stage, backup)
    slow_down(stage, latency)
    stage.expect(("neighbour", path_of("backup")), ("device", disk.name))


@planted
def an_outage_beside_a_limit_that_always_bites():
    needs(WAIT_PROBES)
    stage = Stage()
    latency = stage.latency(0.2, 3)
    volume = linear(NullDisk(latency))
    stage.steady(volume, latency)
    set_limits(service("backup"), volume, "riops=30")
    Workload(service("backup"), "tar", volume, iodepth=2).resume()
    stage.record()
    stage.quiet()
    with stage.incident():
        dmsetup("suspend", volume.label)
    dmsetup("resume", volume.label)
    stage.quiet()
    found = [(each["cause"], each["culprit"]) for each in stage.findings()]
    assert found == [("outage", volume.label)], stage.text
    assert stage.notices == [("limit", path_of("backup"))], stage.text


@planted
def with_no_options_it_reads_the_service_or_watches():
    stage = Stage()
    latency = stage.latency(0.5, 3)
    disk = adjustable(latency)
    stage.steady(disk, latency)
    time.sleep(30)
    set_latency(10 * latency)
    live = attempt("iolat", "why")
    assert "watching for 5s" in live.stderr and "Cause: the device. sda" in live.stdout, live

    set_latency(latency)
    os.makedirs("/var/lib/iolat")
    defer(shutil.rmtree, "/var/lib/iolat")
    stage.file = "/var/lib/iolat/iolat.db"
    stage.record()
    slow_down(stage, latency)
    time.sleep(6)
    recent = attempt("iolat", "why")
    assert not recent.stderr and "See: iolat -v --from " in recent.stdout, recent

    os.chmod(stage.file, 0o600)
    assert "watching for" in attempt("iolat", "why", **NOBODY).stderr
    stage.recorder.terminate()
    time.sleep(70)
    assert "recording ends at" in attempt("iolat", "why").stderr
