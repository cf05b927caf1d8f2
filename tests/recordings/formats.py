# SPDX-License-Identifier: GPL-2.0
"""Recordings from earlier and later releases, the migration, and checksums."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing

from common import START, WORK, attempt, copy_tool, counts, fails, generate, iolat, reports
from damage import at, by_second, leaves, zero
from host.checks import check
from host.machine import TOP
from replays import HERE, edit
from sections import HIST, MARK, MAX, MEAN, SUM, decode, encode

FORMAT_1 = HERE / "format-1.db"
IS_FORMAT_1 = f"substr(data, 1, 2) != x'{MARK.hex()}'"
THRESHOLDS = " ".join(["500000000"] * 41)
NEWER = "a later version of iolat"


def query(name, sql, *values):
    with closing(sqlite3.connect(WORK / name)) as db:
        return db.execute(sql, values).fetchall()


def copy_of_format_1(name):
    """Returns the generator's flags for appending to the copy."""
    for side in WORK.glob(f"{name}-*"):
        side.unlink()
    shutil.copyfile(FORMAT_1, WORK / name)
    (end, host), = query(name, "SELECT max(end_ns), host FROM interval, device")
    return "-s", end // 10**9 + 2, "-h", host


def record(*args):
    return subprocess.run([TOP / "build/generate", *map(str, args)], cwd=WORK, text=True,
                          capture_output=True)


def total(*args):
    return sum(counts(*args).values())


@check
def a_read_only_file_of_each_format_opens_and_is_not_changed():
    for sample in FORMAT_1, HERE / "format-2.db":
        with tempfile.TemporaryDirectory() as folder:
            tool, copy = copy_tool(folder), shutil.copy(sample, folder)
            os.chmod(copy, 0o444)
            os.chmod(folder, 0o555)
            assert subprocess.check_output([tool, "-jf", copy], user=os.getuid() or 65534,
                                           text=True) == iolat("-jf", copy) != ""
            assert sorted(os.listdir(folder)) == [sample.name, "iolat", "iolat-analyze"]
            with open(copy, "rb") as file:
                assert file.read() == sample.read_bytes()
            os.chmod(folder, 0o755)


@check
def a_later_format_is_refused_and_left_alone():
    generate("next.db", 2, 2)
    edit("next.db", "PRAGMA user_version = 3")
    before, why = (WORK / "next.db").read_bytes(), "is of format 3, newer than this tool's 2"
    fails(1, why, "-f", "next.db")
    result = record("next.db", 2, 2)
    assert result.returncode == 1 and why in result.stderr, result
    assert (WORK / "next.db").read_bytes() == before


@check
def a_format_1_file_is_appended_to_and_not_rewritten():
    flags = copy_of_format_1("mixed.db")
    before = query("mixed.db", "SELECT rowid, data FROM sample")
    added = generate("mixed.db", 70, 2, *flags)
    assert query("mixed.db", "PRAGMA user_version") == [(2,)]
    assert query("mixed.db", f"SELECT rowid, data FROM sample WHERE {IS_FORMAT_1}") == before
    assert total("-f", "mixed.db") == total("-f", FORMAT_1) + added

    # Ageing leaves only what was merged from format 1 samples into format 2 ones.
    commands = ("-Hp", "vg0-data"), ("top", "-Hp"), ("top", "-Hp", "--by", "offset")
    generate("mixed.db", 200, 2, flags[0], flags[1] + 70, *flags[2:], "-k", 60)
    assert not query("mixed.db", f"SELECT 1 FROM sample WHERE level = 0 AND {IS_FORMAT_1}")
    for command in commands:
        assert (iolat(*command, "-f", "mixed.db", "--to", f"@{flags[1] - 1}")
                == iolat(*command, "-f", FORMAT_1) != ""), command


@check
def the_migration_survives_a_kill_or_a_full_disk_at_every_write():
    released = old_part(FORMAT_1, copy_of_format_1("cut.db")[1])
    for fault, status in (("-K", -9), ("-F", 1)):
        formats = set()
        for write in range(1, 200):
            flags = copy_of_format_1("cut.db")
            result = record("cut.db", 2, 2, *flags, fault, write)
            if fault == "-F" and result.returncode:
                assert "the disk is full" in result.stderr, result
            if not result.returncode:
                break
            assert result.returncode == status, result
            # The recorder is the first to open one copy after the fault, and a reader the other.
            for path in WORK.glob("again.db*"):
                path.unlink()
            for path in WORK.glob("cut.db*"):
                shutil.copy(path, WORK / path.name.replace("cut", "again"))
            assert not record("again.db", 2, 2, flags[0], flags[1] + 10, *flags[2:]).returncode
            assert query("again.db", "PRAGMA integrity_check") == [("ok",)]
            for name in ("cut.db", "again.db"):
                assert old_part(name, flags[1]) == released, (fault, write)
            formats.add(query("cut.db", "PRAGMA user_version")[0][0])
        assert formats == {1, 2} and not result.returncode, (fault, formats)


def old_part(name, end):
    result = subprocess.run([TOP / "build/iolat", "-jf", name, "--to", f"@{end - 1}"], cwd=WORK,
                            text=True, capture_output=True)
    assert (result.returncode, result.stderr) == (0, ""), result
    return json.loads(result.stdout)["devices"]


