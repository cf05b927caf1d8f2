# SPDX-License-Identifier: GPL-2.0
"""The tool as people use it: naming devices, changing settings, and mistakes."""

import os
import pty
import subprocess

from guest import disks
from guest.disks import OPS, NullDisk
from guest.load import reads
from guest.registry import ONE, Lacking, defer, scenario
from guest.system import (MS, NOBODY, attempt, equal, load_iolat, load_rig, modprobe, read, run,
                          spawn, write)
from guest.tool import fails, iolat, report, report_lines


@scenario(ONE)
def every_way_of_naming_a_device():
    disk = disks.scsi("num_parts=2")
    part = disks.Disk(f"{disk.name}1")
    disks.mount_new(part, "/mnt/my data")
    os.makedirs("/dev/disk/by-id", exist_ok=True)
    os.symlink(f"../../{disk.name}", "/dev/disk/by-id/scsi-test")
    defer(os.unlink, "/dev/disk/by-id/scsi-test")

    whole = [disk.name, disk.node, "/dev/disk/by-id/scsi-test", read(f"{disk.sys}/dev"), disk.sys]
    within = [part.name, part.node, read(f"{disk.sys}/{part.name}/dev"), "/mnt/my data/"]
    for name in whole + within:
        result = attempt("iolat", "list", "-H", name)
        equal(result.stdout.split("\t")[0], disk.name, result)
        equal(disk.name in result.stderr, name in within, result)
    equal(len(iolat("list", "-H", *whole, *within).splitlines()), 1)
    equal(report("--sum", *whole)["sum"]["write"]["count"], disk["write_count"])


@scenario(ONE)
def list_shows_identity():
    scsi, nvme, virtio = disks.scsi(), disks.nvme(), disks.virtio()
    modprobe("enclosure")
    load_rig("slot", "host=" + os.path.basename(os.readlink(f"{scsi.sys}/device")).split(":")[0])
    listed = report("list", **NOBODY)

    def facts(disk, *keys):
        return [listed[disk.name][key] for key in keys]

    equal(facts(scsi, "model", "wwid", "enclosure", "slot"),
          ["scsi_debug", read(f"{scsi.sys}/device/wwid"), "shelf0", "7"])
    equal(facts(scsi, "serial"), [run("sg_inq", scsi.node).split("serial number:")[1].strip()])
    equal(facts(nvme, "model", "serial", "wwid"),
          ["QEMU NVMe Ctrl", "PLAIN01", read(f"{nvme.sys}/wwid")])
    equal(facts(virtio, "serial", "slot", "thresholds_ns"),
          ["VIRTIO01", None, dict.fromkeys((*OPS, "fsync"), 500 * MS)])


@scenario(ONE)
def settings():
    a, b = NullDisk(), NullDisk()
    iolat("threshold", "--all", "1.5ms")
    iolat("threshold", "--op", "write", a.name, "250us")
    equal([a[f"{op}_threshold_ns"] for op in OPS], [1500000, 250000, 1500000, 1500000])
    equal(iolat("threshold", "-H", a.name, b.name, **NOBODY),
          f"{a.name}\t1.5ms\t250us\t1.5ms\t1.5ms\t1s\t1.5ms\n"
          f"{b.name}\t1.5ms\t1.5ms\t1.5ms\t1.5ms\t1s\t1.5ms\n")

    reads(a)
    reads(b)
    iolat("reset", a.name)
    equal((a["read_count"], b["read_count"]), (0, 1))
    iolat("disable", b.name)
    equal((a["enabled"], b["enabled"]), (1, 0))
    assert "tracking is off" in iolat(b.name)
    assert f"tracking is off for {b.name};" in attempt("iolat", "slow").stderr
    iolat("enable", "--all")
    equal(b["enabled"], 1)
    write("/sys/module/iolat/parameters/enabled", 0)
    assert "global switch is off" in attempt("iolat").stderr


@scenario(ONE, load=False)
def errors_say_what_to_do():
    disk = NullDisk()
    fails(1, "modprobe iolat")
    load_iolat()
    reads(disk)
    fails(1, "iolat list", "nosuch")
    fails(1, "not a block device", "/dev/null")
    fails(1, "not on one block device", "/tmp")
    fails(1, "sudo", "reset", disk.name, **NOBODY)
    fails(1, "nosuch", "reset", disk.name, "nosuch")
    fails(2, "--all", "reset")
    fails(2, "ambiguous", "threshold", disk.name, "10")
    fails(2, "ambiguous", "threshold", disk.name, "10", "ms")
    fails(2, "interval", "0")
    fails(2, "devices come first", "1", disk.name)
    fails(2, "goes with -w", "--bars")
    fails(2, "does not go with list", "list", "-w")
    equal((disk["read_count"], disk["read_threshold_ns"]), (1, 500 * MS))

    with open("/dev/full", "w") as full:
        result = subprocess.run(["iolat"], stdout=full, stderr=subprocess.PIPE, text=True)
    equal((result.returncode, "No space" in result.stderr), (1, True), result)


@scenario(ONE)
def idle_devices_show_only_when_named():
    busy, idle = NullDisk(), NullDisk()
    iolat("reset", "--all")
    reads(busy, 3)
    equal(list(report(**NOBODY)), [busy.name])
    equal(list(report(idle.name)), [idle.name])
    lines = report_lines()
    assert lines[0].startswith("Cumulative over ") and max(map(len, lines)) <= 80, lines


@scenario(ONE)
def colour_only_on_a_terminal():
    disk = NullDisk()
    disk["read_threshold_ns"] = 0
    reads(disk)

    def on_terminal(*args, **env):
        master, slave = pty.openpty()
        spawn("iolat", *args, disk.name, stdout=slave, env={**os.environ, **env}).wait()
        os.close(slave)
        with open(master, "rb", buffering=0) as screen:
            return screen.read(65536)

    assert b"\033[" in on_terminal() and b"\033[" in on_terminal("-w")
    assert b"\033[" not in on_terminal(NO_COLOR="1")
    assert "\033[" not in iolat(disk.name)
    disk["read_threshold_ns"] = 1000 * MS
    assert b"\033[" not in on_terminal("-w")


@scenario(ONE)
def names_stay_text():
    name = 'a "é"\\\t\033[2J'
    disk = NullDisk(name=name)
    if disk.name != name:
        raise Lacking("a null_blk that names a disk after its folder")
    reads(disk)
    equal(report(name)[name]["read"]["count"], 1)
    equal(iolat("-H", name).split("\t")[0], 'a "é"\\\\x09\\x1b[2J')
    assert "\033" not in iolat("-w") + iolat("list") + attempt("iolat", name + "x").stderr
