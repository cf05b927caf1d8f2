# SPDX-License-Identifier: GPL-2.0
"""
Waits above the block layer. The oracle is the application's own clock: the time that its calls
took, less their CPU time. Each recording is left in /out.
"""

import ctypes
import json
import mmap
import os
import random
import shutil
import threading
import time
from contextlib import contextmanager
from glob import glob

from guest import disks, nfs
from guest.census import Census
from guest.disks import NullDisk
from guest.jobs import Job, forget
from guest.registry import ONE, defer, scenario
from guest.service import record_as_the_service
from guest.stage import seconds
from guest.system import (CGROUPS, MS, NOBODY, PARAMS, attempt, cgroup, change, equal, exists,
                          inside, near, read, run, spawn, write)
from guest.tool import fails, iolat

KERNELS = ("5.10", "6.12", "newest")
FILESYSTEMS = ("ext4", "xfs", "btrfs")
FILE = "/mnt/orders"
MB = 1 << 20


def home(name):
    """Writeback is charged to a cgroup only if it has both controllers."""
    if "memory" not in read(f"{CGROUPS}/cgroup.subtree_control"):
        change(f"{CGROUPS}/cgroup.subtree_control", "+memory", "-memory")
    return f"{CGROUPS}/{name}" if exists(f"{CGROUPS}/{name}") else cgroup(name)


def job(name, function, *args):
    with inside(home(name)):
        return Job(name, function, *args)


def volume(filesystem, latency_ns):
    """It serves 64 KiB at a time."""
    disk = NullDisk(latency_ns, size=512, memory_backed=1, hw_queue_depth=1)
    disk.tune(scheduler="mq-deadline", max_sectors_kb=64)
    disks.mount_new(disk, kind=filesystem)
    return disk


def serve(call, pause, flags=os.O_RDWR, path=FILE):
    fd, log = os.open(path, flags | os.O_CREAT), open("/tmp/felt", "w", buffering=1)
    while True:
        start, cpu = time.time(), time.thread_time()
        call(fd)
        print(start, time.time() - start - (time.thread_time() - cpu), file=log)
        time.sleep(pause * random.uniform(0.5, 1.5))


def commit(fd):
    os.write(fd, bytes(4096))
    os.fsync(fd)


def top(by, *args):
    return json.loads(iolat("top", "--by", by, "-j", *args))


class Recording:
    """It begins with a calm time, once the application is no longer new."""

    def __init__(self, name):
        self.file = f"/tmp/{name}.db"
        time.sleep(5)
        self.recorder = record_as_the_service(self.file)
        time.sleep(10)

    def stop(self, calm=6):
        time.sleep(calm)
        self.recorder.terminate()
        equal(self.recorder.wait(), 0, "the recorder's status")
        shutil.copy(self.file, "/out")
        self.text = iolat("why", "-f", self.file) + iolat("top", "--by=wait", "-vf", self.file)
        return [each for each in json.loads(iolat("why", "-j", "-f", self.file))["findings"]
                if each["severity"] == "incident"]

    def expect(self, cause, culprit, mechanisms, file=FILE):
        found = self.stop()
        report = top("wait", "-v", "-f", self.file)
        start, end = seconds(report["from"]), seconds(report["time"])
        felt = sum(took for at, took in (map(float, line.split())
                                         for line in read("/tmp/felt").splitlines())
                   if start <= at < end)
        sampled = sum(row["blocked_ns"] for row in report["rows"]
                      if row["comm"] == "shop" and row["wait"] != "other") / 1e9
        print(f"{self.file}: felt {felt:.2f} s, sampled {sampled:.2f} s")
        assert felt >= 5, (felt, self.text)
        near(sampled, felt, 0.15, self.text)
        equal([(each["cause"], each["culprit"]) for each in found], [(cause, culprit)], self.text)
        victim = found[0]["victims"][0]
        equal((victim["workload"], victim["comm"], victim["file"]), ("/shop", "shop", file),
              self.text)
        assert found[0]["mechanism"] in mechanisms, self.text
        assert victim["blocked_ns"] > 2 * victim["blocked_baseline_ns"], self.text
        return found[0]


