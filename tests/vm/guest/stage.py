# SPDX-License-Identifier: GPL-2.0
"""
Setting the stage for "iolat why": disks and workloads whose speed, load and timing the seed
chooses, and a recorder with its default settings. Each recording is left in /out.
"""

import errno
import json
import math
import os
import random
import shutil
import signal
import sys
import time
from contextlib import contextmanager
from datetime import datetime

from guest import disks
from guest.disks import NullDisk
from guest.registry import SEED, defer
from guest.system import CGROUPS, MS, cgroup, equal, exists, inside, read, spawn, wait_for, write
from guest.tool import iolat

SCSI_DEBUG = "/sys/bus/pseudo/drivers/scsi_debug"
# Under the exact clock, the recorder's intervals and the script's steps are both this precise.
SLACK = 2.5
workloads = []


def service(name):
    """Returns the folder of a cgroup that is named as systemd would."""
    if not exists(f"{CGROUPS}/system.slice"):
        write(f"{cgroup('system.slice')}/cgroup.subtree_control", "+io")
    folder = f"{CGROUPS}/system.slice/{name}.service"
    return folder if exists(folder) else cgroup(f"system.slice/{name}.service")


def path_of(name):
    return f"/system.slice/{name}.service"


def one_at_a_time(latency_ns, name=None, **settings):
    """A disk that serves one request at a time, behind a scheduler."""
    disk = NullDisk(latency_ns, name, hw_queue_depth=1, **settings)
    disk.tune(scheduler="mq-deadline", nr_requests=64, nomerges=2)
    return disk


def adjustable(latency_ns):
    disk = disks.scsi("dev_size_mb=256")
    set_latency(latency_ns)
    return disk


def set_latency(ns):
    """scsi_debug takes a new delay only while it has no I/O in flight."""
    def is_set():
        try:
            write(f"{SCSI_DEBUG}/ndelay", int(ns))
        except OSError as error:
            equal(error.errno, errno.EBUSY)
            return False
        return True

    paused = [workload for workload in workloads if workload.is_running]
    for workload in paused:
        workload.pause()
    wait_for(is_set, "scsi_debug to be idle")
    for workload in paused:
        workload.resume()


class Workload:
    """One fio, under a name of its own. It is paused once it has begun, to start at once later."""

    def __init__(self, folder, name, disk, **options):
        program = f"/tmp/{name}"
        if not exists(program):
            os.symlink("/usr/bin/fio", program)
        options = {"name": name, "filename": disk.node, "thread": 1, "direct": 1, "rw": "randread",
                   "ioengine": "libaio", "norandommap": 1, "time_based": 1, "runtime": 100000,
                   "eta": "never", "disk_util": 0, **options}
        with inside(folder):
            self.process = spawn(program, *(f"--{key}={value}" for key, value in options.items()))
        self.pid = self.process.pid
        wait_for(lambda: len(os.listdir(f"/proc/{self.pid}/task")) > 2 and self.bytes(),
                 f"{name} to start", 10000)
        self.pause()
        workloads.append(self)
        defer(workloads.remove, self)

    def bytes(self):
        counts = dict(line.split(": ") for line in read(f"/proc/{self.pid}/io").splitlines())
        return int(counts["read_bytes"]) + int(counts["write_bytes"])

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        self.is_running = False

    def resume(self):
        self.process.send_signal(signal.SIGCONT)
        self.is_running = True
        return self

    @contextmanager
    def running(self):
        self.resume()
        yield
        self.pause()


DATABASE = """
import ctypes, random, sqlite3, time
ctypes.CDLL(None).prctl(15, b"sqlite")
db = sqlite3.connect("/mnt/orders.db", isolation_level=None)
db.executescript("pragma journal_mode=wal; pragma synchronous=full; create table orders(item)")
print(flush=True)
while True:
    db.execute("insert into orders values (?)", (random.random(),))
    time.sleep(random.expovariate(30))
"""


def start_database(disk):
    """SQLite on ext4, committing at random times."""
    disks.mount_new(disk)
    with inside(service("database")):
        spawn("python3", "-Sc", DATABASE).stdout.readline()


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


class Stage:
    def __init__(self):
        self.name = sys._getframe(1).f_code.co_name
        self.dice = random.Random(f"{SEED} {self.name}")
        self.file = f"/tmp/{self.name}.db"
        self.planted = []

    def latency(self, least_ms, most_ms):
        return int(MS * math.exp(self.dice.uniform(math.log(least_ms), math.log(most_ms))))

    def steady(self, disk, latency_ns, name="app", program="app", **options):
        """A light load, whose I/Os either come at random or each follow the last after a pause."""
        gap_ns = max(latency_ns * self.dice.uniform(3, 8), 1e9 / self.dice.uniform(60, 200))
        if self.dice.random() < 0.5:
            pace = {"ioengine": "psync", "thinktime": f"{int(gap_ns / 1000)}us"}
        else:
            pace = {"ioengine": "psync", "numjobs": 4, "thinktime": f"{int(gap_ns / 250)}us"}
        return Workload(service(name), program, disk, **{**pace, **options}).resume()

    def record(self):
        # The I/O of a workload that has just been paused is still queued.
        time.sleep(1)
        self.recorder = spawn("iolat", "record", "-o", self.file)
        defer(os.unlink, self.file)
        wait_for(lambda: exists(self.file), "the recorder", 10000)

    def quiet(self):
        time.sleep(self.dice.uniform(8, 20))

    @contextmanager
    def incident(self, length=None):
        """The body starts the trouble. It then lasts for a while, and the caller ends it."""
        start = time.time()
        yield
        time.sleep(self.dice.uniform(8, 20) if length is None else length)
        self.planted.append((start, time.time()))

    def findings(self):
        """Returns the incidents, and keeps the causes and culprits of the notices."""
        time.sleep(self.dice.uniform(1.5, 6))
        self.recorder.terminate()
        equal(self.recorder.wait(), 0)
        shutil.copy(self.file, "/out")
        self.text = iolat("why", "-f", self.file)
        found = json.loads(iolat("why", "-j", "-f", self.file))["findings"]
        self.notices = [(each["cause"], each["culprit"]) for each in found
                        if each["severity"] == "notice"]
        return [each for each in found if each["severity"] == "incident"]

    def expect(self, *verdicts, ramp=0):
        """
        Each is a cause and a culprit, in order of time. Returns the findings in that order. The
        trouble may have taken ramp seconds to build up.
        """
        findings = sorted(self.findings(), key=lambda finding: finding["from"])
        equal([(each["cause"], each["culprit"]) for each in findings], list(verdicts), self.text)
        for finding, (start, end) in zip(findings, self.planted):
            assert -SLACK < seconds(finding["from"]) - start < ramp + SLACK, (start, self.text)
            assert abs(seconds(finding["to"]) - end) < 2 * SLACK, (end, self.text)
            assert finding["evidence"], finding
        return findings
