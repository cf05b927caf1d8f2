# SPDX-License-Identifier: GPL-2.0
"""The file of an outlier. The oracles are stat(), the bytes that were moved, and FIEMAP."""

import ctypes
import fcntl
import mmap
import os
import struct
import threading
import time
from collections import Counter
from contextlib import contextmanager
from glob import glob

from guest import disks
from guest.disks import Disk, NullDisk
from guest.load import direct, fio, reads
from guest.registry import ONE, SOAK_SECONDS, STOCK, defer, scenario, scope
from guest.stacks import Bcache, crypt, dmsetup, linear, member, raid
from guest.system import (MS, WAIT_PROBES, equal, inside, limited_cgroup, load_iolat, needs, read,
                          run, spawn, unload_iolat, wait_for, write)
from guest.tool import iolat, slow
from scenarios.recording import FILE, Recorder

SIZE = 256 << 10
FIFREEZE, FITHAW, FIEMAP = 0xC0045877, 0xC0045878, 0xC020660B


def mounted(disk=None, kind="ext4", folder="/mnt"):
    disk = disk or NullDisk(size=320 if kind == "xfs" else 128, memory_backed=1)
    disks.mount_new(disk, folder, kind)
    return disk


def opened(path, flags=0):
    fd = os.open(path, os.O_RDWR | os.O_CREAT | flags)
    defer(os.close, fd)
    return fd


def store(fd, size=SIZE):
    os.pwrite(fd, b"x" * size, 0)
    os.fsync(fd)
    return fd


def fetch(fd):
    os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
    os.pread(fd, SIZE, 0)


def start_writeback(fd):
    equal(ctypes.CDLL(None).sync_file_range(fd, ctypes.c_long(0), ctypes.c_long(0), 2), 0)


def snoop(*layers):
    for disk in layers:
        disk["read_threshold_ns"] = disk["write_threshold_ns"] = 0
        disk["reset"] = 1


@contextmanager
def names(layers, op, fd=None, name=None, size=SIZE):
    """On each layer, the I/O of the block has that many bytes of that file, and no other file."""
    expected = {(op, name, os.fstat(fd).st_ino): size} if fd else {}
    snoop(*layers)
    # Direct I/O has no file if its task moves to another CPU between the mapping and the bio.
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)
    ios = slow()
    for disk in layers:
        own, found = [io for io in ios if io["device"] == disk.name], Counter()
        assert sum(io["bytes"] for io in own if io["op"] == op) >= size, own
        for io in own:
            if io["file"] is not None or io["inode"] is not None:
                found[io["op"], io["file"], io["inode"]] += io["bytes"]
        equal(dict(found), expected, disk.name)


def each_kind_of_io(kind, *below):
    layers = [mounted(*below[:1], kind=kind), *below[1:]]
    os.mkdir("/mnt/db")
    if kind == "btrfs":
        # With checksums, newer kernels would turn a direct write into a buffered one.
        run("chattr", "+C", "/mnt/db")
    fd, other = opened("/mnt/db/table"), store(opened("/mnt/other"))
    with names(layers, "write", fd, "/db/table"):
        store(fd)
    with names(layers, "read", fd, "/db/table"):
        fetch(fd)

    # The buffer is in the page cache of another file, which must never be named.
    straight, buffer = opened("/mnt/db/table", os.O_DIRECT), mmap.mmap(other, SIZE)
    defer(buffer.close)
    # btrfs reads through the cache if the buffer would fault.
    buffer[:] = bytes(SIZE)
    with names(layers, "read"):
        os.preadv(straight, [buffer], 0)
    os.fsync(other)
    for disk in layers:
        disk["by_process"] = 1
    known = (fd, "/db/table") if disks.uses_iomap(kind) else ()
    with names(layers, "write", *known):
        os.pwritev(straight, [buffer], 0)
    buffer[:] = bytes(SIZE)
    with names(layers, "read", *known):
        os.preadv(straight, [buffer], 0)
    # The same task reads the same sectors, but not as the file.
    os.fsync(other)
    if kind != "btrfs":
        with names(layers, "read"), direct(layers[0]) as raw:
            os.preadv(raw, [mmap.mmap(-1, SIZE)], extents(fd)[0].start * 512)