@contextmanager
def frozen():
    run("fsfreeze", "-f", "/mnt")
    try:
        yield
    finally:
        run("fsfreeze", "-u", "/mnt")


def on_each_filesystem(function):
    for filesystem in FILESYSTEMS:
        def one(filesystem=filesystem):
            function(filesystem, f"{function.__name__}_on_{filesystem}")
        one.__name__ = f"{function.__name__}_on_{filesystem}"
        scenario(KERNELS, exact_clock=True)(one)


@on_each_filesystem
def freeze(filesystem, name):
    volume(filesystem, MS // 5)
    job("shop", serve, commit, 0.1)
    recording = Recording(name)
    with frozen():
        time.sleep(8)
    recording.expect("filesystem", "/mnt", ["frozen"])


def dump(path="/mnt/dump", sync_every=None):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT)
    for count in range(1, 100000):
        os.pwrite(fd, bytes(MB), count % 128 * MB)
        if sync_every and not count % sync_every:
            os.fsync(fd)
            os.ftruncate(fd, 0)


@on_each_filesystem
def dirty_limit(filesystem, name):
    volume(filesystem, 16 * MS)
    change("/proc/sys/vm/dirty_ratio", read("/proc/sys/vm/dirty_ratio"))
    write("/proc/sys/vm/dirty_bytes", 24 * MB)
    job("shop", serve, lambda fd: os.write(fd, bytes(128 << 10)), 0.05)
    recording = Recording(name)
    backup = job("backup", dump)
    time.sleep(25)
    backup.stop()
    os.unlink("/mnt/dump")
    finding = recording.expect("neighbour", "/backup", ["dirty_throttle"])
    equal(finding["culprit_file"], "/mnt/dump", recording.text)


@on_each_filesystem
def clogged_journal(filesystem, name):
    volume(filesystem, 8 * MS)
    job("shop", serve, commit, 0.2)
    recording = Recording(name)
    backups = [job("backup", dump, f"/mnt/dump{i}", 8) for i in range(4)]
    time.sleep(25)
    for backup in backups:
        backup.stop()
    # Only ext4 commits through a thread. Elsewhere a commit may rather queue behind the data.
    finding = recording.expect("neighbour", "/backup",
                               ["journal"] if filesystem == "ext4" else ["journal", "queueing"])
    assert finding["culprit_file"].startswith("/mnt/dump"), recording.text


def query(fd):
    os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_RANDOM)
    for _ in range(10):
        os.pread(fd, 4096, random.randrange(8192) * 4096)


@on_each_filesystem
def lost_cache(filesystem, name):
    volume(filesystem, 4 * MS)
    with inside(home("shop")), open(FILE, "wb") as file:
        file.write(bytes(32 * MB))
        file.flush()
        os.fsync(file.fileno())
    job("shop", serve, query, 0.03)
    recording = Recording(name)
    write(f"{home('shop')}/memory.max", 8 * MB)
    time.sleep(15)
    recording.expect("cache", "/shop", ["cache_miss"])


def rewrite():
    """A direct write that is not aligned, or that extends its file, holds the inode's lock."""
    fd, data = os.open(FILE, os.O_WRONLY | os.O_DIRECT | os.O_APPEND), mmap.mmap(-1, 2 * MB)
    while True:
        os.write(fd, data)


@on_each_filesystem
def inode_lock(filesystem, name):
    volume(filesystem, 8 * MS)
    # Where data has checksums, btrfs turns a direct write into a buffered one.
    if filesystem == "btrfs":
        run("chattr", "+C", "/mnt")
    job("shop", serve, lambda fd: os.pwrite(fd, bytes(4096), 0), 0.05)
    recording = Recording(name)
    importer = job("importer", rewrite)
    time.sleep(10)
    importer.stop()
    recording.expect("filesystem", "/mnt", ["lock"])


