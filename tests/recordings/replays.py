# SPDX-License-Identifier: GPL-2.0
"""Reports on recordings."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from common import START, WORK, attempt, counts, fails, generate, hours, iolat, reports
from host.checks import check

HERE = Path(__file__).parent


@check
def the_sample_of_each_format_opens_whole():
    for sample in HERE.glob("format-*.db"):
        before = sample.read_bytes()
        for command, expected in json.loads(sample.with_suffix(".json").read_text()).items():
            assert iolat(*command.split(), "-f", sample).splitlines() == expected, command
        assert sample.read_bytes() == before
    assert (HERE / "format-1.db").exists()


@check
def any_interval_adds_up_to_the_whole():
    total = hours()
    for interval in ((), ("1h",), ("60",), ("1000",)):
        assert sum(counts("-f", "hours.db", *interval).values()) == total, interval
    assert [each["interval_ns"] for each in reports("-f", "hours.db", "7", "3")] == [7 * 10**9] * 3
    halves = [counts("-f", "hours.db", flag, "01:01:07") for flag in ("--from", "--to")]
    assert sum(sum(half.values()) for half in halves) == total


@check
def ranges():
    hours()
    for zone, *flags in (("UTC", "--from", "01:30", "--to", "01:40"),
                         ("EST5", "--from=8:30pm", "--to=+10m"),
                         ("EST5", "--from", "2026-12-25T01:30:00Z", "--to", "2026-12-24 20:40")):
        report, = reports("-f", "hours.db", *flags, zone=zone)
        assert (report["from"], report["time"]) == ("2026-12-25T01:30:00.000Z",
                                                    "2026-12-25T01:40:00.000Z")
    assert [io["time"] for io in reports("slow", "-f", "hours.db", "--from", "01:30")] == [
        "2026-12-25T01:33:00.500Z"]
    assert not reports("slow", "-f", "hours.db", "--to", "01:30")
    fails(1, "runs from 2026-12-25T00:00:00+0000", "-f", "hours.db", "--from", "2027-01-01")
    fails(2, "would end at", "-f", "hours.db", "--from", "2026-12-25", "--to", "2026-12-24")
    fails(1, "nothing was recorded", "-f", "hours.db", "--from", "05:00")
    fails(1, "sdz is not in the recording", "-f", "hours.db", "sdz")


@check
def every_report_works():
    hours()
    for flags, words in (("-w", "total_wait"), ("-w --bars", "@@@"), ("-r", "4K"),
                         ("-l", "disk_wait"),
                         ("-q", "inflight"), ("-v --sum", "  nvme2n1"), ("list", "eui.db1.0"),
                         ("export prometheus",
                          'iolat_outliers_total{device="nvme1n1",op="read"} 1')):
        assert words in iolat(*flags.split(), "-f", "hours.db"), flags
    for name in ("nvme2n1", "/dev/nvme2n1", "eui.db1.2"):
        assert list(counts("-f", "hours.db", name)) == ["nvme2n1"]


@check
def keep_bounds_the_file_and_keeps_the_counts():
    total, sizes = 0, []
    for run in range(3):
        total += generate("kept.db", 10800, 2, "-k", 300, "-s", START + 10800 * run)
        sizes.append((WORK / "kept.db").stat().st_size)
        for interval in ((), ("1",), ("1h",)):
            assert sum(counts("-f", "kept.db", *interval).values()) == total
    assert sizes[2] < 1.1 * sizes[0] < 2 << 20, sizes
    spans = [each["interval_ns"] // 10**9 for each in reports("-f", "kept.db", "1")]
    assert spans == sorted(spans, reverse=True) and set(spans) == {3600, 60, 1}
    assert 300 <= spans.count(1) <= 360
    report, = reports("-f", "kept.db", "--from", "01:10", "--to", "01:15")
    assert (report["from"][11:16], report["time"][11:16]) == ("01:00", "02:00")
    fails(1, "overlap", "diff", "-f", "kept.db", "01:00..01:10", "01:10..01:20")
    assert "3 more outliers" in attempt("slow", "-f", "kept.db").stderr


@check
def disks_are_followed_across_a_reboot():
    first = generate("reboot.db", 100, 3)
    second = generate("reboot.db", 100, 3, "-r", "-s", START + 160)
    report, = reports("-f", "reboot.db")
    assert report["interval_ns"] == 200 * 10**9
    assert [device["wwid"] for device in report["devices"]] == [f"eui.db1.{i}" for i in (2, 1, 0)]
    assert report["devices"][0]["write"]["total"]["percentiles_ns"]["50"] > 1500000
    assert sum(counts("-f", "reboot.db").values()) == first + second
    assert "and 1m00s not recorded" in iolat("-f", "reboot.db")
    assert "from 2026-12-25 00:01:40 to 2026-12-25 00:02:40" in iolat("-f", "reboot.db", "10")


@check
def hosts_merge():
    total = generate("a.db", 90, 2, "-h", "a") + generate("b?%.db", 90, 2, "-h", "b", "-s",
                                                          START + 5)
    both = ("-f", "a.db", "-f", "b?%.db", "-f", "./a.db")
    assert counts(*both, "--sum") == counts(*both, "--sum", "7") == {"sum": total}
    assert list(counts(*both, "nvme0n1")) == ["a:nvme0n1", "b:nvme0n1"]
    assert list(counts(*both, "b:nvme1n1")) == ["b:nvme1n1"]
    assert [io["device"] for io in reports("slow", *both)] == ["a:nvme1n1", "b:nvme1n1"]
    shutil.copy(WORK / "a.db", WORK / "copy.db")
    fails(1, "could count twice", "-f", "a.db", "-f", "copy.db")


@check
def hosts_that_tick_at_different_moments_keep_their_intervals():
    total = sum(generate(f"{host}.db", 100, 2, "-h", host, "-s", START + i / 3)
                for i, host in enumerate("xyz"))
    files = ("-f", "x.db", "-f", "y.db", "-f", "z.db")
    assert len(reports(*files, "10")) in (10, 11) and len(reports(*files, "1")) in (100, 101)
    assert counts(*files, "--sum", "1") == {"sum": total}


def edit(name, *statements):
    with closing(sqlite3.connect(WORK / name, isolation_level=None)) as db:
        for sql in statements:
            db.execute(sql)


@check
def a_stack_that_changes_keeps_its_history():
    """nvme0n1 lies on two paths to one disk, and later on one."""
    generate("stack.db", 60, 3)
    before = counts("-f", "stack.db")
    edit("stack.db", "UPDATE device SET lower = 'nvme1n1 nvme2n1' WHERE id = 1",
         "UPDATE device SET wwid = 'one', shares_wwid = 1 WHERE id > 1",
         "CREATE TEMP TABLE later AS SELECT * FROM device WHERE id < 3",
         "UPDATE later SET id = id + 3, shares_wwid = 0, lower = substr(lower, 1, 7)",
         "INSERT INTO device SELECT * FROM later")
    assert counts("-f", "stack.db") == before
    assert counts("-f", "stack.db", "--sum") == {"sum": before["nvme0n1"]}


@check
def bad_files_are_named():
    generate("good.db", 30, 2)
    good = (WORK / "good.db").read_bytes()
    for content, why in ((b"", "is empty"), (b"notes", "not an iolat recording"),
                         (good[:-1], "truncated"), (good[:16384], "truncated")):
        (WORK / "bad.db").write_bytes(content)
        fails(1, why, "-f", "bad.db")
    for sql, why in (("PRAGMA user_version = 3", "newer"), ("DROP TABLE outlier", "damaged"),
                     ("PRAGMA application_id = 0", "not an iolat recording"),
                     ("UPDATE sample SET data = substr(data, 1, 99)", "damaged"),
                     ("UPDATE sample SET data = NULL", "damaged"),
                     ("UPDATE interval SET end_ns = 1", "damaged"),
                     ("DELETE FROM device WHERE id = 1", "damaged")):
        (WORK / "bad.db").write_bytes(good)
        edit("bad.db", sql)
        fails(1, why, "-f", "bad.db")
    fails(1, "No such file", "-f", "none.db")
    fails(1, "not a regular file", "-f", ".")
    fails(2, "ends in .html", "report", "-f", "good.db", "-o", "good.db")
    assert (WORK / "good.db").read_bytes() == good


@check
def diff_gives_each_change():
    before, after = generate("before.db", 60, 3), generate("after.db", 60, 3, "-x", 0.5, "-r")
    result, = reports("diff", "before.db", "after.db")
    assert [(each["name_before"], each["name"]) for each in result["devices"]] == [
        ("nvme0n1", "nvme2n1"), ("nvme1n1", "nvme1n1"), ("nvme2n1", "nvme0n1")]
    assert all(-54 < each["write"][key]["change_percent"] < -46
               for each in result["devices"] for key in ("mean", "p50", "p99"))
    assert [sum(each[op]["count"][side] for each in result["devices"] for op in ("read", "write"))
            for side in ("before", "after")] == [before, after]

    lines = iolat("diff", "-Hp", "-f", "before.db", "..00:00:30", "00:00:30..", "nvme0n1")
    change, = (line.split("\t")[5] for line in lines.splitlines() if "write\tp50" in line)
    assert 185 < float(change) < 215
    generate("recent.db", 60, 2, "-s", int(time.time()) - 7230)
    assert "p50" in iolat("diff", "-f", "recent.db", "-3h..-2h", "-2h..now")
    assert "nvme0n1 > nvme2n1" in iolat("diff", "before.db", "after.db")