def extents(fd):
    """The sectors of the file, as ranges."""
    request = bytearray(struct.pack("QQIIII", 0, 1 << 40, 0, 0, 32, 0) + bytes(32 * 56))
    fcntl.ioctl(fd, FIEMAP, request)
    found = [struct.unpack_from("8xQQ", request, 32 + 56 * i)
             for i in range(struct.unpack_from("I", request, 20)[0])]
    return [range(start // 512, (start + length) // 512) for start, length in found]


def holds(fd, sector):
    return any(sector in each for each in extents(fd))


@scenario()
def ext4_on_a_volume():
    disk = NullDisk(size=40, memory_backed=1)
    each_kind_of_io("ext4", linear(disk), disk)


@scenario(STOCK)
def xfs():
    each_kind_of_io("xfs")


@scenario(STOCK)
def btrfs():
    each_kind_of_io("btrfs")


@scenario(ONE)
def names_are_those_of_fsync():
    disk = mounted()
    os.makedirs("/mnt/a/b/c/d")
    for path, name in ((b"/mnt/a/b/c/d/e", "b/c/d/e"),
                       (b"/mnt/a/" + b"n" * 255, "n" * 111),
                       (b"/mnt/%s\t\n\x1b\"\xff", '/%s\t\n\x1b"\\xff')):
        fd = store(opened(path))
        with names([disk], "read", fd, name):
            fetch(fd)
    text = iolat("slow", disk.name)
    assert " file " in text and "/%s" in text and "\x1b" not in text, text
    equal({line.split("\t")[16] for line in iolat("slow", "-H", disk.name).splitlines()},
          {str(os.fstat(fd).st_ino)})
    assert "/%s" not in iolat("export", "prometheus")

    fd = store(opened("/mnt/deleted"))
    os.unlink("/mnt/deleted")
    with names([disk], "read", fd, "/deleted"):
        fetch(fd)

    # Its dirty pages keep the inode, but nothing keeps the dentry.
    with open("/mnt/forgotten", "wb") as file:
        file.write(bytes(SIZE))
        inode = os.fstat(file.fileno()).st_ino
    snoop(disk)
    run("sh", "-c", "echo 2 >/proc/sys/vm/drop_caches; sync")
    equal({(io["file"], io["inode"]) for io in slow(disk.name) if io["inode"]}, {(None, inode)})


@scenario(("5.10", "6.12", "newest"))
def a_buffer_under_writeback_is_not_the_file():
    """raid1 takes from a direct write the flag that marks it."""
    members = [NullDisk(), NullDisk()]
    array, plain = raid(1, *members, metadata=False), NullDisk()
    volume = mounted(linear(NullDisk(size=40, memory_backed=1)))
    fd = store(opened("/mnt/buffer"), 4096)
    buffer = mmap.mmap(fd, 4096)
    defer(buffer.close)
    buffer[0] = 1
    dmsetup("suspend", "--nolockfs", volume.label)
    try:
        start_writeback(fd)
        write("/proc/sys/vm/stat_refresh", 1)
        assert "Writeback: 0 " not in " ".join(read("/proc/meminfo").split())
        with names([plain, array, *members], "write", size=4096):
            for disk in (plain, array):
                with direct(disk) as raw:
                    os.pwritev(raw, [buffer], 0)
    finally:
        dmsetup("resume", volume.label)


@scenario(ONE)
def direct_io_keeps_its_file_in_a_partition_under_a_limit():
    needs(WAIT_PROBES)
    disk = NullDisk(size=64, memory_backed=1)
    run("sfdisk", "-q", disk.node, input="start=4096")
    mounted(Disk(os.path.basename(*glob(f"{disk.sys}/{disk.name}*"))))
    fds = [store(opened(f"/mnt/{i}")) for i in range(2)]
    disk["by_process"] = 1
    snoop(disk)
    with inside(limited_cgroup(disk, "riops=100")):
        fio(disk, {"filename": "/mnt/0:/mnt/1"}, bs="16k", iodepth=8)
    ios = [io for io in slow("--phase", "full", disk.name) if io["op"] == "read"]
    assert any("limited" in io["flags"] for io in ios), ios
    for io in ios:
        if io["file"]:
            assert holds(fds[int(io["file"][1:])], io["sector"] - 4096), io
    # A task that is preempted at the wrong moment loses the file.
    assert sum(bool(io["file"]) for io in ios) > 0.8 * len(ios), ios


@scenario(("5.10", "debug"), cpus=2)
def layers_that_split_or_copy_give_no_wrong_file():
    """On 5.10, raid0 and bcache pass their bios down in pieces."""
    for stack, count in ((lambda *each: raid(0, *each), 2), (lambda *each: raid(5, *each), 3),
                         (crypt, 1), (Bcache, 2)):
        with scope():
            members = [member() for _ in range(count)]
            top = mounted(stack(*members))
            fds = {f"/{i}": store(opened(f"/mnt/{i}")) for i in range(2)}
            for disk in (top, *members):
                disk["by_process"] = 1
            snoop(top, *members)
            fio(top, {"filename": "/mnt/0", "direct": 0, "fsync": 1}, {"filename": "/mnt/1"},
                rw="rw", bs="96k", iodepth=2, loops=4)
            ios = [io for io in slow() if io["inode"]]
            equal({io["file"] for io in ios if io["device"] == top.name},
                  set(fds) if disks.uses_iomap("ext4") else {"/0"})
            for io in ios:
                fd = fds[io["file"]]
                equal(io["inode"], os.fstat(fd).st_ino)
                assert io["device"] != top.name or holds(fd, io["sector"]), io


@scenario(ONE)
def a_raw_device_has_no_file():
    disk = NullDisk()
    disk["by_process"] = 1
    fd = opened(disk.node)
    with names([disk], "write"):
        store(fd)
    with names([disk], "read"):
        fetch(fd)
    with names([disk], "read"):
        reads(disk, 1, SIZE)
    assert " file " not in iolat("slow", disk.name)


@scenario(("5.10", "6.12"))
def a_request_of_several_files_has_none():
    """RHEL 8 holds no plug across files, so the writes must queue up if they are to merge."""
    disk = mounted(NullDisk(MS, size=128, memory_backed=1, hw_queue_depth=1))
    disk.tune(scheduler="mq-deadline", nr_requests=64)
    fds = [store(opened(f"/mnt/{i}"), 4096) for i in range(16)]
    owners = {sector: f"/{i}" for i, fd in enumerate(fds) for sector in extents(fd)[0]}
    for fd in fds:
        os.pwrite(fd, bytes(4096), 0)
    snoop(disk)
    os.sync()
    most = 0
    for io in slow(disk.name):
        if io["bytes"]:
            files = {owners.get(io["sector"] + i) for i in range(io["bytes"] // 512)}
            most = max(most, len(files - {None}))
            equal(io["file"], files.pop() if len(files) == 1 else None, io)
    assert most > 1, f"no request was merged: {sorted(owners)[::8]}"


@scenario(("6.12", "debug"))
def a_frozen_filesystem_holds_nothing_up():
    disk = mounted()
    fd = store(opened("/mnt/file"))
    fcntl.ioctl(fd, FIFREEZE)
    try:
        mover = spawn("/boot/busybox", "mv", "/mnt/file", "/mnt/moved")
        wait_for(lambda: read(f"/proc/{mover.pid}/stat").split()[2] == "D", "the rename to hang")
        with names([disk], "read", fd, "/file"):
            fetch(fd)
    finally:
        fcntl.ioctl(fd, FITHAW)
    equal(mover.wait(), 0)


@scenario(ONE)
def a_recording_keeps_the_file():
    disk = mounted()
    fd = opened("/mnt/file")
    snoop(disk)
    recorder = Recorder()
    fetch(store(fd))
    recorder.stop()
    equal({(io["op"], io["file"], io["inode"]) for io in slow("-f", FILE, disk.name) if io["file"]},
          {(op, "/file", os.fstat(fd).st_ino) for op in ("read", "write")})


@scenario(ONE, load=False)
def plain_mode_has_files():
    load_iolat("plain=1")
    defer(unload_iolat)
    each_kind_of_io("ext4")


@scenario(("6.12", "debug"), cpus=2)
def renames_and_deletions_give_no_wrong_name():
    """Completions come in interrupts. Each name holds its inode, and a torn one fits no shape."""
    def churn():
        count = 0
        while not done.is_set():
            count += 1
            fd = os.open("/mnt/new", os.O_RDWR | os.O_CREAT | os.O_DIRECT * (count & 1))
            inode, path = os.fstat(fd).st_ino, "/mnt/new"
            for step in range(12):
                os.rename(path, path := f"/mnt/{shapes[step % 3].format(inode)}")
                if step == 2:
                    os.pwritev(fd, [buffer], 0)
                    start_writeback(fd)
                os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
                os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_WILLNEED)
            os.unlink(path)
            os.close(fd)

    shapes = ("a/{}-" + "a" * 20, "b/{}-" + "b" * 20, "a/{}-" + "c" * 80)
    disk = mounted(NullDisk(MS // 4, size=64, memory_backed=1))
    os.mkdir("/mnt/a"), os.mkdir("/mnt/b")
    disk["by_process"] = 1
    buffer, done = mmap.mmap(-1, 16384), threading.Event()
    thread = threading.Thread(target=churn)
    thread.start()
    defer(thread.join)
    defer(done.set)
    named, end = 0, time.monotonic() + 120
    while named < 10 * SOAK_SECONDS:
        assert thread.is_alive() and time.monotonic() < end, named
        snoop(disk)
        time.sleep(0.3)
        for io in slow(disk.name):
            assert io["file"] in (None, *("/" + shape.format(io["inode"]) for shape in shapes)), io
            named += bool(io["file"])
