# SPDX-License-Identifier: GPL-2.0
"""Files, commands, modules and assertions."""

import errno
import os
import subprocess
import time
from collections import namedtuple
from contextlib import contextmanager
from functools import cache
from os.path import exists

from guest.registry import Lacking, defer, is_vendors

KERNEL = os.environ.get("KERNEL")
# The stock kernel that a vendor's is most like.
LIKE = os.environ.get("LIKE", KERNEL)
BUILD = f"/iolat/build/{KERNEL}"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
MS = 1000000
CGROUPS = "/sys/fs/cgroup"
PARAMS = "/sys/module/iolat/parameters"
KMEMLEAK = "/sys/kernel/debug/kmemleak"

# What later kernels added, each with its sign in module/compat/features.c.
Feature = namedtuple("Feature", "sign words")
PARTITIONS = Feature("BIO_BDEV", "bios that keep their partition (5.12)")
REQUEST_SCAN = Feature("PUBLIC_TAGS", "a safe way to scan the requests in flight (5.16)")
WAIT_PROBES = Feature("PUBLIC_TAGS", "the functions that time io.max and frozen queues (5.16)")
ZONE_PLUGS = Feature("ZONE_PLUGS", "zone write plugs (6.10)")
STAMP_FLAG = Feature("ISSUE_TIME_FLAG", "the queue flag that stamps bios (6.18)")


def read(path):
    with open(path, errors="surrogateescape") as file:
        return file.read().strip()


def write(path, value):
    fd = os.open(path, os.O_WRONLY)
    try:
        os.write(fd, value if isinstance(value, bytes) else str(value).encode())
    finally:
        os.close(fd)


def change(path, value, back_to=None):
    """Write a setting for the length of the scenario."""
    defer(write, path, read(path) if back_to is None else back_to)
    write(path, value)


def inject(kind, **settings):
    """Set up a kind of fault, for the tasks that ask for it."""
    for file, value in {"verbose": 0, "task-filter": 1, "ignore-gfp-wait": 0, "times": -1,
                        "probability": 100, **settings}.items():
        change(f"/sys/kernel/debug/{kind}/{file}", value, 1 if file == "times" else None)


def attempt(*argv, **options):
    return subprocess.run([str(word) for word in argv], capture_output=True, text=True, **options)


def run(*argv, **options):
    result = attempt(*argv, **options)
    assert result.returncode == 0, result
    return result.stdout


def spawn(*argv, **options):
    """Start a command that is killed when the scenario ends."""
    options.setdefault("stdout", subprocess.PIPE)
    process = subprocess.Popen([str(word) for word in argv], text=True, **options)
    defer(process.wait)
    defer(process.kill)
    return process


def equal(actual, expected, what=""):
    assert actual == expected, f"{what}: got {actual!r}, expected {expected!r}"


def near(actual, expected, tolerance, what=""):
    assert abs(actual - expected) <= tolerance * expected, \
        f"{what}: {actual} is not within {tolerance:.1%} of {expected}"


def refused(code, function, *args):
    try:
        function(*args)
    except OSError as error:
        equal(errno.errorcode[error.errno], errno.errorcode[code], args)
        return error
    raise AssertionError(f"{args} was accepted")


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return result


def in_child(function):
    """Run a function in a process of its own, which it may change at will."""
    pid = os.fork()
    if not pid:
        try:
            function()
            os._exit(0)
        except BaseException as error:
            print(repr(error), flush=True)
            os._exit(1)
    equal(os.waitpid(pid, 0)[1], 0, "the child's status")


def remove_cgroup(folder):
    """A thread that has been joined can still be exiting, and is then in its cgroup."""
    if exists(folder):
        wait_for(lambda: "populated 0" in read(f"{folder}/cgroup.events"), "an empty cgroup")
        os.rmdir(folder)
        # The kernel frees a cgroup's io.cost state a few grace periods later. If the disk has gone
        # by then, ioc_pd_free() of 5.15 takes a lock in freed memory, and can spin on it for ever.
        if exists(f"{CGROUPS}/io.cost.qos") and read(f"{CGROUPS}/io.cost.qos"):
            time.sleep(1)


