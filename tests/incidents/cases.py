# SPDX-License-Identifier: GPL-2.0
"""What happens to the database. The guest runs this file, with names such as slow-disk-1."""

import sys
import time
import traceback

from applications import BUILD, STATEMENT, PostgreSQL, SQLite, scan, stream
from guest import disks, nfs, registry
from guest.jobs import Job
from guest.stacks import Mapped, dmsetup
from guest.system import MS, change, inside, load_iolat, read, run, set_limits, unload_iolat, write
from server import ARCHIVE, HEALTHY, MB, VOLUME_SECTORS, Server

CASES = {}
OWN_CGROUPS = ("systemd", "pods")
ANY_CGROUPS = (*OWN_CGROUPS, "root", "shared")
ANY_STACK = ("plain", "lvm", "crypt", "raid1")
ANY_FILESYSTEM = ("ext4", "xfs", "btrfs")


def case(function):
    CASES[function.__name__.replace("_", "-")] = function
    return function


def dump(server, name, megabytes):
    server.run(name, "dd", "if=/dev/zero", "of=/mnt/dump", "bs=1M", f"count={megabytes}",
               "conv=fsync")


@case
def buffered_writer(server):
    server.build(stack=ANY_STACK, layout=ANY_CGROUPS)
    server.speed["bytes_per_s"] = server.between(8, 25) * MB
    server.named("logship", "dd")
    server.start()
    megabytes = int(server.between(40, 140))
    with server.event():
        dump(server, "logship", megabytes)
    # Commits wait both in the queue and for the journal.
    server.finish(("neighbour", "logship", "*"), f"dd writes {megabytes} MB and syncs it")


@case
def checkpoint(server):
    server.build(PostgreSQL, checkpoint_flush_after=server.dice.choice((0, 32)))
    iops, step = int(server.between(250, 800)), server.dice.choice((2, 3))

    def dirty_pages():
        server.database.sql("update pgbench_accounts set abalance = 1 where ctid = any(array("
                            f"select format('(%s,1)', generate_series(0, 6500, {step}))::tid))")
        server.speed["iops"] = iops
        server.heal()

    server.start(dirty_pages)
    with server.event():
        server.database.sql("checkpoint")
    server.finish(("overload", "*" if server.layout == "root" else "postgres", "queueing"),
                  f"PostgreSQL's own CHECKPOINT fills a volume of {iops} IOPS")


@case
def short_copies(server):
    server.build(layout=OWN_CGROUPS)
    server.speed["bytes_per_s"] = server.between(8, 20) * MB
    copies, megabytes = server.dice.randint(20, 40), server.dice.randint(2, 4)
    with open("/tmp/report", "wb") as file:
        file.write(b"x" * megabytes * MB)
    cp, sync = server.named("cp", "cp"), server.named("sync", "sync")
    server.start()
    with server.event(), inside(server.cgroup("cron")):
        run("sh", "-ec", "".join(f"{cp} /tmp/report /mnt/copy{i}; {sync} /mnt/copy{i}\n"
                                 for i in range(copies)))
    server.finish(("neighbour", "cron", "*"),
                  f"A script runs {copies} cp and sync of {megabytes} MB")


@case
def reading_backup(server):
    server.build(layout=ANY_CGROUPS)
    readahead = server.dice.choice((128, 512, 2048))
    server.start()
    server.volume.tune(read_ahead_kb=readahead)
    with server.event():
        backup = server.job("backup", stream, ARCHIVE)
        server.wait(8, 14)
        backup.stop()
    server.finish(("neighbour", "backup", "queueing"),
                  f"A backup reads with {readahead} KiB of readahead")


@case
def batch_jobs(server):
    server.build(layout=OWN_CGROUPS)
    server.start()
    jobs, readers = server.dice.randint(3, 6), server.dice.randint(2, 8)
    with server.event():
        for i in range(jobs):
            with inside(server.make_cgroup(f"batch.slice/run-{4100 + 7 * i}.scope")):
                running = [Job(f"step{i}", scan, ARCHIVE, 128, 0) for _ in range(readers)]
            server.wait(2, 4)
            for job in running:
                job.stop()
    server.finish(("neighbour", "batch.slice", "queueing"),
                  f"{jobs} jobs of {readers} readers run in turn, each in a cgroup of batch.slice")


