# SPDX-License-Identifier: GPL-2.0
"""The Prometheus textfile. tests/monitoring takes it on through the real servers."""

import os
import time

from guest import disks
from guest.disks import OPS, NullDisk
from guest.load import discards, fsyncs, read_in_background, reads, writes
from guest.metrics import Metrics, export
from guest.registry import ONE, defer, scenario
from guest.stacks import dmsetup, linear, member, raid
from guest.system import (MS, NOBODY, PARAMS, REQUEST_SCAN, WAIT_PROBES, attempt, cgroup, equal,
                          has, inside, load_iolat, read, run, spawn, unload_iolat, wait_for, write)
from guest.tool import fails, iolat

FILE = "/mnt/iolat.prom"


def textfile_folder(size="1m"):
    run("/boot/busybox", "mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", "/mnt")
    defer(disks.unmount, "/mnt")


def to_file(*args, **options):
    return attempt("iolat", "export", "prometheus", "-o", FILE, *args, **options)


def in_file():
    return Metrics(read(FILE) + "\n")


def do_every_op(disk):
    for do in (reads, writes, fsyncs, discards):
        do(disk, 3)


@scenario(ONE)
def values_equal_diskstats():
    disk = member(zeroed=False)
    do_every_op(disk)
    metrics = export("--with", "disk,queue,size", disk.name, **NOBODY)
    for op, (count, size) in disk.diskstats().items():
        of = {"device": disk.name, "op": op}
        equal(metrics.value("iolat_latency_seconds_count", **of), count, op)
        equal(metrics.value("iolat_latency_seconds_bucket", le="+Inf", **of), count, op)
        equal(metrics.value("iolat_bytes_total", **of), size, op)
        equal(metrics.value("iolat_threshold_seconds", **of), 0.5)
        for name, phase in (("latency_seconds_sum", "total"), ("disk_time_seconds_total", "disk"),
                            ("queue_latency_seconds_sum", "queue")):
            equal(metrics.value(f"iolat_{name}", **of), disk[f"{op}_{phase}_sum_ns"] / 1e9, name)
    equal([metrics.value("iolat_request_size_bytes_bucket", op="discard", le=le)
           for le in ("4095", "8191")], [0, 3])
    equal(export(disk.name).value("iolat_disk_time_seconds_total", op="read"),
          disk["read_disk_sum_ns"] / 1e9)
    equal(metrics.find("iolat_build_info")[0][1],
          dict.fromkeys(("module_version", "tool_version"), read("/iolat/VERSION")))


@scenario(ONE, exact_clock=True)
def a_sample_just_above_a_bound_is_not_under_it():
    disk = NullDisk(10 * MS)
    reads(disk, 20)
    assert disk["read_max_ns"] < 10.1 * MS
    equal([export().value("iolat_latency_seconds_bucket", device=disk.name, le=le)
           for le in ("0.01", "0.025")], [0, 20])
    equal([(labels["le"], value) for _, labels, value in
           export("--le", "11ms, 10 ms", disk.name).find("iolat_latency_seconds_bucket")],
          [("0.01", 0), ("0.011", 20), ("+Inf", 20)])


@scenario(ONE)
def series_are_bounded():
    # Where I/O in flight is unknown, one gauge says so in place of the four that describe it.
    base = 7 if has(REQUEST_SCAN) else 7 - 4 + 1
    # A disk in use has the time under io.max for each op.
    one_op = base + 56 + len(OPS) * has(WAIT_PROBES)
    busy, reader = member(), NullDisk()
    idle = [NullDisk(hw_queue_depth=2) for _ in range(198)]
    do_every_op(busy)
    reads(reader)
    metrics = export()
    equal([len(metrics.find(device=disk.name)) for disk in (busy, reader, *idle)],
          [one_op + 72, one_op] + [base] * 198)
    equal([op for op in OPS
           if metrics.find("iolat_latency_seconds_sum", device=reader.name, op=op)],
          ["read"])
    equal(len(metrics.samples) - sum("device" in labels for _, labels, _ in metrics.samples), 3)
    equal([len(export("--with", extra, reader.name).find(device=reader.name)) - one_op
           for extra in ("disk", "queue", "full", "size")], [24, 24, 28, 19])
    write(f"{PARAMS}/fsync", 1)
    fsyncs(busy)
    equal([len(export(disk.name).find(device=disk.name)) for disk in (busy, reader)],
          [one_op + 83, one_op + 2])
    equal(export("--include", "nullb", "--exclude", "[0-9]{2}|[2-9]").devices(),
          {"nullb0", "nullb1"})
    fails(2, "bad --exclude '('", "export", "prometheus", "--exclude", "(")
    fails(2, "ambiguous", "export", "prometheus", "--le", "0.01")
    fails(2, "name the format", "export")


