# SPDX-License-Identifier: GPL-2.0
"""sysfs, debugfs and netlink: what they show, and what they refuse."""

import ctypes
import errno
import os
import sys

from guest import genl
from guest.disks import OPS, NullDisk
from guest.genl import attr, u32, u64
from guest.load import discards, fsyncs, reads, writes
from guest.registry import ONE, scenario
from guest.system import (MS, PARAMS, REQUEST_SCAN, equal, has, in_child, load_rig, read, refused,
                          write)
from guest.tool import report

PHASES = ("total", "disk", "queue", "admit", "full")
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000


def busy_disk(count=300):
    disk = NullDisk(memory_backed=1, discard=1, cache_size=512)
    disk["write_threshold_ns"] = 0
    for make in (reads, writes, fsyncs, discards):
        make(disk, count)
    return disk


def debugfs_buckets(disk):
    tables = {}
    for words in disk.debug("histograms")[1:]:
        if words and words[0].endswith(":"):
            table = tables[words[0][:-1]] = {phase: [] for phase in PHASES}
        elif words and words[0].isdigit():
            first, last, *counts = map(int, words)
            for phase, count in zip(PHASES, counts):
                table[phase] += [[first, last, count]] if count else []
    return tables


def fold(buckets, size, shift=0):
    folded = [0] * size
    for first, _, count in buckets:
        folded[max(first.bit_length() - 1 - shift, 0)] += count
    return folded


def all_agree(disk, *selection):
    netlink, debugfs = report(*selection)[disk.name], debugfs_buckets(disk)
    equal(netlink["generation"], disk["generation"])
    for op in OPS:
        stats = netlink[op]
        counters = ("count", "bytes", "errors", "untimed", "outliers")
        for name in counters + ("threshold_ns",):
            equal(disk[f"{op}_{name}"], stats[name], f"{op}_{name}")
        equal(disk.numbers(f"{op}_stat"), [netlink["generation"],
              *(stats[name] for name in counters), stats["total"]["sum_ns"]])
        equal(disk[f"{op}_max_ns"], stats["total"]["max_ns"])
        equal(disk.numbers(f"{op}_size_hist"), fold(stats["sizes"], 17, 9))
        for phase in PHASES:
            equal(debugfs[op][phase], stats[phase]["buckets"])
            equal(disk.numbers(f"{op}_{phase}_hist"), fold(stats[phase]["buckets"], 37))
            equal(disk[f"{op}_{phase}_sum_ns"], stats[phase]["sum_ns"])


@scenario()
def three_interfaces_agree():
    disk = busy_disk()
    equal([disk[f"{op}_count"] for op in OPS], [300, 600, 300, 300])
    all_agree(disk, disk.name)


@scenario()
def device_larger_than_a_dump_buffer():
    load_rig("warp")
    disk = busy_disk(544)
    NullDisk()
    parts = [reply for reply in genl.Socket().call(genl.DEV_GET, flags=genl.DUMP)
             if reply[genl.A_NAME] == [disk.name.encode() + b"\0"]]
    equal([genl.A_MORE in part for part in parts], [True] * (len(parts) - 1 or 1) + [False])
    all_agree(disk)
    all_agree(disk, disk.name)


