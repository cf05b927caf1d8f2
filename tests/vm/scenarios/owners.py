# SPDX-License-Identifier: GPL-2.0
"""I/O by process and by user, and the reuse of rows."""

import json
import os
import re
import select
from collections import Counter

from guest import disks, stacks
from guest.disks import NullDisk
from guest.load import Fio, come_and_go, discards, reads, writes
from guest.registry import ONE, STOCK, scenario
from guest.system import (NOBODY, WAIT_PROBES, cgroup, equal, in_child, inside, limited_cgroup,
                          needs, read, run, spawn, wait_for, write)
from guest.tool import fails, iolat, slow
from scenarios.breakdowns import Top

ENGINES = {"psync": 110, "libaio": 120, "io_uring": 130}


def assert_each_job_has_its_own(disk, *layers):
    """The disk completes in an interrupt, while another job is running."""
    tops = [Top(layer, "process") for layer in (disk, *layers)]
    jobs = [Fio(disk, ioengine=engine, number_ios=count, iodepth=8, rw="randrw")
            for engine, count in ENGINES.items()]
    expected = {job.process.pid: job.wait().total("read")[0] + job.total("write")[0]
                for job in jobs}
    for top in tops:
        equal(top.counts("pid"), expected, top.disk.name)
        equal({(row["comm"], row["uid"]) for row in top.rows}, {("fio", 0)})


def slow_disk():
    disk = NullDisk(200_000)
    disk.tune(nomerges=2)
    return disk


@scenario(STOCK)
def each_job_has_its_own_on_a_disk_and_on_dm():
    disk = slow_disk()
    assert_each_job_has_its_own(disk)
    assert_each_job_has_its_own(stacks.linear(disk), disk)


@scenario(("6.12", "newest", "debug"), cpus=2)
def each_job_has_its_own_under_a_limit():
    needs(WAIT_PROBES)
    disk = slow_disk()
    volume = stacks.linear(disk)
    for limited in (disk, volume):
        with inside(limited_cgroup(limited, "riops=25 wiops=25", limited.name)):
            assert_each_job_has_its_own(volume, disk)
        assert limited["read_limited_count"]


@scenario(ONE)
def users_ops_and_outliers():
    def as_nobody():
        os.setresuid(65534, 0, 0)
        write("/proc/self/comm", 'a "\033[31mname')
        writes(disk, 3)

    disk = NullDisk()
    disk["write_threshold_ns"] = 0
    writes(disk)
    top = Top(disk, "user")
    only_writes = spawn("iolat", "top", "-Hp", "--op", "write", "--by", "user", disk.name, ".2")
    wait_for(lambda: writes(disk) or select.select([only_writes.stdout], [], [], 0.1)[0], "top")
    top.counts()
    top.pause()
    reads(disk, 5)
    in_child(as_nobody)
    equal(top.counts(), {"root": 5, "nobody": 3})
    counts = Counter()
    while counts["nobody"] < 3:
        fields = only_writes.stdout.readline().split("\t")
        counts[fields[7]] += int(fields[1])
    assert counts["nobody"] == 3 and counts["root"] <= disk["write_count"] - 4, counts

    ios = Counter((io["comm"], io["uid"]) for io in slow(disk.name))
    equal((ios[None, None], ios['a "\033[31mname', 65534]), (1, 3))
    assert re.search(r" pid +comm .*a \"\\x1b\[31mname", iolat("slow", disk.name), re.S)
    disk["by_process"] = 1
    fails(1, "needs root", "top", "--by", "process", disk.name, **NOBODY)


@scenario(ONE)
def a_reused_pid_is_a_new_row():
    needs("CHECKPOINT_RESTORE")
    disk = NullDisk()
    top = Top(disk, "process")
    for count in (2, 3):
        write("/proc/sys/kernel/ns_last_pid", 20000)
        run("dd", f"if={disk.node}", "of=/dev/null", "iflag=direct", f"count={count}")
    equal(top.counts("pid"), {20001: 5}, top.rows)
    equal([(row["comm"], row["count"]) for row in top.rows], [("dd", 3), ("dd", 2)])


@scenario(ONE)
def the_pieces_of_a_discard_have_its_process():
    disk = NullDisk(memory_backed=1, discard=1)
    disk.tune(discard_max_bytes=1 << 20, nomerges=2)
    top = Top(disk, "process")
    discards(disk, size=8 << 20)
    equal(top.counts("pid"), {os.getpid(): 8})


@scenario(ONE)
def a_buffered_writer_is_named_beside_the_writeback():
    disk = NullDisk(memory_backed=1)
    disks.mount_new(disk)
    top = spawn("iolat", "top", "-j", "--by", "process", disk.name, ".5")
    top.stdout.readline()
    writer = spawn("dd", "if=/dev/zero", "of=/mnt/file", "bs=1M", "count=8", "status=none")
    writer.wait()
    os.sync()
    dirtied = written = 0
    for _ in range(40):
        report = json.loads(top.stdout.readline())
        dirtied += sum(row["dirtied_bytes"] for row in report.get("processes", ())
                       if (row["pid"], row["comm"]) == (writer.pid, "dd"))
        written += sum(row["bytes"] for row in report["rows"]
                       if row["process"].startswith("kworker"))
        if min(dirtied, written) >= 8 << 20:
            return
    raise AssertionError((dirtied, written))


def exported(disk):
    return {name: int(value) for name, value in re.findall(
        r'^iolat_cgroup_ios_total.*cgroup="(.*)"} (\d+)$',
        iolat("export", "prometheus", "--with", "cgroup", disk.name), re.M)}


@scenario(("6.12", "debug"))
def rows_of_those_that_are_gone_are_reused():
    disk, stayer = NullDisk(), cgroup("stayer")
    disk["by_cgroup"] = 1
    tops = Top(disk, "cgroup"), Top(disk, "process")
    before = {}
    # The readers see some of the rows before they are reused, and others never.
    for count in (100, 220):
        with inside(stayer):
            reads(disk, 7)
        come_and_go(disk, count)
        by_cgroup, by_process = (top.counts() for top in tops)
        equal((by_cgroup["/stayer"], by_process[read("/proc/self/comm")]), (7, 7))
        for top in tops:
            top.pause()

        now = exported(disk)
        equal(sum(now.values()), disk["read_count"])
        equal({name for name in now.keys() & before.keys() if now[name] != before[name]}
              - {"other"}, {"/stayer"} if before else set())
        before = now
    assert by_cgroup["gone"] and by_process["gone"]

    wait_for(lambda: len(exported(disk)) < 200, "room")
    with inside(cgroup("late")):
        in_child(lambda: reads(disk, 2))
    equal(tops[0].counts(), {"/late": 2})
    assert None not in tops[1].counts("pid")
