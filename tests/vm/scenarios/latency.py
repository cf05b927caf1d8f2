# SPDX-License-Identifier: GPL-2.0
"""The times are right. The oracles are fio and devices of known latency."""

import time

from guest.disks import NullDisk
from guest.load import fio, reads
from guest.registry import ONE, STOCK, defer, scenario
from guest.system import MS, equal, load_rig, modprobe, near, rmmod, write
from guest.tool import iolat, report


@scenario(STOCK, exact_clock=True)
def percentiles_match_fio():
    disk = NullDisk(10 * MS)
    # In a first run fio's own times include paging itself in.
    for count in (20, 1000):
        disk["reset"] = 1
        load = fio(disk, rw="randrw", iodepth=4, number_ios=count, lat_percentiles=1)
    for op in ("read", "write"):
        theirs = load.jobs[0][op]["lat_ns"]
        ours = report(disk.name)[disk.name][op]
        equal(ours["count"], theirs["N"])
        for p in ("50", "99"):
            near(ours["total"]["percentiles_ns"][p], theirs["percentile"][f"{p}.000000"], 0.05)
        near(ours["total"]["sum_ns"] / ours["count"], 10 * MS, 0.005, "mean")
        assert 10 * MS < ours["total"]["max_ns"] <= theirs["max"]


@scenario(STOCK, exact_clock=True)
def outliers_are_exact():
    """Bursts of three on a disk that takes one at a time: 10, 20 and 30 ms."""
    disk = NullDisk(10 * MS, hw_queue_depth=1)
    disk.tune(scheduler="mq-deadline", nr_requests=16, nomerges=2)
    disk["read_threshold_ns"] = 25 * MS
    fio(disk, iodepth=3, iodepth_batch_complete_min=3, number_ios=300)
    equal((disk["read_count"], disk["read_outliers"]), (300, 100))

    for threshold, outliers in ((0, 50), (10 * MS, 50), (11 * MS, 0)):
        disk["reset"] = 1
        disk["read_threshold_ns"] = threshold
        reads(disk, 50)
        equal((disk["read_outliers"], disk["write_outliers"]), (outliers, 0), threshold)


@scenario(STOCK, exact_clock=True)
def waiting_is_not_disk_time():
    disk = NullDisk(5 * MS, hw_queue_depth=2)
    disk.tune(scheduler="mq-deadline", nr_requests=64, nomerges=2)
    load = fio(disk, iodepth=32, number_ios=2000)
    total, on_disk, queue = (disk[f"read_{phase}_sum_ns"] for phase in ("total", "disk", "queue"))
    near(total / 2000, load.jobs[0]["read"]["lat_ns"]["mean"], 0.01, "total")
    near(on_disk / 2000, 5 * MS, 0.01, "disk")
    near(queue / 2000, 75 * MS, 0.02, "queue")
    equal(total, on_disk + queue)
    equal(iolat("-lHp", disk.name).split("\t")[4:8],
          [str(n) for n in (2000, total // 2000, on_disk // 2000, queue // 2000)])


@scenario(STOCK, exact_clock=True)
def without_iostats():
    disk = NullDisk(10 * MS)
    # Leave old stamps in the requests.
    fio(disk, iodepth=64, number_ios=256)
    time.sleep(10)
    disk.tune(scheduler="none", wbt_lat_usec=0, iostats=0)
    disk["reset"] = 1
    reads(disk, 20)
    equal((disk["read_count"], disk["read_untimed"]), (20, 0))
    near(disk["read_max_ns"], 10 * MS, 0.01)


@scenario((*ONE, "newest"), exact_clock=True)
def start_time_left_by_another_disk():
    """
    Two disks share one tag, and a batch alternates between them. Each read of the second waits for
    one of the first, which started at the same cached time, and then inherits that start time.
    """
    rmmod("null_blk")
    modprobe("null_blk", "nr_devices=0", "hw_queue_depth=1")
    defer(rmmod, "null_blk")
    first, second = (NullDisk(3 * MS, shared_tags=1) for _ in "ab")
    # The fast path takes only times like those that a busy disk has already had.
    second.tune(scheduler="mq-deadline", nr_requests=8)
    for depth in (4, 2):
        fio(second, iodepth=depth, number_ios=400)
    assert second.memory()["percpu_bytes"]

    first.tune(scheduler="none")
    second.tune(scheduler="none", iostats=0)
    files = ("read_count", "read_queue_sum_ns", "read_admit_sum_ns")
    before = [second[file] for file in files]
    fio(first, {"filename": f"{first.node}:{second.node}"}, file_service_type="roundrobin",
        iodepth=4, iodepth_batch_submit=4, iodepth_batch_complete_min=4, number_ios=40)
    count, queue_ns, admit_ns = (second[file] - was for file, was in zip(files, before))
    equal((count, queue_ns), (20, 0))
    near(admit_ns, 20 * 3 * MS, 0.05)


@scenario((*ONE, "debug"))
def sums_past_a_double():
    disk = NullDisk()
    load_rig("warp", f"extra_ns={1 << 51}")
    reads(disk, 5)
    exact = disk["read_total_sum_ns"]
    near(exact, 5 << 51, 1e-6)
    equal(report(disk.name)[disk.name]["read"]["total"]["sum_ns"], exact)
    equal(disk.numbers("read_total_hist"), [0] * 36 + [5])

    write("/sys/module/rig_warp/parameters/extra_ns", -(1 << 40))
    reads(disk, 3)
    equal(disk["read_total_sum_ns"], exact, "an end before the start adds nothing")
    equal(disk.numbers("read_total_hist"), [3] + [0] * 35 + [5])