@scenario(ONE)
def ynl_works_from_the_spec():
    sys.path.append("/cache/kernels/source/tools/net/ynl")
    from lib import YnlFamily

    disk = busy_disk()
    ynl = YnlFamily("/iolat/uapi/iolat.yaml", "")
    equal(ynl.do("module-get", {})["version"], read("/iolat/VERSION"))

    ynl.do("dev-set", {"name": disk.name, "op": "flush", "threshold-ns": 5 * MS})
    dumped, = (device for device in ynl.dump("dev-get", {}) if device["name"] == disk.name)
    equal(dumped["stats"], ynl.do("dev-get", {"name": disk.name})["stats"])
    equal(f"{dumped['major']}:{dumped['minor']}", read(f"{disk.sys}/dev"))
    equal((dumped["generation"], dumped["step-bits"], dumped["time-buckets"]),
          (disk["generation"], 4, 544))
    equal([stats["op"] for stats in dumped["stats"]], list(OPS))
    for op, stats in zip(OPS, dumped["stats"]):
        for name in ("count", "bytes", "errors", "untimed", "outliers", "threshold-ns", "max-ns"):
            equal(stats[name], disk[f"{op}_{name.replace('-', '_')}"], name)
        hists = stats | {times["phase"]: times["hist"] for times in dumped["times"]
                         if times["op"] == op}
        for phase in PHASES:
            equal(hists[phase]["sum-ns"], disk[f"{op}_{phase}_sum_ns"])
        equal(sum(bucket["count"] for bucket in stats["total"]["bucket"]), stats["count"])
    equal(disk["flush_threshold_ns"], 5 * MS)

    outliers = ynl.do("outlier-get", {"name": disk.name})
    equal((outliers["seq"], outliers["io"][-1]["op"]), (600, "write"))
    equal([device["seq"] for device in ynl.dump("outlier-get", {})], [600])
    equal(ynl.do("stuck-get", {"name": disk.name}).get("stuck"), 0 if has(REQUEST_SCAN) else None)
    ynl.do("breakdown-hold", {"name": disk.name, "by": "offset"})
    reads(disk, offset=2 << 20)
    row = ynl.dump("breakdown-get", {"name": disk.name, "by": "offset"})[-1]["row"]
    equal((row["key"], row["sectors"], row["bytes"]), (4096, 4096, 4096))

    ynl.do("dev-reset", {"name": disk.name})
    ynl.do("module-set", {"enabled": 0})
    equal((disk["read_count"], read(f"{PARAMS}/enabled")), (0, "0"))


def requests_of_the_spec():
    """For each command, the attributes that its request may have, with their types and limits."""
    sys.path.append("/cache/kernels/source/tools/net/ynl")
    from lib import SpecFamily

    def rule(attribute):
        limit = attribute.yaml.get("checks", {}).get("max")
        if "enum" in attribute.yaml:
            size = len(spec.consts[attribute["enum"]].entries)
            limit = (1 << size if attribute.yaml.get("enum-as-flags") else size) - 1
        return attribute["type"], limit

    spec, requests = SpecFamily("/iolat/uapi/iolat.yaml", ""), {}
    for command in spec.ops.values():
        mode = command.yaml.get("do") or command.yaml.get("dump", {})
        attributes = map(command.attr_set.attrs.get, mode.get("request", {}).get("attributes", []))
        requests[command.value] = {attribute.value: rule(attribute) for attribute in attributes}
    return requests


@scenario(ONE)
def policies_match_the_spec():
    """The oracle is the policy dump of the netlink controller."""
    equal(genl.Socket().policies(), requests_of_the_spec())


@scenario((*ONE, "debug"))
def bad_values_change_nothing():
    disk = NullDisk()
    disk["read_threshold_ns"] = "12345\n"
    generation = disk["generation"]
    for value in ("-1", "abc", "1.5", "10ms", "1 2", "\n", "0x10"):
        refused(errno.EINVAL, disk.__setitem__, "read_threshold_ns", value)
    refused(errno.ERANGE, disk.__setitem__, "read_threshold_ns", 1 << 64)
    for value in ("2", "01x", "nonsense", "-1", "\n"):
        refused(errno.EINVAL, disk.__setitem__, "enabled", value)
        refused(errno.EINVAL, disk.__setitem__, "reset", value)
        refused(errno.EINVAL, write, f"{PARAMS}/enabled", value)
        refused(errno.EINVAL, write, f"{PARAMS}/default_enabled", value)
    refused(errno.EINVAL, disk.__setitem__, "reset", 0)
    refused(errno.EACCES, disk.__setitem__, "read_count", 0)
    equal((disk["read_threshold_ns"], disk["enabled"], disk["generation"]), (12345, 1, generation))
    equal((read(f"{PARAMS}/enabled"), read(f"{PARAMS}/default_enabled")), ("1", "1"))