def nfs_suffers(name, *netem):
    NullDisk()
    nfs.serve("/mnt")
    job("shop", serve, commit, 0.1)
    recording = Recording(name)
    with nfs.network(*netem):
        time.sleep(12)
    return recording


@scenario(KERNELS, exact_clock=True)
def slow_nfs():
    nfs_suffers("slow_nfs", "delay", "60ms").expect("remote", "/mnt", [None])


def assert_was_never_held_up(recording):
    for line in iolat("top", "--by=wait", "-jf", recording.file, "1").splitlines()[1:-1]:
        report = json.loads(line)
        assert report["interval_ns"] < 1100 * MS and report["rows"] is not None, report


@scenario(KERNELS, exact_clock=True)
def dead_nfs():
    recording = nfs_suffers("dead_nfs", "loss", "100%")
    time.sleep(20)
    recording.expect("remote", "/mnt", [None])
    assert_was_never_held_up(recording)


def live(by, *args):
    """The rows of the applications in the last of a few seconds."""
    report = json.loads(iolat("top", "--by", by, "-j", *args, 1, 3).splitlines()[-1])
    return [row for row in report["rows"] if row["cgroup"] != "/"]


@scenario(ONE, exact_clock=True)
def an_fsync_shows_while_it_hangs():
    """No probe times fsync on NFS."""
    nfs.serve("/mnt")
    job("shop", serve, commit, 0.1)
    time.sleep(1)
    with nfs.network("loss", "100%"):
        row, = live("file")
    equal((row["call"], row["file"], row["wait"], row["device"]), ("fsync", FILE, "remote", None))
    assert row["hung_ns"] == row["blocked_ns"] == row["span_ns"] and row["samples"] > 5, row


@scenario(("6.1",), exact_clock=True)
def stacks_come_from_the_module_where_proc_can_warn():
    """They pass through fsync's return probe. See module/compat/unwind.h."""
    volume("ext4", 20 * MS)
    write(f"{PARAMS}/fsync", 1)
    job("shop", serve, commit, 0)
    rows = live("wait")
    equal({row["wait"] for row in rows if row["samples"] > 2}, {"journal", "writeback"}, rows)


def touch_pages():
    pages = mmap.mmap(os.open(FILE, os.O_RDWR), 0)
    while True:
        pages[0] = 1
        time.sleep(0.1)


@scenario(ONE, exact_clock=True)
def a_task_stuck_in_a_fault_holds_nobody_up():
    disk = volume("ext4", 0)
    with open(FILE, "wb") as file:
        file.write(bytes(4096))
    job("shop", touch_pages)
    recording = Recording("fault")
    with frozen():
        time.sleep(3)
        row, = live("wait")
        equal((row["wait"], row["call"], row["mount"]), ("frozen", "fault", None))
        idle = disk.diskstats()
        time.sleep(3)
        equal(disk.diskstats(), idle, "I/O to find a name")
    finding, = recording.stop()
    equal((finding["mechanism"], finding["victims"][0]["comm"]), ("frozen", "shop"), recording.text)
    assert_was_never_held_up(recording)


def titled(title, function, *args):
    """Overwrite the arguments, as setproctitle() does."""
    start, end = map(int, read("/proc/self/stat").split()[47:49])
    assert len(title) < end - start
    ctypes.memmove(start, title.ljust(end - start, b"\0"), end - start)
    function(*args)


