# SPDX-License-Identifier: GPL-2.0
"""The names that people use, and the kernel's own messages. tests/kubelet has a real kubelet."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import time
from contextlib import ExitStack, closing
from glob import glob

from guest import disks, pods, stacks
from guest.disks import NullDisk
from guest.registry import ONE, defer, scenario, thread
from guest.service import record_as_the_service
from guest.stacks import Mapped, dmsetup, linear
from guest.stage import SCSI_DEBUG, Stage, Workload
from guest.system import (MS, NOBODY, REQUEST_SCAN, attempt, cgroup, equal, modprobe, needs, read,
                          run, spawn, write)
from guest.tool import device, iolat

ONLY_COUNTED = "(other messages, which were only counted)"
exact = scenario(ONE, exact_clock=True)


def parent_cgroup(name):
    write(f"{cgroup(name)}/cgroup.subtree_control", "+io")


def mount(source, folder, *options):
    os.makedirs(folder, exist_ok=True)
    run("/boot/busybox", "mount", *options, source, folder)
    defer(disks.unmount, folder)


def imitate(pod, disk):
    """Make the folders and cgroups that tests/kubelet/node.py finds beneath a real kubelet."""
    space, name, containers = pod
    uid = hashlib.md5(name.encode()).hexdigest()
    logs = f"/var/log/pods/{space}_{name}_{uid}"
    os.makedirs(logs)
    defer(os.rmdir, logs)
    parent_cgroup(f"kubepods/besteffort/pod{uid}")
    mount(disk.node, f"/var/lib/kubelet/pods/{uid}/volumes/iolat~disk/{pods.VOLUME}", "-t", "ext4")
    workloads = []
    for container in containers:
        number = hashlib.sha256(container.encode()).hexdigest()
        link = f"/var/log/containers/{name}_{space}_{container}-{number}.log"
        os.symlink(f"{logs}/{container}/0.log", link)
        defer(os.unlink, link)
        load = ({"ioengine": "psync", "thinktime": "20ms"} if pod == pods.DATABASE
                else {"iodepth": 8, "bs": "64k"})
        workloads.append(Workload(cgroup(f"kubepods/besteffort/pod{uid}/{number}"), container,
                                  disk, **load))
    for workload in workloads:
        workload.resume()


@exact
def a_pod_is_named_after_it_is_deleted():
    for module in ("crc32c", "ext4"):
        modprobe(module)
    disk = pods.new_volume()
    os.makedirs("/var/log/containers")
    defer(shutil.rmtree, "/var/log")
    parent_cgroup("kubepods")
    parent_cgroup("kubepods/besteffort")
    lives = {pod: ExitStack() for pod in (pods.DATABASE, pods.BACKUP)}

    def start(pod):
        defer(lives[pod].close)
        thread.cleanups = lives[pod]
        try:
            imitate(pod, disk)
        finally:
            del thread.cleanups

    pods.the_names_outlive_the_pods(Stage(), disk, start, lambda pod: lives[pod].close())


def start_recorder():
    recorder = record_as_the_service("/tmp/names.db")
    time.sleep(2)
    assert re.search(r"VmLck:\s+[1-9]", read(f"/proc/{recorder.pid}/status")), "nothing is locked"
    return recorder


def finish(recorder, query):
    time.sleep(2)
    recorder.terminate()
    equal(recorder.wait(), 0)
    with closing(sqlite3.connect("/tmp/names.db")) as db:
        return db.execute(query).fetchall()


@scenario(("5.10", "6.12"), exact_clock=True)
def a_device_has_the_mounts_of_its_partitions_and_subvolumes():
    odd = '/mnt/a "b"\\\n\x1b[31m'
    parted, tree, raw = disks.scsi(), NullDisk(memory_backed=1), NullDisk()
    run("sfdisk", "-q", parted.node, input=",30M\n,\n")
    for number, folder in ((1, "/mnt/boot"), (2, odd)):
        disks.mount_new(disks.Disk(f"{parted.name}{number}"), folder)
    mount("/mnt/boot/lost+found", "/mnt/bound", "--bind")
    defer(attempt, "/boot/busybox", "umount", "/mnt/bound")
    disks.mount_new(tree, "/mnt/tree", "btrfs")
    run("btrfs", "subvolume", "create", "/mnt/tree/home")
    mount(tree.node, "/mnt/home", "-t", "btrfs", "-o", "subvol=home")
    node = "/mnt/plugins/kubernetes.io/csi/volumeDevices/publish/pvc-7/1a2b"
    os.makedirs(os.path.dirname(node), exist_ok=True)
    open(node, "w").close()
    run("/boot/busybox", "mount", "--bind", raw.node, node)
    defer(run, "/boot/busybox", "umount", node)

    expected = {parted.name: ([odd, "/mnt/boot"], None), raw.name: ([node], "pvc-7"),
                tree.name: (["/mnt/home", "/mnt/tree"], None)}
    recorder = start_recorder()
    finish(recorder, "SELECT 1")
    for args in ([], ["list"], ["list", "-f", "/tmp/names.db"]):
        shown = json.loads(iolat(*args, "-j", *expected))["devices"]
        equal({each["name"]: (each["mounts"], each["volume"]) for each in shown}, expected, args)
    assert iolat("list", tree.name).endswith("  /mnt/home, /mnt/tree\n")
    metrics = iolat("export", "prometheus", **NOBODY)
    equal([line for line in metrics.splitlines() if line.startswith("iolat_mount_info")
           and parted.name in line],
          [f'iolat_mount_info{{device="{parted.name}",mountpoint="{point}"}} 1'
           for point in (r'/mnt/a \"b\"\\\\x0a\\x1b[31m', "/mnt/boot")])


@exact
def a_finding_has_the_mount_point_and_quotes_the_kernel():
    needs(REQUEST_SCAN)
    stage = Stage()
    paths = disks.scsi_paths(2, f"ndelay={MS}")
    top = stacks.multipath(*paths, features="1 queue_if_no_path")
    volume = linear(top, "vg0-data")
    disks.mount_new(volume, "/var/lib/postgresql")
    bystander = NullDisk(MS)
    stage.steady(volume, MS)
    stage.record()
    stage.quiet()
    with stage.incident():
        bystander.spoil(8)
        attempt("dd", f"if={bystander.node}", "of=/dev/null", "iflag=direct", "count=1")
        for path in paths:
            dmsetup("message", top.label, 0, f"fail_path {path.node}")
    dmsetup("message", top.label, 0, f"reinstate_path {paths[0].node}")
    finding, = (each for each in stage.findings() if each["cause"] == "outage")
    equal(finding["mounts"], ["/var/lib/postgresql"])
    assert "  /var/lib/postgresql (vg0-data): " in stage.text, stage.text
    numbers = [read(f"{path.sys}/dev") for path in paths]
    equal([message["text"].split(": ")[-1] for message in finding["kernel_messages"]],
          [f"Failing path {numbers[0]}.", f"Failing path {numbers[1]}.",
           f"Reinstating path {numbers[0]}."], stage.text)
    assert all(f": {message['text']}\n" in stage.text for message in finding["kernel_messages"])


def failing_disk():
    """5.10 logs nothing for the bad blocks of null_blk, so this is a loop device over dm-error."""
    modprobe("loop")
    node = run("losetup", "-f", "--show", Mapped("error").node).strip()
    defer(run, "losetup", "-d", node)
    return disks.Disk(os.path.basename(node))


@scenario(("5.10", "6.12", "newest"), exact_clock=True)
def the_service_keeps_each_kind_of_message_without_repeats():
    """The oracle is the kernel's own log, which names a timeout only with this option."""
    needs("SCSI_CONSTANTS")
    late, bad, mounted = disks.scsi(), failing_disk(), linear(NullDisk(memory_backed=1), "mounted")
    disks.mount_new(mounted)
    modprobe("crc32c")
    pool = Mapped(f"thin-pool {NullDisk(memory_backed=1).node} {NullDisk(memory_backed=1).node}"
                  " 128 0 1 error_if_no_space", "pool", ["dm_thin_pool"], 2048)
    dmsetup("message", "pool", 0, "create_thin 0")
    thin = Mapped(f"thin {pool.node} 0")
    run("/boot/busybox", "mount", "-o", "remount,errors=remount-ro", "/mnt")
    run("dmesg", "--clear")
    recorder = start_recorder()

    for sector in range(0, 320, 8):
        attempt("dd", f"if={bad.node}", "of=/dev/null", "iflag=direct", "count=1", f"skip={sector}")
        time.sleep(0.6)
    attempt("dd", "if=/dev/zero", f"of={thin.node}", "bs=64k", "count=32", "oflag=direct")
    write(f"/sys/fs/ext4/{mounted.name}/trigger_fs_error", "planted")
    write(f"{late.sys}/device/timeout", 1)
    write(f"{SCSI_DEBUG}/opts", 4)
    write(f"{SCSI_DEBUG}/every_nth", -1)
    attempt("dd", f"if={late.node}", "of=/dev/null", "iflag=direct", "count=1")
    write(f"{SCSI_DEBUG}/every_nth", 0)
    write("/dev/kmsg", f"<3>forged: I/O error, dev {bad.name}\n")

    kept = finish(recorder, "SELECT label, text, count FROM fact JOIN device ON device = id"
                            " WHERE kind = 1")
    log = run("dmesg", "--facility=kern", "--notime")
    assert all(text in log + ONLY_COUNTED for _, text, _ in kept), (kept, log)
    equal([count for label, _, count in kept if label == bad.name],
          [log.count(f"I/O error, dev {bad.name},")], kept)
    for label, words in (("pool", "out-of-data-space"), ("mounted", "read-only"),
                         (late.name, "tim(e|ing).out")):
        assert any(each == label and re.search(words, text, re.I)
                   for each, text, _ in kept), (kept, log)


