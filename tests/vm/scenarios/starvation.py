# SPDX-License-Identifier: GPL-2.0
"""The module is starved of memory, and its readers of CPU time."""

import errno
import itertools
import re
import threading
import time
from glob import glob

from guest import genl
from guest.disks import NullDisk, same_as_diskstats
from guest.load import reads, writes
from guest.registry import defer, scenario, scope
from guest.stacks import linear
from guest.system import (BUILD, PARTITIONS, attached, attempt, equal, exists, has, load_rig,
                          read, run, unload_iolat, wait_for, write)

RIG = "/sys/module/rig_starve/parameters"
GLOBAL = "/sys/module/iolat/parameters/enabled"
FSYNC = "/sys/module/iolat/parameters/fsync"
STARVED = "/tmp/iolat.ko"
# These only look like allocators.
HARMLESS = {"kmalloc_caches"}


def rewire():
    """Make a copy of the module that allocates through the rig. Returns its number of sites."""
    wrapped = re.findall(r"T starved_(\w+)", run("nm", f"{BUILD}/tests/modules/rig_starve.ko"))
    imports = set(re.findall(r"U (\w+)", run("nm", "-u", f"{BUILD}/iolat.ko")))
    allocators = {name for name in imports
                  if re.search("alloc|dup|_create|^register_k|kobject_(add|rename|move)", name)}
    equal(allocators - set(wrapped), HARMLESS, "allocators that the rig lacks")
    # The new names have no checksums, so it is loaded with none.
    run("objcopy", "--remove-section=__versions",
        *(f"--redefine-sym={name}=starved_{name}" for name in wrapped),
        f"{BUILD}/iolat.ko", STARVED)
    return run("readelf", "-rW", STARVED).count(" starved_")


def load(*params):
    result = attempt("/boot/busybox", "insmod", STARVED, *params)
    if result.returncode:
        assert "Cannot allocate memory" in result.stderr, result
        raise OSError(errno.ENOMEM, "insmod")


def untracked():
    """It counts the disks that it could not track."""
    reply, = genl.Socket().call(genl.MODULE_GET)
    missing = len(glob("/sys/block/*")) - len(glob("/sys/block/*/iolat"))
    equal(reply[genl.A_MODULE_UNTRACKED], [genl.u32(missing)], "untracked disks")
    return missing


def counts_if_enabled(disk):
    before = disk["read_count"]
    reads(disk, 2)
    equal(disk["read_count"] - before, 2 * disk["enabled"] * int(read(GLOBAL)), disk.name)


class Famine:
    def __init__(self):
        self.sites = set()

    def each(self, action, then=lambda failed: None, limit=None):
        """Refuse its first call, then its second, until it makes no more."""
        for nth in itertools.islice(itertools.count(1), limit):
            with scope():
                write(f"{RIG}/nth", nth)
                try:
                    action()
                    failed = False
                except OSError as error:
                    equal(error.errno, errno.ENOMEM, read(f"{RIG}/site"))
                    failed = True
                refused = read(f"{RIG}/nth") == "0"
                write(f"{RIG}/nth", 0)
                assert refused or (nth > 1 and not failed), (action, nth)
                self.sites.add(read(f"{RIG}/site"))
                then(failed)
            if not refused:
                return

    def in_worker(self, provoke, function, nth=1):
        write(f"{RIG}/nth", nth)
        wait_for(lambda: provoke() or read(f"{RIG}/nth") == "0", function, 120)
        self.sites.add(wait_for(lambda: function in (site := read(f"{RIG}/site")) and site,
                                function))


def loading(famine):
    left_out = set()

    def check(failed):
        equal(exists("/sys/module/iolat"), not failed)
        if not failed:
            left_out.add(untracked())
        unload_iolat()
        assert not attached("block_rq_complete")

    # That is the module's own start and its first two disks. The others repeat the second.
    NullDisk(), NullDisk()
    famine.each(load, check, limit=32)
    equal(left_out, {0, 1})


def adding(famine):
    """The first bio-based disk also needs its hooks and the table of bios."""
    # An NVMe namespace that an earlier scenario left behind would need one of the hooks.
    for switch in glob("/sys/block/nvme*/iolat/enabled"):
        write(switch, 0)
    below, added = NullDisk(), []

    def check(failed):
        if untracked():
            reads(added[-1])
            assert not attached("block_bio_queue") and not attached("block_bio_complete")
        else:
            counts_if_enabled(added[-1])

    famine.each(lambda: added.append(linear(below)), check)
    equal(untracked(), 0)


def removing(famine):
    """A disk's folder goes even if it cannot be moved out of the way first."""
    def check(failed):
        assert not exists(f"{disks.pop().sys}/iolat")
        wait_for(lambda: not glob("/sys/module/iolat/leaving-*"), "the folder to go")

    disks = [NullDisk() for _ in range(3)]
    famine.each(lambda: disks[-1].remove(), check)


