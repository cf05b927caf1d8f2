# SPDX-License-Identifier: GPL-2.0
"""The cgroups and processes in a recording, read as docs/recording-format.md describes them."""

import sqlite3
import sys
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "recordings"))
from sections import MAX, SUM, decode  # noqa: E402

COVER, CGROUP_DISK, CGROUP, PROCESSES = 7, 8, 9, 11
FIGURES = ("read_bytes", "dirtied_bytes", "write_bytes", "reads", "writes", "admit_ns",
           "limited_ns", "limited_count", "cancelled_bytes", "discards", "discard_bytes")
LACKS = ("processes", "exits", "io_stat", "waits")


def query(file, sql):
    with closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as db:
        return db.execute(sql).fetchall()


def host_samples(file):
    return [data for data, in query(
        file, "SELECT data FROM sample WHERE level = 0 AND device = 0 ORDER BY start_ns")]


class Census:
    """The sums over all intervals. Each entry is a Counter of the figures that are not 0."""

    def __init__(self, file):
        disks = dict(query(file, "SELECT id, name FROM device"))
        self.on_disks = defaultdict(Counter)  # by cgroup and disk
        self.cgroups = defaultdict(Counter)
        self.processes = defaultdict(Counter)  # by pid, ppid, uid, cgroup, parent and name
        self.lacks = set()
        self.spans = []  # for each interval, the time that its processes cover
        for sample in map(decode, host_samples(file)):
            cover = sample.get((COVER, 0, 0, 0, b""), {})
            self.spans.append(cover.get(4 * 2 + SUM, 0))
            self.lacks |= {lack for n, lack in enumerate(LACKS) if 4 * n + MAX in cover}
            for (kind, *numbers, text), fields in sample.items():
                name = text.decode(errors="surrogateescape")
                figures = {figure: fields[4 * n + SUM] for n, figure in enumerate(FIGURES)
                           if 4 * n + SUM in fields}
                if kind == CGROUP_DISK:
                    self.on_disks[name, disks[numbers[0]]].update(figures)
                elif kind == CGROUP:
                    self.cgroups[name].update(figures)
                elif kind == PROCESSES:
                    # A role is left out.
                    name = name.partition("\n")[2] if name.startswith(":") else name
                    key = (*numbers[:2], numbers[2] >> 16, *name.split("\n", 2))
                    self.processes[key].update(figures)

    def of_pid(self, pid):
        return sum((each for key, each in self.processes.items() if key[0] == pid), Counter())

    def named(self, comm):
        return {key: each for key, each in self.processes.items() if key[-1] == comm}
