# SPDX-License-Identifier: GPL-2.0
"""Comparing iolat's times with those that an application felt."""

import math
import mmap
import os
import threading
import time

from guest.load import direct, fio
from guest.registry import defer
from guest.system import equal, near

# Each thread has one I/O at a time, so all of its time is spent in the block layer.
SYNCHRONOUS = {"ioengine": "psync", "group_reporting": 1, "lat_percentiles": 1}


def summary_of_fio(times):
    return {"count": times["N"], "mean": times["mean"],
            **{p: times["percentile"][f"{p}.000000"] for p in ("50", "99")}}


def summary_of(times):
    times = sorted(times)
    return {"count": len(times), "mean": sum(times) / len(times),
            **{p: times[math.ceil(len(times) * int(p) / 100) - 1] for p in ("50", "99")}}


def threads_feel(disk, threads, each, op="read", **options):
    """Returns what that many synchronous threads of fio felt, and how many I/Os were slow."""
    def over(ms):
        percent = sum(share for limit, share in job["latency_ms"].items()
                      if int(limit.lstrip(">=")) > ms)
        return round(percent / 100 * threads * each)

    job, = fio(disk, {"numjobs": threads}, rw=f"rand{op}", number_ios=each,
               **SYNCHRONOUS, **options).jobs
    return {**summary_of_fio(job[op]["lat_ns"]), "over_ms": {ms: over(ms) for ms in (50, 100)}}


def assert_felt(stats, phase, felt):
    """The mean, the median and p99 of a phase in iolat's JSON are within 10%."""
    equal(stats["count"], felt["count"], "the count")
    ours = {"mean": stats[phase]["sum_ns"] / stats["count"], **stats[phase]["percentiles_ns"]}
    print(", ".join(f"{name} {ours[name] / 1e6:.2f} ms against {felt[name] / 1e6:.2f}"
                    for name in ("mean", "50", "99")), flush=True)
    for name in ("mean", "50", "99"):
        near(ours[name], felt[name], 0.1, f"{name} of {phase}")


class Reader(threading.Thread):
    """It reads until it is stopped, and keeps the longest time that a read took."""

    def __init__(self, disk, pause=0):
        super().__init__()
        self.disk, self.pause, self.longest_ns, self.stopping = disk, pause, 0, False
        self.start()
        defer(self.stop)

    def run(self):
        buffer = [mmap.mmap(-1, 4096)]
        with direct(self.disk) as fd:
            while not self.stopping:
                start = time.monotonic_ns()
                os.preadv(fd, buffer, 0)
                self.longest_ns = max(self.longest_ns, time.monotonic_ns() - start)
                time.sleep(self.pause)

    def stop(self):
        self.stopping = True
        self.join()
        return self.longest_ns
