# SPDX-License-Identifier: GPL-2.0
"""Everything at once, under load. $SEED and $SOAK_SECONDS are set by "make soak"."""

import collections
import errno
import os
import random
import re
import select
import subprocess
import threading
import time
from contextlib import contextmanager

from guest import disks, garbage, genl
from guest.disks import OPS, NullDisk, minus
from guest.load import Fio, reads, writes
from guest.registry import SEED, SOAK_SECONDS, scenario, scope
from guest.stacks import delay, dmsetup, linear, member, pending_bios, raid
from guest.system import (CGROUPS, MS, PARAMS, PARTITIONS, WAIT_PROBES, attempt, cgroup, equal, has,
                          load_iolat, modprobe, read, run, set_limits, spawn, wait_for, write)

GLOBAL = f"{PARAMS}/enabled"
# What a file or a message gets while the module, or its device, is away.
AWAY = {errno.ENOENT, errno.ENODEV, errno.ENXIO, errno.EIO, errno.EPROTONOSUPPORT}


def unless_away(function, *args):
    try:
        return function(*args)
    except OSError as error:
        if error.errno not in AWAY:
            raise


def insist(*command):
    wait_for(lambda: not attempt("/boot/busybox", *command).returncode, command, 200)


@contextmanager
def two_readers(disk):
    """Each read is split into many requests, or the debug kernel would be too slow to be busy."""
    readers = [spawn("/boot/busybox", "dd", f"if={disk.node}", "of=/dev/null", "bs=256k",
                     "iflag=direct", "status=none") for _ in range(2)]
    yield
    for reader in readers:
        reader.kill()
        reader.wait()


