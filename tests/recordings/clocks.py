# SPDX-License-Identifier: GPL-2.0
"""Recording under a wall clock that is wrong."""

import sqlite3
from contextlib import closing

from common import START, WORK, counts, generate, reports
from host.checks import check

YEAR = 365 * 86400 + 17
KEEP = ("-k", 2 * 86400, "-c", 5)


def starts(name):
    """Of the intervals as sampled, in seconds from START."""
    with closing(sqlite3.connect(WORK / name)) as db:
        return [ns / 10**9 - START for ns, in db.execute(
            "SELECT start_ns FROM interval WHERE level = 0 ORDER BY 1")]


def adds_up(name, total):
    for interval in ((), ("1",), ("60",)):
        assert sum(counts("-f", name, *interval).values()) == total, (name, interval)


@check
def a_jump_ahead_and_back_leaves_no_trace():
    """The one outlier is at second 300, which the longer jump takes in."""
    for name, begin, end in (("jump.db", 350, 360), ("long-jump.db", 200, 340)):
        total = generate(name, 400, 2, *KEEP, f"-j{begin}:{YEAR}", f"-j{end}:{-YEAR}")
        assert starts(name) == list(range(400))
        adds_up(name, total)
        assert [io["time"] for io in reports("slow", "-f", name)] == ["2026-12-25T00:05:00.500Z"]


@check
def a_boot_with_its_clock_ahead_ages_nothing():
    total = generate("boots.db", 200, 2, *KEEP)
    total += generate("boots.db", 130, 2, *KEEP, "-r", "-s", START + YEAR)
    assert len(starts("boots.db")) == 330
    total += generate("boots.db", 100, 2, *KEEP, "-s", START + 500)
    assert starts("boots.db") == [*range(330), *range(500, 600)]
    adds_up("boots.db", total)
    assert len(reports("slow", "-f", "boots.db")) == 3


@check
def a_jump_is_undone_after_its_detail_has_aged():
    total = generate("jumped.db", 600, 2, "-k", 20, "-c", 5, f"-j200:{YEAR}", f"-j500:{-YEAR}")
    adds_up("jumped.db", total)
    report, = reports("-f", "jumped.db")
    assert (report["time"], report["interval_ns"]) == ("2026-12-25T00:10:00.000Z", 600 * 10**9)


@check
def a_clock_that_is_briefly_behind_moves_nothing():
    for name, step in (("behind.db", -YEAR), ("2200.db", 200 * YEAR)):
        total = generate(name, 100, 2, *KEEP)
        total += generate(name, 200, 2, *KEEP, "-s", START + 160, f"-j140:{step}",
                          f"-j160:{-step}")
        times = starts(name)
        assert times[:240] == [*range(100), *range(160, 300)] and times[260:] == [*range(320, 360)]
        adds_up(name, total)
        assert len(reports("slow", "-f", name, "--from", "00:05", "--to", "00:05:20")) == 1


@check
def a_row_whose_end_is_zeroed_makes_no_gap():
    generate("zeroed.db", 50, 2, *KEEP)
    with closing(sqlite3.connect(WORK / "zeroed.db")) as db, db:
        db.execute("UPDATE interval SET end_ns = 0 WHERE start_ns = ?", [(START + 30) * 10**9])
    generate("zeroed.db", 5, 2, *KEEP, "-s", START + 40)
    assert starts("zeroed.db")[:51] == list(range(51))


@check
def a_file_that_is_all_in_the_future_is_set_aside():
    total = generate("future.db", 500, 2, *KEEP, "-s", START + YEAR, f"-j100:{-YEAR}")
    assert starts("future.db") == list(range(400, 500))
    assert sum(counts("-f", "future.db", "-f", "future.db.1").values()) == total