@check
def one_flipped_bit_in_a_sample_is_noticed():
    generate("unflipped.db", 20, 2)
    good, _ = by_second("unflipped.db")
    content = (WORK / "unflipped.db").read_bytes()
    # The host's samples are all alike, so their place in the file could not be told.
    rows = query("unflipped.db", "SELECT start_ns, data FROM sample WHERE device != 0")
    choose = random.Random(1)
    for _ in range(60):
        start, data = choose.choice(rows)
        flipped = bytearray(content)
        flipped[content.rindex(data) + choose.randrange(len(data))] ^= 1 << choose.randrange(8)
        (WORK / "flipped.db").write_bytes(flipped)
        second = start // 10**9 - START
        assert by_second("flipped.db") == (
            {each: line for each, line in good.items() if each != second}, {second})

    # Nor does a sample pass for another disk's, or for that of a longer interval.
    for table, change in (("sample", "device = 3 WHERE device = 1 AND"),
                          ("interval", "span_ns = span_ns + 1 WHERE")):
        shutil.copy(WORK / "unflipped.db", WORK / "flipped.db")
        edit("flipped.db", "CREATE TEMP TABLE more AS SELECT * FROM device WHERE id = 1",
             "UPDATE more SET id = 3", "INSERT INTO device SELECT * FROM more",
             f"UPDATE {table} SET {change} start_ns = {at(5)}")
        assert by_second("flipped.db")[1] == {5}


def later_sections(second):
    """What a later release might add: a phase, fields, an op, a breakdown and a new type."""
    return {(1, 0, 0, 0, b""): {4 * 30 + HIST: (7, {second: 1, 900: 2}), 4 * 31 + SUM: 3},
            (0, 0, 0, 0, b""): {4 * 30 + MEAN: (5, 2), 4 * 30 + MAX: second + 1},
            (1, 40, 0, 0, b""): {SUM: 5},
            (2, 60, 0, 0, b"dd"): {SUM: 1},
            (9, 2**63, 1, 2, b"\xff"): {SUM: 2}}


def from_a_later_release(name):
    """Make a recording of one minute, which is not merged yet."""
    generate(name, 60, 2)
    with closing(sqlite3.connect(WORK / name)) as db, db:
        for start, data in db.execute(
                "SELECT start_ns, data FROM sample WHERE device = 1").fetchall():
            sample = decode(data)
            assert encode(sample, 1, 10**9) == data
            for key, fields in later_sections(start // 10**9 - START).items():
                sample.setdefault(key, {}).update(fields)
            db.execute("UPDATE sample SET data = ? WHERE start_ns = ? AND device = 1",
                       (encode(sample, 1, 10**9), start))
    edit(name, f"UPDATE device SET phases = phases | (1 << 29), thresholds_ns = '{THRESHOLDS}'",
         "INSERT INTO outlier SELECT * FROM outlier", "UPDATE outlier SET op = 40 WHERE rowid = 3",
         "UPDATE outlier SET ring = 40 WHERE rowid = 4")


def has_the_later_minute(name):
    (data,), = query(name, f"SELECT data FROM sample WHERE (level, start_ns, device) = "
                     f"(1, {at(0)}, 1)")
    merged = {(1, 0, 0, 0, b""): {4 * 30 + HIST: (420, dict.fromkeys(range(60), 1) | {900: 120}),
                                  4 * 31 + SUM: 180},
              (0, 0, 0, 0, b""): {4 * 30 + MEAN: (5, 120), 4 * 30 + MAX: 60},
              (1, 40, 0, 0, b""): {SUM: 300},
              (2, 60, 0, 0, b"dd"): {SUM: 60},
              (9, 2**63, 1, 2, b"\xff"): {SUM: 120}}
    return all(fields.items() <= decode(data)[key].items() for key, fields in merged.items())


@check
def what_a_later_release_adds_is_skipped_and_said():
    generate("today.db", 60, 2)
    from_a_later_release("newer.db")
    for command in (("-j",), ("-j", "7"), ("slow", "-j"), ("heatmap",)):
        today, later = (attempt(*command, "-f", name) for name in ("today.db", "newer.db"))
        assert (later.returncode, later.stdout) == (0, today.stdout), command
        assert later.stderr.count(NEWER) == 1 and "damaged" not in later.stderr, later.stderr
        assert NEWER not in today.stderr


@check
def what_a_later_release_adds_survives_ageing_and_a_rebuild():
    from_a_later_release("carried.db")
    generate("carried.db", 100, 2, "-s", START + 60)

    zero("carried.db", leaves("carried.db", "sample")[-1], 3)
    generate("carried.db", 100, 2, "-s", START + 160)
    assert (WORK / "carried.db.1").exists() and has_the_later_minute("carried.db")
    assert query("carried.db", "SELECT thresholds_ns FROM device WHERE id = 1") == [(THRESHOLDS,)]
    assert query("carried.db", "SELECT count(*) FROM outlier WHERE op = 40") == [(1,)]

    generate("carried.db", 100, 2, "-s", START + 260, "-k", 100)
    assert not query("carried.db", f"SELECT 1 FROM sample WHERE level = 0 AND start_ns = {at(0)}")
    assert has_the_later_minute("carried.db")


@check
def an_idle_disk_is_told_from_an_unknown_one():
    """The last 50 disks are idle, and no disk's I/O in flight is known in second 70."""
    generate("idle.db", 200, 2, "-i", 50, "-u", 70)
    for interval, known in (("60", [0, None, 0, 0]), ("1", [0] * 70 + [None] + [0] * 129)):
        disks = [each["devices"][0] for each in reports("-f", "idle.db", "nvme9n1", interval)]
        assert [disk["inflight"] for disk in disks] == [disk["stuck"] for disk in disks] == known
    assert len(counts("-f", "idle.db")) == 2
    (rows, size), = query("idle.db", "SELECT count(*), max(length(data)) FROM sample "
                          "WHERE level = 0 AND device NOT IN (1, 2)")
    assert rows == 200 and size < 40, (rows, size)