class Torture:
    """Each do_ method is one move of a thread that repeats it."""

    def __init__(self):
        self.switched = NullDisk(200000, submit_queues=4)
        self.victims = [self.switched, NullDisk(), disks.scsi(),
                        linear(raid(1, member(), delay(member(), 1)))]
        # Linux 6.12 releases blkcg_mutex under queue_lock when a limit is set. Lockdep objects if
        # another task waits for that mutex, to switch the scheduler or to free a cgroup. So limits
        # have disks of their own, and each waits until the last one's cgroup is gone.
        self.unlimited, self.limited = self.victims[:2], self.victims[2:]
        self.limits = cgroup("limits")
        write(f"{self.limits}/cgroup.subtree_control", "+io")
        # Nothing is done to these, but to the module as a whole.
        self.witnesses = [NullDisk(100000), linear(NullDisk())]
        # Its readers must sleep. The kprobe optimizer waits for every task to do so, and holds
        # text_mutex meanwhile, which attaching any tracepoint needs.
        self.moved = NullDisk(30 * MS, submit_queues=4, size=65536)
        self.moved.tune(max_sectors_kb=4, nomerges=2)
        self.calm = threading.Lock()  # held to keep interruptions away
        self.controller = os.path.realpath(f"{disks.nvme().sys}/device/device")
        self.interruptions = 0  # odd during one
        self.latest = {}
        self.done = collections.Counter()
        self.failures = []
        self.ending = threading.Event()
        # Linux 6.12 itself crashes in blk_mq_hctx_notify_dead() if a CPU goes offline while a
        # queue is being made, as the callback is registered before the queue is ready for it.
        self.hotplug = threading.Lock()

    def do_interrupt(self, dice):
        if self.ending.wait(dice.uniform(10, 40)):
            return
        with self.calm:
            self.interruptions += 1
            if self.done["do_interrupt"] % 2:
                write(GLOBAL, 0)
                write(GLOBAL, 1)
            else:
                insist("rmmod", "iolat")
                load_iolat(f"max_memory_mb={dice.choice((0, 1, 256))}")
            self.interruptions += 1

    def do_settings(self, dice):
        name = dice.choice([name for name in garbage.SETTINGS
                            if name != "by_partition" or has(PARTITIONS)])
        values = (1,) if name == "reset" else (0, MS, 500 * MS) if "_ns" in name else (0, 1, 1)
        unless_away(dice.choice(self.victims).__setitem__, name, dice.choice(values))

    def do_stack(self, dice):
        with self.hotplug:
            below = [NullDisk(dice.choice((0, MS)), zeroed=False) for _ in range(2)]
        top = linear(raid(0, *below, metadata=False) if dice.random() < 0.5 else below[0])
        reads(top, 20, 128 << 10)

    def do_unplug(self, dice):
        reader = spawn("/boot/busybox", "dd", f"if={disks.nvme().node}", "of=/dev/null", "bs=64k",
                       "iflag=direct", stderr=subprocess.DEVNULL)
        time.sleep(dice.uniform(0.5, 2))
        write(f"{self.controller}/remove", 1)
        reader.wait()
        with self.hotplug:
            write("/sys/bus/pci/rescan", 1)
            disks.nvme()

    def do_scheduler(self, dice):
        """This freezes the queue."""
        self.switched.tune(scheduler=dice.choice(("none", "mq-deadline", "kyber", "bfq")),
                           iostats=dice.randrange(2))
        time.sleep(0.5)

    def do_cpu(self, dice):
        switch = f"/sys/devices/system/cpu/cpu{dice.randrange(1, 4)}/online"
        for online in (0, 1):
            # It is refused while a PCI device is being probed.
            with self.hotplug:
                insist("sh", "-c", f"echo {online} >{switch}")
            time.sleep(dice.random())

    def do_cgroup(self, dice):
        folder = cgroup(f"churn{dice.getrandbits(32)}")
        run("/boot/busybox", "sh", "-c", f"echo 0 >{folder}/cgroup.procs && exec /boot/busybox dd "
            f"if={dice.choice(self.unlimited).node} of=/dev/null iflag=direct bs=4k count=20")

    def do_limit(self, dice):
        """The cgroup is deleted while its limit still holds bios that nobody waits for."""
        wait_for(lambda: not re.search("nr_dying_subsys_io [1-9]",
                                       read(f"{self.limits}/cgroup.stat")),
                 "the last cgroup to be freed", 300)
        time.sleep(1)
        folder, disk = cgroup(f"limits/{dice.getrandbits(32)}"), dice.choice(self.limited)
        set_limits(folder, disk, dice.choice(("riops=5", "rbps=200000", "riops=100000")))
        run("/boot/busybox", "sh", "-c", f"echo 0 >{folder}/cgroup.procs && exec /boot/busybox dd "
            f"if={disk.node} of=/dev/null bs=16k count=4 skip={dice.randrange(1000)}")
        if dice.random() < 0.5:
            set_limits(folder, disk, "riops=max rbps=max")

    def do_suspend(self, dice):
        label = self.victims[-1].label
        dmsetup("suspend", label)
        time.sleep(dice.random())
        dmsetup("resume", label)
        time.sleep(2)

    def do_kprobes(self, dice):
        switch = dice.choice(("time_limits", "fsync")) if has(WAIT_PROBES) else "fsync"
        unless_away(write, f"{PARAMS}/{switch}", dice.randrange(2))
        time.sleep(dice.random())

    def do_reader(self, dice):
        disk = dice.choice(self.victims)
        files = (f"{disk.sys}/iolat/read_total_hist", f"{disk.sys}/iolat/stuck",
                 f"/sys/kernel/debug/iolat/{disk.name}/histograms")
        command = dice.choice((("iolat", "-wv", ".01"), ("iolat", "slow", "--follow"),
                               ("iolat", "--op", "fsync", ".01"),
                               ("iolat", "top", ".01"), ("iolat", "slow", "--stuck"),
                               ("iolat", "top", "--by", "process", ".01"),
                               *(("/boot/busybox", "cat", *[file] * 500) for file in files)))
        output, left = spawn(*command, stderr=subprocess.DEVNULL).stdout, dice.randrange(1, 2000)
        # A follower of outliers stays silent once the other moves have ended with high thresholds.
        while left and not self.ending.is_set():
            if select.select([output], [], [], 1)[0]:
                left -= len(os.read(output.fileno(), left)) or left

    def do_garbage(self, dice):
        link = unless_away(genl.Socket)
        for _ in range(10 if link else 0):
            disk = dice.choice(self.victims)
            for code in (garbage.send_message(dice, link, disk.name),
                         garbage.write_file(dice, disk)):
                assert code in {0} | garbage.REFUSALS | AWAY, code

    def do_check_growth(self, dice):
        key = dice.choice(self.victims + self.witnesses), dice.choice(OPS)
        now, last = unless_away(key[0].numbers, f"{key[1]}_stat"), self.latest.get(key)
        if now and last and now[0] == last[0]:
            assert all(a >= b for a, b in zip(now, last)), (key[0].name, key[1], last, now)
        self.latest[key] = now or last

    def do_check_counts(self, dice):
        disk, count = dice.choice(self.witnesses), dice.randrange(50)
        interruptions = self.interruptions
        before = unless_away(disk.counted)
        reads(disk, count)
        writes(disk, count, 8192)
        after = unless_away(disk.counted)
        if interruptions == self.interruptions and not interruptions % 2:
            equal(minus(after, before), {"read": (count, count * 4096), "flush": (0, 0),
                                         "write": (count, count * 8192), "discard": (0, 0)},
                  disk.name)
            self.done["exact counts"] += 1

    def do_move_counters(self, dice):
        """Under load, a changing cap gives an op per-CPU counters and takes them away."""
        def holds():
            return bool(disk.memory()["percpu_bytes"])

        # The readers leave little CPU time for the other moves, so they come seldom.
        if self.done["exact moves"] and self.ending.wait(dice.uniform(150, 250)):
            return
        disk, moved = self.moved, True
        with self.calm:
            disk["by_cgroup"] = 1
            before, counts = disk.diskstats()["read"][0], [disk["read_count"]]
            with two_readers(disk):
                for cap in (256, 0):
                    write(f"{PARAMS}/max_memory_mb", cap)
                    end, least = time.monotonic() + 30, time.monotonic() + 3 * dice.random()
                    while time.monotonic() < (least if holds() == bool(cap) else end):
                        counts.append(disk["read_count"])
                        time.sleep(0.2)
                    moved &= holds() == bool(cap)
            write(f"{PARAMS}/max_memory_mb", 256)
            counts.append(disk["read_count"])
        equal(counts, sorted(counts), "counts that only grow")
        equal(counts[-1] - counts[0], disk.diskstats()["read"][0] - before)
        self.done["exact moves"] += moved

    def repeat(self, name):
        dice = random.Random(f"{SEED} {name}")
        try:
            while not self.ending.wait(0.05):
                with scope():
                    getattr(self, name)(dice)
                self.done[name] += 1
        except BaseException as error:
            print(f"{name}: {error!r}", flush=True)
            self.failures.append(error)

    def run(self):
        moves = [name for name in dir(self) if name.startswith("do_")]
        threads = [threading.Thread(target=self.repeat, args=(name,), daemon=True)
                   for name in moves]
        end, report = time.monotonic() + SOAK_SECONDS, time.monotonic()
        for thread in threads:
            thread.start()
        while not self.failures and (time.monotonic() < end or not all(
                self.done[name] for name in (*moves, "exact counts", "exact moves"))):
            time.sleep(1)
            if time.monotonic() > report:
                print(dict(self.done), flush=True)
                report += 60
        self.ending.set()
        for thread in threads:
            thread.join()
        print(f"seed {SEED}: {dict(sorted(self.done.items()))}", flush=True)
        if self.failures:
            raise self.failures[0]


@scenario(("debug",), cpus=4)
def everything_at_once():
    for name in ("kyber-iosched", "bfq"):
        modprobe(name)
    write(f"{CGROUPS}/cgroup.subtree_control", "+io")
    torture = Torture()
    load = Fio(torture.switched, *({"filename": disk.node} for disk in torture.victims),
               rw="randrw", bsrange="4k-64k", iodepth=4, fsync=16, size="16M", rate_iops=10,
               time_based=1, runtime=10**6)
    wait_for(lambda: all(disk["write_count"] for disk in torture.victims), "fio to start", 150)
    torture.run()
    load.stop()
    wait_for(lambda: not pending_bios(), "the table to be empty")