def lock_up_memory():
    """mprotect() holds the mmap_lock while it waits for another thread's fault."""
    pages, libc = mmap.mmap(os.open(FILE, os.O_RDWR), 0), ctypes.CDLL(None)
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    threading.Thread(target=ctypes.memset, args=(address, 1, 1)).start()
    time.sleep(0.01)
    libc.mprotect(ctypes.c_void_p(address), 4096, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    time.sleep(1000)


@scenario(ONE, exact_clock=True)
def roles_are_found_while_another_title_hangs():
    volume("ext4", MS)
    with open(FILE, "wb") as file:
        file.write(bytes(4096))
    recording = Recording("roles")
    with frozen():
        job("hung", lock_up_memory)
        time.sleep(3)
        states = [read(f"{task}/stat").split()[1:3]
                  for task in glob(f"/proc/{recording.recorder.pid}/task/*")]
        equal(states.count(["(iolat-titles)", "D"]), 1, states)
        for title in (b"db: walwriter x", b"db: secret"):
            job("db", titled, title, serve, commit, 0.1)
        time.sleep(4)
    found = recording.stop(3)

    both = {("db", "walwriter"), ("db", None)}
    assert both <= {(each["comm"], each["role"]) for one in found for each in one["victims"]}, found
    assert "db: walwriter in /db was blocked" in recording.text, recording.text
    for by in ("process", "wait", "file"):
        equal({(row["comm"], row["role"]) for row in top(by, "-vf", recording.file)["rows"]
               if row["comm"] == "db"}, both, by)
    assert_was_never_held_up(recording)
    assert all(500 * MS < span < 1500 * MS for span in Census(recording.file).spans[1:-1])


@scenario(ONE, exact_clock=True)
def files_have_the_hosts_names_and_stay_private():
    disk, name = volume("ext4", 0), "it's a\n\x1b[31m<b>"
    os.makedirs("/mnt/pods/a b")
    os.makedirs("/data", exist_ok=True)
    with inside(home("shop")):
        spawn("unshare", "-m", "sh", "-c", 'mount --bind "/mnt/pods/a b" /data && umount /mnt && '
              'exec 3>"/data/$0" && echo && while sleep 0.1; do echo >&3; done',
              name).stdout.readline()
    write("/sys/module/iolat/parameters/enabled", 1)
    with frozen():
        row, = live("file", disk.name)
        equal((row["file"], row["mount"], row["name"]),
              (f"/mnt/pods/a b/{name}", "/mnt", disk.name))
        assert "a\\x0a\\x1b[31m" in iolat("top", "--by=file", 1, 1)
        equal(live("file", disks.virtio().name), [])
        fails(1, "needs root", "top", "--by=file", 1, 1, **NOBODY)
        assert "pods" not in iolat("export", "prometheus")
        iolat("record", "--no-files", "-o", "/tmp/plain.db", 1, 3)
    defer(os.unlink, "/tmp/plain.db")
    equal(top("wait", "-f", "/tmp/plain.db")["rows"][0]["mount"], "/mnt")
    result = attempt("iolat", "top", "--by=file", "-jf", "/tmp/plain.db")
    assert json.loads(result.stdout)["rows"] is None and "--no-files" in result.stderr, result


@scenario(ONE, exact_clock=True)
def no_files_leaves_them_out_of_single_ios_too():
    def files(*args):
        return {json.loads(line)["file"] for line in iolat("slow", "-j", *args).splitlines()}

    disk = volume("ext4", MS)
    disk["write_threshold_ns"] = disk["fsync_threshold_ns"] = 0
    job("shop", serve, commit, 0.1)
    iolat("record", "--no-files", "-o", "/tmp/plain.db", 1, 3)
    defer(os.unlink, "/tmp/plain.db")
    for ring in ([], ["--op=fsync"]):
        assert any("orders" in (file or "") for file in files(*ring)), ring
        equal(files("-f", "/tmp/plain.db", *ring), {None})


def stream():
    fd = os.open("/mnt/archive", os.O_RDONLY)
    while True:
        os.pread(fd, 64 << 10, random.randrange(256) << 16)
        forget("/mnt/archive")
        time.sleep(0.005)


@scenario(ONE, exact_clock=True)
def a_new_reader_has_lost_no_cache():
    volume("ext4", 4 * MS)
    with open("/mnt/archive", "wb") as file:
        file.write(bytes(16 * MB))
    os.sync()
    recording = Recording("new_reader")
    job("backup", stream)
    time.sleep(12)
    equal(recording.stop(), [], recording.text)
    assert top("wait", "-f", recording.file)["rows"][0]["blocked_ns"] > 5000 * MS, recording.text