@scenario()
def malformed_messages_change_nothing():
    disk, link = NullDisk(), genl.Socket()
    name, threshold = attr(genl.A_NAME, disk.name), attr(genl.A_THRESHOLD, u64(1))
    for code, command, payload in (
            (errno.EINVAL, genl.DEV_GET, b""),
            (errno.ENODEV, genl.DEV_GET, attr(genl.A_NAME, "nosuch")),
            (errno.ENODEV, genl.DEV_RESET, attr(genl.A_NAME, "")),
            (errno.EINVAL, genl.DEV_RESET, attr(genl.A_NAME, b"unended")),
            (errno.EINVAL, genl.DEV_RESET, attr(genl.A_NAME, "x" * 100)),
            (errno.EINVAL, genl.DEV_RESET, name + threshold),
            (errno.EINVAL, genl.DEV_SET, threshold),
            (errno.EINVAL, genl.DEV_SET, name),
            (errno.EINVAL, genl.DEV_SET, name + attr(genl.A_OP, u32(0))),
            (errno.EINVAL, genl.DEV_SET, name + threshold + attr(999, b"")),
            (errno.EINVAL, genl.DEV_SET, name + threshold + b"\xff\x00\x05\x00"),
            (errno.EINVAL, genl.DEV_SET, name + attr(genl.A_THRESHOLD, u32(1))),
            (errno.ERANGE, genl.DEV_SET, name + threshold + attr(genl.A_OP, u32(5))),
            (errno.ERANGE, genl.DEV_SET, name + threshold + attr(genl.A_ENABLED, b"\2")),
            (errno.ERANGE, genl.DEV_SET, name + threshold + attr(genl.A_BREAKDOWNS, u32(128))),
            (errno.EINVAL, genl.BREAKDOWN_HOLD, name),
            (errno.ERANGE, genl.BREAKDOWN_HOLD, name + attr(genl.A_BY, u32(7))),
            (errno.EINVAL, genl.OUTLIER_GET, b""),
            (errno.EINVAL, genl.STACK_GET, b""),
            (errno.EINVAL, genl.MODULE_GET, name),
            (errno.EINVAL, genl.MODULE_SET, b""),
            (errno.ERANGE, genl.MODULE_SET, attr(genl.A_MODULE_ENABLED, b"\2"))):
        assert refused(code, link.call, command, payload).strerror, f"no message for {payload}"
    equal([disk[f"{op}_threshold_ns"] for op in OPS], [500 * MS] * 4)
    equal((disk["enabled"], read(f"{PARAMS}/enabled")), (1, "1"))


@scenario()
def only_the_hosts_root_changes_things_or_sees_events():
    disk = busy_disk(5)
    disk["by_cgroup"] = disk["by_class"] = disk["by_process"] = 1
    name = attr(genl.A_NAME, disk.name)
    by_class = attr(genl.A_BY, u32(genl.BY_CLASS))

    def try_everything(sysfs_error):
        link = genl.Socket()
        equal(disk["read_count"], 5)
        equal(len(link.call(genl.DEV_GET, name)[0][genl.A_STATS]), 4)
        assert link.call(genl.DEV_GET, flags=genl.DUMP)
        assert link.call(genl.BREAKDOWN_GET, name + by_class, genl.DUMP)
        for by in (genl.BY_CGROUP, genl.BY_PROCESS, genl.BY_USER, genl.BY_WAITER):
            refused(errno.EPERM, link.rows, disk.name, by)
        refused(errno.EPERM, link.call, genl.OUTLIER_GET, b"", genl.DUMP)
        for command, payload in ((genl.DEV_RESET, name), (genl.OUTLIER_GET, name),
                                 (genl.STUCK_GET, name), (genl.BREAKDOWN_HOLD, name + by_class),
                                 (genl.DEV_SET, name + attr(genl.A_ENABLED, b"\0")),
                                 (genl.MODULE_SET, attr(genl.A_MODULE_ENABLED, b"\0"))):
            assert "CAP_SYS_ADMIN" in refused(errno.EPERM, link.call, command, payload).strerror
        for file in ("reset", "enabled", "read_threshold_ns", "stuck_threshold_ns", "by_offset"):
            refused(sysfs_error, disk.__setitem__, file, 1)
        for param in ("enabled", "default_enabled", "default_threshold_ns", "max_memory_mb"):
            refused(sysfs_error, write, f"{PARAMS}/{param}", 0)

    def as_nobody():
        os.setuid(65534)
        try_everything(errno.EACCES)

    def in_a_container():
        equal(ctypes.CDLL(None).unshare(CLONE_NEWUSER | CLONE_NEWNET), 0)
        write("/proc/self/uid_map", "0 0 1")
        try_everything(errno.EPERM)

    in_child(as_nobody)
    in_child(in_a_container)
    equal((disk["read_count"], disk["enabled"]), (5, 1))
