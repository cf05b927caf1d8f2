# SPDX-License-Identifier: GPL-2.0
"""What the reports say where their figures alone would mislead."""

import json
import os
import re

from guest import disks
from guest.disks import NullDisk
from guest.load import fsyncs, read_in_background, reads, writes
from guest.metrics import export
from guest.registry import ONE, defer, scenario
from guest.stacks import dmsetup, linear, member
from guest.system import (MS, REQUEST_SCAN, attempt, equal, modprobe, needs, needs_no, read, run,
                          wait_for)
from guest.tool import iolat, report

UNKNOWN = "I/O in flight is unknown"


def is_said_to_be_unknown(disk):
    for command in ("-q", "-q --sum", "slow --stuck"):
        text = iolat(*command.split())
        assert re.search(rf"\b{disk.name}\b.*: {UNKNOWN}", text), text
        assert "No I/O is stuck" not in text
        assert UNKNOWN in attempt("iolat", *command.split(), "-H").stderr
    assert disk.name in json.loads(iolat("-j"))["inflight_unknown"]
    equal(report("--sum")["sum"]["stuck"], None)
    equal(export(disk.name).find("iolat_stuck"), [])


@scenario(("5.10",))
def a_disk_that_hangs_unseen_is_named():
    needs_no(REQUEST_SCAN)
    disk = NullDisk(2000 * MS)
    reads(linear(NullDisk()))
    read_in_background(disk)
    is_said_to_be_unknown(disk)
    assert UNKNOWN in iolat()
    equal(export(disk.name).value("iolat_inflight_unknown"), 1)


@scenario(ONE)
def a_disk_that_is_switched_off_is_not_said_to_be_well():
    needs(REQUEST_SCAN)
    disk, other = NullDisk(), NullDisk()
    reads(other)
    equal(iolat("slow", "--stuck", disk.name), "No I/O is stuck.\n")
    equal(export(disk.name).find("iolat_inflight_unknown"), [])
    disk["enabled"] = 0
    is_said_to_be_unknown(disk)


@scenario(ONE)
def every_view_tells_of_stuck_io():
    volume = linear(NullDisk())
    volume["stuck_threshold_ns"] = MS
    dmsetup("suspend", volume.label)
    read_in_background(volume)
    defer(dmsetup, "resume", volume.label)
    wait_for(lambda: volume["stuck"], "it to be stuck")
    for command in ("-w", "-r", "-l", "-v", "--sum", "--op write", "slow", "top .01 1"):
        assert ": 1 stuck" in iolat(*command.split()), command


@scenario(ONE)
def the_means_say_what_fsync_adds():
    disk = member()
    writes(disk, 5)
    assert "no disk or queue time" not in iolat("-l", disk.name)
    fsyncs(disk, 7)
    assert "7 of 12 writes have no disk or queue time" in iolat("-l", disk.name)


@scenario(ONE)
def a_link_to_one_path_replays_that_path():
    def replayed(disk):
        os.symlink(disk.node, link := f"/tmp/to-{disk.name}")
        defer(os.unlink, link)
        return list(report("-f", "/tmp/paths.db", link))

    paths = disks.scsi_paths(2, "vpd_use_hostno=0")
    equal(len({read(f"{path.sys}/device/wwid") for path in paths}), 1)
    head, _ = disks.nvme_multipath()
    iolat("record", "-o", "/tmp/paths.db", ".1", 2)
    defer(os.unlink, "/tmp/paths.db")
    for disk in (*paths, head):
        equal(replayed(disk), [disk.name])


@scenario(ONE)
def a_filesystem_on_two_disks_stands_for_the_one_it_was_mounted_from():
    first, second = disks.loop(128), disks.loop(128)
    modprobe("crc32c")
    modprobe("btrfs")
    run("mkfs.btrfs", "-qf", first.node, second.node)
    run("/boot/busybox", "mount", "-t", "btrfs", "-o", f"device={second.node}", first.node, "/mnt")
    defer(disks.unmount, "/mnt")
    equal(list(report("/mnt")), [first.name])