def switching(famine, volume):
    """A refusal leaves the switch, the counts and the rows as they were."""
    def counts():
        rows = (genl.Socket().rows(volume.name, by) for by in (genl.BY_CLASS, genl.BY_OFFSET))
        return volume.numbers("read_stat"), [[row[genl.A_ROW] for row in each] for each in rows]

    def switch(path, restarts):
        def turn_off():
            reads(volume)
            write(path, 0)
            before[:] = counts()

        def check(failed):
            equal(read(path), str(int(not failed)), path)
            equal(list(counts()) == before, failed or not restarts, path)
            counts_if_enabled(volume)
            write(path, 1)
            turn_off()

        before = []
        turn_off()
        famine.each(lambda: write(path, 1), check, limit=60)
        write(path, 1)

    volume["by_class"] = volume["by_offset"] = 1
    switch(GLOBAL, True)
    switch(f"{volume.sys}/iolat/enabled", True)
    switch(f"{volume.sys}/iolat/by_{'partition' if has(PARTITIONS) else 'cgroup'}", False)
    switch(f"{volume.sys}/iolat/by_process", False)

    reads(volume)
    before = counts()
    famine.each(lambda: volume.__setitem__("reset", 1),
                lambda failed: equal(counts() == before, failed))
    volume["by_class"] = volume["by_offset"] = 0


def probing(famine):
    """A kprobe that finds no memory is refused or left out, and can be had the next time."""
    def check(failed):
        equal(read(FSYNC), str(int(not failed)))
        write(FSYNC, 0)

    famine.each(lambda: write(FSYNC, 1), check, limit=10)


def asking(famine, volume):
    volume["read_threshold_ns"] = 0
    reads(volume)
    for path in (f"{volume.sys}/iolat/read_stat",
                 *(f"/sys/kernel/debug/iolat/{volume.name}/{file}"
                   for file in ("percpu", "histograms"))):
        famine.each(lambda: read(path))

    link, name = genl.Socket(), genl.attr(genl.A_NAME, volume.name)
    for request in ((genl.DEV_GET, b"", genl.DUMP), (genl.DEV_GET, name), (genl.STUCK_GET, name),
                    (genl.OUTLIER_GET, name), (genl.BLOCKED_GET,),
                    (genl.BREAKDOWN_HOLD, name + genl.attr(genl.A_BY, genl.u32(genl.BY_OFFSET)))):
        famine.each(lambda: link.call(*request))
    # Its second try made the socket a holder, so the third had one call less to refuse.
    famine.each(lambda: link.call(genl.BREAKDOWN_HOLD,
                                  name + genl.attr(genl.A_BY, genl.u32(genl.BY_CGROUP))))
    famine.each(lambda: link.rows(volume.name, genl.BY_OFFSET))

    link.join_wake_ups()
    famine.in_worker(lambda: reads(volume), "send_wake_up")
    link.socket.close()


def growing(famine):
    """Counts stay exact, and it tries again."""
    disk = NullDisk()
    with same_as_diskstats(disk):
        famine.in_worker(lambda: reads(disk, 256), "iolat_percpu_alloc")
        famine.in_worker(lambda: reads(disk, 256), "iolat_block_alloc", nth=2)
        wait_for(lambda: reads(disk, 256) or disk.memory()["percpu_bytes"], "per-CPU counters")


def reserving(famine):
    """The first I/O after loading has the reserve filled, and each new row tries that again."""
    disk = NullDisk()
    load()
    with same_as_diskstats(disk):
        famine.in_worker(lambda: reads(disk), "iolat_reserve_fill")
        writes(disk)
    time.sleep(1)


@scenario(("6.12", "debug"), load=False)
def every_allocation_is_refused():
    """In turn. The module's relocations say how many sites there are."""
    famine, nr_sites = Famine(), rewire()
    load_rig("starve")
    # Now, or it would be unloaded with the first try.
    load_rig("probes")
    try:
        loading(famine)
        reserving(famine)
        adding(famine)
        removing(famine)
        volume = linear(NullDisk())
        switching(famine, volume)
        probing(famine)
        asking(famine, volume)
        growing(famine)
    finally:
        unload_iolat()
    equal(len(famine.sites), nr_sites, sorted(famine.sites))


def in_thread(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


@scenario(("6.12", "debug"), load=False)
def a_starved_reader_holds_up_no_other_disk():
    rewire()
    load_rig("starve")
    defer(unload_iolat)
    load()
    below = NullDisk()
    # The disk itself goes at once. Only unloading has to wait for the reader.
    for leave, waits in ((NullDisk.remove, False), (lambda disk: unload_iolat(), True)):
        disk = NullDisk()
        with scope():
            defer(write, f"{RIG}/stall", 0)
            write(f"{RIG}/stall", 1)
            reader = in_thread(attempt, "/boot/busybox", "cat", f"{disk.sys}/iolat/read_stat")
            wait_for(lambda: read(f"{RIG}/stall") == "2", "the reader to stall")
            leaver = in_thread(leave, disk)
            wait_for(lambda: not exists(f"/sys/kernel/debug/iolat/{disk.name}"), "it to begin")
            other = in_thread(lambda: linear(below).remove())
            other.join(60)
            leaver.join(0 if waits else 60)
            equal((other.is_alive(), reader.is_alive(), leaver.is_alive()), (False, True, waits))
        reader.join()
        leaver.join()
        assert not exists(f"{disk.sys}/iolat")
