# SPDX-License-Identifier: GPL-2.0
"""Damage costs only the intervals that it touches, and is named."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime, timezone

from common import START, WORK, attempt, counts, generate, hours, reports
from host.checks import check
from host.machine import TOP
from replays import edit

PAGE, BLOCK = 16384, 4096


def at(second):
    return (START + second) * 10**9


def named(stderr):
    """The seconds that the notes call damaged."""
    def second(text, otherwise):
        if text.startswith("the "):
            return otherwise
        moment = datetime.fromisoformat(text[:19]).replace(tzinfo=timezone.utc)
        return int(moment.timestamp()) - START

    return {each for begin, end in re.findall("is damaged from (.*) to (.*);", stderr)
            for each in range(second(begin, 0), second(end, 10000))}


def by_second(name):
    """Returns the line of each second, and the seconds that are named as damaged."""
    result = subprocess.run([TOP / "build/iolat", "-HpT", "u", "--sum", "-f", name, "1"], cwd=WORK,
                            text=True, capture_output=True, env={**os.environ, "TZ": "UTC"})
    assert result.returncode == 0, result.stderr
    parts = re.split(r"^(\d{10})\S*\n", result.stdout, flags=re.M)
    seconds = {int(time) - START - 1: text for time, text in zip(parts[1::2], parts[2::2])}
    return seconds, named(result.stderr)


def leaves(name, tree):
    with closing(sqlite3.connect(WORK / name)) as db:
        return [page for page, in db.execute(
            "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = 'leaf' ORDER BY path", [tree])]


def zero(name, page, block):
    with open(WORK / name, "r+b") as file:
        file.seek((page - 1) * PAGE + block * BLOCK)
        file.write(bytes(BLOCK))


@check
def a_zeroed_block_costs_only_its_intervals():
    hours()
    good, _ = by_second("hours.db")
    assert len(good) == 7440
    for tree, block, most in (("sample", 0, 20), ("sample", 2, 20), ("interval", 2, 600),
                              ("sqlite_autoindex_sample_1", 3, 400)):
        shutil.copy(WORK / "hours.db", WORK / "zeroed.db")
        pages = leaves("zeroed.db", tree)
        zero("zeroed.db", pages[len(pages) // 2], block)
        seconds, damaged = by_second("zeroed.db")
        changed = {second for second in good if seconds.get(second) != good[second]}
        assert changed and changed <= damaged and len(damaged) < most, (tree, len(damaged))
        assert sum(counts("-f", "zeroed.db").values()) == hours()
        window = ("--from", f"@{START + min(changed) - 100}", "--to", "+15m")
        for command in (("heatmap",), ("report", "-o", "zeroed.html")):
            result = attempt(*command, "-f", "zeroed.db", *window)
            assert result.returncode == 0 and named(result.stderr), (tree, result.stderr)
        assert re.search(r'"damaged": ?\[ ?\{', (WORK / "zeroed.html").read_text())


@check
def a_damaged_sum_is_made_up_from_its_parts():
    total = generate("sum.db", 200, 2)
    edit("sum.db", "UPDATE sample SET data = NULL WHERE level = 1")
    result = attempt("-jf", "sum.db", "--sum")
    device, = json.loads(result.stdout)["devices"]
    assert (device["read"]["count"] + device["write"]["count"], result.stderr) == (total, "")


@check
def recording_goes_on_after_a_bad_row():
    for name, sql in (("bad-sample.db", "UPDATE sample SET data = x'00'"),
                      ("bad-interval.db", "UPDATE interval SET end_ns = 1")):
        total = generate(name, 90, 2)
        lost = sum(counts("-f", name, "--from", "00:01:10", "--to", "+1s").values())
        edit(name, f"{sql} WHERE level = 0 AND start_ns = {at(70)}")
        total += generate(name, 200, 2, "-s", START + 90, "-c", 5)
        for interval in ((), ("1",), ("60",)):
            assert sum(counts("-f", name, *interval).values()) == total - lost
            assert named(attempt("-f", name, *interval).stderr) == {70}
        assert not (WORK / f"{name}.1").exists()


@check
def recording_goes_on_after_a_bad_page():
    """The page is one that the recorder must append to, or one that it must age."""
    for name, place, keep in (("last-page.db", -1, 0), ("first-page.db", 0, 150)):
        total = generate(name, 100, 2, "-c", 5)
        zero(name, leaves(name, "sample")[place], 3)
        (WORK / name).chmod(0o600)
        before = by_second(name)[0]
        assert 70 < len(before) < 100
        least = sum(counts("-f", name, "1").values())
        added = generate(name, 200, 2, "-s", START + 100, "-k", keep, "-c", 5)
        assert least + added <= sum(counts("-f", name).values()) <= total + added
        assert keep or before.items() <= by_second(name)[0].items()
        assert by_second(f"{name}.1")[0].items() >= before.items()
        assert (WORK / name).stat().st_mode & 0o777 == 0o600
        assert keep or len(reports("slow", "-f", name)) == 2
        with closing(sqlite3.connect(WORK / name)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@check
def a_rebuilt_file_has_its_sums_again():
    """Or their counts would go when the parts are aged."""
    total = generate("resummed.db", 200, 2, "-c", 5)
    edit("resummed.db", f"UPDATE sample SET data = NULL WHERE level = 1 AND start_ns = {at(60)}")
    zero("resummed.db", leaves("resummed.db", "outlier")[0], 3)
    total += generate("resummed.db", 300, 2, "-s", START + 200, "-k", 100)
    assert (WORK / "resummed.db.1").exists()
    assert sum(counts("-f", "resummed.db").values()) == total


OUTLIER_COLUMNS = ("time_ns, device, op, flags, sector, bytes, total_ns, disk_ns, error, cpu, "
                   "dropped, cgroup_id, cgroup")


def with_outliers(name):
    """Make a recording with 10,000 more outliers, whose sectors count up."""
    generate(name, 100, 2)
    edit(name, "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 9999) "
         f"INSERT INTO outlier ({OUTLIER_COLUMNS}) "
         f"SELECT {at(0)} + i / 3 * 20000000, 1, 0, 0, i, 4096, 1000000000, "
         "NULL, 0, 0, 0, NULL, NULL FROM n")


@check
def outliers_are_read_around_damage():
    with_outliers("outliers.db")
    assert [io["sector"] for io in reports("slow", "-f", "outliers.db")] == [*range(10000), 2048]
    for tree in ("outlier", "outlier_time"):
        shutil.copy(WORK / "outliers.db", WORK / "fewer.db")
        zero("fewer.db", leaves("fewer.db", tree)[3], 3)
        result = attempt("slow", "-jf", "fewer.db")
        sectors = [json.loads(line)["sector"] for line in result.stdout.splitlines()]
        assert 8500 < len(sectors) < 10000 and sectors[-2:] == [9999, 2048], len(sectors)
        assert sectors[:-1] == sorted(set(sectors)) and named(result.stderr)


@check
def unknown_in_flight_never_becomes_none_stuck():
    generate("unknown.db", 200, 2, "-u", 70)
    assert [each["devices"][0]["stuck"] for each in reports("-f", "unknown.db", "60")] == [
        0, None, 0, 0]
    for flags in ((), ("--sum",), ("--from", "00:01:05", "--to", "+10s")):
        assert reports("-f", "unknown.db", *flags)[0]["devices"][0]["stuck"] is None, flags
