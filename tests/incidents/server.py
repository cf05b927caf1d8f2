# SPDX-License-Identifier: GPL-2.0
"""
A database server whose drives, stack, filesystem and cgroups the seed chooses, and the recorder on
it. The label of a recording follows from what was planted and what the database felt, never from
what iolat says.
"""

import math
import os
import random
import shutil
import time
from contextlib import contextmanager
from glob import glob

from applications import BUILD, PostgreSQL, SQLite
from guest import disks, nfs, stacks
from guest.jobs import Job, forget
from guest.registry import defer
from guest.system import (CGROUPS, MS, cgroup, equal, exists, inside, insmod, rmmod, run, spawn,
                          wait_for, write)

MB = 1 << 20
VOLUME_SECTORS = 340 * MB // 512
ARCHIVE = "/mnt/archive"
HEALTHY = ("none", "*", "*")


class Drive(disks.Disk):
    """See drive/drive.c."""

    def set(self, **settings):
        for name, value in settings.items():
            write(f"/sys/kernel/debug/{self.name}/{name}", int(value))


def mean_and_p99(transactions, start, end):
    times = sorted(took for due, took in transactions if start <= due < end)
    return sum(times) / len(times), times[math.ceil(len(times) * 0.99) - 1]


def in_words(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


class Server:
    def __init__(self, name):
        self.name = name
        self.dice = random.Random(self.name)

    def between(self, least, most):
        return math.exp(self.dice.uniform(math.log(least), math.log(most)))

    def build(self, application=None, stack=("plain", "lvm", "crypt"), filesystem=("ext4", "xfs"),
              layout=("systemd", "pods", "root"), drives=1, **settings):
        """The seed picks one from each tuple. Until start(), the drives take no time."""
        self.stack, self.filesystem, self.layout = map(self.dice.choice,
                                                       (stack, filesystem, layout))
        drives = 2 if self.stack.startswith("raid") else drives
        self.channels, depth = self.dice.choice((1, 2, 4)), self.dice.choice((8, 32, 128))
        latency = self.between(0.15, 1.5) * MS
        self.speed = {"latency_ns": latency, "flush_ns": latency * self.between(0.5, 2),
                      "bytes_per_s": self.between(15, 50) * MB, "iops": 0, "tail_permille": 0}
        insmod(f"{BUILD}/drive.ko", f"count={drives}", f"depth={depth}",
               f"channels={self.channels}")
        defer(rmmod, "drive")
        self.drives = [Drive(f"drive{i}") for i in range(drives)]
        self.drive = self.drives[0]
        scheduler = self.dice.choice(("none", "mq-deadline"))
        for drive in self.drives:
            drive.tune(scheduler=scheduler)
        self.hardware = f"{latency / MS:.2f} ms drive, depth {depth}, {scheduler}"

        self.volume = self.make_volume()
        if self.filesystem == "nfs":
            nfs.serve("/mnt")
        else:
            disks.mount_new(self.volume, kind=self.filesystem)
        application = application or self.dice.choice((PostgreSQL, SQLite))
        self.home = self.cgroup(application.service)
        # The writeback of a file is charged to the cgroup that first dirtied it.
        with inside(self.home):
            self.database = application(self.dice, **settings)
        with open(ARCHIVE, "wb") as file:
            file.write(bytes(16 * MB))

    def make_volume(self):
        if self.stack == "plain":
            return self.drive
        below = self.drive
        if self.stack.startswith("raid"):
            below = stacks.raid(int(self.stack[4:]), *self.drives, metadata=False)
        elif self.stack == "crypt":
            # Emulating AES is slow. This keeps dm-crypt's copies and threads.
            below = stacks.Mapped(f"crypt cipher_null-ecb - 0 {below.node} 0 1 allow_discards",
                                  "luks0", ["dm_crypt", "crypto_null"], VOLUME_SECTORS)
        return stacks.Mapped(f"linear {below.node} 0", "vg0-data", sectors=VOLUME_SECTORS)

    def cgroup(self, name):
        """Returns the folder for a service. In the layout "shared", all have the same one."""
        path = {"systemd": f"system.slice/{name}.service", "shared": "system.slice/db.service",
                "pods": f"kubepods.slice/pod-{name}.slice/{name}.scope", "root": ""}[self.layout]
        return self.make_cgroup(path)

    def make_cgroup(self, path):
        if not exists(f"{CGROUPS}/{path}"):
            # Writeback is charged to a cgroup only if it has both controllers.
            write(f"{self.make_cgroup(os.path.dirname(path))}/cgroup.subtree_control",
                  "+io +memory")
            cgroup(path)
        return f"{CGROUPS}/{path}"

    def job(self, name, function, *args):
        with inside(self.cgroup(name)):
            return Job(name, function, *args)

    def run(self, name, *argv):
        """Run a program to its end, under a service's name."""
        with inside(self.cgroup(name)):
            run(self.named(name, argv[0]), *argv[1:])

    def named(self, name, program):
        """The copy is in memory, so starting it does not wait for the host."""
        if not exists(f"/tmp/{program}/{name}"):
            os.makedirs(f"/tmp/{program}", exist_ok=True)
            shutil.copy(shutil.which(program), f"/tmp/{program}/{name}")
            run(f"/tmp/{program}/{name}", "--version")
        return f"/tmp/{program}/{name}"

    def heal(self):
        for drive in self.drives:
            drive.set(**self.speed)

    def start(self, prepare=lambda: None, warm=False):
        """Start the database and the recorder, and let both run in good health."""
        os.sync()
        for path in [] if warm else (ARCHIVE, *glob("/mnt/*.db"), *glob("/mnt/pg/base/*/*")):
            forget(path)
        self.heal()
        with inside(self.home):
            self.database.start()
        prepare()
        time.sleep(3)
        self.recorder = spawn("iolat", "record", "-o", f"/tmp/{self.name}.db")
        wait_for(lambda: exists(f"/tmp/{self.name}.db"), "the recorder", 10000)
        self.started = time.time()
        before = self.load()
        time.sleep(self.dice.uniform(21, 25))
        self.usual = {name: (count - before[name]) / (time.time() - self.started)
                      for name, count in self.load().items()}

    def load(self):
        (reads, read_bytes), (writes, written) = map(self.drive.diskstats().get, ("read", "write"))
        return {"ios": reads + writes, "reads": reads, "bytes": read_bytes + written}

    def wait(self, least=8, most=15):
        time.sleep(self.dice.uniform(least, most))

    @contextmanager
    def event(self):
        """The drives have their usual speed again afterwards."""
        self.begin = time.time()
        yield
        self.end = time.time()
        self.heal()

    def finish(self, truth, story):
        """truth is a cause, a culprit and a mechanism. It holds only if the database suffered."""
        self.wait(9, 11)
        self.recorder.terminate()
        equal(self.recorder.wait(), 0, "the recorder's status")
        stopped, felt = time.time(), self.database.stop()
        usual = mean_and_p99(felt, self.started, self.begin - 1)
        during = mean_and_p99(felt, self.begin, self.end)
        suffered = any(now >= 2 * before for now, before in zip(during, usual))

        print(f"{self.name}: the event lasted from {self.begin - self.started:.0f} s to "
              f"{self.end - self.started:.0f} s. Mean/p99 of each 4 s, in ms:", *(
                  "{:.0f}/{:.0f}".format(*(1000 * t for t in mean_and_p99(felt, start, start + 4)))
                  for start in range(int(self.started), int(stopped) - 4, 4)))
        story += (f", for {self.end - self.begin:.0f} s. {self.database.title} on "
                  f"{self.filesystem}, {self.stack}, {self.hardware}; cgroups: {self.layout}. "
                  f"Mean {in_words(usual[0])} to {in_words(during[0])}, "
                  f"p99 {in_words(usual[1])} to {in_words(during[1])}")
        assert not (suffered and truth == HEALTHY), f"the database suffered: {story}"
        if not suffered and truth != HEALTHY:
            truth, story = HEALTHY, f"{story}: neither doubled"
        row = "\t".join((self.name, *truth, story))
        print(row, flush=True)
        shutil.move(f"/tmp/{self.name}.db", "/out")
        with open(f"/out/{self.name}.truth", "w") as file:
            file.write(row)