def slow_down(server, drive, factor):
    drive.set(latency_ns=server.speed["latency_ns"] * factor)


@case
def slow_disk(server, bystander=False):
    server.build(layout=ANY_CGROUPS)
    server.start()
    factor = server.between(4, 30)
    story = f"The drive takes {factor:.0f} times as long"
    if bystander:
        kilobytes = server.dice.choice((4, 16))
        server.job("indexer", scan, ARCHIVE, kilobytes, server.between(0.01, 0.05))
        server.wait(0.2, 2)
        story = f"A light reader starts just before, and goes on harmlessly afterwards. {story}"
    with server.event():
        slow_down(server, server.drive, factor)
        server.wait()
    server.finish(("device", "drive0", "service_time"), story)


@case
def bystander(server):
    slow_disk(server, bystander=True)


@case
def slow_decline(server):
    server.build()
    server.start()
    factor, seconds = server.between(6, 20), server.dice.randint(20, 35)
    with server.event():
        for second in range(1, seconds + 1):
            slow_down(server, server.drive, factor ** (second / seconds))
            time.sleep(1)
    server.finish(("device", "drive0", "service_time"),
                  f"The drive slows step by step until it takes {factor:.0f} times as long")


@case
def slow_tail(server):
    server.build()
    server.start()
    permille, ms = server.dice.randint(10, 40), server.between(25, 150)
    with server.event():
        server.drive.set(tail_ns=ms * MS, tail_permille=permille)
        server.wait(15, 22)
    server.finish(("device", "drive0", "tail"), f"{permille / 10}% of the I/Os take {ms:.0f} ms")


@case
def iops_cap(server):
    server.build()
    server.start()
    share = server.dice.uniform(0.5, 0.85)
    with server.event():
        server.drive.set(iops=server.usual["ios"] * share)
        server.wait(10, 18)
    server.finish(("device", "drive0", "iops_ceiling"),
                  f"The drive is capped at {share:.0%} of its usual {server.usual['ios']:.0f} IOPS")


@case
def throughput_cap(server):
    server.build()
    server.start(lambda: server.job("replica", scan, ARCHIVE, 64, server.between(0.02, 0.05)))
    share = server.dice.uniform(0.3, 0.7)
    with server.event():
        server.drive.set(bytes_per_s=server.usual["bytes"] * share)
        server.wait(10, 18)
    server.finish(("device", "drive0", "throughput_ceiling"),
                  f"With a steady reader all along, the drive is capped at {share:.0%} of its "
                  f"usual {server.usual['bytes'] / MB:.1f} MB/s")


@case
def slow_flush(server):
    server.build()
    server.start()
    ms = server.between(6, 50)
    with server.event():
        server.drive.set(flush_ns=ms * MS)
        server.wait()
    server.finish(("device", "drive0", "flush"), f"Cache flushes take {ms:.0f} ms")


@case
def fstrim(server):
    server.build()
    server.named("fstrim", "fstrim")
    server.start()
    ms = server.between(15, 60)
    server.drive.set(discard_ns_per_mb=ms * MS)
    with server.event():
        server.run("fstrim", "fstrim", "/mnt")
    # Both the job and the drive are to blame.
    server.finish(("*", "*", "discard"), f"fstrim runs, and the drive blocks {ms:.0f} ms for a MB")


