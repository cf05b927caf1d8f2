# SPDX-License-Identifier: GPL-2.0
"""I/O by cgroup, partition, class and offset, and iolat top."""

import ctypes
import errno
import json
import os
import re
import select
import signal
import subprocess
from collections import Counter

from guest import disks, genl
from guest.disks import OPS, Disk, NullDisk
from guest.load import Fio, fsyncs, reads, writes
from guest.registry import NEWER, ONE, STOCK, defer, scenario, scope
from guest.stacks import SECTORS, dmsetup, linear
from guest.system import (CGROUPS, NOBODY, PARTITIONS, attempt, cgroup, equal, has, inside, needs,
                          read, refused, run, spawn, wait_for)
from guest.tool import fails, iolat
from scenarios.outliers import kernel_kib

SYNC_FILE_RANGE_WRITE = 2
BY = {"cgroup": genl.BY_CGROUP, "partition": genl.BY_PARTITION, "class": genl.BY_CLASS,
      "offset": genl.BY_OFFSET, "process": genl.BY_PROCESS, "user": genl.BY_USER,
      "waiter": genl.BY_WAITER}


def is_on(disk, by):
    link = genl.Socket()
    with link.socket:
        return bool(link.rows(disk.name, BY[by]))


class Top:
    """A running 'iolat top'. Its rows must add up to what the device counted."""

    def __init__(self, disk, by):
        self.disk, self.by = disk, by
        self.process = spawn("iolat", "top", "-j", "--by", by, disk.name, ".2",
                             stderr=subprocess.DEVNULL)
        self.process.stdout.readline()
        self.pause()
        self.before = self.totals()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def totals(self):
        count, size, outliers = (sum(self.disk[f"{op}_{name}"] for op in OPS)
                                 for name in ("count", "bytes", "outliers"))
        discarded = self.disk["discard_bytes"]
        return [count, size - discarded, outliers, discarded]

    def counts(self, field=None):
        """The I/Os for each title, or for each value of another field."""
        expected = [now - then for now, then in zip(self.totals(), self.before)]
        self.process.send_signal(signal.SIGCONT)
        rows, counts = [], Counter()
        while sum(row["count"] for row in rows) < expected[0]:
            rows += json.loads(self.process.stdout.readline())["rows"]
        equal([sum(row[name] for row in rows)
               for name in ("count", "bytes", "outliers", "discarded_bytes")], expected)
        for row in rows:
            counts[row[field or self.by]] += row["count"]
        self.rows, self.before = rows, self.totals()
        return dict(counts)


@scenario(STOCK, cpus=2)
def each_cgroup_has_its_own_job():
    disk = NullDisk()
    disk.tune(nomerges=2)
    volume = linear(disk)
    disk["write_threshold_ns"] = 0
    folders = cgroup("reader"), cgroup('a "writer"')
    tops = Top(disk, "cgroup"), Top(volume, "cgroup")

    jobs = []
    for folder, job in zip(folders, ({"number_ios": 700}, {"rw": "randwrite", "number_ios": 300})):
        with inside(folder):
            jobs.append(Fio(volume, job, iodepth=8))
    expected = {"/reader": jobs[0].wait().total("read")[0],
                '/a "writer"': jobs[1].wait().total("write")[0]}
    for top in tops:
        equal(top.counts(), expected)
    assert " rios=700 " in read(f"{folders[0]}/io.stat")


@scenario(ONE)
def cgroups_that_find_no_room_go_to_other():
    def dying():
        return int(read(f"{CGROUPS}/cgroup.stat").split()[3])

    disk = NullDisk()
    cgroup("first")
    top, before = Top(disk, "cgroup"), dying()
    with scope():
        for i in range(300):
            with inside(cgroup(f"job{i}")):
                reads(disk)
        counts = top.counts()
    equal((len(counts) - 1, counts["other"]), (256, 44))
    wait_for(lambda: dying() <= before + 20, "the cgroups to be freed")


@scenario(NEWER)
def partitions():
    needs(PARTITIONS)
    head, _ = disks.nvme_multipath()
    run("addpart", head.node, 3, 4096, 4096)
    defer(run, "delpart", head.node, 3)
    scsi = disks.scsi("num_parts=2")
    for disk, part in ((scsi, f"{scsi.name}2"), (head, f"{head.name}p3")):
        top = Top(disk, "partition")
        reads(Disk(part), 5)
        reads(disk, 2)
        equal(top.counts(), {part: 5, disk.name: 2})