@exact
def logs_on_a_disk_that_hangs_hold_nothing_up():
    volume = linear(NullDisk(memory_backed=1))
    defer(os.rmdir, "/var/log")
    disks.mount_new(volume, "/var/log")
    os.makedirs(f"/var/log/pods/shop_db_{32 * 'a'}")
    disks.unmount("/var/log")
    mount(volume.node, "/var/log", "-t", "ext4")
    dmsetup("suspend", "--nolockfs", volume.label)
    try:
        recorder = start_recorder()
        top = spawn("iolat", "top", "-j", 1, 1)
        assert "rows" in json.loads(top.stdout.readline())
        late = NullDisk(memory_backed=1)
        disks.mount_new(late)
        time.sleep(8)
        cgroup("kubepods")
        assert "iolat_stuck" in iolat("export", "prometheus", "--with", "cgroup")
        assert any("(iolat-names) D" in read(path)
                   for path in glob(f"/proc/{recorder.pid}/task/*/stat")), "nothing waits"
    finally:
        resumed = time.time()
        dmsetup("resume", volume.label)
    (longest, name), = finish(recorder, "SELECT max(span_ns), (SELECT text FROM fact WHERE"
                                        " kind = 16) FROM interval WHERE level = 0")
    assert longest < 1200 * MS, longest
    equal(name, f"{32 * 'a'} shop/db")
    equal(device(late, "-f", "/tmp/names.db", "--to", f"@{resumed - 2:.0f}")["mounts"], ["/mnt"])


@exact
def a_mount_ends_though_the_clock_has_jumped_ahead_and_back():
    disk = NullDisk(memory_backed=1)
    disks.mount_new(disk)
    recorder = start_recorder()
    for step in (10**7, -10**7):
        time.clock_settime(time.CLOCK_REALTIME, time.time() + step)
        time.sleep(7)
    disks.unmount("/mnt")
    time.sleep(7)
    finish(recorder, "SELECT 1")
    seconds = iolat("-j", "-f", "/tmp/names.db", disk.name, 1).splitlines()
    equal([json.loads(seconds[i])["devices"][0]["mounts"] for i in (0, -1)], [["/mnt"], []])