@case
def snapshot(server):
    server.build(stack=("lvm",))
    volume, kilobytes = server.volume, server.dice.choice((16, 32, 64))

    def load(table):
        dmsetup("load", volume.label, "--table", table)
        dmsetup("resume", volume.label)

    server.start()
    with server.event():
        # These are the devices and the steps of "lvcreate --snapshot".
        real = Mapped(f"linear {server.drive.node} 0", "vg0-data-real", sectors=VOLUME_SECTORS)
        cow = Mapped(f"linear {server.drive.node} {VOLUME_SECTORS}", "vg0-snap-cow",
                     sectors=60 * MB // 512)
        run("dd", "if=/dev/zero", f"of={cow.node}", "bs=64k", "count=1", "oflag=direct")
        dmsetup("suspend", volume.label)
        snap = Mapped(f"snapshot {real.node} {cow.node} P {2 * kilobytes}", "vg0-snap",
                      sectors=VOLUME_SECTORS)
        load(f"0 {VOLUME_SECTORS} snapshot-origin {real.node}")
        server.wait(12, 18)
        snap.remove()
        load(volume.table)
    # Both the snapshot and the load that it adds are to blame.
    server.finish(("*", "*", "copy_on_write"),
                  f"The volume has a snapshot of {kilobytes} KiB chunks")


@case
def priority_inversion(server):
    server.build(SQLite, filesystem=("ext4",), layout=OWN_CGROUPS, journal="delete")
    rate = server.between(1, 5)
    set_limits(server.cgroup("backup"), server.volume, f"wbps={int(rate * MB)}")
    server.named("backup", "dd")
    server.start()
    with server.event():
        dump(server, "backup", int(rate * server.dice.uniform(6, 12)))
    # The limit and the journal are both the way of the harm.
    server.finish(("limit", "backup", "*"),
                  f"The journal waits for a dump that io.max holds to {rate:.1f} MB/s")


@case
def limit_set_midway(server):
    server.build(layout=OWN_CGROUPS)
    server.start()
    iops = max(2, int(server.usual["reads"] * server.dice.uniform(0.4, 0.9)))
    with server.event():
        set_limits(server.home, server.volume, f"riops={iops}")
        server.wait()
        set_limits(server.home, server.volume, "riops=max")
    server.finish(("limit", server.database.service, "*"),
                  f"io.max holds the database to {iops} of its {server.usual['reads']:.0f} reads/s")


@case
def slow_member(server):
    server.build(stack=("raid1", "raid1", "raid0"))
    server.start()
    member, factor = server.dice.choice(server.drives), server.between(5, 30)
    with server.event():
        slow_down(server, member, factor)
        server.wait()
    server.finish(("member", member.name, "service_time"),
                  f"One member takes {factor:.0f} times as long")


@case
def suspended_volume(server):
    server.build(stack=("lvm", "crypt", "raid1"))
    server.start()
    with server.event():
        dmsetup("suspend", "--nolockfs", server.volume.label)
        server.wait(2, 9)
        dmsetup("resume", server.volume.label)
    server.finish(("outage", server.volume.label, "*"), "The volume is suspended")


@case
def frozen_filesystem(server):
    server.build(PostgreSQL, filesystem=ANY_FILESYSTEM)
    server.start()
    with server.event():
        run("fsfreeze", "-f", "/mnt")
        server.wait(3, 9)
        run("fsfreeze", "-u", "/mnt")
    server.finish(("filesystem", "/mnt", "frozen"), "The filesystem is frozen")


@case
def lost_cache(server):
    server.build(PostgreSQL, filesystem=ANY_FILESYSTEM, layout=OWN_CGROUPS, transaction=STATEMENT,
                 shared_buffers="2MB")
    server.speed["latency_ns"] = server.between(0.8, 4) * MS
    server.start(warm=True)
    megabytes = server.dice.randint(28, 44)
    with server.event():
        write(f"{server.home}/memory.max", megabytes * MB)
        server.wait(15, 22)
    server.finish(("cache", "postgresql", "cache_miss"), f"memory.max is lowered to {megabytes} MB")


@case
def dirty_limit(server):
    server.build(PostgreSQL, filesystem=ANY_FILESYSTEM, layout=OWN_CGROUPS, shared_buffers="1MB",
                 synchronous_commit="off")
    server.speed["bytes_per_s"] = server.between(3, 8) * MB
    change("/proc/sys/vm/dirty_ratio", read("/proc/sys/vm/dirty_ratio"))
    write("/proc/sys/vm/dirty_bytes", 48 * MB)
    server.named("logship", "dd")
    server.start(warm=True)
    megabytes = server.dice.randint(100, 140)
    with server.event():
        dump(server, "logship", megabytes)
    # Backends wait both at the limit and for the log.
    server.finish(("neighbour", "logship", "*"),
                  f"dd writes {megabytes} MB, and only 48 MB may be dirty")


def nfs_suffers(server, *netem):
    server.build(PostgreSQL, stack=("plain",), filesystem=("nfs",))
    server.start(warm=True)
    with server.event(), nfs.network(*netem):
        server.wait()
    # TCP has backed off, and can take as long again to resume.
    server.wait(15, 16)
    server.finish(("remote", "/mnt", "*"), f"The network to the server has {' '.join(netem)}")


@case
def slow_nfs(server):
    nfs_suffers(server, "delay", f"{server.between(5, 60):.0f}ms")


@case
def dead_nfs(server):
    nfs_suffers(server, "loss", "100%")


@case
def compile_beside(server):
    server.build(PostgreSQL, filesystem=ANY_FILESYSTEM)
    with open("/mnt/unit.c", "w") as source:
        source.write("#include <stdio.h>\nint main(void) { return puts(__TIME__); }\n")
    build = ["nice", "sh", "-ec", "for i in $(seq $0); do gcc -pipe -O2 -o /mnt/$i /mnt/unit.c; "
             "sleep 0.3; done"]
    run(*build, 1)
    server.start()
    with server.event(), inside(server.cgroup("build")):
        run(*build, 25)
    server.finish(HEALTHY, "gcc compiles and links 25 programs on the same filesystem")


@case
def ordinary_pgbench(server):
    server.build(PostgreSQL, stack=ANY_STACK, checkpoint_timeout="30s", autovacuum_naptime="15s",
                 autovacuum_vacuum_insert_threshold=200)
    server.start()
    with server.event():
        server.wait(20, 30)
    server.finish(HEALTHY, "pgbench goes on through spread checkpoints and autovacuum")


@case
def harmless_backup(server):
    server.build(stack=ANY_STACK, layout=ANY_CGROUPS)
    server.start()
    with server.event():
        backup = server.job("backup", scan, ARCHIVE, 32, server.between(0.008, 0.03))
        server.wait(12, 18)
        backup.stop()
    server.finish(HEALTHY, "A backup reads 32 KiB at a time, with pauses")


@case
def capped_backup(server):
    server.build(layout=OWN_CGROUPS)
    kilobytes = int(server.between(200, 800))
    set_limits(server.cgroup("backup"), server.volume, f"rbps={kilobytes << 10}")
    server.start()
    with server.event():
        backup = server.job("backup", scan, ARCHIVE, 32, 0)
        server.wait(12, 18)
        backup.stop()
    server.finish(HEALTHY, f"A backup is held to {kilobytes} KiB/s by its own io.max")


@case
def unpack_alone(server):
    server.build(layout=ANY_CGROUPS, drives=2)
    disks.mount_new(server.drives[1], "/srv")
    server.speed["bytes_per_s"] = server.between(10, 25) * MB
    server.named("deploy", "tar")
    server.named("sync", "sync")
    run("dd", f"if={BUILD}/pg.tar", "of=/dev/null", "bs=1M")
    server.start()
    with server.event():
        server.run("deploy", "tar", "xf", f"{BUILD}/pg.tar", "-C", "/srv", "--numeric-owner")
        with inside(server.cgroup("deploy")):
            run(server.named("sync", "sync"), "-f", "/srv")
        server.wait(4, 6)
    server.finish(HEALTHY, "A deploy unpacks 95 MB on a second drive, which nobody waits for")


def main(names):
    failed = []
    write("/proc/sys/kernel/hostname", "db1")
    run("modprobe", "-a", "dm_mod", "dm_snapshot")
    for name in names:
        try:
            with registry.cleanups:
                load_iolat()
                registry.defer(unload_iolat)
                CASES[name.rpartition("-")[0]](Server(name))
        except Exception:
            traceback.print_exc()
            failed.append(name)
    sys.exit(f"not recorded: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