@scenario(STOCK)
def classes_and_offsets():
    disk = NullDisk(memory_backed=1, cache_size=512)
    top = Top(disk, "offset")
    reads(disk, 3, offset=255 << 20)
    writes(disk, 2, offset=3 << 20)
    fsyncs(disk)
    equal(top.counts(), {str(254 << 11): 3, str(2 << 11): 2, "none": 2})

    top = Top(disk, "class")
    reads(disk, 4)
    with open(disk.node, "r+b", buffering=0) as cached:
        cached.read(4096)
        cached.write(bytes(4096))
        ctypes.CDLL(None).sync_file_range(cached.fileno(), 0, 0, SYNC_FILE_RANGE_WRITE)
    equal(top.counts(), {"sync": 4, "readahead": 1, "background": 1})


@scenario(ONE)
def what_a_device_gains_goes_to_other_until_a_reset():
    volume = linear(NullDisk())
    volume["by_offset"] = 1
    dmsetup("reload", volume.label, "--table", volume.table.replace(str(SECTORS), str(8 * SECTORS)))
    dmsetup("resume", volume.label)
    for row in ("other", str(4 * SECTORS)):
        top = Top(volume, "offset")
        reads(volume, 2, offset=4 * SECTORS << 9)
        equal(top.counts(), {row: 2})
        volume["reset"] = 1


@scenario(ONE)
def a_breakdown_takes_the_memory_that_the_manual_says():
    many = [NullDisk(hw_queue_depth=2) for _ in range(16)]
    rows = re.findall(r"^\| `(\w+)` .* (\d+) KiB \|$", read("/iolat/docs/slow-io.md"), re.M)
    equal([by for by, _ in rows], list(BY))
    # The table of submitters is shared by all devices.
    NullDisk()["by_user"] = 1
    for by, kib in rows:
        if by == "partition" and not has(PARTITIONS):
            refused(errno.EOPNOTSUPP, many[0].__setitem__, "by_partition", 1)
            continue
        before = kernel_kib()
        for disk in many:
            disk[f"by_{by}"] = 1
        each = (kernel_kib() - before) / len(many)
        assert abs(each - int(kib)) < 4 + int(kib) / 10, (by, each)
        for disk in many:
            disk[f"by_{by}"] = 0
            disk["reset"] = 1
        # The tables are freed after a grace period.
        wait_for(lambda: kernel_kib() - before < len(many) * int(kib) / 20 + 64, "freeing")


@scenario()
def top_leaves_things_as_it_found_them():
    disk, doomed = NullDisk(), NullDisk()
    disk["by_class"] = 1
    tops = [spawn("iolat", "top", "-H", "--by", by, ".1", stderr=subprocess.DEVNULL)
            for by in ("cgroup", "cgroup", "class")]
    wait_for(lambda: is_on(doomed, "cgroup") and is_on(doomed, "class"), "top to start")
    for top in tops:
        wait_for(lambda: reads(disk) or select.select([top.stdout], [], [], 0)[0], "a report")
    doomed.remove()
    disk["reset"] = 1

    for top, still_on in zip(tops, (True, False, False)):
        top.kill()
        top.wait()
        equal(is_on(disk, "cgroup"), still_on)
    equal((is_on(disk, "class"), disk["by_class"], disk["by_cgroup"]), (True, 1, 0))


@scenario(ONE)
def top_says_what_it_needs():
    disk = NullDisk()
    os.mkdir(f"{CGROUPS}/plain")
    defer(os.rmdir, f"{CGROUPS}/plain")
    assert f"+io to {CGROUPS}/cgroup.subtree_control" in attempt("iolat", "top", ".01", 1).stderr
    cgroup("other")
    equal(attempt("iolat", "top", ".01", 1).stderr, "")

    fails(1, "sudo", "top", "--by", "class", disk.name, **NOBODY)
    disk["by_class"] = 1
    assert iolat("top", "--by", "class", disk.name, ".01", 1, **NOBODY).startswith("I/O by class")


