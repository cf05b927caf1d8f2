# SPDX-License-Identifier: GPL-2.0
"""Healthy workloads, on which "iolat why" must find no incident."""

import time

from guest import stacks
from guest.disks import NullDisk
from guest.registry import ONE, scenario
from guest.stage import Stage, Workload, one_at_a_time, service, start_database
from guest.system import MS, set_limits, write

healthy = scenario(ONE, exact_clock=True)


def expect_nothing(stage, in_use):
    stage.expect()
    assert stage.text.startswith(f"No incident among {in_use} device"), stage.text


def let_be(stage, in_use):
    stage.record()
    stage.quiet()
    stage.quiet()
    expect_nothing(stage, in_use)


def add_in_turn(stage, *workloads):
    stage.record()
    stage.quiet()
    for workload in workloads:
        workload.resume()
        time.sleep(stage.dice.uniform(5, 8))


@healthy
def an_idle_host():
    NullDisk(MS)
    let_be(Stage(), 0)


@healthy
def a_steady_stack():
    stage = Stage()
    latency = stage.latency(0.2, 5)
    array = stacks.raid(1, NullDisk(latency), NullDisk(latency), metadata=False)
    stage.steady(stacks.linear(array), latency, rw="randrw")
    let_be(stage, 4)


@healthy
def bursts_of_one_workload():
    stage = Stage()
    latency = stage.latency(1, 3)
    disk = one_at_a_time(latency)
    stage.steady(disk, latency)
    burst = Workload(service("app"), "app", disk, iodepth=16)
    stage.record()
    for _ in range(5):
        time.sleep(stage.dice.uniform(2, 8))
        with burst.running():
            time.sleep(stage.dice.uniform(0.3, 3))
    expect_nothing(stage, 1)


@healthy
def a_spinning_disk_beside_nvme():
    stage = Stage()
    spinning = one_at_a_time(stage.latency(6, 12))
    write(f"{spinning.sys}/queue/rotational", 1)
    stage.steady(spinning, 8 * MS)
    Workload(service("app"), "app", NullDisk(80000), thinktime="5ms").resume()
    let_be(stage, 2)


@healthy
def a_cache_in_front_of_a_slow_disk():
    stage = Stage()
    metadata, fast = (NullDisk(100000, size=8, memory_backed=1) for _ in range(2))
    slow = NullDisk(stage.latency(5, 12))
    cache = stacks.cache(metadata, fast, slow)
    stage.steady(cache, MS, size="24M", random_distribution="zoned:90/10:10/90")
    time.sleep(10)
    stage.record()
    stage.quiet()
    stage.expect()
    assert fast["read_count"] and slow["read_count"], "the cache must both hit and miss"


@healthy
def load_rises_on_a_disk_with_room():
    stage = Stage()
    latency = stage.latency(1, 4)
    disk = NullDisk(latency)
    stage.steady(disk, latency)
    add_in_turn(stage, *(Workload(service(name), name, disk, iodepth=2, thinktime="2ms")
                         for name in ("app", "backup")))
    expect_nothing(stage, 1)


@healthy
def larger_ios_join_small_ones():
    """The large reads take long, but in a part of the volume that is on another disk."""
    stage = Stage()
    fast, slow = NullDisk(stage.latency(0.2, 0.5)), NullDisk(stage.latency(4, 8))
    volume = stacks.Mapped(f"linear {fast.node} 0\n{stacks.SECTORS} {stacks.SECTORS} "
                           f"linear {slow.node} 0")
    stage.steady(volume, MS, size="24M")
    add_in_turn(stage, Workload(service("backup"), "tar", volume, offset="24M", bs="256k"))
    expect_nothing(stage, 3)


@healthy
def a_limit_that_is_never_reached():
    stage = Stage()
    latency = stage.latency(0.2, 5)
    disk = NullDisk(latency)
    set_limits(service("app"), disk, "riops=5000")
    stage.steady(disk, latency)
    let_be(stage, 1)


@healthy
def a_database_alone():
    stage = Stage()
    start_database(one_at_a_time(stage.latency(0.5, 5), memory_backed=1))
    let_be(stage, 1)


@healthy
def an_array_is_checked_gently():
    stage = Stage()
    latency = stage.latency(0.5, 3)
    array = stacks.raid(1, *(NullDisk(latency, size=8192) for _ in range(2)), metadata=False)
    stage.steady(array, latency)
    write(f"{array.sys}/md/sync_speed_max", 2000)
    stage.record()
    stage.quiet()
    write(f"{array.sys}/md/sync_action", "check")
    stage.quiet()
    expect_nothing(stage, 3)