def cgroup(name):
    """Make one with the io controller, and return its folder."""
    if "io" not in read(f"{CGROUPS}/cgroup.subtree_control").split():
        change(f"{CGROUPS}/cgroup.subtree_control", "+io", "-io")
    folder = f"{CGROUPS}/{name}"
    os.mkdir(folder)
    defer(remove_cgroup, folder)
    return folder


def limited_cgroup(disk, limits, name="limited"):
    folder = cgroup(name)
    set_limits(folder, disk, limits)
    return folder


def set_limits(folder, disk, limits):
    write(f"{folder}/io.max", f"{read(f'{disk.sys}/dev')} {limits}")


@contextmanager
def inside(folder):
    """Be in a cgroup for a while. What is started meanwhile stays in it."""
    write(f"{folder}/cgroup.procs", 0)
    try:
        yield
    finally:
        write(f"{CGROUPS}/cgroup.procs", 0)


def rmmod(name):
    """A driver lets go of its module soon after its last device, and a reader between dumps."""
    if exists(f"/sys/module/{name}/refcnt"):
        wait_for(lambda: not attempt("/boot/busybox", "rmmod", name).returncode, f"rmmod {name}")


def insmod(path, *params, **options):
    run("/boot/busybox", "insmod", path, *params, **options)


def is_linux(version):
    """For a trait of one release, which the stock kernel that it is like does not share."""
    return os.uname().release.startswith(f"{version}.")


@cache
def has(feature):
    return f"IOLAT_HAVE_{feature.sign}" in read(f"{BUILD}/module/compat/detected.h").split()


def needs(what):
    """It is a Feature, or an option of the kernel's configuration."""
    if isinstance(what, Feature):
        if not has(what):
            raise Lacking(what.words)
    elif is_vendors(KERNEL) and f"CONFIG_{what}=" not in read(f"/cache/kernels/{KERNEL}/config"):
        raise Lacking(f"CONFIG_{what}")


def needs_no(feature):
    """For a scenario about what iolat does without the feature."""
    if has(feature):
        raise Lacking(f"the gap that this is about, as it has {feature.words}")


def modprobe(name, *params):
    if params or not exists(f"/sys/module/{name}"):
        result = attempt("modprobe", name, *params)
        if f"Module {name} not found" not in result.stderr:
            assert result.returncode == 0, result
        # RHEL 8 does not list the aliases of what is built in, such as crc32c.
        elif f": {name}\n" not in read("/proc/crypto"):
            raise Lacking(f"the module {name}")


def load_iolat(*params):
    insmod(f"{BUILD}/iolat.ko", *params)


def unload_iolat():
    rmmod("iolat")


def load_rig(name, *params, **options):
    if not exists(f"{BUILD}/tests/modules/rig_{name}.ko"):
        raise Lacking(f"the interfaces that tests/modules/rig_{name}.c is written for")
    insmod(f"{BUILD}/tests/modules/rig_{name}.ko", *params, **options)
    defer(rmmod, f"rig_{name}")


def add_to_tallies(more=0):
    """See rig_tally.c."""
    address = run("/boot/busybox", "grep", "-w", "iolat_devs", "/proc/kallsyms").split()[0]
    insmod(f"{BUILD}/tests/modules/rig_tally.ko", f"devs=0x{address}", f"more={more}")
    rmmod("rig_tally")


def no_leaks():
    # kmemleak reports only what is 5 s old and was unchanged between two scans.
    time.sleep(5)
    write(KMEMLEAK, "scan")
    write(KMEMLEAK, "scan")
    # 6.12 itself leaks the state of io.max when a disk is removed: blkcg_exit_disk() switches
    # the policy off before blk_throtl_exit() asks whether it is on.
    leaks = [leak for leak in read(KMEMLEAK).split("unreferenced object")[1:]
             if "blk_throtl_init" not in leak]
    assert not leaks, "".join(f"unreferenced object{leak}" for leak in leaks)[:4000]


def attached(event):
    if not exists("/sys/module/rig_probes"):
        load_rig("probes")
    return read(f"/sys/module/rig_probes/parameters/{event}") == "1"