@scenario(ONE)
def only_so_many_sockets_hold_breakdowns():
    def hold(link, by):
        link.call(genl.BREAKDOWN_HOLD,
                  genl.attr(genl.A_NAME, disk.name) + genl.attr(genl.A_BY, genl.u32(by)))

    disk = NullDisk()
    late, *links = (genl.Socket() for _ in range(257))
    for link in (late, *links):
        defer(link.socket.close)
    for link in links:
        hold(link, genl.BY_OFFSET)

    refused(errno.EUSERS, hold, late, genl.BY_CLASS)
    fails(1, "too many programs hold breakdowns", "top", "--by", "class", disk.name, ".01", 1)
    assert not is_on(disk, "class")
    hold(links[0], genl.BY_CGROUP)
    assert is_on(disk, "cgroup")

    links.pop().socket.close()
    hold(late, genl.BY_CLASS)
    assert is_on(disk, "class")


@scenario(ONE)
def a_heat_map_holds_only_what_it_draws():
    below, other = NullDisk(), NullDisk()
    volume = linear(below)
    for flags, held in (((), [volume]), (("-v",), [below])):
        process = spawn("iolat", "heatmap", "--axis", "offset", *flags, volume.name, ".1")
        process.stdout.readline()
        equal([disk for disk in (volume, below, other) if is_on(disk, "offset")], held, flags)
        process.kill()
        process.wait()


@scenario()
def an_unfinished_dump_pins_no_memory_and_tells_of_its_loss():
    def percpu_bytes():
        return genl.Socket().call(genl.MODULE_GET)[0][genl.A_MODULE_PERCPU_BYTES]

    disk, link, idle = NullDisk(), genl.Socket(4096), percpu_bytes()
    defer(link.socket.close)
    disk["by_offset"] = 1
    for part in range(128):
        reads(disk, offset=part << 21)
    wait_for(lambda: reads(disk, 256) or percpu_bytes() != idle, "per-CPU counters")

    link.send(genl.BREAKDOWN_GET, genl.attr(genl.A_NAME, disk.name)
              + genl.attr(genl.A_BY, genl.u32(genl.BY_OFFSET)), genl.DUMP)
    disk.remove()
    wait_for(lambda: percpu_bytes() == idle, "them to be freed")
    refused(errno.ENODEV, link.receive)


@scenario(ONE)
def cgroups_that_have_no_path_here_are_explained():
    def in_container(command):
        with inside(box):
            return attempt("unshare", "-Cm", "sh", "-ec", f"""
                /boot/busybox umount {CGROUPS}
                /boot/busybox mount -t cgroup2 none {CGROUPS}
                iolat {command}""")

    def paths(result):
        return [json.loads(line)["cgroup"] for line in result.stdout.splitlines()]

    disk = NullDisk()
    disk["read_threshold_ns"] = 0
    box = cgroup("box")
    for folder in (box, cgroup("outside")):
        with inside(folder):
            reads(disk)

    slow = f"slow -j {disk.name}"
    result = in_container(slow)
    equal((paths(result), "cgroup namespace" in result.stderr), (["/", None], True), result)
    assert "cgroup namespace" in in_container("top .01 1").stderr

    result = attempt("setpriv", "--bounding-set=-dac_read_search", "iolat", *slow.split())
    equal((paths(result), "CAP_DAC_READ_SEARCH" in result.stderr), ([None, None], True), result)

    # The container is also given the host's hierarchy.
    run("/boot/busybox", "mount", "--bind", CGROUPS, "/mnt")
    defer(run, "/boot/busybox", "umount", "/mnt")
    result = in_container(slow)
    equal((paths(result), result.stderr), (["/box", "/outside"], ""), result)


@scenario(ONE)
def top_says_when_cgroup_v1_has_the_controller():
    def mount_v1():
        return not attempt("/boot/busybox", "mount", "-t", "cgroup", "-o", "blkio", "none",
                           "/mnt").returncode

    disk = NullDisk()
    disk["by_cgroup"] = 1
    os.mkdir(f"{CGROUPS}/plain")
    defer(os.rmdir, f"{CGROUPS}/plain")
    wait_for(mount_v1, "cgroup v2 to let go of the controller")
    defer(wait_for, lambda: "io" in read(f"{CGROUPS}/cgroup.controllers").split(), "it to return")
    defer(run, "/boot/busybox", "umount", "/mnt")
    for command in ("top .01 1", "slow", "export prometheus --with cgroup"):
        errors = attempt("iolat", *command.split()).stderr
        assert "cgroup v1 holds the io controller" in errors and "+io" not in errors, errors
