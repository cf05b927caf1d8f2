# SPDX-License-Identifier: GPL-2.0
"""The names and the kernel's messages in a recording, from one that tests/kubelet made."""

import functools
import shutil
import sqlite3
import subprocess
from contextlib import closing

from common import MARKUP, START, WORK, attempt, generate, iolat, reports
from damage import leaves, zero
from host.checks import check
from host.machine import script
from replays import edit
from why import fixture, why

MOUNT, MESSAGE = 0, 1
PRINTED = MARKUP.replace("\x1b", "\\x1b")
# A slash ends the name of a namespace and of a volume.
ODD = MARKUP.replace("/", "")


def incident(name):
    finding, = (each for each in why("-f", name)["findings"] if each["cause"] == "neighbour")
    return finding


@functools.cache
def hostile():
    """The same pods, with markup for names. The kernel logs six things while they are slow."""
    shutil.copy(WORK / fixture("a_pod_slows_a_database_pod"), WORK / "hostile.db")
    finding = incident("hostile.db")
    with closing(sqlite3.connect(WORK / "hostile.db", isolation_level=None)) as db:
        for name in ("backup-node1", "orders"):
            db.execute("UPDATE fact SET text = replace(text, ?, ?)", [name, ODD])
        db.execute("DELETE FROM fact WHERE kind = ? AND count", [MESSAGE])
        disk, = db.execute("SELECT max(id) FROM device WHERE name = ?",
                           [finding["device"]]).fetchone()
        for i in range(-1, 6):
            db.execute("INSERT INTO fact SELECT ?, ns, ?, ?, ns, ? FROM"
                       " (SELECT (strftime('%s', ?) + ?) * 1000000000 AS ns)",
                       [MESSAGE, disk, f"{MARKUP} {i}", max(i, 1), finding["from"],
                        i + 2 if i >= 0 else -12])
    return "hostile.db"


@check
def why_names_both_deleted_pods_and_their_volume():
    name = fixture("a_pod_slows_a_database_pod")
    finding, text = incident(name), iolat("why", "-f", name)
    assert finding["culprit"].startswith("/kubepods/besteffort/pod")
    assert [(each["namespace"], each["pod"], each["container"])
            for each in (finding, finding["victims"][0])] == [
        ("batch", "backup-node1", None), ("shop", "db-node1", "postgres")]
    assert finding["volume"] == "orders" and finding["kernel_messages"] == []
    assert why("-f", name, "orders")["findings"] == [finding]
    assert "volume orders (nullb0): " in text and "kubepods" not in text and "pod " not in text


@check
def what_was_not_recorded_is_unknown():
    name = fixture("a_backup_slows_a_database")
    finding = incident(name)
    assert (finding["mounts"], finding["kernel_messages"], finding["pod"]) == (None, None, None)
    assert all(each["mounts"] is None for each in reports("-f", name)[0]["devices"])


@check
def scripts_keep_the_cgroups_of_containers():
    name = fixture("a_pod_slows_a_database_pod")
    rows = reports("top", "-f", name)[0]["rows"]
    assert {row["container"] for row in rows if row["pod"] == "backup-node1"} >= {"tar", "gzip"}
    assert all(row["cgroup"] in iolat("top", "-H", "-f", name) for row in rows)
    assert "batch/backup-node1/" not in iolat("top", "-f", name).split("The processes")[0]
    assert "batch/backup-node1/tar" in iolat("top", "--by", "process", "-f", name)


@check
def names_and_messages_stay_text():
    finding, text = incident(hostile()), iolat("why", "-f", hostile())
    assert (finding["pod"], finding["volume"]) == (ODD, ODD)
    assert [(each["text"], each["count"]) for each in finding["kernel_messages"]] == [
        (f"{MARKUP} {i}", max(i, 1)) for i in range(6)]
    assert f", and 2 more like it: {PRINTED} 3\n  Kernel: -j has all 6 messages.\n" in text
    for args in (["why"], ["top"], ["top", "--by", "wait"], ["export", "prometheus"]):
        output = iolat(*args, "-f", hostile())
        assert "\x1b" not in output and "x1b" in output, args


@check
def the_last_release_reads_a_recording_with_names():
    name = fixture("a_pod_slows_a_database_pod")
    old = subprocess.check_output([f"{script('released')}/build/iolat", "-Hp", "-f", name],
                                  cwd=WORK, text=True, stderr=subprocess.DEVNULL)
    assert old and old == iolat("-Hp", "-f", name)


@check
def damaged_names_cost_no_count_and_are_reported():
    shutil.copy(WORK / fixture("a_pod_slows_a_database_pod"), WORK / "nameless.db")
    before = iolat("-Hp", "-f", "nameless.db")
    zero("nameless.db", leaves("nameless.db", "fact")[0], 0)
    assert iolat("-Hp", "-f", "nameless.db") == before
    result = attempt("why", "-f", "nameless.db")
    assert "messages may be missing" in result.stderr and " pod " in result.stdout, result


@check
def a_rebuilt_file_keeps_its_facts():
    generate("facts.db", 100, 2, "-c", 5)
    edit("facts.db", f"INSERT INTO fact VALUES ({MOUNT}, {START}e9, 1, '/srv', {START + 99}e9, 0)")
    zero("facts.db", leaves("facts.db", "sample")[-1], 3)
    generate("facts.db", 200, 2, "-s", START + 100, "-c", 5)
    assert (WORK / "facts.db.1").exists()
    assert reports("list", "-f", "facts.db")[0]["devices"][0]["mounts"] == ["/srv"]
    for name in ("/srv", "/srv/"):
        assert [each["name"] for each in reports("-f", "facts.db", name)[0]["devices"]] == [
            "nvme0n1"]
