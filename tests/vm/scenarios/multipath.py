# SPDX-License-Identifier: GPL-2.0
"""The name that users open has the data, and a failover counts once there."""

import os
import time

from guest import disks, stacks
from guest.disks import minus
from guest.load import background, fio, reads
from guest.registry import NEWER, ONE, STOCK, Lacking, scenario
from guest.system import change, equal, is_linux, needs, read, wait_for, write
from guest.tool import iolat, report
from scenarios.stacked import JOBS, same_as_fio


@scenario(STOCK)
def nvme_namespace():
    head, paths = disks.nvme_multipath()
    for path in paths:
        change(f"{path.sys}/queue/nomerges", 2)
    change(f"{head.sys}/device/iopolicy", "round-robin")
    iolat("reset", "--all")
    same_as_fio(head)
    assert all(path["read_count"] for path in paths)
    equal(head["read_total_sum_ns"], sum(path["read_total_sum_ns"] for path in paths))
    equal(report("-v", head.node).keys(), {head.name, *(path.name for path in paths)})
    equal(report("--sum")["sum"]["read"]["count"], head["read_count"])


@scenario(ONE)
def switches_are_independent():
    head, paths = disks.nvme_multipath()
    iolat("reset", "--all")
    iolat("disable", *(path.name for path in paths))
    reads(head, 5)
    equal([disk["read_count"] for disk in (head, *paths)], [5, 0, 0])
    equal(sum(head.numbers("read_disk_hist")), 5)

    iolat("enable", "--all")
    head["enabled"] = 0
    reads(head, 3)
    equal((head["read_count"], sum(path["read_count"] for path in paths)), (5, 3))


@scenario(ONE)
def paths_follow_the_thresholds_of_their_namespace():
    def thresholds(disk):
        return [disk[f"{name}_threshold_ns"] for name in ("read", "write", "stuck")]

    head, (own, other) = disks.nvme_multipath()
    own["write_threshold_ns"] = 7
    for name, ns in (("read", 1), ("write", 2), ("stuck", 3)):
        head[f"{name}_threshold_ns"] = ns
    equal((thresholds(own), thresholds(other)), ([1, 7, 3], [1, 2, 3]))
    iolat("threshold", "--op", "read", head.name, "4ns")
    equal((own["read_threshold_ns"], other["read_threshold_ns"]), (4, 4))

    # A path that comes later has them too.
    controller = os.path.realpath(f"{own.sys}/device/device")
    write(f"{controller}/driver/unbind", os.path.basename(controller))
    write("/sys/bus/pci/drivers/nvme/bind", os.path.basename(controller))
    equal([thresholds(path) for path in disks.nvme_multipath()[1]], [[4, 2, 3]] * 2)


@scenario((*NEWER, "debug"), cpus=2)
def nvme_controller_reset_under_load():
    if is_linux("5.10") or is_linux("5.15"):
        raise Lacking("a reset that clears NVMe's shadow doorbells, so QEMU's controller hangs")
    head, paths = disks.nvme_multipath()
    for path in paths:
        change(f"{path.sys}/queue/nomerges", 2)
    head["reset"] = 1
    load = background(head, iodepth=32)
    for path in paths:
        write(f"{path.sys}/device/reset_controller", 1)
        wait_for(lambda: read(f"{path.sys}/device/state") == "live", "the controller")
        time.sleep(0.1)
    load.stop()
    equal((head.counted()["read"], head["read_errors"]), (load.total("read"), 0))


@scenario(("debug",))
def nvme_failover_is_the_paths_error():
    needs("FAULT_INJECTION_DEBUG_FS")
    head, paths = disks.nvme_multipath()
    iolat("reset", "--all")
    for path in paths:
        for file, value in (("status", 0x370), ("dont_retry", 0), ("verbose", 0), ("times", 2),
                            ("probability", 100)):
            change(f"/sys/kernel/debug/{path.name}/fault_inject/{file}", value)
    reads(head, 10)
    equal((head["read_count"], head["read_bytes"], head["read_errors"]), (10, 40960, 0))
    equal([sum(path[f"read_{name}"] for path in paths) for name in ("count", "errors")], [10, 2])


@scenario()
def dm_multipath_fails_over():
    paths = disks.scsi_paths(2)
    top = stacks.multipath(*paths)
    top.tune(nomerges=2)
    ours, kernel = top.counted(), top.diskstats()
    write(f"{paths[0].sys}/device/state", "offline\n")
    load = fio(top, *JOBS, size="16M")

    counted = minus(top.counted(), ours)
    # The diskstats of 5.15 charge the clone of each request to the map too, so fio is the oracle.
    if not is_linux("5.15"):
        disks.agree(counted, minus(top.diskstats(), kernel))
    equal(counted["read"], load.total("read"))
    # It has requests, so as on a disk the empty write that asks for a flush counts too.
    equal(counted["write"], (load.total("write")[0] + load.syncs(top), load.total("write")[1]))
    equal((top["read_errors"], top["write_errors"]), (0, 0))
    assert f"{read(paths[0].sys + '/dev')} F 1" in stacks.dmsetup("status", top.label)
    equal(sorted(report(top.label)[top.label]["lower"]), sorted(path.name for path in paths))
