# SPDX-License-Identifier: GPL-2.0
"""Instructions added to each I/O. Runs in a guest on the exact clock."""

import os
import signal

from figures import figure, finish
from guest.disks import NullDisk
from guest.system import KERNEL, attached, load_iolat, run, spawn, unload_iolat, wait_for, write

PARAMS = "/sys/module/iolat/parameters"


def cost(disk):
    return float(run("readloop", disk.node))


def target(limit):
    return limit if KERNEL == "6.12" else None


def requests():
    disk = NullDisk()
    base = cost(disk)
    figure("a read with nothing attached", base)

    load_iolat()
    figure("added by iolat", cost(disk) - base, target(200))
    write(f"{PARAMS}/max_memory_mb", 0)
    disk["reset"] = 1
    figure("added by iolat without per-CPU memory", cost(disk) - base)
    write(f"{PARAMS}/enabled", 0)
    figure("added by iolat switched off", cost(disk) - base, 1)
    unload_iolat()

    run("/boot/busybox", "mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing")
    tracer = spawn("biolatency", "-D")
    wait_for(lambda: attached("block_rq_complete"), "biolatency", 600)
    figure("added by biolatency -D", cost(disk) - base)
    tracer.send_signal(signal.SIGINT)
    assert disk.name in tracer.communicate()[0], "biolatency saw no I/O"


print(f"Instructions per direct 4 KiB read, on {os.uname().release}")
requests()
finish()
