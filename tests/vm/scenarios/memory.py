# SPDX-License-Identifier: GPL-2.0
"""Per-CPU memory goes to the busiest ops and comes back, and counts stay exact meanwhile."""

import re
import time

from guest import genl
from guest.disks import NullDisk, same_as_diskstats
from guest.load import fio, reads
from guest.registry import MANY_CPUS, ONE, scenario
from guest.system import (PARAMS, add_to_tallies, attempt, cgroup, equal, inside, load_iolat,
                          load_rig, read, wait_for, write)
from guest.tool import iolat, report

CAP = f"{PARAMS}/max_memory_mb"
BLOCK = 4096 * MANY_CPUS
# With this many CPUs, the cap in MiB is the number of ops that can have a block.
large_host = scenario(("6.1",), exact_clock=True, load=False, possible_cpus=MANY_CPUS)


def run_at(rates, seconds):
    """Each disk does that many reads a second."""
    for _ in range(4 * seconds):
        for disk, rate in rates.items():
            reads(disk, rate // 4)
        time.sleep(0.25)


def holders(disks):
    return [disk.memory()["percpu_bytes"] // BLOCK for disk in disks]


def figures(disk):
    return [read(f"{disk.sys}/iolat/read_{name}")
            for name in ("stat", "size_hist", *(f"{phase}_{part}" for part in ("hist", "sum_ns")
                                                for phase in ("total", "disk", "queue", "full")))]


def percpu_bytes():
    reply, = genl.Socket().call(genl.MODULE_GET)
    return int.from_bytes(reply[genl.A_MODULE_PERCPU_BYTES][0], "little")


@large_host
def memory_goes_to_the_busiest():
    load_iolat("max_memory_mb=2")
    slow, steady, late = disks = [NullDisk() for _ in range(3)]
    with same_as_diskstats(slow), same_as_diskstats(steady), same_as_diskstats(late):
        run_at({slow: 200, steady: 800}, 4)
        equal(holders(disks), [1, 1, 0])
        run_at({slow: 200, steady: 800, late: 300}, 4)
        equal(holders(disks), [1, 1, 0], "a little busier is not enough")
        run_at({slow: 200, steady: 800, late: 2000}, 2)
        equal(holders(disks), [0, 1, 1])

        write(CAP, 1)
        run_at({slow: 200, steady: 400, late: 2000}, 3)
        equal((holders(disks), percpu_bytes()), ([0, 0, 1], BLOCK))
        write(CAP, 3)
        run_at({slow: 200, steady: 400, late: 2000}, 2)
        equal(holders(disks), [1, 1, 1])


@large_host
def a_busy_op_on_shared_counters_is_named():
    def told():
        listed = attempt("iolat", "list", disk.name)
        metrics = iolat("export", "prometheus", disk.name)
        return ("on, shared" in listed.stdout, "max_memory_mb" in listed.stderr,
                "max_memory_mb" in attempt("iolat", disk.name).stderr,
                f'iolat_shared_ops{{device="{disk.name}"}} 1\n' in metrics,
                report("list")[disk.name]["shared_ops"] == ["read"])

    load_iolat("max_memory_mb=0")
    disk = NullDisk()
    run_at({disk: 8}, 40)
    equal(told(), (False,) * 5, "an op that is not busy")
    run_at({disk: 600}, 2)
    equal(told(), (True,) * 5)
    equal(iolat("list", "-H", disk.name).split("\t")[2], "on")
    time.sleep(20)
    equal(told(), (False,) * 5, "once it is quiet")

    run_at({disk: 600}, 2)
    write(CAP, 1)
    run_at({disk: 600}, 1)
    equal(told(), (False,) * 5, "once the cap is raised")


@large_host
def a_quiet_op_gives_its_memory_back():
    load_iolat()
    disk = NullDisk()
    disk.tune(scheduler="mq-deadline")
    with same_as_diskstats(disk):
        for _ in range(2):
            run_at({disk: 600}, 2)
            before = figures(disk)
            time.sleep(50)
            equal(percpu_bytes(), BLOCK)
            time.sleep(30)
            equal((percpu_bytes(), figures(disk)), (0, before))


@large_host
def a_block_is_replaced_before_it_wraps():
    """With the smaller cap, there is no room for the new block beside the old."""
    load_iolat()
    disk, expected = NullDisk(), 0
    for cap in (256, 256, 1, 1):
        write(CAP, cap)
        run_at({disk: 600}, 1)
        add_to_tallies(more=3 << 30)
        time.sleep(6)
        expected += 600 + (3 << 30)
        equal((disk["read_count"], percpu_bytes()), (expected, BLOCK))


@large_host
def a_full_block_starts_afresh():
    """The rig adds to the block's first row, which shows the times that the block began with."""
    def take(power, count):
        write("/sys/module/rig_warp/parameters/extra_ns", 3 << power - 1)
        for _ in range(count):
            reads(disk)
        expected[power] += count

    def first_row_is(power):
        add_to_tallies(more=1 << 20)
        expected[power] += 1 << 20
        equal(disk.numbers("read_total_hist"), expected)

    load_iolat()
    load_rig("warp")
    disk, expected = NullDisk(), [0] * 37
    # These times are long enough that a timer tick moves none of them to another bucket.
    for _ in range(8):
        take(20, 150)
        time.sleep(0.25)
    for power in (*range(10, 20), *range(21, 34)):
        take(power, 1)
    first_row_is(20)
    for _ in range(25):
        take(33, 200)
        time.sleep(1)
    first_row_is(33)
    equal(percpu_bytes(), BLOCK)


def busy_row(disk):
    metrics = iolat("export", "prometheus", "--with", "cgroup", disk.name)
    return tuple(int(re.search(rf'cgroup_{name}_total.*"/busy"}} (\d+)', metrics)[1])
                 for name in ("ios", "bytes"))


@large_host
def a_busy_cgroup_makes_room_for_ops():
    load_iolat("max_memory_mb=4")
    disks = [NullDisk() for _ in range(4)]
    disks[0]["by_cgroup"] = 1
    with inside(cgroup("busy")):
        run_at({disks[0]: 1000}, 4)
        assert BLOCK < percpu_bytes() < 1.5 * BLOCK, percpu_bytes()
        run_at(dict.fromkeys(disks, 1000), 8)
    equal((percpu_bytes(), busy_row(disks[0])), (4 * BLOCK, (12000, 12000 * 4096)))


@large_host
def a_busy_cgroup_counts_per_cpu():
    load_iolat()
    disk = NullDisk()
    disk["by_cgroup"] = 1
    with inside(cgroup("busy")):
        run_at({disk: 1000}, 4)
    assert BLOCK < percpu_bytes() < 1.5 * BLOCK, percpu_bytes()
    equal(busy_row(disk), (4000, 4000 * 4096))
    time.sleep(80)
    equal((percpu_bytes(), busy_row(disk)), (0, (4000, 4000 * 4096)))

    with inside(cgroup("other")):
        run_at({disk: 1000}, 3)
    disk["by_cgroup"] = 0
    wait_for(lambda: percpu_bytes() == BLOCK, "the table to be freed")


@scenario(ONE, load=False, cpus=2)
def two_cpus_share_counters():
    load_iolat("max_memory_mb=0")
    disk = NullDisk(submit_queues=2)
    fio(disk, {}, {}, ioengine="psync", number_ios=10000)
    equal(disk.memory()["percpu_bytes"], 0)
    equal(disk.counted()["read"], (20000, 20000 * 4096))