@scenario(ONE)
def layers_and_odd_names():
    a, b = member(), member()
    array = raid(1, a, b)
    label = 'a "b" \\c żółć'
    volume = linear(array, label)
    metrics = export("--with", "disk")
    equal([[metrics.info(disk)[key] for key in ("name", "type", "top", "leaf")]
           for disk in (volume, array, a)],
          [[label, "dm", "true", "false"], [array.name, "raid1", "false", "false"],
           [a.name, "nullb", "false", "true"]])
    equal(export(a.name).info(a)["top"], "false")
    reads(volume)
    equal(export("--with", "disk").find("iolat_disk_time_seconds_total", device=volume.name), [])


@scenario(ONE)
def types():
    kinds = {"scsi": disks.scsi(), "nvme": disks.nvme(), "virtio": disks.virtio()}
    for kind, prefix in (("lvm", "LVM"), ("crypt", "CRYPT"), ("multipath", "mpath")):
        kinds[kind] = linear(NullDisk())
        dmsetup("rename", kinds[kind].label, "--setuuid", f"{prefix}-1")
    metrics = export()
    equal([metrics.info(disk)["type"] for disk in kinds.values()], list(kinds))


@scenario(ONE)
def only_a_file_of_some_devices_labels_the_host():
    textfile_folder()
    disk = NullDisk()
    for file, choice, labels in (("iolat.prom", [disk.name], {}), ("all.prom", [], {}),
                                 ("part.prom", [disk.name], {"selection": disk.name})):
        iolat("export", "prometheus", "-o", f"/mnt/{file}", *choice)
        equal(Metrics(read(f"/mnt/{file}") + "\n").find("iolat_up"), [("iolat_up", labels, 1)])
    equal(export(disk.name).find("iolat_up"), [("iolat_up", {}, 1)])


@scenario(ONE)
def the_file_is_whole_for_another_user():
    textfile_folder()
    reads(NullDisk())
    equal(to_file(umask=0o077).returncode, 0)
    lines = len(read(FILE).splitlines())
    writer = spawn("sh", "-ec", f"for i in $(seq 15); do iolat export prometheus -o {FILE}; done",
                   umask=0o077)
    os.seteuid(NOBODY["user"])
    try:
        while writer.poll() is None:
            equal(len(read(FILE).splitlines()), lines)
            equal([name for name in os.listdir("/mnt") if name.endswith(".prom")], ["iolat.prom"])
    finally:
        os.seteuid(0)
    equal((writer.returncode, os.stat(FILE).st_mode & 0o777), (0, 0o644))


@scenario(ONE)
def a_full_disk_leaves_the_old_file():
    textfile_folder("256k")
    reads(NullDisk())
    to_file()
    old = read(FILE)
    attempt("dd", "if=/dev/zero", "of=/mnt/filler")
    fails(1, "No space left", "export", "prometheus", "-o", FILE)
    equal((read(FILE), sorted(os.listdir("/mnt"))), (old, ["filler", "iolat.prom"]))
    fails(1, "/nowhere/x.prom: No such file", "export", "prometheus", "-o", "/nowhere/x.prom")


@scenario(ONE)
def stale_numbers_are_not_served():
    textfile_folder()
    disk, other = NullDisk(), NullDisk()
    reads(disk)
    iolat("disable", disk.name)
    equal([name for name, *_ in export().find(device=disk.name)],
          ["iolat_device_info", "iolat_enabled"])
    write("/sys/module/iolat/parameters/enabled", 0)
    equal({value for *_, value in export().find("iolat_enabled")}, {0})

    other.remove()
    result = to_file(disk.name, other.name)
    assert result.returncode == 1 and other.name in result.stderr, result
    equal(in_file().devices(), {disk.name})

    unload_iolat()
    equal(to_file(disk.name).returncode, 0)
    equal((in_file().value("iolat_up"), in_file().devices()), (0, set()))
    load_iolat()
    equal(export().value("iolat_up"), 1)


@scenario(ONE)
def stuck_io_is_exported():
    volume = linear(NullDisk())
    dmsetup("suspend", volume.label)
    started = time.monotonic()
    read_in_background(volume)
    defer(dmsetup, "resume", volume.label)
    wait_for(lambda: volume["stuck"], "it to be stuck")
    metrics = export(volume.name)
    equal([metrics.value("iolat_stuck"), metrics.value("iolat_inflight")], [1, 1])
    assert 1 < metrics.value("iolat_oldest_seconds") < time.monotonic() - started


@scenario(ONE)
def cgroups():
    disk = NullDisk()
    assert "by_cgroup" in attempt("iolat", "export", "prometheus", "--with", "cgroup").stderr
    disk["by_cgroup"] = 1
    # Names that are escaped alike must share one series.
    for name, count in (('a "b"', 3), ("\udcff", 4), ("\\xff", 5), ("\x1b", 1), ("\\x1b", 6)):
        with inside(cgroup(name)):
            reads(disk, count)
    equal({labels["cgroup"]: value for _, labels, value
           in export("--with", "cgroup").find("iolat_cgroup_ios_total")},
          {'/a "b"': 3, "/\\xff": 9, "/\\x1b": 7, "none": 0, "other": 0})
    fails(1, "needs root", "export", "prometheus", "--with", "cgroup", **NOBODY)
