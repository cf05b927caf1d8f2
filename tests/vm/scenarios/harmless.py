# SPDX-License-Identifier: GPL-2.0
"""The module does not disturb the rest of the host, whatever its users do."""

import errno
import os
import threading
import time

from guest import genl
from guest.disks import NullDisk
from guest.load import read_in_background, reads
from guest.registry import ONE, defer, scenario
from guest.stacks import dmsetup, linear
from guest.system import (CGROUPS, NOBODY, PARAMS, STAMP_FLAG, WAIT_PROBES, attached, change, equal,
                          in_child, inside, limited_cgroup, load_iolat, needs, no_leaks, read,
                          refused, run, unload_iolat, wait_for, write)

TRACING = "/sys/kernel/tracing"
# Code is patched with do_sync_core() on each CPU.
DISTURBANCES = ("do_sync_core", "synchronize_rcu_expedited", "schedule_on_each_cpu")


def probe_calls(*functions):
    def add(definition):
        with open(os.open(f"{TRACING}/kprobe_events", os.O_WRONLY), "w") as file:
            file.write(definition)

    needs("KPROBE_EVENTS")
    run("/boot/busybox", "mount", "-t", "tracefs", "tracefs", TRACING)
    defer(run, "/boot/busybox", "umount", TRACING)
    for function in functions:
        # Only the lock's address is needed, and RHEL 8 cannot fetch an argument by its number.
        add(f"p:harm/{function} {function}" + " first=$arg1" * (function == "mutex_lock"))
        defer(add, f"-:harm/{function}")


def trace_disturbances():
    probe_calls(*DISTURBANCES, "mutex_lock")
    lock = run("/boot/busybox", "grep", "-w", "iolat_lock", "/proc/kallsyms").split()[0]
    write(f"{TRACING}/events/harm/mutex_lock/filter", f"first == 0x{lock}")
    change(f"{TRACING}/events/harm/enable", 1)


def calls_during(function):
    """Returns how often each traced function was called, and the seconds that passed."""
    with open(f"{TRACING}/trace", "w"):
        start = time.monotonic()
    function()
    trace = read(f"{TRACING}/trace")
    return ({name: trace.count(f" {name}: ") for name in (*DISTURBANCES, "mutex_lock")},
            time.monotonic() - start)


@scenario(ONE, exact_clock=True)
def a_user_patches_no_code_and_takes_no_global_lock():
    needs(WAIT_PROBES)

    def as_nobody():
        os.setuid(NOBODY["user"])
        name = genl.attr(genl.A_NAME, disk.name)
        for _ in range(3):
            reads(disk, 6)
            for _ in range(20):
                time.sleep(0.11)
                equal(disk["stuck"], 0)
            socket = genl.Socket()
            socket.call(genl.DEV_GET, flags=genl.DUMP)
            refused(errno.EPERM, socket.call, genl.FSYNC_HOLD)
            refused(errno.EPERM, socket.call, genl.BLOCKED_GET)
            refused(errno.EPERM, socket.call, genl.STACK_GET)
            refused(errno.EPERM, socket.call, genl.BREAKDOWN_HOLD,
                    name + genl.attr(genl.A_BY, genl.u32(genl.BY_PROCESS)))
            socket.socket.close()
        # These processes crowd the table of the breakdown.
        argv = ("dd", f"if={free.node}", "of=/dev/null", "bs=4k", "count=1", "iflag=direct",
                "status=none")
        for _ in range(200):
            equal(os.waitpid(os.posix_spawn("/boot/busybox", argv, {}), 0)[1], 0)
            time.sleep(0.005)

    disk, free = NullDisk(), NullDisk()
    for each in (disk, free):
        os.chmod(each.node, 0o666)
    free["by_process"] = 1
    assert not attached("block_getrq")
    trace_disturbances()
    with inside(limited_cgroup(disk, "riops=20")):
        first, _ = calls_during(lambda: reads(disk, 6))
        idle, _ = calls_during(lambda: time.sleep(5))
        busy, seconds = calls_during(lambda: in_child(as_nobody))
    print(f"first {first}, idle for 5 s {idle}, busy for {seconds:.1f} s {busy}", flush=True)
    assert first["do_sync_core"] and idle["mutex_lock"] and disk["read_limited_count"] > 5
    equal([busy[name] for name in DISTURBANCES], [0] * len(DISTURBANCES))
    # The module's periodic work takes the lock, at a rate that no user can change.
    assert busy["mutex_lock"] <= idle["mutex_lock"] / 5 * (seconds + 1)


def stamps_bios(disk):
    return "BIO_ISSUE_TIME" in read(f"/sys/kernel/debug/block/{disk.name}/state")


@scenario(("newest",), exact_clock=True, load=False)
def bios_stay_stamped_only_where_io_latency_may_need_it():
    """This kernel lacks io.latency. To iolat, io.cost looks the same: an rq_qos and a policy."""
    needs(STAMP_FLAG)

    def control(disk):
        write(f"{CGROUPS}/io.cost.qos", f"{read(f'{disk.sys}/dev')} enable=1")

    def stamped():
        return [stamps_bios(disk) for disk in each]

    each = free, before, during = [NullDisk() for _ in range(3)]
    # Writeback throttling is an rq_qos with no policy.
    free.tune(wbt_lat_usec=1000)
    control(before)
    load_iolat()
    control(during)
    for switches in ([f"{PARAMS}/enabled"], [f"{disk.sys}/iolat/enabled" for disk in each]):
        for on in (0, 1):
            for switch in switches:
                write(switch, on)
            time.sleep(0.6)
            equal(stamped(), [on, True, True], switches)
    unload_iolat()
    equal(stamped(), [False, True, True])


@scenario(("6.12", "debug"))
def the_walk_of_threads_goes_on_after_a_pause():
    """The walk pauses after 1,024 threads, and the blocked one comes after those."""
    def listing():
        reply, = genl.Socket().call(genl.BLOCKED_GET)
        tids = [genl.parse(task)[genl.A_TASK_TID] for task in reply.get(genl.A_BLOCKED_TASK, ())]
        return [genl.u32(reader.native_id)] in tids and reply

    done = threading.Event()
    for _ in range(1030):
        thread = threading.Thread(target=done.wait)
        thread.start()
        defer(thread.join)
    defer(done.set)
    volume = linear(NullDisk())
    dmsetup("suspend", volume.label)
    try:
        reader = read_in_background(volume)
        threads, = wait_for(listing, "the reader to be listed")[genl.A_BLOCKED_THREADS]
        # Kernel workers come and go.
        counted = int(read("/proc/loadavg").split()[3].split("/")[1])
        assert abs(int.from_bytes(threads, "little") - counted) <= 10, (threads, counted)
    finally:
        dmsetup("resume", volume.label)


@scenario(("debug",))
def kmemleak_finds_nothing_while_it_is_loaded():
    needs("DEBUG_KMEMLEAK")
    disk = NullDisk()
    volume = linear(disk)
    write(f"{PARAMS}/fsync", 1)
    disk["by_process"] = 1
    reads(volume, 600)
    no_leaks()
