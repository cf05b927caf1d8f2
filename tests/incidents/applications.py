# SPDX-License-Identifier: GPL-2.0
"""
The databases and the jobs beside them. A database is sent transactions at random times, and each is
timed from when it was due. It starts with a cold cache, so that most transactions also read.
"""

import mmap
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from glob import glob

from guest.jobs import Job, forget
from guest.registry import defer
from guest.system import NOBODY, read, run, spawn, wait_for

BUILD = "/iolat/build/incidents"
POSTGRES = max(glob("/usr/lib/postgresql/*/bin"), default="/usr/lib/postgresql/15/bin")
ACCOUNTS = 400000
# This is pgbench's simple-update in one statement, as round trips are slow under emulation.
PAYMENT = f"""
\\set aid random(1, {ACCOUNTS})
with paid as (update pgbench_accounts set abalance = abalance + 1 where aid = :aid returning aid)
insert into pgbench_history (aid, mtime) select aid, now() from paid;
"""
# This first reads a dozen other rows.
STATEMENT = "".join(f"\\set a{i} random(1, {ACCOUNTS})\n" for i in range(12)) + f"""
select sum(abalance) from pgbench_accounts where aid in ({", ".join(f":a{i}" for i in range(12))});
{PAYMENT}"""


def stream(path):
    """Read a file over and over, with readahead."""
    source, sink = os.open(path, os.O_RDONLY), os.open("/dev/null", os.O_WRONLY)
    while True:
        os.lseek(source, 0, os.SEEK_SET)
        while os.sendfile(sink, source, None, 1 << 20):
            pass
        forget(path)


def scan(path, kilobytes, pause):
    """Read a file at random, one direct I/O at a time."""
    source, buffer = os.open(path, os.O_RDONLY | os.O_DIRECT), mmap.mmap(-1, kilobytes << 10)
    blocks = os.path.getsize(path) // len(buffer)
    while True:
        os.preadv(source, [buffer], random.randrange(blocks) * len(buffer))
        time.sleep(pause * random.uniform(0.5, 1.5))


class SQLite:
    service = "shop"

    def __init__(self, dice, journal=None):
        self.journal = journal or dice.choice(("wal", "wal", "delete", "truncate"))
        self.title = f"SQLite (journal_mode={self.journal})"
        self.rate = dice.uniform(15, 30) if self.journal == "wal" else dice.uniform(10, 16)
        shutil.copy(f"{BUILD}/shop.db", "/mnt")

    def start(self):
        self.job = Job("shop", self.serve)

    def serve(self):
        db = sqlite3.connect("/mnt/shop.db")
        db.executescript(f"pragma journal_mode={self.journal}; pragma synchronous=full;"
                         "pragma wal_autocheckpoint=8")
        log, due = open("/tmp/felt", "w", buffering=1), time.time()
        while True:
            due += random.expovariate(self.rate)
            time.sleep(max(0, due - time.time()))
            with db:
                db.execute("update accounts set balance = balance + 1 where id = ?",
                           (random.randrange(ACCOUNTS),))
            print(due, time.time() - due, file=log)

    def stop(self):
        """Returns when each transaction was due, and how long it took."""
        self.job.stop()
        return [tuple(map(float, line.split())) for line in read("/tmp/felt").splitlines()]


class PostgreSQL:
    service = "postgresql"
    title = "PostgreSQL"
    CLIENT = ("-h/tmp", "-Upostgres")

    def __init__(self, dice, transaction=PAYMENT, **settings):
        self.rate, self.clients = dice.randint(14, 22), dice.choice((2, 4, 8))
        self.settings = {"listen_addresses": "", "unix_socket_directories": "/tmp", "jit": "off",
                         "dynamic_shared_memory_type": "sysv", "max_connections": 20,
                         "min_wal_size": "16MB", "max_wal_size": "1GB", **settings}
        with open("/tmp/payment", "w") as script:
            script.write(transaction)
        run("tar", "xf", f"{BUILD}/pg.tar", "-C", "/mnt", "--numeric-owner")

    def sql(self, statement):
        run(f"{POSTGRES}/psql", *self.CLIENT, "-Xc", statement)

    def start(self):
        with open("/tmp/postgres.log", "w") as log:
            server = spawn(f"{POSTGRES}/postgres", "-D/mnt/pg",
                           *(f"-c{name}={value}" for name, value in self.settings.items()),
                           stderr=log, **NOBODY)
        defer(server.wait)
        defer(server.send_signal, signal.SIGQUIT)
        wait_for(lambda: "ready to accept" in read(log.name) or server.poll(), "PostgreSQL", 10000)
        assert not server.poll(), read(log.name)
        # pgbench writes the end of its log only if it ends well, which SIGALRM makes it do.
        self.bench = spawn(f"{POSTGRES}/pgbench", *self.CLIENT, "-nf/tmp/payment", "-Mprepared",
                           f"-c{self.clients}", f"-R{self.rate}", "-l", "--log-prefix=/tmp/felt",
                           "-T100000", "postgres", stderr=subprocess.STDOUT)
        wait_for(lambda: glob("/tmp/felt.*") or self.bench.poll(), "pgbench", 10000)
        assert not self.bench.poll(), self.bench.stdout.read()

    def stop(self):
        self.bench.send_signal(signal.SIGALRM)
        assert self.bench.wait() == 0, self.bench.stdout.read()
        path, = glob("/tmp/felt.*")
        rows = [[int(word) for word in line.split()] for line in read(path).splitlines()]
        os.unlink(path)
        return [(s + (us - took) / 1e6, took / 1e6) for _, _, took, _, s, us, _ in rows]
