# SPDX-License-Identifier: GPL-2.0
"""An upgrade leaves the old module loaded, so each tool must work with each module."""

import errno
import json
import os
from glob import glob

from guest.disks import same_as_diskstats
from guest.load import discards, fsyncs, reads, writes
from guest.promises import assert_same_promise
from guest.registry import ONE, Lacking, defer, is_vendors, scenario
from guest.stacks import linear, member
from guest.system import (BUILD, KERNEL, MS, attempt, equal, exists, insmod, load_iolat, read, run,
                          unload_iolat)
from guest.tool import check, devices, having

# scripts/released builds this, and the module.
OLD_TOOL = "/cache/released/build/iolat"
# Each tool looks at its own moment, so these differ.
MOVING = ("time", "interval_ns", "span_ns")


def load_old_module():
    module = f"{BUILD if is_vendors(KERNEL) else '/cache'}/released/iolat.ko"
    if not exists(module):
        raise Lacking("what the last release needs to compile")
    insmod(module)


def both_tools_work():
    disk = member()
    volume = linear(disk)
    for tool, ms in ((OLD_TOOL, 7), ("iolat", 9)):
        run(tool, "threshold", "--op", "write", disk.name, f"{ms}ms")
        run(tool, "disable", disk.name)
        equal((disk["write_threshold_ns"], disk["enabled"]), (ms * MS, 0), tool)
        run(tool, "enable", disk.name)
        reads(disk)
        equal(disk["read_count"], 1, tool)
        run(tool, "reset", disk.name)
        equal(disk["read_count"], 0, tool)

    disk["by_cgroup"], disk["read_threshold_ns"] = 1, 0
    with same_as_diskstats(disk) as counted:
        for do in (reads, writes, fsyncs, discards):
            do(volume, 5)
    for op, (count, _) in counted.items():
        stats = devices(json.loads(run(OLD_TOOL, "-j", disk.name)))[disk.name][op]
        equal(stats["count"] + stats["untimed"], count, op)

    for command in (f"-v -j {volume.name}", f"-wHp {disk.name}", f"-rHp {disk.name}", "list -j",
                    "threshold -Hp --all", f"slow -Hp {disk.name}", f"top -j {disk.name} .1 1",
                    f"top --by user -j {disk.name} .1 1",
                    f"export prometheus --with disk,queue,size,cgroup {disk.name}"):
        assert_same_promise(command, run("iolat", *command.split()),
                            run(OLD_TOOL, *command.split()), MOVING)

    for tool in (OLD_TOOL, "iolat"):
        run(tool, "record", "-o", file := f"/tmp/{len(tool)}.db", disk.name, ".1", 2)
        defer(os.unlink, file)
        for reader in (OLD_TOOL, "iolat"):
            equal(list(devices(json.loads(run(reader, "-jf", file, disk.name)))), [disk.name], tool)


@scenario(ONE)
def the_released_tool_with_todays_module():
    both_tools_work()


@scenario(ONE, load=False)
def todays_tool_with_the_released_module():
    load_old_module()
    both_tools_work()
    result = attempt("iolat", "top", "--by=wait", "-j", 1, 1)
    assert json.loads(result.stdout)["rows"] is None and "not sampled" in result.stderr, result
    verdicts = check(3)
    equal(having("problem", verdicts), {"version"})
    equal(verdicts["version"]["command"], "sudo rmmod iolat && sudo modprobe iolat")


@scenario(ONE, load=False)
def released_files_keep_their_modes_and_values():
    def content(path):
        """Each load has generations of its own. A figure that is unknown must stay so."""
        generations = str(disk["generation"]), str(volume["generation"])
        try:
            return ["generation" if word in generations else word for word in read(path).split()]
        except OSError as error:
            equal(error.errno, errno.ENODATA, path)
            return "unknown"

    def files(load, only=None):
        load()
        paths = [path for folder in (f"{disk.sys}/iolat", f"{volume.sys}/iolat",
                                     "/sys/module/iolat/parameters")
                 for path in glob(f"{folder}/*") if not only or path in only]
        modes = {path: os.stat(path).st_mode for path in paths}
        found = {path: (mode, mode & 0o444 and content(path)) for path, mode in modes.items()}
        unload_iolat()
        return found

    volume = linear(disk := member())
    old = files(load_old_module)
    new = files(load_iolat, old)
    assert len(old) > 100, old
    equal([(path, old[path], new.get(path)) for path in old if old[path] != new.get(path)], [])
