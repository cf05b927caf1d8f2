# SPDX-License-Identifier: GPL-2.0
"""Reports over time. On the exact clock, a long interval takes no time."""

import datetime
import signal
import time

from guest.disks import NullDisk
from guest.load import background, reads
from guest.registry import ONE, scenario
from guest.system import MS, equal, load_iolat, near, spawn, unload_iolat
from guest.tool import Watch, devices, iolat


def counts(report):
    return {name: device["read"]["count"] for name, device in devices(report).items()}


@scenario(ONE, exact_clock=True)
def devices_come_and_go():
    disk = NullDisk()
    iolat("reset", "--all")
    reads(disk, 50)
    watch = Watch("60")
    equal(counts(watch.first), {disk.name: 50})

    def step(*actions):
        """Stopped, the tool cannot sample in the middle."""
        watch.process.send_signal(signal.SIGSTOP)
        for action in actions:
            action()
        watch.process.send_signal(signal.SIGCONT)
        return watch.next()

    def reading(count):
        return lambda: reads(disk, count)

    equal(counts(step(reading(3))), {disk.name: 3})
    for restart, count in (((lambda: iolat("reset", disk.name),), 4),
                           ((unload_iolat, load_iolat), 70)):
        report = step(*restart, reading(count))
        equal(counts(report), {disk.name: count})
        assert report["devices"][0]["restarted"]

    report = step(disk.remove, lambda: NullDisk(zeroed=False), reading(80))
    equal(counts(report), {disk.name: disk.diskstats()["read"][0]})

    equal(counts(step(unload_iolat)), {})
    equal(counts(step(load_iolat, reading(5))), {disk.name: 5})
    equal(counts(step(disk.remove)), {})
    equal(counts(step(NullDisk, reading(6))), {disk.name: 6})
    errors = watch.errors()
    assert "unloaded" in errors and f"{disk.name} is gone" in errors, errors


@scenario(ONE, exact_clock=True)
def same_percentiles_at_any_interval():
    disk = NullDisk(2 * MS)
    background(disk, iodepth=4)
    seen = []
    for interval in (1, 10):
        watch = Watch(disk.name, interval, 2)
        stats = watch.next()["devices"][0]["read"]
        near(stats["count"], 2000 * interval, 0.02)
        seen.append(stats["total"]["percentiles_ns"])
    equal(seen[0], seen[1])
    near(seen[0]["99"], 2 * MS, 0.032)


@scenario(ONE, exact_clock=True)
def one_outlier_in_a_minute():
    disk = NullDisk(600 * MS)
    summary, histogram = (spawn("iolat", *flags, "--op", "read", disk.name, 60, 2)
                          for flags in (["-H"], ["-wH"]))
    summary.stdout.readline()
    for _ in range(39):
        histogram.stdout.readline()
    reads(disk)
    equal(summary.stdout.readline().split("\t")[:11],
          [disk.name, "read", "0.02", "68.3", "600ms", "-", "-", "-", "604ms", "1", "0"])
    assert "\n1073741823\t1\t1\t0\n" in histogram.stdout.read()


@scenario(ONE, exact_clock=True)
def ticks_do_not_drift():
    for _ in range(20):
        NullDisk()
    watch = Watch(".5", 201)
    time.sleep(1)
    reports = [watch.next() for _ in range(200)]
    first, last = (datetime.datetime.fromisoformat(report["time"])
                   for report in (reports[9], reports[-1]))
    near((last - first).total_seconds(), 95, 0.00003)
    equal(watch.process.wait(), 0)
